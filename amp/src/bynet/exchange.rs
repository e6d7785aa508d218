//! The exchange: every sender's rows go to their AMPs in one operation.
//!
//! ```text
//! senders, a lane at a time       queues         receivers
//! AMP 0, 1 ─▶ outbox ─┬──────▶ for AMPs 0, 1 ─▶ split by AMP
//! AMP 2, 3 ─▶ outbox ─┴──────▶ for AMPs 2, 3 ─▶ split by AMP
//! ```
//! This is a radix partition in two passes, so time and memory grow with rows + AMPs, never with
//! pairs of AMPs. Receivers take parcels in sender order, so threads cannot reorder rows.

use std::sync::Arc;

use crossbeam::queue::SegQueue;

use super::partition::{ranges, split_parts_by_amp};
use super::{Arrivals, Cargo};
use crate::cluster::{Amp, Cluster, Env, Load, Port, Spread};
use crate::storage::Reservation;
use crate::types::Permutation;
use crate::{AmpId, Batch, Code, Error, Result};

/// An outbox partitions once it has this many rows: enough for large parcels, and still in cache.
const FLUSH_ROWS: usize = 32_768;

pub struct Exchanged<U> {
    /// What each sender's job returned.
    pub results: Spread<U>,
    pub arrivals: Arrivals,
}

/// Runs `job` on each sender, and delivers what it posts. `rows` is as for [`Cluster::phase`].
pub fn exchange<T: Send, U: Send>(
    cluster: &mut Cluster,
    env: Env,
    cargo: Cargo,
    senders: Spread<T>,
    rows: u64,
    job: impl Fn(&mut Amp, T, &mut Outbox) -> Result<U> + Sync,
) -> Result<Exchanged<U>> {
    let queues = Queues::new(env.map.amps(), cluster.workers.lanes(rows));
    let results = cluster.phase_in_lanes(env, senders, rows, |lane| {
        let mut outbox = Outbox::new(env, cargo, &queues, lane.first_amp());
        let results = lane.run(|amp, item| {
            let result = job(amp, item, &mut outbox);
            outbox.charge(&mut amp.port());
            result
        })?;
        outbox.flush().map(|()| results)
    })?;
    let mut arrivals = Vec::new();
    for shares in cluster.workers.map(queues.parcels, |queue| unpack(env, queue)) {
        arrivals.extend(shares?);
    }
    for (amp, rows) in &arrivals {
        cluster.amp(env, *amp).port().receive(rows.rows);
    }
    Ok(Exchanged { results, arrivals: Arrivals(arrivals) })
}

/// Rows from one lane of senders for one queue's AMPs.
struct Parcel {
    first_sender: AmpId,
    rows: Batch,
    to: Vec<AmpId>,
    /// Shared with the parcels that were cut from the same rows.
    memory: Arc<Reservation>,
}

/// One queue for each run of `1 << shift` receivers.
struct Queues {
    parcels: Vec<SegQueue<Parcel>>,
    shift: u32,
}

impl Queues {
    fn new(amps: usize, most: usize) -> Self {
        let amps_per_queue = amps.div_ceil(most).next_power_of_two();
        let parcels = (0..amps.div_ceil(amps_per_queue)).map(|_| SegQueue::new()).collect();
        Self { parcels, shift: amps_per_queue.ilog2() }
    }
}

fn unpack(env: Env, queue: SegQueue<Parcel>) -> Result<Spread<Batch>> {
    env.check_cancelled()?;
    let mut parcels: Vec<Parcel> = queue.into_iter().collect();
    parcels.sort_by_key(|parcel| parcel.first_sender);
    let rows: usize = parcels.iter().map(|parcel| parcel.to.len()).sum();
    if rows >= u32::MAX as usize {
        let message = "One AMP cannot hold 4,294,967,295 intermediate rows or more.";
        return Err(Error::new(Code::LimitExceeded, message));
    }
    let (mut to, mut parts, mut reserved) = (Vec::with_capacity(rows), Vec::new(), Vec::new());
    let mut copy = Reservation::default();
    if parcels.len() > 1 {
        copy.grow(env, parcels.iter().map(|parcel| parcel.rows.memory_bytes() as u64).sum())?;
    }
    for parcel in parcels {
        to.extend(parcel.to);
        parts.push(parcel.rows);
        reserved.push(parcel.memory);
    }
    Ok(split_parts_by_amp(&parts, &to))
}

