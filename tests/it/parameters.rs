//! `?` markers, given their values from Rust.

use ampsim::{Cell, Error, Outcome};

use crate::support::{Db, rows_of};

const WRONG_COUNT: u16 = 3939;

macro_rules! values {
    ($($value:expr),*) => { &[$(Cell::from($value)),*] };
}

/// Item `n` of 40 costs `n` and a tenth, and was sold on 1 January 2024 plus `n` days.
fn shop() -> Db {
    let mut db = Db::new(4);
    db.script(
        "CREATE TABLE item (id INTEGER NOT NULL, name VARCHAR(8), price DECIMAL(18,2), sold DATE,
            seen TIMESTAMP(0), tag VARBYTE(4)) UNIQUE PRIMARY INDEX (id);
         INSERT INTO item SELECT n, 'item' || TRIM(n), n + 0.1, DATE '2024-01-01' + n,
            TIMESTAMP '2024-01-01 10:00:00', NULL FROM generate_series(1, 40) AS g (n);",
    );
    db
}

impl Db {
    #[track_caller]
    fn run_with(&mut self, sql: &str, values: &[Cell]) -> Outcome {
        let outcome = self.0.execute_with(sql, values);
        assert!(outcome.error().is_none(), "{sql}\nfailed: {:?}", outcome.error());
        outcome
    }

    #[track_caller]
    fn rows_with(&mut self, sql: &str, values: &[Cell]) -> Vec<String> {
        rows_of(&self.run_with(sql, values))
    }

    #[track_caller]
    fn error_with(&mut self, sql: &str, values: &[Cell]) -> Error {
        self.0.execute_with(sql, values).into_result().map(drop).expect_err(sql)
    }
}

#[test]
fn a_marker_has_the_plan_and_counts_of_its_literal() {
    for value in [Cell::from(7), 7.0.into(), "7".into()] {
        let bound = shop().run_with("SELECT name FROM item WHERE id = ?", &[value]);
        let written = shop().run("SELECT name FROM item WHERE id = 7");
        assert_eq!((rows_of(&bound), bound.amps()), (vec!["item7".to_owned()], 1));
        assert_eq!(bound.counters(), written.counters());
    }
    let mut db = shop();
    let plan = db.rows_with("EXPLAIN SELECT name FROM item WHERE id = ?", values![7]);
    assert_eq!(plan, db.rows("EXPLAIN SELECT name FROM item WHERE id = 7"));
}

#[test]
fn a_comparison_neither_cuts_nor_rounds() {
    let mut db = shop();
    let cases: [(&str, &[Cell], u32); 18] = [
        ("id = ?", values![7.5], 0),
        ("id = ?", values!["7.5"], 0),
        ("id < ?", values![7.5], 7),
        ("id = ?", values![(1_i64 << 32) + 7], 0),
        ("id < ?", values![u64::MAX], 40),
        ("price = ?", values!["7.1"], 1),
        ("price = ?", values!["7.104"], 0),
        ("name = ?", values!["item7   x"], 0),
        ("name = ?", values!["x' OR 'a' = 'a"], 0),
        ("seen = ?", values!["2024-01-01 10:00:00.4"], 0),
        ("seen < ?", values!["2024-01-01 10:00:00.4"], 40),
        ("sold BETWEEN ? AND ?", values!["2024-01-03", "2024-01-05"], 3),
        ("id IN (?, ?, ?, ?)", values![1, "2", 3.5, None::<i32>], 2),
        ("(id, name) = (?, ?)", values![3, "ITEM3"], 1),
        ("name LIKE ? ESCAPE ?", values!["item1_", "!"], 10),
        ("? IN (SELECT price FROM item)", values!["2.10"], 40),
        ("id = ? OR sold = ? OR tag = ?", &[Cell::Null, Cell::Null, Cell::Null], 0),
        ("? IS NULL AND ?", values![None::<&str>, true], 40),
    ];
    for (condition, values, rows) in cases {
        let found = db.rows_with(&format!("SELECT COUNT(*) FROM item WHERE {condition}"), values);
        assert_eq!(found, [rows.to_string()], "{condition} with {values:?}");
    }
}

