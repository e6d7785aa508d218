//! GRANT and REVOKE, which are listed in the dictionary and never enforced.

use ampsim::Config;

use crate::support::Db;

fn library() -> Db {
    let mut db = Db::with(Config::default().amps(2).threads(1).strict(true));
    db.script(
        "CREATE TABLE book (id INTEGER, pages INTEGER);
        CREATE VIEW thick AS SELECT id FROM book WHERE pages > 500;",
    );
    db
}

fn rights(db: &mut Db) -> Vec<String> {
    db.rows(
        "SELECT TableName, UserName, AccessRight, GrantAuthority FROM DBC.AllRightsV
        ORDER BY 1, 2, 3",
    )
}

#[test]
fn a_privilege_is_listed_once_until_it_is_revoked() {
    let mut db = library();
    db.script(
        "GRANT SELECT, INSERT ON book TO ann, bob;
        grant select on \"ampsim\".\"book\" to ANN WITH GRANT OPTION;
        REVOKE INSERT, DELETE ON TABLE book FROM ROLE bob;",
    );
    assert_eq!(rights(&mut db), ["book|ann|I|N", "book|ann|R|Y", "book|bob|R|N"]);
    db.script("REVOKE GRANT OPTION FOR SELECT ON book FROM ann;\nREVOKE ALL ON book FROM bob");
    assert_eq!(rights(&mut db), ["book|ann|I|N", "book|ann|R|N"]);
    assert_eq!(db.row("SELECT COUNT(*) FROM DBC.AllRoleRightsV"), "0");
}

#[test]
fn each_kind_of_object_has_its_own_privileges() {
    let mut db = library();
    db.script(
        "CREATE MACRO shelve AS (SELECT 1;);
        CREATE FUNCTION twice (n INTEGER) RETURNS INTEGER LANGUAGE SQL CONTAINS SQL
            SPECIFIC twice_int COLLATION INVOKER INLINE TYPE 1 RETURN 2 * n;
        GRANT EXECUTE ON shelve TO ann;
        GRANT EXECUTE FUNCTION ON twice TO ann;
        GRANT ALL BUT INSERT, UPDATE, DELETE, SHOW ON thick TO ann;",
    );
    let expected = ["shelve|ann|E|N", "thick|ann|DV|N", "thick|ann|R|N", "twice_int|ann|EF|N"];
    assert_eq!(rights(&mut db), expected);
}

#[test]
fn privileges_follow_their_object() {
    let mut db = library();
    db.script(
        "GRANT SELECT ON book TO ann;
        GRANT SELECT ON thick TO bob;
        REPLACE VIEW thick AS SELECT id FROM book;
        ALTER TABLE book ADD shelf INTEGER;
        CREATE TABLE spare AS book WITH NO DATA;
        RENAME TABLE book TO volume;
        BT;
        REVOKE SELECT ON thick FROM bob;",
    );
    assert_eq!(db.code("ABORT"), 3514);
    assert_eq!(rights(&mut db), ["thick|bob|R|N", "volume|ann|R|N"]);
    db.script("DROP TABLE volume;\nCREATE TABLE volume (id INTEGER)");
    assert_eq!(rights(&mut db), ["thick|bob|R|N"]);
}

#[test]
fn what_is_not_kept_says_so() {
    let mut db = library();
    for sql in [
        "GRANT SELECT ON ampsim TO ann",
        "GRANT UPDATE (pages) ON book TO ann",
        "GRANT SELECT ON DBC.TablesV TO ann",
        "GRANT LOGON ON ALL TO ann WITH NULL PASSWORD",
        "GRANT readers TO ann WITH ADMIN OPTION",
    ] {
        assert!(db.run(sql).notices()[0].to_string().contains("no effect"), "{sql}");
    }
    assert!(rights(&mut db).is_empty());
    assert_eq!(db.code("GRANT SELECT ON magazine TO ann"), 3807);
    db.script("SET strict = off;\nGRANT SELECT ON magazine TO ann");
}

#[test]
fn a_dropped_user_loses_its_privileges() {
    let mut db = library();
    db.script(
        "CREATE USER ann AS PERM = 0, PASSWORD = secret;
        GRANT SELECT ON book TO ANN, bob;
        GRANT SELECT ON thick TO ann;
        DROP USER ann;",
    );
    assert_eq!(rights(&mut db), ["book|bob|R|N"]);
}
