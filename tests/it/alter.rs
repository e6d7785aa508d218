//! ALTER and DROP change what they name, and lose no row and no part of a value.

use ampsim::{Config, System};

use crate::support::Db;

const INVALID: u16 = 9910;
const NO_PARENT: u16 = 2700;

fn holding_one(column: &str, value: &str) -> Db {
    Db::holding(&format!(
        "CREATE TABLE t (k INTEGER, c {column});\nINSERT INTO t VALUES (1, {value});"
    ))
}

#[test]
fn a_new_type_is_refused_if_it_would_change_a_value() {
    for (old, value, new) in [
        ("DECIMAL(8,2) FORMAT '9'", "123.45", "VARCHAR(20)"),
        ("DECIMAL(8,2) FORMAT '999'", "123.45", "VARCHAR(20)"),
        ("DATE FORMAT 'YYYY'", "DATE '2024-03-15'", "VARCHAR(20)"),
        ("NUMBER", "1.55", "INTEGER"),
        ("NUMBER(10,3)", "1.555", "NUMBER(10,1)"),
        ("VARCHAR(9)", "'1.55'", "INTEGER"),
        ("VARCHAR(30)", "'2024-03-15 10:00:00.5'", "TIMESTAMP(0)"),
        ("INTERVAL DAY TO SECOND", "INTERVAL '1 02:03:04' DAY TO SECOND", "INTERVAL DAY"),
        ("BIGINT", "9007199254740993", "FLOAT"),
        ("VARCHAR(30)", "'9007199254740993'", "FLOAT"),
        ("VARCHAR(30)", "'2024-03-15 10:00:00'", "DATE"),
        ("VARCHAR(30)", "'1 02:03:04.567'", "INTERVAL DAY TO SECOND(0)"),
        ("TIMESTAMP(0) WITH TIME ZONE", "TIMESTAMP '2024-03-15 10:00:00+05:00'", "TIMESTAMP(0)"),
    ] {
        let mut db = holding_one(old, value);
        let before = db.row("SELECT c FROM t");
        db.error(&format!("ALTER TABLE t ADD c {new}"));
        assert_eq!(db.row("SELECT c FROM t"), before, "{old} to {new}");
    }
}

#[test]
fn a_new_type_is_taken_if_it_keeps_every_value() {
    for (old, value, new, expected) in [
        ("DECIMAL(8,2)", "123.45", "VARCHAR(20)", "123.45"),
        ("DATE FORMAT 'DD/MM/YYYY'", "DATE '2024-03-15'", "VARCHAR(20)", "15/03/2024"),
        ("NUMBER", "155", "INTEGER", "155"),
        ("VARCHAR(30)", "'2024-03-15'", "DATE", "2024-03-15"),
        ("VARCHAR(30)", "'0.1'", "FLOAT", "0"),
        ("VARCHAR(9)", "' 007'", "INTEGER", "7"),
        ("VARCHAR(30)", "'2024-03-15 10:00:00'", "TIMESTAMP(0)", "2024-03-15 10:00:00"),
        ("DATE", "DATE '2024-03-15'", "TIMESTAMP(0)", "2024-03-15 00:00:00"),
        ("BIGINT", "9007199254740992", "FLOAT", "9007199254740992"),
    ] {
        let mut db = holding_one(old, value);
        db.run(&format!("ALTER TABLE t ADD c {new}"));
        let value = match new {
            "FLOAT" => "CAST(c AS BIGINT)",
            "VARCHAR(20)" => "TRIM(c)",
            _ => "c",
        };
        assert_eq!(db.row(&format!("SELECT {value} FROM t")), expected, "{old} to {new}");
    }
}

