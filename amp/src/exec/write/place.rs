//! Making new rows ready: identity numbers, the checks that need only the row, and where each
//! belongs.

use std::sync::Arc;

use super::Writer;
use crate::step::Check;
use crate::storage::{RowId, StoredTable};
use crate::{
    AmpId, Batch, CastOptions, Code, Column, Error, EvalContext, PartitionLevel, Result, RowHash,
    Value, cast_column, evaluate,
};

/// Rows travel *placed*: their stored columns, and then one more with their ids in the subtable.
pub struct Placed;

impl Placed {
    pub fn join(mut rows: Batch, ids: impl IntoIterator<Item = RowId>) -> Batch {
        rows.columns.push(RowId::column(ids));
        rows
    }

    pub fn split(mut placed: Batch) -> (Batch, Vec<RowId>) {
        let ids = placed.columns.pop().map_or_else(Vec::new, |ids| RowId::of_column(&ids));
        (placed, ids)
    }

    pub(super) fn id_column(placed: &Batch) -> usize {
        placed.columns.len() - 1
    }
}

/// For a table with no primary index, the row hash that each AMP gives its rows.
pub struct Homes(pub Option<Arc<[RowHash]>>);

impl Homes {
    /// Rows stay on this AMP.
    pub fn on(&self, amp: AmpId) -> Option<impl Fn(usize) -> RowHash> {
        self.0.as_ref().map(|homes| move |_| homes[amp.index()])
    }

    /// Rows go to the AMPs in turn, after the rows that were dealt before.
    pub fn dealt_from(&self, dealt: u64) -> Option<impl Fn(usize) -> RowHash> {
        self.0.as_ref().map(|homes| move |row| homes[(dealt as usize + row) % homes.len()])
    }
}

#[derive(Clone, Copy)]
pub struct Placer<'a> {
    pub table: &'a StoredTable,
    pub checks: &'a [Check],
}

impl Placer<'_> {
    /// Places new rows. `home` gives each its row hash if the table has no primary index.
    pub fn place(
        self,
        rows: Batch,
        home: Option<impl Fn(usize) -> RowHash>,
        context: &mut EvalContext,
    ) -> Result<Batch> {
        let ids = self.ids(&rows, home, context)?;
        Ok(Placed::join(rows, ids))
    }

    /// Placed rows with new values in some columns. A row keeps its id unless its row key changes.
    pub fn replace(
        self,
        old: &Batch,
        columns: &[usize],
        values: &[Column],
        context: &mut EvalContext,
    ) -> Result<Batch> {
        let (mut rows, old_ids) = Placed::split(old.clone());
        columns
            .iter()
            .zip(values)
            .for_each(|(&column, values)| rows.columns[column] = values.clone());
        let home =
            self.table.base.hash_columns.is_empty().then_some(|row: usize| old_ids[row].hash);
        let ids = self.ids(&rows, home, context)?;
        let kept = ids
            .iter()
            .zip(&old_ids)
            .map(|(new, old)| if new.row_key() == old.row_key() { *old } else { *new });
        Ok(Placed::join(rows, kept))
    }

    fn ids(
        self,
        rows: &Batch,
        home: Option<impl Fn(usize) -> RowHash>,
        context: &mut EvalContext,
    ) -> Result<Vec<RowId>> {
        self.check(rows, context)?;
        let hashes = match home {
            Some(home) => (0..rows.rows).map(home).collect(),
            None => self.table.base.hash_rows(rows),
        };
        let layout = &self.table.layout;
        unnumbered_ids(hashes, &layout.primary.partitioning, rows, &layout.label, context)
    }

    fn check(self, rows: &Batch, context: &mut EvalContext) -> Result<()> {
        let layout = &self.table.layout;
        if rows.columns.len() != layout.columns.len() {
            return Err(Error::internal(format_args!(
                "rows of the wrong width for {}",
                layout.label
            )));
        }
        for (column, values) in layout.columns.iter().zip(&rows.columns) {
            if !column.nullable && values.null_count() > 0 {
                let message = format!(
                    "Cannot place a null value in the NOT NULL field {}.{}.",
                    layout.label, column.label
                );
                return Err(Error::new(Code::NullInNotNull, message));
            }
        }
        for check in self.checks {
            let verdicts = evaluate(&check.condition, rows, context)?;
            if verdicts.true_rows().count_set_bits() + verdicts.null_count() < rows.rows {
                let message =
                    format!("Check constraint violation: Check error in {}.", check.label);
                return Err(Error::new(Code::CheckViolation, message));
            }
        }
        Ok(())
    }
}

