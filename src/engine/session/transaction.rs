//! Transactions. A session's changes to the catalog are its own until it commits, and its journal
//! on the machine puts back the rows.
//!
//! In Teradata mode a request commits by itself unless BT has opened a transaction, and any failure
//! rolls the whole transaction back. In ANSI mode nothing commits until COMMIT, and a failure
//! undoes only its request.

use std::sync::Arc;

use amp::{Savepoint, SessionMode};
use parser::Span;
use parser::ast::{self, QueryBody};

use super::request::Request;
use super::statement::Text;
use super::{Session, SystemState};
use crate::engine::dictionary::bind_to_run;
use crate::engine::dispatch::Scope;
use crate::engine::outcome::{Notice, Response, StatementKind};
use crate::engine::saved::{Changes, SavedBlocks};
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Definitions, Table, TableKind};
use crate::sql::strict::refusals;

pub(super) struct Transaction {
    /// That of the request which began it.
    number: u64,
    start: Mark,
    request_start: Mark,
    /// The BTs that have not yet met their ET.
    depth: u32,
    /// It was opened by PostgreSQL's BEGIN or START TRANSACTION, after which DDL may come anywhere.
    is_postgres: bool,
    ddl: Ddl,
}

/// A state to return to.
#[derive(Clone)]
pub(super) struct Mark {
    catalog: Arc<Definitions>,
    tables: Savepoint,
    /// How many error logs the transaction had.
    error_logs: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ddl {
    None,
    InThisRequest,
    InAnEarlierRequest,
}

impl Session {
    /// Whether there is uncommitted work, or a BT that waits for its ET.
    pub(crate) fn in_transaction(&self) -> bool {
        self.has_open_transaction(&self.system.take_turn(self.id))
    }

    pub(super) fn has_open_transaction(&self, state: &SystemState) -> bool {
        self.is_explicit() || self.has_uncommitted_changes(state)
    }

    pub(super) fn has_uncommitted_changes(&self, state: &SystemState) -> bool {
        self.transaction.as_ref().is_some_and(|transaction| {
            let Mark { catalog, tables, .. } = &transaction.start;
            *tables != state.runtime.machine.savepoint()
                || self.catalog.definitions().has_changed_since(catalog)
        })
    }

    /// Whether this statement commits or, with none, the end of the request does.
    pub(super) fn commits_at(&self, statement: Option<&ast::StatementKind>) -> bool {
        let depth = self.transaction.as_ref().map_or(0, |transaction| transaction.depth);
        match statement {
            None => depth == 0 && !self.is_ansi(),
            Some(ast::StatementKind::Transaction(ast::Transaction::End)) => depth == 1,
            Some(other) => {
                matches!(other, ast::StatementKind::Transaction(ast::Transaction::Commit))
            }
        }
    }

    pub(super) fn transaction_number(&self) -> u64 {
        self.transaction.as_ref().map_or(u64::MAX, |transaction| transaction.number)
    }

    pub(super) fn mark(&self, request: &Request) -> Mark {
        let tables = request.state.runtime.machine.savepoint();
        let error_logs = self.upkeep.error_logs.len();
        Mark { catalog: self.catalog.definitions().clone(), tables, error_logs }
    }

    pub(super) fn begin_request(&mut self, request: &Request) {
        let mark = self.mark(request);
        match &mut self.transaction {
            Some(transaction) => transaction.request_start = mark,
            None => {
                let (start, request_start) = (mark.clone(), mark);
                self.transaction = Some(Transaction {
                    number: request.state.requests,
                    start,
                    request_start,
                    depth: 0,
                    is_postgres: false,
                    ddl: Ddl::None,
                });
            }
        }
    }

    pub(super) fn end_request(&mut self, request: &mut Request) -> Result<()> {
        let has_work = || {
            self.has_open_transaction(&request.state)
                || request.state.runtime.locks.holds_any(self.id)
        };
        let waits = self.is_explicit() || (self.is_ansi() && has_work());
        match &mut self.transaction {
            Some(transaction) if waits => {
                if transaction.ddl == Ddl::InThisRequest {
                    transaction.ddl = Ddl::InAnEarlierRequest;
                }
                Ok(())
            }
            _ => self.commit(request),
        }
    }

