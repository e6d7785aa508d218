//! The search. Estimates narrow the field, and measurements decide.
//!
//! By estimate, it descends from several starts, first over primary indexes and then over all
//! moves. It measures the few best, and then their most promising neighbours for as long as its
//! allowance lasts. Last, it takes back each change that does not pay for itself.

use std::collections::HashSet;

use super::candidates::{Candidates, Move};
use super::design::{Alteration, Design};
use super::estimate::Estimator;
use super::measure::{Measurer, effort_us};
use super::rating::Judge;
use super::study::Study;
use crate::error::Result;

/// How many times a descent goes over its moves, at most.
const SWEEPS: usize = 4;
/// Once so many requests have been planned, no further start is tried, nor any move that gained
/// nothing when it was last rated. Past the second number, no move is.
const PLANS_IN_FULL: usize = 1_500;
const MAX_PLANS: usize = 200_000;
/// Neighbours are measured until all trials have taken as much work as so many runs of the
/// workload. A small workload gets more, since that is over in a moment.
const ALLOWED_RUNS: f64 = 8.0;
const LEAST_ALLOWANCE_US: f64 = 2_000_000.0;
/// A primary index is still measured when it is estimated to be this much worse, since estimates
/// err.
const DOUBT: f64 = 2.0;

pub struct Search<'a, 'study> {
    study: &'study Study,
    candidates: &'a Candidates,
    estimator: &'a mut Estimator<'study>,
    /// The moves that gained nothing when they were last rated.
    fruitless: HashSet<Move>,
}

/// A design, and its score by some judge.
struct Best {
    design: Design,
    score: f64,
}

impl Best {
    fn new(study: &Study, judge: &mut dyn Judge, design: Design) -> Result<Self> {
        Ok(Self { score: judge.score(study, &design)?, design })
    }

    /// Whether the design is better, and so has taken its place.
    fn offer(&mut self, study: &Study, judge: &mut dyn Judge, design: Design) -> Result<bool> {
        let other = Self::new(study, judge, design)?;
        let wins = other.score < self.score;
        if wins {
            judge.favour(&other.design);
            *self = other;
        }
        Ok(wins)
    }

    /// Afterwards, the design has been rated without each of its changes in turn.
    fn prune(&mut self, study: &Study, judge: &mut dyn Judge) -> Result<()> {
        loop {
            let before = self.design.clone();
            for change in before.changes().collect::<Vec<_>>().into_iter().rev() {
                self.offer(study, judge, self.design.without(change))?;
            }
            if self.design == before {
                return Ok(());
            }
        }
    }
}

impl<'a, 'study> Search<'a, 'study> {
    pub fn new(
        study: &'study Study,
        candidates: &'a Candidates,
        estimator: &'a mut Estimator<'study>,
    ) -> Self {
        Self { study, candidates, estimator, fruitless: HashSet::new() }
    }

    /// The best by estimate, and then the best that change only primary indexes.
    pub fn by_estimate(&mut self) -> Result<Vec<Design>> {
        let Candidates { primaries, others, favourites, .. } = self.candidates;
        let joint = primaries.iter().filter(|changes| changes.len() > 1);
        let mut ends: Vec<Best> = Vec::new();
        for changes in [favourites, &Vec::new()].into_iter().chain(joint) {
            if !ends.is_empty() && self.estimator.plans() > PLANS_IN_FULL {
                break;
            }
            let start = Design::default().with(changes, &self.study.tables);
            let end = self.descend(start, &primaries.iter().collect::<Vec<_>>())?;
            if !ends.iter().any(|known| known.design == end.design) {
                ends.push(end);
            }
        }
        ends.push(Best::new(self.study, self.estimator, Design::default())?);
        ends.sort_by(|a, b| a.score.total_cmp(&b.score));
        let mut designs: Vec<Design> = ends.into_iter().take(3).map(|end| end.design).collect();
        let start = designs.first().cloned().unwrap_or_default();
        designs.insert(
            0,
            self.descend(start, &others.iter().chain(primaries).collect::<Vec<_>>())?.design,
        );
        Ok(designs)
    }

    fn descend(&mut self, start: Design, moves: &[&Move]) -> Result<Best> {
        let study = self.study;
        let mut best = Best::new(study, self.estimator, start)?;
        for _ in 0..SWEEPS {
            let before = best.design.clone();
            for (_, changes) in
                self.ranked(&before, moves)?.into_iter().take_while(|(ratio, _)| *ratio < 1.0)
            {
                best.offer(study, self.estimator, best.design.with(changes, &study.tables))?;
            }
            best.prune(study, self.estimator)?;
            if best.design == before {
                break;
            }
        }
        Ok(best)
    }

    /// The moves that change the design, each with its estimated score over the design's. The best
    /// come first.
    fn ranked<'m>(&mut self, design: &Design, moves: &[&'m Move]) -> Result<Vec<(f64, &'m Move)>> {
        let (present_score, mut ranked) = (self.estimator.score(self.study, design)?, Vec::new());
        let is_thrifty = self.estimator.plans() > PLANS_IN_FULL;
        for changes in moves {
            let moved = design.with(changes, &self.study.tables);
            let is_passed_over = (is_thrifty && self.fruitless.contains(*changes))
                || self.estimator.plans() > MAX_PLANS;
            if moved == *design || is_passed_over {
                continue;
            }
            let ratio = self.estimator.score(self.study, &moved)? / present_score;
            if ratio < 1.0 {
                self.fruitless.remove(*changes);
            } else {
                self.fruitless.insert(Move::clone(changes));
            }
            ranked.extend(ratio.is_finite().then_some((ratio, *changes)));
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(ranked)
    }

    pub fn by_measurement(
        &mut self,
        finalists: &[Design],
        measurer: &mut Measurer,
    ) -> Result<Design> {
        let Candidates { primaries, others, statistics, .. } = self.candidates;
        let (study, tables) = (self.study, &self.study.tables);
        let one_run: f64 = study.requests.iter().map(|request| effort_us(&request.outcome)).sum();
        let allowance = (ALLOWED_RUNS * one_run).max(LEAST_ALLOWANCE_US);

        let mut best = Best::new(study, measurer, Design::default())?;
        for design in finalists.iter().chain([&Design::default()]) {
            if best.design.is_empty() || measurer.effort_us <= allowance {
                best.offer(study, measurer, design.with(statistics, tables))?;
            }
        }
        let moves: Vec<&Move> = primaries.iter().chain(others).collect();
        for _ in 0..SWEEPS {
            let before = best.design.clone();
            best.offer(study, measurer, best.design.storage())?;
            best.offer(study, measurer, best.design.with(statistics, tables))?;
            if measurer.effort_us > allowance {
                break;
            }
            for (ratio, changes) in self.ranked(&before, &moves)? {
                let is_primary = changes
                    .iter()
                    .all(|change| matches!(change.alteration, Alteration::Primary(_)));
                if ratio < if is_primary { DOUBT } else { 1.0 } && measurer.effort_us <= allowance {
                    best.offer(study, measurer, best.design.with(changes, tables))?;
                }
            }
            if best.design == before {
                break;
            }
        }
        best.offer(study, measurer, best.design.storage())?;
        best.prune(study, measurer)?;
        Ok(best.design)
    }
}
