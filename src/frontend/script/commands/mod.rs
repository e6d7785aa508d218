//! The one table of dot commands. Running, help and completion all read it.
//!
//! To add a command, define a [`DotCommand`] beside its handler, and list it in [`OWN`].

mod advise;
mod arguments;
mod assume;
mod bteq_help;
mod compare;
mod files;
mod generate;
mod glossary;
mod help;
mod last_request;
mod lint;
mod machine;
mod report;
mod saved;
mod sessions;
mod tables;
mod tpch;
mod trace;
mod utility;
mod workload_file;

use parser::ast::Ident;
use parser::script::{OtherCommand, bteq_commands};

pub use advise::AdviceOptions;
pub use arguments::Call;
pub use files::separator;
pub use help::{function_names, topics};
pub use lint::review_script;
pub use report::{spread, spreads};
pub use tables::{placed_rows, spread_text};
pub(super) use trace::Tracing;
pub use workload_file::WorkloadFile;

use super::Shell;
use crate::error::{Error, Result};
use crate::render::output::Place;

pub struct DotCommand {
    /// In capitals, without its dot.
    pub name: &'static str,
    /// What follows the name.
    pub usage: &'static str,
    /// Its first sentence stands for it in the list of commands.
    pub help: &'static str,
    pub example: &'static str,
    /// `None` for a command of BTEQ's, which has a grammar of its own.
    pub run: Option<fn(&mut Shell, &mut Call) -> Result<()>>,
}

const OWN: &[DotCommand] = &[
    help::HELP,
    tables::TABLES,
    tables::SKEW,
    last_request::STEPS,
    last_request::AMPS,
    trace::TRACE,
    report::REPORT,
    compare::COMPARE,
    advise::ADVISE,
    lint::LINT,
    help::SETTINGS_COMMAND,
    assume::ASSUME,
    files::LOAD,
    files::UNLOAD,
    utility::UTILITY,
    generate::GENERATE,
    tpch::TPCH,
    saved::SAVE,
    saved::OPEN,
    sessions::SWITCH,
    sessions::LOCKS,
    sessions::ABORT,
    machine::AMP,
    machine::RECONFIG,
];

pub fn all() -> impl Iterator<Item = &'static DotCommand> + Clone {
    OWN.iter().chain(bteq_help::COMMANDS)
}

pub(super) fn named(name: &Ident) -> Result<&'static DotCommand> {
    all().find(|known| name.is(known.name)).ok_or_else(|| {
        let names =
            all().map(|known| known.name).chain(bteq_commands()).map(|known| format!(".{known}"));
        let error = Error::syntax(format!("there is no command .{name}"))
            .with_hint(".HELP lists the commands.");
        error.suggesting(&format!(".{name}"), names).at(name.span)
    })
}

pub(super) fn run(shell: &mut Shell, command: &OtherCommand, place: Place) -> Result<()> {
    let found = named(&command.name)?;
    if !sessions::runs_while_waiting(found) {
        shell.check_not_waiting()?;
    }
    if shell.is_in_program && [saved::OPEN.name, sessions::SWITCH.name].contains(&found.name) {
        let refusal = Error::unsupported(format!(".{} in a program's script", found.name));
        return Err(refusal.with_hint("Let the program make another connection."));
    }
    let mut call = Call::new(found, command, place);
    shell.printer.console.working(place.text);
    match found.run {
        Some(run) => run(shell, &mut call),
        None => Err(call.expected("other arguments")),
    }
}
