//! `ampsim._native`: the public Rust API, as the Python package calls it.
//!
//! Nothing here waits while it holds the GIL, and a panic becomes an `InternalError`. What PEP 249
//! asks for is in the package itself, and `_native.pyi` describes this module.

mod arrow;
mod errors;
mod interrupt;
mod outcome;
mod session;
mod tools;
mod values;

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyfunction]
fn run_command_line(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
    errors::detached(py, || {
        let status = ampsim::run_command_line(arguments);
        // Only a Rust `main` does this by itself.
        _ = std::io::stdout().flush();
        Ok(status)
    })
}

#[pyfunction]
fn quote_identifier(name: &str) -> String {
    ampsim::quote_identifier(name).into_owned()
}

#[pyfunction]
fn mask_passwords(text: &str) -> String {
    ampsim::mask_passwords(text).into_owned()
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<session::Config>()?;
    module.add_class::<session::System>()?;
    module.add_class::<session::Session>()?;
    module.add_class::<outcome::Outcome>()?;
    module.add_class::<outcome::Response>()?;
    module.add_class::<tools::Advice>()?;
    module.add_class::<tools::Spread>()?;
    module.add_function(wrap_pyfunction!(quote_identifier, module)?)?;
    module.add_function(wrap_pyfunction!(mask_passwords, module)?)?;
    module.add_function(wrap_pyfunction!(run_command_line, module)?)
}
