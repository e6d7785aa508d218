//! A session with the cache against one without: the same plans, answers, counts and errors.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Cell, Config, Outcome, Session, System};

const SET_UP: [&str; 12] = [
    "CREATE TABLE t0 (k INTEGER NOT NULL, a SMALLINT, s VARCHAR(4)) UNIQUE PRIMARY INDEX (k)",
    "CREATE MULTISET TABLE t1 (k BYTEINT, a DECIMAL(5,1), s CHAR(3) UPPERCASE) PRIMARY INDEX (k) \
     INDEX (s)",
    "CREATE TABLE t2 (k INTEGER, a INTEGER CHECK (a < 9), s VARCHAR(9) CASESPECIFIC) \
     PRIMARY INDEX (s, k) UNIQUE INDEX (a)",
    "CREATE MULTISET TABLE t3 (k INTEGER, a INTEGER, s DATE) PRIMARY INDEX (k) \
     PARTITION BY RANGE_N(k BETWEEN 0 AND 9 EACH 2, NO RANGE, UNKNOWN)",
    "CREATE MULTISET TABLE t4 (k DECIMAL(4,1), a INTEGER DEFAULT 3, s DATE) PRIMARY INDEX (s)",
    "CREATE MULTISET VOLATILE TABLE t5 (k INTEGER, a FLOAT, s VARCHAR(12)) PRIMARY INDEX (s) \
     ON COMMIT PRESERVE ROWS",
    "CREATE VIEW v AS LOCKING ROW FOR ACCESS SELECT * FROM t0 WHERE k < 5",
    "CREATE MACRO m (x INTEGER, y VARCHAR(6)) AS (SELECT a FROM t0 WHERE k = :x; \
     UPDATE t1 SET s = :y WHERE k = :x; SELECT :x, s FROM t1 WHERE k = :x;)",
    "CREATE PROCEDURE p (IN x INTEGER) BEGIN DECLARE i INTEGER DEFAULT 0; WHILE i < 3 DO \
     SET i = i + 1; INSERT INTO t1 VALUES (i, x, 'p'); DELETE FROM t1 WHERE k = i AND a = x; \
     END WHILE; END",
    "INSERT INTO t0 SELECT n, n MOD 3, 'a' FROM generate_series(0, 6) g(n)",
    "INSERT INTO t1 SELECT n * n / 200, n, 'a' FROM generate_series(0, 40) g(n)",
    "CREATE DATABASE other AS PERM = 1000000; CREATE TABLE other.t0 (s DATE, k BYTEINT, a INTEGER)",
];

/// `#` is a table, `%` a number and `$` a string.
const REQUESTS: [&str; 22] = [
    "SELECT * FROM # WHERE k = %",
    "SELECT k, a FROM # WHERE s = $",
    "SELECT k FROM # x WHERE x.a = %",
    "SELECT * FROM # WHERE k = % AND s = $ ORDER BY 2",
    "SELECT COUNT(*), % FROM # WHERE k = %",
    "SELECT * FROM # WHERE k = % AND k > %",
    "SELECT k AS j FROM # WHERE k = % AND j > 3",
    "SELECT k FROM # WHERE k = % GROUP BY k HAVING k > 3",
    "SELECT a FROM # WHERE k = % AND a = k",
    "SELECT * FROM # WHERE k > %",
    "LOCKING ROW FOR ACCESS SELECT s FROM # /* it's 1 */ WHERE k = %",
    "SELECT * FROM v WHERE k = %",
    "SELECT HASHAMP(HASHBUCKET(HASHROW(k))), HASHAMP(), RANDOM(1, 99) FROM # WHERE k = %",
    "SELECT COUNT(*) FROM DBC.QryLogV WHERE ErrorCode = %",
    "INSERT INTO # VALUES (%, %, $)",
    "INSERT INTO # (s, k) VALUES ($, %)",
    "UPDATE # SET a = %, k = % WHERE k = %",
    "UPDATE # SET s = $, a = a + % WHERE k = %",
    "UPDATE # SET s = $ WHERE k = %; SELECT a FROM # WHERE k = %",
    "DELETE FROM # WHERE k = %",
    "EXEC m (%, $)",
    "CALL p (%)",
];

