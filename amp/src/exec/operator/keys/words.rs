//! Reduces every key value to one 64-bit word, so that one hash table serves all types.
//!
//! An integer, a float or a string of up to seven bytes is its own word, whatever its column's
//! width or encoding. Anything larger is interned, and its number is the word.

use std::hash::{BuildHasher, Hasher};

use super::slots::HashSlots;
use crate::{Column, NO_ROW, with_exact};

pub type Word = i64;

pub const NULL: Word = Word::MIN;
/// A large value that was never interned, and so equals nothing.
const UNKNOWN: Word = NULL + 1;
const FIRST_INTERNED: Word = NULL + 2;
/// The words below this are reserved, so an integer below it is interned too.
const FIRST_PLAIN: Word = NULL + (1 << 48);

const SHORT_BYTES: usize = 7;

/// How many long strings of one column are remembered by their views.
const RECENT_VIEWS: usize = 256;

#[derive(Default)]
pub struct Interner {
    slots: HashSlots,
    /// Where each value ends in `bytes`.
    ends: Vec<usize>,
    bytes: Vec<u8>,
    hasher: ahash::RandomState,
}

impl Interner {
    pub fn intern(&mut self, value: &[u8]) -> Word {
        let hash = self.hash(value);
        let Interner { slots, ends, bytes, .. } = self;
        let id = slots.insert(hash, |id| value_at(bytes, ends, id) == value);
        if id as usize == ends.len() {
            bytes.extend_from_slice(value);
            ends.push(bytes.len());
        }
        FIRST_INTERNED + Word::from(id)
    }

    pub fn find(&self, value: &[u8]) -> Word {
        let is_value = |id| value_at(&self.bytes, &self.ends, id) == value;
        match self.slots.find(self.hash(value), is_value) {
            NO_ROW => UNKNOWN,
            id => FIRST_INTERNED + Word::from(id),
        }
    }

    #[inline]
    fn hash(&self, value: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(value);
        (hasher.finish().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
    }
}

#[inline]
fn value_at<'a>(bytes: &'a [u8], ends: &[usize], id: u32) -> &'a [u8] {
    let start = id.checked_sub(1).map_or(0, |before| ends[before as usize]);
    &bytes[start..ends[id as usize]]
}

/// Gives the word of a value that is too large to be its own.
pub type Intern<'a> = dyn FnMut(&[u8]) -> Word + 'a;

/// The words of comparison keys, row after row.
pub fn encode_rows(keys: &[Column], rows: usize, intern: &mut Intern) -> Vec<Word> {
    if let [key] = keys {
        return encode(key, intern);
    }
    let mut words = vec![0; rows * keys.len()];
    for (position, key) in keys.iter().enumerate() {
        for (row, word) in words.chunks_exact_mut(keys.len()).zip(encode(key, intern)) {
            row[position] = word;
        }
    }
    words
}

fn encode(key: &Column, intern: &mut Intern) -> Vec<Word> {
    let mut words: Vec<Word> = match key {
        Column::Bool(array) => array.values().iter().map(Word::from).collect(),
        Column::Int32(array) => array.values().iter().map(|&value| value.into()).collect(),
        Column::Float(array) => array
            .values()
            .iter()
            .map(|value| integer_word((value.to_bits() as i64).into(), intern))
            .collect(),
        Column::Text(array) => view_words(array.views(), |row| intern(array.value(row).as_bytes())),
        Column::Bytes(array) => view_words(array.views(), |row| intern(array.value(row))),
        Column::Dict(dict) if dict.values().views().len() > key.len() => {
            return encode(&key.plain(), intern);
        }
        Column::Dict(dict) => {
            let per_code = encode(&Column::Text(dict.values().clone()), intern);
            dict.codes()
                .iter()
                .map(|&code| per_code.get(usize::from(code)).copied().unwrap_or(NULL))
                .collect()
        }
        _ => {
            with_exact!(key, values => exact_words(values, intern), _ => return vec![NULL; key.len()])
        }
    };
    if let Some(nulls) = key.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| words[row] = NULL);
    }
    words
}

fn exact_words<T: Copy + Into<i128>>(values: &[T], intern: &mut Intern) -> Vec<Word> {
    values.iter().map(|&value| integer_word(value.into(), intern)).collect()
}

#[inline]
fn integer_word(value: i128, intern: &mut Intern) -> Word {
    match Word::try_from(value) {
        Ok(word @ FIRST_PLAIN..) => word,
        _ => intern(&value.to_le_bytes()),
    }
}

/// An Arrow view starts with a 32-bit length, which a short string's bytes follow, padded with
/// zeros. A join repeats the views of a small table, and equal views are equal strings.
fn view_words(views: &[u128], mut intern_row: impl FnMut(usize) -> Word) -> Vec<Word> {
    let mut recent = vec![(0, NULL); views.len().next_power_of_two().min(RECENT_VIEWS)];
    let word = |(row, &view): (usize, &u128)| match view as u32 as usize {
        length @ ..=SHORT_BYTES => (view >> 32) as Word | (length as Word) << 56,
        _ => {
            let mixed = (view as u64 ^ (view >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let at = (mixed >> 56) as usize & (recent.len() - 1);
            if recent[at].0 != view {
                recent[at] = (view, intern_row(row));
            }
            recent[at].1
        }
    };
    views.iter().enumerate().map(word).collect()
}
