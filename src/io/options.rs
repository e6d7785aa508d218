//! What a user can say about a file: its format, and how to load it.

use std::path::Path;

use encoding_rs::Encoding;
use parser::ast::{Ident, ObjectName};

use super::spelling::{DateOrder, Marks};
use crate::sql::catalog::same_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    /// CSV for a spreadsheet, in which no text can pass for a formula.
    Spreadsheet,
    Json,
    Parquet,
}

impl Format {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word.to_ascii_uppercase().as_str() {
            "CSV" => Self::Csv,
            "TSV" | "TAB" => Self::Tsv,
            "SPREADSHEET" => Self::Spreadsheet,
            "JSON" | "JSONL" | "NDJSON" => Self::Json,
            "PARQUET" | "PQ" => Self::Parquet,
            _ => return None,
        })
    }

    pub fn of_path(path: &str) -> Option<Self> {
        Self::named(Path::new(path).extension()?.to_str()?)
    }
}

#[derive(Debug)]
pub struct Load {
    pub table: ObjectName,
    pub path: String,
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
}

impl Options {
    pub fn quote(&self) -> Option<u8> {
        (!self.no_quotes).then_some(b'"')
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
