//! A Teradata-style shared-nothing database simulator.
//!
//! ampsim is a parallel SQL engine whose storage and network are metered. Rows are hashed to AMPs,
//! joins move them over the BYNET, and every request comes back with the blocks and messages that
//! it took.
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

mod engine;
mod error;
mod frontend;
mod io;
mod numbers;
mod render;
mod replace;
mod sql;
mod tools;

pub use amp::Counters;
pub use engine::outcome::{
    Cell, Column, JoinMethod, Notice, Outcome, Response, StatementKind, Step, StepKind,
};
pub use engine::session::{CancelHandle, Config, Session, System};
pub use error::Error;
#[doc(hidden)]
pub use frontend::cli::run_command_line;
#[doc(hidden)]
pub use frontend::script::first_failure;
#[doc(hidden)]
pub use tools::tpch;
