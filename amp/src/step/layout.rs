//! What the machine is told about a table: its columns, and the keys that place and order its rows.
//!
//! The base table and every index are described by one [`KeyLayout`], because one kind of subtable
//! stores them all. Columns are always named by their position in the base table. Labels are opaque
//! text, used only in error messages.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{ColumnPartitioning, DataType, Expr, SortOrder, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableId(pub u32);

/// An index's number within its table: 4, 8, 12 and so on, as EXPLAIN shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct IndexId(pub u32);

/// Something that can be read from a stored row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Field {
    Column(usize),
    /// Partition, row hash and uniqueness value, packed as `partition << 64 | hash << 32 |
    /// uniqueness`.
    RowId,
    /// The combined partition number; 0 in a table with no partitioning.
    Partition,
}

#[derive(Clone, Debug, Serialize)]
pub struct TableLayout {
    pub id: TableId,
    pub label: String,
    pub columns: Vec<ColumnLayout>,
    /// With no hash columns, the table has no primary index.
    pub primary: KeyLayout,
    pub indexes: Vec<IndexLayout>,
    /// A SET table holds no two equal rows.
    pub is_set: bool,
    pub fallback: bool,
    pub block_bytes: u32,
    pub column_partitioning: Option<ColumnPartitioning>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ColumnLayout {
    pub label: String,
    pub ty: DataType,
    pub nullable: bool,
    /// The values that take no room in a row. `Some` of an empty list compresses NULL alone.
    pub compress: Option<Vec<Value>>,
    pub identity: Option<Identity>,
}

/// The numbers that an identity column hands out.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Identity {
    pub start: i64,
    pub increment: i64,
    pub min: Option<i128>,
    pub max: Option<i128>,
    /// Past one bound, the numbers start again from the other.
    pub cycle: bool,
}

impl Identity {
    /// From MINVALUE to MAXVALUE, as far as the column's type reaches.
    pub fn bounds(self, ty: DataType) -> RangeInclusive<i128> {
        let (least, greatest) =
            ty.fixed_point().range().unwrap_or((i64::MIN.into(), i64::MAX.into()));
        self.min.map_or(least, |min| min.max(least))
            ..=self.max.map_or(greatest, |max| max.min(greatest))
    }

    /// Whether the number lies beyond the bound towards which the numbers run.
    pub fn is_past_end(self, number: i128, ty: DataType) -> bool {
        let bounds = self.bounds(ty);
        if self.increment > 0 { number > *bounds.end() } else { number < *bounds.start() }
    }

    /// The number to give when counting has reached `next`, unless none is left.
    pub fn number_at(self, next: i128, ty: DataType) -> Option<i128> {
        if !self.is_past_end(next, ty) {
            return Some(next);
        }
        let bounds = self.bounds(ty);
        let restart = if self.increment > 0 { *bounds.start() } else { *bounds.end() };
        (self.cycle && !bounds.is_empty()).then_some(restart)
    }
}

/// Rows lie in the order of partition, row hash, ordering columns and uniqueness value.
#[derive(Clone, Debug, Default, Serialize)]
pub struct KeyLayout {
    /// The levels of partitioning, outermost first.
    pub partitioning: Vec<PartitionLevel>,
    pub hash_columns: Vec<usize>,
    pub order_columns: Vec<(usize, SortOrder)>,
    /// No two rows agree on all hash and ordering columns.
    pub unique: bool,
}

