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

#[derive(Clone)]
pub struct Finding {
    pub holds: bool,
    /// As in `3 against 2`.
    pub found: String,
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
        condition.evaluate(&condition.query(&null).unwrap_or_default()).map_err(invalid)?;
        Ok(condition)
    }

    /// `None` if a measurement that it needs is missing, or if it is neither true nor false, as on
    /// the NULL figures of a failed query. It does not hold where it fails, as by dividing by zero.
    pub fn test(&self, design: &Design, observation: &Observation) -> Option<Finding> {
        let value = |operand: &Operand| Some(literal(operand, operand.value(observation)?));
        let query = self.query(&value)?;
        let judge = |query: &String| {
            let (holds, found) = match self.evaluate(query).as_deref() {
                Ok([Cell::Null, ..]) => return None,
                Ok([verdict, left, right]) => (
                    *verdict == Cell::Integer(1),
                    format!("{} against {}", shown(left), shown(right)),
                ),
                Ok(cells) => (cells == [Cell::Integer(1)], self.values(design, observation)),
                Err(error) => {
                    (false, format!("{}. {}", self.values(design, observation), error.message()))
                }
            };
            Some(Finding { holds, found })
        };
        self.findings.borrow_mut().entry(query).or_insert_with_key(judge).clone()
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

    /// Selects 1, 0 or NULL for the condition; and its two sides, if it is one comparison.
    fn query(&self, value: &dyn Fn(&Operand) -> Option<String>) -> Option<String> {
        let sql = |piece: &Piece| match piece {
            Piece::Sql(text) => Some(text.clone()),
            Piece::Number(text) if text.contains(['e', 'E']) => Some(text.clone()),
            Piece::Number(text) => Some(format!("{text}e0")),
            Piece::Operand(operand) => value(operand),
        };
        let words: Vec<String> = self.pieces.iter().map(sql).collect::<Option<_>>()?;
        let whole = words.join(" ");
        let verdict = format!("SELECT CASE WHEN {whole} THEN 1 WHEN NOT ({whole}) THEN 0 END");
        Some(match self.comparison() {
            Some(at) => {
                format!("{verdict}, {}, {}", words[..at].join(" "), words[at + 1..].join(" "))
            }
            None => verdict,
        })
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

    fn evaluate(&self, query: &str) -> Result<Vec<Cell>> {
        let outcome = self.session.borrow_mut().execute(query).into_result()?;
        Ok(outcome.rows().next().unwrap_or_default())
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
