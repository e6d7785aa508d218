//! Cuts delimited text into records and fields.
//!
//! A bare field is left where it lies. `csv_core` reads the quoted ones. The two stay
//! apart, since an empty field is NULL only if it is bare.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use super::cells::{Cells, Field, Record};
use crate::io::bad_data;
use crate::io::csv::{NULL_MARK, is_formula};
use crate::io::options::{Format, Options};
use crate::io::remarks::Remark;
use crate::io::spelling::Written;
use crate::numbers::counted;

#[derive(Clone, Default)]
pub struct Dialect {
    /// `None` in a file of one column.
    pub separator: Option<u8>,
    /// A bare field that stands for NULL.
    pub null: Option<String>,
    pub guards: Guards,
    /// A record counts as one line, whatever line breaks its fields have.
    pub is_sheet: bool,
    /// The blanks round a bare field are no part of it, as in `a, b, c`.
    pub padded: bool,
    /// `None` if a quote is a character like any other.
    pub quote: Option<u8>,
}

/// Which formulas have an apostrophe before them that is no part of the text.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Guards {
    #[default]
    None,
    /// As ampsim writes them. Other programs seldom quote such a field.
    Quoted,
    All,
}

impl Dialect {
    /// Its separator and its padding are yet to be found, unless they are given.
    pub fn of(options: &Options, format: Format) -> Self {
        let is_sheet = format == Format::Xlsx;
        let guards = match format {
            _ if options.exact || is_sheet => Guards::None,
            Format::Spreadsheet => Guards::All,
            _ => Guards::Quoted,
        };
        Self {
            separator: if is_sheet { Some(b',') } else { options.separator },
            null: options.null.clone(),
            guards,
            is_sheet,
            padded: false,
            quote: (!options.no_quotes).then_some(b'"'),
        }
    }

    pub fn is_guarded(&self, field: Written) -> bool {
        (self.guards == Guards::All || (self.guards == Guards::Quoted && field.quoted))
            && field.text.starts_with('\'')
            && is_formula(field.text)
    }

    pub fn is_null_mark(&self, text: &str) -> bool {
        text == NULL_MARK || Some(text) == self.null.as_deref()
    }
}

/// Why a record could not be cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    OpenQuote,
    TextAfterQuote,
}

pub struct Cutter<'a> {
    pub cells: Cells<'a>,
    pub position: usize,
    pub line: u64,
    dialect: &'a Dialect,
    separator: u8,
    /// It is slow to make, and many files have no quotes.
    quoted: Option<Reader>,
    scratch: Vec<u8>,
}

impl<'a> Cutter<'a> {
    pub fn new(piece: &'a str, dialect: &'a Dialect) -> Self {
        let separator = dialect.separator.unwrap_or(b'\n');
        Self {
            cells: Cells { piece, ..Cells::default() },
            position: 0,
            line: 0,
            dialect,
            separator,
            quoted: None,
            scratch: Vec::new(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.cells.piece.len()
    }

    /// All the records, which must have `width` fields and then only empty ones. Empty records are
    /// left out.
    pub fn cut(mut self, width: usize) -> Cells<'a> {
        self.cells.width = width;
        self.cells.fields.reserve(self.cells.piece.len() / 6);
        while !self.is_done() {
            let (first, start, line) = (self.cells.fields.len(), self.position, self.line);
            let flaw = if self.plain_record() { None } else { self.record() };
            if flaw == Some(Flaw::OpenQuote) {
                self.cells.fields.truncate(first);
                break;
            }
            (self.cells.bytes, self.cells.lines) = (self.position, self.line);
            let fields = &self.cells.fields[first..];
            let is_empty = |&field: &Field| {
                self.cells.written(field).is_none_or(|cell| cell.text.trim_ascii().is_empty())
            };
            // Spreadsheets write an empty row as its separators.
            if fields.iter().all(|field| !field.quoted && is_empty(field)) {
                self.cells.fields.truncate(first);
                continue;
            }
            let count = fields.len();
            let error = if flaw.is_some() {
                Some(
                    bad_data("Text follows a closing quote.")
                        .with_hint("Double each quote inside a quoted field, or add NO QUOTES."),
                )
            } else if count < width || !fields.iter().skip(width).all(is_empty) {
                let error =
                    bad_data(format!("It has {}, not {width}.", counted(count as f64, "field")));
                Some(if count > width {
                    error.with_hint("Quote any field that holds the separator.")
                } else {
                    error
                })
            } else {
                self.cells.fields.resize(first + width, Field::NULL);
                if self.line > line + 1 && self.looks_like_rows(start, count) {
                    self.cells.remarks.add(Remark::RowsInQuotes, line);
                }
                None
            };
            self.cells.end_record(Record { line, start, end: self.position }, error);
        }
        self.apply_marks();
        self.cells
    }

    /// As [`Cutter::record`], a block of bytes at a time. Does nothing and gives false at the end
    /// of the piece, and where fields are padded or quoted.
    #[inline]
    fn plain_record(&mut self) -> bool {
        if self.dialect.padded || self.dialect.separator.is_none() || self.quoted.is_some() {
            return false;
        }
        let (bytes, fields) = (self.cells.piece.as_bytes(), &mut self.cells.fields);
        let (separator, quote) = (self.separator, self.dialect.quote.unwrap_or(b'\n'));
        let (first, mut start, mut block_start) = (fields.len(), self.position, self.position);
        'record: while let Some(block) = bytes[block_start..].first_chunk() {
            let mut stops = places_of(block, [separator, quote, b'\n', b'\r']);
            while stops != 0 {
                let end = block_start + stops.trailing_zeros() as usize;
                stops &= stops - 1;
                fields.push(Field { start: start as u32, end: end as u32, quoted: false });
                start = end + 1;
                match bytes[end] {
                    byte if byte == separator && byte != quote => continue,
                    b'\r' if bytes.get(start) == Some(&b'\n') => start += 1,
                    b'\r' | b'\n' => {}
                    _ => break 'record,
                }
                (self.position, self.line) = (start, self.line + 1);
                return true;
            }
            block_start += block.len();
        }
        fields.truncate(first);
        false
    }

