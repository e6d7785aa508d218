//! Constant expressions from SQL text to result text: types, conversions, formats and functions.

use amp::{Code, DataType, Expr, RequestContext, ScalarFunction, Value};

use super::{Context, Object, Objects, constant};
use crate::error::{Error, Result};
use crate::sql::settings::Settings;

struct NoObjects;

impl Objects for NoObjects {
    fn find(&self, _: Option<&str>, _: &str, name: &str) -> Result<Object> {
        Err(Error::internal(name))
    }
}

fn evaluate(sql: &str) -> Result<(Value, DataType)> {
    let (settings, request) = (Settings::default(), RequestContext::default());
    let context = Context {
        objects: &NoObjects,
        database: "db",
        settings: &settings,
        request: &request,
        user: "user",
        session_id: 1,
        query_band: "",
        is_restoring: false,
        parameters: &[],
        transition_tables: &[],
        strict: crate::sql::strict::Check::default(),
    };
    constant(&context, &parser::parse_expression(sql)?)
}

/// The result's text, or `!` and the error's number.
fn answer(sql: &str) -> String {
    match evaluate(sql) {
        Ok((value, ty)) => value.to_text(ty),
        Err(error) => format!("!{}", error.code()),
    }
}

fn check(cases: impl IntoIterator<Item = (&'static str, &'static str)>) {
    let outcomes = cases.into_iter().map(|(sql, expected)| (sql, expected, answer(sql)));
    let wrong = outcomes.filter(|(_, expected, actual)| expected != actual);
    let report: Vec<_> = wrong
        .map(|(sql, expected, actual)| format!("{sql}: [{actual}], not [{expected}]"))
        .collect();
    assert!(report.is_empty(), "{}", report.join("\n"));
}

#[test]
fn every_function_gives_the_result_of_its_example() {
    check(ScalarFunction::all().map(|function| function.example));
}

/// An answer or an error will do; a panic or an internal error will not.
#[test]
fn every_function_survives_extreme_arguments() {
    let values = [
        "NULL",
        "''",
        "'é€ x'",
        "0",
        "-9223372036854775808",
        "9223372036854775807",
        "-.99999999999999999999999999999999999999",
        "1E308",
        "DATE '0001-01-01'",
        "TIMESTAMP '9999-12-31 23:59:59.999999-12:00'",
        "INTERVAL -'9999' DAY",
        "'FF'XB",
    ];
    let bound = |sql: &str| {
        let (value, ty) = evaluate(sql).unwrap();
        Expr::<usize>::constant(value, ty)
    };
    let values = values.map(bound);
    let singles = values.iter().map(|a| vec![a]);
    let pairs = values.iter().flat_map(|a| values.iter().map(move |b| vec![a, b]));
    let longer = pairs.clone().flat_map(|p| {
        [vec![p[0], p[1], p[1]], vec![p[0], p[0], p[1]], vec![p[0], p[0], p[1], p[1]]]
    });
    let lists: Vec<_> = singles.chain(pairs).chain(longer).collect();
    for (function, args) in
        ScalarFunction::all().flat_map(|f| lists.iter().map(move |args| (f, args)))
    {
        let call = Expr::call(function.name, args.iter().copied().cloned().collect());
        let text = call
            .and_then(|call| Ok(call.evaluate_constant(&mut Default::default())?.to_text(call.ty)));
        assert!(
            !text.is_err_and(|error| error.code == Code::Internal),
            "{} of {args:?}",
            function.name
        );
    }
}

