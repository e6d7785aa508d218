//! What a file can fix or sweep: the AMPs, the seed, the profile, a setting or a variable; and
//! their values.

use std::collections::HashSet;

use amp::Machine;
use toml::de::DeValue;

use super::document::{Node, mistake};
use crate::error::{Error, Result};
use crate::render::output::text::grouped;
use crate::sql::settings::{Profile, Setting, Settings};

const MAX_SWEPT_VALUES: usize = 10_000;
/// Up to here, a float holds every whole number.
const MAX_RANGE_END: f64 = 1e15;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    Amps,
    Seed,
    Profile,
    /// By its own name, even if the file gave an alias.
    Setting(&'static str),
    Variable(String),
}

/// A value, as it goes into SQL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub text: String,
    is_number: bool,
}

impl Parameter {
    /// Any name that means nothing else is a variable's.
    pub fn named(name: &str) -> Self {
        match name.to_ascii_lowercase().as_str() {
            "amps" => Self::Amps,
            "seed" => Self::Seed,
            "profile" => Self::Profile,
            _ => Setting::named(name).map_or_else(
                |_| Self::Variable(name.to_owned()),
                |setting| Self::Setting(setting.name),
            ),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Amps => "amps",
            Self::Seed => "seed",
            Self::Profile => "profile",
            Self::Setting(name) => name,
            Self::Variable(name) => name,
        }
    }

    /// The value in its one spelling, so that `64kB` and `65536` are the same point. `spelling` is
    /// the name that the user gave, on which the unit of `work_mem` depends.
    pub fn accept(&self, spelling: &str, value: Scalar) -> Result<Scalar> {
        let refusal =
            |takes: &str| mistake(format!("{} takes {takes}, not {}.", self.name(), value.text));
        match self {
            Self::Amps => match value.text.parse::<usize>() {
                Ok(amps @ 1..=Machine::MAX_AMPS) => Ok(Scalar::number(amps)),
                _ => Err(refusal(&format!(
                    "a whole number from 1 to {}",
                    grouped(Machine::MAX_AMPS as u64)
                ))),
            },
            Self::Seed => value
                .text
                .parse::<u64>()
                .map(Scalar::number)
                .map_err(|_| refusal("a whole number from 0 up")),
            Self::Profile => Ok(Scalar::word(Profile::named(&value.text)?.name)),
            Self::Setting(name) => {
                let mut settings = Settings::default();
                settings.set(spelling, &value.text)?;
                let text = Setting::named(name)?.value(&settings);
                Ok(Scalar { is_number: text.parse::<f64>().is_ok(), text })
            }
            Self::Variable(_) => Ok(value),
        }
    }

    pub fn read(&self, node: Node) -> Option<Scalar> {
        self.accept(node.key, Scalar::read(node)?).map_or_else(|error| node.refuse(error), Some)
    }

    /// The values of a sweep: a list, a range, or a list with ranges in it.
    pub fn read_sweep(&self, node: Node) -> Vec<Scalar> {
        let (mut values, mut seen) = (Vec::new(), HashSet::new());
        if node.items().is_empty() {
            node.refuse::<()>(mistake(format!("The sweep of {} has no values.", node.key)));
        }
        for item in node.items() {
            let given = if item.value.is_table() {
                range(item)
            } else {
                Scalar::read(item).map(|one| vec![one])
            };
            let accepted = given.into_iter().flatten().try_for_each(|value| {
                let value = self.accept(node.key, value)?;
                if !seen.insert(value.text.clone()) {
                    return Err(mistake(format!(
                        "The sweep of {} has {} twice.",
                        node.key, value.text
                    )));
                }
                values.push(value);
                Ok(())
            });
            accepted.unwrap_or_else(|error| node.document.refuse(item.span, error));
            if values.len() > MAX_SWEPT_VALUES {
                return node.refuse(too_many_values(node)).unwrap_or_default();
            }
        }
        values
    }
}

