//! Stopping a request from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::Thread;

use crate::engine::saved::locked;

/// Stops a session's running request from another thread.
#[derive(Clone, Debug, Default)]
pub struct CancelHandle {
    pub(super) flag: Arc<AtomicBool>,
    /// The same, but no request clears it.
    lasting: Arc<AtomicBool>,
    /// The one on which the session last waited for a lock.
    thread: Arc<Mutex<Option<Thread>>>,
}

impl CancelHandle {
    /// The running request fails at its next batch of rows, or at once if it waits for a lock, and
    /// is rolled back. Later ones are not affected.
    pub fn cancel(&self) {
        self.lasting.store(true, Ordering::Relaxed);
        self.flag.store(true, Ordering::Relaxed);
        locked(&self.thread).iter().for_each(Thread::unpark);
    }

    /// A flag that is clear until the next cancellation, for work of many requests.
    pub(crate) fn watch(&self) -> Arc<AtomicBool> {
        self.lasting.store(false, Ordering::Relaxed);
        Arc::clone(&self.lasting)
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    pub(super) fn unparks(&self, thread: Thread) {
        *locked(&self.thread) = Some(thread);
    }
}
