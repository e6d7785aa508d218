//! Numbers distinct keys from 0, in the order first seen. Hash joins, groups and DISTINCT all use
//! it.
//!
//! NULL is a key like any other. No result depends on a hash value.

use hashbrown::HashTable;

use super::words::{Interner, Word, encode_rows};
use crate::{Column, NO_ROW};

/// A key of one word indexes an array while its range has at most this many values for each key.
const DIRECT_SLOTS_PER_KEY: usize = 8;
const FILTER_BITS_PER_KEY: usize = 16;
/// Fewer keys than this are in the processor's nearest cache anyway.
const MIN_FILTERED_KEYS: usize = 16;

pub struct KeyTable {
    width: usize,
    len: usize,
    /// `width` words for each key.
    words: Vec<Word>,
    slots: Slots,
    interner: Interner,
}

enum Slots {
    /// The id of each word from `base` on, or `NO_ROW`.
    Direct {
        base: Word,
        ids: Vec<u32>,
    },
    Hashed {
        ids: HashTable<u32>,
        filter: Option<BitFilter>,
    },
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
        (self.rows, self.ids) = self.iter().filter(|&(row, id)| keep(row, id)).unzip();
    }
}

impl KeyTable {
    /// With no columns, all rows have one key.
    pub fn new(width: usize) -> Self {
        let slots = match width {
            1 => Slots::Direct { base: 0, ids: Vec::new() },
            _ => Slots::Hashed { ids: HashTable::new(), filter: None },
        };
        KeyTable { width, len: 0, words: Vec::new(), slots, interner: Interner::default() }
    }

    /// A table for many calls of [`find`](Self::find), and the id of each row's key.
    pub fn build(keys: &[Column], rows: usize) -> (Self, Vec<u32>) {
        let mut table = KeyTable::new(keys.len());
        let numbered = table.insert_words(keys, rows, rows);
        if let Slots::Hashed { filter, .. } = &mut table.slots
            && table.len >= MIN_FILTERED_KEYS
        {
            *filter = Some(BitFilter::new(table.words.chunks_exact(table.width).map(hash)));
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
            Slots::Direct { base, ids } => insert_direct(*base, ids, known, &words),
            Slots::Hashed { ids, .. } => {
                ids.reserve(expected_keys, |&id| hash(key_at(known, width, id)));
                match width {
                    1 => insert_hashed(ids, known, &words, 1),
                    2 => insert_hashed(ids, known, &words, 2),
                    _ => insert_hashed(ids, known, &words, width),
                }
            }
        };
        self.len += numbered.first_rows.len();
        numbered
    }

    /// Makes the array cover these words too, or gives it up for a hash table.
    fn widen_direct_slots(&mut self, words: &[Word]) {
        let Slots::Direct { base, ids } = &self.slots else { return };
        if words.iter().all(|word| (word.wrapping_sub(*base) as u64) < ids.len() as u64) {
            return;
        }
        let (low, high) = words
            .iter()
            .chain(&self.words)
            .fold((Word::MAX, Word::MIN), |(low, high), &word| (low.min(word), high.max(word)));
        let (span, known) = (high.abs_diff(low), self.words.iter().zip(0..));
        if span < (DIRECT_SLOTS_PER_KEY * (self.len + words.len())) as u64 {
            // A margin at both ends keeps rebuilding rare when keys drift.
            let margin = if self.len == 0 { 0 } else { span / 2 };
            let (base, mut ids) =
                (low.wrapping_sub(margin as Word), vec![NO_ROW; (span + 1 + 2 * margin) as usize]);
            known.for_each(|(word, id)| ids[word.wrapping_sub(base) as usize] = id);
            self.slots = Slots::Direct { base, ids };
        } else {
            let mut ids = HashTable::with_capacity(self.len);
            for (&word, id) in known {
                ids.insert_unique(hash(&[word]), id, |&id| hash(key_at(&self.words, 1, id)));
            }
            self.slots = Slots::Hashed { ids, filter: None };
        }
    }

