//! A port: where an AMP or the Parsing Engine meets the BYNET, and what it notes of the messages.

use std::fmt;

use serde::Serialize;

use crate::AmpId;
use crate::meter::{BlockEvent, Meter};

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Party {
    ParsingEngine,
    Amp(AmpId),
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
    pub(crate) rows_arrived: u64,
    pub(crate) rows_kept: u64,
    pub(super) trace: Vec<TraceEvent>,
}

pub struct Port<'a> {
    pub party: Party,
    pub meter: &'a mut Meter,
    pub notes: &'a mut Notes,
}

impl Port<'_> {
    pub(crate) fn trace(&mut self, event: TraceEvent) {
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
