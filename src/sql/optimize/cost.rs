//! What work is expected to cost, in the meters' units and by their price list.
//!
//! Counts are totals over all AMPs. Time is that of the busiest AMP, so skew is paid for.

use std::ops::{Add, AddAssign};

use amp::Prices;

use crate::sql::settings::Settings;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub time_us: f64,
    pub block_reads: f64,
    pub block_writes: f64,
    pub messages: f64,
    pub rows_moved: f64,
    pub read_requests: f64,
}

impl Cost {
    pub fn blocks(&self) -> f64 {
        self.block_reads + self.block_writes
    }

    pub fn times(self, factor: f64) -> Self {
        self.combine(self, |amount, _| amount * factor)
    }

    fn time(time_us: f64) -> Self {
        Self { time_us, ..Self::default() }
    }

    fn combine(self, other: Self, op: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            time_us: op(self.time_us, other.time_us),
            block_reads: op(self.block_reads, other.block_reads),
            block_writes: op(self.block_writes, other.block_writes),
            messages: op(self.messages, other.messages),
            rows_moved: op(self.rows_moved, other.rows_moved),
            read_requests: op(self.read_requests, other.read_requests),
        }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, f64::add)
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Rows, and how they lie.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    /// Over all AMPs, each copy of a duplicated row counted.
    pub rows: f64,
    pub row_bytes: f64,
    /// The AMPs in scope; 1 for the Parsing Engine.
    pub amps: f64,
    /// The rows of the busiest one.
    pub busiest: f64,
}

/// How many of `bins` are hit by `throws` random throws.
pub fn bins_hit(bins: f64, throws: f64) -> f64 {
    if bins <= 1.0 || throws <= 1.0 {
        return bins.min(throws);
    }
    (-bins * libm::expm1(throws * libm::log1p(-1.0 / bins))).min(throws)
}

/// How many of `throws` random throws the fullest of `bins` is expected to get.
pub fn fullest_bin(bins: f64, throws: f64) -> f64 {
    if bins <= 1.0 || throws <= 1.0 {
        return throws;
    }
    let mean = throws / bins;
    (mean + (1.5 * mean * libm::log(bins)).sqrt()).clamp(1.0, throws)
}

/// The bytes of a message that carries a step or asks for a page.
const CONTROL_BYTES: f64 = 128.0;

pub struct CostModel<'a> {
    settings: &'a Settings,
    prices: &'a Prices,
    amps: f64,
}

impl<'a> CostModel<'a> {
    pub fn new(settings: &'a Settings, amps: usize) -> Self {
        Self { settings, prices: &settings.prices, amps: amps as f64 }
    }

    /// Sending a step to its AMPs, and hearing that they are done.
    pub fn dispatch(&self, amps: f64) -> Cost {
        let time_us = self.prices.messages(amps + 1.0, (amps + 1.0) * CONTROL_BYTES);
        Cost { time_us, messages: 2.0 * amps, ..Cost::default() }
    }

    pub fn read(&self, blocks: f64, on_busiest: f64) -> Cost {
        Cost { time_us: self.prices.blocks(on_busiest), block_reads: blocks, ..Cost::default() }
    }

    pub fn write(&self, blocks: f64, on_busiest: f64) -> Cost {
        Cost { time_us: self.prices.blocks(on_busiest), block_writes: blocks, ..Cost::default() }
    }

    pub fn handle(&self, rows_on_busiest: f64) -> Cost {
        Cost::time(self.prices.rows(rows_on_busiest))
    }

    pub fn compare(&self, comparisons_on_busiest: f64) -> Cost {
        Cost::time(self.prices.comparisons(comparisons_on_busiest))
    }

    pub fn sort(&self, flow: Flow) -> Cost {
        self.compare(Prices::sort_comparisons(flow.busiest)) + self.hold(flow)
    }

    /// Keeping rows in a sort buffer or a hash table, which costs only if they spill.
    pub fn hold(&self, flow: Flow) -> Cost {
        let Settings { spill, work_memory_bytes, block_bytes, .. } = *self.settings;
        let passes = |rows: f64| {
            let passes =
                Prices::spill_passes(rows * flow.row_bytes, work_memory_bytes, block_bytes.into());
            f64::from(passes) * self.data_blocks(rows, flow.row_bytes)
        };
        if !spill {
            return Cost::default();
        }
        let on_busiest = passes(flow.busiest);
        let in_all = on_busiest.max(passes(flow.rows / flow.amps) * flow.amps);
        self.write(in_all, on_busiest) + self.read(in_all, on_busiest)
    }

    /// Writing a spool, and reading it once.
    pub fn spool(&self, flow: Flow) -> (Cost, Cost) {
        let filled = bins_hit(flow.amps, flow.rows).max(1.0);
        let blocks = flow.amps + filled * self.data_blocks(flow.rows / filled, flow.row_bytes);
        let on_busiest = 1.0 + self.data_blocks(flow.busiest, flow.row_bytes);
        let rows = self.handle(flow.busiest);
        (self.write(blocks, on_busiest) + rows, self.read(blocks, on_busiest) + rows)
    }

