//! CREATE and REPLACE of views and macros.

use std::sync::Arc;

use parser::ast;

use super::{Ddl, column};
use crate::engine::dictionary::{describe_query, select_all, with_binder};
use crate::engine::dispatch::Purpose;
use crate::engine::outcome::StatementKind;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Column, Definition, Macro, Object, View, same_name};

impl Ddl<'_, '_> {
    pub(super) fn create_view(&mut self, create: &ast::CreateView) -> Result<StatementKind> {
        let database = self.home(&create.name)?.name.clone();
        let comment = self.make_way(&database, &create.name.name, create.replace, "view")?;
        let query = if create.recursive { recursive_query(create) } else { create.query.clone() };
        let replaced = comment.is_some();
        let columns: Vec<String> = create.columns.iter().map(|name| name.text.clone()).collect();
        // The old view is gone by now, so a view that would read itself, however indirectly, fails
        // here.
        let described = match with_binder(self.dispatcher, |binder, _| {
            describe_query(binder, &query, &columns)
        }) {
            Err(_) if self.dispatcher.statement.purpose == Purpose::Restore => Vec::new(),
            described => described?,
        };
        check_distinct(described.iter().map(|column| &*column.name), &create.name)?;
        self.dispatcher.catalog.put(Object::View(Arc::new(View {
            database,
            name: create.name.name.text.clone(),
            columns,
            described,
            query,
            with_check_option: create.with_check_option,
            default_database: self.dispatcher.catalog.default_database().to_owned(),
            text: self.definition(&create.name),
            comment: comment.flatten(),
            created: self.dispatcher.statement.now,
            authors: self.dispatcher.authors(),
        })));
        Ok(if replaced { StatementKind::ReplaceView } else { StatementKind::CreateView })
    }

    pub(super) fn create_macro(&mut self, create: &ast::CreateMacro) -> Result<StatementKind> {
        let database = self.home(&create.name)?.name.clone();
        let comment = self.make_way(&database, &create.name.name, create.replace, "macro")?;
        let (replaced, source) = (comment.is_some(), self.source);
        let parameters: Vec<Column> = with_binder(self.dispatcher, |binder, _| {
            create
                .parameters
                .iter()
                .map(|definition| column::parameter(binder, definition, source))
                .collect()
        })?;
        check_distinct(parameters.iter().map(|parameter| &*parameter.name), &create.name)?;
        self.dispatcher.catalog.put(Object::Macro(Arc::new(Macro {
            default_database: self.dispatcher.catalog.default_database().to_owned(),
            database,
            name: create.name.name.text.clone(),
            parameters,
            body: create.body.clone(),
            hints: self
                .dispatcher
                .statement
                .hints
                .iter()
                .filter(|hint| create.body_span.range().contains(&hint.span.start))
                .cloned()
                .collect(),
            source: source.into(),
            text: self.definition(&create.name),
            comment: comment.flatten(),
            created: self.dispatcher.statement.now,
            authors: self.dispatcher.authors(),
        })));
        Ok(if replaced { StatementKind::ReplaceMacro } else { StatementKind::CreateMacro })
    }

    /// Removes the object that REPLACE replaces, if there is one, and returns its comment.
    fn make_way(
        &mut self,
        database: &str,
        name: &ast::Ident,
        replace: bool,
        noun: &str,
    ) -> Result<Option<Option<String>>> {
        match self.dispatcher.catalog.get(Some(database), name.as_str()) {
            Some(old) if replace && old.noun() == noun => {
                let comment = old.comment().map(str::to_owned);
                self.dispatcher.catalog.remove(database, name.as_str());
                Ok(Some(comment))
            }
            _ => self.check_free(database, name).map(|()| None),
        }
    }

    fn definition(&self, name: &ast::ObjectName) -> Definition {
        let (statement, name) = (self.span, name.span());
        let text = |start, end| parser::Span::new(start, end).text(self.source).to_owned();
        Definition {
            before_name: text(statement.start, name.start),
            name: text(name.start, name.end),
            after_name: text(name.end, statement.end),
        }
    }
}

/// `WITH RECURSIVE view AS (query) SELECT * FROM view`.
fn recursive_query(create: &ast::CreateView) -> ast::Query {
    let (name, columns) = (create.name.name.clone(), create.columns.clone());
    let outer = select_all(&ast::ObjectName { database: None, name: name.clone() });
    let table = ast::CommonTable { name, columns, materialized: None, query: create.query.clone() };
    ast::Query { with: Some(ast::With { recursive: true, tables: vec![table] }), ..outer }
}

fn check_distinct<'a>(
    names: impl Iterator<Item = &'a str>,
    object: &ast::ObjectName,
) -> Result<()> {
    let mut seen: Vec<&str> = Vec::new();
    for name in names {
        if seen.iter().any(|other| same_name(other, name)) {
            let message = format!("Duplication of column {name} in {object}.");
            return Err(Error::new(Code::DuplicateColumn, message).at(object.span()));
        }
        seen.push(name);
    }
    Ok(())
}
