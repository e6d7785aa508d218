//! The ways of keys, sums, CASE and sorts that only batches of many rows take, against the same
//! worked out here.

use std::collections::BTreeMap;

use crate::support::Db;

const ROWS: i64 = 2000;

/// A row's number and its key, which is NULL in every eleventh row.
fn keys(key: fn(i64) -> i64) -> impl Iterator<Item = (i64, Option<i64>)> + Clone {
    (0..ROWS).map(move |n| (n, (n % 11 != 0).then(|| key(n))))
}

fn table(key: &str) -> Db {
    let mut db = Db::new(1);
    db.script(&format!(
        "SET enable_mergejoin = off; SET enable_bnl = off;
         CREATE TABLE t (n INTEGER, k INTEGER);
         INSERT INTO t SELECT n, CASE WHEN n MOD 11 <> 0 THEN {key} END
           FROM generate_series(0, {}) AS g (n);",
        ROWS - 1
    ));
    db
}

type Key = (&'static str, fn(i64) -> i64);

/// Few values around zero, many with gaps, and the ends of the type.
const KEYS: [Key; 3] = [
    ("n MOD 5 - 2", |n| n % 5 - 2),
    ("n MOD 700 * 37", |n| n % 700 * 37),
    ("(n MOD 2 * 2 - 1) * (2147483647 - n MOD 6)", |n| (n % 2 * 2 - 1) * (2_147_483_647 - n % 6)),
];

#[test]
fn groups_of_two_keys_keep_null_apart() {
    for (sql, key) in KEYS {
        let mut sums = BTreeMap::new();
        keys(key).for_each(|(n, key)| *sums.entry((key, n % 3)).or_insert(0) += n);
        let expected: Vec<String> = sums.values().map(i64::to_string).collect();
        let query = "SELECT SUM(n) FROM (SELECT n, k, CAST(n MOD 3 AS INTEGER) AS third FROM t) d
                     GROUP BY k, third ORDER BY k, third";
        assert_eq!(table(sql).rows(query), expected, "{sql}");
    }
}

#[test]
fn a_join_finds_just_the_keys_of_its_few_rows() {
    for (sql, key) in KEYS {
        let mut db = table(sql);
        for (test, nulls_match) in [("=", false), ("IS NOT DISTINCT FROM", true)] {
            let few: Vec<_> = keys(key).filter(|(n, _)| [0, 1, 3, 651].contains(n)).collect();
            let matches = |key: Option<i64>| {
                few.iter().filter(|row| row.1 == key && (nulls_match || key.is_some())).count()
            };
            let expected: i64 = keys(key).map(|(n, key)| n * matches(key) as i64).sum();
            let query = format!(
                "SELECT SUM(a.n) FROM t a JOIN t b ON a.k {test} b.k WHERE b.n IN (0, 1, 3, 651)"
            );
            assert_eq!(db.row(&query), expected.to_string(), "{sql} {test}");
        }
    }
}

#[test]
fn sums_of_choices_leave_out_nulls() {
    let (sql, key) = KEYS[1];
    let mut db = table(sql);
    let sum = |value: fn(i64, Option<i64>) -> Option<i64>| {
        keys(key).filter_map(|(n, key)| value(n, key)).sum::<i64>()
    };
    for (value, expected) in [
        ("CASE WHEN n > 99 THEN k END", sum(|n, k| k.filter(|_| n > 99))),
        ("CASE WHEN k > 99 THEN 1 ELSE n END", sum(|n, k| Some(if k > Some(99) { 1 } else { n }))),
        ("CASE WHEN n < 900 THEN NULL ELSE k END", sum(|n, k| k.filter(|_| n >= 900))),
        ("COALESCE(k, n)", sum(|n, k| k.or(Some(n)))),
    ] {
        assert_eq!(db.row(&format!("SELECT SUM({value}) FROM t")), expected.to_string(), "{value}");
    }
}

#[test]
fn text_with_a_long_common_start_sorts_by_its_end() {
    let (sql, key) = KEYS[1];
    let mut db = table(sql);
    for (start, kept) in [(7, 2000), (20, 300), (60, 300)] {
        let mut rows: Vec<_> = keys(key).map(|(n, k)| (k.map(|k| k.to_string()), n)).collect();
        rows.sort();
        let expected: Vec<String> = rows.iter().take(kept).map(|row| row.1.to_string()).collect();
        let text = format!("'{}' || CAST(k AS VARCHAR(11))", "A".repeat(start));
        assert_eq!(db.rows(&format!("SELECT TOP {kept} n FROM t ORDER BY {text}, n")), expected);
    }
}
