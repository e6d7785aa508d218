//! A table's rows per AMP: as they lie, and as they would under another primary index.

use parser::quote_identifier;

use super::Session;
use crate::engine::outcome::Cell;
use crate::error::{Error, Result};
use crate::sql::catalog::{Table, qualified};

impl Session {
    pub(crate) fn stored_rows(&self, table: &Table) -> Vec<u64> {
        let machine = &self.system.machine;
        let mut rows: Vec<u64> =
            machine.subtable_size_per_amp(table.id(), None).iter().map(|size| size.rows).collect();
        rows.resize(machine.amps(), 0);
        rows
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
