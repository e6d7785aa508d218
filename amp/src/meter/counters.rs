//! What a request, a step or one AMP's share of a step cost, and how such figures combine.

use serde::Serialize;

/// The cost of a request, of a step, or of one AMP's or the Parsing Engine's share of either.
///
/// Counts add up. Peaks and elapsed time do not: see [`Counters::add_parallel`] and
/// [`Counters::add_sequential`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Blocks opened, of every kind, whether or not they were in the cache.
    pub block_reads: u64,
    /// Blocks written, of every kind.
    pub block_writes: u64,
    /// The block reads that missed the cache. With no cache, all of them.
    pub physical_reads: u64,
    /// Every BYNET delivery: steps, completions, rows, lookups and answers. Counted at the sender.
    pub messages: u64,
    /// The messages from one AMP to another.
    pub cross_amp_messages: u64,
    /// The bytes in all messages.
    pub message_bytes: u64,
    /// Rows delivered from one AMP to another. A duplicated row counts once for each other AMP.
    pub rows_moved: u64,
    /// The times that the Parsing Engine waited for a read that it drives.
    pub read_requests: u64,
    /// The times that the Parsing Engine flushed writes that it drives.
    pub write_requests: u64,
    /// Rows taken from tables and indexes.
    pub rows_read: u64,
    /// Rows sent to the Parsing Engine.
    pub rows_to_pe: u64,
    /// Rows compared to keep duplicates out of a SET table that has no unique index.
    pub row_comparisons: u64,
    /// Modelled CPU time of all who took part, in microseconds, to the nanosecond.
    pub cpu_us: f64,
    /// The most spool held at once, summed over AMPs.
    pub spool_bytes: u64,
    /// The most that a step held in hash tables and sort buffers, summed over AMPs.
    pub peak_memory_bytes: u64,
    /// Modelled elapsed time, in microseconds, to the nanosecond. A step takes as long as its
    /// slowest AMP, plus the Parsing Engine's time.
    pub simulated_us: f64,
    /// The block reads of tables' own rows.
    pub base_reads: u64,
    /// The block reads of indexes.
    pub index_reads: u64,
    /// The block reads of fallback copies.
    pub fallback_reads: u64,
    /// The block reads of spool: headers, data and spills.
    pub spool_reads: u64,
    /// The block reads of the transient journal, by a rollback.
    pub journal_reads: u64,
    /// The block writes of tables' own rows.
    pub base_writes: u64,
    /// The block writes of indexes.
    pub index_writes: u64,
    /// The block writes of fallback copies.
    pub fallback_writes: u64,
    /// The block writes of spool: headers, data and spills.
    pub spool_writes: u64,
    /// The block writes of the transient journal.
    pub journal_writes: u64,
}

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BlockKind {
    Base,
    Index,
    Fallback,
    Spool,
    Journal,
}

impl Counters {
    /// Block reads and writes together: Teradata's logical I/O.
    pub fn block_accesses(&self) -> u64 {
        self.block_reads.saturating_add(self.block_writes)
    }

    /// Adds work done at the same time, as by another AMP: peaks add, and the slower sets the time.
    pub fn add_parallel(&mut self, other: &Self) {
        self.add_counts(other);
        self.add_peaks(other);
        self.simulated_us = self.simulated_us.max(other.simulated_us);
    }

    /// Adds the Parsing Engine's share of a step to the AMPs': peaks add, and so does the time.
    pub fn add_parsing_engine(&mut self, other: &Self) {
        self.add_counts(other);
        self.add_peaks(other);
        self.simulated_us = to_the_nanosecond(self.simulated_us + other.simulated_us);
    }

    /// Adds work done afterwards, as by the next step: the time adds, and the higher peak stands.
    pub fn add_sequential(&mut self, other: &Self) {
        self.add_counts(other);
        self.spool_bytes = self.spool_bytes.max(other.spool_bytes);
        self.peak_memory_bytes = self.peak_memory_bytes.max(other.peak_memory_bytes);
        self.simulated_us = to_the_nanosecond(self.simulated_us + other.simulated_us);
    }

    fn add_peaks(&mut self, other: &Self) {
        bump(&mut self.spool_bytes, other.spool_bytes);
        bump(&mut self.peak_memory_bytes, other.peak_memory_bytes);
    }

