//! Systems and sessions, with the commits and the record of requests that a connection adds.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ampsim::{CancelHandle, Error, Report};
use pyo3::intern;
use pyo3::prelude::*;

use crate::errors::{Failure, detached, locked};
use crate::interrupt::{interruptibly, threading};
use crate::outcome::Outcome;
use crate::values;

#[pyclass(frozen, module = "ampsim._native")]
pub struct Config(ampsim::Config);

#[pymethods]
impl Config {
    #[new]
    fn new(
        amps: Option<usize>,
        threads: Option<usize>,
        seed: u64,
        profile: Option<String>,
        strict: bool,
        settings: Vec<(String, String)>,
    ) -> Self {
        let mut config = ampsim::Config::default().seed(seed).strict(strict);
        config = amps.into_iter().fold(config, ampsim::Config::amps);
        config = threads.into_iter().fold(config, ampsim::Config::threads);
        config = profile.into_iter().fold(config, ampsim::Config::profile);
        Self(settings.into_iter().fold(config, |config, (name, value)| config.set(name, value)))
    }
}

/// What only the process that made it may touch. A forked child has none of the threads that it
/// counts on, and shares its files with the parent.
struct ProcessBound<T> {
    value: Option<Arc<Mutex<Option<T>>>>,
    process: u32,
}

const CLOSED: Failure = Failure::Interface("The connection is closed.");

impl<T> ProcessBound<T> {
    fn new(value: T) -> Self {
        Self { value: Some(Arc::new(Mutex::new(Some(value)))), process: std::process::id() }
    }

    fn get(&self) -> Result<Arc<Mutex<Option<T>>>, Failure> {
        const FORKED: &str = "A connection cannot be used in a forked process. Connect there.";
        let value = self.value.clone().filter(|_| self.process == std::process::id());
        value.ok_or(Failure::Interface(FORKED))
    }

    fn close(&self) {
        self.get().iter().for_each(|value| drop(locked(value).take()));
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.value.take());
        }
    }
}

#[pyclass(frozen, module = "ampsim._native")]
pub struct System {
    system: ProcessBound<ampsim::System>,
    report: Arc<Mutex<Report>>,
}

impl System {
    fn of(system: ampsim::System) -> Self {
        Self { system: ProcessBound::new(system), report: Arc::default() }
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&ampsim::System) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let system = locked(&*self.system.get()?).clone().ok_or(CLOSED)?;
        Ok(work(&system)?)
    }
}

#[pymethods]
impl System {
    #[new]
    fn new(py: Python, config: &Config, path: Option<PathBuf>, read_only: bool) -> PyResult<Self> {
        let config = config.0.clone();
        detached(py, || {
            Ok(Self::of(match path {
                Some(path) if read_only => ampsim::System::open_read_only(path, config)?,
                Some(path) => ampsim::System::open(path, config)?,
                None => ampsim::System::new(config)?,
            }))
        })
    }

    fn amps(&self, py: Python) -> PyResult<usize> {
        detached(py, || self.with(|system| Ok(system.amps())))
    }

    fn session(&self, py: Python, config: &Config) -> PyResult<Session> {
        let session = detached(py, || self.with(|system| system.session_with(&config.0)))?;
        Ok(Session::new(session, self))
    }

    fn close(&self, py: Python) -> PyResult<()> {
        detached(py, || {
            self.system.close();
            Ok(())
        })
    }
}

#[pyclass(frozen, module = "ampsim._native")]
pub struct Session {
    session: ProcessBound<ampsim::Session>,
    cancel: CancelHandle,
    /// Of all the system's sessions.
    report: Arc<Mutex<Report>>,
    /// Kept here, so that asking never waits for a request.
    is_in_transaction: Arc<AtomicBool>,
}

/// How a request is sent: its text, the program's line, and whether it commits by itself.
type Sending = (String, usize, bool);

