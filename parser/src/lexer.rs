//! Cuts text into words, literals, symbols and comments. It never fails: what is wrong is a lexeme
//! too.

use logos::{Lexer, Logos};

use crate::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C\x1A]+")]
pub(crate) enum Lexeme {
    #[regex("[a-zA-Z_$#][a-zA-Z0-9_$#]*", rest_of_word)]
    #[regex(r"[^\x00-\x7F]", beyond_ascii)]
    Word,
    #[token("\"", |lexer| quoted(lexer, '"', Lexeme::QuotedName))]
    QuotedName,
    #[token("'", |lexer| quoted(lexer, '\'', Lexeme::String))]
    String,
    #[regex(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r"[-+*/%=<>(),.;:?@&|^~!\[\]{}]|<>|<=|>=|!=|\^=|~=|\|\||!!|\*\*|::")]
    Symbol,
    #[token("--", line_comment)]
    #[token("/*", block_comment)]
    Comment,
    /// `/*+ ... */`.
    Hint,
    /// A blank outside ASCII, or a byte order mark.
    Blank,
    /// A string, quoted name or comment that runs to the end of the text.
    Unclosed,
    Invalid,
    /// Stands after a request's last token.
    End,
}

pub(crate) fn lex(text: &str) -> impl Iterator<Item = (Lexeme, Span)> {
    Lexeme::lexer(text)
        .spanned()
        .map(|(kind, range)| (kind.unwrap_or(Lexeme::Invalid), Span::new(range.start, range.end)))
        .filter(|(kind, _)| *kind != Lexeme::Blank)
}

/// SQL with blanks in the place of its comments and hints, for code that reads words without
/// parsing.
pub fn without_comments(sql: &str) -> String {
    let comments = lex(sql).filter(|(kind, _)| matches!(kind, Lexeme::Comment | Lexeme::Hint));
    blank_out(sql, comments.map(|(_, span)| span))
}

/// Each byte of the spans, which are in order, becomes a blank. So other spans into the text still
/// hold.
pub(crate) fn blank_out(text: &str, spans: impl Iterator<Item = Span>) -> String {
    let mut blanked = String::with_capacity(text.len());
    for span in spans {
        blanked += Span::new(blanked.len(), span.start).text(text);
        blanked.extend(std::iter::repeat_n(' ', span.end - span.start));
    }
    let rest = Span::new(blanked.len(), text.len()).text(text);
    blanked + rest
}

/// The text between the quotes of a string or name, with doubled quotes made single.
pub(crate) fn unquote(quoted: &str) -> String {
    let inner = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    let (quote, doubled) = if quoted.starts_with('"') { ("\"", "\"\"") } else { ("'", "''") };
    if inner.contains(quote) { inner.replace(doubled, quote) } else { inner.to_owned() }
}

fn rest_of_word(lexer: &mut Lexer<Lexeme>) {
    let rest = lexer.remainder();
    if rest.as_bytes().first().is_some_and(|byte| !byte.is_ascii()) || !lexer.slice().is_ascii() {
        let is_name_character = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '#');
        lexer.bump(rest.find(|c| !is_name_character(c)).unwrap_or(rest.len()));
    }
}

fn beyond_ascii(lexer: &mut Lexer<Lexeme>) -> Lexeme {
    if lexer.slice().starts_with(char::is_alphabetic) {
        rest_of_word(lexer);
        Lexeme::Word
    } else if lexer.slice().starts_with(|c: char| c.is_whitespace() || c == '\u{FEFF}') {
        Lexeme::Blank
    } else if lexer.slice() == "¦" && lexer.remainder().starts_with('¦') {
        // A mainframe's `||`.
        lexer.bump('¦'.len_utf8());
        Lexeme::Symbol
    } else {
        Lexeme::Invalid
    }
}

fn quoted(lexer: &mut Lexer<Lexeme>, quote: char, kind: Lexeme) -> Lexeme {
    while let Some(length) = lexer.remainder().find(quote) {
        lexer.bump(length + 1);
        if !lexer.remainder().starts_with(quote) {
            return kind;
        }
        lexer.bump(1);
    }
    unclosed(lexer)
}

fn line_comment(lexer: &mut Lexer<Lexeme>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\n', '\r']).unwrap_or(rest.len()));
}

fn block_comment(lexer: &mut Lexer<Lexeme>) -> Lexeme {
    let rest = lexer.remainder();
    let Some(length) = rest.find("*/") else { return unclosed(lexer) };
    lexer.bump(length + 2);
    // A rule drawn with plus signs is not a hint.
    if rest.starts_with('+') && !rest.starts_with("++") && !rest.starts_with("+-") {
        Lexeme::Hint
    } else {
        Lexeme::Comment
    }
}

fn unclosed(lexer: &mut Lexer<Lexeme>) -> Lexeme {
    lexer.bump(lexer.remainder().len());
    Lexeme::Unclosed
}
