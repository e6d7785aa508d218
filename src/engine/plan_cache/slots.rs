//! Slots: the places in a plan whose values no choice or estimate depends on.
//!
//! ```sql
//! INSERT INTO part VALUES (7, 'bolt');          -- both values
//! UPDATE part SET name = 'nut' WHERE id = 7;    -- both values, if an index finds the id
//! SELECT name FROM part WHERE id > 7;           -- none: the estimate depends on the range
//! ```
//!
//! The statement's syntax and its bound plan say which values may be slots. One becomes a slot only
//! if the finished program then has it in the expected place.

use std::sync::Arc;

use amp::key::value_key;
use amp::step::{Action, Change, Input, Path, RowOp, Source, TableRead};
use amp::{ExprKind, Field, Value};
use parser::Literals;
use parser::ast::{self, StatementKind as Written};

use crate::engine::dictionary::Names;
use crate::engine::dispatch::PlanContext;
use crate::sql::bind;
use crate::sql::catalog::{Generated, Object, Table};
use crate::sql::optimize::Program;
use crate::sql::plan::{self, Body, Plan};
use crate::sql::strict::Departures;

#[derive(Default)]
pub struct Slots {
    /// The statement's one table.
    table: Option<Arc<Table>>,
    slots: Vec<Slot>,
    /// For each histogram on sought columns: its position, the slots that make up its value, and
    /// the share of the rows that it gives that value.
    shares: Vec<(usize, Vec<usize>, f64)>,
}

struct Slot {
    written: ast::Expr,
    given: Given,
    column: usize,
    role: Role,
}

/// Where a slot's value comes from, by position.
#[derive(Clone, Copy, PartialEq)]
enum Given {
    Literal(usize),
    Parameter(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Inserted,
    Assigned,
    /// `column = value`, which a seek meets.
    Sought,
}

impl Slots {
    /// Without `literals`, only parameters are candidates.
    pub fn candidates(
        statement: &ast::Statement,
        request: &plan::Request,
        (text, literals): (&str, Option<&Literals>),
        context: PlanContext,
    ) -> Self {
        let consulted = context.statement.consulted.borrow();
        let [Object::Table(table)] = &consulted.objects[..] else { return Self::default() };
        if context.catalog.join_indexes_on(table.id()).next().is_some() {
            return Self::default();
        }
        let parameters = context.statement.scope.parameters;
        let given = |written: &ast::Expr| match &written.kind {
            ast::ExprKind::Marker(position) => Some(Given::Parameter(*position)),
            ast::ExprKind::Parameter(name) => {
                bind::named_parameter(parameters, name).map(Given::Parameter)
            }
            ast::ExprKind::Column(name) => variable(name, context)
                .filter(|_| {
                    table.column_position(name.name.as_str()).is_none() || is_insert(statement)
                })
                .map(Given::Parameter),
            _ => literals?.position_of(written, text).map(Given::Literal),
        };
        let slot = |(role, column, written): (Role, usize, &ast::Expr)| {
            Some(Slot { given: given(written)?, written: written.clone(), column, role })
        };
        let is_free = |(column, _): &(usize, _)| {
            is_tested_once(request, *column) && is_unruled(table, *column)
        };
        let sought = equalities(statement, table, context).into_iter().filter(is_free);
        let sought = sought.map(|(column, value)| (Role::Sought, column, value));
        let slots = stored_values(statement, table).into_iter().chain(sought).filter_map(slot);
        Self { table: Some(Arc::clone(table)), slots: slots.collect(), shares: Vec::new() }
    }

