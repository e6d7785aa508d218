//! The exchange: every sender's rows go to their AMPs in one operation.
//!
//! ```text
//! senders, a lane at a time       queues         receivers
//! AMP 0, 1 ─▶ outbox ─┬──────▶ for AMPs 0, 1 ─▶ split by AMP
//! AMP 2, 3 ─▶ outbox ─┴──────▶ for AMPs 2, 3 ─▶ split by AMP
//! ```
//! This is a radix partition in two passes, so time and memory grow with rows + AMPs, never with
//! pairs of AMPs. Receivers take parcels in sender order, so threads cannot reorder rows.

use crossbeam::queue::SegQueue;

use super::partition::{counting_sort, split_by_amp};
use super::{Arrivals, Cargo};
use crate::cluster::{Amp, Cluster, Env, Load, Party, Port, Spread};
use crate::storage::{Reservation, RowBuffer};
use crate::{AmpId, Batch, Result};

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
    _memory: Reservation,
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
    let mut to = Vec::with_capacity(parcels.iter().map(|parcel| parcel.to.len()).sum());
    let mut rows = RowBuffer::default();
    for parcel in parcels {
        to.extend(parcel.to);
        rows.push(env, parcel.rows)?;
    }
    Ok(split_by_amp(&rows.concat(env, 0)?, &to))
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
    /// The AMPs whose tally is not zero.
    addressed: Vec<AmpId>,
}

impl<'a> Outbox<'a> {
    fn new(env: Env<'a>, cargo: Cargo<'a>, queues: &'a Queues, first_sender: AmpId) -> Self {
        let (pending, pending_to, tally, addressed) = Default::default();
        Self { env, cargo, queues, first_sender, pending, pending_to, tally, addressed }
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
        for (&amp, size) in to.iter().zip(sizes) {
            let (rows, bytes) = &mut self.tally[amp.index()];
            if *rows == 0 {
                self.addressed.push(amp);
            }
            *rows += 1;
            *bytes += u64::from(size);
        }
    }

    /// Charges the sender that has just finished.
    fn charge(&mut self, sender: &mut Port) {
        for amp in self.addressed.drain(..) {
            let (rows, bytes) = std::mem::take(&mut self.tally[amp.index()]);
            sender.meter.handle_rows(rows);
            sender.send(self.env, Party::Amp(amp), Load { kind: self.cargo.kind, rows, bytes });
        }
    }

    fn flush(&mut self) -> Result<()> {
        let (mut batches, to) =
            (std::mem::take(&mut self.pending), std::mem::take(&mut self.pending_to));
        let Some(rows) =
            (if batches.len() > 1 { Some(Batch::concat(&batches)) } else { batches.pop() })
        else {
            return Ok(());
        };
        let Queues { parcels, shift } = self.queues;
        if let [queue] = &parcels[..] {
            return self.enqueue(queue, rows, to);
        }
        let (order, counts) = counting_sort(&to, parcels.len(), |amp| amp.index() >> shift);
        let mut rest = &order[..];
        for (queue, count) in parcels.iter().zip(counts).filter(|(_, count)| *count > 0) {
            let picked;
            (picked, rest) = rest.split_at(count);
            self.enqueue(
                queue,
                rows.take(picked),
                picked.iter().map(|&row| to[row as usize]).collect(),
            )?;
        }
        Ok(())
    }

    fn enqueue(&self, queue: &SegQueue<Parcel>, rows: Batch, to: Vec<AmpId>) -> Result<()> {
        let mut memory = Reservation::default();
        memory.cover(self.env, &rows)?;
        queue.push(Parcel { first_sender: self.first_sender, rows, to, _memory: memory });
        Ok(())
    }
}
