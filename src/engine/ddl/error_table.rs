//! CREATE and DROP ERROR TABLE, and what dropping a table does to the tables that help to load it.

use std::sync::Arc;

use amp::{TableId, TextKind};
use parser::ast::{self, Ident, ObjectName};
use parser::quote_identifier;

use super::{Ddl, execute, invalid};
use crate::engine::outcome::StatementKind;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Column, Object, Table, TableKind, qualified, written_database};

/// They follow the data table's columns.
const DETAILS: &str = "ETC_DBQL_QID BIGINT, ETC_DMLType CHAR(1), ETC_ErrorCode INTEGER, \
    ETC_ErrSeq INTEGER, ETC_IdxErrType CHAR(1), ETC_TimeStamp TIMESTAMP(6)";

impl Ddl<'_, '_> {
    pub(super) fn create_error_table(
        &mut self,
        name: Option<&ObjectName>,
        data_table: &ObjectName,
    ) -> Result<StatementKind> {
        let catalog = &self.dispatcher.catalog;
        let mut table = Table::clone(catalog.table_named(data_table)?);
        table.check_is_table()?;
        if table.kind != TableKind::Permanent {
            return Err(invalid("Only a permanent table can have an error table."));
        }
        if let Ok(existing) = catalog.error_table(data_table) {
            let message = format!("{} already has an error table, {}.", table.name, existing.name);
            return Err(Error::new(Code::TableExists, message));
        }
        let (database, name) = match name {
            Some(name) => {
                let database = written_database(name).unwrap_or(catalog.default_database());
                (database.to_owned(), name.name.text.clone())
            }
            None => (table.database.clone(), format!("ET_{}", table.name)),
        };
        let sql = definition(&qualified(&database, &name), &table);
        for statement in parser::parse_request(&sql)?.statements {
            if let ast::StatementKind::Definition(create) = &statement.kind {
                execute(self.dispatcher, create, &sql, statement.span).map_err(Error::unplaced)?;
            }
        }
        let name = ObjectName {
            database: Some(Ident::new(database, self.span)),
            name: Ident::new(name, self.span),
        };
        table.loading.error_table = Some(self.dispatcher.catalog.table_named(&name)?.id());
        self.dispatcher.catalog.put_table(table);
        Ok(StatementKind::CreateTable)
    }

    pub(super) fn drop_error_table(&mut self, data_table: &ObjectName) -> Result<StatementKind> {
        let table = Arc::clone(self.dispatcher.catalog.error_table(data_table)?);
        self.remove_objects(vec![Object::Table(table)], false)?;
        Ok(StatementKind::DropTable)
    }

    /// `dropped` has left the catalog. The rows of its paused load go with it.
    pub(super) fn unlink_loading(&mut self, dropped: &Table, cascade: bool) -> Result<()> {
        let catalog = &mut *self.dispatcher.catalog;
        let find = |id: Option<TableId>| id.and_then(|id| catalog.table_by_id(id)).cloned();
        let (errors, paused) =
            (find(dropped.loading.error_table), find(dropped.loading.paused_rows));
        if let Some(errors) = errors.as_ref().filter(|_| !cascade) {
            let (name, errors) = (&dropped.name, &errors.name);
            return Err(invalid(format!(
                "Cannot drop {name}, which has an error table, {errors}."
            ))
            .with_hint(format!("DROP ERROR TABLE FOR {name} first.")));
        }
        self.relink_loading(dropped.id(), None);
        self.remove_objects(errors.into_iter().chain(paused).map(Object::Table).collect(), false)
    }

    /// Tells the tables that `old` helps to load of its new id, or that it has gone.
    pub(super) fn relink_loading(&mut self, old: TableId, new: Option<TableId>) {
        if new == Some(old) {
            return;
        }
        let catalog = &mut *self.dispatcher.catalog;
        let is_served = |table: &&Arc<Table>| {
            [table.loading.error_table, table.loading.paused_rows].contains(&Some(old))
        };
        let served: Vec<Table> =
            catalog.tables().filter(is_served).map(|table| Table::clone(table)).collect();
        for mut table in served {
            let links = [&mut table.loading.error_table, &mut table.loading.paused_rows];
            links.into_iter().filter(|link| **link == Some(old)).for_each(|link| *link = new);
            catalog.put_table(table);
        }
    }
}

fn definition(name: &str, table: &Table) -> String {
    let column = |column: &Column| {
        let has_charset = column.ty.text().is_some_and(|text| text.kind != TextKind::Unbounded);
        let charset = if has_charset { " CHARACTER SET UNICODE" } else { "" };
        format!("{} {}{charset}, ", quote_identifier(&column.name), column.ty)
    };
    let hashed = table.layout.primary.hash_columns.iter();
    let hashed: Vec<_> = hashed.map(|at| quote_identifier(&table.columns[*at].name)).collect();
    let index = match hashed.is_empty() {
        true => "NO PRIMARY INDEX".to_owned(),
        false => format!("PRIMARY INDEX ({})", hashed.join(", ")),
    };
    let columns: String = table.columns.iter().map(column).collect();
    format!("CREATE MULTISET TABLE {name} ({columns}{DETAILS}) {index}")
}
