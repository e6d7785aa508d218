//! Databases, and what they hold besides tables: views, macros and routines.

use std::sync::Arc;

use parser::ast;

use super::names::{ByName, Named};
use super::{Authors, Column, DBC, Rights, Routine, SYS_CALENDAR, Table, select_all};
use crate::error::{Code, Error};
use crate::sql::settings::DateForm;

#[derive(Clone, Debug)]
pub struct Database {
    pub name: String,
    pub owner: String,
    pub is_user: bool,
    /// Limits over all AMPs, each of which gets an equal share. `None` is no limit.
    pub perm_bytes: Option<u64>,
    pub spool_bytes: Option<u64>,
    pub temporary_bytes: Option<u64>,
    /// For its tables whose DDL does not say.
    pub fallback: bool,
    /// Where a user starts, if not in its own database.
    pub default_database: Option<String>,
    /// What a user's sessions start with, if not the system's.
    pub time_zone: Option<amp::SessionZone>,
    pub dateform: Option<DateForm>,
    pub comment: Option<String>,
    pub authors: Authors,
    pub(super) objects: ByName<Object>,
    pub(super) join_indexes: ByName<JoinIndexName>,
}

/// A join index is a part of its table, but its name is one of the database's.
#[derive(Clone, Debug)]
pub(super) struct JoinIndexName {
    pub name: String,
    pub table: amp::TableId,
}

#[derive(Clone, Debug)]
pub enum Object {
    Table(Arc<Table>),
    View(Arc<View>),
    Macro(Arc<Macro>),
    Routine(Arc<Routine>),
}

#[derive(Clone, Debug)]
pub struct View {
    pub database: String,
    pub name: String,
    /// The names that it gives the query's columns. If empty, they keep their own.
    pub columns: Vec<String>,
    /// Its spans point into other text than that of a request which reads the view.
    pub query: ast::Query,
    /// Its columns as they were when it was made, for the dictionary.
    pub described: Vec<Column>,
    /// In the order of their offsets.
    pub wildcards: Arc<[Wildcard]>,
    pub with_check_option: bool,
    pub locks: Vec<ast::Lock>,
    /// Where the query's unqualified names are looked up.
    pub default_database: String,
    pub text: Definition,
    pub comment: Option<String>,
    pub created: i64,
    pub authors: Authors,
    pub rights: Rights,
}

/// A `*` in a view. As in Teradata, it stands for the columns that there were when the view was
/// made.
#[derive(Clone, Debug)]
pub struct Wildcard {
    /// How many bytes before the end of the view's query it starts.
    pub offset: usize,
    /// Each column's table, as the query calls it, and its name.
    pub columns: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Macro {
    pub database: String,
    pub name: String,
    pub parameters: Vec<Column>,
    pub body: Vec<ast::Statement>,
    /// Those in its body.
    pub hints: Vec<ast::Hint>,
    /// The request that made it, into which the body's spans point.
    pub source: Arc<str>,
    /// Where the body's unqualified names are looked up.
    pub default_database: String,
    pub text: Definition,
    pub comment: Option<String>,
    pub created: i64,
    pub authors: Authors,
    pub rights: Rights,
}

/// The statement that made a view, a macro or a routine, in parts, so that it can be given under
/// another name.
#[derive(Clone, Debug)]
pub struct Definition {
    pub before_name: String,
    pub name: String,
    pub after_name: String,
}

impl View {
    /// What the statement alone says of it.
    pub fn new(create: &ast::CreateView, text: Definition, default_database: String) -> Self {
        Self {
            database: String::new(),
            name: create.name.name.text.clone(),
            columns: create.columns.iter().map(|name| name.text.clone()).collect(),
            query: if create.recursive { recursive_query(create) } else { create.query.clone() },
            described: Vec::new(),
            wildcards: Arc::default(),
            with_check_option: create.with_check_option,
            locks: create.locks.clone(),
            default_database,
            text,
            comment: None,
            created: 0,
            authors: Authors::default(),
            rights: Rights::default(),
        }
    }
}

/// `WITH RECURSIVE view AS (query) SELECT * FROM view`.
fn recursive_query(create: &ast::CreateView) -> ast::Query {
    let (mut name, columns) = (create.name.name.clone(), create.columns.clone());
    name.span = parser::Span::new(create.query.span.end, create.query.span.end);
    let outer = select_all(&ast::ObjectName { database: None, name: name.clone() });
    let table = ast::CommonTable { name, columns, materialized: None, query: create.query.clone() };
    ast::Query { with: Some(ast::With { recursive: true, tables: vec![table] }), ..outer }
}

impl Macro {
    /// What the statement alone says of it. The spans of `create` and `hints` point into `source`.
    pub fn new(
        create: &ast::CreateMacro,
        (source, hints): (&str, &[ast::Hint]),
        text: Definition,
        default_database: String,
    ) -> Self {
        let is_in_body = |hint: &&ast::Hint| create.body_span.range().contains(&hint.span.start);
        Self {
            database: String::new(),
            name: create.name.name.text.clone(),
            parameters: Vec::new(),
            body: create.body.clone(),
            hints: hints.iter().filter(is_in_body).cloned().collect(),
            source: source.into(),
            default_database,
            text,
            comment: None,
            created: 0,
            authors: Authors::default(),
            rights: Rights::default(),
        }
    }
}

impl Definition {
    /// With its semicolon.
    pub fn statement(&self) -> String {
        format!("{}{}{};", self.before_name, self.name, self.after_name)
    }
}

impl Database {
    pub fn new(name: &str, owner: &str) -> Self {
        Self {
            name: name.to_owned(),
            owner: owner.to_owned(),
            is_user: false,
            perm_bytes: None,
            spool_bytes: None,
            temporary_bytes: None,
            fallback: false,
            default_database: None,
            time_zone: None,
            dateform: None,
            comment: None,
            authors: Authors::default(),
            objects: ByName::default(),
            join_indexes: ByName::default(),
        }
    }

