//! Separates the sides in a comparison of sums, so that `a.x - b.x <= 5` becomes `a.x - 5 <= b.x`.
//!
//! The new sums are in floating point, where moving a term cannot overflow. Each gets a margin that
//! exceeds all rounding, so no matching pair is lost.

use arrow_buffer::NullBuffer;

use crate::exec::operator::JoinedRow;
use crate::step::Side;
use crate::{
    ArithmeticOp, Batch, CastOptions, Code, Column, DataType, Error, EvalContext, Expr, ExprKind,
    Function, Result, cast_column, evaluate,
};

const MOST_TERMS: usize = 8;
/// As a part of the terms' sizes. Each term is rounded a few times, by half an epsilon at most.
const MARGIN: f64 = 8.0 * MOST_TERMS as f64 * f64::EPSILON;

#[derive(PartialEq)]
pub(super) struct Sum {
    /// Each with its sign, 1 or -1.
    terms: Vec<(f64, Expr)>,
    margin: f64,
}

impl Sum {
    /// Where the signed operands add up to at most 0, the left sum is at most the right one. `None`
    /// if some term reads both sides, or is no number or date.
    pub fn split(operands: [(f64, &Expr); 2], joined: JoinedRow) -> Option<[Sum; 2]> {
        let [mut left, mut right] = [-MARGIN, MARGIN].map(|margin| Sum { terms: vec![], margin });
        let mut pending = operands.to_vec();
        while let Some((sign, term)) = pending.pop() {
            if !term.ty.is_numeric() && term.ty != DataType::Date {
                return None;
            } else if joined.is_of_side(term, Side::Left) {
                left.terms.push((sign, term.clone()));
            } else if joined.is_of_side(term, Side::Right) {
                right.terms.push((-sign, term.clone()));
            } else {
                let ExprKind::Call { function, args } = &without_exact_casts(term).kind else {
                    return None;
                };
                let signs: &[f64] = match function {
                    Function::Arithmetic(ArithmeticOp::Add) => &[sign, sign],
                    Function::Arithmetic(ArithmeticOp::Subtract) => &[sign, -sign],
                    Function::Negate => &[-sign],
                    _ => return None,
                };
                pending.extend(signs.iter().copied().zip(args));
            }
        }
        (left.terms.len() + right.terms.len() <= MOST_TERMS).then_some([left, right])
    }

    pub fn evaluate(&self, rows: &Batch, context: &mut EvalContext) -> Result<Column> {
        let (mut totals, mut nulls) = (vec![0.0; rows.rows], None);
        for (sign, term) in &self.terms {
            let values = evaluate(term, rows, context)?;
            if values.null_count() == values.len() {
                return Ok(Column::Null(rows.rows));
            }
            nulls = NullBuffer::union(nulls.as_ref(), values.nulls().as_ref());
            for (total, value) in totals.iter_mut().zip(floats(&values, term.ty)?) {
                *total += sign * value + self.margin * value.abs();
            }
        }
        if !totals.iter().all(|total| total.is_finite()) {
            return Err(Code::NumericOverflow.into());
        }
        Ok(Column::from_f64s(totals, nulls))
    }
}

/// A date counts as its number of days.
fn floats(values: &Column, ty: DataType) -> Result<Vec<f64>> {
    let ty = if ty == DataType::Date { DataType::Integer } else { ty };
    match cast_column(values, ty, DataType::Float, &CastOptions::default())? {
        Column::Float(floats) => Ok(floats.values().to_vec()),
        _ => Err(Error::internal("a cast to FLOAT gave another column")),
    }
}

/// The number inside any casts that keep its value, as nearly as a FLOAT can.
pub(super) fn without_exact_casts(mut number: &Expr) -> &Expr {
    while let ExprKind::Cast { expr: source, .. } = &number.kind {
        let keeps_value = match number.ty {
            DataType::Float => source.ty.is_numeric(),
            DataType::Number => source.ty.is_exact(),
            ty => source.ty.scale().is_some() && ty.scale() >= source.ty.scale(),
        };
        if !keeps_value {
            break;
        }
        number = source;
    }
    number
}
