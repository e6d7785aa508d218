//! A session: takes the text of a request, and gives back its [`Outcome`].
//!
//! A request is parsed, and each of its statements is then bound, rewritten, optimized and run in
//! turn. It succeeds or fails as a whole, and either way it is logged.

mod cancel;
mod client;
mod describe;
mod distribution;
mod explain;
mod iterated;
mod logon;
mod macros;
mod parameters;
mod request;
mod routine;
mod setup;
mod statement;
mod system;
#[cfg(test)]
mod tests;
mod transaction;
mod waiting;
mod work;
mod zone;

use std::sync::Arc;

use parser::script::mask_passwords;

pub use cancel::CancelHandle;
pub(crate) use describe::Description;
pub(crate) use system::SystemState;
pub use system::{Config, System};
pub(crate) use waiting::OnLock;

use crate::engine::dispatch::{Dispatcher, Scope, Upkeep};
use crate::engine::outcome::{Cell, Outcome, Response};
use crate::engine::query_log::LoggedRequest;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::SessionCatalog;
use crate::sql::settings::Settings;
use setup::QueryBands;
use transaction::Transaction;

const NOT_LOGGED_ON: u32 = 0;

/// A connection to a [`System`]. Its user, default database, settings, volatile tables, rows of
/// global temporary tables and open transaction are its own.
pub struct Session {
    pub(crate) system: System,
    pub(crate) settings: Settings,
    /// What RESET returns to, but for the user's own defaults.
    pub(crate) initial_settings: Settings,
    catalog: SessionCatalog,
    pub(crate) recording: Recording,
    pub(crate) on_lock: OnLock,
    /// [`NOT_LOGGED_ON`] in a stand-in.
    id: u32,
    name: Option<Arc<str>>,
    /// When it began, in microseconds since 1970.
    logon: i64,
    requests: u64,
    transaction: Option<Transaction>,
    upkeep: Upkeep,
    bands: QueryBands,
    /// DIAGNOSTIC HELPSTATS.
    suggests_statistics: bool,
    cancel: CancelHandle,
    /// The procedures that the present request has called, which run when it has ended.
    calls: Vec<routine::Invocation>,
    /// The requests that are being sent are a procedure's.
    is_in_call: bool,
    /// How many of its transactions a failure has rolled back.
    failed_transactions: u64,
}

/// What each step's report keeps, beyond its counters.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Recording {
    pub matrix: bool,
    pub trace: bool,
    /// The outcome keeps what the optimizer was given.
    pub plans: bool,
}

impl Session {
    fn new(system: System) -> Self {
        let mut state = system.lock();
        state.sessions += 1;
        let (id, catalog) = (state.sessions, SessionCatalog::new(&state.catalog));
        drop(state);
        let mut session = Self::numbered(id, catalog, system);
        session.settings = session.logon_settings();
        session
    }

    fn numbered(id: u32, catalog: SessionCatalog, system: System) -> Self {
        Self {
            settings: system.settings().clone(),
            initial_settings: system.settings().clone(),
            catalog,
            recording: Recording::default(),
            on_lock: OnLock::default(),
            id,
            name: None,
            logon: system.settings().clock.now(),
            requests: 0,
            transaction: None,
            upkeep: Upkeep::default(),
            bands: QueryBands::default(),
            suggests_statistics: false,
            cancel: CancelHandle::default(),
            calls: Vec::new(),
            is_in_call: false,
            failed_transactions: 0,
            system,
        }
    }

    /// Runs one request: a statement, or several that succeed or fail together.
    #[must_use = "the request may have failed"]
    pub fn execute(&mut self, sql: &str) -> Outcome {
        self.execute_using(sql, &[])
    }

    /// Runs one request, with a value for each `?` in it, in the order of the text.
    ///
    /// A value is never read as SQL, and gives the plan and counts of its literal. Decimals, dates
    /// and times go as text, which is read as the type that its place needs. A comparison neither
    /// cuts nor rounds a value. If the request has a USING clause, the values are its fields.
    ///
    /// ```
    /// use ampsim::{Cell, Config, System};
    ///
    /// let mut session = System::new(Config::default().amps(4))?.session();
    /// let create = "CREATE TABLE part (id INTEGER, name VARCHAR(20), price DECIMAL(8,2))";
    /// session.execute(create).into_result()?;
    /// let part = [7.into(), "O'Ring".into(), "12.50".into()];
    /// session.execute_with("INSERT INTO part VALUES (?, ?, ?)", &part).into_result()?;
    ///
    /// let query = "SELECT name, price + ? FROM part WHERE id = ?";
    /// let outcome = session.execute_with(query, &["0.05".into(), 7.into()]).into_result()?;
    /// assert_eq!(outcome.rows().next(), Some(vec![Cell::from("O'Ring"), Cell::from("12.55")]));
    /// assert_eq!(outcome.amps(), 1);
    /// # Ok::<(), ampsim::Error>(())
    /// ```
    #[must_use = "the request may have failed"]
    pub fn execute_with(&mut self, sql: &str, values: &[Cell]) -> Outcome {
        self.execute_using(sql, &[values.to_vec()])
    }

    /// A handle that stays good for as long as the session does.
    pub fn cancel_handle(&self) -> CancelHandle {
        self.cancel.clone()
    }

    /// What `SELECT SESSION` gives.
    pub fn number(&self) -> u32 {
        self.id
    }

    pub(crate) fn name(&self) -> Option<&Arc<str>> {
        self.name.as_ref()
    }

