//! Rows that cannot be loaded, and rows that are dropped.

use super::{loaded, loaded_into, rows_of, with_file};

const COLUMNS: &str = "id INTEGER NOT NULL, qty INTEGER CHECK (qty > 0)";
/// Lines 3, 5, 6 and 7 are bad.
const FILE: &str = "id,qty\n1,5\n2,many\n\n,5\n4,0\n5,1,2\n6,6\n";

#[test]
fn one_bad_row_fails_the_load_and_is_placed() {
    loaded_into(COLUMNS, FILE, "")
        .refuses(&["f.csv, line 3, column qty, value 'many'", "REJECTS n"]);
    loaded_into(COLUMNS, FILE, "REJECTS 3").refuses(&[
        "f.csv, line 7",
        "3 fields, not 2",
        "more than 3 bad rows",
    ]);
}

#[test]
fn a_failed_load_leaves_no_table_behind() {
    let reports = loaded("a,b\n1,2\n3\n4\n5,6\n", "REJECTS 1");
    assert_eq!(reports.last()["error"]["code"], 3807);
    let script =
        "CREATE TABLE t (a INTEGER);\n.LOAD t FROM 'f.csv' REJECTS 1\nSELECT * FROM t_errors;";
    assert_eq!(with_file("a\nx\ny\n", script).last()["error"]["code"], 3807);
}

#[test]
fn rejects_go_to_the_error_table() {
    let script = format!(
        "CREATE TABLE t ({COLUMNS});\n.LOAD t FROM 'f.csv' REJECTS 4\nSELECT * FROM t ORDER BY 1;
        SELECT file_name, line_number, column_name, column_value, error_code, row_text FROM \
        t_errors ORDER BY 2;"
    );
    let reports = with_file(FILE, &script);
    assert_eq!(rows_of(&reports.records[2]), ["1|5", "6|6"]);
    let errors = [
        "f.csv|3|qty|many|2621|2,many",
        "f.csv|5|id|?|3604|,5",
        "f.csv|6|qty|0|5317|4,0",
        "f.csv|7|?|?|9907|5,1,2",
    ];
    assert_eq!(reports.rows(), errors);
    assert_eq!(reports.records[1]["activity_count"], 2);
    reports.ran.complains("Set 4 bad rows aside in t_errors");
}

#[test]
fn the_error_table_can_be_named_and_grows() {
    let load = ".LOAD t FROM 'f.csv' REJECTS 9 INTO bad";
    let script = format!("CREATE TABLE t ({COLUMNS});\n{load}\n{load}\nSELECT COUNT(*) FROM bad;");
    assert_eq!(with_file(FILE, &script).rows(), ["8"]);
    loaded_into(COLUMNS, FILE, "REJECTS 9 INTO t").refuses(&["not an error table"]);
}

#[test]
fn duplicate_rows_are_dropped_by_a_set_table_and_reported() {
    let file = "a,b\n1,x\n1,x\n1,y\n1,x\n";
    let reports = loaded_into("a INTEGER, b CHAR(1)", file, "");
    assert_eq!(reports.rows().len(), 2);
    reports.ran.complains("Dropped 2 duplicate rows");
    assert_eq!(loaded(file, "").rows().len(), 4);
}

#[test]
fn a_repeated_unique_key_is_a_bad_row() {
    let (columns, file) = ("a INTEGER NOT NULL PRIMARY KEY, b CHAR(1)", "a,b\n1,x\n2,y\n1,z\n");
    loaded_into(columns, file, "").refuses(&["f.csv, line 4, column a, value '1'", "line 2"]);
    assert_eq!(loaded_into(columns, file, "REJECTS 1").rows(), ["1|x", "2|y"]);
}

#[test]
fn a_load_is_rolled_back_with_its_transaction() {
    let script = "CREATE TABLE t (a INTEGER);\nBT;\n.LOAD t FROM 'f.csv'\nROLLBACK;\nSELECT \
        COUNT(*) FROM t;";
    let reports = with_file("a\n1\n", script);
    assert_eq!(reports.records[2]["activity_count"], 1);
    assert_eq!(rows_of(reports.last()), ["0"]);
}
