//! CREATE TABLE, from a list of columns, another table or a query.

use amp::{KeyLayout, SessionMode};
use parser::ast::{self, CreateTable, Lifetime, PrimaryIndex, TableOrigin};

use super::builder::TableBuilder;
use super::keys::declared_key;
use super::{Ddl, check_name, invalid};
use crate::engine::dictionary::{describe_query, with_binder};
use crate::engine::dispatch::Purpose;
use crate::engine::outcome::{Response, StatementKind};
use crate::error::Result;
use crate::sql::catalog::select_all;
use crate::sql::catalog::{Column, IndexKind, KeyConstraint, Object, OnCommit, TableKind};
use crate::sql::settings::{DefaultTableKind, PrimaryKeyLayout, Settings};
use crate::sql::{bind, catalog, strict};

impl Ddl<'_, '_> {
    pub(super) fn create_table(&mut self, create: &CreateTable) -> Result<Response> {
        let (kind, database) = (table_kind(create)?, self.new_table_home(create)?);
        if let Err(taken) = self.check_free(&database.name, &create.name.name) {
            if !create.if_not_exists {
                return Err(taken);
            }
            self.dispatcher.notify(format!("{} Nothing was created.", taken.message()));
            return Ok(Response::done(StatementKind::CreateTable, 0));
        }
        let (database, fallback) = (database.name.clone(), database.fallback);
        let id = self.dispatcher.catalog.new_table_id();
        let mut builder =
            TableBuilder::new(self.dispatcher, id, database, create.name.name.text.clone(), kind);
        builder.layout.fallback = fallback;

        let source = self.source;
        let table = with_binder(self.dispatcher, |binder, catalog| {
            let copied = add_columns(&mut builder, binder, catalog, create, source)?;
            builder.set_options(&create.options, binder.settings.block_bytes)?;
            set_primary_index(&mut builder, binder.settings, create, copied, source)?;
            builder.layout.is_set = is_set(&builder, binder.settings, create, copied);
            add_constraints_and_indexes(&mut builder, catalog, create, source)?;
            builder.finish(binder)
        })?;
        if let Some(rule) = strict::tables::index_refusal(&table) {
            self.dispatcher.statement.strict.refuse(rule, create.name.span())?;
        }
        // A saved table may date from when the bounds had no effect.
        if self.dispatcher.statement.purpose != Purpose::Restore {
            check_identity_bounds(&table.layout)?;
        }
        self.note_what_has_no_effect(create);

        let rows = create
            .source
            .as_ref()
            .filter(|source| source.with_data)
            .map(|source| query_of(&source.origin));
        let identity = table.identity_column();
        let added = self.build_table(table, rows)?;
        // The copied rows keep their numbers, so new ones must go on from the original's.
        if let Some(ast::TableSource { origin: TableOrigin::Table(name), with_data: true, .. }) =
            create.source.as_ref()
            && let (Ok(original), Some(column)) =
                (self.dispatcher.catalog.table_named(name), identity)
        {
            let next = self.dispatcher.next_identity(original.id(), column);
            self.dispatcher.set_next_identity(id, column, next);
        }
        Ok(Response::done(StatementKind::CreateTable, added))
    }

    /// A volatile table always belongs to the user.
    fn new_table_home(&self, create: &CreateTable) -> Result<&catalog::Database> {
        if create.lifetime != Lifetime::Volatile {
            return self.home(&create.name);
        }
        check_name(&create.name.name)?;
        let user = self.dispatcher.catalog.user();
        match &create.name.database {
            Some(database) if !database.is(user) => Err(invalid(format!(
                "A volatile table can lie only in its user's database, {user}."
            ))
            .at(database.span)),
            _ => self.dispatcher.catalog.database(user),
        }
    }

    fn note_what_has_no_effect(&mut self, create: &CreateTable) {
        for (_, columns) in create.constraints.iter().filter_map(declared_key) {
            self.note_range_key(columns);
        }
        if let Some(source) = &create.source
            && source.with_statistics
            && (!source.with_data || matches!(source.origin, TableOrigin::Query(_)))
        {
            let notice = "AND STATISTICS has no effect here: only AS table WITH DATA copies them.";
            self.dispatcher.notify(notice.to_owned());
        }
    }
}

