//! Joins without a plain equality, whose pairs are searched for rather than all tried.
//!
//! Each query is held against a twin that tries every pair. The twin's condition also has an
//! alternative that is never true, and that no search understands.

use ampsim::Config;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Db, rows_of};

const SEARCHED_NEVER: &str = "a.id + b.id < 0";
const TRIED_NEVER: &str = "a.id * b.id < 0";

const CONDITIONS: &[&str] = &[
    "a.x = b.x OR (a.x IS NULL AND b.x IS NULL)",
    "(a.x IS NULL AND b.m IS NULL OR b.m = a.x) AND (a.s = b.c OR a.s IS NULL AND b.c IS NULL)",
    "a.f IS NOT DISTINCT FROM b.m OR a.c IS NOT DISTINCT FROM b.s",
    "DECODE(a.x, b.y, 1, 0) = 1",
    "CASE WHEN a.x = b.x THEN 'y' WHEN COALESCE(a.x, b.x) IS NULL THEN 'y' ELSE 'n' END = 'Y'",
    "a.x BETWEEN b.x AND b.y",
    "a.x NOT BETWEEN b.x - 50 AND b.y + 50",
    "a.m > b.f - 1 AND a.m <= b.n + 1.5 AND a.id MOD 3 <> b.id MOD 2",
    "a.x < b.x AND a.y > b.y",
    "a.x >= b.y + 40",
    "a.x BETWEEN b.x - 9 AND b.x + 9 AND a.m BETWEEN b.m - 4 AND b.m + 4 AND a.id < b.id",
    "a.s BETWEEN b.c AND b.s || 'b'",
    "a.s (CASESPECIFIC) > b.s AND a.c <= b.s",
    "ABS(a.x - b.m) <= 1",
    "ABS(a.f - b.f) < 0.3 OR ABS(a.n - b.x) > 55",
    "a.d - b.d BETWEEN 1 AND 2",
    "a.x + b.y = 30",
    "-(a.m - b.x) + 1 > b.y - a.x + 50",
    "GREATEST(a.x, b.x) < LEAST(a.y, b.y)",
    "LEAST(a.x, b.x) <= 1 AND GREATEST(a.y, b.y) >= 55",
    "(a.d, a.d + a.y - a.x) OVERLAPS (b.d + 2, b.d)",
    "a.p OVERLAPS b.p",
    "a.p CONTAINS b.d OR b.q CONTAINS CAST(a.d AS TIMESTAMP(2))",
    "a.q MEETS b.q",
    "a.p PRECEDES b.p AND a.d + 3 SUCCEEDS b.p",
    "a.p IMMEDIATELY PRECEDES b.p OR a.q IMMEDIATELY SUCCEEDS b.q",
    "a.q P_INTERSECT b.q IS NOT NULL",
    "a.x = b.y OR a.s = b.s OR a.d = b.d",
    "a.x IN (b.x, b.y) AND (a.g = 1 OR b.g = 2)",
    "(a.g, a.x) > (b.g + 1, b.y)",
    "b.g <> 0 AND a.x = 60 / b.g OR a.y = b.y",
    "CASE WHEN a.id > b.id THEN a.x ELSE b.x END < 2",
];

const QUERIES: &[&str] = &[
    "SELECT a.id, b.id FROM a JOIN b ON @",
    "SELECT TOP 5 a.id, b.id FROM a JOIN b ON @",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON @",
    "SELECT a.id, b.id FROM a RIGHT JOIN b ON @",
    "SELECT a.id, b.id FROM a FULL JOIN b ON @",
    "SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE @)",
    "SELECT id FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE @)",
    "SELECT id FROM a WHERE id = 1 OR EXISTS (SELECT 1 FROM b WHERE @)",
];