/// One RANGE_N or CASE_N. Levels combine like digits: `(first - 1) * second.count + second`.
#[derive(Clone, Debug, Serialize)]
pub struct PartitionLevel {
    /// From 1 to `count`, or NULL for a row that fits no partition.
    pub number: Expr,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct IndexLayout {
    pub id: IndexId,
    pub placement: Placement,
    pub key: KeyLayout,
    /// The same columns, as a NUSI with `ORDER BY VALUES` or `HASH` orders its rows by them.
    pub reordered_key: Option<KeyLayout>,
    /// Further columns that the index carries, so that it can cover a query.
    pub included: Vec<usize>,
    /// A sparse index holds only the rows that pass this.
    pub condition: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Placement {
    /// On the AMP that owns the hash of the index key: a USI, an ordered index or a join index.
    Global,
    /// Beside the base row: a NUSI.
    Local,
}

impl KeyLayout {
    /// The hash columns, then the ordering columns: the order in which a seek gives its values.
    pub fn columns(&self) -> impl Iterator<Item = usize> + '_ {
        self.hash_columns
            .iter()
            .copied()
            .chain(self.order_columns.iter().map(|(column, _)| *column))
    }

    /// Ordered by the value or else the hash of its column at this position, then by the others.
    pub fn led_by(&self, position: usize, by_value: bool) -> Self {
        let mut columns: Vec<usize> = self.columns().collect();
        columns[..=position].rotate_right(1);
        let ordered = columns.split_off(usize::from(!by_value));
        let order_columns = ordered.into_iter().map(|at| (at, SortOrder::ASCENDING)).collect();
        Self { hash_columns: columns, order_columns, ..self.clone() }
    }

    /// Whether it has exactly these columns, in any order.
    pub fn is_on(&self, columns: &[usize]) -> bool {
        self.columns().count() == columns.len()
            && self.columns().all(|column| columns.contains(&column))
    }
}

impl IndexLayout {
    /// The key by which its rows lie, and are sought.
    pub fn stored_key(&self) -> &KeyLayout {
        self.reordered_key.as_ref().unwrap_or(&self.key)
    }

    /// Whether the index can give this field without the base row.
    pub fn carries(&self, field: Field) -> bool {
        match field {
            Field::Column(column) => {
                self.key.columns().any(|c| c == column) || self.included.contains(&column)
            }
            Field::RowId | Field::Partition => true,
        }
    }
}

impl TableLayout {
    pub fn index(&self, id: IndexId) -> Option<&IndexLayout> {
        self.indexes.iter().find(|index| index.id == id)
    }

    pub fn field_type(&self, field: Field) -> DataType {
        match field {
            Field::Column(column) => self.columns[column].ty,
            Field::RowId => DataType::decimal(DataType::MAX_PRECISION, 0),
            Field::Partition => DataType::BigInt,
        }
    }

    /// Which level of row partitioning a level of PARTITION BY is, both from 0. `None` for the
    /// COLUMN level.
    pub fn row_level(&self, level: usize) -> Option<usize> {
        match self.column_partitioning.as_ref().map(|columns| columns.level) {
            Some(columns) if level == columns => None,
            Some(columns) if level > columns => Some(level - 1),
            _ => Some(level),
        }
    }

    /// The fields that find a stored row again, for an update or a delete.
    pub fn locator(&self) -> Vec<Field> {
        let ordering = self.primary.order_columns.iter().map(|(column, _)| Field::Column(*column));
        std::iter::once(Field::RowId).chain(ordering).collect()
    }
}

/// What a dynamic AMP sample tells the optimizer about a base table or an index, over all AMPs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SubtableSize {
    pub rows: u64,
    pub blocks: u64,
    pub bytes: u64,
    /// What the rows would take if each were stored whole. Only column partitioning makes that
    /// differ from `bytes`.
    pub whole_row_bytes: u64,
    /// Distinct row hashes, which stand for the distinct values of the hash columns.
    pub distinct_hashes: u64,
}

impl std::ops::AddAssign for SubtableSize {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.blocks += other.blocks;
        self.bytes += other.bytes;
        self.whole_row_bytes += other.whole_row_bytes;
        self.distinct_hashes += other.distinct_hashes;
    }
}

impl std::ops::SubAssign for SubtableSize {
    fn sub_assign(&mut self, other: Self) {
        self.rows -= other.rows;
        self.blocks -= other.blocks;
        self.bytes -= other.bytes;
        self.whole_row_bytes -= other.whole_row_bytes;
        self.distinct_hashes -= other.distinct_hashes;
    }
}