    /// Adds the next record's fields to the cells.
    #[inline]
    pub fn record(&mut self) -> Option<Flaw> {
        let (bytes, separator, padded) =
            (self.cells.piece.as_bytes(), self.separator, self.dialect.padded);
        let is_blank = |byte: u8| (byte == b' ' || byte == b'\t') && byte != separator;
        let mut flaw = None;
        let mut start = self.position;
        loop {
            let unpadded = start;
            while bytes.get(start).is_some_and(|&byte| is_blank(byte)) {
                start += 1;
            }
            let end;
            if bytes.get(start).is_some_and(|&byte| Some(byte) == self.dialect.quote) {
                let Some((after, is_clean)) = self.quoted_field(start) else {
                    return Some(Flaw::OpenQuote);
                };
                flaw = flaw.or((!is_clean).then_some(Flaw::TextAfterQuote));
                end = after;
            } else {
                end = field_end(bytes, start, separator);
                let mut kept = if padded { start..end } else { unpadded..end };
                while padded && !kept.is_empty() && is_blank(bytes[kept.end - 1]) {
                    kept.end -= 1;
                }
                self.cells.fields.push(Field {
                    start: kept.start as u32,
                    end: kept.end as u32,
                    quoted: false,
                });
            }
            start = end + 1;
            match bytes.get(end) {
                Some(b'\r') if bytes.get(start) == Some(&b'\n') => start += 1,
                Some(b'\r' | b'\n') | None => {}
                Some(_) => continue,
            }
            (self.position, self.line) = (start.min(bytes.len()), self.line + 1);
            return flaw;
        }
    }

    /// Where the field ends, and whether only blanks follow its closing quote. `None` if it has
    /// none.
    fn quoted_field(&mut self, start: usize) -> Option<(usize, bool)> {
        const STRETCH: usize = 128;
        let (piece, bytes) = (self.cells.piece, self.cells.piece.as_bytes());
        let mut text = std::mem::take(&mut self.scratch);
        let reader = self.quoted.get_or_insert_with(|| {
            let mut builder = ReaderBuilder::new();
            builder
                .delimiter(self.separator)
                .quote(bytes[start])
                .terminator(Terminator::CRLF)
                .build()
        });
        let (mut end, mut length) = (start, 0);
        let is_closed = loop {
            text.resize(text.len().max(length + STRETCH), 0);
            // Reading no input would end the field, closed or not. Every piece ends in a line
            // break.
            if end == bytes.len() {
                break false;
            }
            let (result, read, written) = reader.read_field(&bytes[end..], &mut text[length..]);
            (end, length) = (end + read, length + written);
            if matches!(result, ReadFieldResult::Field { .. }) {
                break true;
            }
        };
        is_closed.then_some(())?;
        end -= 1;
        let written = piece.get(start..end)?.trim_end_matches([' ', '\t']);
        let value = str::from_utf8(&text[..length - (end - start - written.len())]).ok()?;
        let quote = bytes[start];
        let quotes = value.bytes().filter(|&byte| byte == quote).count();
        let is_clean =
            written.len() == value.len() + quotes + 2 && written.ends_with(char::from(quote));
        if !self.dialect.is_sheet {
            self.line += line_breaks(value.as_bytes());
        }
        let at = self.cells.unquoted.len();
        self.cells.unquoted.push_str(value);
        self.cells.fields.push(Field {
            start: at as u32,
            end: (at + value.len()) as u32,
            quoted: true,
        });
        self.scratch = text;
        Some((end, is_clean))
    }

