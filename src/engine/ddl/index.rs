//! CREATE INDEX in Teradata's and PostgreSQL's spellings, CREATE JOIN INDEX, and dropping them.

use std::sync::Arc;

use amp::{IndexId, IndexLayout, KeyLayout};
use parser::ast::{
    self, ExprKind, IndexRef, KeyColumn, KeyOrder, PrimaryIndex, SelectItem, TableRef,
};

use super::join_index::plain_select;
use super::rows::Change;
use super::{Ddl, invalid};
use crate::engine::outcome::StatementKind;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Index, IndexKind, Sql, Table};
use crate::sql::settings::PrimaryKeyLayout;

impl Ddl<'_, '_> {
    pub(super) fn create_index(&mut self, create: &ast::CreateIndex) -> Result<StatementKind> {
        let mut change = self.begin_change(&create.table)?;
        create.indexes.iter().try_for_each(|index| change.builder.add_secondary_index(index))?;
        self.finish_change(change)?;
        Ok(StatementKind::CreateIndex)
    }

    pub(super) fn create_ordered_index(
        &mut self,
        create: &ast::CreateGlobalIndex,
    ) -> Result<StatementKind> {
        let mut change = self.begin_change(&create.table)?;
        let builder = &mut change.builder;
        let name = match builder.claim_name(create.name.as_ref()) {
            Err(taken) if create.if_not_exists && taken.is(Code::IndexExists) => {
                return self.skip(StatementKind::CreateIndex, taken.message().to_owned());
            }
            name => name?,
        };
        let key = builder.key(&create.columns, create.unique, PrimaryKeyLayout::HashFirst)?;
        let mut included = builder.table.find_columns(&create.include)?;
        included.retain(|column| !key.columns().any(|keyed| keyed == *column));
        builder.add_index(IndexKind::Ordered, name, key, included)?;
        self.note_range_key(&create.columns);
        self.finish_change(change)?;
        Ok(StatementKind::CreateIndex)
    }

    /// YugabyteDB would place such a key by ranges of its values.
    pub(super) fn note_range_key(&mut self, columns: &[KeyColumn]) {
        if let Some(KeyColumn { name, order: Some(KeyOrder::Ascending | KeyOrder::Descending) }) =
            columns.first()
        {
            self.dispatcher.notify(format!(
                "Rows are placed by hash, so the key is hashed on {name}, not ordered by it."
            ));
        }
    }

    pub(super) fn create_join_index(
        &mut self,
        create: &ast::CreateJoinIndex,
    ) -> Result<StatementKind> {
        let home = &self.home(&create.name)?.name;
        let is_beside = |name| {
            let table = self.dispatcher.catalog.table_named(name);
            table.is_ok_and(|table| table.database == *home && table.join_index.is_none())
        };
        let copy = single_table_select(create).filter(|(_, name, _)| is_beside(name));
        let Some((select, table_name, alias)) = copy else {
            return self.create_stored_join_index(create).map(|()| StatementKind::CreateIndex);
        };
        let mut change = self.begin_change(table_name)?;
        let builder = &mut change.builder;
        if builder.table.kind != crate::sql::catalog::TableKind::Permanent {
            return Err(invalid("Only a permanent table can have a join index."));
        }

        self.check_free(&builder.table.database, &create.name.name)?;
        let columns = selected_columns(&builder.table, select)?;
        let key = match &create.layout.primary_index {
            Some(PrimaryIndex::Columns(definition)) => builder.hashed_key(definition)?,
            Some(PrimaryIndex::None) => {
                return Err(Error::unsupported("A join index with no primary index"));
            }
            None => KeyLayout {
                hash_columns: columns.iter().copied().take(1).collect(),
                ..KeyLayout::default()
            },
        };
        if key.hash_columns.is_empty() || key.columns().any(|column| !columns.contains(&column)) {
            return Err(invalid("A join index must select the columns of its primary index."));
        }
        let included =
            columns.into_iter().filter(|column| !key.hash_columns.contains(column)).collect();
        let name = builder.claim_name(Some(&create.name.name))?;
        let index = builder.add_index(IndexKind::Join, name, key, included)?;
        index.alias = alias.map(|alias| alias.name.text.clone());
        index.condition = select.filter.as_ref().map(|condition| Sql::of(condition, self.source));
        self.finish_change(change)?;
        Ok(StatementKind::CreateIndex)
    }

    pub(super) fn drop_index(&mut self, drop: &ast::DropIndex) -> Result<StatementKind> {
        match self.find_index(drop) {
            Ok((table, id)) => self.remove_index(&table, id)?,
            Err(missing) if drop.if_exists => self.dispatcher.notify(missing.message().to_owned()),
            Err(error) => return Err(error),
        }
        Ok(StatementKind::DropIndex)
    }

