//! Finds the separator and the header of a delimited file, from its first lines.

use std::cmp::Reverse;

use super::delimited::{Cutter, Dialect, Flaw};
use crate::error::Result;
use crate::io::names::column_named;
use crate::io::options::{Format, Options};
use crate::io::spelling::{is_value, suggests_grouping_points};
use crate::io::{bad_data, shown};
use crate::sql::catalog::Table;

/// On a tie the first wins, so those that text holds least come first.
const SEPARATORS: [u8; 4] = *b"\t|;,";
const SAMPLE_ROWS: usize = 200;
/// In a file of one column, more lines of text than this are not taken for a title.
const MAX_TITLE_ROWS: usize = 4;

/// What comes before the rows.
#[derive(Default)]
pub struct Head {
    pub dialect: Dialect,
    /// Empty for a field that the header does not name.
    pub names: Vec<String>,
    pub bytes: usize,
    pub lines: u64,
    /// The rows above the header that were taken for a title.
    pub title: Vec<String>,
    /// The first rows suggest a country in which 1.234 is a whole number.
    pub points_may_group: bool,
    /// The rows are JSON objects in one array.
    pub is_array: bool,
}

/// A record that is not empty.
struct Row {
    /// Up to the last that is not empty.
    fields: Vec<String>,
    /// With the empty fields at its end.
    count: usize,
    /// Most of its bare fields have blanks round them.
    is_padded: bool,
    /// The bytes and lines before it, and up to its end.
    before: (usize, u64),
    after: (usize, u64),
}

struct Sample {
    separator: Option<u8>,
    rows: Vec<Row>,
}

impl Head {
    /// `table` is the one to be filled, if it exists.
    pub fn read(
        text: &str,
        path: &str,
        options: &Options,
        format: Format,
        table: Option<&Table>,
    ) -> Result<Self> {
        let mut start = after_lines(text, (0, 0), options.skip.unwrap_or(0));
        if text[start.0..].trim_start().starts_with("```") {
            let message = format!("{path} starts with ```, which is Markdown and not a row.");
            return Err(
                bad_data(message).with_hint("Take out that line, and the one that closes it.")
            );
        }
        let given = Dialect::of(options, format);
        let mut separator = given.separator;
        if let Some(declared) = declared_separator(&text[start.0..]) {
            separator = separator.or(Some(declared));
            start = after_lines(text, start, 1);
        }
        let sample = match separator {
            Some(_) => Sample::take(text, start, separator, &given),
            None => Sample::best(text, start, table, &given),
        };
        let found = match (options.skip, options.header) {
            (Some(_), _) | (_, Some(false)) => 0,
            _ => match table.and_then(|table| sample.naming(table)) {
                Some((_, at)) => at,
                None if sample.widest(0) == 1 => sample.single_header(path, options, &given)?,
                None => sample.check_title(sample.first_full(), path)?,
            },
        };
        let Some(row) = sample.rows.get(found) else {
            return Err(bad_data(match text[start.0..].contains('"') {
                true => format!("{path} has no header, or a quote in it is never closed."),
                false => format!("{path} has no rows, nor a header."),
            }));
        };
        let (names, (bytes, lines)) = match (options.header, table) {
            (Some(false), Some(table)) => {
                (table.columns.iter().map(|column| column.name.to_string()).collect(), row.before)
            }
            (Some(false), None) => (vec![String::new(); sample.widest(found)], row.before),
            _ => {
                check_header(row, path, options, table)?;
                (row.fields.clone(), row.after)
            }
        };
        let title = sample.rows[..found]
            .iter()
            .map(|row| text[row.before.0..row.after.0].trim().to_owned());
        Ok(Self {
            points_may_group: !given.is_sheet && sample.points_may_group(found),
            dialect: Dialect { separator: sample.separator, padded: row.is_padded, ..given },
            names,
            bytes,
            lines,
            title: title.collect(),
            is_array: false,
        })
    }
}

fn check_header(row: &Row, path: &str, options: &Options, table: Option<&Table>) -> Result<()> {
    let place = format!("{path}, line {}", row.before.1 + 1);
    match (table, row.fields.iter().find(|field| is_value(field))) {
        (Some(table), _) if row.names_of(table) == 0 => {
            let message =
                format!("{place}: no field is the name of a column of {}.", table.qualified_name());
            Err(bad_data(message).with_hint(
                "If the file has no header, add NO HEADER. If its header has other names, add \
                 SKIP 1 NO HEADER.",
            ))
        }
        (None, Some(value)) if options.header.is_none() => Err(bad_data(format!(
            "{place}: {} looks like a value, so the header may be missing.",
            shown(value)
        ))
        .with_hint(
            "Add NO HEADER if the line is a row, HEADER if it names the columns, or SKIP n to \
             skip n lines.",
        )),
        _ => Ok(()),
    }
}

