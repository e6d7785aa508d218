//! The running of steps: access paths, spool, operators, and writes.

pub(crate) mod access;
pub mod operator;
pub(crate) mod run;
pub(crate) mod spool;
pub(crate) mod write;
