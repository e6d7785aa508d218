//! Writes results to a file. The file is written aside and renamed, so a failure leaves the old one
//! as it was.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use amp::{Batch, DataType, Value};

use super::csv::CsvWriter;
use super::options::Format;
use super::parquet::ParquetWriter;
use super::{cannot_write, check_output, names};
use crate::engine::outcome::{Notice, Response};
use crate::error::Result;
use crate::numbers::counted;
use crate::replace::Replacement;

/// A file that takes the rows of one result, or of several with the same columns.
pub struct TableFile {
    path: String,
    format: Format,
    aside: Replacement,
    /// From the first result on.
    started: Option<(Columns, Writer)>,
    /// Some rows are missing, so the file must not take the place of the old one.
    has_failed: bool,
}

#[derive(Clone)]
struct Columns {
    names: Vec<String>,
    types: Vec<DataType>,
}

enum Writer {
    Csv(BufWriter<File>, CsvWriter),
    Json(BufWriter<File>),
    Parquet(Box<ParquetWriter>),
}

impl TableFile {
    pub fn create(path: &str, format: Format) -> Result<Self> {
        check_output(Path::new(path))?;
        let aside = Replacement::begin(path.as_ref()).map_err(|error| cannot_write(path, error))?;
        Ok(Self { path: path.to_owned(), format, aside, started: None, has_failed: false })
    }

    /// Adds the result's first `limit` rows.
    pub fn write(&mut self, response: &Response, limit: u64) -> Result<()> {
        let columns = Columns {
            names: names::distinct(response.columns.iter().map(|column| column.name())),
            types: response.columns.iter().map(|column| column.ty).collect(),
        };
        let (first, writer) = match &mut self.started {
            Some(started) => started,
            none => {
                let writer = self
                    .aside
                    .file()
                    .try_clone()
                    .and_then(|file| Writer::new(file, self.format, &columns));
                none.insert((
                    columns.clone(),
                    writer.map_err(|error| cannot_write(&self.path, error))?,
                ))
            }
        };
        if first.types.len() != columns.types.len()
            || (self.format == Format::Parquet && first.types != columns.types)
        {
            return Err(cannot_write(
                &self.path,
                "this result's columns are not those of the first",
            )
            .with_hint("Start another file with .EXPORT."));
        }
        let columns = Columns { names: first.names.clone(), ..columns };
        let mut left = limit.try_into().unwrap_or(usize::MAX);
        for batch in response.batches.iter().filter(|batch| !batch.is_empty()) {
            let batch = batch.slice(0, batch.rows.min(left));
            left -= batch.rows;
            if let Err(error) = writer.write(&batch, &columns) {
                self.has_failed = true;
                return Err(cannot_write(&self.path, error));
            }
        }
        Ok(())
    }

    /// Puts the file in its place. If no result came, or one could not be written, the old file
    /// stays.
    pub fn finish(self) -> Result<Option<Notice>> {
        let Self { path, aside, .. } = self;
        let Some((_, writer)) = self.started.filter(|_| !self.has_failed) else {
            let cause = if self.has_failed { "a write failed" } else { "no result came" };
            return Ok(Some(Notice::Warning(format!("{path} was not written, since {cause}."))));
        };
        let notice = match &writer {
            Writer::Csv(_, csv) if csv.formulas > 0 && !csv.guards => {
                Some(Notice::Warning(format!(
                    "{path} has {} that a spreadsheet would run as a formula. The format \
                     SPREADSHEET guards them.",
                    counted(csv.formulas as f64, "value")
                )))
            }
            _ => None,
        };
        let finished = writer.finish().and_then(|()| aside.commit());
        finished.map(|()| notice).map_err(|error| cannot_write(&path, error))
    }
}

impl Writer {
    fn new(file: File, format: Format, columns: &Columns) -> io::Result<Self> {
        let separator = match format {
            Format::Json => return Ok(Self::Json(BufWriter::new(file))),
            Format::Parquet => {
                return Ok(Self::Parquet(
                    ParquetWriter::new(file, &columns.names, &columns.types)?.into(),
                ));
            }
            Format::Tsv => '\t',
            Format::Csv | Format::Spreadsheet => ',',
        };
        let guards = format == Format::Spreadsheet;
        let mut csv = CsvWriter { separator, guards, marks_null_rows: true, formulas: 0 };
        // Without the mark, Excel does not take the file for UTF-8.
        let byte_order_mark = if guards { "\u{FEFF}" } else { "" };
        let mut out = BufWriter::new(file);
        writeln!(out, "{byte_order_mark}{}", csv.header(columns.names.iter().map(String::as_str)))?;
        Ok(Self::Csv(out, csv))
    }

    fn write(&mut self, batch: &Batch, columns: &Columns) -> io::Result<()> {
        match self {
            Self::Csv(out, csv) => (0..batch.rows)
                .try_for_each(|row| writeln!(out, "{}", csv.record(batch, row, &columns.types))),
            Self::Json(out) => (0..batch.rows).try_for_each(|row| {
                let values = batch
                    .row(row)
                    .into_iter()
                    .zip(&columns.types)
                    .map(|(value, ty)| json(value, *ty));
                let object: serde_json::Map<_, _> =
                    columns.names.iter().cloned().zip(values).collect();
                serde_json::to_writer(&mut *out, &object)?;
                out.write_all(b"\n")
            }),
            Self::Parquet(writer) => writer.write(batch),
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Csv(mut out, _) | Self::Json(mut out) => out.flush(),
            Self::Parquet(writer) => writer.finish(),
        }
    }
}

/// A decimal is a string, since most readers would make a float of a number.
fn json(value: Value, ty: DataType) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Bool(value) => value.into(),
        Value::Int(value) if ty.is_integer() => (value as i64).into(),
        Value::Float(value) => value.into(),
        Value::Text(text) => text.into(),
        other => other.to_text(ty).into(),
    }
}
