//! Expressions with no query around them: constants, and those of a table's definition.

use amp::constraint::{compare_alike, constraints};
use amp::{DataType, Expr, ExprKind, Function, PartitionLevel, Value};
use parser::ast;

use super::binder::{Binder, Stored};
use super::block::{Block, Clause, Env};
use super::build::by_position;
use super::context::Context;
use super::expr::{Operand, extra_partitions};
use super::scope::{Column, Relation, Scope};
use crate::error::{Error, Result};
use crate::sql::catalog;
use crate::sql::plan::Scalar;

/// The partitions of a level that is a plain integer expression.
const PLAIN_LEVEL_PARTITIONS: u64 = 65_535;

pub fn constant(context: &Context, expr: &ast::Expr) -> Result<(Value, DataType)> {
    Binder::new(context).constant(expr)
}

/// The value as the column would store it.
pub fn assigned_constant(
    context: &Context,
    expr: &ast::Expr,
    column: &catalog::Column,
) -> Result<Value> {
    Binder::new(context).assigned_constant(expr, column)
}

/// The constant that an INSERT or an UPDATE would have in its plan, if it would have one.
pub fn stored_constant(
    context: &Context,
    expr: &ast::Expr,
    column: &catalog::Column,
) -> Option<Value> {
    let mut binder = Binder::new(context);
    let operand = binder.standalone(expr, &Scope::default()).ok()?;
    binder.assigned_to(operand, column, expr.span).ok()?.as_constant().cloned()
}

/// The one key that `column = value` seeks in an index, if the two compare as the column's own
/// values do.
pub fn sought_constant(
    context: &Context,
    value: ast::Expr,
    column: &catalog::Column,
) -> Option<Value> {
    let span = value.span;
    let name = ast::ColumnName { table: None, name: ast::Ident::new(&*column.name, span) };
    let left = Box::new(ast::Expr { kind: ast::ExprKind::Column(name), span });
    let kind = ast::ExprKind::Compare { op: ast::CompareOp::Eq, left, right: Box::new(value) };
    let (columns, equality) = (std::slice::from_ref(column), ast::Expr { kind, span });
    let condition = row_expression(&mut Binder::new(context), "", columns, &equality).ok()?;
    let constraint = constraints([&condition]).pop()?;
    constraint.single_value().filter(|_| compare_alike(constraint.compared_as, column.ty)).cloned()
}

/// A DEFAULT or COMPRESS value, as the column would store it.
pub fn defined_constant(
    context: &Context,
    expr: &ast::Expr,
    column: &catalog::Column,
) -> Result<Value> {
    Binder::for_definition(context).assigned_constant(expr, column)
}

/// An expression over a table's columns, which it reads by position.
fn row_expression(
    binder: &mut Binder,
    table: &str,
    columns: &[catalog::Column],
    expr: &ast::Expr,
) -> Result<Expr> {
    let named = |column: &catalog::Column| {
        Column::stored(binder.computed(column.name.clone(), column.ty), column)
    };
    let columns: Vec<_> = columns.iter().map(named).collect();
    let ids: Vec<_> = columns.iter().map(|column| column.id).collect();
    let scope = Scope::of(Relation { name: table.into(), columns, ..Relation::default() });
    by_position(&binder.standalone(expr, &scope)?.scalar, &ids)
}

pub(super) fn row_condition(
    context: &Context,
    stored: Stored,
    table: &str,
    columns: &[catalog::Column],
    expr: &ast::Expr,
) -> Result<Expr> {
    let mut binder = Binder::for_definition(context);
    binder.stored = Some(stored);
    row_expression(&mut binder, table, columns, expr)?
        .into_condition()
        .map_err(|error| Error::from(error).at(expr.span))
}

/// One level of PARTITION BY: a RANGE_N, a CASE_N, or any expression that gives a number from 1 to
/// 65,535.
pub fn partition_level(
    context: &Context,
    table: &str,
    columns: &[catalog::Column],
    expr: &ast::Expr,
) -> Result<PartitionLevel> {
    resolved_level(context, table, columns, expr).map(|(level, _)| level)
}

/// Also says whether the level depends on the context's clock.
pub(super) fn resolved_level(
    context: &Context,
    table: &str,
    columns: &[catalog::Column],
    expr: &ast::Expr,
) -> Result<(PartitionLevel, bool)> {
    let mut binder = Binder::for_definition(context);
    binder.stored = Some(Stored::Placing);
    let number = row_expression(&mut binder, table, columns, expr)?;
    let number = binder.resolve_clock(number);
    Ok((numbered_level(number, expr)?, binder.has_resolved_clock))
}

fn numbered_level(number: Expr, expr: &ast::Expr) -> Result<PartitionLevel> {
    if number.columns().next().is_none() {
        return Err(Error::syntax("a partitioning expression must use a column").at(expr.span));
    }
    let count = match (&expr.kind, &number.kind) {
        (_, ExprKind::Call { function: Function::RangeN(ranges), .. }) => ranges.partitions(),
        (ast::ExprKind::CaseN(case), _) => {
            let cases = case.conditions.len() as u64;
            let (no_case, unknown) = extra_partitions(case.extra).numbers(cases);
            no_case.max(unknown).unwrap_or(cases)
        }
        _ => return plain_level(number).map_err(|error| Error::from(error).at(expr.span)),
    };
    Ok(PartitionLevel { number, count })
}

fn plain_level(number: Expr) -> amp::Result<PartitionLevel> {
    let number = number.convert(DataType::Integer)?;
    let bound = |op, limit: u64| {
        Expr::compare(op, number.clone(), Expr::constant(limit, DataType::Integer))
    };
    let fits = Expr::and([
        bound(amp::CompareOp::GtEq, 1)?,
        bound(amp::CompareOp::LtEq, PLAIN_LEVEL_PARTITIONS)?,
    ]);
    Ok(PartitionLevel {
        number: Expr::case(vec![(fits, number)], None)?,
        count: PLAIN_LEVEL_PARTITIONS,
    })
}

impl<'c> Binder<'c> {
    pub(super) fn for_definition(context: &'c Context<'c>) -> Self {
        let mut binder = Self::new(context);
        binder.in_definition = true;
        binder
    }

    fn assigned_constant(&mut self, expr: &ast::Expr, column: &catalog::Column) -> Result<Value> {
        let operand = self.standalone(expr, &Scope::default())?;
        self.assigned_to(operand, column, expr.span)
            .and_then(|value| self.evaluate(&value))
            .map_err(|error| error.at(expr.span))
    }

    pub(super) fn constant(&mut self, expr: &ast::Expr) -> Result<(Value, DataType)> {
        let scalar = self.standalone(expr, &Scope::default())?.scalar;
        Ok((self.evaluate(&scalar).map_err(|error| error.at(expr.span))?, scalar.ty))
    }

    pub(super) fn standalone(&mut self, expr: &ast::Expr, scope: &Scope) -> Result<Operand> {
        self.operand(expr, &Block::new(Env::new(self.context.database), scope, Clause::Standalone))
    }

    pub(super) fn evaluate(&self, constant: &Scalar) -> Result<Value> {
        match constant.as_constant() {
            Some(value) => Ok(value.clone()),
            // No step has this number, so no step shares its random stream.
            None => {
                Ok(constant
                    .evaluate_constant(&mut self.context.request.for_step(u64::MAX, None))?)
            }
        }
    }
}
