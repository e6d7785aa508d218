//! The catalog: databases, and the tables, views, macros and routines in them.
//!
//! A [`Catalog`] is plain data that all sessions share, and holds nothing of any one of them. A
//! copy shares everything with its original, and a change to either takes logarithmic time.

mod authors;
mod join_index;
mod names;
mod object;
mod rights;
mod routine;
mod session;
pub mod statistics;
mod table;
mod written;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use amp::TableId;
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};

pub use authors::Authors;
pub use join_index::{Content, JoinBlock, JoinIndex, JoinIndexOrigin, Source, SourceField, Term};
use names::ByName;
pub use names::{folded, may_be_spelled, qualified, same_name};
use object::JoinIndexName;
pub use object::{Database, Definition, Macro, Object, View, Wildcard};
pub use rights::{Right, Rights};
pub use routine::Routine;
use routine::RoutineIndex;
pub use session::{Definitions, SessionCatalog};
pub use statistics::Statistics;
pub use table::*;
pub use written::{select_all, written_database};

use crate::error::{Code, Error, Result};

/// Whom a session starts as, and so its first default database.
pub const DEFAULT_USER: &str = "ampsim";
pub const DBC: &str = "DBC";
pub const SYS_CALENDAR: &str = "Sys_Calendar";

#[derive(Clone, Debug)]
pub struct Catalog {
    databases: ByName<Database>,
    tables: RedBlackTreeMapSync<TableId, Arc<Table>>,
    /// Each parent table with each table that has a foreign key to it.
    references: RedBlackTreeSetSync<(TableId, TableId)>,
    routines: RoutineIndex,
    /// Each table with each join index on it that is stored as a table.
    join_indexes: RedBlackTreeSetSync<(TableId, TableId)>,
    next_table: u32,
    version: u64,
}

/// One change to a catalog.
#[derive(Clone, Debug)]
pub enum Edit {
    /// A database of that name keeps its objects.
    PutDatabase(Arc<Database>),
    RemoveDatabase(Arc<str>),
    /// Takes the place of any object of that name.
    Put(Object),
    Remove {
        database: Arc<str>,
        name: Arc<str>,
    },
}

impl Default for Catalog {
    /// The user's and the system's databases, all empty.
    fn default() -> Self {
        let mut databases = ByName::default();
        for name in [DBC, SYS_CALENDAR, DEFAULT_USER] {
            databases.put(Database { is_user: true, ..Database::new(name, DBC) });
        }
        let (tables, references, join_indexes, routines) = Default::default();
        Self { databases, tables, references, join_indexes, routines, next_table: 1, version: 0 }
    }
}

