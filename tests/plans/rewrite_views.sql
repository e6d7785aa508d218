-- Rewrites across derived tables: pushdown, folding, pruning, limits and DISTINCT.

.RUN FILE = data/family.sql

-- Why: a condition passes a projection, and reaches the UPI.
SELECT next_kind FROM (SELECT id AS k, kind + 1 AS next_kind FROM parent) v WHERE k = 7;
--> 1) RETRIEVE ampsim.parent by primary index [AMPs 1, estimate 1, rows 1]
--> answer: 8 / reads: base 1 / rows read 1, messages 3, skew 75, us 215

-- Why: a condition on a grouping column passes the aggregate.
SELECT m FROM (SELECT id, MAX(kind) AS m FROM parent GROUP BY id) v WHERE id = 7;
--> 1) SUM ampsim.parent [AMPs 1, estimate 1, rows 1]
--> answer: 7 / reads: base 1 / rows read 1, messages 3, skew 75, us 215

-- Why: a condition goes into each arm of a union.
SELECT id FROM (SELECT id FROM parent UNION ALL SELECT id FROM child) v WHERE id = 7;
--> 1) RETRIEVE ampsim.parent by primary index into Spool 1 [AMPs 1, estimate 1, rows 1]
--> 2) RETRIEVE ampsim.child by primary index into Spool 1 [AMPs 1, estimate 1, rows 1]
--> 3) return Spool 1 [AMPs 1, estimate 2, rows 2]
--> answer: 7; 7 / reads: base 2, spool 2 / writes: spool 3 / rows read 2, messages 7, skew 75, us 1436

-- Why not: no condition passes a limit, since it would change which rows are kept.
SELECT id FROM (SELECT id FROM parent ORDER BY id LIMIT 5) v WHERE id = 7;
--> 1) RETRIEVE ampsim.parent by full scan into Spool 1 [AMPs 4, estimate 20, rows 20]
--> 2) RETRIEVE Spool 1 [AMPs 4, estimate 1, rows 0]
--> reads: base 4, spool 8 / writes: spool 8 / rows read 100, messages 20, us 1062

-- Why not: a condition in ON does not filter the side that is kept. All 100 parents are in the answer.
SELECT p.id, c.plain FROM parent p LEFT JOIN child c ON c.id = p.id AND p.kind = 7;
--> 1) merge join of ampsim.parent AS p and ampsim.child AS c into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 2) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 8, spool 8 / writes: spool 8 / rows read 2100, messages 20, us 1321

-- Why: the derived table is folded in, so its table is joined in place with no spool.
SELECT v.s, kind FROM (SELECT id, plain + 1 AS s FROM child) v JOIN parent p ON v.id = p.id;
--> 1) merge join of ampsim.child and ampsim.parent AS p into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 2) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 8, spool 8 / writes: spool 8 / rows read 2100, messages 20, us 1321

-- Why not: COALESCE must be computed before the outer join, or unmatched rows would get 0. So 100 values count.
SELECT COUNT(v.s) FROM child c LEFT JOIN (SELECT id, COALESCE(kind, 0) AS s FROM parent) v ON v.id = c.id;
--> 1) RETRIEVE ampsim.parent by full scan into Spool 2 [AMPs 4, estimate 100, rows 100]
--> 2) merge join of ampsim.child AS c and Spool 2 into Spool 3 [AMPs 4, estimate 2000, rows 2000]
--> 3) SUM Spool 3 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 4) return Spool 1 [AMPs 4, estimate 1, rows 1]
--> answer: 100 / reads: base 8, spool 21 / writes: spool 21 / rows read 2100, moved 3, messages 36, skew 10, us 3073

-- Why: nothing reads the window function, so it is not computed.
SELECT id FROM (SELECT id, RANK() OVER (ORDER BY kind) AS r FROM parent) v;
--> 1) RETRIEVE ampsim.parent by full scan into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 2) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 4, spool 8 / writes: spool 8 / rows read 100, messages 20, us 1062

-- Why not: here it is read.
SELECT id, r FROM (SELECT id, RANK() OVER (ORDER BY kind) AS r FROM parent) v;
--> 1) RETRIEVE ampsim.parent by full scan into Spool 2, redistributed [AMPs 4, estimate 100, rows 100]
--> 2) STAT FUNCTION Spool 2 into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 3) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 4, spool 10 / writes: spool 10 / rows read 100, moved 77, messages 28, skew 34, us 1928

-- Why: a limit goes into each arm of a union, so no AMP spools more than 3 rows of either.
SELECT 1 FROM (SELECT id FROM parent UNION ALL SELECT id FROM child) v LIMIT 3;
--> 1) RETRIEVE ampsim.parent by full scan into Spool 3 [AMPs 4, estimate 12, rows 12]
--> 2) RETRIEVE Spool 3 into Spool 2 [AMPs 4, estimate 3, rows 3]
--> 3) RETRIEVE ampsim.child by full scan into Spool 4 [AMPs 4, estimate 12, rows 12]
--> 4) RETRIEVE Spool 4 into Spool 2 [AMPs 4, estimate 3, rows 3]
--> 5) RETRIEVE Spool 2 into Spool 1 [AMPs 1, estimate 6, rows 3]
--> 6) RETRIEVE Spool 1 [AMPs 1, estimate 3, rows 3]
--> answer: 1; 1; 1 / reads: base 8, spool 20 / writes: spool 21 / rows read 24, messages 51, skew 36, us 3970

-- Why: under a sort, each AMP keeps only its first 3 rows.
SELECT id FROM child ORDER BY id LIMIT 3;
--> 1) RETRIEVE ampsim.child by full scan into Spool 1 [AMPs 4, estimate 12, rows 12]
--> 2) RETRIEVE Spool 1 [AMPs 4, estimate 3, rows 3]
--> answer: 1; 2; 3 / reads: base 4, spool 8 / writes: spool 8 / rows read 2000, messages 20, us 1119

-- Why: a DISTINCT over a unique key removes nothing, so it is dropped.
SELECT DISTINCT id, kind FROM parent;
--> 1) RETRIEVE ampsim.parent by full scan into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 2) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 4, spool 8 / writes: spool 8 / rows read 100, messages 20, us 1062

-- Why not: kind repeats.
SELECT DISTINCT kind FROM parent;
--> 1) SUM ampsim.parent into Spool 1 [AMPs 4, estimate 10, rows 50]
--> 2) return Spool 1 [AMPs 4, estimate 10, rows 50]
--> reads: base 4, spool 8 / writes: spool 8 / rows read 100, moved 38, messages 32, us 1079

-- Why not: a GROUP BY of a unique key still has sums to compute.
SELECT id, SUM(kind) FROM parent GROUP BY id;
--> 1) SUM ampsim.parent into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 2) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 4, spool 8 / writes: spool 8 / rows read 100, messages 20, us 1064

-- Why: a DISTINCT aggregate becomes two plain ones, of which the first spreads the 100 values over the AMPs.
SELECT COUNT(DISTINCT plain) FROM child;
--> 1) SUM ampsim.child into Spool 2 [AMPs 4, estimate 200, rows 100]
--> 2) SUM Spool 2 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 3) return Spool 1 [AMPs 4, estimate 1, rows 1]
--> answer: 100 / reads: base 4, spool 13 / writes: spool 13 / rows read 2000, moved 300, messages 40, skew 16, us 1969