const CHANGES: [&str; 22] = [
    "COLLECT STATISTICS COLUMN (k) ON #",
    "COLLECT STATISTICS COLUMN (s) ON #",
    "COLLECT STATISTICS COLUMN (k, s) ON #",
    "DROP STATISTICS ON #",
    "CREATE INDEX (a) ON #",
    "DROP INDEX (a) ON #",
    "CREATE JOIN INDEX j AS SELECT k, a, s FROM # WHERE a = 1 PRIMARY INDEX (a)",
    "DROP JOIN INDEX j",
    "ALTER TABLE # ADD CONSTRAINT c CHECK (k <> 7)",
    "ALTER TABLE # DROP CONSTRAINT c",
    "BT; CREATE INDEX (k, a) ON #; SELECT * FROM # WHERE k = 1; ROLLBACK",
    "DELETE FROM #",
    "BT",
    "ET",
    "ROLLBACK",
    "SET default_casespecific = on",
    "SET default_casespecific = off",
    "SET strict = on",
    "SET strict = off",
    "SET block_us = 7",
    "DATABASE other",
    "DATABASE ampsim",
];

fn session(plan_cache: &str) -> Session {
    let mut session = System::new(Config::default().amps(3).threads(1)).unwrap().session();
    let settings = format!("SET plan_cache = {plan_cache}; SET clock = '2024-03-01 00:00:00'");
    for sql in [&*settings].into_iter().chain(SET_UP) {
        assert_eq!(session.execute(sql).error(), None, "{sql}");
    }
    session
}

fn hits(session: &Session) -> u64 {
    session.plan_cache().hits
}

fn value(random: &mut ChaCha8Rng, is_number: bool) -> (String, Cell) {
    let small = random.random_range(0..10_i64);
    let odd = ["-2", "200", "40000", "5000000000", "2.0", "2.55", "1e0"];
    let texts = [
        "a",
        "A",
        "a ",
        "b",
        "",
        "é",
        "€ЖЖ",
        "abcdefghijk",
        "it's",
        "2024-02-29",
        "2024-03-01",
        "3",
    ];
    match random.random_range(0..12) {
        0 => ("NULL".into(), Cell::Null),
        1 | 2 if is_number => {
            let text = *odd.choose(random).unwrap();
            (text.into(), text.parse::<i64>().map_or(text.into(), Cell::from))
        }
        1 if small < 3 => (small.to_string(), small.into()),
        2 if !is_number => (format!("DATE '2024-03-0{small}'"), "2024-03-01 10:00:00".into()),
        _ if is_number => (small.to_string(), small.into()),
        _ => {
            let text = *texts.choose(random).unwrap();
            (parser::quote_string(text), text.into())
        }
    }
}

fn request(random: &mut ChaCha8Rng, pattern: &str, has_markers: bool) -> (String, Vec<Cell>) {
    let (mut sql, mut cells) = (String::new(), Vec::new());
    for character in pattern.chars() {
        if !matches!(character, '%' | '$') {
            sql.push(character);
            continue;
        }
        let (literal, cell) = value(random, character == '%');
        sql += if has_markers { "?" } else { &literal };
        cells.extend(has_markers.then_some(cell));
    }
    (sql, cells)
}

/// The programs' tables are those of equal catalogs, and are too long to print for each request.
fn all_of(outcome: &Outcome) -> String {
    let note = |note: &crate::sql::optimize::StepNote| {
        let inputs: Vec<_> =
            note.inputs.iter().map(|input| (&input.conditions, input.rows, input.bytes)).collect();
        format!("{:?}", (note.estimate, note.scope, inputs, &note.later_conditions, &note.keys))
    };
    let program = |program: &crate::sql::optimize::Program| {
        let locks: Vec<_> =
            program.locks.tables.iter().map(|lock| (lock.level, lock.severity)).collect();
        let notes: Vec<String> = program.notes.iter().map(note).collect();
        format!("{:?}", (&program.steps, notes, locks, program.statement, program.last_spool))
    };
    let programs: Vec<String> = outcome.programs().map(program).collect();
    let Outcome { responses, error, notices, departures, counters, objects, .. } = outcome;
    let objects: Vec<_> = objects.iter().map(|used| (used.object.name(), used.uses)).collect();
    let answers: Vec<_> = responses
        .iter()
        .map(|each| {
            (each.kind, &each.columns, each.rows().collect::<Vec<_>>(), each.activity_count)
        })
        .collect();
    format!("{:?}", (programs, answers, error, notices, departures, counters, objects))
}

