//! The file that `.EXPORT` sends results to.

use std::fs::File;

use amp::Value;

use super::binary::{self, Nulls};
use super::text::{counted, grouped};
use super::{Options, table};
use crate::engine::outcome::{Notice, Response};
use crate::error::{Code, Error, Result};
use crate::io::{self, Compression, Format, TableFile, cannot_write, is_formula};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Report,
    Data,
    IndicData,
    /// One that `.LOAD` reads.
    Table(Format),
}

pub struct Export {
    path: String,
    limit: Option<u64>,
    target: Target,
}

enum Target {
    Report(File),
    Binary(File, Nulls),
    Table(Box<TableFile>),
}

impl Export {
    /// BTEQ's formats add to a file that exists, as they do in BTEQ. The others replace it at the
    /// end.
    pub fn open(
        path: &str,
        format: ExportFormat,
        limit: Option<u64>,
        options: &Options,
    ) -> Result<Self> {
        let appended = || -> Result<File> {
            io::check_ending(path, None)?;
            io::check_output(path.as_ref())?;
            let file = File::options().create(true).append(true).open(path);
            let file = file.map_err(|cause| cannot_write(path, cause))?;
            io::note_output(path.as_ref());
            Ok(file)
        };
        let target = match format {
            ExportFormat::Report => Target::Report(appended()?),
            ExportFormat::Data => Target::Binary(appended()?, Nulls::Unmarked),
            ExportFormat::IndicData => Target::Binary(appended()?, Nulls::Marked),
            ExportFormat::Table(format) => {
                Target::Table(TableFile::create(path, format, options.exact_csv)?.into())
            }
        };
        Ok(Self { path: path.to_owned(), limit, target })
    }

    /// Returns what the user should know of the rows that it wrote.
    pub(super) fn write(
        &mut self,
        responses: &[Response],
        options: &Options,
    ) -> Result<Vec<Notice>> {
        let limit = self.limit.or(options.return_limit).unwrap_or(u64::MAX);
        let mut notices = Vec::new();
        for response in responses.iter().filter(|response| !response.columns.is_empty()) {
            // A report is written as it is shown, so it cannot guard such text.
            if self.is_report_named_csv() && !options.exact_csv && has_formula(response, limit) {
                let cause = "a spreadsheet would run some of the text as a formula";
                return Err(Error::new(
                    Code::File,
                    format!("Cannot write {}: {cause}.", self.path),
                )
                .with_hint("Use .EXPORT CSV, which guards such text, or add --exact-csv."));
            }
            self.write_rows(response, limit, options)?;
            if self.limit.is_none() && response.row_count() > limit {
                notices.push(Notice::Warning(format!(
                    "RETLIMIT let only {} of {} into {}. .SET RETLIMIT * exports all.",
                    grouped(limit),
                    counted(response.row_count(), "row"),
                    self.path
                )));
            }
        }
        Ok(notices)
    }

    fn write_rows(&mut self, response: &Response, limit: u64, options: &Options) -> Result<()> {
        // Each result is compressed by itself, so that the file is whole after each.
        let compression = Compression::of_path(&self.path);
        let written = match &mut self.target {
            Target::Table(file) => return file.write(response, limit),
            Target::Report(_) if response.row_count() == 0 => Ok(()),
            Target::Report(file) => compression.writer(file).and_then(|mut out| {
                let style = table::TableStyle { window: None, ..options.table.clone() };
                table::write(&mut out, response, &style, limit)?;
                out.finish()
            }),
            Target::Binary(file, nulls) => compression.writer(file).and_then(|mut out| {
                binary::write(&mut out, response, *nulls, limit)?;
                out.finish()
            }),
        };
        written.map_err(|cause| cannot_write(&self.path, cause))
    }

    fn is_report_named_csv(&self) -> bool {
        matches!(self.target, Target::Report(_))
            && matches!(Format::of_path(&self.path), Some(Format::Csv | Format::Tsv))
    }

    pub(super) fn finish(self) -> Result<Vec<Notice>> {
        match self.target {
            Target::Table(file) => file.finish(),
            Target::Report(_) | Target::Binary(..) => Ok(Vec::new()),
        }
    }
}

fn has_formula(response: &Response, limit: u64) -> bool {
    let mut values = response.first_rows(limit).flatten();
    values.any(|(value, _)| matches!(&value, Value::Text(text) if is_formula(text)))
}
