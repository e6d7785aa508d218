//! WITH. A common table is bound when it is first read, so its definitions may come in either
//! order.

use std::cell::RefCell;

use parser::ast;

use super::RowOrder;
use super::recursive::unwrapped;
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::Env;
use crate::sql::bind::scope::{Column, Output, rename};
use crate::sql::plan::{Plan, SharedId};

pub(in crate::sql::bind) struct With<'a> {
    clause: &'a ast::With,
    around: Env<'a>,
    states: RefCell<Vec<State>>,
    /// The definitions being bound, innermost last.
    open: RefCell<Vec<usize>>,
}

#[derive(Clone)]
enum State {
    /// Bound afresh for its next reader.
    Unbound,
    /// Its definition is being bound, and cannot yet be read.
    Open,
    Shared(SharedId, Vec<Column>),
}

/// One definition of a WITH clause.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    with: &'a With<'a>,
    at: usize,
}

impl<'a> With<'a> {
    pub fn new(clause: &'a ast::With, around: Env<'a>) -> Result<Self> {
        let mut names = ahash::AHashSet::new();
        if let Some(repeated) = clause.tables.iter().find(|table| !names.insert(&table.name)) {
            return Err(Error::syntax(format!("WITH defines {} twice", repeated.name))
                .at(repeated.name.span));
        }
        let states = RefCell::new(vec![State::Unbound; clause.tables.len()]);
        Ok(Self { clause, around, states, open: RefCell::default() })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.outwards().flat_map(|with| &with.clause.tables).map(|table| table.name.as_str())
    }

    fn outwards(&self) -> impl Iterator<Item = &With<'_>> {
        std::iter::successors(Some(self), |with| with.around.with)
    }
}

impl<'a> Definition<'a> {
    pub fn table(self) -> &'a ast::CommonTable {
        &self.with.clause.tables[self.at]
    }

    pub fn env(self) -> Env<'a> {
        Env { with: Some(self.with), ..self.with.around }
    }

    /// Makes the name stand for a shared plan with these columns.
    pub fn read_from(self, id: SharedId, columns: Vec<Column>) {
        self.set(State::Shared(id, columns));
    }

    fn set(self, state: State) {
        self.with.states.borrow_mut()[self.at] = state;
    }
}

impl Binder<'_> {
    /// The common table of this name, if one is in view.
    pub(super) fn common_table(
        &mut self,
        name: &ast::ObjectName,
        env: Env,
    ) -> Result<Option<Output>> {
        let Some(innermost) = env.with.filter(|_| name.database.is_none()) else { return Ok(None) };
        for with in innermost.outwards() {
            let Some(at) = with.clause.tables.iter().position(|table| table.name == name.name)
            else {
                continue;
            };
            // As in standard SQL, a definition sees a stored table rather than itself or one after
            // it.
            let lies_ahead =
                !with.clause.recursive && with.open.borrow().last().is_some_and(|open| *open <= at);
            let is_hidden = || {
                with.around.with.is_some_and(|outer| outer.names().any(|outer| name.name.is(outer)))
                    || self.find(name, env).is_ok()
            };
            if !(lies_ahead && is_hidden()) {
                return self.read_common_table(Definition { with, at }).map(Some);
            }
        }
        Ok(None)
    }

    fn read_common_table(&mut self, definition: Definition) -> Result<Output> {
        let table = definition.table();
        let state = definition.with.states.borrow()[definition.at].clone();
        let (id, columns) = match state {
            State::Shared(id, columns) => (id, columns),
            State::Open => {
                let hint = "Write WITH RECURSIVE name AS (seed UNION ALL a query that reads name).";
                return Err(Error::syntax(format!("{} is defined in terms of itself", table.name))
                    .with_hint(hint));
            }
            State::Unbound => {
                let output = self.define(definition)?;
                let must_spool = table.materialized == Some(true) || is_volatile(&output.plan);
                let inline = table.materialized == Some(false) || is_plain_scan(&output.plan);
                if (inline && !must_spool) || self.varies(&output.plan) {
                    return Ok(output);
                }
                let columns = output.columns.clone();
                let rows = output.into_rows();
                let id = if must_spool { self.shared.keep(rows) } else { self.shared.offer(rows) };
                definition.read_from(id, columns.clone());
                (id, columns)
            }
        };
        self.count_nodes(columns.len())?;
        let (plan, ids) =
            self.read_shared(id, &columns.iter().map(|column| column.id).collect::<Vec<_>>());
        Ok(Output {
            plan,
            columns: columns
                .into_iter()
                .zip(ids)
                .map(|(column, id)| Column { id, ..column })
                .collect(),
        })
    }

    fn define(&mut self, definition: Definition) -> Result<Output> {
        let table = definition.table();
        definition.set(State::Open);
        definition.with.open.borrow_mut().push(definition.at);
        let output = match unwrapped(&table.query.body) {
            ast::QueryBody::SetOperations { first, rest } if definition.with.clause.recursive => {
                self.nested_query(|binder| binder.recursive(definition, first, rest))
            }
            _ => self.query(&table.query, definition.env(), RowOrder::Unseen),
        };
        definition.with.open.borrow_mut().pop();
        definition.set(State::Unbound);
        let mut output = output?;
        name_columns(&mut output.columns, table)?;
        self.check_distinct_names(table.name.as_str(), &output.columns, table.name.span)?;
        Ok(output)
    }
}

pub(super) fn name_columns(columns: &mut [Column], table: &ast::CommonTable) -> Result<()> {
    rename(columns, table.columns.iter().map(ast::Ident::as_str))
        .map_err(|error| error.at(table.name.span))
}

/// Whether two readers that each computed it could see different rows.
fn is_volatile(plan: &Plan) -> bool {
    plan.nodes().any(|operator| {
        matches!(operator, Plan::Sample { .. })
            || operator.expressions().into_iter().any(|scalar| scalar.is_volatile())
    })
}

/// Whether reading it again costs no more than reading a spool of it.
fn is_plain_scan(plan: &Plan) -> bool {
    plan.nodes().all(|operator| {
        matches!(
            operator,
            Plan::Project { .. } | Plan::Scan(_) | Plan::Values { .. } | Plan::Series { .. }
        )
    })
}