/// Excel's first line, `sep=;`.
fn declared_separator(text: &str) -> Option<u8> {
    let line = text.split(['\r', '\n']).next()?.trim_matches('"');
    let (word, [separator]) = line.as_bytes().split_at_checked(4)? else { return None };
    word.eq_ignore_ascii_case(b"sep=").then_some(*separator)
}

fn after_lines(text: &str, (mut at, line): (usize, u64), count: u64) -> (usize, u64) {
    for _ in 0..count {
        let Some(length) = text[at..].find(['\r', '\n']) else { break };
        at += length + if text[at + length..].starts_with("\r\n") { 2 } else { 1 };
    }
    (at, line.saturating_add(count))
}

impl Row {
    fn names_of(&self, table: &Table) -> usize {
        self.fields
            .iter()
            .take(2 * table.columns.len() + SAMPLE_ROWS)
            .filter(|name| column_named(table, name).is_some())
            .count()
    }

    fn has_values(&self) -> bool {
        self.fields.iter().any(|field| is_value(field))
    }
}

impl Sample {
    fn take(text: &str, start: (usize, u64), separator: Option<u8>, given: &Dialect) -> Self {
        let dialect = Dialect { separator, ..given.clone() };
        let mut cutter = Cutter::new(text, &dialect);
        (cutter.position, cutter.line) = start;
        let mut rows = Vec::new();
        while !cutter.is_done() && rows.len() < SAMPLE_ROWS {
            let before = (cutter.position, cutter.line);
            if cutter.record() == Some(Flaw::OpenQuote) {
                break;
            }
            let cut = std::mem::take(&mut cutter.cells.fields);
            let text = |&field| {
                let Some(field) = cutter.cells.written(field) else { return String::new() };
                field.text[usize::from(dialect.is_guarded(field))..].trim().to_owned()
            };
            let mut fields: Vec<String> = cut.iter().map(text).collect();
            while fields.pop_if(|last| last.is_empty()).is_some() {}
            if !fields.is_empty() {
                let bare = cut
                    .iter()
                    .filter_map(|&field| cutter.cells.written(field))
                    .filter(|cell| !cell.quoted);
                let padded =
                    bare.clone().filter(|cell| cell.text.trim_ascii() != cell.text).count();
                let is_padded = padded > 0 && 2 * padded >= bare.count();
                rows.push(Row {
                    fields,
                    count: cut.len(),
                    is_padded,
                    before,
                    after: (cutter.position, cutter.line),
                });
            }
        }
        Self { separator, rows }
    }

    /// By the separator that shows most of the table's names, or else cuts most rows alike.
    fn best(text: &str, start: (usize, u64), table: Option<&Table>, given: &Dialect) -> Self {
        let separators = SEPARATORS.into_iter().map(Some);
        let samples = separators
            .map(|separator| Self::take(text, start, separator, given))
            .filter(Self::has_columns);
        let score = |sample: &Self| {
            (table.and_then(|table| sample.naming(table)).map(|(names, _)| names), sample.usual())
        };
        let best = samples.min_by_key(|sample| Reverse(score(sample)));
        let single = Self::take(text, start, None, given);
        match best {
            Some(best) if score(&best).0 >= score(&single).0 => best,
            _ => single,
        }
    }

    /// Whether the separator parts columns, rather than turning up in some values of the only one.
    fn has_columns(&self) -> bool {
        let parted = |row: &&Row| row.count > 1;
        let is_name = |row: &Row| !row.has_values();
        let mut from_first = self.rows.iter().skip_while(|row| !parted(row));
        let all_parted = from_first.clone().all(|row| parted(&row));
        match from_first.next() {
            Some(_) if self.rows.first().is_some_and(|row| parted(&row)) => true,
            Some(first) => {
                is_name(first)
                    && (all_parted || 2 * self.rows.iter().filter(parted).count() > self.rows.len())
            }
            None => false,
        }
    }

    /// How many rows have the most common count of fields, of those that have several, and that
    /// count.
    fn usual(&self) -> (usize, usize) {
        let alike = |row: &Row| self.rows.iter().filter(|other| other.count == row.count).count();
        let usual =
            self.rows.iter().filter(|row| row.count > 1).min_by_key(|row| Reverse(alike(row)));
        usual.map_or((0, 1), |row| (alike(row), row.count))
    }

