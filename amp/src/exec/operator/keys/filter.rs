//! Quick tests that turn away most of the keys that a table lacks.

use arrow_buffer::BooleanBuffer;

use crate::Column;
use crate::types::{kept_rows, test_each};

const HASH_BITS_PER_KEY: usize = 16;
/// A bit for each value of a range is kept if that is at most so many for each row.
const RANGE_BITS_PER_ROW: u64 = 256;
/// Fewer bits than this cost nothing to speak of, and more do not stay in cache.
const RANGE_BITS: (u64, u64) = (1 << 18, 1 << 24);
/// A test is tried on so many rows of a batch, to see whether it is worth running on all.
const SAMPLE_ROWS: usize = 64;

/// Two bits of one word for each hash, which is small enough to stay in cache.
pub struct HashFilter(Vec<u64>);

impl HashFilter {
    pub fn new(hashes: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut filter = Self(vec![0; (hashes.len() * HASH_BITS_PER_KEY / 64).next_power_of_two()]);
        for hash in hashes {
            let (index, bits) = filter.locate(hash);
            filter.0[index] |= bits;
        }
        filter
    }

    #[inline]
    fn locate(&self, hash: u64) -> (usize, u64) {
        ((hash >> 32) as usize & (self.0.len() - 1), 1 << (hash & 63) | 1 << (hash >> 6 & 63))
    }

    #[inline]
    pub fn may_hold(&self, hash: u64) -> bool {
        let (index, bits) = self.locate(hash);
        self.0[index] & bits == bits
    }
}

/// The values of one key column of 32-bit integers, as a bit for each number in their range.
pub struct ValueFilter {
    low: i32,
    span: u32,
    /// With one more bit, never set, for all that is out of range.
    bits: Vec<u64>,
}

impl ValueFilter {
    /// `None` for another kind of column, one with NULLs, or values that lie too far apart.
    pub fn new(key: &Column) -> Option<Self> {
        let values = key.to_i64s().filter(|_| key.null_count() == 0)?;
        let (low, high) = (*values.iter().min()?, *values.iter().max()?);
        let most = (RANGE_BITS_PER_ROW * values.len() as u64).clamp(RANGE_BITS.0, RANGE_BITS.1);
        let span = u32::try_from(high.abs_diff(low)).ok()?.checked_add(1)?;
        if u64::from(span) > most || i32::try_from(high).is_err() {
            return None;
        }
        let mut bits = vec![0_u64; span as usize / 64 + 1];
        for offset in values.iter().map(|value| (value - low) as usize) {
            bits[offset / 64] |= 1 << (offset % 64);
        }
        Some(Self { low: low.try_into().ok()?, span, bits })
    }

    #[inline(always)]
    fn offset(&self, value: i32) -> u32 {
        value.wrapping_sub(self.low) as u32
    }

    #[inline(always)]
    fn holds(&self, value: i32) -> bool {
        let offset = self.offset(value).min(self.span) as usize;
        self.bits[offset / 64] >> (offset % 64) & 1 != 0
    }

    /// The share of the rows that are likely to pass. `None` if it cannot test such a column.
    pub fn passing_share(&self, key: &Column) -> Option<f32> {
        let Column::Int32(array) = key else { return None };
        Some(share_passing(array.values(), |value| self.holds(value)))
    }

    /// The rows that have one of the values. `None` stands for all.
    pub fn rows_passing(&self, key: &Column) -> Option<Vec<u32>> {
        let Column::Int32(array) = key else { return None };
        let values: &[i32] = array.values();
        let present = |passing: BooleanBuffer| match key.nulls() {
            Some(nulls) => kept_rows(&(&passing & nulls.inner())),
            None => kept_rows(&passing),
        };
        // The range is tested on several values at once, and the bits on one at a time.
        let is_in_range = |value| self.offset(value) < self.span;
        if share_passing(values, is_in_range) > 0.3 {
            return present(test_each(values, |value| self.holds(value)));
        }
        let mut rows = present(test_each(values, is_in_range))
            .unwrap_or_else(|| (0..values.len() as u32).collect());
        let mut count = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            rows[count] = row;
            count += usize::from(self.holds(values[row as usize]));
        }
        rows.truncate(count);
        Some(rows)
    }
}

fn share_passing(values: &[i32], test: impl Fn(i32) -> bool) -> f32 {
    let sample = values.iter().step_by(values.len().div_ceil(SAMPLE_ROWS).max(1));
    let tried = sample.len().max(1);
    sample.filter(|&&value| test(value)).count() as f32 / tried as f32
}
