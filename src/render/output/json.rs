//! An outcome as one line of JSON. Rows stream from their columns, so no tree of them is built.

use std::io::{self, Write};

use amp::Counters;
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use super::text::drives_terminal;
use crate::engine::outcome::{Cell, Notice, Outcome, Response, StatementCost, Step};

pub fn write(
    out: &mut impl Write,
    sql: &str,
    line: usize,
    outcome: &Outcome,
    per_amp: bool,
) -> io::Result<()> {
    let notices = |wanted: fn(&Notice) -> Option<&String>| {
        outcome.notices().iter().filter_map(wanted).collect()
    };
    let responses = outcome.responses();
    let request = RequestRecord {
        line,
        sql,
        session: outcome.session.as_deref(),
        waited_for: outcome.session.is_some().then(|| outcome.waited_for()),
        result: ResultRecord::new(outcome.answer(), outcome.activity_count()),
        results: (responses.len() > 1).then(|| {
            responses
                .iter()
                .map(|each| ResultRecord::new(Some(each), each.activity_count))
                .collect()
        }),
        error: outcome.error().map(|error| ErrorRecord {
            code: error.code(),
            message: error.message(),
            hint: error.hint(),
        }),
        warnings: notices(
            |notice| if let Notice::Warning(text) = notice { Some(text) } else { None },
        ),
        notes: notices(|notice| if let Notice::Note(text) = notice { Some(text) } else { None }),
        explain: outcome.explain(),
        counters: outcome.counters(),
        shares: per_amp.then(|| Shares {
            per_amp: outcome.per_amp(),
            parsing_engine: outcome.parsing_engine(),
        }),
        steps: outcome.steps().map(|step| StepRecord::new(step, per_amp)).collect(),
        statements: outcome.statement_costs().iter().map(StatementRecord::new).collect(),
        wall_us: outcome.wall_us(),
    };
    request.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafe))?;
    out.write_all(b"\n")
}

#[derive(Serialize)]
struct RequestRecord<'a> {
    line: usize,
    sql: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waited_for: Option<Vec<&'a str>>,
    #[serde(flatten)]
    result: ResultRecord<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Vec<ResultRecord<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorRecord<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<&'a String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<&'a str>,
    counters: &'a Counters,
    #[serde(flatten)]
    shares: Option<Shares>,
    steps: Vec<StepRecord<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    statements: Vec<StatementRecord<'a>>,
    wall_us: u64,
}

/// A statement of a procedure or a trigger.
#[derive(Serialize)]
struct StatementRecord<'a> {
    routine: String,
    line: usize,
    sql: &'a str,
    executions: u64,
    failures: u64,
    rows: u64,
    counters: &'a Counters,
}

#[derive(Serialize)]
struct ResultRecord<'a> {
    columns: Vec<ColumnRecord<'a>>,
    #[serde(serialize_with = "rows")]
    rows: Option<&'a Response>,
    activity_count: u64,
}

#[derive(Serialize)]
struct ColumnRecord<'a> {
    name: &'a str,
    r#type: String,
}

#[derive(Serialize)]
struct ErrorRecord<'a> {
    code: u16,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a str>,
}

#[derive(Serialize)]
struct Shares {
    per_amp: Vec<Counters>,
    parsing_engine: Counters,
}

#[derive(Serialize)]
struct StepRecord<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    join_method: Option<&'static str>,
    amps: usize,
    estimated_rows: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_blocks: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_rows_moved: Option<u64>,
    #[serde(flatten)]
    actuals: Option<Actuals<'a>>,
}

#[derive(Serialize)]
struct Actuals<'a> {
    rows: u64,
    skew: f64,
    counters: &'a Counters,
    #[serde(flatten)]
    shares: Option<Shares>,
}

impl<'a> ResultRecord<'a> {
    fn new(response: Option<&'a Response>, activity_count: u64) -> Self {
        let columns = response.iter().flat_map(|response| response.columns());
        let columns =
            columns.map(|column| ColumnRecord { name: column.name(), r#type: column.type_name() });
        Self { columns: columns.collect(), rows: response, activity_count }
    }
}

impl<'a> StatementRecord<'a> {
    fn new(statement: &'a StatementCost) -> Self {
        Self {
            routine: statement.routine(),
            line: statement.line(),
            sql: statement.sql(),
            executions: statement.executions(),
            failures: statement.failures(),
            rows: statement.rows(),
            counters: statement.counters(),
        }
    }
}

impl<'a> StepRecord<'a> {
    fn new(step: Step<'a>, per_amp: bool) -> Self {
        let cost = step.note().map(|note| note.estimate.cost);
        Self {
            kind: step.kind().name(),
            join_method: step.join_method().map(|method| method.name()),
            amps: step.amps(),
            estimated_rows: step.estimated_rows(),
            estimated_blocks: cost.map(|cost| cost.blocks().round() as u64),
            estimated_rows_moved: cost.map(|cost| cost.rows_moved.round() as u64),
            actuals: step.report().map(|report| Actuals {
                rows: report.rows,
                skew: (report.skew * 100.0).round() / 100.0,
                counters: &report.counters,
                shares: per_amp.then(|| Shares {
                    per_amp: step.per_amp(),
                    parsing_engine: report.parsing_engine,
                }),
            }),
        }
    }
}

fn rows<S: Serializer>(response: &Option<&Response>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(response.iter().flat_map(|response| response.rows()))
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Boolean(value) => serializer.serialize_bool(*value),
            Self::Integer(value) => serializer.serialize_i64(*value),
            Self::Float(value) => serializer.serialize_f64(*value),
            Self::Text(value) | Self::Typed(_, value) => serializer.serialize_str(value),
            Self::Bytes(_) => serializer.collect_str(self),
        }
    }
}

/// Also escapes the control characters that JSON allows as they are.
pub struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.is_ascii() || !fragment.contains(drives_terminal) {
            return out.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|character| {
            if drives_terminal(character) {
                write!(out, "\\u{:04x}", u32::from(character))
            } else {
                write!(out, "{character}")
            }
        })
    }
}
