//! Cursors. OPEN runs the query and keeps its rows, so later changes to its tables do not show.
//!
//! A cursor that a `WHERE CURRENT OF` names also reads each row's primary index and ROWID, by which
//! the change then finds the row on its one AMP.

use std::sync::Arc;

use amp::{DataType, Value};
use parser::Span;
use parser::ast::{self, CursorSource, Expr, ExprKind, Ident, Receiver};

use super::frame::Frame;
use super::requests::{check_targets, no_data};
use super::{Interpreter, Jump};
use crate::engine::outcome::{self, Notice, Response, StatementKind};
use crate::error::{Code, Error, Result};
use crate::sql::bind::{Parameter, Variable};
use crate::sql::catalog::{Column, Table};
use crate::sql::strict::refusals;

pub(super) struct Cursor<'r> {
    declaration: &'r ast::CursorDeclaration,
    /// How many variables are in reach of its query.
    variables: usize,
    rows: Option<OpenRows>,
}

struct OpenRows {
    answer: Response,
    /// The batch and the row in it that FETCH gives next, and those that it gave last.
    next: (usize, usize),
    current: Option<(usize, usize)>,
    /// The table that can be changed through it. The answer's last columns are its keys.
    table: Option<Arc<Table>>,
    /// The transaction whose end closes it.
    transaction: Option<u64>,
    opened: u64,
}

impl<'r> Cursor<'r> {
    pub fn new(declaration: &'r ast::CursorDeclaration, variables: usize) -> Self {
        Self { declaration, variables, rows: None }
    }

    fn error(&self, code: Code, problem: &str) -> Error {
        let name = self.declaration.name.as_ref().map_or("of the FOR loop", Ident::as_str);
        Error::new(code, format!("The cursor {name} {problem}."))
    }

    /// `transaction` is the number of the present one.
    fn is_open(&self, transaction: u64) -> bool {
        self.rows
            .as_ref()
            .is_some_and(|rows| rows.transaction.is_none_or(|opened_in| opened_in == transaction))
    }

    fn open_rows(&mut self, transaction: u64) -> Result<&mut OpenRows> {
        if self.is_open(transaction) {
            return self.rows.as_mut().ok_or_else(|| Error::internal("a cursor has no rows"));
        }
        let error = self.error(Code::CursorNotOpen, "is not open");
        Err(match self.rows {
            Some(_) => {
                error.with_hint("It was closed by the end of the transaction that opened it.")
            }
            None => error,
        })
    }
}

impl OpenRows {
    /// Those that the user selected.
    fn columns(&self) -> &[outcome::Column] {
        let keys = self.table.as_deref().map_or(0, |table| key_names(table).len());
        &self.answer.columns[..self.answer.columns.len() - keys]
    }

    /// Moves to the next row, if there is one.
    fn advance(&mut self) -> bool {
        let (mut batch, mut row) = self.next;
        while self.answer.batches.get(batch).is_some_and(|passed| row == passed.rows) {
            (batch, row) = (batch + 1, 0);
        }
        self.current = (batch < self.answer.batches.len()).then_some((batch, row));
        self.next = (batch, row + usize::from(self.current.is_some()));
        self.current.is_some()
    }

    /// The current row's values, keys included.
    fn values(&self) -> Vec<(Value, DataType)> {
        let Some((batch, row)) = self.current else { return Vec::new() };
        let columns = self.answer.batches[batch].columns.iter().zip(&self.answer.columns);
        columns.map(|(values, column)| (values.value(row), column.ty)).collect()
    }

    /// The rows that have not been fetched.
    fn into_rest(mut self) -> Response {
        let ((batch, row), width) = (self.next, self.columns().len());
        let batches = &mut self.answer.batches;
        batches.drain(..batch);
        if let Some(first) = batches.first_mut() {
            *first = first.slice(row, first.rows - row);
        }
        batches.iter_mut().for_each(|batch| batch.columns.truncate(width));
        self.answer.columns.truncate(width);
        self.answer.activity_count = batches.iter().map(|batch| batch.rows as u64).sum();
        self.answer
    }
}

impl Frame<'_> {
    pub fn cursor_position(&self, name: &Ident) -> Result<usize> {
        let position =
            self.cursors.iter().rposition(|each| each.declaration.name.as_ref() == Some(name));
        position.ok_or_else(|| Error::internal("a cursor is not declared"))
    }

    /// Keeps only so many. Those WITH RETURN that are still open become result sets.
    pub fn drop_cursors(&mut self, kept: usize) {
        for cursor in self.cursors.drain(kept..) {
            if let Some((receiver, rows)) = cursor.declaration.returns_to.zip(cursor.rows) {
                self.result_sets.push((rows.opened, receiver, rows.into_rest()));
            }
        }
    }
}

