//! Failures and panics, as the package's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

pub const INTERNAL: u16 = 9904;
pub const BAD_DATA: u16 = 9907;

/// An exception that can be made without the GIL.
pub enum Failure {
    Engine(ampsim::Error),
    /// With its code.
    Other(u16, String),
    /// A wrong use of the package, which has no code.
    Interface(&'static str),
}

impl From<ampsim::Error> for Failure {
    fn from(error: ampsim::Error) -> Self {
        Self::Engine(error)
    }
}

impl Failure {
    pub fn exception<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let errors = py.import("ampsim.errors")?;
        match self {
            Self::Engine(error) => {
                let details = (error.code(), error.message(), error.hint(), error.sqlstate());
                errors.call_method1("from_code", details)
            }
            Self::Other(code, message) => errors.call_method1("from_code", (code, message)),
            Self::Interface(message) => errors.call_method1("InterfaceError", (message,)),
        }
    }

    pub fn raise(&self, py: Python) -> PyErr {
        self.exception(py).map_or_else(|error| error, PyErr::from_value)
    }
}

pub fn without_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Failure::Other(INTERNAL, format!("Internal error: {cause}.")))
    })
}

/// Does work that is too brief to be worth releasing the GIL for, or that needs it.
pub fn attached<T>(py: Python, work: impl FnOnce() -> T) -> PyResult<T> {
    without_panic(|| Ok(work())).map_err(|failure| failure.raise(py))
}

/// Does the work with the GIL released.
pub fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> PyResult<T> {
    py.detach(|| without_panic(work)).map_err(|failure| failure.raise(py))
}

/// The engine rolls a request back before a panic leaves it, so what a mutex guards stays sound.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
