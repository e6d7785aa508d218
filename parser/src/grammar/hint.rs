//! The text of a hint comment. A hint that cannot be read is kept as such, and the next one is
//! tried.

use super::Parser;
use super::tokens::tokenize;
use crate::ast::{Hint, HintKind, HintedMethod, Ident, JoinTree, RowsCorrection};
use crate::error::Parsed;
use crate::keywords::near_misses;
use crate::{Span, SyntaxError};

const HINT_NAMES: [&str; 9] = [
    "LEADING",
    "NESTLOOP",
    "MERGEJOIN",
    "HASHJOIN",
    "PRODUCTJOIN",
    "ROWS",
    "SET",
    "DUPLICATE",
    "REDISTRIBUTE",
];

/// Adds the hints of the comment at `comment` to `hints`.
pub(super) fn read_hints(source: &str, comment: Span, hints: &mut Vec<Hint>) {
    let inside = Span::new(comment.start + "/*+".len(), comment.end - "*/".len());
    let unreadable = |span: Span, error: SyntaxError| HintKind::Unreadable {
        text: span.text(source).trim().to_owned(),
        reason: error.message,
    };
    let upper = inside.text(source).to_ascii_uppercase();
    let tokens = match tokenize(&upper, inside.start) {
        Ok((tokens, _)) => tokens,
        Err(error) => return hints.push(Hint { kind: unreadable(inside, error), span: inside }),
    };
    let mut parser = Parser::new(source, &tokens);
    while !parser.peek().is_empty() {
        let (start, first) = (parser.span(), parser.position);
        let kind = parser.hint().unwrap_or_else(|error| {
            parser.position = first;
            parser.skip_hint();
            unreadable(parser.since(start), error)
        });
        hints.push(Hint { kind, span: parser.since(start) });
        parser.eat(",");
    }
}

impl Parser<'_> {
    fn skip_hint(&mut self) {
        self.skip();
        if self.at("(") && self.ahead(0).partner().is_none() {
            while !self.peek().is_empty() {
                self.advance();
            }
        } else if self.at("(") || (self.eat("=") && !self.peek().is_empty()) {
            self.skip();
        }
    }

    fn hint(&mut self) -> Parsed<HintKind> {
        let word = self.peek();
        let name = self.word()?;
        let method = match word.strip_prefix("NO").unwrap_or(word) {
            "NESTLOOP" | "YBBATCHEDNL" => Some(HintedMethod::NestLoop),
            "MERGEJOIN" => Some(HintedMethod::Merge),
            "HASHJOIN" => Some(HintedMethod::Hash),
            "PRODUCTJOIN" => Some(HintedMethod::Product),
            _ => None,
        };
        match (word, method) {
            (_, Some(method)) => {
                let tables = self.parenthesised(|parser| parser.hinted_tables(2))?;
                Ok(HintKind::Join { method, forbid: word.starts_with("NO"), tables })
            }
            ("LEADING", _) => self.parenthesised(Self::leading),
            ("ROWS", _) => self.parenthesised(Self::rows_hint),
            ("SET", _) => self.parenthesised(|parser| {
                let name = parser.word()?;
                parser.eat_any(&["=", ","]);
                Ok(HintKind::Set { name, value: parser.setting_value()? })
            }),
            ("DUPLICATE", _) => {
                self.parenthesised(|parser| parser.hinted_tables(1)).map(HintKind::Duplicate)
            }
            ("REDISTRIBUTE", _) => {
                self.parenthesised(|parser| parser.hinted_tables(1)).map(HintKind::Redistribute)
            }
            ("O_CBO_RULE_SWAP_OUTER_JOIN" | "LEFT_TO_RIGHT_ENABLED", _) => {
                self.expect("=")?;
                Ok(HintKind::Set {
                    name: Ident::new("swap_outer_join", name.span),
                    value: self.setting_value()?,
                })
            }
            _ => {
                let suggestion = near_misses(word, HINT_NAMES.into_iter())
                    .first()
                    .map(|near| format!("; did you mean {near}?"));
                Err(SyntaxError::syntax(
                    name.span,
                    format!("there is no hint named {name}{}", suggestion.unwrap_or_default()),
                ))
            }
        }
    }

    fn hinted_tables(&mut self, fewest: usize) -> Parsed<Vec<Ident>> {
        let mut tables = Vec::new();
        while tables.len() < fewest || (self.at_name() && !self.peek().starts_with('#')) {
            if !self.at_name() || self.peek().starts_with('#') {
                return Err(self.expected(if tables.is_empty() {
                    "a table"
                } else {
                    "another table"
                }));
            }
            tables.push(self.object_name()?.name);
            self.eat(",");
        }
        Ok(tables)
    }

    fn leading(&mut self) -> Parsed<HintKind> {
        if self.at("(") {
            self.join_tree().map(HintKind::Leading)
        } else {
            self.hinted_tables(2).map(HintKind::LeadingOrder)
        }
    }

    fn join_tree(&mut self) -> Parsed<JoinTree> {
        if !self.at("(") {
            return Ok(JoinTree::Table(self.object_name()?.name));
        }
        self.parenthesised(|parser| {
            let outer = Box::new(parser.nested(Self::join_tree)?);
            parser.eat(",");
            Ok(JoinTree::Join { outer, inner: Box::new(parser.nested(Self::join_tree)?) })
        })
    }

    fn rows_hint(&mut self) -> Parsed<HintKind> {
        let tables = self.hinted_tables(1)?;
        // `#` may be part of a name, so `#10` is one token.
        let start = self.span();
        while !matches!(self.peek(), ")" | "") {
            self.advance();
        }
        let text = self.since(start).text(self.source);
        let (sign, number) = text.split_at_checked(1).unwrap_or_default();
        let number =
            number.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let correction = match (sign, number) {
            ("#", Some(rows)) => RowsCorrection::Exactly(rows),
            ("+", Some(rows)) => RowsCorrection::Add(rows),
            ("-", Some(rows)) => RowsCorrection::Add(-rows),
            ("*", Some(factor)) => RowsCorrection::Multiply(factor),
            _ => {
                return Err(SyntaxError::syntax(
                    start,
                    "expected #rows, +rows, -rows or *factor after the tables",
                ));
            }
        };
        Ok(HintKind::Rows { tables, correction })
    }
}
