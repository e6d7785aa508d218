//! CALL, from a request or from another procedure: its arguments in, and its OUT values back.

use std::borrow::Cow;
use std::sync::Arc;

use amp::{SessionMode, Value};
use parser::Span;
use parser::ast::{self, ExprKind, ObjectKind, ParameterMode};

use super::formulas::{Environment, select};
use super::frame::Frame;
use super::{Condition, Interpreter, Jump};
use crate::engine::dictionary::{bind_to_run, with_binder};
use crate::engine::dispatch::Dispatcher;
use crate::engine::outcome::{Listing, Response, StatementKind};
use crate::engine::session::Session;
use crate::engine::session::request::Request;
use crate::engine::session::statement::Text;
use crate::error::{Code, Error, Result};
use crate::sql::bind::{self, Usage, Variable};
use crate::sql::catalog::{Column, DBC, Routine, SessionCatalog};
use crate::sql::strict::{self, refusals};

/// Teradata's limit: the procedure that a request calls, and 15 within it.
pub(super) const MAX_DEPTH: usize = 16;

/// A CALL whose procedure is yet to run.
pub(in crate::engine::session) struct Invocation {
    pub(super) procedure: Arc<Routine>,
    /// One for each parameter. That of an OUT parameter is NULL.
    pub(super) arguments: Vec<Value>,
    pub(super) call: Span,
    pub(super) environment: Environment,
}

impl Session {
    /// Leaves the procedure to be run when the request has ended.
    pub(in crate::engine::session) fn prepare_call(
        &mut self,
        request: &mut Request,
        call: &ast::CallProcedure,
        text: Text,
    ) -> Result<Response> {
        let environment = Environment::of(self, request);
        let mut dispatcher = self.dispatcher(request, &[], text.scope);
        let statement = &dispatcher.statement;
        let procedure = find(dispatcher.catalog, call, text.scope.database)?;
        check_mode(&procedure, statement.settings.transaction_mode, statement.strict, call)?;
        let mut arguments = Vec::new();
        for (argument, (parameter, mode)) in call.arguments.iter().zip(parameters(&procedure)) {
            arguments.push(match mode {
                ParameterMode::Out => {
                    check_placeholder(argument, parameter).map(|()| Value::Null)?
                }
                _ => argument_value(&mut dispatcher, argument, parameter)?,
            });
        }
        let call = text.scope.call.unwrap_or(call.name.span());
        self.calls.push(Invocation { procedure, arguments, call, environment });
        Ok(Response::done(StatementKind::Call, 0))
    }

    /// A procedure's statements are requests of their own, so no other can succeed or fail with it.
    pub(in crate::engine::session) fn check_calls_are_alone(
        &self,
        request: &Request,
        records: usize,
    ) -> Result<()> {
        let is_other = |response: &Response| {
            response.kind != StatementKind::Call || response.activity_count > 0
        };
        match self.calls.first() {
            Some(first)
                if self.calls.len() > records.max(1)
                    || request.outcome.responses.iter().any(is_other) =>
            {
                Err(Error::syntax("a CALL must be the only statement of its request")
                    .at(first.call))
            }
            _ => Ok(()),
        }
    }

    /// For each parameter of the procedure, whether a CALL returns it: that is, whether it is OUT
    /// or INOUT. The name is written as in SQL.
    pub fn returned_parameters(&mut self, procedure: &str) -> Result<Vec<bool>, Error> {
        self.refresh_catalog();
        let name = parser::parse_object_name(procedure)?;
        let procedure = self.catalog().routine(ObjectKind::Procedure, &name)?;
        Ok(parameters(procedure).map(|(_, mode)| mode != ParameterMode::In).collect())
    }

    /// A program need give no value for the `?` of an OUT parameter.
    pub(in crate::engine::session) fn with_out_markers<'v, T: Clone>(
        &self,
        request: &ast::Request,
        values: &'v [T],
        null: impl Fn() -> T,
    ) -> Cow<'v, [T]> {
        let mut values = Cow::Borrowed(values);
        if values.len() < request.markers.len()
            && let [ast::Statement { kind: ast::StatementKind::Call(call), .. }] =
                &request.statements[..]
            && let Ok(procedure) = find(self.catalog(), call, None)
        {
            for (argument, (_, mode)) in call.arguments.iter().zip(parameters(&procedure)) {
                match argument.expr.kind {
                    ExprKind::Marker(at) if mode == ParameterMode::Out && at <= values.len() => {
                        values.to_mut().insert(at, null());
                    }
                    _ => {}
                }
            }
        }
        values
    }
}

