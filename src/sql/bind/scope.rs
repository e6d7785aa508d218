//! The names that a FROM clause brings into view.

use std::sync::Arc;

use parser::ast;

use crate::error::{Code, Error, Result};
use crate::sql::catalog::{self, Table, same_name};
use crate::sql::plan::{ColumnId, Plan, Rows};

/// A column as a query sees it. One id can go by several names.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub id: ColumnId,
    pub name: Arc<str>,
    pub title: Option<Arc<str>>,
    pub format: Option<Arc<str>>,
    pub nullable: bool,
}

impl Column {
    pub fn new(id: ColumnId, name: impl Into<Arc<str>>) -> Self {
        Self { id, name: name.into(), title: None, format: None, nullable: true }
    }

    pub fn stored(id: ColumnId, column: &catalog::Column) -> Self {
        let catalog::Column { name, title, format, nullable, .. } = column;
        Self {
            id,
            name: name.clone(),
            title: title.clone(),
            format: format.clone(),
            nullable: *nullable,
        }
    }
}

/// A bound query. Its plan may emit more than its columns.
pub(super) struct Output {
    pub plan: Plan,
    pub columns: Vec<Column>,
}

impl Output {
    /// The same named columns, which the plan gives under these ids.
    pub fn renumbered(plan: Plan, columns: Vec<Column>, ids: Vec<ColumnId>) -> Self {
        let columns = columns.into_iter().zip(ids).map(|(column, id)| Column { id, ..column });
        Self { plan, columns: columns.collect() }
    }

    pub fn ids(&self) -> Vec<ColumnId> {
        self.columns.iter().map(|column| column.id).collect()
    }

    pub fn into_rows(self) -> Rows {
        Rows { columns: self.ids(), plan: self.plan }
    }
}

/// One table, view or derived table of a FROM clause.
#[derive(Clone, Debug, Default)]
pub(super) struct Relation {
    /// The alias, or else the name. Empty for a derived table with no alias.
    pub name: Arc<str>,
    /// Known unless an alias hides it.
    pub database: Option<String>,
    pub columns: Vec<Column>,
    pub stored: Option<Stored>,
}

/// The pseudo-columns of a base table.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub table: Arc<Table>,
    pub row_id: ColumnId,
    pub partition: ColumnId,
}

impl Relation {
    pub fn is_called(&self, name: &ast::ObjectName) -> bool {
        let in_database = |wanted: &ast::Ident| {
            self.database.as_deref().is_none_or(|database| wanted.is(database))
        };
        name.name.is(&self.name) && name.database.as_ref().is_none_or(in_database)
    }

    fn clashes_with(&self, other: &Self) -> bool {
        let same_database = match (&self.database, &other.database) {
            (Some(a), Some(b)) => same_name(a, b),
            _ => true,
        };
        !self.name.is_empty() && same_name(&self.name, &other.name) && same_database
    }

    fn ids(&self) -> impl Iterator<Item = ColumnId> {
        let pseudo = self.stored.iter().flat_map(|stored| [stored.row_id, stored.partition]);
        self.columns.iter().map(|column| column.id).chain(pseudo)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    pub relations: Vec<Relation>,
    /// What `*` and an unqualified name see, once USING has merged some columns.
    pub merged: Option<Vec<Column>>,
}

impl Scope {
    pub fn of(relation: Relation) -> Self {
        Self { relations: vec![relation], merged: None }
    }

    /// Columns that belong to no named table.
    pub fn unnamed(columns: Vec<Column>) -> Self {
        Self::of(Relation { columns, ..Relation::default() })
    }

    pub fn visible(&self) -> impl Iterator<Item = &Column> {
        let relations = if self.merged.is_some() { &[] } else { self.relations.as_slice() };
        self.merged.iter().flatten().chain(relations.iter().flat_map(|relation| &relation.columns))
    }

    pub fn ids(&self) -> impl Iterator<Item = ColumnId> {
        let merged = self.merged.iter().flatten().map(|column| column.id);
        self.relations.iter().flat_map(Relation::ids).chain(merged)
    }

    /// Adds the tables that stand to the right of these.
    pub fn append(&mut self, other: Self) -> Result<()> {
        let clashes = |new: &&Relation| self.relations.iter().any(|old| old.clashes_with(new));
        if let Some(repeated) = other.relations.iter().find(clashes) {
            return Err(Error::syntax(format!(
                "the table name {} is used twice in FROM",
                repeated.name
            ))
            .with_hint("Give one of them an alias."));
        }
        if self.merged.is_some() || other.merged.is_some() {
            self.merged = Some(self.visible().chain(other.visible()).cloned().collect());
        }
        self.relations.extend(other.relations);
        Ok(())
    }

    /// For the side of an outer join that supplies NULLs.
    pub fn make_nullable(&mut self) {
        self.columns_mut().for_each(|column| column.nullable = true);
    }

    /// The same names, for a copy of the rows whose columns have other ids.
    pub fn renumbered(mut self, new_id: impl Fn(ColumnId) -> ColumnId) -> Self {
        self.columns_mut().for_each(|column| column.id = new_id(column.id));
        for stored in self.relations.iter_mut().filter_map(|relation| relation.stored.as_mut()) {
            (stored.row_id, stored.partition) = (new_id(stored.row_id), new_id(stored.partition));
        }
        self
    }

    /// The visible column of this name, or an error that suggests another.
    pub fn require(&self, name: &ast::Ident) -> Result<&Column> {
        find_column(self.visible(), name)?.ok_or_else(|| {
            not_found(name, &self.relations)
                .suggesting(name.as_str(), self.visible().map(|column| &column.name))
        })
    }

    fn columns_mut(&mut self) -> impl Iterator<Item = &mut Column> {
        let unmerged = self.relations.iter_mut().flat_map(|relation| &mut relation.columns);
        unmerged.chain(self.merged.iter_mut().flatten())
    }
}

/// The one column of this name, if there is any.
pub(super) fn find_column<'c>(
    columns: impl IntoIterator<Item = &'c Column>,
    name: &ast::Ident,
) -> Result<Option<&'c Column>> {
    let mut matches = columns.into_iter().filter(|column| same_name(&column.name, name.as_str()));
    match matches.next() {
        Some(first) if matches.any(|other| other.id != first.id) => Err(ambiguous(name)),
        found => Ok(found),
    }
}

pub(super) fn ambiguous(name: &ast::Ident) -> Error {
    Error::new(Code::AmbiguousColumn, format!("Column '{name}' is ambiguous.")).at(name.span)
}

pub(super) fn not_found<'r>(
    name: &ast::Ident,
    relations: impl IntoIterator<Item = &'r Relation>,
) -> Error {
    let place = |relation: &Relation| match &relation.database {
        Some(database) => format!("{database}.{}", relation.name),
        None => relation.name.to_string(),
    };
    let places: Vec<_> =
        relations.into_iter().filter(|relation| !relation.name.is_empty()).map(place).collect();
    let message = if places.is_empty() {
        format!("Column {name} not found.")
    } else {
        format!("Column {name} not found in {}.", places.join(" or "))
    };
    Error::new(Code::ColumnNotFound, message).at(name.span)
}

/// Gives the leading columns the names in a list, as `t (a, b)` does.
pub(super) fn rename<'n>(
    columns: &mut [Column],
    names: impl ExactSizeIterator<Item = &'n str>,
) -> Result<()> {
    if names.len() > columns.len() {
        return Err(Error::syntax(format!(
            "{} names are given for {} columns",
            names.len(),
            columns.len()
        )));
    }
    for (column, name) in columns.iter_mut().zip(names) {
        column.name = name.into();
    }
    Ok(())
}
