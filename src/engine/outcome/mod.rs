//! The outcome of a request: what each statement gave back, and what every step cost.

mod breakdown;
mod cell;
mod column;
mod fold;
mod response;
mod step;
mod wait;

use std::fmt;
use std::sync::Arc;

use amp::{AmpReport, Counters};

use breakdown::Breakdown;
pub(crate) use breakdown::RoutinePlace;
pub use breakdown::StatementCost;
pub use cell::Cell;
pub use column::{Column, TypeKind};
pub(crate) use response::{Listing, RowChanges};
pub use response::{Response, StatementKind};
pub use step::{JoinMethod, Step, StepKind};
pub(crate) use step::{Planning, Run, Work};
pub(crate) use wait::Wait;

use crate::error::Error;
use crate::sql::catalog::Object;
use crate::sql::explain;
use crate::sql::strict::Departure;

/// What a request returned and cost. A failed request still has its counters. It changed nothing,
/// unless it was a CALL.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub(crate) responses: Vec<Response>,
    pub(crate) error: Option<Error>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) explain: Option<String>,
    pub(crate) runs: Vec<Run>,
    /// Only if the session records them.
    pub(crate) plans: Vec<Planning>,
    /// What Teradata would refuse, or answer differently.
    pub(crate) departures: Vec<Departure>,
    pub(crate) counters: Counters,
    /// The tables and views that its statements named, directly or through a view.
    pub(crate) objects: Vec<ObjectUse>,
    pub(crate) breakdown: Breakdown,
    /// The name of its session, if that has one.
    pub(crate) session: Option<Arc<str>>,
    pub(crate) waits: Vec<Wait>,
    pub(crate) system_amps: usize,
    pub(crate) wall_us: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct ObjectUse {
    pub object: Object,
    pub uses: u32,
}

/// Something that the user should know, though the request went on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A statement had no effect, or not the one that it has elsewhere.
    Note(String),
    /// The result or the plan may not be what was meant.
    Warning(String),
}

impl Outcome {
    /// Why the request failed, if it did.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// For a caller that has no use for a failed request's counters.
    pub fn into_result(self) -> Result<Self, Error> {
        match self.error {
            Some(error) => Err(error),
            None => Ok(self),
        }
    }

    /// One for each statement, a macro's included. None if the request failed.
    pub fn responses(&self) -> &[Response] {
        &self.responses
    }

    /// The columns of the last statement that returned rows.
    pub fn columns(&self) -> &[Column] {
        self.answer().map_or(&[], Response::columns)
    }

