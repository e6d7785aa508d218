//! Trying things on a copy of the system. The user's limits on space apply to the workload, and not
//! to a tool's own looking and building.

use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::Database;

/// A failure that another design may cure.
pub fn is_shortage(error: &Error) -> bool {
    error.is(Code::NoMoreSpool) || error.is(Code::OutOfMemory)
}

/// A failure of something that was only tried is an answer, unless the user caused it.
pub fn unless_refused<T>(tried: Result<T>) -> Result<Option<T>> {
    match tried {
        Err(error) if error.is(Code::Cancelled) => Err(error),
        tried => Ok(tried.ok()),
    }
}

/// A copy with no limit on spool, memory or permanent space.
pub fn unlimited_fork(session: &Session) -> Session {
    let mut copy = session.fork();
    lift(&mut copy);
    copy
}

/// One that also takes any statement at any time.
pub fn scratch_fork(session: &Session) -> Session {
    let mut copy = unlimited_fork(session);
    (copy.settings.strict, copy.settings.transaction_mode) = (false, amp::SessionMode::Teradata);
    copy
}

/// Gives a copy the limits and the settings of the original again.
pub fn restore(copy: &mut Session, original: &Session) {
    copy.settings = original.settings.clone();
    put_limits(copy, original.catalog().databases().filter(|it| is_limited(it)).cloned().collect());
}

pub fn without_limits<T>(copy: &mut Session, work: impl FnOnce(&mut Session) -> T) -> T {
    let spills = copy.settings.spill;
    let limited = lift(copy);
    let done = work(copy);
    copy.settings.spill = spills;
    put_limits(copy, limited);
    done
}

/// Gives the databases that had limits.
fn lift(copy: &mut Session) -> Vec<Database> {
    copy.settings.spill = true;
    let limited: Vec<Database> =
        copy.catalog().databases().filter(|database| is_limited(database)).cloned().collect();
    let mut unlimited = limited.clone();
    for database in &mut unlimited {
        (database.perm_bytes, database.spool_bytes) = (None, None);
    }
    put_limits(copy, unlimited);
    limited
}

fn is_limited(database: &Database) -> bool {
    database.perm_bytes.or(database.spool_bytes).is_some()
}

fn put_limits(copy: &mut Session, databases: Vec<Database>) {
    for database in databases {
        copy.edit_catalog(|catalog| catalog.put_database(database));
    }
}
