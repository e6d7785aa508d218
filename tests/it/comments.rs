//! A comment may stand between any two tokens of a request, and changes nothing.

use ampsim::{Config, Outcome};

use crate::support::{Db, rows_of};

/// Requests that each end with their line. Those that are meant to fail say so.
const SCRIPT: &str = include_str!("comments.sql");
const COMMENTS: [&str; 4] =
    ["/**/", "/* it's; \"so\n-- ( */", " -- it's; /* \"so\n", " /* user password */ "];

/// All that a user sees of an outcome, but for an error's message, which may quote the request.
fn seen(outcome: &Outcome) -> String {
    let columns: Vec<_> =
        outcome.columns().iter().map(|column| (column.title(), column.type_name())).collect();
    let (error, rows) = (outcome.error().map(ampsim::Error::code), rows_of(outcome));
    format!(
        "{:?}",
        (error, columns, rows, outcome.activity_count(), outcome.counters(), outcome.notices())
    )
}

#[test]
fn comments_between_every_two_tokens_give_the_same_outcome() {
    compare_with_comments(false);
}

#[test]
fn comments_change_no_refusal_under_strict() {
    compare_with_comments(true);
}

fn compare_with_comments(strict: bool) {
    // One system for each comment, and one that takes them in turn.
    let new = || {
        Db::with(
            Config::default().strict(strict).amps(3).threads(1).set("clock", "2024-05-01 09:00:00"),
        )
    };
    let mut plain = new();
    let mut commented: Vec<(&[&str], Db)> =
        COMMENTS.chunks(1).chain([&COMMENTS[..]]).map(|comments| (comments, new())).collect();
    for request in SCRIPT.replace("; -- fails", " -- fails;").split_terminator(";\n") {
        let expected = plain.0.execute(request);
        let fails_as_meant = expected.error().is_some() == request.ends_with("fails");
        assert!(strict || fails_as_meant, "{request}\n{:?}", expected.error());
        for (comments, db) in &mut commented {
            let tokens = parser::highlight(request).map(|(_, span)| span.text(request));
            let pairs = comments.iter().cycle().zip(tokens);
            let sql: String = pairs.flat_map(|(comment, token)| [*comment, token]).collect();
            let (found, expected) = (db.0.execute(&sql), &expected);
            if request.contains("QryLogV") {
                // The log holds the comments, so reading it costs more.
                assert_eq!(
                    [rows_of(&found), rows_of(expected)],
                    [["0"], ["0"]],
                    "a password was logged"
                );
            } else {
                assert_eq!(seen(&found), seen(expected), "{sql}");
            }
        }
    }
}
