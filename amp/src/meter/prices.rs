//! The one price list. Meters price what they observed with it, and the optimizer what it
//! estimates, which is why amounts are floats.

use serde::Serialize;

/// The modelled time of each kind of work, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Prices {
    /// A block read that misses the cache, or a block write.
    pub block_us: f64,
    /// A row handled once: read, written, sent, hashed or emitted.
    pub row_us: f64,
    pub comparison_us: f64,
    pub message_us: f64,
    /// 1,024 bytes of a message.
    pub message_kb_us: f64,
    /// One wave of round trips from the Parsing Engine.
    pub latency_us: f64,
}

impl Default for Prices {
    fn default() -> Self {
        Self {
            block_us: 200.0,
            row_us: 0.05,
            comparison_us: 0.01,
            message_us: 5.0,
            message_kb_us: 1.0,
            latency_us: 20.0,
        }
    }
}

impl Prices {
    pub fn blocks(&self, blocks: f64) -> f64 {
        blocks * self.block_us
    }

    pub fn rows(&self, rows: f64) -> f64 {
        rows * self.row_us
    }

    pub fn comparisons(&self, comparisons: f64) -> f64 {
        comparisons * self.comparison_us
    }

    pub fn messages(&self, messages: f64, bytes: f64) -> f64 {
        messages * self.message_us + bytes / 1024.0 * self.message_kb_us
    }

    pub fn waves(&self, waves: f64) -> f64 {
        waves * self.latency_us
    }

    /// The comparisons that sorting takes: `rows × ⌈log₂ rows⌉`.
    pub fn sort_comparisons(rows: f64) -> f64 {
        // Integer arithmetic, since `log2` may differ between platforms.
        let depth = (rows.ceil() as u64)
            .checked_sub(1)
            .and_then(u64::checked_ilog2)
            .map_or(0, |log| log + 1);
        rows * f64::from(depth)
    }

    /// How often a sort or a hash table of `bytes` is written out and read back. Each pass merges,
    /// or splits into, as many runs as there are blocks in memory, and at least two.
    pub fn spill_passes(bytes: f64, work_memory_bytes: u64, block_bytes: u64) -> u32 {
        let fan_out = (work_memory_bytes / block_bytes.max(1)).max(2) as f64;
        let mut reach = work_memory_bytes.max(1) as f64;
        let mut passes = 0;
        while reach < bytes {
            reach *= fan_out;
            passes += 1;
        }
        passes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sort_compares_each_row_once_for_each_doubling() {
        assert_eq!(
            [0.0, 1.0, 2.0, 8.0, 9.0].map(Prices::sort_comparisons),
            [0.0, 0.0, 2.0, 24.0, 36.0]
        );
    }

    #[test]
    fn each_spill_pass_multiplies_the_reach_of_memory_by_its_blocks() {
        let passes = |bytes| Prices::spill_passes(bytes, 1000, 100);
        assert_eq!([1000.0, 1001.0, 10_000.0, 10_001.0].map(passes), [0, 1, 1, 2]);
    }
}
