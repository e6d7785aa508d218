//! ALTER TABLE.

use amp::KeyLayout;
use parser::ast::{self, AlterAction, AlterTable, ModifyPrimaryIndex};

use super::builder::TableBuilder;
use super::rows::Change;
use super::{Ddl, check_name, invalid};
use crate::engine::dictionary::with_binder;
use crate::engine::outcome::StatementKind;
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Column, ForeignKey, SessionCatalog};

impl Ddl<'_, '_> {
    pub(super) fn alter_table(&mut self, alter: &AlterTable) -> Result<StatementKind> {
        if alter.if_exists && !self.dispatcher.catalog.has(&alter.name) {
            return self.skip(
                StatementKind::AlterTable,
                format!("Table '{}' does not exist.", alter.name),
            );
        }
        let mut change = self.begin_change(&alter.name)?;
        change.builder.table.check_is_table().map_err(|error| error.at(alter.name.span()))?;
        let (source, mut notices) = (self.source, Vec::new());
        with_binder(self.dispatcher, |binder, catalog| {
            change.builder.set_options(&alter.options, binder.settings.block_bytes)?;
            for action in &alter.actions {
                notices.extend(apply(&mut change, binder, catalog, action, source)?);
            }
            Ok(())
        })?;
        notices.into_iter().for_each(|notice| self.dispatcher.notify(notice));
        for action in &alter.actions {
            if let AlterAction::Evict { into } = action
                && change.repartitioned
            {
                // The new partitioning is tested on the rows as they are.
                if change.changes_columns() {
                    return Err(Error::unsupported(
                        "WITH DELETE or WITH INSERT beside a change of columns",
                    )
                    .with_hint("Use two ALTER TABLE statements."));
                }
                self.evict(&change.builder.table, into.as_ref())?;
            }
        }
        self.finish_change(change)?;
        Ok(StatementKind::AlterTable)
    }
}

/// Returns a notice if IF EXISTS or IF NOT EXISTS left nothing to do.
fn apply(
    change: &mut Change,
    binder: &bind::Context,
    catalog: &SessionCatalog,
    action: &AlterAction,
    source: &str,
) -> Result<Option<String>> {
    let builder = &mut change.builder;
    let position = |builder: &TableBuilder, name: &ast::Ident| {
        builder.table.find_column(name.as_str()).map_err(|error| error.at(name.span))
    };
    match action {
        AlterAction::AddColumn { column, if_not_exists } => {
            match builder.table.column_position(column.name.as_str()) {
                Some(_) if *if_not_exists => {
                    return Ok(Some(format!("Column {} already exists.", column.name)));
                }
                // Teradata changes a column by adding it again.
                Some(at) => {
                    let (name, options) = (column.name.clone(), column.options.clone());
                    let again =
                        ast::ColumnChange { name, data_type: Some(column.data_type), options };
                    builder.change_column(binder, at, &again, source)?;
                }
                None => {
                    builder.add_column(binder, column, source)?;
                    change.origins.push(None);
                }
            }
        }
        AlterAction::ChangeColumn(column) => {
            builder.change_column(binder, position(builder, &column.name)?, column, source)?
        }
        AlterAction::GroupColumns { group, into } => {
            builder.table.find_columns(&group.columns)?;
            builder.group_columns(group, into.as_ref(), |at| change.origins[at].is_none())?
        }
        AlterAction::DropColumn { name, if_exists } => match position(builder, name) {
            Err(missing) if *if_exists => return Ok(Some(missing.message().to_owned())),
            at => drop_column(change, catalog, at?).map_err(|error| error.at(name.span))?,
        },
        AlterAction::RenameColumn { from, to }
            if builder.table.column_position(from.as_str()).is_none() =>
        {
            rename_constraint(builder, from, to).or_else(|_| position(builder, from).map(drop))?;
        }
        AlterAction::RenameColumn { from, to } => {
            let at = position(builder, from)?;
            check_name(to)?;
            if from != to {
                builder.check_column_name(to.as_str()).map_err(|error| error.at(to.span))?;
            }
            check_no_expression_reads(change, at).map_err(|error| error.at(from.span))?;
            change.builder.table.columns[at].name = to.as_str().into();
        }
        AlterAction::AddConstraint(constraint) => {
            builder.add_constraint(catalog, constraint, source)?
        }
        AlterAction::DropConstraint { name, if_exists } => match drop_constraint(builder, name) {
            Err(missing) if *if_exists => return Ok(Some(missing.message().to_owned())),
            dropped => dropped?,
        },
        AlterAction::DropForeignKey(key) => {
            // A key that is never checked has no index, and DROP need not say which kind it is.
            let unchecked =
                ast::ForeignKey { checking: ast::ForeignKeyChecking::None, ..key.clone() };
            let named = builder.foreign_key(catalog, &unchecked)?;
            let names_parent_columns = !key.parent_columns.is_empty();
            let same = |key: &ForeignKey| {
                (&key.columns, key.parent) == (&named.columns, named.parent)
                    && (!names_parent_columns || key.parent_columns == named.parent_columns)
            };
            if !remove(&mut builder.table.foreign_keys, same) {
                return Err(invalid("The table has no such foreign key."));
            }
        }
        AlterAction::DropChecks { column } => {
            let column = column.as_ref().map(|name| position(builder, name)).transpose()?;
            if !remove(&mut builder.table.checks, |check| {
                check.name.is_none() && check.column == column
            }) {
                return Err(invalid("The table has no such check."));
            }
        }
        AlterAction::ModifyPrimaryIndex(modify) => {
            modify_primary_index(builder, modify, source)?;
            change.has_new_partitioning |= modify.partitioning.is_some();
            change.repartitioned |= change.has_new_partitioning;
        }
        AlterAction::ChangeRanges(ranges) => {
            builder
                .change_ranges(&binder.lenient(), ranges, source)
                .map_err(|error| error.unplaced().at(ranges.ranges))?;
            change.repartitioned = true;
        }
        AlterAction::ToCurrent => {
            builder.move_to_current()?;
            change.repartitioned = true;
        }
        AlterAction::Evict { .. } => {}
    }
    Ok(None)
}

