//! Files in and out: `.LOAD`, `.UNLOAD` and `.EXPORT`, for CSV, JSON, Parquet and workbooks.
//!
//! A reader cuts its file into [`part::Part`]s: rows in the table's types, and the rows that are
//! bad. `load` completes the rows and streams them to the AMPs, as one request.

mod arrow;
mod compression;
mod csv;
mod export;
mod guard;
mod input;
mod load;
mod names;
mod options;
mod panics;
mod parquet;
mod part;
mod remarks;
mod scan;
mod spelling;
mod text;
pub mod utility;
mod workbook;

use std::fmt::Display;

pub use arrow::ArrowData;
pub use compression::Compression;
pub use csv::{CsvWriter, is_formula};
pub use export::{TableFile, check_ending};
pub use guard::{
    check_output, check_page_output, note_input, note_output, note_standard_input, write_output,
};
pub use input::STANDARD_INPUT;
pub use load::load;
pub use names::quoted_name;
pub use options::{Format, Load, Options, PrimaryIndex};
pub use panics::without_panic;
pub use scan::{RowSink, scan};
pub use spelling::{DateOrder, Marks};
pub use text::Records;

use crate::error::{Code, Error};

pub fn cannot_read(path: &str, cause: impl Display) -> Error {
    Error::new(Code::File, format!("Cannot read {path}: {cause}."))
}

fn bad_data(message: impl Into<String>) -> Error {
    Error::new(Code::BadData, message)
}

/// The start of a value, on one line, for a message.
fn shown(text: &str) -> String {
    const CHARACTERS: usize = 60;
    let start = text.chars().take(CHARACTERS).map(|c| if c.is_control() { ' ' } else { c });
    let cut = if text.chars().nth(CHARACTERS).is_some() { "..." } else { "" };
    format!("'{}{cut}'", start.collect::<String>())
}

pub fn cannot_write(path: &str, cause: impl Display) -> Error {
    Error::new(Code::File, format!("Cannot write {path}: {cause}."))
}
