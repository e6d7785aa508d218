//! Which databases and objects a DBC view lists: all, or those that the query seeks by name.

use std::collections::BTreeMap;

use crate::sql::bind::SoughtColumn;
use crate::sql::catalog::{Catalog, Database, Object, Table, TableKind, same_name};

/// It may list more than is sought, since the query's conditions still apply.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub catalog: &'a Catalog,
    database_names: Option<&'a [String]>,
    object_names: Option<&'a [String]>,
    sought: &'a [SoughtColumn<'a>],
}

impl<'a> Listed<'a> {
    pub fn new(catalog: &'a Catalog, sought: &'a [SoughtColumn<'a>]) -> Self {
        let all = Self { catalog, database_names: None, object_names: None, sought };
        all.by("DatabaseName", "TableName")
    }

    /// For a view that has the names in these columns.
    pub fn by(self, database_column: &str, object_column: &str) -> Self {
        let names_in = |column: &str| {
            let sought = self.sought.iter().find(|sought| same_name(sought.column, column));
            sought.map(|sought| sought.names)
        };
        Self {
            database_names: names_in(database_column),
            object_names: names_in(object_column),
            ..self
        }
    }

    pub fn names_objects(self) -> bool {
        self.object_names.is_some()
    }

    pub fn may_seek_object(self, name: &str) -> bool {
        let is_it = |sought: &String| crate::sql::catalog::may_be_spelled(name, sought);
        self.object_names.is_none_or(|names| names.iter().any(is_it))
    }

    pub fn databases(self) -> impl Iterator<Item = &'a Database> {
        let databases: Vec<_> = match self.database_names {
            Some(names) => self.catalog.databases_spelled(names).collect(),
            None => self.catalog.databases().collect(),
        };
        databases.into_iter()
    }

    /// With its volatile tables.
    pub fn objects_in(self, database: &'a Database) -> Vec<&'a Object> {
        match self.object_names {
            Some(names) => self.catalog.objects_spelled(database, names),
            None => database.objects().collect(),
        }
    }

    /// In the order of their names. Volatile tables are not in the dictionary.
    pub fn objects(self) -> impl Iterator<Item = &'a Object> {
        let is_listed =
            |object: &&Object| object.as_table().is_none_or(|table| !table.is_volatile());
        self.databases().flat_map(move |database| self.objects_in(database)).filter(is_listed)
    }

    pub fn tables(self) -> impl Iterator<Item = &'a Table> {
        self.objects().filter_map(Object::as_table).map(|table| &**table)
    }

    /// The users' tables, volatile ones included, in the order of their creation.
    pub fn tables_by_age(self) -> impl Iterator<Item = &'a Table> {
        let objects = self.databases().flat_map(move |database| self.objects_in(database));
        let tables = objects.filter_map(Object::as_table).map(|table| (table.id(), &**table));
        let by_id: BTreeMap<_, _> = tables.collect();
        by_id.into_values().filter(|table| table.kind != TableKind::System)
    }
}
