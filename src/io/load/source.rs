//! The file that is being loaded, whatever its format, and which of its fields go to which columns.

use std::collections::HashSet;

use amp::DataType;

use crate::engine::outcome::Notice;
use crate::error::{Code, Error, Result, nearest};
use crate::io::arrow::ArrowSource;
use crate::io::input::Input;
use crate::io::names::{column_named, unnamed};
use crate::io::options::{Format, Load};
use crate::io::parquet::ParquetFile;
use crate::io::part::{Part, Reading, Wanted};
use crate::io::text::TextFile;
use crate::io::workbook::sheet_as_text;
use crate::io::{bad_data, shown};
use crate::sql::catalog::{Table, same_name};

/// Files that are not read, by their first bytes.
const FOREIGN: [(&[u8], &str, &str); 3] = [
    (b"\xD0\xCF\x11\xE0", "an .xls or encrypted workbook", "Save it as plain .xlsx or CSV."),
    (b"BZh91AY&SY", "a bzip2 file", "Unpack it first."),
    (b"\xFD7zXZ\0", "an xz file", "Unpack it first."),
];

pub enum Source<'a> {
    Text(TextFile<'a>),
    Parquet(ParquetFile<'a>),
    Arrow(ArrowSource<'a>),
}

impl<'a> Source<'a> {
    pub fn open(
        load: &'a Load,
        table: Option<&Table>,
        reading: &Reading,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let source = match &load.data {
            Some(data) => Self::Arrow(ArrowSource::open(load, data)?),
            None => {
                Self::of_input(Input::open(&load.path, reading)?, load, table, reading, notices)?
            }
        };
        let names = source.names();
        match load
            .options
            .ignored
            .iter()
            .find(|ignored| !names.iter().any(|name| same_name(name, ignored)))
        {
            Some(name) => Err(Error::new(
                Code::ColumnNotFound,
                format!("{} has no column {name} to ignore.", load.path),
            )
            .suggesting(name, names)),
            None => Ok(source),
        }
    }

    pub fn of_input(
        input: Input<'a>,
        load: &'a Load,
        table: Option<&Table>,
        reading: &Reading,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let Load { path, options, .. } = load;
        let format = format_of(load, &input)?;
        if options.sheet.is_some() && format != Format::Xlsx {
            return Err(bad_data(format!("{path} is not a workbook, so it has no SHEET.")));
        }
        let text = |input| TextFile::open(input, options, format, table).map(Self::Text);
        Ok(match format {
            Format::Parquet => {
                Self::Parquet(ParquetFile::open(path, input.into_seekable(reading)?, options)?)
            }
            Format::Xlsx => text(sheet_as_text(input, load, reading, notices)?)?,
            _ => text(input)?,
        })
    }

    fn written_names(&self) -> &[String] {
        match self {
            Self::Text(file) => file.names(),
            Self::Parquet(file) => file.names(),
            Self::Arrow(data) => data.names(),
        }
    }

    pub fn names(&self) -> Vec<String> {
        let name = |(field, name): (usize, &String)| {
            if name.is_empty() { unnamed(field) } else { name.clone() }
        };
        self.written_names().iter().enumerate().map(name).collect()
    }

    /// What a row's place is counted in.
    pub fn row_word(&self) -> &'static str {
        if let Self::Text(file) = self { file.row_word() } else { "row" }
    }

    pub fn title_note(&self) -> Option<Notice> {
        if let Self::Text(file) = self { file.title_note() } else { None }
    }

    /// The columns of a table that would hold the file.
    pub fn columns(
        &mut self,
        load: &Load,
        reading: &Reading,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<(String, DataType)>> {
        let types = match self {
            Self::Text(file) => file.infer(reading, notices)?,
            Self::Parquet(file) => file.infer(reading)?,
            Self::Arrow(data) => data.infer(reading)?,
        };
        let typed = self.names().into_iter().zip(types).filter_map(|(name, ty)| Some((name, ty?)));
        let columns: Vec<_> = typed.filter(|(name, _)| !load.options.ignores(name)).collect();
        let mut seen = HashSet::new();
        if let Some((name, _)) = columns.iter().find(|(name, _)| !seen.insert(name.to_uppercase()))
        {
            return Err(named_twice(&load.path, name));
        }
        if columns.is_empty() {
            return Err(bad_data(format!("{} has no columns to make a table of.", load.path)));
        }
        Ok(columns)
    }

    pub fn wanted(&self, load: &Load, table: &Table) -> Result<Vec<Wanted>> {
        let mut wanted: Vec<Wanted> = Vec::new();
        for (field, name) in
            self.names().iter().enumerate().filter(|(_, name)| !load.options.ignores(name))
        {
            let column = match column_named(table, name) {
                Some(position) => table.columns[position].clone(),
                // The reader sees to it that such a field is empty.
                None if matches!(self, Self::Text(file) if file.names()[field].is_empty()) => {
                    continue;
                }
                None => return Err(no_such_column(&load.path, name, table)),
            };
            if wanted.iter().any(|other| other.column.name == column.name) {
                return Err(named_twice(&load.path, &column.name));
            }
            wanted.push(Wanted { field, column });
        }
        if wanted.is_empty() && !matches!(self, Self::Text(_)) {
            return Err(bad_data(format!("{} has no columns to load.", load.path)));
        }
        Ok(wanted)
    }

    pub fn parts<'p>(
        &'p self,
        wanted: &'p [Wanted],
        reading: &'p Reading,
    ) -> Result<Box<dyn Iterator<Item = Result<Part>> + 'p>> {
        Ok(match self {
            Self::Arrow(data) => Box::new(data.parts(wanted, reading)),
            Self::Text(file) => Box::new(file.parts(wanted, reading)?),
            Self::Parquet(file) => Box::new(file.parts(wanted, reading)?),
        })
    }
}

/// The format that the user gave, or else the one that the first bytes or the name show.
fn format_of(load: &Load, input: &Input) -> Result<Format> {
    let (path, start) = (&load.path, input.start(10)?);
    if let Some((_, kind, hint)) = FOREIGN.iter().find(|(magic, ..)| start.starts_with(magic)) {
        return Err(
            Error::unsupported(format!("{path} is {kind}, and loading one")).with_hint(*hint)
        );
    }
    let shown_by_bytes = match start.as_slice() {
        [b'P', b'K', 3, 4, ..] => return Ok(Format::Xlsx),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Format::Parquet),
        [b'{', b'"', ..] | [b'[', b'{', b'"', ..] => Some(Format::Json),
        _ => None,
    };
    // Some programs give text the name of a workbook.
    let shown_by_name = Format::of_path(path).filter(|format| *format != Format::Xlsx);
    Ok(load.options.format.or(shown_by_bytes).or(shown_by_name).unwrap_or(Format::Csv))
}

fn named_twice(path: &str, name: &str) -> Error {
    Error::new(
        Code::DuplicateColumn,
        format!("The header of {path} names the column {name} twice."),
    )
}

fn no_such_column(path: &str, name: &str, table: &Table) -> Error {
    let message =
        format!("{path} has the column {}, which {} lacks.", shown(name), table.qualified_name());
    let meant = nearest(name, table.columns.iter().map(|column| &column.name));
    let question = meant.map(|meant| format!("Did you mean {meant}? ")).unwrap_or_default();
    Error::new(Code::ColumnNotFound, message).with_hint(format!(
        "{question}To leave it out, add IGNORE ({}).",
        parser::quote_identifier(name)
    ))
}
