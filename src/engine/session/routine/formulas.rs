//! Evaluates the expressions of SET, IF and the like in the Parsing Engine, with no request. Each
//! is bound when it is first reached, and again only if what it names has changed.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ahash::AHashMap;
use amp::{Batch, BucketMap, DataType, EvalContext, Expr, ExprKind, RequestContext, Value};
use parser::ast;

use super::frame::Frame;
use super::requests::embedded;
use super::{Interpreter, Jump};
use crate::engine::ddl;
use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::engine::session::request::Request;
use crate::error::{Error, Result};
use crate::sql::bind::{self, BoundFormula, Parameter, Usage, Variable};
use crate::sql::catalog::{Column, Routine, SessionCatalog};
use crate::sql::strict::{self, Departures};

/// What an expression may need of the system, taken while a request has its turn.
#[derive(Clone)]
pub(super) struct Environment {
    seed: u64,
    /// Tells the CALL's random values from those of every other request.
    number: u64,
    map: BucketMap,
}

/// From one type to another, and whether to capitals, by a FORMAT.
type Conversion = (DataType, DataType, bool, Option<Arc<str>>);

/// What has been bound so far, by the address of its syntax.
pub(super) struct Formulas {
    environment: Environment,
    /// Kept, so that no address is used twice.
    routines: AHashMap<usize, Arc<Routine>>,
    compiled: AHashMap<usize, Compiled>,
    declared: AHashMap<usize, Arc<Variable>>,
    conversions: AHashMap<Conversion, Expr>,
    /// For expressions that read neither the clock nor a random value.
    timeless: EvalContext,
    evaluations: u64,
    departures: Departures,
}

struct Compiled {
    bound: BoundFormula,
    is_pure: bool,
    /// What it was bound with: the variables that it reads, how many were in reach, and the
    /// catalog.
    read: Vec<Arc<Variable>>,
    in_reach: usize,
    catalog_version: u64,
}

/// A formula with no subquery names no table.
struct Functions<'a>(&'a SessionCatalog);

impl bind::Objects for Functions<'_> {
    fn find(&self, _: Option<&str>, _: &str, _: &str) -> Result<bind::Object> {
        Err(Error::internal("a formula names a table"))
    }

    fn functions(&self, database: &str, name: &str) -> &[Arc<Routine>] {
        self.0.functions(database, name)
    }
}

impl Environment {
    pub fn of(session: &Session, request: &mut Request) -> Self {
        let runtime = &mut request.state.runtime;
        runtime.plans_run += 1;
        let map = runtime.machine.bucket_map().clone();
        Self { seed: session.system.seed(), number: runtime.plans_run - 1, map }
    }

    fn at(&self, now: i64) -> RequestContext {
        RequestContext::new(self.seed, self.number, now, self.map.clone())
    }
}

impl Formulas {
    pub fn new(environment: Environment) -> Self {
        Self {
            timeless: environment.at(0).for_step(0, None),
            environment,
            routines: AHashMap::new(),
            compiled: AHashMap::new(),
            declared: AHashMap::new(),
            conversions: AHashMap::new(),
            evaluations: 0,
            departures: Departures::default(),
        }
    }

    /// After a change of the session's settings, on which their meaning may depend.
    pub fn forget_bound(&mut self) {
        self.compiled.clear();
        self.conversions.clear();
    }

    pub fn keep(&mut self, routine: &Arc<Routine>) {
        if let Entry::Vacant(entry) = self.routines.entry(Arc::as_ptr(routine).addr()) {
            entry.insert(Arc::clone(routine));
        }
    }
}

impl Compiled {
    fn is_current(&self, variables: &[Parameter], catalog_version: u64) -> bool {
        let is_unchanged = |(position, then): (&usize, &Arc<Variable>)| {
            variables[*position].variable.as_ref().is_some_and(|now| {
                let (a, b) = (&now.column, &then.column);
                Arc::ptr_eq(now, then) || (&a.name, a.ty, &a.format) == (&b.name, b.ty, &b.format)
            })
        };
        self.bound.is_reusable
            && (self.in_reach, self.catalog_version) == (variables.len(), catalog_version)
            && self.bound.reads.iter().zip(&self.read).all(is_unchanged)
    }
}