#[test]
fn numbers() {
    check([
        ("-7 / 2", "-3"),
        ("1.00 / 3", "0.33"),
        ("0.25 / 2", "0.12"),
        ("0.35 / -2", "-0.18"),
        ("1.5 * 1.25", "1.875"),
        ("5.5 MOD 2", "1.5"),
        ("TYPE(1.5 + 10.25)", "DECIMAL(5,2)"),
        ("127 + 1", "128"),
        ("2147483647 + 1", "!2616"),
        ("9223372036854775807 + 1", "!2616"),
        ("99999999999999999999999999999999999999 + 1", "!2616"),
        (
            "1000000000000000000000000000000 / 4000000000000000000000.0000000000",
            "250000000.0000000000",
        ),
        ("1 / 0", "!2618"),
        ("1E0 / 0", "!2618"),
        ("1E308 * 10", "!2616"),
        ("CAST(2 AS NUMBER) / 3", "0.66666666666666666666666666666666666667"),
        ("CAST(1000000 AS NUMBER) * CAST(1.5 AS NUMBER)", "1500000"),
        ("'3' + 4", "7"),
        ("CAST(4.5 AS DECIMAL(9,0))", "4"),
        ("CAST(5.5 AS DECIMAL(9,0))", "6"),
        ("CAST(-5.9 AS INTEGER)", "-5"),
        ("CAST(1.135E0 AS DECIMAL(5,2))", "1.14"),
        ("CAST(99.95 AS DECIMAL(3,1))", "!2616"),
        ("CAST(' $1,234.565- ' AS DECIMAL(6,2))", "-1234.56"),
        ("CAST('1.5E2' AS INTEGER)", "150"),
        ("CAST('12x' AS INTEGER)", "!2620"),
        ("TRYCAST('12x' AS INTEGER)", "NULL"),
        ("TRUNC(1.15E0, 2)", "1.15"),
        ("ROUND(-2.5)", "-3.0"),
    ]);
}

#[test]
fn strings() {
    check([
        ("'n' || 12", "n  12"),
        ("CAST(-0.5 AS VARCHAR(9))", "-.5"),
        ("CAST(1.5E2 AS VARCHAR(30))", "1.50000000000000E 002"),
        ("CAST('ab' AS CHAR(4)) || 'c'", "ab  c"),
        ("CAST('abcdef' AS CHAR(3))", "abc"),
        ("CAST('Ω' AS CHAR(1) CHARACTER SET LATIN)", "!6706"),
        ("CASE WHEN CAST('ab' AS CHAR(4)) LIKE 'ab' THEN 1 ELSE 0 END", "0"),
        ("CASE WHEN 'a%é' LIKE '_!%_' ESCAPE '!' THEN 1 ELSE 0 END", "1"),
        ("CASE WHEN 'aba' LIKE 'ab%ba' THEN 1 ELSE 0 END", "0"),
        ("CASE WHEN 'a' (CASESPECIFIC) = 'A' THEN 1 ELSE 0 END", "0"),
        ("SUBSTR('héllo', 0, 3)", "hé"),
        ("SUBSTRING('hello' FROM 4)", "lo"),
        ("SUBSTR('hello', 1, -1)", "!2663"),
        ("TRIM(LEADING '0' FROM '0070')", "70"),
        ("OREPLACE('a-b', '-', NULL)", "ab"),
        ("REGEXP_REPLACE('a1b22', '[0-9]+', '#', 1, 2, 'c')", "a1b#"),
        ("REGEXP_SUBSTR('a', '(?=a)')", "!9900"),
        ("TRANSLATE_CHK('aΩ' USING UNICODE_TO_LATIN)", "2"),
        (
            "CAST('0A1B2C3D-0000-4000-8000-00000000000F' AS UUID)",
            "0a1b2c3d-0000-4000-8000-00000000000f",
        ),
    ]);
}

