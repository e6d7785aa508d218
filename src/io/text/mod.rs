//! Reads CSV, TSV and JSON, and a sheet that has been turned into CSV.
//!
//! A file of plain values is read once. It is surveyed first if its table is to be created, or as
//! soon as a value fails, since the rest of a column may settle how that value is spelled.

mod cells;
mod delimited;
mod encodings;
mod head;
mod json;
mod pieces;
mod records;

use std::io::Read;
use std::mem::take;

use amp::cluster::Workers;
use amp::{Batch, DataType};
use encoding_rs::Encoding;

pub use records::Records;

use super::input::Input;
use super::names::unnamed;
use super::options::{Format, Options};
use super::part::{BadRow, Faults, Part, Reading, Wanted};
use super::spelling::{Marks, Spelling, Survey, is_value, read_column, settle};
use super::{bad_data, cannot_read, shown};
use crate::engine::outcome::Notice;
use crate::error::Result;
use crate::sql::catalog::Table;
use cells::Cells;
use delimited::Cutter;
use encodings::decoded;
use head::Head;
use pieces::{Pieces, as_text, whole_lines};

/// The header must end within this many bytes.
const HEAD_BYTES: usize = 1 << 20;

pub struct TextFile<'a> {
    path: &'a str,
    input: Input<'a>,
    options: &'a Options,
    format: Format,
    encoding: Option<&'static Encoding>,
    head: Head,
    /// One for each field, once the file is surveyed.
    spellings: Option<Vec<Spelling>>,
}

impl<'a> TextFile<'a> {
    pub fn open(
        input: Input<'a>,
        options: &'a Options,
        format: Format,
        table: Option<&Table>,
    ) -> Result<Self> {
        let (path, encoding) = (input.path, options.encoding.filter(|_| format != Format::Xlsx));
        let mut bytes = Vec::new();
        let mut start = decoded(&input, encoding)?.take(HEAD_BYTES as u64);
        if start.read_to_end(&mut bytes).map_err(|error| cannot_read(path, error))? < HEAD_BYTES {
            bytes.push(b'\n');
        }
        if bytes.iter().take(4).any(|&byte| byte == 0) {
            return Err(bad_data(format!("{path}, line 1: the file is not UTF-8 text."))
                .with_hint("Name the file's encoding, as in ENCODING 'utf-16le'."));
        }
        let head = match format {
            Format::Json => {
                let names = json::names(&String::from_utf8_lossy(&bytes));
                Head {
                    names,
                    is_array: bytes.trim_ascii_start().starts_with(b"["),
                    ..Head::default()
                }
            }
            _ => Head::read(
                as_text(&bytes[..whole_lines(&bytes)], path, 1)?,
                path,
                options,
                format,
                table,
            )?,
        };
        Ok(Self { path, input, options, format, encoding, head, spellings: None })
    }