    fn add_counts(&mut self, other: &Self) {
        macro_rules! add {
            ($($count:ident)*) => { $(bump(&mut self.$count, other.$count);)* };
        }
        add!(
            block_reads block_writes physical_reads messages cross_amp_messages message_bytes
            rows_moved read_requests write_requests rows_read rows_to_pe row_comparisons
            base_reads index_reads fallback_reads spool_reads journal_reads
            base_writes index_writes fallback_writes spool_writes journal_writes
        );
        self.cpu_us = to_the_nanosecond(self.cpu_us + other.cpu_us);
    }

    pub(super) fn count_reads(&mut self, kind: BlockKind, blocks: u64) {
        bump(&mut self.block_reads, blocks);
        let of_kind = match kind {
            BlockKind::Base => &mut self.base_reads,
            BlockKind::Index => &mut self.index_reads,
            BlockKind::Fallback => &mut self.fallback_reads,
            BlockKind::Spool => &mut self.spool_reads,
            BlockKind::Journal => &mut self.journal_reads,
        };
        bump(of_kind, blocks);
    }

    pub(super) fn count_writes(&mut self, kind: BlockKind, blocks: u64) {
        bump(&mut self.block_writes, blocks);
        let of_kind = match kind {
            BlockKind::Base => &mut self.base_writes,
            BlockKind::Index => &mut self.index_writes,
            BlockKind::Fallback => &mut self.fallback_writes,
            BlockKind::Spool => &mut self.spool_writes,
            BlockKind::Journal => &mut self.journal_writes,
        };
        bump(of_kind, blocks);
    }
}

pub(super) fn bump(count: &mut u64, by: u64) {
    *count = count.saturating_add(by);
}

/// Keeps sums of times free of floating-point dust, so that they print as a person would write
/// them.
pub(super) fn to_the_nanosecond(us: f64) -> f64 {
    // `round` is a call into the C library on most processors, and each request makes dozens.
    const JUST_UNDER_HALF: f64 = 0.5_f64.next_down();
    const ALL_WHOLE: f64 = (1_u64 << 52) as f64;
    let ns = us * 1000.0;
    let rounded = if ns < ALL_WHOLE { (ns + JUST_UNDER_HALF) as i64 as f64 } else { ns };
    rounded / 1000.0
}

/// `100 × (1 − average / maximum)` over one figure for each AMP, idle ones included. 0 is even.
pub fn skew_factor(per_amp: impl IntoIterator<Item = f64>) -> f64 {
    let (amps, sum, maximum) = per_amp
        .into_iter()
        .fold((0.0, 0.0, 0.0), |(n, sum, max), x: f64| (n + 1.0, sum + x, x.max(max)));
    if maximum > 0.0 { (100.0 * (1.0 - sum / amps / maximum)).max(0.0) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_add_and_peaks_and_times_follow_the_shape_of_the_work() {
        let of = |block_reads, peak_memory_bytes, simulated_us| Counters {
            block_reads,
            peak_memory_bytes,
            simulated_us,
            ..Counters::default()
        };
        let mut step = of(1, 10, 200.0);
        step.add_parallel(&of(2, 30, 400.0));
        assert_eq!(step, of(3, 40, 400.0));
        step.add_parsing_engine(&of(0, 5, 0.1));
        assert_eq!(step, of(3, 45, 400.1));
        step.add_sequential(&of(4, 20, 0.2));
        assert_eq!(step, of(7, 45, 400.3));
    }

    #[test]
    fn times_round_to_the_nearest_nanosecond() {
        for us in [0.0, 0.0004, 0.0005, 0.0015, 0.1 + 0.2, 632.1499999, 4.5e12, 1e300] {
            assert_eq!(to_the_nanosecond(us), (us * 1000.0).round() / 1000.0);
        }
    }

    #[test]
    fn skew_runs_from_even_to_all_on_one_amp() {
        assert_eq!(skew_factor([5.0; 4]), 0.0);
        assert_eq!(skew_factor([8.0, 0.0, 0.0, 0.0]), 75.0);
        assert_eq!(skew_factor([]), 0.0);
    }
}
