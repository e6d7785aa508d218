//! The first test of a rewrite: its assumption must hold of the present rows, and it must run, with
//! the request's own answer and effect.

use super::Studied;
use crate::engine::outcome::{Cell, Planning};
use crate::engine::session::Session;
use crate::tools::advise::answers::{
    have_same_columns, have_same_responses, have_same_rows, is_open,
};
use crate::tools::advise::rewrite::Rewrite;
use crate::tools::advise::trial::explain;
use crate::tools::limits::{is_shortage, unlimited_fork};
use crate::tools::workload::{Analysis, edited};

/// `before` and `after` are the system on either side of the request. Gives the plans of the
/// rewritten request, or else a note if the user should know why it failed.
pub fn vet(
    rewrite: &mut Rewrite,
    request: &Studied,
    [before, after]: [&Session; 2],
    is_estimate: bool,
) -> Result<Vec<Planning>, Option<String>> {
    let (query, first) = (&request.query, &request.outcome);
    if first.error().is_some_and(|error| !is_shortage(error)) {
        return Err(None);
    }
    let mut copy = unlimited_fork(before);
    if let Some(assumption) = &mut rewrite.assumption {
        // One that names a table of the outer query or of a WITH cannot stand alone.
        assumption
            .checks
            .retain(|check| copy.execute(&format!("EXPLAIN {check}")).error().is_none());
        let mut holds = |check: &String| copy.execute(check).rows().all(|row| is_zero(&row));
        if !is_estimate && !assumption.checks.iter().all(&mut holds) {
            return Err(Some(format!(
                "For {}, \"{}\" is not advised, since the present rows answer no to this: {}",
                query.name, rewrite.description, assumption.question
            )));
        }
    }
    copy.recording.plans = true;
    let sql = edited(&query.sql, &rewrite.edits);
    let outcome =
        if is_estimate { explain(&mut copy, query.kind, &sql) } else { copy.execute(&sql) };
    if outcome.error().is_some() || outcome.departures.len() > first.departures.len() {
        return Err(None);
    }
    if !is_estimate && first.error().is_none() {
        let written =
            request.plans.iter().flat_map(|planning| Analysis::of(&planning.request).written);
        let mut tables = written.filter_map(|id| after.catalog().table_by_id(id));
        let is_same = have_same_responses(first, &outcome)
            && tables.all(|table| have_same_rows(table, after, &copy) != Some(false));
        if !have_same_columns(first, &outcome) || !(is_same || is_open(request)) {
            return Err(None);
        }
    }
    Ok(outcome.plans)
}

/// In ANSI mode a count is a DECIMAL.
fn is_zero(row: &[Cell]) -> bool {
    row.iter().all(|cell| cell.to_string() == "0")
}
