//! The part of the public API that is built on the engine: what a program calls in place of a dot
//! command.

mod report;

pub use report::Report;
