-- A hint is followed, or a warning says why not. Bands 1 to 4 each match one payment.

.RUN FILE = data/billing.sql

-- Why: NestLoop asks for a BNL, even with the method off.
/*+ NestLoop(b p) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> 1) batched nested loop join of ampsim.band AS b and ampsim.payment AS p [AMPs 4, estimate 5, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 4 / rows read 9, messages 10, round trips 5, skew 75, us 878

-- Why: MergeJoin asks for a merge join.
/*+ MergeJoin(b p) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> 1) merge join of ampsim.band AS b and ampsim.payment AS p into Spool 1 [AMPs 4, estimate 5, rows 4]
--> 2) return Spool 1 [AMPs 4, estimate 5, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 3, spool 5 / writes: spool 5 / rows read 623, messages 17, skew 54, us 1525

-- Why: HashJoin asks for a hash join, which reads all of payment.
/*+ HashJoin(b p) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> 1) dynamic hash join of ampsim.band AS b and ampsim.payment AS p into Spool 1 [AMPs 4, estimate 5, rows 4]
--> 2) return Spool 1 [AMPs 4, estimate 5, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 13, spool 5 / writes: spool 5 / rows read 4005, messages 17, skew 26, us 1766

-- Why: ProductJoin asks for a product join.
/*+ ProductJoin(b p) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> 1) product join of ampsim.band AS b and ampsim.payment AS p into Spool 1 [AMPs 4, estimate 5, rows 4]
--> 2) return Spool 1 [AMPs 4, estimate 5, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 13, spool 5 / writes: spool 5 / rows read 4005, messages 17, skew 28, us 1806

-- Why: NoMergeJoin rules out the method that would win.
/*+ NoMergeJoin(b p) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> 1) dynamic hash join of ampsim.band AS b and ampsim.payment AS p into Spool 1 [AMPs 4, estimate 5, rows 4]
--> 2) return Spool 1 [AMPs 4, estimate 5, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 13, spool 5 / writes: spool 5 / rows read 4005, messages 17, skew 26, us 1766

-- Why: Duplicate copies even the large table, which is 4,000 rows to 3 other AMPs.
/*+ Duplicate(p) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> 1) RETRIEVE ampsim.payment AS p by full scan into Spool 2, duplicated [AMPs 4, estimate 4000, rows 4000]
--> 2) merge join of ampsim.band AS b and Spool 2 into Spool 1 [AMPs 4, estimate 5, rows 4]
--> 3) return Spool 1 [AMPs 4, estimate 5, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 13, spool 53 / writes: spool 53 / rows read 4005, moved 12000, messages 37, skew 6, us 7945

-- Why: Rows replaces the join's estimate.
/*+ Rows(b p #777) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> 1) merge join of ampsim.band AS b and ampsim.payment AS p into Spool 1 [AMPs 4, estimate 777, rows 4]
--> 2) return Spool 1 [AMPs 4, estimate 777, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 3, spool 5 / writes: spool 5 / rows read 623, messages 17, skew 54, us 1525

-- Why: Leading joins band to invoice first, where the optimizer would start with the two large tables.
/*+ Leading(((b i) p)) */ SELECT paid, fee FROM band b, payment p, invoice i WHERE i.band = b.id AND i.id = p.invoice_id;
--> 1) RETRIEVE ampsim.band AS b by full scan into Spool 2, duplicated [AMPs 4, estimate 5, rows 5]
--> 2) dynamic hash join of Spool 2 and ampsim.invoice AS i into Spool 3 [AMPs 4, estimate 4000, rows 4000]
--> 3) merge join of Spool 3 and ampsim.payment AS p into Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> 4) return Spool 1 [AMPs 4, estimate 4000, rows 4000]
--> reads: base 126, spool 40 / writes: spool 40 / rows read 8005, moved 15, messages 39, skew 1, us 11545

-- Why not: a hint must name a table by its alias.
/*+ HashJoin(band p) */ SELECT paid FROM band b JOIN payment p ON p.invoice_id = b.id;
--> Warning: The hint HashJoin(band p) was not followed: no join of the request is between those tables (use a table's alias, if it has one).
--> 1) merge join of ampsim.band AS b and ampsim.payment AS p into Spool 1 [AMPs 4, estimate 5, rows 4]
--> 2) return Spool 1 [AMPs 4, estimate 5, rows 4]
--> answer: 3; 1; 4; 2 / reads: base 3, spool 5 / writes: spool 5 / rows read 623, messages 17, skew 54, us 1525

-- Why not: a merge join needs an equality.
/*+ MergeJoin(a b) */ SELECT a.id FROM band a JOIN band b ON a.id < b.id;
--> Warning: The hint MergeJoin(a b) was not followed: the join has no equality between its two sides.
--> 1) RETRIEVE ampsim.band AS b by full scan into Spool 2, duplicated [AMPs 4, estimate 5, rows 5]
--> 2) product join of ampsim.band AS a and Spool 2 into Spool 1 [AMPs 4, estimate 13, rows 10]
--> 3) return Spool 1 [AMPs 4, estimate 13, rows 10]
--> answer: 0; 0; 0; 0; 3; 1; 1; 1; 2; 2 / reads: base 2, spool 13 / writes: spool 13 / rows read 10, moved 15, messages 28, skew 30, us 2101

-- Why not: a BNL needs an index.
/*+ NestLoop(a b) */ SELECT a.id FROM band a JOIN band b ON a.fee = b.fee;
--> Warning: The hint NestLoop(a b) was not followed: a has no index on the columns that b gives it.
--> 1) RETRIEVE ampsim.band AS b by full scan into Spool 2, duplicated [AMPs 4, estimate 5, rows 5]
--> 2) dynamic hash join of ampsim.band AS a and Spool 2 into Spool 1 [AMPs 4, estimate 5, rows 5]
--> 3) return Spool 1 [AMPs 4, estimate 5, rows 5]
--> answer: 0; 3; 1; 4; 2 / reads: base 2, spool 13 / writes: spool 13 / rows read 10, moved 15, messages 28, skew 30, us 2100