    pub fn is_system(&self) -> bool {
        self.name == DBC || self.name == SYS_CALENDAR
    }

    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.objects().filter_map(Object::as_table)
    }

    /// In the order of their names.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter()
    }
}

impl Object {
    pub fn database(&self) -> &str {
        match self {
            Self::Table(table) => &table.database,
            Self::View(view) => &view.database,
            Self::Macro(definition) => &definition.database,
            Self::Routine(routine) => &routine.database,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Table(table) => &table.name,
            Self::View(view) => &view.name,
            Self::Macro(definition) => &definition.name,
            Self::Routine(routine) => &routine.name,
        }
    }

    pub fn comment(&self) -> Option<&str> {
        match self {
            Self::Table(table) => table.comment.as_deref(),
            Self::View(view) => view.comment.as_deref(),
            Self::Macro(definition) => definition.comment.as_deref(),
            Self::Routine(routine) => routine.comment.as_deref(),
        }
    }

    pub fn authors(&self) -> &Authors {
        match self {
            Self::Table(table) => &table.authors,
            Self::View(view) => &view.authors,
            Self::Macro(definition) => &definition.authors,
            Self::Routine(routine) => &routine.authors,
        }
    }

    pub fn rights(&self) -> &Rights {
        match self {
            Self::Table(table) => &table.rights,
            Self::View(view) => &view.rights,
            Self::Macro(definition) => &definition.rights,
            Self::Routine(routine) => &routine.rights,
        }
    }

    pub fn set_rights(&mut self, rights: Rights) {
        match self {
            Self::Table(table) => Arc::make_mut(table).rights = rights,
            Self::View(view) => Arc::make_mut(view).rights = rights,
            Self::Macro(definition) => Arc::make_mut(definition).rights = rights,
            Self::Routine(routine) => Arc::make_mut(routine).rights = rights,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Table(table) if table.join_index.is_some() => "join index",
            Self::Table(_) => "table",
            Self::View(_) => "view",
            Self::Macro(_) => "macro",
            Self::Routine(routine) => routine.noun(),
        }
    }

    pub fn as_table(&self) -> Option<&Arc<Table>> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }

    /// The error for naming this where another kind of object is needed.
    pub fn is_not(&self, noun: &str) -> Error {
        Error::new(
            Code::NoSuchObject,
            format!("'{}' is a {}, not a {noun}.", self.name(), self.noun()),
        )
    }
}

impl Named for Object {
    fn name(&self) -> &str {
        self.name()
    }
}

impl Named for Database {
    fn name(&self) -> &str {
        &self.name
    }
}

impl Named for JoinIndexName {
    fn name(&self) -> &str {
        &self.name
    }
}
