-- How one table is read.

SET block_bytes = 4096;
CREATE MULTISET TABLE parcel (id INTEGER NOT NULL, barcode INTEGER NOT NULL, street INTEGER, state INTEGER,
  van INTEGER, stop INTEGER, label CHAR(100)) UNIQUE PRIMARY INDEX (id);
INSERT INTO parcel SELECT n, 9000 + n, n MOD 1000, n MOD 2, n MOD 40, n / 40, 'x' FROM generate_series(1, 4000) AS g(n);
CREATE UNIQUE INDEX (barcode) ON parcel;
CREATE INDEX (street) ON parcel;
CREATE INDEX (state) ON parcel;
CREATE INDEX route ON parcel (van, stop);
CREATE MULTISET TABLE scan (depot INTEGER, shift INTEGER, parcel INTEGER) PRIMARY INDEX (depot, shift);
INSERT INTO scan SELECT n MOD 100, n MOD 3, n FROM generate_series(1, 3000) AS g(n);
COLLECT STATISTICS COLUMN (street), COLUMN (state) ON parcel;

-- Why: with no condition, every block of every AMP is read once.
SELECT label FROM parcel;
--> 1) RETRIEVE ampsim.parcel by full scan into Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> 2) return Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> reads: base 140, spool 117 / writes: spool 117 / rows read 4000, messages 32, skew 2, us 19386

-- Why: a value of the unique primary index (UPI) names one AMP and one block.
SELECT street FROM parcel WHERE id = 7;
--> 1) RETRIEVE ampsim.parcel by primary index [AMPs 1, estimate 1, rows 1]
--> answer: 7 / reads: base 1 / rows read 1, messages 3, skew 75, us 215

-- Why: each value of a list is one such lookup.
SELECT street FROM parcel WHERE id IN (7, 8) ORDER BY 1;
--> 1) RETRIEVE ampsim.parcel by primary index [AMPs 2, estimate 2, rows 2]
--> 2) RETRIEVE the result of step 1 [AMPs 0, estimate 2, rows 2]
--> answer: 7; 8 / reads: base 2 / rows read 2, messages 6, skew 50, us 221

-- Why not: hashing keeps no order, so a range of the UPI needs a scan.
SELECT street FROM parcel WHERE id BETWEEN 7 AND 8 ORDER BY 1;
--> 1) RETRIEVE ampsim.parcel by full scan into Spool 1 [AMPs 4, estimate 800, rows 2]
--> 2) return Spool 1 [AMPs 4, estimate 800, rows 2]
--> answer: 7; 8 / reads: base 140, spool 6 / writes: spool 6 / rows read 4000, messages 18, skew 3, us 7907

-- Why not: an expression hides the column from its index.
SELECT street FROM parcel WHERE id + 0 = 7;
--> 1) RETRIEVE ampsim.parcel by full scan into Spool 1 [AMPs 4, estimate 400, rows 1]
--> 2) return Spool 1 [AMPs 4, estimate 400, rows 1]
--> answer: 7 / reads: base 140, spool 5 / writes: spool 5 / rows read 4000, messages 17, skew 4, us 7906

-- Why: both columns of a non-unique primary index (NUPI) name one AMP, which has all 10 rows.
SELECT parcel FROM scan WHERE depot = 7 AND shift = 1;
--> 1) RETRIEVE ampsim.scan by primary index [AMPs 1, estimate 10, rows 10]
--> reads: base 1 / rows read 10, messages 3, skew 75, us 216

-- Why not: half of a primary index gives no hash.
SELECT parcel FROM scan WHERE depot = 7;
--> 1) RETRIEVE ampsim.scan by full scan into Spool 1 [AMPs 4, estimate 300, rows 30]
--> 2) return Spool 1 [AMPs 4, estimate 300, rows 30]
--> reads: base 21, spool 7 / writes: spool 7 / rows read 3000, messages 19, skew 12, us 2099

-- Why: a unique secondary index (USI) takes one index block, and then one base block.
SELECT street FROM parcel WHERE barcode = 9007;
--> 1) RETRIEVE ampsim.parcel by index # 4 [AMPs 2, estimate 1, rows 1]
--> answer: 7 / reads: base 1, index 1 / rows read 2, moved 1, messages 4, skew 51, us 215

-- Why: a non-unique one (NUSI) is probed on every AMP, and leads to the blocks of just 4 rows.
SELECT label FROM parcel WHERE street = 7;
--> 1) RETRIEVE ampsim.parcel by index # 8 into Spool 1 [AMPs 4, estimate 4, rows 4]
--> 2) return Spool 1 [AMPs 4, estimate 4, rows 4]
--> reads: base 4, index 4, spool 7 / writes: spool 7 / rows read 8, messages 19, skew 21, us 1457

-- Why not: half of the rows match, so every base block would be read anyway.
SELECT label FROM parcel WHERE state = 1;
--> 1) RETRIEVE ampsim.parcel by full scan into Spool 1 [AMPs 4, estimate 2000, rows 2000]
--> 2) return Spool 1 [AMPs 4, estimate 2000, rows 2000]
--> reads: base 140, spool 62 / writes: spool 62 / rows read 4000, messages 24, skew 2, us 13648

-- Why: the NUSI has every column that is needed, so no base block is read.
SELECT street FROM parcel WHERE street > 990;
--> 1) RETRIEVE ampsim.parcel by index # 8 into Spool 1 [AMPs 4, estimate 35, rows 36]
--> 2) return Spool 1 [AMPs 4, estimate 35, rows 36]
--> reads: index 26, spool 8 / writes: spool 8 / rows read 4000, messages 20, skew 4, us 2309

-- Why: an ordered index is hashed on van and sorted on stop, so a range of stops lies together on one AMP.
SELECT stop FROM parcel WHERE van = 7 AND stop BETWEEN 10 AND 12;
--> 1) RETRIEVE ampsim.parcel by index # 16 [AMPs 1, estimate 75, rows 3]
--> answer: 10; 11; 12 / reads: index 1 / rows read 3, messages 3, skew 75, us 215

-- Why: an equality on a unique index wins over every other path.
SELECT state FROM parcel WHERE street = 7 AND barcode = 9007;
--> 1) RETRIEVE ampsim.parcel by index # 4 [AMPs 2, estimate 1, rows 1]
--> answer: 1 / reads: base 1, index 1 / rows read 2, moved 1, messages 4, skew 51, us 215
