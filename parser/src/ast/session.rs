//! Statements that set up a session, or ask about it and its objects.

use super::{Expr, Ident, ObjectKind, ObjectName, Statement};

#[derive(Clone, Debug, PartialEq)]
pub enum SessionStatement {
    /// Whether an isolation level is READ UNCOMMITTED.
    ReadUncommitted(bool),
    /// `SET [SESSION] name = | TO value`. The value is a word, number or string, less its quotes.
    Set {
        name: Ident,
        value: String,
    },
    /// `RESET name` or `SET name TO DEFAULT`; no name is `RESET ALL`.
    Reset(Option<Ident>),
    /// `SHOW name`; no name is `SHOW ALL`.
    ShowSetting(Option<Ident>),
    /// `DATABASE name` or `SET SESSION DATABASE name`.
    Database(Ident),
    /// `SET TIME ZONE`; no zone is `LOCAL`, the system's.
    TimeZone(Option<Expr>),
    /// `SET TIME ZONE USER`.
    UserTimeZone,
    /// Another `SET SESSION` or `DIAGNOSTIC` phrase. It has no effect here.
    Inert(String),
    QueryBand(QueryBand),
    /// `DIAGNOSTIC HELPSTATS [NOT] ON FOR SESSION`.
    HelpStats(bool),
    /// `BEGIN`, `REPLACE` or `FLUSH QUERY LOGGING ...`.
    BeginQueryLogging,
    EndQueryLogging,
}

#[derive(Clone, Debug, PartialEq)]
pub struct QueryBand {
    /// Empty for `NONE`.
    pub band: String,
    /// `UPDATE`: merge with the band that is in force.
    pub update: bool,
    /// `FOR TRANSACTION`, as against `FOR SESSION`.
    pub for_transaction: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Help {
    /// `HELP TABLE`, `VIEW`, `MACRO`, `JOIN INDEX`, `DATABASE` or `USER`.
    Object {
        kind: ObjectKind,
        name: ObjectName,
    },
    /// `HELP COLUMN t.a, t.*` or `HELP COLUMN a FROM t`.
    Columns(Vec<HelpColumn>),
    /// `HELP INDEX t [(columns)]`.
    Index {
        table: ObjectName,
        columns: Vec<Ident>,
    },
    /// `HELP CONSTRAINT t.name`.
    Constraint {
        table: ObjectName,
        name: Ident,
    },
    Session,
    /// `HELP VOLATILE TABLE`. With a name, it is `HELP TABLE`.
    VolatileTables,
    /// `HELP ERROR TABLE FOR table`.
    ErrorTable(ObjectName),
}

#[derive(Clone, Debug, PartialEq)]
pub struct HelpColumn {
    pub table: ObjectName,
    /// `None` is `*`.
    pub column: Option<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    /// `SHOW TABLE`, `VIEW`, `MACRO` or `JOIN INDEX`.
    Object { kind: ObjectKind, name: ObjectName },
    /// `SHOW SELECT ...`: the definition of each object that the statement uses.
    Statement(Box<Statement>),
    /// `SHOW ERROR TABLE FOR table`.
    ErrorTable(ObjectName),
}