    pub(super) fn remove_index(&mut self, table: &Arc<Table>, id: IndexId) -> Result<()> {
        let mut change = Change::of(table)?;
        change.builder.remove_index(id);
        self.finish_change(change)
    }

    fn find_index(&self, drop: &ast::DropIndex) -> Result<(Arc<Table>, IndexId)> {
        let catalog = &self.dispatcher.catalog;
        let written = drop.database.as_ref().map(ast::Ident::as_str);
        let database = catalog.database(written.unwrap_or(catalog.default_database()))?;
        let mut tables: Vec<&Arc<Table>> = match &drop.table {
            Some(name) => vec![catalog.table_named(name)?],
            None => database.tables().collect(),
        };
        tables.retain(|table| written.is_none() || table.database == database.name);
        let mut found = Vec::new();
        for table in &tables {
            let ids: Vec<IndexId> = match &drop.index {
                IndexRef::Name(name) => {
                    table.index_named(name.as_str()).map(|index| index.id).into_iter().collect()
                }
                IndexRef::Columns(names) => {
                    let columns = table.find_columns(names)?;
                    let indexes = table.indexes.iter().zip(&table.layout.indexes);
                    let on_columns = indexes.filter(|(index, layout)| {
                        index.kind != IndexKind::Join && layout.key.is_on(&columns)
                    });
                    let asked = match &drop.order {
                        Some(ast::IndexOrder::Values(by)) => {
                            Some(("VALUES", table.find_column(by.as_str())?))
                        }
                        Some(ast::IndexOrder::Hash(by)) => {
                            Some(("HASH", table.find_column(by.as_str())?))
                        }
                        None => None,
                    };
                    let is_otherwise_ordered = |(index, layout): &(&Index, &IndexLayout)| {
                        index.ordering.map(|(by, at)| (by, layout.key.hash_columns[at])) != asked
                    };
                    Vec::from_iter(
                        on_columns.min_by_key(is_otherwise_ordered).map(|(index, _)| index.id),
                    )
                }
            };
            found.extend(ids.into_iter().map(|id| (Arc::clone(table), id)));
        }
        match (found.pop(), &drop.index) {
            (Some(_), _) if !found.is_empty() => {
                Err(invalid("Several tables have an index of that name.")
                    .with_hint("Add ON and the table's name."))
            }
            (Some(index), _) => Ok(index),
            (None, IndexRef::Name(name)) => {
                let names =
                    tables.iter().flat_map(|table| &table.indexes).flat_map(|index| &index.name);
                Err(Error::from(Code::NoSuchIndex).suggesting(name.as_str(), names).at(name.span))
            }
            (None, IndexRef::Columns(_)) => Err(Code::NoSuchIndex.into()),
        }
    }
}

/// The query and its table, if the join index only copies columns of one table. It is then one of
/// that table's own indexes.
fn single_table_select(
    create: &ast::CreateJoinIndex,
) -> Option<(&ast::Select, &ast::ObjectName, Option<&ast::TableAlias>)> {
    let select = plain_select(&create.query).ok()?;
    let [TableRef::Named { name, alias }] = select.from.as_slice() else { return None };
    let is_copied = |item: &SelectItem| match item {
        SelectItem::Expr { expr, .. } => matches!(expr.kind, ExprKind::Column(_)),
        SelectItem::Wildcard { .. } => true,
    };
    let ast::TableLayout { partitioning, indexes, column_level, has_amp_index, .. } =
        &create.layout;
    let is_plain = create.order.is_none()
        && partitioning.is_empty()
        && indexes.is_empty()
        && column_level.is_none()
        && !has_amp_index;
    (is_plain && select.group_by.is_empty() && select.items.iter().all(is_copied)).then_some((
        select,
        name,
        alias.as_ref(),
    ))
}

/// ROWID is left out, since every index carries it.
fn selected_columns(table: &Table, select: &ast::Select) -> Result<Vec<usize>> {
    let mut columns = Vec::new();
    for item in &select.items {
        match item {
            SelectItem::Wildcard { .. } => columns.extend(0..table.columns.len()),
            SelectItem::Expr { expr: ast::Expr { kind: ExprKind::Column(column), .. }, .. } => {
                if !column.name.is("ROWID") {
                    columns.extend(table.find_columns([&column.name])?);
                }
            }
            SelectItem::Expr { .. } => {}
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    columns.retain(|column| seen.insert(*column));
    Ok(columns)
}