#[test]
fn dates_and_intervals() {
    check([
        ("DATE '2024-03-01' - DATE '2024-02-01'", "29"),
        ("DATE '1998-12-01' - INTERVAL '90' DAY", "1998-09-02"),
        ("DATE '2024-01-31' + INTERVAL '1' MONTH", "!2665"),
        ("DATE '9999-12-31' + 1", "!2665"),
        ("DATE '2023-02-29'", "!2665"),
        ("CAST(DATE '2024-01-01' AS INTEGER)", "1240101"),
        ("CAST(1240229 AS DATE)", "2024-02-29"),
        ("EXTRACT(YEAR FROM DATE '1899-12-31')", "1899"),
        ("TIME '23:30:00' + INTERVAL '45' MINUTE", "00:15:00"),
        (
            "TIMESTAMP '1969-12-31 23:59:59.5' + INTERVAL '1 00:00:01' DAY TO SECOND",
            "1970-01-02 00:00:00.5",
        ),
        (
            "(TIMESTAMP '2024-01-03 01:00:00' - TIMESTAMP '2024-01-01 00:30:00') HOUR TO MINUTE",
            "48:30",
        ),
        ("(DATE '2024-12-01' - DATE '2024-01-01') DAY", "!7453"),
        ("(DATE '2024-02-01' - DATE '2023-01-31') MONTH", "13"),
        ("INTERVAL '1:30' HOUR TO MINUTE * 3", "4:30"),
        ("CAST(INTERVAL '2' YEAR AS INTERVAL MONTH)", "24"),
        ("CASE WHEN TIME '10:00:00+02:00' = TIME '08:00:00' THEN 1 END", "1"),
        ("CASE WHEN TIMESTAMP '2024-01-01 10:00:00' = DATE '2024-01-01' THEN 1 END", "1"),
        (
            "TIMESTAMP '2024-01-01 02:00:00' AT TIME ZONE 'America Pacific'",
            "2023-12-31 18:00:00-08:00",
        ),
        ("DATE '2024-01-01' + TIME '10:00:00'", "!5407"),
    ]);
}

#[test]
fn formats() {
    check([
        ("CAST(CAST(1234.5 AS FORMAT '$$$,$$9.99') AS VARCHAR(20))", "$1,234.50"),
        ("(-42 (FORMAT '-(5)9')) || ''", "   -42"),
        ("(7 (FORMAT '999')) || ''", "007"),
        ("(1234 (FORMAT '999')) || ''", "***"),
        ("(0 (FORMAT 'ZZZ')) || ''", "   "),
        ("(-0.125 (FORMAT 'Z9.99-')) || ''", " 0.12-"),
        ("(5551234 (FORMAT '999-9999')) || ''", "555-1234"),
        ("(1234567 (FORMAT 'G-(7)9')) || ''", " 1,234,567"),
        ("(1095 (FORMAT '9.99E99')) || ''", "1.10E03"),
        ("1 (FORMAT 'nonsense') (CHAR(3))", "!3530"),
        ("(DATE '2024-05-17' (FORMAT 'E3,BDDBMMMMBYY')) || ''", "Fri, 17 May 24"),
        ("(TIME '13:05:09.25' (FORMAT 'HH:MI:SS.S(F)BT')) || ''", "01:05:09.25 PM"),
        ("CAST('17may2024' AS DATE FORMAT 'DDMMMYYYY')", "2024-05-17"),
        ("CAST('2024366' AS DATE FORMAT 'YYYYDDD')", "2024-12-31"),
        ("CAST('2023366' AS DATE FORMAT 'YYYYDDD')", "!2665"),
        (
            "CAST('05/17/2024 13:05' AS TIMESTAMP(0) FORMAT 'MM/DD/YYYYBHH:MI')",
            "2024-05-17 13:05:00",
        ),
        ("TO_CHAR(-1234.565, '$9,999.99')", "-$1,234.57"),
        ("TO_CHAR(5, '009')", " 005"),
        ("TO_CHAR(1.5, 'FM990.099')", "1.5"),
        ("TO_CHAR(1234, '99')", "###"),
        ("TO_CHAR(DATE '2021-01-03', 'IYYY-IW \"of\" FMMonth')", "2020-53 of January"),
        ("TO_DATE('1-JAN-51', 'DD-MON-RR')", "1951-01-01"),
    ]);
}