    /// Those of the candidates whose present values are where the program should have them.
    pub fn found_in(
        mut self,
        program: &Program,
        text: &str,
        literals: &Literals,
        context: PlanContext,
    ) -> Self {
        let Some(table) = self.table.clone().filter(|_| !self.slots.is_empty()) else {
            return Self::default();
        };
        let (mut steps, mut values) = (program.steps.clone(), Vec::new());
        self.slots.retain(|slot| {
            let value = slot.bound_value(&table, text, literals, context);
            let is_there =
                value.is_some() && slot.place(&table, &mut steps).as_deref() == value.as_ref();
            values.extend(value.filter(|_| is_there));
            is_there
        });
        for (position, histogram) in table.statistics.histograms.iter().enumerate() {
            let slot_of = |column: &usize| {
                self.slots
                    .iter()
                    .position(|slot| slot.role == Role::Sought && slot.column == *column)
            };
            let parts: Vec<usize> = histogram.columns.iter().filter_map(slot_of).collect();
            if parts.is_empty() {
                continue;
            }
            if histogram.with_partition || parts.len() < histogram.columns.len() {
                return Self::default();
            }
            let share = share_of(&table, position, &parts, &values);
            self.shares.push((position, parts, share));
        }
        self
    }

    pub fn takes_literal(&self, position: usize) -> bool {
        self.slots.iter().any(|slot| slot.given == Given::Literal(position))
    }

    pub fn reads_of_parameter(&self, position: usize) -> usize {
        self.slots.iter().filter(|slot| slot.given == Given::Parameter(position)).count()
    }

    /// One for each slot. `None` if a value would fail, or would be estimated differently.
    pub fn values(
        &self,
        text: &str,
        literals: &Literals,
        context: PlanContext,
    ) -> Option<Vec<Value>> {
        let Some(table) = &self.table else { return Some(Vec::new()) };
        let mut values = Vec::with_capacity(self.slots.len());
        for slot in &self.slots {
            let plain = slot.plain_value(table, text, literals, context);
            values.push(plain.or_else(|| slot.bound_value(table, text, literals, context))?);
        }
        let is_same = |(histogram, parts, share): &(usize, Vec<usize>, f64)| {
            share_of(table, *histogram, parts, &values) == *share
        };
        self.shares.iter().all(is_same).then_some(values)
    }

    /// An outcome that still has the program keeps it as it was.
    pub fn fill(&self, program: &mut Arc<Program>, values: Vec<Value>) -> Option<()> {
        for (slot, value) in self.slots.iter().zip(values) {
            *slot.place(self.table.as_ref()?, &mut Arc::make_mut(program).steps)? = value;
        }
        Some(())
    }
}

fn share_of(table: &Table, histogram: usize, parts: &[usize], values: &[Value]) -> f64 {
    let value: Vec<Value> = parts.iter().map(|slot| values[*slot].clone()).collect();
    table.statistics.histograms[histogram].equal_fraction(&value)
}

impl Slot {
    /// The value of an integer or of ASCII text that fits its column, and so needs no conversion.
    fn plain_value(
        &self,
        table: &Table,
        text: &str,
        literals: &Literals,
        context: PlanContext,
    ) -> Option<Value> {
        let column = &table.columns[self.column];
        let value = match self.given {
            Given::Literal(position) => match literals.literal_at(position, &self.written, text)? {
                ast::Literal::Integer(value) => Value::Int(value.into()),
                ast::Literal::String(value) => Value::Text(value),
                _ => return None,
            },
            Given::Parameter(position) => {
                let parameter = &context.statement.scope.parameters[position];
                let is_plain = parameter.ty.is_none_or(|ty| ty.is_integer());
                is_plain.then(|| parameter.value.clone())?
            }
        };
        let fits = match (&value, column.ty.text()) {
            (Value::Int(_), None) => column.ty.is_integer() && is_in_range(&value, column.ty),
            (Value::Text(text), Some(ty)) => {
                let is_unchanged = text.is_ascii() && !text.ends_with(' ') && !column.uppercase;
                is_unchanged && text.len() <= ty.length as usize
            }
            _ => false,
        };
        fits.then(|| if self.role == Role::Sought { value_key(&value, column.ty) } else { value })
    }

