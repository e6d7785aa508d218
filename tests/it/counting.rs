//! Each rule of docs/internals/counting.md, with the arithmetic that gives its count.
//!
//! A row of `part` takes 100 bytes, so ten fill a block. A spool row of one INTEGER takes 14 + 4 =
//! 18.

use ampsim::{Config, Counters, JoinMethod};

use crate::support::Db;

const COLUMNS: &str = "(id INTEGER NOT NULL, code INTEGER NOT NULL, bin INTEGER, note CHAR(74))";

fn system(amps: usize) -> Db {
    Db::with(Config::default().amps(amps).threads(1).set("block_bytes", "1000"))
}

/// Ids run from 1. A row's code is its id + 1000, and its bin is its id MOD 4.
fn fill(db: &mut Db, name: &str, indexes: &str, rows: u64) {
    db.script(&format!("CREATE MULTISET TABLE {name} {COLUMNS} {indexes}"));
    db.script(&format!(
        "INSERT INTO {name} SELECT n, n + 1000, n MOD 4, 'x' \
         FROM generate_series(1, {rows}) AS g(n)"
    ));
}

fn parts(amps: usize, indexes: &str, rows: u64) -> Db {
    let mut db = system(amps);
    fill(&mut db, "part", indexes, rows);
    db
}

fn upi(amps: usize, rows: u64) -> Db {
    parts(amps, "UNIQUE PRIMARY INDEX (id)", rows)
}

fn amp_of(column: &str) -> String {
    format!("HASHAMP(HASHBUCKET(HASHROW({column})))")
}

fn number(db: &mut Db, sql: &str) -> u64 {
    db.row(sql).parse().unwrap()
}

/// The rows of `part` on each AMP that has any.
fn rows_per_amp(db: &mut Db) -> Vec<u64> {
    let sql = format!("SELECT COUNT(*) FROM part GROUP BY {}", amp_of("id"));
    db.rows(&sql).iter().map(|rows| rows.parse().unwrap()).collect()
}

/// An id whose row and whose code hash to different AMPs.
fn id_apart_from_its_code(db: &mut Db) -> u64 {
    number(db, &format!("SELECT MIN(id) FROM part WHERE {} <> {}", amp_of("id"), amp_of("code")))
}

#[track_caller]
fn join(db: &mut Db, method: JoinMethod, sql: &str) -> Counters {
    assert_eq!(db.joins(sql), [method], "{sql}");
    db.counters(sql)
}

#[test]
fn a_full_scan_reads_every_block_once() {
    let mut db = upi(4, 500);
    let blocks: u64 = rows_per_amp(&mut db).iter().map(|rows| rows.div_ceil(10)).sum();
    let counters = db.counters("SELECT id FROM part WHERE note = 'y'");
    assert_eq!((counters.base_reads, counters.rows_read), (blocks, 500));
}

#[test]
fn a_unicode_character_takes_two_bytes() {
    let mut db = system(1);
    for (charset, blocks) in [("LATIN", 5), ("UNICODE", 10)] {
        // 14 + 4 + 32 = 50 bytes, or with twice 32, 82: 20 rows to a block, or 12.
        db.script(&format!(
            "CREATE MULTISET TABLE t_{charset} (id INTEGER, note CHAR(32) CHARACTER SET {charset})"
        ));
        db.script(&format!(
            "INSERT INTO t_{charset} SELECT n, 'x' FROM generate_series(1, {}) AS g(n)",
            80 + 4 * blocks
        ));
        assert_eq!(
            db.counters(&format!("SELECT id FROM t_{charset} WHERE note = 'y'")).base_reads,
            blocks
        );
    }
}

#[test]
fn a_upi_read_is_one_block_and_three_messages() {
    let outcome = upi(64, 2000).run("SELECT bin FROM part WHERE id = 7");
    let counters = outcome.counters();
    assert_eq!((outcome.amps(), counters.block_reads, counters.block_writes), (1, 1, 0));
    assert_eq!(
        (counters.messages, counters.message_bytes, counters.rows_to_pe),
        (3, 128 + 18 + 16, 1)
    );
}

