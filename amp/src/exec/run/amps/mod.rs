//! A step on AMPs: the Parsing Engine sends it, phases run, and each AMP reports its completion.

mod aggregate;
mod by_value;
mod input;
mod join;
mod merge;
mod nested;
mod output;
mod pair_summary;
mod partitions;
mod rounds;
mod row_id;
mod window;

use std::collections::BTreeMap;

pub use rounds::KeptInput;

use super::task::{Task, as_task, pieces};
use super::{Request, expand, pe, sample};
use crate::bynet::{self, Arrivals, Cargo, Exchanged, Outbox, Reply};
use crate::cluster::{Amp, Cluster, Env, Spread, pair_up};
use crate::exec::access::ROWS_PER_SEEK;
use crate::exec::operator::Emit;
use crate::exec::write::{self, Merged, Origin, Written};
use crate::step::{Action, Change, Destination, Input, Sample, Site, SpoolId, Step, StepId, Write};
use crate::storage::RowBuffer;
use crate::storage::spool::{Addition, Spools};
use crate::{AmpId, Batch, Result};

/// What a step leaves for the request.
enum Product {
    Spool(SpoolId, Addition),
    /// Rows that stay on their AMPs.
    Kept(Spread<RowBuffer>),
    /// Rows that went to the Parsing Engine.
    Sent(Vec<Reply<RowBuffer>>),
    Changed(Written),
    Merged(Merged),
}

pub fn run(request: &mut Request, step: &Step) -> Result<()> {
    let stays_on_amps =
        matches!(step.destination, Destination::Stream) && request.reader_site() == Site::Amps;
    let id = request.env.step;
    if request.accounting.report(id).loops == rounds::FIRST_KEPT_ROUND
        && let Some(kept) = KeptInput::of_step(request.env, request.steps)
    {
        request.kept_inputs.insert(id, kept);
    }
    let Request { cluster, env, steps, spools, streams, kept_inputs, .. } = request;
    let (env, streams) = (*env, &mut streams.on_amps);
    let mut running = AmpStep {
        cluster,
        env,
        steps,
        step,
        kept: kept_inputs.get(&id),
        spools,
        streams,
        stays_on_amps,
        participants: Vec::new(),
    };
    let product = running.act()?;
    let participants = running.participants;
    match product {
        Product::Spool(id, addition) => request.write_spool(id, addition)?,
        Product::Kept(rows) => drop(request.streams.on_amps.insert(env.step, rows)),
        Product::Sent(replies) => receive(request, step, replies)?,
        Product::Changed(written) => request.finish_write(written)?,
        Product::Merged(Merged { written, inserted }) => {
            request.finish_write(written)?;
            request.accounting.report(id).rows_inserted += inserted;
        }
    }
    for amp in participants {
        let mut port = request.cluster.amp(env, amp).port();
        port.meter.hold_spool(request.spools.bytes_on(amp));
        bynet::complete(&mut port, env);
    }
    Ok(())
}

fn receive(request: &mut Request, step: &Step, replies: Vec<Reply<RowBuffer>>) -> Result<()> {
    let mut streamed = RowBuffer::default();
    let is_answer = matches!(step.destination, Destination::Answer);
    let received = if is_answer { &mut request.answer } else { &mut streamed };
    for reply in replies {
        received.append(request.env, reply.receive(request.cluster))?;
    }
    if !is_answer {
        request.streams.in_pe.insert(request.env.step, Box::new(pe::Ready::from(streamed)));
    }
    Ok(())
}

struct AmpStep<'a, 'r> {
    cluster: &'r mut Cluster,
    env: Env<'a>,
    steps: &'a [Step],
    step: &'a Step,
    kept: Option<&'a KeptInput>,
    spools: &'a Spools,
    streams: &'r mut BTreeMap<StepId, Spread<RowBuffer>>,
    /// Whether the step streams to another on AMPs.
    stays_on_amps: bool,
    /// The AMPs that were sent the step, in order.
    participants: Vec<AmpId>,
}

/// Work for a phase, and about how many rows it involves.
struct Shares<T> {
    items: Spread<T>,
    rows: u64,
}

