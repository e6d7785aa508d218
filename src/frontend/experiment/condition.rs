//! The conditions of expectations, such as `block_reads <= 2 * amps`. They are SQL: each row's
//! values take the place of the names, and a session on an empty system evaluates the result.

use std::cell::RefCell;
use std::collections::HashMap;

use parser::{quote_identifier, quote_string};

use super::definition::distinct;
use super::design::Design;
use super::document::mistake;
use super::operand::{Observation, Operand, Piece, resolve};
use crate::engine::outcome::Cell;
use crate::engine::session::{Config, Session, System};
use crate::error::{Error, Result};

const MAX_CHARACTERS: usize = 500;

pub struct Condition {
    pieces: Vec<Piece>,
    session: RefCell<Session>,
    /// By the SQL that gave them. Most rows repeat the values of others.
    findings: RefCell<HashMap<String, Option<Finding>>>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Finding {
    Met,
    /// With what was found instead, as in `3 against 2`.
    Unmet(String),
}

impl Condition {
    /// Tries the condition on NULLs, so that a mistake in it shows before anything runs.
    pub fn parse(text: &str, design: &Design) -> Result<Self> {
        if text.chars().count() > MAX_CHARACTERS {
            return Err(mistake(format!("A condition has at most {MAX_CHARACTERS} characters.")));
        }
        let pieces = resolve(text, design)?;
        let as_written = |piece: &Piece| match piece {
            Piece::Sql(text) | Piece::Number(text) => text.clone(),
            Piece::Operand(operand) => quote_identifier(&operand.label(design)).into_owned(),
        };
        let written: Vec<String> = pieces.iter().map(as_written).collect();
        parser::parse_expression(&written.join(" ")).map_err(|error| invalid(error.into()))?;
        let session = System::new(Config::default().amps(1).threads(1))?.session();
        let condition = Self { pieces, session: session.into(), findings: RefCell::default() };
        let null = |operand: &Operand| Some(literal(operand, Cell::Null));
        let on_nulls = condition.words(&null).unwrap_or_default().join(" ");
        condition.select(&format!("CASE WHEN {on_nulls} THEN 1 END")).map_err(invalid)?;
        Ok(condition)
    }

    /// `None` if a measurement that it needs is missing, or if it is neither true nor false, as on
    /// the NULL figures of a failed query. It does not hold where it fails, as by dividing by zero.
    pub fn test(&self, design: &Design, observation: &Observation) -> Option<Finding> {
        let value = |operand: &Operand| Some(literal(operand, operand.value(observation)?));
        let words = self.words(&value)?;
        let judge = |sql: &String| {
            let values = || self.values(design, observation);
            Some(match self.select(&format!("({sql})")) {
                Ok(Cell::Null) => return None,
                Ok(Cell::Boolean(true)) => Finding::Met,
                Ok(_) => Finding::Unmet(self.sides(&words).unwrap_or_else(values)),
                Err(error) => Finding::Unmet(format!("{}. {}", values(), error.message())),
            })
        };
        self.findings.borrow_mut().entry(words.join(" ")).or_insert_with_key(judge).clone()
    }

    /// Each measure that it reads, with the variant that it names, if any.
    pub fn measures(&self) -> Vec<(Option<usize>, &'static str)> {
        let measure = |operand: &Operand| match operand {
            Operand::Measure(variant, name) => Some((*variant, *name)),
            Operand::Parameter { .. } => None,
        };
        self.operands().filter_map(measure).collect()
    }

    fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Operand(operand) => Some(operand),
            Piece::Sql(_) | Piece::Number(_) => None,
        })
    }

    /// The SQL of each piece.
    fn words(&self, value: &dyn Fn(&Operand) -> Option<String>) -> Option<Vec<String>> {
        let sql = |piece: &Piece| match piece {
            Piece::Sql(text) => Some(text.clone()),
            Piece::Number(text) if text.contains(['e', 'E']) => Some(text.clone()),
            Piece::Number(text) => Some(format!("{text}e0")),
            Piece::Operand(operand) => value(operand),
        };
        self.pieces.iter().map(sql).collect()
    }

    /// As in `3 against 2`, if the condition is one comparison.
    fn sides(&self, words: &[String]) -> Option<String> {
        let at = self.comparison()?;
        let side = |words: &[String]| self.select(&words.join(" ")).ok().as_ref().map(shown);
        Some(format!("{} against {}", side(&words[..at])?, side(&words[at + 1..])?))
    }

    /// Where the sign is, if there is only arithmetic on either side of it.
    fn comparison(&self) -> Option<usize> {
        let mut depth = 0;
        let mut others = self.pieces.iter().enumerate().filter_map(|(at, piece)| {
            let Piece::Sql(text) = piece else { return None };
            match text.as_str() {
                "(" => depth += 1,
                ")" => depth -= 1,
                "+" | "-" | "*" | "/" | "**" => {}
                other => return (depth == 0).then_some((at, other)),
            }
            None
        });
        let (at, sign) = others.next()?;
        let compares = matches!(sign, "<" | "<=" | "=" | "<>" | "!=" | ">=" | ">");
        (compares && others.next().is_none()).then_some(at)
    }

    fn select(&self, expression: &str) -> Result<Cell> {
        let query = format!("SELECT {expression}");
        let outcome = self.session.borrow_mut().execute(&query).into_result()?;
        Ok(outcome.rows().flatten().next().unwrap_or(Cell::Null))
    }

    /// As in `amps is 4, steps is 2`; or for one name, its value alone.
    fn values(&self, design: &Design, observation: &Observation) -> String {
        let value = |operand: &Operand| shown(&operand.value(observation).unwrap_or(Cell::Null));
        let named = |operand: &&Operand| format!("{} is {}", operand.label(design), value(operand));
        match &distinct(self.operands())[..] {
            [] => "false".to_owned(),
            [only] => value(only),
            several => several.iter().map(named).collect::<Vec<_>>().join(", "),
        }
    }
}

/// Every number is a FLOAT, so that a division keeps its fraction and a product does not overflow.
fn literal(operand: &Operand, value: Cell) -> String {
    match value {
        Cell::Float(number) => format!("({number:e})"),
        Cell::Text(text) => format!("({} (CASESPECIFIC))", quote_string(&text)),
        _ if operand.is_text() => "CAST(NULL AS VARCHAR(1))".to_owned(),
        _ => "CAST(NULL AS FLOAT)".to_owned(),
    }
}

fn shown(value: &Cell) -> String {
    match value {
        Cell::Null => "NULL".to_owned(),
        Cell::Float(figure) => ((figure * 1000.0).round() / 1000.0).to_string(),
        other => other.to_string(),
    }
}

fn invalid(error: Error) -> Error {
    mistake(format!("The condition is not valid. {}", error.message()))
        .with_hint("A condition is SQL, as after WHERE. An example is block_reads <= 2.")
}