#[test]
fn with_delete_removes_only_the_rows_that_the_new_partitioning_has_no_place_for() {
    let repartition = "MODIFY PRIMARY INDEX PARTITION BY CASE_N(c = 'A') WITH DELETE";
    let mut db = holding_one("VARCHAR(5)", "'a'");
    db.script("INSERT INTO t VALUES (2, 'b');\nSET transaction_mode = ansi;");
    db.script(&format!("ALTER TABLE t {repartition};\nCOMMIT;"));
    assert_eq!(db.row("SELECT * FROM t"), "1|a");

    let mut db = holding_one("VARCHAR(5)", "'b'");
    db.script("ALTER TABLE t ADD d VARCHAR(5) DEFAULT 'a';");
    db.error(&format!("ALTER TABLE t DROP c, RENAME d TO c, {repartition}"));
    db.run("CREATE TRIGGER guard BEFORE DELETE ON t FOR EACH ROW (ABORT;)");
    assert_eq!(db.code(&format!("ALTER TABLE t {repartition}")), INVALID);
    assert_eq!(db.row("SELECT * FROM t"), "1|b|a");
}

#[test]
fn rows_follow_a_new_format_that_gives_a_constant_another_value() {
    let (day, reread) = ("DATE '2024-03-15'", "ALTER TABLE t ADD c FORMAT 'YYYY-DD-MM'");
    let mut db = Db::holding(&format!(
        "CREATE TABLE t (k INTEGER, c DATE) PRIMARY INDEX (k) \
           PARTITION BY CASE_N(c < '2024-02-06', NO CASE);
         INSERT INTO t VALUES (1, {day});"
    ));
    db.run(reread);
    assert_eq!(db.row(&format!("SELECT PARTITION FROM t WHERE c = {day}")), "1");
    assert_eq!(holding_one("DATE CHECK (c > '2024-02-06')", day).code(reread), 5317);
}

#[test]
fn a_definition_holds_nothing_of_its_request_or_its_session() {
    let mut db = holding_one("VARCHAR(9)", "'a'");
    for definition in [
        "CREATE TABLE u (a INTEGER CHECK (a > :x))",
        "CREATE TABLE u (a INTEGER DEFAULT :x)",
        "CREATE TABLE u (a INTEGER) PRIMARY INDEX (a) PARTITION BY RANGE_N(a BETWEEN 1 AND :x)",
        "ALTER TABLE t ADD CHECK (k >= :x)",
        "CREATE JOIN INDEX u AS SELECT k, c FROM t WHERE k > :x",
        "CREATE JOIN INDEX u AS SELECT k, COUNT(*) n FROM t WHERE k > :x GROUP BY k",
        "CREATE VIEW u AS SELECT k FROM t WHERE k > :x",
        "CREATE TABLE u (a INTEGER CHECK (a = SESSION))",
        "CREATE TABLE u (a INTEGER) PRIMARY INDEX (a) PARTITION BY a + SIGN(SESSION)",
        "CREATE TABLE u (s VARCHAR(9)) PRIMARY INDEX (s) PARTITION BY CASE_N(s = USER, NO CASE)",
        "CREATE JOIN INDEX u AS SELECT k, c FROM t WHERE c = DATABASE",
    ] {
        db.run(&format!("REPLACE MACRO m (x INTEGER) AS ({definition};)"));
        assert!(db.0.execute("EXEC m (1)").error().is_some(), "{definition}");
    }
    let with_marker = "CREATE TABLE u (a INTEGER CHECK (a > ?))";
    assert!(db.0.execute_with(with_marker, &[1.into()]).error().is_some());
    db.run("REPLACE MACRO m (x INTEGER) AS (CREATE TABLE u AS (SELECT :x AS a) WITH DATA;)");
    db.run("EXEC m (5)");
    assert_eq!(db.row("SELECT a FROM u"), "5");
}

#[test]
fn foreign_keys_to_other_columns_are_other_keys() {
    let mut db = Db::holding(
        "CREATE TABLE p (x INTEGER NOT NULL UNIQUE, y INTEGER NOT NULL UNIQUE);
         CREATE TABLE c (a INTEGER REFERENCES p (x));
         INSERT INTO p VALUES (1, 2);
         INSERT INTO c VALUES (1);",
    );
    assert_eq!(db.code("ALTER TABLE c ADD FOREIGN KEY (a) REFERENCES p (y)"), NO_PARENT);
    assert_eq!(db.code("ALTER TABLE c DROP FOREIGN KEY (a) REFERENCES p (y)"), INVALID);
    assert_eq!(db.code("INSERT INTO c VALUES (99)"), NO_PARENT);
}

