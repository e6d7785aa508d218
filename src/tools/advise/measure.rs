//! Rates a design by building it on a copy of the system, and running the workload there.
//!
//! Two things keep a trial cheap. It starts from a copy that already has the first of its
//! statements, and a SELECT is not run again on the same storage with the same plan.

use std::collections::HashMap;

use super::Progress;
use super::design::{Alteration, Design};
use super::rating::{Figures, Judge, Rating, Space};
use super::study::{Study, is_shortage};
use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::error::{Code, Result};
use crate::sql::catalog::Table;
use crate::tools::workload::Kind;

/// Effort is modelled CPU time, which leaves out the planning of a step and most of the work of
/// storing rows.
const STEP_EFFORT_US: f64 = 300.0;
const BUILD_EFFORT_FACTOR: f64 = 8.0;

pub struct Measurer<'a> {
    study: &'a Study,
    progress: Progress<'a>,
    /// Copies of the system, each after these statements.
    checkpoints: Vec<(Vec<String>, Session)>,
    /// The statements of the best design so far, whose checkpoints are kept.
    favoured: Vec<String>,
    /// By the request's position and the changes to storage that bear on it.
    runs: HashMap<(usize, Design), Vec<KnownRun>>,
    ratings: HashMap<Design, Option<Rating>>,
    /// The work of all trials. It is counted, not timed, so that a search repeats.
    pub effort_us: f64,
}

/// A SELECT that has been run.
struct KnownRun {
    /// The statistics on its tables under which it is known to get this plan.
    statistics: Vec<Design>,
    plan: String,
    figures: Figures,
}

impl KnownRun {
    fn new(statistics: Design, outcome: &Outcome) -> Self {
        Self {
            statistics: vec![statistics],
            plan: plan_text(outcome),
            figures: Figures::measured(outcome),
        }
    }
}

pub fn effort_us(outcome: &Outcome) -> f64 {
    outcome.counters().cpu_us + STEP_EFFORT_US * (1 + outcome.steps().count()) as f64
}

/// The space of each of the study's tables in this copy.
pub fn spaces(study: &Study, copy: &Session) -> Result<Vec<Space>> {
    let space = |old: &Table| {
        let sizes = copy.table_bytes_per_amp(copy.catalog().table(Some(&old.database), &old.name)?);
        let fullest = sizes.iter().max().map_or(0.0, |bytes| *bytes as f64);
        Ok(Space {
            bytes: sizes.iter().sum::<u64>() as f64,
            claimed_bytes: fullest * sizes.len() as f64,
        })
    };
    study.tables.iter().map(|tuned| space(&tuned.table)).collect()
}

impl<'a> Measurer<'a> {
    pub fn new(study: &'a Study, progress: Progress<'a>) -> Result<Self> {
        let requests: Vec<Figures> =
            study.requests.iter().map(|request| Figures::measured(&request.outcome)).collect();
        let first_runs = study
            .requests
            .iter()
            .map(|request| vec![KnownRun::new(Design::default(), &request.outcome)]);
        let runs =
            first_runs.enumerate().map(|(at, runs)| ((at, Design::default()), runs)).collect();
        let present = Rating { requests, tables: spaces(study, &study.session)? };
        let ratings = HashMap::from([(Design::default(), Some(present))]);
        Ok(Self {
            study,
            progress,
            checkpoints: Vec::new(),
            favoured: Vec::new(),
            runs,
            ratings,
            effort_us: 0.0,
        })
    }

    /// Apart from the present one.
    pub fn designs(&self) -> usize {
        self.ratings.len() - 1
    }

