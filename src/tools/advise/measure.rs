//! Rates a design by building it on a copy of the system, and running the workload there.
//!
//! A SELECT is not run again on the same storage with the same plan.

use std::collections::HashMap;

use super::Progress;
use super::answers::is_open;
use super::design::{Change, Design};
use super::rating::{Figures, Rating, Space};
use super::study::Study;
use super::trial::{Builder, effort_us, send};
use super::tuned_table::TunedTable;
use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::tools::limits::{is_shortage, scratch_fork, unless_refused};
use crate::tools::workload::Kind;

/// Neighbours are measured until all trials have taken as much work as so many runs of the
/// workload. A small workload gets more, since that is over in a moment.
const ALLOWED_RUNS: f64 = 8.0;
const LEAST_ALLOWANCE_US: f64 = 2_000_000.0;

pub struct Measurer<'a> {
    study: &'a Study<'a>,
    progress: Progress<'a>,
    pub builder: Builder<'a>,
    /// By the request's position and the changes that bear on it.
    runs: HashMap<(usize, Design), Vec<KnownRun>>,
    ratings: HashMap<Design, Option<Rating>>,
    /// The work of all runs. It is counted, not timed, so that a search repeats.
    effort_us: f64,
    allowance_us: f64,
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

impl Rating {
    /// With no request yet, and the space that the copy's tables take.
    pub fn of_space(study: &Study, design: &Design, copy: &Session) -> Self {
        let tables = study
            .tables
            .iter()
            .map(|tuned| space(tuned, tuned.filled_copy.as_ref().unwrap_or(copy)));
        Self {
            requests: Vec::new(),
            tables: tables.collect(),
            summaries: study.summary_bytes(design, copy),
        }
    }

    /// A table that the workload fills is measured when it is fullest.
    pub fn push(&mut self, figures: Figures, study: &Study, copy: &Session) {
        let request = Some(self.requests.len());
        for (measured, tuned) in self.tables.iter_mut().zip(&study.tables) {
            if tuned.filled_by == request {
                *measured = space(tuned, copy);
            }
        }
        self.requests.push(figures);
    }
}

fn space(tuned: &TunedTable, copy: &Session) -> Space {
    let sizes = tuned.find(copy).map(|table| copy.table_bytes_per_amp(table)).unwrap_or_default();
    let fullest = sizes.iter().max().map_or(0.0, |bytes| *bytes as f64);
    Space { bytes: sizes.iter().sum::<u64>() as f64, claimed_bytes: fullest * sizes.len() as f64 }
}

impl<'a> Measurer<'a> {
    pub fn new(study: &'a Study, progress: Progress<'a>) -> Self {
        let outcomes = || study.requests.iter().map(|request| &request.outcome);
        let first_run = |(at, outcome)| {
            ((at, Design::default()), vec![KnownRun::new(Design::default(), outcome)])
        };
        let requests = outcomes().map(Figures::measured).collect();
        let present =
            Rating { requests, ..Rating::of_space(study, &Design::default(), &study.session) };
        Self {
            study,
            progress,
            builder: Builder::new(study, scratch_fork(&study.session)),
            runs: outcomes().enumerate().map(first_run).collect(),
            ratings: HashMap::from([(Design::default(), Some(present))]),
            effort_us: 0.0,
            allowance_us: (ALLOWED_RUNS * outcomes().map(effort_us).sum::<f64>())
                .max(LEAST_ALLOWANCE_US),
        }
    }

    /// Apart from the present one.
    pub fn designs(&self) -> usize {
        self.ratings.len() - 1
    }

    /// The share of its allowance that it has used.
    pub fn spent(&self) -> f64 {
        (self.effort_us + self.builder.effort_us) / self.allowance_us
    }

