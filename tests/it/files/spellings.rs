//! Numbers and dates as people write them, and the types that are inferred.

use super::{loaded, loaded_into};

#[test]
fn each_column_gets_the_type_that_holds_all_its_values() {
    let file = "i,b,d,f,zip,yes,born,clock,seen,zoned,nothing
1,2147483648,1.5,1e3,007,true,2024-02-29,23:59:59,2024-02-29T01:02:03.5,2024-02-29 01:02:03+02:00,
-2147483648,1,-20.25,2,12,FALSE,0001-01-01,1:02 PM,2024-03-01 00:00:00,2024-02-29 01:02:03Z,\n";
    let reports = loaded(file, "");
    let types = "i INTEGER,b BIGINT,d DECIMAL(18,2),f FLOAT,zip VARCHAR(32),yes BOOLEAN,born \
        DATE,clock TIME(0),\
                 seen TIMESTAMP(6),zoned TIMESTAMP(0) WITH TIME ZONE,nothing VARCHAR(32)";
    assert_eq!(reports.columns().join(","), types);
    let rows = [
        "-2147483648|1|-20.25|2.0|12|false|0001-01-01|13:02:00|2024-03-01 \
         00:00:00.000000|2024-02-29 01:02:03+00:00|?",
        "1|2147483648|1.50|1000.0|007|true|2024-02-29|23:59:59|2024-02-29 \
         01:02:03.500000|2024-02-29 01:02:03+02:00|?",
    ];
    assert_eq!(reports.rows(), rows);
}

#[test]
fn common_spellings_of_a_date_are_read() {
    let days = "2025-04-13|2025/4/13|13/04/2025|4/13/2025|13.04.2025|13-Apr-2025|13 april \
        2025|April 13, 2025|\
                Sun, 13th Apr 2025|2025-04-13 00:00:00|20250413";
    for day in days.split('|') {
        let reports = loaded_into("id INTEGER, d DATE", format!("id;d\n1;{day}\n"), "");
        assert_eq!(reports.rows(), ["1|2025-04-13"], "{day}");
    }
}

#[test]
fn a_date_with_two_readings_needs_an_option_or_another_row() {
    let file = "id,d\n1,2025-01-01\n2,03/04/2025\n";
    let words = ["f.csv, line 3", "column d", "'03/04/2025'", "DATES DMY"];
    loaded(file, "").refuses(&words);
    loaded_into("id INTEGER, d DATE", file, "REJECTS 5").refuses(&words);
    assert_eq!(loaded(file, "DATES DMY").rows()[1], "2|2025-04-03");
    assert_eq!(loaded(file, "DATES MDY").rows()[1], "2|2025-03-04");
    assert_eq!(loaded(format!("{file}3,04/13/2025\n"), "").rows()[1], "2|2025-03-04");
    assert_eq!(
        loaded_into("id INT, d DATE", format!("{file}3,13/04/2025\n"), "").rows()[1],
        "2|2025-04-03"
    );
    assert_eq!(
        loaded_into("id INT, d DATE FORMAT 'DD/MM/YYYY'", file, "").rows()[1],
        "2|2025-04-03"
    );
    loaded("id,d\n1,13/04/25\n", "").refuses(&["two digits", "DATES"]);
    assert_eq!(loaded("id,d\n1,13/04/25\n", "DATES DMY").rows(), ["1|2025-04-13"]);
}

#[test]
fn a_number_with_two_readings_needs_an_option_or_another_row() {
    let file = "id;n\n1;1,234\n";
    let words = ["f.csv, line 2", "column n", "'1,234'", "DECIMAL ','"];
    loaded(file, "").refuses(&words);
    loaded_into("id INTEGER, n DECIMAL(9,3)", file, "").refuses(&words);
    assert_eq!(loaded(file, "DECIMAL ','").rows(), ["1|1.234"]);
    assert_eq!(loaded(file, "DECIMAL '.'").rows(), ["1|1234"]);
    assert_eq!(loaded(format!("{file}2;1.000,5\n"), "").rows(), ["1|1.234", "2|1000.500"]);
    assert_eq!(loaded(format!("{file}2;1,000.5\n"), "").rows(), ["1|1234.0", "2|1000.5"]);
    // Beside decimal commas, a point may part thousands.
    loaded("a;n\n0,5;1.234\n", "").refuses(&["column n", "'1.234'", "DECIMAL"]);
    assert_eq!(loaded("a;n\n0.5;1.234\n", "").rows(), ["0.5|1.234"]);
}

#[test]
fn a_word_among_numbers_is_pointed_out() {
    let file = "id,n\n1,5\n2,NA\n3,7\n";
    loaded(file, "").ran.complains("Column n is text, since line 3 has 'NA'");
    let reports = loaded(file, "NULL 'NA'");
    assert_eq!(reports.rows(), ["1|5", "2|?", "3|7"]);
    assert_eq!(reports.columns()[1], "n INTEGER");
}

#[test]
fn nothing_is_cut_to_fit() {
    for (ty, value) in [
        ("INTEGER", "1.5"),
        ("BYTEINT", "128"),
        ("DECIMAL(3,1)", "100"),
        ("FLOAT", "inf"),
        ("VARCHAR(2)", "abc"),
        ("VARCHAR(2) CHARACTER SET LATIN", "Ж"),
        ("VARBYTE(1)", "0A0B"),
        ("DATE", "2025-02-29"),
        ("DATE", "2025-02-28 10:00:00"),
    ] {
        let reports = loaded_into(&format!("id INTEGER, v {ty}"), format!("id,v\n1,{value}\n"), "");
        reports.refuses(&[&format!("f.csv, line 2, column v, value '{value}'")]);
    }
}