    fn build(&mut self, design: &Design) -> Result<Session> {
        let statements = self.study.statements(&design.storage());
        self.checkpoints
            .retain(|(done, _)| statements.starts_with(done) || self.favoured.starts_with(done));
        let usable = self.checkpoints.iter().filter(|(done, _)| statements.starts_with(done));
        let (done, mut copy) = match usable.max_by_key(|(done, _)| done.len()) {
            Some((done, copy)) => (done.len(), copy.fork()),
            None => (0, self.study.session.fork()),
        };
        for next in done..statements.len() {
            let outcome = copy.execute(&statements[next]);
            self.effort_us += BUILD_EFFORT_FACTOR * outcome.counters().cpu_us + STEP_EFFORT_US;
            outcome.into_result()?;
            self.checkpoints.push((statements[..=next].to_vec(), copy.fork()));
        }
        // The study has collected the statistics already.
        for (at, tuned) in self.study.tables.iter().enumerate() {
            let keys = design.alterations(at).filter_map(|alteration| {
                if let Alteration::Collect(key) = alteration { Some(key) } else { None }
            });
            let keys: Vec<_> = keys.collect();
            if !keys.is_empty() {
                let table = Table::clone(
                    copy.catalog().table(Some(&tuned.table.database), &tuned.table.name)?,
                );
                copy.edit_catalog(|catalog| {
                    catalog.put_table(Table { statistics: tuned.after_collecting(&keys), ..table })
                });
            }
        }
        Ok(copy.fork())
    }

    fn trial(&mut self, design: &Design) -> Result<Rating> {
        let (study, mut copy) = (self.study, self.build(design)?);
        let (tables, mut requests) = (spaces(study, &copy)?, Vec::new());
        for (at, request) in study.requests.iter().enumerate() {
            (self.progress)(&format!(
                "Measuring design {}: {}",
                self.ratings.len(),
                request.query.name
            ))?;
            // With a cache, what a request costs depends on those before it.
            requests.push(if request.query.kind == Kind::Read && copy.settings.cache_bytes == 0 {
                self.read(&mut copy, at, design)?
            } else {
                Figures::measured(&self.run(&mut copy, at)?)
            });
        }
        Ok(Rating { requests, tables })
    }

    fn read(&mut self, copy: &mut Session, at: usize, design: &Design) -> Result<Figures> {
        let (request, key) = (&self.study.requests[at], (at, self.study.bearing_on(at, design)));
        let is_read = |table| request.demands.reads_of(table).next().is_some();
        let statistics =
            design.only(|change| change.alteration.is_statistics() && is_read(change.table));
        if let Some(runs) = self.runs.get_mut(&key) {
            if let Some(run) = runs.iter().find(|run| run.statistics.contains(&statistics)) {
                return Ok(run.figures);
            }
            let explained =
                copy.execute(&format!("EXPLAIN {}", request.query.sql)).into_result()?;
            self.effort_us += effort_us(&explained);
            let plan = plan_text(&explained);
            if let Some(run) = runs.iter_mut().find(|run| run.plan == plan) {
                run.statistics.push(statistics);
                return Ok(run.figures);
            }
        }
        let outcome = self.run(copy, at)?;
        self.runs.entry(key).or_default().push(KnownRun::new(statistics, &outcome));
        Ok(Figures::measured(&outcome))
    }

    /// A request may go on lacking spool or memory, but must not begin to fail.
    fn run(&mut self, copy: &mut Session, at: usize) -> Result<Outcome> {
        let request = &self.study.requests[at];
        let outcome = copy.execute(&request.query.sql);
        self.effort_us += effort_us(&outcome);
        let is_as_before =
            request.outcome.error().is_some() && outcome.error().is_some_and(is_shortage);
        if is_as_before { Ok(outcome) } else { outcome.into_result() }
    }
}

impl Judge for Measurer<'_> {
    fn rate(&mut self, design: &Design) -> Result<Option<Rating>> {
        if !self.ratings.contains_key(design) {
            let rating = match self.trial(design) {
                Err(error) if error.is(Code::Cancelled) => return Err(error),
                rating => rating.ok(),
            };
            self.ratings.insert(design.clone(), rating);
        }
        Ok(self.ratings[design].clone())
    }

    fn favour(&mut self, design: &Design) {
        self.favoured = self.study.statements(&design.storage());
    }
}

/// The steps in words, without their estimates.
fn plan_text(outcome: &Outcome) -> String {
    let options = crate::sql::explain::Options { costs: false, why: false, helpstats: false };
    outcome.programs().map(|program| crate::sql::explain::explain(program, options, None)).collect()
}