    /// `None` if the tables cannot have that design, or the workload goes otherwise on it.
    pub fn rate(&mut self, design: &Design) -> Result<Option<Rating>> {
        if !self.ratings.contains_key(design) {
            let rating = unless_refused(self.trial(design))?;
            self.ratings.insert(design.clone(), rating);
        }
        Ok(self.ratings[design].clone())
    }

    fn trial(&mut self, design: &Design) -> Result<Rating> {
        let (study, number) = (self.study, self.ratings.len());
        (self.progress)(&format!("Building design {number}"))?;
        let mut copy = self.builder.build(design, &|at| study.statistics_under(design, at))?;
        // The study has collected the statistics already.
        for (at, tuned) in study.tables.iter().enumerate().filter(|(_, it)| !it.starts_empty()) {
            if design.alterations(at).next().is_some() {
                tuned.put_statistics(&mut copy, study.statistics_under(design, at));
            }
        }
        let mut rating = Rating::of_space(study, design, &copy);
        for (at, request) in study.requests.iter().enumerate() {
            let count = study.requests.len();
            (self.progress)(&format!("Measuring design {number}, request {} of {count}", at + 1))?;
            let (mut figures, sql) = study.lead_up_to(at, design, &mut copy)?;
            // With a cache, what a request costs depends on those before it.
            let is_repeatable = request.query.kind == Kind::Read && !request.query.may_fail;
            figures.add(&if is_repeatable && copy.settings.cache_bytes == 0 {
                self.read(&mut copy, at, &sql, design)?
            } else {
                Figures::measured(&self.run(&mut copy, at, &sql)?)
            });
            rating.push(figures, study, &copy);
        }
        Ok(rating)
    }

    fn read(
        &mut self,
        copy: &mut Session,
        at: usize,
        sql: &str,
        design: &Design,
    ) -> Result<Figures> {
        let (request, key) = (&self.study.requests[at], (at, self.study.bearing_on(at, design)));
        let statistics = design.only(|change| {
            change.is_statistics()
                && matches!(change, Change::Table(table, _) if request.demands.reads(*table))
        });
        if let Some(runs) = self.runs.get_mut(&key) {
            if let Some(run) = runs.iter().find(|run| run.statistics.contains(&statistics)) {
                return Ok(run.figures);
            }
            let explained = copy.execute(&format!("EXPLAIN {sql}")).into_result()?;
            self.effort_us += effort_us(&explained);
            let plan = plan_text(&explained);
            if let Some(run) = runs.iter_mut().find(|run| run.plan == plan) {
                run.statistics.push(statistics);
                return Ok(run.figures);
            }
        }
        let outcome = self.run(copy, at, sql)?;
        self.runs.entry(key).or_default().push(KnownRun::new(statistics, &outcome));
        Ok(Figures::measured(&outcome))
    }

    /// A request may be cured of a shortage. Otherwise it must fail or succeed as it did, and with
    /// as many rows, since the job's control flow depends on both.
    fn run(&mut self, copy: &mut Session, at: usize, sql: &str) -> Result<Outcome> {
        let request = &self.study.requests[at];
        let (first, outcome) = (&request.outcome, send(copy, request.query.kind, sql));
        self.effort_us += effort_us(&outcome);
        let is_as_before = match (first.error(), outcome.error()) {
            (_, Some(error)) if error.is(Code::Cancelled) => return Err(error.clone()),
            (Some(before), now) if is_shortage(before) => now.is_none_or(is_shortage),
            (None, None) if !request.plans.is_empty() => {
                first.activity_count() == outcome.activity_count() || is_open(request)
            }
            (before, now) => before.map(Error::code) == now.map(Error::code),
        };
        if is_as_before { Ok(outcome) } else { Err(Error::internal("a request went otherwise")) }
    }
}

/// The steps in words, without their estimates.
fn plan_text(outcome: &Outcome) -> String {
    let options = crate::sql::explain::Options { costs: false, why: false, helpstats: false };
    outcome.programs().map(|program| crate::sql::explain::explain(program, options, None)).collect()
}
