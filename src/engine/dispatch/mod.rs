//! The dispatcher: takes a bound plan through the rewrites and the optimizer, hands the steps to
//! the machine, and records what they cost. Whatever a statement does on the AMPs goes through
//! here.

mod tables;
mod topology;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use amp::{Batch, Execution, IndexId, Machine, RequestContext, RunOptions, SubtableSize, TableId};
use parser::ast::Hint;

use crate::engine::outcome::{Notice, Outcome, Planning, Run, Work};
use crate::engine::query_log::{Origin, QueryLog};
use crate::engine::space;
use crate::error::Result;
use crate::sql::catalog::{Authors, Catalog, OnCommit, Table, TableKind};
use crate::sql::plan::{self, Body};
use crate::sql::settings::Settings;
use crate::sql::{bind, optimize, rewrite, strict};

/// The system as one statement sees it.
pub struct Dispatcher<'a> {
    pub machine: &'a mut Machine,
    pub catalog: &'a mut Catalog,
    pub log: &'a QueryLog,
    /// With the request's `Set` hints applied.
    pub settings: &'a Settings,
    pub hints: &'a [Hint],
    pub scope: Scope<'a>,
    pub origin: &'a Origin,
    /// When the request began, in microseconds since 1970.
    pub now: i64,
    /// False under a plain EXPLAIN, which only plans.
    pub runs_steps: bool,
    pub record_rivals: bool,
    pub record_plans: bool,
    /// A saved catalog is being made again, so a view may come before what it reads.
    pub restoring: bool,
    pub strict: strict::Check<'a>,
    pub options: RunOptions,
    /// The clock and the hash map, for what the Parsing Engine evaluates itself.
    pub constants: RequestContext,
    /// Numbers the plans that have run, so that each draws its own random values.
    pub plans_run: &'a mut u64,
    /// The tables that are to be emptied when the transaction commits.
    pub emptied_on_commit: &'a mut Vec<TableId>,
    pub outcome: &'a mut Outcome,
}

/// What a request, a macro or a USING clause puts around a statement.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub parameters: &'a [bind::Parameter],
    /// Where unqualified names are looked up, if not in the session's default database.
    pub database: Option<&'a str>,
    /// A commit follows at once, in the same request.
    pub ends_transaction: bool,
    /// Where the request calls the macro that holds the statement.
    pub call: Option<parser::Span>,
}

#[derive(Debug, Default)]
pub struct Ran {
    pub batches: Vec<Batch>,
    pub activity_count: u64,
}

impl Dispatcher<'_> {
    pub fn run(&mut self, request: plan::Request) -> Result<Ran> {
        let targets: Vec<Arc<Table>> = match &request.body {
            Body::Query(_) => Vec::new(),
            Body::Writes(writes) => writes.iter().map(|write| Arc::clone(&write.table)).collect(),
        };
        targets.iter().try_for_each(|table| table.check_writable())?;
        self.options.request = *self.plans_run;
        let program = self.plan(request)?;
        if !self.runs_steps {
            self.outcome.record(Run { work: Work::Planned(program), reports: Vec::new() });
            return Ok(Ran::default());
        }
        *self.plans_run += 1;
        let execution = self.machine.run(&program.steps, &self.options);
        let ran = self.record(Work::Planned(program), execution)?;
        targets.iter().try_for_each(|table| self.after_write(table))?;
        Ok(ran)
    }

    fn plan(&mut self, request: plan::Request) -> Result<optimize::Program> {
        let request = rewrite::rewrite(request, &mut self.constants.for_step(0, None))?;
        if self.record_plans {
            let (settings, hints) = (self.settings.clone(), self.hints.to_vec());
            self.outcome.plans.push(Planning { request: request.clone(), settings, hints });
        }
        let context = optimize::Context {
            catalog: self.catalog,
            settings: self.settings,
            hints: self.hints,
            amps: self.machine.amps(),
            size: &|table, index| self.size(table, index),
            record_rivals: self.record_rivals,
            deletes_fast: self.scope.ends_transaction && !self.machine.bucket_map().any_down(),
        };
        let program = optimize::optimize(request, &context)?;
        program.warnings.iter().for_each(|warning| self.warn(warning.clone()));
        Ok(program)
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
            && !self.emptied_on_commit.contains(&table.id())
        {
            self.emptied_on_commit.push(table.id());
        }
        self.check_space(&table.database)
    }

    /// The user whose definition this is, unless it comes from a saved system.
    pub fn author(&self) -> Option<&str> {
        (!self.restoring).then(|| self.catalog.user())
    }

    /// Those of a new object.
    pub fn authors(&self) -> Authors {
        Authors::new(self.author())
    }

    pub fn check_space(&self, database: &str) -> Result<()> {
        space::check_limits(self.machine, self.catalog.database(database)?)
    }

    /// What a dynamic AMP sample tells of a table, or of one of its indexes.
    pub fn size(&self, table: TableId, index: Option<IndexId>) -> SubtableSize {
        self.machine.subtable_size(table, index).unwrap_or_default()
    }

    pub fn row_count(&self, table: &Table) -> u64 {
        self.size(table.id(), None).rows
    }

    /// For long work in the Parsing Engine. The machine checks for itself.
    pub fn check_cancelled(&self) -> Result<()> {
        let is_cancelled =
            self.options.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
        if is_cancelled { Err(amp::Error::from(amp::Code::Cancelled).into()) } else { Ok(()) }
    }

    pub fn notify(&mut self, note: String) {
        self.outcome.add_notice(Notice::Note(note));
    }

    pub fn warn(&mut self, warning: String) {
        self.outcome.add_notice(Notice::Warning(warning));
    }
}
