//! Tables whose rows the Parsing Engine makes, such as the DBC views.
//!
//! One may have 150 columns, of which a query reads three. So its rows are asked for only once the
//! whole statement is bound, and only with the columns that something reads and the rows that
//! the conditions seek.

use std::sync::Arc;

use amp::Expr;

use super::context::{Objects, SoughtColumn, VirtualColumn, VirtualTable};
use super::scope::{Column, Output};
use super::sought_names::SoughtNames;
use crate::sql::plan::{ColumnId, ColumnSet, Columns, Plan, Request};

/// A virtual table in a plan, still without its rows.
pub(super) struct UnfilledTable {
    table: VirtualTable,
    /// One for each of its columns.
    ids: Vec<ColumnId>,
}

/// Gives each of the tables its rows.
pub(super) fn fill_virtual_tables(
    request: &mut Request,
    tables: &[UnfilledTable],
    objects: &dyn Objects,
) {
    if tables.is_empty() {
        return;
    }
    let mut read = ColumnSet::new();
    for rows in request.rows_mut() {
        read.extend(rows.plan.nodes().flat_map(Plan::reads).chain(rows.columns.iter().copied()));
    }
    let columns = std::mem::take(&mut request.columns);
    for rows in request.rows_mut() {
        SoughtNames::default().visit_leaves(&mut rows.plan, &mut |plan, sought| {
            if let Plan::Values { columns: ids, .. } = plan
                && let Some(table) = tables.iter().find(|table| table.ids == *ids)
            {
                *plan = table.filled(&read, sought, objects, &columns);
            }
        });
    }
    request.columns = columns;
}

impl UnfilledTable {
    /// The table, and the plan that stands for it until it is filled.
    pub fn new(name: &str, table: VirtualTable, all: &mut Columns) -> (Self, Output) {
        let relation: Arc<str> = name.into();
        let add = |column: &VirtualColumn| {
            Column::new(all.add(Some(relation.clone()), column.name.into(), column.ty), column.name)
        };
        let columns: Vec<_> = table.columns.iter().map(add).collect();
        let ids: Vec<_> = columns.iter().map(|column| column.id).collect();
        // From two rows of NULLs the binder can conclude nothing: no key, no bound on the rows, no
        // NOT NULL.
        let nulls: Vec<_> = table.columns.iter().map(|column| Expr::null(column.ty)).collect();
        let plan = Plan::Values { columns: ids.clone(), rows: vec![nulls; 2] };
        (Self { table, ids }, Output { plan, columns })
    }

    fn filled(
        &self,
        read: &ColumnSet,
        sought: &SoughtNames,
        objects: &dyn Objects,
        columns: &Columns,
    ) -> Plan {
        let wanted = self.ids.iter().zip(&self.table.columns).filter(|(id, _)| read.contains(id));
        let (null, stored): (Vec<_>, Vec<_>) =
            wanted.partition(|(_, column)| column.is_always_null);
        let names: Vec<&str> = stored.iter().map(|(_, column)| column.name).collect();
        let constants = |row: Vec<amp::Value>| {
            row.into_iter()
                .zip(&stored)
                .map(|(value, (_, column))| Expr::constant(value, column.ty))
                .collect()
        };
        let sought_in = |(id, column): (&ColumnId, &VirtualColumn)| {
            Some(SoughtColumn { column: column.name, names: sought.of(*id)? })
        };
        let sought: Vec<_> =
            self.ids.iter().zip(&self.table.columns).filter_map(sought_in).collect();
        let rows = objects
            .virtual_rows(self.table.name, &names, &sought)
            .into_iter()
            .map(constants)
            .collect();
        let values = Plan::Values { columns: stored.iter().map(|(id, _)| **id).collect(), rows };
        if null.is_empty() {
            return values;
        }
        values.extend(null.iter().map(|(id, column)| (**id, Expr::null(column.ty))), columns)
    }
}
