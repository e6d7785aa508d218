//! The lock manager: what each transaction holds, who waits, and who is served next.
//!
//! Requests are served in order of arrival: a lock must suit those that are held and those that are
//! waited for. Nothing here blocks a thread. The session does that, with the machine released.

mod deadlock;
mod held;
mod lock;
mod queue;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use lock::{Lock, RowRange};
pub use queue::{Verdict, Waiter};

use held::HeldLocks;

#[derive(Default)]
pub struct Locks {
    /// By session. One that holds nothing is absent.
    holders: BTreeMap<u32, HeldLocks>,
    /// In order of arrival.
    queue: Vec<Waiter>,
    /// The sessions whose wait is over but which have not yet gone on, in the order decided.
    woken: Vec<(u32, Verdict)>,
    /// The lock that the running request could not have.
    refused: Option<Refusal>,
    /// Of the sessions that have names.
    names: BTreeMap<u32, Arc<str>>,
}

pub struct Refusal {
    pub lock: Lock,
    pub nowait: bool,
}

/// One line of a listing: a lock, or several on one table's row hashes.
pub struct LockLine {
    pub session: Arc<str>,
    pub lock: Lock,
    pub count: usize,
    /// Empty if the lock is held.
    pub waits_for: Vec<Arc<str>>,
}

impl Locks {
    /// Whether any other session holds a lock or waits for one.
    pub fn is_contended(&self, session: u32) -> bool {
        !self.queue.is_empty() || self.holders.keys().any(|holder| *holder != session)
    }

    /// Whether any open transaction may have changed what other sessions can reach.
    pub fn has_writer(&self) -> bool {
        let mut held = self.holders.values().flat_map(HeldLocks::summary);
        held.any(|(lock, _)| lock.severity >= crate::sql::locks::Severity::Write)
    }

    pub fn holds_any(&self, session: u32) -> bool {
        self.holders.contains_key(&session)
    }

    pub fn holds(&self, session: u32, lock: &Lock) -> bool {
        self.holders.get(&session).is_some_and(|held| held.covers(lock))
    }

    /// Whether the session could have the lock now. If not, that is kept for
    /// [`Locks::take_refusal`].
    pub fn admits(&mut self, session: u32, lock: &Lock, nowait: bool) -> bool {
        let is_free = !self.is_contended(session)
            || self.holds(session, lock)
            || self.blockers(session, lock).is_empty();
        if !is_free {
            self.refused.get_or_insert_with(|| Refusal { lock: lock.clone(), nowait });
        }
        is_free
    }

    /// Gives the session a lock that it has been admitted to.
    pub fn grant(&mut self, session: u32, lock: Lock) {
        self.holders.entry(session).or_default().add(lock);
    }

    pub fn take_refusal(&mut self) -> Option<Refusal> {
        self.refused.take()
    }

    /// Starts a request's count of the locks that it takes.
    pub fn begin_request(&mut self, session: u32) {
        self.refused = None;
        self.holders.get_mut(&session).into_iter().for_each(HeldLocks::begin_request);
    }

    pub fn taken_by_request(&self, session: u32) -> usize {
        self.holders.get(&session).map_or(0, HeldLocks::taken_by_request)
    }

    /// For work that has been undone, and had taken all but the first `kept` of its request's
    /// locks: gives up those that sort after the one that it must wait for. Requests thus wait as
    /// if they had taken their locks in one order, and two alone never deadlock.
    pub fn release_later_than(&mut self, session: u32, wanted: &Lock, kept: usize) {
        if let Some(held) = self.holders.get_mut(&session) {
            held.release_later_than(wanted, kept);
        }
        self.holders.retain(|_, held| !held.is_empty());
        self.serve_queue();
    }

    pub fn release_all(&mut self, session: u32) {
        if self.holders.remove(&session).is_some() {
            self.serve_queue();
        }
    }

    pub fn set_name(&mut self, session: u32, name: Option<Arc<str>>) {
        match name {
            Some(name) => self.names.insert(session, name),
            None => self.names.remove(&session),
        };
    }

    /// Its name, or else its number.
    pub fn name_of(&self, session: u32) -> Arc<str> {
        self.names.get(&session).cloned().unwrap_or_else(|| session.to_string().into())
    }

    /// The locks that are held, by session, and then the queue.
    pub fn listing(&self) -> Vec<LockLine> {
        let mut lines: Vec<LockLine> = Vec::new();
        for (session, held) in &self.holders {
            let session = self.name_of(*session);
            lines.extend(held.summary().into_iter().map(|(lock, count)| LockLine {
                session: Arc::clone(&session),
                lock,
                count,
                waits_for: Vec::new(),
            }));
        }
        lines.extend(self.queue.iter().map(|waiter| LockLine {
            session: self.name_of(waiter.session),
            lock: waiter.lock.clone(),
            count: 1,
            waits_for: self.awaited_by(waiter).map(|other| self.name_of(other)).collect(),
        }));
        lines
    }

    fn holders_against<'a>(&'a self, session: u32, lock: &'a Lock) -> impl Iterator<Item = u32> {
        let others = self.holders.iter().filter(move |(holder, _)| **holder != session);
        others.filter(|(_, held)| held.conflicts_with(lock)).map(|(holder, _)| *holder)
    }
}
