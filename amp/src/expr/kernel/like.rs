//! LIKE. A pattern is the literal runs between its `%`s, each found by a substring search.

use arrow_buffer::BooleanBuffer;
use memchr::memmem::Finder;

use super::call::Call;
use crate::key::{fold_char, fold_into};
use crate::{CaseRule, Code, Column, Error, Result};

pub fn like(call: &Call, escape: Option<char>) -> Result<Column> {
    let case = call.case_rule();
    let mut folded = String::new();
    if let [column @ Column::Text(texts), pattern] = call.columns
        && pattern.len() == 1
    {
        let pattern = Pattern::new(pattern.text(0), escape, case)?;
        let matches = |row: usize| pattern.matches(texts.value(row), &mut folded);
        return Ok(Column::from_bits(
            BooleanBuffer::collect_bool(column.len(), matches),
            column.nulls(),
        ));
    }
    call.each_row(true, |row| {
        Ok(Pattern::new(row.text(1), escape, case)?.matches(row.text(0), &mut folded).into())
    })
}

struct Pattern {
    /// The run before the first `%`, which the text must start with.
    first: Run,
    middle: Vec<Run>,
    /// The run after the last `%`, if there is a `%`.
    last: Option<Run>,
    case: CaseRule,
}

enum Run {
    Literal(Box<Finder<'static>>),
    /// `None` is `_`.
    Wild(Vec<Option<char>>),
}

impl Pattern {
    fn new(pattern: &str, escape: Option<char>, case: CaseRule) -> Result<Pattern> {
        let literal = |c: char| Some(if case == CaseRule::Specific { c } else { fold_char(c) });
        let (mut runs, mut run) = (Vec::new(), Vec::new());
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            match character {
                _ if Some(character) == escape => {
                    let escaped = characters
                        .next()
                        .filter(|&next| matches!(next, '%' | '_') || next == character);
                    let misuse = || {
                        Error::new(Code::BadArgument, "A LIKE escape must precede %, _ or itself.")
                    };
                    run.push(literal(escaped.ok_or_else(misuse)?));
                }
                '%' => runs.push(Run::new(std::mem::take(&mut run))),
                '_' => run.push(None),
                _ => run.push(literal(character)),
            }
        }
        let mut runs = runs.into_iter();
        let (first, last) = match runs.next() {
            Some(first) => (first, Some(Run::new(run))),
            None => (Run::new(run), None),
        };
        Ok(Pattern { first, middle: runs.collect(), last, case })
    }

    #[inline]
    fn matches(&self, text: &str, folded: &mut String) -> bool {
        let text = if self.case == CaseRule::Specific { text } else { fold_into(text, folded) };
        let Some(rest) = self.first.strip_prefix(text) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        self.middle
            .iter()
            .try_fold(rest, |rest, run| run.skip_past(rest))
            .is_some_and(|rest| last.ends(rest))
    }
}

impl Run {
    fn new(characters: Vec<Option<char>>) -> Run {
        match characters.iter().copied().collect::<Option<String>>() {
            Some(literal) => Run::Literal(Box::new(Finder::new(&literal).into_owned())),
            None => Run::Wild(characters),
        }
    }

    #[inline]
    fn strip_prefix<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Run::Literal(finder) if finder.needle().is_empty() => Some(text),
            Run::Literal(finder) => {
                text.as_bytes().starts_with(finder.needle()).then(|| &text[finder.needle().len()..])
            }
            Run::Wild(wanted) => {
                let mut rest = text.chars();
                wanted.iter().all(|&wanted| fits(wanted, rest.next())).then_some(rest.as_str())
            }
        }
    }

    /// The text after this run's first occurrence.
    #[inline]
    fn skip_past<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Run::Literal(finder) => {
                finder.find(text.as_bytes()).map(|at| &text[at + finder.needle().len()..])
            }
            Run::Wild(_) => text.char_indices().find_map(|(at, _)| self.strip_prefix(&text[at..])),
        }
    }

    fn ends(&self, text: &str) -> bool {
        match self {
            Run::Literal(finder) => text.as_bytes().ends_with(finder.needle()),
            Run::Wild(wanted) => {
                let mut rest = text.chars();
                wanted.iter().rev().all(|&wanted| fits(wanted, rest.next_back()))
            }
        }
    }
}

fn fits(wanted: Option<char>, found: Option<char>) -> bool {
    found.is_some() && (wanted.is_none() || wanted == found)
}
