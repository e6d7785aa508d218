//! Batched nested loops: the cases in which batching can go wrong, and each count against its
//! formula.

use ampsim::{Config, JoinMethod};

use crate::support::{Db, rows_of};

const BATCH_SIZES: [usize; 5] = [1, 2, 3, 10, 1024];

/// `o` is the outer table. Keys repeat on both sides, some are NULL, and key 1 has more partners
/// than a small batch.
fn tables() -> Db {
    let mut db = Db::with(
        Config::default()
            .profile("yugabyte")
            .threads(1)
            .set("fetch_rows", "4")
            .set("block_bytes", "256"),
    );
    db.script(
        "CREATE TABLE o (id int PRIMARY KEY, a int, b int, big bigint, f float, d decimal(6,2), s \
         varchar(6) NOT CASESPECIFIC, day date);
         CREATE TABLE i (id int PRIMARY KEY, a int, b int, small smallint, f float, c char(4) NOT \
         CASESPECIFIC, exact varchar(6), at timestamp);
         CREATE TABLE pair (a int, b int, v int, PRIMARY KEY (a, b));
         CREATE TABLE none (id int PRIMARY KEY, a int);
         CREATE VOLATILE TABLE scratch (a int, b int) PRIMARY INDEX (b) ON COMMIT PRESERVE ROWS;
         INSERT INTO o SELECT n, NULLIF(n MOD 7, 0), NULLIF(n MOD 4, 3), CASE WHEN n MOD 3 = 0 \
         THEN 65536 + n ELSE n END, n / 2e0, n / 4.00,
           CASE n MOD 4 WHEN 0 THEN 'ab' WHEN 1 THEN 'AB ' WHEN 2 THEN 'Cd' END, DATE \
           '2024-01-01' + n MOD 3 FROM generate_series(0, 29) AS g(n);
         INSERT INTO i SELECT n, CASE WHEN n < 12 THEN 1 ELSE NULLIF(n MOD 5, 4) END, n MOD 3, n, \
         n / 4e0, CASE n MOD 3 WHEN 0 THEN 'Ab' WHEN 1 THEN 'cd' END,
           CASE n MOD 3 WHEN 0 THEN 'ab' WHEN 1 THEN 'AB' END, TIMESTAMP '2024-01-01 00:00:00' + \
           n * INTERVAL '12' HOUR FROM generate_series(0, 24) AS g(n);
         INSERT INTO pair SELECT n MOD 5, n / 5, n FROM generate_series(0, 16) AS g(n) WHERE n \
         MOD 3 <> 0;
         INSERT INTO scratch SELECT a, b FROM pair;
         CREATE INDEX ON i (a, b DESC);
         CREATE INDEX ON i (small);
         CREATE INDEX ON i (f);
         CREATE INDEX ON i (c);
         CREATE INDEX ON i (exact);
         CREATE INDEX ON i (at)",
    );
    db
}

/// Each query must give, at every batch size, the rows that it gives with no BNL. `batches` says
/// whether a BNL must run.
#[track_caller]
fn agree(batches: bool, queries: &[&str]) {
    let db = &mut tables();
    for sql in queries {
        let rows = |outcome| {
            let mut rows = rows_of(outcome);
            if !sql.contains("ORDER BY") {
                rows.sort();
            }
            rows
        };
        let reference = db.run(&format!(
            "/*+ Set(enable_bnl off) Set(enable_mergejoin on) Set(enable_productjoin on) */ {}",
            sql.replace("/*+", "/*")
        ));
        let is_loop = |step: ampsim::Step| {
            matches!(step.join_method(), Some(JoinMethod::Bnl | JoinMethod::NestedLoop))
        };
        assert!(!reference.steps().any(is_loop), "{sql}");
        let batched =
            BATCH_SIZES.map(|size| db.run(&format!("/*+ Set(bnl_batch_size {size}) */ {sql}")));
        for (size, outcome) in BATCH_SIZES.iter().zip(&batched) {
            assert_eq!(rows(outcome), rows(&reference), "{sql}\nin batches of {size}");
            assert!(!batches || outcome.steps().any(is_loop), "no BNL ran for {sql}");
        }
    }
}

