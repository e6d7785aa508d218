//! `.TRACE`: follows a request block by block and message by message.

use amp::meter::{Access, BlockEvent, BlockKind, Meter};
use amp::{Load, MessageKind, TraceEvent};

use super::{Call, DotCommand, Shell};
use crate::engine::outcome::Outcome;
use crate::error::Result;
use crate::render::output::text::{counted, size};
use crate::render::output::{Grid, Place};
use crate::sql::catalog::SessionCatalog;

const MAX_EVENTS_OF_A_STEP: usize = 200;

pub const TRACE: DotCommand = DotCommand {
    name: "TRACE",
    usage: "[request | ON | OFF]",
    help: "Follows a small request block by block and message by message. With no argument it \
           traces the next request, and with ON every request.",
    example: ".TRACE SELECT qty FROM part WHERE id = 7",
    run: Some(run),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracing {
    Off,
    Once,
    On,
}

fn run(shell: &mut Shell, call: &mut Call) -> Result<()> {
    for (word, tracing) in [("ON", Tracing::On), ("OFF", Tracing::Off)] {
        if call.eat(word) {
            return call.end().map(|()| shell.tracing = tracing);
        }
    }
    if shell.tracing == Tracing::Off {
        shell.tracing = Tracing::Once;
    }
    if call.is_at_end() {
        shell.printer.banner("The next request will be traced.");
    } else {
        let text = call.sql()?;
        let before = call.place.text.strip_suffix(text).unwrap_or_default();
        shell.send_and_report(Place { text, before, ..call.place }, &[]);
    }
    Ok(())
}

impl Shell<'_> {
    /// Whether the request that follows is traced.
    pub(in crate::frontend::script) fn begin_trace(&mut self) -> bool {
        self.session.recording.trace = self.tracing != Tracing::Off;
        self.session.recording.trace
    }

    pub(in crate::frontend::script) fn end_trace(&mut self) {
        self.session.recording.trace = false;
        if self.tracing == Tracing::Once {
            self.tracing = Tracing::Off;
        }
        if let Some(request) = self.requests.last().filter(|request| request.outcome.amps() > 0) {
            self.printer.say(&(trace(&request.outcome, self.session.catalog()) + "\n"));
        }
    }
}

fn trace(outcome: &Outcome, catalog: &SessionCatalog) -> String {
    let mut text = String::new();
    for (position, step) in outcome.steps().enumerate() {
        let events = step.report().map_or(&[][..], |report| &report.trace);
        let mut grid = Grid::of(&["", "", ""], &[]);
        for event in events.iter().take(MAX_EVENTS_OF_A_STEP) {
            grid.row(match event {
                TraceEvent::Blocks { at, event } => {
                    [String::new(), at.to_string(), blocks(event, catalog)]
                }
                TraceEvent::Messages { from, to, messages, load } => {
                    [String::new(), format!("{from} -> {to}"), message(*messages, load)]
                }
            });
        }
        text += &format!("Step {}: {}\n{grid}", position + 1, step.summary());
        if events.len() > MAX_EVENTS_OF_A_STEP {
            let least = if events.len() >= Meter::MAX_TRACE_EVENTS { "at least " } else { "" };
            let more = counted((events.len() - MAX_EVENTS_OF_A_STEP) as u64, "more event");
            text += &format!("  ... and {least}{more}.\n");
        }
    }
    text
}

fn blocks(event: &BlockEvent, catalog: &SessionCatalog) -> String {
    let verb = match event.access {
        Access::Read => "reads",
        Access::Cached => "finds in its cache",
        Access::Write => "writes",
    };
    let Some(address) = event.address else {
        let noun = if event.kind == BlockKind::Journal { "journal block" } else { "spool block" };
        return format!("{verb} {}", counted(event.blocks, noun));
    };
    let table = catalog.table_by_id(address.table).map_or("a dropped table", |table| &table.name);
    let copy = if event.kind == BlockKind::Fallback { "the fallback copy of " } else { "" };
    let index = address.index.map(|index| format!("index # {} of ", index.0)).unwrap_or_default();
    format!("{verb} block {} of {copy}{index}{table}", address.number)
}

fn message(messages: u64, load: &Load) -> String {
    let what = match load.kind {
        MessageKind::Step => "the step".to_owned(),
        MessageKind::Completion => "done".to_owned(),
        MessageKind::Rows => counted(load.rows, "row"),
        MessageKind::Lookup => format!("{} to look up", counted(load.rows, "key")),
        MessageKind::PageRequest => "a request for the next page".to_owned(),
    };
    let bytes = if load.bytes > 0 { format!(", {}", size(load.bytes)) } else { String::new() };
    format!("{what} ({}{bytes})", counted(messages, "message"))
}