/// Whether anything was removed.
fn remove<T>(items: &mut Vec<T>, unwanted: impl Fn(&T) -> bool) -> bool {
    let before = items.len();
    items.retain(|item| !unwanted(item));
    items.len() < before
}

fn drop_column(change: &mut Change, catalog: &SessionCatalog, position: usize) -> Result<()> {
    change.builder.table.checks.retain(|check| check.column != Some(position));
    check_no_expression_reads(change, position)?;
    change.builder.unpartition_dropped_column(position);
    let TableBuilder { table, layout, .. } = &mut change.builder;
    let (id, origin) = (table.id(), change.origins[position]);
    let Column { name, .. } = table.columns.remove(position);
    layout.columns.remove(position);
    change.origins.remove(position);
    table.statistics.source = None;
    table.statistics.histograms.retain(|histogram| !histogram.columns.contains(&position));

    let mut uses: Vec<&mut usize> = key_columns(&mut layout.primary).collect();
    for index in &mut layout.indexes {
        uses.extend(key_columns(&mut index.key).chain(&mut index.included));
        uses.extend(index.reordered_key.iter_mut().flat_map(key_columns));
    }
    for key in &mut table.foreign_keys {
        uses.extend(&mut key.columns);
        uses.extend(key.parent_columns.iter_mut().filter(|_| key.parent == id));
    }
    let referenced = |(child, key): (&std::sync::Arc<crate::sql::catalog::Table>, &ForeignKey)| {
        child.id() != id && origin.is_some_and(|origin| key.parent_columns.contains(&origin))
    };
    if uses.iter().any(|column| **column == position) || catalog.references_to(id).any(referenced) {
        return Err(invalid(format!(
            "Column {name} is part of an index or a foreign key, so it cannot be dropped."
        )));
    }
    uses.extend(table.checks.iter_mut().filter_map(|check| check.column.as_mut()));
    uses.extend(
        table.statistics.histograms.iter_mut().flat_map(|histogram| &mut histogram.columns),
    );
    uses.into_iter().filter(|column| **column > position).for_each(|column| *column -= 1);
    Ok(())
}

fn key_columns(key: &mut KeyLayout) -> impl Iterator<Item = &mut usize> {
    key.hash_columns.iter_mut().chain(key.order_columns.iter_mut().map(|(column, _)| column))
}

