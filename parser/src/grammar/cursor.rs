//! The parser's place among the tokens: looking ahead, consuming, failing and bounding depth.

use super::routine::RoutineScope;
use super::tokens::Token;
use crate::ast::{Expr, ExprKind};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::{Feature, Foreign, MAX_DEPTH, Span, SyntaxError};

/// Levels that any thread's stack can hold unchecked.
const SHALLOW_DEPTH: usize = 4;
const STACK_RED_ZONE_BYTES: usize = 512 << 10;
const STACK_SEGMENT_BYTES: usize = 4 << 20;

pub(super) struct Parser<'a> {
    pub source: &'a str,
    tokens: &'a [Token<'a>],
    end: Token<'a>,
    /// The index of the next token.
    pub position: usize,
    depth: usize,
    /// The depth of the lowest node under the innermost [`Parser::nested`] call.
    lowest: usize,
    /// Where each call of an old-style window function starts, in ascending order.
    pub old_windows: Vec<usize>,
    /// The clauses that were read and left out of the tree.
    pub ignored: Vec<String>,
    pub foreign: Vec<Foreign>,
    /// The `?` markers that were read, in ascending order.
    pub markers: Vec<Span>,
    /// Present within the definition of a procedure, function or trigger.
    pub routine: Option<Box<RoutineScope>>,
    /// The text is a saved definition's. Every refusal that a release lacked must spare it, or the
    /// file that holds it would no longer open.
    pub is_stored: bool,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, tokens: &'a [Token<'a>]) -> Self {
        let end = Token::end_after(tokens.last());
        Self {
            source,
            tokens,
            end,
            position: 0,
            depth: 0,
            lowest: 0,
            old_windows: Vec::new(),
            ignored: Vec::new(),
            foreign: Vec::new(),
            markers: Vec::new(),
            routine: None,
            is_stored: false,
        }
    }

    pub fn token_at(&self, index: usize) -> &Token<'a> {
        self.tokens.get(index).unwrap_or(&self.end)
    }

    pub fn ahead(&self, count: usize) -> &Token<'a> {
        self.token_at(self.position + count)
    }

    /// The next token's text, in upper case.
    pub fn peek(&self) -> &'a str {
        self.ahead(0).text
    }

    pub fn kind(&self) -> Lexeme {
        self.ahead(0).kind
    }

    pub fn span(&self) -> Span {
        self.ahead(0).span()
    }

    pub fn previous_span(&self) -> Span {
        self.token_at(self.position.saturating_sub(1)).span()
    }

    /// Whether the next token touches the one before it.
    pub fn is_adjacent(&self) -> bool {
        self.previous_span().end == self.span().start
    }

    /// The text after the `)` that closes the `(` at `index`.
    pub fn after_parentheses(&self, index: usize) -> &'a str {
        self.token_at(index).partner().map_or("", |close| self.token_at(close + 1).text)
    }

    /// From the start of `start` to the end of the last token consumed.
    pub fn since(&self, start: Span) -> Span {
        Span::new(start.start, self.previous_span().end.max(start.start))
    }

    /// The expression that began at `start` and has just ended.
    pub fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    pub fn advance(&mut self) -> Span {
        let span = self.span();
        self.position += 1;
        span
    }

    /// Consumes the next token, which stands for `value`.
    pub fn take<T>(&mut self, value: T) -> T {
        self.position += 1;
        value
    }

    /// The number of tokens in `phrase` if they come next. Its tokens are parted by single blanks.
    #[inline]
    fn length_of(&self, phrase: &str) -> Option<usize> {
        if self.peek().as_bytes().first() != phrase.as_bytes().first() {
            return None;
        }
        let (mut rest, mut count) = (phrase, 0);
        loop {
            rest = rest.strip_prefix(self.ahead(count).text)?;
            count += 1;
            if rest.is_empty() {
                return Some(count);
            }
            rest = rest.strip_prefix(' ')?;
        }
    }

    #[inline]
    pub fn at(&self, phrase: &str) -> bool {
        self.length_of(phrase).is_some()
    }

    /// Consumes all of `phrase`, or nothing.
    #[inline]
    pub fn eat(&mut self, phrase: &str) -> bool {
        self.length_of(phrase).map(|count| self.position += count).is_some()
    }

    pub fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// Consumes the first of the phrases that comes next, and gives what it stands for.
    pub fn eat_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, value)| *value)
    }

    /// Consumes all of `pattern`, or nothing. It is a phrase in which `A|B` is either word, a final
    /// `?` makes a token optional, and `<name>`, `<number>` and `<string>` are any token of that
    /// kind.
    pub fn eat_pattern(&mut self, pattern: &str) -> bool {
        let start = self.position;
        for element in pattern.split(' ') {
            let found = element.trim_end_matches('?').split('|').any(|choice| match choice {
                "<name>" => matches!(self.kind(), Lexeme::Word | Lexeme::QuotedName),
                "<number>" => self.kind() == Lexeme::Number,
                "<string>" => self.kind() == Lexeme::String,
                _ => self.peek() == choice,
            });
            if found {
                self.position += 1;
            } else if !element.ends_with('?') {
                self.position = start;
                return false;
            }
        }
        self.position > start
    }

    /// Consumes the first of `patterns` that comes next, and gives its normalised text.
    pub fn eat_inert(&mut self, patterns: &[&str]) -> Option<String> {
        let start = self.position;
        patterns
            .iter()
            .any(|pattern| self.eat_pattern(pattern))
            .then(|| self.normalised_since(start))
    }

    /// Consumes the first of `patterns` that comes next, as a clause of which the user is told that
    /// it has no effect.
    pub fn ignore(&mut self, patterns: &[&str]) -> bool {
        let start = self.position;
        patterns
            .iter()
            .any(|pattern| self.eat_pattern(pattern))
            .then(|| self.ignore_since(start))
            .is_some()
    }

    pub fn ignore_since(&mut self, start: usize) {
        const MOST_REPORTED: usize = 16;
        let clause = self.normalised_since(start);
        if self.ignored.len() < MOST_REPORTED && !self.ignored.contains(&clause) {
            self.ignored.push(clause);
        }
    }

    /// The tokens consumed since index `start`: words in upper case, parted by single blanks.
    pub fn normalised_since(&self, start: usize) -> String {
        let mut text = String::new();
        for token in (start..self.position).map(|index| self.token_at(index)) {
            if !(text.is_empty()
                || text.ends_with(['(', '.'])
                || matches!(token.text, ")" | "," | "."))
            {
                text.push(' ');
            }
            text += if token.kind == Lexeme::Word {
                token.text
            } else {
                token.span().text(self.source)
            };
        }
        text
    }

    /// Consumes `phrase`, or fails at the first token that differs.
    #[inline]
    pub fn expect(&mut self, phrase: &str) -> Parsed<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.missing(phrase)) }
    }

    #[cold]
    fn missing(&mut self, phrase: &str) -> SyntaxError {
        let word = phrase.split(' ').find(|word| !self.eat(word)).unwrap_or(phrase);
        if word.starts_with(char::is_alphabetic) {
            self.expected(word)
        } else {
            self.expected(&format!("'{word}'"))
        }
    }

    pub fn at_statement_end(&self) -> bool {
        matches!(self.peek(), "" | ";" | ")")
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.kind() == Lexeme::End {
            Ok(())
        } else {
            Err(self.expected("the end of the statement"))
        }
    }

    /// Consumes one token, or a whole group in parentheses.
    pub fn skip(&mut self) {
        self.position = self.ahead(0).partner().unwrap_or(self.position) + 1;
    }

    pub fn skip_statement(&mut self) {
        while !self.at_statement_end() {
            self.skip();
        }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> SyntaxError {
        const LONGEST_SHOWN: usize = 40;
        let text = self.span().text(self.source);
        let mut shown: String =
            text.chars().take(LONGEST_SHOWN).take_while(|c| !c.is_control()).collect();
        if shown.len() < text.len() {
            shown += "...";
        }
        let found = match self.kind() {
            Lexeme::End => "the end of the request".to_owned(),
            Lexeme::String | Lexeme::QuotedName => shown,
            Lexeme::Invalid => format!("the character '{}'", text.escape_debug()),
            _ => format!("'{shown}'"),
        };
        SyntaxError::syntax(self.span(), format!("expected {what}, found {found}"))
    }

    #[cold]
    pub fn unsupported(&self, feature: Feature) -> SyntaxError {
        SyntaxError::unsupported(self.span(), feature)
    }

    /// Fails if one of the phrases comes next.
    pub fn refuse(&self, phrases: &[(&str, Feature)]) -> Parsed<()> {
        match phrases.iter().find(|(phrase, _)| self.at(phrase)) {
            Some((_, feature)) => Err(self.unsupported(*feature)),
            None => Ok(()),
        }
    }

    /// Applies `rule` if `phrase` comes next, to what follows it.
    #[inline]
    pub fn after<T>(
        &mut self,
        phrase: &str,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        if self.eat(phrase) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One or more of `rule`, parted by commas.
    pub fn list<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(rule(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    pub fn parenthesised<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inner = rule(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    pub fn parenthesised_list<T>(
        &mut self,
        rule: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = self.list(rule)?;
        if self.eat(")") { Ok(items) } else { Err(self.expected("',' or ')'")) }
    }

    /// Applies `rule` one level down. Every cycle in the grammar passes through here.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer_lowest = std::mem::replace(&mut self.lowest, self.depth);
        self.deepen()?;
        self.depth += 1;
        let parsed = if self.depth <= SHALLOW_DEPTH {
            rule(self)
        } else {
            stacker::maybe_grow(STACK_RED_ZONE_BYTES, STACK_SEGMENT_BYTES, || rule(self))
        };
        self.depth -= 1;
        self.lowest = self.lowest.max(outer_lowest);
        parsed
    }

    /// Accounts for a node put on top of those parsed at this level. A loop builds a deep tree with
    /// no recursion, but whatever walks or drops the tree will recurse.
    pub fn deepen(&mut self) -> Parsed<()> {
        self.lowest += 1;
        if self.lowest <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("the request nests deeper than the limit of {MAX_DEPTH} levels");
        Err(SyntaxError::limit(self.span(), message))
    }
}
