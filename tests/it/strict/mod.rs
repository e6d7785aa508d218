//! The `strict` setting, and what `.LINT` says without it.

mod lint;
mod own_sql;
mod refusals;