    /// Whether most lines of the record just cut have as many fields as the whole of it, if quotes
    /// are taken for text.
    fn looks_like_rows(&self, start: usize, fields: usize) -> bool {
        let record = &self.cells.piece[start..self.position];
        let lines = record.split(['\r', '\n']).filter(|line| !line.is_empty());
        let is_row = |line: &&str| line.split(char::from(self.separator)).count() == fields;
        2 * lines.clone().filter(is_row).count() > lines.count()
    }

    /// Turns the marks for NULL into NULLs, takes the guards off formulas, and notes each bare `?`.
    fn apply_marks(&mut self) {
        let (dialect, cells) = (self.dialect, &mut self.cells);
        let may_have_marks = dialect.null.is_some()
            || dialect.guards == Guards::All
            || cells.unquoted.contains('\'')
            || cells.piece.contains('\\')
            || cells.piece.contains('?');
        if !may_have_marks {
            return;
        }
        let mut starts_mark = [false; 256];
        let nulls = [Some(NULL_MARK), dialect.null.as_deref()].into_iter().flatten();
        for byte in nulls.filter_map(|null| null.bytes().next()).chain(*b"'? \t\x0C") {
            starts_mark[usize::from(byte)] = true;
        }
        for at in 0..cells.fields.len() {
            let Field { start, quoted, .. } = cells.fields[at];
            let first = cells.piece.as_bytes().get(start as usize);
            if !quoted && first.is_some_and(|&byte| !starts_mark[usize::from(byte)]) {
                continue;
            }
            let Some(field) = cells.written(cells.fields[at]) else { continue };
            let remark = if !field.quoted && dialect.is_null_mark(field.text) {
                cells.fields[at] = Field::NULL;
                continue;
            } else if dialect.is_guarded(field) {
                cells.fields[at].start += 1;
                Remark::GuardRemoved
            } else if !field.quoted && field.text.trim_ascii() == "?" {
                Remark::QuestionMark
            } else {
                continue;
            };
            cells.remarks.add(remark, cells.records[at / cells.width].line);
        }
    }
}

/// A bit for each byte of the block that is one of `sought`. Flags go first to bytes, a loop that
/// the compiler vectorizes, and then to bits.
#[inline]
fn places_of(block: &[u8; 64], [a, b, c, d]: [u8; 4]) -> u64 {
    const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0_u8; 64];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((byte == a) | (byte == b) | (byte == c) | (byte == d));
    }
    let bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(GATHER_LOW_BITS) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |all, eight| all << 8 | bits(eight))
}

/// The first separator or line break from `start`, sought eight bytes at a time.
#[inline]
fn field_end(bytes: &[u8], mut start: usize, separator: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(word) = bytes.get(start..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*word);
        // The lowest bit that is set lies in the first byte that matches.
        let matches = |byte: u8| {
            let difference = word ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        match matches(separator) | matches(b'\n') | matches(b'\r') {
            0 => start += 8,
            found => return start + found.trailing_zeros() as usize / 8,
        }
    }
    start
        + bytes[start..]
            .iter()
            .take_while(|&&byte| ![separator, b'\n', b'\r'].contains(&byte))
            .count()
}

/// LF, CRLF and a lone CR each count once.
pub fn line_breaks(bytes: &[u8]) -> u64 {
    let breaks = bytes.iter().filter(|&&byte| byte == b'\n' || byte == b'\r').count();
    if breaks < 2 {
        return breaks as u64;
    }
    (breaks - bytes.windows(2).filter(|pair| pair == b"\r\n").count()) as u64
}
