//! The catalog: databases, and the tables, views and macros in them.
//!
//! A copy shares everything with its original until one of them changes, so keeping a copy is how
//! DDL is rolled back, and how another design is tried.

mod authors;
mod names;
mod object;
pub mod statistics;
mod table;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;

use amp::TableId;

pub use authors::Authors;
use names::ByName;
pub use names::{qualified, same_name};
pub use object::{Database, Definition, Macro, Object, View};
pub use statistics::Statistics;
pub use table::*;
pub use written::written_database;

use crate::error::{Code, Error, Result};

/// Whom a session starts as, and so its first default database.
pub const DEFAULT_USER: &str = "ampsim";
pub const DBC: &str = "DBC";
pub const SYS_CALENDAR: &str = "Sys_Calendar";

#[derive(Clone, Debug)]
pub struct Catalog(Arc<Contents>);

#[derive(Clone, Debug)]
struct Contents {
    databases: ByName<Database>,
    tables: BTreeMap<TableId, Arc<Table>>,
    next_table: u32,
    /// Volatile tables lie in this user's database.
    user: String,
    default_database: String,
}

impl Default for Catalog {
    /// The user's and the system's databases, all empty.
    fn default() -> Self {
        let mut databases = ByName::default();
        for name in [DBC, SYS_CALENDAR, DEFAULT_USER] {
            databases.put(Database {
                is_user: true,
                authors: Authors::new(Some(DBC)),
                ..Database::new(name, DBC)
            });
        }
        let (user, default_database) = (DEFAULT_USER.to_owned(), DEFAULT_USER.to_owned());
        Self(Arc::new(Contents {
            databases,
            tables: BTreeMap::new(),
            next_table: 1,
            user,
            default_database,
        }))
    }
}

