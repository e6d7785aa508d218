//! The proof: the very script that is emitted runs on a new copy of the system, and then the whole
//! workload as it is emitted. Each table must keep its rows, each request is held to its first
//! answer, and the tables that it writes to those of a run without the advice.

use serde::Serialize;

use super::Progress;
use super::answers::{Answer, have_same_responses, have_same_rows, is_open, why_unprovable};
use super::design::Design;
use super::estimate::estimate;
use super::judge::Judge;
use super::rating::{Figures, Rating};
use super::script::Step;
use super::study::{Studied, Study};
use super::trial::send;
use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::render::output::text::grouped;
use crate::tools::limits::{is_shortage, restore, unlimited_fork};
use crate::tools::workload::Kind;

/// A table is compared after each write that changes this share of its rows, and after its last.
const LARGE_WRITE: f64 = 0.01;

pub struct Proof {
    /// `None` where the tables have no rows to run the workload on.
    pub rating: Option<Rating>,
    pub answers: Vec<Answer>,
    /// What the script took on the copy.
    pub script_us: f64,
    pub deployment: Deployment,
    /// What stands between the script and production.
    pub warnings: Vec<String>,
}

/// What the script takes at production's size.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Deployment {
    pub simulated_us: f64,
    /// Permanent space and spool, beyond what the tables take now.
    pub peak_bytes: f64,
    /// The figures are scaled from a model, or estimated.
    pub estimated: bool,
}

pub fn prove(
    study: &Study,
    design: &Design,
    judge: &mut Judge,
    progress: Progress,
) -> Result<Proof> {
    progress("Running the advised script")?;
    let (steps, mut copy) = (study.deployment(design), unlimited_fork(&study.session));
    let mut proof = Proof {
        rating: None,
        answers: vec![Answer::NotCompared; study.requests.len()],
        script_us: 0.0,
        deployment: Deployment::default(),
        warnings: Vec::new(),
    };
    proof.run_script(study, &steps, &mut copy)?;
    let lack_of_room = lack_of_room(study, &copy);
    proof.warnings.extend_from_slice(&lack_of_room);
    if study.is_estimate {
        proof.deployment = estimated_deployment(study, design, &steps, judge)?;
        return Ok(proof);
    }
    for tuned in study.tables.iter().filter(|tuned| tuned.created_by.is_none()) {
        let is_copied = tuned.find(&copy)?.id() != tuned.table.id();
        if is_copied && have_same_rows(&tuned.table, &study.session, &copy) != Some(true) {
            let name = study.table_name(&tuned.table);
            return Err(Error::internal(format!("the advised script changed the rows of {name}")));
        }
    }
    // The first run did not find the script's blocks in the cache either.
    let mut copy = copy.fork();
    if lack_of_room.is_empty() {
        restore(&mut copy, &study.session);
    }
    proof.run_workload(study, design, copy, progress)?;
    Ok(proof)
}

impl Proof {
    fn run_script(&mut self, study: &Study, steps: &[Step], copy: &mut Session) -> Result<()> {
        let stored = |copy: &Session| -> f64 {
            copy.catalog().tables().flat_map(|table| copy.table_bytes_per_amp(table)).sum::<u64>()
                as f64
        };
        let amp_ratio = copy.system.amps() as f64 / study.production_amps();
        let (mut bytes, mut added, mut refusals) = (stored(copy), 0.0, Vec::new());
        copy.settings.strict = false;
        for step in steps {
            let outcome = copy.execute(&step.sql).into_result().map_err(Error::unplaced)?;
            let (counters, scale) = (outcome.counters(), study.tables[step.table].scale());
            let earlier = std::mem::replace(&mut bytes, stored(copy));
            added += scale * (bytes - earlier);
            self.script_us += counters.simulated_us;
            let deployment = &mut self.deployment;
            let growth = if step.like.is_some() { scale * amp_ratio } else { 1.0 };
            deployment.simulated_us += growth * counters.simulated_us;
            deployment.peak_bytes =
                deployment.peak_bytes.max(added + scale * counters.spool_bytes as f64);
            deployment.estimated |= growth != 1.0;
            let refused = outcome.departures.iter().filter(|it| it.rule.code.is_some());
            refusals.extend(refused.map(|it| it.rule.message.clone()));
        }
        copy.settings.strict = study.session.settings.strict;
        if let Some(refusal) = refusals.first() {
            self.warnings.push(format!(
                "The script repeats a part of a table's definition that Teradata refuses: {refusal}"
            ));
        }
        Ok(())
    }

