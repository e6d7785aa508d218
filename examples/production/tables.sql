-- An invented production system, as text: its DDL and its sizes. log.csv is a day of its query log.
-- docs/guide/production.md tells how to capture the same from a real one.
CREATE MULTISET TABLE customer (customer_id INTEGER NOT NULL, region CHAR(2), name VARCHAR(40))
UNIQUE PRIMARY INDEX (customer_id);

CREATE MULTISET TABLE sale (sale_id BIGINT NOT NULL, customer_id INTEGER NOT NULL, shop INTEGER, amount DECIMAL(9,2), note CHAR(80))
PRIMARY INDEX (shop);

.ASSUME customer ROWS 20000000
.ASSUME customer COLUMN region DISTINCT 12
.ASSUME sale ROWS 200000000
.ASSUME sale COLUMN sale_id DISTINCT 200000000
.ASSUME sale COLUMN customer_id DISTINCT 20000000
-- Half of all sales are those of the web shop.
.ASSUME sale COLUMN shop DISTINCT 300 MOST_FREQUENT 100000000

-- A model with one row for every 20,000, on which designs can be measured.
.GENERATE * FRACTION 0.00005
