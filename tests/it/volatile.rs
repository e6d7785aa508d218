//! A random operand is drawn once for a row, however often its construct compares it.

use crate::support::Db;

const ROWS: usize = 400;

/// Each holds for any one draw, and fails often if its operand is drawn again.
const ALWAYS_TRUE: &[&str] = &[
    "CASE RANDOM(1, 2) WHEN 1 THEN 1 WHEN 2 THEN 1 ELSE 0 END = 1",
    "CASE RANDOM(1, 2) WHEN 1 THEN CASE RANDOM(3, 4) WHEN 3 THEN 1 WHEN 4 THEN 1 END WHEN 2 THEN \
     1 END = 1",
    "DECODE(RANDOM(1, 2), 1, 1, 2, 1, 0) = 1",
    "RANDOM(0, 1) * 10 NOT BETWEEN 4 AND 6",
    "RANDOM(0, 1) IN (a.n - a.n, 1)",
    "RANDOM(0, 1) IN (0, 1E0)",
    "(RANDOM(0, 1), 7) IN ((0, 7), (1, 7))",
    "RANDOM(0, 1) = ANY (0, 1)",
    "(RANDOM(0, 1), 0) < (1, 1)",
    "(0, 1) > ANY ((RANDOM(-1, 0), 0), (5, 5))",
    "TRIM(RANDOM(0, 1)) LIKE ANY ('0', '1')",
    "COALESCE(RANDOM_NULL(1, 0.5), 1) = 1",
    "COALESCE(NULLIFZERO(RANDOM(0, 1)), 1) = 1",
    "COALESCE(NULLIF(RANDOM(0, 1), 0), 1) = 1",
    "GREATEST(RANDOM(0, 9), 5) >= 5",
    "CASE_N(RANDOM_NULL(1, 0.5) = 1, NO CASE, UNKNOWN) <> 2",
    "NOT ((DATE '2020-01-01' + RANDOM(0, 1) * 20, INTERVAL '1' DAY) OVERLAPS (DATE '2020-01-05', \
     DATE '2020-01-15'))",
    "RANDOM(0, 1) IN (SELECT n - 1 FROM dice WHERE n <= 2)",
];

fn dice(amps: usize) -> Db {
    let mut db = Db::new(amps);
    db.script(&format!(
        "CREATE MULTISET TABLE dice (n INTEGER, mark INTEGER);
         INSERT INTO dice SELECT generate_series(1, {ROWS}), 0;
         CREATE MULTISET TABLE kept (n INTEGER, mark INTEGER);\n"
    ));
    db
}

#[test]
fn an_operand_is_drawn_once_in_every_clause_of_a_query() {
    let counts = [
        "SELECT COUNT(*) FROM dice a WHERE ?",
        "SELECT COUNT(*) FROM dice a WHERE CASE WHEN n MOD 3 = 0 THEN 1 WHEN ? THEN 1 END = 1",
        "SELECT COUNT(*) FROM (SELECT CASE WHEN ? THEN 1 END AS x FROM dice a) d \
         WHERE x BETWEEN 1 AND 1",
        "SELECT COUNT(CASE WHEN ? THEN 1 END) FROM dice a",
        "SELECT COUNT(*) FROM dice a JOIN dice b ON a.n = b.n AND ?",
        "SELECT COUNT(b.n) FROM dice a LEFT JOIN dice b ON a.n = b.n AND ?",
        "SELECT COUNT(a.n + b.n) FROM dice a FULL JOIN dice b ON a.n = b.n AND ?",
        "SELECT COUNT(*) FROM (SELECT n FROM dice a GROUP BY n HAVING ?) d",
        "SELECT COUNT(*) FROM (SELECT n FROM dice a QUALIFY RANK() OVER (ORDER BY n) > 0 AND ?) d",
        "SELECT COUNT(*) FROM dice a GROUP BY CASE WHEN ? THEN 1 END",
        "SELECT MAX(n) FROM (SELECT TOP 1 n FROM dice a ORDER BY CASE WHEN ? THEN -n ELSE \
         -999 END) d",
    ];
    for amps in [1, 5] {
        let mut db = dice(amps);
        for (count, test) in
            counts.iter().flat_map(|count| ALWAYS_TRUE.iter().map(move |test| (count, test)))
        {
            let sql = count.replace('?', test);
            assert_eq!(db.rows(&sql), [ROWS.to_string()], "{sql}");
        }
    }
}

#[test]
fn an_operand_is_drawn_once_in_a_change() {
    let mut db = dice(3);
    for test in ALWAYS_TRUE {
        let one = format!("CASE WHEN {test} THEN 1 ELSE 0 END");
        db.script(&format!(
            "DELETE FROM kept;
             INSERT INTO kept SELECT n, {one} FROM dice a;
             UPDATE a FROM kept a SET mark = mark + {one};
             MERGE INTO kept k USING dice a ON k.n = a.n AND {test} WHEN MATCHED THEN UPDATE SET \
             mark = k.mark + {one};\n"
        ));
        assert_eq!(db.row("SELECT COUNT(*) FROM kept WHERE mark = 3"), ROWS.to_string(), "{test}");
    }
    let rows = vec!["(CASE RANDOM(1, 2) WHEN 1 THEN 1 WHEN 2 THEN 1 END)"; 40].join(", ");
    assert_eq!(db.row(&format!("SELECT COUNT(x) FROM (VALUES {rows}) v (x)")), "40");
}

#[test]
fn an_operand_is_not_drawn_for_rows_that_do_not_reach_it() {
    let guarded = "CASE WHEN n = 1 THEN 1 WHEN RANDOM(1, 2) / (n - 1) BETWEEN 0 AND 2 THEN 1 END";
    let many_rows =
        "CASE RANDOM(1, 2) WHEN 3 THEN (SELECT n FROM dice) WHEN 2 THEN 1 WHEN 1 THEN 1 END";
    let counts = dice(2).row(&format!("SELECT COUNT({guarded}), COUNT({many_rows}) FROM dice"));
    assert_eq!(counts, format!("{ROWS}|{ROWS}"));
}

#[test]
fn a_random_key_that_places_a_row_also_groups_it() {
    let mut db = dice(7);
    let firsts =
        "SELECT n FROM dice QUALIFY ROW_NUMBER() OVER (PARTITION BY RANDOM(1, 3) ORDER BY n) = 1";
    assert_eq!(db.rows(firsts).len(), 3);
    assert_eq!(db.rows("SELECT COUNT(*) FROM dice GROUP BY RANDOM(1, 3)").len(), 3);
    assert_eq!(db.row("SELECT COUNT(DISTINCT RANDOM(1, 3)) FROM dice"), "3");
    db.run("INSERT INTO kept SELECT RANDOM(1, 5), n FROM dice");
    for _ in 0..20 {
        db.run("INSERT INTO kept VALUES (RANDOM(1, 5), 0)");
    }
    db.run("UPDATE kept SET n = RANDOM(1, 5) WHERE mark MOD 2 = 1");
    let found: usize =
        (1..=5).map(|n| db.rows(&format!("SELECT mark FROM kept WHERE n = {n}")).len()).sum();
    assert_eq!(found, ROWS + 20);
}
