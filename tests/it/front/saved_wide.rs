//! A file of format version 2 with every kind of object, type and option opens whole. It holds what
//! `tests/saved/version-2-wide.sql` makes.

use std::io::Read;

use serde_json::{Value, json};

use super::Folder;
use super::saved::{DB, rows};

const SCRIPT: &str = include_str!("../../saved/version-2-wide.sql");

fn with_file() -> Folder {
    let mut file = Vec::new();
    let packed = include_bytes!("../../saved/version-2-wide.ampsim.gz");
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut file).unwrap();
    Folder::new().with("db", file)
}

#[test]
fn every_type_has_its_value() {
    let found = rows(&with_file().run("SELECT * FROM zoo.kinds ORDER BY a", DB));
    let expected = r#"[-8, 300, 70000, 9007199254740993, "1234567890123456789012345678901234.5678",
        "1.5", "12.25", "0.125", 0.5, "ab ", "Żubr", "long", "longer", "0100", "00FF", "CAFE",
        "2024-02-29", "23:59:58.25", "08:00:00-05:00", "1999-12-31 23:59:59.125",
        "2026-06-01 12:00:00+02:00", "1-02", "100 04:05:06.5", "('2026-01-01', '9999-12-31')",
        "('09:00:00', '17:00:00')", "('2026-01-01 00:00:00+01:00', '2026-01-02 00:00:00+01:00')",
        "{\"legs\": [2, 4]}", true, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]"#;
    let expected: Vec<Value> = serde_json::from_str(expected).unwrap();
    assert_eq!(found, [json!([vec![Value::Null; expected.len()], expected])]);
}

#[test]
fn every_object_still_works() {
    // Pen 1 has had eight meals, two each of 1 to 4 kilos. The five pens have tickets 10 to 50.
    let cases = [
        ("DATABASE zoo", json!([])),
        ("SELECT HASHAMP() + 1, COUNT(*), SUM(id) FROM rescued", json!([[4, 40, 820]])),
        ("SELECT COUNT(*), MAX(id) FROM visit", json!([[20, 20]])),
        ("SELECT SUM(seen) FROM sighting WHERE pen_id = 1", json!([[25]])),
        ("SELECT SUM(n) FROM countdown", json!([[15]])),
        ("EXEC meals_of", json!([[8]])),
        ("SELECT grams(2), grams('3')", json!([[2000, "3000"]])),
        ("CALL weigh(1, 100, meals)", json!([[120, 8]])),
        ("CALL list_pens()", json!([[5]])),
        ("INSERT INTO feed VALUES (1, 4)", json!([])),
        ("SELECT * FROM diary ORDER BY 1", json!([["row", 8], ["statement", 1]])),
        ("INSERT INTO pen (id, code) VALUES (6, 'last'), (7, 'anew')", json!([])),
        ("SELECT MAX(ticket), MIN(ticket) FROM pen WHERE id > 5", json!([[60, 10]])),
        ("SELECT code, area FROM small_pen WHERE id = 6", json!([["LAST", "2.5"]])),
        ("INSERT INTO meal VALUES (41, 1, DATE '2026-05-05', 4, 0)", json!([])),
        ("SELECT SUM(kilos) FROM meal WHERE pen_id = 1", json!([[24]])),
        ("SELECT id, bales FROM bad_straw WHERE ETC_ErrorCode <> 0", json!([[3, -1]])),
        ("SELECT PARTITION FROM recent ORDER BY seen", json!([[2], [1]])),
        ("SELECT CAST(born AS CHAR(8)), weight FROM old_style", json!([["99/08/07", 4]])),
        ("SELECT id FROM arrival_paused ORDER BY 1", json!([[7], [8]])),
        ("INSERT INTO exact VALUES ('NO')", json!([])),
        ("DELETE FROM modelled;\n.GENERATE modelled FRACTION 0.00002\n", json!([])),
        ("SELECT COUNT(*) FROM modelled", json!([[40]])),
    ];
    let folder = with_file();
    let script = cases.each_ref().map(|(sql, _)| *sql).join(";\n");
    let found = rows(&folder.run(&script, DB));
    assert_eq!(found.len(), cases.len());
    for ((sql, expected), found) in cases.iter().zip(&found) {
        assert_eq!(found, expected, "{sql}");
    }

    let refusals = [
        ("SELECT * FROM zoo.arrival", 2652),
        ("INSERT INTO zoo.exact VALUES ('no')", 5317),
        ("INSERT INTO zoo.meal VALUES (42, 9, DATE '2026-05-05', 1, 0)", 2700),
        ("INSERT INTO zoo.meal VALUES (41, 1, DATE '2026-06-06', 1, 0)", 2803),
    ];
    let failed = folder.run(&refusals.map(|(sql, _)| sql).join(";\n"), DB).json();
    let codes: Vec<_> = failed.iter().map(|request| request["error"]["code"].clone()).collect();
    assert_eq!(codes, refusals.map(|(_, code)| json!(code)));
}

#[test]
fn definitions_statistics_and_rows_are_those_that_the_script_makes() {
    let mut look = String::from(
        "DATABASE zoo;
        SELECT * FROM DBC.DatabasesV WHERE DatabaseName IN ('zoo', 'keeper') ORDER BY 1;
        SELECT TableName, TableKind, CommentString FROM DBC.TablesV WHERE DatabaseName = 'zoo' \
            ORDER BY 1;
        SELECT TableName, ColumnName, CommentString FROM DBC.ColumnsV WHERE DatabaseName = 'zoo' \
            ORDER BY 1, 2;
        SELECT TriggerName, EnabledFlag FROM DBC.TriggersV ORDER BY 1;
        SHOW ERROR TABLE FOR straw;
        SHOW VIEW small_pen;
        SHOW MACRO meals_of;
        SHOW PROCEDURE weigh;\n",
    );
    let created = |kind: &str| -> Vec<String> {
        let name = regex::Regex::new(&format!(r"CREATE (?:[A-Z]+ )*{kind} (\w+)")).unwrap();
        name.captures_iter(SCRIPT).map(|found| found[1].to_owned()).collect()
    };
    for table in created("TABLE") {
        look += &format!("SHOW TABLE {table};\n");
    }
    for index in created("JOIN INDEX") {
        look += &format!("SHOW JOIN INDEX {index};\n");
    }
    for table in ["meal", "kinds", "pen_meal", "planned"] {
        look += &format!("SHOW STATISTICS VALUES ON {table};\n");
    }
    for table in ["pen", "meal", "visit", "sighting", "ordered_key"] {
        look += &format!("SELECT * FROM {table} ORDER BY 1, 2;\n");
    }
    let reopened = rows(&with_file().run(&look, DB));

    let anew = Folder::new()
        .with("version-2-wide.fld", include_str!("../../saved/version-2-wide.fld"))
        .with("version-2-wide.txt", include_str!("../../saved/version-2-wide.txt"));
    let script = format!("{SCRIPT}.AMP UP 1\n{look}");
    // The status is that of the paused FastLoad.
    let made = anew.run(&script, &["--amps", "3", "--format", "json"]).exits(4).json();
    for (request, found) in made[made.len() - reopened.len()..].iter().zip(&reopened) {
        assert_eq!(&request["rows"], found, "{}", request["sql"]);
    }
}
