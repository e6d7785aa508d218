//! The tokens of one request, with comments set aside and parentheses paired.

use crate::error::Parsed;
use crate::lexer::{Lexeme, lex};
use crate::{MAX_TOKENS, Span, SyntaxError};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Lexeme,
    /// In upper case, quotes included, so that a test for a keyword or symbol is one comparison.
    pub text: &'a str,
    start: u32,
    end: u32,
    /// For `(`, the index of its `)`.
    partner: u32,
}

const UNPAIRED: u32 = u32::MAX;

impl<'a> Token<'a> {
    /// Offsets fit in 32 bits because a request's size is limited.
    fn new(kind: Lexeme, text: &'a str, span: Span) -> Self {
        Self { kind, text, start: span.start as u32, end: span.end as u32, partner: UNPAIRED }
    }

    pub fn end_after(last: Option<&Self>) -> Self {
        let end = last.map_or(0, |token| token.span().end);
        Self::new(Lexeme::End, "", Span::new(end, end))
    }

    pub fn span(&self) -> Span {
        Span::new(self.start as usize, self.end as usize)
    }

    pub fn partner(&self) -> Option<usize> {
        (self.partner != UNPAIRED).then_some(self.partner as usize)
    }
}

/// The tokens and the hint comments of text that is already in upper case, and starts `offset`
/// bytes into the request.
pub(super) fn tokenize(upper: &str, offset: usize) -> Parsed<(Vec<Token<'_>>, Vec<Span>)> {
    let mut tokens: Vec<Token> = Vec::with_capacity((upper.len() / 3 + 2).min(4096));
    let mut hints = Vec::new();
    let mut open = Vec::new();
    for (kind, span) in lex(upper) {
        let text = span.text(upper);
        let span = Span::new(offset + span.start, offset + span.end);
        match kind {
            Lexeme::Comment => continue,
            Lexeme::Hint => {
                hints.push(span);
                continue;
            }
            Lexeme::Unclosed => return Err(unclosed(text, span)),
            Lexeme::Symbol if text == "(" => open.push(tokens.len()),
            Lexeme::Symbol if text == ")" => {
                if let Some(index) = open.pop() {
                    tokens[index].partner = tokens.len() as u32;
                }
            }
            _ => {}
        }
        if tokens.len() == MAX_TOKENS {
            let message = format!("the request has more than the limit of {MAX_TOKENS} tokens");
            return Err(SyntaxError::limit(span, message));
        }
        tokens.push(Token::new(kind, text, span));
    }
    Ok((tokens, hints))
}

fn unclosed(text: &str, span: Span) -> SyntaxError {
    let message = match text.as_bytes().first() {
        Some(b'\'') => "this string has no closing quote",
        Some(b'"') => "this name has no closing quote",
        _ => "this comment has no closing */",
    };
    SyntaxError::syntax(Span::new(span.start, span.start + 1), message)
}