impl Catalog {
    /// Whether one is an unchanged copy of the other.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn user(&self) -> &str {
        &self.0.user
    }

    pub fn default_database(&self) -> &str {
        &self.0.default_database
    }

    pub fn databases(&self) -> impl Iterator<Item = &Database> {
        self.0.databases.iter()
    }

    pub fn database(&self, name: &str) -> Result<&Database> {
        self.find_database(name).ok_or_else(|| {
            Error::new(Code::NoSuchDatabase, format!("Database '{name}' does not exist."))
                .suggesting(name, self.databases().map(|database| &database.name))
        })
    }

    /// PostgreSQL's schema `public` is the default user's database.
    fn find_database(&self, name: &str) -> Option<&Database> {
        self.0.databases.get(if name.eq_ignore_ascii_case("public") { DEFAULT_USER } else { name })
    }

    /// With no database, a volatile table comes before anything in the default database.
    pub fn get(&self, database: Option<&str>, name: &str) -> Option<&Object> {
        self.get_from(self.default_database(), database, name)
    }

    fn get_from(
        &self,
        default_database: &str,
        database: Option<&str>,
        name: &str,
    ) -> Option<&Object> {
        let within = |database| self.find_database(database)?.objects.get(name);
        match database {
            Some(database) => within(database),
            None if default_database == self.user() => within(default_database),
            None => within(self.user())
                .filter(|object| object.as_table().is_some_and(|table| table.is_volatile()))
                .or_else(|| within(default_database)),
        }
    }

    /// The object, or an error that suggests another.
    pub fn resolve(&self, database: Option<&str>, name: &str) -> Result<&Object> {
        self.resolve_from(self.default_database(), database, name)
    }

    /// As [`resolve`](Self::resolve), for a name within a view, which has its own default database.
    pub fn resolve_from(
        &self,
        default_database: &str,
        database: Option<&str>,
        name: &str,
    ) -> Result<&Object> {
        if let Some(object) = self.get_from(default_database, database, name) {
            return Ok(object);
        }
        let searched = self.database(database.unwrap_or(default_database))?;
        if let Some((table, _)) = self.join_index(Some(&searched.name), name) {
            let message = format!("'{name}' is a join index, and not a table or a view.");
            let hint = format!("Name its table, {}.", table.qualified_name());
            return Err(Error::new(Code::NoSuchObject, message).with_hint(hint));
        }
        let written =
            database.map_or_else(|| name.to_owned(), |database| format!("{database}.{name}"));
        let error = Error::new(Code::NoSuchObject, format!("Object '{written}' does not exist."));
        Err(match self.databases().find_map(|other| other.objects.get(name)) {
            Some(found) => {
                error.with_hint(format!("Did you mean {}.{}?", found.database(), found.name()))
            }
            None => error.suggesting(name, searched.objects().map(Object::name)),
        })
    }

    /// As [`resolve`](Self::resolve), where only a table will do.
    pub fn table(&self, database: Option<&str>, name: &str) -> Result<&Arc<Table>> {
        let object = self.resolve(database, name)?;
        object.as_table().ok_or_else(|| object.is_not("table"))
    }

    pub fn table_by_id(&self, id: TableId) -> Option<&Arc<Table>> {
        self.0.tables.get(&id)
    }

    /// A join index lies in its table's database.
    pub fn join_index(&self, database: Option<&str>, name: &str) -> Option<(&Arc<Table>, &Index)> {
        let database = self.find_database(database.unwrap_or(self.default_database()))?;
        database.tables().find_map(|table| {
            Some((table, table.index_named(name).filter(|index| index.kind == IndexKind::Join)?))
        })
    }

    /// The users' tables, in the order of their creation.
    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.0.tables.values().filter(|table| table.kind != TableKind::System)
    }

    /// Every foreign key that names this parent, with its own table.
    pub fn references_to(
        &self,
        parent: TableId,
    ) -> impl Iterator<Item = (&Arc<Table>, &ForeignKey)> {
        self.0.tables.values().flat_map(move |child| {
            child
                .foreign_keys
                .iter()
                .filter(move |key| key.parent == parent)
                .map(move |key| (child, key))
        })
    }

    pub fn new_table_id(&mut self) -> TableId {
        let contents = Arc::make_mut(&mut self.0);
        contents.next_table += 1;
        TableId(contents.next_table - 1)
    }

    /// Becomes that user, or the default one if there is no such user.
    pub fn set_user(&mut self, name: &str) {
        let known = |name| self.0.databases.get(name);
        let Some(user) =
            known(name).filter(|user| user.is_user && !user.is_system()).or(known(DEFAULT_USER))
        else {
            return;
        };
        let start = user.default_database.as_deref().and_then(known).unwrap_or(user);
        let names = (user.name.clone(), start.name.clone());
        let contents = Arc::make_mut(&mut self.0);
        (contents.user, contents.default_database) = names;
    }

    pub fn set_default_database(&mut self, name: &str) -> Result<()> {
        Arc::make_mut(&mut self.0).default_database = self.database(name)?.name.clone();
        Ok(())
    }

    /// Adds the database, or takes the place of the one with its name.
    pub fn put_database(&mut self, database: Database) {
        Arc::make_mut(&mut self.0).databases.put(database);
    }

    pub fn remove_database(&mut self, name: &str) {
        Arc::make_mut(&mut self.0).databases.remove(name);
    }

    /// Adds the object to its database, or takes the place of the one with its name.
    pub fn put(&mut self, object: Object) {
        let contents = Arc::make_mut(&mut self.0);
        let Some(database) = contents.databases.get_mut(object.database()) else { return };
        if let Object::Table(table) = &object {
            contents.tables.insert(table.id(), Arc::clone(table));
        }
        database.objects.put(object);
    }

    pub fn put_table(&mut self, table: Table) -> Arc<Table> {
        let table = Arc::new(table);
        self.put(Object::Table(Arc::clone(&table)));
        table
    }

    pub fn remove(&mut self, database: &str, name: &str) {
        let contents = Arc::make_mut(&mut self.0);
        let removed =
            contents.databases.get_mut(database).and_then(|database| database.objects.remove(name));
        if let Some(Object::Table(table)) = removed {
            contents.tables.remove(&table.id());
        }
    }
}