impl Scalar {
    pub fn word(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_number: false }
    }

    pub fn number(number: impl ToString) -> Self {
        Self { text: number.to_string(), is_number: true }
    }

    pub fn as_f64(&self) -> Option<f64> {
        self.text.parse().ok().filter(|_| self.is_number)
    }

    pub fn to_json(&self) -> serde_json::Value {
        let number = self.text.parse().ok().filter(|_| self.is_number);
        number.map_or_else(|| self.text.as_str().into(), serde_json::Value::Number)
    }

    fn read(node: Node) -> Option<Self> {
        match node.value {
            DeValue::String(text) => Some(Self::word(&**text)),
            DeValue::Boolean(value) => Some(Self::word(value.to_string())),
            DeValue::Datetime(moment) => Some(Self::word(moment.to_string())),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or_else(
                    |_| node.refuse(mistake("The number is too large.")),
                    |whole| Some(Self::number(whole)),
                ),
            // As it was written, since 0.10 is a DECIMAL in SQL and 1e-1 is a FLOAT.
            DeValue::Float(number) => Some(Self::number(number.as_str().trim_start_matches('+')))
                .filter(|number| number.as_f64().is_some_and(f64::is_finite))
                .or_else(|| node.refuse(mistake("The number must be finite."))),
            DeValue::Array(_) => node.refuse(
                mistake(format!("{} takes one value here, not a list.", node.key))
                    .with_hint("To try several values, put the list under [sweep]."),
            ),
            DeValue::Table(_) => node.expected("a number or text"),
        }
    }
}

/// `{ from = 1, to = 9, step = 2 }` or `{ from = 1, to = 1024, times = 2 }`.
fn range(node: Node) -> Option<Vec<Scalar>> {
    let fields = node.fields(&["from", "to", "step", "times"]);
    let read = |field: Node| {
        let number = Scalar::read(field)?.as_f64().or_else(|| field.expected("a number"))?;
        let is_exact = number.abs() <= MAX_RANGE_END;
        is_exact
            .then_some(number)
            .or_else(|| field.refuse(mistake("A range takes numbers up to 10^15.")))
    };
    let required =
        |key| fields.get(key).or_else(|| node.refuse(mistake(format!("The range has no {key}."))));
    let (from, to) = (read(required("from")?)?, read(required("to")?)?);
    let nth: Box<dyn Fn(f64) -> f64> = match (fields.get("step"), fields.get("times")) {
        _ if from > to => return node.refuse(mistake("A range must not end before it starts.")),
        (Some(_), Some(_)) => {
            return node.refuse(mistake("A range takes step or times, but not both."));
        }
        (step, None) => match step.map_or(Some(1.0), read)? {
            // The step's own decimals, so that steps of 0.1 from -0.3 reach 0 and not 5e-17.
            step if step > 0.0 => {
                Box::new(move |n| rounded(from + n * step, decimals(from).max(decimals(step))))
            }
            _ => return node.refuse(mistake("The step of a range must be above 0.")),
        },
        (None, Some(times)) => match read(times)? {
            times if times > 1.0 && from > 0.0 => {
                let decimals = if from.fract() == 0.0 { 0 } else { decimals(from) + 3 };
                Box::new(move |n| rounded(from * libm::pow(times, n), decimals))
            }
            _ => {
                return node.refuse(mistake(
                    "A range with times must start above 0, and times must be above 1.",
                ));
            }
        },
    };
    let numbers = (0..=MAX_SWEPT_VALUES).map(|n| nth(n as f64)).take_while(|number| *number <= to);
    let mut numbers: Vec<f64> = numbers.collect();
    if numbers.len() > MAX_SWEPT_VALUES {
        return node.refuse(too_many_values(node));
    }
    numbers.dedup();
    Some(numbers.into_iter().map(Scalar::number).collect())
}

fn decimals(number: f64) -> usize {
    number.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

fn rounded(number: f64, decimals: usize) -> f64 {
    // Adding 0 turns -0 into 0.
    format!("{number:.decimals$}").parse().unwrap_or(number) + 0.0
}

fn too_many_values(node: Node) -> Error {
    let limit = grouped(MAX_SWEPT_VALUES as u64);
    mistake(format!("The sweep of {} has more values than the limit of {limit}.", node.key))
}