    /// The most names of the table's columns that a row has, and the first such row.
    fn naming(&self, table: &Table) -> Option<(usize, usize)> {
        const TITLE_ROWS: usize = 30;
        let counts = self.rows.iter().take(TITLE_ROWS).map(|row| row.names_of(table)).zip(0..);
        counts.filter(|(names, _)| *names > 0).min_by_key(|(names, _)| Reverse(*names))
    }

    /// The first row that is as wide as the usual rows. A title is narrower, or else precedes such
    /// a row of names.
    fn first_full(&self) -> usize {
        let (_, count) = self.usual();
        let usual = self.rows.iter().filter(|row| row.count == count);
        let full = usual.map(|row| row.fields.len()).max().unwrap_or(0);
        let exact = self.rows.iter().position(|row| row.fields.len() == full).unwrap_or(0);
        match self.rows.get(exact..) {
            Some([names, next, ..]) if !names.has_values() && next.has_values() => exact,
            // A row with more fields than the header is a bad row, and does not make a title of the
            // header.
            _ => self
                .rows
                .iter()
                .position(|row| {
                    row.fields.len() >= full || (row.count == count && 2 * row.fields.len() > full)
                })
                .unwrap_or(0),
        }
    }

    /// Where all is text, several fields above a wider row may as well be a header that lacks a
    /// name.
    fn check_title(&self, header: usize, path: &str) -> Result<usize> {
        let Some([above, _, next, ..]) = header.checked_sub(1).and_then(|at| self.rows.get(at..))
        else {
            return Ok(header);
        };
        if above.fields.len() == 1 || above.is_padded || above.has_values() || next.has_values() {
            return Ok(header);
        }
        let line = above.before.1 + 1;
        Err(bad_data(format!(
            "{path}, line {line}: it has fewer fields than the next row, so it may be a title or \
             the header."
        ))
        .with_hint(format!(
            "Add SKIP {} if it is a title. If it is the header, name every field, or give the \
             SEPARATOR.",
            above.after.1
        )))
    }

    /// The header of a file of one column, where a title is as wide as any row. An empty line
    /// parts the two, and numbers or dates follow the header.
    fn single_header(&self, path: &str, options: &Options, dialect: &Dialect) -> Result<usize> {
        let is_null = |row: &Row| {
            let text = &row.fields[0];
            dialect.is_null_mark(text) || text == "?" || text.eq_ignore_ascii_case("NULL")
        };
        let follows_gap = |at: &usize| self.rows[*at].before.1 > self.rows[*at - 1].after.1;
        let comments = self.rows.iter().take_while(|row| row.fields[0].starts_with("# ")).count();
        if (1..self.rows.len()).contains(&comments) {
            return Ok(comments);
        }
        let first_value = self.rows.iter().position(|row| row.has_values() || is_null(row));
        let holds_values = |first: &usize| {
            let rest = self.rows[*first..].iter().filter(|row| !is_null(row));
            2 * rest.clone().filter(|row| row.has_values()).count() > rest.count()
        };
        let candidate = match first_value.filter(holds_values) {
            Some(first @ 2..) if follows_gap(&(first - 1)) => return Ok(first - 1),
            Some(first @ 2..=MAX_TITLE_ROWS) => Some(first - 1),
            Some(_) => None,
            None => {
                let is_phrase = |row: &Row| row.fields[0].contains(' ');
                let may_end_title =
                    |at: usize| at == 1 || (at <= MAX_TITLE_ROWS && is_phrase(&self.rows[0]));
                let mut gaps = (1..self.rows.len()).filter(follows_gap);
                gaps.next().filter(|&at| may_end_title(at) && gaps.next().is_none())
            }
        };
        let Some(row) = candidate.filter(|_| options.header.is_none()).map(|at| &self.rows[at])
        else {
            return Ok(0);
        };
        Err(bad_data(format!(
            "{path}, line {}: {} may be a row, or the header under a title.",
            row.before.1 + 1,
            shown(&row.fields[0])
        ))
        .with_hint(format!(
            "Add SKIP {} if it is the header, or HEADER if it is a row.",
            row.before.1
        )))
    }

    /// Semicolons part the fields where the comma is the decimal mark.
    fn points_may_group(&self, header: usize) -> bool {
        let column = |at: usize| {
            self.rows[header..].iter().filter_map(move |row| Some(row.fields.get(at)?.as_str()))
        };
        self.separator == Some(b';')
            || (0..self.widest(header)).any(|at| suggests_grouping_points(column(at)))
    }

    fn widest(&self, from: usize) -> usize {
        self.rows.iter().skip(from).map(|row| row.fields.len()).max().unwrap_or(0)
    }
}
