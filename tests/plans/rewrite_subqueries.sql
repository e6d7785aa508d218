-- Subqueries become joins, so that none runs once for each outer row.

.RUN FILE = data/family.sql
ANALYZE;

-- Why: EXISTS is an inclusion join. Every parent but the 100th has a child by `plain`.
SELECT id FROM parent p WHERE EXISTS (SELECT * FROM child c WHERE c.plain = p.id);
--> 1) RETRIEVE ampsim.child AS c by full scan into Spool 2, redistributed [AMPs 4, estimate 2000, rows 2000]
--> 2) inclusion hash join of ampsim.parent AS p and Spool 2 into Spool 1 [AMPs 4, estimate 100, rows 99]
--> 3) return Spool 1 [AMPs 4, estimate 100, rows 99]
--> reads: base 8, spool 16 / writes: spool 16 / rows read 2100, moved 1429, messages 40, us 2244

-- Why: NOT EXISTS is an exclusion join.
SELECT id FROM parent p WHERE NOT EXISTS (SELECT * FROM child c WHERE c.plain = p.id);
--> 1) RETRIEVE ampsim.child AS c by full scan into Spool 2, redistributed [AMPs 4, estimate 2000, rows 2000]
--> 2) exclusion hash join of ampsim.parent AS p and Spool 2 into Spool 1 [AMPs 4, estimate 10, rows 1]
--> 3) return Spool 1 [AMPs 4, estimate 10, rows 1]
--> answer: 100 / reads: base 8, spool 13 / writes: spool 13 / rows read 2100, moved 1429, messages 37, skew 14, us 2239

-- Why: under an OR, the join marks all 100 rows, and the filter comes after it.
SELECT id FROM parent p WHERE kind = 0 OR EXISTS (SELECT * FROM child c WHERE c.plain = p.id);
--> 1) RETRIEVE ampsim.child AS c by full scan into Spool 2, redistributed [AMPs 4, estimate 2000, rows 2000]
--> 2) inclusion hash join of ampsim.parent AS p and Spool 2 into Spool 1 [AMPs 4, estimate 51, rows 100]
--> 3) return Spool 1 [AMPs 4, estimate 51, rows 100]
--> reads: base 8, spool 16 / writes: spool 16 / rows read 2100, moved 1429, messages 40, us 2245

-- Why: neither side of this NOT IN can be NULL, so it is one exclusion join.
SELECT id FROM parent WHERE id NOT IN (SELECT id FROM child);
--> 1) exclusion merge join of ampsim.parent and ampsim.child into Spool 1 [AMPs 4, estimate 10, rows 0]
--> 2) return Spool 1 [AMPs 4, estimate 10, rows 0]
--> reads: base 8, spool 4 / writes: spool 4 / rows read 2100, messages 16, us 910

-- Why not: `plain` may be NULL, so the NULLs are counted too. There are none.
SELECT id FROM parent WHERE id NOT IN (SELECT plain FROM child);
--> 1) RETRIEVE ampsim.child by full scan into Spool 2, redistributed [AMPs 4, estimate 2000, rows 2000]
--> 2) exclusion hash join of ampsim.parent and Spool 2 into Spool 3, duplicated [AMPs 4, estimate 10, rows 1]
--> 3) SUM ampsim.child into Spool 4 [AMPs 4, estimate 1, rows 1]
--> 4) product join of Spool 3 and Spool 4 into Spool 1 [AMPs 4, estimate 10, rows 1]
--> 5) return Spool 1 [AMPs 4, estimate 10, rows 1]
--> answer: 100 / reads: base 12, spool 26 / writes: spool 26 / rows read 4100, moved 1435, messages 59, skew 15, us 4156

-- Why not: parent_id has NULLs, so no row passes.
SELECT id FROM parent WHERE id NOT IN (SELECT parent_id FROM child);
--> 1) RETRIEVE ampsim.child by full scan into Spool 2, redistributed [AMPs 4, estimate 2000, rows 2000]
--> 2) exclusion hash join of ampsim.parent and Spool 2 into Spool 3, duplicated [AMPs 4, estimate 10, rows 10]
--> 3) SUM ampsim.child into Spool 4 [AMPs 4, estimate 1, rows 0]
--> 4) product join of Spool 3 and Spool 4 into Spool 1 [AMPs 4, estimate 10, rows 0]
--> 5) return Spool 1 [AMPs 4, estimate 10, rows 0]
--> reads: base 12, spool 24 / writes: spool 24 / rows read 4100, moved 1320, messages 67, us 3358

