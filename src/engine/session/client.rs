//! What a server or a program asks of a client's session, beyond its requests.

use super::Session;
use crate::engine::query_log::LoggedRequest;

impl Session {
    /// Whether its last request left a transaction open, if only by holding locks.
    pub fn is_in_transaction(&self) -> bool {
        self.transaction.is_some()
    }

    /// It also counts those whose failure a procedure has handled.
    pub(crate) fn failed_transactions(&self) -> u64 {
        self.failed_transactions
    }

    /// Its requests that succeeded, as far as the query log has the whole of their text.
    pub(crate) fn history(&self) -> Vec<LoggedRequest> {
        let mut logged = self.logged_requests();
        logged.retain(|each| {
            each.origin.session == self.id && each.error.is_none() && each.has_whole_text()
        });
        logged
    }

    /// Takes in what other sessions have committed, as a request would.
    pub(crate) fn refresh_catalog(&mut self) {
        self.catalog.refresh(&self.system.lock().catalog);
    }
}
