//! Runs a statement by way of the plan cache.

use std::sync::Arc;

use parser::ast::Statement;

use super::{Dispatcher, PlanContext, targets_of};
use crate::engine::dictionary;
use crate::engine::outcome::{Column, Response, StatementKind};
use crate::engine::plan_cache::{CacheKey, PlanCache, Prepared};
use crate::engine::space::Sizes;
use crate::error::Result;
use crate::sql::optimize::Program;
use crate::sql::plan;

impl Dispatcher<'_> {
    /// `None` if no plan is kept for the statement, in which case nothing has been done.
    pub fn run_cached(&mut self, key: CacheKey) -> Result<Option<Response>> {
        if !PlanCache::applies(key, self.planning()) {
            return Ok(None);
        }
        let (earlier_spools, place) = (self.earlier_spools(), self.statement_place());
        let (cache, context) = self.plan_cache();
        let Some((prepared, program)) = cache.find(key, context, earlier_spools) else {
            return Ok(None);
        };
        if program.statement.number != place.number {
            Arc::make_mut(program).statement = place;
        }
        let program = Arc::clone(program);
        dictionary::check_settled(self, &prepared.objects)?;
        prepared.objects.iter().for_each(|object| self.note_use(object));
        self.modifiers.clone_from(&prepared.modifiers);
        self.respond(&prepared, program).map(Some)
    }

    /// Plans a statement that has just been bound, and runs it. With a key, its plan is kept.
    pub fn run_statement(
        &mut self,
        (kind, columns): (StatementKind, Vec<Column>),
        request: plan::Request,
        key: Option<(CacheKey, &Statement)>,
    ) -> Result<Response> {
        let key = key.filter(|(key, _)| PlanCache::applies(*key, self.planning()));
        let (cache, context) = self.plan_cache();
        let candidates =
            key.map(|(key, statement)| cache.candidate_slots(key, statement, &request, context));
        let (targets, earlier_spools) = (targets_of(&request)?, self.earlier_spools());
        let program = Arc::new(self.plan(request)?);
        let objects = std::mem::take(&mut self.statement.consulted.get_mut().objects);
        let modifiers = self.modifiers.clone();
        let prepared = Arc::new(Prepared { kind, columns, objects, modifiers, targets });
        // A notice that binding or planning gave would not be given again.
        if let Some(((key, _), candidates)) = key.zip(candidates)
            && self.outcome.notices().is_empty()
        {
            let (cache, context) = self.plan_cache();
            cache.keep(key, (&prepared, &program), candidates, context, earlier_spools);
        }
        self.respond(&prepared, program)
    }

    fn respond(&mut self, prepared: &Prepared, program: Arc<Program>) -> Result<Response> {
        let ran = self.run_program(program, &prepared.targets)?;
        Ok(Response {
            kind: prepared.kind,
            columns: prepared.columns.clone(),
            batches: ran.batches,
            activity_count: ran.activity_count,
            changes: self.outcome.latest_changes(),
        })
    }

    fn plan_cache(&mut self) -> (&mut PlanCache, PlanContext<'_>) {
        let Self { statement, catalog, runtime, upkeep, .. } = self;
        let sizes = Sizes::of(&runtime.machine);
        (&mut upkeep.plans, PlanContext { statement, catalog, sizes, log: &runtime.log })
    }
}