fn check_identity_bounds(layout: &amp::TableLayout) -> Result<()> {
    for column in &layout.columns {
        let Some(identity) = column.identity else { continue };
        let bounds = identity.bounds(column.ty);
        if bounds.is_empty() || identity.is_past_end(identity.start.into(), column.ty) {
            let name = &column.label;
            return Err(invalid(format!(
                "Identity column {name} must start within its MINVALUE and MAXVALUE."
            )));
        }
    }
    Ok(())
}

fn table_kind(create: &CreateTable) -> Result<TableKind> {
    let on_commit = match create.on_commit {
        Some(ast::OnCommit::PreserveRows) => OnCommit::PreserveRows,
        Some(ast::OnCommit::DeleteRows) | None => OnCommit::DeleteRows,
    };
    match create.lifetime {
        Lifetime::Volatile => Ok(TableKind::Volatile(on_commit)),
        Lifetime::GlobalTemporary => Ok(TableKind::GlobalTemporary(on_commit)),
        Lifetime::Permanent if create.on_commit.is_none() => Ok(TableKind::Permanent),
        Lifetime::Permanent => {
            Err(invalid("ON COMMIT is only for a volatile or global temporary table."))
        }
    }
}

fn query_of(origin: &TableOrigin) -> ast::Query {
    match origin {
        TableOrigin::Query(query) => ast::Query::clone(query),
        TableOrigin::Table(name) => select_all(name),
    }
}

/// Whether the new table has become the copy of another table, with its kind and its indexes.
type Copied = bool;

fn add_columns(
    builder: &mut TableBuilder,
    binder: &bind::Context,
    catalog: &catalog::SessionCatalog,
    create: &CreateTable,
    source: &str,
) -> Result<Copied> {
    let Some(from) = &create.source else {
        create.columns.iter().try_for_each(|column| builder.add_column(binder, column, source))?;
        return Ok(false);
    };
    let original = match &from.origin {
        TableOrigin::Table(name) => catalog.object_named(name).ok().and_then(Object::as_table),
        TableOrigin::Query(_) => None,
    };
    original.map_or(Ok(()), |table| table.check_is_table())?;
    let columns = match original {
        Some(original) => original
            .columns
            .iter()
            .map(|column| Column { comment: None, ..column.clone() })
            .collect(),
        None => describe_query(binder, &query_of(&from.origin), &[])?,
    };
    if !from.columns.is_empty() && from.columns.len() != columns.len() {
        let (named, given) = (from.columns.len(), columns.len());
        return Err(invalid(format!(
            "The table names {named} columns, but its source has {given}."
        )));
    }
    for (position, mut column) in columns.into_iter().enumerate() {
        let change = from.columns.get(position);
        column.name = change.map_or(column.name, |change| change.name.as_str().into());
        check_name(&ast::Ident::new(&*column.name, create.name.span()))?;
        builder.push_column(column)?;
        builder.layout.columns[position].identity =
            original.and_then(|table| table.layout.columns[position].identity);
        change.map_or(Ok(()), |change| builder.change_column(binder, position, change, source))?;
    }
    if let Some(original) = original {
        copy_design(builder, original, create, from.with_statistics && from.with_data);
    }
    Ok(original.is_some())
}

