//! Scripts for a program: SQL and dot commands, with what they would print as text.

use std::path::Path;
use std::sync::atomic::Ordering;

use super::located;
use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::frontend::script::{Shell, Source};
use crate::render::output::{Console, Options, Printer};

/// Requests that each end in a semicolon, and dot commands.
#[derive(Clone, Copy, Debug)]
pub enum Script<'a> {
    /// The script itself.
    Text(&'a str),
    /// Its file. Files that it names are also looked for in the same folder.
    File(&'a Path),
}

impl Script<'_> {
    pub(super) fn source(self) -> Result<Source> {
        match self {
            Self::Text(text) => Ok(Source::new("the script", text)),
            Self::File(path) => Source::read(path, encoding_rs::UTF_8),
        }
    }
}

impl Session {
    /// Runs a script as `ampsim run --bail` does, and gives what that would print. It stops at the
    /// first failure, and what ran before stays done. `.OPEN` and `.SWITCH` are refused.
    pub fn run_script(&mut self, script: Script) -> Result<String, Error> {
        let source = script.source()?;
        self.in_shell(|shell| {
            shell.run_script(&source);
            shell.printer.end_export()?;
            if let Some(failure) = shell.status.first_failure.take() {
                return Err(located(failure));
            }
            match shell.status.exit_status() {
                0 => Ok(shell.printer.console.take_captured()),
                status => {
                    let message = format!("The script ended with the status {status}.");
                    Err(Error::new(Code::UserAbort, message))
                }
            }
        })
    }

    /// For work of many requests, all of which one cancellation stops.
    pub(super) fn in_shell<T>(&mut self, work: impl FnOnce(&mut Shell) -> Result<T>) -> Result<T> {
        self.refresh_catalog();
        let (interrupted, recording) = (self.cancel_handle().watch(), self.recording);
        let mut shell = Shell::new(self, Printer::new(Options::default(), Console::captured()));
        (shell.status.bail, shell.is_in_program, shell.interrupted) = (true, true, interrupted);
        let result = work(&mut shell);
        shell.session.recording = recording;
        if shell.interrupted.load(Ordering::Relaxed) { Err(Code::Cancelled.into()) } else { result }
    }
}
