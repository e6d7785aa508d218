//! The templates of TO_CHAR, TO_NUMBER, TO_DATE and TO_TIMESTAMP.

use ampsim::Config;

use crate::support::{Db, rows_of};

/// Each expression with its value, or with `!` and its error's code. The day is 2031-08-20.
#[track_caller]
fn check(cases: impl IntoIterator<Item = (String, &'static str)>) {
    let mut db = Db::with(Config::default().amps(1).threads(1).set("clock", "2031-08-20 10:00:00"));
    let wrong = cases.into_iter().filter_map(|(expression, expected)| {
        let outcome = db.0.execute(&format!("SELECT {expression}"));
        let found = outcome
            .error()
            .map_or_else(|| rows_of(&outcome).join(""), |error| format!("!{}", error.code()));
        (found != expected).then(|| format!("{expression} gave [{found}], not [{expected}]\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

#[track_caller]
fn check_written(cases: &[(&str, &str, &'static str)]) {
    check(
        cases
            .iter()
            .map(|(value, template, text)| (format!("TO_CHAR({value}, '{template}')"), *text)),
    );
}

#[track_caller]
fn check_read(function: &str, cases: &[(&str, &str, &'static str)]) {
    check(
        cases
            .iter()
            .map(|(text, template, value)| (format!("{function}('{text}', '{template}')"), *value)),
    );
}

#[test]
fn a_number_is_written_by_each_element() {
    check_written(&[
        ("0", "999", "   0"),
        ("0", "99.99", "   .00"),
        ("0", "FM99.99", "0."),
        ("-0.3", "99.99", "  -.30"),
        ("0.3", "90.99", "  0.30"),
        ("0.3", "99", "  0"),
        ("-0.004", "0.00", " 0.00"),
        ("7", "9099", "  007"),
        ("999.5", "9,999", " 1,000"),
        ("42", "9G999D9", "    42.0"),
        ("999.5", "999", "####"),
        ("1000", "FM$999.9PR", "########"),
        ("-42.5", "$999.99", " -$42.50"),
        ("42", "L99", " $42"),
        ("42", "U99", " $42"),
        ("-42", "999C", " -42USD"),
        ("0", "B90.9", "     "),
        ("3", "B90.9", "  3.0"),
        ("42", "S999", " +42"),
        ("42", "999S", " 42+"),
        ("42", "999MI", " 42 "),
        ("-42.5", "FM999.99MI", "42.5-"),
        ("-42", "999PR", " <42>"),
        ("42", "999PR", "  42 "),
        ("4.256", "99V99", "  426"),
        ("42", "FM999.009", "42.00"),
        ("0.000996", "9.9EEEE", " 1.0E-03"),
        ("-4.25e120", "9.9EEEE", "-4.3E+120"),
        ("0", "9.9EEEE", " 0.0E+00"),
        ("254.5", "XXX", "  FF"),
        ("255", "fm0xxx", "00ff"),
        ("256", "XX", "###"),
        ("18446744073709551616", "FMXXXXXXXXXXXXXXXXXX", "10000000000000000"),
        ("1994", "RN", "        MCMXCIV"),
        ("3.6", "FMrn", "iv"),
        ("0", "RN", "###############"),
        ("-12.50", "TM", "-12.5"),
        ("1250", "TME", "1.25E+03"),
        ("1e70", "TM9", "1E+70"),
        ("99999999999999999999999999999999999999", "9.99EEEE", " 1.00E+38"),
        ("NULL", "99", "NULL"),
    ]);
}

#[test]
fn with_no_template_a_number_has_only_its_significant_digits() {
    let written = [
        ("12.500", "12.5"),
        ("-0.25", "-.25"),
        ("0.00", "0"),
        ("1200", "1200"),
        ("25e-8", ".00000025"),
    ];
    check(written.map(|(number, text)| (format!("TO_CHAR({number})"), text)));
    let read = [
        (" -1.5e2 ", "-150"),
        ("+.5", "0.5"),
        ("1,500", "NULL"),
        ("$5", "NULL"),
        ("5-", "NULL"),
        ("", "NULL"),
    ];
    check(read.map(|(text, number)| (format!("TO_NUMBER('{text}')"), number)));
}

#[test]
fn text_is_a_number_only_if_it_follows_the_template() {
    check_read(
        "TO_NUMBER",
        &[
            (" -31,400.5 ", "999,999.99", "-31400.5"),
            ("400", "999,999.99", "400"),
            ("31400", "999,999", "NULL"),
            (",400", "999,999", "NULL"),
            ("3,1400", "999,999", "NULL"),
            ("3140", "999", "NULL"),
            ("3.14", "9.9", "NULL"),
            ("3.1", "99", "NULL"),
            ("3 1", "999", "NULL"),
            ("3e1", "999", "NULL"),
            (".", "9.9", "NULL"),
            ("031", "000", "31"),
            ("31", "000", "NULL"),
            ("-$31", "$99", "-31"),
            ("31", "L99", "NULL"),
            ("USD31", "C99", "31"),
            ("31-", "99MI", "-31"),
            ("-31", "99MI", "NULL"),
            ("31+", "99S", "31"),
            ("31", "S99", "NULL"),
            (" 31 ", "99PR", "31"),
            ("<3.1>", "9D9PR", "-3.1"),
            ("31>", "99PR", "NULL"),
            ("3,140E-2", "9,999EEEE", "31.4"),
            ("31", "99EEEE", "NULL"),
            ("9E999", "9EEEE", "NULL"),
            ("314", "9V99", "3.14"),
            ("1fF", "XXXX", "511"),
            ("1FF", "XX", "NULL"),
            ("xiv", "RN", "14"),
            ("IIII", "RN", "NULL"),
        ],
    );
}

#[test]
fn templates_reach_over_the_whole_range_of_number() {
    let through_text =
        |text: &str, template: &str| format!("TO_CHAR(TO_NUMBER('{text}'), '{template}')");
    check([
        (through_text("1.25e125", "TME"), "1.25E+125"),
        (through_text("-1e-130", "9.9EEEE"), "-1.0E-130"),
        (through_text("1e126", "TM"), "NULL"),
        (
            through_text("0.12345678901234567890123456789012345678", "TM"),
            ".12345678901234567890123456789012345678",
        ),
        (
            "TO_CHAR(CAST(2 AS NUMBER) / 3, 'FM0.99999999999999999999')".into(),
            "0.66666666666666666667",
        ),
    ]);
}

#[test]
fn a_template_that_makes_no_sense_is_refused() {
    let templates = [
        "", "abc", ",999", "9.9,9", "9.9.9", "9V9.9", "MI99", "9PR9", "S99MI", "9S9", "$L99",
        "9L9", "9X", "RN9", "FMTM", "9FM", "9EEE", "EEEE",
    ];
    check(templates.map(|template| (format!("TO_CHAR(1, '{template}')"), "!3530")));
    check(templates.map(|template| (format!("TO_NUMBER('', '{template}')"), "!3530")));
}

#[test]
fn a_third_argument_sets_the_symbols() {
    let danish = "'NLS_NUMERIC_CHARACTERS = '',.'' currency=''kr'' ISO_CURRENCY = ''DKK'''";
    check([
        (format!("TO_CHAR(-9876.5, 'L9G999D99', {danish})"), "-kr9.876,50"),
        (format!("TO_CHAR(9876.5, '9,999.9C', {danish})"), " 9,876.5DKK"),
        (format!("TO_NUMBER('kr9.876,5', 'L9G999D99', {danish})"), "9876.5"),
        (format!("TO_NUMBER('9,876.5', '9G999D99', {danish})"), "NULL"),
        ("TO_CHAR(5, 'U9', 'NLS_DUAL_CURRENCY = ''EUR''')".into(), " EUR5"),
        ("TO_NUMBER('5', '9', NULL)".into(), "NULL"),
    ]);
    let mut db = Db::new(1);
    for symbols in [
        "NUMERIC_CHARACTERS = '',,''",
        "CURRENCY = ''more than ten''",
        "LANGUAGE = ''x''",
        "CURRENCY",
    ] {
        assert!(
            db.error(&format!("SELECT TO_CHAR(1, '9', '{symbols}')"))
                .to_string()
                .contains("valid setting")
        );
    }
    assert!(db.error("SELECT TO_CHAR(-1, 'XX')").to_string().contains("negative"));
}

#[test]
fn a_moment_is_written_by_each_element() {
    // A Saturday, in the last ISO week of 2021.
    let moment = "TIMESTAMP '2022-01-01 15:04:05.25-03:30'";
    let cases = [
        ("CC SCC SYYYY Y,YYY YYY YY Y", "21  21  2022 2,022 022 22 2"),
        ("IYYY IYY IY I IW", "2021 021 21 1 52"),
        ("Year, AD b.c.", "Twenty Twenty-Two, AD a.d."),
        ("RM|rm|Month|", "I   |i   |January  |"),
        ("FMDD Month FMDD Day|", "1 January 01 Saturday |"),
        ("DDTH ddth Ddspth HH24SP", "01ST 01st First FIFTEEN"),
        ("DL", "Saturday, January 01, 2022"),
        ("DS TS", "1/1/2022 03:04:05 PM"),
        ("HH:MI P.M. am", "03:04 P.M. pm"),
        ("SSXFF FF1 FF9", "05.25 2 250000000"),
        ("TZH:TZM TZR", "-03:30 -03:30"),
        ("DD K", "!3530"),
    ];
    check_written(&cases.map(|(template, text)| (moment, template, text)));
}

#[test]
fn a_moment_is_read_by_each_element() {
    check_read(
        "TO_DATE",
        &[
            ("3rd xi 1,999 A.D.", "DDTH RM Y,YYY AD", "1999-11-03"),
            ("3 11 1999 BC", "DD MM YYYY BC", "!2665"),
            ("3-Nov-99", "DD-MM-RRRR", "1999-11-03"),
            ("May      031999", "MonthDDYYYY", "1999-05-03"),
            ("Wed 1999-11-03", "Dy YYYY-MM-DD", "1999-11-03"),
            ("Thu 1999-11-03", "Dy YYYY-MM-DD", "!2665"),
            ("1999 032 03", "YYYY DDD MM", "!2665"),
            ("1999-11-03", "FXYYYY-MM-DD", "1999-11-03"),
            ("1999-11-3", "FXYYYY-MM-DD", "!2665"),
            ("1999-11-3", "FXYYYY-MM-FMDD", "1999-11-03"),
            ("1999/11/03", "FXYYYY-MM-DD", "!2665"),
            // What is left out comes from the first of the current month.
            ("11-03", "MM-DD", "2031-11-03"),
            ("1999", "YYYY", "1999-08-01"),
            ("7-11", "Y-MM", "2037-11-01"),
            ("1999 4", "YYYY Q", "!3530"),
            ("1999 11 11", "YYYY MM MM", "!3530"),
        ],
    );
    check_read(
        "TO_TIMESTAMP_TZ",
        &[
            (
                "1999-11-03 12:30 a.m. -00:30",
                "YYYY-MM-DD HH:MI A.M. TZH:TZM",
                "1999-11-03 00:30:00.000000-00:30",
            ),
            (
                "1999-11-03 3661.1234567 +02:00",
                "YYYY-MM-DD SSSSSXFF9 TZR",
                "1999-11-03 01:01:01.123456+02:00",
            ),
            ("1999-11-03 02 3661", "YYYY-MM-DD HH24 SSSSS", "!6760"),
            ("1999-11-03 14 PM", "YYYY-MM-DD HH24 AM", "!3530"),
        ],
    );
}

#[test]
fn each_row_may_have_a_template_of_its_own() {
    Db::holding(
        "CREATE TABLE reading (id INTEGER, written VARCHAR(9), template VARCHAR(9), marks \
         VARCHAR(2));
         INSERT INTO reading VALUES (1, '1.250', '9G999', ',.'), (2, '1.250', '9G999', '.,'), (3, \
         '1.250', '9D999', '.,')",
    )
    .check(&[(
        "SELECT TO_NUMBER(written, template, 'NUMERIC_CHARACTERS=''' || marks || '''') \
         FROM reading ORDER BY id",
        "1250; NULL; 1.25",
    )]);
}
