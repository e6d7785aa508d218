//! The DBC views of foreign keys and checks.

use super::definition::*;
use super::objects::table_level_checks;
use crate::engine::dictionary::show;
use crate::sql::catalog::{CheckConstraint, Column, ForeignKey, Table, folded};

#[derive(Clone, Copy)]
struct Reference<'a> {
    /// Among the child's foreign keys, from 1.
    number: u32,
    key: &'a ForeignKey,
    child: &'a Table,
    parent: &'a Table,
}

/// The tables whose foreign keys are sought, by their own names or else by their parents'.
fn children(listed: Listed<'_>) -> Vec<&Table> {
    let (children, parents) =
        (listed.by("ChildDB", "ChildTable"), listed.by("ParentDB", "ParentTable"));
    if children.names_objects() || !parents.names_objects() {
        return children.tables().collect();
    }
    let references = parents.tables().flat_map(|parent| listed.catalog.references_to(parent.id()));
    let mut children: Vec<&Table> = references.map(|(child, _)| &**child).collect();
    children.sort_by_key(|&child| (folded(&child.database), folded(&child.name)));
    children.dedup_by_key(|child| child.id());
    children
}

fn references(listed: Listed<'_>) -> impl Iterator<Item = Reference<'_>> {
    let catalog = listed.catalog;
    children(listed).into_iter().flat_map(move |child| {
        (1..).zip(&child.foreign_keys).filter_map(move |(number, key)| {
            Some(Reference { number, key, child, parent: catalog.table_by_id(key.parent)? })
        })
    })
}

/// Each column of each foreign key, in the child and in the parent.
fn column_pairs(listed: Listed<'_>) -> impl Iterator<Item = (Reference<'_>, &Column, &Column)> {
    references(listed).flat_map(|reference @ Reference { key, child, parent, .. }| {
        let positions = key.columns.iter().zip(&key.parent_columns);
        positions.map(move |(from, to)| (reference, &child.columns[*from], &parent.columns[*to]))
    })
}

pub fn foreign_key_columns() -> Definition {
    view!(|context, listed| for (Reference { number, key, child, parent }, from, to)
        in column_pairs(listed) =>
        "IndexID": SMALLINT => number,
        "IndexName": name() => key.name.as_deref(),
        "ChildDB": name() => child.database.as_str(),
        "ChildTable": name() => child.name.as_str(),
        "ChildKeyColumn": name() => &*from.name,
        "ParentDB": name() => parent.database.as_str(),
        "ParentTable": name() => parent.name.as_str(),
        "ParentKeyColumn": name() => &*to.name,
        "InconsistencyFlag": LETTER => "N",
        "CreatorName": name() => child.authors.creator(context.catalog),
        "CreateTimeStamp": TIMESTAMP_0 => whole_seconds(child.created),
        // The rest are ampsim's own.
        "KeyNumber": INTEGER => number,
        "KeyName": name() => key.name.as_deref(),
        "ChildType": text(64) => from.ty.to_string(),
        "ParentType": text(64) => to.ty.to_string(),
        "SameType": LETTER => flag(from.ty == to.ty),
        "Checked": LETTER => flag(key.checked),
    )
}

pub fn foreign_keys() -> Definition {
    view!(|context, listed| for Reference { number, key, child, parent } in references(listed) =>
        "IndexID": SMALLINT => number,
        "IndexName": name() => key.name.as_deref(),
        "ChildDB": name() => child.database.as_str(),
        "ChildTable": name() => child.name.as_str(),
        "ParentDB": name() => parent.database.as_str(),
        "ParentTable": name() => parent.name.as_str(),
        "InconsistencyFlag": LETTER => "N",
        "CreatorName": name() => child.authors.creator(context.catalog),
        "CreateTimeStamp": TIMESTAMP_0 => whole_seconds(child.created),
    )
}

fn checks_on_tables(listed: Listed<'_>) -> impl Iterator<Item = (&Table, &CheckConstraint)> {
    listed.tables().flat_map(|table| table_level_checks(table).map(move |check| (table, check)))
}

fn checks_on_columns(
    listed: Listed<'_>,
) -> impl Iterator<Item = (&Table, &Column, &CheckConstraint)> {
    listed.tables().flat_map(|table| {
        table
            .checks
            .iter()
            .filter_map(move |check| Some((table, &table.columns[check.column?], check)))
    })
}

pub fn table_level() -> Definition {
    view!(|context, listed| for (table, check) in checks_on_tables(listed) =>
        "DatabaseName": name() => table.database.as_str(),
        "TableName": name() => table.name.as_str(),
        "ConstraintName": name() => check.name.as_deref(),
        "ConstraintText": SQL => show::check_text(check),
        "CreatorName": name() => table.authors.creator(context.catalog),
        "CreateTimeStamp": TIMESTAMP_0 => whole_seconds(table.created),
        "VTCheckType": LETTER,
        "TTCheckType": LETTER,
    )
}

pub fn table_checks() -> Definition {
    view!(|context, listed| for (table, check) in checks_on_tables(listed) =>
        "DatabaseName": name() => table.database.as_str(),
        "TableName": name() => table.name.as_str(),
        "CheckName": name() => check.name.as_deref(),
        "TblCheck": SQL => show::check_text(check),
        "CreatorName": name() => table.authors.creator(context.catalog),
        "CreateTimeStamp": TIMESTAMP_0 => whole_seconds(table.created),
    )
}

pub fn column_checks() -> Definition {
    view!(|context, listed| for (table, column, check) in checks_on_columns(listed) =>
        "DatabaseName": name() => table.database.as_str(),
        "TableName": name() => table.name.as_str(),
        "ColumnName": name() => &*column.name,
        "ColCheck": SQL => show::check_text(check),
        "CreatorName": name() => table.authors.creator(context.catalog),
        "CreateTimeStamp": TIMESTAMP_0 => whole_seconds(table.created),
    )
}
