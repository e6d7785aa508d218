//! Keeps the outcome of an iterated request small, by adding each record's work to the like work of
//! earlier ones.

use super::Outcome;

/// How many of the latest plans a record's are compared with.
const MAX_COMPARED: usize = 64;

/// How many runs and responses an outcome had before a record.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    runs: usize,
    responses: usize,
}

impl Outcome {
    pub(crate) fn extent(&self) -> Extent {
        Extent { runs: self.runs.len(), responses: self.responses.len() }
    }

    pub(crate) fn fold_since(&mut self, earlier: Extent) {
        self.fold_runs(earlier.runs);
        self.fold_responses(earlier.responses);
    }

    fn fold_runs(&mut self, earlier: usize) {
        // The statements of triggers know their runs by position, and have folded them already.
        let first = self.breakdown.end_of_runs().max(earlier);
        for run in self.runs.split_off(first) {
            let mut known = (0..earlier).rev().take(MAX_COMPARED);
            let alike =
                known.find(|&at| self.runs[at].has_shape_of(&run) && !self.breakdown.has_run(at));
            match alike {
                Some(at) => self.runs[at].add(run, self.system_amps),
                None => self.runs.push(run),
            }
        }
    }

    /// Each statement keeps one response, if none of them returns rows.
    fn fold_responses(&mut self, earlier: usize) {
        let (known, latest) = self.responses.split_at_mut(earlier);
        if known.len() != latest.len() || latest.iter().any(|each| !each.columns.is_empty()) {
            return;
        }
        for (known, latest) in known.iter_mut().zip(latest) {
            known.activity_count += latest.activity_count;
            known.changes += latest.changes;
        }
        self.responses.truncate(earlier);
    }
}
