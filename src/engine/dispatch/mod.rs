//! The dispatcher: takes a bound plan through the rewrites and the optimizer, hands the steps to
//! the machine, and records what they cost. Whatever a statement does on the AMPs goes through
//! here.

mod cached;
mod context;
mod locks;
mod logging;
mod staging;
mod tables;
mod topology;
mod trial;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use amp::{Batch, Execution, Machine, RunOptions, TableId};

pub use context::{PlanContext, Purpose, Scope, StatementContext};

use crate::engine::locks::Locks;
use crate::engine::outcome::{Notice, Outcome, Planning, Run, Work};
use crate::engine::plan_cache::PlanCache;
use crate::engine::query_log::QueryLog;
use crate::engine::space::{Sizes, SpaceLimits};
use crate::error::Result;
use crate::sql::catalog::{Authors, Object, OnCommit, SessionCatalog, Table, TableKind};
use crate::sql::locks::{Modifier, PlannedLocks, Severity};
use crate::sql::optimize::{self, StatementPlace};
use crate::sql::plan::{self, Body};

/// The part of a system that one request at a time may use.
pub struct Runtime {
    pub machine: Machine,
    pub locks: Locks,
    pub log: QueryLog,
    /// Numbers the plans that have run, so that each draws its own random values.
    pub plans_run: u64,
}

/// What a session's statements leave for its later ones.
#[derive(Default)]
pub struct Upkeep {
    /// The tables that are to be emptied when the transaction commits.
    pub emptied_on_commit: Vec<TableId>,
    /// What LOGGING ERRORS has set aside in the open transaction. A rollback writes it again.
    pub error_logs: Vec<logging::ErrorLog>,
    pub plans: PlanCache,
    space: SpaceLimits,
}

/// Runs one statement. Only through this is the machine reached, so all its work is recorded.
pub struct Dispatcher<'a> {
    pub statement: StatementContext<'a>,
    pub catalog: &'a mut SessionCatalog,
    /// Those of the statement and of its views.
    pub modifiers: Vec<Modifier>,
    /// While a query fetches the rows of a change for its triggers: the table that will change.
    pub staged_target: Option<TableId>,
    runtime: &'a mut Runtime,
    options: RunOptions,
    upkeep: &'a mut Upkeep,
    outcome: &'a mut Outcome,
}

#[derive(Debug, Default)]
pub struct Ran {
    pub batches: Vec<Batch>,
    pub activity_count: u64,
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        statement: StatementContext<'a>,
        (catalog, upkeep): (&'a mut SessionCatalog, &'a mut Upkeep),
        (runtime, options): (&'a mut Runtime, RunOptions),
        outcome: &'a mut Outcome,
    ) -> Self {
        Self {
            statement,
            catalog,
            modifiers: Vec::new(),
            staged_target: None,
            runtime,
            options,
            upkeep,
            outcome,
        }
    }

