//! Rates a design without moving a row.
//!
//! It is built on emptied tables, which have the statistics of the full ones. The optimizer then
//! plans each request that the design bears on.

use std::collections::HashMap;
use std::sync::Arc;

use amp::SubtableSize;

use super::Progress;
use super::design::{Alteration, Change, Design};
use super::fit::spool_limit;
use super::rating::{Figures, Rating, Space};
use super::study::Study;
use super::trial::{Builder, explain};
use crate::engine::outcome::{Response, StatementKind};
use crate::engine::session::Session;
use crate::error::Result;
use crate::sql::catalog::{Statistics, Table};
use crate::sql::optimize::Sampled;
use crate::tools::limits::{is_shortage, scratch_fork, unless_refused};
use crate::tools::sql_text::table_sql;
use crate::tools::workload::Kind;

/// The share of its rows that a table is taken to be loaded with for each run of a workload that
/// never writes to it.
pub const LOAD_SHARE: f64 = 0.01;

pub struct Estimator<'a> {
    study: &'a Study<'a>,
    progress: Progress<'a>,
    pub builder: Builder<'a>,
    /// By the request's position and the changes that bear on it.
    costs: HashMap<(usize, Design), Figures>,
    /// By the table's position and the changes that bear on it.
    loads_us: HashMap<(usize, Design), f64>,
    ratings: HashMap<Design, Option<Rating>>,
    pub designs: usize,
}

impl<'a> Estimator<'a> {
    pub fn new(study: &'a Study, progress: Progress<'a>) -> Result<Self> {
        let mut emptied = scratch_fork(&study.session);
        let given = || study.tables.iter().filter(|tuned| tuned.created_by.is_none());
        let outcome = emptied.perform("", |dispatcher| {
            for tuned in given() {
                let mut tables =
                    study.session.catalog().join_indexes_on(tuned.table.id()).chain([&tuned.table]);
                tables.try_for_each(|table| dispatcher.empty_table(table))?;
            }
            Ok(Response::done(StatementKind::Delete, 0))
        });
        outcome.into_result()?;
        given().for_each(|tuned| tuned.put_statistics(&mut emptied, tuned.portrait()));
        Ok(Self {
            study,
            progress,
            builder: Builder::new(study, emptied),
            costs: HashMap::new(),
            loads_us: HashMap::new(),
            ratings: HashMap::new(),
            designs: 0,
        })
    }

    /// How many requests it has planned.
    pub fn plans(&self) -> usize {
        self.costs.len()
    }

    /// An empty system with the design, on which requests can be planned.
    pub fn build(&mut self, design: &Design) -> Result<Session> {
        let study = self.study;
        self.builder.build(design, &|at| portrait(study, design, at))
    }

    /// `None` if the tables cannot have that design, or a request cannot be planned for it.
    pub fn rate(&mut self, design: &Design) -> Result<Option<Rating>> {
        let design = design.without_statistics();
        if !self.ratings.contains_key(&design) {
            self.designs += 1;
            (self.progress)(&format!("Estimating design {}", self.designs))?;
            let rating = unless_refused(self.plan(&design))?;
            self.ratings.insert(design.clone(), rating);
        }
        Ok(self.ratings[&design].clone())
    }

    fn plan(&mut self, design: &Design) -> Result<Rating> {
        let (study, mut copy) = (self.study, self.build(design)?);
        let tables = (0..study.tables.len()).map(|at| space(study, design, at, &copy));
        let (tables, summaries) =
            (tables.collect::<Result<_>>()?, study.summary_bytes(design, &copy));
        let keys: Vec<_> =
            (0..study.requests.len()).map(|at| (at, study.bearing_on(at, design))).collect();
        let end =
            keys.iter().rposition(|key| !self.costs.contains_key(key)).map_or(0, |last| last + 1);
        for (key, request) in keys[..end].iter().zip(&study.requests) {
            let (at, kind) = (key.0, request.query.kind);
            let (_, sql) = study.lead_up_to(at, design, &mut copy)?;
            if kind != Kind::Other && self.costs.contains_key(key) {
                continue;
            }
            let mut figures = Figures::default();
            if request.outcome.error().is_none_or(is_shortage) {
                let outcome = explain(&mut copy, kind, &sql).into_result()?;
                let limit = spool_limit(&copy);
                outcome.programs().for_each(|program| figures.add_estimate(program, limit));
            }
            self.costs.insert(key.clone(), figures);
            if kind == Kind::Other {
                portray_created(study, at, &mut copy);
            }
        }
        Ok(Rating { requests: keys.iter().map(|key| self.costs[key]).collect(), tables, summaries })
    }

