//! What a user can say about a file: its format, and how to load it.

use std::path::Path;

use encoding_rs::Encoding;
use parser::ast::{Ident, ObjectName};

use super::arrow::ArrowData;
use super::compression::Compression;
use super::spelling::{DateOrder, Marks, Spelling};
use crate::sql::catalog::same_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    /// CSV with a byte order mark, by which Excel knows it for UTF-8.
    Spreadsheet,
    Json,
    Parquet,
    Xlsx,
}

impl Format {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word.to_ascii_uppercase().as_str() {
            "CSV" => Self::Csv,
            "TSV" | "TAB" => Self::Tsv,
            "SPREADSHEET" => Self::Spreadsheet,
            "JSON" | "JSONL" | "NDJSON" => Self::Json,
            "PARQUET" | "PQ" => Self::Parquet,
            "XLSX" => Self::Xlsx,
            _ => return None,
        })
    }

    /// By the file's ending, or the one before that of its compression.
    pub fn of_path(path: &str) -> Option<Self> {
        let name = match Compression::of_path(path) {
            Compression::None => Path::new(path),
            _ => Path::new(Path::new(path).file_stem()?),
        };
        Self::named(name.extension()?.to_str()?)
    }

    /// Whether the file itself says which values are text.
    pub fn marks_text(self) -> bool {
        matches!(self, Self::Json | Self::Xlsx)
    }
}

#[derive(Debug)]
pub struct Load {
    pub table: ObjectName,
    pub path: String,
    /// A program's rows, which take the place of a file. `path` is then what messages call them.
    pub data: Option<ArrowData>,
    pub options: Options,
}

#[derive(Debug, Default)]
pub struct Options {
    pub format: Option<Format>,
    pub primary_index: Option<PrimaryIndex>,
    pub rejects: u64,
    pub error_table: Option<ObjectName>,
    /// The file's columns that are left out.
    pub ignored: Vec<String>,
    pub separator: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    /// The lines above the header.
    pub skip: Option<u64>,
    pub header: Option<bool>,
    /// A quote is a character like any other.
    pub no_quotes: bool,
    pub null: Option<String>,
    pub dates: Option<DateOrder>,
    pub marks: Option<Marks>,
    /// Digits that a column has no room for are dropped as in an INSERT, and make no bad row.
    pub rounds: bool,
    /// The apostrophe before a formula stays.
    pub exact: bool,
    pub sheet: Option<String>,
}

impl Options {
    /// What the user has said of how values are spelled.
    pub(super) fn spelling(&self) -> Spelling {
        Spelling {
            marks: self.marks.unwrap_or_default(),
            dates: self.dates,
            short_years: self.dates.is_some(),
            rounds: self.rounds,
            quotes_mark_text: false,
        }
    }

    pub fn ignores(&self, name: &str) -> bool {
        self.ignored.iter().any(|ignored| same_name(ignored, name))
    }
}

/// With no columns, it is NO PRIMARY INDEX.
#[derive(Debug)]
pub struct PrimaryIndex {
    pub unique: bool,
    pub columns: Vec<Ident>,
}