    pub(super) fn fail_request(&mut self, request: &mut Request, error: &Error) {
        let is_cancelled_wait = error.is(Code::Cancelled) && !request.outcome.waits.is_empty();
        let ends_transaction = is_cancelled_wait
            || [Code::UserAbort, Code::Deadlock, Code::Locked]
                .into_iter()
                .any(|code| error.is(code));
        if self.is_ansi() && !ends_transaction {
            let Some(transaction) = &mut self.transaction else { return };
            if transaction.ddl == Ddl::InThisRequest {
                transaction.ddl = Ddl::None;
            }
            let mark = transaction.request_start.clone();
            return self.undo(request, mark);
        }
        if (self.is_explicit() || self.is_ansi()) && !error.is(Code::UserAbort) {
            request
                .outcome
                .add_notice(Notice::Note("The whole transaction was rolled back.".to_owned()));
        }
        self.failed_transactions += 1;
        self.roll_back(request);
    }

    /// Returns to `mark`, but for the rows that LOGGING ERRORS set aside, which outlast a rollback.
    /// If that has ended the transaction, they are committed.
    fn undo(&mut self, request: &mut Request, mark: Mark) {
        let earlier = mark.error_logs.min(self.upkeep.error_logs.len());
        let logs = self.upkeep.error_logs.split_off(earlier);
        self.return_to(request, mark);
        if logs.is_empty() {
            return;
        }
        let without_logs = self.mark(request);
        let mut kept = self.dispatcher(request, &[], Scope::default()).restore_error_logs(logs);
        if kept.is_ok() && self.transaction.is_none() {
            kept = self.commit(request);
        }
        if let Err(error) = kept {
            self.return_to(request, without_logs);
            let warning = format!("The errors were not logged: {error}");
            request.outcome.add_notice(Notice::Warning(warning));
        }
    }

    pub(super) fn note_ddl(&mut self) {
        self.transaction.iter_mut().for_each(|transaction| transaction.ddl = Ddl::InThisRequest);
    }

