//! Keys of joins, groups and sorts: computing them, comparing them and numbering the distinct ones.

mod codes;
mod filter;
mod slots;
mod table;
mod words;

use std::cmp::Ordering;

use arrow_array::{Array, Int32Array};

pub use table::{Found, KeyTable};

use crate::key::{compare_rows, comparison_key};
use crate::{Batch, Column, EvalContext, Expr, Result, evaluate};

pub fn evaluate_all(
    exprs: &[Expr],
    rows: &Batch,
    context: &mut EvalContext,
) -> Result<Vec<Column>> {
    exprs.iter().map(|expr| evaluate(expr, rows, context)).collect()
}

/// The expression's comparison key for each row.
pub fn evaluate_key(expr: &Expr, rows: &Batch, context: &mut EvalContext) -> Result<Column> {
    Ok(comparison_key(&evaluate(expr, rows, context)?, expr.ty))
}

/// Orders rows of one list of key columns against rows of another, with NULL lowest and equal to
/// itself.
pub struct KeyComparer<'a>(Vec<ColumnPair<'a>>);

enum ColumnPair<'a> {
    Int32(&'a [i32], &'a [i32]),
    Int64(&'a [i64], &'a [i64]),
    NullableInt32(&'a Int32Array, &'a Int32Array),
    Other(&'a Column, &'a Column),
}

impl<'a> KeyComparer<'a> {
    pub fn new(a: &'a [Column], b: &'a [Column]) -> Self {
        let pair = |(a, b): (&'a Column, &'a Column)| match (a, b, a.null_count() + b.null_count())
        {
            (Column::Int32(a), Column::Int32(b), 0) => ColumnPair::Int32(a.values(), b.values()),
            (Column::Int64(a), Column::Int64(b), 0) => ColumnPair::Int64(a.values(), b.values()),
            (Column::Int32(a), Column::Int32(b), _) => ColumnPair::NullableInt32(a, b),
            _ => ColumnPair::Other(a, b),
        };
        KeyComparer(a.iter().zip(b).map(pair).collect())
    }

    #[inline]
    pub fn compare(&self, a_row: usize, b_row: usize) -> Ordering {
        for pair in &self.0 {
            let ordering = match pair {
                ColumnPair::Int32(a, b) => a[a_row].cmp(&b[b_row]),
                ColumnPair::Int64(a, b) => a[a_row].cmp(&b[b_row]),
                ColumnPair::NullableInt32(a, b) => present(a, a_row).cmp(&present(b, b_row)),
                ColumnPair::Other(a, b) => compare_rows(a, a_row, b, b_row),
            };
            if ordering.is_ne() {
                return ordering;
            }
        }
        Ordering::Equal
    }
}

#[inline]
fn present(array: &Int32Array, row: usize) -> Option<i32> {
    array.is_valid(row).then(|| array.values()[row])
}
