//! One statement: sends each kind to what carries it out.

mod fast_inserts;

use parser::ast::{Definition, Hint, Show, Statement, StatementKind as Written};

use super::request::Request;
use super::{Session, routine};
use crate::engine::dictionary::{self, Names, bind_to_run};
use crate::engine::dispatch::{Dispatcher, Scope};
use crate::engine::outcome::{Column, Response, StatementKind};
use crate::engine::plan_cache::CacheKey;
use crate::engine::{ddl, statistics};
use crate::error::{Code, Error, Result};
use crate::sql::bind::{self, Bound};
use crate::sql::locks::{Modified, Modifier, PlannedLocks, Severity};

/// Where statements come from: a request, or a macro's body.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub source: &'a str,
    pub hints: &'a [Hint],
    pub scope: Scope<'a>,
    /// How many macros lie around them.
    pub depth: usize,
}

impl Session {
    pub(super) fn run_statements(
        &mut self,
        request: &mut Request,
        statements: &[Statement],
        text: Text,
    ) -> Result<()> {
        let mut rest = statements;
        while let Some(statement) = rest.first() {
            if self.cancel.is_cancelled() {
                return Err(Code::Cancelled.into());
            }
            let together;
            (together, rest) = rest.split_at(self.statements_run_together(request, rest, text));
            let ends_transaction = match rest.first() {
                None if text.depth > 0 => text.scope.ends_transaction,
                next => self.commits_at(next.map(|next| &next.kind)),
            };
            let text = Text { scope: Scope { ends_transaction, ..text.scope }, ..text };
            let mut run = |session: &mut Self, request: &mut Request| match together {
                [_] => session.run_locked(request, statement, text),
                _ => session.run_inserts(request, together, text),
            };
            let result = match request.is_past_undoing {
                true => self.until_unblocked(request, &mut run),
                false => run(self, request),
            };
            let span = statement.span.to(together[together.len() - 1].span);
            // Among several statements, say which one failed.
            result.map_err(|error| if statements.len() > 1 { error.at(span) } else { error })?;
        }
        Ok(())
    }

    /// Runs a statement under its LOCKING modifiers, and locks what it changes in the catalog.
    fn run_locked(
        &mut self,
        request: &mut Request,
        statement: &Statement,
        text: Text,
    ) -> Result<()> {
        let Statement { kind, locks, .. } = statement;
        let key = cache_key(request, statement, text);
        if let Some(key) = key.filter(|key| key.statement.is_some()) {
            self.check_not_after_ddl()?;
            let mut dispatcher = self.dispatcher(request, text.hints, text.scope);
            if let Some(response) = dispatcher.run_cached(key)? {
                request.outcome.responses.push(response);
                return Ok(());
            }
        }
        if !locks.is_empty() {
            let mut dispatcher = self.dispatcher(request, text.hints, text.scope);
            let modifiers = dictionary::modifiers(dispatcher.planning(), locks, None)?;
            if !has_plan(kind) {
                dispatcher.modifiers.clone_from(&modifiers);
                dispatcher.take_planned_locks(&PlannedLocks::of_modifiers(&modifiers))?;
            }
            request.modifiers.extend(modifiers);
        }
        let earlier_edits = self.catalog().uncommitted().len();
        self.run_statement(request, statement, text, key)?;
        let is_redefinition = match kind {
            Written::Definition(definition) => {
                !matches!(**definition, Definition::Comment(_) | Definition::Grant(_))
            }
            _ => false,
        };
        if self.catalog().uncommitted().len() > earlier_edits {
            self.dispatcher(request, &[], text.scope).lock_edits(earlier_edits, is_redefinition)?;
        }
        request.is_past_undoing |= matches!(kind, Written::Transaction(_) | Written::Session(_));
        if !matches!(kind, Written::LocksOnly) {
            request.modifiers.retain(|modifier| !matches!(modifier.object, Modified::Row));
        }
        Ok(())
    }

