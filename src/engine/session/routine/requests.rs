//! A routine's SQL, static and dynamic: sends each statement, and gathers what it cost.

use std::rc::Rc;

use amp::{DataType, Value};
use parser::Span;
use parser::ast::{self, StatementKind as Written};

use super::conditions::Origin;
use super::frame::Frame;
use super::triggers::{Firing, not_under_trigger};
use super::{Condition, Interpreter, Jump};
use crate::engine::dispatch::Scope;
use crate::engine::outcome::{Outcome, Response, StatementKind};
use crate::engine::session::Session;
use crate::engine::session::request::{Request, Values};
use crate::engine::session::statement::Text;
use crate::error::{Code, Error, Result};
use crate::sql::bind::{Parameter, Usage};

/// A request whose text a procedure has put together.
pub(super) struct DynamicSql {
    text: String,
    parsed: ast::Request,
}

impl DynamicSql {
    pub fn returns_rows(&self) -> bool {
        let returns_rows = |statement: &ast::Statement| {
            matches!(statement.kind, Written::Query(_) | Written::Help(_) | Written::Show(_))
        };
        self.parsed.explain.is_some() || self.parsed.statements.iter().any(returns_rows)
    }
}

impl Interpreter<'_, '_> {
    pub(super) fn run_sql<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        sql: &ast::EmbeddedSql,
    ) -> Result<(), Jump<'r>> {
        let response = self.send_static(frame, sql, &frame.variables)?;
        frame.complete(&response)
    }

    pub(super) fn select_into<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        sql: &ast::EmbeddedSql,
        targets: &[ast::VariableName],
    ) -> Result<(), Jump<'r>> {
        let answer = self.send_static(frame, sql, &frame.variables)?;
        check_targets(answer.columns.len(), targets)?;
        if answer.activity_count > 1 {
            return Err(Error::from(Code::TooManyRows).into());
        }
        let batch = answer.batches.iter().find(|batch| batch.rows > 0).ok_or_else(no_data)?;
        let types = answer.columns.iter().map(|column| column.ty);
        self.assign_all(frame, targets, batch.row(0).into_iter().zip(types))?;
        frame.succeed(StatementKind::Select, 1);
        Ok(())
    }

    /// Either all the variables take their values, or none does.
    pub(super) fn assign_all(
        &mut self,
        frame: &mut Frame,
        targets: &[ast::VariableName],
        values: impl IntoIterator<Item = (Value, DataType)>,
    ) -> Result<()> {
        let mut converted = Vec::with_capacity(targets.len());
        for (target, typed) in targets.iter().zip(values) {
            let position = frame.position(target)?;
            let value = self.converted(frame, typed, position);
            converted.push((position, value.map_err(|error| error.at(target.name.span))?));
        }
        converted.into_iter().for_each(|(position, value)| frame.variables[position].value = value);
        Ok(())
    }

    pub(super) fn set_query_band<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        text: &'r ast::Formula,
        options: &ast::QueryBand,
        span: Span,
    ) -> Result<(), Jump<'r>> {
        let band =
            ast::QueryBand { band: self.text(frame, text)?.unwrap_or_default(), ..options.clone() };
        self.run_sql(
            frame,
            &embedded(Written::Session(ast::SessionStatement::QueryBand(band)), span),
        )
    }

    pub(super) fn execute_immediate<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        text: &'r ast::Formula,
        span: Span,
    ) -> Result<(), Jump<'r>> {
        let sql = self.dynamic_sql(frame, text)?;
        self.execute_dynamic(frame, &sql, &[], span)
    }

    pub(super) fn prepare<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        name: &'r ast::Ident,
        text: &'r ast::Formula,
    ) -> Result<(), Jump<'r>> {
        frame.prepared.remove(name);
        let sql = self.dynamic_sql(frame, text)?;
        frame.prepared.insert(name, Rc::new(sql));
        frame.succeed(StatementKind::Accepted, 0);
        Ok(())
    }

    pub(super) fn execute_prepared<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        name: &ast::Ident,
        values: &'r [ast::Formula],
        span: Span,
    ) -> Result<(), Jump<'r>> {
        let sql = frame.prepared(name)?;
        self.execute_dynamic(frame, &sql, values, span)
    }

    fn execute_dynamic<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        sql: &DynamicSql,
        values: &'r [ast::Formula],
        span: Span,
    ) -> Result<(), Jump<'r>> {
        if sql.returns_rows() {
            let error =
                Error::new(Code::NotInProcedure, "Dynamic SQL returns rows only through a cursor.");
            return Err(error.with_hint("PREPARE the text, and OPEN a cursor for it.").into());
        }
        let response = self.send_dynamic(frame, sql, values, span)?;
        frame.complete(&response)
    }

    fn dynamic_sql<'r>(
        &mut self,
        frame: &Frame<'r>,
        text: &'r ast::Formula,
    ) -> Result<DynamicSql, Jump<'r>> {
        let text = self.text(frame, text)?.ok_or_else(|| {
            Error::syntax("the text of the dynamic SQL is NULL")
                .with_hint("Joining NULL to any text with || gives NULL.")
        })?;
        let text = parser::script::mask_passwords(&text).into_owned();
        let parsed =
            parser::parse_request(&text).map_err(|error| in_dynamic_sql(error.into(), &text))?;
        Ok(DynamicSql { text, parsed })
    }

    /// `values` are for its `?` markers. It sees no variable.
    pub(super) fn send_dynamic<'r>(
        &mut self,
        frame: &Frame<'r>,
        DynamicSql { text, parsed }: &DynamicSql,
        values: &'r [ast::Formula],
        span: Span,
    ) -> Result<Response, Jump<'r>> {
        if self.firing.is_some() {
            return Err(not_under_trigger().into());
        }
        let mut computed = Vec::new();
        for formula in values {
            let (value, ty) = self.evaluate(frame, formula, Usage::Value)?;
            computed.push(Parameter::declared(Parameter::COMPUTED, value, ty));
        }
        let call = self.call;
        let mut outcome = self.send(text, |session, request| {
            session
                .run_parsed(request, parsed, text, Values::Computed(&computed))
                .map_err(|error| in_dynamic_sql(error, text))
        });
        outcome.departures.iter_mut().for_each(|departure| departure.span = call);
        if let Some(plan) = outcome.explain.take() {
            outcome.responses = vec![Response::text(StatementKind::Explain, plan)];
        }
        self.gather(frame, span, outcome)
    }

    /// Gives the response of its last statement.
    pub(super) fn send_static<'r>(
        &mut self,
        frame: &Frame<'r>,
        sql: &ast::EmbeddedSql,
        parameters: &[Parameter],
    ) -> Result<Response, Jump<'r>> {
        let (source, hints) = (&*frame.routine.source, frame.routine.hints_of(sql));
        let firing = self.firing.as_ref();
        let transition_tables = &firing
            .filter(|_| self.depth == 0)
            .map(|firing| firing.transition_tables.clone())
            .unwrap_or_default();
        let trigger_depth = firing.map_or(0, |firing| firing.depth);
        let scope = Scope {
            parameters,
            call: Some(self.call),
            transition_tables,
            trigger_depth,
            ..Scope::default()
        };
        // As in a macro, the last of a trigger's statements does not end the request.
        let text = Text { source, hints, scope, depth: usize::from(firing.is_some()) };
        let outcome = self.send(sql.span.text(source), |session, request| {
            session.apply_hints(request, hints);
            session.run_statements(request, &sql.statements, text)
        });
        self.gather(frame, sql.span, outcome)
    }

    fn send(
        &mut self,
        text: &str,
        work: impl Fn(&mut Session, &mut Request) -> Result<()>,
    ) -> Outcome {
        let work = |session: &mut Session, request: &mut Request| {
            session.calls.clear();
            work(session, request).and_then(|()| session.check_calls_are_alone(request, 1))
        };
        let Some(Firing { request, .. }) = &mut self.firing else {
            return self.session.request(text, work);
        };
        let empty = Outcome { system_amps: self.outcome.system_amps, ..Outcome::default() };
        let outer = std::mem::replace(&mut request.outcome, empty);
        let error = work(self.session, request).err();
        Outcome { error, ..std::mem::replace(&mut request.outcome, outer) }
    }

    fn gather<'r>(
        &mut self,
        frame: &Frame<'r>,
        span: Span,
        mut outcome: Outcome,
    ) -> Result<Response, Jump<'r>> {
        self.outcome.add_execution(frame.routine, span, &mut outcome);
        self.note_transaction_end(&outcome);
        if outcome.responses.iter().any(|response| response.kind == StatementKind::Set) {
            self.formulas.forget_bound();
        }
        let calls = std::mem::take(&mut self.session.calls);
        if let Some(error) = outcome.error {
            let origin = if self.firing.is_some() { Origin::Trigger } else { Origin::Request };
            return Err(Jump::Raise(Condition::new(error, origin)));
        }
        // Dynamic text, or a macro, was a CALL.
        for call in calls {
            self.run_procedure(&call.procedure, call.arguments).map_err(Condition::in_caller)?;
        }
        Ok(outcome.responses.pop().unwrap_or_else(|| Response::done(StatementKind::Accepted, 0)))
    }

    fn note_transaction_end(&mut self, outcome: &Outcome) {
        let ends = |response: &Response| {
            matches!(response.kind, StatementKind::Commit | StatementKind::Rollback)
        };
        let is_aborted = outcome.error().is_some_and(|error| error.is(Code::UserAbort));
        let has_ended =
            is_aborted || outcome.responses.iter().any(ends) || !self.is_in_transaction();
        self.transactions += u64::from(has_ended);
    }

    /// Whether a transaction goes on past the end of each request.
    pub(super) fn is_in_transaction(&self) -> bool {
        self.session.is_ansi() || self.session.is_explicit()
    }

    /// Under BT a failure undoes the whole transaction, even one that no request met.
    pub(super) fn fail_transaction(&mut self, text: &str, error: &Error) {
        if self.firing.is_none() && self.session.is_explicit() {
            let mut outcome = self.session.request(text, |_, _| Err(error.clone()));
            self.note_transaction_end(&outcome);
            self.outcome.add_other_work(&mut outcome);
        }
    }
}

