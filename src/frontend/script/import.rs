//! The records of the file that `.IMPORT VARTEXT` opened.

use parser::script;

use super::source::Source;
use crate::engine::outcome::Cell;
use crate::error::{Error, Result};
use crate::io::Records;

/// An empty field is NULL.
pub type Record = Vec<Cell>;

pub struct Import {
    pub name: String,
    records: Records,
    /// The number of the last record taken, with those that were skipped.
    pub records_taken: u64,
}

impl Import {
    pub fn new(source: Source, options: &script::Import) -> Result<Self> {
        let (separator, quote) = (ascii(options.delimiter)?, options.quote.map(ascii).transpose()?);
        let records = Records::new(&source.name, source.text, separator, quote, options.skip);
        Ok(Self { name: source.name, records, records_taken: options.skip })
    }

    /// The next records: fewer than `count` at the end of the file.
    pub fn take(&mut self, count: u64) -> Result<Vec<Record>> {
        let records = self.records.by_ref().take(count.try_into().unwrap_or(usize::MAX));
        let records = records.map(|fields| Ok(fields?.1.into_iter().map(Cell::from).collect()));
        let records: Vec<Record> = records.collect::<Result<_>>()?;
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
