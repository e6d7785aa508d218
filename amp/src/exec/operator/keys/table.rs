//! Numbers distinct keys from 0, in the order first seen. Hash joins, groups and DISTINCT all use
//! it.
//!
//! NULL is a key like any other. No result depends on a hash value.

use super::codes::number_by_codes;
use super::filter::{HashFilter, ValueFilter};
use super::slots::HashSlots;
use super::words::{Interner, NULL, Word, encode_rows};
use crate::{Column, NO_ROW};

/// A key of one word indexes an array while its range has at most this many values for each key.
const DIRECT_SLOTS_PER_KEY: usize = 8;
/// Fewer keys than this are in the processor's nearest cache anyway.
const MIN_FILTERED_KEYS: usize = 16;
/// A filter that passes more of the rows than this saves less than it costs.
const MAX_FILTERED_SHARE: f32 = 0.6;
/// So many rows are hashed, and their slots fetched, before any of them is looked up.
const PREFETCHED_ROWS: usize = 256;

pub struct KeyTable {
    width: usize,
    len: usize,
    /// `width` words for each key.
    words: Vec<Word>,
    slots: Slots,
    interner: Interner,
    /// For the key columns that have one, with their positions.
    value_filters: Vec<(usize, ValueFilter)>,
}

enum Slots {
    Direct(DirectSlots),
    Hashed { ids: HashSlots, filter: Option<HashFilter> },
}

struct DirectSlots {
    base: Word,
    /// The id of each word from `base` on, or `NO_ROW`.
    ids: Vec<u32>,
    null_id: u32,
}

pub struct Numbered {
    /// The id of each row's key.
    pub ids: Vec<u32>,
    /// The rows that brought a new key, in the order of their ids.
    pub first_rows: Vec<u32>,
}

/// The rows whose keys were found, ascending, and the id of each one's key.
#[derive(Default)]
pub struct Found {
    pub rows: Vec<u32>,
    pub ids: Vec<u32>,
}

impl Found {
    #[inline]
    pub fn push(&mut self, row: u32, id: u32) {
        self.rows.push(row);
        self.ids.push(id);
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> + '_ {
        self.rows.iter().copied().zip(self.ids.iter().copied())
    }

    pub fn retain(&mut self, keep: impl Fn(u32, u32) -> bool) {
        let mut count = 0;
        for at in 0..self.rows.len() {
            let (row, id) = (self.rows[at], self.ids[at]);
            (self.rows[count], self.ids[count]) = (row, id);
            count += usize::from(keep(row, id));
        }
        self.rows.truncate(count);
        self.ids.truncate(count);
    }

    /// `ids` has `NO_ROW` for each of the rows that was not found.
    fn among(rows: Option<Vec<u32>>, ids: Vec<u32>) -> Self {
        let has_misses = ids.contains(&NO_ROW);
        let mut found = Self { rows: rows.unwrap_or_else(|| (0..ids.len() as u32).collect()), ids };
        if has_misses {
            found.retain(|_, id| id != NO_ROW);
        }
        found
    }
}

impl KeyTable {
    /// With no columns, all rows have one key.
    pub fn new(width: usize) -> Self {
        let slots = match width {
            1 => Slots::Direct(DirectSlots { base: 0, ids: Vec::new(), null_id: NO_ROW }),
            _ => Slots::Hashed { ids: HashSlots::default(), filter: None },
        };
        let (words, interner, value_filters) = Default::default();
        KeyTable { width, len: 0, words, slots, interner, value_filters }
    }

