//! WITH. A common table is bound when it is first read, so its definitions may come in either
//! order.

use parser::ast;

use super::RowOrder;
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{CommonTableState, Env, With};
use crate::sql::bind::scope::{Column, Output, rename};
use crate::sql::plan::{Plan, SharedId};

/// One definition of a WITH clause.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    with: &'a With<'a>,
    at: usize,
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
        self.set(CommonTableState::Shared(id, columns));
    }

    fn set(self, state: CommonTableState) {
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
            CommonTableState::Shared(id, columns) => (id, columns),
            CommonTableState::Open => {
                let hint = "Write WITH RECURSIVE name AS (seed UNION ALL a query that reads name).";
                return Err(Error::syntax(format!("{} is defined in terms of itself", table.name))
                    .with_hint(hint));
            }
            CommonTableState::Unbound => {
                let output = self.define(definition)?;
                let must_spool = table.materialized == Some(true) || is_volatile(&output.plan);
                let inline = table.materialized == Some(false) || is_plain_scan(&output.plan);
                if (inline && !must_spool) || self.shared.varies(&output.plan) {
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
        Ok(Output::renumbered(plan, columns, ids))
    }

    fn define(&mut self, definition: Definition) -> Result<Output> {
        let table = definition.table();
        definition.set(CommonTableState::Open);
        definition.with.open.borrow_mut().push(definition.at);
        let output = match unwrapped(&table.query.body) {
            ast::QueryBody::SetOperations { first, rest } if definition.with.clause.recursive => {
                self.nested_query(|binder| binder.recursive(definition, first, rest))
            }
            _ => self.query(&table.query, definition.env(), RowOrder::Unseen),
        };
        definition.with.open.borrow_mut().pop();
        definition.set(CommonTableState::Unbound);
        let mut output = output?;
        name_columns(&mut output.columns, table)?;
        self.check_distinct_names(table.name.as_str(), &output.columns, table.name.span)?;
        Ok(output)
    }
}

/// What stands in parentheses, if they hold no WITH, ORDER BY or limit.
pub(super) fn unwrapped(mut body: &ast::QueryBody) -> &ast::QueryBody {
    while let ast::QueryBody::Nested(query) = body
        && query.with.is_none()
        && query.order_by.is_empty()
        && query.limit.is_none()
    {
        body = &query.body;
    }
    body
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