    /// The value as the binder converts it.
    fn bound_value(
        &self,
        table: &Table,
        text: &str,
        literals: &Literals,
        context: PlanContext,
    ) -> Option<Value> {
        let kind = match self.given {
            Given::Literal(position) => {
                ast::ExprKind::Literal(literals.literal_at(position, &self.written, text)?)
            }
            Given::Parameter(_) => self.written.kind.clone(),
        };
        let (written, column) = (ast::Expr { kind, ..self.written }, &table.columns[self.column]);
        let (names, departures) = (Names::unrecorded(context), Departures::default());
        let strict = context.statement.strict.keeping_in(&departures);
        let binder = bind::Context { strict, ..names.binder() };
        let value = match self.role {
            Role::Sought => bind::sought_constant(&binder, written, column)
                .filter(|value| is_in_range(value, column.ty)),
            _ => bind::stored_constant(&binder, &written, column),
        };
        value.filter(|_| !strict.has_departures())
    }

    fn place<'s>(&self, table: &Table, steps: &'s mut [amp::step::Step]) -> Option<&'s mut Value> {
        let (input, change) = first_input(steps)?;
        let expr = match (self.role, change, &mut input.source) {
            (Role::Sought, _, Source::Table(read)) => return sought_part(table, read, self.column),
            (Role::Inserted, Some(Change::Insert { .. }), Source::Values(rows)) => {
                let [row] = Arc::make_mut(rows) else { return None };
                row.get_mut(self.column).filter(|_| input.ops.is_empty())?
            }
            (Role::Assigned, Some(Change::Update { columns }), _) => {
                let from_end = columns.iter().rev().position(|column| *column == self.column)?;
                let [RowOp::Project(row)] = &mut input.ops[..] else { return None };
                row.iter_mut().nth_back(from_end)?
            }
            _ => return None,
        };
        if let ExprKind::Constant(value) = &mut expr.kind { Some(value) } else { None }
    }
}

fn is_in_range(value: &Value, ty: amp::DataType) -> bool {
    let range = value.as_int().zip(ty.range());
    range.is_none_or(|(value, (least, most))| (least..=most).contains(&value))
}

/// What the first step reads, with its change if it is a write and the only step.
fn first_input(steps: &mut [amp::step::Step]) -> Option<(&mut Input, Option<&Change>)> {
    let (first, later) = steps.split_first_mut()?;
    if later.iter().any(|step| step.action.table_reads().next().is_some()) {
        return None;
    }
    match &mut first.action {
        Action::Retrieve(input) => Some((input, None)),
        Action::Aggregate(aggregate) => Some((&mut aggregate.input, None)),
        Action::Write(write) if later.is_empty() => Some((&mut write.input, Some(&write.change))),
        _ => None,
    }
}

/// The one place in the read that has the column's value. `None` if it has others.
fn sought_part<'r>(table: &Table, read: &'r mut TableRead, column: usize) -> Option<&'r mut Value> {
    let key = match read.path {
        Path::Base => &table.layout.primary,
        Path::Index(id) | Path::IndexOnly(id) => table.layout.index(id)?.stored_key(),
    };
    let mut filtered = read.filter.iter().flat_map(amp::Expr::columns);
    if filtered.any(|field| *field == Field::Column(column)) {
        return None;
    }
    // The indexes of a bit map may seek or test the same column.
    let seek = read.seek.as_mut().filter(|seek| seek.bit_maps.is_empty())?;
    let [values] = &mut seek.keys[..] else { return None };
    let mut parts = key.columns().zip(values).filter(|(indexed, _)| *indexed == column);
    let (_, value) = parts.next()?;
    parts.next().is_none().then_some(value)
}

fn is_insert(statement: &ast::Statement) -> bool {
    matches!(statement.kind, Written::Insert(_))
}

fn variable(name: &ast::ColumnName, context: PlanContext) -> Option<usize> {
    let qualifier = name.table.as_ref().map(|table| table.name.as_str());
    bind::find_variable(context.statement.scope.parameters, qualifier, name.name.as_str())
}