    pub fn planning(&self) -> PlanContext<'_> {
        let Self { statement, catalog, runtime, .. } = self;
        PlanContext { statement, catalog, sizes: self.sizes(), log: &runtime.log }
    }

    pub fn sizes(&self) -> Sizes<'_> {
        Sizes::of(&self.runtime.machine)
    }

    pub fn run(&mut self, request: plan::Request) -> Result<Ran> {
        let targets = targets_of(&request)?;
        let program = self.plan(request)?;
        self.run_program(Arc::new(program), &targets)
    }

    fn run_program(
        &mut self,
        program: Arc<optimize::Program>,
        targets: &[Arc<Table>],
    ) -> Result<Ran> {
        self.options.request = self.runtime.plans_run;
        if !self.statement.runs_steps() {
            self.outcome.record(Run { work: Work::Planned(program), reports: Vec::new() });
            return Ok(Ran::default());
        }
        self.lock_before(&program)?;
        self.runtime.plans_run += 1;
        let mut execution = self.runtime.machine.run(&program.steps, &self.options);
        self.lock_after(&program, std::mem::take(&mut execution.footprint))?;
        let ran = self.record(Work::Planned(program), execution)?;
        targets.iter().try_for_each(|table| self.after_write(table))?;
        Ok(ran)
    }

    fn plan(&mut self, request: plan::Request) -> Result<optimize::Program> {
        let bound = self.statement.keeps_plans.then(|| Arc::new(request.clone()));
        let request = self.planning().rewrite(request)?;
        if let Some(bound) = bound {
            let settings = self.statement.settings.clone();
            self.outcome.plans.push(Planning {
                bound,
                request: request.clone(),
                settings,
                place: None,
            });
        }
        let mut program = self.planning().optimize(request, self.earlier_spools())?;
        let is_query =
            self.staged_target.is_none() && program.notes.iter().all(|note| note.target.is_none());
        let reading = match is_query && self.statement.settings.read_uncommitted {
            true => Severity::Access,
            false => Severity::Read,
        };
        program.locks = PlannedLocks::of(&program, &self.modifiers, reading);
        if let Some(target) = self.staged_target {
            program.locks.raise(target, Severity::Write);
        }
        program.statement = self.statement_place();
        program.warnings.iter().for_each(|warning| self.warn(warning.clone()));
        Ok(program)
    }

    /// The spool numbers that the request's earlier plans have taken.
    fn earlier_spools(&self) -> u32 {
        self.outcome.programs().next_back().map_or(0, |last| last.last_spool)
    }

    fn statement_place(&self) -> StatementPlace {
        StatementPlace {
            number: self.outcome.responses.len(),
            ends_transaction: self.statement.scope.ends_transaction,
        }
    }

    /// Keeps the cost of work, whether or not it succeeded.
    fn record(&mut self, work: Work, execution: Execution) -> Result<Ran> {
        let Execution { answer, activity_count, steps, warnings, .. } = execution;
        warnings.into_iter().for_each(|warning| self.warn(warning));
        self.outcome.record(Run { work, reports: steps });
        Ok(Ran { batches: answer?, activity_count })
    }

    fn after_write(&mut self, table: &Table) -> Result<()> {
        use {OnCommit::DeleteRows, TableKind::*};
        if matches!(table.kind, Volatile(DeleteRows) | GlobalTemporary(DeleteRows))
            && !self.upkeep.emptied_on_commit.contains(&table.id())
        {
            self.upkeep.emptied_on_commit.push(table.id());
        }
        let indexes = self.catalog.join_indexes_on(table.id());
        let homes: Vec<String> = indexes.map(|index| index.database.clone()).collect();
        homes.iter().chain([&table.database]).try_for_each(|database| self.check_space(database))
    }

    /// The user whose definition this is, unless it comes from a saved system.
    pub fn author(&self) -> Option<&str> {
        (self.statement.purpose != Purpose::Restore).then(|| self.catalog.user())
    }

    /// Those of a new object.
    pub fn authors(&self) -> Authors {
        Authors::new(self.author())
    }

    pub fn check_space(&mut self, database: &str) -> Result<()> {
        if self.statement.purpose == Purpose::Restore {
            return Ok(());
        }
        self.upkeep.space.check(&self.runtime.machine, self.catalog.database(database)?)
    }

    pub fn row_count(&self, table: &Table) -> u64 {
        self.sizes().subtable(table.id(), None).rows
    }

    pub fn seed(&self) -> u64 {
        self.options.seed
    }

    /// Set from another thread to end the request.
    pub fn cancel_flag(&self) -> Option<Arc<AtomicBool>> {
        self.options.cancel.clone()
    }

    /// For long work in the Parsing Engine. The machine checks for itself.
    pub fn check_cancelled(&self) -> Result<()> {
        let is_cancelled =
            self.options.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
        if is_cancelled { Err(amp::Error::from(amp::Code::Cancelled).into()) } else { Ok(()) }
    }

    /// For the query log.
    pub fn note_use(&mut self, object: &Object) {
        self.outcome.note_use(object);
    }

    pub fn add_notice(&mut self, notice: Notice) {
        self.outcome.add_notice(notice);
    }

    pub fn notify(&mut self, note: String) {
        self.outcome.add_notice(Notice::Note(note));
    }

    pub fn warn(&mut self, warning: String) {
        self.outcome.add_notice(Notice::Warning(warning));
    }
}

/// The tables that the plan changes, each of which must allow that.
fn targets_of(request: &plan::Request) -> Result<Vec<Arc<Table>>> {
    let Body::Writes(writes) = &request.body else { return Ok(Vec::new()) };
    let target =
        |write: &plan::Write| write.table.check_writable().map(|()| Arc::clone(&write.table));
    writes.iter().map(target).collect()
}
