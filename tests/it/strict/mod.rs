//! The `strict` setting, and what `.LINT` says without it.

mod answers;
mod lint;
mod own_sql;
mod refusals;