/// The values of a one-row INSERT or of an UPDATE's SET, each with its column.
fn stored_values<'s>(
    statement: &'s ast::Statement,
    table: &Table,
) -> Vec<(Role, usize, &'s ast::Expr)> {
    let position = |name: &ast::Ident| table.column_position(name.as_str());
    let mut stored: Vec<_> = match &statement.kind {
        Written::Insert(insert)
            if let ast::InsertSource::Values(rows) = &insert.source
                && let [row] = &rows[..] =>
        {
            let column = |at: usize| insert.columns.get(at).map_or(Some(at), position);
            let inserted = |(at, value)| Some((Role::Inserted, column(at)?, value));
            row.iter().enumerate().filter_map(inserted).collect()
        }
        Written::Update(update) => {
            let assigned = |set: &'s ast::Assignment| {
                Some((Role::Assigned, position(&set.column)?, &set.value))
            };
            update.assignments.iter().filter_map(assigned).collect()
        }
        _ => Vec::new(),
    };
    stored.retain(|(_, at, _)| {
        table.columns.get(*at).is_some_and(|column| column.identity != Some(Generated::Always))
    });
    stored
}

/// The terms `column = value` of the WHERE of a statement that names its table and no other.
fn equalities<'s>(
    statement: &'s ast::Statement,
    table: &Table,
    context: PlanContext,
) -> Vec<(usize, &'s ast::Expr)> {
    let filter = match &statement.kind {
        Written::Query(query)
            if let (None, ast::QueryBody::Select(select)) = (&query.with, &query.body)
                && let [ast::TableRef::Named { alias, .. }] = &select.from[..]
                && alias.as_ref().is_none_or(|alias| alias.columns.is_empty()) =>
        {
            select.filter.as_ref()
        }
        Written::Update(update) if update.from.is_empty() => update.filter.as_ref(),
        Written::Delete(delete) if delete.from.is_empty() => delete.filter.as_ref(),
        _ => None,
    };
    let terms = filter.map_or(&[][..], |filter| match &filter.kind {
        ast::ExprKind::And(terms) => terms,
        _ => std::slice::from_ref(filter),
    });
    let equality = |term: &'s ast::Expr| match &term.kind {
        ast::ExprKind::Compare { op: ast::CompareOp::Eq, left, right }
            if let ast::ExprKind::Column(name) = &left.kind
                && variable(name, context).is_none() =>
        {
            Some((table.column_position(name.name.as_str())?, &**right))
        }
        _ => None,
    };
    terms.iter().filter_map(equality).collect()
}

/// Whether the plan has one filter, on its scan, and that names the column once. Two conditions on
/// a column would be merged, or found to contradict each other.
fn is_tested_once(request: &plan::Request, column: usize) -> bool {
    let plan = match &request.body {
        Body::Query(rows) => &rows.plan,
        Body::Writes(writes) if let [write] = &writes[..] => &write.rows.plan,
        Body::Writes(_) => return false,
    };
    let mut filters = plan.nodes().filter(|node| matches!(node, Plan::Filter { .. }));
    let (Some(Plan::Filter { input, conditions }), None) = (filters.next(), filters.next()) else {
        return false;
    };
    let Plan::Scan(scan) = &**input else { return false };
    let is_column = |id: &&plan::ColumnId| scan.columns.contains(&(**id, Field::Column(column)));
    request.shared.is_empty()
        && plan.nodes().all(|node| node.inputs().len() < 2)
        && conditions.iter().flat_map(amp::Expr::columns).filter(is_column).count() == 1
}

/// Whether nothing in the table's definition lets the column's value rule out a partition, an index
/// or the whole read.
fn is_unruled(table: &Table, column: usize) -> bool {
    let layout = &table.layout;
    let levels = table.keys().flat_map(|key| &key.partitioning).map(|level| &level.number);
    let checks = table.checks.iter().map(|constraint| &constraint.check.condition);
    let sparse = layout.indexes.iter().filter_map(|index| index.condition.as_ref());
    let mut ruled = levels.chain(checks).chain(sparse).flat_map(amp::Expr::columns);
    layout.column_partitioning.is_none() && !ruled.any(|ruled| *ruled == column)
}
