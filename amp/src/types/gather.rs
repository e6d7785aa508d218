//! Making a column from rows of others: slice, take, filter, concat and interleave.

use std::borrow::Borrow;

use arrow_array::GenericByteViewArray;
use arrow_array::builder::GenericByteViewBuilder;
use arrow_array::types::ByteViewType;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, NullBufferBuilder};

use super::bits::{kept_rows, take_bits};
use super::{Column, DictColumn, Int128Array};

/// The row number for which [`Column::take_or_null`] gives NULL.
pub const NO_ROW: u32 = u32::MAX;

/// A concatenation copies its strings rather than track a buffer for fewer rows than this.
const MIN_ROWS_PER_SHARED_BUFFER: usize = 16;
const MAX_BLOCK_BYTES: usize = 2 << 20;

impl Column {
    /// Shares the rows; copies nothing.
    pub fn slice(&self, start: usize, rows: usize) -> Column {
        match self {
            Column::Null(_) => Column::Null(rows),
            Column::Bool(array) => Column::Bool(array.slice(start, rows)),
            Column::Int32(array) => Column::Int32(array.slice(start, rows)),
            Column::Int64(array) => Column::Int64(array.slice(start, rows)),
            Column::Int128(array) => Column::Int128(array.slice(start, rows)),
            Column::Float(array) => Column::Float(array.slice(start, rows)),
            Column::Text(array) => Column::Text(array.slice(start, rows)),
            Column::Dict(dict) => {
                let nulls = dict.nulls().map(|nulls| nulls.slice(start, rows));
                Column::Dict(dict.with_codes(dict.codes().slice(start, rows), nulls))
            }
            Column::Bytes(array) => Column::Bytes(array.slice(start, rows)),
        }
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &[u32]) -> Column {
        if let Column::Null(_) = self {
            return Column::Null(rows.len());
        }
        self.take_with_nulls(
            rows,
            self.nulls().map(|nulls| NullBuffer::new(take_bits(nulls.inner(), rows))),
        )
    }

