//! DDL: the statements that change the catalog, and the tables on the AMPs with it.
//!
//! A statement may fail half-way. The session then puts back the catalog and the tables as they
//! were.

mod alter;
mod builder;
mod column;
mod column_partitioning;
mod create;
mod database;
mod error_table;
mod grants;
mod index;
mod join_index;
mod keys;
mod objects;
mod ranges;
mod routines;
mod rows;
mod triggers;
mod validation;
mod views;

use parser::Span;
use parser::ast::{self, Definition};

pub use column::{default_of_type, parameter};
pub use views::describe_views;

use crate::engine::dispatch::Dispatcher;
use crate::engine::outcome::{Response, StatementKind};
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Database, Object, written_database};

const MAX_NAME_CHARACTERS: usize = 128;

/// `span` is the statement's place in `source`.
pub fn execute(
    dispatcher: &mut Dispatcher,
    definition: &Definition,
    source: &str,
    span: Span,
) -> Result<Response> {
    let mut ddl = Ddl { dispatcher, source, span };
    let kind = match definition {
        Definition::CreateTable(create) => return ddl.create_table(create),
        Definition::Comment(comment) => return ddl.comment(comment),
        Definition::CreateErrorTable(name, table) => ddl.create_error_table(name.as_ref(), table),
        Definition::DropErrorTable(table) => ddl.drop_error_table(table),
        Definition::AlterTable(alter) => ddl.alter_table(alter),
        Definition::CreateIndex(create) => ddl.create_index(create),
        Definition::CreateGlobalIndex(create) => ddl.create_ordered_index(create),
        Definition::CreateJoinIndex(create) => ddl.create_join_index(create),
        Definition::DropIndex(drop) => ddl.drop_index(drop),
        Definition::CreateView(create) => ddl.create_view(create),
        Definition::CreateMacro(create) => ddl.create_macro(create),
        Definition::CreateRoutine(create) => ddl.create_routine(create),
        Definition::CompileProcedure(name) => ddl.compile_procedure(name),
        Definition::AlterTrigger(name, is_enabled) => ddl.alter_trigger(name, *is_enabled),
        Definition::CreateDatabase(create) => ddl.create_database(create),
        Definition::ModifyDatabase(modify) => ddl.modify_database(modify),
        Definition::DeleteDatabase(name) => ddl.delete_database(name),
        Definition::Drop(drop) => ddl.drop_objects(drop),
        Definition::Rename(rename) => ddl.rename(rename),
        Definition::Grant(grant) => ddl.grant(grant),
        Definition::CreateExtension(name) => {
            let notice = format!(
                "ampsim has no extensions, so {name} adds nothing. gen_random_uuid() is built in."
            );
            ddl.skip(StatementKind::Accepted, notice)
        }
    }?;
    Ok(Response::done(kind, 0))
}

struct Ddl<'a, 'request> {
    dispatcher: &'a mut Dispatcher<'request>,
    source: &'a str,
    span: Span,
}

impl Ddl<'_, '_> {
    /// Succeeds with nothing done, and says so.
    fn skip(&mut self, kind: StatementKind, notice: String) -> Result<StatementKind> {
        self.dispatcher.notify(notice);
        Ok(kind)
    }

    /// The database in which a new object of this name would lie.
    fn home(&self, name: &ast::ObjectName) -> Result<&Database> {
        check_name(&name.name)?;
        let catalog = &self.dispatcher.catalog;
        let database =
            catalog.database(written_database(name).unwrap_or(catalog.default_database()));
        database.and_then(writable).map_err(|error| error.at(name.span()))
    }

    /// Tables, views, macros, routines and join indexes share one set of names in a database.
    fn check_free(&self, database: &str, name: &ast::Ident) -> Result<()> {
        let catalog = &self.dispatcher.catalog;
        let (code, noun) = match catalog.get(Some(database), name.as_str()) {
            Some(Object::Table(table)) if table.join_index.is_some() => {
                (Code::TableExists, "Join index")
            }
            Some(Object::Table(_)) => (Code::TableExists, "Table"),
            Some(Object::View(_)) => (Code::ViewExists, "View"),
            Some(Object::Macro(_)) => (Code::MacroExists, "Macro"),
            Some(Object::Routine(_)) => (Code::RoutineExists, "A procedure, function or trigger"),
            None if catalog.join_index(Some(database), name.as_str()).is_some() => {
                (Code::TableExists, "Join index")
            }
            None => return Ok(()),
        };
        Err(Error::new(code, format!("{noun} '{name}' already exists.")).at(name.span))
    }
}

fn writable(database: &Database) -> Result<&Database> {
    if database.is_system() {
        let message = format!("The user does not have write access to {}.", database.name);
        return Err(Error::new(Code::NoAccess, message));
    }
    Ok(database)
}

fn check_name(name: &ast::Ident) -> Result<()> {
    if name.as_str().is_empty() || name.as_str().chars().count() > MAX_NAME_CHARACTERS {
        let message = format!("A name must have from 1 to {MAX_NAME_CHARACTERS} characters.");
        return Err(Error::new(Code::LimitExceeded, message).at(name.span));
    }
    Ok(())
}

/// A definition that parses, but cannot stand.
fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidDefinition, message)
}
