//! DROP, RENAME and COMMENT, which apply to objects of every kind.

use std::sync::Arc;

use amp::DataType;
use parser::ast::{self, CommentTarget, ObjectKind, ObjectName};

use super::rows::Change;
use super::triggers::check_has_no_trigger;
use super::{Ddl, check_name, invalid};
use crate::engine::outcome::{Listing, Response, StatementKind};
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{
    Column, Object, Table, TableKind, qualified, same_name, written_database,
};

const MAX_COMMENT_CHARACTERS: usize = 255;

impl Ddl<'_, '_> {
    pub(super) fn drop_objects(&mut self, drop: &ast::DropObjects) -> Result<StatementKind> {
        let mut objects = Vec::new();
        for name in &drop.names {
            let catalog = &self.dispatcher.catalog;
            let exists = match drop.kind {
                ObjectKind::Database | ObjectKind::User => {
                    catalog.database(name.name.as_str()).is_ok()
                }
                ObjectKind::JoinIndex => {
                    catalog.join_index_named(name).is_ok() || catalog.has(name)
                }
                ObjectKind::Function if let Some(types) = &drop.signature => {
                    self.function_taking(name, types).is_ok()
                }
                ObjectKind::Function => {
                    catalog.object_of_kind(drop.kind, name).is_ok() || catalog.has(name)
                }
                _ => catalog.has(name),
            };
            match drop.kind {
                _ if drop.if_exists && !exists => {
                    self.dispatcher.notify(format!("'{name}' does not exist."))
                }
                ObjectKind::Database | ObjectKind::User => {
                    self.drop_database(&name.name, drop.cascade)?
                }
                ObjectKind::JoinIndex
                    if let Ok((table, index)) = catalog.join_index_named(name) =>
                {
                    let (table, id) = (Arc::clone(table), index.id);
                    self.remove_index(&table, id)?;
                }
                _ if let Some(types) = &drop.signature => {
                    objects.push(self.function_taking(name, types)?)
                }
                kind => match catalog.object_of_kind(kind, name)?.clone() {
                    Object::Table(table)
                        if drop.temporary
                            && matches!(table.kind, TableKind::GlobalTemporary(_)) =>
                    {
                        self.dispatcher.empty_table(&table)?;
                    }
                    Object::Table(table) if drop.temporary && !table.is_volatile() => {
                        let message = format!("{name} is not a temporary table.");
                        return Err(invalid(message).at(name.span()));
                    }
                    object if objects.iter().any(|listed| is_same(listed, &object)) => {}
                    object => objects.push(object),
                },
            }
        }
        self.remove_objects(objects, drop.cascade)?;
        Ok(match drop.kind {
            ObjectKind::Table => StatementKind::DropTable,
            ObjectKind::View => StatementKind::DropView,
            ObjectKind::Macro => StatementKind::DropMacro,
            ObjectKind::Procedure => StatementKind::DropProcedure,
            ObjectKind::Function => StatementKind::DropFunction,
            ObjectKind::Trigger => StatementKind::DropTrigger,
            ObjectKind::JoinIndex => StatementKind::DropIndex,
            ObjectKind::Database | ObjectKind::User => StatementKind::DropDatabase,
        })
    }

    /// With `cascade`, foreign keys that reference them go too.
    pub(super) fn remove_objects(&mut self, objects: Vec<Object>, cascade: bool) -> Result<()> {
        for object in &objects {
            object.as_table().map_or(Ok(()), |table| table.check_writable())?;
            self.dispatcher.catalog.remove(object.database(), object.name());
        }
        for table in objects.iter().filter_map(Object::as_table) {
            self.drop_join_indexes_on(table, cascade)?;
            self.unlink_loading(table, cascade)?;
            let catalog = &mut *self.dispatcher.catalog;
            check_has_no_trigger(catalog, table, "drop")?;
            let children: Vec<Table> =
                catalog.references_to(table.id()).map(|(child, _)| Table::clone(child)).collect();
            for mut child in children {
                if !cascade {
                    let (parent, child) = (table.qualified_name(), child.qualified_name());
                    return Err(invalid(format!(
                        "Cannot drop {parent}, which a foreign key of {child} references."
                    ))
                    .with_hint("Drop that table or its foreign key first, or add CASCADE."));
                }
                child.foreign_keys.retain(|key| key.parent != table.id());
                catalog.put_table(child);
            }
            self.dispatcher.drop_table(table)?;
        }
        Ok(())
    }