    /// As [`take`](Self::take), with NULL for each [`NO_ROW`].
    pub fn take_or_null(&self, rows: &[u32]) -> Column {
        if !rows.contains(&NO_ROW) {
            return self.take(rows);
        }
        if self.null_count() == self.len() {
            return Column::Null(rows.len());
        }
        let valid = |index: usize| rows[index] != NO_ROW && !self.is_null(rows[index] as usize);
        let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows.len(), valid));
        let present: Vec<u32> =
            rows.iter().map(|&row| if row == NO_ROW { 0 } else { row }).collect();
        self.take_with_nulls(&present, Some(nulls))
    }

    fn take_with_nulls(&self, rows: &[u32], nulls: Option<NullBuffer>) -> Column {
        match self {
            Column::Null(_) => Column::Null(rows.len()),
            Column::Bool(array) => Column::from_bits(take_bits(array.values(), rows), nulls),
            Column::Int32(array) => Column::from_i32s(take_slice(array.values(), rows), nulls),
            Column::Int64(array) => Column::from_i64s(take_slice(array.values(), rows), nulls),
            Column::Int128(array) => {
                Column::Int128(Int128Array::new(take_slice(array.values(), rows).into(), nulls))
            }
            Column::Float(array) => Column::from_f64s(take_slice(array.values(), rows), nulls),
            Column::Text(array) => Column::Text(take_views(array, rows, nulls)),
            Column::Dict(dict) => {
                Column::Dict(dict.with_codes(take_slice(dict.codes(), rows).into(), nulls))
            }
            Column::Bytes(array) => Column::Bytes(take_views(array, rows, nulls)),
        }
    }

    pub fn filter(&self, keep: &BooleanBuffer) -> Column {
        kept_rows(keep).map_or_else(|| self.clone(), |rows| self.take(&rows))
    }

    /// The parts' rows end to end, in the widest of their widths. The parts hold one kind of value.
    pub fn concat<P: Borrow<Column>>(parts: &[P]) -> Column {
        let parts: Vec<&Column> =
            parts.iter().map(Borrow::borrow).filter(|part| !part.is_empty()).collect();
        if let [only] = parts[..] {
            return only.clone();
        }
        let rows = parts.iter().map(|part| part.len()).sum();
        match parts.iter().max_by_key(|part| part.generality()) {
            None | Some(Column::Null(_)) => Column::Null(rows),
            Some(Column::Bool(_)) => {
                let mut bits = BooleanBufferBuilder::new(rows);
                parts.iter().for_each(|part| bits.append_buffer(&part.true_rows()));
                Column::from_bits(bits.finish(), concat_nulls(&parts))
            }
            Some(Column::Int32(_)) => {
                let values = concat_values(&parts, rows, |part, values| {
                    if let Column::Int32(array) = part {
                        values.extend_from_slice(array.values());
                    }
                });
                Column::from_i32s(values, concat_nulls(&parts))
            }
            Some(Column::Int64(_)) => {
                let values = concat_values(&parts, rows, |part, values| {
                    values.extend_from_slice(&part.to_i64s().unwrap_or_default());
                });
                Column::from_i64s(values, concat_nulls(&parts))
            }
            Some(Column::Int128(_)) => {
                let values = concat_values(&parts, rows, |part, all| {
                    all.extend_from_slice(&part.to_i128s())
                });
                Column::from_i128s(values, concat_nulls(&parts))
            }
            Some(Column::Float(_)) => {
                let values = concat_values(&parts, rows, |part, values| {
                    if let Column::Float(array) = part {
                        values.extend_from_slice(array.values());
                    }
                });
                Column::from_f64s(values, concat_nulls(&parts))
            }
            Some(Column::Text(_) | Column::Dict(_)) => match DictColumn::concat(&parts) {
                Some(dict) => Column::Dict(dict),
                None => Column::Text(concat_views(&parts, rows, |part| match part.plain() {
                    Column::Text(array) => Some(array),
                    _ => None,
                })),
            },
            Some(Column::Bytes(_)) => {
                Column::Bytes(concat_views(&parts, rows, |part| match part {
                    Column::Bytes(array) => Some(array.clone()),
                    _ => None,
                }))
            }
        }
    }

    /// For each `(part, row)`, that row of that part.
    pub fn interleave<P: Borrow<Column>>(parts: &[P], picks: &[(u32, u32)]) -> Column {
        let mut starts = Vec::with_capacity(parts.len());
        let mut total = 0;
        for part in parts {
            starts.push(total as u32);
            total += part.borrow().len();
        }
        if picks.len() < total / 32 {
            let pick =
                |&(part, row): &(u32, u32)| parts[part as usize].borrow().value(row as usize);
            return picks.iter().map(pick).collect();
        }
        let rows: Vec<u32> = picks.iter().map(|&(part, row)| starts[part as usize] + row).collect();
        Column::concat(parts).take(&rows)
    }

    /// Among columns of one kind, the greatest can hold the others' values.
    fn generality(&self) -> u8 {
        match self {
            Column::Null(_) => 0,
            Column::Int32(_) => 1,
            Column::Int64(_) => 2,
            _ => 3,
        }
    }
}

fn take_slice<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

/// The safe constructor would validate every string again. Arrow's own kernel does just this, but
/// optimizing its crate took a tenth of the whole build.
#[expect(unsafe_code)]
fn take_views<T: ByteViewType>(
    array: &GenericByteViewArray<T>,
    rows: &[u32],
    nulls: Option<NullBuffer>,
) -> GenericByteViewArray<T> {
    debug_assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == rows.len()));
    let (views, buffers) = (take_slice(array.views(), rows), array.data_buffers().clone());
    // SAFETY: each view is one of a valid array over the same buffers, and each has a null bit.
    unsafe { GenericByteViewArray::new_unchecked(views.into(), buffers, nulls) }
}