#[test]
fn batches_may_be_empty_short_full_or_full_of_repeats() {
    agree(
        true,
        &[
            "/*+ Leading((n i)) */ SELECT i.id FROM none n JOIN i ON i.a = n.a",
            "/*+ Leading((o i)) */ SELECT o.id, i.id FROM o JOIN i ON i.a = o.a WHERE o.id < 2",
            "/*+ Leading((o i)) */ SELECT o.id, i.id FROM o JOIN i ON i.a = o.a WHERE o.id < 29",
            "/*+ Leading((o i)) */ SELECT o.id, i.id FROM o JOIN i ON i.a = o.a",
            "/*+ MergeJoin(o p) NestLoop(o p i) */ SELECT o.id, p.v, i.id FROM o JOIN pair p \
             ON p.a = o.b JOIN i ON i.a = o.a",
            "SELECT u.k, i.id FROM (SELECT a AS k FROM o UNION ALL SELECT v FROM pair UNION ALL \
             SELECT 1) u LEFT JOIN i ON i.a = u.k",
        ],
    );
}

#[test]
fn null_keys_match_nothing_and_each_kind_of_join_keeps_its_rows_once() {
    agree(
        true,
        &[
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.a = o.a AND i.b = o.b",
            "SELECT o.id, i.id FROM i RIGHT JOIN o ON i.a = o.a",
            "SELECT o.id, n.a FROM o LEFT JOIN none n ON n.id = o.a",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.a = o.a AND (i.id > o.id OR o.b = 1) \
             WHERE i.b IS NULL OR i.b <> o.b",
            "SELECT id FROM o WHERE EXISTS (SELECT 1 FROM i WHERE i.a = o.a)",
            "SELECT id FROM o WHERE EXISTS (SELECT 1 FROM i WHERE i.id = o.big)",
            "SELECT id FROM o WHERE NOT EXISTS (SELECT 1 FROM i WHERE i.a = o.a AND i.id > o.id)",
            "SELECT id, CASE WHEN EXISTS (SELECT 1 FROM i WHERE i.a = o.a) THEN 1 END, (SELECT b \
             FROM i WHERE i.id = o.a) FROM o",
            "SELECT * FROM o JOIN pair USING (a, b)",
            "SELECT * FROM o NATURAL JOIN pair",
        ],
    );
    agree(
        false,
        &[
            "SELECT x.k, i.id FROM (SELECT id, CAST(NULL AS int) AS k FROM o) x LEFT JOIN i \
             ON i.a = x.k",
            "SELECT o.id, i.id FROM o FULL JOIN i ON i.a = o.a",
            "SELECT o.id, p.v FROM o JOIN pair p ON p.a > o.a",
            "SELECT o.id, x.one FROM o LEFT JOIN (SELECT id, 1 AS one FROM i) x ON x.id = o.big",
            "SELECT id FROM o WHERE a NOT IN (SELECT a FROM i)",
            "SELECT id FROM o WHERE a NOT IN (SELECT a FROM pair)",
            "SELECT id FROM o WHERE a NOT IN (SELECT a FROM none)",
        ],
    );
}

#[test]
fn keys_travel_as_tuples_in_the_order_of_the_index() {
    agree(
        true,
        &[
            "SELECT o.id, i.id FROM o JOIN i ON i.id = o.a * 2 + 1",
            "SELECT o.id, p.v FROM o JOIN pair p ON p.b = o.b AND p.a = o.a",
            "SELECT o.id, p.v FROM o JOIN pair p ON p.a = o.b AND p.b = o.a",
            "SELECT o.id, p.v FROM o JOIN pair p ON p.a = o.a",
            "SELECT o.id, p.v FROM o JOIN pair p ON p.a = o.a AND p.v = o.id",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.a = o.a AND i.a = o.b AND o.a = i.a",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.a = o.a AND i.a <> o.a",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.a = o.a AND i.a IN (1, 3) \
             AND i.b BETWEEN 1 AND 2",
            "SELECT o.id, p.v FROM o LEFT JOIN pair p ON p.a = 2 AND p.b = o.b",
            "/*+ Leading(((o i) p)) */ SELECT o.id, i.id, p.v FROM o JOIN i ON i.id = o.id \
             JOIN pair p ON p.a = o.a AND p.b = i.b",
        ],
    );
    agree(
        false,
        &[
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.id + 1 = o.a",
            "SELECT o.id, p.v FROM o LEFT JOIN pair p ON p.b = o.b",
            "SELECT o.id, s.a FROM o LEFT JOIN scratch s ON s.a = o.a AND s.b = o.b",
        ],
    );
}

#[test]
fn no_conversion_or_rule_of_comparison_makes_or_loses_a_match() {
    agree(
        true,
        &[
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.small = o.big",
            "SELECT i.id, o.id FROM i LEFT JOIN o ON o.id = i.small",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.f = o.d",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.c = o.s",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.exact = o.s",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.c = o.s (CASESPECIFIC)",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.c = o.s AND i.c = CAST(o.s AS char(5))",
        ],
    );
    agree(
        false,
        &[
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.id = o.f",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.id = o.d",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.at = o.day",
            "SELECT o.id, i.id FROM o LEFT JOIN i ON i.exact (NOT CASESPECIFIC) = o.s",
        ],
    );
}

