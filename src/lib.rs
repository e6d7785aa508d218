//! A Teradata-style shared-nothing database simulator.
//!
//! ampsim is a parallel SQL engine whose storage and network are metered. Rows are hashed to AMPs, joins move
//! them over the BYNET, and every request comes back with the blocks and messages that it took.
//!
//! ```
//! use ampsim::{Cell, Config, System};
//!
//! let mut session = System::new(Config::default().amps(4))?.session();
//! session.execute("CREATE TABLE part (id INTEGER, qty INTEGER) UNIQUE PRIMARY INDEX (id)").into_result()?;
//! session.execute("INSERT INTO part VALUES (7, 40)").into_result()?;
//!
//! let outcome = session.execute("SELECT qty FROM part WHERE id = 7").into_result()?;
//! assert_eq!(outcome.rows().next(), Some(vec![Cell::Integer(40)]));
//! assert_eq!((outcome.amps(), outcome.counters().block_reads), (1, 1));
//! # Ok::<(), ampsim::Error>(())
//! ```

#![warn(missing_docs)]

mod advise;
mod bind;
mod catalog;
mod cli;
mod ddl;
mod dictionary;
mod dispatch;
mod error;
mod experiment;
mod explain;
mod files;
mod generate;
mod lint;
mod numbers;
mod optimize;
mod outcome;
mod output;
mod plan;
mod query_log;
mod reader;
#[cfg(test)]
mod reference;
mod repl;
mod report;
mod rewrite;
mod saved;
mod script;
mod session;
mod settings;
mod space;
mod statistics;
mod strict;
#[doc(hidden)]
pub mod tpch;

pub use amp::Counters;
#[doc(hidden)]
pub use cli::run_command_line;
pub use error::Error;
pub use outcome::{Cell, Column, JoinMethod, Notice, Outcome, Response, StatementKind, Step, StepKind};
#[doc(hidden)]
pub use script::first_failure;
pub use session::{CancelHandle, Config, Session, System};
