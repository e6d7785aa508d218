//! What is built on sessions: the advisor, the lint, data generators and the reader of EXPLAIN
//! text.

pub mod advise;
pub mod generate;
mod limits;
pub mod lint;
pub mod parameters;
pub mod reader;
mod sql_text;
#[doc(hidden)]
pub mod tpch;
pub mod triage;
mod workload;