    /// What its outcomes, and others that wait for it, call it.
    pub(crate) fn set_name(&mut self, name: Arc<str>) {
        self.system.lock().runtime.locks.set_name(self.id, Some(Arc::clone(&name)));
        self.name = Some(name);
    }

    /// Whether another session's locks could hold up its next request.
    pub(crate) fn may_wait(&self) -> bool {
        self.system.lock().runtime.locks.is_contended(self.id)
    }

    /// Takes the place of the named session while that is away on another thread. It must run
    /// nothing.
    pub(crate) fn stand_in(&self, name: &Arc<str>) -> Self {
        let mut stand_in = Self::numbered(NOT_LOGGED_ON, self.catalog.clone(), self.system.clone());
        (stand_in.name, stand_in.settings) = (Some(Arc::clone(name)), self.settings.clone());
        stand_in
    }

    /// Rolls back any open transaction, drops the volatile tables, and gives back the system.
    pub fn log_off(self) -> System {
        self.system.clone()
    }

    /// A session with these settings and volatile tables on a copy of the system, to try things out
    /// on. Any open transaction counts as committed there.
    pub(crate) fn fork(&self) -> Self {
        let state = self.system.take_turn(self.id).fork();
        self.fork_on(state)
    }

    fn fork_on(&self, state: SystemState) -> Self {
        let mut fork = self.system.like(state).session();
        (fork.settings, fork.initial_settings) =
            (self.settings.clone(), self.initial_settings.clone());
        (fork.catalog, fork.cancel) = (self.catalog.clone(), self.cancel.clone());
        fork.edit_catalog(|_| ());
        fork
    }

    /// A session like this one on an independent copy of the system, which is in memory and has an
    /// empty query log. The two share their blocks until either changes them, so it is cheap at any
    /// size. Fails while a transaction has changes that may yet be undone.
    pub fn copy(&mut self) -> Result<Self, Error> {
        self.refresh_catalog();
        let turn = self.system.take_turn(self.id);
        if self.has_uncommitted_changes(&turn) || turn.runtime.locks.has_writer() {
            let message = "A system cannot be copied while a transaction has changed it.";
            return Err(Error::new(Code::Locked, message).with_hint("Commit or roll back first."));
        }
        let state = turn.fork();
        drop(turn);
        let mut copy = self.fork_on(state);
        copy.cancel = CancelHandle::default();
        Ok(copy)
    }

    /// The system that it is logged on to.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// Changes the catalog outside any request, and for good. It is for forks.
    pub(crate) fn edit_catalog<T>(&mut self, edit: impl FnOnce(&mut SessionCatalog) -> T) -> T {
        let committed = &mut self.system.lock().catalog;
        self.catalog.refresh(committed);
        let edited = edit(&mut self.catalog);
        self.catalog.commit(committed);
        committed.reserve_ids_of(&self.catalog);
        edited
    }

    /// A fork that refuses only what ampsim itself cannot do.
    pub(crate) fn lenient_fork(&self) -> Self {
        let mut fork = self.fork();
        fork.settings.strict = false;
        fork
    }

    /// As it was at the end of the last request.
    pub(crate) fn catalog(&self) -> &SessionCatalog {
        &self.catalog
    }

    #[cfg(test)]
    pub(crate) fn plan_cache(&self) -> &crate::engine::plan_cache::PlanCache {
        &self.upkeep.plans
    }

    pub(crate) fn logged_requests(&self) -> Vec<LoggedRequest> {
        self.system.lock().runtime.log.copy()
    }

    /// Runs the request once for each record, whose fields its USING clause names. All succeed or
    /// fail together. With no USING clause, one record holds the values of the `?` markers.
    pub(crate) fn execute_using(&mut self, sql: &str, records: &[Vec<Cell>]) -> Outcome {
        let sql = &*mask_passwords(sql);
        let outcome = self.request(sql, |session, request| {
            session.calls.clear();
            session.run_text(request, sql, records)?;
            session.check_calls_are_alone(request, records.len())
        });
        self.run_calls(sql, outcome)
    }

    /// Runs work that is not SQL, such as a load, as one request. `text` stands for it in the query
    /// log. It cannot be done twice, so it fails if it meets a lock.
    pub(crate) fn perform(
        &mut self,
        text: &str,
        work: impl FnOnce(&mut Dispatcher) -> Result<Response>,
    ) -> Outcome {
        let mut work = Some(work);
        self.request(text, |session, request| {
            request.runs_once = true;
            let work = work.take().ok_or_else(|| Error::internal("a command has run twice"))?;
            session.check_not_after_ddl()?;
            let earlier_edits = session.catalog.uncommitted().len();
            let mut dispatcher = session.dispatcher(request, &[], Scope::default());
            let response = work(&mut dispatcher)?;
            dispatcher.lock_edits(earlier_edits, false)?;
            request.outcome.responses.push(response);
            Ok(())
        })
    }

    /// Runs a definition that a file of format version 1 kept.
    pub(crate) fn restore(&mut self, sql: &str) -> Result<()> {
        let sql = &*mask_passwords(sql);
        let outcome = self.request(sql, |session, request| {
            request.restoring = true;
            let parsed = parser::stored::parse_request(sql)?;
            session.run_parsed(request, &parsed, sql, request::Values::Records(&[]))?;
            session.commit(request)
        });
        outcome.into_result().map(drop)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // With no other handle, the whole system is about to go.
        if self.system.is_shared() && self.id != NOT_LOGGED_ON {
            drop(self.request("LOGOFF", Self::end_session));
        } else {
            self.save_logged_errors();
        }
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session")
            .field("id", &self.id)
            .field("system", &self.system)
            .finish_non_exhaustive()
    }
}
