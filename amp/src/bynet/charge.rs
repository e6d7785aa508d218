//! What a message costs. Only the BYNET can name a load of its choosing: all other code is charged
//! for the rows that it hands over.

use crate::AmpId;
use crate::cluster::{Env, Load, MessageKind, Party, Port, TraceEvent};
use crate::meter::Hop;

impl Party {
    /// The AMP that keeps a down AMP's fallback copy sends and receives in its place.
    #[inline]
    fn served_by(self, env: Env) -> Party {
        match self {
            Party::Amp(amp) if env.map.is_down(amp) => Party::Amp(env.map.fallback_amp(amp)),
            _ => self,
        }
    }
}

impl Load {
    pub(super) const STEP: Load = Load { kind: MessageKind::Step, rows: 0, bytes: 128 };
    pub(super) const COMPLETION: Load = Load { kind: MessageKind::Completion, rows: 0, bytes: 16 };
    pub(super) const PAGE_REQUEST: Load =
        Load { kind: MessageKind::PageRequest, rows: 0, bytes: 128 };
    pub(super) const NO_ROWS: Load = Load { kind: MessageKind::Rows, rows: 0, bytes: 0 };

    #[inline]
    fn messages(self, message_bytes: u64) -> u64 {
        let carries_rows = matches!(self.kind, MessageKind::Rows | MessageKind::Lookup);
        if carries_rows && self.bytes > message_bytes {
            self.bytes.div_ceil(message_bytes.max(1))
        } else {
            1
        }
    }
}

impl Port<'_> {
    /// What stays on its AMP is no message.
    #[inline]
    pub(super) fn send(&mut self, env: Env, to: Party, load: Load) {
        let (from, to) = (self.party.served_by(env), to.served_by(env));
        let hop = match (from, to) {
            (from, to) if from == to => return self.notes.rows_kept += load.rows,
            (Party::ParsingEngine, _) => Hop::PeToAmp,
            (_, Party::ParsingEngine) => Hop::AmpToPe,
            _ => Hop::AmpToAmp,
        };
        let messages = load.messages(env.options.message_bytes);
        self.meter.send(hop, messages, load.bytes, load.rows);
        if let (Some(matrix), Party::Amp(from), Party::Amp(to)) = (env.matrix(), from, to) {
            matrix.add(from, to, messages, load.bytes);
        }
        if env.options.trace {
            self.trace(TraceEvent::Messages { from, to, messages, load });
        }
    }

    /// Sends each load to its AMP, and returns the rows in all of them.
    pub(super) fn send_each(
        &mut self,
        env: Env,
        loads: impl Iterator<Item = (AmpId, Load)>,
    ) -> u64 {
        let (is_itemized, mut all_rows) = (self.itemizes(env), 0);
        let (mut messages, mut bytes, mut rows) = (0, 0, 0);
        for (amp, load) in loads {
            all_rows += load.rows;
            if is_itemized || self.party == Party::Amp(amp) {
                self.send(env, Party::Amp(amp), load);
            } else {
                messages += load.messages(env.options.message_bytes);
                (bytes, rows) = (bytes + load.bytes, rows + load.rows);
            }
        }
        self.meter.send(Hop::AmpToAmp, messages, bytes, rows);
        all_rows
    }

    /// Whether loads for several AMPs must be charged one by one, rather than as a sum.
    fn itemizes(&self, env: Env) -> bool {
        env.options.trace
            || env.matrix().is_some()
            || env.map.any_down()
            || self.party == Party::ParsingEngine
    }

    /// Sends the same load to every AMP.
    pub(super) fn broadcast(&mut self, env: Env, load: Load) {
        let amps = env.map.amps();
        if self.itemizes(env) {
            return (0..amps).for_each(|amp| self.send(env, Party::Amp(AmpId::new(amp)), load));
        }
        let others = amps as u64 - 1;
        let messages = load.messages(env.options.message_bytes);
        self.meter.send(Hop::AmpToAmp, messages * others, load.bytes * others, load.rows * others);
        self.notes.rows_kept += load.rows;
    }

    /// Notes rows that AMPs sent here.
    pub(super) fn receive(&mut self, rows: usize) {
        self.notes.rows_arrived += rows as u64;
    }
}
