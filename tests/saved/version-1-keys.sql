-- What version-1-keys.ampsim holds: keys that format version 1 stored or ordered in another way than today.
-- It was written by: ampsim run --amps 3 --db version-1-keys.ampsim version-1-keys.sql
CREATE TABLE rate (amount NUMBER NOT NULL, share NUMBER, price NUMBER(8,2)) UNIQUE PRIMARY INDEX (amount) UNIQUE INDEX (share)
  PARTITION BY RANGE_N(amount BETWEEN 0 AND 10 EACH 2.5, NO RANGE);
INSERT INTO rate SELECT n * 0.25, -n, n FROM generate_series(1, 60) AS g (n);
COLLECT STATISTICS COLUMN (amount) ON rate;
CREATE MULTISET TABLE word (shelf INTEGER, spelling VARCHAR(9)) PRIMARY INDEX (shelf)
  PARTITION BY RANGE_N(spelling BETWEEN 'a', 'm' AND 'z');
CREATE INDEX in_order ON word (shelf, spelling DESC);
INSERT INTO word VALUES (1, 'b'), (1, 'b' || CHR(9)), (1, 'm'), (1, 'm' || CHR(9));
