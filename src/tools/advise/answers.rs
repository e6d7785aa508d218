//! Whether two runs gave the same answer or left the same rows, and whether that shows anything.

use amp::{DataType, Value};

use super::study::Studied;
use crate::engine::outcome::{Cell, Outcome, Response, StatementKind};
use crate::engine::session::Session;
use crate::sql::catalog::Table;
use crate::sql::plan::Plan;
use crate::tools::limits::{is_shortage, scratch_fork};
use crate::tools::sql_text::table_sql;

/// Floats are added in another order under another design.
const FLOAT_TOLERANCE: f64 = 1e-9;

/// How a request's answer and effect under the advised design compare with its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Same,
    /// Both runs agree, but there was nothing for them to agree on.
    NotProved,
    /// It differs, and the request leaves the choice of rows open.
    Open,
    Different,
    NotCompared,
}

/// Why the same answer from another design would prove nothing.
pub fn why_unprovable(request: &Studied) -> Option<&'static str> {
    let outcome = &request.outcome;
    if let Some(error) = outcome.error() {
        return is_shortage(error).then_some("it now fails, so it has no answer to compare");
    }
    if request.plans.is_empty() {
        return None;
    }
    let is_total =
        |plan: &Plan| matches!(plan, Plan::Aggregate { groups, .. } if groups.is_empty());
    let reason = |response: &Response| match response.activity_count {
        0 if response.columns.is_empty() => Some("it changes no row"),
        0 => Some("its answer is empty"),
        _ if response.columns.is_empty() => None,
        _ if response.rows().flatten().all(|cell| cell == Cell::Null) => {
            Some("its answer is all NULL")
        }
        1 if has_node(request, is_total)
            && response.rows().flatten().all(|cell| is_blank(&cell, request)) =>
        {
            Some("it adds up no rows")
        }
        _ => None,
    };
    // One statement that has rows is enough. BT, ET and the like have neither rows nor a count.
    let reasons: Option<Vec<_>> = outcome.responses().iter().map(reason).collect();
    reasons?.first().copied()
}

/// Whether a total over no rows could give this value.
fn is_blank(cell: &Cell, request: &Studied) -> bool {
    let text = cell.to_string();
    *cell == Cell::Null
        || text.parse() == Ok(0.0)
        || request.query.sql.contains(&parser::quote_string(&text))
}

/// Whether the request may rightly give other rows when the tables' rows lie elsewhere.
pub fn is_open(request: &Studied) -> bool {
    has_node(request, |plan| match plan {
        Plan::Limit { .. } | Plan::Sample { .. } | Plan::Window { .. } => true,
        _ => plan.expressions().into_iter().any(|expr| expr.is_volatile()),
    })
}

fn has_node(request: &Studied, test: impl Fn(&Plan) -> bool) -> bool {
    let mut requests = request.plans.iter().map(|planning| planning.request.clone());
    requests.any(|mut request| request.rows_mut().any(|rows| rows.plan.nodes().any(&test)))
}

pub fn have_same_responses(a: &Outcome, b: &Outcome) -> bool {
    a.responses().len() == b.responses().len()
        && a.responses().iter().zip(b.responses()).all(|(a, b)| are_same(a, b))
}

/// In name and type.
pub fn have_same_columns(a: &Outcome, b: &Outcome) -> bool {
    let columns = |outcome: &Outcome| -> Vec<(String, DataType)> {
        let all = outcome.responses().iter().flat_map(Response::columns);
        all.map(|column| (column.name().to_uppercase(), column.ty)).collect()
    };
    columns(a) == columns(b)
}

/// Of the table of this name in two systems. `None` if the first has no such table.
pub fn have_same_rows(table: &Table, a: &Session, b: &Session) -> Option<bool> {
    let sql = format!("SELECT * FROM {}", table_sql(table));
    let [a, b] = [a, b].map(|session| scratch_fork(session).execute(&sql));
    a.error().is_none().then(|| have_same_responses(&a, &b))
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
    let mut order: Vec<(usize, DataType)> =
        response.columns.iter().map(|column| column.ty).enumerate().collect();
    order.sort_by_key(|(_, ty)| *ty == DataType::Float);
    let key = |row: Vec<Value>| {
        order.iter().map(|(at, ty)| amp::key::value_key(&row[*at], *ty)).collect()
    };
    let mut rows: Vec<Vec<Value>> = response
        .batches
        .iter()
        .flat_map(|batch| (0..batch.rows).map(|row| key(batch.row(row))))
        .collect();
    rows.sort_unstable();
    rows
}
