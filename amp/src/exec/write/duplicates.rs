//! Unique keys and the SET rule. NULL equals NULL here, and text compares by its column's rules.
//!
//! A SET table with no unique index is charged as if each new row met every row of its row hash,
//! while the real work is one pass through a hash table, which for a few new rows holds only the
//! stored rows with their fingerprints.

use std::collections::BTreeSet;

use ahash::{AHashMap, AHashSet};
use hashbrown::HashTable;

use super::sorted::Sorted;
use crate::key::{compare_rows, comparison_key};
use crate::step::DuplicateRows;
use crate::storage::{Disk, Inspected, Keys, RowId, Shape, fingerprints_of_keys};
use crate::{Batch, Code, Column, DataType, Error, Field, Result, RowHash, TableLayout};

/// What the rows added to a subtable must not repeat.
#[derive(Clone, Copy, Default)]
pub struct Uniqueness {
    key: bool,
    whole_rows: Option<DuplicateRows>,
    /// Whether no unique index spares the comparison of whole rows.
    charged: bool,
}

impl Uniqueness {
    pub fn of_base(table: &TableLayout, duplicates: DuplicateRows) -> Self {
        let has_usi =
            table.indexes.iter().any(|index| index.key.unique && index.condition.is_none());
        let charged = table.is_set && !table.primary.unique && !has_usi;
        // A unique index rejects a duplicate row by itself, but does not skip one.
        let compares = charged || (table.is_set && duplicates == DuplicateRows::Skip);
        Self { key: table.primary.unique, whole_rows: compares.then_some(duplicates), charged }
    }

    pub fn of_index(index: &Shape) -> Self {
        Self { key: index.unique, ..Self::default() }
    }

    /// Drops the added rows that are to be skipped, and fails on any other duplicate.
    pub fn enforce(
        self,
        disk: &mut Disk,
        shape: &Shape,
        removed: &Sorted,
        added: &mut Sorted,
    ) -> Result<()> {
        if added.ids.is_empty() || !(self.key || self.whole_rows.is_some()) {
            return Ok(());
        }
        let mut stored = self.inspect(disk, shape, added)?;
        let differ_by_id = !shape.separates_equal_rows
            && added.ids.windows(2).all(|pair| pair[0].row_key() != pair[1].row_key());
        if stored.is_empty() && differ_by_id {
            return Ok(());
        }
        let stored_runs = if self.charged { stored.runs() } else { Vec::new() };
        if !self.key {
            stored.narrow_to(shape, &added.rows);
        }
        let neighbours = staying_rows(&stored, shape, removed)?;
        let error = |code, what: &str| Err(Error::new(code, format!("{what} in {}.", shape.label)));
        if let Some(duplicates) = self.whole_rows {
            let fresh = fresh_rows(&neighbours, &added.rows, &shape.types);
            if self.charged {
                let met = comparisons(stored_runs, &removed.ids, &added.ids, &fresh);
                disk.meter().compare_whole_rows(met);
            }
            match duplicates {
                _ if fresh.len() == added.ids.len() => {}
                DuplicateRows::Reject => return error(Code::DuplicateRow, "Duplicate row error"),
                DuplicateRows::Skip => added.take(&fresh),
            }
        }
        if !self.key {
            return Ok(());
        }
        let key: Vec<usize> = shape.key_columns().collect();
        let types: Vec<DataType> = key.iter().map(|&column| shape.types[column]).collect();
        match fresh_rows(&neighbours.project(&key), &added.rows.project(&key), &types).len() {
            fresh if fresh == added.ids.len() => Ok(()),
            _ if shape.is_index() => {
                error(Code::SecondaryIndexViolation, "Secondary index uniqueness violation")
            }
            _ => error(Code::DuplicatePrimaryKey, "Duplicate unique prime key error"),
        }
    }

    /// The stored rows that could equal an added one.
    fn inspect(self, disk: &mut Disk, shape: &Shape, added: &Sorted) -> Result<Inspected> {
        if shape.separates_equal_rows {
            return in_every_partition(disk, shape, &added.ids);
        }
        let order = if self.charged { &[] } else { shape.declared_order() };
        let order = order.iter().map(|&(column, _)| &added.rows.columns[column]);
        disk.inspect(shape, &Keys::prefixes(shape, &added.ids, order))
    }
}