#[test]
fn stacked_joins_see_the_outer_row_that_they_were_paired_with() {
    agree(
        true,
        &[
            "SELECT o.id, i.id FROM o JOIN i ON i.a = o.a AND i.id > o.id",
            "SELECT o.id, i.id, p.v FROM o, i, pair p WHERE i.id = o.id AND p.a = o.a + i.b",
            "SELECT o.id, i.id, p.v FROM o, i, pair p WHERE i.a = o.a AND p.a = i.b \
             AND p.v + i.id > o.id",
            "SELECT o.id, i.id, p.v FROM o LEFT JOIN (i LEFT JOIN pair p ON p.a = i.b) \
             ON i.a = o.a AND p.b = o.b",
            "SELECT o.id, i.id FROM o JOIN i ON i.a = o.a AND i.id > (SELECT MIN(v) FROM pair p \
             WHERE p.a = o.b)",
            "SELECT w.id, z.id FROM o w JOIN i x ON x.id = w.a JOIN pair y ON y.a = x.b JOIN i z \
             ON z.id = y.v AND 1 = 1",
            "/*+ Leading(((o i) (p j))) */ SELECT o.id, j.id FROM o JOIN i ON i.id = o.id \
             JOIN pair p ON p.a = i.b JOIN i j ON j.id = p.v",
        ],
    );
    let db = &mut tables();
    let forced = db.run("/*+ NestLoop(o i) */ SELECT o.id FROM o FULL JOIN i ON i.a = o.a");
    assert!(forced.notices()[0].to_string().contains("FULL JOIN"));
    assert!(
        db.run("EXPLAIN SELECT v FROM o JOIN pair USING (a, b)")
            .explain()
            .unwrap()
            .contains("hashing")
    );
}

#[test]
fn order_groups_and_limits_hold_above_a_batch() {
    agree(
        true,
        &[
            "SELECT i.b, i.id, o.a FROM i LEFT JOIN o ON o.id = i.small WHERE i.a = 1 \
             ORDER BY i.b DESC, i.id",
            "SELECT i.b, o.id IS NULL FROM i LEFT JOIN o ON o.id = i.small WHERE i.a = 1 \
             ORDER BY i.b DESC LIMIT 5",
            "SELECT i.b, o.id IS NULL FROM i LEFT JOIN o ON o.id = i.small WHERE i.a = 1 \
             ORDER BY i.b LIMIT 5 OFFSET 2",
            "SELECT o.a, o.id, i.id FROM o LEFT JOIN i ON i.a = o.a \
             ORDER BY o.a NULLS LAST, o.id DESC, i.id LIMIT 17",
            "SELECT o.a, i.a FROM o LEFT JOIN i ON i.a = o.a ORDER BY o.a DESC NULLS FIRST LIMIT 9",
            "SELECT o.b, COUNT(i.id), COUNT(*) FROM o LEFT JOIN i ON i.a = o.a LEFT JOIN pair p \
             ON p.a = i.b GROUP BY o.b",
        ],
    );
}

/// A table of `rows` keys in `outer_keys`, all of which `inner_keys` has too.
fn keyed(amps: usize, rows: u64, page: u64) -> Db {
    let mut db = Db::with(
        Config::default()
            .profile("yugabyte")
            .amps(amps)
            .threads(1)
            .set("fetch_rows", page.to_string()),
    );
    db.script(&format!(
        "CREATE TABLE outer_keys (k int PRIMARY KEY, list int);
         CREATE TABLE inner_keys (k int PRIMARY KEY, v int);
         INSERT INTO outer_keys SELECT n, 1 FROM generate_series(1, {rows}) AS g(n);
         INSERT INTO inner_keys SELECT k, k FROM outer_keys"
    ));
    db
}

/// One request for each page of each AMP's rows, and at least one for each AMP.
fn scan_requests(db: &mut Db, amps: usize, page: u64) -> u64 {
    let shares =
        db.rows("SELECT COUNT(*) FROM outer_keys GROUP BY HASHAMP(HASHBUCKET(HASHROW(k)))");
    (amps - shares.len()) as u64
        + shares.iter().map(|rows| rows.parse::<u64>().unwrap().div_ceil(page)).sum::<u64>()
}

