//! What a statement is planned with. Nothing here can change the catalog or run on the machine.

use std::cell::RefCell;

use amp::{IndexId, RequestContext, TableId};
use parser::ast::Hint;

use crate::engine::query_log::{Origin, QueryLog};
use crate::engine::space::Sizes;
use crate::error::Result;
use crate::sql::bind::TransitionTable;
use crate::sql::catalog::{Object, SessionCatalog};
use crate::sql::settings::Settings;
use crate::sql::{bind, optimize, plan, rewrite, strict};

/// What a statement's session and request give it.
pub struct StatementContext<'a> {
    /// With the request's `Set` hints applied.
    pub settings: &'a Settings,
    pub hints: &'a [Hint],
    pub scope: Scope<'a>,
    pub origin: &'a Origin,
    /// When the request began, in microseconds since 1970.
    pub now: i64,
    pub purpose: Purpose,
    /// The outcome keeps what the optimizer was given.
    pub keeps_plans: bool,
    pub strict: strict::Check<'a>,
    /// The seed, the clock and the hash map, for what the Parsing Engine evaluates itself.
    pub constants: RequestContext,
    pub consulted: RefCell<Consulted>,
}

/// What binding and planning a statement have read so far, for the plan cache.
#[derive(Default)]
pub struct Consulted {
    pub objects: Vec<Object>,
    /// The position of a parameter, for each time that its value was taken.
    pub parameters: Vec<usize>,
    pub sizes: Vec<(TableId, Option<IndexId>)>,
    /// Something that any request may change, such as a DBC view.
    pub has_current_state: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// A plain EXPLAIN, which only plans.
    Explain,
    /// EXPLAIN WHY, which also keeps the alternatives that were rejected.
    ExplainWhy,
    /// A catalog of format version 1 is being made again, so a view may come before what it reads.
    Restore,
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
    /// How many triggers lie around the statement, and the tables that the innermost names.
    pub trigger_depth: usize,
    pub transition_tables: &'a [TransitionTable],
}

/// A statement, and the system as it may read it.
#[derive(Clone, Copy)]
pub struct PlanContext<'a> {
    pub statement: &'a StatementContext<'a>,
    pub catalog: &'a SessionCatalog,
    pub sizes: Sizes<'a>,
    pub log: &'a QueryLog,
}

impl StatementContext<'_> {
    pub fn runs_steps(&self) -> bool {
        matches!(self.purpose, Purpose::Run | Purpose::Restore)
    }
}

impl PlanContext<'_> {
    pub fn rewrite(self, request: plan::Request) -> Result<plan::Request> {
        let suits_product_join = |query: &plan::Plan, columns: &plan::Columns| {
            self.with_optimizer(0, |context| optimize::suits_product_join(query, columns, context))
        };
        let constants = &mut self.statement.constants.for_step(0, None);
        rewrite::rewrite(request, self.statement.settings, constants, &suits_product_join)
    }

    pub fn optimize(
        self,
        request: plan::Request,
        earlier_spools: u32,
    ) -> Result<optimize::Program> {
        self.with_optimizer(earlier_spools, |context| optimize::optimize(request, context))
    }

    fn with_optimizer<T>(
        &self,
        earlier_spools: u32,
        job: impl FnOnce(&optimize::Context) -> T,
    ) -> T {
        let StatementContext { settings, hints, scope, purpose, .. } = self.statement;
        let size = |table, index| {
            let known = &mut self.statement.consulted.borrow_mut().sizes;
            if !known.contains(&(table, index)) {
                known.push((table, index));
            }
            self.sizes.subtable(table, index)
        };
        let context = optimize::Context {
            catalog: self.catalog,
            settings,
            hints,
            amps: self.sizes.amps(),
            size: &size,
            record_alternatives: *purpose == Purpose::ExplainWhy,
            deletes_fast: scope.ends_transaction && !self.sizes.bucket_map().any_down(),
            is_an_amp_down: self.sizes.bucket_map().any_down(),
            earlier_spools,
        };
        job(&context)
    }
}
