//! MERGE a block at a time, and INSERT ... SELECTs that share the fast path.

use super::explained;
use crate::support::Db;

const BOTH: &str = "WHEN MATCHED THEN UPDATE SET qty = t.qty + s.qty \
    WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.wk, s.qty, s.id)";

/// The target has ids 1 to 600, and the source the even ones up to 800.
fn stock(target: &str, source: &str) -> Db {
    let mut db = Db::new(4);
    db.script(&format!(
        "SET block_bytes = 512;
         CREATE MULTISET TABLE stock (id INTEGER NOT NULL, wk INTEGER, qty INTEGER CHECK (qty < \
         900),
           code INTEGER) {target};
         CREATE MULTISET TABLE delta (id BIGINT NOT NULL, wk INTEGER, qty INTEGER) {source};
         INSERT INTO stock SELECT n, n / 100, 1, n FROM generate_series(1, 600) g(n);
         INSERT INTO delta SELECT n, n / 100, 10 FROM generate_series(2, 800, 2) g(n);
        "
    ));
    db
}

fn merge(clauses: &str) -> String {
    format!("MERGE INTO stock t USING delta s ON t.id = s.id AND t.wk = s.wk {clauses}")
}

#[test]
fn like_tables_merge_in_one_step_and_others_in_two() {
    let weekly = "PRIMARY INDEX (id) PARTITION BY RANGE_N(wk BETWEEN 0 AND 9 EACH 1)";
    let indexed = "UNIQUE PRIMARY INDEX (id) UNIQUE INDEX (code) INDEX (qty)";
    for (target, source, steps) in [
        ("PRIMARY INDEX (id)", "PRIMARY INDEX (id)", 1),
        (weekly, weekly, 1),
        (indexed, "PRIMARY INDEX (id)", 1),
        (weekly, "PRIMARY INDEX (id)", 2),
        ("PRIMARY INDEX (id)", "PRIMARY INDEX (wk)", 2),
    ] {
        let mut db = stock(target, source);
        let plan = explained(&mut db, &format!("EXPLAIN {}", merge(BOTH))).to_lowercase();
        assert!(
            plan.contains(
                "merge with matched updates and unmatched inserts into ampsim.stock from"
            )
        );
        let outcome = db.run(&merge(BOTH));
        assert_eq!((outcome.steps().count(), outcome.activity_count()), (steps, 400), "{target}");
        assert_eq!(outcome.counters().spool_writes == 0, steps == 1);
        assert_eq!(db.row("SELECT COUNT(*), SUM(qty) FROM stock"), "700|4600");
        assert_eq!(
            db.rows("SELECT id FROM stock WHERE code IN (600, 602) ORDER BY 1"),
            ["600", "602"]
        );
        assert_eq!(db.row("SELECT COUNT(*) FROM stock WHERE qty = 11"), "300");
    }
}

#[test]
fn each_block_is_read_once_and_written_once() {
    let mut db = stock("PRIMARY INDEX (id)", "PRIMARY INDEX (id)");
    db.run("INSERT INTO delta SELECT n, n / 100, 10 FROM generate_series(1, 600, 2) g(n)");
    let [target, source] = ["stock", "delta"]
        .map(|table| db.counters(&format!("SELECT SUM(qty) FROM {table}")).base_reads);
    let update = merge("WHEN MATCHED THEN UPDATE SET qty = s.qty");
    let merged = db.counters(&update);
    assert_eq!(
        (merged.base_reads, merged.base_writes, merged.rows_moved),
        (target + source, target, 0)
    );
    // A joined UPDATE reads the target once to join, and again to change it.
    let joined = db.counters("UPDATE stock FROM delta s SET qty = s.qty WHERE stock.id = s.id");
    assert_eq!((joined.base_reads, joined.base_writes), (2 * target + source, target));
    db.run("SET enable_direct_merge = off");
    assert!(db.counters(&update).base_reads >= joined.base_reads);
}

#[test]
fn a_merge_opens_only_the_partitions_of_its_rows() {
    let weekly = "PRIMARY INDEX (id) PARTITION BY RANGE_N(wk BETWEEN 0 AND 6 EACH 1)";
    let mut db = stock(weekly, "PRIMARY INDEX (id)");
    db.run("DELETE FROM delta WHERE id NOT IN (2, 204, 800)");
    let source = db.counters("SELECT SUM(qty) FROM delta").base_reads;
    // The last row falls in no partition, so it matches nothing and cannot be inserted.
    let counters = db.counters(&merge("WHEN MATCHED THEN DELETE"));
    assert_eq!((counters.base_reads, counters.base_writes), (source + 2, 2));
    assert_eq!(db.code(&merge(BOTH)), 5728);
}