impl Interpreter<'_, '_> {
    /// Gives the values that the parameters have at the end.
    pub(super) fn run_procedure(
        &mut self,
        routine: &Arc<Routine>,
        arguments: Vec<Value>,
    ) -> Result<Vec<Value>, Box<Condition>> {
        let procedure = routine.as_procedure().ok_or_else(|| Error::internal("no procedure"))?;
        if self.depth == MAX_DEPTH {
            let message = format!("Procedures call one another at most {MAX_DEPTH} deep.");
            return Err(Error::new(Code::LimitExceeded, message).into());
        }
        let mut frame = Frame::new(routine);
        let first_parameter = frame.variables.len();
        for (parameter, value) in routine.parameters.iter().zip(arguments) {
            frame.push(Arc::new(Variable::new(parameter.clone(), Some(&routine.name))), value);
        }
        let database = routine.body_database();
        self.depth += 1;
        let ended = self.run_body(&mut frame, database, std::slice::from_ref(&procedure.body));
        self.depth -= 1;
        ended?;
        self.return_result_sets(&mut frame, procedure.result_sets);
        Ok(frame.variables.drain(first_parameter..).map(|parameter| parameter.value).collect())
    }

    /// Runs a routine's instructions, with `database` as the default if it is given.
    pub(super) fn run_body<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        database: Option<&str>,
        body: &'r [ast::Instruction],
    ) -> Result<(), Box<Condition>> {
        self.formulas.keep(frame.routine);
        let ended = self.in_database(database, |interpreter| interpreter.run_all(frame, body));
        match ended {
            Err(Jump::Raise(condition) | Jump::Unhandled(condition)) => Err(condition),
            _ => Ok(()),
        }
    }

    /// If either database has been dropped, the default stays as it is.
    pub(super) fn in_database<T>(
        &mut self,
        database: Option<&str>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.session.catalog.default_database().to_owned();
        _ = self.session.catalog.set_default_database(database.unwrap_or(&outer));
        let done = work(self);
        _ = self.session.catalog.set_default_database(&outer);
        done
    }

    pub(super) fn call<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        call: &'r ast::CallProcedure,
    ) -> Result<(), Jump<'r>> {
        let procedure = find(self.session.catalog(), call, None)?;
        self.with_binder(frame, |binder| {
            check_mode(&procedure, binder.settings.transaction_mode, binder.strict, call)
        })?;
        let (mut arguments, mut targets) = (Vec::new(), Vec::new());
        for (argument, (parameter, mode)) in call.arguments.iter().zip(parameters(&procedure)) {
            arguments.push(match mode {
                ParameterMode::Out => Value::Null,
                _ => self.evaluate(frame, argument, Usage::AssignedTo(parameter))?.0,
            });
            let is_returned = mode != ParameterMode::In;
            targets.push(
                is_returned.then(|| frame.argument_position(argument, parameter)).transpose()?,
            );
        }
        let values = self.run_procedure(&procedure, arguments).map_err(Condition::in_caller)?;
        for ((target, value), parameter) in
            targets.into_iter().zip(values).zip(&procedure.parameters)
        {
            if let Some(position) = target {
                frame.variables[position].value =
                    self.converted(frame, (value, parameter.ty), position)?;
            }
        }
        frame.succeed(StatementKind::Call, 0);
        Ok(())
    }
}

fn parameters(routine: &Routine) -> impl Iterator<Item = (&Column, ParameterMode)> {
    let modes = routine.as_procedure().into_iter().flat_map(|procedure| &procedure.modes);
    routine.parameters.iter().zip(modes.copied())
}

