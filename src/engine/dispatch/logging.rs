//! LOGGING ERRORS: an INSERT ... SELECT or a MERGE whose bad rows go to the target's error table.
//!
//! With no bad row it runs as it would without the clause. Otherwise its rows come to the Parsing
//! Engine, which sends the good ones back.

use std::collections::HashMap;
use std::sync::Arc;

use amp::step::DuplicateRows;
use amp::{Batch, Field, Value};

use super::Dispatcher;
use super::trial::is_fault_of_row;
use crate::engine::outcome::RowChanges;
use crate::error::{Code, Error, Result};
use crate::numbers::counted;
use crate::sql::catalog::Table;
use crate::sql::plan::{Body, Change, Plan, Request, Rows, Scalar, Scan, Write};

const DETAIL_COLUMNS: usize = 6;

/// Rows for an error table.
pub struct ErrorLog {
    table: Arc<Table>,
    rows: Batch,
}

impl ErrorLog {
    fn new(table: &Arc<Table>, rows: &[Vec<Value>]) -> Self {
        Self { table: Arc::clone(table), rows: Batch::from_rows(table.columns.len(), rows) }
    }
}

struct BadRow {
    values: Vec<Value>,
    is_update: bool,
    error: Error,
}

impl Dispatcher<'_> {
    /// The request fails when `limit` rows are bad, or when one breaks a USI or a foreign key.
    pub fn run_logging_errors(&mut self, mut request: Request, limit: usize) -> Result<RowChanges> {
        let Body::Writes(writes) = &mut request.body else { return Ok(RowChanges::default()) };
        for write in writes.iter_mut() {
            if let Change::Insert { duplicates } = &mut write.change {
                *duplicates = DuplicateRows::Reject;
            }
        }
        let writes = writes.clone();
        let table = Arc::clone(&writes.first().ok_or_else(|| Error::internal("no write"))?.table);
        let log = self.error_table_of(&table)?;
        match self.attempt(&[], &mut |it, _| Ok(it.run(request.clone())?.activity_count)) {
            Err(error) if is_fault_of_row(&error) => {}
            ran => return ran.map(|_| self.outcome.latest_changes()),
        }
        // Writing the log after a rollback cannot wait for a lock, so it is taken now.
        self.lock_for_load(&log)?;
        let (changes, bad_rows) = self.write_past_errors(&request, &writes, limit)?;
        let is_fatal = |row: &&BadRow| index_fault(&row.error).is_some();
        let fatal = bad_rows.iter().find(is_fatal).or(bad_rows.get(limit.saturating_sub(1)));
        let mut rows: Vec<_> =
            bad_rows.iter().zip(1..).map(|(row, at)| self.logged(row, at)).collect();
        let count = counted(rows.len() as f64, "error");
        if let Some(row) = fatal {
            self.upkeep.error_logs.push(ErrorLog::new(&log, &rows));
            let hint = format!("The request was undone, and {} keeps its {count}.", log.name);
            return Err(row.error.clone().with_hint(hint));
        }
        if let Some(mut marker) = rows.last().cloned() {
            let width = table.columns.len();
            marker[..width].fill(Value::Null);
            (marker[width + 1], marker[width + 2]) = (Value::Null, Value::Int(0));
            rows.push(marker);
            self.write_error_log(ErrorLog::new(&log, &rows))?;
            self.warn(format!("Logged {count} in {}.", log.qualified_name()));
        }
        Ok(changes)
    }

    /// Writes the logs that a rollback has undone. It goes on even if the request was cancelled.
    pub fn restore_error_logs(&mut self, logs: Vec<ErrorLog>) -> Result<()> {
        self.options.cancel = None;
        for ErrorLog { table, rows } in logs {
            // The rollback may have undone the making of the error table too.
            let Some(present) = self.catalog.table_by_id(table.id()).cloned() else { continue };
            if present.columns.len() != table.columns.len() || !begins_like(&present, &table) {
                let message = format!("The rollback changed the columns of {}.", table.name);
                return Err(Error::new(Code::NoSuchObject, message));
            }
            self.write_error_log(ErrorLog { table: present, rows })?;
        }
        Ok(())
    }

    fn write_error_log(&mut self, log: ErrorLog) -> Result<()> {
        self.load(&log.table, [Ok(log.rows.clone())])?;
        self.upkeep.error_logs.push(log);
        Ok(())
    }

    fn error_table_of(&self, table: &Table) -> Result<Arc<Table>> {
        if self.catalog.triggers(table).iter().any(|trigger| trigger.is_enabled) {
            return Err(Error::unsupported("LOGGING ERRORS on a table with a trigger"));
        }
        let fits = |log: &&Arc<Table>| {
            log.columns.len() == table.columns.len() + DETAIL_COLUMNS && begins_like(log, table)
        };
        let log = table.loading.error_table.and_then(|id| self.catalog.table_by_id(id));
        log.filter(fits).cloned().ok_or_else(|| {
            let name = &table.name;
            Error::new(Code::NoSuchObject, format!("{name} has no error table with its columns."))
                .with_hint(format!("Drop any old one, and CREATE ERROR TABLE FOR {name}."))
        })
    }

    fn write_past_errors(
        &mut self,
        request: &Request,
        writes: &[Write],
        limit: usize,
    ) -> Result<(RowChanges, Vec<BadRow>)> {
        // Every clause of a MERGE sees the target as it was.
        let query =
            |write: &Write| Request { body: Body::Query(write.rows.clone()), ..request.clone() };
        let inputs: Vec<_> =
            writes.iter().map(|write| self.rows_of(query(write))).collect::<Result<_>>()?;
        let (mut changes, mut bad_rows) = (RowChanges::default(), Vec::new());
        for (write, rows) in writes.iter().zip(inputs) {
            let room = limit - bad_rows.len();
            let (count, refused) = self.write_good_rows(rows.len(), room, &mut |it, chosen| {
                let chosen = chosen.iter().map(|at| &rows[*at]);
                Ok(it.run(writing_values(request, write, chosen))?.activity_count)
            })?;
            let mut old_rows = HashMap::new();
            match write.change {
                Change::Insert { .. } => changes.inserted += count,
                Change::Update { .. } | Change::Adjust(_) => changes.updated += count,
                Change::Delete => changes.deleted += count,
            }
            let is_update = !matches!(write.change, Change::Insert { .. });
            if is_update && !refused.is_empty() {
                for mut row in self.uncounted(|it| it.rows_of(scan_with_ids(request, write)))? {
                    old_rows.insert(row.pop().and_then(|id| id.as_int()), row);
                }
            }
            for (at, error) in refused {
                let mut values = rows[at].clone();
                if is_update {
                    let old = old_rows.get(&values[0].as_int()).cloned();
                    values = changed(old.ok_or_else(|| error.clone())?, &write.change, &values);
                }
                bad_rows.push(BadRow { values, is_update, error });
            }
            if bad_rows.len() >= limit {
                break;
            }
        }
        Ok((changes, bad_rows))
    }

    fn rows_of(&mut self, query: Request) -> Result<Vec<Vec<Value>>> {
        let batches = self.run(query)?.batches;
        Ok(batches.iter().flat_map(|batch| (0..batch.rows).map(|row| batch.row(row))).collect())
    }

    fn logged(&self, row: &BadRow, sequence: u32) -> Vec<Value> {
        let details: [Value; DETAIL_COLUMNS] = [
            self.statement.origin.number.into(),
            if row.is_update { "U" } else { "I" }.into(),
            u32::from(row.error.code()).into(),
            sequence.into(),
            index_fault(&row.error).into(),
            Value::Int(self.statement.now.into()),
        ];
        row.values.iter().cloned().chain(details).collect()
    }
}

