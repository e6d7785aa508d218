//! The SQL grammar, by recursive descent, with one method for each clause.
//!
//! Each module adds methods to [`Parser`]. None backtracks over a part that can nest, so time is
//! linear.

mod alter;
mod call;
mod column;
mod cursor;
mod data_type;
mod ddl;
mod dml;
mod expr;
mod foreign;
mod from;
mod grant;
mod hint;
mod interval;
mod json;
mod literal;
mod name;
mod old_window;
mod period;
mod predicate;
mod primary;
mod query;
mod routine;
mod session;
mod statement;
mod statistics;
mod table;
mod tokens;
mod window;

pub(crate) use literal::exact_number;

use cursor::Parser;
pub(crate) use predicate::compare_op;
use tokens::{Token, tokenize};

use crate::ast::{DataType, Expr, ObjectName, Query, Request};
use crate::error::Parsed;
use crate::keywords::{keywords, near_misses};
use crate::lexer::Lexeme;
use crate::{MAX_REQUEST_BYTES, Span, SyntaxError, SyntaxErrorKind};

/// Parses statements parted by `;` as one request.
pub fn parse_request(text: &str) -> Result<Request, SyntaxError> {
    parse(text, |parser, hints| parser.request(hints))
}

/// For the text of a saved definition, which must be read as when it was made. It may hold a form
/// that is refused in new text.
pub mod stored {
    use super::{Expr, Parser, Query, Request, SyntaxError, parse};

    fn as_stored<'p, 'a>(parser: &'p mut Parser<'a>) -> &'p mut Parser<'a> {
        parser.is_stored = true;
        parser
    }

    pub fn parse_request(text: &str) -> Result<Request, SyntaxError> {
        parse(text, |parser, hints| as_stored(parser).request(hints))
    }

    pub fn parse_expression(text: &str) -> Result<Expr, SyntaxError> {
        parse(text, |parser, _| as_stored(parser).expr())
    }

    pub fn parse_query(text: &str) -> Result<Query, SyntaxError> {
        parse(text, |parser, _| as_stored(parser).query())
    }
}

pub fn parse_expression(text: &str) -> Result<Expr, SyntaxError> {
    parse(text, |parser, _| parser.expr())
}

pub fn parse_query(text: &str) -> Result<Query, SyntaxError> {
    parse(text, |parser, _| parser.query())
}

pub fn parse_data_type(text: &str) -> Result<DataType, SyntaxError> {
    parse(text, |parser, _| parser.data_type())
}

pub fn parse_object_name(text: &str) -> Result<ObjectName, SyntaxError> {
    parse(text, |parser, _| parser.object_name())
}

/// Applies `rule` to the whole of `text`. The rule also gets the places of the hint comments.
fn parse<T>(text: &str, rule: fn(&mut Parser, &[Span]) -> Parsed<T>) -> Parsed<T> {
    if text.len() > MAX_REQUEST_BYTES {
        let message =
            format!("the request is longer than the limit of {} MiB", MAX_REQUEST_BYTES >> 20);
        return Err(SyntaxError::limit(Span::default(), message));
    }
    let upper = text.to_ascii_uppercase();
    let (mut tokens, hints) = tokenize(&upper, 0)?;
    let attempt = |tokens: &[Token]| {
        let mut parser = Parser::new(text, tokens);
        let parsed = rule(&mut parser, &hints)?;
        parser.eat(";");
        parser.expect_end()?;
        Ok(parsed)
    };
    attempt(&tokens)
        .map_err(|error| with_suggestion(error, text, &mut tokens, |tokens| attempt(tokens).err()))
}

/// Names a keyword that, put in place of a word at or just before the error, lets the parser get
/// past it. The slip is often the word before, which was taken for an alias.
fn with_suggestion(
    mut error: SyntaxError,
    text: &str,
    tokens: &mut [Token],
    attempt: impl Fn(&[Token]) -> Option<SyntaxError>,
) -> SyntaxError {
    const LONGEST_RETRIED: usize = 20_000;
    if error.kind != SyntaxErrorKind::Syntax || tokens.len() > LONGEST_RETRIED {
        return error;
    }
    let failed = tokens.partition_point(|token| token.span().start < error.span.start);
    let past = tokens.get(failed + 1).map_or(usize::MAX, |token| token.span().start);
    for index in (failed.saturating_sub(2)..=failed).rev() {
        let Some(written) = tokens.get(index).copied().filter(|token| token.kind == Lexeme::Word)
        else {
            continue;
        };
        if keywords().any(|keyword| keyword == written.text) {
            continue;
        }
        for keyword in near_misses(written.text, keywords()) {
            tokens[index].text = keyword;
            if attempt(tokens).is_none_or(|other| other.span.start > past) {
                let word = written.span().text(text);
                error.message += &format!("; did you mean {keyword} instead of '{word}'?");
                return error;
            }
        }
        tokens[index] = written;
    }
    error
}
