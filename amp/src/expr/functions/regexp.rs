//! Regular expressions. The flags are `i` and `c` for case, `n` (dot matches a newline), `m`
//! (multi-line) and `x` (ignore blanks).

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};

use super::definition::{ScalarFunction, function};
use super::occurrence::nth_place;
use super::signature::Param::{Int, Text};
use super::signature::{INTEGER, Returns};
use super::string::characters;
use crate::expr::kernel::{Row, bad_argument};
use crate::{Error, Result, Value};

/// How many compiled patterns each thread keeps.
const CACHED_PATTERNS: usize = 16;
/// Each repeat of `\w` compiles to about 50 KB, so the crate's 10 MB would refuse `\w{1,255}`.
const MOST_COMPILED_BYTES: usize = 32 << 20;

pub static FUNCTIONS: &[ScalarFunction] = &[
    function(
        "REGEXP_SUBSTR",
        "text, pattern [, start, occurrence, flags]",
        "The text of a match, or NULL.",
    )
    .example("REGEXP_SUBSTR('amp 12 of 48', '[0-9]+', 1, 2)", "48")
    .typed(&[Text, Text, Int, Int, Text], Returns::First)
    .by_row(|row| {
        let (_, searched, found) = nth_match(row, row.text_or(4, ""))?;
        Ok(found.map(|found| &searched[found]).into())
    }),
    function(
        "REGEXP_INSTR",
        "text, pattern [, start, occurrence, after, flags]",
        "Where a match starts, or if `after` is 1 where the text after it does; 0 if there \
         is none.",
    )
    .example("REGEXP_INSTR('amp 12', '[0-9]+')", "5")
    .typed(&[Text, Text, Int, Int, Int, Text], INTEGER)
    .by_row(|row| {
        let (before, _, found) = nth_match(row, row.text_or(5, ""))?;
        let at = found.map(|found| {
            before.len() + if row.int_or(4, 0) == 0 { found.start } else { found.end }
        });
        Ok(at.map_or(0, |at| row.text(0)[..at].chars().count() as i64 + 1).into())
    }),
    function(
        "REGEXP_REPLACE",
        "text, pattern [, replacement, start, occurrence, flags]",
        "Replaces one match, or with occurrence 0 all. `\\1` to `\\9` stand for groups.",
    )
    .example("REGEXP_REPLACE('a=1 b=2', '(.)=(.)', '\\2\\1')", "1a 2b")
    .typed(&[Text, Text, Text, Int, Int, Text], Returns::LongText)
    .sees_nulls()
    .by_row(replace),
    function("REGEXP_SIMILAR", "text, pattern [, flags]", "1 if the whole text matches, else 0.")
        .example("REGEXP_SIMILAR('AMP', 'a.p', 'i')", "1")
        .typed(&[Text], INTEGER)
        .by_row(|row| {
            // The bare pattern must compile too, or its parentheses could pair with these.
            compiled(row.text(1), row.text_or(2, ""))?;
            // The newline ends any comment that the `x` flag allows, and is itself ignored.
            let whole = compiled(&format!("\\A(?:{}(?x)\n)\\z", row.text(1)), row.text_or(2, ""))?;
            Ok(i32::from(whole.is_match(row.text(0))).into())
        }),
];

/// For the arguments `text, pattern, start, occurrence`: the text before the start, the text from
/// it, and where in that the match lies.
fn nth_match<'a>(row: &Row<'a>, flags: &str) -> Result<(&'a str, &'a str, Option<Range<usize>>)> {
    let (regex, (before, searched)) = (compiled(row.text(1), flags)?, split_at_start(row, 2)?);
    let places = regex.find_iter(searched).map(|found| found.range());
    let found = nth_place(searched, ["REGEXP", row.text(1), flags], row.ordinal_or(3, 1)?, places);
    Ok((before, searched, found))
}

