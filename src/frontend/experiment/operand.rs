//! The names in a condition: which counter, variant or value of the point each stands for, and the
//! SQL for the short ways of testing text, as in `join_method has merge`.

use parser::{TokenClass, quote_string};

use super::definition::distinct;
use super::design::{Design, Point};
use super::document::mistake;
use super::measurement::{MEASURES, Measurement};
use super::parameter::{Parameter, Scalar};
use crate::engine::outcome::{Cell, JoinMethod};
use crate::error::{Error, Result};

const ERROR_CODE: &str = "error_code";
const JOIN_METHOD: &str = "join_method";

/// A part of a condition.
pub enum Piece {
    Sql(String),
    /// A literal that takes part in arithmetic or a comparison.
    Number(String),
    Operand(Operand),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A value of the point.
    Parameter { name: String, is_text: bool },
    /// A measure, `error_code` or `join_method`: of the row itself, or of that variant's row at the
    /// same point.
    Measure(Option<usize>, &'static str),
}

/// What a condition is tested on.
pub struct Observation<'a> {
    pub point: &'a Point,
    /// The row's measurement, or that of another variant at the same point.
    pub measurement: &'a dyn Fn(Option<usize>) -> Option<&'a Measurement>,
}

impl Operand {
    /// `None` if its query has not been run.
    pub fn value(&self, observation: &Observation) -> Option<Cell> {
        let value = match self {
            Self::Parameter { name, is_text } => match observation.point.value(name) {
                Some(value) if *is_text => Some(Cell::Text(value.text.clone())),
                value => value.and_then(Scalar::as_f64).map(Cell::Float),
            },
            Self::Measure(variant, name) => {
                let measurement = (observation.measurement)(*variant)?;
                match *name {
                    ERROR_CODE => Some(Cell::Float(measurement.error_code().into())),
                    _ if measurement.fault.is_some() => None,
                    JOIN_METHOD if measurement.join_methods.is_empty() => {
                        Some(Cell::Text("no join".to_owned()))
                    }
                    JOIN_METHOD => Some(Cell::Text(measurement.join_method())),
                    _ => measurement.figure(name).map(Cell::Float),
                }
            }
        };
        Some(value.unwrap_or(Cell::Null))
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Parameter { is_text: true, .. } | Self::Measure(_, JOIN_METHOD))
    }

    pub fn label(&self, design: &Design) -> String {
        match self {
            Self::Parameter { name, .. } => name.clone(),
            Self::Measure(None, name) => (*name).to_owned(),
            Self::Measure(Some(variant), name) => {
                format!("{}.{name}", design.definition.variants[*variant].name)
            }
        }
    }
}

/// Cuts a condition into SQL's tokens, and finds what its names stand for.
pub fn resolve(text: &str, design: &Design) -> Result<Vec<Piece>> {
    let mut resolver = Resolver { rest: text, design, pieces: Vec::new() };
    while let Some((class, token)) = resolver.next_token() {
        match resolver.operand(class, token)? {
            Some(operand) if operand.is_text() => resolver.test_of_text(operand)?,
            Some(operand) => resolver.pieces.push(Piece::Operand(operand)),
            None if class == TokenClass::Number && !resolver.is_in_argument() => {
                resolver.pieces.push(Piece::Number(token.replace('_', "")));
            }
            None => resolver.pieces.push(sql(if token == "==" { "=" } else { token })),
        }
    }
    Ok(resolver.pieces)
}

struct Resolver<'a> {
    rest: &'a str,
    design: &'a Design,
    pieces: Vec<Piece>,
}

impl<'a> Resolver<'a> {
    /// Beside SQL's tokens, there are `${name}`, `==` and numbers such as `1_000`.
    fn next_token(&mut self) -> Option<(TokenClass, &'a str)> {
        let is_remark = |class| matches!(class, TokenClass::Comment | TokenClass::Hint);
        let (class, span) = parser::highlight(self.rest).find(|(class, _)| !is_remark(*class))?;
        let rest = &self.rest[span.start..];
        let digits = rest.find(|c| !matches!(c, '0'..='9' | '_' | '.')).unwrap_or(rest.len());
        let (class, length) = match rest.find('}') {
            Some(end) if rest.starts_with("${") => (TokenClass::Name, end + 1),
            _ if rest.starts_with("==") => (TokenClass::Symbol, 2),
            _ if rest.starts_with(|c: char| c.is_ascii_digit()) && rest[..digits].contains('_') => {
                (TokenClass::Number, digits)
            }
            _ => (class, span.end - span.start),
        };
        self.rest = &rest[length..];
        Some((class, &rest[..length]))
    }

    /// Whether the last token is a whole argument of a function or a type, which may need a whole
    /// number.
    fn is_in_argument(&self) -> bool {
        let starts_argument = match &self.pieces[..] {
            [.., Piece::Sql(comma)] if comma == "," => true,
            [.., Piece::Sql(name), Piece::Sql(opening)] => {
                opening == "(" && name.starts_with(char::is_alphabetic)
            }
            _ => false,
        };
        starts_argument && self.rest.trim_start().starts_with([',', ')'])
    }

