//! A table as the Parsing Engine knows it: the machine's layout, and the names and rules around it.

use std::sync::Arc;

use amp::{DataType, IndexId, TableId, TableLayout};
use parser::ast;

use super::{Authors, JoinIndex, Rights, Statistics, same_name};
use crate::error::{Code, Error, Result};

/// A piece of SQL, as written and as parsed. Its spans do not point into the request that uses it.
#[derive(Clone, Debug)]
pub struct Sql<T> {
    pub text: String,
    pub ast: T,
}

impl Sql<ast::Expr> {
    pub fn of(expr: &ast::Expr, source: &str) -> Self {
        Self { text: expr.span.text(source).to_owned(), ast: expr.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Table {
    pub database: String,
    pub name: String,
    pub kind: TableKind,
    /// In the order of the layout's columns.
    pub columns: Vec<Column>,
    pub layout: Arc<TableLayout>,
    pub primary_name: Option<String>,
    /// The constraint that the primary index enforces, if it was declared as one.
    pub primary_constraint: Option<KeyConstraint>,
    /// One for each of the layout's indexes, in the same order.
    pub indexes: Vec<Index>,
    pub checks: Vec<CheckConstraint>,
    pub foreign_keys: Vec<ForeignKey>,
    /// One for each of the primary index's levels of partitioning.
    pub partitioning: Vec<Sql<ast::Expr>>,
    /// If the partitioning uses the current date or time, the moment that those stand for.
    pub resolved_clock: Option<i64>,
    /// Options that have no effect here, kept for SHOW TABLE.
    pub options: Vec<String>,
    /// Set if it is no table of the user's, but holds the rows of a join index.
    pub join_index: Option<Arc<JoinIndex>>,
    pub loading: Loading,
    pub statistics: Statistics,
    pub comment: Option<String>,
    /// Microseconds since 1970.
    pub created: i64,
    pub altered: i64,
    pub authors: Authors,
    pub rights: Rights,
}

/// The other tables that take part in filling a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loading {
    /// Where LOGGING ERRORS puts the rows that it sets aside.
    pub error_table: Option<TableId>,
    /// Where a paused FastLoad keeps its rows.
    pub paused_rows: Option<TableId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    Permanent,
    /// Goes when the session ends.
    Volatile(OnCommit),
    /// Loses its rows when the session ends.
    GlobalTemporary(OnCommit),
    /// Read-only: the calendar, which is filled when a request first reads it, or a trigger's view
    /// of a transition table.
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCommit {
    DeleteRows,
    PreserveRows,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Arc<str>,
    pub ty: DataType,
    pub nullable: bool,
    pub default: Option<Sql<ast::Expr>>,
    pub format: Option<Arc<str>>,
    pub title: Option<Arc<str>>,
    /// Text is put in capitals as it is stored.
    pub uppercase: bool,
    /// The numbers that it gives are in the layout.
    pub identity: Option<Generated>,
    pub comment: Option<String>,
    /// The layout's compressed values, as they were written.
    pub compress: Option<Vec<Sql<ast::Expr>>>,
    /// Attributes that have no effect here, kept for SHOW TABLE.
    pub options: Vec<String>,
}

/// When an identity column takes the next number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generated {
    /// Whatever value is given.
    Always,
    /// When no value, or NULL, is given.
    ByDefault,
}

#[derive(Clone, Debug)]
pub struct Index {
    pub id: IndexId,
    /// A join index always has one.
    pub name: Option<String>,
    pub kind: IndexKind,
    pub constraint: Option<KeyConstraint>,
    /// A NUSI's `ORDER BY VALUES` or `HASH`, and which of its own columns that names.
    pub ordering: Option<(&'static str, usize)>,
    /// What a join index's condition calls the table, if not by its name.
    pub alias: Option<String>,
    /// A sparse index's condition.
    pub condition: Option<Sql<ast::Expr>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    Usi,
    Nusi,
    /// Hashed on its leading columns and ordered on the rest.
    Ordered,
    /// A single-table join index.
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyConstraint {
    PrimaryKey,
    Unique,
}

#[derive(Clone, Debug)]
pub struct CheckConstraint {
    pub name: Option<String>,
    /// The column on which it was written, if any.
    pub column: Option<usize>,
    pub condition: Sql<ast::Expr>,
    /// Those under which it was first bound. It keeps them when its table is altered or reopened.
    pub rules: Option<SessionRules>,
    /// The condition over the table's columns, ready for a write step.
    pub check: amp::step::Check,
}

/// All that an expression's meaning takes from the session.
#[derive(Clone, Debug, Default)]
pub struct SessionRules {
    pub is_ansi: bool,
    pub casespecific: bool,
    pub has_integer_dates: bool,
    pub user: String,
    pub database: String,
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub name: Option<String>,
    pub columns: Vec<usize>,
    pub parent: TableId,
    /// One for each of `columns`.
    pub parent_columns: Vec<usize>,
    /// False under WITH NO CHECK OPTION: the optimizer trusts the key, and no write checks it.
    pub checked: bool,
}

impl Column {
    pub fn new(name: impl Into<Arc<str>>, ty: DataType) -> Self {
        Self {
            name: name.into(),
            ty,
            nullable: true,
            default: None,
            format: None,
            title: None,
            uppercase: false,
            identity: None,
            comment: None,
            compress: None,
            options: Vec::new(),
        }
    }
}

impl Table {
    /// With nothing yet described: no columns, indexes or constraints.
    pub fn new(
        database: String,
        name: String,
        kind: TableKind,
        layout: Arc<TableLayout>,
        now: i64,
    ) -> Self {
        Self {
            database,
            name,
            kind,
            columns: Vec::new(),
            layout,
            primary_name: None,
            primary_constraint: None,
            indexes: Vec::new(),
            checks: Vec::new(),
            foreign_keys: Vec::new(),
            partitioning: Vec::new(),
            resolved_clock: None,
            options: Vec::new(),
            join_index: None,
            loading: Loading::default(),
            statistics: Statistics::default(),
            comment: None,
            created: now,
            altered: now,
            authors: Authors::default(),
            rights: Rights::default(),
        }
    }

    pub fn id(&self) -> TableId {
        self.layout.id
    }

    /// As in `sales.orders`.
    pub fn qualified_name(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    pub fn identity_column(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.identity.is_some())
    }

    pub fn column_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| same_name(&column.name, name))
    }

    /// The column's position, or an error that suggests another.
    pub fn find_column(&self, name: &str) -> Result<usize> {
        self.column_position(name).ok_or_else(|| {
            Error::new(
                Code::ColumnNotFound,
                format!("Column {name} not found in {}.", self.qualified_name()),
            )
            .suggesting(name, self.columns.iter().map(|column| &column.name))
        })
    }

    /// The positions of columns that a statement lists. None may be listed twice.
    pub fn find_columns<'a>(
        &self,
        names: impl IntoIterator<Item = &'a ast::Ident>,
    ) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for name in names {
            let position = self.find_column(name.as_str()).map_err(|error| error.at(name.span))?;
            if positions.contains(&position) {
                let message = format!("Column {name} is listed twice.");
                return Err(Error::new(Code::DuplicateColumn, message).at(name.span));
            }
            positions.push(position);
        }
        Ok(positions)
    }

