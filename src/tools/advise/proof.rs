//! The proof: the very script that is emitted runs on a new copy of the system, and then the whole
//! workload. Each table must keep its rows, and each request is held to its first answer.

use amp::Value;
use parser::script::split;

use super::Progress;
use super::measure::spaces;
use super::rating::{Figures, Rating};
use super::study::{Studied, Study, is_shortage};
use super::tuned_table::TunedTable;
use crate::engine::outcome::{Outcome, Response, StatementKind};
use crate::error::{Code, Error, Result};
use crate::sql::plan::Plan;

/// Floats are added in another order under another design.
const FLOAT_TOLERANCE: f64 = 1e-9;

pub struct Proof {
    pub rating: Rating,
    pub answers: Vec<Answer>,
    /// What the script itself cost.
    pub script_us: f64,
}

/// How a request's answer under the advised design compares with its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Same,
    /// It differs, and the request leaves the choice of rows open.
    Open,
    Different,
    NotCompared,
}

pub fn prove(study: &Study, script: &str, progress: Progress) -> Result<Proof> {
    progress("Running the advised script")?;
    let (mut copy, mut script_us) = (study.session.fork(), 0.0);
    for item in split(script) {
        script_us +=
            copy.execute(item.text).into_result().map_err(Error::unplaced)?.counters().simulated_us;
    }
    for old in &study.tables {
        let table = copy.catalog().table(Some(&old.table.database), &old.table.name)?;
        if TunedTable::new(&copy, table).rows() != old.rows() {
            return Err(Error::internal(format!(
                "the advised script changed the rows of {}",
                table.qualified_name()
            )));
        }
    }
    let (tables, mut requests, mut answers) = (spaces(study, &copy)?, Vec::new(), Vec::new());
    // The first run did not find the script's blocks in the cache either.
    let mut copy = copy.fork();
    for request in &study.requests {
        progress(&format!("Running {} on the advised design", request.query.name))?;
        let outcome = copy.execute(&request.query.sql);
        if let Some(error) =
            outcome.error().filter(|error| error.is(Code::Cancelled) || !is_shortage(error))
        {
            return Err(error.clone().unplaced());
        }
        requests.push(Figures::measured(&outcome));
        answers.push(compare(request, &outcome));
    }
    Ok(Proof { rating: Rating { requests, tables }, answers, script_us })
}

fn compare(request: &Studied, outcome: &Outcome) -> Answer {
    if request.outcome.error().or(outcome.error()).is_some() {
        return Answer::NotCompared;
    }
    if request.outcome.responses().iter().zip(outcome.responses()).all(|(a, b)| are_same(a, b)) {
        return Answer::Same;
    }
    let chooses = |plan: &Plan| {
        matches!(plan, Plan::Limit { .. } | Plan::Sample { .. } | Plan::Window { .. })
            || plan.expressions().into_iter().any(|expr| expr.is_volatile())
    };
    let mut requests = request.plans.iter().map(|planning| planning.request.clone());
    if requests.any(|mut request| request.rows_mut().any(|rows| rows.plan.nodes().any(chooses))) {
        Answer::Open
    } else {
        Answer::Different
    }
}

/// Whether they hold the same rows, in any order. HELP and SHOW tell of the design itself.
fn are_same(a: &Response, b: &Response) -> bool {
    let same = |(a, b): (&Value, &Value)| match (a, b) {
        (Value::Float(a), Value::Float(b)) => {
            (a - b).abs() <= FLOAT_TOLERANCE * a.abs().max(b.abs())
        }
        _ => a == b,
    };
    matches!(a.kind, StatementKind::Help | StatementKind::Show)
        || (a.activity_count == b.activity_count
            && sorted(a).iter().flatten().zip(sorted(b).iter().flatten()).all(same))
}

/// As comparison keys, since a group of NOT CASESPECIFIC text may show any of its spellings. Floats
/// come last, so that their rounding cannot reorder rows that differ elsewhere.
fn sorted(response: &Response) -> Vec<Vec<Value>> {
    let key = |row: Vec<Value>| {
        let keys = row
            .iter()
            .zip(&response.columns)
            .map(|(value, column)| amp::key::value_key(value, column.ty));
        let (floats, exact): (Vec<_>, Vec<_>) =
            keys.zip(&response.columns).partition(|(_, column)| column.ty == amp::DataType::Float);
        exact.into_iter().chain(floats).map(|(value, _)| value).collect::<Vec<_>>()
    };
    let mut rows: Vec<_> = response
        .batches
        .iter()
        .flat_map(|batch| (0..batch.rows).map(|row| key(batch.row(row))))
        .collect();
    rows.sort_unstable();
    rows
}
