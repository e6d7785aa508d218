//! NUMBER, the decimal with a floating point, and conversions to FLOAT.

use crate::support::Db;

#[test]
fn a_declared_scale_limits_what_is_stored_and_not_what_is_computed() {
    let mut db = Db::new(3);
    db.script(
        "CREATE TABLE mix (id INTEGER, parts NUMBER(6), price NUMBER(8,2), wide NUMBER(*,1));
         INSERT INTO mix VALUES (1, 2.5, 10.005, 1E50);",
    );
    let fifty_zeros = "0".repeat(50);
    assert_eq!(db.row("SELECT parts, price, wide FROM mix"), format!("3|10.01|1{fifty_zeros}"));
    assert_eq!(
        db.row("SELECT 2 / parts, price / 8 FROM mix"),
        format!("0.{}7|1.25125", "6".repeat(37))
    );
    let types = "SELECT TYPE(parts), TYPE(price), TYPE(wide), TYPE(price + 1), TYPE(SUM(price)) \
        FROM mix GROUP BY 1, 2, 3, 4";
    assert_eq!(db.row(types), "NUMBER(6,0)|NUMBER(8,2)|NUMBER(*,1)|NUMBER|NUMBER");
    assert_eq!(db.code("INSERT INTO mix VALUES (2, 999999.5, 0, 0)"), 2616);
}

#[test]
fn a_number_spans_256_powers_of_ten() {
    let mut db = Db::new(3);
    let number = |text: &str| format!("CAST('{text}' AS NUMBER)");
    assert_eq!(db.row(&format!("SELECT {} * {}", number("2.5E-124"), number("4E123"))), "1");
    assert_eq!(db.row(&format!("SELECT {} / 10", number("1E-130"))), "0");
    assert_eq!(db.code(&format!("SELECT {} * 10", number("1E125"))), 2616);
    assert_eq!(db.row(&format!("SELECT TRIM({})", number("-1.5E100"))), "-1.5E+100");
    assert_eq!(db.code(&format!("SELECT {} MOD 0", number("1"))), 2618);
}

#[test]
fn functions_and_aggregates_keep_every_digit() {
    let mut db = Db::new(4);
    db.script(
        "CREATE TABLE dose (id INTEGER, grams NUMBER);
         INSERT INTO dose VALUES (1, 6000000000000000000000000000), (2, 0.0000000025), (3, \
         -12.345), (4, NULL);",
    );
    let totals = "SELECT SUM(grams), MIN(grams), MAX(grams), AVG(grams) FROM dose";
    assert_eq!(
        db.row(totals),
        "5999999999999999999999999987.6550000025|-12.345|\
         6000000000000000000000000000|2000000000000000000000000000"
    );
    let running = "SELECT SUM(grams) OVER (ORDER BY id DESC ROWS 1 PRECEDING) FROM dose \
        WHERE id > 1 ORDER BY id";
    assert_eq!(db.rows(running), ["-12.3449999975", "-12.345", "NULL"]);
    let rounded = "SELECT ROUND(grams, 2), TRUNC(grams, -1), FLOOR(grams), CEILING(grams), \
        ABS(grams), -grams, SIGN(grams),
        CAST(grams AS DECIMAL(4,2)), CAST(grams AS INTEGER), CAST(CAST(grams AS FORMAT '-99.9') \
        AS CHAR(5)) FROM dose WHERE id = 3";
    assert_eq!(db.row(rounded), "-12.35|-10|-13|-12|12.345|12.345|-1|-12.34|-12|-12.3");
}

#[test]
fn a_number_serves_as_an_identity_a_count_and_a_factor() {
    let mut db = Db::new(2);
    db.script(
        "CREATE TABLE ticket (id NUMBER(18) GENERATED ALWAYS AS IDENTITY (START WITH 9), note \
         CHAR(1));
         INSERT INTO ticket (note) VALUES ('a'), ('b');",
    );
    assert_eq!(
        db.rows("SELECT id FROM ticket ORDER BY id LIMIT CAST(2 AS NUMBER(3))"),
        ["9", "10"]
    );
    let shifted = "SELECT DATE '2024-01-01' + id, INTERVAL '2' DAY * id FROM ticket WHERE id = 9";
    assert_eq!(db.row(shifted), "2024-01-10|18");
}

