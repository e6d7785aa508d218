//! `.LOAD` for a program, from a file or from Arrow.

use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use encoding_rs::Encoding;
use parser::Span;
use parser::ast::Ident;

use super::chosen;
use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::error::Result;
use crate::frontend::script::commands::separator;
use crate::io::{self, ArrowData, DateOrder, Format, Load, Marks, Options, PrimaryIndex};

/// The options of `.LOAD`, under its names. With none, the file is read as it looks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The primary index of a table that the load creates. With no columns, it has none.
    pub primary_index: Option<Vec<String>>,
    /// That index is unique.
    pub unique: bool,
    /// How many bad rows may be set aside in an error table.
    pub rejects: u64,
    /// That table, if it is not to be named after the one that is loaded.
    pub error_table: Option<String>,
    /// The columns of the data to leave out.
    pub ignore: Vec<String>,
    /// Digits that a column has no room for are dropped, and make no bad row.
    pub round: bool,
    /// The order of a date's fields: `DMY`, `MDY` or `YMD`.
    pub dates: Option<String>,
    /// The decimal mark: `.` or `,`.
    pub decimal: Option<String>,
    /// `CSV`, `TSV`, `JSON`, `PARQUET` or `XLSX`.
    pub format: Option<String>,
    /// The character between fields.
    pub separator: Option<String>,
    /// Such as `windows-1252`.
    pub encoding: Option<String>,
    /// The lines above the header.
    pub skip: Option<u64>,
    /// Whether the first line names the columns.
    pub header: Option<bool>,
    /// A quote is a character like any other.
    pub no_quotes: bool,
    /// The text that stands for NULL.
    pub null: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The apostrophe before a formula stays.
    pub exact: bool,
}

impl Session {
    /// Fills a table from a CSV, TSV, JSON, Parquet or .xlsx file, as one request. The table's name
    /// is written as in SQL. If it is missing, it is created with types that hold the values.
    #[must_use = "the load may have failed"]
    pub fn load_file(&mut self, table: &str, path: &Path, options: &LoadOptions) -> Outcome {
        self.load(table, path.display().to_string(), None, options)
    }

    /// The same from Arrow. Fields go to the columns of their names.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use ampsim::arrow_array::{Int32Array, RecordBatch, RecordBatchReader};
    /// use ampsim::{Config, LoadOptions, System};
    ///
    /// let ids = Arc::new(Int32Array::from(vec![1, 2, 3]));
    /// let batch = RecordBatch::try_from_iter([("id", ids as _)])?;
    /// let mut session = System::new(Config::default())?.session();
    /// let options = LoadOptions::default();
    /// session.load_batches("part", batch.schema(), vec![batch], &options).into_result()?;
    ///
    /// let outcome = session.execute("SELECT id FROM part WHERE id > 1").into_result()?;
    /// let rows = outcome.responses()[0].record_batches(0);
    /// assert_eq!(rows.schema().field(0).name(), "id");
    /// assert_eq!(rows.flatten().map(|batch| batch.num_rows()).sum::<usize>(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use = "the load may have failed"]
    pub fn load_batches(
        &mut self,
        table: &str,
        schema: SchemaRef,
        batches: Vec<RecordBatch>,
        options: &LoadOptions,
    ) -> Outcome {
        self.load(table, "the data".to_owned(), Some(ArrowData { schema, batches }), options)
    }

    fn load(
        &mut self,
        table: &str,
        path: String,
        data: Option<ArrowData>,
        options: &LoadOptions,
    ) -> Outcome {
        let text = format!(".LOAD {table} FROM '{path}'");
        let mut outcome = self.perform(&text, |dispatcher| {
            let (table, options) = (parser::parse_object_name(table)?, options.read()?);
            io::load(dispatcher, &Load { table, path, data, options })
        });
        outcome.error = outcome.error.map(crate::Error::unplaced);
        outcome
    }
}

impl LoadOptions {
    fn read(&self) -> Result<Options> {
        let name = |name: &String| Ident::new(name, Span::default());
        let primary_index = self.primary_index.as_ref().map(|columns| PrimaryIndex {
            unique: self.unique,
            columns: columns.iter().map(name).collect(),
        });
        if self.unique && primary_index.as_ref().is_none_or(|index| index.columns.is_empty()) {
            return Err(crate::Error::syntax("a unique primary index needs its columns"));
        }
        let encoding = |text: &str| Encoding::for_label_no_replacement(text.as_bytes());
        Ok(Options {
            format: chosen(&self.format, "CSV, TSV, JSON, PARQUET or XLSX", Format::named)?,
            primary_index,
            rejects: self.rejects,
            error_table: self.error_table.as_deref().map(parser::parse_object_name).transpose()?,
            ignored: self.ignore.clone(),
            separator: chosen(&self.separator, "one ASCII character", separator)?,
            encoding: chosen(&self.encoding, "an encoding, such as windows-1252", encoding)?,
            skip: self.skip,
            header: self.header,
            no_quotes: self.no_quotes,
            null: self.null.clone(),
            dates: chosen(&self.dates, "DMY, MDY or YMD", DateOrder::named)?,
            marks: chosen(&self.decimal, "'.' or ','", Marks::named)?,
            rounds: self.round,
            exact: self.exact,
            sheet: self.sheet.clone(),
        })
    }
}
