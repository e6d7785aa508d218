//! Tests of the crate through its public functions.

mod comments;
mod errors;
mod expressions;
mod limits;
mod passwords;
mod scripts;
mod statements;

use std::fmt::Debug;

use crate::ast::StatementKind;
use crate::parse_request;

/// A tree as text, less its spans and letter case, so that two spellings can be compared.
fn shape(tree: &impl Debug) -> String {
    let text = format!("{tree:?}").to_uppercase();
    let mut pieces = text.split("SPAN {");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |shape, piece| shape + piece.split_once('}').unwrap().1)
}

fn statement(sql: &str) -> StatementKind {
    parse_request(sql).unwrap_or_else(|error| panic!("{sql}: {error}")).statements.remove(0).kind
}

/// The two sides of each `left => right` line.
fn pairs(lines: &str) -> impl Iterator<Item = (&str, &str)> {
    lines.trim().lines().map(|line| line.trim().split_once(" => ").unwrap())
}