    /// What the design's join indexes and column partitioning add to the loads of tables that the
    /// workload never writes.
    pub fn unseen_loads_us(&mut self, design: &Design) -> Result<f64> {
        let (study, mut added_us) = (self.study, 0.0);
        let indexes = |change: &Change, table: usize| match change {
            Change::Table(at, alteration) => {
                *at == table
                    && matches!(alteration, Alteration::JoinIndex { .. } | Alteration::Columnar)
            }
            Change::Summary(at) => study.summaries[*at].tables.contains(&table),
            Change::Rewrite(_) => false,
        };
        for table in (0..study.tables.len()).filter(|table| !study.is_written(*table)) {
            let with = design.only(|change| indexes(change, table));
            if !with.is_empty() {
                added_us +=
                    (self.load_us(table, with)? - self.load_us(table, Design::default())?).max(0.0);
            }
        }
        Ok(added_us)
    }

    fn load_us(&mut self, table: usize, design: Design) -> Result<f64> {
        let key = (table, design);
        if !self.loads_us.contains_key(&key) {
            let tuned = &self.study.tables[table];
            let (name, rows) = (table_sql(&tuned.table), (LOAD_SHARE * tuned.rows() as f64).ceil());
            let load = format!("INSERT INTO {name} SELECT * FROM {name} SAMPLE {}", rows.max(1.0));
            let time_us = estimate(&mut self.build(&key.1)?, &load)?.simulated_us;
            self.loads_us.insert(key.clone(), time_us);
        }
        Ok(self.loads_us[&key])
    }
}

/// Of a request that is not part of the workload.
pub fn estimate(copy: &mut Session, sql: &str) -> Result<Figures> {
    let mut figures = Figures::default();
    copy.settings.strict = false;
    let outcome = explain(copy, Kind::Read, sql).into_result()?;
    outcome.programs().for_each(|program| figures.add_estimate(program, None));
    Ok(figures)
}

/// Gives the tables that the job has made so far the statistics of their rows.
fn portray_created(study: &Study, request: usize, copy: &mut Session) {
    let mut created: Vec<_> = study
        .tables
        .iter()
        .filter(|tuned| tuned.created_by.is_some_and(|at| at <= request))
        .collect();
    // A later table may have the name of an earlier one.
    created.sort_by_key(|tuned| tuned.created_by);
    created.into_iter().for_each(|tuned| tuned.put_statistics(copy, tuned.portrait()));
}

fn portrait(study: &Study, design: &Design, at: usize) -> Statistics {
    let mut statistics = study.tables[at].portrait();
    statistics.row_bytes =
        statistics.row_bytes.map(|bytes| bytes - study.row_bytes_saved(design, at));
    if design.partitioning(at).is_some() {
        statistics.histograms.retain(|histogram| !histogram.with_partition);
    }
    statistics
}

pub fn space(study: &Study, design: &Design, at: usize, copy: &Session) -> Result<Space> {
    let (tuned, amps) = (&study.tables[at], copy.system.amps() as f64);
    let table = match tuned.created_by {
        Some(_) => {
            Arc::new(Table { statistics: tuned.portrait(), ..study.redesign(design, at).after })
        }
        None => Arc::clone(tuned.find(copy)?),
    };
    let sampled = Sampled::new(&table, amps, |_| SubtableSize::default());
    let copies = if table.layout.fallback { 2.0 } else { 1.0 };
    let base = (&table.layout.primary, &sampled.base);
    let indexes = table.layout.indexes.iter().zip(&sampled.indexes).map(|(index, extent)| {
        match index.placement {
            amp::Placement::Global => (extent.bytes, (&index.key, extent)),
            amp::Placement::Local => (extent.bytes, base),
        }
    });
    let mut space = Space::default();
    for (bytes, (key, extent)) in indexes.chain([(sampled.base.bytes, base)]) {
        space.bytes += copies * bytes;
        space.claimed_bytes +=
            copies * bytes * (amps * sampled.busiest_share(key, extent, amps)).max(1.0);
    }
    Ok(space)
}