impl Catalog {
    /// Every change raises it, to a number that no other catalog has had, even one rolled back.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn databases(&self) -> impl Iterator<Item = &Database> {
        self.databases.iter()
    }

    /// In order, at least the databases whose names SQL may find equal to one of the texts.
    pub fn databases_spelled(&self, texts: &[String]) -> impl Iterator<Item = &Database> + use<'_> {
        self.databases.spelled(texts)
    }

    /// The same for a database's objects. A join index's name finds its table.
    pub fn objects_spelled<'a>(&self, database: &'a Database, texts: &[String]) -> Vec<&'a Object> {
        let indexes = database.join_indexes.spelled(texts);
        let indexed = indexes.filter_map(|index| Some(self.table_by_id(index.table)?.name.clone()));
        let names: Vec<String> = texts.iter().cloned().chain(indexed).collect();
        database.objects.spelled(&names).collect()
    }

    pub fn database(&self, name: &str) -> Result<&Database> {
        self.find_database(name).ok_or_else(|| {
            Error::new(Code::NoSuchDatabase, format!("Database '{name}' does not exist."))
                .suggesting(name, self.databases().map(|database| &database.name))
        })
    }

    fn find_database(&self, name: &str) -> Option<&Database> {
        self.databases.get(unaliased(name))
    }

    pub fn table_by_id(&self, id: TableId) -> Option<&Arc<Table>> {
        self.tables.get(&id)
    }

    /// The users' tables, in the order of their creation.
    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.tables.values().filter(|table| table.kind != TableKind::System)
    }

    /// Every foreign key that names this parent, with its own table.
    pub fn references_to(
        &self,
        parent: TableId,
    ) -> impl Iterator<Item = (&Arc<Table>, &ForeignKey)> {
        let pairs = self.references.range((parent, TableId(0))..=(parent, TableId(u32::MAX)));
        pairs.filter_map(|(_, child)| self.table_by_id(*child)).flat_map(move |child| {
            let keys = child.foreign_keys.iter().filter(move |key| key.parent == parent);
            keys.map(move |key| (child, key))
        })
    }

    /// The functions that a call of this name may mean.
    pub fn functions(&self, database: &str, name: &str) -> &[Arc<Routine>] {
        self.routines.functions(unaliased(database), name)
    }

    /// In the order in which they fire, disabled ones included.
    pub fn triggers(&self, table: &Table) -> &[Arc<Routine>] {
        self.routines.triggers(table)
    }

    /// Whether any join index is stored as a table.
    pub fn has_join_indexes(&self) -> bool {
        !self.join_indexes.is_empty()
    }

    /// Those that are stored as tables, in the order of their creation.
    pub fn join_indexes_on(&self, table: TableId) -> impl Iterator<Item = &Arc<Table>> {
        let range = (table, TableId(0))..=(table, TableId(u32::MAX));
        let pairs = self.has_join_indexes().then(|| self.join_indexes.range(range));
        pairs.into_iter().flatten().filter_map(|(_, index)| self.table_by_id(*index))
    }

    pub fn new_table_id(&mut self) -> TableId {
        self.next_table += 1;
        TableId(self.next_table - 1)
    }

    /// Sees that no id which the other has given out is given again.
    pub fn reserve_ids_of(&mut self, other: &Catalog) {
        self.next_table = self.next_table.max(other.next_table);
    }

    pub fn apply(&mut self, edit: Edit) {
        static LAST_VERSION: AtomicU64 = AtomicU64::new(0);
        self.version = LAST_VERSION.fetch_add(1, Ordering::Relaxed) + 1;
        match edit {
            Edit::PutDatabase(attributes) => {
                let old = self.databases.get(&attributes.name);
                let (objects, join_indexes) = old
                    .map(|old| (old.objects.clone(), old.join_indexes.clone()))
                    .unwrap_or_default();
                let attributes = Arc::unwrap_or_clone(attributes);
                self.databases.put(Database { objects, join_indexes, ..attributes });
            }
            Edit::RemoveDatabase(name) => drop(self.databases.remove(&name)),
            // A volatile table hides only the name of a permanent one. Writes must still keep up a
            // join index, and obey a foreign key.
            Edit::Put(object) if self.hides_table(&object) => self.add_object(object),
            Edit::Put(object) => {
                self.remove_object(object.database(), object.name());
                self.add_object(object);
            }
            Edit::Remove { database, name } => self.remove_object(&database, &name),
        }
    }

    fn hides_table(&self, object: &Object) -> bool {
        let hidden =
            || self.databases.get(object.database())?.objects.get(object.name())?.as_table();
        object.as_table().is_some_and(|table| table.is_volatile())
            && hidden().is_some_and(|table| !table.is_volatile())
    }

    fn add_object(&mut self, object: Object) {
        let Some(database) = self.databases.get_mut(object.database()) else { return };
        if let Object::Table(table) = &object {
            for name in table.join_index_names() {
                database
                    .join_indexes
                    .put(JoinIndexName { name: name.to_owned(), table: table.id() });
            }
            for key in &table.foreign_keys {
                self.references.insert_mut((key.parent, table.id()));
            }
            for indexed in table.join_index.iter().flat_map(|index| index.table_ids()) {
                self.join_indexes.insert_mut((indexed, table.id()));
            }
            self.tables.insert_mut(table.id(), Arc::clone(table));
            self.next_table = self.next_table.max(table.id().0.saturating_add(1));
        }
        if let Object::Routine(routine) = &object {
            self.routines.add(routine);
        }
        database.objects.put(object);
    }

    fn remove_object(&mut self, database: &str, name: &str) {
        let Some(database) = self.databases.get_mut(database) else { return };
        let table = match database.objects.remove(name) {
            Some(Object::Table(table)) => table,
            Some(Object::Routine(routine)) => return self.routines.remove(&routine),
            _ => return,
        };
        for name in table.join_index_names() {
            database.join_indexes.remove(name);
        }
        for key in &table.foreign_keys {
            self.references.remove_mut(&(key.parent, table.id()));
        }
        for indexed in table.join_index.iter().flat_map(|index| index.table_ids()) {
            self.join_indexes.remove_mut(&(indexed, table.id()));
        }
        self.tables.remove_mut(&table.id());
    }
}

/// PostgreSQL's schema `public` is the default user's database.
fn unaliased(database: &str) -> &str {
    if database.eq_ignore_ascii_case("public") { DEFAULT_USER } else { database }
}
