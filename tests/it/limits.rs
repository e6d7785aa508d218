//! Each stated limit holds what it says and refuses one more, and a runaway request fails alone.

use ampsim::{Config, System};

use crate::support::Db;

const PAST_A_LIMIT: u16 = 9901;
const OUT_OF_MEMORY: u16 = 9902;
const NO_MORE_SPOOL: u16 = 2646;
const THOUSAND: &str = "CREATE MULTISET TABLE t (a INTEGER) PRIMARY INDEX (a);
    INSERT INTO t SELECT n FROM generate_series(1, 1000) AS g (n);\n";

fn thousand() -> Db {
    let mut db = Db::with(Config::default().amps(4).threads(2));
    db.script(THOUSAND);
    db
}

fn chain(link: &str, count: usize, term: impl Fn(usize) -> String) -> String {
    (1..=count).map(term).collect::<Vec<_>>().join(link)
}

#[track_caller]
fn is_refused(db: &mut Db, sql: &str, code: u16, words: &str) {
    let error = db.0.execute(sql).into_result().map(drop).unwrap_err();
    assert!(error.code() == code && error.message().contains(words), "{error}");
    assert_eq!(db.row("SELECT COUNT(*) FROM t"), "1000");
}

#[test]
fn nesting_is_limited_but_lists_are_not() {
    let db = &mut thousand();
    let nested = |depth| format!("SELECT {}7{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(db.row(&nested(1900)), "7");
    is_refused(db, &nested(100_000), PAST_A_LIMIT, "2000 levels");
    let derived =
        |depth| format!("{}SELECT 7 AS n{}", "SELECT n FROM (".repeat(depth), ") d".repeat(depth));
    assert_eq!(db.row(&derived(190)), "7");
    is_refused(db, &derived(201), PAST_A_LIMIT, "200");

    let evens = chain(" OR ", 5000, |n| format!("a = {}", 2 * n));
    assert_eq!(db.row(&format!("SELECT COUNT(*) FROM t WHERE {evens}")), "500");
    let tens = chain(",", 10_000, |n| (10 * n).to_string());
    assert_eq!(db.row(&format!("SELECT COUNT(*) FROM t WHERE a IN ({tens})")), "100");
    is_refused(db, &format!("SELECT 1{}", " ".repeat(64 << 20)), PAST_A_LIMIT, "");
}

#[test]
fn tables_columns_rows_and_amps_stop_at_their_stated_limits() {
    let db = &mut thousand();
    let from = |tables| {
        format!("SELECT COUNT(*) FROM {} WHERE 1 = 0", chain(", ", tables, |n| format!("t t{n}")))
    };
    assert_eq!(db.row(&from(128)), "0");
    is_refused(db, &from(129), PAST_A_LIMIT, "128 tables");

    let create = |columns, ty| {
        format!("CREATE TABLE w{columns} ({})", chain(", ", columns, |n| format!("c{n} {ty}")))
    };
    drop(db.run(&create(2048, "INTEGER")));
    is_refused(db, &create(2049, "INTEGER"), PAST_A_LIMIT, "2048");
    // 16 × 64,000 is under 1 MiB, and 17 × 64,000 is over.
    drop(db.run(&create(16, "CHAR(64000)")));
    is_refused(db, &create(17, "CHAR(64000)"), PAST_A_LIMIT, "1048576");

    assert_eq!(db.run("SELECT * FROM w2048 a, w2048 b").columns().len(), 4096);
    is_refused(db, "SELECT a.*, b.*, 1 FROM w2048 a, w2048 b", PAST_A_LIMIT, "4096 columns");
    let sorted = format!("SELECT a FROM t ORDER BY {}", chain(", ", 4097, |n| format!("a + {n}")));
    is_refused(db, &sorted, PAST_A_LIMIT, "4096 columns");

    let starts = |amps| System::new(Config::default().amps(amps)).is_ok();
    assert_eq!([0, 1, 4096, 4097].map(starts), [false, true, true, false]);
}

#[test]
fn views_that_double_are_refused() {
    let db = &mut thousand();
    db.script("CREATE VIEW v0 AS SELECT a FROM t");
    let double = |n: usize| {
        format!("CREATE VIEW v{n} AS SELECT * FROM v{0} UNION ALL SELECT * FROM v{0}", n - 1)
    };
    // The twelfth would hold 4,096 tables, and as many views.
    let refusal = (1..=12).find_map(|n| db.0.execute(&double(n)).into_result().err()).unwrap();
    assert_eq!(refusal.code(), PAST_A_LIMIT);
    assert_eq!(db.row("SELECT COUNT(*) FROM v5"), "32000");
}

#[test]
fn a_recursion_ends_at_its_limit_of_rounds() {
    let db = &mut thousand();
    db.script("SET recursion_limit = 50");
    let counting = |last| {
        format!(
            "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {last}) \
             SELECT MAX(n) FROM r"
        )
    };
    assert_eq!(db.row(&counting(50)), "50");
    is_refused(db, &counting(1_000_000), PAST_A_LIMIT, "50");
}

const RUNAWAYS: [&str; 4] = [
    "SELECT x.a, y.a, z.a FROM t x, t y, t z",
    "INSERT INTO t SELECT x.a + y.a + z.a FROM t x, t y, t z",
    "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r, t) SELECT COUNT(*) FROM r",
    "SELECT COUNT(DISTINCT n) FROM generate_series(1, 1000000000000) AS g (n)",
];

#[test]
fn a_runaway_request_ends_at_the_limit_of_memory_or_of_spool() {
    let db = &mut thousand();
    db.script("SET memory_limit_bytes = 2097152");
    RUNAWAYS.iter().for_each(|sql| is_refused(db, sql, OUT_OF_MEMORY, "2 MB of real memory"));
    db.script("RESET memory_limit_bytes;\nMODIFY USER ampsim AS SPOOL = 1e6");
    RUNAWAYS[..3].iter().for_each(|sql| is_refused(db, sql, NO_MORE_SPOOL, "spool"));
}

#[test]
fn a_function_refuses_to_make_a_huge_string() {
    let huge = "SELECT RPAD(CAST('x' AS TEXT), 2000000000, 'x')";
    is_refused(&mut thousand(), huge, PAST_A_LIMIT, "67108864 characters");
}

/// The default of `memory_limit_bytes` is far above the cap, which only the operating system tells
/// of.
#[cfg(target_os = "linux")]
#[test]
fn a_process_under_a_memory_cap_refuses_what_would_not_fit() {
    let doubled = (0..40).fold("SELECT CAST(a AS TEXT) AS s FROM t".to_owned(), |text, _| {
        format!("SELECT s || s AS s FROM ({text}) d")
    });
    let script = format!(
        "{THOUSAND}{};\nSELECT MAX(s) FROM ({doubled}) d;\nSELECT COUNT(*) FROM t;",
        RUNAWAYS[0]
    );
    let capped = ["-c", r#"ulimit -v 500000 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_ampsim")];
    let run = ["run", "--threads", "2", "--format", "csv", "-c", &script];
    let output = std::process::Command::new("sh").args(capped).args(run).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(
        (output.status.code(), err.matches("that this process may have").count()),
        (Some(8), 2),
        "{err}"
    );
    assert_eq!(out.lines().rfind(|line| !line.is_empty()), Some("1000"));
}
