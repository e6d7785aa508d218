//! Row sizes on paper: what a row would take in Teradata's packed row format.
//!
//! Blocks, spools and messages are all measured in these bytes, never in real memory.

use arrow_array::StringViewArray;
use serde::{Deserialize, Serialize};

use super::{Batch, Column, DataType, Number, Value};

/// The row header of 12 bytes, and the row's entry in its block's reference array.
const ROW_OVERHEAD_BYTES: u32 = 14;
/// The header's own presence byte has seven bits to spare.
const FREE_PRESENCE_BITS: u32 = 7;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnLayout {
    pub ty: DataType,
    pub nullable: bool,
    /// The COMPRESS values, which take no space in a row; nor then does NULL. An empty list is a
    /// bare COMPRESS.
    pub compress: Option<Vec<Value>>,
}

impl ColumnLayout {
    pub fn new(ty: DataType, nullable: bool) -> ColumnLayout {
        ColumnLayout { ty, nullable, compress: None }
    }

    pub(crate) fn presence_bits(&self) -> u32 {
        let listed = self.compress.iter().flatten().filter(|value| !value.is_null()).count() as u32;
        u32::from(self.nullable) + (u32::BITS - listed.leading_zeros())
    }

    fn fixed_bytes(&self) -> Option<u32> {
        self.ty.fixed_bytes().filter(|_| self.compress.is_none())
    }

    /// Adds each row's bytes for this column to `sizes`.
    fn add_sizes(&self, column: &Column, sizes: &mut [u32]) {
        if self.compress.is_none() && column.null_count() == 0 {
            return self.add_stored_sizes(column, sizes);
        }
        let mut stored = vec![0; sizes.len()];
        self.add_stored_sizes(column, &mut stored);
        if let (None, Some(nulls)) = (&self.compress, column.nulls()) {
            (!nulls.inner()).set_indices().for_each(|row| stored[row] = 0);
            return sizes.iter_mut().zip(stored).for_each(|(size, stored)| *size += stored);
        }
        let listed = self.compress.as_deref().unwrap_or_default();
        for (row, (size, stored)) in sizes.iter_mut().zip(stored).enumerate() {
            if !column.is_null(row)
                && (listed.is_empty() || listed.binary_search(&column.value(row)).is_err())
            {
                *size += stored;
            }
        }
    }

    fn add_stored_sizes(&self, column: &Column, sizes: &mut [u32]) {
        fn add(sizes: &mut [u32], more: impl Iterator<Item = u32>) {
            sizes.iter_mut().zip(more).for_each(|(size, more)| *size += more);
        }
        let width = self.ty.charset().map_or(1, super::Charset::bytes_per_character);
        let characters =
            |text: &str| (if text.is_ascii() { text.len() } else { text.chars().count() }) as u32;
        match (self.ty.fixed_bytes(), column) {
            (Some(bytes), _) => add(sizes, std::iter::repeat(bytes)),
            (_, Column::Text(array)) if is_ascii(array) => {
                add(sizes, array.lengths().map(|n| n * width))
            }
            (_, Column::Dict(dict)) if sizes.len() > dict.values().views().len() => {
                let per_value: Vec<u32> = dict.values().iter().flatten().map(characters).collect();
                add(sizes, dict.codes().iter().map(|&code| per_value[usize::from(code)] * width));
            }
            (_, Column::Text(_) | Column::Dict(_)) => {
                add(sizes, (0..column.len()).map(|row| characters(column.text(row)) * width));
            }
            (_, Column::Bytes(array)) if self.ty.is_number() => {
                add(sizes, array.bytes_iter().map(|bytes| number_bytes(Number::decode(bytes))));
            }
            (_, Column::Bytes(array)) => add(sizes, array.lengths()),
            _ => {}
        }
    }
}

/// Whether every string is ASCII, so that its length in bytes is its length in characters.
pub(crate) fn is_ascii(array: &StringViewArray) -> bool {
    // The top bit of each of the twelve bytes that a short string keeps in its view.
    const HIGH_BITS: u128 = 0x8080_8080_8080_8080_8080_8080_0000_0000;
    // Reading the buffers through is quicker than finding each string in them, up to this size.
    const BYTES_PER_ROW: usize = 128;
    let (views, buffers) = (array.views(), array.data_buffers());
    let inline = |&view: &u128| if super::key::is_inline(view) { view } else { 0 };
    if views.iter().map(inline).fold(0, |all, view| all | view) & HIGH_BITS != 0 {
        return false;
    }
    let are_small = buffers.len() <= views.len()
        && buffers.iter().map(|bytes| bytes.len()).sum::<usize>() <= BYTES_PER_ROW * views.len();
    (are_small && buffers.iter().all(|bytes| bytes.is_ascii()))
        || (views.iter().enumerate())
            .all(|(row, &view)| super::key::is_inline(view) || array.value(row).is_ascii())
}

