-- The checks of a foreign key.

SET block_bytes = 4096;
CREATE MULTISET TABLE author (id INTEGER NOT NULL, name CHAR(100)) UNIQUE PRIMARY INDEX (id);
INSERT INTO author SELECT n, 'x' FROM generate_series(1, 1000) AS g(n);
CREATE MULTISET TABLE book (id INTEGER NOT NULL, author INTEGER REFERENCES author (id), pages INTEGER) UNIQUE PRIMARY INDEX (id);
CREATE MULTISET TABLE essay (id INTEGER NOT NULL, author INTEGER REFERENCES WITH NO CHECK OPTION author (id)) UNIQUE PRIMARY INDEX (id);

-- Why: a new child reads its parent's one block.
INSERT INTO book VALUES (1, 7, 0);
--> 1) INSERT into ampsim.book [AMPs 1, estimate 1, rows 1]
--> reads: base 1 / writes: base 1, journal 1 / rows read 1, messages 5, round trips 2, skew 75, us 665

-- Why not: a NULL needs no parent.
INSERT INTO book VALUES (2, NULL, 0);
--> 1) INSERT into ampsim.book [AMPs 1, estimate 1, rows 1]
--> reads: base 1 / writes: base 1, journal 1 / messages 3, round trips 1, skew 75, us 635

-- Why not: WITH NO CHECK OPTION reads no parent.
INSERT INTO essay VALUES (1, 7);
--> 1) INSERT into ampsim.essay [AMPs 1, estimate 1, rows 1]
--> writes: base 1, journal 1 / messages 2, round trips 1, skew 75, us 430

-- Why: 100 keys are looked up in one batch.
INSERT INTO book SELECT 100 + n, n, 0 FROM generate_series(1, 100) AS g(n);
--> 1) INSERT into ampsim.book [AMPs 4, estimate 100, rows 100]
--> reads: base 32 / writes: base 4, journal 4 / rows read 100, messages 20, round trips 2, skew 9, us 2321

-- Why not: with batches of 1, each key is a round trip.
/*+ Set(bnl_batch_size 1) */ INSERT INTO book SELECT 200 + n, n, 0 FROM generate_series(1, 100) AS g(n);
--> 1) INSERT into ampsim.book [AMPs 4, estimate 100, rows 100]
--> reads: base 104 / writes: base 4, journal 4 / rows read 100, messages 212, round trips 101, skew 7, us 8710

-- Why not: the key does not change, so no parent is read.
UPDATE book SET pages = 1 WHERE id = 1;
--> 1) UPDATE from ampsim.book [AMPs 1, estimate 1, rows 1]
--> reads: base 1 / writes: base 1, journal 1 / rows read 1, messages 2, skew 75, us 610

-- Why: a parent can go only once every AMP has looked for its children.
DELETE FROM author WHERE id = 999;
--> 1) DELETE from ampsim.author [AMPs 4, estimate 1, rows 1]
--> reads: base 5 / writes: base 1, journal 1 / rows read 203, messages 11, round trips 1, skew 56, us 863

-- Why: this one has children.
DELETE FROM author WHERE id = 7;
--> error 2700