    /// A table for many calls of [`find`](Self::find), and the id of each row's key.
    pub fn build(keys: &[Column], rows: usize) -> (Self, Vec<u32>) {
        let mut table = KeyTable::new(keys.len());
        let numbered = table.insert_words(keys, rows, rows);
        let value_filter = |(at, key)| Some((at, ValueFilter::new(key)?));
        table.value_filters = keys.iter().enumerate().filter_map(value_filter).collect();
        let is_filtered_exactly = keys.len() == 1 && table.value_filters.len() == 1;
        if let Slots::Hashed { filter, .. } = &mut table.slots
            && table.len >= MIN_FILTERED_KEYS
            && !is_filtered_exactly
        {
            *filter = Some(HashFilter::new(table.words.chunks_exact(table.width).map(hash)));
        }
        (table, numbered.ids)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn insert(&mut self, keys: &[Column], rows: usize) -> Numbered {
        let Some(coded) = number_by_codes(keys, rows) else {
            return self.insert_words(keys, rows, 0);
        };
        let distinct: Vec<Column> = keys.iter().map(|key| key.take(&coded.first_rows)).collect();
        let numbered = self.insert_words(&distinct, coded.first_rows.len(), 0);
        Numbered {
            ids: coded.ids.iter().map(|&id| numbered.ids[id as usize]).collect(),
            first_rows: numbered
                .first_rows
                .iter()
                .map(|&row| coded.first_rows[row as usize])
                .collect(),
        }
    }

    fn insert_words(&mut self, keys: &[Column], rows: usize, expected_keys: usize) -> Numbered {
        if self.width == 0 {
            let first_rows = if self.len == 0 && rows > 0 { vec![0] } else { Vec::new() };
            self.len += first_rows.len();
            return Numbered { ids: vec![0; rows], first_rows };
        }
        let words = encode_rows(keys, rows, &mut |value| self.interner.intern(value));
        self.widen_direct_slots(&words);
        let (known, width) = (&mut self.words, self.width);
        let numbered = match &mut self.slots {
            Slots::Direct(slots) => slots.insert(known, &words),
            Slots::Hashed { ids, .. } => {
                ids.reserve(expected_keys);
                match width {
                    1 => insert_hashed(ids, known, &words, 1),
                    2 => insert_hashed(ids, known, &words, 2),
                    3 => insert_hashed(ids, known, &words, 3),
                    _ => insert_hashed(ids, known, &words, width),
                }
            }
        };
        self.len += numbered.first_rows.len();
        numbered
    }

    /// Makes the array cover these words too, or gives it up for a hash table.
    fn widen_direct_slots(&mut self, words: &[Word]) {
        let Slots::Direct(slots) = &mut self.slots else { return };
        if words.iter().fold(true, |all, &word| all & slots.covers(word)) {
            return;
        }
        let values = words.iter().chain(&self.words).filter(|&&word| word != NULL);
        let (low, high) = values
            .fold((Word::MAX, Word::MIN), |(low, high), &word| (low.min(word), high.max(word)));
        let span = high.abs_diff(low);
        if span < (DIRECT_SLOTS_PER_KEY * (self.len + words.len())) as u64 {
            // A margin at both ends keeps rebuilding rare when keys drift.
            let margin = if self.len == 0 { 0 } else { span / 2 };
            slots.base = low.wrapping_sub(margin as Word);
            slots.ids = vec![NO_ROW; (span + 1 + 2 * margin) as usize];
            self.words.iter().zip(0..).for_each(|(&word, id)| *slots.slot(word) = id);
        } else {
            let mut ids = HashSlots::default();
            for &word in &self.words {
                ids.insert(short_hash(&[word]), |_| false);
            }
            self.slots = Slots::Hashed { ids, filter: None };
        }
    }

    pub fn find(&self, keys: &[Column], rows: usize) -> Found {
        if self.len == 0 {
            return Found::default();
        }
        if self.width == 0 {
            return Found::among(None, vec![0; rows]);
        }
        let Some(candidates) = self.filter_values(keys) else {
            return self.look_up(keys, rows);
        };
        let keys: Vec<Column> = keys.iter().map(|key| key.take(&candidates)).collect();
        let mut found = self.look_up(&keys, candidates.len());
        found.rows.iter_mut().for_each(|row| *row = candidates[*row as usize]);
        found
    }

    /// The rows that pass the filter which passes fewest. `None` stands for all.
    fn filter_values(&self, keys: &[Column]) -> Option<Vec<u32>> {
        let tried = self.value_filters.iter().filter_map(|(at, filter)| {
            Some((filter.passing_share(&keys[*at])?, filter, &keys[*at]))
        });
        let (share, filter, key) = tried.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (share <= MAX_FILTERED_SHARE).then(|| filter.rows_passing(key))?
    }

    fn look_up(&self, keys: &[Column], rows: usize) -> Found {
        let words = || encode_rows(keys, rows, &mut |value| self.interner.find(value));
        match (&self.slots, keys) {
            (Slots::Direct(slots), [key @ Column::Int32(array)]) => {
                let values = array.values().iter();
                let mut ids: Vec<u32> = values.map(|&value| slots.of_value(value.into())).collect();
                if let Some(nulls) = key.nulls() {
                    (!nulls.inner()).set_indices().for_each(|row| ids[row] = slots.null_id);
                }
                Found::among(None, ids)
            }
            (Slots::Direct(slots), _) => {
                let id = |word| if word == NULL { slots.null_id } else { slots.of_value(word) };
                Found::among(None, words().into_iter().map(id).collect())
            }
            (Slots::Hashed { ids, filter }, _) => match self.width {
                1 => self.find_hashed(ids, filter.as_ref(), &words(), 1),
                2 => self.find_hashed(ids, filter.as_ref(), &words(), 2),
                width => self.find_hashed(ids, filter.as_ref(), &words(), width),
            },
        }
    }

    /// Inlined so that a constant `width` unrolls the loops over words.
    #[inline(always)]
    fn find_hashed(
        &self,
        slots: &HashSlots,
        filter: Option<&HashFilter>,
        words: &[Word],
        width: usize,
    ) -> Found {
        let keys = words.chunks_exact(width);
        let candidates = match filter {
            Some(filter) => rows_where(keys.map(|key| filter.may_hold(hash(key)))),
            None => (0..keys.len() as u32).collect(),
        };
        let (mut ids, mut hashes) = (Vec::with_capacity(candidates.len()), Vec::new());
        for rows in candidates.chunks(PREFETCHED_ROWS) {
            hashes.clear();
            hashes.extend(rows.iter().map(|&row| short_hash(key_at(words, width, row))));
            slots.prefetch(&hashes, |id| self.words[id as usize * width]);
            for (&row, &hash) in rows.iter().zip(&hashes) {
                let key = key_at(words, width, row);
                ids.push(slots.find(hash, |id| same(key_at(&self.words, width, id), key)));
            }
        }
        Found::among(Some(candidates), ids)
    }
}

impl DirectSlots {
    #[inline]
    fn covers(&self, word: Word) -> bool {
        (word == NULL) | ((word.wrapping_sub(self.base) as u64) < self.ids.len() as u64)
    }

