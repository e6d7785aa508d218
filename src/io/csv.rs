//! Writes CSV. NULL is an empty field and the empty string is `""`, a difference that CSV libraries
//! drop.

use amp::{Batch, DataType, Value};

/// A bare field that is NULL.
pub const NULL_MARK: &str = "\\N";

pub struct CsvWriter {
    pub separator: char,
    /// Text that a spreadsheet would run as a formula gets an apostrophe before it, and
    /// quotes, by which a load knows to take the apostrophe off.
    pub guards: bool,
    /// A row of nothing but NULLs starts with [`NULL_MARK`], since empty rows do not load.
    pub marks_null_rows: bool,
    /// How many such texts there were, guarded or not.
    pub formulas: u64,
}

impl Default for CsvWriter {
    fn default() -> Self {
        Self { separator: ',', guards: false, marks_null_rows: false, formulas: 0 }
    }
}

/// Whether a spreadsheet would run the text. Apostrophes before it are passed over, so that a guard
/// can be undone.
pub fn is_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    let is_inert =
        |rest: &str| rest.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',' | b' '));
    text.starts_with(['=', '@'])
        || text.strip_prefix(['+', '-']).is_some_and(|rest| !is_inert(rest))
}

impl CsvWriter {
    /// Like a record, it has no line break at its end.
    pub fn header<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> String {
        let mut line = String::new();
        for name in names {
            self.push_text(&mut line, name);
            line.push(self.separator);
        }
        line.pop();
        line
    }

    pub fn field(&mut self, text: &str) -> String {
        let mut field = String::new();
        self.push_text(&mut field, text);
        field
    }

    pub fn record(&mut self, batch: &Batch, row: usize, types: &[DataType]) -> String {
        let mut line = String::with_capacity(16 * types.len());
        if self.marks_null_rows && batch.columns.iter().all(|column| column.is_null(row)) {
            line.push_str(NULL_MARK);
        }
        for (column, &ty) in batch.columns.iter().zip(types) {
            match column.value(row) {
                Value::Null => {}
                Value::Bytes(bytes) if bytes.is_empty() => line.push_str("\"\""),
                text @ Value::Text(_) => self.push_text(&mut line, &text.to_text(ty)),
                period if ty.period().is_some() => self.push_text(&mut line, &period.to_text(ty)),
                other => line.push_str(&other.to_text(ty)),
            }
            line.push(self.separator);
        }
        line.pop();
        line
    }

    /// Quotes all that a reader might take for something else: for a separator, a blank to trim, or
    /// NULL.
    fn push_text(&mut self, line: &mut String, text: &str) {
        let is_formula = is_formula(text);
        self.formulas += u64::from(is_formula);
        let guard = if self.guards && is_formula { "'" } else { "" };
        let needs_quotes = text.is_empty()
            || !guard.is_empty()
            || text == NULL_MARK
            || text == "?"
            || text.eq_ignore_ascii_case("NULL")
            || text.starts_with([' ', '\u{FEFF}'])
            || text.ends_with(' ')
            || text.contains([',', ';', '|', '\t', '"', '\r', '\n']);
        if needs_quotes {
            line.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
        } else {
            line.extend([guard, text]);
        }
    }
}
