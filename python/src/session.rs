//! Systems and sessions, with the commits and the record of requests that a connection adds.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ampsim::{CancelHandle, Error, Report};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};

use crate::errors::{Failure, detached, locked};
use crate::interrupt::{interruptibly, threading};
use crate::outcome::Outcome;
use crate::tools::{self, Advice, OwnedScript, Spread};
use crate::{arrow, values};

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
        user: Option<String>,
    ) -> Self {
        let mut config = ampsim::Config::default().seed(seed).strict(strict);
        config = amps.into_iter().fold(config, ampsim::Config::amps);
        config = threads.into_iter().fold(config, ampsim::Config::threads);
        config = user.into_iter().fold(config, ampsim::Config::user);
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
    #[pyo3(get)]
    number: u32,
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
            number: session.number(),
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
            let outcome = in_work(session, autocommit, |session| request(session, &text))?;
            locked(&report).record(&text, line, &outcome);
            Ok(Outcome(Arc::new(outcome)))
        })
    }
}

/// Opens a transaction before the work, or commits after it.
fn in_work<T>(
    session: &mut ampsim::Session,
    autocommit: bool,
    work: impl FnOnce(&mut ampsim::Session) -> T,
) -> Result<T, Error> {
    if !autocommit {
        session.begin_work()?;
    }
    let done = work(session);
    // In Teradata mode a request commits by itself, unless the program has sent BT.
    if autocommit && session.is_ansi() {
        session.commit_work().inspect_err(|_| _ = session.rollback_work())?;
    }
    Ok(done)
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

    /// `data` is a path, or the capsule of an Arrow stream.
    fn load(
        &self,
        py: Python,
        sending: Sending,
        table: String,
        data: &Bound<PyAny>,
        options: &Bound<PyDict>,
    ) -> PyResult<Outcome> {
        let options = tools::load_options(options)?;
        if let Ok(stream) = data.cast::<PyCapsule>() {
            let (schema, batches) = arrow::import(stream)?;
            return self.send(py, sending, move |session, _| {
                session.load_batches(&table, schema, batches, &options)
            });
        }
        let path: PathBuf = data.extract()?;
        self.send(py, sending, move |session, _| session.load_file(&table, &path, &options))
    }

    fn run_script(&self, py: Python, script: OwnedScript, autocommit: bool) -> PyResult<String> {
        self.with(py, move |session| {
            in_work(session, autocommit, |session| session.run_script(script.borrowed()))?
        })
    }

    fn advise(
        &self,
        py: Python,
        workload: Option<OwnedScript>,
        options: &Bound<PyDict>,
    ) -> PyResult<Advice> {
        let options = tools::advice_options(options)?;
        self.with(py, move |session| {
            session.advise(workload.as_ref().map(OwnedScript::borrowed), &options).map(Advice)
        })
    }

    fn findings_json(
        &self,
        py: Python,
        script: Option<OwnedScript>,
        table: Option<String>,
    ) -> PyResult<String> {
        self.with(py, move |session| {
            Ok(tools::findings_json(&match script {
                Some(script) => session.findings_in(script.borrowed())?,
                None => session.findings(table.as_deref())?,
            }))
        })
    }

    fn spread(&self, py: Python, table: String, columns: Vec<String>) -> PyResult<Spread> {
        self.with(py, move |session| session.spread(&table, &columns).map(Spread))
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
