//! The advisor: finds the design of the tables, and the wording of the requests, under which a
//! workload runs fastest.
//!
//! `study` runs the workload as the tables stand. `candidates` draws changes from what it asks for,
//! and `search` has the `judge` weigh them: many by `estimate`, and the best few by `measure`.
//! `script` writes the statements that make a design, and `proof` runs those very statements. All
//! of it happens on copies, so the user's system never changes.

mod advice;
mod answers;
mod assumption;
mod candidates;
mod demands;
mod describe;
mod design;
mod estimate;
mod fit;
mod job;
mod judge;
mod measure;
mod notes;
mod options;
mod proof;
mod questions;
mod rating;
mod redesign;
mod rewrite;
mod script;
mod search;
mod show;
mod study;
mod trial;
mod tuned_table;

pub use crate::tools::limits::unlimited_fork;
pub use crate::tools::workload::{Query, Variable, Workload};
pub use advice::Advice;
pub use options::{Aspect, Options};

use crate::engine::session::Session;
use crate::error::Result;
use crate::render::output::Failure;
use crate::tools::lint;
use candidates::Candidates;
use judge::Judge;
use study::Study;

/// Hears what is being done, and may fail to cancel it.
pub type Progress<'a> = &'a dyn Fn(&str) -> Result<()>;

/// Every other wording of a request that the advisor would try, whether or not it pays, each with
/// the queries that give 0 while its assumption holds. The property tests' way in.
#[doc(hidden)]
pub fn rewrites(session: &Session, sql: &str) -> Vec<(String, Vec<String>)> {
    let with_checks = |rewrite: rewrite::Rewrite| {
        let checks = rewrite.assumption.map(|assumption| assumption.checks);
        (crate::tools::workload::edited(sql, &rewrite.edits), checks.unwrap_or_default())
    };
    rewrite::propose(session, sql).into_iter().map(with_checks).collect()
}

pub fn advise(
    session: &Session,
    workload: &Workload,
    options: &Options,
    progress: Progress,
) -> Result<Advice, Failure> {
    let mut study = Study::new(session, workload, options, progress)?;
    candidates::prepare(&mut study, progress)?;
    let study = &study;
    let candidates = &Candidates::new(study);
    let judge = &mut Judge::new(study, progress)?;
    let design = search::best(study, candidates, judge)?;

    let mut advice = Advice::new(study, &design, judge, progress)?;
    advice.questions = questions::ask(study, &design, candidates, judge)?;
    progress("Checking that it fits")?;
    advice.fit = fit::Fit::new(study, &design, judge, &advice)?;
    (advice.designs_estimated, advice.designs_measured) = judge.designs();
    progress("Looking for faults")?;
    let requests = study.requests.iter().map(|request| {
        let Query { sql, line, weight, .. } = &request.query;
        lint::Request { sql, line: Some(*line).filter(|line| *line > 0), weight: *weight }
    });
    match lint::review(&study.session, &requests.collect::<Vec<_>>(), lint::Focus::Everything) {
        Ok(review) => advice.findings = review.findings,
        Err(error) => advice
            .notes
            .push(format!("There are no findings, since the search for them failed: {error}")),
    }
    Ok(advice)
}
