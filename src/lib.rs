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
//! let create = "CREATE TABLE part (id INTEGER, qty INTEGER) UNIQUE PRIMARY INDEX (id)";
//! session.execute(create).into_result()?;
//! session.execute("INSERT INTO part VALUES (7, 40)").into_result()?;
//!
//! let outcome = session.execute("SELECT qty FROM part WHERE id = 7").into_result()?;
//! assert_eq!(outcome.rows().next(), Some(vec![Cell::Integer(40)]));
//! assert_eq!((outcome.amps(), outcome.counters().block_reads), (1, 1));
//! # Ok::<(), ampsim::Error>(())
//! ```
//!
//! The default feature, `cli`, adds the `ampsim` command. With `default-features = false` the crate
//! has the same API and needs no terminal, template or Parquet crate.

#![warn(missing_docs)]
// The engine has items, and re-exports of them, that only the layers above it use.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod engine;
mod error;
#[cfg(feature = "cli")]
mod frontend;
#[cfg(feature = "cli")]
mod io;
mod numbers;
#[cfg(feature = "cli")]
mod render;
mod replace;
mod sql;
#[cfg(feature = "cli")]
mod tools;

pub use amp::Counters;
pub use engine::outcome::{
    Cell, Column, JoinMethod, Notice, Outcome, Response, StatementCost, StatementKind, Step,
    StepKind, TypeKind,
};
pub use engine::session::{CancelHandle, Config, Session, System};
pub use error::Error;
#[cfg(feature = "cli")]
pub use frontend::cli::run_command_line;
#[cfg(feature = "cli")]
pub use frontend::library::{Advice, AdviceOptions, Finding, LoadOptions, Report, Script, Spread};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use frontend::script::first_failure;
pub use parser::quote_identifier;
pub use parser::script::mask_passwords;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use tools::advise::rewrites;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use tools::tpch;
/// The versions of Arrow that loads and results use.
#[cfg(feature = "cli")]
pub use {arrow_array, arrow_schema};