/// The procedure, which must have a parameter for each argument.
pub(super) fn find(
    catalog: &SessionCatalog,
    call: &ast::CallProcedure,
    default_database: Option<&str>,
) -> Result<Arc<Routine>> {
    let (mut name, span) = (call.name.clone(), call.name.span());
    if name.name.is("SysExecSQL") && name.database.as_ref().is_some_and(|database| database.is(DBC))
    {
        return Err(Error::syntax(
            "DBC.SysExecSQL takes one text, and only a procedure can call it",
        )
        .at(span));
    }
    name.database = name.database.or_else(|| Some(ast::Ident::new(default_database?, span)));
    let procedure = catalog.routine(ObjectKind::Procedure, &name)?;
    let (given, taken) = (call.arguments.len(), procedure.parameters.len());
    if given != taken {
        let code = if given < taken { Code::TooFewArguments } else { Code::TooManyArguments };
        let hint = format!("Parameters of {}: {taken}. Arguments: {given}.", procedure.name);
        return Err(Error::from(code).with_hint(hint).at(span));
    }
    Ok(Arc::clone(procedure))
}

fn check_mode(
    procedure: &Routine,
    mode: SessionMode,
    strict: strict::Check,
    call: &ast::CallProcedure,
) -> Result<()> {
    if procedure.mode == mode {
        return Ok(());
    }
    strict.refuse(refusals::procedure_mode(&procedure.name), call.name.span())
}

/// A request has no variables, so what stands for an OUT parameter is only a name or a `?`.
fn check_placeholder(argument: &ast::Formula, parameter: &Column) -> Result<()> {
    let mut expr = &argument.expr;
    while let ExprKind::Cast(cast) = &expr.kind {
        expr = &cast.operand;
    }
    if matches!(expr.kind, ExprKind::Column(_) | ExprKind::Parameter(_) | ExprKind::Marker(_)) {
        return Ok(());
    }
    let name = &parameter.name;
    Err(Error::syntax(format!("{name} is an OUT parameter, and takes no value"))
        .with_hint(format!("Write its name, {name}, in this place."))
        .at(expr.span))
}

fn argument_value(
    dispatcher: &mut Dispatcher,
    argument: &ast::Formula,
    parameter: &Column,
) -> Result<Value> {
    if !argument.has_subquery {
        return with_binder(dispatcher, |binder, _| {
            bind::assigned_constant(binder, &argument.expr, parameter)
        });
    }
    let query = select(&argument.expr, Usage::Value);
    let bound = bind_to_run(dispatcher, |binder| bind::query(binder, &query))?;
    let from = bound.columns[0].ty;
    let conversion =
        with_binder(dispatcher, |binder, _| bind::conversion(binder, from, parameter))?;
    let batches = dispatcher.run(bound.request)?.batches;
    let Some(row) = batches.iter().find(|batch| batch.rows > 0) else { return Ok(Value::Null) };
    let context = &mut dispatcher.statement.constants.for_step(0, None);
    Ok(amp::evaluate(&conversion, row, context)?.value(0))
}

/// The one row of the OUT and INOUT parameters, if there are any.
pub(super) fn outputs(procedure: &Routine, values: Vec<Value>) -> Response {
    let all = parameters(procedure).zip(values);
    let returned = all.filter(|((_, mode), _)| *mode != ParameterMode::In);
    let (parameters, row): (Vec<_>, Vec<_>) =
        returned.map(|((each, _), value)| (each, value)).unzip();
    if row.is_empty() {
        return Response::done(StatementKind::Call, 0);
    }
    let columns = parameters.iter().map(|each| (each.name.to_string(), each.ty)).collect();
    let mut response = Response::listing(StatementKind::Call, Listing { columns, rows: vec![row] });
    for (column, parameter) in response.columns.iter_mut().zip(parameters) {
        (column.title, column.format) = (parameter.title.clone(), parameter.format.clone());
    }
    response
}

/// The columns of its OUT parameters. Each `?` among the arguments gets its parameter's type.
pub(in crate::engine::session) fn describe_call(
    catalog: &SessionCatalog,
    call: &ast::CallProcedure,
    markers: &mut [Option<amp::DataType>],
) -> Result<Vec<crate::engine::outcome::Column>> {
    let procedure = find(catalog, call, None)?;
    for (argument, parameter) in call.arguments.iter().zip(&procedure.parameters) {
        if let ExprKind::Marker(position) = argument.expr.kind {
            markers[position] = Some(parameter.ty);
        }
    }
    Ok(outputs(&procedure, vec![Value::Null; procedure.parameters.len()]).columns)
}
