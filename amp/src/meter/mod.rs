//! Meters: each AMP, and the Parsing Engine, tallies its work here as it happens.
//!
//! A meter holds whole numbers only. They are priced once, when a step's reading is taken, so the
//! order in which work was charged cannot change a time, and no fraction of a microsecond is lost.

mod cache;
mod counters;
mod prices;

use serde::Serialize;

pub use counters::{BlockKind, Counters, skew_factor};
pub use prices::Prices;

use crate::{IndexId, TableId};
use cache::Cache;
use counters::{bump, to_the_nanosecond};

/// Names a permanent block on one AMP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct BlockAddress {
    pub table: TableId,
    /// `None` for the table's own rows.
    pub index: Option<IndexId>,
    pub kind: BlockKind,
    /// A subtable numbers its blocks from 0, in the order in which it makes them.
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    /// A read that the cache served.
    Cached,
    Write,
}

/// One line of an AMP's trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct BlockEvent {
    pub access: Access,
    pub kind: BlockKind,
    /// `None` for spool and journal blocks, which have no lasting name.
    pub address: Option<BlockAddress>,
    /// 1 where there is an address.
    pub blocks: u64,
}

/// Between whom a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Hop {
    AmpToAmp,
    AmpToPe,
    PeToAmp,
}

#[derive(Debug, Default)]
pub struct Meter {
    counts: Counters,
    rows_handled: u64,
    comparisons: u64,
    waves: u64,
    period: u64,
    cache: Option<Box<Cache>>,
    trace: Option<Vec<BlockEvent>>,
}

impl Meter {
    /// A trace keeps only this many events between two calls of [`Meter::take_trace`].
    pub const MAX_TRACE_EVENTS: usize = 10_000;

    /// A meter at rest, with a cold cache, for a copy of this one's disk.
    pub fn fork(&self) -> Self {
        Self { period: self.period, ..Self::default() }
    }

    /// Applies a request's settings. The cache keeps what still fits in it.
    pub fn configure(&mut self, cache_bytes: u64, trace: bool) {
        if cache_bytes == 0 {
            self.cache = None;
        } else {
            self.cache.get_or_insert_default().resize(cache_bytes);
        }
        if trace != self.trace.is_some() {
            self.trace = trace.then(Vec::new);
        }
    }

    /// Prices the work since the last reading, and starts again from nothing.
    pub fn take(&mut self, prices: &Prices) -> Counters {
        self.period += 1;
        let mut counts = std::mem::take(&mut self.counts);
        let [rows, comparisons, waves] =
            [&mut self.rows_handled, &mut self.comparisons, &mut self.waves]
                .map(|n| std::mem::take(n) as f64);
        let cpu = prices.rows(rows) + prices.comparisons(comparisons);
        let disk = prices.blocks(counts.physical_reads as f64 + counts.block_writes as f64);
        let network = prices.messages(counts.messages as f64, counts.message_bytes as f64);
        counts.cpu_us = to_the_nanosecond(cpu);
        counts.simulated_us = to_the_nanosecond(cpu + disk + network + prices.waves(waves));
        counts
    }

    /// Whether nothing has been charged since the last reading.
    pub fn is_at_rest(&self) -> bool {
        (self.rows_handled, self.comparisons, self.waves) == (0, 0, 0)
            && self.counts == Counters::default()
    }

    /// How many readings have been taken. One is taken after each step, so this tells steps apart.
    pub fn period(&self) -> u64 {
        self.period
    }

