//! A load gives the file's value, or refuses the row, or says what is in doubt.

use super::{loaded, loaded_into, with_file};

fn into(ty: &str, value: &str, options: &str) -> super::Reports {
    loaded_into(&format!("id INTEGER, v {ty}"), format!("id|v\n1|{value}\n"), options)
}

#[test]
fn digits_that_do_not_fit_are_dropped_only_on_request() {
    let number = format!("0.{}6", "1".repeat(38));
    for (ty, value, rounded) in [
        ("DECIMAL(5,1)", "0.04", "0.0"),
        ("DECIMAL(5,1)", "9.96", "10.0"),
        ("DECIMAL(5,1)", "126e-2", "1.3"),
        ("DECIMAL(7,2) FORMAT '$$$9.99'", "$1.006", "1.01"),
        ("INTEGER", "-2.7", "-3"),
        ("NUMBER(5,1)", "2.26", "2.3"),
        ("NUMBER", &number, &format!("0.{}2", "1".repeat(37))),
        ("FLOAT", "9007199254740993", "9007199254740992.0"),
        ("FLOAT", "1e-400", "0.0"),
        ("TIME(1)", "01:02:03.44", "01:02:03.4"),
        ("TIMESTAMP(0)", "25.12.2021 01:02:03.4", "2021-12-25 01:02:03"),
        ("TIMESTAMP(6)", "2021-12-25T01:02:03.0000004", "2021-12-25 01:02:03.000000"),
        ("INTERVAL SECOND(2,1)", "7.01", "7.0"),
    ] {
        into(ty, value, "").refuses(&[&format!("line 2, column v, value '{value}'"), "ROUND"]);
        assert_eq!(into(ty, value, "ROUND").rows(), [format!("1|{rounded}")], "{ty}");
    }
}

#[test]
fn a_markdown_fence_is_not_taken_for_a_header() {
    loaded_into("id INTEGER", "```csv\nid\n1\n```\n", "").refuses(&["Markdown"]);
}

#[test]
fn zeros_that_do_not_fit_change_nothing() {
    for (ty, value, held) in [
        ("DECIMAL(5,1)", "2.50000", "2.5"),
        ("INTEGER", "1.2e3", "1200"),
        ("NUMBER(5,1)", "100.10", "100.1"),
        ("FLOAT", "0.10000000000000001", "0.1"),
        ("FLOAT", "1.000000000000000056e-01", "0.1"),
        ("TIMESTAMP(1)", "2021-12-25 01:02:03.400000000", "2021-12-25 01:02:03.4"),
    ] {
        assert_eq!(into(ty, value, "").rows(), [format!("1|{held}")], "{ty}");
    }
}

#[test]
fn a_point_that_may_part_thousands_is_not_guessed_at() {
    for file in ["k;n\nx;3.000\n", "k\tn\n24.12.2020\t3.000\n", "k,n\nx,3.000\ny,45\n"] {
        loaded(file, "").refuses(&["line 2", "'3.000'", "DECIMAL ','"]);
        loaded_into("k VARCHAR(10), n INTEGER", file, "").refuses(&["'3.000'", "DECIMAL ','"]);
        assert!(loaded(file, "DECIMAL ','").rows()[0].ends_with("|3000"));
    }
    assert_eq!(loaded("k,n\nx,3.125\ny,45\n", "").rows(), ["x|3.125", "y|45.000"]);
    assert_eq!(loaded("k;n\nx;3.125\ny;0.5\n", "").rows(), ["x|3.125", "y|0.500"]);
}

#[test]
fn an_accountants_minus_is_read_only_where_a_number_is_due() {
    let file = "id,n\n1,(4.50)\n2,6.25-\n3,1.00\n";
    assert_eq!(loaded_into("id INT, n DECIMAL(5,2)", file, "").rows()[..2], ["1|-4.50", "2|-6.25"]);
    let created = loaded(file, "");
    assert_eq!(created.rows()[0], "1|(4.50)");
    created.ran.complains("Column n is text, since line 2 has '(4.50)'");
}

#[test]
fn json_strings_stay_text_and_json_numbers_have_a_point() {
    let file = r#"{"v":"2.50","yes":"true","day":"2020-03-04","slashed":"25/03/2020","w":"1.10.24","n":1.250}"#;
    let reports = loaded(file, "");
    assert_eq!(reports.rows(), ["2.50|true|2020-03-04|2020-03-25|1.10.24|1.250"]);
    let types = "v VARCHAR(32),yes VARCHAR(32),day DATE,slashed DATE,w VARCHAR(32),n DECIMAL(18,3)";
    assert_eq!(reports.columns().join(","), types);
    assert_eq!(loaded(file, "DECIMAL '.'").columns()[0], "v DECIMAL(18,2)");
    let german = "{\"a\":\"0,5\",\"n\":1.250}";
    assert_eq!(loaded_into("a DECIMAL(3,1), n DECIMAL(5,2)", german, "").rows(), ["0.5|1.25"]);
}

#[test]
fn one_column_has_its_header_found_under_a_title() {
    assert_eq!(loaded("Stock in June\n\nqty\n7\n8\n", "").columns(), ["qty INTEGER"]);
    assert_eq!(loaded("# by night\ntown\nUlm\n", "").rows(), ["Ulm"]);
    assert_eq!(loaded("qty\n\n7\n8\n", "").rows(), ["7", "8"]);
    for (file, skip) in [("Stock\nqty\n7\n8\n", "SKIP 1"), ("Our shops\n\ntown\nUlm\n", "SKIP 2")] {
        with_file(file, ".LOAD t FROM 'f.csv'").ran.exits(8).complains(skip);
        assert_eq!(loaded(file, "HEADER").rows().len(), loaded(file, skip).rows().len() + 1);
    }
}

#[test]
fn a_quote_that_takes_in_rows_is_pointed_out() {
    let file = "id,size,n\n1,a,1\n2,\"wide,2\n3,7\",3\n";
    loaded(file, "").ran.exits(0).complains("f.csv, line 3: a quoted field spans lines");
    assert_eq!(loaded(file, "NO QUOTES").rows().len(), 3);
    assert!(!loaded("id,w,n\n1,\"two\nlines\",2\n", "").ran.err.contains("Warning"));
}

#[test]
fn a_bare_question_mark_is_pointed_out() {
    let file = "id,w\n1,\"?\"\n2,?\n3,?\n";
    loaded(file, "").ran.complains("f.csv, line 3 and 1 other place: a bare ?");
    let script = ".LOAD t FROM 'f.csv' NULL '?'\nSELECT COUNT(w) FROM t;";
    assert_eq!(with_file(file, script).rows(), ["1"]);
    into("INTEGER", "?", "").refuses(&["NULL '?'"]);
}

#[test]
fn an_import_does_not_take_the_rest_of_a_file_for_one_field() {
    let script = "CREATE TABLE t (w VARCHAR(20));\n.IMPORT VARTEXT ',' QUOTE '\"' FILE = f.csv
.REPEAT *\nUSING (w VARCHAR(20)) INSERT INTO t VALUES (:w);";
    with_file("a\n\"b\nc\n", script).ran.exits(8).complains("line 2: a quote is never closed");
}