#[test]
fn range_n_places_a_number_that_lies_just_past_a_bound() {
    let mut db = Db::new(1);
    let place =
        |text: &str| format!("RANGE_N(CAST('{text}' AS NUMBER) BETWEEN 1 AND 10 EACH 5, NO RANGE)");
    let places =
        ["5.99999999999999999999999", "10", "10.00000000000000000000001", "1E100", "-1E100"]
            .map(place);
    assert_eq!(db.row(&format!("SELECT {}", places.join(", "))), "1|2|3|3|3");
}

/// Rust's own reading of the digits is the nearest FLOAT.
#[test]
fn a_decimal_converts_to_the_nearest_float() {
    let mut db = Db::new(2);
    for ty in ["DECIMAL(38,30)", "DECIMAL(18,15)", "NUMBER"] {
        let sql = format!(
            "SELECT x, CAST(x AS FLOAT) FROM (SELECT CAST(n * 0.37000000000007 AS {ty}) FROM \
             generate_series(1, 2000) AS g (n)) AS d (x)"
        );
        for row in db.rows(&sql) {
            let (digits, float) = row.split_once('|').unwrap();
            assert_eq!(float.parse::<f64>(), digits.parse(), "{digits} as {ty}");
        }
    }
}

#[test]
fn nullif_keeps_its_first_argument_and_that_type() {
    let mut db = Db::new(1);
    db.script(
        "CREATE TABLE box (big BIGINT, code VARCHAR(4));\nINSERT INTO box VALUES \
         (9007199254740993, '00');",
    );
    let sql = "SELECT NULLIF(big, 0E0), TYPE(NULLIF(big, 0.5)), NULLIF(code, 0), NULLIF('00', \
        big), GREATEST(big, '5') FROM box";
    assert_eq!(db.row(sql), "9007199254740993|BIGINT|NULL|00|9007199254740993");
}

#[test]
fn a_percentile_between_two_numbers_keeps_every_digit() {
    let mut db = Db::new(3);
    db.script(
        "CREATE TABLE serial (id INTEGER, n NUMBER);
         INSERT INTO serial VALUES (1, 100000000000000000000001), (2, 100000000000000000000004),
            (3, NULL);",
    );
    let at = |fraction| format!("PERCENTILE_CONT({fraction}) WITHIN GROUP (ORDER BY n)");
    let query = format!("SELECT MEDIAN(n), {}, {}, {} FROM serial", at("0.1"), at("0"), at("1"));
    let tails = ["2.5", "1.3", "1", "4"].map(|tail| format!("1{}{tail}", "0".repeat(22)));
    assert_eq!(db.row(&query), tails.join("|"));
    assert_eq!(db.row("SELECT DISTINCT MEDIAN(n) OVER () FROM serial"), tails[0]);
    assert_eq!(db.row("SELECT MEDIAN(n) FROM serial WHERE id = 3"), "NULL");
}

#[test]
fn a_hexadecimal_integer_has_the_width_of_its_ending() {
    let mut db = Db::new(1);
    let types = "SELECT TYPE('01'XI1), TYPE('01'XI2), TYPE('01'XI), TYPE('01'XI8)";
    assert_eq!(db.row(types), "BYTEINT|SMALLINT|INTEGER|BIGINT");
    assert_eq!(db.row("SELECT SHIFTLEFT('00000001'XI4, 8), 'FF'XI1"), "256|-1");
    assert_eq!(db.row("SELECT CAST('    ' AS DECIMAL(4,2) FORMAT 'ZZVZZ')"), "0.00");
}