    pub(super) fn check_not_after_ddl(&self) -> Result<()> {
        match &self.transaction {
            Some(Transaction { ddl: Ddl::InAnEarlierRequest, is_postgres: false, .. }) => {
                Err(if self.is_ansi() { Code::OnlyCommitAfterDdl } else { Code::OnlyEtAfterDdl }
                    .into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn control_transaction(
        &mut self,
        request: &mut Request,
        control: &ast::Transaction,
        span: Span,
        text: Text,
    ) -> Result<Response> {
        let (is_ansi, is_explicit) = (self.is_ansi(), self.is_explicit());
        let transaction = self
            .transaction
            .as_mut()
            .ok_or_else(|| Error::internal("a request has no transaction"))?;
        let kind = match control {
            ast::Transaction::Begin | ast::Transaction::End if is_ansi => {
                return Err(Error::syntax("BT and ET are not allowed in ANSI mode")
                    .with_hint("Use COMMIT.")
                    .at(span));
            }
            ast::Transaction::Begin => {
                if transaction.depth == 0 {
                    transaction.is_postgres = is_postgres_begin(span.text(text.source));
                }
                transaction.depth = transaction.depth.saturating_add(1);
                return Ok(Response::done(StatementKind::BeginTransaction, 0));
            }
            ast::Transaction::End => {
                transaction.depth =
                    transaction.depth.checked_sub(1).ok_or(Code::TooManyEndTransactions)?;
                if transaction.depth > 0 {
                    return Ok(Response::done(StatementKind::EndTransaction, 0));
                }
                StatementKind::EndTransaction
            }
            ast::Transaction::Commit if !is_ansi && !is_explicit => {
                return Err(Error::syntax(
                    "COMMIT WORK is not allowed outside a transaction in Teradata mode",
                )
                .with_hint(
                    "Each request commits by itself. Use BT and ET, or SET \
                    transaction_mode = ansi.",
                )
                .at(span));
            }
            ast::Transaction::Commit => StatementKind::Commit,
            ast::Transaction::Rollback(rollback) => {
                return self.abort(request, rollback, span, text);
            }
        };
        self.commit(request)?;
        self.begin_request(request);
        Ok(Response::done(kind, 0))
    }

    /// A plain ROLLBACK succeeds. ABORT, or one with a message or a condition, fails its request.
    fn abort(
        &mut self,
        request: &mut Request,
        rollback: &ast::Rollback,
        span: Span,
        text: Text,
    ) -> Result<Response> {
        let is_conditional = rollback.filter.is_some() || !rollback.from.is_empty();
        if is_conditional && !self.has_a_row(request, rollback, span, text)? {
            return Ok(Response::done(StatementKind::Accepted, 0));
        }
        match &rollback.message {
            Some(message) => return Err(Error::new(Code::UserAbort, message)),
            None if rollback.abort || is_conditional => return Err(Code::UserAbort.into()),
            None => {}
        }
        if !self.is_ansi()
            && self.transaction.as_ref().is_some_and(|transaction| !transaction.is_postgres)
        {
            self.dispatcher(request, &[], text.scope)
                .statement
                .strict
                .refuse(refusals::rollback_in_teradata_mode(), span)?;
            let note = "Teradata reports this ROLLBACK as failure 3514, as ABORT does here.";
            request.outcome.add_notice(Notice::Note(note.to_owned()));
        }
        self.roll_back(request);
        self.begin_request(request);
        Ok(Response::done(StatementKind::Rollback, 0))
    }

    fn has_a_row(
        &mut self,
        request: &mut Request,
        rollback: &ast::Rollback,
        span: Span,
        text: Text,
    ) -> Result<bool> {
        let one = ast::Expr { kind: ast::ExprKind::Literal(ast::Literal::Integer(1)), span };
        let select = ast::Select {
            items: vec![ast::SelectItem::Expr { expr: one.clone(), alias: None }],
            from: rollback.from.clone(),
            filter: rollback.filter.clone(),
            span,
            ..ast::Select::default()
        };
        let limit = Some(Box::new(ast::Limit { count: Some(one), ..ast::Limit::default() }));
        let query = ast::Query {
            with: None,
            body: QueryBody::Select(Box::new(select)),
            order_by: Vec::new(),
            limit,
            span,
        };
        let mut dispatcher = self.dispatcher(request, text.hints, text.scope);
        let bound = bind_to_run(&mut dispatcher, |binder| bind::query(binder, &query))?;
        Ok(dispatcher.run(bound.request)?.activity_count > 0)
    }

    pub(super) fn commit(&mut self, request: &mut Request) -> Result<()> {
        for id in std::mem::take(&mut self.upkeep.emptied_on_commit) {
            if let Some(table) = self.catalog().table_by_id(id).cloned() {
                self.dispatcher(request, &[], Scope::default()).empty_table(&table)?;
            }
        }
        self.store_changes(&mut request.state)?;
        request.state.runtime.machine.commit();
        self.catalog.commit(&mut request.state.catalog);
        request.state.runtime.locks.release_all(self.id);
        self.transaction = None;
        self.upkeep.error_logs.clear();
        self.bands.end_transaction();
        Ok(())
    }

    /// Gives what is about to be committed to the system's file, or notes that no file has it.
    fn store_changes(&self, state: &mut SystemState) -> Result<()> {
        let SystemState { runtime, catalog, store, has_unsaved_changes, committed_history, .. } =
            state;
        let machine = &runtime.machine;
        let history = machine.bucket_map().history().len();
        let is_reconfigured = std::mem::replace(committed_history, history) != history;
        if store.is_none() && *has_unsaved_changes {
            return Ok(());
        }
        let edits = || self.catalog.uncommitted();
        let changes_beyond = |saved: &SavedBlocks| {
            Changes::of_transaction(machine, [catalog, &self.catalog], edits(), saved)
        };
        let changes = match store {
            Some(store) => changes_beyond(&store.blocks())?,
            None => changes_beyond(&SavedBlocks::default())?,
        };
        let Some(store) = store else {
            *has_unsaved_changes = is_reconfigured || !changes.is_empty();
            return Ok(());
        };
        // A reader may try another number of AMPs, since that changes no answer.
        if changes.is_empty() && (!is_reconfigured || store.is_read_only()) {
            return Ok(());
        }
        let new_catalog = || {
            let mut catalog = catalog.clone();
            edits().for_each(|edit| catalog.apply(edit.clone()));
            catalog
        };
        store.commit(changes, machine, new_catalog, runtime.plans_run)
    }

    /// For saving the system, which must hold nothing of this session's that may yet be undone.
    pub(crate) fn with_committed_state<T>(
        &self,
        work: impl FnOnce(&mut SystemState) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.system.take_turn(self.id);
        if self.has_open_transaction(&state) {
            return Err(Error::new(Code::File, "A system cannot be saved in a transaction.")
                .with_hint("End it first."));
        }
        work(&mut state)
    }

    fn roll_back(&mut self, request: &mut Request) {
        self.upkeep.emptied_on_commit.clear();
        if let Some(transaction) = self.transaction.take() {
            self.undo(request, transaction.start);
        }
        request.state.runtime.locks.release_all(self.id);
        self.bands.end_transaction();
    }

    pub(super) fn return_to(&mut self, request: &mut Request, mark: Mark) {
        self.upkeep.error_logs.truncate(mark.error_logs);
        self.catalog.roll_back_to(mark.catalog, &request.state.catalog);
        if mark.tables != request.state.runtime.machine.savepoint() {
            self.dispatcher(request, &[], Scope::default()).roll_back_to(mark.tables);
        }
    }

    /// Rolls back what is open, drops the volatile tables, and empties the global temporary ones.
    pub(super) fn end_session(&mut self, request: &mut Request) -> Result<()> {
        self.roll_back(request);
        request.state.runtime.locks.set_name(self.id, None);
        let volatile: Vec<Arc<Table>> = self.catalog.volatile_tables().cloned().collect();
        let is_temporary =
            |table: &&Arc<Table>| matches!(table.kind, TableKind::GlobalTemporary(_));
        let temporary: Vec<Arc<Table>> =
            self.catalog.tables().filter(is_temporary).cloned().collect();
        let mut dispatcher = self.dispatcher(request, &[], Scope::default());
        for table in volatile {
            dispatcher.catalog.remove(&table.database, &table.name);
            dispatcher.drop_table(&table)?;
        }
        for table in temporary {
            if dispatcher.row_count(&table) > 0 {
                dispatcher.empty_table(&table)?;
            }
        }
        self.commit(request)
    }

    /// For a session that ends with its system. Its open transaction has reached no file, and so
    /// is undone only if it has logged errors, which must be saved.
    pub(crate) fn save_logged_errors(&mut self) {
        if !self.upkeep.error_logs.is_empty() {
            drop(self.request("LOGOFF", Self::end_session));
        }
    }

    pub(super) fn is_explicit(&self) -> bool {
        self.transaction.as_ref().is_some_and(|transaction| transaction.depth > 0)
    }

    /// Whether PostgreSQL's BEGIN has opened a transaction.
    pub(crate) fn is_in_postgres_block(&self) -> bool {
        self.transaction.as_ref().is_some_and(|open| open.depth > 0 && open.is_postgres)
    }

    /// Whether it is in ANSI mode, where nothing commits until COMMIT, and not in Teradata mode.
    pub fn is_ansi(&self) -> bool {
        self.settings.transaction_mode == SessionMode::Ansi
    }
}

/// Teradata's spellings are BT and BEGIN TRANSACTION.
fn is_postgres_begin(text: &str) -> bool {
    let words: Vec<String> =
        parser::without_comments(text).split_whitespace().map(str::to_ascii_uppercase).collect();
    words != ["BT"] && words != ["BEGIN", "TRANSACTION"]
}