#[test]
fn read_requests_are_the_pages_plus_the_batches() {
    for (amps, rows, page, batch) in [
        (1, 100, 10, 7),
        (3, 1000, 1024, 1024),
        (3, 1000, 64, 100),
        (40, 30, 5, 1),
        (7, 500, 3, 250),
    ] {
        let db = &mut keyed(amps, rows, page);
        let pages = scan_requests(db, amps, page);
        drop(db.run(&format!("SET bnl_batch_size = {batch}")));
        let join = db.run(
            "/*+ Leading((outer_keys inner_keys)) */ SELECT v FROM outer_keys \
             JOIN inner_keys USING (k)",
        );
        let batches = rows.div_ceil(batch);
        assert_eq!(
            join.counters().read_requests,
            pages + batches,
            "{amps} AMPs, pages of {page}, batches of {batch}"
        );
        // A batch goes once to each AMP that owns one of its keys, and to no other.
        assert!(join.parsing_engine().messages <= pages + batches * batch.min(amps as u64));
        assert!(
            join.counters().peak_memory_bytes <= 64 * batch,
            "{}",
            join.counters().peak_memory_bytes
        );

        drop(db.run(
            "CREATE TABLE child (a int REFERENCES inner_keys, b bigint REFERENCES inner_keys)",
        ));
        let insert = "INSERT INTO child SELECT k, k FROM outer_keys";
        let batched = db.counters(insert);
        assert_eq!(
            (batched.read_requests, batched.write_requests),
            (pages + 2 * batches, rows.div_ceil(page))
        );
        assert_eq!(
            db.counters(&format!("/*+ Set(fk_batch_casts off) */ {insert}")).read_requests,
            pages + batches + 2 * rows
        );
    }
}

#[test]
fn a_limit_pays_only_for_the_pages_and_batches_that_it_needs() {
    for (page, batch, limit) in
        [(100u64, 100u64, 1u64), (100, 50, 250), (10, 1, 35), (64, 1024, 100)]
    {
        let db = &mut keyed(3, 2000, page);
        db.script(&format!(
            "CREATE INDEX ON outer_keys (list, k DESC);\nSET bnl_batch_size = {batch}"
        ));
        let top = db.run(&format!(
            "SELECT v FROM outer_keys LEFT JOIN inner_keys USING (k) WHERE list = 1 \
             ORDER BY k DESC LIMIT {limit}"
        ));
        assert_eq!(
            rows_of(&top),
            (0..limit).map(|rank| (2000 - rank).to_string()).collect::<Vec<_>>()
        );
        let pages = limit.div_ceil(page);
        assert_eq!(
            (top.counters().read_requests, top.counters().rows_read),
            (pages + limit.div_ceil(batch), pages * page + limit)
        );
    }
}

#[test]
fn a_merge_join_of_one_row_costs_four_spool_headers_on_each_amp() {
    for amps in [4, 20, 56] {
        let db = &mut Db::with(Config::default().amps(amps).threads(1));
        db.script(
            "CREATE MULTISET TABLE a (id INTEGER) PRIMARY INDEX (id);
             CREATE MULTISET TABLE b (id INTEGER, a_id INTEGER) PRIMARY INDEX (id);
             INSERT INTO a SELECT generate_series(1, 500);
             INSERT INTO b SELECT id + 1, id FROM a",
        );
        // Two spools are each written and read, with a data block each way, and each table gives
        // one block.
        let counters =
            db.counters("SELECT b.id FROM a JOIN b ON a.id = b.a_id WHERE a.id = 5 AND b.id = 6");
        assert_eq!(counters.block_reads + counters.block_writes, 4 * amps as u64 + 4 + 2);
    }
}

#[test]
fn an_outer_hash_join_holds_its_smaller_input_unless_the_swap_is_off() {
    for (amps, rows) in [(4, 2000), (48, 9000)] {
        let db = &mut Db::with(Config::default().profile("analyticdb").amps(amps).threads(1));
        db.script(&format!(
            "CREATE MULTISET TABLE few (id INTEGER NOT NULL);
             CREATE MULTISET TABLE many (id INTEGER NOT NULL, few_id INTEGER NOT NULL);
             INSERT INTO few SELECT generate_series(1, 25);
             INSERT INTO many SELECT n, n MOD 25 FROM generate_series(1, {rows}) AS g(n)"
        ));
        let join = "SELECT few.id FROM few LEFT JOIN many ON few.id = few_id";
        // A held row is 14 bytes and its key.
        assert_eq!(db.counters(join).peak_memory_bytes, 25 * 18);
        assert_eq!(
            db.counters(&format!("/*+ O_CBO_RULE_SWAP_OUTER_JOIN=false */ {join}"))
                .peak_memory_bytes,
            rows * 18
        );
    }
}
