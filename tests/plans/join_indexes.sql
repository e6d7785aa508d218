-- A single-table join index is read in its table's place when it has the columns and the rows.

.RUN FILE = data/billing.sql
CREATE JOIN INDEX by_invoice AS SELECT invoice_id, id FROM reminder PRIMARY INDEX (invoice_id);
CREATE JOIN INDEX top_band AS SELECT id, band FROM invoice WHERE band >= 3 PRIMARY INDEX (id);
UPDATE invoice SET band = 4 WHERE id = 5;
DELETE FROM reminder WHERE id <= 100;

-- Why: the index lies by the join's key, so no row moves. It has lost the 100 deleted rows.
SELECT r.id, note FROM invoice i JOIN reminder r ON i.id = r.invoice_id;
--> 1) merge join of ampsim.invoice AS i and ampsim.by_invoice into Spool 1 [AMPs 4, estimate 3900, rows 3900]
--> 2) return Spool 1 [AMPs 4, estimate 3900, rows 3900]
--> reads: base 113, index 20, spool 110 / writes: spool 110 / rows read 7900, messages 44, skew 2, us 18722

-- Why: its primary index serves a lookup on one AMP.
SELECT id FROM reminder WHERE invoice_id = 7;
--> 1) RETRIEVE ampsim.by_invoice by index # 4 [AMPs 1, estimate 1, rows 1]
--> answer: 3994 / reads: index 1 / rows read 1, messages 3, skew 75, us 215

-- Why: band = 4 implies the sparse index's condition. It has those 800 rows, and the updated one.
SELECT id FROM invoice WHERE band = 4;
--> 1) RETRIEVE ampsim.top_band by index # 4 into Spool 1 [AMPs 4, estimate 400, rows 801]
--> 2) return Spool 1 [AMPs 4, estimate 400, rows 801]
--> reads: index 9, spool 8 / writes: spool 8 / rows read 1601, messages 20, skew 10, us 1512

-- Why: so does band > 3.
SELECT id FROM invoice WHERE band > 3;
--> 1) RETRIEVE ampsim.top_band by index # 4 into Spool 1 [AMPs 4, estimate 1333, rows 801]
--> 2) return Spool 1 [AMPs 4, estimate 1333, rows 801]
--> reads: index 9, spool 8 / writes: spool 8 / rows read 1601, messages 20, skew 10, us 1512

-- Why not: the index lacks the rows of band 2.
SELECT id FROM invoice WHERE band >= 2;
--> 1) RETRIEVE ampsim.invoice by full scan into Spool 1 [AMPs 4, estimate 1333, rows 2401]
--> 2) return Spool 1 [AMPs 4, estimate 1333, rows 2401]
--> reads: base 113, spool 12 / writes: spool 12 / rows read 4000, messages 20, skew 2, us 7210

-- Why not: the index lacks the note.
SELECT note FROM invoice WHERE band = 4;
--> 1) RETRIEVE ampsim.invoice by full scan into Spool 1 [AMPs 4, estimate 400, rows 801]
--> 2) return Spool 1 [AMPs 4, estimate 400, rows 801]
--> reads: base 113, spool 26 / writes: spool 26 / rows read 4000, messages 24, skew 4, us 8789
