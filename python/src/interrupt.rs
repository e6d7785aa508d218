//! Lets Ctrl-C cancel a request.
//!
//! Python runs signal handlers only on its main thread, and only when that thread asks. So the main
//! thread hands its requests to a worker and keeps asking. Any other thread runs its own.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::errors::{Failure, INTERNAL, detached, locked, without_panic};

const POLL: Duration = Duration::from_millis(20);
/// That of a main thread on Linux.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;

struct Worker {
    jobs: Sender<Job>,
    /// A forked child has no such thread.
    process: u32,
}

/// It is taken out while it works, so a signal handler that sends a request gets another.
static IDLE_WORKER: Mutex<Option<Worker>> = Mutex::new(None);

impl Worker {
    fn take() -> std::io::Result<Self> {
        let process = std::process::id();
        match locked(&IDLE_WORKER).take() {
            Some(worker) if worker.process == process => return Ok(worker),
            inherited => std::mem::forget(inherited),
        }
        let (jobs, queue) = mpsc::channel::<Job>();
        let thread = std::thread::Builder::new().name("ampsim-request".into());
        thread.stack_size(STACK_BYTES).spawn(move || queue.into_iter().for_each(|job| job()))?;
        Ok(Self { jobs, process })
    }
}

pub fn threading(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("threading").map(Bound::unbind))?.bind(py))
}

fn is_main_thread(py: Python) -> PyResult<bool> {
    let threading = threading(py)?;
    let main = threading.call_method0(intern!(py, "main_thread"))?.getattr(intern!(py, "ident"))?;
    main.eq(threading.call_method0(intern!(py, "get_ident"))?)
}

/// Does the work with the GIL released. If a signal's handler raises, the work is cancelled, and
/// the exception goes on once it has stopped.
pub fn interruptibly<T: Send + 'static>(
    py: Python,
    cancel: impl Fn() + Sync,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    if !is_main_thread(py)? {
        return detached(py, work);
    }
    let worker = Worker::take()?;
    let (answer, mut answers) = mpsc::sync_channel(1);
    _ = worker.jobs.send(Box::new(move || _ = answer.send(without_panic(work))));
    let mut interruption = None;
    let result = loop {
        let answers = &mut answers;
        match py.detach(move || answers.recv_timeout(POLL)) {
            Ok(result) => break result,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                let message = "Internal error: the request's thread has ended.";
                return Err(Failure::Other(INTERNAL, message.into()).raise(py));
            }
        }
        interruption = interruption.or(py.check_signals().err());
        // A request that has not yet begun forgets that it was cancelled, so this is repeated.
        if interruption.is_some() {
            cancel();
        }
    };
    *locked(&IDLE_WORKER) = Some(worker);
    match interruption {
        Some(interruption) => Err(interruption),
        None => result.map_err(|failure| failure.raise(py)),
    }
}