    pub fn row_word(&self) -> &'static str {
        if self.format == Format::Xlsx { "row" } else { "line" }
    }

    pub fn names(&self) -> &[String] {
        &self.head.names
    }

    pub fn title_note(&self) -> Option<Notice> {
        let (first, more) = self.head.title.split_first()?;
        let more =
            if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        Some(Notice::Note(format!(
            "Skipped the line {}{more} above the header of {}.",
            shown(first),
            self.path
        )))
    }

    /// The type that holds all of each field's values. An empty field with no name has none.
    pub fn infer(
        &mut self,
        reading: &Reading,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Option<DataType>>> {
        let surveys = self.survey(reading)?;
        let spellings = self.settle(&surveys);
        let mut types = Vec::new();
        for ((survey, spelling), name) in surveys.iter().zip(&spellings).zip(self.names()) {
            let ty = survey.data_type(*spelling);
            if let Some((line, word)) =
                survey.first_word.as_ref().filter(|_| ty.is_text() && survey.is_mostly_typed())
            {
                notices.push(Notice::Warning(format!(
                    "Column {name} is text, since {1} {line} has {0}. If that stands for NULL, \
                     load with NULL {0}.",
                    shown(word),
                    self.row_word()
                )));
            } else if let Some((line, text)) =
                survey.first_lookalike.as_ref().filter(|_| survey.is_mostly_typed())
            {
                notices.push(Notice::Warning(format!(
                    "Column {name} is text, since {0} {line} has {1}, which may be meant as text. \
                     To read it as a number or a date, add DECIMAL or DATES, or create the table \
                     first.",
                    self.row_word(),
                    shown(text)
                )));
            }
            types.push(
                (!name.is_empty() || !survey.is_empty() || self.options.header == Some(false))
                    .then_some(ty),
            );
        }
        self.spellings = Some(spellings);
        Ok(types)
    }

    pub fn parts<'p>(
        &'p self,
        wanted: &'p [Wanted],
        reading: &'p Reading,
    ) -> Result<impl Iterator<Item = Result<Part>>> {
        let is_in_doubt = self.head.points_may_group && self.options.marks.is_none();
        let settled = match &self.spellings {
            None if is_in_doubt => Some(self.settle(&self.survey(reading)?)),
            spellings => spellings.clone(),
        };
        let mut is_surveyed = settled.is_some();
        let spellings = settled.unwrap_or_else(|| vec![self.given_spelling(); self.names().len()]);
        let mut pieces = self.converted(wanted, spellings, &reading.workers)?;
        let mut next = move |given: usize| {
            let Some(mut piece) = pieces.next().transpose()? else { return Ok(None) };
            if !is_surveyed && piece.1.bad_rows.iter().any(may_be_spelled_otherwise) {
                let spellings = self.settle(&self.survey(reading)?);
                if given > 0 {
                    self.check_points_were_decimal(wanted, &spellings, given, &reading.workers)?;
                }
                (pieces, is_surveyed) =
                    (self.converted(wanted, spellings, &reading.workers)?, true);
                piece = pieces.nth(given).ok_or_else(|| cannot_read(self.path, "it changed"))??;
            }
            let (line, mut part) = piece;
            part.lines.iter_mut().for_each(|number| *number += line);
            part.bad_rows.iter_mut().for_each(|row| row.line += line);
            part.remarks.count_from(line);
            Ok(Some(part))
        };
        Ok((0..).map_while(move |given| next(given).transpose()))
    }

    /// The pieces before the survey were read with a decimal point, which must still be right.
    fn check_points_were_decimal(
        &self,
        wanted: &[Wanted],
        spellings: &[Spelling],
        pieces: usize,
        workers: &Workers,
    ) -> Result<()> {
        let is_in_doubt = |target: &&Wanted| {
            target.column.ty.is_numeric()
                && self.options.marks.is_none()
                && !self.format.marks_text()
                && spellings[target.field].marks != Marks::Point
        };
        let first_point = |cells: Cells| {
            wanted.iter().filter(is_in_doubt).find_map(|target| {
                let row = cells
                    .column(target.field)
                    .position(|field| field.is_some_and(|field| field.text.contains('.')))?;
                Some((cells.records[row].line, &target.column.name))
            })
        };
        for piece in Pieces::new(self, workers, first_point)?.take(pieces) {
            if let (first, Some((line, name))) = piece? {
                let place = format!("{}, line {}, column {name}", self.path, first + line);
                return Err(bad_data(format!(
                    "{place}: the number has a point, but later ones have a comma."
                ))
                .with_hint("Name the decimal mark: add DECIMAL '.' or DECIMAL ','."));
            }
        }
        Ok(())
    }

    fn given_spelling(&self) -> Spelling {
        Spelling { quotes_mark_text: self.format.marks_text(), ..self.options.spelling() }
    }

    fn settle(&self, surveys: &[Survey]) -> Vec<Spelling> {
        settle(surveys, self.given_spelling(), self.head.points_may_group)
    }

    fn cut<'p>(&'p self, piece: &'p str) -> Cells<'p> {
        let names = self.names();
        if self.format == Format::Json {
            json::cut(piece, names, self.options.null.as_deref())
        } else {
            Cutter::new(piece, &self.head.dialect).cut(names.len())
        }
    }

    fn survey(&self, reading: &Reading) -> Result<Vec<Survey>> {
        let given = self.given_spelling();
        let survey_piece = |cells: Cells| {
            let survey_field = |field| {
                let mut survey = Survey::default();
                for (written, record) in cells.column(field).zip(&cells.records) {
                    written.into_iter().for_each(|written| survey.add(written, record.line, given));
                }
                survey
            };
            (0..cells.width).map(survey_field).collect::<Vec<_>>()
        };
        let mut surveys = vec![Survey::default(); self.names().len()];
        for piece in Pieces::new(self, &reading.workers, survey_piece)? {
            reading.check_cancel()?;
            let (line, later) = piece?;
            surveys.iter_mut().zip(later).for_each(|(survey, later)| survey.merge(later, line));
        }
        Ok(surveys)
    }

    fn converted<'p>(
        &'p self,
        wanted: &'p [Wanted],
        spellings: Vec<Spelling>,
        workers: &'p Workers,
    ) -> Result<Pieces<'p, Part>> {
        let is_unread = |field: &usize| {
            self.names()[*field].is_empty() && wanted.iter().all(|target| target.field != *field)
        };
        let unread: Vec<usize> = (0..self.names().len()).filter(is_unread).collect();
        Pieces::new(self, workers, move |mut cells: Cells| {
            let mut faults = Faults::new();
            let read = |target: &Wanted| {
                read_column(
                    cells.column(target.field),
                    &target.column,
                    spellings[target.field],
                    &mut faults,
                )
            };
            let batch = Batch::new(wanted.iter().map(read).collect(), cells.records.len());
            for &field in unread.iter().filter(|field| !self.options.ignores(&unnamed(**field))) {
                for (row, _) in cells
                    .column(field)
                    .enumerate()
                    .filter(|(_, cell)| cell.is_some_and(|cell| !cell.text.is_empty()))
                {
                    let error = bad_data(format!(
                        "Field {} has a value, but no name in the header.",
                        field + 1
                    ));
                    let hint = format!("To leave it out, add IGNORE ({}).", unnamed(field));
                    faults.entry(row).or_insert_with(|| error.with_hint(hint).into());
                }
            }
            let lines = cells.records.iter().map(|record| record.line).collect();
            let (bad_rows, remarks) = (take(&mut cells.bad_rows), take(&mut cells.remarks));
            let part = Part { batch, lines, bad_rows, remarks };
            let mut part = part.set_apart(faults, |_, row| cells.text_of(&cells.records[row]));
            // One more than may be set aside fails the load, so the rest would only take memory.
            let allowed = usize::try_from(self.options.rejects).unwrap_or(usize::MAX);
            part.bad_rows.truncate(allowed.saturating_add(1));
            part.bad_rows.shrink_to_fit();
            part
        })
    }
}

fn may_be_spelled_otherwise(row: &BadRow) -> bool {
    row.fault.value.as_deref().is_some_and(is_value)
}
