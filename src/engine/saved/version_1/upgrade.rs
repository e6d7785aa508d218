//! Brings what format version 1 stored into today's form.
//!
//! Version 1 held a NUMBER as a DECIMAL(38,18), and ordered a text before any longer one that
//! begins with it. Row hashes are the same in both.

use std::collections::BTreeMap;
use std::sync::Arc;

use amp::{
    Batch, CastOptions, DataType, LoadRules, Machine, RunOptions, ShareRecord, TableId, Value,
};

use crate::error::Result;
use crate::sql::catalog::{Statistics, Table};

pub fn upgrade_rows(rows: &mut Batch, types: &[DataType]) -> Result<()> {
    for (column, &ty) in rows.columns.iter_mut().zip(types).filter(|(_, ty)| ty.is_number()) {
        *column = amp::cast_column(column, ty.fixed_point(), ty, &CastOptions::default())?;
    }
    Ok(())
}

pub fn upgrade_statistics(statistics: &mut Statistics, table: &Table) -> Result<()> {
    if let Some(source) = &mut statistics.source {
        upgrade_statistics(Arc::make_mut(source), table)?;
    }
    for histogram in &mut statistics.histograms {
        let partition = histogram.with_partition.then_some(DataType::BigInt);
        let columns = histogram.columns.iter().map(|column| table.columns[*column].ty);
        let types: Vec<DataType> = partition.into_iter().chain(columns).collect();
        let frequent = histogram.frequent.iter_mut().map(|(key, _)| key);
        let bounds = histogram
            .intervals
            .iter_mut()
            .flat_map(|interval| [&mut interval.max, &mut interval.mode]);
        for key in
            [&mut histogram.min, &mut histogram.max].into_iter().chain(frequent).chain(bounds)
        {
            for (value, &ty) in key.iter_mut().zip(&types).filter(|(_, ty)| ty.is_number()) {
                *value = amp::cast_value(value, ty.fixed_point(), ty, &CastOptions::default())?;
            }
        }
    }
    Ok(())
}

/// Whether the order of text decides where any of the table's rows or index rows lie.
pub fn is_ordered_by_text(table: &Table) -> bool {
    ordering_text_columns(table).next().is_some()
}

fn ordering_text_columns(table: &Table) -> impl Iterator<Item = usize> {
    let keys = table.layout.indexes.iter().map(|index| &index.key).chain([&table.layout.primary]);
    let by_key = keys.flat_map(|key| {
        let partitioning =
            key.partitioning.iter().flat_map(|level| level.number.columns().copied());
        partitioning.chain(key.order_columns.iter().map(|(column, _)| *column))
    });
    let conditions = table.layout.indexes.iter().filter_map(|index| index.condition.as_ref());
    let by_condition = conditions.flat_map(|condition| condition.columns().copied());
    by_key.chain(by_condition).filter(|column| table.columns[*column].ty.is_text())
}

/// The shares of tables whose rows may now belong in another order, or another partition.
#[derive(Default)]
pub struct Misplaced(BTreeMap<TableId, (Arc<Table>, Vec<ShareRecord>)>);

impl Misplaced {
    pub fn keep(&mut self, table: &Arc<Table>, share: ShareRecord) {
        self.0.entry(table.id()).or_insert_with(|| (Arc::clone(table), Vec::new())).1.push(share);
    }

    /// Only a character below the blank, such as a tab, sorts otherwise than it did. A table that
    /// has one is loaded afresh, unless a row would then have no partition.
    pub fn restore(self, machine: &mut Machine) -> Result<()> {
        for (id, (table, shares)) in self.0 {
            let base_rows = || {
                shares
                    .iter()
                    .filter(|share| share.index.is_none())
                    .map(|share| &share.subtable.rows)
            };
            let is_below_blank = |value: Value| {
                value.as_text().is_some_and(|text| text.bytes().any(|byte| byte < b' '))
            };
            let has_moved = ordering_text_columns(&table).any(|column| {
                base_rows().any(|rows| rows.columns[column].values().any(is_below_blank))
            });
            let batches = base_rows().cloned().map(Ok);
            let is_loaded = has_moved
                && machine
                    .load(id, batches, LoadRules::default(), &RunOptions::default())
                    .answer
                    .is_ok();
            if !is_loaded {
                shares.iter().try_for_each(|share| machine.import(id, share))?;
            }
        }
        Ok(())
    }
}