/// Where the senders of one lane post their rows, one sender after another.
pub struct Outbox<'a> {
    env: Env<'a>,
    cargo: Cargo<'a>,
    queues: &'a Queues,
    first_sender: AmpId,
    pending: Vec<Batch>,
    pending_to: Vec<AmpId>,
    /// The rows and bytes that the present sender has for each AMP.
    tally: Vec<(u64, u64)>,
    /// Its first `addressed_count` are the AMPs whose tally is not zero.
    addressed: Vec<AmpId>,
    addressed_count: usize,
}

impl<'a> Outbox<'a> {
    fn new(env: Env<'a>, cargo: Cargo<'a>, queues: &'a Queues, first_sender: AmpId) -> Self {
        let (pending, pending_to, tally, addressed) = Default::default();
        Self {
            env,
            cargo,
            queues,
            first_sender,
            pending,
            pending_to,
            tally,
            addressed,
            addressed_count: 0,
        }
    }

    /// Posts each row to its AMP in `to`, which may be the sender's own.
    pub fn post(&mut self, rows: Batch, to: &[AmpId]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        match self.cargo.layout.fixed_size() {
            Some(size) => self.count(to, std::iter::repeat(size)),
            None => self.count(to, self.cargo.layout.row_sizes(&rows).into_iter()),
        }
        self.pending.push(rows);
        self.pending_to.extend_from_slice(to);
        if self.pending_to.len() >= FLUSH_ROWS { self.flush() } else { Ok(()) }
    }

    fn count(&mut self, to: &[AmpId], sizes: impl Iterator<Item = u32>) {
        self.tally.resize(self.env.map.amps(), (0, 0));
        self.addressed
            .resize(self.env.map.amps().min(self.addressed_count + to.len()) + 1, AmpId(0));
        let (tally, addressed) = (&mut self.tally[..], &mut self.addressed[..]);
        let mut count = self.addressed_count;
        // With many AMPs, a branch on whether one is new would often be mispredicted.
        for (&amp, size) in to.iter().zip(sizes) {
            let (rows, bytes) = &mut tally[amp.index()];
            if count < self.env.map.amps() {
                addressed[count] = amp;
                count += usize::from(*rows == 0);
            }
            *rows += 1;
            *bytes += u64::from(size);
        }
        self.addressed_count = count;
    }

    /// Charges the sender that has just finished.
    fn charge(&mut self, sender: &mut Port) {
        let load = |&amp: &AmpId| {
            let (rows, bytes) = std::mem::take(&mut self.tally[amp.index()]);
            (amp, Load { kind: self.cargo.kind, rows, bytes })
        };
        let addressed = &self.addressed[..std::mem::take(&mut self.addressed_count)];
        let rows = sender.send_each(self.env, addressed.iter().map(load));
        sender.meter.handle_rows(rows);
    }

    fn flush(&mut self) -> Result<()> {
        let (batches, to) =
            (std::mem::take(&mut self.pending), std::mem::take(&mut self.pending_to));
        let (Queues { parcels, shift }, first_sender) = (self.queues, self.first_sender);
        if batches.is_empty() {
            return Ok(());
        }
        if let [queue] = &parcels[..] {
            let rows = Batch::concat(&batches);
            queue.push(Parcel { first_sender, memory: self.reserve(&rows)?, rows, to });
            return Ok(());
        }
        let (by_queue, ends) =
            Permutation::by_bin(to.iter().map(|amp| amp.index() >> shift), parcels.len());
        let (rows, to) = (by_queue.batch(&batches), by_queue.values(to.iter().copied()));
        let memory = self.reserve(&rows)?;
        for (queue, range) in
            parcels.iter().zip(ranges(&ends)).filter(|(_, range)| !range.is_empty())
        {
            let (rows, to) = (rows.slice(range.start, range.len()), to[range].to_vec());
            queue.push(Parcel { first_sender, rows, to, memory: Arc::clone(&memory) });
        }
        Ok(())
    }

    fn reserve(&self, rows: &Batch) -> Result<Arc<Reservation>> {
        let mut memory = Reservation::default();
        memory.cover(self.env, rows)?;
        Ok(Arc::new(memory))
    }
}
