//! Finds where a dot command ends, and the comments within it.
//!
//! The lexer cannot do this: a command may hold a bare path, a lone quote or a password.

use super::bteq::bteq_commands;
use super::passwords::takes_password;
use crate::Span;
use crate::lexer::blank_out;

/// The command that a text starts with.
pub(super) struct LineCommand {
    /// Up to the end of its last argument.
    pub length: usize,
    /// Where its line break or `;` is, or a comment that runs on to another line.
    pub end: usize,
    comments: Vec<Span>,
}

impl LineCommand {
    /// A final `-` after a blank continues any command on the next line, and a final comma an
    /// ERRORLEVEL list.
    pub fn scan(text: &str) -> Self {
        let name = first_word(text);
        // A password may hold quotes, `;` and `/*`.
        let has_password = takes_password(name);
        // To one of ampsim's own commands `--name` is a mistaken flag, which must not be dropped
        // unseen.
        let is_bteq = bteq_commands().any(|known| known.eq_ignore_ascii_case(name));
        let bytes = text.as_bytes();
        let mut command = Self { length: 0, end: 0, comments: Vec::new() };
        let (mut quote, mut comments_close, mut is_list) = (None, true, None);
        while let Some(byte) = bytes.get(command.end) {
            let (before, after) = bytes.split_at(command.end);
            let follows_blank = before.last().is_some_and(u8::is_ascii_whitespace);
            let mut comment_length = None;
            match byte {
                b'\n' => {
                    let written = &bytes[..command.length];
                    let list_goes_on = written.ends_with(b",")
                        && !after[1..].trim_ascii_start().starts_with(b".")
                        && *is_list.get_or_insert_with(|| command.sets_error_levels(text));
                    if !(list_goes_on || before.ends_with(b" -") || before.ends_with(b" -\r")) {
                        break;
                    }
                }
                _ if quote == Some(byte) => quote = None,
                _ if quote.is_some() => {}
                b'\'' | b'"' if !has_password => quote = Some(byte),
                b';' if !has_password || after.get(1).is_none_or(u8::is_ascii_whitespace) => break,
                b'-' if follows_blank
                    && after.starts_with(b"--")
                    && (is_bteq || !after.get(2).is_some_and(u8::is_ascii_lowercase)) =>
                {
                    comment_length =
                        Some(after.iter().position(|byte| *byte == b'\n').unwrap_or(after.len()));
                }
                b'/' if after.starts_with(b"/*")
                    && !after.starts_with(b"/*+")
                    && (follows_blank || !has_password) =>
                {
                    comment_length = if comments_close { length_within_line(after) } else { None };
                    comments_close = comment_length.is_some();
                    // With no blank before it, an open `/*` is part of a path.
                    if !comments_close && follows_blank {
                        break;
                    }
                }
                _ => {}
            }
            let start = command.end;
            command.end += comment_length.unwrap_or(1);
            if comment_length.is_some() {
                command.comments.push(Span::new(start, command.end));
            } else if !byte.is_ascii_whitespace() {
                command.length = command.end;
            }
        }
        command
    }

    /// `text`, which was scanned, with blanks in the place of the command's comments.
    pub fn uncommented(&self, text: &str) -> String {
        blank_out(text, self.comments.iter().copied().filter(|comment| comment.end <= text.len()))
    }

    fn sets_error_levels(&self, text: &str) -> bool {
        let written = self.uncommented(Span::new(0, self.length).text(text));
        let mut words =
            written.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        words
            .find(|word| !word.eq_ignore_ascii_case("SET"))
            .is_some_and(|word| word.eq_ignore_ascii_case("ERRORLEVEL"))
    }
}

/// The name that `text` starts with, after any dot.
pub(super) fn first_word(text: &str) -> &str {
    let undotted = text.strip_prefix('.').unwrap_or(text);
    undotted.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// The name of the command that `text` starts with, if it starts with one. BTEQ takes a few with no
/// dot.
pub(super) fn command_name(text: &str) -> Option<&str> {
    let name = first_word(text);
    let needs_no_dot =
        ["LOGON", "LOGOFF", "QUIT", "EXIT"].iter().any(|word| name.eq_ignore_ascii_case(word));
    (text.starts_with(['.', '=']) || needs_no_dot).then_some(name)
}

/// The length of the `/*` comment that `text` starts with, if it closes on the same line.
fn length_within_line(text: &[u8]) -> Option<usize> {
    let inside = &text[2..];
    let stop = inside.windows(2).position(|pair| pair == b"*/" || pair[0] == b'\n')?;
    (inside[stop] == b'*').then_some(stop + 4)
}
