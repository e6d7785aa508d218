//! A table's definition while CREATE or ALTER edits it, and the checks that make it a table again.
//!
//! Expressions are kept as text, and bound afresh at the end, so no edit has to renumber their
//! columns.

use std::sync::Arc;

use amp::{ColumnLayout, KeyLayout, TableId, TableLayout};
use parser::ast;

use super::invalid;
use crate::engine::dispatch::{Dispatcher, Purpose};
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Column, Sql, Table, TableKind, same_name};
use crate::sql::settings::BLOCK_BYTES;

const MAX_COLUMNS: usize = 2048;
const MAX_KEY_COLUMNS: usize = 64;
const MAX_INDEXES: usize = 32;
const MAX_PARTITION_LEVELS: usize = 62;
const MAX_COMPRESSED_VALUES: usize = 255;
/// Of the columns of fixed width.
const MAX_ROW_BYTES: u64 = 1 << 20;
/// Teradata's MINIMUM and MAXIMUM DATABLOCKSIZE: 42 and 2,047 sectors.
const MINIMUM_BLOCK_BYTES: u32 = 21_504;
const MAXIMUM_BLOCK_BYTES: u32 = 1_048_064;

pub struct TableBuilder {
    /// Its own `layout` is out of date until [`TableBuilder::finish`].
    pub table: Table,
    pub layout: TableLayout,
    /// See [`bind::Context::is_restoring`].
    pub is_restoring: bool,
}

impl TableBuilder {
    /// A multiset table with no columns and no primary index.
    pub fn new(
        dispatcher: &Dispatcher,
        id: TableId,
        database: String,
        name: String,
        kind: TableKind,
    ) -> Self {
        let layout = TableLayout {
            id,
            label: String::new(),
            columns: Vec::new(),
            primary: KeyLayout::default(),
            indexes: Vec::new(),
            is_set: false,
            fallback: false,
            block_bytes: dispatcher.statement.settings.block_bytes,
            column_partitioning: None,
        };
        let mut table =
            Table::new(database, name, kind, Arc::new(layout.clone()), dispatcher.statement.now);
        table.authors = dispatcher.authors();
        Self { table, layout, is_restoring: dispatcher.statement.purpose == Purpose::Restore }
    }

    pub fn of(table: &Table) -> Self {
        Self {
            table: table.clone(),
            layout: TableLayout::clone(&table.layout),
            is_restoring: false,
        }
    }

    pub fn push_column(&mut self, column: Column) -> Result<usize> {
        self.check_column_name(&column.name)?;
        if self.table.columns.len() == MAX_COLUMNS {
            return Err(limit(format!("A table has at most {MAX_COLUMNS} columns.")));
        }
        let (label, ty) = (String::new(), column.ty);
        self.layout.columns.push(ColumnLayout {
            label,
            ty,
            nullable: true,
            compress: None,
            identity: None,
        });
        self.partition_new_column(self.table.columns.len());
        self.table.columns.push(column);
        Ok(self.table.columns.len() - 1)
    }

    pub fn check_column_name(&self, name: &str) -> Result<()> {
        if self.table.column_position(name).is_some() {
            let message = format!("Duplication of column {name} in table {}.", self.table.name);
            return Err(Error::new(Code::DuplicateColumn, message));
        }
        Ok(())
    }

    /// Indexes and constraints share one set of names in a table.
    pub fn claim_name(&self, name: Option<&ast::Ident>) -> Result<Option<String>> {
        let Some(name) = name else { return Ok(None) };
        super::check_name(name)?;
        let table = &self.table;
        let mut taken = (table.indexes.iter().map(|index| &index.name))
            .chain(table.checks.iter().map(|check| &check.name))
            .chain(table.foreign_keys.iter().map(|key| &key.name))
            .chain([&table.primary_name])
            .flatten();
        if taken.any(|other| same_name(other, name.as_str())) {
            let message =
                format!("Table {} already has an index or constraint named {name}.", table.name);
            return Err(Error::new(Code::IndexExists, message).at(name.span));
        }
        Ok(Some(name.text.clone()))
    }

    pub fn set_options(
        &mut self,
        options: &ast::TableOptions,
        default_block_bytes: u32,
    ) -> Result<()> {
        self.layout.fallback = options.fallback.unwrap_or(self.layout.fallback);
        self.layout.block_bytes = match options.block_size {
            None => self.layout.block_bytes,
            Some(ast::BlockSize::Default) => default_block_bytes,
            Some(ast::BlockSize::Minimum) => MINIMUM_BLOCK_BYTES,
            Some(ast::BlockSize::Maximum) => MAXIMUM_BLOCK_BYTES,
            Some(ast::BlockSize::Bytes(bytes)) => {
                let range = BLOCK_BYTES;
                u32::try_from(bytes).ok().filter(|bytes| range.contains(bytes)).ok_or_else(
                    || {
                        limit(format!(
                            "DATABLOCKSIZE must be from {} to {} bytes.",
                            range.start(),
                            range.end()
                        ))
                    },
                )?
            }
        };
        for option in &options.inert {
            self.table.options.retain(|kept| option_subject(kept) != option_subject(option));
            self.table.options.push(option.clone());
        }
        Ok(())
    }