/// Expressions are kept as text, which would go on naming the column.
fn check_no_expression_reads(change: &Change, position: usize) -> Result<()> {
    let TableBuilder { table, layout, .. } = &change.builder;
    let partitioning = layout.primary.partitioning.iter().filter(|_| !change.repartitioned);
    let mut expressions = (table.checks.iter().map(|check| &check.check.condition))
        .chain(partitioning.map(|level| &level.number))
        .chain(layout.indexes.iter().filter_map(|index| index.condition.as_ref()));
    // They are still bound to the columns' positions before this statement.
    if expressions
        .any(|expr| expr.columns().any(|column| Some(*column) == change.origins[position]))
    {
        let name = &table.columns[position].name;
        return Err(invalid(format!(
            "Column {name} is used by a check, the partitioning or a join index."
        )));
    }
    Ok(())
}

fn drop_constraint(builder: &mut TableBuilder, name: &ast::Ident) -> Result<()> {
    let is_named =
        |declared: &Option<String>| declared.as_deref().is_some_and(|declared| name.is(declared));
    let table = &mut builder.table;
    if let Some(index) = table.index_named(name.as_str()).filter(|index| index.constraint.is_some())
    {
        let id = index.id;
        builder.remove_index(id);
    } else if is_named(&table.primary_name) && table.primary_constraint.take().is_some() {
        table.primary_name = None;
        // Only a constraint can declare ordering columns, so they go with it.
        builder.layout.primary.order_columns.clear();
        builder.layout.primary.unique = false;
    } else if !remove(&mut table.checks, |check| is_named(&check.name))
        && !remove(&mut table.foreign_keys, |key| is_named(&key.name))
    {
        return Err(no_such_constraint(name));
    }
    Ok(())
}

/// Teradata's `RENAME a TO b` may name an index or a constraint as well as a column.
fn rename_constraint(builder: &mut TableBuilder, from: &ast::Ident, to: &ast::Ident) -> Result<()> {
    let new_name = builder.claim_name(Some(to))?;
    let table = &mut builder.table;
    let mut names = (table.indexes.iter_mut().map(|index| &mut index.name))
        .chain(table.checks.iter_mut().map(|check| &mut check.name))
        .chain(table.foreign_keys.iter_mut().map(|key| &mut key.name))
        .chain([&mut table.primary_name]);
    let name = names.find(|name| name.as_deref().is_some_and(|name| from.is(name)));
    *name.ok_or_else(|| no_such_constraint(from))? = new_name;
    Ok(())
}

fn no_such_constraint(name: &ast::Ident) -> Error {
    Error::new(Code::NoSuchObject, format!("Constraint '{name}' does not exist.")).at(name.span)
}

fn modify_primary_index(
    builder: &mut TableBuilder,
    modify: &ModifyPrimaryIndex,
    source: &str,
) -> Result<()> {
    let old = builder.layout.primary.clone();
    if let Some(columns) = &modify.columns {
        builder.layout.primary.hash_columns = builder.table.find_columns(columns)?;
        builder.layout.primary.order_columns.clear();
    }
    if builder.layout.is_set && builder.layout.primary.hash_columns.is_empty() {
        return Err(invalid("A SET table needs a primary index."));
    }
    let primary = &mut builder.layout.primary;
    primary.unique = modify.unique.unwrap_or(old.unique);
    if primary.unique && primary.hash_columns.is_empty() {
        return Err(invalid("The table has no primary index to make unique."));
    }
    let still_enforced = primary.unique && old.is_on(&primary.columns().collect::<Vec<_>>());
    if !still_enforced && let Some(constraint) = builder.table.primary_constraint.take() {
        // The constraint outlives the primary index that enforced it, as a USI.
        primary.order_columns.clear();
        let key = KeyLayout {
            hash_columns: old.columns().collect(),
            unique: true,
            ..KeyLayout::default()
        };
        let name = builder.table.primary_name.take();
        builder.add_index(crate::sql::catalog::IndexKind::Usi, name, key, Vec::new())?.constraint =
            Some(constraint);
    }
    if modify.name.is_some() {
        builder.table.primary_name = None;
        builder.table.primary_name = builder.claim_name(modify.name.as_ref())?;
    }
    let has_amp_index = modify.is_amp_index.unwrap_or(builder.has_amp_index());
    if has_amp_index && builder.layout.primary.hash_columns.is_empty() {
        return Err(invalid("A primary AMP index needs columns."));
    }
    if let Some(levels) = &modify.partitioning {
        builder.set_column_partitioning(modify.column_level.as_ref(), &[])?;
        builder.set_partitioning(levels, source);
        builder.table.statistics.histograms.retain(|histogram| !histogram.with_partition);
    }
    builder.set_amp_index(has_amp_index)?;
    builder.remove_indexes_that_repeat_the_primary();
    Ok(())
}
