//! TD_UNPIVOT and the functions that split text.

use crate::support::Db;

#[test]
fn td_unpivot_takes_groups_of_columns() {
    let mut db = Db::new(2);
    db.script(
        "CREATE TABLE q (id INT, a1 INT, b1 INT, a2 INT, b2 INT);\nINS q (7, 1, NULL, NULL, NULL)",
    );
    let call = |list: &str| {
        format!(
            "SEL id, k, a FROM TD_UNPIVOT (ON q USING VALUE_COLUMNS('a', 'b') UNPIVOT_COLUMN('k') \
             COLUMN_LIST({list})) u"
        )
    };
    assert_eq!(db.rows(&call("'a1, b1', 'a2, b2'")), ["7|a1_b1|1"]);
    assert!(db.error(&call("'a1', 'a2'")).to_string().contains("VALUE_COLUMNS"));
}

#[test]
fn a_long_list_is_split_in_one_read_of_its_table() {
    let mut db = Db::new(4);
    let list: Vec<String> = (1..=9000).map(|number| number.to_string()).collect();
    db.script(&format!(
        "CREATE TABLE l (id INT, items VARCHAR(64000));\nINS l (1, '{}')",
        list.join(";")
    ));
    for call in [
        "STRTOK_SPLIT_TO_TABLE(l.id, l.items, ';')",
        "REGEXP_SPLIT_TO_TABLE(l.id, l.items, '\\D', 'c')",
    ] {
        let sql = format!(
            "SEL COUNT(*) FROM TABLE ({call} RETURNS (id INT, n INT, item VARCHAR(9))) d WHERE \
             n = item"
        );
        assert_eq!(db.row(&sql), "9000");
        assert!(db.run(&sql).steps().count() < 5);
    }
}

#[test]
fn a_returned_column_has_its_attributes() {
    let split = |text: &str, column: &str| {
        Db::new(2).row(&format!(
            "SELECT token FROM TABLE (STRTOK_SPLIT_TO_TABLE(1, '{text}', ',') \
             RETURNS (id INTEGER, n INTEGER, token {column})) AS d"
        ))
    };
    assert_eq!(split("a", "VARCHAR(9) UPPERCASE"), "A");
    assert_eq!(split("01/02/2020", "DATE FORMAT 'DD/MM/YYYY'"), "2020-02-01");
}
