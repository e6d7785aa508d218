//! The definition of a join index that is stored as a table: its query, and the columns of the
//! tables to which that was bound.

use std::sync::Arc;

use amp::{RequestContext, TableId};
use bincode::{Decode, Encode};

use super::table::ColumnRecord;
use crate::error::{Error, Result};
use crate::sql::catalog::{JoinIndex, JoinIndexOrigin, SessionRules, Table};
use crate::sql::optimize::define_join_index;

#[derive(Encode, Decode)]
pub struct JoinIndexRecord {
    query: String,
    /// The rules of the session that made it.
    is_ansi: bool,
    casespecific: bool,
    has_integer_dates: bool,
    user: String,
    database: String,
    resolved_at: i64,
    tables: Vec<OutlineRecord>,
}

#[derive(Encode, Decode)]
struct OutlineRecord {
    id: u32,
    database: String,
    name: String,
    columns: Vec<ColumnRecord>,
}

impl JoinIndexRecord {
    pub fn of(index: &JoinIndex) -> Self {
        let JoinIndexOrigin { query, rules, resolved_at, tables } = index.origin.clone();
        let SessionRules { is_ansi, casespecific, has_integer_dates, user, database, .. } = rules;
        let outline = |table: &Arc<Table>| OutlineRecord {
            id: table.id().0,
            database: table.database.clone(),
            name: table.name.clone(),
            columns: table.columns.iter().map(ColumnRecord::of).collect(),
        };
        let tables = tables.iter().map(outline).collect();
        Self {
            query,
            is_ansi,
            casespecific,
            has_integer_dates,
            user,
            database,
            resolved_at,
            tables,
        }
    }

    /// `table` holds its rows.
    pub fn into_definition(self, table: &Table, constants: &RequestContext) -> Result<JoinIndex> {
        let Self { query, is_ansi, casespecific, has_integer_dates, user, database, .. } = self;
        let rules = SessionRules { is_ansi, casespecific, has_integer_dates, user, database };
        let outline = |OutlineRecord { id, database, name, columns }| {
            let columns = Vec::into_iter(columns).map(ColumnRecord::into_column);
            let columns = columns.collect::<Result<_>>()?;
            Ok(Arc::new(Table::outline(TableId(id), &database, &name, columns)))
        };
        let tables = self.tables.into_iter().map(outline).collect::<Result<_>>()?;
        let parsed = parser::stored::parse_query(&query)?;
        let origin = JoinIndexOrigin { query, rules, resolved_at: self.resolved_at, tables };
        let (definition, columns) =
            define_join_index(origin, &parsed, constants.for_step(0, None).bucket_map())
                .map_err(Error::unplaced)?;
        if !columns.iter().map(|column| column.ty).eq(table.columns.iter().map(|it| it.ty)) {
            return Err(Error::syntax(format!(
                "the query of {} does not fit its rows",
                table.name
            )));
        }
        Ok(definition)
    }
}
