//! Delimited text as records of fields, one at a time, with no header and no types.

use std::collections::VecDeque;

use super::delimited::{Cutter, Dialect, Flaw};
use crate::error::Result;
use crate::io::bad_data;

/// A [`Cutter`] of quoted fields is slow to make, so each cuts this many records.
const RECORDS_AT_ONCE: usize = 1024;

/// Each record comes with its first line. An empty field is `None`, even in quotes, and an empty
/// line is passed over.
pub struct Records {
    name: String,
    text: String,
    dialect: Dialect,
    /// The bytes and lines that have been cut.
    position: usize,
    line: u64,
    ready: VecDeque<Result<(u64, Vec<Option<String>>)>>,
}

impl Records {
    /// `name` is what errors call the text, and `skip` the number of lines to pass over.
    pub fn new(name: &str, mut text: String, separator: u8, quote: Option<u8>, skip: u64) -> Self {
        text.push('\n');
        let position = text.split_inclusive('\n').zip(0..skip).map(|(line, _)| line.len()).sum();
        let dialect = Dialect { separator: Some(separator), quote, ..Dialect::default() };
        Self { name: name.to_owned(), text, dialect, position, line: skip, ready: VecDeque::new() }
    }

    fn cut_more(&mut self) {
        let mut cutter = Cutter::new(&self.text, &self.dialect);
        (cutter.position, cutter.line) = (self.position, self.line);
        while !cutter.is_done() && self.ready.len() < RECORDS_AT_ONCE {
            let line = cutter.line + 1;
            let refusal = |cause| Err(bad_data(format!("{}, line {line}: {cause}.", self.name)));
            let flaw = cutter.record();
            let fields = std::mem::take(&mut cutter.cells.fields);
            let text = |&field| {
                let text = cutter.cells.written(field)?.text;
                (!text.is_empty()).then(|| text.to_owned())
            };
            match (flaw, &fields[..]) {
                (Some(Flaw::OpenQuote), _) => {
                    self.ready.push_back(refusal("a quote is never closed"));
                    cutter.position = self.text.len();
                }
                (Some(Flaw::TextAfterQuote), _) => {
                    self.ready.push_back(refusal("text follows a closing quote"));
                }
                (None, [only]) if only.is_null() => {}
                (None, _) => self.ready.push_back(Ok((line, fields.iter().map(text).collect()))),
            }
        }
        (self.position, self.line) = (cutter.position, cutter.line);
    }
}

impl Iterator for Records {
    type Item = Result<(u64, Vec<Option<String>>)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() {
            self.cut_more();
        }
        self.ready.pop_front()
    }
}
