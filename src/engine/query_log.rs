//! The query log: the figures of the last requests, from which DBC.QryLogV and QryLogStepsV are
//! made.

use std::collections::VecDeque;
use std::sync::Arc;

use amp::{AmpReport, SessionMode};

use crate::engine::outcome::{ObjectUse, Outcome, StatementKind, Step, StepKind};

const MAX_REQUESTS: usize = 10_000;
const MAX_TEXT_BYTES: usize = 10_000;
/// A request of more steps, such as a packed import, is logged with only the first so many.
const MAX_STEPS: usize = 256;

#[derive(Debug, Default)]
pub struct QueryLog(VecDeque<LoggedRequest>);

/// Who asked for what, and when.
#[derive(Clone, Debug)]
pub struct Origin {
    pub number: u64,
    pub session: u32,
    /// From 1.
    pub number_in_session: u64,
    pub mode: SessionMode,
    pub user: Arc<str>,
    pub database: Arc<str>,
    pub band: Option<Arc<str>>,
    /// When the session and the request began, in microseconds since 1970.
    pub logon: i64,
    pub start: i64,
}

#[derive(Clone, Debug)]
pub struct LoggedRequest {
    pub origin: Origin,
    pub text: String,
    /// That of the last statement to begin.
    pub kind: Option<StatementKind>,
    pub error: Option<crate::Error>,
    pub activity_count: u64,
    pub statements: usize,
    pub step_count: usize,
    pub join_steps: usize,
    pub aggregate_steps: usize,
    pub system_amps: usize,
    pub usage: Usage,
    pub parser_cpu_us: f64,
    pub steps: Vec<LoggedStep>,
    pub objects: Vec<ObjectUse>,
}

#[derive(Clone, Debug)]
pub struct LoggedStep {
    pub kind: StepKind,
    /// The simulated time of the steps before it.
    pub start_us: f64,
    pub rows: u64,
    pub estimated_rows: Option<u64>,
    pub estimated_us: Option<f64>,
    pub usage: Usage,
}

/// What the AMPs did, in all and at the extremes. An idle AMP makes the least figure 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub amps: usize,
    pub cpu_us: Extent,
    pub io: Extent,
    pub spool: Extent,
    pub physical_io: u64,
    pub spool_bytes: u64,
    pub simulated_us: f64,
    pub read_requests: u64,
    pub peak_memory_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub total: f64,
    pub least: f64,
    pub most: f64,
    /// The lowest AMP with the most.
    pub busiest: Option<usize>,
}

impl QueryLog {
    pub fn add(
        &mut self,
        origin: Origin,
        text: &str,
        kind: Option<StatementKind>,
        outcome: &Outcome,
    ) {
        // The oldest request's memory serves again. Freeing it would have the allocator hand out
        // memory that has long left the processor's cache.
        let oldest = (self.0.len() == MAX_REQUESTS).then(|| self.0.pop_front()).flatten();
        let room = oldest.map(LoggedRequest::into_room);
        let (mut kept, mut steps, mut objects) = room.unwrap_or_default();
        kept.push_str(kept_text(text));
        steps.reserve_exact(outcome.steps().take(MAX_STEPS).count());
        objects.reserve_exact(outcome.objects.len());
        objects.extend_from_slice(&outcome.objects);
        let amps = outcome.system_amps;
        let mut logged = LoggedRequest {
            origin,
            text: kept,
            kind,
            error: outcome.error.clone(),
            activity_count: outcome.activity_count(),
            statements: outcome.responses().len(),
            step_count: 0,
            join_steps: 0,
            aggregate_steps: 0,
            system_amps: amps,
            usage: Usage::default(),
            parser_cpu_us: 0.0,
            steps,
            objects,
        };
        outcome.steps().for_each(|step| logged.add_step(step));
        logged.usage = match &logged.steps[..] {
            [only] => only.usage,
            _ => Usage::new(&outcome.counters, &outcome.busy_amps(), amps),
        };
        self.0.push_back(logged);
    }

    /// Oldest first.
    pub fn requests(&self) -> impl Iterator<Item = &LoggedRequest> {
        self.0.iter()
    }

    /// Oldest first, for use after the request's turn on the machine.
    pub fn copy(&self) -> Vec<LoggedRequest> {
        self.0.iter().cloned().collect()
    }
}

impl LoggedRequest {
    /// A text is cut at the last character that fits.
    pub fn has_whole_text(&self) -> bool {
        self.text.len() + size_of::<char>() <= MAX_TEXT_BYTES
    }

    /// Its buffers, emptied, and no larger than a small request needs.
    fn into_room(self) -> (String, Vec<LoggedStep>, Vec<ObjectUse>) {
        let Self { mut text, mut steps, mut objects, .. } = self;
        text.clear();
        text.shrink_to(256);
        steps.clear();
        steps.shrink_to(2);
        objects.clear();
        (text, steps, objects)
    }

    fn add_step(&mut self, step: Step) {
        let Some(report) = step.report() else { return };
        let kind = step.kind();
        self.step_count += 1;
        self.join_steps += usize::from(kind == StepKind::Join);
        self.aggregate_steps += usize::from(kind == StepKind::Aggregate);
        self.parser_cpu_us += report.parsing_engine.cpu_us;
        if self.steps.len() < MAX_STEPS {
            let end_of = |last: &LoggedStep| last.start_us + last.usage.simulated_us;
            self.steps.push(LoggedStep {
                kind,
                start_us: self.steps.last().map_or(0.0, end_of),
                rows: report.rows,
                estimated_rows: step.estimated_rows(),
                estimated_us: step.note().map(|note| note.estimate.cost.time_us),
                usage: Usage::new(&report.counters, &report.per_amp, self.system_amps),
            });
        }
    }
}

/// What the log keeps of a request's text.
pub fn kept_text(text: &str) -> &str {
    let text = text.trim_ascii();
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

impl Usage {
    fn new(total: &amp::Counters, busy: &[AmpReport], system_amps: usize) -> Self {
        Self {
            amps: busy.len(),
            cpu_us: Extent::of(busy, system_amps, |amp| amp.counters.cpu_us),
            io: Extent::of(busy, system_amps, |amp| amp.counters.block_accesses() as f64),
            spool: Extent::of(busy, system_amps, |amp| amp.counters.spool_bytes as f64),
            physical_io: total.physical_reads + total.block_writes,
            spool_bytes: total.spool_bytes,
            read_requests: total.read_requests,
            peak_memory_bytes: total.peak_memory_bytes,
            simulated_us: total.simulated_us,
        }
    }
}

impl Extent {
    fn of(busy: &[AmpReport], system_amps: usize, figure: impl Fn(&AmpReport) -> f64) -> Self {
        let mut extent = Self {
            least: if busy.len() < system_amps { 0.0 } else { f64::MAX },
            ..Self::default()
        };
        for amp in busy {
            let value = figure(amp);
            if value > extent.most {
                (extent.most, extent.busiest) = (value, Some(amp.amp.index()));
            }
            extent.total += value;
            extent.least = extent.least.min(value);
        }
        extent
    }
}
