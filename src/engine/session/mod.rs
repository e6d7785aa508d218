//! A session: takes the text of a request, and gives back its [`Outcome`].
//!
//! A request is parsed, and each of its statements is then bound, rewritten, optimized and run in
//! turn. It succeeds or fails as a whole, and either way it is logged.

mod distribution;
mod explain;
mod macros;
mod request;
mod setup;
mod statement;
mod system;
#[cfg(test)]
mod tests;
mod transaction;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use system::{Config, System};

use crate::engine::dispatch::{Dispatcher, Scope};
use crate::engine::outcome::{Outcome, Response};
use crate::error::Result;
use crate::sql::catalog::{Catalog, DEFAULT_USER};
use crate::sql::settings::Settings;
use setup::QueryBands;
use transaction::Transaction;

/// A connection to a [`System`], with its settings, its volatile tables and its open transaction.
pub struct Session {
    pub(crate) system: System,
    pub(crate) settings: Settings,
    pub(crate) recording: Recording,
    id: u32,
    /// When it began, in microseconds since 1970.
    logon: i64,
    requests: u64,
    transaction: Option<Transaction>,
    /// The ON COMMIT DELETE ROWS tables that the transaction has written.
    emptied_on_commit: Vec<amp::TableId>,
    bands: QueryBands,
    /// DIAGNOSTIC HELPSTATS.
    suggests_statistics: bool,
    cancel: CancelHandle,
}

/// What each step's report keeps, beyond its counters.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Recording {
    pub matrix: bool,
    pub trace: bool,
    /// The outcome keeps what the optimizer was given.
    pub plans: bool,
}

/// Stops a session's running request from another thread.
#[derive(Clone, Debug, Default)]
pub struct CancelHandle(Arc<AtomicBool>);

impl CancelHandle {
    /// The running request fails at its next batch of rows, and is rolled back. Later ones are not
    /// affected.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Session {
    fn new(mut system: System) -> Self {
        system.sessions += 1;
        Self {
            settings: system.settings.clone(),
            recording: Recording::default(),
            id: system.sessions,
            logon: system.settings.clock.now(),
            requests: 0,
            transaction: None,
            emptied_on_commit: Vec::new(),
            bands: QueryBands::default(),
            suggests_statistics: false,
            cancel: CancelHandle::default(),
            system,
        }
    }

    /// Runs one request: a statement, or several that succeed or fail together.
    #[must_use = "the request may have failed"]
    pub fn execute(&mut self, sql: &str) -> Outcome {
        self.execute_using(sql, &[])
    }

    /// A handle that stays good for as long as the session does.
    pub fn cancel_handle(&self) -> CancelHandle {
        self.cancel.clone()
    }

    /// Rolls back any open transaction, drops the volatile tables, and gives back the system.
    pub fn log_off(mut self) -> System {
        self.log_on(DEFAULT_USER);
        self.system
    }

    /// A session with these settings and volatile tables on a copy of the system, to try things out
    /// on.
    pub(crate) fn fork(&self) -> Self {
        Self {
            settings: self.settings.clone(),
            cancel: self.cancel.clone(),
            ..Self::new(self.system.fork())
        }
    }

    /// A fork that refuses only what ampsim itself cannot do.
    pub(crate) fn lenient_fork(&self) -> Self {
        let mut fork = self.fork();
        fork.settings.strict = false;
        fork
    }

    /// Ends the session and starts another, as this user if there is one. Settings stay, as they do
    /// in BTEQ.
    pub(crate) fn log_on(&mut self, user: &str) {
        drop(self.request("LOGOFF", Self::end_session));
        self.system.catalog.set_user(user);
        // This one is Teradata's, and ends with the session.
        self.settings.dateform = self.system.settings.dateform;
        self.system.sessions += 1;
        (self.id, self.bands, self.suggests_statistics) =
            (self.system.sessions, QueryBands::default(), false);
        (self.logon, self.requests) = (self.settings.clock.now(), 0);
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.system.catalog
    }

    /// Runs the request once for each record, whose fields its USING clause names. All succeed or
    /// fail together.
    pub(crate) fn execute_using(&mut self, sql: &str, records: &[Vec<Option<String>>]) -> Outcome {
        self.request(sql, |session, request| session.run_text(request, sql, records))
    }

    /// Runs work that is not SQL, such as a load, as one request. `text` stands for it in the query
    /// log.
    pub(crate) fn perform(
        &mut self,
        text: &str,
        work: impl FnOnce(&mut Dispatcher) -> Result<Response>,
    ) -> Outcome {
        self.request(text, |session, request| {
            session.check_not_after_ddl()?;
            let response = work(&mut session.dispatcher(request, &[], Scope::default()))?;
            request.outcome.responses.push(response);
            Ok(())
        })
    }

    /// Runs the statements that [`catalog_script`](crate::engine::dictionary::catalog_script) gave.
    pub(crate) fn restore_catalog(&mut self, script: &[String]) -> Result<()> {
        script.iter().try_for_each(|sql| {
            let outcome = self.request(sql, |session, request| {
                request.restoring = true;
                session.run_text(request, sql, &[])?;
                session.commit(request)
            });
            outcome.into_result().map(drop)
        })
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
