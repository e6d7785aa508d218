//! A piece of a text file, cut into rows and fields but not yet read as values.

use crate::error::Error;
use crate::io::part::BadRow;
use crate::io::remarks::Remarks;
use crate::io::spelling::Written;

/// Where a field's text lies. A piece is far smaller than 4 GB.
#[derive(Clone, Copy)]
pub struct Field {
    pub start: u32,
    pub end: u32,
    /// A quoted field lies in [`Cells::unquoted`], and a bare one in the piece.
    pub quoted: bool,
}

impl Field {
    pub const NULL: Self = Self { start: 0, end: 0, quoted: false };

    pub fn is_null(self) -> bool {
        !self.quoted && self.start == self.end
    }
}

pub struct Record {
    /// From 0, in the piece.
    pub line: u64,
    pub start: usize,
    pub end: usize,
}

#[derive(Default)]
pub struct Cells<'a> {
    pub piece: &'a str,
    pub unquoted: String,
    /// Row after row, `width` for each.
    pub fields: Vec<Field>,
    pub width: usize,
    pub records: Vec<Record>,
    pub bad_rows: Vec<BadRow>,
    pub remarks: Remarks,
    /// The bytes and lines that the records take. One whose quote is still open is left out.
    pub bytes: usize,
    pub lines: u64,
}

impl Cells<'_> {
    #[inline]
    pub fn written(&self, field: Field) -> Option<Written<'_>> {
        let text = if field.quoted { &self.unquoted } else { self.piece };
        let text =
            text.get(field.start as usize..field.end as usize).filter(|_| !field.is_null())?;
        Some(Written { text, quoted: field.quoted })
    }

    pub fn column(&self, field: usize) -> impl ExactSizeIterator<Item = Option<Written<'_>>> {
        self.fields.chunks_exact(self.width.max(1)).map(move |row| self.written(row[field]))
    }

    pub fn text_of(&self, record: &Record) -> String {
        self.piece[record.start..record.end].trim_end_matches(['\r', '\n']).to_owned()
    }

    /// Keeps the record whose fields were just added, or drops them and notes why.
    #[inline]
    pub fn end_record(&mut self, record: Record, error: Option<Error>) {
        match error {
            None => self.records.push(record),
            Some(error) => {
                self.fields.truncate(self.records.len() * self.width);
                self.bad_rows.push(BadRow {
                    line: record.line,
                    fault: error.into(),
                    record: self.text_of(&record),
                });
            }
        }
    }
}