#[test]
fn a_missing_key_reads_the_block_that_would_hold_it() {
    assert_eq!(upi(1, 100).counters("SELECT bin FROM part WHERE id = 7777").block_reads, 1);
    assert_eq!(upi(1, 0).counters("SELECT bin FROM part WHERE id = 7777").block_reads, 0);
}

#[test]
fn keys_that_share_a_block_read_it_once() {
    assert_eq!(upi(1, 10).counters("SELECT bin FROM part WHERE id IN (1, 2, 3, 4)").base_reads, 1);
}

#[test]
fn a_nupi_read_takes_the_blocks_of_its_row_hash() {
    // Each of the four bins has 30 rows, which fill 3 blocks.
    let outcome = parts(8, "PRIMARY INDEX (bin)", 120).run("SELECT id FROM part WHERE bin = 2");
    assert_eq!(
        (outcome.amps(), outcome.counters().block_reads, outcome.counters().rows_read),
        (1, 3, 30)
    );
}

#[test]
fn a_usi_read_is_two_blocks_on_two_amps() {
    let mut db = parts(8, "UNIQUE PRIMARY INDEX (id) UNIQUE INDEX (code)", 500);
    let code = id_apart_from_its_code(&mut db) + 1000;
    let outcome = db.run(&format!("SELECT note FROM part WHERE code = {code}"));
    let counters = outcome.counters();
    assert_eq!(
        (outcome.amps(), counters.index_reads, counters.base_reads, counters.block_accesses()),
        (2, 1, 1, 2)
    );
    assert_eq!((counters.messages, counters.cross_amp_messages), (4, 1));
}

#[test]
fn a_nusi_read_asks_every_amp_and_then_only_the_blocks_with_a_match() {
    let mut db = parts(4, "UNIQUE PRIMARY INDEX (id) INDEX (code)", 1000);
    let counters = db.counters("SELECT note FROM part WHERE code = 1007");
    assert_eq!((counters.index_reads, counters.base_reads), (4, 1));
    let covered = db.counters("SELECT code FROM part WHERE code = 1007");
    assert_eq!((covered.index_reads, covered.base_reads), (4, 0));
}

#[test]
fn a_partition_range_reads_the_blocks_of_its_partitions() {
    // A partition number takes 2 bytes more, so 9 rows fill a block, and each bin's 90 rows fill
    // 10.
    let mut db =
        parts(1, "PRIMARY INDEX (id) PARTITION BY RANGE_N(bin BETWEEN 0 AND 3 EACH 1)", 360);
    let counters = db.counters("SELECT id FROM part WHERE bin BETWEEN 1 AND 2");
    assert_eq!((counters.base_reads, counters.rows_read), (20, 180));
}

#[test]
fn a_nested_join_over_two_amps_is_two_blocks_and_four_messages() {
    let mut db = upi(8, 500);
    fill(&mut db, "stock", "PRIMARY INDEX (code)", 50);
    let id = id_apart_from_its_code(&mut db);
    let sql = format!("SELECT s.bin FROM part p JOIN stock s ON s.code = p.code WHERE p.id = {id}");
    let counters = join(&mut db, JoinMethod::Nested, &sql);
    assert_eq!((counters.block_reads, counters.block_writes), (2, 0));
    assert_eq!((counters.messages, counters.cross_amp_messages, counters.rows_moved), (4, 1, 1));
}

#[test]
fn a_merge_join_reads_only_the_blocks_that_the_other_input_reaches() {
    let mut db = upi(1, 500);
    fill(&mut db, "few", "PRIMARY INDEX (id)", 1);
    let mut base_reads = |join_type: &str| {
        let sql = format!(
            "/*+ MergeJoin(p f) */ SELECT p.note, f.bin FROM part p {join_type} few f \
             ON p.id = f.id"
        );
        join(&mut db, JoinMethod::Merge, &sql).base_reads
    };
    assert_eq!((base_reads("JOIN"), base_reads("LEFT JOIN")), (1 + 1, 50 + 1));
}

