//! Bringing a table's rows into line with its definition: filling a new table, and altering an old
//! one.
//!
//! A change to how rows are laid out copies them into a new table, by an ordinary INSERT ...
//! SELECT, and is counted as one.

use std::sync::Arc;

use amp::step::DuplicateRows;
use amp::{TableLayout, Value};
use parser::{ast, quote_identifier as quoted};

use super::Ddl;
use super::builder::TableBuilder;
use super::keys::check_foreign_key;
use super::validation::{check_conversion, check_rows, parse_query};
use crate::engine::dictionary::{bind_to_run, with_binder};
use crate::engine::dispatch::Purpose;
use crate::error::{Error, Result};
use crate::sql::catalog::{CheckConstraint, Column, ForeignKey, Generated, Table, qualified};
use crate::sql::optimize::altered_row_bytes;
use crate::sql::plan::{self, Body};
use crate::sql::{bind, strict};

/// A table that is being altered.
pub struct Change {
    old: Arc<Table>,
    pub builder: TableBuilder,
    /// For each of the new table's columns, its position in the old table.
    pub origins: Vec<Option<usize>>,
    pub repartitioned: bool,
    /// It has a new PARTITION BY or none, rather than other ranges.
    pub has_new_partitioning: bool,
}

impl Change {
    pub fn of(table: &Arc<Table>) -> Result<Self> {
        table.check_writable()?;
        let origins = (0..table.columns.len()).map(Some).collect();
        Ok(Self {
            old: Arc::clone(table),
            builder: TableBuilder::of(table),
            origins,
            repartitioned: false,
            has_new_partitioning: false,
        })
    }

    /// Whether an old column has gone, or has another name, type or FORMAT, or a new one has come.
    pub fn changes_columns(&self) -> bool {
        let traits = |column: &Column| (column.name.clone(), column.ty, column.format.clone());
        let (old, new) = (&self.old.columns, &self.builder.table.columns);
        !self.origins.iter().copied().eq((0..old.len()).map(Some))
            || !old.iter().map(traits).eq(new.iter().map(traits))
    }
}

impl Ddl<'_, '_> {
    /// Creates the table, and returns how many of the query's rows went into it.
    pub(super) fn build_table(&mut self, table: Table, rows: Option<ast::Query>) -> Result<u64> {
        let filling = rows.map(|query| self.bind_copy(&table, &query)).transpose()?;
        self.dispatcher.create_table(&table)?;
        let Some(filling) = filling else { return Ok(0) };
        Ok(self.dispatcher.run(filling)?.activity_count)
    }

    /// Identity columns keep the values that they are given.
    fn bind_copy(&mut self, table: &Table, query: &ast::Query) -> Result<plan::Request> {
        let mut target = table.clone();
        target
            .columns
            .iter_mut()
            .for_each(|column| column.identity = column.identity.and(Some(Generated::ByDefault)));
        Ok(bind_to_run(self.dispatcher, |binder| {
            bind::insert_query(binder, Arc::new(target), query)
        })?
        .request)
    }

    pub(super) fn begin_change(&self, name: &ast::ObjectName) -> Result<Change> {
        let table = self.dispatcher.catalog.table_named(name)?;
        let mut change = Change::of(table).map_err(|error| error.at(name.span()))?;
        change.builder.is_restoring = self.dispatcher.statement.purpose == Purpose::Restore;
        Ok(change)
    }