fn address<T>(syntax: &T) -> usize {
    std::ptr::from_ref(syntax).addr()
}

fn value_of<'v>(
    expr: &Expr,
    columns: impl Iterator<Item = &'v Value>,
    context: &mut EvalContext,
) -> Result<Value> {
    let row = Batch::new(columns.map(|value| amp::Column::repeat(value, 1)).collect(), 1);
    Ok(amp::evaluate(expr, &row, context)?.value(0))
}

impl Interpreter<'_, '_> {
    pub(super) fn holds<'r>(
        &mut self,
        frame: &Frame<'r>,
        condition: &'r ast::Formula,
    ) -> Result<bool, Jump<'r>> {
        Ok(self.evaluate(frame, condition, Usage::Condition)?.0.as_bool() == Some(true))
    }

    /// `None` for NULL.
    pub(super) fn text<'r>(
        &mut self,
        frame: &Frame<'r>,
        formula: &'r ast::Formula,
    ) -> Result<Option<String>, Jump<'r>> {
        let text = Column::new("text", DataType::TEXT);
        Ok(self.evaluate(frame, formula, Usage::AssignedTo(&text))?.0.as_text().map(str::to_owned))
    }

    pub(super) fn evaluate<'r>(
        &mut self,
        frame: &Frame<'r>,
        formula: &'r ast::Formula,
        usage: Usage,
    ) -> Result<(Value, DataType), Jump<'r>> {
        if formula.has_subquery {
            return self.evaluate_by_request(frame, &formula.expr, usage);
        }
        let (key, version) = (address(formula), self.session.catalog.version());
        let known = self.formulas.compiled.get(&key);
        if !known.is_some_and(|compiled| compiled.is_current(&frame.variables, version)) {
            let compiled = self.compile(frame, &formula.expr, usage)?;
            self.formulas.compiled.insert(key, compiled);
        }
        let Formulas { compiled, timeless, environment, evaluations, .. } = &mut self.formulas;
        let Compiled { bound, is_pure, .. } = &compiled[&key];
        let columns = bound.reads.iter().map(|position| &frame.variables[*position].value);
        let value = if *is_pure {
            value_of(&bound.expr, columns, timeless)
        } else {
            *evaluations += 1;
            let now = environment.at(self.session.settings.clock.now());
            // Steps count up from 0, and the binder has the last number.
            value_of(&bound.expr, columns, &mut now.for_step(u64::MAX - *evaluations, None))
        };
        Ok((value.map_err(|error| error.at(formula.expr.span))?, bound.expr.ty))
    }

    fn compile(&self, frame: &Frame, expr: &ast::Expr, usage: Usage) -> Result<Compiled> {
        let bound = self.with_binder(frame, |binder| bind::formula(binder, expr, usage))?;
        let is_pure = bound.expr.nodes().all(|node| match &node.kind {
            ExprKind::Call { function, .. } => function.is_pure(),
            _ => true,
        });
        let read =
            bound.reads.iter().map(|at| frame.variable(*at).cloned()).collect::<Result<_>>()?;
        let (in_reach, catalog_version) = (frame.variables.len(), self.session.catalog.version());
        Ok(Compiled { bound, is_pure, read, in_reach, catalog_version })
    }

    fn evaluate_by_request<'r>(
        &mut self,
        frame: &Frame<'r>,
        expr: &ast::Expr,
        usage: Usage,
    ) -> Result<(Value, DataType), Jump<'r>> {
        let sql = embedded(ast::StatementKind::Query(Box::new(select(expr, usage))), expr.span);
        let answer = self.send_static(frame, &sql, &frame.variables)?;
        let row = answer.batches.iter().find(|batch| batch.rows > 0);
        let value = row.map_or(Value::Null, |batch| batch.columns[0].value(0));
        let ty = answer.columns.first().map_or(DataType::Null, |column| column.ty);
        Ok(match usage {
            Usage::Condition => (Value::Bool(row.is_some()), DataType::Boolean),
            Usage::Value => (value, ty),
            Usage::AssignedTo(column) => {
                (self.converted_for(frame, (value, ty), column)?, column.ty)
            }
        })
    }

    /// The value as the variable at `position` would hold it.
    pub(super) fn converted(
        &mut self,
        frame: &Frame,
        typed: (Value, DataType),
        position: usize,
    ) -> Result<Value> {
        self.converted_for(frame, typed, &frame.variable(position)?.column)
    }

    fn converted_for(
        &mut self,
        frame: &Frame,
        (value, ty): (Value, DataType),
        target: &Column,
    ) -> Result<Value> {
        if value.is_null() || (ty == target.ty && !target.uppercase) {
            return Ok(value);
        }
        let key = (ty, target.ty, target.uppercase, target.format.clone());
        if !self.formulas.conversions.contains_key(&key) {
            let conversion = self.with_binder(frame, |binder| bind::conversion(binder, ty, target));
            self.formulas.conversions.insert(key.clone(), conversion.map_err(Error::unplaced)?);
        }
        value_of(
            &self.formulas.conversions[&key],
            [&value].into_iter(),
            &mut self.formulas.timeless,
        )
    }

    pub(super) fn declared(
        &mut self,
        frame: &Frame,
        definition: &ast::ColumnDef,
        label: Option<&ast::Ident>,
    ) -> Result<Arc<Variable>> {
        if let Some(known) = self.formulas.declared.get(&address(definition)) {
            return Ok(Arc::clone(known));
        }
        let source = &frame.routine.source;
        let column =
            self.with_binder(frame, |binder| ddl::parameter(binder, definition, source))?;
        let variable = Arc::new(Variable::new(column, label.map(ast::Ident::as_str)));
        self.formulas.declared.insert(address(definition), Arc::clone(&variable));
        Ok(variable)
    }

    /// For binding that names no table, and so needs no turn on the system.
    pub(super) fn with_binder<T>(
        &self,
        frame: &Frame,
        bind: impl FnOnce(&bind::Context) -> Result<T>,
    ) -> Result<T> {
        let Session { catalog, settings, id, bands, .. } = &*self.session;
        bind(&bind::Context {
            objects: &Functions(catalog),
            database: catalog.default_database(),
            settings,
            request: &self.formulas.environment.at(settings.clock.now()),
            user: catalog.user(),
            session_id: *id,
            query_band: bands.logged().as_deref().unwrap_or_default(),
            parameters: &frame.variables,
            strict: strict::Check::new(settings.strict, &self.formulas.departures)
                .called_at(Some(self.call)),
            transition_tables: &[],
            is_restoring: false,
        })
    }

    /// Adds to the outcome the places in formulas at which Teradata would differ.
    pub(super) fn report_departures(&mut self) {
        let departures = std::mem::take(&mut self.formulas.departures).into_sorted();
        self.outcome.add_other_work(&mut Outcome { departures, ..Outcome::default() });
    }
}

/// `SELECT expr`, or for a condition `SELECT 1 WHERE expr`.
pub(super) fn select(expr: &ast::Expr, usage: Usage) -> ast::Query {
    let span = expr.span;
    let (expr, filter) = match usage {
        Usage::Condition => {
            let one = ast::Expr { kind: ast::ExprKind::Literal(ast::Literal::Integer(1)), span };
            (one, Some(expr.clone()))
        }
        _ => (expr.clone(), None),
    };
    let items = vec![ast::SelectItem::Expr { expr, alias: None }];
    let select = ast::Select { items, filter, span, ..ast::Select::default() };
    let body = ast::QueryBody::Select(Box::new(select));
    ast::Query { with: None, body, order_by: Vec::new(), limit: None, span }
}
