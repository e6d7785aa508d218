//! INSERT: completes each row with defaults, and converts it to the table's types.

use std::sync::Arc;

use amp::SessionMode;
use amp::step::DuplicateRows;
use parser::{Span, ast};

use super::target::Target;
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Env};
use crate::sql::bind::build::by_position;
use crate::sql::bind::query::RowOrder;
use crate::sql::bind::scope::{Column, Scope};
use crate::sql::catalog::{self, Generated, Table};
use crate::sql::plan::{Change, Plan, Rows, Scalar, Write};

pub(super) const INSERT_OR_FAIL: Change = Change::Insert { duplicates: DuplicateRows::Reject };

impl Binder<'_> {
    pub(in crate::sql::bind) fn insert(&mut self, insert: &ast::Insert, env: Env) -> Result<Write> {
        let target = self.insert_target(&insert.table, env)?;
        let positions = target.inserted(&insert.columns)?;
        match &insert.source {
            ast::InsertSource::Values(rows) => self.insert_values(&target, &positions, rows, env),
            ast::InsertSource::DefaultValues => {
                self.insert_values(&target, &[], &[Vec::new()], env)
            }
            ast::InsertSource::Query(query) => self.insert_query(&target, &positions, query, env),
        }
        .map_err(|error| error.at(insert.table.span()))
    }

    pub(in crate::sql::bind) fn inserts(
        &mut self,
        inserts: &[&ast::Insert],
        env: Env,
    ) -> Result<Write> {
        let writes = inserts.iter().map(|insert| self.insert(insert, env));
        let mut writes: Vec<Write> = writes.collect::<Result<_>>()?;
        let last = writes.pop().ok_or_else(|| Error::internal("there is no INSERT"))?;
        let columns: Vec<_> =
            last.rows.columns.iter().map(|id| self.columns.add_like(*id)).collect();
        let branches = writes.into_iter().map(|write| write.rows).chain([last.rows]).collect();
        let plan = Plan::Union { columns: columns.clone(), branches };
        Ok(Write { rows: Rows { plan, columns }, ..last })
    }

    pub(in crate::sql::bind) fn fill(
        &mut self,
        table: Arc<Table>,
        query: &ast::Query,
        env: Env,
    ) -> Result<Write> {
        let target = Target::of(table)?;
        self.insert_query(&target, &target.inserted(&[])?, query, env)
    }

    pub(in crate::sql::bind) fn loaded_row(
        &mut self,
        table: &Table,
        positions: &[usize],
    ) -> Result<Vec<amp::Expr>> {
        let (mut given, mut ids) = (vec![None; table.columns.len()], Vec::new());
        for &at in positions {
            let stored = &table.columns[at];
            let column = Column::stored(self.computed(stored.name.clone(), stored.ty), stored);
            given[at] = Some(self.stored_as(self.column_operand(&column), stored)?);
            ids.push(column.id);
        }
        self.completed(table, given)?.iter().map(|value| by_position(value, &ids)).collect()
    }

    fn insert_values(
        &mut self,
        target: &Target,
        positions: &[usize],
        rows: &[Vec<ast::Expr>],
        env: Env,
    ) -> Result<Write> {
        let scope = Scope::default();
        let block = Block::new(env, &scope, Clause::Value);
        let rows = rows
            .iter()
            .map(|row| self.written_row(&target.table, positions, row, &block))
            .collect::<Result<_>>()?;
        let columns: Vec<_> = target
            .table
            .columns
            .iter()
            .map(|column| self.computed(column.name.clone(), column.ty))
            .collect();
        let plan = self.values(columns.clone(), rows, &mut block.found.take());
        Ok(target.write(Rows { plan, columns }, INSERT_OR_FAIL))
    }

    fn insert_query(
        &mut self,
        target: &Target,
        positions: &[usize],
        query: &ast::Query,
        env: Env,
    ) -> Result<Write> {
        let output = self.query(query, env, RowOrder::Unseen)?;
        check_count(positions.len(), output.columns.len(), Some(query.span))?;
        let mut given = vec![None; target.table.columns.len()];
        for (at, column) in positions.iter().zip(&output.columns) {
            let stored = &target.table.columns[*at];
            let value = self.assigned_to(self.column_operand(column), stored, query.span);
            given[*at] = Some(value.map_err(|error| for_column(error, stored).at(query.span))?);
        }
        let values = self.completed(&target.table, given)?;
        let duplicates = match self.context.settings.transaction_mode {
            SessionMode::Teradata => DuplicateRows::Skip,
            SessionMode::Ansi => DuplicateRows::Reject,
        };
        Ok(target.write(
            self.table_rows(output.plan, &target.table, values),
            Change::Insert { duplicates },
        ))
    }

    pub(super) fn table_rows(&mut self, input: Plan, table: &Table, values: Vec<Scalar>) -> Rows {
        let named = values.into_iter().zip(table.columns.iter().map(|column| &*column.name));
        let (plan, columns) = self.project(input, named.collect());
        Rows { plan, columns }
    }

    /// A value for every column of the table, from the values written for some.
    pub(super) fn written_row(
        &mut self,
        table: &Table,
        positions: &[usize],
        row: &[ast::Expr],
        block: &Block,
    ) -> Result<Vec<Scalar>> {
        let span = row.first().zip(row.last()).map(|(first, last)| first.span.to(last.span));
        check_count(positions.len(), row.len(), span)?;
        let mut given = vec![None; table.columns.len()];
        for (at, expr) in positions.iter().zip(row) {
            let column = &table.columns[*at];
            if matches!(expr.kind, ast::ExprKind::Literal(ast::Literal::Null))
                && column.identity.is_none()
            {
                given[*at] = Some(null_for(column).map_err(|error| error.at(expr.span))?);
            } else if !matches!(expr.kind, ast::ExprKind::Default) {
                given[*at] = Some(self.assigned(expr, column, block)?);
            }
        }
        self.completed(table, given)
    }

    fn completed(&mut self, table: &Table, given: Vec<Option<Scalar>>) -> Result<Vec<Scalar>> {
        let value =
            |(column, given): (&catalog::Column, Option<Scalar>)| match (column.identity, given) {
                (None | Some(Generated::ByDefault), Some(value)) => Ok(value),
                (Some(_), _) => Ok(Scalar::null(column.ty)),
                (None, None) => self.default_for(column),
            };
        table.columns.iter().zip(given).map(value).collect()
    }

    /// The value as the column holds it. DEFAULT stands for the column's default.
    pub(super) fn assigned(
        &mut self,
        expr: &ast::Expr,
        column: &catalog::Column,
        block: &Block,
    ) -> Result<Scalar> {
        if matches!(expr.kind, ast::ExprKind::Default) {
            return self.default_for(column).map_err(|error| error.at(expr.span));
        }
        self.note_place(expr, column.ty);
        let operand = self.operand(expr, block)?;
        // A constant that did not fold cannot be converted. Failing here, the error can say which
        // it is.
        let is_sure_to_be_stored =
            operand.scalar.as_constant().is_some() && block.scope.relations.is_empty();
        let value = self.assigned_to(operand, column, expr.span).and_then(|value| {
            match value.as_constant() {
                None if is_sure_to_be_stored => {
                    Ok(Scalar::constant(self.evaluate(&value)?, value.ty))
                }
                _ => Ok(value),
            }
        });
        value.map_err(|error| for_column(error, column).at(expr.span))
    }

    fn default_for(&mut self, column: &catalog::Column) -> Result<Scalar> {
        let Some(default) = &column.default else { return null_for(column) };
        let mut binder = Binder::for_definition(self.context);
        let operand =
            binder.standalone(&default.ast, &Scope::default()).map_err(Error::unplaced)?;
        binder.stored_as(operand, column)
    }
}

fn null_for(column: &catalog::Column) -> Result<Scalar> {
    if column.nullable {
        return Ok(Scalar::null(column.ty));
    }
    Err(Error::new(
        Code::ColumnNeedsValue,
        format!("Column '{}' is NOT NULL. Give the column a value.", column.name),
    ))
}

fn for_column(error: Error, column: &catalog::Column) -> Error {
    let place = format!("The value is for the column {}, of type {}.", column.name, column.ty);
    let hint = error.hint().map_or_else(|| place.clone(), |hint| format!("{place} {hint}"));
    error.with_hint(hint)
}

fn check_count(columns: usize, values: usize, span: Option<Span>) -> Result<()> {
    if columns == values {
        return Ok(());
    }
    let code = if values < columns { Code::TooFewValues } else { Code::TooManyValues };
    let error = Error::from(code).with_hint(format!("Columns: {columns}. Values: {values}."));
    Err(span.into_iter().fold(error, Error::at))
}
