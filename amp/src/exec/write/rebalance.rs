//! After the hash map changes: rows whose bucket has another owner move there, and keep their ids.
//!
//! Every AMP writes its subtables anew. Taking rows out in place would leave as many blocks to scan
//! as before.

use super::duplicates::Uniqueness;
use super::indexes::base_changes;
use super::store::Stored;
use super::{Placed, Writer, edits};
use crate::bynet::Cargo;
use crate::cluster::{Cluster, Env, Spread};
use crate::storage::{Role, Shape};
use crate::{Result, TableId};

/// Moves a table's rows and index rows, but not their fallback copies. Returns the base rows moved.
pub fn rebalance(cluster: &mut Cluster, env: Env, table: TableId) -> Result<u64> {
    let mut writer = Writer::new(cluster, env, table)?;
    let table = writer.table;
    let (moved, stored) = writer.place_again(&table.base)?;
    let base_rows = base_changes(&stored);
    for (index, shape) in table.layout.indexes.iter().zip(&table.indexes) {
        if shape.local {
            writer.cluster.change_disks(env, writer.holders(shape), 0, |amp, (), _| {
                amp.disk.clear(shape, Role::Own);
                Ok(())
            })?;
            writer.change_index(index, shape, &base_rows)?;
        } else {
            writer.place_again(shape)?;
        }
    }
    Ok(moved)
}

impl Writer<'_, '_> {
    fn holders(&self, shape: &Shape) -> Spread<()> {
        if self.cluster.totals.size(shape.id).rows == 0 {
            Vec::new()
        } else {
            self.cluster.every_amp()
        }
    }

    /// Also returns how many rows changed AMP.
    fn place_again(&mut self, shape: &Shape) -> Result<(u64, Spread<Stored>)> {
        let (env, rows) = (self.env, self.cluster.totals.size(shape.id).rows);
        let taken = self.cluster.change_disks(env, self.holders(shape), rows, |amp, (), _| {
            let (rows, ids) = amp.disk.read_all(shape)?;
            amp.disk.clear(shape, Role::Own);
            let strays = ids.iter().filter(|id| env.map.amp_of(id.hash) != amp.id).count();
            Ok((strays as u64, vec![Placed::join(rows, ids)]))
        })?;
        let moved = taken.iter().map(|(_, (strays, _))| strays).sum();
        let taken = taken.into_iter().map(|(amp, (_, rows))| (amp, rows)).collect();
        let arrivals =
            self.move_to_owners(Cargo::rows(&shape.row_layout), taken, Placed::id_column)?;
        Ok((moved, self.store_own(shape, edits(Vec::new(), arrivals), Uniqueness::default())?))
    }
}
