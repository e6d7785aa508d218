//! The BYNET: how steps and rows travel between the Parsing Engine and the AMPs.
//!
//! No object stands for a message. Rows move in bulk, and each sender is charged for the messages
//! that its simulated bytes to each destination would fill.

mod exchange;
mod partition;

pub use exchange::{Exchanged, Outbox, exchange};
pub use partition::split_by_amp;

use crate::cluster::{Cluster, Env, Load, MessageKind, Party, Port, Spread};
use crate::{AmpId, Batch, RowLayout};

/// What travels: rows or lookup keys, and how they are sized.
#[derive(Clone, Copy)]
pub struct Cargo<'a> {
    pub kind: MessageKind,
    pub layout: &'a RowLayout,
}

impl<'a> Cargo<'a> {
    pub fn rows(layout: &'a RowLayout) -> Self {
        Self { kind: MessageKind::Rows, layout }
    }

    pub fn keys(layout: &'a RowLayout) -> Self {
        Self { kind: MessageKind::Lookup, layout }
    }

    pub fn load<'b>(self, batches: impl IntoIterator<Item = &'b Batch>) -> Load {
        batches.into_iter().fold(Load { kind: self.kind, rows: 0, bytes: 0 }, |load, batch| Load {
            rows: load.rows + batch.rows as u64,
            bytes: load.bytes + self.layout.total_bytes(batch),
            ..load
        })
    }
}

/// Sends a step to each of these AMPs. Each owes the Parsing Engine a [`complete`].
pub fn dispatch(cluster: &mut Cluster, env: Env, amps: impl IntoIterator<Item = AmpId>) {
    let mut pe = cluster.pe();
    amps.into_iter().for_each(|amp| pe.send(env, Party::Amp(amp), Load::STEP));
}

pub fn complete(amp: &mut Port, env: Env) {
    amp.send(env, Party::ParsingEngine, Load::COMPLETION);
}

/// Sends each of the Parsing Engine's rows to its AMP in `to`.
pub fn scatter(
    cluster: &mut Cluster,
    env: Env,
    cargo: Cargo,
    rows: &Batch,
    to: &[AmpId],
) -> Spread<Batch> {
    let shares = split_by_amp(rows, to);
    let mut pe = cluster.pe();
    pe.meter.handle_rows(rows.rows as u64);
    for (amp, share) in &shares {
        pe.send(env, Party::Amp(*amp), cargo.load([share]));
    }
    shares
}
