//! Saved systems: the catalog, rows, block boundaries and statistics in one file.
//!
//! `record` says what is kept, `frame` how records lie in the file, and `store` how the file is
//! locked and replaced. A reopened system gives the same counts as the one that was saved.

mod frame;
mod open;
mod record;
mod save;
mod store;
#[cfg(test)]
mod tests;
mod version_1;

pub use store::Store;

/// The first bytes of a saved system.
pub const MAGIC: [u8; 8] = *b"AMPSIMDB";