/// A part for which `append` adds nothing is all NULL.
fn concat_values<T: Copy + Default>(
    parts: &[&Column],
    rows: usize,
    append: impl Fn(&Column, &mut Vec<T>),
) -> Vec<T> {
    let mut values = Vec::with_capacity(rows);
    for part in parts {
        let end = values.len() + part.len();
        append(part, &mut values);
        debug_assert!(
            values.len() == end || part.null_count() == part.len(),
            "mixed kinds of column"
        );
        values.resize(end, T::default());
    }
    values
}

pub(super) fn concat_nulls(parts: &[&Column]) -> Option<NullBuffer> {
    let mut all = NullBufferBuilder::new(0);
    for part in parts {
        match part.nulls() {
            Some(nulls) => all.append_buffer(&nulls),
            None => all.append_n_non_nulls(part.len()),
        }
    }
    all.finish()
}

fn concat_views<T: ByteViewType>(
    parts: &[&Column],
    rows: usize,
    views_of: impl Fn(&Column) -> Option<GenericByteViewArray<T>>,
) -> GenericByteViewArray<T> {
    let arrays: Vec<_> = parts.iter().map(|part| views_of(part)).collect();
    let present = || arrays.iter().flatten();
    // All parts are shared or all are copied, since a builder starts a block after each shared one.
    let buffers: usize = present().map(|array| array.data_buffers().len()).sum();
    let shares_buffers = buffers * MIN_ROWS_PER_SHARED_BUFFER <= rows;
    let mut builder = GenericByteViewBuilder::<T>::with_capacity(rows);
    if !shares_buffers {
        let bytes: usize = present().map(GenericByteViewArray::total_buffer_bytes_used).sum();
        builder = builder.with_fixed_block_size(bytes.clamp(1, MAX_BLOCK_BYTES) as u32);
    }
    for (part, array) in parts.iter().zip(&arrays) {
        match array {
            Some(array) if shares_buffers => builder.append_array(array),
            Some(array) => builder.extend(array),
            None => (0..part.len()).for_each(|_| builder.append_null()),
        }
    }
    builder.finish()
}

#[cfg(test)]
mod tests {
    use arrow_array::Array;

    use super::*;
    use crate::Value;

    /// Every kind of column, each with a NULL, in each width and encoding.
    fn families() -> Vec<Vec<Column>> {
        let column = |values: &[Value]| -> Column {
            values.iter().chain([&Value::Null]).cycle().take(40).cloned().collect()
        };
        let long = "longer than an inline view";
        let texts = column(&["b".into(), long.into()]);
        let small = column(&[1.into(), (-2).into()]);
        vec![
            vec![small.compact(), small, column(&[(1_i128 << 100).into()]), Column::Null(40)],
            vec![
                texts.compact(),
                column(&["c".into(), "a".into()]).compact(),
                texts,
                Column::Null(40),
            ],
            vec![column(&[true.into(), false.into()]), Column::Null(40)],
            vec![column(&[0.5.into()]), Column::Null(40)],
            vec![column(&[long.as_bytes().to_vec().into()]), Column::Null(40)],
        ]
    }

    #[test]
    fn gathering_keeps_values_across_widths_and_encodings() {
        for family in families() {
            for (a, b) in family.iter().flat_map(|a| family.iter().map(move |b| (a, b))) {
                let joined = Column::concat(&[a.slice(1, 39), b.clone()]);
                assert!(joined.values().eq(a.values().skip(1).chain(b.values())));
                assert_eq!(joined.compact(), joined);
                let mixed = Column::interleave(&[a, b], &[(1, 0), (0, 2), (0, 1)]);
                assert!(mixed.values().eq([b.value(0), a.value(2), a.value(1)]));
                assert!(a.take_or_null(&[1, NO_ROW, 2]).values().eq([
                    a.value(1),
                    Value::Null,
                    a.value(2)
                ]));
            }
        }
    }

    #[test]
    fn dictionaries_with_different_values_merge() {
        let texts = &families()[1];
        assert!(
            matches!(Column::concat(&texts[..2]), Column::Dict(dict) if dict.values().len() == 4)
        );
    }
}
