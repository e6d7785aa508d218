//! Comparisons and IN lists.

use std::cmp::Ordering;

use arrow_array::builder::make_view;
use arrow_array::{Array, StringViewArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::columns::{any_null, broadcast};
use crate::key::{compare_rows, compare_texts, comparison_key, is_inline};
use crate::types::{test_each, test_pairs};
use crate::{Column, CompareOp, DataType, ValueSet, with_exact};

/// Up to this many constants, a pass for each beats a search for each row.
const SHORT_LIST: usize = 8;

/// `ty` is the type under which the operands compare.
pub fn compare(op: CompareOp, left: &Column, right: &Column, ty: DataType) -> Column {
    if left.len() < right.len() {
        return compare(op.flipped(), right, left, ty);
    }
    let rows = left.len();
    let nulls = any_null([left, right], rows);
    let (left, right) = (comparison_key(left, ty), comparison_key(right, ty));
    let bits = match (&left, &right) {
        (Column::Null(_), _) | (_, Column::Null(_)) => BooleanBuffer::new_unset(rows),
        _ if right.len() == 1 => against_constant(op, &left, &right),
        _ => against_column(op, &left, &right),
    };
    match nulls {
        Some(nulls) if op.is_null_safe() => {
            let right = broadcast(right, rows);
            let holds = |row: usize| match nulls.is_valid(row) {
                true => bits.value(row),
                false => {
                    (left.is_null(row) == right.is_null(row))
                        == (op == CompareOp::IsNotDistinctFrom)
                }
            };
            Column::from_bits(BooleanBuffer::collect_bool(rows, holds), None)
        }
        _ => Column::from_bits(bits, nulls),
    }
}

impl CompareOp {
    /// Whether the operator holds between two values that are so ordered.
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            CompareOp::Eq | CompareOp::IsNotDistinctFrom => ordering.is_eq(),
            CompareOp::NotEq | CompareOp::IsDistinctFrom => ordering.is_ne(),
            CompareOp::Lt => ordering.is_lt(),
            CompareOp::LtEq => ordering.is_le(),
            CompareOp::Gt => ordering.is_gt(),
            CompareOp::GtEq => ordering.is_ge(),
        }
    }
}

/// Runs `$run` with `$test` bound to the operator's own function, so each gets its own loop.
macro_rules! with_test {
    ($op:expr, $test:ident => $run:expr) => {
        with_test!(
            $op, $test, $run,
            (Eq | IsNotDistinctFrom, PartialEq::eq), (NotEq | IsDistinctFrom, PartialEq::ne),
            (Lt, PartialOrd::lt), (LtEq, PartialOrd::le),
            (Gt, PartialOrd::gt), (GtEq, PartialOrd::ge)
        )
    };
    ($op:expr, $test:ident, $run:expr, $(($($variant:ident)|+, $function:path)),*) => {
        match $op {
            $($(CompareOp::$variant)|+ => {
                let $test = $function;
                $run
            })*
        }
    };
}

fn each_against<T: Copy + PartialOrd>(op: CompareOp, values: &[T], constant: T) -> BooleanBuffer {
    with_test!(op, test => test_each(values, |value| test(&value, &constant)))
}

fn pairwise<T: Copy + PartialOrd>(op: CompareOp, left: &[T], right: &[T]) -> BooleanBuffer {
    with_test!(op, test => test_pairs(left, right, |a, b| test(&a, &b)))
}

fn exact_against<T: Copy + PartialOrd + TryFrom<i128>>(
    op: CompareOp,
    values: &[T],
    constant: i128,
) -> BooleanBuffer {
    match T::try_from(constant) {
        Ok(constant) => each_against(op, values, constant),
        // The constant is beyond every value of this width, so zero stands for them all.
        Err(_) if op.holds(0.cmp(&constant)) => BooleanBuffer::new_set(values.len()),
        Err(_) => BooleanBuffer::new_unset(values.len()),
    }
}

fn against_constant(op: CompareOp, column: &Column, constant: &Column) -> BooleanBuffer {
    let is_equality = op.holds(Ordering::Less) == op.holds(Ordering::Greater);
    match (column, constant) {
        (Column::Float(values), Column::Float(constant)) => {
            each_against(op, values.values(), constant.value(0))
        }
        (Column::Text(texts), _) if is_equality => {
            let equal = text_equals(texts, constant.text(0));
            if op.holds(Ordering::Equal) { equal } else { !&equal }
        }
        _ => with_exact!(column, values => exact_against(op, values, constant.int(0)), _ => {
            let holds = |row| op.holds(compare_rows(column, row, constant, 0));
            BooleanBuffer::collect_bool(column.len(), holds)
        }),
    }
}

fn text_equals(texts: &StringViewArray, constant: &str) -> BooleanBuffer {
    let wanted = make_view(constant.as_bytes(), 0, 0);
    let views = texts.views();
    if is_inline(wanted) {
        return test_each(views, |view| view == wanted);
    }
    // The low half of a view is the length and the first four bytes.
    BooleanBuffer::collect_bool(texts.len(), |row| {
        views[row] as u64 == wanted as u64 && texts.value(row) == constant
    })
}

fn against_column(op: CompareOp, left: &Column, right: &Column) -> BooleanBuffer {
    match (left, right) {
        (Column::Int32(left), Column::Int32(right)) => pairwise(op, left.values(), right.values()),
        (Column::Float(left), Column::Float(right)) => pairwise(op, left.values(), right.values()),
        _ => match (left.to_i64s(), right.to_i64s()) {
            (Some(left), Some(right)) => pairwise(op, &left, &right),
            _ => BooleanBuffer::collect_bool(left.len(), |row| {
                op.holds(compare_rows(left, row, right, row))
            }),
        },
    }
}

pub fn in_list(column: &Column, set: &ValueSet) -> Column {
    let column = comparison_key(column, set.ty());
    let (rows, keys) = (column.len(), set.keys());
    let found = match &column {
        Column::Null(_) => return column,
        _ if keys.len() <= SHORT_LIST && rows > SHORT_LIST => {
            keys.iter().fold(BooleanBuffer::new_unset(rows), |found, key| {
                &found | &against_constant(CompareOp::Eq, &column, &Column::repeat(key, 1))
            })
        }
        Column::Text(texts) => BooleanBuffer::collect_bool(rows, |row| {
            keys.binary_search_by(|key| {
                compare_texts(key.as_text().unwrap_or_default(), texts.value(row))
            })
            .is_ok()
        }),
        _ => {
            BooleanBuffer::collect_bool(rows, |row| keys.binary_search(&column.value(row)).is_ok())
        }
    };
    let misses = set.has_null().then(|| NullBuffer::new(found.clone()));
    Column::from_bits(found, NullBuffer::union(column.nulls().as_ref(), misses.as_ref()))
}
