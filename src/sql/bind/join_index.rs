//! The query of a join index, which means the same whenever and by whomever it is bound again.

use std::sync::Arc;

use amp::RequestContext;

use super::context::{Context, Object, Objects};
use super::stored::settings_of;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{JoinIndexOrigin, Table, same_name};
use crate::sql::strict;

/// Gives `bind` a context that depends on nothing but the origin. The clock of `constants` must be
/// the origin's.
pub fn in_join_index<T>(
    origin: &JoinIndexOrigin,
    constants: &RequestContext,
    bind: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    bind(&Context {
        objects: &Outlines(&origin.tables),
        database: &origin.rules.database,
        settings: &settings_of(&origin.rules),
        request: constants,
        user: &origin.rules.user,
        session_id: 0,
        query_band: "",
        is_restoring: false,
        parameters: &[],
        transition_tables: &[],
        strict: strict::Check::default(),
    })
}

struct Outlines<'a>(&'a [Arc<Table>]);

impl Objects for Outlines<'_> {
    fn find(&self, database: Option<&str>, default_database: &str, name: &str) -> Result<Object> {
        let database = database.unwrap_or(default_database);
        let named = || self.0.iter().filter(|table| same_name(&table.name, name));
        // A database may go by another name, as the default user's does by `public`.
        let found = named().find(|table| same_name(&table.database, database)).or(named().next());
        found.cloned().map(Object::Table).ok_or_else(|| {
            let message = format!("Error in Join Index DDL: {name} is not in its FROM clause.");
            Error::new(Code::InvalidJoinIndex, message)
        })
    }
}