    /// Sending each row to one AMP. `from_amps` is false for the Parsing Engine, none of whose rows
    /// stay.
    pub fn scatter(&self, flow: Flow, from_amps: bool) -> Cost {
        let leaving = if from_amps { 1.0 - 1.0 / self.amps } else { 1.0 };
        let messages = |rows: f64| {
            let receivers = bins_hit(self.amps, rows).max(1.0);
            receivers * leaving * self.messages_for(rows / receivers, flow.row_bytes)
        };
        let senders = bins_hit(flow.amps, flow.rows).max(1.0);
        let sent =
            self.prices.messages(messages(flow.busiest), flow.busiest * flow.row_bytes * leaving);
        Cost {
            time_us: sent + self.prices.rows(flow.busiest),
            messages: senders * messages(flow.rows / senders),
            rows_moved: if from_amps { flow.rows * leaving } else { 0.0 },
            ..Cost::default()
        }
    }

    /// Sending each row to every AMP.
    pub fn broadcast(&self, flow: Flow, from_amps: bool) -> Cost {
        let receivers = self.amps - f64::from(u8::from(from_amps));
        let senders = bins_hit(flow.amps, flow.rows).max(1.0);
        let messages = self.messages_for(flow.busiest, flow.row_bytes);
        let sent = receivers * self.prices.messages(messages, flow.busiest * flow.row_bytes);
        Cost {
            time_us: sent + self.prices.rows(flow.busiest),
            messages: senders * receivers * self.messages_for(flow.rows / senders, flow.row_bytes),
            rows_moved: if from_amps { flow.rows * receivers } else { 0.0 },
            ..Cost::default()
        }
    }

    /// Sending rows to the Parsing Engine unasked.
    pub fn collect(&self, flow: Flow) -> Cost {
        let sent = self.prices.messages(
            self.messages_for(flow.busiest, flow.row_bytes),
            flow.busiest * flow.row_bytes,
        );
        Cost {
            time_us: sent + self.prices.rows(flow.rows),
            messages: flow.amps * self.messages_for(flow.rows / flow.amps, flow.row_bytes),
            ..Cost::default()
        }
    }

    /// The Parsing Engine asking for rows a page at a time, from all AMPs at once.
    pub fn pages(&self, flow: Flow) -> Cost {
        let pages = |rows: f64| (rows / self.settings.fetch_rows as f64).ceil().max(1.0);
        let (requests, waves) = (flow.amps * pages(flow.rows / flow.amps), pages(flow.busiest));
        let asked = self.prices.messages(requests, requests * CONTROL_BYTES);
        let answered = self.prices.messages(waves, flow.busiest * flow.row_bytes);
        Cost {
            time_us: asked + answered + self.prices.waves(waves) + self.prices.rows(flow.rows),
            messages: 2.0 * requests,
            read_requests: requests,
            ..Cost::default()
        }
    }

    /// The round trips of batches of keys, each of which goes to `receivers` AMPs.
    pub fn batches(&self, batches: f64, receivers: f64, key_bytes: f64, found: Flow) -> Cost {
        let messages = batches * receivers;
        let asked = self.prices.messages(messages, key_bytes);
        let answers = fullest_bin(self.amps, messages).min(batches);
        let answered = self.prices.messages(answers, found.busiest * found.row_bytes);
        Cost {
            time_us: asked + answered + self.prices.waves(batches),
            messages: 2.0 * messages,
            read_requests: batches,
            ..Cost::default()
        }
    }

    /// Each AMP sending its `busiest` rows to the next.
    pub fn to_neighbour(&self, flow: Flow) -> Cost {
        let (messages, senders) =
            (self.messages_for(flow.busiest, flow.row_bytes), flow.amps - 1.0);
        Cost {
            time_us: self.prices.messages(messages, flow.busiest * flow.row_bytes),
            messages: senders * messages,
            rows_moved: senders * flow.busiest,
            ..Cost::default()
        }
    }

    /// One row, or one key, from an AMP to another.
    pub fn hop(&self) -> Cost {
        let time_us = self.prices.messages(1.0, CONTROL_BYTES);
        Cost { time_us, messages: 1.0, rows_moved: 1.0, ..Cost::default() }
    }

    fn data_blocks(&self, rows: f64, row_bytes: f64) -> f64 {
        (rows * row_bytes / f64::from(self.settings.block_bytes)).min(rows).ceil()
    }

    fn messages_for(&self, rows: f64, row_bytes: f64) -> f64 {
        (rows * row_bytes / f64::from(self.settings.message_bytes)).min(rows).ceil().max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throws_hit_bins_by_the_birthday_rule() {
        // Two throws at two bins hit one bin half the time, and two the other half.
        assert!((bins_hit(2.0, 2.0) - 1.5).abs() < 1e-9);
        assert_eq!([bins_hit(0.0, 5.0), bins_hit(1.0, 5.0), bins_hit(100.0, 1.0)], [0.0, 1.0, 1.0]);
    }

    #[test]
    fn a_spool_pays_a_header_on_every_amp_in_its_scope() {
        let settings = Settings::default();
        let one_row = Flow { rows: 1.0, row_bytes: 20.0, amps: 100.0, busiest: 1.0 };
        let (written, read) = CostModel::new(&settings, 100).spool(one_row);
        assert_eq!((written.block_writes, read.block_reads), (101.0, 101.0));
    }
}
