//! The first run of the workload, on a copy of the system: what each request costs now, and what it
//! asks for.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Progress;
use super::demands::Demands;
use super::design::{Alteration, Change, Design};
use super::key::key_of;
use super::tuned_table::TunedTable;
use crate::engine::outcome::{Outcome, Planning, StepKind};
use crate::engine::session::Session;
use crate::error::{Code, Error};
use crate::render::output::Failure;
use crate::sql::catalog::{SessionCatalog, Table, TableKind};
use crate::sql::optimize::MissingStatistics;
use crate::sql::plan::{Body, Plan, Request};
use crate::sql::settings::Clock;
use crate::tools::workload::{Kind, Query, Usage, Workload};

pub struct Study {
    /// A copy of the user's, with its clock stopped. Only copies of it ever run a request.
    pub session: Session,
    /// The largest first.
    pub tables: Vec<TunedTable>,
    pub requests: Vec<Studied>,
    /// A table has only assumed statistics, so nothing can be measured.
    pub is_estimate: bool,
    pub notes: Vec<String>,
}

pub struct Studied {
    pub query: Query,
    /// Under the present design. In a study by estimates, it was only explained.
    pub outcome: Outcome,
    /// A table whose design cannot change, such as one that the workload makes, stands there as a
    /// portrait.
    pub plans: Vec<Planning>,
    pub demands: Demands,
}

impl Study {
    pub fn new(
        session: &Session,
        workload: &Workload,
        progress: Progress,
    ) -> Result<Self, Failure> {
        let mut session = session.fork();
        let now = jiff::Timestamp::from_microsecond(session.settings.clock.now());
        session.settings.clock = Clock::Fixed(now.unwrap_or_default());
        let is_estimate =
            session.catalog().tables().any(|table| TunedTable::new(&session, table).is_assumed());
        let mut study = Self {
            session,
            tables: Vec::new(),
            requests: Vec::new(),
            is_estimate,
            notes: Vec::new(),
        };
        study.run(workload, progress)?;
        if is_estimate && !study.tables.iter().any(TunedTable::is_assumed) {
            study.is_estimate = false;
            study.run(workload, progress)?;
        }
        if study.tables.is_empty() {
            return Err(Error::new(
                Code::BadData,
                "The workload uses no table whose design could change.",
            )
            .into());
        }
        study.gather_statistics(progress)?;
        Ok(study)
    }

    fn run(&mut self, workload: &Workload, progress: Progress) -> Result<(), Failure> {
        let mut copy = self.session.fork();
        copy.recording.plans = true;
        (self.requests, self.notes) = (Vec::new(), workload.notes.clone());
        let mut used = BTreeSet::new();
        for query in &workload.queries {
            progress(&format!("Running {} as the tables stand", query.name))?;
            let mut outcome = if self.is_estimate {
                self.rehearse(&mut copy, query)
            } else {
                copy.execute(&query.sql)
            };
            match outcome.error() {
                Some(error) if is_shortage(error) => {}
                Some(error) if workload.is_history() && !error.is(Code::Cancelled) => {
                    self.notes.push(format!("Left out {}, which now fails: {error}", query.name));
                    continue;
                }
                Some(error) => return Err(workload.failure(query, error.clone())),
                None => {}
            }
            let mut plans = std::mem::take(&mut outcome.plans);
            for planning in &mut plans {
                visit_tables(&mut planning.request, &mut |table| {
                    if is_tuned(self.session.catalog(), table) {
                        used.insert(table.id());
                    } else {
                        *table = Arc::new(Table {
                            statistics: TunedTable::new(&copy, table).portrait(),
                            ..Table::clone(table)
                        });
                    }
                });
            }
            self.requests.push(Studied {
                query: query.clone(),
                outcome,
                plans,
                demands: Demands::default(),
            });
        }

        let tables = self.session.catalog().tables().filter(|table| used.contains(&table.id()));
        self.tables = tables.map(|table| TunedTable::new(&self.session, table)).collect();
        self.tables.sort_by_key(|tuned| std::cmp::Reverse(tuned.stored_bytes()));
        let position = |id| self.tables.iter().position(|tuned| tuned.table.id() == id);
        for Studied { plans, demands, .. } in &mut self.requests {
            plans.iter().for_each(|planning| demands.add(&planning.request, &position));
        }
        Ok(())
    }

