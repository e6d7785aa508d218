//! Teradata's patterns are PCRE's. The `regex` crate gives a meaning to some text that PCRE takes
//! literally.

use std::sync::LazyLock;

use regex::Regex;

/// The same pattern in the crate's syntax. The `x` flag allows blanks and `#` comments.
pub fn translated(pattern: &str, has_x_flag: bool) -> String {
    let mut result = String::with_capacity(pattern.len());
    // Within brackets, how many members have been read.
    let mut members: Option<usize> = None;
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let mut piece = next_piece(rest, members.is_some());
        if has_x_flag && members.is_none() && first == '#' {
            // Brackets in a comment start nothing.
            piece = rest.split_inclusive('\n').next().unwrap_or(rest);
        }
        // Within brackets the crate has set operators and heeds the `x` flag, unlike PCRE.
        let literal = matches!(first, '&' | '~' | '[')
            || (has_x_flag && (first == '#' || first.is_ascii_whitespace()));
        rest = &rest[piece.len()..];
        match (members, piece) {
            (_, r"\<" | r"\>") => piece = &piece[1..],
            (None, "[" | "[^") => members = Some(0),
            (None, "{") => piece = r"\{",
            (None, _) => {}
            (Some(1..), "]") => members = None,
            (Some(count), _) => {
                // A hyphen beside another, or after a class such as \w, cannot be making a range.
                let is_plain_hyphen = first == '-'
                    && !result.ends_with(r"\-")
                    && (count == 0
                        || ["-", r"\w", r"\d", r"\s", ":]"]
                            .iter()
                            .any(|end| result.ends_with(end)));
                if piece.len() == 1 && (literal || first == ']' || is_plain_hyphen) {
                    result.push('\\');
                }
                members = Some(count + 1);
            }
        }
        result.push_str(piece);
    }
    result
}

/// An escape, a count such as `{2,3}`, the start of a bracket, a class such as `[:alpha:]`, or one
/// character.
fn next_piece(rest: &str, in_brackets: bool) -> &str {
    fn piece(special: &str) -> Option<Regex> {
        Regex::new(&format!(r"(?s)\A(?:\\[pPx]\{{[^}}]{{1,32}}\}}|\\.|{special}|.)")).ok()
    }
    static OUTSIDE: LazyLock<Option<Regex>> =
        LazyLock::new(|| piece(r"\[\^|\{[0-9]+(?:,[0-9]*)?\}"));
    static INSIDE: LazyLock<Option<Regex>> = LazyLock::new(|| piece(r"\[:\^?[a-z]+:\]"));
    let pieces = if in_brackets { &*INSIDE } else { &*OUTSIDE };
    pieces.as_ref().and_then(|pieces| pieces.find(rest)).map_or(rest, |found| found.as_str())
}
