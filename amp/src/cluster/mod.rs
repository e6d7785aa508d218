//! The AMPs, and the phases in which they work.
//!
//! An AMP is a plain struct that alone holds its disk and spool. A phase lends each AMP to one
//! worker thread, so no lock guards data and no worker waits for a message. A phase costs nothing
//! for the AMPs that it leaves out, and one on few rows runs on the calling thread.

mod env;
mod journal;
mod matrix;
mod options;
mod port;
mod report;
mod totals;
mod workers;

pub use env::{Env, PhaseNumber};
pub use journal::{Journal, Savepoint};
pub use matrix::{Matrix, MessageMatrix};
pub use options::RunOptions;
pub use port::{Load, MessageKind, Notes, Party, Port, TraceEvent};
pub use report::{AmpReport, StepReport, skew_of};
pub use totals::{Growth, Totals};
pub use workers::Workers;

use crate::meter::Meter;
use crate::storage::{ChangeId, Disk, Reached, StoredTable};
use crate::{AmpId, Error, Result, TableId};

/// One item for each of some AMPs, in the order of the AMPs.
pub type Spread<T> = Vec<(AmpId, T)>;

/// Each AMP that is in either list, with what each has for it.
pub fn pair_up<A, B>(
    a: Spread<A>,
    b: Spread<B>,
) -> impl Iterator<Item = (AmpId, Option<A>, Option<B>)> {
    let (mut a, mut b) = (a.into_iter().peekable(), b.into_iter().peekable());
    std::iter::from_fn(move || {
        let amp =
            a.peek().map(|(amp, _)| *amp).into_iter().chain(b.peek().map(|(amp, _)| *amp)).min()?;
        let (a, b) = (a.next_if(|(id, _)| *id == amp), b.next_if(|(id, _)| *id == amp));
        Some((amp, a.map(|(_, item)| item), b.map(|(_, item)| item)))
    })
}

pub type Tables = std::collections::BTreeMap<TableId, StoredTable>;

pub struct Amp {
    pub id: AmpId,
    pub disk: Disk,
    /// Itself; or while it is down, the AMP that does its work.
    pub charged_to: AmpId,
    notes: Notes,
    /// Whether it has worked since its meter was last read.
    busy: bool,
}

impl Amp {
    pub fn new(id: AmpId) -> Self {
        Self { id, disk: Disk::default(), charged_to: id, notes: Notes::default(), busy: false }
    }

    pub fn meter(&mut self) -> &mut Meter {
        self.disk.meter()
    }

    pub fn port(&mut self) -> Port<'_> {
        Port { party: Party::Amp(self.id), meter: self.disk.meter(), notes: &mut self.notes }
    }
}

/// Consecutive AMPs of a phase, which one thread runs in order.
pub struct Lane<'a, T>(Vec<(&'a mut Amp, T)>);

impl<T> Lane<'_, T> {
    pub fn first_amp(&self) -> AmpId {
        self.0.first().map_or(AmpId(0), |(amp, _)| amp.id)
    }

    /// One AMP's failure does not stop the next, so a failed step's counts do not depend on the
    /// lanes.
    pub fn run<U>(self, mut job: impl FnMut(&mut Amp, T) -> Result<U>) -> Result<Spread<U>> {
        let mut results = Ok(Vec::with_capacity(self.0.len()));
        for (amp, item) in self.0 {
            match (job(amp, item), &mut results) {
                (Ok(result), Ok(results)) => results.push((amp.id, result)),
                (Err(error), Ok(_)) => results = Err(error),
                (_, Err(_)) => {}
            }
        }
        results
    }
}

pub struct Cluster {
    /// Work on an AMP belongs in a [`Cluster::phase`], which sees to it that the meter is read.
    pub amps: Vec<Amp>,
    pub workers: Workers,
    pub totals: Totals,
    /// That of the session whose turn it is.
    pub journal: Journal,
    /// The rows that the request has reached, if its options ask for them.
    pub footprint: Vec<Reached>,
    last_change: ChangeId,
    /// The AMPs whose undo records have yet to reach the journal.
    changing: Vec<AmpId>,
    busy: Vec<AmpId>,
    pe_meter: Meter,
    pe_notes: Notes,
    tracing: bool,
    phases: u64,
}

impl Cluster {
    pub fn new(amps: usize, threads: usize) -> Self {
        Self {
            amps: (0..amps).map(|amp| Amp::new(AmpId::new(amp))).collect(),
            workers: Workers::new(threads),
            totals: Totals::default(),
            journal: Journal::default(),
            footprint: Vec::new(),
            last_change: ChangeId::default(),
            changing: Vec::new(),
            busy: Vec::new(),
            pe_meter: Meter::default(),
            pe_notes: Notes::default(),
            tracing: false,
            phases: 0,
        }
    }

    pub fn fork(&self) -> Self {
        let fork = |amp: &Amp| Amp {
            disk: amp.disk.fork(),
            charged_to: amp.charged_to,
            ..Amp::new(amp.id)
        };
        Self {
            amps: self.amps.iter().map(fork).collect(),
            workers: self.workers.clone(),
            totals: self.totals.clone(),
            last_change: self.last_change,
            ..Self::new(0, 1)
        }
    }