/// A NUMBER is an exponent byte and the bytes of its significant digits; zero takes none.
fn number_bytes(number: Number) -> u32 {
    match number.digits().unsigned_abs() {
        0 => 0,
        digits => 1 + (i128::BITS + 1 - digits.leading_zeros()).div_ceil(8),
    }
}

/// Sizes the rows of batches whose leading columns are those of the layout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowLayout {
    /// The bytes of every row, before padding.
    base_bytes: u32,
    /// The columns whose size depends on their value, by position.
    varying: Vec<(usize, ColumnLayout)>,
}

impl RowLayout {
    /// `extra_header_bytes` is for a partition number, or an index row's base row id.
    pub fn new(
        columns: impl IntoIterator<Item = ColumnLayout>,
        extra_header_bytes: u32,
    ) -> RowLayout {
        let mut base_bytes = ROW_OVERHEAD_BYTES + extra_header_bytes;
        let (mut presence_bits, mut offsets) = (0, 0);
        let mut varying = Vec::new();
        for (position, mut column) in columns.into_iter().enumerate() {
            presence_bits += column.presence_bits();
            offsets += u32::from(column.ty.fixed_bytes().is_none());
            if let Some(bytes) = column.fixed_bytes() {
                base_bytes = base_bytes.saturating_add(bytes);
            } else {
                column.compress.iter_mut().for_each(|values| values.sort());
                varying.push((position, column));
            }
        }
        let offset_bytes = if offsets > 0 { 2 * (offsets + 1) } else { 0 };
        let presence_bytes = presence_bits.saturating_sub(FREE_PRESENCE_BITS).div_ceil(8);
        RowLayout { base_bytes: base_bytes.saturating_add(offset_bytes + presence_bytes), varying }
    }

    /// The layout of a spool or message row: nullable columns, with no compression.
    pub fn of_types(types: impl IntoIterator<Item = DataType>) -> RowLayout {
        RowLayout::new(types.into_iter().map(|ty| ColumnLayout::new(ty, true)), 0)
    }

    /// The size of every row, if all are alike.
    pub fn fixed_size(&self) -> Option<u32> {
        self.varying.is_empty().then(|| self.size_with(0))
    }

    /// The size of a row whose variable-length and compressed columns take `varying_bytes` in all.
    pub fn size_with(&self, varying_bytes: u32) -> u32 {
        padded(self.base_bytes.saturating_add(varying_bytes))
    }

    /// What each row's variable-length and compressed columns take.
    pub fn varying_bytes(&self, batch: &Batch) -> Vec<u32> {
        let mut sizes = vec![0; batch.rows];
        for (position, layout) in &self.varying {
            layout.add_sizes(&batch.columns[*position], &mut sizes);
        }
        sizes
    }

    pub fn row_sizes(&self, batch: &Batch) -> Vec<u32> {
        let mut sizes = self.varying_bytes(batch);
        sizes.iter_mut().for_each(|size| *size = self.size_with(*size));
        sizes
    }

    pub fn total_bytes(&self, batch: &Batch) -> u64 {
        match self.fixed_size() {
            Some(size) => u64::from(size) * batch.rows as u64,
            None => self.row_sizes(batch).into_iter().map(u64::from).sum(),
        }
    }
}

/// Rows are of even length.
fn padded(bytes: u32) -> u32 {
    bytes.saturating_add(1) & !1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Charset;

    #[test]
    fn fixed_rows() {
        assert_eq!(
            RowLayout::of_types([DataType::Integer, DataType::char(5)]).fixed_size(),
            Some(14 + 4 + 5 + 1)
        );
        // The eighth nullable column needs a presence byte, and the row then a byte of padding.
        assert_eq!(RowLayout::of_types([DataType::Integer; 7]).fixed_size(), Some(14 + 28));
        assert_eq!(RowLayout::of_types([DataType::Integer; 8]).fixed_size(), Some(14 + 32 + 2));
    }

    #[test]
    fn varying_and_compressed_rows() {
        let text = ColumnLayout::new(DataType::varchar(9).with_charset(Charset::Unicode), true);
        let number =
            ColumnLayout { ty: DataType::BigInt, nullable: true, compress: Some(vec![0.into()]) };
        let rows = [
            vec!["né".into(), 1.into()],
            vec![Value::Null, 0.into()],
            vec!["a".into(), Value::Null],
        ];
        let sizes = RowLayout::new([text, number], 0).row_sizes(&Batch::from_rows(2, &rows));
        assert_eq!(sizes, [14 + 4 + 4 + 8, 14 + 4, 14 + 4 + 2]);
    }
}