/// Whether the first columns of `log` have the types of those of `table`.
fn begins_like(log: &Table, table: &Table) -> bool {
    let mut pairs = table.columns.iter().zip(&log.columns);
    pairs.all(|(data, logged)| data.ty.to_string() == logged.ty.to_string())
}

/// The letter by which an error table marks it.
fn index_fault(error: &Error) -> Option<&'static str> {
    let kinds = [(Code::SecondaryIndexViolation, "U"), (Code::ForeignKeyViolation, "R")];
    kinds.into_iter().find(|(code, _)| error.is(*code)).map(|(_, letter)| letter)
}

/// `input` ends with the new values.
fn changed(mut row: Vec<Value>, change: &Change, input: &[Value]) -> Vec<Value> {
    if let Change::Update { columns } = change {
        for (column, value) in columns.iter().rev().zip(input.iter().rev()) {
            row[*column] = value.clone();
        }
    }
    row
}

fn writing_values<'r>(
    request: &Request,
    write: &Write,
    rows: impl Iterator<Item = &'r Vec<Value>>,
) -> Request {
    let mut all = request.columns.clone();
    let columns: Vec<_> = write.rows.columns.iter().map(|id| all.add_like(*id)).collect();
    let constants = |row: &Vec<Value>| {
        row.iter()
            .zip(&columns)
            .map(|(value, id)| Scalar::constant(value.clone(), all.ty(*id)))
            .collect()
    };
    let plan = Plan::Values { columns: columns.clone(), rows: rows.map(constants).collect() };
    let write = Write { rows: Rows { plan, columns }, is_merge: false, ..write.clone() };
    Request { columns: all, shared: Vec::new(), body: Body::Writes(vec![write]) }
}

/// The target's rows, each followed by its id.
fn scan_with_ids(request: &Request, write: &Write) -> Request {
    let (mut all, table) = (request.columns.clone(), Arc::clone(&write.table));
    let stored = table.columns.iter().enumerate();
    let mut fields: Vec<_> = stored
        .map(|(at, column)| (all.add(None, column.name.clone(), column.ty), Field::Column(at)))
        .collect();
    fields.push((all.add_like(write.rows.columns[0]), Field::RowId));
    let columns = fields.iter().map(|(id, _)| *id).collect();
    let names = vec![table.name.clone()];
    let plan = Plan::Scan(Scan {
        table,
        names,
        columns: fields,
        is_cross_joined: false,
        is_merge_target: false,
    });
    Request { columns: all, shared: Vec::new(), body: Body::Query(Rows { plan, columns }) }
}