    pub fn take_trace(&mut self) -> Vec<BlockEvent> {
        self.trace.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn read_block(&mut self, address: BlockAddress, bytes: u64) {
        let cached = self.cache.as_mut().is_some_and(|cache| cache.touch(address, bytes));
        self.read(address.kind, Some(address), 1, cached);
    }

    pub fn write_block(&mut self, address: BlockAddress, bytes: u64) {
        if let Some(cache) = &mut self.cache {
            cache.touch(address, bytes);
        }
        self.write(address.kind, Some(address), 1);
    }

    /// Reads spool or journal blocks that hold `bytes` in all. They were written a moment ago, so
    /// they are still in a cache that is large enough for them.
    pub fn read_transient(&mut self, kind: BlockKind, blocks: u64, bytes: u64) {
        let cached = self.cache.as_ref().is_some_and(|cache| bytes <= cache.capacity_bytes());
        self.read(kind, None, blocks, cached);
    }

    /// Writes spool or journal blocks.
    pub fn write_transient(&mut self, kind: BlockKind, blocks: u64) {
        self.write(kind, None, blocks);
    }

    /// Charges the passes of a sort or a hash table of `bytes`, if it outgrows memory.
    pub fn spill(&mut self, bytes: u64, work_memory_bytes: u64, block_bytes: u64) {
        let passes = Prices::spill_passes(bytes as f64, work_memory_bytes, block_bytes);
        let blocks = bytes.div_ceil(block_bytes.max(1)).saturating_mul(passes.into());
        self.write_transient(BlockKind::Spool, blocks);
        self.read_transient(BlockKind::Spool, blocks, bytes);
    }

    /// Rows taken from a table or an index. Each is also a row handled.
    pub fn read_rows(&mut self, rows: u64) {
        bump(&mut self.counts.rows_read, rows);
        self.handle_rows(rows);
    }

    pub fn handle_rows(&mut self, rows: u64) {
        bump(&mut self.rows_handled, rows);
    }

    pub fn compare(&mut self, comparisons: u64) {
        bump(&mut self.comparisons, comparisons);
    }

    pub fn sort(&mut self, rows: u64) {
        self.compare(Prices::sort_comparisons(rows as f64) as u64);
    }

    /// The comparisons of a SET table's check for duplicate rows.
    pub fn compare_whole_rows(&mut self, comparisons: u64) {
        bump(&mut self.counts.row_comparisons, comparisons);
        self.compare(comparisons);
    }

    /// Messages that this meter's owner sends, with the bytes and rows in all of them.
    pub fn send(&mut self, hop: Hop, messages: u64, bytes: u64, rows: u64) {
        bump(&mut self.counts.messages, messages);
        bump(&mut self.counts.message_bytes, bytes);
        match hop {
            Hop::AmpToAmp => {
                bump(&mut self.counts.cross_amp_messages, messages);
                bump(&mut self.counts.rows_moved, rows);
            }
            Hop::AmpToPe => bump(&mut self.counts.rows_to_pe, rows),
            Hop::PeToAmp => {}
        }
    }

    /// Reads that the Parsing Engine drives. Those that it sends together are one [`Meter::wait`].
    pub fn request_reads(&mut self, requests: u64) {
        bump(&mut self.counts.read_requests, requests);
    }

    pub fn request_writes(&mut self, requests: u64) {
        bump(&mut self.counts.write_requests, requests);
    }

    /// Waves of round trips, each of which costs the latency once.
    pub fn wait(&mut self, waves: u64) {
        bump(&mut self.waves, waves);
    }

    /// Notes the bytes held now in hash tables and sort buffers. The highest figure stands.
    pub fn hold_memory(&mut self, bytes: u64) {
        self.counts.peak_memory_bytes = self.counts.peak_memory_bytes.max(bytes);
    }

    /// Notes the bytes of spool held now. The highest figure stands.
    pub fn hold_spool(&mut self, bytes: u64) {
        self.counts.spool_bytes = self.counts.spool_bytes.max(bytes);
    }

    fn read(&mut self, kind: BlockKind, address: Option<BlockAddress>, blocks: u64, cached: bool) {
        self.counts.count_reads(kind, blocks);
        if !cached {
            bump(&mut self.counts.physical_reads, blocks);
        }
        let access = if cached { Access::Cached } else { Access::Read };
        self.record(BlockEvent { access, kind, address, blocks });
    }

    fn write(&mut self, kind: BlockKind, address: Option<BlockAddress>, blocks: u64) {
        self.counts.count_writes(kind, blocks);
        self.record(BlockEvent { access: Access::Write, kind, address, blocks });
    }

    fn record(&mut self, event: BlockEvent) {
        if let Some(trace) = &mut self.trace
            && event.blocks > 0
            && trace.len() < Self::MAX_TRACE_EVENTS
        {
            trace.push(event);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(number: u32) -> BlockAddress {
        BlockAddress { table: TableId(1), index: None, kind: BlockKind::Base, number }
    }

    #[test]
    fn a_reading_prices_disk_cpu_network_and_waiting() {
        let mut meter = Meter::default();
        meter.read_block(block(0), 100);
        meter.write_transient(BlockKind::Spool, 2);
        meter.read_rows(3);
        meter.send(Hop::AmpToAmp, 2, 2048, 7);
        meter.wait(1);
        let counters = meter.take(&Prices::default());
        assert_eq!((counters.base_reads, counters.spool_writes, counters.rows_moved), (1, 2, 7));
        assert_eq!(counters.cpu_us, 0.15);
        // 3 blocks at 200, 3 rows at 0.05, 2 messages at 5, 2 KB at 1, and one wave at 20.
        assert_eq!(counters.simulated_us, 632.15);
        assert_eq!(meter.take(&Prices::default()), Counters::default());
    }

    #[test]
    fn the_cache_drops_the_block_that_was_used_longest_ago() {
        let mut meter = Meter::default();
        meter.configure(200, true);
        for number in [0, 1, 0, 2, 0, 1] {
            meter.read_block(block(number), 100);
        }
        let hits: Vec<bool> =
            meter.take_trace().iter().map(|event| event.access == Access::Cached).collect();
        assert_eq!(hits, [false, false, true, false, true, false]);
        let counters = meter.take(&Prices::default());
        assert_eq!((counters.block_reads, counters.physical_reads), (6, 4));
    }
}