    pub fn find(&self, keys: &[Column], rows: usize) -> Found {
        if self.len == 0 {
            return Found::default();
        }
        if self.width == 0 {
            return Found { rows: (0..rows as u32).collect(), ids: vec![0; rows] };
        }
        let words = encode_rows(keys, rows, &mut |value| self.interner.find(value));
        match (&self.slots, self.width) {
            (Slots::Direct { base, ids }, _) => {
                let id = |word: Word| {
                    ids.get(word.wrapping_sub(*base) as usize).copied().unwrap_or(NO_ROW)
                };
                let rows = rows_where(words.iter().map(|&word| id(word) != NO_ROW));
                Found { ids: rows.iter().map(|&row| id(words[row as usize])).collect(), rows }
            }
            (Slots::Hashed { ids, filter }, 1) => self.find_hashed(ids, filter.as_ref(), &words, 1),
            (Slots::Hashed { ids, filter }, 2) => self.find_hashed(ids, filter.as_ref(), &words, 2),
            (Slots::Hashed { ids, filter }, width) => {
                self.find_hashed(ids, filter.as_ref(), &words, width)
            }
        }
    }

    /// Inlined so that a constant `width` unrolls the loops over words.
    #[inline(always)]
    fn find_hashed(
        &self,
        ids: &HashTable<u32>,
        filter: Option<&BitFilter>,
        words: &[Word],
        width: usize,
    ) -> Found {
        let candidates = match filter {
            Some(filter) => {
                rows_where(words.chunks_exact(width).map(|key| filter.may_hold(hash(key))))
            }
            None => (0..(words.len() / width) as u32).collect(),
        };
        let capacity = candidates.len();
        let mut found =
            Found { rows: Vec::with_capacity(capacity), ids: Vec::with_capacity(capacity) };
        for row in candidates {
            let key = key_at(words, width, row);
            if let Some(&id) = ids.find(hash(key), |&id| same(key_at(&self.words, width, id), key))
            {
                found.push(row, id);
            }
        }
        found
    }
}

fn insert_direct(base: Word, slots: &mut [u32], known: &mut Vec<Word>, words: &[Word]) -> Numbered {
    let mut first_rows = Vec::new();
    let id_of = |(row, &word): (usize, &Word)| {
        let slot = &mut slots[word.wrapping_sub(base) as usize];
        if *slot == NO_ROW {
            *slot = known.len() as u32;
            known.push(word);
            first_rows.push(row as u32);
        }
        *slot
    };
    Numbered { ids: words.iter().enumerate().map(id_of).collect(), first_rows }
}

/// Inlined so that a constant `width` unrolls the loops over words.
#[inline(always)]
fn insert_hashed(
    table: &mut HashTable<u32>,
    known: &mut Vec<Word>,
    words: &[Word],
    width: usize,
) -> Numbered {
    let mut numbered =
        Numbered { ids: Vec::with_capacity(words.len() / width), first_rows: Vec::new() };
    let mut id = 0;
    for (key, row) in words.chunks_exact(width).zip(0..) {
        // Rows in row hash order come in runs of one key.
        if row == 0 || !same(key, key_at(words, width, row - 1)) {
            let entry = table.entry(
                hash(key),
                |&id| same(key_at(known, width, id), key),
                |&id| hash(key_at(known, width, id)),
            );
            let add_key = || {
                numbered.first_rows.push(row);
                known.extend_from_slice(key);
                (known.len() / width - 1) as u32
            };
            id = *entry.or_insert_with(add_key).get();
        }
        numbered.ids.push(id);
    }
    numbered
}

/// Numbers the rows of one batch by their dictionary codes, if every key has them and few can
/// occur.
fn number_by_codes(keys: &[Column], rows: usize) -> Option<Numbered> {
    let (mut combinations, mut codes) = (1_usize, Vec::new());
    for key in keys {
        let Column::Dict(dict) = key else { return None };
        let values = dict.values().views().len();
        combinations =
            combinations.checked_mul(values).filter(|&all| all <= rows && key.null_count() == 0)?;
        codes.resize(rows, 0);
        codes
            .iter_mut()
            .zip(dict.codes())
            .for_each(|(all, &code)| *all = *all * values as Word + Word::from(code));
    }
    (!keys.is_empty())
        .then(|| insert_direct(0, &mut vec![NO_ROW; combinations], &mut Vec::new(), &codes))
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

/// Two bits of one word for each key: turns away most absent keys, and is small enough to stay in
/// cache.
struct BitFilter(Vec<u64>);

impl BitFilter {
    fn new(hashes: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut filter =
            BitFilter(vec![0; (hashes.len() * FILTER_BITS_PER_KEY / 64).next_power_of_two()]);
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
    fn may_hold(&self, hash: u64) -> bool {
        let (index, bits) = self.locate(hash);
        self.0[index] & bits == bits
    }
}
