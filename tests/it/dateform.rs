//! DATEFORM, the format of dates that have none of their own.

use crate::support::Db;

/// `made` dates from ANSIDATE and `added` from INTEGERDATE, which is still in force.
fn with_both_forms() -> Db {
    let mut db = Db::new(2);
    db.script(
        "CREATE TABLE permit (id INTEGER, made DATE);
         SET SESSION DATEFORM = INTEGERDATE;
         ALTER TABLE permit ADD added DATE;
         INSERT INTO permit VALUES (1, '1988-02-29', '88/03/31');\n",
    );
    db
}

#[test]
fn a_column_keeps_the_form_that_it_was_made_under() {
    let mut db = with_both_forms();
    let texts = "SELECT made || '', added || '' FROM permit WHERE added = '88/03/31'";
    assert_eq!(db.row(texts), "1988-02-29|88/03/31");
    assert_eq!(
        db.row("SELECT MAX(made) || '', MAX(added) || '' FROM permit"),
        "1988-02-29|88/03/31"
    );

    assert_eq!(db.row("SELECT CASE added WHEN '88/03/31' THEN 1 END FROM permit"), "1");

    let definition = db.row("SHOW TABLE permit");
    db.script(&format!(
        "RENAME TABLE permit TO old;\n{definition}\nINSERT INTO permit SELECT * FROM old;\n"
    ));
    assert_eq!(db.row(texts), "1988-02-29|88/03/31");
    db.run("SET SESSION DATEFORM = ANSIDATE");
    assert_eq!(db.row(texts), "1988-02-29|88/03/31");
}

#[test]
fn a_computed_date_has_the_form_of_the_session() {
    let mut db = with_both_forms();
    let computed = "SELECT CAST(made + 1 AS VARCHAR(10)), FORMAT(CURRENT_DATE) FROM permit";
    assert_eq!(db.row(computed), "88/03/01|YY/MM/DD");
    assert_eq!(
        db.row("SELECT CAST('88/12/01' AS DATE), CAST('2031-12-01' AS DATE)"),
        "1988-12-01|2031-12-01"
    );
    assert!(db.row("HELP SESSION").contains("IntegerDate"));
    db.run("SET SESSION DATEFORM = ANSIDATE");
    assert_eq!(db.row(computed), "1988-03-01|YYYY-MM-DD");
    assert_eq!(db.code("SELECT CAST('88/12/01' AS DATE)"), 2665);
}

#[test]
fn a_check_means_the_same_under_either_form() {
    with_both_forms().script(
        "CREATE TABLE due (day_due DATE CHECK (CAST(day_due + 1 AS VARCHAR(10)) LIKE '19%'));
         INSERT INTO due VALUES ('88/01/01');\n",
    );
}
