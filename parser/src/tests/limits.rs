//! Input that is huge, deep or damaged gets a tree or an error, and never a panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::ast::ExprKind;
use crate::lexer::lex;
use crate::script::{parse_command, split};
use crate::{MAX_DEPTH, SyntaxErrorKind, highlight, parse_expression, parse_request};

/// Each way to nest, as the text before, the repeated opening, the middle and the repeated closing.
const NESTINGS: [[&str; 4]; 12] = [
    ["SEL ", "(", "1", ")"],
    ["SEL ", "f(", "1", ")"],
    ["SEL ", "NOT ", "a", ""],
    ["SEL ", "", "a", " + a"],
    ["SEL ", "", "a", "::INT"],
    ["SEL ", "(SEL ", "1", ")"],
    ["", "(", "SEL 1", ")"],
    ["SEL * FROM ", "(", "t", ")"],
    ["SEL * FROM ", "", "t", " CROSS JOIN t"],
    ["SEL * FROM ", "t JOIN ", "t", " ON a"],
    ["SEL 1 GROUP BY ", "GROUPING SETS (", "a", ")"],
    ["", "CM m AS (", "SEL 1;", ");"],
];

#[test]
fn every_kind_of_nesting_is_bounded() {
    for [before, open, middle, close] in NESTINGS {
        let nest = |depth| [before, &open.repeat(depth), middle, &close.repeat(depth)].concat();
        assert!(parse_request(&nest(MAX_DEPTH / 2 - 10)).is_ok(), "{}", nest(2));
        assert_eq!(
            parse_request(&nest(MAX_DEPTH + 1)).unwrap_err().kind,
            SyntaxErrorKind::Limit,
            "{}",
            nest(2)
        );
    }
}

#[test]
fn chains_inside_chains_add_up() {
    let chain = " + a".repeat(MAX_DEPTH * 2 / 3);
    assert!(parse_expression(&format!("f(a{chain}, a{chain})")).is_ok());
    assert_eq!(
        parse_expression(&format!("(a{chain}){chain}")).unwrap_err().kind,
        SyntaxErrorKind::Limit
    );
}

#[test]
fn flat_lists_have_no_depth() {
    let ors = parse_expression(&format!("a{}", " OR a".repeat(100_000))).unwrap();
    assert!(matches!(ors.kind, ExprKind::Or(operands) if operands.len() == 100_001));
    assert!(parse_request(&format!("SEL 1{}", " UNION SEL 1".repeat(5 * MAX_DEPTH))).is_ok());
}

#[test]
fn old_window_functions_do_not_nest() {
    assert!(parse_expression("MDIFF(MDIFF(a, 1, b), 1, b)").is_err());
    assert!(parse_request("SEL RANK(a) FROM t GROUP BY 1").is_err());
}

fn read_every_way(text: &str) {
    for item in split(text) {
        assert!(!item.text.is_empty() && text[item.offset..].starts_with(item.text));
    }
    for error in [parse_request(text).err(), parse_command(text).err()].into_iter().flatten() {
        assert!(text.get(error.span.range()).is_some(), "{error:?}");
    }
    assert!(highlight(text).all(|(_, span)| text.get(span.range()).is_some()));
}

const DIALECT: &str = include_str!("dialect.sql");

fn tokens(text: &str) -> Vec<&str> {
    lex(text).map(|(_, span)| span.text(text)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_requests_never_panic(
        request in select(split(DIALECT).map(|item| item.text).collect::<Vec<_>>()),
        edits in prop::collection::vec((any::<Index>(), 0..3, select(tokens(DIALECT))), 1..4),
    ) {
        let mut words = tokens(request);
        for (place, edit, word) in edits {
            let place = place.index(words.len());
            match edit {
                0 => words.insert(place, word),
                1 => words[place] = word,
                _ => words.truncate(place + 1),
            }
        }
        read_every_way(&words.join(" "));
    }

    #[test]
    fn arbitrary_text_never_panics(
        text in r#"(\.IF |\.SET |SEL |/\*\+?|\*/|--|[-'"();.=,#&\r\n 19aeUX]|\PC){0,24}"#
    ) {
        read_every_way(&text);
    }
}
