//! Transactions as a driver controls them: the same three calls in either transaction mode.

use super::{OnLock, Session};
use crate::error::{Code, Error};

impl Session {
    /// Opens a transaction, unless one is open or the session is in ANSI mode, where every request
    /// is in one. Under `strict` this is BT, after which DDL must be the last statement.
    pub fn begin_work(&mut self) -> Result<(), Error> {
        if self.is_ansi() || self.is_explicit() {
            return Ok(());
        }
        self.control(if self.settings.strict { "BT" } else { "BEGIN" })
    }

    /// Commits any open transaction, however many BTs it has had.
    pub fn commit_work(&mut self) -> Result<(), Error> {
        if self.is_ansi() && self.is_in_transaction() {
            return self.control("COMMIT");
        }
        while self.is_explicit() {
            self.control("ET")?;
        }
        Ok(())
    }

    /// Rolls back any open transaction.
    pub fn rollback_work(&mut self) -> Result<(), Error> {
        if !self.is_in_transaction() {
            return Ok(());
        }
        // In its own mode, Teradata has no rollback that does not report a failure.
        let is_abort = self.settings.strict && !self.is_ansi();
        match self.control(if is_abort { "ABORT" } else { "ROLLBACK" }) {
            Err(error) if error.is(Code::UserAbort) => Ok(()),
            other => other,
        }
    }

    /// Whether a request that meets another session's lock waits for it, as it does at first, or
    /// fails with 7423. A program whose sessions share one thread would wait for ever.
    pub fn set_waits_for_locks(&mut self, waits: bool) {
        self.on_lock = if waits { OnLock::Block } else { OnLock::Fail };
    }

    fn control(&mut self, sql: &str) -> Result<(), Error> {
        self.execute(sql).into_result().map(drop).map_err(Error::unplaced)
    }
}
