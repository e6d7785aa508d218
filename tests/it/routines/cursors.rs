//! Cursors, result sets and dynamic SQL.

use super::{define, failure, result, store};

const IDS: &str = "DECLARE v INT; DECLARE c SCROLL CURSOR FOR SELECT id FROM bin ORDER BY 1;";

#[test]
fn a_cursor_is_open_from_open_to_close_or_the_end_of_its_transaction() {
    let db = &mut store();
    let next = "FETCH c INTO v; SET r = r || TRIM(v);";
    let read = format!(
        "{IDS} OPEN c; SET r = TRIM(ACTIVITY_COUNT); DELETE bin WHERE id = 2; {next} {next}
        FETCH FIRST FROM c INTO v; SET r = r || TRIM(v); CLOSE c; OPEN c; {next} {next}"
    );
    assert_eq!(result(db, &read), "412113");
    assert_eq!(result(db, &format!("{IDS} OPEN c; BT; ET; {next}")), "1");
    assert_eq!(failure(db, &format!("{IDS} BT; OPEN c; ET; {next}")), 7631);
    assert_eq!(failure(db, &format!("{IDS} {next}")), 7631);
    assert_eq!(failure(db, &format!("{IDS} OPEN c; OPEN c;")), 7610);
    assert_eq!(failure(db, &format!("{IDS} OPEN c; FETCH c INTO v, r;")), 3812);
}

#[test]
fn where_current_of_changes_one_row_among_equals_on_one_amp() {
    let db = &mut store();
    db.run("INSERT INTO note SELECT NULLIF(n MOD 2, 0), 'x' FROM generate_series(1, 6) AS g (n)");
    define(
        db,
        "DECLARE i INT DEFAULT 0;
        FOR x AS c CURSOR FOR SELECT txt FROM note ORDER BY n DO SET i = i + 1;
          IF i MOD 3 = 0 THEN DELETE FROM note WHERE CURRENT OF c;
          ELSE UPDATE note SET txt = x.txt || TRIM(i) WHERE CURRENT OF c; END IF;
        END FOR;",
    );
    db.run("CALL p(r)");
    assert_eq!(
        db.rows("SELECT ZEROIFNULL(n), txt FROM note ORDER BY 2"),
        ["0|x1", "0|x2", "1|x4", "1|x5"]
    );
    define(
        db,
        "FOR b AS c CURSOR FOR SELECT qty FROM bin WHERE id = 3 DO UPDATE bin SET qty = 0 WHERE \
         CURRENT OF c; END FOR;",
    );
    assert_eq!(db.run("CALL p(r)").amps(), 1);
    assert_eq!(failure(db, &format!("{IDS} OPEN c; DELETE bin WHERE CURRENT OF c;")), 7631);
    assert_eq!(
        failure(db, &format!("{IDS} OPEN c; FETCH c INTO v; DELETE note WHERE CURRENT OF c;")),
        5568
    );
}