#[test]
fn a_step_writes_each_block_that_it_changes_once() {
    let mut db = upi(1, 100);
    assert_eq!(db.counters("UPDATE part SET note = 'y'").base_writes, 10);
    assert_eq!(db.counters("UPDATE part SET note = 'z' WHERE id = 7").base_writes, 1);
}

#[test]
fn an_insert_into_a_full_block_splits_it() {
    let mut db = upi(1, 10);
    assert_eq!(db.counters("INSERT INTO part VALUES (11, 1011, 3, 'x')").base_writes, 2);
    assert_eq!(db.counters("SELECT id FROM part").base_reads, 2);
}

#[test]
fn the_cache_spares_physical_reads_but_no_logical_one() {
    let mut db = upi(1, 100);
    let reads = |db: &mut Db| {
        let counters = db.counters("SELECT bin FROM part WHERE id = 7");
        (counters.block_reads, counters.physical_reads)
    };
    assert_eq!([reads(&mut db), reads(&mut db)], [(1, 1), (1, 1)]);
    db.script("SET cache_bytes = 10000");
    assert_eq!([reads(&mut db), reads(&mut db)], [(1, 1), (1, 0)]);
}

#[test]
fn a_spool_costs_a_header_on_every_amp_in_its_scope_and_its_data_blocks() {
    let mut db = upi(4, 500);
    let empty = db.counters("SELECT id FROM part WHERE note = 'y'");
    assert_eq!((empty.spool_writes, empty.spool_reads, empty.spool_bytes), (4, 4, 0));
    let blocks: u64 = rows_per_amp(&mut db).iter().map(|rows| 1 + (rows * 18).div_ceil(1000)).sum();
    let full = db.counters("SELECT id FROM part");
    assert_eq!((full.spool_writes, full.spool_reads, full.spool_bytes), (blocks, blocks, 500 * 18));
}

#[test]
fn a_sort_holds_its_rows_and_spills_past_work_memory() {
    let mut db = upi(1, 500);
    let mut cost = |setting: &str| {
        let counters =
            db.counters(&format!("/*+ Set({setting}) */ SELECT id FROM part ORDER BY id"));
        (counters.peak_memory_bytes, counters.spool_writes)
    };
    // The rows take 9,000 bytes, and the answer's spool a header and 9 blocks.
    assert_eq!(cost("work_memory_bytes 9000"), (9000, 10));
    // One pass reaches 3,000 × 3 bytes, but three are needed for 2,000 × 2 × 2 × 2.
    assert_eq!(cost("work_memory_bytes 3000"), (3000, 10 + 9));
    assert_eq!(cost("work_memory_bytes 2000"), (2000, 10 + 3 * 9));
    assert_eq!(cost("work_memory_bytes 2000) Set(spill off"), (9000, 10));
}

#[test]
fn rows_travel_in_as_few_messages_as_hold_them() {
    let mut db = upi(4, 500);
    let rows: u64 = rows_per_amp(&mut db).iter().map(|rows| (rows * 18).div_ceil(500)).sum();
    // Two steps, each with a step message and a completion for each AMP.
    assert_eq!(
        db.counters("/*+ Set(message_bytes 500) */ SELECT id FROM part").messages,
        2 * 2 * 4 + rows
    );
}

#[test]
fn a_redistribution_moves_the_rows_that_hash_elsewhere_and_a_duplication_all() {
    let mut db = upi(4, 500);
    fill(&mut db, "stock", "PRIMARY INDEX (code)", 500);
    let elsewhere = number(
        &mut db,
        &format!("SELECT COUNT(*) FROM part WHERE {} <> {}", amp_of("id"), amp_of("code")),
    );
    let mut moved = |hint: &str| {
        let sql = format!(
            "/*+ MergeJoin(p s) {hint}(p) */ SELECT s.bin FROM part p JOIN stock s \
             ON s.code = p.code"
        );
        let counters = join(&mut db, JoinMethod::Merge, &sql);
        (counters.rows_moved, counters.cross_amp_messages)
    };
    assert_eq!([moved("Redistribute"), moved("Duplicate")], [(elsewhere, 4 * 3), (500 * 3, 4 * 3)]);
}

