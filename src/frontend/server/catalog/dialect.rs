//! Tells a query of PostgreSQL's catalog, and respells the operators and casts that only such
//! queries use.

use crate::frontend::server::driver::tokens;

const SCHEMAS: [&str; 2] = ["pg_catalog", "information_schema"];
/// Those that clients name without their schema.
const OBJECTS: [&str; 9] = [
    "pg_namespace",
    "pg_class",
    "pg_attribute",
    "pg_description",
    "pg_type",
    "pg_database",
    "pg_settings",
    "pg_advisory_unlock_all",
    "current_schemas",
];
/// Functions of no arguments, with their names here. The first two need their parentheses.
const FUNCTIONS: [(&str, &str); 4] = [
    ("version", "pg_version"),
    ("current_database", "pg_current_schema"),
    ("current_schema", "pg_current_schema"),
    ("session_user", "pg_session_user"),
];
/// The oid by which a comment is known to be on a table.
const PG_CLASS_OID: &str = "1259";

fn is(token: &str, word: &str) -> bool {
    token.eq_ignore_ascii_case(word)
}

/// The function's name here, if `token` calls one and `next` follows it.
fn function(token: &str, next: &str) -> Option<&'static str> {
    let position = FUNCTIONS.iter().position(|(name, _)| is(token, name))?;
    (position >= 2 || next == "(").then_some(FUNCTIONS[position].1)
}

/// In the text's first statement.
pub fn is_named_in(sql: &str) -> bool {
    let mut previous = "";
    tokens(sql).take_while(|token| *token != ";").chain([""]).any(|token| {
        let before = std::mem::replace(&mut previous, token);
        OBJECTS.iter().any(|name| is(token, name))
            || (token == "." && SCHEMAS.iter().any(|name| is(before, name)))
            || function(before, token).is_some()
    })
}

pub fn translated(sql: &str) -> String {
    let mut written: Vec<&str> = tokens(sql).collect();
    while let Some(at) =
        written.windows(2).position(|pair| is(pair[0], SCHEMAS[0]) && pair[1] == ".")
    {
        written.drain(at..at + 2);
    }
    let (mut rest, mut out) = (&written[..], Vec::<String>::new());
    while !rest.is_empty() {
        rest = &rest[respell(rest, &mut out).min(rest.len())..];
    }
    out.join(" ")
}

/// Adds the first phrase of `rest` to `out`, and returns how many tokens that was.
fn respell(rest: &[&str], out: &mut Vec<String>) -> usize {
    let next = rest.get(1).copied().unwrap_or_default();
    if let Some(name) = function(rest[0], next) {
        out.push(format!("{name}()"));
        return if next == "(" { 3 } else { 1 };
    }
    match *rest {
        [word, "(", "~", ")", pattern, ..] if is(word, "OPERATOR") => {
            add_match(out, pattern, ">", 5)
        }
        ["!", "~", pattern, ..] => add_match(out, pattern, "=", 3),
        ["~", pattern, ..] => add_match(out, pattern, ">", 2),
        [word, _, ..] if is(word, "COLLATE") => 2,
        ["[", "1", "]", ..] => 3,
        [",", pretty, ")", ..]
            if is(pretty, "true")
                && out
                    .iter()
                    .rfind(|token| token.starts_with("pg_"))
                    .is_some_and(|name| name == "pg_get_expr") =>
        {
            2
        }
        ["'pg_class'", "::", ty, ..] if is(ty, "regclass") => {
            out.push(PG_CLASS_OID.to_owned());
            3
        }
        // An oid stays a number, and stands for its name too.
        ["::", ty, ..]
            if ["regclass", "regtype", "oid", "name", "char"].iter().any(|name| is(ty, name)) =>
        {
            2
        }
        [word, pattern, ..]
            if is(word, "LIKE")
                && pattern != "E"
                && !rest.get(2).is_some_and(|word| is(word, "ESCAPE")) =>
        {
            out.push(format!("LIKE {pattern} ESCAPE '\\'"));
            2
        }
        [".", name, ..] if !out.is_empty() => {
            out.last_mut().into_iter().for_each(|qualifier| *qualifier += &format!(".{name}"));
            2
        }
        _ => {
            out.push(rest[0].to_owned());
            1
        }
    }
}

/// Makes the last name of `out` the subject of a regular expression. Gives back `length`.
fn add_match(out: &mut Vec<String>, pattern: &str, comparison: &str, length: usize) -> usize {
    let name = out.pop().unwrap_or_default();
    out.push(format!("(REGEXP_INSTR({name}, {pattern}, 1, 1, 0, 'i') {comparison} 0)"));
    length
}
