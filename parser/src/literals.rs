//! Parts a request's text into its numbers and strings and all the rest, by which a plan is found
//! again without parsing.
//!
//! It looks only for digits and quotes, so what it finds may lie in a comment or a quoted name.
//! [`Literals::position_of`] tells which ones the parser took as values.

use crate::Span;
use crate::ast::{Expr, ExprKind, Literal};
use crate::grammar::exact_number;
use crate::lexer::unquote;

/// No UTF-8 text has these bytes.
const NUMBER_MARK: u8 = 0xFE;
const STRING_MARK: u8 = 0xFF;

/// One may be read again and again, which saves allocations for each request.
#[derive(Debug, Default)]
pub struct Literals {
    /// The text with a mark in the place of each number and string.
    pub rest: Vec<u8>,
    pub spans: Vec<Span>,
}

impl Literals {
    pub fn read(&mut self, sql: &str) {
        self.rest.clear();
        self.spans.clear();
        let (bytes, mut copied, mut at) = (sql.as_bytes(), 0, 0);
        while let Some(&byte) = bytes.get(at) {
            let found = match byte {
                b'\'' => string_end(bytes, at).map(|end| (STRING_MARK, end)),
                b'0'..=b'9' if !follows_name(bytes, at) => {
                    Some((NUMBER_MARK, number_end(bytes, at)))
                }
                _ => None,
            };
            let Some((mark, end)) = found else {
                at += 1;
                continue;
            };
            self.rest.extend_from_slice(&bytes[copied..at]);
            self.rest.push(mark);
            self.spans.push(Span::new(at, end));
            (copied, at) = (end, end);
        }
        self.rest.extend_from_slice(&bytes[copied..]);
    }

    /// Which of them is this expression, if it is one plain literal, such as `-7`, `'x'` or
    /// `DATE '2024-01-31'`.
    pub fn position_of(&self, expr: &Expr, sql: &str) -> Option<usize> {
        let ExprKind::Literal(literal) = &expr.kind else { return None };
        let position = self.spans.binary_search_by_key(&expr.span.end, |span| span.end).ok()?;
        let span = self.spans[position];
        let prefix = sql.get(expr.span.start..span.start)?;
        let is_plain = match literal {
            Literal::Integer(_) | Literal::Decimal { .. } => matches!(prefix, "" | "-"),
            Literal::String(_) => prefix.is_empty(),
            Literal::Date(_) | Literal::Time(_) | Literal::Timestamp(_) => {
                prefix.trim_end().bytes().all(|byte| byte.is_ascii_alphabetic())
            }
            _ => false,
        };
        is_plain.then_some(position)
    }

    /// The literal at that position, which stands where one `like` it stood in another text. `None`
    /// if only the parser can read it.
    pub fn literal_at(&self, position: usize, like: &Expr, sql: &str) -> Option<Literal> {
        let (span, ExprKind::Literal(literal)) = (self.spans.get(position)?, &like.kind) else {
            return None;
        };
        let text = span.text(sql);
        Some(match literal {
            Literal::String(_) => Literal::String(unquote(text)),
            Literal::Date(_) => Literal::Date(unquote(text)),
            Literal::Time(_) => Literal::Time(unquote(text)),
            Literal::Timestamp(_) => Literal::Timestamp(unquote(text)),
            _ => exact_number(text, sql[..span.start].ends_with('-'))?,
        })
    }
}

fn follows_name(bytes: &[u8], at: usize) -> bool {
    let is_of_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
    bytes[..at].last().is_some_and(is_of_name)
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let digits_end =
        |from: usize| from + bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let end = digits_end(start);
    if bytes.get(end) == Some(&b'.') { digits_end(end + 1) } else { end }
}

fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut end = start;
    while bytes.get(end) == Some(&b'\'') {
        end += 2 + bytes[end + 1..].iter().position(|byte| *byte == b'\'')?;
    }
    Some(end)
}
