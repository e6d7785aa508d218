//! Creating, changing, filling and dropping tables; their sizes; and transactions.
//!
//! Everything here is undone by [`Machine::roll_back_to`] until [`Machine::commit`] is called.

use std::sync::Arc;

use super::{Execution, Machine};
use crate::cluster::{Cluster, Env, Growth, RunOptions, Savepoint};
use crate::exec::run::Finished;
use crate::exec::write::{self, LoadRules, clear};
use crate::storage::{Role, Shape, StoredTable, SubtableId};
use crate::{Batch, Code, Error, IndexId, Result, SubtableSize, TableId, TableLayout};

impl Machine {
    /// Costs nothing, since an empty table has no blocks.
    pub fn create_table(&mut self, layout: Arc<TableLayout>) -> Result<()> {
        if self.tables.contains_key(&layout.id) {
            return Err(Error::internal(format_args!("table {} exists", layout.id.0)));
        }
        self.set_layout(layout.id, Some(layout));
        Ok(())
    }

    /// Gives a table a layout with the same columns and primary index. Indexes are told apart by
    /// their ids: those that are added are built from the rows. A new block size applies to blocks
    /// as they are written.
    pub fn alter_table(&mut self, layout: Arc<TableLayout>, options: &RunOptions) -> Execution {
        let (id, savepoint) = (layout.id, self.savepoint());
        let (old, is_free) = (self.tables.get(&id).cloned(), self.check_not_in_use(id));
        self.set_layout(id, Some(layout));
        let execution = self.administer(options, |cluster, env| {
            let new = is_free.and(env.stored(id))?;
            let old = old.ok_or_else(|| Error::internal(format_args!("no table {}", id.0)))?;
            alter(cluster, env, &old, new).map(|()| 0)
        });
        if execution.answer.is_err() {
            self.roll_back_to(savepoint, options);
        }
        execution
    }

    pub fn drop_table(&mut self, table: TableId, options: &RunOptions) -> Execution {
        let is_free = self.check_not_in_use(table);
        let execution = self.administer(options, |cluster, env| {
            let stored = is_free.and(env.stored(table))?;
            for (index, _) in
                stored.layout.columns.iter().enumerate().filter(|(_, c)| c.identity.is_some())
            {
                cluster.set_next_identity(table, index, None);
            }
            clear(cluster, env, stored.shapes(), &[Role::Own, Role::Fallback], &[]).map(|()| 0)
        });
        if execution.answer.is_ok() {
            self.set_layout(table, None);
        }
        execution
    }

    /// Deletes every row by letting go of the table's blocks, with one journal record for each
    /// subtable.
    pub fn delete_all(&mut self, table: TableId, options: &RunOptions) -> Execution {
        self.administer(options, |cluster, env| write::delete_all(cluster, env, table, &[]))
    }

    /// Adds rows that have every column of the table, in its types. It stores all of them or none.
    pub fn load(
        &mut self,
        table: TableId,
        batches: impl IntoIterator<Item = Result<Batch>>,
        rules: LoadRules,
        options: &RunOptions,
    ) -> Execution {
        self.administer(options, |cluster, env| {
            write::load(cluster, env, table, &mut batches.into_iter(), rules)
        })
    }

    /// The size of a table or one of its indexes over all AMPs, less any fallback copy, in constant
    /// time. For [`IndexId::of_column_partition`], each AMP is asked.
    pub fn subtable_size(&self, table: TableId, index: Option<IndexId>) -> Result<SubtableSize> {
        if let Some(partition) = index.and_then(IndexId::column_partition) {
            let (id, mut size) = (SubtableId { table, index: None }, SubtableSize::default());
            self.cluster
                .amps
                .iter()
                .for_each(|amp| size += amp.disk.column_partition_size(id, partition));
            return Ok(size);
        }
        let shape = self.stored(table)?.shape(index)?;
        let mut size = self.cluster.totals.size(shape.id);
        if shape.local {
            size.distinct_hashes = distinct_over_amps(size, self.amps());
        }
        Ok(size)
    }

    /// Each AMP's share of a table or one of its indexes, less any fallback copy.
    pub fn subtable_size_per_amp(
        &self,
        table: TableId,
        index: Option<IndexId>,
    ) -> Vec<SubtableSize> {
        self.cluster
            .amps
            .iter()
            .map(|amp| amp.disk.size(SubtableId { table, index }, Role::Own))
            .collect()
    }

    /// The bytes that a table takes on each AMP, with its indexes and fallback copies.
    pub fn table_bytes_per_amp(&self, table: TableId) -> Vec<u64> {
        let shapes = || self.tables.get(&table).into_iter().flat_map(StoredTable::shapes);
        let subtables =
            || shapes().flat_map(|shape| [(shape.id, Role::Own), (shape.id, Role::Fallback)]);
        let amps = self.cluster.amps.iter();
        amps.map(|amp| subtables().map(|(id, role)| amp.disk.size(id, role).bytes).sum()).collect()
    }

