-- The batched nested loop (BNL): the Parsing Engine looks up the outer rows' keys in an index.

.RUN FILE = data/billing.sql
SET enable_bnl = on;
CREATE MULTISET TABLE dispute (id INTEGER NOT NULL, invoice_id INTEGER) UNIQUE PRIMARY INDEX (id);
INSERT INTO dispute SELECT n, 300 * n FROM generate_series(1, 10) AS g(n);

-- Why: 10 keys are one batch, and reach at most 10 blocks of invoice with no spool.
SELECT note FROM dispute d JOIN invoice i ON i.id = d.invoice_id;
--> 1) batched nested loop join of ampsim.dispute AS d and ampsim.invoice AS i [AMPs 4, estimate 10, rows 10]
--> reads: base 12 / rows read 20, messages 16, round trips 5, skew 25, us 894

-- Why: batches of 4 take 3 round trips for the 10 keys, after one to each AMP for the outer rows.
/*+ NestLoop(d i) Set(bnl_batch_size 4) */ SELECT note FROM dispute d JOIN invoice i ON i.id = d.invoice_id;
--> 1) batched nested loop join of ampsim.dispute AS d and ampsim.invoice AS i [AMPs 4, estimate 10, rows 10]
--> reads: base 12 / rows read 20, messages 24, round trips 7, skew 25, us 964

-- Why: a batch of 1 is the plain nested loop, with a round trip for each key.
/*+ NestLoop(d i) Set(bnl_batch_size 1) */ SELECT note FROM dispute d JOIN invoice i ON i.id = d.invoice_id;
--> 1) nested loop join of ampsim.dispute AS d and ampsim.invoice AS i [AMPs 4, estimate 10, rows 10]
--> reads: base 12 / rows read 20, messages 28, round trips 14, skew 25, us 1119

-- Why: a limit stops the join after the first keys.
SELECT r.id, note FROM reminder r JOIN invoice i ON i.id = r.invoice_id LIMIT 3;
--> 1) batched nested loop join of ampsim.reminder AS r and ampsim.invoice AS i [AMPs 2, estimate 3, rows 3]
--> reads: base 6 / rows read 993, messages 6, round trips 2, skew 64, us 986

-- Why not: with no limit, all 4,000 keys would pass through the Parsing Engine.
SELECT r.id, note FROM reminder r JOIN invoice i ON i.id = r.invoice_id;
--> 1) RETRIEVE ampsim.reminder AS r by full scan into Spool 2, redistributed [AMPs 4, estimate 4000, rows 4000]
--> 2) merge join of Spool 2 and ampsim.invoice AS i into Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> 3) return Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> reads: base 125, spool 128 / writes: spool 128 / rows read 8000, moved 2986, messages 64, skew 1, us 20297

-- Why: a further condition across both tables is checked after the batch returns.
/*+ NestLoop(d i) */ SELECT note FROM dispute d JOIN invoice i ON i.id = d.invoice_id AND i.band < d.id;
--> 1) batched nested loop join of ampsim.dispute AS d and ampsim.invoice AS i [AMPs 4, estimate 5, rows 10]
--> reads: base 12 / rows read 20, messages 16, round trips 5, skew 25, us 894

-- Why not: with bnl_residuals off, that condition makes the keys go one at a time.
/*+ NestLoop(d i) Set(bnl_residuals off) */ SELECT note FROM dispute d JOIN invoice i ON i.id = d.invoice_id AND i.band < d.id;
--> 1) nested loop join of ampsim.dispute AS d and ampsim.invoice AS i [AMPs 4, estimate 5, rows 10]
--> reads: base 12 / rows read 20, messages 28, round trips 14, skew 25, us 1119

-- Why not: neither key has an index.
SELECT note FROM dispute d JOIN invoice i ON i.band = d.invoice_id;
--> 1) RETRIEVE ampsim.dispute AS d by full scan into Spool 2, duplicated [AMPs 4, estimate 10, rows 10]
--> 2) dynamic hash join of Spool 2 and ampsim.invoice AS i into Spool 1 [AMPs 4, estimate 4000, rows 0]
--> 3) return Spool 1 [AMPs 4, estimate 4000, rows 0]
--> reads: base 115, spool 12 / writes: spool 12 / rows read 4010, moved 30, messages 30, skew 4, us 7405

-- Why not: where NESTED applies, it is taken.
SELECT band FROM dispute d JOIN invoice i ON i.id = d.invoice_id WHERE d.id = 2;
--> 1) nested join of ampsim.dispute AS d and ampsim.invoice AS i [AMPs 2, estimate 1, rows 1]
--> answer: 0 / reads: base 2 / rows read 2, moved 1, messages 4, skew 51, us 215