#[test]
fn result_sets_follow_the_out_values_in_the_order_of_opening() {
    let db = &mut store();
    db.run(
        "CREATE PROCEDURE deep () DYNAMIC RESULT SETS 2 BEGIN
        DECLARE a CURSOR WITH RETURN ONLY TO CLIENT FOR SELECT 7; DECLARE b CURSOR WITH RETURN \
        FOR SELECT 8;
        OPEN a; OPEN b; END",
    );
    db.run(
        "CREATE PROCEDURE q (OUT v INT) DYNAMIC RESULT SETS 3 BEGIN
        DECLARE a CURSOR WITH RETURN FOR SELECT id FROM bin ORDER BY 1 DESC;
        DECLARE b CURSOR WITH RETURN ONLY FOR s;
        DECLARE shut CURSOR WITH RETURN FOR SELECT 0;
        PREPARE s FROM 'SELECT qty FROM bin WHERE id < ? ORDER BY 1';
        OPEN b USING 3; CALL deep(); OPEN a; FETCH a INTO v; OPEN shut; CLOSE shut; END",
    );
    let outcome = db.run("CALL q(v)");
    let column = |response: &ampsim::Response| {
        response.rows().map(|row| row[0].to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        outcome.responses().iter().map(column).collect::<Vec<_>>(),
        ["4", "10 20", "7", "3 2 1"]
    );
}

#[test]
fn dynamic_sql_takes_values_by_using_and_sees_no_variable() {
    let db = &mut store();
    let prepared = "DECLARE d DECIMAL(4,2) DEFAULT 1.50; DECLARE t VARCHAR(9) DEFAULT 'it''s';
        PREPARE s FROM 'INSERT INTO note VALUES (2 * ?, ?)'; EXECUTE s USING d, t;
        EXECUTE IMMEDIATE 'UPDATE bin SET qty = 1'; SET r = TRIM(ACTIVITY_COUNT);";
    assert_eq!((result(db, prepared), db.row("SELECT * FROM note")), ("4".into(), "3|it's".into()));
    assert_eq!(failure(db, "CALL DBC.SysExecSQL('DELETE note WHERE txt = r');"), 5628);
    assert_eq!(failure(db, "CALL DBC.SysExecSQL('SELECT 1');"), 5568);
    assert_eq!(failure(db, "PREPARE s FROM 'DELETE note'; DEALLOCATE PREPARE s; EXECUTE s;"), 9953);
    define(db, "\nCALL DBC.SysExecSQL('DROP ' || 'TABEL note');");
    let error = db.error("CALL p(r)");
    assert_eq!(error.hint(), Some("At line 2 of ampsim.p. The dynamic SQL is: DROP TABEL note"));
}

#[test]
fn a_loop_follows_a_table_whose_columns_change_type() {
    let contents = "FOR b AS SELECT id FROM bin WHERE id < 3 ORDER BY 1 DO
        EXECUTE IMMEDIATE 'CREATE TABLE t AS (SELECT ' || CASE b.id WHEN 1 THEN '5' ELSE '2.5' \
        END || ' AS x) WITH DATA';
        FOR t AS SELECT x FROM t DO SET r = r || ' ' || TRIM(t.x * 2); END FOR;
        DROP TABLE t; END FOR;";
    assert_eq!(result(&mut store(), contents), " 10 5.0");
}

#[test]
fn a_change_through_a_cursor_fails_once_its_row_has_moved() {
    let mut db = store();
    db.run(
        "CREATE PROCEDURE twice () BEGIN FOR r AS c CURSOR FOR SELECT id FROM bin WHERE id = 1 DO
           UPDATE bin SET id = 9 WHERE CURRENT OF c; UPDATE bin SET qty = 0 WHERE CURRENT OF c;
         END FOR; END",
    );
    assert!(db.error("CALL twice ()").message().contains("moved"));
}

#[test]
fn the_values_of_dynamic_sql_keep_their_types() {
    let mut db = store();
    db.run(
        "CREATE PROCEDURE larger (x DECIMAL(5,2), y DECIMAL(5,2), OUT r DECIMAL(5,2)) BEGIN
           DECLARE s VARCHAR(99) DEFAULT 'SELECT GREATEST(?, ?)'; DECLARE c CURSOR FOR q;
           PREPARE q FROM s; OPEN c USING x, y; FETCH c INTO r; END",
    );
    assert_eq!(db.row("CALL larger (9.5, 10.5, r)"), "10.50");
    db.run("CREATE TABLE visit (at_time TIMESTAMP(0), on_day DATE FORMAT 'YYYY-DD-MM')");
    db.run(
        "CREATE PROCEDURE log_visit (t TIMESTAMP(0), d DATE) BEGIN
           DECLARE s VARCHAR(99) DEFAULT 'INSERT INTO visit VALUES (?, ?)';
           PREPARE q FROM s; EXECUTE q USING t, d; END",
    );
    db.run("SET TIME ZONE 5");
    db.run("CALL log_visit (TIMESTAMP '2024-02-06 12:00:00', DATE '2024-02-06')");
    assert_eq!(db.row("SELECT * FROM visit"), "2024-02-06 12:00:00|2024-02-06");
}
