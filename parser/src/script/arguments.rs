//! The arguments of a dot command, and a reader over them.
//!
//! Commands are not cut up as SQL is, since they hold bare paths such as `../data/a-1.csv`.

use std::str::FromStr;

use super::{Argument, OtherCommand};
use crate::ast::Ident;
use crate::error::Parsed;
use crate::lexer::{Lexeme, lex, unquote};
use crate::{Span, SyntaxError};

const PUNCTUATION: [char; 4] = ['=', ',', '(', ')'];

pub(super) struct Arguments<'a> {
    /// The command up to its last argument.
    pub text: &'a str,
    pub position: usize,
}

impl<'a> Arguments<'a> {
    /// What is left, less leading blanks and line continuations.
    pub fn rest(&self) -> &'a str {
        let mut rest = self.text.get(self.position..).unwrap_or_default().trim_start();
        while let Some(next_line) = rest.strip_prefix("-\n").or_else(|| rest.strip_prefix("-\r\n"))
        {
            rest = next_line.trim_start();
        }
        rest
    }

    pub fn rest_span(&self) -> Span {
        Span::new(self.text.len() - self.rest().len(), self.text.len())
    }

    fn peek(&self) -> Option<Argument> {
        let rest = self.rest();
        let (length, quoted) = match lex(rest).next() {
            _ if rest.is_empty() => return None,
            Some((Lexeme::String | Lexeme::QuotedName, span)) if span.start == 0 => {
                (span.end, true)
            }
            _ if rest.starts_with(PUNCTUATION) => (1, false),
            _ => (
                rest.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(&c))
                    .unwrap_or(rest.len()),
                false,
            ),
        };
        let start = self.rest_span().start;
        let span = Span::new(start, start + length);
        let written = span.text(self.text);
        Some(Argument {
            text: if quoted { unquote(written) } else { written.to_owned() },
            quoted,
            span,
        })
    }

    /// Consumes the next argument if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(Argument) -> Option<T>) -> Option<T> {
        let argument = self.peek()?;
        let end = argument.span.end;
        read(argument).inspect(|_| self.position = end)
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.take(|argument| {
            (!argument.quoted && argument.text.eq_ignore_ascii_case(word)).then_some(())
        })
        .is_some()
    }

    pub fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(word)) }
    }

    pub fn optional_number<T: FromStr>(&mut self) -> Option<T> {
        self.take(|argument| argument.text.parse().ok())
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.optional_number().ok_or_else(|| self.expected("a whole number"))
    }

    pub fn optional_string(&mut self) -> Option<String> {
        self.take(|argument| argument.quoted.then_some(argument.text))
    }

    pub fn word(&mut self, what: &str) -> Parsed<Ident> {
        let is_word =
            |argument: &Argument| argument.quoted || !argument.text.starts_with(PUNCTUATION);
        let word = self
            .take(|argument| is_word(&argument).then(|| Ident::new(argument.text, argument.span)));
        word.ok_or_else(|| self.expected(what))
    }

    /// `[,] name [=] number`, if that comes next.
    pub fn option(&mut self, name: &str) -> Parsed<Option<u64>> {
        let start = self.position;
        self.eat(",");
        if !self.eat(name) {
            self.position = start;
            return Ok(None);
        }
        self.eat("=");
        self.number().map(Some)
    }

    /// Consumes all that is left, as it was written.
    pub fn take_rest(&mut self) -> &'a str {
        let rest = self.rest();
        self.position = self.text.len();
        rest
    }

    pub fn other(&mut self, name: Ident) -> OtherCommand {
        let rest = self.rest().to_owned();
        OtherCommand { name, arguments: std::iter::from_fn(|| self.take(Some)).collect(), rest }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.rest().is_empty() { Ok(()) } else { Err(self.expected("the end of the command")) }
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        match self.peek() {
            Some(found) => {
                SyntaxError::syntax(found.span, format!("expected {what}, found '{}'", found.text))
            }
            None => SyntaxError::syntax(
                self.rest_span(),
                format!("expected {what}, found the end of the command"),
            ),
        }
    }
}