    /// The rows of the last statement that returned rows.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Cell>> + '_ {
        self.answer().into_iter().flat_map(Response::rows)
    }

    /// The rows that the last statement returned or changed.
    pub fn activity_count(&self) -> u64 {
        self.responses.last().map_or(0, Response::activity_count)
    }

    /// Notes and warnings, in order.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// The plan in words, if the request began with EXPLAIN.
    pub fn explain(&self) -> Option<&str> {
        self.explain.as_deref()
    }

    /// The plan in words: what an EXPLAIN gave, or else what EXPLAIN ANALYZE would have.
    pub fn plan_text(&self) -> String {
        if let Some(text) = &self.explain {
            return text.clone();
        }
        let (mut plans, mut paragraphs) = (Vec::new(), Vec::new());
        for run in &self.runs {
            match &run.work {
                // A plan that failed has reports of its earlier steps at most.
                Work::Planned(program) => {
                    let has_run = run.reports.len() == program.steps.len();
                    plans.push((&**program, has_run.then_some(&*run.reports)));
                }
                Work::Unplanned(_, summary) => paragraphs.push(summary.clone()),
            }
        }
        if !plans.is_empty() {
            let options = explain::Options { costs: true, ..explain::Options::default() };
            paragraphs.insert(0, explain::explain_all(&plans, options));
        }
        paragraphs.join("\n")
    }

    /// The plan as the one row of a result, if the request began with EXPLAIN. Drivers return it
    /// so.
    pub fn explain_response(&self) -> Option<Response> {
        self.explain.clone().map(|text| Response::text(StatementKind::Explain, text))
    }

    /// The steps of all its statements, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let starts = self
            .runs
            .iter()
            .scan(0, |next, run| Some(std::mem::replace(next, *next + run.steps())));
        self.runs.iter().zip(starts).flat_map(move |(run, start)| {
            (0..run.steps()).map(move |position| Step {
                run,
                start,
                position,
                system_amps: self.system_amps,
            })
        })
    }

    /// The whole request's cost.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// The cost of each statement of the procedures and triggers that it ran, in the order in which
    /// they first did.
    pub fn statement_costs(&self) -> &[StatementCost] {
        &self.breakdown.statements
    }

    /// The request's cost on each AMP of the system, idle ones included.
    pub fn per_amp(&self) -> Vec<Counters> {
        spread(&self.busy_amps(), self.system_amps)
    }

    /// The Parsing Engine's share of the cost.
    pub fn parsing_engine(&self) -> Counters {
        let mut counters = Counters::default();
        self.reports().for_each(|report| counters.add_sequential(&report.parsing_engine));
        counters
    }

    /// How many AMPs took part.
    pub fn amps(&self) -> usize {
        self.busy_amps().len()
    }

    /// The skew factor of the AMPs' simulated time: 0 is even, and near 100 one AMP did it all.
    pub fn skew(&self) -> f64 {
        amp::cluster::skew_of(&self.busy_amps(), self.system_amps)
    }

    /// The real time that the request took, in microseconds. No two runs agree on it.
    pub fn wall_us(&self) -> u64 {
        self.wall_us
    }

    pub(crate) fn answer(&self) -> Option<&Response> {
        self.responses.iter().rfind(|response| !response.columns.is_empty())
    }

    pub(crate) fn programs(
        &self,
    ) -> impl DoubleEndedIterator<Item = &crate::sql::optimize::Program> {
        self.runs.iter().filter_map(|run| {
            if let Work::Planned(program) = &run.work { Some(&**program) } else { None }
        })
    }

    pub(crate) fn busy_amps(&self) -> Vec<AmpReport> {
        let mut busy = Vec::new();
        self.reports()
            .flat_map(|report| &report.per_amp)
            .for_each(|amp| amp.clone().add_to(&mut busy));
        busy
    }

    /// What the steps of the latest plan changed.
    pub(crate) fn latest_changes(&self) -> RowChanges {
        let mut changes = RowChanges::default();
        let Some(run) = self.runs.last() else { return changes };
        for (position, report) in run.reports.iter().enumerate() {
            changes.inserted += report.rows_inserted;
            changes.generated_key = report.generated_key.or(changes.generated_key);
            let rows = report.rows - report.rows_inserted;
            let step = Step { run, start: 0, position, system_amps: self.system_amps };
            match step.kind() {
                _ if step.is_upkeep() => {}
                StepKind::Insert => changes.inserted += rows,
                StepKind::Update => changes.updated += rows,
                StepKind::Delete => changes.deleted += rows,
                _ => {}
            }
        }
        changes
    }

    pub(crate) fn record(&mut self, run: Run) {
        run.reports.iter().for_each(|report| self.counters.add_sequential(&report.counters));
        self.runs.push(run);
    }

    pub(crate) fn note_use(&mut self, object: &Object) {
        self.add_uses(ObjectUse { object: object.clone(), uses: 1 });
    }

    /// By name, since a request may drop a table and make it again.
    fn add_uses(&mut self, used: ObjectUse) {
        let is_same = |known: &&mut ObjectUse| {
            known.object.name() == used.object.name()
                && known.object.database() == used.object.database()
        };
        match self.objects.iter_mut().find(is_same) {
            Some(known) => known.uses += used.uses,
            None => self.objects.push(used),
        }
    }

    pub(crate) fn add_notice(&mut self, notice: Notice) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    fn reports(&self) -> impl Iterator<Item = &amp::StepReport> {
        self.runs.iter().flat_map(|run| &run.reports)
    }
}

fn spread(busy: &[AmpReport], system_amps: usize) -> Vec<Counters> {
    let mut all = vec![Counters::default(); system_amps];
    for report in busy {
        if let Some(counters) = all.get_mut(report.amp.index()) {
            *counters = report.counters;
        }
    }
    all
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Note(text) => write!(f, "Note: {text}"),
            Self::Warning(text) => write!(f, "Warning: {text}"),
        }
    }
}
