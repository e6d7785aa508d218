//! Keeps a note of each spelling that is not Teradata's. Whether one is an error is for the caller
//! to say.

use super::Parser;
use crate::keywords::is_reserved_in_teradata;
use crate::lexer::Lexeme;
use crate::{Foreign, Span, Spelling};

const MAX_NOTED: usize = 200;

impl Parser<'_> {
    pub fn note(&mut self, spelling: Spelling, span: Span) {
        if self.foreign.len() < MAX_NOTED {
            self.foreign.push(Foreign { spelling, span });
        }
    }

    /// Notes the tokens consumed since index `start`.
    pub fn note_phrase(&mut self, start: usize) {
        let span = self.since(self.token_at(start).span());
        self.note(Spelling::Phrase(self.normalised_since(start)), span);
    }

    /// Notes the next token, and leaves it unread.
    pub fn note_next(&mut self) {
        self.note(Spelling::Phrase(self.peek().to_owned()), self.span());
    }

    /// As [`Parser::eat_pattern`], for a phrase that Teradata lacks.
    pub fn eat_foreign(&mut self, pattern: &str) -> bool {
        let start = self.position;
        self.eat_pattern(pattern).then(|| self.note_phrase(start)).is_some()
    }

    /// Notes such a phrase if it comes next, and leaves it unread.
    pub fn note_if_next(&mut self, pattern: &str) {
        let start = self.position;
        self.eat_foreign(pattern);
        self.position = start;
    }

    /// Notes each reserved word among these tokens, which are the parts of a name.
    pub fn note_reserved(&mut self, tokens: std::ops::Range<usize>) {
        for index in tokens {
            let token = *self.token_at(index);
            if token.kind == Lexeme::Word && is_reserved_in_teradata(token.text) {
                self.note(Spelling::ReservedWord, token.span());
            }
        }
    }
}