impl Interpreter<'_, '_> {
    pub(super) fn open<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        position: usize,
        values: &'r [ast::Formula],
        span: Span,
    ) -> Result<(), Jump<'r>> {
        let cursor = &frame.cursors[position];
        if cursor.is_open(self.transactions) {
            return Err(cursor.error(Code::CursorAlreadyOpen, "is already open").into());
        }
        let (variables, mut table) = (&frame.variables[..cursor.variables], None);
        let answer = match &cursor.declaration.source {
            CursorSource::Prepared(name) => {
                let sql = frame.prepared(name)?;
                if !sql.returns_rows() {
                    return Err(cursor
                        .error(Code::NotInProcedure, "is for a statement that returns no rows")
                        .into());
                }
                self.send_dynamic(frame, &sql, values, span)?
            }
            CursorSource::Query(_) if !values.is_empty() => {
                return Err(Error::syntax(
                    "only the cursor of a prepared statement is opened with USING",
                )
                .into());
            }
            CursorSource::Query(sql) if cursor.declaration.is_positioned => {
                let (sql, updatable) = self.with_keys(cursor, sql)?;
                table = Some(updatable);
                self.send_static(frame, &sql, variables)?
            }
            CursorSource::Query(sql) => self.send_static(frame, sql, variables)?,
        };
        frame.succeed(StatementKind::Select, answer.activity_count);
        self.cursors_opened += 1;
        let (transaction, opened) =
            (self.is_in_transaction().then_some(self.transactions), self.cursors_opened);
        frame.cursors[position].rows =
            Some(OpenRows { answer, next: (0, 0), current: None, table, transaction, opened });
        Ok(())
    }

    pub(super) fn fetch<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        cursor: &Ident,
        rewinds: bool,
        targets: &[ast::VariableName],
    ) -> Result<(), Jump<'r>> {
        let position = frame.cursor_position(cursor)?;
        let rows = frame.cursors[position].open_rows(self.transactions)?;
        check_targets(rows.columns().len(), targets)?;
        if rewinds {
            rows.next = (0, 0);
        }
        if !rows.advance() {
            return Err(no_data().into());
        }
        let values = rows.values();
        self.assign_all(frame, targets, values)?;
        frame.succeed(StatementKind::Select, 1);
        Ok(())
    }

    pub(super) fn close(&mut self, frame: &mut Frame, cursor: &Ident) -> Result<()> {
        let position = frame.cursor_position(cursor)?;
        frame.cursors[position].open_rows(self.transactions)?;
        frame.cursors[position].rows = None;
        frame.succeed(StatementKind::Accepted, 0);
        Ok(())
    }

    pub(super) fn run_for<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        repeated: &'r ast::Loop,
        row: &Ident,
        cursor: &'r ast::CursorDeclaration,
    ) -> Result<(), Jump<'r>> {
        let (position, first_field) = (frame.cursors.len(), frame.variables.len());
        frame.cursors.push(Cursor::new(cursor, first_field));
        let mut run = || {
            self.open(frame, position, &[], row.span)?;
            for column in frame.cursors[position].open_rows(self.transactions)?.columns().to_vec() {
                let field = Column { format: column.format, ..Column::new(column.name, column.ty) };
                frame.push(Arc::new(Variable::field(field, row.as_str())), Value::Null);
            }
            loop {
                let rows = frame.cursors[position].open_rows(self.transactions)?;
                if !rows.advance() {
                    return Ok(());
                }
                let fields = frame.variables[first_field..].iter_mut();
                fields.zip(rows.values()).for_each(|(field, (value, _))| field.value = value);
                self.run_turn(frame, repeated)?;
            }
        };
        let ended = run();
        frame.cursors.truncate(position);
        frame.variables.truncate(first_field);
        ended
    }

    /// Hands on the first `most` that were opened. Those for a caller that is a procedure are lost.
    pub(super) fn return_result_sets(&mut self, frame: &mut Frame, most: usize) {
        frame.result_sets.sort_by_key(|(opened, ..)| *opened);
        if frame.result_sets.len() > most {
            let warning = format!(
                "{} left {} result sets open, but its DYNAMIC RESULT SETS is {most}.",
                frame.routine.name,
                frame.result_sets.len()
            );
            self.outcome.add_notice(Notice::Warning(warning));
        }
        for (opened, receiver, rows) in frame.result_sets.drain(..).take(most) {
            if self.depth == 0 || receiver == Receiver::Client {
                self.result_sets.push((opened, rows));
            }
        }
    }

    /// The cursor's query with its table's keys selected too, and that table.
    fn with_keys(
        &self,
        cursor: &Cursor,
        sql: &ast::EmbeddedSql,
    ) -> Result<(ast::EmbeddedSql, Arc<Table>)> {
        let mut sql = sql.clone();
        let span = sql.span;
        if let ast::StatementKind::Query(query) = &mut sql.statements[0].kind
            && let ast::QueryBody::Select(select) = &mut query.body
            && !select.distinct
            && select.group_by.is_empty()
            && let [ast::TableRef::Named { name, alias }] = &select.from[..]
            && let Ok(table) = self.session.catalog.table_named(name)
        {
            let known_as = alias.as_ref().map_or(&name.name, |alias| &alias.name);
            let item =
                |key| ast::SelectItem::Expr { expr: column(known_as, key, span), alias: None };
            let keys: Vec<_> = key_names(table).into_iter().map(item).collect();
            select.items.extend(keys);
            return Ok((sql, Arc::clone(table)));
        }
        Err(not_updatable(cursor))
    }

    pub(super) fn change_current_row<'r>(
        &mut self,
        frame: &mut Frame<'r>,
        sql: &ast::EmbeddedSql,
        cursor: &Ident,
    ) -> Result<(), Jump<'r>> {
        if !self.session.is_ansi() {
            self.with_binder(frame, |binder| {
                binder.strict.refuse(refusals::positioned_in_teradata_mode(), cursor.span)
            })?;
        }
        let position = frame.cursor_position(cursor)?;
        let rows = frame.cursors[position].open_rows(self.transactions)?;
        let (table, keys) =
            (rows.table.clone(), rows.values().into_iter().skip(rows.columns().len()));
        let cursor = &frame.cursors[position];
        let table = table.ok_or_else(|| not_updatable(cursor))?;
        if keys.len() == 0 {
            return Err(cursor.error(Code::CursorNotOpen, "is not on a row").into());
        }
        let mut sql = sql.clone();
        let span = sql.span;
        let (target, filter) = match &mut sql.statements[0].kind {
            ast::StatementKind::Update(update) => (&update.target, &mut update.filter),
            ast::StatementKind::Delete(delete) => (&delete.target, &mut delete.filter),
            _ => return Err(Error::syntax("only UPDATE and DELETE take WHERE CURRENT OF").into()),
        };
        if self.session.catalog.table_named(&target.table)?.id() != table.id() {
            return Err(cursor.error(Code::NotInProcedure, "reads another table").into());
        }
        let known_as = target.alias.as_ref().unwrap_or(&target.table.name);
        let mut parameters = frame.variables.clone();
        let test = |(name, typed)| key_test(column(known_as, name, span), typed, &mut parameters);
        let mut tests: Vec<_> = key_names(&table).into_iter().zip(keys).map(test).collect();
        *filter = if tests.len() == 1 {
            tests.pop()
        } else {
            Some(Expr { kind: ExprKind::And(tests), span })
        };
        let response = self.send_static(frame, &sql, &parameters)?;
        if response.activity_count == 0 {
            let problem = "is on a row that has since been deleted or moved";
            return Err(frame.cursors[position].error(Code::CursorNotOpen, problem).into());
        }
        frame.complete(&response)
    }
}