    pub(super) fn finish_change(&mut self, change: Change) -> Result<()> {
        let Change { old, mut builder, origins, repartitioned, has_new_partitioning } = change;
        builder.table.altered = self.dispatcher.statement.now;
        builder.table.authors.note_alteration(self.dispatcher.author());
        // The table's old expressions are bound again, and they are not in this request's text.
        let finished = with_binder(self.dispatcher, |binder, _| {
            builder.finish(&bind::Context { strict: binder.strict.exempt(), ..*binder })
        });
        let mut table = finished.map_err(Error::unplaced)?;
        self.check_join_indexes(&old, &table, &origins)?;
        let has_rows = self.dispatcher.row_count(&old) > 0;
        if let Some(rule) =
            strict::tables::change_refusal(&old, &table, has_rows, has_new_partitioning)
        {
            self.dispatcher.statement.strict.refuse(rule, self.span)?;
        }
        let moved = |column: &usize| origins.iter().position(|origin| *origin == Some(*column));
        let keys_to_check: Vec<bool> = (table.foreign_keys.iter())
            .map(|key| {
                key.checked
                    && !old
                        .foreign_keys
                        .iter()
                        .any(|old_key| old_key.checked && is_same_key((&old, old_key), key, moved))
            })
            .collect();
        let mut retyped = Vec::new();
        for (position, (origin, column)) in origins.iter().zip(&table.columns).enumerate() {
            if let Some(before) = origin.map(|origin| &old.columns[origin])
                && before.ty != column.ty
            {
                check_conversion(self.dispatcher, &old, (before, column))?;
                retyped.push(position);
            }
        }

        let copies = repartitioned
            || !origins.iter().all(Option::is_some)
            || !same_rows(&old.layout, &table.layout)
            || !same_places(&old.layout, &table.layout);
        if copies {
            table = self.copy_rows(&old, table, &origins)?;
        } else {
            self.dispatcher.alter_table(&table)?;
        }
        let table = self.dispatcher.catalog.put_table(table);
        self.follow_references(&old, &table, moved)?;
        self.follow_join_indexes(old.id(), table.id())?;
        self.relink_loading(old.id(), Some(table.id()));

        let is_old_check = |check: &&CheckConstraint| {
            old.checks.iter().any(|earlier| earlier.check.condition == check.check.condition)
        };
        let checks = table.checks.iter().filter(|check| !copies && !is_old_check(check));
        // Another type may compare otherwise, and so part a row from its parent.
        let is_retyped = |columns: &[usize]| columns.iter().any(|at| retyped.contains(at));
        let keys = table
            .foreign_keys
            .iter()
            .zip(keys_to_check)
            .filter(|(key, is_new)| *is_new || (key.checked && is_retyped(&key.columns)))
            .map(|(key, _)| key);
        check_rows(self.dispatcher, &table, checks, keys)?;
        let catalog = self.dispatcher.catalog.clone();
        for (child, key) in catalog.references_to(table.id()) {
            if key.checked && is_retyped(&key.parent_columns) {
                check_rows(self.dispatcher, child, std::iter::empty(), std::iter::once(key))?;
            }
        }
        self.dispatcher.check_space(&table.database)
    }

    /// Returns the table under its new id.
    fn copy_rows(
        &mut self,
        old: &Table,
        mut table: Table,
        origins: &[Option<usize>],
    ) -> Result<Table> {
        let id = self.dispatcher.catalog.new_table_id();
        Arc::make_mut(&mut table.layout).id = id;
        table
            .foreign_keys
            .iter_mut()
            .filter(|key| key.parent == old.id())
            .for_each(|key| key.parent = id);
        retire_histograms(old, &mut table, origins);

        let value = |(origin, column): (&Option<usize>, &Column)| match (origin, &column.default) {
            (Some(origin), _) => quoted(&old.columns[*origin].name).into_owned(),
            (None, Some(default)) => default.text.clone(),
            (None, None) => "NULL".to_owned(),
        };
        let values: Vec<String> = origins.iter().zip(&table.columns).map(value).collect();
        let query = parse_query(&format!(
            "SELECT {} FROM {}",
            values.join(", "),
            qualified(&old.database, &old.name)
        ))?;
        // The rows met their foreign keys already, and a new key is checked afterwards.
        let unkeyed = Table { foreign_keys: Vec::new(), ..table.clone() };
        let has_rows = self.dispatcher.row_count(old) > 0;
        let filling = has_rows
            .then(|| self.bind_copy(&unkeyed, &query))
            .transpose()
            .map_err(Error::unplaced)?;

        self.dispatcher.catalog.remove(&old.database, &old.name);
        self.dispatcher.create_table(&unkeyed)?;
        for (column, origin) in origins.iter().enumerate() {
            let dispatcher = &mut *self.dispatcher;
            if let Some(next) = origin.and_then(|origin| dispatcher.next_identity(old.id(), origin))
            {
                dispatcher.set_next_identity(id, column, Some(next));
            }
        }
        if let Some(mut filling) = filling {
            if let Body::Writes(writes) = &mut filling.body {
                // Rows that only a dropped column told apart must not vanish from a SET table.
                writes.iter_mut().for_each(|write| {
                    write.change = plan::Change::Insert { duplicates: DuplicateRows::Reject }
                });
            }
            self.dispatcher.run(filling)?;
        }
        self.dispatcher.drop_table(old)?;
        Ok(table)
    }

