//! The cost of a CALL, or of the triggers that a request fired, by statement.
//!
//! A statement that runs again with a plan of the same shape adds to the steps that it already has,
//! so an outcome's size follows the routine's text and not the turns of its loops.

use std::collections::HashMap;
use std::sync::Arc;

use amp::{Counters, StepReport};
use parser::Span;

use super::{Outcome, Run, Step, Work};
use crate::sql::catalog::Routine;
use crate::sql::optimize::StepNote;

/// Dynamic SQL can have any number of plans. A statement's further ones are summed as one step.
const MAX_PLANS_OF_A_STATEMENT: usize = 32;
const MAX_REMARKS: usize = 100;

/// What one statement of a stored procedure or a trigger cost, over all the times that it ran.
#[derive(Clone, Debug)]
pub struct StatementCost {
    routine: Arc<Routine>,
    span: Span,
    executions: u64,
    failures: u64,
    rows: u64,
    counters: Counters,
    /// The positions of its work among the outcome's runs.
    runs: Vec<usize>,
}

/// A statement of a procedure, and how often one CALL is expected to run it.
#[derive(Clone, Debug)]
pub(crate) struct RoutinePlace {
    pub routine: Arc<Routine>,
    pub span: Span,
    pub turns: f64,
}

impl std::fmt::Display for RoutinePlace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Routine { database, name, .. } = &*self.routine;
        write!(f, "line {} of {database}.{name}", self.routine.line_of(self.span))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Breakdown {
    /// In the order in which they first ran.
    pub(super) statements: Vec<StatementCost>,
    /// By the routine's address and the statement's offset.
    positions: HashMap<(usize, usize), usize, std::hash::BuildHasherDefault<ahash::AHasher>>,
}

impl StatementCost {
    /// The procedure or trigger that holds it, with its database.
    pub fn routine(&self) -> String {
        format!("{}.{}", self.routine.database, self.routine.name)
    }

    /// Its line in the routine's definition, whose first word is on line 1.
    pub fn line(&self) -> usize {
        self.routine.line_of(self.span)
    }

    /// Its text.
    pub fn sql(&self) -> &str {
        self.span.text(&self.routine.source)
    }

    /// How often it ran.
    pub fn executions(&self) -> u64 {
        self.executions
    }

    /// How many of those times it failed, whether or not a handler took the failure.
    pub fn failures(&self) -> u64 {
        self.failures
    }

    /// The rows that it returned or changed.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Its cost. The statements of any trigger that it fired have their own.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }
}

impl Breakdown {
    /// Whether the outcome's run at that position is a statement's.
    pub(super) fn has_run(&self, position: usize) -> bool {
        self.statements.iter().any(|statement| statement.runs.contains(&position))
    }

    /// The position after the last run that is a statement's.
    pub(super) fn end_of_runs(&self) -> usize {
        let runs = self.statements.iter().flat_map(|statement| &statement.runs);
        runs.max().map_or(0, |last| last + 1)
    }

    fn position(&mut self, routine: &Arc<Routine>, span: Span) -> usize {
        *self.positions.entry((Arc::as_ptr(routine).addr(), span.start)).or_insert_with(|| {
            self.statements.push(StatementCost {
                routine: Arc::clone(routine),
                span,
                executions: 0,
                failures: 0,
                rows: 0,
                counters: Counters::default(),
                runs: Vec::new(),
            });
            self.statements.len() - 1
        })
    }
}

impl Outcome {
    /// Takes in all but the responses and the failure of `part`, which is one execution of the
    /// routine's statement at `span`.
    pub(crate) fn add_execution(&mut self, routine: &Arc<Routine>, span: Span, part: &mut Outcome) {
        let position = self.breakdown.position(routine, span);
        let statement = &mut self.breakdown.statements[position];
        statement.executions += 1;
        statement.failures += u64::from(part.error.is_some());
        statement.rows += part.responses.iter().map(|each| each.activity_count).sum::<u64>();
        if statement.executions == 1 {
            self.plans.append(&mut part.plans);
        }
        self.add_part(Some(position), part);
    }

    /// The same for work that is no statement's, such as a rollback.
    pub(crate) fn add_other_work(&mut self, part: &mut Outcome) {
        self.add_part(None, part);
    }

