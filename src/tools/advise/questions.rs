//! The changes that would pay, if the user can vouch for what they assume.

use serde::Serialize;

use super::candidates::{Candidates, Move};
use super::design::{Change, Design};
use super::judge::{Basis, Judge};
use super::script::guarded_if_copying;
use super::search::LEAST_GAIN;
use super::study::Study;
use crate::error::Result;

/// So many that need a table built are measured, at most.
const MAX_BUILDS: usize = 5;

#[derive(Debug, Serialize)]
pub struct Question {
    pub kind: &'static str,
    /// Or the request that is rewritten.
    pub table: String,
    pub columns: Vec<String>,
    /// Of the request in the workload, if the change is made there.
    pub line: Option<usize>,
    pub question: String,
    /// Queries that each give 0 while the answer is yes.
    pub checks: Vec<String>,
    /// The change, in a phrase.
    pub index: String,
    /// The change is part of the advice, since the user said yes or a no would do no harm.
    pub taken: bool,
    /// Against the advised design without it.
    pub saved_us: f64,
    pub bytes_added: f64,
    /// The request as it would read, or the statements to run after the advised script.
    pub sql: String,
}

pub fn ask(
    study: &Study,
    design: &Design,
    candidates: &Candidates,
    judge: &mut Judge,
) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    for change in design.changes() {
        questions.extend(question(study, change, [&design.without(change), design], true, judge)?);
    }
    let (mut asked, mut builds) = (Design::default(), 0);
    for changes in hopes(study, design, candidates, judge)? {
        let assumed: Vec<&Change> = changes.iter().filter(|it| study.needs_yes(it)).collect();
        // Of two changes that exclude each other, only the better is asked about.
        let both = asked.with(assumed.iter().copied(), study);
        let is_edit = changes.iter().all(|change| study.is_in_job(change));
        if both.changes().count() < asked.changes().count() + assumed.len()
            || (!is_edit && builds == MAX_BUILDS)
        {
            continue;
        }
        builds += usize::from(!is_edit);
        let (with, bar) =
            (design.with(changes, study), if is_edit { 1.0 } else { 1.0 - LEAST_GAIN });
        if judge.score(&with, Basis::Best)? < bar * judge.score(design, Basis::Best)? {
            for change in assumed {
                questions.extend(question(study, change, [design, &with], false, judge)?);
            }
            asked = both;
        }
    }
    Ok(questions)
}

/// The most promising first. Edits need no build, so they are measured at once.
fn hopes<'a>(
    study: &Study,
    design: &Design,
    candidates: &'a Candidates,
    judge: &mut Judge,
) -> Result<Vec<&'a Move>> {
    let mut hopes = Vec::new();
    for changes in &candidates.questions {
        let basis = if changes.iter().all(|it| study.is_in_job(it)) {
            Basis::Best
        } else {
            Basis::Estimate
        };
        let ratio =
            judge.score(&design.with(changes, study), basis)? / judge.score(design, basis)?;
        hopes.extend((ratio < 1.0).then_some((ratio, changes)));
    }
    hopes.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(hopes.into_iter().map(|(_, changes)| changes).collect())
}

fn question(
    study: &Study,
    change: &Change,
    [without, with]: [&Design; 2],
    taken: bool,
    judge: &mut Judge,
) -> Result<Option<Question>> {
    let Some(assumption) = study.assumption(change) else { return Ok(None) };
    let Some(after) = judge.rate(with, Basis::Best)? else { return Ok(None) };
    let before = judge.rate(without, Basis::Best)?.unwrap_or_else(|| after.clone());
    let (request, mut index) = (study.request_of(change), study.describe(with, change));
    let is_new = |other: &&Change| *other != change && without.changes().all(|old| old != *other);
    for companion in with.changes().filter(is_new).filter(|it| !study.needs_yes(it)) {
        index +=
            &format!(", with {}: {}", study.subject(companion), study.describe(with, companion));
    }
    let sql = match request {
        Some(request) => study.revised(request, with).1 + ";\n",
        None => guarded_if_copying(&study.further_steps(without, with, change)),
    };
    Ok(Some(Question {
        kind: study.kind(change),
        table: study.subject(change),
        columns: study.column_names(with, change),
        line: request.map(|request| study.requests[request].query.line),
        question: assumption.question,
        checks: assumption.checks,
        index,
        taken,
        saved_us: before.time_us(study) - after.time_us(study),
        bytes_added: after.bytes() - before.bytes(),
        sql,
    }))
}
