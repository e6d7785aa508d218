//! What all kernels do with their operands: repeat a single value, find the NULLs, and test rows.

use arrow_array::Array;
use arrow_buffer::NullBuffer;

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