/// `AS table` copies options, checks and indexes, but no foreign key or join index. An index clause
/// of the statement's own takes the place of all the original's.
fn copy_design(
    builder: &mut TableBuilder,
    original: &catalog::Table,
    create: &CreateTable,
    with_statistics: bool,
) {
    let layout = &original.layout;
    (builder.layout.is_set, builder.layout.fallback) = (layout.is_set, layout.fallback);
    builder.layout.block_bytes = layout.block_bytes;
    builder.table.options = original.options.clone();
    builder.table.checks = original.checks.clone();
    if with_statistics {
        builder.table.statistics = original.statistics.clone();
    }
    if create.layout.primary_index.is_some() || !create.layout.indexes.is_empty() {
        builder.table.statistics.histograms.retain(|histogram| !histogram.with_partition);
        return;
    }
    builder.layout.primary = layout.primary.clone();
    builder.layout.indexes = layout.indexes.clone();
    builder.table.indexes = original.indexes.clone();
    builder.table.partitioning = original.partitioning.clone();
    builder.table.resolved_clock = original.resolved_clock;
    builder.layout.column_partitioning = layout.column_partitioning.clone();
    builder.table.primary_name = original.primary_name.clone();
    builder.table.primary_constraint = original.primary_constraint;
    for index in original.indexes.iter().filter(|index| index.kind == IndexKind::Join) {
        builder.remove_index(index.id);
    }
}

/// With no clause: none for a column-partitioned table, else the PRIMARY KEY, else the first UNIQUE
/// constraint, else none for a partitioned table, else the first column.
fn set_primary_index(
    builder: &mut TableBuilder,
    settings: &Settings,
    create: &CreateTable,
    copied: Copied,
    source: &str,
) -> Result<()> {
    let ast::TableLayout { partitioning, column_level, column_groups, .. } = &create.layout;
    let has_amp_index = create.layout.has_amp_index || builder.has_amp_index();
    if !partitioning.is_empty() || column_level.is_some() || !column_groups.is_empty() {
        builder.set_partitioning(partitioning, source);
        builder.set_column_partitioning(column_level.as_ref(), column_groups)?;
    }
    builder.set_amp_index(has_amp_index)?;
    let declared = || create.constraints.iter().filter_map(declared_key);
    let primary_key = declared().find(|(kind, _)| *kind == KeyConstraint::PrimaryKey);
    builder.layout.primary =
        match (&create.layout.primary_index, primary_key.or_else(|| declared().next())) {
            (Some(PrimaryIndex::None), _) => KeyLayout::default(),
            (Some(PrimaryIndex::Columns(definition)), _) => {
                builder.table.primary_name = builder.claim_name(definition.name.as_ref())?;
                builder.hashed_key(definition)?
            }
            (None, _) if copied && create.layout.indexes.is_empty() => return Ok(()),
            (None, _) if column_level.is_some() => KeyLayout::default(),
            (None, Some((KeyConstraint::PrimaryKey, columns))) => {
                builder.key(columns, true, settings.primary_key_layout)?
            }
            (None, Some((KeyConstraint::Unique, columns))) => {
                builder.key(columns, true, PrimaryKeyLayout::HashAll)?
            }
            (None, None) if !builder.table.partitioning.is_empty() => KeyLayout::default(),
            (None, None) => KeyLayout { hash_columns: vec![0], ..KeyLayout::default() },
        };
    Ok(())
}

fn is_set(
    builder: &TableBuilder,
    settings: &Settings,
    create: &CreateTable,
    copied: Copied,
) -> bool {
    match create.kind {
        Some(kind) => kind == ast::TableKind::Set,
        None if builder.layout.primary.hash_columns.is_empty() => false,
        None if builder.layout.column_partitioning.is_some() => false,
        None if copied => builder.layout.is_set,
        None => {
            settings.default_table_kind == DefaultTableKind::Set
                && settings.transaction_mode == SessionMode::Teradata
        }
    }
}

/// Foreign keys come last, since one may reference a key of its own table.
fn add_constraints_and_indexes(
    builder: &mut TableBuilder,
    catalog: &catalog::SessionCatalog,
    create: &CreateTable,
    source: &str,
) -> Result<()> {
    let (references, others): (Vec<_>, Vec<_>) = create
        .constraints
        .iter()
        .partition(|constraint| matches!(constraint.kind, ast::ConstraintKind::ForeignKey(_)));
    others
        .into_iter()
        .try_for_each(|constraint| builder.add_constraint(catalog, constraint, source))?;
    create.layout.indexes.iter().try_for_each(|index| builder.add_secondary_index(index))?;
    references
        .into_iter()
        .try_for_each(|constraint| builder.add_constraint(catalog, constraint, source))
}
