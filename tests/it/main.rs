//! End-to-end tests: SQL text in, rows and counts out. They share one binary, to link once.

mod advice;
mod batching;
mod cases;
mod comments;
mod comparisons;
mod counting;
mod dba_queries;
mod ddl;
mod dialect;
mod dictionary;
mod differential;
mod dml;
mod files;
mod foreign_keys;
mod front;
mod generate;
mod idioms;
mod limits;
#[cfg(unix)]
mod manual;
mod numbers;
mod plans;
mod postgres;
mod queries;
mod random_joins;
mod rewrites;
mod shapes;
mod sqllogic;
mod statistics;
mod strict;
mod support;
mod templates;
mod tpch;
mod transactions;
