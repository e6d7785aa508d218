//! A step of a request, with its estimate beside what it cost. Nothing is worked out until it is
//! asked for.

use amp::step::{self, Action, Change, Destination, Input, Source, StepId};
use amp::{Counters, StepReport};

use crate::sql::optimize::{Program, StepNote};

/// One piece of work that the machine was given, or that EXPLAIN only planned.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub work: Work,
    /// One for each step; none if it did not run.
    pub reports: Vec<StepReport>,
}

#[derive(Clone, Debug)]
pub(crate) enum Work {
    Planned(std::sync::Arc<Program>),
    /// Work that needs no plan, with its summary.
    Unplanned(StepKind, String),
}

/// What the optimizer was given for one statement.
#[derive(Clone, Debug)]
pub(crate) struct Planning {
    /// Before it was rewritten.
    pub bound: std::sync::Arc<crate::sql::plan::Request>,
    pub request: crate::sql::plan::Request,
    pub settings: crate::sql::settings::Settings,
    /// Present if the statement is a procedure's, and the procedure was only planned.
    pub place: Option<super::RoutinePlace>,
}

impl Run {
    pub fn steps(&self) -> usize {
        match &self.work {
            Work::Planned(program) => program.steps.len(),
            Work::Unplanned(..) => self.reports.len(),
        }
    }
}

/// One step of an [`Outcome`](super::Outcome).
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    pub(super) run: &'a Run,
    /// The position in the request of the run's first step.
    pub(super) start: usize,
    pub(super) position: usize,
    pub(super) system_amps: usize,
}