    fn run_statement(
        &mut self,
        request: &mut Request,
        statement: &Statement,
        text: Text,
        key: Option<CacheKey>,
    ) -> Result<()> {
        if !matches!(statement.kind, Written::Transaction(_)) {
            self.check_not_after_ddl()?;
        }
        if text.scope.trigger_depth > 0 {
            routine::check_under_trigger(&statement.kind)?;
        }
        if request.explain.is_some() && !has_plan(&statement.kind) {
            let feature =
                "EXPLAIN of a statement other than SELECT, INSERT, UPDATE, DELETE, MERGE or EXEC";
            return Err(Error::unsupported(feature).at(statement.span));
        }
        let response = match &statement.kind {
            Written::Execute(call) => return self.run_macro(request, call, text),
            Written::Call(call) => self.prepare_call(request, call, text)?,
            Written::Transaction(control) => {
                self.control_transaction(request, control, statement.span, text)?
            }
            Written::Session(setup) => self.set_up(request, setup, text)?,
            Written::Help(help) => {
                let band = self.bands.logged();
                let dispatcher = self.dispatcher(request, text.hints, text.scope);
                Response::listing(
                    StatementKind::Help,
                    dictionary::help(dispatcher.planning(), help, band.as_deref())?,
                )
            }
            Written::Definition(definition) => {
                if !matches!(&**definition, Definition::Comment(asked) if asked.text.is_none()) {
                    self.note_ddl();
                }
                let mut dispatcher = self.dispatcher(request, text.hints, text.scope);
                ddl::execute(&mut dispatcher, definition, text.source, statement.span)?
            }
            Written::Insert(_) | Written::Update(_) | Written::Delete(_) | Written::Merge(_) => {
                self.change_rows(request, statement, text, key)?
            }
            Written::Query(query) => {
                let mut dispatcher = self.dispatcher(request, text.hints, text.scope);
                let bound = bind_to_run(&mut dispatcher, |binder| bind::query(binder, query))?;
                run_and_keep(
                    &mut dispatcher,
                    (StatementKind::Select, bound),
                    key.zip(Some(statement)),
                )?
            }
            other => run_on_tables(&mut self.dispatcher(request, text.hints, text.scope), other)?,
        };
        request.outcome.responses.push(response);
        Ok(())
    }

    fn change_rows(
        &mut self,
        request: &mut Request,
        statement: &Statement,
        text: Text,
        key: Option<CacheKey>,
    ) -> Result<Response> {
        let mut dispatcher = self.dispatcher(request, text.hints, text.scope);
        let else_insert = match &statement.kind {
            Written::Update(update) => update.else_insert.as_ref(),
            _ => None,
        };
        let ((kind, change), addition) = bind_to_run(&mut dispatcher, |binder| {
            let change = bind_statement(binder, &statement.kind)?;
            Ok((change, else_insert.map(|insert| bind::insert(binder, insert)).transpose()?))
        })?;
        if addition.is_some() && !dispatcher.statement.runs_steps() {
            let note = "The second plan, of the INSERT, runs only if the UPDATE finds no row.";
            dispatcher.notify(note.to_owned());
        }
        if let Some(limit) = statement.kind.error_limit() {
            let changes = dispatcher.run_logging_errors(change.request, limit)?;
            let rows = changes.inserted + changes.updated + changes.deleted;
            return Ok(Response { changes, ..Response::done(kind, rows) });
        }
        if !routine::has_triggers(dispatcher.catalog, &change.request) {
            let key = key.filter(|_| addition.is_none()).zip(Some(statement));
            return upsert((kind, change), addition, |bound| {
                run_and_keep(&mut dispatcher, bound, key)
            });
        }
        let modifiers = dispatcher.modifiers;
        upsert((kind, change), addition, |bound| {
            self.run_with_triggers(request, bound, (text, &modifiers), statement.span)
        })
    }
}

