//! The records of format version 1. Saved files depend on every field and variant here, and
//! on their order.
//!
//! A file is `System`, then for each table a `Table` and its shares, then `End`. A share is one
//! AMP's part of the table or of an index: its `Rows`, then a `Share`.

use amp::storage::RowId;
use amp::{Batch, Column, RowHash};
use bincode::Decode;

use crate::engine::saved::record::{StatisticsRecord, ValueRecord, values};

#[derive(Decode)]
pub enum Record {
    System {
        /// The number of AMPs at first, and after each reconfiguration. It gives the hash map.
        amp_history: Vec<u32>,
        /// The statements that make the catalog.
        definitions: Vec<String>,
        /// Keeps random values from repeating after reopening.
        plans_run: u64,
    },
    Table(Box<TableRecord>),
    Rows(RowsRecord),
    Share {
        amp: u32,
        /// A position among the table's indexes, or the base table.
        index: Option<u32>,
        block_rows: Vec<u32>,
        highest_uniqueness: u32,
    },
    End,
}

#[derive(Decode)]
pub struct TableRecord {
    pub database: String,
    pub name: String,
    pub created: i64,
    pub altered: i64,
    /// One for each column.
    pub next_identities: Vec<Option<i128>>,
    pub statistics: StatisticsRecord,
    /// Those from which its rows were generated.
    pub source_statistics: Option<StatisticsRecord>,
}

#[derive(Decode)]
pub struct RowsRecord {
    /// Partition, row hash and uniqueness value.
    ids: Vec<(u64, u32, u32)>,
    columns: Vec<Vec<ValueRecord>>,
}

impl RowsRecord {
    /// `None` unless it has `width` columns, each with a value for every row.
    pub fn into_rows(self, width: usize) -> Option<(Vec<RowId>, Batch)> {
        let rows = self.ids.len();
        if self.columns.len() != width || self.columns.iter().any(|column| column.len() != rows) {
            return None;
        }
        let id =
            |(partition, hash, uniqueness)| RowId { partition, hash: RowHash(hash), uniqueness };
        let columns =
            self.columns.into_iter().map(|column| Column::from_values(&values(column))).collect();
        Some((self.ids.into_iter().map(id).collect(), Batch::new(columns, rows)))
    }
}
