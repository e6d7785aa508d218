//! Looking up a name as a statement wrote it, with any error placed there.

use std::sync::Arc;

use parser::ast;

use super::{Index, Object, SessionCatalog, Table};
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

    /// A table, a view or a macro.
    pub fn object_of_kind(&self, kind: ast::ObjectKind, name: &ast::ObjectName) -> Result<&Object> {
        let noun = match kind {
            ast::ObjectKind::View => "view",
            ast::ObjectKind::Macro => "macro",
            _ => "table",
        };
        match self.object_named(name) {
            Ok(object) if object.noun() != noun => Err(object.is_not(noun).at(name.span())),
            Err(missing) if kind == ast::ObjectKind::Macro && missing.is(Code::NoSuchObject) => {
                let error =
                    Error::new(Code::NoSuchMacro, format!("Macro '{name}' does not exist."))
                        .at(name.span());
                Err(missing.hint().into_iter().fold(error, Error::with_hint))
            }
            found => found,
        }
    }

    pub fn has(&self, name: &ast::ObjectName) -> bool {
        self.get(written_database(name), name.name.as_str()).is_some()
    }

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