    pub fn set_partitioning(&mut self, levels: &[ast::PartitionLevel], source: &str) {
        self.table.partitioning = levels.iter().map(|level| Sql::of(&level.expr, source)).collect();
        self.table.resolved_clock = None;
    }

    /// Errors point into the text of each expression, which for an old one is not the request's.
    pub fn finish(mut self, binder: &bind::Context) -> Result<Table> {
        self.layout.label = self.table.qualified_name();
        for (column, layout) in self.table.columns.iter().zip(&mut self.layout.columns) {
            (layout.label, layout.ty, layout.nullable) =
                (column.name.to_string(), column.ty, column.nullable);
            layout.compress = column
                .compress
                .as_ref()
                .map(|list| compressed(binder, column, list))
                .transpose()?;
        }
        bind::table_expressions(binder, &mut self.table, &mut self.layout)?;
        self.check_limits()?;
        self.check_column_partitioning()?;
        self.check_primary_index()?;
        Ok(Table { layout: Arc::new(self.layout), ..self.table })
    }

    fn check_limits(&self) -> Result<()> {
        let TableLayout { columns, primary, indexes, .. } = &self.layout;
        if columns.is_empty() {
            return Err(invalid("A table needs at least one column."));
        }
        let row_bytes: u64 =
            columns.iter().filter_map(|column| column.ty.fixed_bytes()).map(u64::from).sum();
        if row_bytes > MAX_ROW_BYTES {
            return Err(limit(format!(
                "A row would take {row_bytes} bytes, past the limit of {MAX_ROW_BYTES}."
            )));
        }
        if columns.iter().filter(|column| column.identity.is_some()).count() > 1 {
            return Err(invalid("A table has at most one identity column."));
        }
        if indexes.len() > MAX_INDEXES {
            return Err(limit(format!(
                "A table has at most {MAX_INDEXES} secondary and join indexes."
            )));
        }
        for key in indexes.iter().map(|index| &index.key).chain([primary]) {
            if key.columns().count() > MAX_KEY_COLUMNS {
                return Err(limit(format!("An index has at most {MAX_KEY_COLUMNS} columns.")));
            }
        }
        let partitions =
            primary.partitioning.iter().try_fold(1_u64, |all, level| all.checked_mul(level.count));
        if primary.partitioning.len() > MAX_PARTITION_LEVELS
            || partitions.is_none_or(|all| all > i64::MAX as u64)
        {
            let levels = MAX_PARTITION_LEVELS;
            return Err(limit(format!(
                "A table has at most {levels} levels and {} partitions.",
                i64::MAX
            )));
        }
        Ok(())
    }

    fn check_primary_index(&self) -> Result<()> {
        let (primary, columns) = (&self.layout.primary, &self.table.columns);
        if primary.hash_columns.is_empty() && self.layout.is_set {
            return Err(invalid("A table with no primary index cannot be a SET table."));
        }
        let partitioning =
            || primary.partitioning.iter().flat_map(|level| level.number.columns().copied());
        if primary.unique
            && let Some(column) =
                partitioning().find(|column| !primary.columns().any(|indexed| indexed == *column))
        {
            let name = &columns[column].name;
            return Err(invalid(format!(
                "A unique primary index must contain the partitioning column {name}."
            ))
            .with_hint(
                "Make the primary index non-unique, and add a UNIQUE INDEX on its columns.",
            ));
        }
        if let Some(column) =
            primary.columns().chain(partitioning()).find(|at| columns[*at].compress.is_some())
        {
            let name = &columns[column].name;
            let message = format!(
                "Column {name} is in the primary index or partitioning, so it cannot be compressed."
            );
            return Err(Error::new(Code::CannotCompress, message));
        }
        Ok(())
    }
}

fn compressed(
    binder: &bind::Context,
    column: &Column,
    list: &[Sql<ast::Expr>],
) -> Result<Vec<amp::Value>> {
    let nullable = Column { nullable: true, ..column.clone() };
    let constant = |sql: &Sql<ast::Expr>| bind::defined_constant(binder, &sql.ast, &nullable);
    let mut values = list.iter().map(constant).collect::<Result<Vec<_>>>()?;
    values.retain(|value| !value.is_null());
    if values.len() > MAX_COMPRESSED_VALUES {
        return Err(limit(format!("A column compresses at most {MAX_COMPRESSED_VALUES} values.")));
    }
    Ok(values)
}

/// What an option is about, so that `NO BEFORE JOURNAL` takes the place of `DUAL BEFORE JOURNAL`.
fn option_subject(option: &str) -> Vec<&str> {
    let name = option.split('=').next().unwrap_or(option);
    name.split_whitespace()
        .filter(|word| !["NO", "NOT", "DUAL", "LOCAL", "DEFAULT"].contains(word))
        .collect()
}

fn limit(message: String) -> Error {
    Error::new(Code::LimitExceeded, message)
}
