//! Picks each row's number from one of two columns, without gathering the rows of either.

use arrow_array::{Int32Array, Int64Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::Column;

/// `then` at the `taken` rows, and `otherwise` elsewhere. `None` unless both are integers of at
/// most 64 bits, or NULL.
pub fn choose(taken: &BooleanBuffer, then: &Column, otherwise: &Column) -> Option<Column> {
    let rows = taken.len();
    let nulls = (then.null_count() + otherwise.null_count() > 0).then(|| {
        NullBuffer::new(&(taken & &present(then, rows)) | &(&!taken & &present(otherwise, rows)))
    });
    Some(match (then, otherwise) {
        (Column::Int32(array), Column::Null(_)) | (Column::Null(_), Column::Int32(array))
            if array.values().len() == rows =>
        {
            Column::Int32(Int32Array::new(array.values().clone(), nulls))
        }
        (Column::Int64(array), Column::Null(_)) | (Column::Null(_), Column::Int64(array))
            if array.values().len() == rows =>
        {
            Column::Int64(Int64Array::new(array.values().clone(), nulls))
        }
        _ => {
            let (then, otherwise) = (then.to_i64s()?, otherwise.to_i64s()?);
            let mut values = match otherwise[..] {
                [constant] => vec![constant; rows],
                _ => otherwise.into_owned(),
            };
            match then[..] {
                [constant] => taken.set_indices().for_each(|row| values[row] = constant),
                _ => taken.set_indices().for_each(|row| values[row] = then[row]),
            }
            Column::from_i64s(values, nulls)
        }
    })
}

fn present(column: &Column, rows: usize) -> BooleanBuffer {
    match column.nulls() {
        None => BooleanBuffer::new_set(rows),
        Some(nulls) if nulls.len() == rows => nulls.into_inner(),
        Some(_) => BooleanBuffer::new_unset(rows),
    }
}