-- Why: an IN that tests only the parent is applied before the join to child.
SELECT c.id FROM parent p JOIN child c ON c.plain = p.id WHERE p.kind IN (SELECT plain FROM child WHERE id < 3);
--> 1) RETRIEVE ampsim.child by full scan into Spool 2, duplicated [AMPs 4, estimate 2, rows 2]
--> 2) inclusion hash join of ampsim.parent AS p and Spool 2 into Spool 3, duplicated [AMPs 4, estimate 2, rows 4]
--> 3) dynamic hash join of Spool 3 and ampsim.child AS c into Spool 1 [AMPs 4, estimate 40, rows 80]
--> 4) return Spool 1 [AMPs 4, estimate 40, rows 80]
--> reads: base 12, spool 24 / writes: spool 24 / rows read 4100, moved 18, messages 48, us 3227

-- Why: an IN on a single row is an inner join, so the row looks its partner up.
SELECT kind FROM parent WHERE id IN (SELECT plain FROM child WHERE id = 7);
--> 1) nested join of ampsim.child and ampsim.parent [AMPs 1, estimate 1, rows 1]
--> answer: 7 / reads: base 2 / rows read 2, messages 3, skew 75, us 416

-- Why: a correlated aggregate is grouped by the correlation's column, once for all parents.
SELECT (SELECT COUNT(*) FROM child c WHERE c.plain = p.id) FROM parent p;
--> 1) SUM ampsim.child AS c into Spool 2 [AMPs 4, estimate 100, rows 100]
--> 2) merge join of ampsim.parent AS p and Spool 2 into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 3) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 8, spool 16 / writes: spool 16 / rows read 2100, moved 297, messages 40, us 2181

-- Why: the outer table is filtered and smaller, so only the groups of its 2 rows are computed.
SELECT id FROM parent p WHERE kind = 7 AND id = (SELECT MIN(id) FROM child c WHERE c.plain = p.id) ORDER BY 1;
--> 1) RETRIEVE ampsim.parent AS p by full scan into Spool 2, duplicated [AMPs 4, estimate 2, rows 2]
--> 2) inclusion hash join of ampsim.child AS c and Spool 2 into Spool 3 [AMPs 4, estimate 40, rows 40]
--> 3) SUM Spool 3 into Spool 4 [AMPs 4, estimate 1, rows 2]
--> 4) merge join of ampsim.parent AS p and Spool 4 into Spool 1 [AMPs 4, estimate 1, rows 2]
--> 5) return Spool 1 [AMPs 4, estimate 1, rows 2]
--> answer: 7; 57 / reads: base 10, spool 28 / writes: spool 28 / rows read 2148, moved 12, messages 54, skew 13, us 4015

-- Why not: here the outer table is the larger, so reading it again would not pay. The aggregate reads all of parent.
SELECT id FROM child c WHERE id < 3 AND id = (SELECT MIN(id) FROM parent p WHERE p.kind = c.plain) ORDER BY 1;
--> 1) SUM ampsim.parent AS p into Spool 2, redistributed [AMPs 4, estimate 17, rows 2]
--> 2) merge join of ampsim.child AS c and Spool 2 into Spool 1 [AMPs 4, estimate 1, rows 2]
--> 3) return Spool 1 [AMPs 4, estimate 1, rows 2]
--> answer: 1; 2 / reads: base 5, spool 10 / writes: spool 10 / rows read 603, moved 38, messages 37, skew 37, us 2128

-- Why: an inequality cannot cross an aggregate, so the subquery is joined to the 50 distinct outer values.
SELECT (SELECT SUM(id) FROM child c WHERE c.id < p.kind) FROM parent p;
--> 1) SUM ampsim.parent AS p into Spool 2, duplicated [AMPs 4, estimate 50, rows 50]
--> 2) product join of Spool 2 and ampsim.child AS c into Spool 3 [AMPs 4, estimate 50000, rows 1176]
--> 3) SUM Spool 3 into Spool 4, duplicated [AMPs 4, estimate 50, rows 48]
--> 4) dynamic hash join of ampsim.parent AS p and Spool 4 into Spool 1 [AMPs 4, estimate 100, rows 100]
--> 5) return Spool 1 [AMPs 4, estimate 100, rows 100]
--> reads: base 12, spool 32 / writes: spool 32 / rows read 2200, moved 451, messages 92, us 4408
