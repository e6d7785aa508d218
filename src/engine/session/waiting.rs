//! Waiting for a lock. Work that meets one is undone, waits with the machine released, and starts
//! again. Only its last try is counted.

use std::sync::Arc;

use super::Session;
use super::request::Request;
use crate::engine::locks::{Refusal, Verdict};
use crate::engine::outcome::Wait;
use crate::error::{Code, Error, Result};

/// What a session does when it meets a lock.
#[derive(Clone, Default)]
pub(crate) enum OnLock {
    /// Its thread sleeps until the wait is over.
    #[default]
    Block,
    /// The request fails, as with NOWAIT. The holder runs on the same thread, and so would never
    /// let go.
    Fail,
    /// It calls this, which returns when the session is to look whether its wait is over.
    Yield(Arc<dyn Fn(&Wait) + Send + Sync>),
}

impl Session {
    pub(super) fn until_unblocked(
        &mut self,
        request: &mut Request,
        work: &mut dyn FnMut(&mut Self, &mut Request) -> Result<()>,
    ) -> Result<()> {
        if !request.state.runtime.locks.is_contended(self.id) {
            return work(self, request);
        }
        let earlier_locks = request.state.runtime.locks.taken_by_request(self.id);
        loop {
            let (start, reported) = (self.mark(request), request.outcome.mark());
            let result = work(self, request);
            let Some(refusal) = request.state.runtime.locks.take_refusal() else { return result };
            self.return_to(request, start);
            request.outcome.return_to(reported);
            self.wait(request, refusal, earlier_locks)?;
        }
    }

    fn wait(
        &mut self,
        request: &mut Request,
        refusal: Refusal,
        earlier_locks: usize,
    ) -> Result<()> {
        let (Refusal { lock, nowait }, locks) = (refusal, &mut request.state.runtime.locks);
        let blockers = locks.blockers(self.id, &lock);
        let wait = Wait {
            lock: lock.to_string(),
            sessions: blockers.into_iter().map(|session| locks.name_of(session)).collect(),
        };
        if nowait || request.runs_once || matches!(self.on_lock, OnLock::Fail) {
            return Err(refused(&wait, nowait));
        }
        locks.release_later_than(self.id, &lock, earlier_locks);
        locks.enqueue(self.id, self.transaction_number(), lock);
        let verdict = self.await_verdict(request, &wait);
        self.catalog.refresh(&request.state.catalog);
        let hint = format!("It waited {wait}.");
        request.outcome.waits.push(wait);
        match verdict {
            Some(Verdict::Granted) => Ok(()),
            Some(Verdict::Deadlocked) => {
                Err(Error::from(Code::Deadlock).with_hint(hint + " Run the transaction again."))
            }
            None => Err(Error::from(Code::Cancelled).with_hint(hint)),
        }
    }

    /// `None` if the request is cancelled first.
    fn await_verdict(&mut self, request: &mut Request, wait: &Wait) -> Option<Verdict> {
        self.cancel.unparks(std::thread::current());
        loop {
            let locks = &mut request.state.runtime.locks;
            if let Some(verdict) = locks.take_verdict(self.id) {
                return Some(verdict);
            }
            if self.cancel.is_cancelled() {
                locks.withdraw(self.id);
                return None;
            }
            request.state.release_during(|| match &self.on_lock {
                OnLock::Yield(pause) => pause(wait),
                _ => std::thread::park(),
            });
        }
    }
}

fn refused(wait: &Wait, nowait: bool) -> Error {
    let hint = format!("It would have waited {wait}.");
    if nowait {
        let message = "Object already locked and NOWAIT. Transaction Aborted.";
        return Error::new(Code::Locked, message).with_hint(hint);
    }
    Error::from(Code::Locked)
        .with_hint(hint + " A command, a .REPEAT or a program's only thread does not wait.")
}
