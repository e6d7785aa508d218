//! What loads as it is written, but may not be what was meant. The user is told where.

use std::collections::BTreeMap;

use crate::engine::outcome::Notice;
use crate::numbers::counted;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    /// A quoted field spans lines that each look like a row.
    RowsInQuotes,
    /// A bare `?`, which is how Teradata's tools write NULL.
    QuestionMark,
    /// The apostrophe before a formula was taken off.
    GuardRemoved,
}

/// Each remark's first line, and how often it is made.
#[derive(Default)]
pub struct Remarks(BTreeMap<Remark, (u64, u64)>);

impl Remarks {
    pub fn add(&mut self, remark: Remark, line: u64) {
        self.0.entry(remark).or_insert((line, 0)).1 += 1;
    }

    /// Adds those of later lines.
    pub fn merge(&mut self, later: Self) {
        for (remark, (line, count)) in later.0 {
            self.0.entry(remark).or_insert((line, 0)).1 += count;
        }
    }

    /// For remarks whose lines were counted from this one.
    pub fn count_from(&mut self, first: u64) {
        self.0.values_mut().for_each(|(line, _)| *line += first);
    }

    pub fn notices(self, path: &str) -> impl Iterator<Item = Notice> {
        self.0.into_iter().map(move |(remark, (line, count))| {
            let place = match count - 1 {
                0 => format!("{path}, line {line}"),
                more => format!("{path}, line {line} and {}", counted(more as f64, "other place")),
            };
            match remark {
                Remark::RowsInQuotes => Notice::Warning(format!(
                    "{place}: a quoted field spans lines that each look like a row, and they were \
                     read as one row. If the quote is part of the text, load with NO QUOTES."
                )),
                Remark::QuestionMark => Notice::Warning(format!(
                    "{place}: a bare ? was read as text. If it stands for NULL, as in Teradata's \
                     exports, load with NULL '?'."
                )),
                Remark::GuardRemoved => Notice::Note(format!(
                    "{place}: the ' that keeps a spreadsheet from running a formula was taken \
                     off. EXACT keeps it."
                )),
            }
        })
    }
}