/// A row with duplicates, NULLs, and text in both cases and with pad.
fn random_row(id: usize, random: &mut ChaCha8Rng) -> String {
    let mut number = |end: i32| random.random_range(0..end);
    let (x, day) = (number(60), format!("DATE '2024-01-01' + {}", number(60)));
    let mut text = || {
        let letter = char::from(b"aAbBcCdD"[number(8) as usize]);
        format!("'{letter}{}{}'", number(9), " ".repeat(number(2) as usize))
    };
    let (varying, fixed) = (text(), text());
    let stamp = format!("CAST({day} AS TIMESTAMP(0))");
    let values = [
        number(3).to_string(),
        x.to_string(),
        (x + number(6) - 1).to_string(),
        format!("{}.{}", number(60), 5 * number(2)),
        format!("{}e-1", number(600)),
        format!("{}.25", number(60)),
        varying,
        fixed,
        format!("PERIOD({day}, {day} + {})", 1 + number(3)),
        format!("PERIOD({stamp}, {stamp} + INTERVAL '{}' HOUR)", 12 + 12 * number(6)),
        day,
    ];
    let values = values.map(|value| if number(12) == 0 { "NULL".into() } else { value });
    format!("({id}, {})", values.join(", "))
}

fn tables(amps: usize, sizes: [usize; 2], random: &mut ChaCha8Rng) -> Db {
    let mut db = Db::with(Config::default().amps(amps).threads(1));
    for (name, size) in ["a", "b"].into_iter().zip(sizes) {
        let rows: Vec<_> = (1..=size).map(|id| random_row(id, random)).collect();
        db.script(&format!(
            "CREATE TABLE {name} (id INTEGER, g BYTEINT, x INTEGER, y BIGINT, m DECIMAL(6,1),
                 f FLOAT, n NUMBER, s VARCHAR(4), c CHAR(5), p PERIOD(DATE),
                 q PERIOD(TIMESTAMP(0)), d DATE);
             INSERT INTO {name} VALUES {}",
            rows.join(", ")
        ));
    }
    db
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

/// Runs every condition in a random kind of join, beside `key`.
fn assert_as_if_all_pairs_were_tried(db: &mut Db, key: &str, random: &mut ChaCha8Rng) {
    for condition in CONDITIONS {
        let query = QUERIES.choose(random).unwrap();
        let with = |never| query.replace('@', &format!("{key} ({condition} OR {never})"));
        let (searched, tried) = (db.run(&with(SEARCHED_NEVER)), db.run(&with(TRIED_NEVER)));
        assert_eq!(rows_of(&searched), rows_of(&tried), "{}", with(SEARCHED_NEVER));
        assert_eq!(searched.counters(), tried.counters(), "{}", with(SEARCHED_NEVER));
        if !query.contains("TOP") {
            let plain = query.replace('@', &format!("{key} ({condition})"));
            assert_eq!(sorted(db.rows(&plain)), sorted(rows_of(&tried)), "{plain}");
        }
    }
}

#[test]
fn a_product_join_on_one_amp_finds_every_match() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    assert_as_if_all_pairs_were_tried(&mut tables(1, [70, 90], random), "", random);
}

#[test]
fn a_duplicated_side_is_searched_from_every_amp() {
    let random = &mut ChaCha8Rng::seed_from_u64(2);
    assert_as_if_all_pairs_were_tried(&mut tables(3, [90, 70], random), "", random);
}

#[test]
fn a_hash_join_on_few_values_pays_for_the_pairs_that_it_would_try() {
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    let mut db = tables(2, [130, 110], random);
    db.script("SET enable_mergejoin = off; SET enable_productjoin = off");
    assert_as_if_all_pairs_were_tried(&mut db, "a.id MOD 2 = b.id MOD 2 AND", random);
}

#[test]
fn a_merge_join_on_few_values_pays_for_the_pairs_that_it_would_try() {
    let random = &mut ChaCha8Rng::seed_from_u64(4);
    let mut db = tables(2, [110, 130], random);
    db.script("SET enable_hashjoin = off; SET enable_productjoin = off");
    assert_as_if_all_pairs_were_tried(&mut db, "a.id MOD 2 = b.id MOD 2 AND", random);
}

