//! The catalog as one session sees it: what is committed, with the session's volatile tables and
//! its uncommitted changes laid over it, and names resolved from its default database.

use std::ops::Deref;
use std::sync::Arc;

use amp::TableId;
use rpds::{RedBlackTreeMapSync, VectorSync};

use super::{Catalog, DEFAULT_USER, Database, Edit, Index, Object, Table};
use crate::error::{Code, Error, Result};

#[derive(Clone, Debug)]
pub struct SessionCatalog {
    /// Shared with the marks that a rollback returns to.
    definitions: Arc<Definitions>,
    /// Volatile tables lie in this user's database.
    user: Arc<str>,
    default_database: Arc<str>,
}

/// The part that a rollback puts back.
#[derive(Clone, Debug)]
pub struct Definitions {
    /// All of the committed catalog, `volatile` and `uncommitted`.
    visible: Catalog,
    /// That of the committed catalog beneath.
    version: u64,
    /// Another session has given an object the name of a volatile table, which hides it for now.
    hides_names: bool,
    volatile: RedBlackTreeMapSync<TableId, Arc<Table>>,
    uncommitted: VectorSync<Edit>,
    /// Counts the changes of every kind.
    changes: u64,
}

impl Definitions {
    pub fn has_changed_since(&self, earlier: &Self) -> bool {
        self.changes != earlier.changes
    }
}

impl Deref for SessionCatalog {
    type Target = Catalog;

    fn deref(&self) -> &Catalog {
        &self.definitions.visible
    }
}

/// Keeping in step with the other sessions.
impl SessionCatalog {
    pub fn new(committed: &Catalog) -> Self {
        let definitions = Definitions {
            visible: committed.clone(),
            version: committed.version(),
            hides_names: false,
            volatile: RedBlackTreeMapSync::default(),
            uncommitted: VectorSync::default(),
            changes: 0,
        };
        Self {
            definitions: Arc::new(definitions),
            user: DEFAULT_USER.into(),
            default_database: DEFAULT_USER.into(),
        }
    }

    /// Takes in what other sessions have committed.
    pub fn refresh(&mut self, committed: &Catalog) {
        if self.definitions.version != committed.version() || self.definitions.hides_names {
            let Definitions { visible, version, hides_names, volatile, uncommitted, .. } =
                self.definitions_mut();
            (*visible, *version, *hides_names) = (committed.clone(), committed.version(), false);
            uncommitted.iter().for_each(|edit| visible.apply(edit.clone()));
            for table in volatile.values() {
                let database = visible.find_database(&table.database);
                *hides_names |=
                    database.is_some_and(|found| found.objects.get(&table.name).is_some());
                visible.apply(Edit::Put(Object::Table(Arc::clone(table))));
            }
            self.leave_missing_database();
        }
        if self.next_table < committed.next_table {
            self.definitions_mut().visible.reserve_ids_of(committed);
        }
    }

    pub fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    fn definitions_mut(&mut self) -> &mut Definitions {
        Arc::make_mut(&mut self.definitions)
    }

    pub fn roll_back_to(&mut self, definitions: Arc<Definitions>, committed: &Catalog) {
        self.definitions = definitions;
        self.refresh(committed);
        self.leave_missing_database();
    }

    /// The changes that other sessions are to see, in order.
    pub fn uncommitted(&self) -> impl ExactSizeIterator<Item = &Edit> {
        self.definitions.uncommitted.iter()
    }

    pub fn commit(&mut self, committed: &mut Catalog) {
        if self.definitions.uncommitted.is_empty() {
            return;
        }
        let definitions = self.definitions_mut();
        let edits = std::mem::take(&mut definitions.uncommitted);
        edits.iter().for_each(|edit| committed.apply(edit.clone()));
        definitions.version = committed.version();
    }

    pub fn volatile_tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.definitions.volatile.values()
    }

    fn leave_missing_database(&mut self) {
        if self.find_database(&self.default_database).is_none() {
            self.default_database = Arc::clone(&self.user);
        }
    }
}

/// Names.
impl SessionCatalog {
    /// The user and the default database.
    pub fn shared_names(&self) -> (&Arc<str>, &Arc<str>) {
        (&self.user, &self.default_database)
    }

    pub fn user(&self) -> &str {
        &self.user
    }

    pub fn default_database(&self) -> &str {
        &self.default_database
    }

    /// Becomes that user, or the default one if there is no such user.
    pub fn set_user(&mut self, name: &str) {
        let named = self.find_database(name).filter(|user| user.is_user && !user.is_system());
        let Some(user) = named.or(self.find_database(DEFAULT_USER)) else { return };
        let start = user.default_database.as_deref().and_then(|name| self.find_database(name));
        let start = start.unwrap_or(user);
        (self.user, self.default_database) =
            (user.name.as_str().into(), start.name.as_str().into());
    }

    pub fn set_default_database(&mut self, name: &str) -> Result<()> {
        self.default_database = self.database(name)?.name.as_str().into();
        Ok(())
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

    /// A join index lies in its table's database.
    pub fn join_index(&self, database: Option<&str>, name: &str) -> Option<(&Arc<Table>, &Index)> {
        let database = self.find_database(database.unwrap_or(self.default_database()))?;
        let table = self.table_by_id(database.join_indexes.get(name)?.table)?;
        Some((table, table.index_named(name)?))
    }
}

/// Changes.
impl SessionCatalog {
    pub fn new_table_id(&mut self) -> TableId {
        self.definitions_mut().visible.new_table_id()
    }

    /// Adds the database, or gives the one with its name these attributes.
    pub fn put_database(&mut self, database: Database) {
        self.edit(Edit::PutDatabase(database.into()));
    }

    pub fn remove_database(&mut self, name: &str) {
        self.edit(Edit::RemoveDatabase(name.into()));
        self.leave_missing_database();
    }

    /// Adds the object to its database, or takes the place of the one with its name.
    pub fn put(&mut self, object: Object) {
        match object.as_table().filter(|table| table.is_volatile()) {
            Some(table) => {
                self.definitions_mut().volatile.insert_mut(table.id(), Arc::clone(table));
                self.edit_privately(Edit::Put(object));
            }
            None => self.edit(Edit::Put(object)),
        }
    }

    pub fn put_table(&mut self, table: Table) -> Arc<Table> {
        let table = Arc::new(table);
        self.put(Object::Table(Arc::clone(&table)));
        table
    }

    pub fn remove(&mut self, database: &str, name: &str) {
        let removal = Edit::Remove { database: database.into(), name: name.into() };
        match self.get(Some(database), name) {
            Some(Object::Table(table)) if table.is_volatile() => {
                let id = table.id();
                self.definitions_mut().volatile.remove_mut(&id);
                self.edit_privately(removal);
            }
            _ => self.edit(removal),
        }
    }

    fn edit(&mut self, edit: Edit) {
        self.definitions_mut().uncommitted.push_back_mut(edit.clone());
        self.edit_privately(edit);
    }

    fn edit_privately(&mut self, edit: Edit) {
        self.definitions_mut().visible.apply(edit);
        self.definitions_mut().changes += 1;
    }
}
