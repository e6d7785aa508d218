//! A port: the only way for an AMP or the Parsing Engine to send a message.

use std::fmt;

use serde::Serialize;

use super::Env;
use crate::AmpId;
use crate::meter::{BlockEvent, Hop, Meter};

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Party {
    ParsingEngine,
    Amp(AmpId),
}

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

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Party::ParsingEngine => f.write_str("PE"),
            Party::Amp(amp) => write!(f, "AMP {amp}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    Step,
    Completion,
    Rows,
    /// Keys or row ids to look up.
    Lookup,
    /// The Parsing Engine asks for the next page of a scan.
    PageRequest,
}

/// What one party buffered for another. It travels in as few messages as hold it, and at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Load {
    pub kind: MessageKind,
    pub rows: u64,
    pub bytes: u64,
}

impl Load {
    pub const STEP: Load = Load { kind: MessageKind::Step, rows: 0, bytes: 128 };
    pub const COMPLETION: Load = Load { kind: MessageKind::Completion, rows: 0, bytes: 16 };
    pub const PAGE_REQUEST: Load = Load { kind: MessageKind::PageRequest, rows: 0, bytes: 128 };
    pub const NO_ROWS: Load = Load { kind: MessageKind::Rows, rows: 0, bytes: 0 };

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum TraceEvent {
    Blocks { at: Party, event: BlockEvent },
    Messages { from: Party, to: Party, messages: u64, load: Load },
}

/// What a party notes about a step beside its meter's counts.
#[derive(Debug, Default)]
pub struct Notes {
    /// The rows that left the step here.
    pub rows_out: u64,
    pub spill_passes: u32,
    /// The rows that the BYNET handed over, among them the party's own.
    pub(super) rows_arrived: u64,
    pub(super) rows_kept: u64,
    pub(super) trace: Vec<TraceEvent>,
}

pub struct Port<'a> {
    pub party: Party,
    pub meter: &'a mut Meter,
    pub notes: &'a mut Notes,
}

impl Port<'_> {
    /// What stays on its AMP is no message.
    #[inline]
    pub fn send(&mut self, env: Env, to: Party, load: Load) {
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

    /// Sends the same load to every AMP.
    pub fn broadcast(&mut self, env: Env, load: Load) {
        let amps = env.map.amps();
        if env.options.trace
            || env.matrix().is_some()
            || env.map.any_down()
            || self.party == Party::ParsingEngine
        {
            return (0..amps).for_each(|amp| self.send(env, Party::Amp(AmpId::new(amp)), load));
        }
        let others = amps as u64 - 1;
        let messages = load.messages(env.options.message_bytes);
        self.meter.send(Hop::AmpToAmp, messages * others, load.bytes * others, load.rows * others);
        self.notes.rows_kept += load.rows;
    }

    /// Notes rows that AMPs sent here.
    pub fn receive(&mut self, rows: usize) {
        self.notes.rows_arrived += rows as u64;
    }

    fn trace(&mut self, event: TraceEvent) {
        self.trace_blocks();
        if self.notes.trace.len() < Meter::MAX_TRACE_EVENTS {
            self.notes.trace.push(event);
        }
    }

    /// Moves the meter's block accesses to the trace, which keeps them in order with the messages.
    pub(super) fn trace_blocks(&mut self) {
        let at = self.party;
        self.notes.trace.extend(
            self.meter.take_trace().into_iter().map(|event| TraceEvent::Blocks { at, event }),
        );
    }
}
