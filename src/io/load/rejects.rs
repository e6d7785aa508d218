//! A load's bad rows. As many as the user allows go to an error table, and one more fails the load.

use amp::{Batch, DataType, Value};
use parser::ast::{Ident, ObjectName};

use super::create;
use crate::engine::dispatch::Dispatcher;
use crate::engine::outcome::Notice;
use crate::error::{Code, Error, Result};
use crate::io::options::{Load, PrimaryIndex};
use crate::io::part::BadRow;
use crate::io::shown;
use crate::numbers::counted;
use crate::sql::catalog::{Table, same_name};

const COLUMNS: [(&str, DataType); 7] = [
    ("file_name", DataType::TEXT),
    ("line_number", DataType::BigInt),
    ("column_name", DataType::TEXT),
    ("column_value", DataType::TEXT),
    ("error_code", DataType::Integer),
    ("error_text", DataType::TEXT),
    ("row_text", DataType::TEXT),
];
/// So that a bad row of any length fits the error table.
const KEPT_CHARACTERS: usize = 32_000;

pub struct Rejects<'a> {
    load: &'a Load,
    row_word: &'static str,
    rows: Vec<BadRow>,
}

impl<'a> Rejects<'a> {
    pub fn new(load: &'a Load, row_word: &'static str) -> Self {
        Self { load, row_word, rows: Vec::new() }
    }

    pub fn add(&mut self, rows: Vec<BadRow>) -> Result<()> {
        let allowed = self.load.options.rejects;
        for row in rows {
            if !row.fault.is_ambiguous && (self.rows.len() as u64) < allowed {
                self.rows.push(row);
                continue;
            }
            let advice = match allowed {
                _ if row.fault.is_ambiguous => "Nothing was loaded.".to_owned(),
                0 => {
                    "Nothing was loaded. REJECTS n sets up to n bad rows aside, in an error table."
                        .to_owned()
                }
                _ => format!(
                    "Nothing was loaded, since the file has more than {}.",
                    counted(allowed as f64, "bad row")
                ),
            };
            let hint =
                row.fault.error.hint().map(|hint| format!("{hint} ")).unwrap_or_default() + &advice;
            return Err(row.fault.error.reworded(self.describe(&row)).with_hint(hint));
        }
        Ok(())
    }

    fn describe(&self, BadRow { line, fault, record }: &BadRow) -> String {
        let subject = match (&fault.column, &fault.value) {
            (Some(column), Some(value)) => format!("column {column}, value {}", shown(value)),
            (Some(column), None) => format!("column {column}"),
            (None, _) => shown(record),
        };
        format!(
            "{}, {} {line}, {subject}: {}",
            self.load.path,
            self.row_word,
            fault.error.message()
        )
    }

    /// Adds the rows to the error table, which is created if it is missing.
    pub fn store(self, dispatcher: &mut Dispatcher, loaded: &Table) -> Result<Option<Notice>> {
        let Some(first) = self.rows.first() else { return Ok(None) };
        let span = self.load.table.span();
        let name = self.load.options.error_table.clone().unwrap_or_else(|| ObjectName {
            name: Ident::new(format!("{}_errors", loaded.name), span),
            ..self.load.table.clone()
        });
        let table = if dispatcher.catalog.has(&name) {
            dispatcher.catalog.table_named(&name)?.clone()
        } else {
            let index =
                PrimaryIndex { unique: false, columns: vec![Ident::new("line_number", span)] };
            create::table(
                dispatcher,
                &name,
                &COLUMNS.map(|(name, ty)| (name.to_owned(), ty)),
                Some(&index),
            )?
            .0
        };
        let is_alike = |(column, (name, ty)): (&crate::sql::catalog::Column, (&str, DataType))| {
            same_name(&column.name, name)
                && column.ty.holds_all_of(ty)
                && column.ty.scale() == ty.scale()
        };
        if table.columns.len() != COLUMNS.len() || !table.columns.iter().zip(COLUMNS).all(is_alike)
        {
            let message =
                format!("Table '{}' already exists, and is not an error table.", table.name);
            return Err(Error::new(Code::TableExists, message)
                .with_hint("Name another: REJECTS n INTO table."));
        }
        let rows: Vec<_> = self.rows.iter().map(|row| self.values(row)).collect();
        dispatcher.load(&table, std::iter::once(Ok(Batch::from_rows(COLUMNS.len(), &rows))))?;
        let count = counted(rows.len() as f64, "bad row");
        Ok(Some(Notice::Warning(format!(
            "Set {count} aside in {}. The first: {}",
            table.name,
            self.describe(first)
        ))))
    }

    fn values(&self, BadRow { line, fault, record }: &BadRow) -> Vec<Value> {
        let kept = |text: &str| text.chars().take(KEPT_CHARACTERS).collect::<String>();
        vec![
            self.load.path.as_str().into(),
            (*line).into(),
            fault.column.as_deref().into(),
            fault.value.as_deref().map(kept).into(),
            u32::from(fault.error.code()).into(),
            fault.error.message().into(),
            kept(record).into(),
        ]
    }
}
