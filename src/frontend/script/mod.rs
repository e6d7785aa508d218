//! Runs scripts of SQL requests and dot commands in a session, as BTEQ does.
//!
//! The prompt, `run`, the demos and the set-up of experiments all go through one [`Shell`].

mod bteq;
pub mod commands;
mod flow;
mod help_statistics;
mod import;
mod job;
mod pipe;
mod repeat;
mod rules;
mod sessions;
mod shell;
mod source;
mod status;
mod survey;
mod utility;
mod variables;

pub use job::follow as follow_job;
pub use shell::{Request, Shell};
pub use source::Source;
pub use status::{FAILED, WRONG_CALL};
pub use survey::survey;
pub use utility::{Utility, check_is_bteq};
pub use variables::define_variables;

use crate::engine::session::Session;
use crate::render::output::Failure;

/// The first failure of a script that is run quietly. The fuzzer's way in.
#[doc(hidden)]
pub fn first_failure(session: &mut Session, script: &str) -> Option<crate::Error> {
    run_quietly(session, &Source::new("script", script)).err().map(|failure| failure.error)
}

/// Runs a script and shows nothing. Returns each of its requests with its outcome, or its first
/// failure.
pub fn run_quietly(session: &mut Session, source: &Source) -> Result<Vec<Request>, Failure> {
    let mut shell = Shell::quiet(session);
    shell.keeps_requests = true;
    shell.run_script(source);
    shell.printer.end_export()?;
    shell.status.first_failure.map_or(Ok(shell.requests), Err)
}
