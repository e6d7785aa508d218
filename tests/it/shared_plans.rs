//! Less is spooled for a WITH query that is read twice, for ROLLUP, and for a join under IN.

use crate::support::Db;

/// 600 visits. Each of 6 years has 100, which are 10 to each of 10 wards.
fn visits() -> Db {
    let mut db = Db::new(4);
    db.script(
        "SET enable_bnl = off;
         CREATE TABLE visit (id INTEGER NOT NULL, yr INTEGER, ward INTEGER, fee INTEGER)
           UNIQUE PRIMARY INDEX (id);
         INSERT INTO visit SELECT n, n / 100, n MOD 10, NULLIF(n MOD 2, 0)
           FROM generate_series(0, 599) AS g (n);
         COLLECT STATISTICS COLUMN (yr), COLUMN (ward) ON visit;",
    );
    db
}

/// The rows that each step gives, with the setting on and off. The answers must be the same.
fn step_rows(db: &mut Db, setting: &str, sql: &str) -> [Vec<u64>; 2] {
    let [(on, answer), (off, same_answer)] = ["on", "off"].map(|switch| {
        db.script(&format!("SET {setting} = {switch};"));
        (db.run(sql).steps().filter_map(|step| step.rows()).collect(), db.rows(sql))
    });
    assert_eq!(answer, same_answer, "{sql}");
    [on, off]
}

const YEARLY: &str = "WITH t AS (SELECT yr, ward, COUNT(*) AS n FROM visit GROUP BY 1, 2)";

#[test]
fn a_with_query_spools_only_what_its_readers_want() {
    let db = &mut visits();
    for (conditions, groups, pairs) in [
        ("a.yr = 1 AND b.yr = 2", 20, "10"),
        ("a.yr = 1 AND b.yr > 3 AND b.n > 0", 30, "20"),
        ("a.yr = 1 AND a.ward < 5 AND b.yr = 2 AND b.ward < 5", 10, "5"),
        // Year 1, and ward 3 in the five other years.
        ("a.yr = 1 AND b.ward + b.yr - b.yr = 3", 15, "6"),
        // One reader wants every row.
        ("a.yr = 1", 60, "60"),
    ] {
        let sql = format!(
            "{YEARLY} SELECT COUNT(*) FROM t a, t b WHERE a.ward = b.ward AND {conditions}"
        );
        let [on, off] = step_rows(db, "enable_with_pushdown", &sql);
        assert_eq!((on[0], off[0], db.row(&sql).as_str()), (groups, 60, pairs), "{conditions}");
    }
}

#[test]
fn a_reader_s_condition_passes_neither_a_limit_nor_its_guard() {
    let db = &mut visits();
    let first = "WITH t AS (SELECT TOP 150 id, yr FROM visit ORDER BY id)
                 SELECT COUNT(*) FROM t a, t b WHERE a.id = b.id AND a.yr = 1 AND b.yr >= 1";
    assert_eq!(db.row(first), "50");
    let guarded = format!(
        "{YEARLY} SELECT COUNT(*) FROM t a, t b WHERE a.ward = b.ward
         AND a.yr <> 0 AND 4 / a.yr = 4 AND b.yr = 0"
    );
    assert_eq!(db.row(&guarded), "10");
}

#[test]
fn a_rollup_spools_its_groups_and_not_its_rows() {
    let db = &mut visits();
    let sql = "SELECT yr, ward, COUNT(*), COUNT(fee), SUM(fee), AVG(id), MIN(id), MAX(fee)
               FROM visit GROUP BY ROLLUP (yr, ward) ORDER BY 1, 2";
    let [on, off] = step_rows(db, "enable_staged_rollup", sql);
    assert_eq!((&on[..2], off[0]), (&[60, 6][..], 600));
    assert!(on.iter().all(|rows| *rows <= 60 + 6 + 1));
    let totals =
        "SELECT COUNT(*), COUNT(fee), SUM(id) FROM visit GROUP BY CUBE (yr, ward) ORDER BY 1 DESC";
    step_rows(db, "enable_staged_rollup", &format!("{totals}, 2, 3"));
}

#[test]
fn a_staged_rollup_keeps_its_empty_total_and_its_overflow() {
    let db = &mut visits();
    let none = "SELECT COUNT(*) FROM visit WHERE fee > 1 GROUP BY ROLLUP (yr, ward)";
    assert_eq!(db.row(none), "0");
    db.script(
        "CREATE MULTISET TABLE big (k INTEGER, v BIGINT);
         INSERT INTO big SELECT n, 9223372036854775807 FROM generate_series(1, 2) AS g (n);",
    );
    for key in ["k", "k - k"] {
        assert_eq!(db.code(&format!("SELECT SUM(v) FROM big GROUP BY ROLLUP ({key})")), 2616);
    }
}

#[test]
fn distinct_counts_and_sets_with_no_finest_read_the_rows() {
    let db = &mut visits();
    for sql in [
        "SELECT COUNT(DISTINCT ward) FROM visit GROUP BY ROLLUP (yr) ORDER BY 1",
        "SELECT SUM(id) FROM visit GROUP BY GROUPING SETS ((yr), (ward)) ORDER BY 1",
    ] {
        let [on, off] = step_rows(db, "enable_staged_rollup", sql);
        assert_eq!((on[0], &on), (600, &off), "{sql}");
    }
}

#[test]
fn a_join_whose_repeats_do_not_count_makes_none() {
    let db = &mut visits();
    // Each visit meets the 50 to its ward in other years.
    let pairs = "SELECT a.id FROM visit a, visit b WHERE a.ward = b.ward AND a.yr <> b.yr";
    let with =
        format!("WITH p AS ({pairs}) SELECT COUNT(*) FROM visit WHERE id IN (SELECT id FROM p)");
    let most_rows = |db: &mut Db, sql: &str| {
        step_rows(db, "enable_inclusion_rewrite", sql).map(|rows| rows.into_iter().max())
    };
    assert_eq!(most_rows(db, &with), [Some(600), Some(30_000)]);
    let read_twice = format!("{with} AND id + 1 IN (SELECT id FROM p)");
    assert_eq!(most_rows(db, &read_twice), [Some(600), Some(30_000)]);
    let counted = format!("{with} AND id < (SELECT COUNT(*) / 100 FROM p)");
    assert_eq!(most_rows(db, &counted), [Some(30_000); 2]);
    assert_eq!(db.row(&counted), "300");
}