    /// Plans a request without running it. A table that the workload makes is taken to get the
    /// estimated rows.
    fn rehearse(&self, copy: &mut Session, query: &Query) -> Outcome {
        const EXPLAIN: &str = "EXPLAIN ";
        let mut outcome = match query.kind {
            Kind::Read | Kind::Write => copy.execute(&format!("{EXPLAIN}{}", query.sql)),
            Kind::Statistics => return Outcome::default(),
            Kind::Other => copy.execute(&query.sql),
        };
        if query.kind != Kind::Other {
            outcome.error = outcome.error.map(|error| match error.span() {
                Some(span) => {
                    let [start, end] =
                        [span.start, span.end].map(|at| at.saturating_sub(EXPLAIN.len()));
                    error.unplaced().at(parser::Span::new(start, end))
                }
                None => error,
            });
        }
        for note in outcome
            .steps()
            .filter(|step| step.kind() == StepKind::Insert)
            .filter_map(|step| step.note())
        {
            let made =
                note.target.as_ref().filter(|table| !is_tuned(self.session.catalog(), table));
            if let Some(table) = made.and_then(|table| copy.catalog().table_by_id(table.id())) {
                let mut table = Table::clone(table);
                let rows =
                    table.statistics.rows.unwrap_or(0).saturating_add(note.estimate.rows as u64);
                (table.statistics.rows, table.statistics.assumed) = (Some(rows), true);
                copy.edit_catalog(|catalog| catalog.put_table(table));
            }
        }
        outcome
    }

    fn gather_statistics(&mut self, progress: Progress) -> Result<(), Error> {
        let missing: Vec<_> = self.missing_statistics().cloned().collect();
        for (at, tuned) in self.tables.iter_mut().enumerate() {
            progress(&format!("Looking at the values of {}", tuned.table.name))?;
            let of_table = missing.iter().filter(|missing| missing.table.id() == tuned.table.id());
            let mut wanted: BTreeSet<_> =
                of_table.map(|missing| key_of(missing.columns.iter().copied())).collect();
            for read in self.requests.iter().flat_map(|request| request.demands.reads_of(at)) {
                tuned.keys.extend(read.keys());
                wanted.extend(read.ranged.iter().map(|column| vec![*column]));
            }
            wanted.extend(
                tuned
                    .table
                    .layout
                    .indexes
                    .iter()
                    .map(|index| key_of(index.key.hash_columns.iter().copied())),
            );
            tuned.gather_statistics(&self.session, wanted).map_err(Error::unplaced)?;
        }
        Ok(())
    }

    pub fn missing_statistics(&self) -> impl Iterator<Item = &MissingStatistics> {
        let programs = self.requests.iter().flat_map(|request| request.outcome.programs());
        programs.flat_map(|program| &program.missing_statistics)
    }

    /// Each with the weight of its request.
    pub fn reads_of(&self, table: usize) -> impl Iterator<Item = (f64, &Usage)> {
        self.requests.iter().flat_map(move |request| {
            request.demands.reads_of(table).map(|usage| (request.query.weight, usage))
        })
    }

    /// The changes to storage that can alter a request's cost. Designs that agree on them cost it
    /// the same.
    pub fn bearing_on(&self, request: usize, design: &Design) -> Design {
        let demands = &self.requests[request].demands;
        design.only(|Change { table, alteration }| {
            let mut reads = demands.reads_of(*table);
            // An index serves a read that names its key, or that needs nothing beyond its columns.
            let mut serves = |key: &[usize], included: &[usize]| {
                reads.any(|read| {
                    key.iter().all(|column| read.columns.contains(column))
                        || read
                            .columns
                            .iter()
                            .all(|column| key.contains(column) || included.contains(column))
                })
            };
            match alteration {
                Alteration::Collect(_) => false,
                _ if demands.written.iter().any(|target| self.are_related(*target, *table)) => true,
                Alteration::Nusi(key) => serves(key, &[]),
                Alteration::JoinIndex { key, included } => serves(key, included),
                _ => serves(&[], &[]),
            }
        })
    }

    /// Whether a write to one table may touch the other: it is the same, or a foreign key joins
    /// them.
    fn are_related(&self, a: usize, b: usize) -> bool {
        let refers = |child: usize, parent: usize| {
            self.tables[child]
                .table
                .foreign_keys
                .iter()
                .any(|key| key.parent == self.tables[parent].table.id())
        };
        a == b || refers(a, b) || refers(b, a)
    }
}

/// A failure that another design may cure.
pub fn is_shortage(error: &Error) -> bool {
    error.is(Code::NoMoreSpool) || error.is(Code::OutOfMemory)
}

fn is_tuned(before_workload: &SessionCatalog, table: &Table) -> bool {
    table.kind != TableKind::System && before_workload.table_by_id(table.id()).is_some()
}

/// Visits each table that a request reads or writes.
pub fn visit_tables(request: &mut Request, visit: &mut impl FnMut(&mut Arc<Table>)) {
    for rows in request.rows_mut() {
        rows.plan.visit_up(&mut |plan| {
            if let Plan::Scan(scan) = plan {
                visit(&mut scan.table);
            }
        });
    }
    if let Body::Writes(writes) = &mut request.body {
        writes.iter_mut().for_each(|write| visit(&mut write.table));
    }
}
