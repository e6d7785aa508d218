//! Masks the passwords in a script or a request, before anything else reads it.
//!
//! ampsim checks no password, so the masked text runs as the original would, and nothing later has
//! a secret to keep. Passwords are found by tokens and not by parsing, since a statement that does
//! not parse is the one most likely to be shown.

mod commands;
mod statements;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub(super) use commands::takes_password;
pub(crate) use values::STRAY_QUOTE;

use super::{ItemKind, split};
use crate::keywords::{is_keyword, is_reserved_in_teradata};
use statements::Statement;

/// The text with a `*` for each byte of a password. Line breaks stay, so spans and line numbers
/// hold for both texts. Masking twice changes nothing more.
pub fn mask_passwords(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    if !has_cue(text) {
        return masked;
    }
    let mut start = 0;
    while start < text.len() {
        let (masks, end) = masks_of_next_item(&masked, start);
        // A password may have held a quote or a `;`, so a changed item is cut out again.
        if !apply(&masks, &mut masked) {
            start = end;
        }
    }
    masked
}

/// As [`mask_passwords`], for text that is not SQL but may quote some, such as a TOML file.
pub fn mask_quoted_passwords(text: &str) -> Cow<'_, str> {
    let mut finder = Finder { text, masks: Vec::new() };
    finder.in_prose(0..text.len());
    let mut masked = Cow::Borrowed(text);
    apply(&finder.masks, &mut masked);
    masked
}

/// Bytes to overwrite, and with what.
type Mask = (Range<usize>, char);

struct Finder<'a> {
    text: &'a str,
    masks: Vec<Mask>,
}

/// The masks of the first item from `start` on and of the comments before it, and where it ends.
fn masks_of_next_item(text: &str, start: usize) -> (Vec<Mask>, usize) {
    let mut finder = Finder { text, masks: Vec::new() };
    let Some(item) = split(&text[start..]).next().filter(|item| !item.text.is_empty()) else {
        finder.in_prose(start..text.len());
        return (finder.masks, text.len());
    };
    let place = start + item.offset..start + item.offset + item.text.len();
    finder.in_prose(start..place.start);
    match item.kind {
        _ if !has_cue(item.text) => {}
        ItemKind::Sql => finder.in_sql(place.clone(), Statement::Unread),
        ItemKind::Command => finder.in_command(place.clone()),
    }
    (finder.masks, place.end)
}

/// Whether it changed the text.
fn apply(masks: &[Mask], text: &mut Cow<str>) -> bool {
    let mut has_changed = false;
    for (place, fill) in masks {
        let written = &text[place.clone()];
        let hide = |byte| if b"\n\r*".contains(&byte) { char::from(byte) } else { *fill };
        let hidden: String = written.bytes().map(hide).collect();
        if hidden != written {
            text.to_mut().replace_range(place.clone(), &hidden);
            has_changed = true;
        }
    }
    has_changed
}

/// Whether the text has a piece of a word that comes before a password, even a misspelt one. Most
/// text has none, and is not cut into tokens.
fn has_cue(text: &str) -> bool {
    const CUES: [&[u8; 4]; 10] =
        [b"pass", b"pasw", b"swor", b"sswo", b"logo", b"ogon", b"tifi", b".log", b".lgo", b".con"];
    let mut last_four = 0_u32;
    text.bytes().any(|byte| {
        last_four = last_four << 8 | u32::from(byte | 0x20);
        // With no branch between them, the processor makes these comparisons at once.
        let is_cue = |found, cue: &&[u8; 4]| found | (u32::from_be_bytes(**cue) == last_four);
        CUES.iter().fold(last_four << 8 == u32::from_be_bytes(*b"pwd\0"), is_cue)
    })
}

/// `words` are parted by blanks.
fn is_one_of(token: &str, words: &str) -> bool {
    words.split(' ').any(|word| word.eq_ignore_ascii_case(token))
}

fn is_sql_word(word: &str) -> bool {
    is_keyword(word)
        || is_reserved_in_teradata(&word.to_ascii_uppercase())
        || is_one_of(word, "ANALYSE EXTENSION")
}

fn is_near(word: &str, meant: &str, slips: usize) -> bool {
    word.len().abs_diff(meant.len()) <= slips
        && strsim::osa_distance(&word.to_ascii_uppercase(), meant) <= slips
}