    /// The primary index's key, then each other index's.
    pub fn keys(&self) -> impl Iterator<Item = &amp::KeyLayout> {
        std::iter::once(&self.layout.primary)
            .chain(self.layout.indexes.iter().map(|index| &index.key))
    }

    /// The keys on which no two of its rows are equal. A sparse index says nothing of the rows that
    /// it leaves out.
    pub fn unique_keys(&self) -> impl Iterator<Item = &amp::KeyLayout> {
        let whole = self.layout.indexes.iter().filter(|index| index.condition.is_none());
        std::iter::once(&self.layout.primary)
            .chain(whole.map(|index| &index.key))
            .filter(|key| key.unique)
    }

    pub fn index(&self, id: IndexId) -> Option<&Index> {
        self.indexes.iter().find(|index| index.id == id)
    }

    pub fn index_named(&self, name: &str) -> Option<&Index> {
        self.indexes
            .iter()
            .find(|index| index.name.as_deref().is_some_and(|declared| same_name(declared, name)))
    }

    pub(super) fn join_index_names(&self) -> impl Iterator<Item = &str> {
        let join_indexes = self.indexes.iter().filter(|index| index.kind == IndexKind::Join);
        join_indexes.filter_map(|index| index.name.as_deref())
    }

    /// By rows or by columns.
    pub fn is_partitioned(&self) -> bool {
        !self.partitioning.is_empty() || self.layout.column_partitioning.is_some()
    }

    pub fn has_amp_index(&self) -> bool {
        self.layout.column_partitioning.as_ref().is_some_and(|columns| columns.has_amp_index)
    }

    pub fn is_volatile(&self) -> bool {
        matches!(self.kind, TableKind::Volatile(_))
    }

    /// Refuses a join index where a request names a table to read, fill or alter.
    pub fn check_is_table(&self) -> Result<()> {
        if self.join_index.is_none() {
            return Ok(());
        }
        let message = format!("'{}' is a join index, and not a table or a view.", self.name);
        Err(Error::new(Code::NoSuchObject, message)
            .with_hint("Name its tables. The optimizer reads it for them, and writes keep it up."))
    }

    /// Refuses the target of a paused FastLoad.
    pub fn check_not_loading(&self) -> Result<()> {
        if self.loading.paused_rows.is_none() {
            return Ok(());
        }
        let message = format!("Operation not allowed: {} is being Loaded.", self.qualified_name());
        Err(Error::new(Code::BeingLoaded, message)
            .with_hint("Run a FastLoad job that gives BEGIN LOADING and END LOADING, or drop it."))
    }

    /// The same rows under another name, as a trigger reads a transition table.
    pub fn read_only_as(&self, name: &str) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), kind: TableKind::System, ..self.clone() })
    }

    /// Refuses a change to the calendar or to a transition table.
    pub fn check_writable(&self) -> Result<()> {
        if self.kind == TableKind::System {
            let message =
                format!("The user does not have write access to {}.", self.qualified_name());
            return Err(Error::new(Code::NoAccess, message));
        }
        Ok(())
    }
}
