//! A text as its letters alone, so that a phrase is found wherever the lines were broken, even
//! inside a word.
//!
//! Case, blanks, commas, hyphens and other marks are left out. Each letter remembers where it came
//! from and what stood before it, so names keep their spelling and a match can be held to whole
//! words.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

/// What was left out before a letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Blank,
    /// It may part two words, or two halves of one.
    LineBreak,
    Comma,
}

pub struct Letters<'a> {
    text: &'a str,
    /// ASCII: a letter of another alphabet is `_`.
    bytes: Vec<u8>,
    origins: Vec<Origin>,
}

#[derive(Clone, Copy)]
struct Origin {
    offset: usize,
    gap: Gap,
}

/// A stretch of letters. Positions count from its start.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    text: &'a str,
    pub bytes: &'a [u8],
    origins: &'a [Origin],
}

/// A regular expression over letters. Its blanks are only for the eye.
pub fn pattern(words: &str) -> Regex {
    RegexBuilder::new(&words.replace([' ', '\n'], ""))
        .unicode(false)
        .build()
        .expect("the pattern is a constant")
}

pub fn is_in_word(letter: u8) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, b'_' | b'$')
}

fn letter(character: char) -> Option<u8> {
    match u8::try_from(character) {
        Ok(byte) if is_in_word(byte) || b".()\"'=".contains(&byte) => {
            Some(byte.to_ascii_lowercase())
        }
        _ => character.is_alphanumeric().then_some(b'_'),
    }
}

impl<'a> Letters<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut letters = Self { text, bytes: Vec::new(), origins: Vec::new() };
        let mut gap = Gap::LineBreak;
        for (offset, character) in text.char_indices() {
            match (letter(character), character) {
                (Some(byte), _) => {
                    letters.bytes.push(byte);
                    letters
                        .origins
                        .push(Origin { offset, gap: std::mem::replace(&mut gap, Gap::None) });
                }
                (None, '\n') => gap = gap.max(Gap::LineBreak),
                (None, ',') => gap = Gap::Comma,
                // Part of a name, unless it stands alone as in `index # 4`.
                (None, '#') if !letters.bytes.ends_with(b"index") => {}
                (None, _) => gap = gap.max(Gap::Blank),
            }
        }
        letters
    }

    pub fn all(&self) -> Passage<'_> {
        Passage { text: self.text, bytes: &self.bytes, origins: &self.origins }
    }
}

impl<'a> Passage<'a> {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        Self { text: self.text, bytes: &self.bytes[range.clone()], origins: &self.origins[range] }
    }

    pub fn gap(&self, at: usize) -> Gap {
        self.origins.get(at).map_or(Gap::LineBreak, |origin| origin.gap)
    }

    /// Whether a word may start or end just before this letter.
    pub fn is_boundary(&self, at: usize) -> bool {
        at == 0
            || self.gap(at) != Gap::None
            || !is_in_word(self.bytes[at - 1])
            || !is_in_word(self.bytes[at])
    }

    pub fn is_capital(&self, at: usize) -> bool {
        self.origins
            .get(at)
            .is_some_and(|origin| self.text[origin.offset..].starts_with(char::is_uppercase))
    }

    /// Where these words end, if they stand here.
    pub fn after(&self, at: usize, words: &str) -> Option<usize> {
        let mut letters = words.chars().filter_map(letter).filter(|letter| is_in_word(*letter));
        let end = letters
            .try_fold(at, |at, letter| (self.bytes.get(at) == Some(&letter)).then_some(at + 1))?;
        self.is_boundary(end).then_some(end)
    }

    /// As it was written, with its line breaks.
    pub fn written(&self) -> &'a str {
        let (Some(first), Some(last)) = (self.origins.first(), self.origins.last()) else {
            return "";
        };
        &self.text[first.offset..self.text.ceil_char_boundary(last.offset + 1)]
    }

    /// As it was written, on one line.
    pub fn words(&self) -> String {
        self.written().split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
