//! CREATE and REPLACE of views and macros.

use std::sync::Arc;

use parser::ast;

use super::{Ddl, column};
use crate::engine::dictionary::{describe_query, with_binder};
use crate::engine::dispatch::{Dispatcher, Purpose};
use crate::engine::outcome::StatementKind;
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Column, Database, Definition, Macro, Object, Rights, View, same_name};

impl Ddl<'_, '_> {
    pub(super) fn create_view(&mut self, create: &ast::CreateView) -> Result<StatementKind> {
        let database = self.home(&create.name)?.name.clone();
        let kept = self.make_way(&database, &create.name.name, create.replace, "view")?;
        let replaced = kept.is_some();
        let (comment, rights) = kept.unwrap_or_default();
        let default_database = self.dispatcher.catalog.default_database().to_owned();
        let mut view = View {
            database,
            comment,
            rights,
            created: self.dispatcher.statement.now,
            authors: self.dispatcher.authors(),
            ..View::new(create, self.definition(&create.name), default_database)
        };
        if self.dispatcher.statement.purpose != Purpose::Restore {
            // The old view is gone by now, so one that would read itself, however indirectly,
            // fails.
            with_binder(self.dispatcher, |binder, _| describe(binder, &mut view))?;
            check_distinct(view.described.iter().map(|column| &*column.name), &create.name)?;
        }
        self.dispatcher.catalog.put(Object::View(Arc::new(view)));
        Ok(if replaced { StatementKind::ReplaceView } else { StatementKind::CreateView })
    }

    pub(super) fn create_macro(&mut self, create: &ast::CreateMacro) -> Result<StatementKind> {
        let database = self.home(&create.name)?.name.clone();
        let kept = self.make_way(&database, &create.name.name, create.replace, "macro")?;
        let (replaced, source) = (kept.is_some(), self.source);
        let (comment, rights) = kept.unwrap_or_default();
        let parameters: Vec<Column> = with_binder(self.dispatcher, |binder, _| {
            create
                .parameters
                .iter()
                .map(|definition| column::parameter(binder, definition, source))
                .collect()
        })?;
        check_distinct(parameters.iter().map(|parameter| &*parameter.name), &create.name)?;
        let default_database = self.dispatcher.catalog.default_database().to_owned();
        let (hints, text) = (self.dispatcher.statement.hints, self.definition(&create.name));
        let definition = Macro {
            database,
            parameters,
            comment,
            rights,
            created: self.dispatcher.statement.now,
            authors: self.dispatcher.authors(),
            ..Macro::new(create, (source, hints), text, default_database)
        };
        self.dispatcher.catalog.put(Object::Macro(Arc::new(definition)));
        Ok(if replaced { StatementKind::ReplaceMacro } else { StatementKind::CreateMacro })
    }

    /// Removes the object that REPLACE replaces, if there is one, and returns its comment and
    /// privileges.
    pub(super) fn make_way(
        &mut self,
        database: &str,
        name: &ast::Ident,
        replace: bool,
        noun: &str,
    ) -> Result<Option<(Option<String>, Rights)>> {
        match self.dispatcher.catalog.get(Some(database), name.as_str()) {
            Some(old) if replace && old.noun() == noun => {
                let kept = (old.comment().map(str::to_owned), old.rights().clone());
                self.dispatcher.catalog.remove(database, name.as_str());
                Ok(Some(kept))
            }
            _ => self.check_free(database, name).map(|()| None),
        }
    }

    pub(super) fn definition(&self, name: &ast::ObjectName) -> Definition {
        let (statement, name) = (self.span, name.span());
        let text = |start, end| parser::Span::new(start, end).text(self.source).to_owned();
        Definition {
            before_name: text(statement.start, name.start),
            name: text(name.start, name.end),
            after_name: text(name.end, statement.end),
        }
    }
}

fn describe(binder: &bind::Context, view: &mut View) -> Result<()> {
    // A view outlives the parameters of the request that makes it.
    let binder = &bind::Context { parameters: &[], ..*binder };
    view.described = describe_query(binder, &view.query, &view.columns)?;
    view.wildcards = bind::wildcards(binder, &view.query)?.into();
    Ok(())
}

/// Describes the views that were restored. One that does not bind is kept, and fails when used.
pub fn describe_views(dispatcher: &mut Dispatcher) {
    let objects = dispatcher.catalog.databases().flat_map(Database::objects);
    let views = objects.filter_map(|object| match object {
        Object::View(view) => Some(View::clone(view)),
        _ => None,
    });
    for mut view in views.collect::<Vec<_>>() {
        let database = view.default_database.clone();
        let described = with_binder(dispatcher, |binder, _| {
            describe(&bind::Context { database: &database, ..binder.lenient() }, &mut view)
        });
        if described.is_ok() {
            dispatcher.catalog.put(Object::View(Arc::new(view)));
        }
    }
}

pub(super) fn check_distinct<'a>(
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