const BNL: &str =
    "/*+ Leading((s p)) NestLoop(s p) */ SELECT p.bin FROM stock s JOIN part p ON p.id = s.bin";

#[test]
fn a_bnl_takes_a_request_for_each_page_and_each_batch() {
    let mut db = upi(1, 100);
    fill(&mut db, "stock", "PRIMARY INDEX (code)", 100);
    db.script("SET fetch_rows = 30;\nSET bnl_batch_size = 40;\n");
    assert_eq!(join(&mut db, JoinMethod::Bnl, BNL).read_requests, 4 + 3);
    db.script("SET bnl_batch_size = 1");
    assert_eq!(join(&mut db, JoinMethod::NestedLoop, BNL).read_requests, 4 + 100);
}

#[test]
fn a_bnl_sends_each_key_once_and_only_to_its_amp() {
    let mut db = upi(16, 100);
    fill(&mut db, "stock", "PRIMARY INDEX (code)", 100);
    db.script("UPDATE stock SET bin = 7");
    let counters = join(&mut db, JoinMethod::Bnl, BNL);
    // A request and a reply for each AMP's page, and for the one AMP that owns the key.
    assert_eq!((counters.read_requests, counters.messages), (16 + 1, 2 * (16 + 1)));
    assert_eq!(
        (counters.rows_to_pe, counters.rows_moved, counters.cross_amp_messages),
        (100 + 1, 0, 0)
    );
    db.script("UPDATE stock SET bin = NULL");
    assert_eq!(db.counters(&BNL.replace(" JOIN", " LEFT JOIN")).read_requests, 16);
}

#[test]
fn a_limit_stops_the_scan_and_the_lookups() {
    let mut db = upi(1, 100);
    fill(&mut db, "stock", "PRIMARY INDEX (code)", 100);
    db.script("SET fetch_rows = 30");
    let counters =
        join(&mut db, JoinMethod::Bnl, &format!("{} LIMIT 5", BNL.replace("s.bin", "s.id")));
    assert_eq!((counters.read_requests, counters.rows_read), (1 + 1, 30 + 5));
}

#[test]
fn a_driven_write_flushes_pages_and_checks_foreign_keys_in_batches() {
    let mut db = upi(1, 100);
    db.script(
        "CREATE MULTISET TABLE used (id INTEGER REFERENCES part (id));\nSET fetch_rows = \
        30;\nSET bnl_batch_size = 40;\n",
    );
    let counters = db.counters("INSERT INTO used SELECT id FROM part");
    assert_eq!((counters.read_requests, counters.write_requests), (4 + 3, 4));
    db.script(
        "CREATE MULTISET TABLE wide (id BIGINT REFERENCES part (id));\nSET fk_batch_casts = off;\n",
    );
    assert_eq!(db.counters("INSERT INTO wide SELECT id FROM part").read_requests, 4 + 2 * 100);
}

#[test]
fn a_set_table_compares_each_new_row_with_the_rows_of_its_hash() {
    let mut db = system(4);
    db.script("CREATE SET TABLE pile (k INTEGER, n INTEGER) PRIMARY INDEX (k)");
    let counters = db.counters("INSERT INTO pile SELECT 1, n FROM generate_series(1, 100) AS g(n)");
    assert_eq!(counters.row_comparisons, 99 * 100 / 2);
    assert_eq!(db.counters("INSERT INTO pile VALUES (1, 0)").row_comparisons, 100);
}

#[test]
fn time_is_the_slowest_amps_plus_the_parsing_engines() {
    let mut db = upi(4, 500);
    db.script("SET row_us = 0;\nSET message_kb_us = 0;\n");
    let slowest = rows_per_amp(&mut db).into_iter().max().unwrap().div_ceil(10);
    // The scan and a header write, then a header read; in each step, 4 messages from the PE and 1
    // from an AMP.
    let expected = (slowest + 1 + 1) * 200 + 2 * (4 + 1) * 5;
    assert_eq!(db.counters("SELECT id FROM part WHERE note = 'y'").simulated_us, expected as f64);
    assert_eq!(db.run("SELECT bin FROM part WHERE id = 7").skew(), 75.0);
}

