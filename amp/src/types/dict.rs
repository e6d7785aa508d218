//! Dictionary-encoded text: one byte a row, so that work on text is done once per distinct value.

use std::sync::Arc;

use arrow_array::{Array, StringViewArray};
use arrow_buffer::{NullBuffer, ScalarBuffer};

use super::Column;
use super::column::text_builder;
use super::gather::concat_nulls;

const MAX_VALUES: usize = 256;
const SLOTS: usize = 4 * MAX_VALUES;
/// A dictionary pays only if its values repeat.
const MIN_ROWS_PER_VALUE: usize = 4;

/// The values are distinct, ascending, not NULL and at least one, though no row need use them.
/// Every code is in range, under a NULL too.
#[derive(Clone, Debug)]
pub struct DictColumn {
    codes: ScalarBuffer<u8>,
    nulls: Option<NullBuffer>,
    values: Arc<StringViewArray>,
}

impl DictColumn {
    pub fn codes(&self) -> &ScalarBuffer<u8> {
        &self.codes
    }

    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.nulls.as_ref()
    }

    pub fn values(&self) -> &StringViewArray {
        &self.values
    }

    #[inline]
    pub fn text(&self, row: usize) -> &str {
        self.values.value(self.codes[row].into())
    }

    /// Whether the two columns' codes mean the same.
    pub fn shares_values(&self, other: &DictColumn) -> bool {
        Arc::ptr_eq(&self.values, &other.values)
            || self.values.bytes_iter().eq(other.values.bytes_iter())
    }

    /// Gives each row the entry of `per_value` that stands for its value. NULL rows stay NULL.
    pub fn expand(&self, per_value: &Column) -> Column {
        if let (Column::Bool(flags), 0) = (per_value, per_value.null_count()) {
            let mut table = [false; MAX_VALUES];
            table.iter_mut().zip(flags.values()).for_each(|(slot, flag)| *slot = flag);
            let bits = super::test_each(&self.codes, |code| table[usize::from(code)]);
            return Column::from_bits(bits, self.nulls.clone());
        }
        let mut rows: Vec<u32> = self.codes.iter().map(|&code| code.into()).collect();
        let Some(nulls) = &self.nulls else { return per_value.take(&rows) };
        (!nulls.inner()).set_indices().for_each(|row| rows[row] = super::NO_ROW);
        per_value.take_or_null(&rows)
    }

    /// As [`expand`](Self::expand), but text stays encoded.
    pub fn map_values(&self, per_value: &Column) -> Column {
        match per_value {
            Column::Text(texts) if texts.null_count() == 0 => {
                let texts: Vec<&str> = texts.iter().flatten().collect();
                Column::Dict(Self::from_unsorted(&texts, self.codes.clone(), self.nulls.clone()))
            }
            _ => self.expand(per_value),
        }
    }

    pub(super) fn with_codes(
        &self,
        codes: ScalarBuffer<u8>,
        nulls: Option<NullBuffer>,
    ) -> DictColumn {
        DictColumn { codes, nulls, values: self.values.clone() }
    }

    /// `None` if the text has too many distinct values.
    pub(super) fn encode<'a>(
        rows: impl ExactSizeIterator<Item = Option<&'a str>>,
        nulls: Option<NullBuffer>,
    ) -> Option<DictColumn> {
        let limit = MAX_VALUES.min(rows.len() / MIN_ROWS_PER_VALUE);
        Self::encode_within(rows, nulls, limit)
    }

    /// For text whose rows a join will repeat, so that its values need not repeat yet.
    pub(super) fn for_repeating(array: &StringViewArray) -> Option<DictColumn> {
        Self::encode_within(array.iter(), array.nulls().cloned(), MAX_VALUES.min(array.len()))
    }

    fn encode_within<'a>(
        rows: impl ExactSizeIterator<Item = Option<&'a str>>,
        nulls: Option<NullBuffer>,
        limit: usize,
    ) -> Option<DictColumn> {
        let mut coder = (limit > 0).then(|| Coder::new(limit))?;
        let mut codes = vec![0; rows.len()];
        for (code, text) in codes.iter_mut().zip(rows) {
            if let Some(text) = text {
                *code = coder.code(text)?;
            }
        }
        (!coder.texts.is_empty()).then(|| Self::from_unsorted(&coder.texts, codes.into(), nulls))
    }

    /// `None` unless all parts are dictionaries, with few enough values between them.
    pub(super) fn concat(parts: &[&Column]) -> Option<DictColumn> {
        let each =
            parts.iter().map(|part| if let Column::Dict(dict) = part { Some(dict) } else { None });
        let dicts: Vec<&DictColumn> = each.collect::<Option<_>>()?;
        let first = dicts.first()?;
        let rows = dicts.iter().map(|dict| dict.codes.len()).sum();
        let mut codes = Vec::with_capacity(rows);
        if dicts.iter().all(|dict| dict.shares_values(first)) {
            dicts.iter().for_each(|dict| codes.extend_from_slice(&dict.codes));
            return Some(first.with_codes(codes.into(), concat_nulls(parts)));
        }
        if dicts.iter().map(|dict| dict.values.len()).sum::<usize>() > rows {
            return None;
        }
        let mut coder = Coder::new(MAX_VALUES);
        for dict in dicts {
            let mut recoded = [0; MAX_VALUES];
            for (slot, text) in recoded.iter_mut().zip(dict.values.iter().flatten()) {
                *slot = coder.code(text)?;
            }
            codes.extend(dict.codes.iter().map(|&code| recoded[usize::from(code)]));
        }
        Some(Self::from_unsorted(&coder.texts, codes.into(), concat_nulls(parts)))
    }

    /// `codes` index `texts`, which may repeat and be in any order.
    fn from_unsorted(
        texts: &[&str],
        mut codes: ScalarBuffer<u8>,
        nulls: Option<NullBuffer>,
    ) -> DictColumn {
        let mut sorted = texts.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        if sorted != texts {
            let mut recoded = [0; MAX_VALUES];
            for (slot, text) in recoded.iter_mut().zip(texts) {
                *slot = sorted.partition_point(|other| other < text) as u8;
            }
            codes = codes.iter().map(|&code| recoded[usize::from(code)]).collect();
        }
        let mut values = text_builder(sorted.len());
        sorted.iter().for_each(|text| values.append_value(text));
        DictColumn { codes, nulls, values: Arc::new(values.finish()) }
    }
}

