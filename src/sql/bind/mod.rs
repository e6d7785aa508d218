//! The binder: resolves the names of a query or a change against the catalog, types its
//! expressions, and gives its logical plan.
//!
//! The plan is the plain reading of the statement. Subqueries stay where they were written, and a
//! scan emits all its columns; the rewrites do the rest.

mod binder;
mod block;
mod build;
mod context;
mod expr;
mod formula;
mod join_index;
mod project;
mod query;
#[cfg(test)]
mod scalar_tests;
mod scope;
mod shared;
mod sought_names;
mod standalone;
mod stored;
mod teradata;
mod transition;
mod virtual_table;
mod wildcard;
mod write;

use std::sync::Arc;

use amp::DataType;
use parser::ast;

pub use context::{
    Bound, Context, Object, Objects, Parameter, ResultColumn, SoughtColumn, Variable,
    VirtualColumn, VirtualTable, find_variable, named_parameter, transition_rows,
};
pub use expr::{check_function, data_type};
pub use formula::{BoundFormula, Usage, conversion, formula};
pub use join_index::in_join_index;
pub use standalone::{
    assigned_constant, constant, defined_constant, partition_level, sought_constant,
    stored_constant,
};
pub use stored::{rules_of, stored_table_expressions, table_expressions};
pub use transition::{TransitionTable, side_by_side};

use crate::error::Result;
use crate::sql::catalog::{Table, Wildcard};
use crate::sql::plan::{Body, Write};
use binder::Binder;
use block::Env;
use query::RowOrder;
use wildcard::Wildcards;

pub fn query(context: &Context, query: &ast::Query) -> Result<Bound> {
    let mut binder = Binder::new(context);
    let mut output = binder.query(query, Env::new(context.database), RowOrder::Seen)?;
    if output.columns.iter().any(|column| binder.columns.ty(column.id) == DataType::Null) {
        // A bare NULL is an INTEGER once nothing else can give it a type.
        let settled = |ty| if ty == DataType::Null { DataType::Integer } else { ty };
        let types: Vec<_> = binder.types_of(&output).into_iter().map(settled).collect();
        output = binder.converted(output, &types)?;
    }
    let describe = |column: &scope::Column| ResultColumn {
        name: column.name.clone(),
        title: column.title.clone(),
        ty: binder.columns.ty(column.id),
        format: column.format.clone(),
        nullable: column.nullable,
    };
    let columns = output.columns.iter().map(describe).collect();
    Ok(Bound { request: binder.finish(Body::Query(output.into_rows()))?, columns })
}

/// What each `*` in a view's query stands for.
pub fn wildcards(context: &Context, query: &ast::Query) -> Result<Vec<Wildcard>> {
    let context = context.lenient();
    let mut binder = Binder::new(&context);
    binder.wildcards = Wildcards::Noted { end: query.span.end, noted: Vec::new() };
    binder.query(query, Env::new(context.database), RowOrder::Unseen)?;
    let Wildcards::Noted { mut noted, .. } = binder.wildcards else { return Ok(Vec::new()) };
    noted.sort_by_key(|star| star.offset);
    noted.dedup_by_key(|star| star.offset);
    Ok(noted)
}

pub fn insert(context: &Context, insert: &ast::Insert) -> Result<Bound> {
    writes(context, |binder, env| Ok(vec![binder.insert(insert, env)?]))
}

/// INSERT ... SELECTs into one table, as one write.
pub fn inserts(context: &Context, inserts: &[&ast::Insert]) -> Result<Bound> {
    writes(context, |binder, env| Ok(vec![binder.inserts(inserts, env)?]))
}

/// Fills a table from a query, as CREATE TABLE AS does.
pub fn insert_query(context: &Context, table: Arc<Table>, query: &ast::Query) -> Result<Bound> {
    writes(context, |binder, env| Ok(vec![binder.fill(table, query, env)?]))
}

/// A value for each of the table's columns, over rows that have only the `given` ones, already in
/// their types.
pub fn loaded_row(context: &Context, table: &Table, given: &[usize]) -> Result<Vec<amp::Expr>> {
    let has_times = given.iter().any(|at| table.columns[*at].ty.has_time_of_day());
    if has_times && !context.settings.time_zone.is_utc() {
        return Err(crate::error::Error::unsupported("Loading times in a zone other than UTC")
            .with_hint("Run SET TIME ZONE 0 first, or use .IMPORT and an INSERT."));
    }
    Binder::new(context).loaded_row(table, given)
}

/// Of an upsert, this is the UPDATE. Its INSERT is for when that changes no row.
pub fn update(context: &Context, update: &ast::Update) -> Result<Bound> {
    writes(context, |binder, env| Ok(vec![binder.update(update, env)?]))
}

pub fn delete(context: &Context, delete: &ast::Delete) -> Result<Bound> {
    writes(context, |binder, env| Ok(vec![binder.delete(delete, env)?]))
}

pub fn merge(context: &Context, merge: &ast::Merge) -> Result<Bound> {
    let of_merge = |write| Write { is_merge: true, ..write };
    writes(context, |binder, env| Ok(binder.merge(merge, env)?.into_iter().map(of_merge).collect()))
}

fn writes(
    context: &Context,
    bind: impl FnOnce(&mut Binder, Env) -> Result<Vec<Write>>,
) -> Result<Bound> {
    let mut binder = Binder::new(context);
    let writes = bind(&mut binder, Env::new(context.database))?;
    Ok(Bound { request: binder.finish(Body::Writes(writes))?, columns: Vec::new() })
}
