//! What a step did, as read from the meters.

use serde::Serialize;

use super::{MessageMatrix, TraceEvent};
use crate::AmpId;
use crate::meter::Counters;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct StepReport {
    /// The rows that left the step, before any duplication; for a write, the rows that it changed.
    pub rows: u64,
    /// Those of a MERGE step's rows that it inserted.
    pub rows_inserted: u64,
    /// The last number that a write gave to an identity column.
    pub generated_key: Option<i128>,
    /// The whole step's cost. Its `simulated_us` is the slowest AMP's plus the Parsing Engine's.
    pub counters: Counters,
    pub parsing_engine: Counters,
    /// The AMPs that took part, in order.
    pub per_amp: Vec<AmpReport>,
    /// The skew factor of the AMPs' simulated time, idle AMPs included.
    pub skew: f64,
    /// How often the step ran: 0 if the request ended before it, more than 1 in a recursion.
    pub loops: u64,
    /// The batches of keys that a join looked up.
    pub batches: u64,
    /// The most passes that a sort or a hash table took through spool.
    pub spill_passes: u32,
    /// The rows that the Parsing Engine received, which equal the AMPs' `rows_to_pe`.
    pub rows_received_by_pe: u64,
    pub matrix: Option<MessageMatrix>,
    pub trace: Vec<TraceEvent>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct AmpReport {
    pub amp: AmpId,
    pub counters: Counters,
    /// The rows that left the step on this AMP.
    pub rows: u64,
    /// The rows that the BYNET handed to it, and those of them that it had sent itself. They are
    /// summed apart, since an AMP that serves for a down one may send under one name and receive
    /// under the other.
    pub(super) rows_arrived: u64,
    pub(super) rows_kept: u64,
}

impl StepReport {
    /// The number of AMPs that took part.
    pub fn amps(&self) -> usize {
        self.per_amp.len()
    }

    /// Adds a later run of the same step. The trace stays that of the first.
    pub fn add(&mut self, later: Self, system_amps: usize) {
        self.rows += later.rows;
        self.generated_key = later.generated_key.or(self.generated_key);
        self.counters.add_sequential(&later.counters);
        self.parsing_engine.add_sequential(&later.parsing_engine);
        later.per_amp.into_iter().for_each(|amp| amp.add_to(&mut self.per_amp));
        self.skew = skew_of(&self.per_amp, system_amps);
        self.loops += later.loops;
        self.batches += later.batches;
        self.spill_passes = self.spill_passes.max(later.spill_passes);
        self.rows_received_by_pe += later.rows_received_by_pe;
        match (&mut self.matrix, later.matrix) {
            (Some(matrix), Some(later)) => matrix.add(&later),
            (matrix @ None, later) => *matrix = later,
            _ => {}
        }
    }

    /// Works out the totals, once the step's last reading is in.
    pub fn total(&mut self, system_amps: usize) {
        self.counters = Counters::default();
        self.per_amp.iter().for_each(|amp| self.counters.add_parallel(&amp.counters));
        self.counters.add_parsing_engine(&self.parsing_engine);
        self.skew = skew_of(&self.per_amp, system_amps);
    }
}

impl AmpReport {
    /// The rows that it received from other AMPs. Over all AMPs, they equal `rows_moved`.
    pub fn rows_received(&self) -> u64 {
        self.rows_arrived.saturating_sub(self.rows_kept)
    }

    /// Adds this to what the same AMP did before, in a list that is ordered by AMP.
    pub fn add_to(self, per_amp: &mut Vec<AmpReport>) {
        if per_amp.last().is_none_or(|last| last.amp < self.amp) {
            return per_amp.push(self);
        }
        match per_amp.binary_search_by_key(&self.amp, |earlier| earlier.amp) {
            Ok(at) => {
                per_amp[at].counters.add_sequential(&self.counters);
                per_amp[at].rows += self.rows;
                per_amp[at].rows_arrived += self.rows_arrived;
                per_amp[at].rows_kept += self.rows_kept;
            }
            Err(at) => per_amp.insert(at, self),
        }
    }
}

/// The skew factor of simulated time, in time proportional to the AMPs that were busy.
pub fn skew_of(busy: &[AmpReport], system_amps: usize) -> f64 {
    let among_busy = crate::meter::skew_factor(busy.iter().map(|amp| amp.counters.simulated_us));
    if busy.is_empty() {
        0.0
    } else {
        100.0 - (100.0 - among_busy) * busy.len() as f64 / system_amps as f64
    }
}
