//! The records of the file that `.IMPORT VARTEXT` opened.

use std::io::Cursor;

use parser::script;

use super::source::Source;
use crate::error::{Code, Error, Result};

/// An empty field is NULL.
pub type Record = Vec<Option<String>>;

pub struct Import {
    pub name: String,
    reader: csv::Reader<Cursor<String>>,
    /// The number of the last record taken, with those that were skipped.
    pub records_taken: u64,
}

impl Import {
    pub fn new(source: Source, options: &script::Import) -> Result<Self> {
        let lines = source.text.split_inclusive('\n').zip(0..options.skip);
        let skipped_bytes: usize = lines.map(|(line, _)| line.len()).sum();
        let mut text = Cursor::new(source.text);
        text.set_position(skipped_bytes as u64);
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(ascii(options.delimiter)?)
            .quoting(options.quote.is_some())
            .quote(ascii(options.quote.unwrap_or('"'))?)
            .from_reader(text);
        Ok(Self { name: source.name, reader, records_taken: options.skip })
    }

    /// The next records: fewer than `count` at the end of the file.
    pub fn take(&mut self, count: u64) -> Result<Vec<Record>> {
        let fields = |record: csv::StringRecord| {
            record.iter().map(|field| (!field.is_empty()).then(|| field.to_owned())).collect()
        };
        let records = self.reader.records().take(count.try_into().unwrap_or(usize::MAX));
        let records: csv::Result<Vec<Record>> = records.map(|record| record.map(fields)).collect();
        let records = records.map_err(|cause| {
            Error::new(Code::BadData, format!("Cannot read {}: {cause}.", self.name))
        })?;
        self.records_taken += records.len() as u64;
        Ok(records)
    }
}

fn ascii(character: char) -> Result<u8> {
    let byte = u8::try_from(character).ok().filter(u8::is_ascii);
    byte.ok_or_else(|| {
        Error::unsupported(format!("A delimiter or quote outside ASCII, such as {character},"))
    })
}