    /// Points other tables' foreign keys at the altered table, and sees that every key still has
    /// its index.
    fn follow_references(
        &mut self,
        old: &Table,
        table: &Table,
        moved: impl Fn(&usize) -> Option<usize>,
    ) -> Result<()> {
        let catalog = &mut *self.dispatcher.catalog;
        if old.id() != table.id() {
            let children: Vec<Table> =
                catalog.references_to(old.id()).map(|(child, _)| Table::clone(child)).collect();
            for mut child in children {
                for key in child.foreign_keys.iter_mut().filter(|key| key.parent == old.id()) {
                    (key.parent, key.parent_columns) =
                        (table.id(), key.parent_columns.iter().filter_map(&moved).collect());
                }
                catalog.put_table(child);
            }
        }
        for key in &table.foreign_keys {
            catalog
                .table_by_id(key.parent)
                .map_or(Ok(()), |parent| check_foreign_key(table, key, parent, &parent.layout))?;
        }
        catalog
            .references_to(table.id())
            .try_for_each(|(child, key)| check_foreign_key(child, key, table, &table.layout))
    }
}

/// Whether `key` is one that the table had before. `moved` gives each column's new position.
fn is_same_key(
    (old, old_key): (&Table, &ForeignKey),
    key: &ForeignKey,
    moved: impl Fn(&usize) -> Option<usize>,
) -> bool {
    let have_moved_to = |before: &[usize], after: &[usize]| {
        before.iter().map(&moved).eq(after.iter().copied().map(Some))
    };
    let has_same_parent_columns = match key.parent == old.id() {
        true => have_moved_to(&old_key.parent_columns, &key.parent_columns),
        false => old_key.parent_columns == key.parent_columns,
    };
    old_key.parent == key.parent
        && has_same_parent_columns
        && have_moved_to(&old_key.columns, &key.columns)
}

/// Whether each row stays in its partition, and in or out of each sparse index. A new FORMAT can
/// give their quoted constants other values.
fn same_places(old: &TableLayout, new: &TableLayout) -> bool {
    let (before, after) = (&old.primary.partitioning, &new.primary.partitioning);
    let has_same_condition = |index: &amp::IndexLayout| {
        let both = old
            .index(index.id)
            .and_then(|old| old.condition.as_ref().zip(index.condition.as_ref()));
        both.is_none_or(|(before, after)| before == after)
    };
    before.iter().map(|level| &level.number).eq(after.iter().map(|level| &level.number))
        && new.indexes.iter().all(has_same_condition)
}

/// Whether the stored rows of one layout will do for the other, whatever their indexes, fallback
/// and names.
fn same_rows(old: &TableLayout, new: &TableLayout) -> bool {
    fn shape(layout: &TableLayout) -> impl PartialEq + use<'_> {
        let column = |column: &amp::ColumnLayout| -> (_, _, Option<Vec<Value>>, _) {
            (
                column.ty,
                column.nullable,
                column.compress.clone(),
                column.identity.map(|identity| (identity.start, identity.increment)),
            )
        };
        let TableLayout { primary, block_bytes, .. } = layout;
        let columns: Vec<_> = layout.columns.iter().map(column).collect();
        (columns, &primary.hash_columns, &primary.order_columns, primary.unique, block_bytes)
    }
    shape(old) == shape(new) && old.column_partitioning == new.column_partitioning
}

/// A histogram holds values of its columns' types, so it goes when one of them changes. Assumed
/// sizes follow the change.
fn retire_histograms(old: &Table, table: &mut Table, origins: &[Option<usize>]) {
    let Table { statistics, columns, .. } = table;
    statistics.source = None;
    let unchanged = |column: &usize| {
        origins[*column].is_some_and(|origin| old.columns[origin].ty == columns[*column].ty)
    };
    statistics.histograms.retain(|histogram| histogram.columns.iter().all(unchanged));
    let average = |(column, origin): (usize, &Option<usize>)| {
        Some((column, *old.statistics.average_bytes.get(origin.as_ref()?)?))
    };
    statistics.average_bytes = origins.iter().enumerate().filter_map(average).collect();
    if statistics.assumed {
        table.statistics.row_bytes = altered_row_bytes(old, table);
    }
}
