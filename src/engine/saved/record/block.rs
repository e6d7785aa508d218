//! A data block's rows, a column at a time.

use amp::arrow::{BinaryViewArray, NullBuffer};
use amp::storage::RowId;
use amp::{Batch, Column, RowHash};
use bincode::{Decode, Encode};

#[derive(Encode, Decode)]
pub struct BlockRecord {
    /// Partition, row hash and uniqueness value.
    ids: Vec<(u64, u32, u32)>,
    columns: Vec<ColumnRecord>,
}

#[derive(Encode, Decode)]
struct ColumnRecord {
    /// The rows that are NULL. What `values` has for them means nothing.
    nulls: Vec<u32>,
    values: Values,
}

#[derive(Encode, Decode)]
enum Values {
    /// Every row is NULL.
    None,
    Bool(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int128(Vec<i128>),
    Float(Vec<f64>),
    /// Each value's length in bytes, and the values end to end.
    Text(Vec<u32>, String),
    Bytes(Vec<u32>, Vec<u8>),
}

impl BlockRecord {
    pub fn of(ids: &[RowId], rows: &Batch) -> Self {
        let ids = ids.iter().map(|id| (id.partition, id.hash.0, id.uniqueness)).collect();
        Self { ids, columns: rows.columns.iter().map(ColumnRecord::of).collect() }
    }

    /// `None` unless each column has a value for every row.
    pub fn into_rows(self) -> Option<(Vec<RowId>, Batch)> {
        let rows = self.ids.len();
        let columns = self.columns.into_iter().map(|column| column.into_column(rows));
        let batch = Batch::new(columns.collect::<Option<_>>()?, rows);
        let id =
            |(partition, hash, uniqueness)| RowId { partition, hash: RowHash(hash), uniqueness };
        Some((self.ids.into_iter().map(id).collect(), batch))
    }
}

impl ColumnRecord {
    fn of(column: &Column) -> Self {
        let values = match column {
            _ if column.null_count() == column.len() => {
                return Self { nulls: Vec::new(), values: Values::None };
            }
            Column::Null(_) => Values::None,
            Column::Bool(array) => Values::Bool(array.values().iter().collect()),
            Column::Int32(array) => Values::Int32(array.values().to_vec()),
            Column::Int64(array) => Values::Int64(array.values().to_vec()),
            Column::Int128(array) => Values::Int128(array.values().to_vec()),
            Column::Float(array) => Values::Float(array.values().to_vec()),
            Column::Text(_) | Column::Dict(_) => {
                let text = |row: usize| if column.is_null(row) { "" } else { column.text(row) };
                let texts = (0..column.len()).map(text);
                Values::Text(texts.clone().map(|text| text.len() as u32).collect(), texts.collect())
            }
            Column::Bytes(array) => {
                let strings = || array.iter().map(Option::unwrap_or_default);
                let lengths = strings().map(|bytes| bytes.len() as u32).collect();
                Values::Bytes(lengths, strings().flatten().copied().collect())
            }
        };
        let nulls = column.nulls().map(|valid| (!valid.inner()).set_indices_u32().collect());
        Self { nulls: nulls.unwrap_or_default(), values }
    }

    fn into_column(self, rows: usize) -> Option<Column> {
        let mut is_valid = vec![true; rows];
        for &row in &self.nulls {
            *is_valid.get_mut(row as usize)? = false;
        }
        let nulls = (!self.nulls.is_empty()).then(|| NullBuffer::from(&is_valid[..]));
        Some(match self.values {
            Values::None => Column::Null(rows),
            Values::Bool(values) if values.len() == rows => Column::from_bits(values.into(), nulls),
            Values::Int32(values) if values.len() == rows => Column::from_i32s(values, nulls),
            Values::Int64(values) if values.len() == rows => Column::from_i64s(values, nulls),
            Values::Int128(values) if values.len() == rows => Column::from_i128s(values, nulls),
            Values::Float(values) if values.len() == rows => Column::from_f64s(values, nulls),
            Values::Text(lengths, all) if lengths.len() == rows => {
                Column::from_texts(cut(&lengths, &is_valid, |range| all.get(range))?)
            }
            Values::Bytes(lengths, all) if lengths.len() == rows => {
                Column::Bytes(BinaryViewArray::from(cut(&lengths, &is_valid, |range| {
                    all.get(range)
                })?))
            }
            _ => return None,
        })
    }
}

/// The values that lie end to end, or `None` if one is not there.
fn cut<T>(
    lengths: &[u32],
    is_valid: &[bool],
    get: impl Fn(std::ops::Range<usize>) -> Option<T>,
) -> Option<Vec<Option<T>>> {
    let mut end = 0;
    let value = |(&length, &is_valid): (&u32, &bool)| {
        let start = end;
        end += length as usize;
        Some(Some(get(start..end)?).filter(|_| is_valid))
    };
    lengths.iter().zip(is_valid).map(value).collect()
}
