//! The expressions that a procedure evaluates itself, in SET, IF and the like. One is bound once,
//! with its variables as columns, and then evaluated for each new set of their values.

use amp::{DataType, Expr};
use parser::{Span, ast};

use super::binder::Binder;
use super::build::by_position;
use super::context::Context;
use super::expr::Operand;
use super::scope::Scope;
use crate::error::{Error, Result};
use crate::sql::catalog::Column;
use crate::sql::plan::Scalar;

/// What is done with a formula's value.
#[derive(Clone, Copy)]
pub enum Usage<'a> {
    Condition,
    Value,
    AssignedTo(&'a Column),
}

pub struct BoundFormula {
    /// Its columns are the variables in `reads`.
    pub expr: Expr,
    /// Positions among the context's parameters.
    pub reads: Vec<usize>,
    /// False if a variable stands where only a constant can, and so was bound as its present value.
    pub is_reusable: bool,
}

pub fn formula(context: &Context, expr: &ast::Expr, usage: Usage) -> Result<BoundFormula> {
    bind_formula(context, expr, usage, true).or_else(|_| bind_formula(context, expr, usage, false))
}

fn bind_formula(
    context: &Context,
    expr: &ast::Expr,
    usage: Usage,
    is_reusable: bool,
) -> Result<BoundFormula> {
    let mut binder = Binder::new(context);
    binder.variable_columns = is_reusable.then(Vec::new);
    let operand = binder.standalone(expr, &Scope::default())?;
    let scalar = match usage {
        Usage::Condition => operand.scalar.into_condition().map_err(Error::from),
        Usage::Value => Ok(operand.scalar),
        Usage::AssignedTo(column) => binder.assigned_to(operand, column, expr.span),
    };
    let (ids, reads): (Vec<_>, Vec<_>) = binder.variable_columns.into_iter().flatten().unzip();
    let expr = by_position(&scalar.map_err(|error| error.at(expr.span))?, &ids)?;
    Ok(BoundFormula { expr, reads, is_reusable })
}

/// Makes the value in its one column into what `target` would hold.
pub fn conversion(context: &Context, from: DataType, target: &Column) -> Result<Expr> {
    let mut binder = Binder::new(context);
    let source = Operand::of(Scalar::column(binder.computed("value", from), from));
    Ok(binder.assigned_to(source, target, Span::default())?.map_columns(|_| 0))
}
