//! The state of binding one statement, and the limits that keep any statement quick to bind.

use std::sync::Arc;

use amp::{DataType, Field};

use super::context::{Context, VirtualTable};
use super::scope::Output;
use super::shared::SharedPlans;
use super::virtual_table::{UnfilledTable, fill_virtual_tables};
use super::wildcard::Wildcards;
use crate::error::{Code, Error, Result};
use crate::sql::plan::{Body, ColumnId, Columns, Plan, Request, Scalar, deeper};
use crate::sql::strict;

/// Queries within queries, whether as views, WITH queries, derived tables or subqueries.
const MAX_QUERY_DEPTH: usize = 200;
/// The parser bounds an expression as written; aliases can stack several.
const MAX_EXPRESSION_DEPTH: usize = 2_000;
const MAX_PLAN_DEPTH: usize = 500;
/// Tables, subqueries and windows, once every view is expanded.
const MAX_OPERATORS: usize = 4_096;
/// Expression nodes, once every alias and view is expanded.
const MAX_NODES: usize = 2_000_000;

/// What an expression of a table's definition decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stored {
    /// Whether a row is allowed. Its maker's user and default database are kept with it.
    Check,
    /// A row's partition, or whether an index has it.
    Placing,
}

pub(super) struct Binder<'c> {
    pub context: &'c Context<'c>,
    /// The context's, except within a view.
    pub strict: strict::Check<'c>,
    pub columns: Columns,
    pub shared: SharedPlans,
    pub view_checks: Vec<ViewCheck>,
    pub wildcards: Wildcards,
    unfilled: Vec<UnfilledTable>,
    /// What is being bound is kept in a table's definition, and so must mean the same in every
    /// session.
    pub in_definition: bool,
    /// Present if it is one that the table's rows are held to, unlike a DEFAULT.
    pub stored: Option<Stored>,
    /// The current date or time has been put into an expression as a constant.
    pub has_resolved_clock: bool,
    /// If present, each variable is bound as a column, and is listed here with its position among
    /// the parameters.
    pub variable_columns: Option<Vec<(ColumnId, usize)>>,
    /// The typed constructors follow the session's time zone for as long as this lives.
    _zone: amp::EnteredZone,
    query_depth: usize,
    expression_depth: usize,
    operators: usize,
    nodes: usize,
}

/// The conditions of a view WITH CHECK OPTION, which rows written through it must meet.
pub(super) struct ViewCheck {
    pub view: String,
    /// Tells the scan under the view from other scans.
    pub fields: Vec<(ColumnId, Field)>,
    pub conditions: Vec<Scalar>,
}

impl<'c> Binder<'c> {
    pub fn new(context: &'c Context<'c>) -> Self {
        Self {
            context,
            strict: context.strict,
            columns: Columns::default(),
            shared: SharedPlans::default(),
            view_checks: Vec::new(),
            wildcards: Wildcards::default(),
            unfilled: Vec::new(),
            in_definition: false,
            stored: None,
            has_resolved_clock: false,
            variable_columns: None,
            _zone: context.settings.time_zone.enter(context.request.clock_micros()),
            query_depth: 0,
            expression_depth: 0,
            operators: 0,
            nodes: 0,
        }
    }

    pub fn finish(self, mut body: Body) -> Result<Request> {
        let shared = self.shared.settle(&mut body, &self.columns);
        let mut request = Request { columns: self.columns, shared, body };
        request.rows_mut().try_for_each(|rows| check_depth(&rows.plan))?;
        fill_virtual_tables(&mut request, &self.unfilled, self.context.objects);
        Ok(request)
    }

    /// A column that belongs to no table.
    pub fn computed(&mut self, name: impl Into<Arc<str>>, ty: DataType) -> ColumnId {
        self.columns.add(None, name.into(), ty)
    }

    pub fn virtual_table(&mut self, name: &str, table: VirtualTable) -> Output {
        let (unfilled, output) = UnfilledTable::new(name, table, &mut self.columns);
        self.unfilled.push(unfilled);
        output
    }

    pub fn read(&self, id: ColumnId) -> Scalar {
        self.columns.scalar(id)
    }

    pub fn nested_query<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.query_depth == MAX_QUERY_DEPTH {
            return Err(past_limit(MAX_QUERY_DEPTH, "levels of views and subqueries"));
        }
        self.query_depth += 1;
        let bound = deeper(|| bind(self));
        self.query_depth -= 1;
        bound
    }

    /// Binds text that is not the request's own, such as a view's.
    pub fn exempt<T>(&mut self, bind: impl FnOnce(&mut Self) -> T) -> T {
        let around = self.strict;
        self.strict = around.exempt();
        let bound = bind(self);
        self.strict = around;
        bound
    }

    pub fn nested_expression<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.expression_depth == MAX_EXPRESSION_DEPTH {
            return Err(past_limit(MAX_EXPRESSION_DEPTH, "levels in an expression"));
        }
        self.count_nodes(1)?;
        self.expression_depth += 1;
        let bound = deeper(|| bind(self));
        self.expression_depth -= 1;
        bound
    }

    /// A counted clone: nested uses of one operand in two places would otherwise grow without
    /// bound.
    pub fn copy(&mut self, scalar: &Scalar) -> Result<Scalar> {
        self.count_nodes(scalar.nodes().count())?;
        Ok(scalar.map_columns(|id| *id))
    }

    pub fn count_nodes(&mut self, nodes: usize) -> Result<()> {
        self.nodes = self.nodes.saturating_add(nodes);
        if self.nodes > MAX_NODES {
            return Err(past_limit(MAX_NODES, "terms, once its aliases and views are expanded"));
        }
        Ok(())
    }

    pub fn count_operator(&mut self) -> Result<()> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            return Err(past_limit(
                MAX_OPERATORS,
                "tables, subqueries and windows, once its views are expanded",
            ));
        }
        Ok(())
    }
}

pub(super) fn past_limit(limit: usize, what: &str) -> Error {
    Error::new(Code::LimitExceeded, format!("The request has more than {limit} {what}."))
}

fn check_depth(plan: &Plan) -> Result<()> {
    let mut level = vec![plan];
    for _ in 0..MAX_PLAN_DEPTH {
        level = level.into_iter().flat_map(Plan::inputs).collect();
        if level.is_empty() {
            return Ok(());
        }
    }
    Err(past_limit(MAX_PLAN_DEPTH, "operations that each read the one before"))
}
