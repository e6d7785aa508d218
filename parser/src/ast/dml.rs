//! Statements that change rows.

use super::{Expr, Ident, ObjectName, Query, TableRef};

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub table: ObjectName,
    /// Empty for a positional insert.
    pub columns: Vec<Ident>,
    pub source: InsertSource,
    /// With LOGGING ERRORS, how many make the request fail.
    pub error_limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertSource {
    /// One or more rows; also `INS t (1, 'a')`. A value left out, as in `(1, , 3)`, is NULL.
    Values(Vec<Vec<Expr>>),
    Query(Box<Query>),
    DefaultValues,
}

/// The table that a statement changes.
///
/// Teradata's `UPDATE a FROM t AS a, s` and `DELETE a FROM t AS a, s` name the target again in
/// FROM. The parser resolves that: the target is `t` with alias `a`, and `from` holds only `s`.
/// It cannot tell whether `t` and `d.t` are one table, and leaves those to the binder.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub table: ObjectName,
    pub alias: Option<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// As in `SET t.column = ...`.
    pub table: Option<Box<ObjectName>>,
    pub column: Ident,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub target: Target,
    /// The other tables, written before or after SET.
    pub from: Vec<TableRef>,
    pub assignments: Vec<Assignment>,
    pub filter: Option<Expr>,
    /// The upsert form: `ELSE INSERT ...`.
    pub else_insert: Option<Insert>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    pub target: Target,
    /// The other tables, from FROM or USING.
    pub from: Vec<TableRef>,
    /// `None` also for `DELETE t ALL` and `TRUNCATE t`.
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    pub target: Target,
    /// `USING VALUES (...) AS s (...)` is a derived table.
    pub source: TableRef,
    pub on: Expr,
    pub when_matched: Option<MatchedAction>,
    pub when_not_matched: Option<MergeInsert>,
    /// With LOGGING ERRORS, how many make the request fail.
    pub error_limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MatchedAction {
    Update(Vec<Assignment>),
    Delete,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MergeInsert {
    /// Empty for a positional insert.
    pub columns: Vec<Ident>,
    pub values: Vec<Expr>,
}

/// `EXEC name (1, 2)` or `EXEC name (a = 1)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Execute {
    pub name: ObjectName,
    pub arguments: Vec<MacroArgument>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MacroArgument {
    pub name: Option<Ident>,
    /// A value left out, as in `(1, , 3)`, is [`ExprKind::Default`](super::ExprKind::Default).
    pub value: Expr,
}