#[test]
fn a_new_case_rule_parts_no_row_from_its_parent() {
    for table in ["p", "c"] {
        let mut db = Db::holding(
            "CREATE TABLE p (s VARCHAR(3) NOT NULL PRIMARY KEY);
             CREATE TABLE c (s VARCHAR(3) REFERENCES p (s));
             INSERT INTO p VALUES ('A');
             INSERT INTO c VALUES ('a');",
        );
        assert_eq!(db.code(&format!("ALTER TABLE {table} ADD s CASESPECIFIC")), NO_PARENT);
    }
}

#[test]
fn an_altered_error_table_is_still_its_tables() {
    let mut db = holding_one("INTEGER", "1");
    db.script("CREATE ERROR TABLE FOR t;\nALTER TABLE ET_t, DATABLOCKSIZE = 32 KBYTES;");
    db.run("DROP ERROR TABLE FOR t");
    assert_eq!(db.code("SELECT * FROM ET_t"), 3807);
}

#[test]
fn a_copy_with_data_goes_on_from_the_originals_identity() {
    let mut db = Db::holding(
        "CREATE TABLE t (id INTEGER GENERATED ALWAYS AS IDENTITY, v INTEGER);
         INSERT INTO t (v) VALUES (1), (2);
         CREATE TABLE u AS t WITH DATA;
         INSERT INTO u (v) VALUES (3);",
    );
    assert_eq!(db.rows("SELECT id FROM u ORDER BY 1"), ["1", "2", "3"]);
}

#[test]
fn a_drop_takes_only_what_it_names() {
    let mut db = holding_one("INTEGER", "1");
    db.script(
        "CREATE VIEW v AS SELECT * FROM t;
         CREATE DATABASE yard AS PERM = 1e7;
         CREATE TABLE yard.t AS t WITH NO DATA;
         CREATE INDEX ix (c) ON t;
         CREATE INDEX ix (c) ON yard.t;
         COLLECT STATISTICS COLUMN (c) ON t;",
    );
    assert_eq!(db.code("DROP TEMPORARY TABLE t"), INVALID);
    db.error("DROP TEMPORARY VIEW v");
    db.error("DROP SUMMARY STATISTICS ON t");
    db.run("DROP INDEX yard.ix");
    assert_eq!(db.row("SELECT DatabaseName FROM DBC.IndicesV WHERE IndexName = 'ix'"), "ampsim");
    assert_eq!(db.row("SELECT * FROM v"), "1|1");
    db.script(
        "DROP TABLE t, t;
         DROP FUNCTION IF EXISTS f (INTEGER);
         ALTER TABLE IF EXISTS t RENAME TO u;",
    );
}

#[test]
fn the_calendar_takes_no_statistics_and_a_comment_is_read_without_a_write() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.ampsim");
    let mut db = Db(System::open(&path, Config::default()).unwrap().session());
    db.script("CREATE TABLE t (k INTEGER);\nCOMMENT ON TABLE t IS 'kept';");
    for statement in ["COLLECT STATISTICS COLUMN (day_of_week) ON", "DROP STATISTICS ON", "ANALYZE"]
    {
        assert_eq!(db.code(&format!("{statement} Sys_Calendar.CALENDAR")), 3523);
    }
    drop(db);
    let mut db = Db(System::open_read_only(&path, Config::default()).unwrap().session());
    db.run("BT");
    assert_eq!(db.row("COMMENT ON TABLE t"), "kept");
    assert_eq!(db.row("SELECT COUNT(*) FROM t"), "0");
}

#[test]
fn rows_that_leave_their_partitions_are_saved_as_an_insert_would_save_them() {
    let mut db = Db::holding(
        "SET TIME ZONE 9;
         CREATE TABLE t (k INTEGER, c TIMESTAMP(0)) PRIMARY INDEX (k) \
           PARTITION BY RANGE_N(k BETWEEN 1 AND 9 EACH 1);
         CREATE TABLE saved (k INTEGER, c DATE);
         INSERT INTO t VALUES (1, TIMESTAMP '2020-01-02 03:00:00');
         ALTER TABLE t MODIFY PRIMARY INDEX DROP RANGE BETWEEN 1 AND 1 EACH 1 WITH INSERT INTO saved;",
    );
    assert_eq!(db.row("SELECT c FROM saved"), "2020-01-02");
}
