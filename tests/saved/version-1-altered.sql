-- With format version 1, each of these left a definition that CREATE would refuse,
-- or a password. version-1-altered.ampsim holds them, and is never written again.
CREATE TABLE keep (id INTEGER, note VARCHAR(10));
INSERT INTO keep VALUES (1, 'one'), (2, 'two');
CREATE DATABASE scratch AS PERM = 1000000;
DATABASE scratch;
CREATE VIEW ampsim.ids AS SELECT id FROM ampsim.keep;
DATABASE ampsim;
DROP DATABASE scratch;
CREATE TABLE visit (keep_id INTEGER);
CREATE VIEW joined AS SELECT * FROM keep JOIN visit ON id = keep_id;
ALTER TABLE visit ADD note VARCHAR(10);
CREATE VIEW z_inner AS SELECT id, note FROM keep;
CREATE VIEW a_outer AS SELECT id FROM z_inner;
CREATE TABLE gone (id INTEGER);
CREATE VIEW orphan AS SELECT id FROM gone;
DROP TABLE gone;
CREATE TABLE stock (id INTEGER, qty VARCHAR(10) DEFAULT 'none');
ALTER TABLE stock ADD qty INTEGER;
CREATE TABLE ticket (shop INTEGER, id INTEGER GENERATED ALWAYS AS IDENTITY);
INSERT INTO ticket (shop) VALUES (1);
ALTER TABLE ticket ADD id DECIMAL(18,2);
CREATE TABLE line (sale INTEGER, n INTEGER, CONSTRAINT pk PRIMARY KEY (sale HASH, n ASC));
INSERT INTO line VALUES (4, 5);
CREATE INDEX (sale) ON line;
ALTER TABLE line DROP CONSTRAINT pk;
CREATE TABLE post (id INTEGER, head VARCHAR(40000), body VARCHAR(40000));
INSERT INTO post VALUES (1, 'a', 'b');
CREATE TABLE page AS (SELECT id, head || body AS whole FROM post) WITH DATA;
CREATE MACRO enrol AS (CREATE USER zoe AS PERM = 0, PASSWORD = hunter2;);
CREATE DATABASE tiny AS PERM = 20000;
CREATE TABLE tiny.t (id INTEGER);
.RECONFIG 32
