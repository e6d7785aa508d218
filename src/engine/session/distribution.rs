//! A table's size, and its rows per AMP: as they lie, and as they would under another primary
//! index.

use amp::{IndexId, SubtableSize, TableId};
use parser::quote_identifier;

use super::Session;
use crate::engine::outcome::Cell;
use crate::engine::space::Sizes;
use crate::error::{Error, Result};
use crate::sql::catalog::{Table, qualified};

impl Session {
    pub(crate) fn subtable_size(&self, table: TableId, index: Option<IndexId>) -> SubtableSize {
        self.measure(|sizes| sizes.subtable(table, index))
    }

    pub(crate) fn table_bytes_per_amp(&self, table: &Table) -> Vec<u64> {
        self.measure(|sizes| sizes.table_bytes_per_amp(table))
    }

    pub(crate) fn stored_rows(&self, table: &Table) -> Vec<u64> {
        let shares = self.measure(|sizes| sizes.subtable_per_amp(table.id(), None));
        shares.iter().map(|share| share.rows).collect()
    }

    fn measure<T>(&self, read: impl FnOnce(Sizes) -> T) -> T {
        read(Sizes::of(&self.system.take_turn(self.id).runtime.machine))
    }

    /// Runs a query, as a request of its own.
    pub(crate) fn hashed_rows(&mut self, table: &Table, columns: &[usize]) -> Result<Vec<u64>> {
        let names: Vec<_> =
            columns.iter().map(|column| quote_identifier(&table.columns[*column].name)).collect();
        let sql = format!(
            "SELECT HASHAMP(HASHBUCKET(HASHROW({}))), COUNT(*) FROM {} GROUP BY 1",
            names.join(", "),
            qualified(&table.database, &table.name)
        );
        let mut rows = vec![0; self.system.amps()];
        for row in self.execute(&sql).into_result().map_err(Error::unplaced)?.rows() {
            if let [Cell::Integer(amp), Cell::Integer(count)] = row[..]
                && let Some(held) = rows.get_mut(amp as usize)
            {
                *held = count as u64;
            }
        }
        Ok(rows)
    }
}
