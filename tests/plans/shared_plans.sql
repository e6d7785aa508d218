-- What is spooled for a WITH query that is read twice, for ROLLUP, and for a join under IN.

SET enable_bnl = off;
CREATE TABLE visit (id INTEGER NOT NULL, yr INTEGER, ward INTEGER) UNIQUE PRIMARY INDEX (id);
INSERT INTO visit SELECT n, n / 100, n MOD 10 FROM generate_series(0, 599) AS g(n);
COLLECT STATISTICS COLUMN (yr), COLUMN (ward) ON visit;

-- Why: the readers want two years between them, so only the 20 groups of those are made.
WITH t AS (SELECT yr, ward, COUNT(*) AS n FROM visit GROUP BY 1, 2)
SELECT SUM(a.n - b.n) FROM t a JOIN t b ON a.ward = b.ward WHERE a.yr = 1 AND b.yr = 2;
--> 1) SUM ampsim.visit into Spool 2 [AMPs 4, estimate 20, rows 20]
--> 2) RETRIEVE Spool 2 into Spool 3, duplicated [AMPs 4, estimate 10, rows 10]
--> 3) single partition hash join of Spool 2 and Spool 3 into Spool 4 [AMPs 4, estimate 10, rows 10]
--> 4) SUM Spool 4 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 5) return Spool 1 [AMPs 4, estimate 1, rows 1]
--> answer: 0 / reads: base 4, spool 36 / writes: spool 28 / rows read 600, moved 84, messages 67, skew 10, us 3982

-- Why: one reader wants every year, so all 60 groups are made.
WITH t AS (SELECT yr, ward, COUNT(*) AS n FROM visit GROUP BY 1, 2)
SELECT SUM(a.n - b.n) FROM t a JOIN t b ON a.ward = b.ward WHERE a.yr = 1;
--> 1) SUM ampsim.visit into Spool 2 [AMPs 4, estimate 60, rows 60]
--> 2) RETRIEVE Spool 2 into Spool 3, duplicated [AMPs 4, estimate 10, rows 10]
--> 3) single partition hash join of Spool 3 and Spool 2 into Spool 4 [AMPs 4, estimate 60, rows 60]
--> 4) SUM Spool 4 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 5) return Spool 1 [AMPs 4, estimate 1, rows 1]
--> answer: 0 / reads: base 4, spool 37 / writes: spool 29 / rows read 600, moved 200, messages 65, skew 8, us 4004

-- Why: the 60 finest groups give the 6 years, and those give the total.
SELECT yr, ward, COUNT(*) FROM visit GROUP BY ROLLUP (yr, ward);
--> 1) partial SUM ampsim.visit into Spool 2 [AMPs 4, estimate 60, rows 60]
--> 2) partial SUM Spool 2 into Spool 3 [AMPs 4, estimate 6, rows 6]
--> 3) RETRIEVE Spool 2 into Spool 1 [AMPs 4, estimate 60, rows 60]
--> 4) RETRIEVE Spool 3 into Spool 1 [AMPs 4, estimate 6, rows 6]
--> 5) SUM Spool 3 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 6) return Spool 1 [AMPs 4, estimate 67, rows 67]
--> reads: base 4, spool 34 / writes: spool 23 / rows read 600, moved 182, messages 67, skew 19, us 4016

-- Why: a count of distinct values cannot be added up, so each set reads the 600 rows.
SELECT yr, COUNT(DISTINCT ward) FROM visit GROUP BY ROLLUP (yr);
--> 1) RETRIEVE ampsim.visit by full scan into Spool 2 [AMPs 4, estimate 600, rows 600]
--> 2) SUM Spool 2 into Spool 4 [AMPs 4, estimate 60, rows 60]
--> 3) SUM Spool 4 into Spool 1 [AMPs 4, estimate 6, rows 6]
--> 4) SUM Spool 2 into Spool 5 [AMPs 4, estimate 10, rows 10]
--> 5) SUM Spool 5 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 6) return Spool 1 [AMPs 4, estimate 7, rows 7]
--> reads: base 4, spool 35 / writes: spool 28 / rows read 600, moved 213, messages 71, skew 16, us 4251

-- Why: IN asks only whether a pair exists, so the join gives 600 rows and not 30,000.
SELECT COUNT(*) FROM visit WHERE id IN (SELECT a.id FROM visit a, visit b WHERE a.ward = b.ward AND a.yr <> b.yr);
--> 1) RETRIEVE ampsim.visit AS b by full scan into Spool 2, duplicated [AMPs 4, estimate 600, rows 600]
--> 2) inclusion hash join of ampsim.visit AS a and Spool 2 into Spool 3 [AMPs 4, estimate 600, rows 600]
--> 3) inclusion merge join of ampsim.visit and Spool 3 into Spool 4 [AMPs 4, estimate 600, rows 600]
--> 4) SUM Spool 4 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 5) return Spool 1 [AMPs 4, estimate 1, rows 1]
--> answer: 600 / reads: base 12, spool 29 / writes: spool 29 / rows read 1800, moved 1803, messages 56, skew 7, us 4210

-- Why: the subquery's column needs both tables, so its join stays an inner one.
SELECT COUNT(*) FROM visit WHERE id IN (SELECT a.id + b.yr FROM visit a, visit b WHERE a.ward = b.ward AND a.id < 10);
--> 1) RETRIEVE ampsim.visit AS a by full scan into Spool 2, duplicated [AMPs 4, estimate 200, rows 10]
--> 2) dynamic hash join of Spool 2 and ampsim.visit AS b into Spool 3, redistributed [AMPs 4, estimate 12000, rows 600]
--> 3) inclusion hash join of ampsim.visit and Spool 3 into Spool 4 [AMPs 4, estimate 600, rows 15]
--> 4) SUM Spool 4 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 5) return Spool 1 [AMPs 4, estimate 1, rows 1]
--> answer: 15 / reads: base 12, spool 29 / writes: spool 29 / rows read 1800, moved 494, messages 62, skew 8, us 4076
