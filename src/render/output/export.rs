//! The file that `.EXPORT` sends results to.

use std::fs::File;
use std::io::{BufWriter, Write};

use super::binary::{self, Nulls};
use super::{Options, table};
use crate::engine::outcome::{Notice, Response};
use crate::error::Result;
use crate::io::{Format, TableFile, cannot_write, check_output};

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
    Report(BufWriter<File>),
    Binary(BufWriter<File>, Nulls),
    Table(Box<TableFile>),
}

impl Export {
    /// BTEQ's formats add to a file that exists, as they do in BTEQ. The others replace it at the
    /// end.
    pub fn open(path: &str, format: ExportFormat, limit: Option<u64>) -> Result<Self> {
        let appended = || {
            check_output(path.as_ref())?;
            let file = File::options().create(true).append(true).open(path);
            file.map(BufWriter::new).map_err(|cause| cannot_write(path, cause))
        };
        let target = match format {
            ExportFormat::Report => Target::Report(appended()?),
            ExportFormat::Data => Target::Binary(appended()?, Nulls::Unmarked),
            ExportFormat::IndicData => Target::Binary(appended()?, Nulls::Marked),
            ExportFormat::Table(format) => Target::Table(TableFile::create(path, format)?.into()),
        };
        Ok(Self { path: path.to_owned(), limit, target })
    }

    pub(super) fn write(&mut self, responses: &[Response], options: &Options) -> Result<()> {
        let limit = self.limit.or(options.return_limit).unwrap_or(u64::MAX);
        responses.iter().filter(|response| !response.columns.is_empty()).try_for_each(|response| {
            let written = match &mut self.target {
                Target::Table(file) => return file.write(response, limit),
                Target::Report(_) if response.row_count() == 0 => Ok(()),
                Target::Report(file) => {
                    let style = table::TableStyle { window: None, ..options.table.clone() };
                    table::write(file, response, &style, limit).and_then(|()| file.flush())
                }
                Target::Binary(file, nulls) => {
                    binary::write(file, response, *nulls, limit).and_then(|()| file.flush())
                }
            };
            written.map_err(|cause| cannot_write(&self.path, cause))
        })
    }

    pub(super) fn finish(self) -> Result<Option<Notice>> {
        match self.target {
            Target::Table(file) => file.finish(),
            Target::Report(_) | Target::Binary(..) => Ok(None),
        }
    }
}
