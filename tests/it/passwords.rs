//! A password given through the library is kept nowhere. `front` has the tests of scripts.

use crate::support::Db;

#[test]
fn a_password_is_in_no_error_log_or_definition() {
    let mut db = Db::new(2);
    let mut seen = String::new();
    for (sql, fails) in [
        ("CREATE USER ann AS PERM = 0, PASSWORD = swordfish", false),
        ("MODIFY USER ann AS PASSWORD = \"a swordfish; é\"", false),
        ("MODIFY USER ann AS PASSWORD = a swordfish", true),
        ("MODIFY USER ann AS PASSWORD = a'swordfish", true),
        ("CREATE AUTHORIZATION lake USER 'ann' PASSWORD 'swordfish'", true),
        (".LOGON ann,swordfish", true),
        ("CREATE MACRO hire AS (CREATE USER bob AS PERM = 0, PASSWORD = swordfish;)", false),
        ("EXEC hire", false),
    ] {
        let outcome = db.0.execute(sql);
        assert_eq!(outcome.error().is_some(), fails, "{sql}: {:?}", outcome.error());
        seen += &format!("{:?}", outcome.error());
    }
    for sql in ["SHOW MACRO hire", "SELECT * FROM DBC.TablesV", "SELECT * FROM DBC.QryLogV"] {
        seen += &db.rows(sql).concat();
    }
    assert!(seen.contains("PASSWORD = *********;") && !seen.contains("swordfish"), "{seen}");
}

#[test]
fn a_column_called_password_holds_its_data() {
    let mut db = Db::new(2);
    db.script(
        "CREATE TABLE profile (id INTEGER, password VARCHAR(40));
         INSERT INTO profile VALUES (1, 'CREATE USER u AS PASSWORD = a'), (2, 'old');
         UPDATE profile SET password = 'new' WHERE password = 'old';",
    );
    let rows = db.rows("SELECT password FROM profile ORDER BY id");
    assert_eq!(rows, ["CREATE USER u AS PASSWORD = a", "new"]);
}
