//! The conditions of expectations, such as `block_reads <= 2 * amps` and `join_method = merge`.

use std::cmp::Ordering;

use super::definition::distinct;
use super::design::{Design, Point};
use super::document::mistake;
use super::measurement::{MEASURES, Measure, Measurement};
use super::parameter::{Parameter, Scalar};
use super::template::is_name_character;
use crate::engine::outcome::JoinMethod;
use crate::error::{Error, Result};

const MAX_CHARACTERS: usize = 500;

type Relation = fn(Ordering) -> bool;

/// A longer sign comes before one that starts it.
const RELATIONS: [(&str, Relation); 8] = [
    ("<=", Ordering::is_le),
    (">=", Ordering::is_ge),
    ("<>", Ordering::is_ne),
    ("!=", Ordering::is_ne),
    ("==", Ordering::is_eq),
    ("=", Ordering::is_eq),
    ("<", Ordering::is_lt),
    (">", Ordering::is_gt),
];

pub enum Condition {
    Compare(Term, Relation, Term),
    Joins(Quantifier, &'static str),
    /// A value of the point that is not a number is this text, or is not.
    Is {
        name: String,
        text: String,
        equal: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Quantifier {
    All,
    Some,
    None,
}

pub enum Term {
    Number(f64),
    OfPoint(String),
    /// A measure or `error_code`, of the row itself or of that variant's row at the same point.
    Measured(Option<usize>, &'static str),
    Operation(Box<Term>, fn(f64, f64) -> f64, Box<Term>),
}

/// What a condition is tested on.
pub struct Subject<'a> {
    pub point: &'a Point,
    pub measurement: &'a dyn Fn(Option<usize>) -> Option<&'a Measurement>,
}

pub struct Finding {
    pub holds: bool,
    /// As in `3 against 2`.
    pub found: String,
}

impl Condition {
    pub fn parse(text: &str, design: &Design) -> Result<Self> {
        if text.chars().count() > MAX_CHARACTERS {
            return Err(mistake(format!("A condition has at most {MAX_CHARACTERS} characters.")));
        }
        let mut reader = Reader { rest: text, design };
        let first = reader.name().unwrap_or_default();
        if first.eq_ignore_ascii_case("join_method") {
            return reader.joins();
        }
        if design.values(first).any(|value| value.as_f64().is_none()) {
            return reader.is(first);
        }
        reader.rest = text;
        let left = reader.sum()?;
        let relation = reader.relation().ok_or_else(|| reader.expected("<, <=, =, !=, >= or >"))?;
        let right = reader.sum()?;
        if !reader.rest.trim().is_empty() {
            return Err(reader.expected("the end").with_hint("Give several conditions as a list."));
        }
        Ok(Self::Compare(left, relation, right))
    }

    /// `None` if a measurement that it needs is missing or failed.
    pub fn test(&self, subject: &Subject) -> Option<Finding> {
        Some(match self {
            Self::Compare(left, relation, right) => {
                let (left, right) = (left.value(subject)?, right.value(subject)?);
                let shown = |figure: f64| (figure * 1000.0).round() / 1000.0;
                let found = format!("{} against {}", shown(left), shown(right));
                Finding { holds: left.partial_cmp(&right).is_some_and(relation), found }
            }
            Self::Joins(quantifier, method) => {
                let measurement = (subject.measurement)(None).filter(|own| own.fault.is_none())?;
                let joins = &measurement.join_methods;
                let matching = joins.iter().filter(|own| own == method).count();
                let holds = match quantifier {
                    Quantifier::All => matching > 0 && matching == joins.len(),
                    Quantifier::Some => matching > 0,
                    Quantifier::None => matching == 0,
                };
                Finding {
                    holds,
                    found: if joins.is_empty() {
                        "no join".into()
                    } else {
                        measurement.join_method()
                    },
                }
            }
            Self::Is { name, text, equal } => {
                let found = subject.point.value(name)?.text.clone();
                Finding { holds: (found == *text) == *equal, found }
            }
        })
    }

    /// Each measure that it reads, with the variant that it names, if any.
    pub fn measures(&self) -> Vec<(Option<usize>, &'static str)> {
        match self {
            Self::Compare(left, _, right) => [left.measures(), right.measures()].concat(),
            Self::Joins(..) => vec![(None, "join_method")],
            Self::Is { .. } => Vec::new(),
        }
    }
}

impl Term {
    fn value(&self, subject: &Subject) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::OfPoint(name) => subject.point.value(name)?.as_f64(),
            Self::Measured(variant, "error_code") => {
                Some((subject.measurement)(*variant)?.error_code().into())
            }
            Self::Measured(variant, name) => (subject.measurement)(*variant)?.figure(name),
            Self::Operation(left, operate, right) => {
                Some(operate(left.value(subject)?, right.value(subject)?))
            }
        }
    }

    fn measures(&self) -> Vec<(Option<usize>, &'static str)> {
        match self {
            Self::Number(_) | Self::OfPoint(_) => Vec::new(),
            Self::Measured(variant, name) => vec![(*variant, *name)],
            Self::Operation(left, _, right) => [left.measures(), right.measures()].concat(),
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
    design: &'a Design,
}

type Operator = (&'static str, fn(f64, f64) -> f64);

impl<'a> Reader<'a> {
    fn joins(&mut self) -> Result<Condition> {
        let quantifier = if self.take("has ") {
            Quantifier::Some
        } else if self.equality("=, != or has")? {
            Quantifier::All
        } else {
            Quantifier::None
        };
        let (word, names) = (self.word(), JoinMethod::NAMES);
        let method =
            names.iter().find(|name| name.eq_ignore_ascii_case(word)).ok_or_else(|| {
                mistake(format!("There is no join method named {word}."))
                    .with_hint(format!("The methods are {}.", names.join(", ")))
                    .suggesting(word, names)
            })?;
        Ok(Condition::Joins(quantifier, method))
    }

    fn is(&mut self, name: &str) -> Result<Condition> {
        let equal = self.equality("= or !=")?;
        let Scalar { text, .. } = Parameter::named(name).accept(name, Scalar::word(self.word()))?;
        let known = distinct(self.design.values(name).map(|value| value.text.as_str()));
        if !known.contains(&text.as_str()) {
            return Err(mistake(format!("{name} is never {text}.")).suggesting(&text, known));
        }
        Ok(Condition::Is { name: name.to_owned(), text, equal })
    }

    fn equality(&mut self, wanted: &str) -> Result<bool> {
        let equal = self.take("==") || self.take("=");
        if equal || self.take("!=") || self.take("<>") {
            Ok(equal)
        } else {
            Err(self.expected(wanted))
        }
    }

    fn relation(&mut self) -> Option<Relation> {
        RELATIONS.into_iter().find(|(sign, _)| self.take(sign)).map(|(_, relation)| relation)
    }

    fn sum(&mut self) -> Result<Term> {
        self.chain([("+", |a, b| a + b), ("-", |a, b| a - b)], Self::product)
    }

    fn product(&mut self) -> Result<Term> {
        self.chain([("*", |a, b| a * b), ("/", |a, b| a / b)], Self::factor)
    }

    fn chain(
        &mut self,
        operators: [Operator; 2],
        operand: fn(&mut Self) -> Result<Term>,
    ) -> Result<Term> {
        let mut term = operand(self)?;
        while let Some((_, operate)) = operators.into_iter().find(|(sign, _)| self.take(sign)) {
            term = Term::Operation(Box::new(term), operate, Box::new(operand(self)?));
        }
        Ok(term)
    }

    fn factor(&mut self) -> Result<Term> {
        if self.take("(") {
            let term = self.sum()?;
            return if self.take(")") { Ok(term) } else { Err(self.expected(")")) };
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            let length = self.rest[1..]
                .find(|c| !is_name_character(c) && c != '.')
                .map_or(self.rest.len(), |at| at + 1);
            let number = self.rest[..length]
                .replace('_', "")
                .parse()
                .map_err(|_| self.expected("a number"))?;
            self.rest = &self.rest[length..];
            return Ok(Term::Number(number));
        }
        let is_variable = self.rest.starts_with("${");
        let name = self.name().ok_or_else(|| self.expected("a number or a name"))?;
        if self.take(".") {
            let variant = self.design.variant(name)?;
            let name = self.name().ok_or_else(|| self.expected("a counter"))?;
            return Ok(Term::Measured(
                Some(variant),
                measured(name).ok_or_else(|| self.unknown(name))?,
            ));
        }
        if let Some(measure) = measured(name).filter(|_| !is_variable) {
            return Ok(Term::Measured(None, measure));
        }
        match self.design.values(name).map(|value| value.as_f64().is_some()).min() {
            Some(true) => Ok(Term::OfPoint(name.to_owned())),
            Some(false) => Err(mistake(format!("{name} is not a number."))),
            None => Err(self.unknown(name)),
        }
    }

    /// Plain, in quotes, or as `${name}`.
    fn name(&mut self) -> Option<&'a str> {
        let enclosures = [("${", '}'), ("'", '\''), ("\"", '"')];
        let (name, rest) = match enclosures.into_iter().find(|(opening, _)| self.take(opening)) {
            Some((_, closing)) => self.rest.split_once(closing)?,
            None => self
                .rest
                .split_at(self.rest.find(|c| !is_name_character(c)).unwrap_or(self.rest.len())),
        };
        self.rest = rest;
        Some(name).filter(|name| !name.is_empty())
    }

    /// All that is left, less any quotes around it.
    fn word(&self) -> &'a str {
        let word = self.rest.trim();
        ['\'', '"']
            .into_iter()
            .find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote))
            .unwrap_or(word)
    }

    fn take(&mut self, sign: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.rest.trim() {
            "" => "it ends".to_owned(),
            rest => format!("it goes on with '{rest}'"),
        };
        mistake(format!("The condition needs {what} where {found}."))
            .with_hint("An example is block_reads <= 2.")
    }

    fn unknown(&self, name: &str) -> Error {
        let measures =
            MEASURES.iter().map(|measure| measure.name).chain(["error_code", "join_method"]);
        mistake(format!("There is no counter or variable named {name}."))
            .with_hint(format!(
                "The counters are {}.",
                measures.clone().collect::<Vec<_>>().join(", ")
            ))
            .suggesting(name, measures.map(|name| -> &str { name }).chain(self.design.names()))
    }
}

fn measured(name: &str) -> Option<&'static str> {
    Measure::named(name)
        .map(|measure| measure.name)
        .or(name.eq_ignore_ascii_case("error_code").then_some("error_code"))
}
