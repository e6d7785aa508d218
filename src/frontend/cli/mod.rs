//! The command line. A subcommand is a variant of [`Command`], whose arguments and work have a file
//! of their own.

mod advise;
mod bench;
mod common;
mod demo;
mod experiment;
mod explain;
mod run;
mod serve;
mod triage;

use std::ffi::OsString;
use std::io::Write;

use clap::{CommandFactory, Parser, Subcommand};

pub use common::Common;

use crate::frontend::STACK_BYTES;
use crate::frontend::script::{WRONG_CALL, define_variables};
use crate::render::output::{Console, Failure, Options, Printer};

/// The exit status. An `Err` is a wrong call, such as a bad flag or a missing file, found before
/// anything ran.
pub type Exit = Result<u8, Failure>;

/// A Teradata-style shared-nothing SQL simulator that counts every block access and message.
///
/// With no command, it opens a prompt, or runs piped input as a script.
#[derive(Debug, Parser)]
#[command(name = "ampsim", version, after_help = "Start with: ampsim demo")]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    common: Common,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Take a short tour; it needs no files
    Demo(demo::Arguments),
    /// Run SQL or BTEQ scripts in one session
    Run(run::Arguments),
    /// Let PostgreSQL clients connect and run ampsim's SQL
    Serve(serve::Arguments),
    /// Read EXPLAIN text from Teradata or ampsim as a table, or compare two plans
    Explain(explain::Arguments),
    /// Fold a query log by the shapes of its requests, and rank them
    Triage(triage::Arguments),
    /// Try other indexes, partitioning and statistics for a workload, and prove the best
    Advise(advise::Arguments),
    /// Run the sweeps of a TOML file, check its expectations, and write tables and charts
    Experiment(experiment::Arguments),
    /// Time the 22 TPC-H queries, and check their answers
    Bench(bench::Arguments),
    /// Print the script with which a shell completes ampsim's commands
    Completions { shell: clap_complete::Shell },
}

/// Runs the `ampsim` command, and gives its exit status. The first argument is the program's name.
///
/// It takes the process over, as a `main` does: it handles Ctrl-C, exits at once on a wrong flag,
/// and leaves its tables for the end of the process to free.
pub fn run_command_line(arguments: Vec<OsString>) -> u8 {
    // A main thread on Windows has as little as 1 MiB.
    let run = || run_command(CommandLine::parse_from(arguments));
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, run)
}

fn run_command(CommandLine { command, common }: CommandLine) -> u8 {
    let defined = define_variables(&common.variables).map_err(Failure::from);
    let exit = defined.and_then(|()| match command {
        None => run::standard_input(&common),
        Some(Command::Demo(arguments)) => demo::run(&arguments, &common),
        Some(Command::Run(arguments)) => run::run(&arguments, &common),
        Some(Command::Serve(arguments)) => serve::run(&arguments, &common),
        Some(Command::Explain(arguments)) => explain::run(&arguments, &common),
        Some(Command::Triage(arguments)) => triage::run(&arguments, &common),
        Some(Command::Advise(arguments)) => advise::run(&arguments, &common),
        Some(Command::Experiment(arguments)) => experiment::run(&arguments, &common),
        Some(Command::Bench(arguments)) => bench::run(&arguments, &common),
        Some(Command::Completions { shell }) => completions(shell),
    });
    exit.unwrap_or_else(|failure| {
        Printer::new(Options::default(), Console::standard()).failure(&failure);
        WRONG_CALL
    })
}

fn completions(shell: clap_complete::Shell) -> Exit {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "ampsim", &mut script);
    Console::standard().write(|out| out.write_all(&script));
    Ok(0)
}
