//! What a plan was made from, all of which must be the same for it to serve again.

use std::sync::Arc;

use amp::step::{Action, Change, Source};
use amp::{IndexId, SubtableSize, TableId, Value};
use parser::Literals;
use parser::ast::Statement;

use super::{CacheKey, Prepared, Slots};
use crate::engine::dispatch::{PlanContext, Purpose, StatementContext};
use crate::sql::bind::Parameter;
use crate::sql::catalog::{Object, Table, TableKind};
use crate::sql::optimize::Program;
use crate::sql::settings::Settings;

/// What all of a session's plans depend on.
pub struct Environment {
    catalog_version: u64,
    settings: Settings,
    amps: usize,
    is_an_amp_down: bool,
    session: u32,
    band: Option<Arc<str>>,
    user: String,
    default_database: String,
}

impl Environment {
    pub fn of(PlanContext { statement, catalog, sizes, .. }: PlanContext) -> Self {
        Self {
            catalog_version: catalog.version(),
            settings: statement.settings.clone(),
            amps: sizes.amps(),
            is_an_amp_down: sizes.bucket_map().any_down(),
            session: statement.origin.session,
            band: statement.origin.band.clone(),
            user: catalog.user().to_owned(),
            default_database: catalog.default_database().to_owned(),
        }
    }

    pub fn is_that_of(&self, PlanContext { statement, catalog, sizes, .. }: PlanContext) -> bool {
        self.catalog_version == catalog.version()
            && self.settings == *statement.settings
            && self.amps == sizes.amps()
            && self.is_an_amp_down == sizes.bucket_map().any_down()
            && self.session == statement.origin.session
            && self.band == statement.origin.band
            && self.user == catalog.user()
            && self.default_database == catalog.default_database()
    }
}

/// A zone's offset depends on the clock, so only UTC is ordinary.
pub fn is_ordinary(statement: &StatementContext) -> bool {
    statement.settings.plan_cache
        && statement.purpose == Purpose::Run
        && statement.hints.is_empty()
        && !statement.keeps_plans
        && statement.scope.trigger_depth == 0
        && statement.settings.time_zone.is_utc()
}

/// Whether the plan that has just been made owes nothing to its moment, and reported nothing.
/// NOWAIT applies to the locks that binding looks at too, so such a statement is always bound.
pub fn can_serve_again(prepared: &Prepared, statement: &StatementContext) -> bool {
    let is_ordinary_table =
        |table: &Arc<Table>| table.kind != TableKind::System && !table.statistics.assumed;
    !statement.consulted.borrow().has_current_state
        && !statement.constants.was_consulted()
        && !statement.strict.has_departures()
        && !prepared.modifiers.iter().any(|modifier| modifier.nowait)
        && prepared.objects.iter().filter_map(Object::as_table).all(is_ordinary_table)
}

/// What one plan depends on.
pub struct Premises {
    statement: Option<Statement>,
    database: Option<String>,
    ends_transaction: bool,
    earlier_spools: u32,
    /// By position, the text of each literal that is not in a slot.
    literals: Vec<(usize, Box<str>)>,
    /// Each with whether its value matters.
    parameters: Vec<(Parameter, bool)>,
    sizes: Vec<(TableId, Option<IndexId>, Size)>,
}

enum Size {
    Exactly(SubtableSize),
    /// One new row costs the same in any subtable that has rows, each smaller than this block.
    RowsWithin {
        block_bytes: u64,
    },
}

impl Premises {
    pub fn new(
        key: CacheKey,
        literals: &Literals,
        (program, slots): (&Program, &Slots),
        PlanContext { statement, sizes, .. }: PlanContext,
        earlier_spools: u32,
    ) -> Self {
        let consulted = statement.consulted.borrow();
        let literals = literals.spans.iter().enumerate();
        let fixed_literals = literals.filter(|(position, _)| !slots.takes_literal(*position));
        let parameter = |(position, parameter): (usize, &Parameter)| {
            let reads = consulted.parameters.iter().filter(|read| **read == position).count();
            let matters = reads > slots.reads_of_parameter(position);
            let value = if matters { parameter.value.clone() } else { Value::Null };
            let Parameter { name, ty, variable, .. } = parameter;
            (Parameter { name: name.clone(), value, ty: *ty, variable: variable.clone() }, matters)
        };
        let size = |&(table, index): &(TableId, Option<IndexId>)| {
            let size = sizes.subtable(table, index);
            let any_size = block_bytes_of_one_row_insert(program)
                .map(|block_bytes| Size::RowsWithin { block_bytes })
                .filter(|any_size| any_size.admits(size));
            (table, index, any_size.unwrap_or(Size::Exactly(size)))
        };
        Self {
            statement: key.statement.cloned(),
            database: statement.scope.database.map(str::to_owned),
            ends_transaction: statement.scope.ends_transaction,
            earlier_spools,
            literals: fixed_literals.map(|(at, span)| (at, span.text(key.text).into())).collect(),
            parameters: statement.scope.parameters.iter().enumerate().map(parameter).collect(),
            sizes: consulted.sizes.iter().map(size).collect(),
        }
    }

    pub fn hold(
        &self,
        key: CacheKey,
        literals: &Literals,
        PlanContext { statement, sizes, .. }: PlanContext,
        earlier_spools: u32,
    ) -> bool {
        let scope = statement.scope;
        self.ends_transaction == scope.ends_transaction
            && self.earlier_spools == earlier_spools
            && self.database.as_deref() == scope.database
            && self.literals.iter().all(|(at, text)| literals.spans[*at].text(key.text) == &**text)
            && self.parameters.len() == scope.parameters.len()
            && self.parameters.iter().zip(scope.parameters).all(is_alike)
            && self.sizes.iter().all(|(id, index, size)| size.admits(sizes.subtable(*id, *index)))
            && self.statement.as_ref() == key.statement
    }
}

fn is_alike(((known, matters), given): (&(Parameter, bool), &Parameter)) -> bool {
    // A slot converts a value of any type, but declared text brings its own rule of comparison.
    let has_any_type = !matters && !known.ty.is_some_and(|ty| ty.is_text());
    (has_any_type || known.ty == given.ty)
        && known.name == given.name
        && known.variable.as_ref().map(Arc::as_ptr) == given.variable.as_ref().map(Arc::as_ptr)
        && (!matters || known.value == given.value)
}

impl Size {
    fn admits(&self, size: SubtableSize) -> bool {
        match self {
            Self::Exactly(known) => *known == size,
            Self::RowsWithin { block_bytes } => size.bytes < size.rows.saturating_mul(*block_bytes),
        }
    }
}

fn block_bytes_of_one_row_insert(program: &Program) -> Option<u64> {
    let ([step], [note]) = (&program.steps[..], &program.notes[..]) else { return None };
    let Action::Write(write) = &step.action else { return None };
    let is_one_row = matches!(&write.input.source, Source::Values(rows) if rows.len() == 1);
    let is_insert = matches!(write.change, Change::Insert { .. });
    let target = note.target.as_ref().filter(|_| is_insert && is_one_row)?;
    Some(target.layout.block_bytes.into())
}
