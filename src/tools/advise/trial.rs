//! Builds a design on a copy of the system, and sends the workload's requests there.

use super::design::{Change, Design};
use super::rating::Figures;
use super::script::{Role, Step};
use super::study::Study;
use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::error::Result;
use crate::sql::catalog::Statistics;
use crate::tools::limits::{is_shortage, restore, without_limits};
use crate::tools::workload::{Kind, starts_with_word};

/// Effort is modelled CPU time, which leaves out the planning of a step and most of the work of
/// storing rows.
const STEP_EFFORT_US: f64 = 300.0;
const BUILD_EFFORT_FACTOR: f64 = 8.0;

pub fn effort_us(outcome: &Outcome) -> f64 {
    outcome.counters().cpu_us + STEP_EFFORT_US * (1 + outcome.steps().count()) as f64
}

/// A build starts from a copy that already has the first of its tables as it wants them.
pub struct Builder<'a> {
    study: &'a Study<'a>,
    /// It has no limits.
    base: Session,
    /// Copies of the system, each with this part of a design.
    checkpoints: Vec<(Design, Session)>,
    /// The parts of the best design so far, whose checkpoints are kept.
    favoured: Vec<Design>,
    pub effort_us: f64,
    /// The tables that a copy could not replace, each with the reason.
    pub irreplaceable: Vec<(usize, String)>,
}

impl<'a> Builder<'a> {
    pub fn new(study: &'a Study, base: Session) -> Self {
        let (checkpoints, favoured, irreplaceable) = Default::default();
        Self { study, base, checkpoints, favoured, effort_us: 0.0, irreplaceable }
    }

    pub fn favour(&mut self, design: &Design) {
        self.favoured = self.stages(design).into_iter().map(|(_, part)| part).collect();
    }

    /// What the script changes in turn, each with all that is done by then.
    fn stages(&self, design: &Design) -> Vec<(Change, Design)> {
        let stored = design.only(|change| !change.is_statistics() && !self.study.is_in_job(change));
        let mut lasts: Vec<&Change> = stored.changes().collect();
        lasts.reverse();
        lasts.dedup_by(|a, b| a.alters_same_table(b));
        let stage = |last: &Change| (last.clone(), stored.only(|change| change <= last));
        lasts.into_iter().rev().map(stage).collect()
    }

    /// `statistics` gives those of a table that has changed. The copy has the user's limits.
    pub fn build(
        &mut self,
        design: &Design,
        statistics: &dyn Fn(usize) -> Statistics,
    ) -> Result<Session> {
        let (study, stages) = (self.study, self.stages(design));
        let stage_of = |part: &Design| stages.iter().position(|(_, stage)| stage == part);
        self.checkpoints
            .retain(|(part, _)| stage_of(part).is_some() || self.favoured.contains(part));
        let usable =
            self.checkpoints.iter().filter_map(|(part, copy)| Some((stage_of(part)? + 1, copy)));
        let (done, start) = usable.max_by_key(|(done, _)| *done).unwrap_or((0, &self.base));
        let mut copy = start.fork();
        for (change, part) in &stages[done..] {
            for Step { sql, table, role, .. } in
                study.steps_of(part, change).iter().filter(|it| it.role != Role::Deployment)
            {
                let outcome = copy.execute(sql);
                self.effort_us += BUILD_EFFORT_FACTOR * outcome.counters().cpu_us + STEP_EFFORT_US;
                let replaces = *role == Role::Trial || sql.starts_with("RENAME");
                let is_known = self.irreplaceable.iter().any(|(known, _)| known == table);
                if let Some(error) = outcome.error().filter(|_| replaces && !is_known) {
                    self.irreplaceable.push((*table, error.message().to_owned()));
                }
                outcome.into_result()?;
            }
            if let Change::Table(at, _) = change {
                study.tables[*at].put_statistics(&mut copy, statistics(*at));
            }
            self.checkpoints.push((part.clone(), copy.fork()));
        }
        // The workload must not find the build's blocks in the cache.
        let mut copy = if done < stages.len() { copy.fork() } else { copy };
        restore(&mut copy, &study.session);
        Ok(copy)
    }
}

impl Study<'_> {
    /// Does what comes before a request under the design. Gives the cost of that, and the request's
    /// own text.
    pub fn lead_up_to(
        &self,
        request: usize,
        design: &Design,
        copy: &mut Session,
    ) -> Result<(Figures, String)> {
        if let Some(user) = &self.requests[request].query.logon {
            copy.log_on(user);
        }
        let (before, sql) = self.revised(request, design);
        let mut figures = Figures::default();
        for sql in &before {
            figures.add(&Figures::measured(&copy.execute(sql).into_result()?));
        }
        // They run once, however often the request does.
        Ok((figures.shared_among(self.requests[request].query.weight.max(1.0)), sql))
    }
}

/// A write that lacks spool is made again with no limit, since later requests need its rows.
pub fn send(copy: &mut Session, kind: Kind, sql: &str) -> Outcome {
    let outcome = copy.execute(sql);
    if kind != Kind::Read && outcome.error().is_some_and(is_shortage) {
        drop(without_limits(copy, |copy| copy.execute(sql)));
    }
    outcome
}

pub fn is_call(sql: &str) -> bool {
    starts_with_word(sql, "CALL")
}

/// Plans a request without running it, unless it is one that later requests may depend on.
pub fn explain(copy: &mut Session, kind: Kind, sql: &str) -> Outcome {
    const EXPLAIN: &str = "EXPLAIN ";
    if is_call(sql) {
        let plans = copy.planned(sql);
        if kind == Kind::Other {
            // On tables with no rows it may well fail, having made the tables that it can.
            drop(copy.execute(sql));
        }
        return plans;
    }
    let mut outcome = match kind {
        Kind::Read | Kind::Write => copy.execute(&format!("{EXPLAIN}{sql}")),
        Kind::Statistics => return Outcome::default(),
        Kind::Other => return copy.execute(sql),
    };
    outcome.error = outcome.error.map(|error| match error.span() {
        Some(span) => {
            let [start, end] = [span.start, span.end].map(|at| at.saturating_sub(EXPLAIN.len()));
            error.unplaced().at(parser::Span::new(start, end))
        }
        None => error,
    });
    outcome
}