/// Ids with these hashes, in the partitions that the base rows fall in.
pub fn unnumbered_ids(
    hashes: Vec<RowHash>,
    levels: &[PartitionLevel],
    rows: &Batch,
    label: &str,
    context: &mut EvalContext,
) -> Result<Vec<RowId>> {
    let numbers = levels.iter().map(|level| evaluate(&level.number, rows, context));
    let numbers: Vec<Column> = numbers.collect::<Result<_>>()?;
    let violation = || {
        Error::new(
            Code::PartitioningViolation,
            format!("Partitioning violation for table {label}."),
        )
    };
    let mut ids = Vec::with_capacity(hashes.len());
    for (row, hash) in hashes.into_iter().enumerate() {
        let partition = partition_of(levels, &numbers, row).ok_or_else(violation)?;
        ids.push(RowId { partition, hash, uniqueness: RowId::UNNUMBERED });
    }
    Ok(ids)
}

/// Combines a row's number at each level. `None` if it falls in no partition.
pub fn partition_of(levels: &[PartitionLevel], numbers: &[Column], row: usize) -> Option<u64> {
    let mut partition = u64::from(!levels.is_empty());
    for (level, numbers) in levels.iter().zip(numbers) {
        let number = u64::try_from(numbers.int(row)).ok();
        let number =
            number.filter(|number| !numbers.is_null(row) && (1..=level.count).contains(number))?;
        partition = (partition - 1).checked_mul(level.count)?.checked_add(number)?;
    }
    i64::try_from(partition).is_ok().then_some(partition)
}

impl Writer<'_, '_> {
    /// Gives each NULL in an identity column the next number, in the order of the rows.
    pub(super) fn number_identities<'b>(
        &mut self,
        batches: impl IntoIterator<Item = &'b mut Batch>,
    ) -> Result<()> {
        let layout = &self.table.layout;
        for batch in batches {
            for (index, (column, values)) in
                layout.columns.iter().zip(&mut batch.columns).enumerate()
            {
                let Some(identity) = column.identity.filter(|_| values.null_count() > 0) else {
                    continue;
                };
                let mut next = self
                    .cluster
                    .totals
                    .next_identity(layout.id, index)
                    .unwrap_or(identity.start.into());
                let mut numbers = Vec::with_capacity(values.len());
                // A NUMBER is counted as a DECIMAL.
                let (counted, options) = (column.ty.fixed_point(), CastOptions::default());
                for value in cast_column(values, column.ty, counted, &options)?.values() {
                    if let Value::Int(given) = value {
                        numbers.push(given);
                    } else if let Some(number) = identity.number_at(next, column.ty) {
                        numbers.push(number);
                        self.generated_key = Some(number);
                        next = number.saturating_add(identity.increment.into());
                    } else {
                        let message = format!(
                            "The identity column {}.{} has no numbers left.",
                            layout.label, column.label
                        );
                        return Err(Error::new(Code::IdentityOverLimit, message));
                    }
                }
                *values =
                    cast_column(&Column::from_i128s(numbers, None), counted, column.ty, &options)?;
                self.cluster.set_next_identity(layout.id, index, Some(next));
            }
        }
        Ok(())
    }
}
