//! Text that is safe to show on a terminal, and quantities as people read them.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

use crate::numbers;

/// The width to which prose is wrapped.
pub const LINE_WIDTH: usize = 100;

/// Whether a character could move the cursor, start an escape sequence or reorder a line.
pub(super) fn drives_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with control characters written as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, drives_terminal)
}

/// As [`printable`], but line breaks and tabs stay.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character| drives_terminal(character) && !matches!(character, '\n' | '\t');
    if text.contains("\r\n") {
        return escaped(&text.replace("\r\n", "\n"), is_unsafe).into_owned().into();
    }
    escaped(text, is_unsafe)
}

fn escaped(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            safe.extend(character.escape_default())
        } else {
            safe.push(character)
        }
    }
    safe.into()
}

/// The start of a text, on one line.
pub fn abridged(text: &str, characters: usize) -> String {
    let start: String = text.chars().take(characters).collect();
    let words = start.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{}{}", printable(&words), if start.len() < text.len() { "..." } else { "" })
}

/// Wrapped at blanks alone, so that a name stays whole. The first line has an indent of its own.
pub fn paragraph(text: &str, first_indent: usize, later_indent: usize) -> String {
    let (first, later) = (" ".repeat(first_indent), " ".repeat(later_indent));
    let layout = textwrap::Options::new(LINE_WIDTH)
        .initial_indent(&first)
        .subsequent_indent(&later)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, layout)
}

/// The terminal columns that a text takes.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// As in `179,308`.
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { numbers::grouped(count as f64) }
}

/// As in `1 row` or `2,000 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    numbers::counted(count as f64, noun)
}

/// As in `410 us`, `12.3 ms` or `1.25 s`.
pub fn duration(us: f64) -> String {
    match us {
        ..999.5 => format!("{} us", us.round() as u64),
        ..999_950.0 => format!("{:.1} ms", us / 1e3),
        _ => format!("{:.2} s", us / 1e6),
    }
}

/// As in `512 B` or `1.5 MiB`.
pub fn size(bytes: u64) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64),
        None => format!("{bytes} B"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(printable("a\u{1b}[2J\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\n\u{9b}\u{202e}é");
        assert_eq!(printable_lines("a\r\nb\rc\td"), "a\nb\\rc\td");
    }

    #[test]
    fn quantities_take_the_unit_that_suits_them() {
        assert_eq!(
            [410.2, 999.6, 12_340.0, 1_250_000.0].map(duration),
            ["410 us", "1.0 ms", "12.3 ms", "1.25 s"]
        );
        assert_eq!([1023, 1024, 3 << 19].map(size), ["1023 B", "1.0 KiB", "1.5 MiB"]);
    }
}