impl<'a> AmpStep<'a, '_> {
    fn act(&mut self) -> Result<Product> {
        match &self.step.action {
            Action::Retrieve(input) => {
                let (reader, parts) = self.open(input)?;
                self.output(parts, |amp, task, part, emit| reader.read(amp, task, part, emit))
            }
            Action::Join(join) => self.join(join),
            Action::Aggregate(aggregate) => self.aggregate(aggregate),
            Action::Window(window) => self.window(window),
            Action::Sample(sample) => self.sample(sample),
            Action::Expand(step) => {
                let (reader, parts) = self.open(&step.input)?;
                self.output(parts, |amp, task, part, emit| {
                    let mut context = task.context();
                    reader.read(amp, task, part, &mut |rows| {
                        expand::expand(task, step, &rows, &mut context, emit)
                    })
                })
            }
            Action::Write(write) => match &write.change {
                Change::Merge(merge) => self.merge(write, merge),
                _ => self.write(write),
            },
        }
    }

    fn sample(&mut self, step: &'a Sample) -> Result<Product> {
        let held = self.collect(&step.input)?;
        let rows: Vec<u64> = held.iter().map(|(_, rows)| rows.rows() as u64).collect();
        let quotas = sample::quotas(
            &Task::new(self.env, self.cluster.next_phase(), None),
            &step.sampling,
            &rows,
        );
        let items = held
            .into_iter()
            .zip(quotas)
            .map(|((amp, rows), quotas)| (amp, (rows, quotas)))
            .collect();
        self.output(Shares { items, rows: rows.iter().sum() }, |_, task, (rows, quotas), emit| {
            sample::pick(task, step, rows, &quotas, emit)
        })
    }

    fn write(&mut self, write: &'a Write) -> Result<Product> {
        let rows = if let Change::DeleteAll = write.change {
            let amps = self.cluster.every_amp();
            self.dispatch(amps.iter().map(|(amp, ())| *amp));
            amps.into_iter().map(|(amp, ())| (amp, Vec::new())).collect()
        } else {
            self.collect(&write.input)?
                .into_iter()
                .map(|(amp, rows)| (amp, rows.into_batches()))
                .collect()
        };
        write::run(self.cluster, self.env, write, Origin::Amps(rows)).map(Product::Changed)
    }

    fn collect(&mut self, input: &'a Input) -> Result<Spread<RowBuffer>> {
        let (reader, parts) = self.open(input)?;
        self.phase(parts, |amp, task, part| reader.collect(amp, task, part))
    }

    /// Sends the step to those of `amps`, which are in order, that do not have it yet.
    fn dispatch(&mut self, amps: impl IntoIterator<Item = AmpId>) {
        if self.is_on_all_amps() {
            return;
        }
        let had_it = self.participants.len();
        for amp in amps {
            if self.participants[..had_it].binary_search(&amp).is_err() {
                self.participants.push(amp);
            }
        }
        bynet::dispatch(self.cluster, self.env, self.participants[had_it..].iter().copied());
        self.participants.sort();
    }

    fn is_on_all_amps(&self) -> bool {
        self.participants.len() == self.env.map.amps()
    }

    fn phase<T: Send, U: Send>(
        &mut self,
        work: Shares<T>,
        job: impl Fn(&mut Amp, &Task<'a>, T) -> Result<U> + Sync,
    ) -> Result<Spread<U>> {
        let (env, phase, rows) = (self.env, self.cluster.next_phase(), work.weight());
        self.cluster.phase(env, work.items, rows, |amp, item| {
            as_task(amp, env, phase, |amp, task| job(amp, task, item))
        })
    }

    fn exchange<T: Send, U: Send>(
        &mut self,
        cargo: Cargo,
        work: Shares<T>,
        job: impl Fn(&mut Amp, &Task<'a>, T, &mut Outbox) -> Result<U> + Sync,
    ) -> Result<Exchanged<U>> {
        let (env, phase, rows) = (self.env, self.cluster.next_phase(), work.weight());
        bynet::exchange(self.cluster, env, cargo, work.items, rows, |amp, item, outbox| {
            as_task(amp, env, phase, |amp, task| job(amp, task, item, outbox))
        })
    }

    /// The work after an exchange. An all-AMPs step goes on everywhere; another where its rows
    /// arrived, or on its first AMP if none did. An AMP with no rows has a batch with no columns.
    fn go_on_with(&self, arrivals: Arrivals) -> Shares<Batch> {
        let arrivals = arrivals.into_shares();
        let rows = arrivals.iter().map(|(_, rows)| rows.rows as u64).sum();
        let idle = if self.is_on_all_amps() {
            self.participants.len()
        } else {
            usize::from(arrivals.is_empty())
        };
        let idle = self.participants.iter().take(idle).map(|&amp| (amp, ())).collect();
        let items =
            pair_up(arrivals, idle).map(|(amp, rows, _)| (amp, rows.unwrap_or_default())).collect();
        Shares { items, rows }
    }
}

impl<T> Shares<T> {
    /// Starting a task costs about as much as handling this many rows.
    const TASK_ROWS: u64 = 32;

    fn weight(&self) -> u64 {
        self.rows.saturating_add(Self::TASK_ROWS * self.items.len() as u64)
    }

    /// For work that seeks a stored row for each of its rows.
    fn seeking(self) -> Self {
        Self { rows: self.rows.saturating_mul(ROWS_PER_SEEK), ..self }
    }

    fn map<U>(self, change: impl Fn(T) -> U) -> Shares<U> {
        Shares {
            items: self.items.into_iter().map(|(amp, item)| (amp, change(item))).collect(),
            rows: self.rows,
        }
    }
}

fn emit_pieces(task: &Task, rows: &Batch, emit: &mut Emit) -> Result<()> {
    for piece in pieces(rows) {
        if !task.wants_more()? {
            break;
        }
        emit(piece)?;
    }
    Ok(())
}
