-- 4,000 invoices by id, one payment for each by its invoice, one reminder for each by an id of its own, and
-- 5 bands. Blocks are small, so that a table spans many. Only Teradata's join methods are on.
SET block_bytes = 8192;
SET enable_bnl = off;
CREATE MULTISET TABLE invoice (id INTEGER NOT NULL, band INTEGER, note CHAR(200)) UNIQUE PRIMARY INDEX (id);
CREATE MULTISET TABLE payment (invoice_id INTEGER NOT NULL, paid INTEGER) PRIMARY INDEX (invoice_id);
CREATE MULTISET TABLE reminder (id INTEGER NOT NULL, invoice_id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (id);
CREATE MULTISET TABLE band (id INTEGER NOT NULL, fee INTEGER) UNIQUE PRIMARY INDEX (id);
INSERT INTO invoice SELECT n, n MOD 5, 'x' FROM generate_series(1, 4000) AS g(n);
INSERT INTO payment SELECT n, n MOD 100 FROM generate_series(1, 4000) AS g(n);
INSERT INTO reminder SELECT n, 4001 - n FROM generate_series(1, 4000) AS g(n);
INSERT INTO band SELECT n, 10 * n FROM generate_series(0, 4) AS g(n);
