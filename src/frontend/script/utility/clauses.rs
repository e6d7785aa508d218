//! What the utilities' commands have in common: record formats, data files and target tables.

use std::ops::RangeInclusive;

use parser::ast::{Ident, ObjectName};
use parser::quote_identifier;

use super::Job;
use super::words::Words;
use crate::error::{Code, Error, Result};
use crate::frontend::script::source::{MAX_FILE_BYTES, Source};
use crate::io::utility::{Field, FieldSource, Import, RecordFormat, Target, check_target};
use crate::io::{cannot_read, note_input};

pub fn record_format(words: &mut Words) -> Result<RecordFormat> {
    let formats = [
        ("FASTLOAD FORMATTED", RecordFormat::FastLoad),
        ("BINARY", RecordFormat::Binary),
        ("TEXT", RecordFormat::Text),
        ("UNFORMAT UNFORMATTED", RecordFormat::Unformatted),
    ];
    if let Some((_, format)) = formats.into_iter().find(|(names, _)| words.eat(names)) {
        return Ok(format);
    }
    if !words.eat("VARTEXT") {
        return Err(words.expected("VARTEXT, TEXT, FASTLOAD, BINARY or UNFORMAT"));
    }
    words.eat("DELIMITER");
    let delimiter = if words.is_at_quote() { words.text() } else { "|".to_owned() };
    let is_tab = delimiter == "\\t" || delimiter.eq_ignore_ascii_case("TAB");
    let mut quote = None;
    loop {
        if words.eat("QUOTE") {
            let is_quoted = !words.eat("NO");
            words.eat("YES OPTIONAL");
            let mark = if words.is_at_quote() { words.text() } else { "\"".to_owned() };
            let [mark] = mark.as_bytes() else {
                return Err(Error::unsupported("A long quote mark"));
            };
            quote = is_quoted.then_some(*mark);
        } else if words.eat("TRIM") {
            if !words.eat("NONE") {
                return Err(Error::unsupported("TRIM in a record format")
                    .with_hint("Write TRIM(:field) in the INSERT."));
            }
        } else if !words.eat("DISPLAY_ERRORS DISPLAY ERRORS NOSTOP") {
            let delimiter = if is_tab { "\t".to_owned() } else { delimiter };
            return Ok(RecordFormat::Vartext { delimiter, quote });
        }
    }
}

/// In the database of `table`.
pub fn name_beside(table: &ObjectName, prefix: &str, suffix: &str) -> ObjectName {
    let name = Ident::new(format!("{prefix}{}{suffix}", table.name), table.name.span);
    ObjectName { name, database: table.database.clone() }
}

impl Job<'_, '_> {
    pub(super) fn import(
        &self,
        path: &str,
        (format, has_indicators): (RecordFormat, bool),
        mut fields: Vec<Field>,
        range: RangeInclusive<u64>,
    ) -> Result<Import> {
        let (found, encoding) = (self.shell.find_file(path), self.shell.encoding);
        let is_delimited = matches!(format, RecordFormat::Vartext { .. });
        let file = if is_delimited {
            Source::read_verbatim(&found, encoding)?.text.into_bytes()
        } else if found.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)
        {
            note_input(&found);
            std::fs::read(&found).map_err(|cause| cannot_read(path, cause))?
        } else {
            return Err(cannot_read(path, "it is missing, or is not a file of at most 1 GiB"));
        };
        for field in &mut fields {
            if let FieldSource::Stored(ty, _) = &mut field.source
                && ty.eq_ignore_ascii_case("DATE")
                && (self.has_ansi_dates || format == RecordFormat::Text)
            {
                "CHAR(10)".clone_into(ty);
            }
        }
        Ok(Import { path: path.to_owned(), file, encoding, format, has_indicators, fields, range })
    }

    /// A field for each column of a table.
    pub(super) fn fields_of(&self, table: &ObjectName) -> Result<Vec<Field>> {
        let columns = self.shell.session.catalog().table_named(table)?.columns.iter();
        let field = |column: &crate::sql::catalog::Column| Field {
            name: column.name.to_string(),
            source: FieldSource::Stored(column.ty.to_string(), None),
            null_if: None,
        };
        Ok(columns.map(field).collect())
    }

    /// Returns whether the target is in a paused load, whose error tables are there by right.
    pub(super) fn check_ready(&self, target: &Target, is_fastload: bool) -> Result<bool> {
        let catalog = self.shell.session.catalog();
        let table = catalog.table_named(&target.table)?;
        check_target(catalog, table, is_fastload)?;
        if is_fastload && table.loading.paused_rows.is_some() {
            return Ok(true);
        }
        table.check_not_loading()?;
        match target.errors.iter().chain([&target.work]).find(|name| catalog.has(name)) {
            Some(name) => {
                Err(Error::new(Code::TableExists, format!("Table '{name}' already exists."))
                    .with_hint(
                        "An earlier load may have left its rejected rows there. Drop it first.",
                    ))
            }
            None => Ok(false),
        }
    }
}

/// Spells out `INSERT INTO table.*`, which takes the fields in order.
pub fn with_all_fields(sql: &str, fields: &[Field]) -> String {
    let Some(start) = sql.trim_end().strip_suffix(".*") else { return sql.to_owned() };
    let values: Vec<String> =
        fields.iter().map(|field| format!(":{}", quote_identifier(&field.name))).collect();
    format!("{start} VALUES ({})", values.join(", "))
}
