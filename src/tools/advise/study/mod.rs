//! The workload as the tables stand: what each request costs, what it asks for, and how else it
//! could be worded.

mod first_run;
mod vetting;

use std::collections::BTreeSet;

use super::Progress;
use super::candidates::Summary;
use super::demands::Demands;
use super::design::{Alteration, Change, Design};
use super::options::Options;
use super::rewrite::Rewrite;
use super::tuned_table::TunedTable;
use crate::engine::outcome::{Outcome, Planning};
use crate::engine::session::Session;
use crate::error::{Code, Error};
use crate::render::output::Failure;
use crate::sql::catalog::Table;
use crate::sql::optimize::MissingStatistics;
use crate::sql::settings::Clock;
use crate::tools::workload::{Query, Usage, Workload, key_of};
use first_run::FirstRun;

pub struct Study<'a> {
    /// A copy of the user's, with its clock stopped. Only copies of it ever run a request.
    pub session: Session,
    /// The user's session has a transaction open, which the copy has committed.
    pub is_in_transaction: bool,
    pub workload: &'a Workload,
    pub options: &'a Options,
    /// The largest first.
    pub tables: Vec<TunedTable>,
    pub requests: Vec<Studied>,
    pub rewrites: Vec<Rewording>,
    pub summaries: Vec<Summary>,
    /// A table has only assumed statistics, so nothing can be measured.
    pub is_estimate: bool,
    pub notes: Vec<String>,
}

pub struct Studied {
    pub query: Query,
    /// Under the present design. In a study by estimates, it was only explained.
    pub outcome: Outcome,
    pub plans: Vec<Planning>,
    pub demands: Demands,
    /// An earlier request has left a transaction open.
    pub is_in_transaction: bool,
}

/// A rewrite of one of the requests, which has run and given the same answer.
pub struct Rewording {
    pub request: usize,
    pub rewrite: Rewrite,
    pub demands: Demands,
}

impl Rewording {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.request == other.request && self.rewrite.overlaps(&other.rewrite)
    }
}

impl<'a> Study<'a> {
    pub fn new(
        original: &Session,
        workload: &'a Workload,
        options: &'a Options,
        progress: Progress,
    ) -> Result<Self, Failure> {
        let mut session = original.fork();
        let now = jiff::Timestamp::from_microsecond(session.settings.clock.now());
        session.settings.clock = Clock::Fixed(now.unwrap_or_default());
        let is_estimate =
            session.catalog().tables().any(|table| TunedTable::new(&session, table).is_assumed());
        let mut study = Self {
            session,
            is_in_transaction: original.in_transaction(),
            workload,
            options,
            tables: Vec::new(),
            requests: Vec::new(),
            rewrites: Vec::new(),
            summaries: Vec::new(),
            is_estimate,
            notes: Vec::new(),
        };
        FirstRun::fill(&mut study, progress)?;
        let is_assumed = |tuned: &TunedTable| tuned.is_assumed() && !tuned.starts_empty();
        if is_estimate && !study.tables.iter().any(is_assumed) {
            study.is_estimate = false;
            FirstRun::fill(&mut study, progress)?;
        }
        if study.tables.is_empty() {
            let message = "The workload uses no table whose design could change.";
            return Err(Error::new(Code::BadData, message).into());
        }
        Ok(study)
    }

    pub fn production_amps(&self) -> f64 {
        self.options.production_amps.map_or(self.session.system.amps() as f64, f64::from)
    }

    pub fn is_ansi(&self) -> bool {
        self.session.settings.transaction_mode == amp::SessionMode::Ansi
    }

    /// As the advice calls it.
    pub fn table_name(&self, table: &Table) -> String {
        let is_near =
            table.is_volatile() || table.database == self.session.catalog().default_database();
        if is_near { table.name.clone() } else { table.qualified_name() }
    }

    /// The keys of a table on which an estimate would have used statistics.
    pub fn missing_statistics(&self, at: usize) -> BTreeSet<Vec<usize>> {
        let table = &self.tables[at].table;
        let programs = self.requests.iter().flat_map(|request| request.outcome.programs());
        let missing = programs.flat_map(|program| &program.missing_statistics);
        let key = |missing: &MissingStatistics| key_of(missing.columns.iter().copied());
        missing.filter(|missing| missing.table.id() == table.id()).map(key).collect()
    }

    /// Of the requests in each of their wordings, each with its weight.
    pub fn demands(&self) -> impl Iterator<Item = (f64, &Demands)> {
        let weight = |at: usize| self.requests[at].query.weight;
        let written = self.requests.iter().map(|request| (request.query.weight, &request.demands));
        written
            .chain(self.rewrites.iter().map(move |other| (weight(other.request), &other.demands)))
    }

    pub fn reads_of(&self, table: usize) -> impl Iterator<Item = (f64, &Usage)> {
        self.demands().flat_map(move |(weight, demands)| {
            demands.reads_of(table).map(move |usage| (weight, usage))
        })
    }

    pub fn is_written(&self, table: usize) -> bool {
        self.requests.iter().any(|request| request.demands.written.contains(&table))
    }

    /// Whether a design whose upkeep depends on how the table is written can be weighed. With
    /// neither rows nor writes, both its gain and its cost would be guesses.
    pub fn can_price_upkeep(&self, table: usize) -> bool {
        !self.is_estimate || self.is_written(table)
    }

    /// The changes, other than to statistics, that can alter a request's cost. Designs that agree
    /// on them cost it the same.
    pub fn bearing_on(&self, request: usize, design: &Design) -> Design {
        let demands = &self.requests[request].demands;
        let writes =
            |table: &usize| demands.written.iter().any(|target| self.are_related(*target, *table));
        design.only(|change| match change {
            Change::Rewrite(at) => self.rewrites[*at].request == request,
            Change::Summary(at) => {
                let tables = &self.summaries[*at].tables;
                tables.iter().any(|table| writes(table) || demands.reads(*table))
            }
            Change::Table(table, alteration) => {
                // An index serves a read that names its key, or that needs nothing beyond its
                // columns.
                let serves = |key: &[usize], included: &[usize]| {
                    demands.reads_of(*table).any(|read| {
                        let is_held =
                            |column: &usize| key.contains(column) || included.contains(column);
                        key.iter().all(|column| read.columns.contains(column))
                            || read.columns.iter().all(is_held)
                    })
                };
                match alteration {
                    Alteration::Collect(_) => false,
                    _ if writes(table) || self.tables[*table].created_by == Some(request) => true,
                    Alteration::Nusi(key) => serves(key, &[]),
                    Alteration::JoinIndex { key, included } => serves(key, included),
                    _ => demands.reads(*table),
                }
            }
        })
    }

    /// Whether a write to one table may touch the other: it is the same, or a foreign key joins
    /// them.
    fn are_related(&self, a: usize, b: usize) -> bool {
        let refers = |child: usize, parent: usize| {
            let keys = &self.tables[child].table.foreign_keys;
            keys.iter().any(|key| key.parent == self.tables[parent].table.id())
        };
        a == b || refers(a, b) || refers(b, a)
    }
}
