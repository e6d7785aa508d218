//! Precedence, synonyms, literals and spans of expressions.

use super::{pairs, shape};
use crate::ast::{ExprKind, Ident, Literal};
use crate::{Span, keywords, parse_expression, parse_request, quote_identifier, quote_string};

fn kind(sql: &str) -> ExprKind {
    parse_expression(sql).unwrap_or_else(|error| panic!("{sql}: {error}")).kind
}

fn assert_alike(lines: &str) {
    for (written, meant) in pairs(lines) {
        assert_eq!(shape(&kind(written)), shape(&kind(meant)), "{written}");
    }
}

#[test]
fn operators_bind_as_in_teradata() {
    assert_ne!(shape(&kind("(a - b) - c")), shape(&kind("a - (b - c)")));
    assert_alike(
        "a - b - c => (a - b) - c
         a + b * c MOD d => a + ((b * c) MOD d)
         -a ** b ** c * d => (((-a) ** b) ** c) * d
         a || b + c = d => (a || (b + c)) = d
         a OR b AND NOT c = d AND e => a OR (b AND (NOT (c = d)) AND e)
         a BETWEEN b AND c + 1 AND d => (a BETWEEN b AND (c + 1)) AND d
         NOT a + 1 IS NULL => NOT ((a + 1) IS NULL)
         a || b * c (INTEGER) => (a || (b * c)) (INTEGER)
         a (CS) = -b (CS) => (a (CS)) = ((-b) (CS))
         a (TIMESTAMP) AT LOCAL => (a (TIMESTAMP)) AT LOCAL
         a (INTEGER) + b => (a (INTEGER)) + b
         -a::int => -(a::int)
         a -1 => a - (1)
         a NOT LIKE b || c ESCAPE d OR e => (a NOT LIKE (b || c) ESCAPE d) OR e
         a - b DAY(4) TO SECOND => (a - b) DAY(4) TO SECOND
         ((SELECT 1) + 2) => (SELECT 1) + 2",
    );
}

#[test]
fn synonyms_give_one_tree() {
    assert_alike(
        "a NE b AND a ^= b AND a NOT= b AND a GE b => a <> b AND a <> b AND a <> b AND a >= b
         MOD(a, b) + a % b => a MOD b + a MOD b
         a::int8 => CAST(a AS BIGINT)
         a = ANY (1, 2) => a IN (1, 2)
         a IS NOT IN 1 => a NOT IN (1)
         (a, b) NOT IN ((SELECT 1, 2)) => (a, b) <> ALL (SEL 1, 2)
         TRIM(LEADING '0' FROM a) => LTRIM(a, '0')
         TRIM(TRAILING FROM a) => RTRIM(a)
         SUBSTRING(a FOR 2) => SUBSTR(a, 1, 2)
         TD_SYSFNLIB.OREPLACE(a, b) => OREPLACE(a, b)
         LAG(a IGNORE NULLS, 2) OVER () => LAG(a, 2) IGNORE NULLS OVER ()
         RANK(a, b ASC) => RANK() OVER (ORDER BY a DESC, b)
         MAVG(a, 3, b) => AVG(a) OVER (ORDER BY b ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)
         MDIFF(a, 2, b) => a - LAG(a, 2) OVER (ORDER BY b)
         QUANTILE(4, a) => (RANK() OVER (ORDER BY a) - 1) * 4 / COUNT(*) OVER ()
         INTERVAL '2 weeks' => INTERVAL '14' DAY
         '1 year 3 mons'::interval => INTERVAL '1-03' YEAR TO MONTH
         INTERVAL '1.5 days' => INTERVAL '1 12:00:00.000000' DAY TO SECOND
         INTERVAL -'3' HOUR => INTERVAL '-3' HOUR",
    );
}

#[test]
fn a_conversion_is_told_from_a_call() {
    for sql in [
        "a (DATE)",
        "a(DATE, FORMAT 'y4')",
        "t.max (DATE)",
        "year (INTEGER)",
        "DATE (CHAR(8), UC)",
        "f(a) (TITLE 'x')",
    ] {
        assert!(matches!(kind(sql), ExprKind::Cast(_)), "{sql}");
    }
    for sql in [
        "MAX(date)",
        "f(DATE, 1)",
        "f(DATE '2020-01-01')",
        "f(DATE - 1)",
        "f(title)",
        "f(NOT a)",
        "f(INTERVAL '1' DAY)",
    ] {
        assert!(matches!(kind(sql), ExprKind::Call(_)), "{sql}");
    }
}

#[test]
fn literals_have_their_values() {
    let text = |text: &str| Literal::String(text.to_owned());
    for (sql, literal) in [
        ("-9223372036854775808", Literal::Integer(i64::MIN)),
        ("9223372036854775808", Literal::Decimal { unscaled: 1 << 63, scale: 0 }),
        ("-01.50", Literal::Decimal { unscaled: -150, scale: 2 }),
        ("1.", Literal::Decimal { unscaled: 1, scale: 0 }),
        (".5e1", Literal::Float(5.0)),
        ("100000000000000000000000000000000000000", Literal::LongNumber(1e38)),
        ("'FF'XI1", Literal::Hexadecimal { value: -1, bits: 8 }),
        ("'FF'xi2", Literal::Hexadecimal { value: 255, bits: 16 }),
        ("'0aF'XB", Literal::Bytes(vec![0x0A, 0xF0])),
        ("'it''s' ' Here'", text("it's Here")),
        ("_latin '41E9'XC", text("Aé")),
        ("_unicode '20AC'XCV", text("€")),
        ("U&'#20AC##' UESCAPE '#'", text("€#")),
        (r"E'a\tb'", text("a\tb")),
        (&quote_string("a'b"), text("a'b")),
    ] {
        assert_eq!(kind(sql), ExprKind::Literal(literal), "{sql}");
    }
}

#[test]
fn spans_cover_what_was_written() {
    let sql = " /* é */ (größe + 1) * f( 'ü' ) -- end";
    let expr = parse_expression(sql).unwrap();
    assert_eq!(expr.span.text(sql), "(größe + 1) * f( 'ü' )");
    let ExprKind::Binary { left, right, .. } = expr.kind else { panic!() };
    assert_eq!((left.span.text(sql), right.span.text(sql)), ("(größe + 1)", "f( 'ü' )"));
}

#[test]
fn names_compare_without_case() {
    assert_eq!(Ident::new("Été", Span::new(0, 5)), Ident::new("éTÉ", Span::default()));
    assert_ne!(Ident::new("ete", Span::default()), Ident::new("été", Span::default()));
}

#[test]
fn a_quoted_identifier_reads_back_anywhere() {
    assert_eq!(quote_identifier("price_2"), "price_2");
    for name in keywords().chain(["a b", "a\"b", "1st", "é", "--", "json", "period", "new"]) {
        let quoted = quote_identifier(name);
        assert!(
            matches!(kind(&quoted), ExprKind::Column(column) if column.name.text == name),
            "{name}"
        );
        let sql = "CREATE TABLE @ (@ INT) PRIMARY INDEX (@); SELECT @, @.@ AS @ FROM @ GROUP BY @";
        parse_request(&sql.replace('@', &quoted)).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}
