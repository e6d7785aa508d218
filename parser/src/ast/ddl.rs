//! Definitions of objects other than tables, and statements that apply to any object.

use super::{
    ColumnDef, DataType, Expr, Ident, IndexDef, IndexOrder, KeyColumn, Lock, ObjectName, Query,
    Statement, TableLayout, TableOptions,
};
use crate::Span;

/// Teradata's spelling: `CREATE [UNIQUE] INDEX [name] (columns) [, INDEX ...] ON table`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateIndex {
    pub table: ObjectName,
    pub indexes: Vec<IndexDef>,
}

/// PostgreSQL's spelling: `CREATE [UNIQUE] INDEX [name] ON table (a HASH, b DESC) [INCLUDE (c)]`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateGlobalIndex {
    pub name: Option<Ident>,
    pub if_not_exists: bool,
    pub unique: bool,
    pub table: ObjectName,
    pub columns: Vec<KeyColumn>,
    pub include: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DropIndex {
    /// As in `DROP INDEX database.name`.
    pub database: Option<Ident>,
    pub index: IndexRef,
    /// Tells apart the NUSIs on the same columns.
    pub order: Option<super::IndexOrder>,
    /// Absent in PostgreSQL's spelling, which goes by name.
    pub table: Option<ObjectName>,
    pub if_exists: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum IndexRef {
    Name(Ident),
    Columns(Vec<Ident>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateJoinIndex {
    pub name: ObjectName,
    pub options: TableOptions,
    /// The compressed form `SELECT (a, b), (c, d)` arrives as four items.
    pub query: Query,
    /// An ORDER BY after the query or after the primary index.
    pub order: Option<IndexOrder>,
    pub layout: TableLayout,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: ObjectName,
    /// `REPLACE` or `CREATE OR REPLACE`.
    pub replace: bool,
    /// The query may name the view itself.
    pub recursive: bool,
    pub columns: Vec<Ident>,
    pub locks: Vec<Lock>,
    pub query: Query,
    pub with_check_option: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateMacro {
    pub name: ObjectName,
    pub replace: bool,
    pub parameters: Vec<ColumnDef>,
    pub body: Vec<Statement>,
    /// The text between the parentheses, which parses as a request.
    pub body_span: Span,
}

/// CREATE or MODIFY of a database or user. What was not written is absent. A password is never
/// kept.
#[derive(Clone, Debug, PartialEq)]
pub struct DatabaseDef {
    pub name: Ident,
    pub is_user: bool,
    pub if_not_exists: bool,
    /// `FROM owner`.
    pub owner: Option<Ident>,
    /// Sizes in bytes. Each is a constant expression, such as `2e6 * (HASHAMP() + 1)`.
    pub perm: Option<Expr>,
    pub spool: Option<Expr>,
    pub temporary: Option<Expr>,
    pub fallback: Option<bool>,
    pub default_database: Option<Ident>,
    pub time_zone: Option<UserDefault>,
    pub dateform: Option<UserDefault>,
}

/// What a user's sessions start with.
#[derive(Clone, Debug, PartialEq)]
pub enum UserDefault {
    /// `NULL` or `LOCAL`: the system's.
    System,
    /// As the setting takes it, such as `-05:00` or `INTEGERDATE`.
    Value(Ident),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Table,
    View,
    Macro,
    Procedure,
    /// Also `SPECIFIC FUNCTION`.
    Function,
    Trigger,
    JoinIndex,
    /// Also `SCHEMA`.
    Database,
    User,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DropObjects {
    pub kind: ObjectKind,
    pub names: Vec<ObjectName>,
    pub if_exists: bool,
    pub cascade: bool,
    /// `DROP TEMPORARY TABLE`: only this session's rows of a global temporary table.
    pub temporary: bool,
    /// `DROP FUNCTION name (types)`.
    pub signature: Option<Vec<DataType>>,
}

/// `RENAME TABLE a TO b`, or `ALTER TABLE a RENAME TO b`.
#[derive(Clone, Debug, PartialEq)]
pub struct Rename {
    pub kind: ObjectKind,
    pub from: ObjectName,
    pub to: ObjectName,
    pub if_exists: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub is_revoke: bool,
    /// Each as it was written, in capitals: `SELECT`, `DROP TABLE`.
    pub privileges: Vec<String>,
    /// `ALL BUT` stands before them.
    pub is_all_but: bool,
    /// `None` unless it is on one object or database.
    pub object: Option<GrantedObject>,
    pub grantees: Vec<Ident>,
    /// `WITH GRANT OPTION`, or `REVOKE GRANT OPTION FOR`.
    pub grant_option: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GrantedObject {
    pub kind: Option<ObjectKind>,
    pub name: ObjectName,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub target: CommentTarget,
    /// `None` asks for the comment. `IS NULL` is the empty string.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CommentTarget {
    /// With no kind, `a.b` may also be column `b` of table `a`.
    Object {
        kind: Option<ObjectKind>,
        name: ObjectName,
    },
    Column {
        table: ObjectName,
        column: Ident,
    },
}
