//! Changes to SQL text that leave the rest of it as it was written.

use parser::{Span, TokenClass};

/// Puts `text` in the place of `span`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn insertion(at: usize, text: impl Into<String>) -> Self {
        Self::new(Span::new(at, at), text)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.span.start < other.span.end && other.span.start < self.span.end
    }

    /// The same edit, for the part of the text that starts at `start`.
    pub fn from(&self, start: usize) -> Self {
        Self::new(Span::new(self.span.start - start, self.span.end - start), &self.text)
    }
}

/// An edit that overlaps an earlier one is left out.
pub fn edited<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut result, mut copied) = (String::new(), 0);
    for edit in edits {
        if edit.span.start >= copied {
            append(&mut result, Span::new(copied, edit.span.start).text(text));
            append(&mut result, &edit.text);
            copied = edit.span.end;
        }
    }
    append(&mut result, Span::new(copied, text.len()).text(text));
    result
}

/// Keeps two words apart, where a parenthesis that was replaced did so.
fn append(text: &mut String, more: &str) {
    let is_letter = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '"' | '\'');
    if text.ends_with(is_letter) && more.starts_with(is_letter) {
        text.push(' ');
    }
    text.push_str(more);
}

/// The tokens outside all parentheses, without comments. Each pair of parentheses, with all that it
/// holds, is one token.
pub fn outer_tokens(sql: &str) -> Vec<Span> {
    let (mut tokens, mut depth): (Vec<Span>, usize) = (Vec::new(), 0);
    for (class, span) in parser::highlight(sql) {
        match tokens.last_mut() {
            _ if matches!(class, TokenClass::Comment | TokenClass::Hint) => {}
            Some(group) if depth > 0 => group.end = span.end,
            _ => tokens.push(span),
        }
        match span.text(sql) {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    tokens
}

/// Whether the first token, comments aside, is this word.
pub fn starts_with_word(sql: &str, word: &str) -> bool {
    let mut tokens = parser::highlight(sql);
    let first = tokens.find(|(class, _)| !matches!(class, TokenClass::Comment | TokenClass::Hint));
    first.is_some_and(|(_, span)| span.text(sql).eq_ignore_ascii_case(word))
}