#[test]
fn an_unordered_scan_waits_once_for_all_amps() {
    let mut db = upi(4, 100);
    fill(&mut db, "stock", "PRIMARY INDEX (code)", 100);
    let mut time = |latency: u32| {
        db.counters(&BNL.replace("*/", &format!("Set(latency_us {latency}) */"))).simulated_us
    };
    // One wave for the four pages, and one for the batch.
    assert_eq!((time(1000) - time(0)).round(), 2.0 * 1000.0);
}

#[test]
fn counts_add_up_over_steps_and_over_amps() {
    let outcome = upi(4, 500).run("SELECT bin, COUNT(*) FROM part GROUP BY bin ORDER BY 1");
    let counts = |c: &Counters| {
        [c.block_reads, c.block_writes, c.messages, c.message_bytes, c.rows_moved, c.rows_read]
    };
    let sum = |parts: Vec<Counters>| {
        std::array::from_fn(|at| parts.iter().map(|part| counts(part)[at]).sum::<u64>())
    };
    let total = counts(outcome.counters());
    assert!(total.iter().all(|&count| count > 0));
    assert_eq!(sum(outcome.steps().map(|step| *step.counters().unwrap()).collect()), total);
    assert_eq!(sum([outcome.per_amp(), vec![outcome.parsing_engine()]].concat()), total);
}

#[test]
fn a_nested_join_through_a_usi_reads_one_block_more() {
    let mut db = upi(8, 100);
    fill(&mut db, "stock", "PRIMARY INDEX (id) UNIQUE INDEX (code)", 50);
    let sql = |id: u32| {
        format!(
            "SELECT p.id, s.note FROM part p LEFT JOIN stock s ON s.code = p.code WHERE p.id = {id}"
        )
    };
    for (id, note, reads) in [(7, "x", 3), (77, "?", 2)] {
        assert_eq!(join(&mut db, JoinMethod::Nested, &sql(id)).block_accesses(), reads);
        assert_eq!(db.row(&sql(id)).trim_end().replace("NULL", "?"), format!("{id}|{note}"));
    }
}

#[test]
fn a_bnl_through_a_usi_is_one_request_for_both_hops() {
    let mut db = parts(3, "UNIQUE PRIMARY INDEX (id) UNIQUE INDEX (code)", 100);
    fill(&mut db, "stock", "PRIMARY INDEX (id)", 120);
    let sql = "/*+ Leading((s p)) NestLoop(s p) */ SELECT SUM(p.id) FROM stock s JOIN part p \
        ON p.code = s.code";
    let counters = join(&mut db, JoinMethod::Bnl, sql);
    assert_eq!(number(&mut db, sql), 100 * 101 / 2);
    // The left rows, then the index rows, then the base rows.
    assert_eq!(
        (counters.read_requests, counters.rows_to_pe, counters.rows_moved),
        (3 + 1, 120 + 100 + 100, 0)
    );
}

#[test]
fn a_driven_scan_of_a_global_index_fetches_each_pages_base_rows_in_order() {
    let mut db = upi(3, 4000);
    db.script("SET fetch_rows = 4;\nCREATE INDEX by_bin ON part (bin, code DESC)");
    let sql = "SELECT id, note FROM part WHERE bin = 1 ORDER BY code DESC LIMIT 6";
    let ids: Vec<String> = db.rows(sql).iter().map(|row| row[..4].to_owned()).collect();
    assert_eq!(ids, ["3997", "3993", "3989", "3985", "3981", "3977"]);
    let counters = db.counters(sql);
    assert_eq!((counters.read_requests, counters.rows_read), (2 * 2, 2 * (4 + 4)));
}

