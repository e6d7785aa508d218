-- Where groups are finished.

.RUN FILE = data/billing.sql

-- Why: grouped by the primary index, each group is whole on its AMP and no row moves.
SELECT invoice_id, SUM(paid) FROM payment GROUP BY 1;
--> 1) SUM ampsim.payment into Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> 2) return Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> reads: base 12, spool 16 / writes: spool 16 / rows read 4000, messages 20, us 2541

-- Why: each of 4 AMPs has a partial row for each of 5 bands, and the band's owner keeps its own. So 15 move.
SELECT band, COUNT(*) FROM invoice GROUP BY 1;
--> 1) SUM ampsim.invoice into Spool 1 [AMPs 4, estimate 400, rows 5]
--> 2) return Spool 1 [AMPs 4, estimate 400, rows 5]
--> answer: 4|800; 1|800; 2|800; 3|800; 0|800 / reads: base 113, spool 5 / writes: spool 5 / rows read 4000, moved 15, messages 20, skew 4, us 6573

-- Why not: with no partial aggregation, 3 in 4 of the rows themselves move.
/*+ Set(partial_aggregation off) */ SELECT band, COUNT(*) FROM invoice GROUP BY 1;
--> 1) SUM ampsim.invoice into Spool 1 [AMPs 4, estimate 400, rows 5]
--> 2) return Spool 1 [AMPs 4, estimate 400, rows 5]
--> answer: 4|800; 1|800; 2|800; 3|800; 0|800 / reads: base 113, spool 5 / writes: spool 5 / rows read 4000, moved 3010, messages 20, skew 6, us 6796

-- Why: with no groups, each AMP has one partial row.
SELECT SUM(paid) FROM payment;
--> 1) SUM ampsim.payment into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 2) return Spool 1 [AMPs 4, estimate 1, rows 1]
--> answer: 198000 / reads: base 12, spool 5 / writes: spool 5 / rows read 4000, moved 3, messages 20, skew 20, us 1555

-- Why: the join leaves its rows by the key, so grouping by that key moves nothing more.
SELECT i.id, SUM(paid) FROM invoice i JOIN payment p ON i.id = p.invoice_id GROUP BY 1;
--> 1) merge join of ampsim.invoice AS i and ampsim.payment AS p into Spool 2 [AMPs 4, estimate 4000, rows 4000]
--> 2) SUM Spool 2 into Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> 3) return Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> reads: base 125, spool 32 / writes: spool 32 / rows read 8000, messages 28, skew 2, us 10300

-- Why: a ROLLUP gives the 5 bands and their total.
SELECT band, COUNT(*) FROM invoice GROUP BY ROLLUP (band);
--> 1) partial SUM ampsim.invoice into Spool 2 [AMPs 4, estimate 400, rows 5]
--> 2) RETRIEVE Spool 2 into Spool 1 [AMPs 4, estimate 400, rows 5]
--> 3) SUM Spool 2 into Spool 1 [AMPs 4, estimate 1, rows 1]
--> 4) return Spool 1 [AMPs 4, estimate 401, rows 6]
--> reads: base 113, spool 15 / writes: spool 11 / rows read 4000, moved 15, messages 36, skew 11, us 8026