#[test]
fn random_requests_are_the_same_with_the_cache_and_without() {
    let seeds = std::env::var("PLAN_CACHE_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    let (mut all_hits, mut requests) = (0, 0);
    for seed in 0..seeds {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let (mut cached, mut afresh) = (session("on"), session("off"));
        for _ in 0..40 {
            let table = format!("t{}", random.random_range(0..6));
            let patterns = [(); 2].map(|()| REQUESTS.choose(random).unwrap().replace('#', &table));
            let has_markers = random.random_bool(0.4);
            for _ in 0..16 {
                let (sql, cells) = match random.random_range(0..14) {
                    0 => (CHANGES.choose(random).unwrap().replace('#', &table), Vec::new()),
                    1..4 => request(random, &patterns[1], has_markers),
                    _ => request(random, &patterns[0], has_markers),
                };
                let [with, without] =
                    [&mut cached, &mut afresh].map(|each| all_of(&each.execute_with(&sql, &cells)));
                assert_eq!(with, without, "seed {seed}: {sql} with {cells:?}");
                requests += 1;
            }
        }
        assert_eq!(hits(&afresh), 0);
        all_hits += hits(&cached);
    }
    assert!(all_hits > requests / 10, "{all_hits} hits in {requests} requests");
}

/// How many of the requests find a plan.
fn hits_of(session: &mut Session, requests: &[&str]) -> u64 {
    let before = hits(session);
    requests.iter().for_each(|sql| assert_eq!(session.execute(sql).error(), None, "{sql}"));
    hits(session) - before
}

#[test]
fn a_key_or_a_stored_value_may_differ_but_a_range_a_partition_or_a_frequency_may_not() {
    let session = &mut session("on");
    let each = |session: &mut Session, pattern: &str, values: [i32; 3]| {
        let requests = values.map(|value| pattern.replace('%', &value.to_string()));
        hits_of(session, &requests.each_ref().map(String::as_str))
    };
    assert_eq!(each(session, "SELECT a FROM t0 WHERE k = %", [1, 2, 300]), 2);
    assert_eq!(each(session, "INSERT INTO t1 VALUES (9, %, 'x')", [1, 2, 3]), 2);
    assert_eq!(each(session, "UPDATE t0 SET a = 1% WHERE k = %", [1, 2, 3]), 2);
    assert_eq!(each(session, "SELECT a FROM t0 WHERE k > %", [1, 2, 2]), 1);
    assert_eq!(each(session, "SELECT a FROM t3 WHERE k = %", [1, 2, 3]), 0);
    // The squares over 200 are 0 for 15 rows, 1 for 5 and 2 for 5.
    hits_of(session, &["COLLECT STATISTICS COLUMN (k) ON t1"]);
    assert_eq!(each(session, "SELECT a FROM t1 WHERE k = %", [0, 1, 2]), 1);
}

#[test]
fn a_plan_that_holds_the_time_is_not_kept() {
    let session = &mut session("on");
    assert_eq!(hits_of(session, &["SELECT CURRENT_TIMESTAMP FROM t0 WHERE k = 1"; 2]), 0);
}

#[test]
fn another_sessions_definitions_and_rows_are_seen() {
    let first = &mut session("on");
    let mut second = first.system.session();
    let query = "SELECT * FROM t0 WHERE k = 1";
    assert_eq!(hits_of(first, &[query; 2]), 1);
    for change in ["ALTER TABLE t0 ADD b INTEGER", "INSERT INTO t0 (k) VALUES (99)"] {
        hits_of(&mut second, &[change]);
        assert_eq!(hits_of(first, &[query]), 0);
    }
    assert_eq!(first.execute(query).columns().len(), 4);
}
