//! Looking up a name as a statement wrote it, with any error placed there.

use std::sync::Arc;

use parser::ast;

use super::{Index, Object, Routine, SessionCatalog, Table};
use crate::error::{Code, Error, Result};

impl SessionCatalog {
    pub fn object_named(&self, name: &ast::ObjectName) -> Result<&Object> {
        self.resolve(written_database(name), name.name.as_str())
            .map_err(|error| error.at(name.span()))
    }

    pub fn table_named(&self, name: &ast::ObjectName) -> Result<&Arc<Table>> {
        self.table(written_database(name), name.name.as_str())
            .map_err(|error| error.at(name.span()))
    }

    /// Any kind of object but a database, or a join index that is a part of its table.
    pub fn object_of_kind(&self, kind: ast::ObjectKind, name: &ast::ObjectName) -> Result<&Object> {
        let (noun, missing_code) = match kind {
            ast::ObjectKind::View => ("view", None),
            ast::ObjectKind::JoinIndex => ("join index", Some(("Join index", Code::NoSuchObject))),
            ast::ObjectKind::Macro => ("macro", Some(("Macro", Code::NoSuchMacro))),
            ast::ObjectKind::Procedure => {
                ("procedure", Some(("Stored Procedure", Code::NoSuchProcedure)))
            }
            ast::ObjectKind::Function => ("function", Some(("Function", Code::NoSuchFunction))),
            ast::ObjectKind::Trigger => ("trigger", None),
            _ => ("table", None),
        };
        match self.object_named(name) {
            Ok(object) if object.noun() != noun => Err(object.is_not(noun).at(name.span())),
            Err(_)
                if kind == ast::ObjectKind::Function
                    && let Some(found) = self.function_called(name) =>
            {
                found
            }
            Err(missing)
                if missing.is(Code::NoSuchObject)
                    && let Some((title, code)) = missing_code =>
            {
                let error =
                    Error::new(code, format!("{title} '{name}' does not exist.")).at(name.span());
                Err(missing.hint().into_iter().fold(error, Error::with_hint))
            }
            found => found,
        }
    }

    /// A function is kept under its SPECIFIC name, but that by which it is called will do if no
    /// other has it.
    fn function_called(&self, name: &ast::ObjectName) -> Option<Result<&Object>> {
        let database = written_database(name).unwrap_or(self.default_database());
        Some(match self.functions(database, name.name.as_str()) {
            [] => return None,
            [only] => self.resolve(Some(database), &only.name),
            several => {
                let names: Vec<_> = several.iter().map(|function| function.name.as_str()).collect();
                Err(Error::syntax(format!("several functions are called {name}"))
                    .with_hint(format!("Their SPECIFIC names are {}.", names.join(", ")))
                    .at(name.span()))
            }
        })
    }

    /// A procedure, a function or a trigger.
    pub fn routine(&self, kind: ast::ObjectKind, name: &ast::ObjectName) -> Result<&Arc<Routine>> {
        match self.object_of_kind(kind, name)? {
            Object::Routine(routine) => Ok(routine),
            other => Err(other.is_not("procedure, function or trigger")),
        }
    }

    pub fn has(&self, name: &ast::ObjectName) -> bool {
        self.get(written_database(name), name.name.as_str()).is_some()
    }

    pub fn error_table(&self, data_table: &ast::ObjectName) -> Result<&Arc<Table>> {
        let id = self.table_named(data_table)?.loading.error_table;
        id.and_then(|id| self.table_by_id(id)).ok_or_else(|| {
            Error::new(Code::NoSuchObject, format!("{data_table} has no error table."))
        })
    }

    /// How a statement would name the error table.
    pub fn error_table_name(&self, data_table: &ast::ObjectName) -> Result<ast::ObjectName> {
        let (table, span) = (self.error_table(data_table)?, data_table.span());
        let database = Some(ast::Ident::new(&table.database, span));
        Ok(ast::ObjectName { database, name: ast::Ident::new(&table.name, span) })
    }

    /// One that is a part of its table. Any other is an object of its own.
    pub fn join_index_named(&self, name: &ast::ObjectName) -> Result<(&Arc<Table>, &Index)> {
        self.join_index(written_database(name), name.name.as_str()).ok_or_else(|| {
            Error::new(Code::NoSuchObject, format!("Join index '{name}' does not exist."))
                .at(name.span())
        })
    }
}

pub fn written_database(name: &ast::ObjectName) -> Option<&str> {
    name.database.as_ref().map(ast::Ident::as_str)
}

/// `SELECT * FROM name`.
pub fn select_all(name: &ast::ObjectName) -> ast::Query {
    let span = name.span();
    let select = ast::Select {
        items: vec![ast::SelectItem::Wildcard { table: None, span }],
        from: vec![ast::TableRef::Named { name: name.clone(), alias: None }],
        span,
        ..ast::Select::default()
    };
    ast::Query {
        with: None,
        body: ast::QueryBody::Select(Box::new(select)),
        order_by: Vec::new(),
        limit: None,
        span,
    }
}
