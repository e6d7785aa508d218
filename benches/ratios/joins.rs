//! Joins without a plain equality, against DuckDB and with many AMPs.

use ampsim::Session;

use crate::duckdb::DuckDb;
use crate::timing::{THREADS, interleaved, report, run, session};

const ROWS: usize = 20_000;

/// Each is the rest of a query after its FROM.
const JOINS: &[(&str, &str)] = &[
    ("range", "a JOIN b ON a.x BETWEEN b.x AND b.y"),
    ("null-safe", "a JOIN b ON a.x = b.x OR (a.x IS NULL AND b.x IS NULL)"),
    ("IS NOT DISTINCT FROM", "a JOIN b ON a.x IS NOT DISTINCT FROM b.x"),
    ("overlap", "a LEFT JOIN b ON a.x < b.y AND b.x < a.y"),
    ("range beside a key", "a JOIN b ON a.kind = b.kind AND a.x BETWEEN b.x AND b.y"),
    ("NOT EXISTS", "a WHERE NOT EXISTS (SELECT 1 FROM b WHERE a.x > b.x AND a.x < b.y)"),
];

/// Values are scattered, and one in a thousand is NULL.
fn tables() -> [String; 2] {
    [("a", 7919), ("b", 104_729)].map(|(name, step)| {
        format!(
            "CREATE TABLE {name} AS (
                 SELECT id, MOD(id, 3) AS kind, x, x + MOD(id, 8) AS y
                 FROM (SELECT n AS id, CASE WHEN MOD(n, 1000) > 0
                           THEN MOD(CAST(n AS BIGINT) * {step}, 50021) END AS x
                       FROM generate_series(1, {ROWS}) AS g (n)) AS scattered) WITH DATA"
        )
    })
}

fn loaded(amps: usize) -> Session {
    let mut session = session(amps, THREADS);
    run(&mut session, "SET plan_cache = off");
    for table in tables() {
        run(&mut session, &table);
    }
    session
}

pub fn without_equality() {
    let (mut few, mut many, mut duckdb) = (loaded(8), loaded(1024), DuckDb::start());
    for table in tables() {
        duckdb.run(&table);
    }
    for (name, join) in JOINS {
        let sql = format!("SELECT COUNT(*), SUM(a.id) FROM {join}");
        let times = interleaved(|| run(&mut few, &sql), || duckdb.run(&sql));
        report(&format!("{name}, {ROWS} rows a side, against DuckDB"), times);
        report(
            "  1,024 AMPs against 8",
            interleaved(|| run(&mut many, &sql), || run(&mut few, &sql)),
        );
    }
}