#[test]
fn not_in_keeps_the_rows_that_surely_differ_from_all() {
    let random = &mut ChaCha8Rng::seed_from_u64(5);
    for (amps, sizes) in [(1, [150, 90]), (3, [100, 150])] {
        let mut db = tables(amps, sizes, random);
        for columns in [&["x"][..], &["x", "s"], &["m", "c", "d"], &["g", "x", "y", "s", "f"]] {
            let list = columns.join(", ");
            let differs = columns.iter().map(|column| format!("a.{column} <> b.{column}"));
            let differs = differs.collect::<Vec<_>>().join(" OR ");
            for among in ["x IS NOT NULL", "b.id MOD 2 = a.id MOD 2 AND x + m IS NOT NULL"] {
                let kept = db.rows(&format!(
                    "SELECT id FROM a WHERE ({list}) NOT IN (SELECT {list} FROM b WHERE {among})"
                ));
                let expected = db.rows(&format!(
                    "SELECT a.id FROM a JOIN b ON {} GROUP BY 1
                     HAVING COUNT(*) = COUNT(CASE WHEN {differs} THEN 1 END)",
                    among.replace("x ", "b.x ").replace("m IS", "b.m IS")
                ));
                assert!(!expected.is_empty(), "{list}");
                assert_eq!(sorted(kept), sorted(expected), "{list} among {among}");
            }
        }
    }
}

fn series(amps: usize, rows: u64) -> Db {
    let mut db = Db::new(amps);
    db.script(&format!(
        "CREATE TABLE t AS (SELECT n FROM generate_series(1, {rows}) g (n)) WITH DATA"
    ));
    db
}

#[test]
fn a_range_join_is_charged_for_every_pair() {
    for amps in [1, 4] {
        let outcome = series(amps, 5000)
            .run("SELECT COUNT(*) FROM t a, t b WHERE a.n BETWEEN b.n AND b.n + 2");
        // The last two values of b lack one match and two.
        assert_eq!(rows_of(&outcome), ["14997"]);
        // A comparison costs 0.01 µs, and all other work is small beside 25 million of them.
        let cpu_us = outcome.counters().cpu_us;
        assert!((250_000.0..265_000.0).contains(&cpu_us), "{cpu_us}");
    }
}

#[test]
fn a_bound_fails_only_where_the_condition_reaches_it() {
    let mut db = series(2, 200);
    let count = |guard: &str| {
        format!("SELECT COUNT(*) FROM t a, t b WHERE {guard} a.n <= 200 / (b.n - 7) AND a.n > 99")
    };
    // Only b.n of 8 and 9 give a quotient above 99.
    assert_eq!(db.row(&count("a.n * (b.n - 7) <> 0 AND")), "102");
    assert_eq!(db.code(&count("")), 2618);
}

#[test]
fn a_difference_of_large_numbers_loses_no_match_to_rounding() {
    let count = series(2, 200).row(
        "WITH big (n) AS (SELECT n + 9000000000000000000 FROM t)
         SELECT COUNT(*) FROM big a, big b WHERE ABS(a.n - b.n) <= 1",
    );
    assert_eq!(count, (200 + 2 * 199).to_string());
}

#[test]
fn a_join_whose_indexes_would_not_fit_in_memory_tries_every_pair() {
    // Sixty indexes of 300 rows would take the whole megabyte.
    let ranges = (0..60).map(|at| format!("a.n BETWEEN b.n + {0} AND b.n + {0}", 5 * at));
    let condition = ranges.collect::<Vec<_>>().join(" OR ");
    let mut db = series(1, 300);
    db.script("SET memory_limit_bytes = 1048576");
    let pairs: u32 = (0..60).map(|at| 300 - 5 * at).sum();
    assert_eq!(
        db.row(&format!("SELECT COUNT(*) FROM t a, t b WHERE {condition}")),
        pairs.to_string()
    );
}