#[test]
fn a_merge_that_fails_changes_nothing() {
    let mut db = stock("PRIMARY INDEX (id) UNIQUE INDEX (code)", "PRIMARY INDEX (id)");
    assert_eq!(db.code(&merge(&BOTH.replace("s.qty, s.id", "s.qty, 5"))), 2803);
    assert_eq!(db.code(&merge(&BOTH.replace("t.qty + ", "900 + "))), 5317);
    db.run("INSERT INTO delta VALUES (2, 0, 1)");
    assert_eq!(db.code(&merge(BOTH)), 7547);
    assert_eq!(db.row("SELECT COUNT(*), SUM(qty) FROM stock"), "600|600");
    let clauses = "AND t.code > 100 WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (s.id, \
        s.wk, 0, NULL)";
    db.run("DROP INDEX (code) ON stock");
    assert_eq!(db.run(&merge(clauses)).activity_count(), 250 + 151);
    assert_eq!(db.row("SELECT COUNT(*), SUM(qty) FROM stock"), "501|350");
}

#[test]
fn inserts_into_one_empty_table_are_merged_once() {
    let mut db = stock("PRIMARY INDEX (id)", "PRIMARY INDEX (id)");
    db.run("CREATE SET TABLE kept (id INTEGER, qty INTEGER) PRIMARY INDEX (id)");
    let whole = db.counters("INSERT INTO kept SELECT id, 1 FROM stock");
    let parts = "INSERT INTO kept SELECT id, 1 FROM stock WHERE id <= 400; \
        INSERT INTO Kept (qty, id) SELECT 1, code FROM stock WHERE id > 300";
    let counts = |db: &mut Db, sql: &str| {
        db.run("DELETE FROM kept");
        let outcome = db.run(sql);
        let counts: Vec<u64> =
            outcome.responses().iter().map(|done| done.activity_count()).collect();
        (counts, *outcome.counters())
    };
    let (reported, together) = counts(&mut db, parts);
    assert_eq!(reported, [0, 600]);
    // One journal record on each of the 4 AMPs.
    assert_eq!((together.base_writes, together.journal_writes), (whole.base_writes, 4));
    let reads_itself = format!("{parts}; INSERT INTO kept SELECT id, 2 FROM kept");
    assert_eq!(counts(&mut db, &reads_itself).0, [0, 600, 600]);
    db.run("SET enable_fast_inserts = off");
    assert_eq!(counts(&mut db, parts).0, [400, 200]);
}

/// Rates 1 to 3 are 10, 20 and 30. Each request copies another rate: 1 from 2, 3 from none, and
/// the new 5 and 6 from 1 and 3.
#[test]
fn subqueries_on_the_target_see_it_as_it_was() {
    let copied = "(SELECT old.pct FROM rate old WHERE old.id = r.like_id)";
    let update = format!("WHEN MATCHED THEN UPDATE SET pct = {copied}");
    let insert = format!("WHEN NOT MATCHED THEN INSERT (r.id, {copied})");
    let orphaned = "AND NOT EXISTS (SELECT * FROM rate old WHERE old.id = r.like_id AND old.pct > \
        t.pct) WHEN MATCHED THEN DELETE";
    for (clauses, expected) in [
        (update.clone(), "1|20 2|20 3|0"),
        (insert.clone(), "1|10 2|20 3|30 5|10 6|30"),
        (format!("{update} {insert}"), "1|20 2|20 3|0 5|10 6|30"),
        (format!("WHEN MATCHED THEN DELETE {insert}"), "2|20 5|10 6|30"),
        (orphaned.to_owned(), "1|10 2|20"),
    ] {
        let mut db = Db::new(4);
        db.script(
            "CREATE TABLE rate (id INTEGER NOT NULL, pct INTEGER) UNIQUE PRIMARY INDEX (id);
             CREATE TABLE request (id INTEGER, like_id INTEGER);
             INSERT INTO rate VALUES (1, 10), (2, 20), (3, 30);
             INSERT INTO request VALUES (1, 2), (3, 9), (5, 1), (6, 3);",
        );
        db.run(&format!("MERGE INTO rate t USING request r ON t.id = r.id {clauses}"));
        let rows = db.rows("SELECT id, COALESCE(pct, 0) FROM rate ORDER BY 1");
        assert_eq!(rows.join(" "), expected, "{clauses}");
    }
}
