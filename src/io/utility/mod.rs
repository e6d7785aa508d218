//! The work of FastLoad and MultiLoad: records become changes to tables, and those that cannot go
//! to error tables.

mod errors;
mod fastload;
mod formulas;
mod layout;
mod multiload;
mod records;
mod search;

use amp::key::value_key;
use amp::{DataType, Value};
use parser::ast::{ObjectName, StatementKind};

pub use fastload::fastload;
pub use layout::{Field, FieldSource, Import};
pub use multiload::{AppliedImport, Label, Marks, multiload};
pub use records::RecordFormat;

use crate::error::{Code, Error, Result};
use crate::sql::catalog::{IndexKind, SessionCatalog, Table, TableKind};

#[derive(Clone, Debug)]
pub struct Target {
    pub table: ObjectName,
    /// MultiLoad's work table, or where a paused FastLoad keeps its rows.
    pub work: ObjectName,
    /// For faults found while reading, and while applying.
    pub errors: [ObjectName; 2],
}

/// What became of the records, for one target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub read: u64,
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    pub errors: [u64; 2],
    /// Duplicates, and changes that found no row, which were dropped by rule.
    pub ignored: u64,
    /// Rows that wait for END LOADING.
    pub paused: u64,
    /// ERRLIMIT was passed, so the target is unchanged.
    pub is_over_limit: bool,
}

/// Refuses a table that has something which the utility does not keep up.
pub fn check_target(catalog: &SessionCatalog, table: &Table, is_fastload: bool) -> Result<()> {
    let has = |kind| table.indexes.iter().any(|index| index.kind == kind);
    let obstacles = [
        (table.kind != TableKind::Permanent, "is not a permanent table"),
        (catalog.triggers(table).iter().any(|trigger| trigger.is_enabled), "has a trigger"),
        (
            has(IndexKind::Join) || catalog.join_indexes_on(table.id()).next().is_some(),
            "has a join index",
        ),
        (has(IndexKind::Usi), "has a unique secondary index"),
        (has(IndexKind::Ordered), "has a global index"),
        (is_fastload && has(IndexKind::Nusi), "has a secondary index"),
        (table.foreign_keys.iter().any(|key| key.checked), "has a foreign key"),
        (table.layout.column_partitioning.is_some(), "is partitioned by column"),
        (!is_fastload && table.layout.primary.hash_columns.is_empty(), "has no primary index"),
    ];
    let Some((_, obstacle)) = obstacles.iter().find(|(applies, _)| *applies) else { return Ok(()) };
    let utility = if is_fastload { "FastLoad" } else { "MultiLoad" };
    let message = format!("{utility} cannot load {}, which {obstacle}.", table.qualified_name());
    Err(Error::new(Code::InvalidDefinition, message)
        .with_hint("Load a plain staging table, and INSERT ... SELECT from that."))
}

fn statement(sql: &str) -> Result<StatementKind> {
    let first = parser::parse_request(sql)?.statements.into_iter().next();
    first.map(|statement| statement.kind).ok_or_else(|| Error::syntax("a statement is missing"))
}

/// Equal for values that compare equal.
fn comparable<'a>(values: impl Iterator<Item = (&'a Value, DataType)>) -> Vec<Value> {
    values.map(|(value, ty)| value_key(value, ty)).collect()
}