impl Frame<'_> {
    /// Sets the status after a statement that returns no rows.
    pub fn complete(&mut self, response: &Response) -> Result<(), Jump<'static>> {
        self.succeed(response.kind, response.activity_count);
        let seeks_rows = matches!(response.kind, StatementKind::Update | StatementKind::Delete);
        if seeks_rows && response.activity_count == 0 { Err(no_data().into()) } else { Ok(()) }
    }

    pub fn prepared(&self, name: &ast::Ident) -> Result<Rc<DynamicSql>> {
        self.prepared.get(name).cloned().ok_or_else(|| {
            Error::new(Code::NotPrepared, format!("The statement {name} has not been prepared."))
        })
    }

    pub fn deallocate(&mut self, name: &ast::Ident) -> Result<()> {
        self.prepared(name)?;
        self.prepared.remove(name);
        self.succeed(StatementKind::Accepted, 0);
        Ok(())
    }
}

/// A statement that stands for an instruction, and has no hints.
pub(super) fn embedded(kind: Written, span: Span) -> ast::EmbeddedSql {
    let statements = vec![ast::Statement { locks: Vec::new(), kind, span }];
    ast::EmbeddedSql { statements, span, hints_start: span.end }
}

pub(super) fn no_data() -> Error {
    Code::NoData.into()
}

pub(super) fn check_targets(columns: usize, targets: &[ast::VariableName]) -> Result<()> {
    if columns == targets.len() {
        return Ok(());
    }
    let code = if columns < targets.len() { Code::TooFewValues } else { Code::TooManyValues };
    Err(Error::from(code).with_hint(format!("Columns: {columns}. Variables: {}.", targets.len())))
}

/// The error's place is in text that the user has never seen, so the hint shows that text.
fn in_dynamic_sql(error: Error, text: &str) -> Error {
    const SHOWN_BYTES: usize = 200;
    let start = error
        .span()
        .map_or(0, |span| text.floor_char_boundary(span.start.saturating_sub(SHOWN_BYTES / 2)));
    let end = text.floor_char_boundary(start + SHOWN_BYTES);
    let shown = text[start..end].split_whitespace().collect::<Vec<_>>().join(" ");
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let advice = error.hint().map_or(String::new(), |advice| format!("{advice} "));
    let hint =
        format!("{advice}The dynamic SQL is: {}{shown}{}", dots(start > 0), dots(end < text.len()));
    error.unplaced().with_hint(hint)
}
