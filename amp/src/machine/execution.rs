//! The outcome of a request: its answer or its error, and what every step cost either way.

use crate::cluster::{AmpReport, StepReport, skew_of};
use crate::meter::Counters;
use crate::storage::Reached;
use crate::{Batch, Result};

#[derive(Clone, Debug)]
pub struct Execution {
    /// The answer's rows, in batches that are not empty.
    pub answer: Result<Vec<Batch>>,
    /// The rows changed by a request that writes, or else the rows in the answer.
    pub activity_count: u64,
    /// One for each step, whether or not it ran.
    pub steps: Vec<StepReport>,
    /// What the rows gave cause to warn of.
    pub warnings: Vec<String>,
    /// See [`RunOptions::footprint_beyond`](crate::RunOptions::footprint_beyond).
    pub footprint: Vec<Reached>,
    system_amps: usize,
}

impl Execution {
    pub(super) fn new(
        answer: Result<Vec<Batch>>,
        activity_count: u64,
        mut steps: Vec<StepReport>,
        warnings: Vec<String>,
        system_amps: usize,
    ) -> Self {
        steps.iter_mut().for_each(|step| step.total(system_amps));
        Self { answer, activity_count, steps, warnings, footprint: Vec::new(), system_amps }
    }

    /// Counts and times add up over the steps; the peaks of spool and memory are the highest
    /// step's.
    pub fn counters(&self) -> Counters {
        let mut counters = Counters::default();
        self.steps.iter().for_each(|step| counters.add_sequential(&step.counters));
        counters
    }

    /// The request's cost on each AMP that took part, in the order of the AMPs.
    pub fn per_amp(&self) -> Vec<AmpReport> {
        let mut per_amp = Vec::new();
        self.steps
            .iter()
            .flat_map(|step| &step.per_amp)
            .for_each(|amp| amp.clone().add_to(&mut per_amp));
        per_amp
    }

    pub fn parsing_engine(&self) -> Counters {
        let mut counters = Counters::default();
        self.steps.iter().for_each(|step| counters.add_sequential(&step.parsing_engine));
        counters
    }

    /// The skew factor of the AMPs' simulated time over the whole request, idle AMPs included.
    pub fn skew(&self) -> f64 {
        skew_of(&self.per_amp(), self.system_amps)
    }
}