    #[inline]
    fn of_value(&self, word: Word) -> u32 {
        self.ids.get(word.wrapping_sub(self.base) as usize).copied().unwrap_or(NO_ROW)
    }

    /// For a word that the slots cover.
    #[inline]
    fn slot(&mut self, word: Word) -> &mut u32 {
        match word {
            NULL => &mut self.null_id,
            _ => &mut self.ids[word.wrapping_sub(self.base) as usize],
        }
    }

    fn insert(&mut self, known: &mut Vec<Word>, words: &[Word]) -> Numbered {
        let mut first_rows = Vec::new();
        let id_of = |(row, &word): (usize, &Word)| {
            let slot = self.slot(word);
            if *slot == NO_ROW {
                *slot = known.len() as u32;
                known.push(word);
                first_rows.push(row as u32);
            }
            *slot
        };
        Numbered { ids: words.iter().enumerate().map(id_of).collect(), first_rows }
    }
}

/// Inlined so that a constant `width` unrolls the loops over words.
#[inline(always)]
fn insert_hashed(
    slots: &mut HashSlots,
    known: &mut Vec<Word>,
    words: &[Word],
    width: usize,
) -> Numbered {
    let (mut ids, mut first_rows) = (Vec::with_capacity(words.len() / width), Vec::new());
    let (mut next_id, mut hashes) = ((known.len() / width) as u32, Vec::new());
    for words in words.chunks(PREFETCHED_ROWS * width) {
        hashes.clear();
        hashes.extend(words.chunks_exact(width).map(short_hash));
        slots.prefetch(&hashes, |id| known[id as usize * width]);
        for (key, &hash) in words.chunks_exact(width).zip(&hashes) {
            let id = slots.insert(hash, |id| same(key_at(known, width, id), key));
            if id == next_id {
                next_id += 1;
                first_rows.push(ids.len() as u32);
                known.extend_from_slice(key);
            }
            ids.push(id);
        }
    }
    Numbered { ids, first_rows }
}

#[inline(always)]
fn key_at(words: &[Word], width: usize, index: u32) -> &[Word] {
    &words[index as usize * width..][..width]
}

/// Unlike `==` on slices, this makes no call.
#[inline(always)]
fn same(a: &[Word], b: &[Word]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

#[inline(always)]
fn hash(key: &[Word]) -> u64 {
    key.iter().fold(0x243F_6A88_85A3_08D3, |state, &word| {
        let product = u128::from(state ^ word as u64) * 0xD6E8_FEB8_6659_FD93;
        product as u64 ^ (product >> 64) as u64
    })
}

/// The multiplication spreads keys that run in steps, which would else crowd neighbouring slots.
#[inline(always)]
fn short_hash(key: &[Word]) -> u32 {
    (hash(key).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

/// The positions of the true values, found without a branch that could be mispredicted.
#[inline(always)]
fn rows_where(passes: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    let (mut rows, mut count) = (vec![0; passes.len()], 0);
    for (row, passes) in passes.enumerate() {
        rows[count] = row as u32;
        count += usize::from(passes);
    }
    rows.truncate(count);
    rows
}
