-- 100 parents, two of each kind, and 2,000 children. Every tenth child has no parent_id. `plain` has the values
-- 0 to 99 and is no foreign key.
SET enable_bnl = off;
CREATE TABLE parent (id INTEGER NOT NULL, kind INTEGER) UNIQUE PRIMARY INDEX (id);
CREATE TABLE child (id INTEGER NOT NULL, parent_id INTEGER, plain INTEGER,
  FOREIGN KEY (parent_id) REFERENCES WITH NO CHECK OPTION parent (id)) UNIQUE PRIMARY INDEX (id);
INSERT INTO parent SELECT n, n MOD 50 FROM generate_series(1, 100) AS g(n);
INSERT INTO child SELECT n, CASE WHEN n MOD 10 > 0 THEN n MOD 100 END, n MOD 100 FROM generate_series(1, 2000) AS g(n);
