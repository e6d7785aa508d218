//! Takes a statement's locks. One that cannot be had fails the statement, and the session then
//! undoes it, waits, and runs it again.

use std::num::NonZeroU64;
use std::sync::Arc;

use amp::TableId;
use amp::step::{Action, ReferenceCheck};
use amp::storage::Reached;

use super::Dispatcher;
use crate::engine::locks::{Lock, RowRange};
use crate::error::{Code, Result};
use crate::sql::catalog::{Edit, Object, Table};
use crate::sql::locks::{Level, PlannedLocks, Severity, needs_locks};
use crate::sql::optimize::Program;

/// A statement that reaches more of one table's row hashes locks the table.
const MAX_ROW_LOCKS: usize = 1000;

impl Dispatcher<'_> {
    /// With no other lock in the system and a commit to follow, none could ever be seen.
    fn takes_locks(&self) -> bool {
        let is_unseen = self.statement.scope.ends_transaction
            && !self.runtime.locks.is_contended(self.statement.origin.session);
        self.statement.runs_steps() && !is_unseen
    }

    /// Fails unless the lock could be had now.
    fn check_free(&mut self, lock: &Lock) -> Result<()> {
        let nowait = self.modifiers.iter().any(|modifier| modifier.nowait);
        match self.runtime.locks.admits(self.statement.origin.session, lock, nowait) {
            true => Ok(()),
            false => Err(Code::Locked.into()),
        }
    }

    fn lock(&mut self, lock: Lock) -> Result<()> {
        self.check_free(&lock)?;
        self.runtime.locks.grant(self.statement.origin.session, lock);
        Ok(())
    }

    pub fn lock_table(&mut self, table: &Table, severity: Severity) -> Result<()> {
        if !self.takes_locks() || table.is_volatile() {
            return Ok(());
        }
        // The sessions share a global temporary table's definition, and no more.
        if !needs_locks(table) && severity < Severity::Exclusive {
            return self.check_definition_is_settled(&table.database, &table.name);
        }
        self.lock(Lock::on_object(&table.database, &table.name, severity))
    }

    /// Fails if another transaction is making, altering or dropping the object of that name.
    pub fn check_definition_is_settled(&mut self, database: &str, name: &str) -> Result<()> {
        if !self.runtime.locks.is_contended(self.statement.origin.session) {
            return Ok(());
        }
        self.check_free(&Lock::on_object(database, name, Severity::Access).of_definition())
    }

    /// The locks on databases, tables and partitions, which come before the first step.
    pub fn take_planned_locks(&mut self, planned: &PlannedLocks) -> Result<()> {
        if !self.takes_locks() {
            return Ok(());
        }
        for (database, severity) in &planned.databases {
            self.lock(Lock::on_database(database, *severity))?;
        }
        for planned in &planned.tables {
            let whole =
                || Lock::on_object(&planned.table.database, &planned.table.name, planned.severity);
            match planned.level {
                Level::Table => self.lock(whole())?,
                Level::Partition(number) => {
                    let partition =
                        RowRange { partition: NonZeroU64::new(number), ..RowRange::default() };
                    self.lock(whole().of_rows(partition))?;
                }
                Level::RowHash => {}
            }
        }
        Ok(())
    }

    /// Takes the locks that come before the plan's first step, and has the AMPs note what it
    /// reaches beyond them.
    pub(super) fn lock_before(&mut self, program: &Program) -> Result<()> {
        self.options.footprint_beyond = None;
        if !self.takes_locks() {
            return Ok(());
        }
        self.take_planned_locks(&program.locks)?;
        let is_covered = |table: TableId| {
            let lock = program.locks.on(table).filter(|lock| lock.level == Level::Table);
            lock.is_some_and(|lock| {
                lock.severity > Severity::Access || !is_referenced(program, table)
            })
        };
        let planned = program.locks.tables.iter().map(|lock| lock.table.id());
        let referenced = references(program).map(|check| check.table);
        let (covered, others): (Vec<_>, Vec<_>) =
            planned.chain(referenced).partition(|id| is_covered(*id));
        for table in others {
            if let Some(table) = self.catalog.table_by_id(table).cloned() {
                self.check_definition_is_settled(&table.database, &table.name)?;
            }
        }
        self.options.footprint_beyond = Some(covered.into());
        Ok(())
    }

    /// Locks the rows that the plan has reached, whether or not it succeeded: it may have failed on
    /// a row that is not yet committed.
    pub(super) fn lock_after(
        &mut self,
        program: &Program,
        mut reached: Vec<Reached>,
    ) -> Result<()> {
        self.options.footprint_beyond = None;
        reached.sort_unstable();
        reached.dedup();
        for of_table in reached.chunk_by(|a, b| a.subtable.table == b.subtable.table) {
            let id = of_table[0].subtable.table;
            let Some(table) = self.catalog.table_by_id(id).filter(|table| needs_locks(table))
            else {
                continue;
            };
            let planned = program.locks.on(id).map_or(Severity::Read, |lock| lock.severity);
            let least = match of_table.iter().any(|rows| rows.is_change) {
                true => Severity::Write,
                false if is_referenced(program, id) => Severity::Read,
                false => Severity::Access,
            };
            let whole = Lock::on_object(&table.database, &table.name, planned.max(least));
            self.lock_rows(whole, of_table)?;
        }
        Ok(())
    }

    fn lock_rows(&mut self, whole: Lock, reached: &[Reached]) -> Result<()> {
        let range = |rows: &Reached| RowRange {
            hash: rows.hash,
            index: rows.subtable.index,
            partition: rows.partition.and_then(NonZeroU64::new),
        };
        let session = self.statement.origin.session;
        let mut ranges: Vec<RowRange> = reached.iter().map(range).collect();
        ranges.retain(|rows| !self.runtime.locks.holds(session, &whole.of_rows(*rows)));
        ranges.sort_unstable();
        ranges.dedup();
        let is_whole = |rows: &RowRange| rows.hash.is_none() && rows.partition.is_none();
        if ranges.len() > MAX_ROW_LOCKS || ranges.iter().any(is_whole) {
            return self.lock(whole);
        }
        ranges.into_iter().try_for_each(|rows| self.lock(whole.of_rows(rows)))
    }

    /// Locks what the transaction's catalog edits, from the one at `first` on, have changed.
    /// Statistics and comments keep no one from using an object, but a `redefinition` does.
    pub fn lock_edits(&mut self, first: usize, is_redefinition: bool) -> Result<()> {
        if !self.takes_locks() {
            return Ok(());
        }
        let severity = if is_redefinition { Severity::Exclusive } else { Severity::Write };
        let edits: Vec<Edit> = self.catalog.uncommitted().skip(first).cloned().collect();
        for edit in &edits {
            let whole = match edit {
                Edit::PutDatabase(database) => {
                    self.lock(
                        Lock::on_database(&database.owner, Severity::Access).of_definition(),
                    )?;
                    Lock::on_database(&database.name, severity)
                }
                Edit::RemoveDatabase(name) => Lock::on_database(name, severity),
                Edit::Put(object) => {
                    // No other transaction can yet see a new foreign key, and might drop its
                    // parent.
                    if let Some(table) = object.as_table() {
                        self.lock_parents(table, Severity::Access)?;
                    }
                    // Nor a new join index, which its changes would leave behind.
                    let index = object.as_table().and_then(|table| table.join_index.as_ref());
                    if let Some(index) = index.filter(|_| is_redefinition) {
                        self.lock_tables(index.table_ids(), Severity::Read)?;
                    }
                    // Nor a new trigger, which its changes would not fire.
                    if is_redefinition
                        && let Object::Routine(routine) = object
                        && let Some((database, table)) = routine.subject_table()
                    {
                        self.lock(Lock::on_object(database, table, Severity::Exclusive))?;
                    }
                    Lock::on_object(object.database(), object.name(), severity)
                }
                Edit::Remove { database, name } => Lock::on_object(database, name, severity),
            };
            if is_redefinition {
                self.lock(whole.clone())?;
            }
            self.lock(whole.of_definition())?;
        }
        Ok(())
    }

    pub fn lock_for_load(&mut self, table: &Table) -> Result<()> {
        self.lock_table(table, Severity::Write)?;
        self.lock_parents(table, Severity::Read)
    }

    fn lock_parents(&mut self, table: &Table, severity: Severity) -> Result<()> {
        self.lock_tables(table.foreign_keys.iter().map(|key| key.parent), severity)
    }

    fn lock_tables(
        &mut self,
        ids: impl Iterator<Item = TableId>,
        severity: Severity,
    ) -> Result<()> {
        let tables: Vec<Arc<Table>> =
            ids.filter_map(|id| self.catalog.table_by_id(id)).cloned().collect();
        tables.iter().try_for_each(|table| self.lock_table(table, severity))
    }
}

fn references(program: &Program) -> impl Iterator<Item = &ReferenceCheck> {
    let writes = program.steps.iter().filter_map(|step| match &step.action {
        Action::Write(write) => Some(write),
        _ => None,
    });
    writes.flat_map(|write| write.parents.iter().chain(&write.children))
}

/// A foreign key is checked against committed rows, whatever the modifiers say.
fn is_referenced(program: &Program, table: TableId) -> bool {
    references(program).any(|check| check.table == table)
}