#[test]
fn a_rowkey_merge_join_reads_each_block_once() {
    let partitioned = "PRIMARY INDEX (id) PARTITION BY RANGE_N(bin BETWEEN 0 AND 3 EACH 1)";
    // 9 rows fill a block, so most blocks that end a partition also start the next.
    let mut db = parts(1, partitioned, 200);
    fill(&mut db, "stock", partitioned, 200);
    let sql = "/*+ MergeJoin(p s) */ SELECT SUM(p.code - s.id) FROM part p JOIN stock s \
        ON p.id = s.id AND p.bin = s.bin";
    assert_eq!(join(&mut db, JoinMethod::RowkeyMerge, sql).base_reads, 2 * 200_u64.div_ceil(9));
    assert_eq!(number(&mut db, sql), 200 * 1000);
}

#[test]
fn a_delete_of_all_rows_that_ends_its_transaction_opens_no_block() {
    let indexes = "UNIQUE PRIMARY INDEX (id) UNIQUE INDEX (code) INDEX (bin)";
    for (before, request) in [("", "DELETE part ALL"), ("BT;", "DELETE FROM part; ET")] {
        let mut db = parts(4, indexes, 400);
        db.script(before);
        let cost = db.counters(request);
        // Each AMP logs the table and the USI. It gets the step, and reports its completion.
        assert_eq!(
            (cost.block_reads, cost.block_writes, cost.messages),
            (0, 2 * 4, 2 * 4),
            "{request}"
        );
        assert_eq!(db.row("SELECT COUNT(*) FROM part WHERE code = 1001 OR bin = 1"), "0");
    }
    let mut db = parts(1, "UNIQUE PRIMARY INDEX (id)", 400);
    db.run("BT");
    assert_eq!(db.counters("DELETE part ALL").base_reads, 400 / 10);
    db.run("ROLLBACK");
    assert_eq!(db.run("DELETE part ALL").activity_count(), 400);
}

#[test]
fn top_stops_each_amp_at_its_first_rows() {
    let cost = upi(4, 4000).counters("SELECT TOP 3 id FROM part");
    assert_eq!((cost.base_reads, cost.rows_read), (4, 4 * 3));
}

#[test]
fn a_row_of_constants_finds_its_partner_on_one_amp() {
    let mut db = upi(8, 400);
    for (join, found) in [("JOIN", 5), ("LEFT JOIN", 5), ("LEFT JOIN", 999)] {
        let outcome =
            db.run(&format!("SELECT a, code FROM (SELECT {found} AS a) s {join} part ON id = a"));
        assert_eq!(
            (outcome.amps(), outcome.counters().block_reads, outcome.rows().count()),
            (1, 1, 1)
        );
    }
    for source in ["(SELECT 7 AS a, 1 AS b) s", "VALUES (777, 2) AS s (a, b)"] {
        let outcome = db.run(&format!(
            "MERGE INTO part USING {source} ON id = s.a WHEN MATCHED THEN UPDATE SET code = s.b \
             WHEN NOT MATCHED THEN INSERT (s.a, s.b, 0, 'y')"
        ));
        assert_eq!(
            (outcome.amps(), outcome.counters().rows_moved, outcome.activity_count()),
            (1, 0, 1)
        );
    }
    assert_eq!(db.rows("SELECT id FROM part WHERE code < 3 ORDER BY 1"), ["7", "777"]);
    let within = "SELECT code FROM part WHERE id IN (SELECT bin FROM part WHERE id = 6)";
    assert_eq!((db.joins(within), db.row(within)), (vec![JoinMethod::Nested], "1002".to_owned()));
}

#[test]
fn more_amps_cost_the_same_whether_or_not_the_calendar_was_read() {
    const CALENDAR: &str = "SELECT COUNT(*) FROM Sys_Calendar.CALENDAR;";
    let [unread, read] = ["", CALENDAR].map(|first| {
        let script = format!(
            "CREATE TABLE t AS (SELECT n FROM generate_series(1, 100) AS g (n)) WITH DATA;
             {first}\n.RECONFIG 10\n{CALENDAR}"
        );
        let mut requests = crate::front::run(&script, &["--format", "json"]).exits(0).json();
        // The days of the years 1900 to 2100.
        assert_eq!(requests.pop().unwrap()["rows"][0][0], 201 * 365 + 49);
        requests.pop().unwrap()["counters"]["rows_moved"].as_u64().unwrap()
    });
    assert_eq!(unread, read);
}
