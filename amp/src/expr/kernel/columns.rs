//! What all kernels do with their operands: repeat a single value, find the NULLs, and test rows.

use arrow_array::Array;
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

use crate::{Column, Result};

pub fn row_count(columns: &[Column]) -> usize {
    columns.iter().map(Column::len).max().unwrap_or(1)
}

pub fn broadcast(column: Column, rows: usize) -> Column {
    if column.len() == rows { column } else { Column::repeat(&column.value(0), rows) }
}

/// The rows at which any operand is NULL.
pub fn any_null<'a>(
    columns: impl IntoIterator<Item = &'a Column>,
    rows: usize,
) -> Option<NullBuffer> {
    columns.into_iter().filter_map(Column::nulls).fold(None, |all, nulls| {
        let nulls = if nulls.len() == rows { nulls } else { NullBuffer::new_null(rows) };
        NullBuffer::union(all.as_ref(), Some(&nulls))
    })
}

/// Runs a kernel on plain columns: once for each distinct value, where the only operand that
/// varies is a dictionary.
pub fn per_distinct(
    operands: &[Column],
    strict: bool,
    mut kernel: impl FnMut(&[Column]) -> Result<Column>,
) -> Result<Column> {
    if !operands.iter().any(|operand| matches!(operand, Column::Dict(_))) {
        return kernel(operands);
    }
    let mut varying = operands.iter().filter(|operand| operand.len() > 1);
    if let (Some(column @ Column::Dict(dict)), None) = (varying.next(), varying.next())
        && dict.values().len() < column.len()
        && (strict || column.null_count() == 0)
    {
        let values = Column::Text(dict.values().clone());
        let distinct =
            |operand: &Column| if operand.len() > 1 { values.clone() } else { operand.plain() };
        // A failure may come from a value that no row uses, so only the rows can settle it.
        if let Ok(results) = kernel(&operands.iter().map(distinct).collect::<Vec<_>>()) {
            return Ok(dict.map_values(&broadcast(results, values.len())));
        }
    }
    kernel(&operands.iter().map(Column::plain).collect::<Vec<_>>())
}

/// Tests each value. Flags go first to bytes, a loop that the compiler vectorizes, and then to
/// bits.
#[inline]
pub(super) fn test_each<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    test_pairs(values, values, |value, _| test(value))
}

#[inline]
pub(super) fn test_pairs<A: Copy, B: Copy>(
    left: &[A],
    right: &[B],
    test: impl Fn(A, B) -> bool,
) -> BooleanBuffer {
    const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;
    let word = |(left, right): (&[A], &[B])| {
        let mut flags = [0_u8; 64];
        for ((flag, &a), &b) in flags.iter_mut().zip(left).zip(right) {
            *flag = test(a, b).into();
        }
        let eights = flags.as_chunks::<8>().0;
        let byte = |index: usize| {
            (u64::from_le_bytes(eights[index]).wrapping_mul(GATHER_LOW_BITS) >> 56) as u8
        };
        u64::from_ne_bytes(std::array::from_fn(byte))
    };
    let words: Vec<u64> = left.chunks(64).zip(right.chunks(64)).map(word).collect();
    BooleanBuffer::new(Buffer::from_vec(words), 0, left.len())
}
