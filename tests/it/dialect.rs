//! Idioms of Teradata scripts whose meaning is not standard SQL's.

use crate::support::Db;

#[test]
fn a_conversion_takes_the_whole_value_before_it() {
    let mut db = Db::new(2);
    assert_eq!(db.row("SELECT DATE '2024-03-15' / 100 * 100 + 1 (DATE)"), "2024-03-01");
    assert_eq!(db.row("SELECT DATE '2024-03-01' - 1 (FORMAT 'YYYYMMDD') (CHAR(8))"), "20240229");
    assert_eq!(db.row("SELECT 7 / 2 (FLOAT), 7 / (2 (FLOAT)), 7 (FLOAT) / 2"), "3|3.5|3.5");
    assert_eq!(db.row("SELECT 'ab' || 'cd' (CHAR(3)), 1 + 2 (NAMED n), n * 2"), "abc|3|6");
}

#[test]
fn text_is_a_date_in_its_column_s_format_or_in_the_standard_one() {
    let mut db = Db::new(2);
    db.script(
        "CREATE TABLE t (id INTEGER, old DATE FORMAT 'YY/MM/DD', worded DATE FORMAT \
         'DD-MMM-YYYY', s CHAR(11));
         INSERT INTO t VALUES (1, '80/02/29', '05-MAR-2024', '05-Mar-2024');
         INSERT INTO t VALUES (2, '2024-03-06', '2024-03-06', '2024-03-06');
        ",
    );
    assert_eq!(
        db.rows("SELECT old, worded FROM t ORDER BY id"),
        ["1980-02-29|2024-03-05", "2024-03-06|2024-03-06"]
    );
    for (condition, ids) in [
        ("old = '80/02/29'", "1"),
        ("'2024/03/06' = old", "2"),
        ("worded IN ('05-MAR-2024', '2024-03-06')", "1 2"),
        ("worded BETWEEN '06-MAR-2024' AND '2024-12-31'", "2"),
        ("worded = s", "1 2"),
    ] {
        assert_eq!(
            db.rows(&format!("SELECT id FROM t WHERE {condition} ORDER BY 1")).join(" "),
            ids,
            "{condition}"
        );
    }
    assert_eq!(db.code("INSERT INTO t (worded) VALUES ('30-FEB-2024')"), 2665);
    assert_eq!(db.code("SELECT CAST('2024-03-06' AS DATE FORMAT 'DD-MMM-YYYY')"), 2665);
    assert_eq!(db.row("SELECT CAST('03/06/2024' AS DATE FORMAT 'MM/DD/YY')"), "2024-03-06");
}

#[test]
fn a_numeric_column_may_default_to_the_time() {
    let mut db = Db::new(2);
    db.script(
        "SET clock = '2024-03-05 09:08:07';
         CREATE TABLE t (id INTEGER, loaded INTEGER FORMAT '99:99:99' DEFAULT TIME);
         INSERT INTO t (id) VALUES (1);
        ",
    );
    assert_eq!(db.row("SELECT loaded, loaded (CHAR(8)) FROM t"), "90807|09:08:07");
}

#[test]
fn the_iso_calendar_gives_new_year_s_day_to_the_week_of_its_thursday() {
    let mut db = Db::new(1);
    let mut of = |function: &str| db.row(&format!("SELECT {function}(DATE '2021-01-03', 'ISO')"));
    let functions = [
        "WEEKNUMBER_OF_YEAR",
        "YEARNUMBER_OF_CALENDAR",
        "DAYNUMBER_OF_WEEK",
        "TD_WEEK_BEGIN",
        "TD_WEEK_END",
    ];
    assert_eq!(functions.map(&mut of), ["53", "2020", "7", "2020-12-28", "2021-01-03"]);
    assert_eq!(db.row("SELECT WEEKNUMBER_OF_YEAR(DATE '2021-01-03', 'Teradata')"), "1");
    assert_eq!(db.code("SELECT TD_MONTH_BEGIN(DATE '2021-01-03', 'ISO')"), 9900);
}

#[test]
fn the_dictionary_has_partitioning_errors_and_request_texts() {
    let mut db = Db::new(2);
    db.script(
        "CREATE TABLE plain (a INTEGER);
         CREATE TABLE t (a INTEGER) PRIMARY INDEX (a)
           PARTITION BY (RANGE_N(a BETWEEN 1 AND 10 EACH 2), CASE_N(a < 5, NO CASE));
        ",
    );
    assert_eq!(
        db.row("SELECT TableName, DefinedCombinedPartitions FROM DBC.PartitioningConstraintsV"),
        "t|10"
    );
    assert_eq!(db.row("SELECT ColumnFormat FROM DBC.ColumnsV WHERE TableName = 't'"), "-(10)9");
    assert_eq!(
        db.row("SELECT ErrorText FROM DBC.ErrorMsgs WHERE ErrorCode = 2665"),
        "Invalid date."
    );
    let first = "SELECT TOP 1 SqlTextInfo FROM DBC.QryLogSQLV ORDER BY QueryID";
    assert_eq!(db.row(first), "CREATE TABLE plain (a INTEGER)");
}

#[test]
fn a_column_selected_twice_is_grouped_as_two() {
    let mut db = Db::new(2);
    let twice = "FROM (SELECT n, n FROM generate_series(7, 7) AS s (n)) d (a, b)";
    let rows = db.rows(&format!("SELECT a, b {twice} GROUP BY ROLLUP (a, b) ORDER BY 1, 2"));
    assert_eq!(rows, ["NULL|NULL", "7|NULL", "7|7"]);
    assert_eq!(db.code(&format!("SELECT b {twice} GROUP BY a")), 3504);
}

#[test]
fn text_added_to_a_date_is_a_number_of_days() {
    let sums = Db::new(1).row("SELECT DATE '2024-02-28' + '2', '1' + DATE '2024-12-31'");
    assert_eq!(sums, "2024-03-01|2025-01-01");
}

#[test]
fn valid_forms_that_are_missing_are_refused_by_name() {
    let mut db = Db::new(1);
    for sql in [
        "CREATE TABLE t (q INTEGER BETWEEN 1 AND 9)",
        "CREATE TABLE t (q INTEGER CHECK (BETWEEN 1 AND 9))",
        "CREATE TABLE t (q INTEGER CHECK (> 0))",
    ] {
        assert_eq!(db.code(sql), 9900, "{sql}");
    }
}
