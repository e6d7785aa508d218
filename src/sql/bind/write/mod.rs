//! Statements that change rows: INSERT, UPDATE, DELETE and MERGE.

mod insert;
mod merge;
mod target;
mod update;