#[test]
fn a_moment_that_its_comparison_would_cut_is_refused() {
    let mut db = shop();
    for condition in [
        "sold = ?",
        "? < sold",
        "sold BETWEEN ? AND sold",
        "? IN (sold, sold + 1)",
        "(id, sold) IN ((2, ?))",
        "? IN (SELECT sold FROM item)",
        "CASE sold WHEN ? THEN 1 END = 1",
    ] {
        let sql = format!("SELECT id FROM item WHERE {condition}");
        let error = db.error_with(&sql, values!["2024-01-03 10:00:00"]);
        assert!(error.message().contains("a time of day"), "{condition}: {error}");
        assert!(db.run_with(&sql, values!["2024-01-03 00:00:00"]).activity_count() > 0);
    }
    let by_time = "SELECT COUNT(*) FROM item WHERE seen = ?";
    assert_eq!(db.rows_with(by_time, values!["2024-01-01 10:00:00.000000000"]), ["40"]);
    let error = db.error_with(by_time, values!["2024-01-01 10:00:00.000000001"]);
    assert!(error.message().contains("microsecond"), "{error}");
}

#[test]
fn text_is_read_as_what_its_place_needs() {
    let mut db = shop();
    for (expression, value, expected) in [
        ("?", "007", "007"),
        ("name || ?", "007", "item1007"),
        ("price + ?", "1234567890123456.01", "1234567890123457.11"),
        ("-?", "0.10", "-0.10"),
        ("sold + ?", "3", "2024-01-05"),
        ("sold - ?", "2023-12-31", "2"),
        ("? + INTERVAL '1' HOUR", "2024-03-01 23:30:00", "2024-03-02 00:30:00"),
        ("ABS(?)", "-1234567890123456.01", "1234567890123456.01"),
        ("ADD_MONTHS(?, 1)", "2024-01-31 08:00:00", "2024-02-29 08:00:00"),
        ("SUBSTR(?, 2)", "007", "07"),
        ("EXTRACT(DAY FROM ?)", "2024-03-09", "9"),
        ("CAST(? AS DECIMAL(5,2))", "1.5", "1.50"),
        ("CASE WHEN id = 1 THEN ? ELSE price END", "2.5", "2.50"),
        ("CASE WHEN id = 1 THEN ? ELSE name END", "007", "007"),
        ("COALESCE(?, seen)", "2024-01-01 10:00:00.5", "2024-01-01 10:00:00.5"),
        ("DECODE(id, 2, price, ?)", "2.5", "2.50"),
        ("NVL2(id, ?, price)", "2.5", "2.50"),
    ] {
        let sql = format!("SELECT {expression} FROM item WHERE id = 1");
        assert_eq!(db.rows_with(&sql, values![value]), [expected], "{expression}");
        if !expression.starts_with("COALESCE") {
            assert_eq!(db.rows_with(&sql, &[Cell::Null]), ["NULL"], "{expression}");
        }
    }
}

#[test]
fn markers_are_numbered_through_the_statements_of_a_request() {
    let mut db = shop();
    db.run(
        "CREATE MACRO rename_to (id INT, name VARCHAR(8)) AS (UPD item SET name = :name WHERE \
            id = :id;)",
    );
    db.run_with(
        "INSERT INTO item VALUES (?, '?', ?, ?, ?, ?); /* ? */
         UPDATE item SET price = price * ? WHERE id = ?;
         MERGE INTO item USING VALUES (?) AS s (n) ON id = n
            WHEN NOT MATCHED THEN INSERT (id, sold) VALUES (n, ?);
         EXEC rename_to (?, ?)",
        values![
            50,
            "1.25",
            "2024-05-06",
            None::<String>,
            b"\x01\xFF",
            2,
            50,
            51,
            "2024-07-08",
            51,
            "new"
        ],
    );
    assert_eq!(
        db.rows("SELECT * FROM item WHERE id >= 50 ORDER BY id"),
        ["50|?|2.50|2024-05-06|NULL|01FF", "51|new|NULL|2024-07-08|NULL|NULL"]
    );
    assert_eq!(db.rows_with("SELECT id FROM item WHERE tag = ?", values![b"\x01\xFF"]), ["50"]);
    let by_name = "USING (n INTEGER, t VARBYTE(2)) SELECT id FROM item WHERE id = :n AND tag = :t";
    assert_eq!(db.rows_with(by_name, values![50, b"\x01\xFF"]), ["50"]);
}