    fn run_workload(
        &mut self,
        study: &Study,
        design: &Design,
        mut copy: Session,
        progress: Progress,
    ) -> Result<()> {
        let (mut rating, mut plain) =
            (Rating::of_space(study, design, &copy), study.session.fork());
        let mut has_diverged = false;
        for (at, request) in study.requests.iter().enumerate() {
            let query = &request.query;
            progress(&format!(
                "Proving request {} of {}: {}",
                at + 1,
                study.requests.len(),
                query.name
            ))?;
            let (mut figures, sql) = study.lead_up_to(at, design, &mut copy)?;
            let outcome = send(&mut copy, query.kind, &sql);
            let is_expected = |error: &Error| {
                !error.is(Code::Cancelled) && (is_shortage(error) || query.may_fail)
            };
            if let Some(error) = outcome.error().filter(|error| !is_expected(error)) {
                return Err(error.clone().unplaced());
            }
            figures.add(&Figures::measured(&outcome));
            rating.push(figures, study, &copy);

            study.lead_up_to(at, &Design::default(), &mut plain)?;
            if query.kind != Kind::Read {
                drop(send(&mut plain, query.kind, &query.sql));
            }
            let mut compared = request
                .demands
                .written
                .iter()
                .filter(|table| is_compared_after(study, at, **table));
            let keeps_tables = compared
                .all(|at| have_same_rows(&study.tables[*at].table, &plain, &copy) != Some(false));
            self.answers[at] = compare(request, &outcome, keeps_tables, has_diverged);
            has_diverged |= self.answers[at] == Answer::Open && !keeps_tables;
        }
        self.rating = Some(rating);
        Ok(())
    }
}

/// The script keeps the old tables, which may not fit beside the new.
fn lack_of_room(study: &Study, copy: &Session) -> Vec<String> {
    let mut warnings = Vec::new();
    for database in study.session.catalog().databases() {
        let (Some(limit), Ok(after)) =
            (database.perm_bytes, copy.catalog().database(&database.name))
        else {
            continue;
        };
        let mut per_amp = vec![0; copy.system.amps()];
        for table in after.tables().filter(|table| !table.is_volatile()) {
            per_amp
                .iter_mut()
                .zip(copy.table_bytes_per_amp(table))
                .for_each(|(sum, bytes)| *sum += bytes);
        }
        let needed = per_amp.iter().max().map_or(0, |fullest| fullest * per_amp.len() as u64);
        if needed > limit {
            warnings.push(format!(
                "The script needs a PERM of at least {} bytes in {}, which has {}. \
                     Without it the script stops, and loses nothing.",
                grouped(needed),
                database.name,
                grouped(limit)
            ));
        }
    }
    warnings
}

fn is_compared_after(study: &Study, request: usize, table: usize) -> bool {
    let is_last =
        study.requests[request + 1..].iter().all(|later| !later.demands.written.contains(&table));
    let changed = study.requests[request].outcome.activity_count() as f64;
    is_last || changed >= LARGE_WRITE * study.tables[table].rows() as f64
}

/// `has_diverged`: an earlier write was free to choose other rows, and did.
fn compare(request: &Studied, outcome: &Outcome, keeps_tables: bool, has_diverged: bool) -> Answer {
    let is_same = keeps_tables && have_same_responses(&request.outcome, outcome);
    if request.outcome.error().or(outcome.error()).is_some() || request.plans.is_empty() {
        if why_unprovable(request).is_some() { Answer::NotProved } else { Answer::NotCompared }
    } else if is_same {
        if why_unprovable(request).is_some() { Answer::NotProved } else { Answer::Same }
    } else if has_diverged || is_open(request) || numbers_rows(request) {
        Answer::Open
    } else {
        Answer::Different
    }
}

/// An identity column numbers rows in the order in which they reach it.
fn numbers_rows(request: &Studied) -> bool {
    request.plans.iter().any(|planning| match &planning.request.body {
        crate::sql::plan::Body::Writes(writes) => {
            writes.iter().any(|it| it.table.identity_column().is_some())
        }
        crate::sql::plan::Body::Query(_) => false,
    })
}

/// Each step is priced as the request that does about the same work. The old tables stay, so each
/// that is written again counts in full.
fn estimated_deployment(
    study: &Study,
    design: &Design,
    steps: &[Step],
    judge: &mut Judge,
) -> Result<Deployment> {
    let (mut copy, mut total) = (judge.estimator.build(&Design::default())?, Figures::default());
    for sql in steps.iter().filter_map(|step| step.like.as_ref()) {
        total.add(&estimate(&mut copy, sql).map_err(Error::unplaced)?);
    }
    let mut added = 0.0;
    if let (Some(before), Some(after)) =
        (judge.estimator.rate(&Design::default())?, judge.estimator.rate(design)?)
    {
        added = after.summaries.iter().map(|(_, bytes)| bytes).sum();
        for at in (0..study.tables.len()).filter(|at| study.tables[*at].created_by.is_none()) {
            let is_copied = design.alterations(at).any(|alteration| alteration.rewrites_rows());
            added += (after.tables[at].bytes
                - if is_copied { 0.0 } else { before.tables[at].bytes })
            .max(0.0);
        }
    }
    let amp_ratio = copy.system.amps() as f64 / study.production_amps();
    Ok(Deployment {
        simulated_us: amp_ratio * total.simulated_us,
        peak_bytes: added + total.spool_bytes,
        estimated: true,
    })
}
