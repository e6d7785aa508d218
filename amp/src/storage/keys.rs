//! Row ids, and the keys that order a subtable's rows and find them again.

use std::cmp::Ordering;

use super::Shape;
use crate::key::comparison_key;
use crate::types::order_by_hash;
use crate::{Batch, Column, RowHash};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    pub partition: u64,
    pub hash: RowHash,
    pub uniqueness: u32,
}

impl RowId {
    /// The uniqueness value of a row that its AMP has yet to number. It sorts after the numbered
    /// rows.
    pub const UNNUMBERED: u32 = u32::MAX;

    /// The form of [`Field::RowId`](crate::Field::RowId).
    pub fn pack(self) -> i128 {
        i128::from(self.partition) << 64
            | i128::from(self.hash.0) << 32
            | i128::from(self.uniqueness)
    }

    pub fn unpack(packed: i128) -> Self {
        let hash = RowHash((packed >> 32) as u32);
        Self { partition: (packed >> 64) as u64, hash, uniqueness: packed as u32 }
    }

    pub fn column(ids: impl IntoIterator<Item = RowId>) -> Column {
        Column::from_i128s(ids.into_iter().map(RowId::pack).collect(), None)
    }

    pub fn of_column(column: &Column) -> Vec<RowId> {
        (0..column.len()).map(|row| RowId::unpack(column.int(row))).collect()
    }

    /// The partition and the row hash, which Teradata calls the row key.
    pub fn row_key(self) -> (u64, RowHash) {
        (self.partition, self.hash)
    }
}

/// The keys of some rows, or the same prefix of each. Two keys compare on the parts that both have.
#[derive(Debug)]
pub struct Keys {
    /// Empty if the subtable has no partitioning.
    partitions: Vec<u64>,
    pub(super) hashes: Vec<RowHash>,
    /// Comparison keys of the leading ordering columns.
    pub(super) order: Vec<Column>,
    /// Empty in an index, and in a prefix.
    uniqueness: Vec<u32>,
}

impl Keys {
    /// Keys that stop after the ordering columns given.
    pub fn prefixes<'a>(
        shape: &Shape,
        ids: &[RowId],
        order: impl IntoIterator<Item = &'a Column>,
    ) -> Self {
        let types = shape.order_columns.iter().map(|&(column, _)| shape.types[column]);
        Self {
            partitions: if shape.partitioned {
                ids.iter().map(|id| id.partition).collect()
            } else {
                Vec::new()
            },
            hashes: ids.iter().map(|id| id.hash).collect(),
            order: order
                .into_iter()
                .zip(types)
                .map(|(column, ty)| comparison_key(column, ty))
                .collect(),
            uniqueness: Vec::new(),
        }
    }

    /// Whole keys, each of which names one row.
    pub fn whole<'a>(
        shape: &Shape,
        ids: &[RowId],
        order: impl IntoIterator<Item = &'a Column>,
    ) -> Self {
        let uniqueness = if shape.is_index() {
            Vec::new()
        } else {
            ids.iter().map(|id| id.uniqueness).collect()
        };
        Self { uniqueness, ..Self::prefixes(shape, ids, order) }
    }

    /// The whole keys of rows in their stored form.
    pub fn of_rows(shape: &Shape, ids: &[RowId], rows: &Batch) -> Self {
        Self::whole(
            shape,
            ids,
            shape.order_columns.iter().map(|&(column, _)| &rows.columns[column]),
        )
    }

    /// The whole keys of a base table's [locators](crate::TableLayout::locator).
    pub fn of_locators(shape: &Shape, locators: &Batch) -> Self {
        Self::whole(shape, &RowId::of_column(&locators.columns[0]), &locators.columns[1..])
    }

    pub(super) fn len(&self) -> usize {
        self.hashes.len()
    }

    #[inline]
    pub(super) fn partition(&self, row: usize) -> u64 {
        self.partitions.get(row).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn id(&self, row: usize) -> RowId {
        let uniqueness = self.uniqueness.get(row).copied().unwrap_or(0);
        RowId { partition: self.partition(row), hash: self.hashes[row], uniqueness }
    }

    #[inline]
    pub(super) fn key(&self, row: usize) -> Key<'_> {
        Key { keys: self, row, row_key: (self.partition(row), self.hashes[row]) }
    }

    /// The rows in the order of their keys. Equal keys keep their order.
    pub fn sorted_order(&self, shape: &Shape) -> Vec<u32> {
        let mut order = order_by_hash(&self.hashes);
        if !self.partitions.is_empty() {
            order.sort_by_key(|&row| self.partitions[row as usize]);
        }
        if !self.order.is_empty() || !self.uniqueness.is_sorted() {
            let row_key = |row: &u32| self.id(*row as usize).row_key();
            for run in order.chunk_by_mut(|a, b| row_key(a) == row_key(b)) {
                run.sort_by(|&a, &b| self.key(a as usize).compare(self.key(b as usize), shape));
            }
        }
        order
    }
}

#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub keys: &'a Keys,
    pub row: usize,
    /// Most comparisons end here, and need not reach into `keys`.
    pub row_key: (u64, RowHash),
}

impl Key<'_> {
    #[inline]
    pub fn id(self) -> RowId {
        self.keys.id(self.row)
    }

    #[inline]
    pub fn row_key(self) -> (u64, RowHash) {
        self.row_key
    }

    #[inline]
    pub fn compare(self, other: Key, shape: &Shape) -> Ordering {
        self.row_key().cmp(&other.row_key()).then_with(|| self.compare_within_hash(other, shape))
    }

    pub fn compare_within_hash(self, other: Key, shape: &Shape) -> Ordering {
        self.compare_ordering_columns(other, shape, usize::MAX).then_with(|| {
            let both = self.keys.uniqueness.get(self.row).zip(other.keys.uniqueness.get(other.row));
            both.map_or(Ordering::Equal, |(a, b)| a.cmp(b))
        })
    }

    /// Whether two rows count as one value: they share a row key, and in a NUSI any ordering value
    /// too.
    #[inline]
    pub fn same_value(self, other: Key, shape: &Shape) -> bool {
        self.row_key() == other.row_key()
            && (shape.listed_bytes.is_none()
                || self
                    .compare_ordering_columns(other, shape, shape.declared_order().len())
                    .is_eq())
    }

    fn compare_ordering_columns(self, other: Key, shape: &Shape, columns: usize) -> Ordering {
        let pairs =
            self.keys.order.iter().zip(&other.keys.order).zip(&shape.order_columns).take(columns);
        let mut each = pairs.map(|((a, b), (_, order))| order.compare(a, self.row, b, other.row));
        each.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    }
}

/// The first number in `range` for which `before` is false. It is true of all those before that
/// one.
#[inline]
pub(super) fn first_not(range: std::ops::Range<usize>, before: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (range.start, range.end);
    while low < high {
        let middle = low + (high - low) / 2;
        if before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}
