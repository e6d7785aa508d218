//! Routines: stored procedures, SQL functions and triggers. Each is parsed once, when it is made or
//! its system is opened.

use std::sync::Arc;

use amp::SessionMode;
use parser::Span;
use parser::ast::{self, RoutineBody};
use rpds::RedBlackTreeMapSync;

use super::{Authors, Column, Definition, Rights, Table, folded, unaliased, written_database};
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Routine {
    pub database: String,
    /// A function's SPECIFIC name, if it has one.
    pub name: String,
    pub parameters: Vec<Column>,
    /// A function's.
    pub result: Option<Column>,
    pub create: ast::CreateRoutine,
    /// The statement that SHOW gives. All spans point into it, and its first line is line 1.
    pub source: String,
    line_starts: Vec<usize>,
    hints: Vec<ast::Hint>,
    /// That of the session that made it.
    pub mode: SessionMode,
    /// Only a trigger can be disabled.
    pub is_enabled: bool,
    /// A trigger's place in the order of creation, among those of its table.
    pub sequence: u64,
    /// Where the body's unqualified names are looked up.
    pub default_database: String,
    pub text: Definition,
    pub comment: Option<String>,
    pub created: i64,
    pub authors: Authors,
    pub rights: Rights,
}

impl Routine {
    /// What the statement alone says of it.
    pub fn new(text: Definition, default_database: String) -> Result<Self> {
        let source = text.statement();
        let mut request = parser::stored::parse_request(&source)?;
        let definition = request.statements.pop().and_then(|statement| match statement.kind {
            ast::StatementKind::Definition(definition) => Some(*definition),
            _ => None,
        });
        let Some(ast::Definition::CreateRoutine(create)) = definition else {
            return Err(Error::syntax(format!("the text of {} makes no routine", text.name)));
        };
        let (specific_name, is_enabled) = match &create.body {
            RoutineBody::Procedure(_) => (None, true),
            RoutineBody::Function(function) => (function.specific_name.as_ref(), true),
            RoutineBody::Trigger(trigger) => (None, trigger.is_enabled),
        };
        Ok(Self {
            database: String::new(),
            name: specific_name.unwrap_or(&create.name.name).text.clone(),
            parameters: Vec::new(),
            result: None,
            line_starts: source.match_indices('\n').map(|(at, _)| at + 1).collect(),
            hints: request.hints,
            mode: SessionMode::default(),
            is_enabled,
            sequence: 0,
            default_database,
            comment: None,
            created: 0,
            authors: Authors::default(),
            rights: Rights::default(),
            create: *create,
            source,
            text,
        })
    }

    /// The same routine, made by a statement that gives it another name.
    pub fn renamed(&self, written: String) -> Result<Self> {
        let text = Definition { name: written, ..self.text.clone() };
        let Self { name, create, source, line_starts, hints, text, .. } =
            Self::new(text, String::new())?;
        Ok(Self { name, create, source, line_starts, hints, text, ..self.clone() })
    }

    pub fn noun(&self) -> &'static str {
        match self.create.body {
            RoutineBody::Procedure(_) => "procedure",
            RoutineBody::Function(_) => "function",
            RoutineBody::Trigger(_) => "trigger",
        }
    }

    pub fn as_procedure(&self) -> Option<&ast::Procedure> {
        if let RoutineBody::Procedure(procedure) = &self.create.body {
            Some(procedure)
        } else {
            None
        }
    }

    pub fn as_function(&self) -> Option<&ast::SqlFunction> {
        if let RoutineBody::Function(function) = &self.create.body { Some(function) } else { None }
    }

    pub fn as_trigger(&self) -> Option<&ast::Trigger> {
        if let RoutineBody::Trigger(trigger) = &self.create.body { Some(trigger) } else { None }
    }

    /// The default database while it runs. `None` is its caller's.
    pub fn body_database(&self) -> Option<&str> {
        match self.as_procedure().map(|procedure| procedure.security) {
            Some(ast::SqlSecurity::Invoker) => None,
            Some(ast::SqlSecurity::Owner) => Some(&self.database),
            _ => Some(&self.default_database),
        }
    }

    /// The database and name of a trigger's table.
    pub fn subject_table(&self) -> Option<(&str, &str)> {
        let table = &self.as_trigger()?.table;
        let database = written_database(table).unwrap_or(&self.default_database);
        Some((unaliased(database), table.name.as_str()))
    }

    /// The line on which the span starts.
    pub fn line_of(&self, span: Span) -> usize {
        1 + self.line_starts.partition_point(|start| *start <= span.start)
    }

    pub fn hints_of(&self, sql: &ast::EmbeddedSql) -> &[ast::Hint] {
        let before = |place| self.hints.partition_point(|hint| hint.span.start < place);
        &self.hints[before(sql.hints_start)..before(sql.span.end)]
    }
}

/// Finds routines by something other than their own names: the functions that a call may mean, and
/// the triggers of a table.
#[derive(Clone, Debug, Default)]
pub(super) struct RoutineIndex {
    functions: Groups,
    triggers: Groups,
}

/// By a folded database and name.
type Groups = RedBlackTreeMapSync<(String, String), Vec<Arc<Routine>>>;

fn key(database: &str, name: &str) -> (String, String) {
    (folded(database).into_owned(), folded(name).into_owned())
}

fn group<'a>(groups: &'a Groups, database: &str, name: &str) -> &'a [Arc<Routine>] {
    if groups.is_empty() {
        return &[];
    }
    groups.get(&key(database, name)).map_or(&[], Vec::as_slice)
}

impl RoutineIndex {
    pub fn functions(&self, database: &str, name: &str) -> &[Arc<Routine>] {
        group(&self.functions, database, name)
    }

    pub fn triggers(&self, table: &Table) -> &[Arc<Routine>] {
        group(&self.triggers, &table.database, &table.name)
    }

    pub fn add(&mut self, routine: &Arc<Routine>) {
        self.edit_group(routine, |group| {
            group.push(Arc::clone(routine));
            // A trigger with no ORDER comes after those that have one.
            let order = |trigger: &ast::Trigger| trigger.order.unwrap_or(u16::MAX);
            group.sort_by_key(|each| {
                (each.as_trigger().map(order), each.sequence, each.name.clone())
            });
        });
    }

    pub fn remove(&mut self, routine: &Arc<Routine>) {
        self.edit_group(routine, |group| group.retain(|other| !Arc::ptr_eq(other, routine)));
    }

    fn edit_group(&mut self, routine: &Routine, edit: impl FnOnce(&mut Vec<Arc<Routine>>)) {
        let (groups, key) = match routine.subject_table() {
            Some((database, table)) => (&mut self.triggers, key(database, table)),
            None if routine.as_function().is_some() => {
                (&mut self.functions, key(&routine.database, routine.create.name.name.as_str()))
            }
            None => return,
        };
        let mut group = groups.get(&key).cloned().unwrap_or_default();
        edit(&mut group);
        if group.is_empty() {
            groups.remove_mut(&key);
        } else {
            groups.insert_mut(key, group);
        }
    }
}
