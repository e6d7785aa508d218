//! What a design costs, in time and in space.

use serde::Serialize;

use super::fit::{Verdict, levels};
use super::study::Study;
use crate::engine::outcome::Outcome;
use crate::error::Code;
use crate::sql::optimize::Program;
use crate::tools::limits::is_shortage;

/// A request that runs out of spool or memory ranks as if it took this long.
const FAILURE_US: f64 = 1e15;

/// The cost of a request, or of all of them.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Figures {
    pub simulated_us: f64,
    pub block_reads: f64,
    pub block_writes: f64,
    pub messages: f64,
    pub rows_moved: f64,
    pub spool_bytes: f64,
    pub fullest_amp_spool_bytes: f64,
    /// The optimizer does not estimate it.
    pub skew: Option<f64>,
    /// The code of the shortage that stopped the request, or that is estimated to.
    pub failure: Option<u16>,
}

/// What a table takes, with its indexes and its fallback copy.
#[derive(Clone, Copy, Debug, Default)]
pub struct Space {
    pub bytes: f64,
    /// If every AMP held as much as the fullest. Limits are shared equally, so this is what it uses
    /// up.
    pub claimed_bytes: f64,
}

#[derive(Clone, Debug)]
pub struct Rating {
    /// In the order of the study's requests, and of its tables.
    pub requests: Vec<Figures>,
    pub tables: Vec<Space>,
    /// The bytes of each of the design's summaries, by its position in the study.
    pub summaries: Vec<(usize, f64)>,
}

impl Rating {
    pub fn time_us(&self, study: &Study) -> f64 {
        let time = |figures: &Figures| {
            if figures.failure.is_some() { FAILURE_US } else { figures.simulated_us }
        };
        self.requests
            .iter()
            .zip(&study.requests)
            .map(|(figures, request)| time(figures) * request.query.weight)
            .sum()
    }

    pub fn bytes(&self) -> f64 {
        let summaries = self.summaries.iter().map(|(_, bytes)| *bytes);
        self.tables.iter().map(|space| space.bytes).chain(summaries).sum()
    }

    /// At production's size, and without the tables that the job makes.
    pub fn lasting_bytes(&self, study: &Study) -> f64 {
        let tables =
            self.tables.iter().zip(&study.tables).filter(|(_, it)| it.created_by.is_none());
        let summaries = self.summaries.iter().map(|(at, bytes)| bytes * study.summaries[*at].scale);
        tables.map(|(space, tuned)| space.bytes * tuned.scale()).chain(summaries).sum()
    }

    /// Weighted sums; but the largest spool, and the skew averaged over the time.
    pub fn total(&self, study: &Study) -> Figures {
        let (mut total, mut skewed_us) = (Figures::default(), None);
        for (figures, request) in self.requests.iter().zip(&study.requests) {
            let weight = request.query.weight;
            total.simulated_us += weight * figures.simulated_us;
            total.block_reads += weight * figures.block_reads;
            total.block_writes += weight * figures.block_writes;
            total.messages += weight * figures.messages;
            total.rows_moved += weight * figures.rows_moved;
            total.spool_bytes = total.spool_bytes.max(figures.spool_bytes);
            total.fullest_amp_spool_bytes =
                total.fullest_amp_spool_bytes.max(figures.fullest_amp_spool_bytes);
            total.failure = total.failure.or(figures.failure);
            if let Some(skew) = figures.skew {
                *skewed_us.get_or_insert(0.0) += skew * weight * figures.simulated_us;
            }
        }
        Figures {
            skew: skewed_us.map(|us| us / total.simulated_us.max(f64::MIN_POSITIVE)),
            ..total
        }
    }
}

impl Space {
    pub fn skew(&self) -> f64 {
        if self.claimed_bytes > 0.0 {
            (100.0 * (1.0 - self.bytes / self.claimed_bytes)).max(0.0)
        } else {
            0.0
        }
    }
}

impl Figures {
    pub fn measured(outcome: &Outcome) -> Self {
        let counters = outcome.counters();
        let fullest_spool = outcome.busy_amps().iter().map(|amp| amp.counters.spool_bytes).max();
        Self {
            simulated_us: counters.simulated_us,
            block_reads: counters.block_reads as f64,
            block_writes: counters.block_writes as f64,
            messages: counters.messages as f64,
            rows_moved: counters.rows_moved as f64,
            spool_bytes: counters.spool_bytes as f64,
            fullest_amp_spool_bytes: fullest_spool.unwrap_or(0) as f64,
            skew: Some(outcome.skew()),
            failure: outcome.error().filter(|error| is_shortage(error)).map(|error| error.code()),
        }
    }

    pub fn shared_among(self, runs: f64) -> Self {
        Self {
            simulated_us: self.simulated_us / runs,
            block_reads: self.block_reads / runs,
            block_writes: self.block_writes / runs,
            messages: self.messages / runs,
            rows_moved: self.rows_moved / runs,
            ..self
        }
    }

    /// Adds a request that runs after these.
    pub fn add(&mut self, next: &Self) {
        self.simulated_us += next.simulated_us;
        self.block_reads += next.block_reads;
        self.block_writes += next.block_writes;
        self.messages += next.messages;
        self.rows_moved += next.rows_moved;
        self.spool_bytes = self.spool_bytes.max(next.spool_bytes);
        self.fullest_amp_spool_bytes =
            self.fullest_amp_spool_bytes.max(next.fullest_amp_spool_bytes);
        (self.skew, self.failure) = (next.skew, self.failure.or(next.failure));
    }

    /// `spool_limit` is each AMP's.
    pub fn add_estimate(&mut self, program: &Program, spool_limit: Option<f64>) {
        for (note, level) in program.notes.iter().zip(levels(program)) {
            let cost = note.estimate.cost;
            self.simulated_us += cost.time_us;
            self.block_reads += cost.block_reads;
            self.block_writes += cost.block_writes;
            self.messages += cost.messages;
            self.rows_moved += cost.rows_moved;
            self.spool_bytes = self.spool_bytes.max(level.bytes);
            self.fullest_amp_spool_bytes =
                self.fullest_amp_spool_bytes.max(level.fullest_amp_bytes);
            if level.verdict(spool_limit) == Verdict::Fails {
                self.failure = Some(Code::NoMoreSpool.number());
            }
        }
    }

    pub fn blocks(&self) -> f64 {
        self.block_reads + self.block_writes
    }
}
