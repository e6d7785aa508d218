//! Foreign keys, on every statement that can break one. No batch size or AMP count may change a
//! verdict.

use crate::support::Db;

const VIOLATION: u16 = 2700;

/// Parents 1 to 9, and the children 1, 2 and 3 of parents 1, 1 and none.
fn on_families(test: impl Fn(&mut Db)) {
    for (amps, batch_size) in [(1, 1), (3, 2), (7, 1024)] {
        let mut db = Db::new(amps);
        db.script(&format!(
            "SET bnl_batch_size = {batch_size};
             CREATE TABLE parent (id INTEGER NOT NULL PRIMARY KEY, note INTEGER);
             CREATE TABLE child (id INTEGER NOT NULL PRIMARY KEY, parent INTEGER REFERENCES parent);
             INSERT INTO parent SELECT g, 0 FROM generate_series(1, 9) g;
             INSERT INTO child VALUES (1, 1), (2, 1), (3, NULL)"
        ));
        test(&mut db);
    }
}

#[test]
fn a_child_needs_its_parent_however_it_is_written() {
    on_families(|db| {
        db.check_errors(&[
            ("INSERT INTO child VALUES (4, 10)", VIOLATION),
            ("INSERT INTO child SELECT 100 + g, g FROM generate_series(1, 10) g", VIOLATION),
            ("UPDATE child SET parent = parent + 9", VIOLATION),
            (
                "UPDATE child SET parent = 1 WHERE id = 4 ELSE INSERT INTO child VALUES (4, 10)",
                VIOLATION,
            ),
            (
                "MERGE INTO child USING VALUES (3, 10) s (id, p) ON child.id = s.id
                 WHEN MATCHED THEN UPDATE SET parent = s.p",
                VIOLATION,
            ),
        ]);
        db.check(&[("SELECT * FROM child ORDER BY id", "1|1; 2|1; 3|NULL")]);
        assert_eq!(
            db.run("INSERT INTO child SELECT 100 + g, g FROM generate_series(1, 9) g")
                .activity_count(),
            9
        );
    });
}

#[test]
fn a_parent_stays_while_it_has_children() {
    on_families(|db| {
        db.check_errors(&[
            ("DELETE FROM parent WHERE id = 1", VIOLATION),
            ("DELETE parent ALL", VIOLATION),
            ("TRUNCATE parent", VIOLATION),
            ("UPDATE parent SET id = id + 1", VIOLATION),
            (
                "MERGE INTO parent USING child c ON parent.id = c.id WHEN MATCHED THEN DELETE",
                VIOLATION,
            ),
        ]);
        db.error("DROP TABLE parent");
        // Reversing the keys leaves a parent 1.
        db.script(
            "UPDATE parent SET note = 1;\nUPDATE parent SET id = 10 - id;\nDELETE parent \
            WHERE id > 1",
        );
        db.script("DELETE child WHERE parent = 1;\nDELETE parent");
        assert_eq!(db.row("SELECT COUNT(*) FROM parent"), "0");
    });
}

#[test]
fn a_violation_undoes_the_transaction_and_cascade_drops_only_the_key() {
    on_families(|db| {
        db.script("BT;\nINSERT INTO parent VALUES (10, 0);\nINSERT INTO child VALUES (4, 10)");
        assert_eq!(db.code("INSERT INTO child VALUES (5, 11)"), VIOLATION);
        db.check(&[("SELECT MAX(id) FROM parent", "9"), ("SELECT MAX(id) FROM child", "3")]);
        db.script("DROP TABLE parent CASCADE;\nINSERT INTO child VALUES (5, 11)");
        assert_eq!(db.row("SELECT COUNT(*) FROM child"), "4");
    });
}

#[test]
fn a_table_may_refer_to_rows_of_the_same_statement() {
    let mut db = Db::holding(
        "CREATE TABLE staff (id INTEGER NOT NULL PRIMARY KEY, boss INTEGER REFERENCES staff (id));
         INSERT INTO staff VALUES (1, 2), (2, 3), (3, 3)",
    );
    assert_eq!(db.code("DELETE staff WHERE id = 2"), VIOLATION);
    assert_eq!(db.run("DELETE staff WHERE id <= 2").activity_count(), 2);
    assert_eq!(db.run("DELETE staff").activity_count(), 1);
}

#[test]
fn a_key_of_two_columns_is_matched_by_name_and_passes_with_any_null() {
    let mut db = Db::holding(
        "CREATE TABLE p (n INTEGER, a INTEGER NOT NULL, b VARCHAR(5) NOT NULL, UNIQUE (a, b)) \
         PRIMARY INDEX (n);
         CREATE TABLE c (x VARCHAR(5), y INTEGER, FOREIGN KEY (x, y) REFERENCES p (b, a));
         INSERT INTO p VALUES (0, 1, 'one'), (0, 2, 'two');
         INSERT INTO c VALUES ('ONE ', 1), ('ten', NULL), (NULL, 10)",
    );
    db.check_errors(&[
        ("INSERT INTO c VALUES ('one', 2)", VIOLATION),
        ("DELETE p WHERE a = 1", VIOLATION),
    ]);
    assert_eq!(db.run("DELETE p WHERE a = 2").activity_count(), 1);
}

#[test]
fn a_wider_key_never_wraps_onto_a_parent() {
    for batches in ["on", "off"] {
        let mut db = Db::holding(&format!(
            "SET fk_batch_casts = {batches};
             CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY);
             CREATE TABLE c (id BIGINT REFERENCES p);
             INSERT INTO p VALUES (1);
             INSERT INTO c VALUES (1)"
        ));
        let wrapped = format!("INSERT INTO c VALUES ({})", (1_i64 << 32) + 1);
        db.check_errors(&[(&wrapped, VIOLATION), ("DELETE p", VIOLATION)]);
    }
}

#[test]
fn a_key_added_later_checks_the_old_rows_unless_told_not_to() {
    let mut db = Db::holding(
        "CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY, code INTEGER);
         CREATE TABLE c (id INTEGER);
         INSERT INTO c VALUES (1)",
    );
    assert_eq!(db.code("ALTER TABLE c ADD FOREIGN KEY (id) REFERENCES p (id)"), VIOLATION);
    db.script(
        "ALTER TABLE c ADD FOREIGN KEY (id) REFERENCES WITH NO CHECK OPTION p (code);
         INSERT INTO c VALUES (2);
         ALTER TABLE c DROP FOREIGN KEY (id) REFERENCES p (code);
         INSERT INTO p VALUES (1, 0), (2, 0);
         ALTER TABLE c ADD CONSTRAINT owner FOREIGN KEY (id) REFERENCES p",
    );
    assert_eq!(db.code("INSERT INTO c VALUES (3)"), VIOLATION);
    db.check(&[(
        "SELECT ChildTable, ParentTable, IndexName FROM DBC.All_RI_ChildrenV",
        "c|p|owner",
    )]);
    db.script("ALTER TABLE c DROP CONSTRAINT owner;\nINSERT INTO c VALUES (3)");
}