    /// `None` if the token is left to SQL.
    fn operand(&mut self, class: TokenClass, token: &'a str) -> Result<Option<Operand>> {
        use TokenClass::{Keyword, Name};
        let variable = token.strip_prefix("${").and_then(|name| name.strip_suffix('}'));
        let name = variable.unwrap_or_else(|| unquoted(token));
        let is_name = matches!(class, Keyword | Name);
        if (is_name || class == TokenClass::String)
            && let Some(rest) = self.rest.strip_prefix('.')
        {
            let variant = self.design.variant(name)?;
            self.rest = rest;
            let name = self.next_token().map_or("", |(_, token)| unquoted(token));
            let measure = measure_named(name).ok_or_else(|| self.unknown(name))?;
            return Ok(Some(Operand::Measure(Some(variant), measure)));
        }
        if !is_name {
            return Ok(None);
        }
        if let Some(measure) = measure_named(name).filter(|_| variable.is_none()) {
            return Ok(Some(Operand::Measure(None, measure)));
        }
        match self.design.values(name).map(|value| value.as_f64().is_none()).max() {
            Some(is_text) => Ok(Some(Operand::Parameter { name: name.to_owned(), is_text })),
            None if class == Keyword || self.rest.trim_start().starts_with('(') => Ok(None),
            None => Err(self.unknown(name)),
        }
    }

    /// Text that is tested for equality is held against the values that it can have, so that a
    /// misspelt one is a mistake rather than a condition that never holds.
    fn test_of_text(&mut self, operand: Operand) -> Result<()> {
        let before_sign = self.rest;
        let sign = self.next_token().map(|(_, sign)| sign.to_ascii_lowercase()).unwrap_or_default();
        let pieces = match (&operand, sign.as_str()) {
            (Operand::Measure(..), "=" | "==" | "!=" | "<>" | "has") => {
                let method = join_method_named(self.word())?;
                let (pattern, wanted) = match sign.as_str() {
                    "=" | "==" => (format!(r"{method}(\+{method})*"), 1),
                    _ => (format!(r"(.*\+)?{method}(\+.*)?"), u8::from(sign == "has")),
                };
                let end = format!(", '{pattern}') = {wanted})");
                vec![sql("(REGEXP_SIMILAR("), Piece::Operand(operand), sql(end)]
            }
            (Operand::Parameter { name, .. }, "=" | "==" | "!=" | "<>") => {
                let value = quote_string(&self.value_of(name)?);
                let sign = if sign.starts_with('=') { "=" } else { "<>" };
                vec![Piece::Operand(operand), sql(format!("{sign} {value}"))]
            }
            _ => {
                self.rest = before_sign;
                vec![Piece::Operand(operand)]
            }
        };
        self.pieces.extend(pieces);
        Ok(())
    }

    /// In its one spelling, so that `false` finds a setting that is `off`.
    fn value_of(&mut self, name: &str) -> Result<String> {
        let known = distinct(self.design.values(name).map(|value| value.text.as_str()));
        // A value may itself hold a word such as AND.
        let word = match unquoted(self.rest.trim()) {
            whole if known.contains(&whole) => {
                self.rest = "";
                whole
            }
            _ => self.word(),
        };
        let Scalar { text, .. } = Parameter::named(name).accept(name, Scalar::word(word))?;
        if !known.contains(&text.as_str()) {
            return Err(mistake(format!("{name} is never {text}.")).suggesting(&text, known));
        }
        Ok(text)
    }

    /// The text up to the end of the comparison, less any quotes around it.
    fn word(&mut self) -> &'a str {
        let ends = |token: &str| {
            ["AND", "OR", "THEN", ")"].iter().any(|end| end.eq_ignore_ascii_case(token))
        };
        let mut spans = parser::highlight(self.rest).map(|(_, span)| span);
        let end = spans.find(|span| ends(span.text(self.rest))).map(|span| span.start);
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        unquoted(word.trim())
    }

    fn unknown(&self, name: &str) -> Error {
        let measures: Vec<&str> = measure_names().collect();
        mistake(format!("There is no counter or variable named {name}."))
            .with_hint(format!("The counters are {}.", measures.join(", ")))
            .suggesting(name, measures.into_iter().chain(self.design.names()))
    }
}

fn sql(text: impl Into<String>) -> Piece {
    Piece::Sql(text.into())
}

fn unquoted(word: &str) -> &str {
    let within = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    within('\'').or_else(|| within('"')).unwrap_or(word)
}

fn measure_names<'a>() -> impl Iterator<Item = &'a str> {
    MEASURES
        .iter()
        .map(|measure| measure.name)
        .chain([ERROR_CODE, JOIN_METHOD])
        .map(|name| -> &str { name })
}

fn measure_named(name: &str) -> Option<&'static str> {
    measure_names().find(|known| known.eq_ignore_ascii_case(name))
}

fn join_method_named(word: &str) -> Result<&'static str> {
    let names = JoinMethod::NAMES;
    names.iter().copied().find(|name| name.eq_ignore_ascii_case(word)).ok_or_else(|| {
        mistake(format!("There is no join method named {word}."))
            .with_hint(format!("The methods are {}.", names.join(", ")))
            .suggesting(word, names)
    })
}