/// The text before and from the start position that argument `arg` gives.
fn split_at_start<'a>(row: &Row<'a>, arg: usize) -> Result<(&'a str, &'a str)> {
    Ok(row.text(0).split_at(characters(row.text(0), 0, row.ordinal_or(arg, 1)? - 1).len()))
}

fn replace(row: &Row) -> Result<Value> {
    const REPLACEMENT: usize = 2;
    if (0..row.arity()).any(|arg| arg != REPLACEMENT && row.is_null(arg)) {
        return Ok(Value::Null);
    }
    let (regex, (before, searched)) =
        (compiled(row.text(1), row.text_or(5, ""))?, split_at_start(row, 3)?);
    let (skipped, replaced) =
        if row.int_or(4, 0) == 0 { (0, usize::MAX) } else { (row.ordinal_or(4, 1)? - 1, 1) };
    let (mut result, mut copied) = (before.to_string(), 0);
    for groups in regex.captures_iter(searched).skip(skipped).take(replaced) {
        result.push_str(&searched[copied..groups.get_match().start()]);
        copied = groups.get_match().end();
        for piece in pieces(row.text_or(REPLACEMENT, ""), &groups) {
            result.push_str(piece);
            // A character is at most four bytes.
            row.call.check_length(result.len() / 4)?;
        }
    }
    Ok((result + &searched[copied..]).into())
}

/// The replacement, with each group reference filled in.
fn pieces<'a>(mut rest: &'a str, groups: &Captures<'a>) -> impl Iterator<Item = &'a str> {
    std::iter::from_fn(move || {
        let (piece, length) = match rest.as_bytes() {
            [] => return None,
            [b'\\', digit @ b'0'..=b'9', ..] => {
                (groups.get(usize::from(digit - b'0')).map_or("", |g| g.as_str()), 2)
            }
            [b'\\', b'\\', ..] => ("\\", 2),
            [_, later @ ..] => {
                let length =
                    1 + later.iter().position(|&byte| byte == b'\\').unwrap_or(later.len());
                (&rest[..length], length)
            }
        };
        rest = &rest[length..];
        Some(piece)
    })
}

pub fn compiled(pattern: &str, flags: &str) -> Result<Rc<Regex>> {
    /// Flags, a pattern, and what they compile to.
    type Compiled = (String, String, Rc<Regex>);
    thread_local! {
        static CACHE: RefCell<Vec<Compiled>> = const { RefCell::new(Vec::new()) };
    }
    CACHE.with_borrow_mut(|cache| {
        if let Some((.., regex)) = cache.iter().find(|known| known.0 == flags && known.1 == pattern)
        {
            return Ok(regex.clone());
        }
        let regex = Rc::new(compile(pattern, flags)?);
        cache.truncate(CACHED_PATTERNS - 1);
        cache.insert(0, (flags.into(), pattern.into(), regex.clone()));
        Ok(regex)
    })
}

fn compile(pattern: &str, flags: &str) -> Result<Regex> {
    let mut builder = RegexBuilder::new(&super::pcre::translated(pattern, flags.contains('x')));
    builder.size_limit(MOST_COMPILED_BYTES);
    for flag in flags.trim_end().chars() {
        match flag {
            'i' | 'c' => builder.case_insensitive(flag == 'i'),
            'n' => builder.dot_matches_new_line(true),
            'm' => builder.multi_line(true),
            'x' => builder.ignore_whitespace(true),
            // Teradata's flag for what to do past a size limit that ampsim does not have.
            'l' => &mut builder,
            _ => {
                return Err(bad_argument(format_args!(
                    "'{flag}' is not a regular expression flag"
                )));
            }
        };
    }
    builder.build().map_err(|error| {
        let report = error.to_string();
        match report.lines().last().unwrap_or_default().trim_start_matches("error: ") {
            reason if reason.ends_with("not supported") => {
                Error::unsupported("Look-around or a backreference in a regular expression")
            }
            reason => bad_argument(format_args!(
                "the regular expression '{pattern}' is invalid ({reason})"
            )),
        }
    })
}
