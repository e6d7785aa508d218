//! The SQL that dbt's Teradata adapter sends, under `strict`.

use ampsim::Config;

use crate::support::Db;

fn strict() -> Db {
    let mut db = Db::with(Config::default().amps(2).threads(1).strict(true));
    db.script(
        "CREATE TABLE lamp (id INTEGER, colour VARCHAR(9));
        INSERT INTO lamp VALUES (1, 'red');
        INSERT INTO lamp VALUES (2, 'teal');",
    );
    db
}

#[test]
fn the_query_band_can_be_read() {
    let mut db = strict();
    assert_eq!(db.row("sel GetQueryBand()"), "");
    db.script("set query_band = 'job=a;org=b;' for session");
    assert_eq!(db.row("sel GetQueryBand()"), "=S> job=a;org=b;");
    db.script("set query_band = 'job=c;' update for session");
    assert_eq!(db.row("sel GetQueryBand()"), "=S> org=b;job=c;");
    let values = "SET QUERY_BAND = 'job=t;' FOR TRANSACTION;
        SELECT GetQueryBandValue(0, 'job'), GetQueryBandValue(2, 'JOB'),
            GetQueryBandValue(0, 'org'), GetQueryBandValue(1, 'org'), SYSLIB.GetQueryBand()";
    assert_eq!(db.row(values), "t|c|b||=T> job=t; =S> org=b;job=c;");
    assert_eq!(db.code("SELECT GetQueryBandValue(0, colour) FROM lamp"), 9900);
}

#[test]
fn the_clock_functions_have_teradatas_titles() {
    let outcome = strict().run(
        "select cast(current_timestamp(0) as timestamp(0)), current_timestamp, current_time,
        current_date",
    );
    let titles: Vec<&str> = outcome.columns().iter().map(|column| column.title()).collect();
    let expected =
        ["Current TimeStamp(0)", "Current TimeStamp(6)", "Current Time(0)", "Current Date"];
    assert_eq!(titles, expected);
}

#[test]
fn a_derived_table_may_begin_with_with() {
    let accepted_values = "SELECT COUNT(*) FROM (
        WITH seen AS (SELECT colour FROM lamp GROUP BY 1)
        SELECT * FROM seen WHERE colour NOT IN ('red', 'green')) AS failures";
    assert_eq!(strict().row(accepted_values), "1");
}

#[test]
fn a_views_column_keeps_its_comment_until_the_view_is_replaced() {
    let mut db = strict();
    let view = "REPLACE VIEW lit AS SELECT id, colour FROM lamp";
    let comments = "SELECT CommentString FROM DBC.ColumnsV WHERE TableName = 'lit'
        ORDER BY ColumnId";
    db.script(view).script("COMMENT ON COLUMN ampsim.lit.Colour AS 'Of the glass'");
    assert_eq!(db.rows(comments), ["NULL", "Of the glass"]);
    assert_eq!(db.row("COMMENT ON COLUMN lit.colour"), "Of the glass");
    assert_eq!(db.code("COMMENT ON COLUMN lit.watts AS 'x'"), 5628);
    assert_eq!(db.script(view).rows(comments), ["NULL", "NULL"]);
}

#[test]
fn byte_varying_is_varbyte() {
    let mut db = strict();
    db.script("ALTER TABLE lamp ADD serial BYTE VARYING(6)");
    let column = "SELECT ColumnType, ColumnLength FROM DBC.ColumnsV WHERE ColumnName = 'serial'";
    assert_eq!(db.row(column), "BV|6");
}