    pub fn growth(&self) -> Growth {
        self.cluster.totals.growth
    }

    /// The number that an identity column gives next, or `None` if it has given none.
    pub fn next_identity(&self, table: TableId, column: usize) -> Option<i128> {
        self.cluster.totals.next_identity(table, column)
    }

    pub fn set_next_identity(&mut self, table: TableId, column: usize, next: Option<i128>) {
        self.cluster.set_next_identity(table, column, next);
    }

    pub fn savepoint(&self) -> Savepoint {
        self.cluster.journal.savepoint()
    }

    /// Restores the tables, their rows and their block boundaries. A request that fails does this
    /// itself.
    pub fn roll_back_to(&mut self, savepoint: Savepoint, options: &RunOptions) -> Execution {
        let mut layouts = Default::default();
        let execution = self.administer(options, |cluster, env| {
            layouts = cluster.roll_back_to(env, savepoint)?;
            Ok(0)
        });
        if let Err(error) = &execution.answer {
            self.failed_rollback.get_or_insert_with(|| error.clone());
        }
        for (id, layout) in layouts {
            self.cluster.totals.growth.times += 1;
            match layout {
                Some(layout) => self.tables.insert(id, *layout),
                None => self.tables.remove(&id),
            };
        }
        execution
    }

    pub fn commit(&mut self) {
        self.keep_since(Savepoint::default());
    }

    /// Commits the changes since a savepoint alone, as for a built-in table that is filled in the
    /// middle of a transaction. They must be to tables that the earlier changes left alone.
    pub fn keep_since(&mut self, savepoint: Savepoint) {
        self.cluster.journal.keep_since(savepoint);
    }

    pub(super) fn stored(&self, table: TableId) -> Result<&StoredTable> {
        self.tables.get(&table).ok_or_else(|| Error::internal(format_args!("no table {}", table.0)))
    }

    /// Runs metered work as one step. It returns its activity count.
    pub(super) fn administer(
        &mut self,
        options: &RunOptions,
        work: impl FnOnce(&mut Cluster, Env) -> Result<u64>,
    ) -> Execution {
        self.execute(1, options, |cluster, env, reports| {
            reports[0].loops = 1;
            reports[0].rows = work(cluster, env)?;
            Ok(Finished { answer: Vec::new(), activity_count: reports[0].rows })
        })
    }

    fn set_layout(&mut self, id: TableId, layout: Option<Arc<TableLayout>>) {
        let old = match layout {
            Some(layout) => self.tables.insert(id, StoredTable::new(layout)),
            None => self.tables.remove(&id),
        };
        self.cluster.totals.growth.times += 1;
        self.cluster.journal.log_layout(id, old);
    }
}

fn alter(cluster: &mut Cluster, env: Env, old: &StoredTable, new: &StoredTable) -> Result<()> {
    let is_in = |table: &StoredTable, shape: &Shape| table.shape(shape.id.index).is_ok();
    clear(
        cluster,
        env,
        old.shapes().filter(|shape| !is_in(new, shape)),
        &[Role::Own, Role::Fallback],
        &[],
    )?;
    if old.layout.fallback != new.layout.fallback {
        if env.map.any_down() {
            return Err(Error::new(
                Code::AmpDown,
                "FALLBACK cannot be changed while an AMP is down.",
            ));
        }
        clear(cluster, env, new.shapes(), &[Role::Fallback], &[])?;
        for shape in new.shapes().filter(|shape| shape.fallback) {
            write::catch_up_copies(cluster, env, shape)?;
        }
    }
    let added =
        new.indexes.iter().filter(|shape| !is_in(old, shape)).filter_map(|shape| shape.id.index);
    write::build_indexes(cluster, env, new.layout.id, &added.collect::<Vec<_>>())
}

/// A local index counts a value once on each AMP that has it. This gives the number of equally
/// frequent values that, spread at random, would be counted as often.
fn distinct_over_amps(size: SubtableSize, amps: usize) -> u64 {
    if amps == 1 || size.distinct_hashes == size.rows {
        return size.distinct_hashes;
    }
    let (amps, rows, counted) = (amps as f64, size.rows as f64, size.distinct_hashes as f64);
    // Between whole numbers of rows to a value, the AMPs reached are interpolated.
    let missed = |rows: f64| (1.0 - 1.0 / amps).powi(rows as i32) * (1.0 - rows.fract() / amps);
    let (mut fewest, mut most) = (counted / amps, counted);
    while most - fewest > 0.1 {
        let values = f64::midpoint(fewest, most);
        if values * amps * (1.0 - missed(rows / values)) < counted {
            fewest = values
        } else {
            most = values
        }
    }
    (most.round() as u64).max(1)
}
