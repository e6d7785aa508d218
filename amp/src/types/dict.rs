//! Dictionary-encoded text: one byte a row, so that work on text is done once per distinct value.

use std::sync::Arc;

use ahash::AHashMap;
use arrow_array::{Array, StringViewArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};

use super::Column;
use super::column::text_builder;
use super::gather::concat_nulls;

const MAX_VALUES: usize = 256;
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
            let codes = &self.codes[..];
            let bits =
                BooleanBuffer::collect_bool(codes.len(), |row| table[usize::from(codes[row])]);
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
    pub(super) fn encode(array: &StringViewArray, nulls: Option<NullBuffer>) -> Option<DictColumn> {
        let limit = MAX_VALUES.min(array.len() / MIN_ROWS_PER_VALUE);
        let mut texts = Vec::new();
        let mut code_of_inline = AHashMap::new();
        let mut code_of_long = AHashMap::new();
        let mut codes = vec![0; array.len()];
        for (row, &view) in array.views().iter().enumerate().filter(|(row, _)| array.is_valid(*row))
        {
            let add = || {
                texts.push(array.value(row));
                (texts.len() - 1) as u8
            };
            codes[row] = match super::key::is_inline(view) {
                true => *code_of_inline.entry(view).or_insert_with(add),
                false => *code_of_long.entry(array.value(row)).or_insert_with(add),
            };
            if texts.len() > limit {
                return None;
            }
        }
        (!texts.is_empty()).then(|| Self::from_unsorted(&texts, codes.into(), nulls))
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
        let mut texts = Vec::new();
        let mut code_of = AHashMap::new();
        for dict in dicts {
            let mut recoded = [0; MAX_VALUES];
            for (slot, text) in recoded.iter_mut().zip(dict.values.iter().flatten()) {
                let code = *code_of.entry(text).or_insert_with(|| {
                    texts.push(text);
                    texts.len() - 1
                });
                *slot = u8::try_from(code).ok()?;
            }
            codes.extend(dict.codes.iter().map(|&code| recoded[usize::from(code)]));
        }
        Some(Self::from_unsorted(&texts, codes.into(), concat_nulls(parts)))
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