/// What the plan cache would know the statement by. One of several in a text that has no parameters
/// is not likely to come again.
fn cache_key<'a>(
    request: &Request,
    statement: &'a Statement,
    text: Text<'a>,
) -> Option<CacheKey<'a>> {
    if !has_plan(&statement.kind) || matches!(statement.kind, Written::Execute(_)) {
        return None;
    }
    if request.is_one_statement && text.depth == 0 && text.scope.call.is_none() {
        return Some(CacheKey { text: text.source, statement: None });
    }
    let has_modifiers = !statement.locks.is_empty() || !request.modifiers.is_empty();
    (!text.scope.parameters.is_empty() && !has_modifiers)
        .then(|| CacheKey { text: statement.span.text(text.source), statement: Some(statement) })
}

pub(super) fn has_plan(statement: &Written) -> bool {
    use Written::*;
    matches!(statement, Query(_) | Insert(_) | Update(_) | Delete(_) | Merge(_) | Execute(_))
}

/// Runs the change and then, if it found no row, any INSERT that is its alternative.
fn upsert(
    change: (StatementKind, Bound),
    addition: Option<Bound>,
    mut run: impl FnMut((StatementKind, Bound)) -> Result<Response>,
) -> Result<Response> {
    match (run(change)?, addition) {
        (changed, Some(addition)) if changed.activity_count == 0 => {
            run((StatementKind::Insert, addition))
        }
        (changed, _) => Ok(changed),
    }
}

fn run_on_tables(dispatcher: &mut Dispatcher, statement: &Written) -> Result<Response> {
    match statement {
        Written::Statistics(statement) => {
            // As in Teradata, collecting holds up no writer.
            let (object, severity) = (Modified::Row, Severity::Access);
            dispatcher.modifiers.push(Modifier { object, severity, nowait: false });
            statistics::execute(dispatcher, statement)
        }
        Written::Show(Show::Object { kind, name }) => {
            dictionary::show_object(dispatcher.planning(), *kind, name)
        }
        Written::Show(Show::ErrorTable(table)) => {
            let name = dispatcher.catalog.error_table_name(table)?;
            dictionary::show_object(dispatcher.planning(), parser::ast::ObjectKind::Table, &name)
        }
        Written::Show(Show::Statement(shown)) => {
            let names = Names::new(dispatcher.planning());
            bind_statement(&names.binder(), &shown.kind)?;
            Ok(dictionary::show_used(dispatcher.planning(), names.into_used()))
        }
        Written::LocksOnly => Ok(Response::done(StatementKind::Accepted, 0)),
        _ => {
            let (kind, bound) =
                bind_to_run(dispatcher, |binder| bind_statement(binder, statement))?;
            run(dispatcher, kind, bound)
        }
    }
}

pub(super) fn bind_statement(
    binder: &bind::Context,
    statement: &Written,
) -> Result<(StatementKind, Bound)> {
    Ok(match statement {
        Written::Query(query) => (StatementKind::Select, bind::query(binder, query)?),
        Written::Insert(insert) => (StatementKind::Insert, bind::insert(binder, insert)?),
        Written::Update(update) => (StatementKind::Update, bind::update(binder, update)?),
        Written::Delete(delete) => (StatementKind::Delete, bind::delete(binder, delete)?),
        Written::Merge(merge) => (StatementKind::Merge, bind::merge(binder, merge)?),
        _ => {
            return Err(Error::unsupported(
                "SHOW of a statement other than SELECT, INSERT, UPDATE, DELETE or MERGE",
            ));
        }
    })
}

pub(super) fn run(
    dispatcher: &mut Dispatcher,
    kind: StatementKind,
    bound: Bound,
) -> Result<Response> {
    run_and_keep(dispatcher, (kind, bound), None)
}

fn run_and_keep(
    dispatcher: &mut Dispatcher,
    (kind, bound): (StatementKind, Bound),
    key: Option<(CacheKey, &Statement)>,
) -> Result<Response> {
    dispatcher.run_statement((kind, result_columns(bound.columns)), bound.request, key)
}

pub(super) fn result_columns(bound: Vec<bind::ResultColumn>) -> Vec<Column> {
    let column = |bind::ResultColumn { name, title, ty, format, nullable }| Column {
        name,
        title,
        ty,
        format,
        nullable,
    };
    bound.into_iter().map(column).collect()
}
