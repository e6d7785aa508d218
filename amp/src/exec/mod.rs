//! The running of steps: access paths,  operators, and writes.

pub(crate) mod access;
pub mod operator;
pub(crate) mod run;
pub(crate) mod write;