    fn add_part(&mut self, statement: Option<usize>, part: &mut Outcome) {
        let mut owners = Vec::new();
        for inner in &part.breakdown.statements {
            let position = self.breakdown.position(&inner.routine, inner.span);
            let known = &mut self.breakdown.statements[position];
            known.executions += inner.executions;
            known.failures += inner.failures;
            known.rows += inner.rows;
            owners.resize(part.runs.len(), None);
            inner.runs.iter().for_each(|at| owners[*at] = Some(position));
        }
        for (at, run) in part.runs.drain(..).enumerate() {
            match owners.get(at).copied().flatten().or(statement) {
                Some(owner) => self.add_run(owner, run),
                None => self.record(run),
            }
        }
        self.add_remarks(part);
    }

    fn add_remarks(&mut self, part: &mut Outcome) {
        self.waits.extend(part.waits.drain(..).take(MAX_REMARKS.saturating_sub(self.waits.len())));
        for notice in part.notices.drain(..).take(MAX_REMARKS.saturating_sub(self.notices.len())) {
            self.add_notice(notice);
        }
        for departure in part.departures.drain(..) {
            if self.departures.len() < MAX_REMARKS && !self.departures.contains(&departure) {
                self.departures.push(departure);
            }
        }
        part.objects.drain(..).for_each(|used| self.add_uses(used));
    }

    fn add_run(&mut self, owner: usize, run: Run) {
        let (statement, amps) = (&mut self.breakdown.statements[owner], self.system_amps);
        for report in &run.reports {
            statement.counters.add_sequential(&report.counters);
            self.counters.add_sequential(&report.counters);
        }
        if let Some(alike) = statement.runs.iter().find(|at| self.runs[**at].has_shape_of(&run)) {
            return self.runs[*alike].add(run, amps);
        }
        if statement.runs.len() < MAX_PLANS_OF_A_STATEMENT {
            statement.runs.push(self.runs.len());
            return self.runs.push(run);
        }
        if statement.runs.len() == MAX_PLANS_OF_A_STATEMENT {
            let Some(first) = run.each_step().next() else { return };
            let summary =
                format!("Further plans of {}, line {}", statement.routine(), statement.line());
            statement.runs.push(self.runs.len());
            let work = Work::Unplanned(first.kind(), summary);
            self.runs.push(Run { work, reports: vec![StepReport::default()] });
        }
        let rest = &mut self.runs[statement.runs[MAX_PLANS_OF_A_STATEMENT]].reports[0];
        run.reports.into_iter().for_each(|report| rest.add(report, amps));
    }
}

impl Run {
    fn each_step(&self) -> impl Iterator<Item = Step<'_>> {
        (0..self.steps()).map(|position| Step { run: self, start: 0, position, system_amps: 0 })
    }

    /// Whether the two do the same things to the same tables, if perhaps with other values.
    pub(super) fn has_shape_of(&self, other: &Self) -> bool {
        let is_alike = |(a, b): (Step, Step)| {
            let notes = a.note().zip(b.note());
            (a.kind(), a.join_method()) == (b.kind(), b.join_method())
                && notes.is_none_or(|(a, b)| a.scope == b.scope && tables(a).eq(tables(b)))
        };
        let is_same_work = match (&self.work, &other.work) {
            (Work::Planned(_), Work::Planned(_)) => true,
            (Work::Unplanned(_, a), Work::Unplanned(_, b)) => a == b,
            _ => false,
        };
        is_same_work
            && (self.steps(), self.reports.len()) == (other.steps(), other.reports.len())
            && self.each_step().zip(other.each_step()).all(is_alike)
    }

    /// The estimates add up too, so that they can still be set beside the actuals.
    pub(super) fn add(&mut self, other: Self, system_amps: usize) {
        if let (Work::Planned(program), Work::Planned(later)) = (&mut self.work, &other.work) {
            for (note, later) in Arc::make_mut(program).notes.iter_mut().zip(&later.notes) {
                note.estimate.rows += later.estimate.rows;
                note.estimate.bytes += later.estimate.bytes;
                note.estimate.cost += later.estimate.cost;
            }
        }
        let pairs = self.reports.iter_mut().zip(other.reports);
        pairs.for_each(|(report, later)| report.add(later, system_amps));
    }
}

/// By name, since a loop may drop and create its tables.
fn tables(note: &StepNote) -> impl Iterator<Item = (&str, &str)> {
    let read = note.inputs.iter().filter_map(|input| input.table.as_ref()).map(|(table, _)| table);
    read.chain(&note.target).map(|table| (table.database.as_str(), table.name.as_str()))
}
