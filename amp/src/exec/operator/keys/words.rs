//! Reduces every key value to one 64-bit word, so that one hash table serves all types.
//!
//! An integer, a float or a string of up to seven bytes is its own word, whatever its column's
//! width or encoding. Anything larger is interned, and its number is the word.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;

use crate::{Column, with_exact};

pub type Word = i64;

const NULL: Word = Word::MIN;
/// A large value that was never interned, and so equals nothing.
const UNKNOWN: Word = NULL + 1;
const FIRST_INTERNED: Word = NULL + 2;
/// The words below this are reserved, so an integer below it is interned too.
const FIRST_PLAIN: Word = NULL + (1 << 48);

const SHORT_BYTES: usize = 7;

#[derive(Default)]
pub struct Interner {
    /// Each value's place in `bytes`. Its start serves as its number.
    spans: HashTable<(usize, usize)>,
    bytes: Vec<u8>,
    hasher: ahash::RandomState,
}

impl Interner {
    pub fn intern(&mut self, value: &[u8]) -> Word {
        let Interner { spans, bytes, hasher } = self;
        let entry = spans.entry(
            hash_bytes(hasher, value),
            |&(start, end)| bytes[start..end] == *value,
            |&(start, end)| hash_bytes(hasher, &bytes[start..end]),
        );
        let span = entry.or_insert_with(|| {
            bytes.extend_from_slice(value);
            (bytes.len() - value.len(), bytes.len())
        });
        FIRST_INTERNED + span.get().0 as Word
    }

    pub fn find(&self, value: &[u8]) -> Word {
        let span = self.spans.find(hash_bytes(&self.hasher, value), |&(start, end)| {
            self.bytes[start..end] == *value
        });
        span.map_or(UNKNOWN, |&(start, _)| FIRST_INTERNED + start as Word)
    }
}

fn hash_bytes(state: &ahash::RandomState, bytes: &[u8]) -> u64 {
    let mut hasher = state.build_hasher();
    hasher.write(bytes);
    hasher.finish()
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
/// zeros.
fn view_words(views: &[u128], mut intern_row: impl FnMut(usize) -> Word) -> Vec<Word> {
    let word = |(row, &view): (usize, &u128)| match view as u32 as usize {
        length @ ..=SHORT_BYTES => (view >> 32) as Word | (length as Word) << 56,
        _ => intern_row(row),
    };
    views.iter().enumerate().map(word).collect()
}
