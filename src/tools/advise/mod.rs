//! The design advisor: finds the indexes, partitioning and statistics under which a workload runs
//! fastest.
//!
//! `study` runs the workload as the tables stand. `candidates` draws changes from what it asks for,
//! and `search` weighs them: many by `estimate`, and the best few by `measure`. `proof` then runs
//! the advised script itself. All of it happens on copies, so the user's system never changes.

mod advice;
mod candidates;
mod ddl;
mod demands;
mod design;
mod estimate;
mod key;
mod measure;
mod proof;
mod rating;
mod search;
mod show;
mod study;
mod tuned_table;

pub use crate::tools::workload::Workload;
pub use advice::Advice;
pub use design::Aspect;

use crate::engine::session::Session;
use crate::error::Result;
use crate::render::output::Failure;
use candidates::Candidates;
use design::Design;
use estimate::Estimator;
use measure::Measurer;
use rating::Judge;
use search::Search;
use study::Study;

/// A design that saves less than this share of the time is not worth a change.
const LEAST_GAIN: f64 = 0.01;

/// Hears what is being done, and may fail to cancel it.
pub type Progress<'a> = &'a dyn Fn(&str) -> Result<()>;

/// With no `aspects`, every kind of change is considered.
pub fn advise(
    session: &Session,
    workload: &Workload,
    aspects: &[Aspect],
    progress: Progress,
) -> Result<Advice, Failure> {
    let study = &Study::new(session, workload, progress)?;
    let candidates = &Candidates::new(study, aspects);
    let mut estimator = Estimator::new(study, progress)?;
    let mut measurer = Measurer::new(study, progress)?;

    let mut search = Search::new(study, candidates, &mut estimator);
    let mut finalists = search.by_estimate()?;
    let design = if study.is_estimate {
        finalists.swap_remove(0)
    } else {
        search.by_measurement(&finalists, &mut measurer)?
    };
    let judge: &mut dyn Judge = if study.is_estimate { &mut estimator } else { &mut measurer };
    let mut time_us = |design: &Design| {
        Ok::<_, Failure>(judge.rate(design)?.map_or(f64::INFINITY, |rating| rating.time_us(study)))
    };
    let pays = time_us(&design)? < (1.0 - LEAST_GAIN) * time_us(&Design::default())?;
    let design = if pays { design } else { Design::default() };

    let mut advice = Advice::new(study, &design, judge, session.in_transaction(), progress)?;
    advice.ask(study, &design, aspects, &mut estimator, &mut measurer)?;
    (advice.designs_estimated, advice.designs_measured) = (estimator.designs, measurer.designs());
    progress("Looking for faults")?;
    let requests: Vec<&str> =
        study.requests.iter().map(|request| request.query.sql.as_str()).collect();
    match crate::tools::lint::findings(&mut study.session.fork(), &requests) {
        Ok(findings) => advice.findings = findings,
        Err(error) => advice
            .notes
            .push(format!("There are no findings, since the search for them failed: {error}")),
    }
    Ok(advice)
}