/// Those of the stored rows that are not being removed.
fn staying_rows(stored: &Inspected, shape: &Shape, removed: &Sorted) -> Result<Batch> {
    if stored.is_empty() {
        return Ok(Batch::empty(shape.fields.len()));
    }
    let fields: Vec<Field> = shape.fields.iter().copied().chain([Field::RowId]).collect();
    let (rows, base_ids) = super::Placed::split(stored.fields(shape, &fields)?);
    if removed.ids.is_empty() {
        return Ok(rows);
    }
    let leaving: AHashSet<RowId> = match removed.rows.columns.last().filter(|_| shape.is_index()) {
        Some(base_ids) => RowId::of_column(base_ids).into_iter().collect(),
        None => removed.ids.iter().copied().collect(),
    };
    let staying = (0..).zip(base_ids).filter(|(_, id)| !leaving.contains(id));
    Ok(rows.take(&staying.map(|(row, _)| row).collect::<Vec<u32>>()))
}

/// The stored rows that have the row hash of one of `ids`, whatever their partition.
fn in_every_partition(disk: &mut Disk, shape: &Shape, ids: &[RowId]) -> Result<Inspected> {
    let hashes: BTreeSet<RowHash> = ids.iter().map(|id| id.hash).collect();
    let mut found = Inspected::default();
    for partition in disk.partitions(shape, None)? {
        let probes: Vec<RowId> =
            hashes.iter().map(|&hash| RowId { partition, hash, uniqueness: 0 }).collect();
        found.append(disk.inspect(shape, &Keys::prefixes(shape, &probes, []))?);
    }
    Ok(found)
}

/// Each added row meets the rows that its row hash holds when its turn comes.
fn comparisons(
    stored_runs: Vec<((u64, RowHash), u64)>,
    removed: &[RowId],
    added: &[RowId],
    fresh: &[u32],
) -> u64 {
    let same_hash = |a: &RowId, b: &RowId| a.row_key() == b.row_key();
    let mut held: AHashMap<_, _> = stored_runs.into_iter().collect();
    for id in removed {
        held.entry(id.row_key()).and_modify(|rows| *rows = rows.saturating_sub(1));
    }
    let (mut total, mut rows, mut fresh) = (0, 0.., fresh.iter().peekable());
    for run in added.chunk_by(same_hash) {
        let mut met = held.get(&run[0].row_key()).copied().unwrap_or(0);
        for row in rows.by_ref().take(run.len()) {
            total += met;
            met += u64::from(fresh.next_if_eq(&&row).is_some());
        }
    }
    total
}

/// Those of `rows` that equal neither a row of `earlier` nor one before them.
pub fn fresh_rows(earlier: &Batch, rows: &Batch, types: &[DataType]) -> Vec<u32> {
    let firsts = first_equal_rows(earlier, rows, types);
    (0..)
        .zip(firsts)
        .filter(|&(row, first)| first == row as usize + earlier.rows)
        .map(|(row, _)| row)
        .collect()
}

/// For each of `rows`, the first row that equals it, counting through `earlier` and then `rows`.
pub fn first_equal_rows(earlier: &Batch, rows: &Batch, types: &[DataType]) -> Vec<usize> {
    let total = earlier.rows + rows.rows;
    let key = |(index, &ty): (usize, &DataType)| {
        comparison_key(&Column::concat(&[&earlier.columns[index], &rows.columns[index]]), ty)
    };
    let keys: Vec<Column> = types.iter().enumerate().map(key).collect();
    let hashes = fingerprints_of_keys(&keys, types, total);
    let mut seen: HashTable<usize> = HashTable::with_capacity(total);
    let first_of = |row: usize| {
        let equal = |&other: &usize| {
            hashes[other] == hashes[row]
                && keys.iter().all(|key| compare_rows(key, other, key, row).is_eq())
        };
        *seen.entry(hashes[row], equal, |&other| hashes[other]).or_insert(row).get()
    };
    let mut firsts: Vec<usize> = (0..total).map(first_of).collect();
    firsts.split_off(earlier.rows)
}
