//! The BYNET: how steps and rows travel between the Parsing Engine and the AMPs.
//!
//! No object stands for a message. Rows move in bulk, and each sender is charged for the messages
//! that its simulated bytes to each destination would fill.
//!
//! Rows are sealed in a [`Packet`], which takes its size from them, and only a function that
//! charges the sender opens one. What takes in rows from elsewhere asks for a [`Reply`],
//! [`Arrivals`] or a [`Broadcast`], which nothing but a charged send can make.

mod charge;
mod exchange;
mod packet;
mod partition;

pub use exchange::{Exchanged, Outbox, exchange};
pub use packet::{Cargo, Packet};
pub use partition::split_by_amp;

use crate::cluster::{Amp, Cluster, Env, Load, Party, Port, Spread};
use crate::storage::spool::Share;
use crate::{AmpId, Batch, Result};

/// Sends a step to each of these AMPs. Each owes the Parsing Engine a [`complete`].
pub fn dispatch(cluster: &mut Cluster, env: Env, amps: impl IntoIterator<Item = AmpId>) {
    let mut pe = cluster.pe();
    amps.into_iter().for_each(|amp| pe.send(env, Party::Amp(amp), Load::STEP));
}

pub fn complete(amp: &mut Port, env: Env) {
    amp.send(env, Party::ParsingEngine, Load::COMPLETION);
}

/// The Parsing Engine asks an AMP for its next page, which is one read request.
pub fn request_page(cluster: &mut Cluster, env: Env, amp: AmpId, is_new_wave: bool) {
    let mut pe = cluster.pe();
    pe.meter.request_reads(1);
    pe.meter.wait(u64::from(is_new_wave));
    pe.send(env, Party::Amp(amp), Load::PAGE_REQUEST);
}

/// From the Parsing Engine.
pub fn send_to_amp<T>(cluster: &mut Cluster, env: Env, to: AmpId, packet: Packet<T>) -> T {
    cluster.pe().send(env, Party::Amp(to), packet.load);
    packet.content
}

/// From one AMP to another, outside a phase.
pub fn forward<T>(cluster: &mut Cluster, env: Env, from: AmpId, to: AmpId, packet: Packet<T>) -> T {
    cluster.amp(env, from).port().send(env, Party::Amp(to), packet.load);
    cluster.amp(env, to).port().receive(packet.load.rows as usize);
    packet.content
}

/// Rows on their way from an AMP to the Parsing Engine.
#[must_use]
pub struct Reply<T>(Packet<T>);

/// Answers the Parsing Engine. Even no rows take a message.
pub fn reply<T>(amp: &mut Amp, env: Env, packet: Packet<T>) -> Reply<T> {
    amp.meter().handle_rows(packet.load.rows);
    amp.port().send(env, Party::ParsingEngine, packet.load);
    Reply(packet)
}

impl<T> Reply<T> {
    pub fn receive(self, cluster: &mut Cluster) -> T {
        cluster.pe().receive(self.0.load.rows as usize);
        self.0.content
    }
}

/// The rows of each AMP that got any, in the order of their senders.
#[derive(Default)]
pub struct Arrivals(Spread<Batch>);

impl Arrivals {
    pub fn into_shares(self) -> Spread<Batch> {
        self.0
    }
}

/// Sends each of the Parsing Engine's rows to its AMP in `to`.
pub fn scatter(
    cluster: &mut Cluster,
    env: Env,
    cargo: Cargo,
    rows: &Batch,
    to: &[AmpId],
) -> Arrivals {
    let shares = split_by_amp(rows, to);
    let mut pe = cluster.pe();
    pe.meter.handle_rows(rows.rows as u64);
    for (amp, share) in &shares {
        pe.send(env, Party::Amp(*amp), cargo.pack(share).load);
    }
    Arrivals(shares)
}

/// Rows for a spool that every AMP was sent.
#[must_use]
pub struct Broadcast(Share);

/// From an AMP or from the Parsing Engine. No rows take no message.
pub fn broadcast(sender: &mut Port, env: Env, share: Share) -> Broadcast {
    let load = Load { rows: share.rows() as u64, bytes: share.bytes(), ..Load::NO_ROWS };
    if load.rows > 0 {
        if sender.party != Party::ParsingEngine {
            sender.meter.handle_rows(load.rows);
        }
        sender.broadcast(env, load);
    }
    Broadcast(share)
}

impl Broadcast {
    /// Every AMP receives what these AMPs broadcast, in their order.
    pub fn of_amps(cluster: &mut Cluster, env: Env, sent: Spread<Self>) -> Result<Self> {
        let mut all = Share::default();
        sent.into_iter().try_for_each(|(_, Self(share))| all.append(env.into(), share))?;
        for amp in (0..env.map.amps()).map(AmpId::new) {
            cluster.amp(env, amp).port().receive(all.rows());
        }
        Ok(Self(all))
    }

    pub fn into_share(self) -> Share {
        self.0
    }
}