    pub(super) fn rename(&mut self, rename: &ast::Rename) -> Result<StatementKind> {
        if rename.if_exists && !self.dispatcher.catalog.has(&rename.from) {
            let notice = format!("Table '{}' does not exist.", rename.from);
            return self.skip(StatementKind::Rename, notice);
        }
        let mut object = self.dispatcher.catalog.object_of_kind(rename.kind, &rename.from)?.clone();
        let (database, new_name) = (object.database().to_owned(), &rename.to.name);
        if rename.to.database.as_ref().is_some_and(|written| !written.is(&database)) {
            return Err(
                invalid("RENAME cannot move an object to another database.").at(rename.to.span())
            );
        }
        check_name(new_name)?;
        self.dispatcher.catalog.remove(&database, object.name());
        self.check_free(&database, new_name)?;
        let (name, text) = match &mut object {
            Object::Table(table) => {
                check_has_no_trigger(self.dispatcher.catalog, table, "rename")?;
                let mut change = Change::of(table)?;
                change.builder.table.name = new_name.text.clone();
                self.finish_change(change)?;
                return Ok(StatementKind::Rename);
            }
            Object::Routine(routine) => {
                let renamed = super::routines::renamed(routine, new_name)?;
                self.dispatcher.catalog.put(Object::Routine(Arc::new(renamed)));
                return Ok(StatementKind::Rename);
            }
            Object::View(view)
                if view
                    .query
                    .with
                    .iter()
                    .flat_map(|with| &with.tables)
                    .any(|t| t.name.is(&view.name)) =>
            {
                return Err(Error::unsupported("Renaming a recursive view"));
            }
            Object::View(view) => {
                let view = Arc::make_mut(view);
                (&mut view.name, &mut view.text)
            }
            Object::Macro(definition) => {
                let definition = Arc::make_mut(definition);
                (&mut definition.name, &mut definition.text)
            }
        };
        (*name, text.name) = (new_name.text.clone(), qualified(&database, new_name.as_str()));
        self.dispatcher.catalog.put(object);
        Ok(StatementKind::Rename)
    }

    pub(super) fn comment(&mut self, comment: &ast::Comment) -> Result<Response> {
        if comment.text.as_ref().is_some_and(|text| text.chars().count() > MAX_COMMENT_CHARACTERS) {
            let message = format!("A comment has at most {MAX_COMMENT_CHARACTERS} characters.");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        let (mut old, unedited) = (None, self.dispatcher.catalog.clone());
        self.edit_comment(&comment.target, |kept| {
            old = kept.clone();
            if let Some(text) = &comment.text {
                *kept = Some(text.clone()).filter(|text| !text.is_empty());
            }
        })?;
        if comment.text.is_some() {
            return Ok(Response::done(StatementKind::Comment, 0));
        }
        *self.dispatcher.catalog = unedited;
        let columns = vec![("Comment".to_owned(), DataType::TEXT)];
        Ok(Response::listing(
            StatementKind::Help,
            Listing { columns, rows: vec![vec![old.into()]] },
        ))
    }

    fn edit_comment(
        &mut self,
        target: &CommentTarget,
        edit: impl FnOnce(&mut Option<String>),
    ) -> Result<()> {
        let catalog = &self.dispatcher.catalog;
        match target {
            CommentTarget::Column { table, column } => {
                let mut object = catalog.object_named(table)?.clone();
                edit(&mut column_of(&mut object, column)?.comment);
                self.dispatcher.catalog.put(object);
            }
            CommentTarget::Object { kind: Some(ObjectKind::Database | ObjectKind::User), name } => {
                let mut database = self.writable_database(&name.name)?.clone();
                edit(&mut database.comment);
                self.dispatcher.catalog.put_database(database);
            }
            CommentTarget::Object { kind: None, name } if !catalog.has(name) => {
                let target = match (
                    &name.database,
                    written_database(name).map(|table| catalog.get(None, table)),
                ) {
                    (Some(table), Some(Some(_))) => {
                        let table = ObjectName { database: None, name: table.clone() };
                        CommentTarget::Column { table, column: name.name.clone() }
                    }
                    (None, _) if catalog.database(name.name.as_str()).is_ok() => {
                        CommentTarget::Object {
                            kind: Some(ObjectKind::Database),
                            name: name.clone(),
                        }
                    }
                    _ => return catalog.object_named(name).map(drop),
                };
                return self.edit_comment(&target, edit);
            }
            CommentTarget::Object { kind, name } => {
                let mut object = match kind {
                    Some(ObjectKind::Function) => {
                        catalog.object_of_kind(ObjectKind::Function, name)
                    }
                    _ => catalog.object_named(name),
                }?
                .clone();
                object.as_table().map_or(Ok(()), |table| table.check_writable())?;
                edit(match &mut object {
                    Object::Table(table) => &mut Arc::make_mut(table).comment,
                    Object::View(view) => &mut Arc::make_mut(view).comment,
                    Object::Macro(definition) => &mut Arc::make_mut(definition).comment,
                    Object::Routine(routine) => &mut Arc::make_mut(routine).comment,
                });
                self.dispatcher.catalog.put(object);
            }
        }
        Ok(())
    }
}

fn is_same(a: &Object, b: &Object) -> bool {
    (a.database(), a.name()) == (b.database(), b.name())
}

/// A column of a table or view, or a parameter of a macro or routine.
fn column_of<'a>(object: &'a mut Object, name: &ast::Ident) -> Result<&'a mut Column> {
    let missing = format!("Column {name} not found in {}.{}.", object.database(), object.name());
    let columns = match object {
        Object::Table(table) => {
            table.check_writable()?;
            let position = table.find_column(name.as_str()).map_err(|error| error.at(name.span))?;
            return Ok(&mut Arc::make_mut(table).columns[position]);
        }
        Object::View(view) => &mut Arc::make_mut(view).described,
        Object::Macro(definition) => &mut Arc::make_mut(definition).parameters,
        Object::Routine(routine) => &mut Arc::make_mut(routine).parameters,
    };
    let found = columns.iter_mut().find(|column| same_name(&column.name, name.as_str()));
    found.ok_or_else(|| Error::new(Code::ColumnNotFound, missing).at(name.span))
}