    pub fn begin_request(&mut self, options: &RunOptions) {
        self.tracing = options.trace;
        self.phases = 0;
        self.pe_meter.configure(0, options.trace);
    }

    pub fn next_phase(&mut self) -> PhaseNumber {
        self.phases += 1;
        PhaseNumber(self.phases)
    }

    /// The Parsing Engine's port and meter.
    pub fn pe(&mut self) -> Port<'_> {
        self.gather_trace();
        Port { party: Party::ParsingEngine, meter: &mut self.pe_meter, notes: &mut self.pe_notes }
    }

    /// Work for a phase on all AMPs.
    pub fn every_amp(&self) -> Spread<()> {
        self.amps.iter().map(|amp| (amp.id, ())).collect()
    }

    /// Runs `job` on each AMP that has an item. `rows` is the rough size of all the work, and
    /// decides only whether threads share it. The error is that of the lowest AMP that failed.
    pub fn phase<T: Send, U: Send>(
        &mut self,
        env: Env,
        work: Spread<T>,
        rows: u64,
        job: impl Fn(&mut Amp, T) -> Result<U> + Sync,
    ) -> Result<Spread<U>> {
        self.phase_in_lanes(env, work, rows, |lane| lane.run(&job))
    }

    /// One AMP, for work on the calling thread.
    pub fn amp(&mut self, env: Env, id: AmpId) -> &mut Amp {
        self.gather_trace();
        let amp = &mut self.amps[id.index()];
        wake(amp, &mut self.busy, env);
        amp
    }

    /// As [`Cluster::phase`], for a job that shares buffers among the AMPs of a lane.
    pub fn phase_in_lanes<T: Send, U: Send>(
        &mut self,
        env: Env,
        work: Spread<T>,
        rows: u64,
        job: impl Fn(Lane<T>) -> Result<Spread<U>> + Sync,
    ) -> Result<Spread<U>> {
        self.gather_trace();
        let lane_amps = work.len().div_ceil(self.workers.lanes(rows));
        let mut lanes = Vec::new();
        let mut lane = Vec::with_capacity(lane_amps);
        let (mut unclaimed, mut next) = (self.amps.iter_mut(), 0);
        for (id, item) in work {
            let amp = id.index().checked_sub(next).and_then(|skipped| unclaimed.nth(skipped));
            let amp = amp.ok_or_else(|| Error::internal("a phase's AMPs are out of order"))?;
            next = id.index() + 1;
            wake(amp, &mut self.busy, env);
            if lane.len() == lane_amps {
                lanes.push(Lane(std::mem::replace(&mut lane, Vec::with_capacity(lane_amps))));
            }
            lane.push((amp, item));
        }
        if lanes.is_empty() {
            return job(Lane(lane));
        }
        lanes.push(Lane(lane));
        let by_lane: Vec<_> = self.workers.map(lanes, job).into_iter().collect::<Result<_>>()?;
        Ok(by_lane.into_iter().flatten().collect())
    }

    /// Reads every meter that has moved, and adds the readings to the report.
    pub fn read_meters(&mut self, options: &RunOptions, report: &mut StepReport) {
        self.gather_trace();
        self.busy.sort_unstable();
        report.per_amp.reserve(self.busy.len().saturating_sub(report.per_amp.len()));
        for id in self.busy.drain(..) {
            let amp = &mut self.amps[id.index()];
            amp.busy = false;
            self.footprint.extend(amp.disk.take_footprint());
            let (counters, notes) =
                (amp.meter().take(&options.prices), std::mem::take(&mut amp.notes));
            let (rows_arrived, rows_kept) = (notes.rows_arrived, notes.rows_kept);
            AmpReport {
                amp: amp.charged_to,
                counters,
                rows: notes.rows_out,
                rows_arrived,
                rows_kept,
            }
            .add_to(&mut report.per_amp);
            report.rows += notes.rows_out;
            report.spill_passes = report.spill_passes.max(notes.spill_passes);
        }
        if !self.pe_meter.is_at_rest() {
            report.parsing_engine.add_sequential(&self.pe_meter.take(&options.prices));
        }
        let notes = std::mem::take(&mut self.pe_notes);
        report.rows += notes.rows_out;
        report.rows_received_by_pe += notes.rows_arrived;
        report.spill_passes = report.spill_passes.max(notes.spill_passes);
        let room = Meter::MAX_TRACE_EVENTS.saturating_sub(report.trace.len());
        report.trace.extend(notes.trace.into_iter().take(room));
    }

    /// Appends the last phase's events to the Parsing Engine's, AMP by AMP, before anything else
    /// happens.
    fn gather_trace(&mut self) {
        if !self.tracing {
            return;
        }
        self.busy.sort_unstable();
        for id in &self.busy {
            let amp = &mut self.amps[id.index()];
            amp.port().trace_blocks();
            self.pe_notes.trace.append(&mut amp.notes.trace);
            self.pe_notes.trace.truncate(Meter::MAX_TRACE_EVENTS);
        }
    }
}

fn wake(amp: &mut Amp, busy: &mut Vec<AmpId>, env: Env) {
    if !std::mem::replace(&mut amp.busy, true) {
        busy.push(amp.id);
        amp.disk.keep_footprint(env.options.footprint_beyond.clone());
        amp.meter().configure(env.options.cache_bytes, env.options.trace);
    }
}