#[test]
fn counts_of_rows_can_be_markers() {
    let mut db = shop();
    assert_eq!(db.rows_with("SELECT TOP ? id FROM item ORDER BY id", values![2]), ["1", "2"]);
    let page = "SELECT id FROM item ORDER BY id LIMIT ? OFFSET ?";
    assert_eq!(db.rows_with(page, values!["1", 5]), ["6"]);
    let sample = "SELECT id FROM item SAMPLE ?";
    assert_eq!(db.rows_with(sample, values![3]).len(), 3);
    assert_eq!(db.rows_with(sample, values![0.25]).len(), 10);
    assert!(db.error_with(sample, values![-1]).message().contains("not negative"));
    // A value is never the position of a column.
    let sorted = "SELECT id FROM item WHERE id < 3 ORDER BY ?, id DESC";
    assert_eq!(db.rows_with(sorted, values![1]), ["2", "1"]);
    let grouped = "SELECT id / ?, COUNT(*) FROM item GROUP BY id / ? ORDER BY 1";
    assert_eq!(db.rows_with(grouped, values![30, 30]), ["0|29", "1|11"]);
}

#[test]
fn values_that_do_not_match_the_markers_are_refused_before_anything_runs() {
    let mut db = shop();
    assert_eq!(db.code("SELECT ?"), WRONG_COUNT);
    assert_eq!(db.error_with("SELECT 1", values![1]).code(), WRONG_COUNT);
    let error = db.error_with("DELETE FROM item WHERE id = ?; SELECT ?", values![1]);
    assert!(error.message().contains("is 2, but the number of values is 1"), "{error}");
    assert!(db.error_with("SELECT ?", values![f64::NAN]).message().contains("NaN"));
    assert!(db.error_with("USING (a INT) SELECT :a, ?", values![1]).message().contains("USING"));
}

#[test]
fn a_stored_definition_takes_no_marker() {
    let mut db = shop();
    for sql in [
        "CREATE VIEW v AS SELECT id FROM item WHERE id = ?",
        "CREATE MACRO m AS (SELECT ?;)",
        "CREATE MACRO m AS (CREATE TABLE t AS (SELECT ? AS a) WITH DATA;)",
        "CREATE MACRO m (a INTEGER DEFAULT ?) AS (SELECT :a;)",
        "CREATE TABLE t (a INTEGER CHECK (a > ?))",
        "CREATE TABLE t (a INTEGER DEFAULT ?)",
        "CREATE TABLE t (a INTEGER) PARTITION BY RANGE_N(a BETWEEN 1 AND ? EACH 1)",
        "ALTER TABLE item ADD CHECK (id > ?)",
        "CREATE JOIN INDEX j AS SELECT id, name FROM item WHERE id > ?",
    ] {
        let error = db.error_with(sql, values![1]);
        assert!(error.message().contains("stored definition"), "{sql}: {error}");
    }
    db.run_with("CREATE TABLE few AS (SELECT id FROM item WHERE id <= ?) WITH DATA", values![3]);
    assert_eq!(db.row("SELECT COUNT(*) FROM few"), "3");
    db.run_with("CREATE USER ann AS PERM = ?, PASSWORD = ?", values![1000, "x"]);
}
