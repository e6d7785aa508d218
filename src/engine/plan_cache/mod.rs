//! The plan cache: a session's latest plans, each of which serves again wherever planning afresh
//! would give the same one. It changes nothing but real time.
//!
//! A plan holds for one catalog version and one set of settings, and for the table sizes that the
//! optimizer asked for. It holds for other values only in its [slots](slots); a statement that
//! differs in any other value is planned afresh.

mod slots;
#[cfg(test)]
mod tests;
mod validity;

use std::sync::Arc;

use ahash::AHashMap;
use amp::Value;
use parser::Literals;
use parser::ast::Statement;

pub use slots::Slots;

use crate::engine::dispatch::PlanContext;
use crate::engine::outcome::{Column, StatementKind};
use crate::sql::catalog::{Object, Table};
use crate::sql::locks::Modifier;
use crate::sql::optimize::Program;
use validity::{Environment, Premises};

/// Past this the cache starts again from nothing.
const MAX_PLANS: usize = 256;
/// A longer statement is seldom sent twice.
const MAX_TEXT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct PlanCache {
    /// That of all the entries.
    environment: Option<Environment>,
    entries: AHashMap<Box<[u8]>, Entry>,
    /// Those of the statement that was last looked for.
    literals: Literals,
    #[cfg(test)]
    hits: u64,
}

/// A statement, as the cache knows it.
#[derive(Clone, Copy)]
pub struct CacheKey<'a> {
    pub text: &'a str,
    /// With none, the text is a whole request, which need not be parsed to be found. With one, only
    /// its parameters can differ from run to run.
    pub statement: Option<&'a Statement>,
}

/// What running a statement needs beside its program.
pub struct Prepared {
    pub kind: StatementKind,
    pub columns: Vec<Column>,
    /// The tables and views that it names.
    pub objects: Vec<Object>,
    pub modifiers: Vec<Modifier>,
    /// The tables that it changes.
    pub targets: Vec<Arc<Table>>,
}

struct Entry {
    prepared: Arc<Prepared>,
    /// Its slots hold the values of the last run.
    program: Arc<Program>,
    slots: Slots,
    premises: Premises,
}

impl PlanCache {
    /// Whether the statement's plan may be looked for, or kept.
    pub fn applies(key: CacheKey, context: PlanContext) -> bool {
        key.text.len() <= MAX_TEXT_BYTES && validity::is_ordinary(context.statement)
    }

    /// The plan that the statement would be given, if one is kept.
    pub fn find(
        &mut self,
        key: CacheKey,
        context: PlanContext,
        earlier_spools: u32,
    ) -> Option<(Arc<Prepared>, &mut Arc<Program>)> {
        self.literals.read(key.text);
        let entry = self.entries.get_mut(&self.literals.rest[..])?;
        let holds = self.environment.as_ref()?.is_that_of(context)
            && entry.premises.hold(key, &self.literals, context, earlier_spools);
        if !holds {
            return None;
        }
        let values: Vec<Value> = entry.slots.values(key.text, &self.literals, context)?;
        entry.slots.fill(&mut entry.program, values)?;
        #[cfg(test)]
        {
            self.hits += 1;
        }
        Some((Arc::clone(&entry.prepared), &mut entry.program))
    }

    /// Where the statement's values might be changed with no change of plan.
    pub fn candidate_slots(
        &mut self,
        key: CacheKey,
        statement: &Statement,
        request: &crate::sql::plan::Request,
        context: PlanContext,
    ) -> Slots {
        self.literals.read(key.text);
        let literals = key.statement.is_none().then_some(&self.literals);
        Slots::candidates(statement, request, (key.text, literals), context)
    }

    /// Keeps a plan that has just been made, unless it is good for this request alone.
    pub fn keep(
        &mut self,
        key: CacheKey,
        (prepared, program): (&Arc<Prepared>, &Arc<Program>),
        candidates: Slots,
        context: PlanContext,
        earlier_spools: u32,
    ) {
        if !validity::can_serve_again(prepared, context.statement) {
            return;
        }
        let is_current = self.environment.as_ref().is_some_and(|known| known.is_that_of(context));
        if !is_current || self.entries.len() == MAX_PLANS {
            self.entries.clear();
            self.environment = Some(Environment::of(context));
        }
        self.literals.read(key.text);
        let slots = candidates.found_in(program, key.text, &self.literals, context);
        let premises =
            Premises::new(key, &self.literals, (program, &slots), context, earlier_spools);
        let (prepared, program) = (Arc::clone(prepared), Arc::clone(program));
        self.entries
            .insert(self.literals.rest[..].into(), Entry { prepared, program, slots, premises });
    }
}
