//! Numbers the strings that look like some examples, in their order, so that text has ranges to
//! choose from.
//!
//! Each place in a string has an alphabet: the one symbol that all examples have there, or else the
//! digits and letters of the kinds that they have. From `Clerk#0007` and `Clerk#0912` come
//! `Clerk#0000` to `Clerk#0999`.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Characters or bytes.
pub type Symbols = Vec<u32>;

const DIGITS: RangeInclusive<u32> = 0x30..=0x39;
const CAPITALS: RangeInclusive<u32> = 0x41..=0x5A;
const SMALL_LETTERS: RangeInclusive<u32> = 0x61..=0x7A;
/// Places are numbered until they spell this many strings. What follows them is taken from an
/// example.
const ENOUGH_STRINGS: f64 = 1e24;

pub struct Spelling {
    places: Vec<Place>,
    tails: Vec<Symbols>,
}

struct Place {
    /// Ascending.
    alphabet: Vec<u32>,
    /// Whether a string may end just before it.
    is_optional: bool,
    /// How many strings go on from each of its symbols.
    strings_each: u128,
}

impl Spelling {
    /// With places added, up to `length`, until `needed` strings lie between the least and greatest
    /// example.
    pub fn new(examples: &[Symbols], length: usize, needed: usize) -> Self {
        let longest = examples.iter().map(Vec::len).max().unwrap_or(0).min(length);
        let (mut places, mut strings) = (Vec::new(), 1.0);
        while places.len() < longest && strings < ENOUGH_STRINGS {
            let at = places.len();
            let mut alphabet: BTreeSet<u32> =
                examples.iter().filter_map(|text| text.get(at).copied()).collect();
            for kind in [DIGITS, CAPITALS, SMALL_LETTERS] {
                if alphabet.len() > 1 && alphabet.range(kind.clone()).next().is_some() {
                    alphabet.extend(kind);
                }
            }
            let is_optional = examples.iter().any(|text| text.len() == at);
            strings *= (alphabet.len() + usize::from(is_optional)) as f64;
            places.push(Place {
                alphabet: alphabet.into_iter().collect(),
                is_optional,
                strings_each: 1,
            });
        }
        let tails = examples
            .iter()
            .map(|text| text.iter().take(length).skip(places.len()).copied().collect());
        let mut spelling = Self { tails: tails.collect(), places };
        let (least, greatest) = (examples.iter().min(), examples.iter().max());
        loop {
            spelling.count_strings();
            let [low, high] =
                [least, greatest].map(|end| end.map_or(0, |end| spelling.position(end)));
            if high - low + 1 >= needed as u128
                || spelling.places.len() >= length
                || strings >= ENOUGH_STRINGS
            {
                return spelling;
            }
            let alphabet: Vec<u32> = DIGITS.chain(CAPITALS).collect();
            strings *= (alphabet.len() + 1) as f64;
            spelling.places.push(Place { alphabet, is_optional: true, strings_each: 1 });
        }
    }

    fn count_strings(&mut self) {
        let mut strings = 1;
        for place in self.places.iter_mut().rev() {
            place.strings_each = strings;
            strings = strings * place.alphabet.len() as u128 + u128::from(place.is_optional);
        }
    }

    /// How many of the strings come before this one.
    pub fn position(&self, text: &[u32]) -> u128 {
        let mut position = 0;
        for (place, symbol) in self.places.iter().zip(text) {
            let found = place.alphabet.binary_search(symbol);
            let (Ok(before) | Err(before)) = found;
            position += u128::from(place.is_optional) + before as u128 * place.strings_each;
            if found.is_err() {
                break;
            }
        }
        position
    }

    /// `None` past the last string.
    pub fn string(&self, position: u128) -> Option<Symbols> {
        let (mut text, mut rest) = (Vec::new(), position);
        for place in &self.places {
            if place.is_optional && rest == 0 {
                return Some(text);
            }
            rest -= u128::from(place.is_optional);
            text.push(*place.alphabet.get(usize::try_from(rest / place.strings_each).ok()?)?);
            rest %= place.strings_each;
        }
        let tail = position
            .checked_rem(self.tails.len() as u128)
            .map_or(&[][..], |at| &self.tails[at as usize]);
        text.extend(tail);
        Some(text)
    }
}