macro_rules! named_variants {
    ($(#[$doc:meta] $ty:ident { $(#[$meaning:meta] $variant:ident $name:literal,)* })*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $ty {
            $(#[$meaning] $variant,)*
        }

        impl $ty {
            #[allow(dead_code, reason = "not every such type is read from text")]
            pub(crate) const NAMES: &[&str] = &[$($name),*];

            /// As JSON output spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    )*};
}

named_variants! {
    /// What a step does.
    StepKind {
        /// Reads a table or a spool.
        Retrieve "retrieve",
        /// Joins two inputs.
        Join "join",
        /// Groups and aggregates.
        Aggregate "aggregate",
        /// Computes window functions.
        Window "window",
        /// Draws a sample.
        Sample "sample",
        /// Adds rows to a table.
        Insert "insert",
        /// Changes a table's rows.
        Update "update",
        /// Removes a table's rows.
        Delete "delete",
        /// Fills a table from outside the system.
        Load "load",
        /// Builds an index, or otherwise changes how a table is stored.
        Build "build",
        /// Undoes changes, from the journal.
        Rollback "rollback",
    }

    /// How a join step brings its rows together.
    JoinMethod {
        /// One row is sent to the AMP that owns its key.
        Nested "nested",
        /// Both inputs are read in row hash order.
        Merge "merge",
        /// Two equally partitioned tables are merged partition by partition.
        RowkeyMerge "rowkey_merge",
        /// The Parsing Engine looks up the outer keys in batches.
        Bnl "bnl",
        /// The Parsing Engine looks up the outer keys one at a time.
        NestedLoop "nested_loop",
        /// One input is held in a hash table.
        Hash "hash",
        /// Every pair of rows is compared.
        Product "product",
        /// Row ids from a secondary index fetch their base rows.
        RowId "rowid",
    }
}

impl<'a> Step<'a> {
    /// What it does.
    pub fn kind(&self) -> StepKind {
        let step = match &self.run.work {
            Work::Planned(program) => &program.steps[self.position],
            Work::Unplanned(kind, _) => return *kind,
        };
        match &step.action {
            Action::Retrieve(_) | Action::Expand(_) => StepKind::Retrieve,
            Action::Join(_) => StepKind::Join,
            Action::Aggregate(_) => StepKind::Aggregate,
            Action::Window(_) => StepKind::Window,
            Action::Sample(_) => StepKind::Sample,
            Action::Write(write) => match &write.change {
                Change::Insert { .. } => StepKind::Insert,
                Change::Update { .. } => StepKind::Update,
                Change::Adjust(adjustment) if adjustment.totals().is_some() => StepKind::Update,
                Change::Adjust(_) => StepKind::Delete,
                Change::Merge(merge) => match &merge.matched {
                    Some(matched) if matched.updated.is_some() => StepKind::Update,
                    Some(_) => StepKind::Delete,
                    None => StepKind::Insert,
                },
                Change::Delete | Change::DeleteAll | Change::DeletePartitions(_) => {
                    StepKind::Delete
                }
            },
        }
    }

    /// Whether it is a write that follows from another, as a join index's does.
    pub(crate) fn is_upkeep(&self) -> bool {
        let action = self.program().map(|program| &program.steps[self.position].action);
        matches!(action, Some(Action::Write(write)) if write.is_upkeep)
    }

    /// `None` unless it is a join.
    pub fn join_method(&self) -> Option<JoinMethod> {
        let Action::Join(join) = &self.program()?.steps[self.position].action else { return None };
        Some(match join.method {
            step::JoinMethod::Nested(_) => JoinMethod::Nested,
            step::JoinMethod::RowId { .. } => JoinMethod::RowId,
            step::JoinMethod::Batched { batch_size: 1, .. } => JoinMethod::NestedLoop,
            step::JoinMethod::Batched { .. } => JoinMethod::Bnl,
            step::JoinMethod::Merge { .. } => JoinMethod::Merge,
            step::JoinMethod::RowkeyMerge { .. } => JoinMethod::RowkeyMerge,
            step::JoinMethod::Hash { .. } => JoinMethod::Hash,
            step::JoinMethod::Product { .. } => JoinMethod::Product,
        })
    }

    /// What it does, in one line.
    pub fn summary(&self) -> String {
        match &self.run.work {
            Work::Planned(program) => crate::sql::explain::summary(program, StepId(self.position)),
            Work::Unplanned(_, summary) => summary.clone(),
        }
    }

    /// The earlier steps whose rows it reads, by their positions in the request.
    pub fn inputs(&self) -> Vec<usize> {
        let Some(program) = self.program() else { return Vec::new() };
        let (earlier, mut writers) = (&program.steps[..self.position], Vec::new());
        for input in program.steps[self.position].action.inputs() {
            match &input.source {
                Source::Stream(writer) => writers.push(writer.0),
                Source::Spool(read) => {
                    // A spool's number may be used again once it has been freed.
                    let frees = |input: &Input| match &input.source {
                        Source::Spool(other) => other.spool == read.spool && other.last_use,
                        _ => false,
                    };
                    let since = earlier
                        .iter()
                        .rposition(|step| step.action.inputs().any(frees))
                        .unwrap_or(0);
                    writers.extend((since..self.position).filter(|at| {
                        match &earlier[*at].destination {
                            Destination::Spool(write) => write.spool == read.spool,
                            _ => false,
                        }
                    }));
                }
                Source::Table(_) | Source::Values(_) | Source::Series(_) => {}
            }
        }
        writers.into_iter().map(|position| self.start + position).collect()
    }

    /// The AMPs that took part, or that are expected to if it was only explained.
    pub fn amps(&self) -> usize {
        self.report()
            .map_or_else(|| self.note().map_or(0, |note| note.estimate.amps), StepReport::amps)
    }

    /// The rows that the optimizer expected. `None` for work that needs no plan, such as a load.
    pub fn estimated_rows(&self) -> Option<u64> {
        self.note().map(|note| note.estimate.rows.round() as u64)
    }

    /// The rows that it gave or changed. `None` if it was only explained.
    pub fn rows(&self) -> Option<u64> {
        self.report().map(|report| report.rows)
    }

    /// Its cost. `None` if it was only explained.
    pub fn counters(&self) -> Option<&'a Counters> {
        self.report().map(|report| &report.counters)
    }

    /// Its cost on each AMP of the system, idle ones included. Empty if it was only explained.
    pub fn per_amp(&self) -> Vec<Counters> {
        self.report()
            .map(|report| super::spread(&report.per_amp, self.system_amps))
            .unwrap_or_default()
    }

    /// The Parsing Engine's share of its cost. `None` if it was only explained.
    pub fn parsing_engine(&self) -> Option<&'a Counters> {
        self.report().map(|report| &report.parsing_engine)
    }

    /// The skew factor of the AMPs' simulated time.
    pub fn skew(&self) -> f64 {
        self.report().map_or(0.0, |report| report.skew)
    }

    /// All that the meters read, with the message matrix and the trace if the session records them.
    pub(crate) fn report(&self) -> Option<&'a StepReport> {
        self.run.reports.get(self.position)
    }

    /// What the machine was sent. `None` for work that needs no plan.
    pub(crate) fn planned(&self) -> Option<&'a step::Step> {
        self.program()?.steps.get(self.position)
    }

    pub(crate) fn note(&self) -> Option<&'a StepNote> {
        self.program()?.notes.get(self.position)
    }

    fn program(&self) -> Option<&'a Program> {
        if let Work::Planned(program) = &self.run.work { Some(&**program) } else { None }
    }
}
