//! Databases and users: their limits on space, and dropping them.

use amp::DataType;
use parser::ast::{self, DatabaseDef, UserDefault};

use super::{Ddl, check_name, invalid, writable};
use crate::engine::dictionary::with_binder;
use crate::engine::outcome::StatementKind;
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Column, DEFAULT_USER, Database, Object};
use crate::sql::settings::Settings;

impl Ddl<'_, '_> {
    pub(super) fn create_database(&mut self, create: &DatabaseDef) -> Result<StatementKind> {
        let kind =
            if create.is_user { StatementKind::CreateUser } else { StatementKind::CreateDatabase };
        let (catalog, name) = (&self.dispatcher.catalog, &create.name);
        check_name(name)?;
        if catalog.database(name.as_str()).is_ok() {
            let message = format!("A user or database named '{name}' already exists.");
            if create.if_not_exists {
                return self.skip(kind, message);
            }
            return Err(Error::new(Code::DatabaseExists, message).at(name.span));
        }
        let owner = match &create.owner {
            Some(owner) => {
                catalog.database(owner.as_str()).map_err(|error| error.at(owner.span))?
            }
            None => catalog.database(catalog.user())?,
        };
        let mut database = Database::new(name.as_str(), &owner.name);
        (database.is_user, database.spool_bytes) = (create.is_user, owner.spool_bytes);
        database.authors = self.dispatcher.authors();
        self.define_database(database, create)?;
        Ok(kind)
    }

    pub(super) fn modify_database(&mut self, modify: &DatabaseDef) -> Result<StatementKind> {
        let mut database = self.writable_database(&modify.name)?.clone();
        database.authors.note_alteration(self.dispatcher.author());
        self.define_database(database, modify)?;
        self.dispatcher.check_space(modify.name.as_str())?;
        Ok(StatementKind::ModifyDatabase)
    }

    fn define_database(&mut self, mut database: Database, definition: &DatabaseDef) -> Result<()> {
        let limits = [
            (&mut database.perm_bytes, &definition.perm),
            (&mut database.spool_bytes, &definition.spool),
            (&mut database.temporary_bytes, &definition.temporary),
        ];
        for (limit, size) in limits {
            let Some(size) = size else { continue };
            let bytes = with_binder(self.dispatcher, |binder, _| {
                bind::assigned_constant(binder, size, &Column::new("size", DataType::BigInt))
            })?;
            let bytes = bytes.as_int().and_then(|bytes| u64::try_from(bytes).ok());
            *limit = Some(
                bytes.ok_or_else(|| invalid("A size cannot be negative or NULL.").at(size.span))?,
            );
        }
        database.fallback = definition.fallback.unwrap_or(database.fallback);
        if let Some(name) = &definition.default_database {
            database.default_database = Some(name.text.clone());
        }
        if let Some(zone) = &definition.time_zone {
            let settings = self.settings_with("time_zone", zone, &database)?;
            database.time_zone = settings.map(|settings| settings.time_zone);
        }
        if let Some(form) = &definition.dateform {
            let settings = self.settings_with("dateform", form, &database)?;
            database.dateform = settings.map(|settings| settings.dateform);
        }
        self.dispatcher.catalog.put_database(database);
        Ok(())
    }

    /// Reads a user's default as SET would. `None` if it is the system's.
    fn settings_with(
        &self,
        name: &str,
        default: &UserDefault,
        user: &Database,
    ) -> Result<Option<Settings>> {
        let UserDefault::Value(value) = default else { return Ok(None) };
        if !user.is_user {
            let message = "Only a user has a TIME ZONE or a DATEFORM.";
            return Err(invalid(message).at(value.span));
        }
        let mut settings = self.dispatcher.statement.settings.clone();
        settings.set(name, value.as_str()).map_err(|error| error.at(value.span))?;
        Ok(Some(settings))
    }

    pub(super) fn delete_database(&mut self, name: &ast::Ident) -> Result<StatementKind> {
        let is_volatile =
            |object: &&Object| object.as_table().is_some_and(|table| table.is_volatile());
        let objects = self
            .writable_database(name)?
            .objects()
            .filter(|object| !is_volatile(object))
            .cloned()
            .collect();
        self.remove_objects(objects, false)?;
        Ok(StatementKind::DeleteDatabase)
    }

    pub(super) fn drop_database(&mut self, name: &ast::Ident, cascade: bool) -> Result<()> {
        let (catalog, database) = (&self.dispatcher.catalog, self.writable_database(name)?);
        if database.name == DEFAULT_USER || database.name == catalog.user() {
            return Err(
                invalid(format!("User {name} is in use, so it cannot be dropped.")).at(name.span)
            );
        }
        if let Some(child) = catalog.databases().find(|child| child.owner == database.name) {
            return Err(
                invalid(format!("Cannot drop {name}, which owns {}.", child.name)).at(name.span)
            );
        }
        let objects: Vec<Object> = database.objects().cloned().collect();
        if !objects.is_empty() && !cascade {
            return Err(Error::from(Code::DatabaseNotEmpty)
                .with_hint(format!("DELETE DATABASE {name} drops all that it holds."))
                .at(name.span));
        }
        self.remove_objects(objects, true)?;
        self.dispatcher.catalog.remove_database(name.as_str());
        self.revoke_all_from(name.as_str());
        Ok(())
    }

    pub(super) fn writable_database(&self, name: &ast::Ident) -> Result<&Database> {
        self.dispatcher
            .catalog
            .database(name.as_str())
            .and_then(writable)
            .map_err(|error| error.at(name.span))
    }
}