/// Numbers a few distinct texts in the order first seen.
struct Coder<'a> {
    texts: Vec<&'a str>,
    ends: Vec<Ends>,
    /// Open addressing. Each slot is a code plus 1, or 0 if it is free.
    slots: [u16; SLOTS],
    limit: usize,
}

impl<'a> Coder<'a> {
    fn new(limit: usize) -> Self {
        Self { texts: Vec::new(), ends: Vec::new(), slots: [0; SLOTS], limit }
    }

    /// `None` for a new text past the limit.
    #[inline]
    fn code(&mut self, text: &'a str) -> Option<u8> {
        let ends = Ends::of(text.as_bytes());
        let mut slot = ends.slot(text.as_bytes());
        while let Some(code) = usize::from(self.slots[slot]).checked_sub(1) {
            if self.ends[code] == ends && (ends.are_whole() || self.texts[code] == text) {
                return Some(code as u8);
            }
            slot = (slot + 1) % SLOTS;
        }
        let code = self.texts.len();
        (code < self.limit).then(|| {
            self.texts.push(text);
            self.ends.push(ends);
            self.slots[slot] = code as u16 + 1;
            code as u8
        })
    }
}

/// A text's length, and up to eight bytes from each end.
#[derive(Clone, Copy, PartialEq)]
struct Ends {
    length: usize,
    first: u64,
    last: u64,
}

impl Ends {
    #[inline]
    fn of(bytes: &[u8]) -> Self {
        let (first, last) = if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk())
        {
            (u64::from_le_bytes(*first), u64::from_le_bytes(*last))
        } else if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            (u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into())
        } else {
            (bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
        };
        Self { length: bytes.len(), first, last }
    }

    fn are_whole(self) -> bool {
        self.length <= 2 * size_of::<u64>()
    }

    #[inline]
    fn slot(self, bytes: &[u8]) -> usize {
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(32) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let mut hash = mix(mix(self.length as u64, self.first), self.last);
        if !self.are_whole() {
            let words = bytes.as_chunks().0.iter().skip(1);
            hash = words.map(|word| u64::from_le_bytes(*word)).fold(hash, mix);
        }
        (hash >> (u64::BITS - SLOTS.ilog2())) as usize
    }
}
