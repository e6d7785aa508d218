//! Requests and the kinds of statement that they hold.

use super::{
    AlterTable, AnalyzeTable, CallProcedure, CollectStatistics, ColumnDef, Comment,
    CreateGlobalIndex, CreateIndex, CreateJoinIndex, CreateMacro, CreateRoutine, CreateTable,
    CreateView, DatabaseDef, Delete, DropIndex, DropObjects, DropStatistics, Execute, Expr, Grant,
    Help, HelpStatistics, Hint, Ident, Insert, Merge, ObjectName, Query, Rename, SessionStatement,
    Show, ShowStatistics, TableRef, Update,
};
use crate::{Foreign, Span};

/// `[EXPLAIN] [USING (...)] statement [; statement ...]`: what succeeds or fails as a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// EXPLAIN covers all the statements.
    pub explain: Option<Explain>,
    /// The fields of an imported record, which the statements read as `:name`.
    pub using: Vec<ColumnDef>,
    /// Where each `?` stands.
    pub markers: Vec<Span>,
    /// From every hint comment in the text, wherever it stands.
    pub hints: Vec<Hint>,
    /// Empty if the text holds only comments and semicolons.
    pub statements: Vec<Statement>,
    /// Clauses that have no effect here and no place in the tree, such as `UNLOGGED`.
    pub ignored: Vec<String>,
    /// The spellings that are not Teradata's.
    pub foreign: Vec<Foreign>,
}

/// `EXPLAIN [ANALYZE | WHY]` or `EXPLAIN (ANALYZE, DIST, COSTS OFF)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Explain {
    pub mode: ExplainMode,
    /// The options in parentheses other than ANALYZE. Only PostgreSQL's and YugabyteDB's names are
    /// accepted.
    pub options: Vec<ExplainOption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Plan,
    Analyze,
    Why,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExplainOption {
    pub name: Ident,
    pub on: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub locks: Vec<Lock>,
    pub kind: StatementKind,
    /// Covers the locks, but not EXPLAIN, USING or the semicolon.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Query(Box<Query>),
    Insert(Box<Insert>),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Merge(Box<Merge>),
    Execute(Box<Execute>),
    Call(Box<CallProcedure>),
    Definition(Box<Definition>),
    Statistics(Box<StatisticsStatement>),
    Transaction(Transaction),
    Session(SessionStatement),
    Help(Help),
    Show(Show),
    /// LOCKING with no statement after it.
    LocksOnly,
}

impl StatementKind {
    /// That of its LOGGING ERRORS, if it has the clause.
    pub fn error_limit(&self) -> Option<usize> {
        match self {
            Self::Insert(insert) => insert.error_limit,
            Self::Merge(merge) => merge.error_limit,
            _ => None,
        }
    }
}

/// A statement that changes the catalog.
#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    CreateTable(Box<CreateTable>),
    /// `CREATE ERROR TABLE [name] FOR table`.
    CreateErrorTable(Option<ObjectName>, ObjectName),
    /// `DROP ERROR TABLE FOR table`.
    DropErrorTable(ObjectName),
    AlterTable(Box<AlterTable>),
    CreateIndex(Box<CreateIndex>),
    CreateGlobalIndex(Box<CreateGlobalIndex>),
    DropIndex(Box<DropIndex>),
    CreateJoinIndex(Box<CreateJoinIndex>),
    CreateView(Box<CreateView>),
    CreateMacro(Box<CreateMacro>),
    CreateRoutine(Box<CreateRoutine>),
    /// `ALTER PROCEDURE name COMPILE`.
    CompileProcedure(ObjectName),
    /// Enables or disables a trigger, or all those of a table.
    AlterTrigger(ObjectName, bool),
    CreateDatabase(Box<DatabaseDef>),
    ModifyDatabase(Box<DatabaseDef>),
    /// `DELETE DATABASE name`: drop all that it holds.
    DeleteDatabase(Ident),
    Drop(DropObjects),
    Rename(Box<Rename>),
    Comment(Box<Comment>),
    /// GRANT or REVOKE.
    Grant(Box<Grant>),
    CreateExtension(Ident),
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatisticsStatement {
    Collect(CollectStatistics),
    Drop(DropStatistics),
    Show(ShowStatistics),
    Help(HelpStatistics),
    /// No tables means all of the default database's.
    Analyze(Vec<AnalyzeTable>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Transaction {
    /// `BT`, `BEGIN [TRANSACTION]` or `START TRANSACTION`.
    Begin,
    /// `ET` or `END [TRANSACTION]`.
    End,
    Commit,
    Rollback(Box<Rollback>),
}

/// `ABORT | ROLLBACK ['message'] [FROM ...] [WHERE ...]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Rollback {
    /// Whether it was spelled ABORT.
    pub abort: bool,
    pub message: Option<String>,
    pub from: Vec<TableRef>,
    pub filter: Option<Expr>,
}

/// `LOCKING target FOR mode [NOWAIT]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Lock {
    pub target: LockTarget,
    pub mode: LockMode,
    pub nowait: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LockTarget {
    Row,
    /// A table or view.
    Object(ObjectName),
    Database(Ident),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockMode {
    /// Also `CHECKSUM` and `LOAD COMMITTED`.
    Access,
    /// Also `SHARE`.
    Read,
    Write,
    Exclusive,
}