impl Session {
    fn new(session: ampsim::Session, system: &System) -> Self {
        Self {
            cancel: session.cancel_handle(),
            session: ProcessBound::new(session),
            report: Arc::clone(&system.report),
            is_in_transaction: Arc::default(),
        }
    }

    fn with<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&mut ampsim::Session) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let session = self.session.get().map_err(|failure| failure.raise(py))?;
        let is_in_transaction = Arc::clone(&self.is_in_transaction);
        let threads: usize = threading(py)?.call_method0(intern!(py, "active_count"))?.extract()?;
        let job = move || {
            let mut session = locked(&session);
            let session = session.as_mut().ok_or(CLOSED)?;
            // With no other thread, nothing could end the transaction that holds the lock.
            session.set_waits_for_locks(threads > 1);
            let result = work(session);
            is_in_transaction.store(session.is_in_transaction(), Relaxed);
            Ok(result?)
        };
        interruptibly(py, || self.cancel.cancel(), job)
    }

    fn send(
        &self,
        py: Python,
        (text, line, autocommit): Sending,
        request: impl FnOnce(&mut ampsim::Session, &str) -> ampsim::Outcome + Send + 'static,
    ) -> PyResult<Outcome> {
        let report = Arc::clone(&self.report);
        self.with(py, move |session| {
            if !autocommit {
                session.begin_work()?;
            }
            let outcome = request(session, &text);
            locked(&report).record(&text, line, &outcome);
            if autocommit {
                commit_in_ansi_mode(session)?;
            }
            Ok(Outcome(Arc::new(outcome)))
        })
    }
}

/// In Teradata mode a request commits by itself, unless the program has sent BT.
fn commit_in_ansi_mode(session: &mut ampsim::Session) -> Result<(), Error> {
    if !session.is_ansi() {
        return Ok(());
    }
    session.commit_work().inspect_err(|_| _ = session.rollback_work())
}

#[pymethods]
impl Session {
    fn execute(
        &self,
        py: Python,
        sending: Sending,
        values: Option<&Bound<PyAny>>,
    ) -> PyResult<Outcome> {
        let values = values.map(values::record).transpose()?;
        self.send(py, sending, move |session, sql| match values {
            Some(values) => session.execute_with(sql, &values),
            None => session.execute(sql),
        })
    }

    fn execute_many(
        &self,
        py: Python,
        sending: Sending,
        records: &Bound<PyAny>,
    ) -> PyResult<Outcome> {
        let record = |values: PyResult<Bound<PyAny>>| {
            py.check_signals()?;
            values::record(&values?)
        };
        let records: Vec<_> = records.try_iter()?.map(record).collect::<PyResult<_>>()?;
        self.send(py, sending, move |session, sql| session.execute_many(sql, &records))
    }

    fn returned_parameters(&self, py: Python, procedure: String) -> PyResult<Vec<bool>> {
        self.with(py, move |session| session.returned_parameters(&procedure))
    }

    fn commit(&self, py: Python) -> PyResult<()> {
        self.with(py, ampsim::Session::commit_work)
    }

    fn rollback(&self, py: Python) -> PyResult<()> {
        self.with(py, ampsim::Session::rollback_work)
    }

    #[getter]
    fn in_transaction(&self) -> bool {
        self.is_in_transaction.load(Relaxed)
    }

    fn cancel(&self) {
        if self.session.get().is_ok() {
            self.cancel.cancel();
        }
    }

    fn copy(&self, py: Python) -> PyResult<(System, Session)> {
        let copy = self.with(py, ampsim::Session::copy)?;
        let system = System::of(copy.system().clone());
        let session = Self::new(copy, &system);
        Ok((system, session))
    }

    fn write_report(&self, py: Python, path: PathBuf, title: String) -> PyResult<()> {
        let report = Arc::clone(&self.report);
        self.with(py, move |session| locked(&report).write(&path, &title, session))
    }

    fn close(&self, py: Python) -> PyResult<()> {
        self.cancel();
        detached(py, || {
            self.session.close();
            self.is_in_transaction.store(false, Relaxed);
            Ok(())
        })
    }
}