/// The columns that place a row, and then the one that tells it from all others.
fn key_names(table: &Table) -> Vec<&str> {
    let primary = &table.layout.primary;
    let partitioning = primary.partitioning.iter().flat_map(|level| level.number.columns());
    let placing = primary.hash_columns.iter().chain(partitioning);
    placing.map(|at| &*table.columns[*at].name).chain(["ROWID"]).collect()
}

fn column(table: &Ident, name: &str, span: Span) -> Expr {
    let table = Some(Box::new(ast::ObjectName { database: None, name: table.clone() }));
    Expr { kind: ExprKind::Column(ast::ColumnName { table, name: Ident::new(name, span) }), span }
}

/// The condition that the column has this value, which becomes one more of the parameters.
fn key_test(column: Expr, (value, ty): (Value, DataType), parameters: &mut Vec<Parameter>) -> Expr {
    let (span, column) = (column.span, Box::new(column));
    if value.is_null() {
        return Expr { kind: ExprKind::IsNull { operand: column, negated: false }, span };
    }
    let name = format!("key {}", parameters.len());
    parameters.push(Parameter::declared(&name, value, ty));
    let right = Box::new(Expr { kind: ExprKind::Parameter(Ident::new(name, span)), span });
    Expr { kind: ExprKind::Compare { op: ast::CompareOp::Eq, left: column, right }, span }
}

fn not_updatable(cursor: &Cursor) -> Error {
    cursor.error(Code::NotInProcedure, "cannot be used with WHERE CURRENT OF").with_hint(
        "Its query must be written in the procedure, and read one table with no \
            DISTINCT or GROUP BY.",
    )
}
