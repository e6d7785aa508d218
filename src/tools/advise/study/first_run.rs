//! The first run of the workload, on a copy of the system. It finds the tables that the requests
//! use, those that the job creates among them.

use std::collections::HashMap;
use std::sync::Arc;

use amp::TableId;

use super::vetting::vet;
use super::{Rewording, Studied, Study};
use crate::engine::outcome::{Outcome, Planning, StepKind};
use crate::engine::session::Session;
use crate::error::Code;
use crate::render::output::Failure;
use crate::sql::catalog::statistics::Histogram;
use crate::sql::catalog::{Table, TableKind};
use crate::tools::advise::Progress;
use crate::tools::advise::demands::Demands;
use crate::tools::advise::options::Aspect;
use crate::tools::advise::rewrite::{self, Rewrite};
use crate::tools::advise::trial::{explain, is_call, send};
use crate::tools::advise::tuned_table::TunedTable;
use crate::tools::limits::is_shortage;
use crate::tools::workload::{Analysis, Kind, Query};

pub struct FirstRun<'a> {
    study: &'a Study<'a>,
    copy: Session,
    tables: Vec<TunedTable>,
    /// An ALTER that copies a table gives it a new id, so one table may have several.
    positions: HashMap<TableId, usize>,
    requests: Vec<Studied>,
    /// Each with its request's position, and its plans.
    rewrites: Vec<(usize, Rewrite, Vec<Planning>)>,
    notes: Vec<String>,
}

impl FirstRun<'_> {
    pub fn fill(study: &mut Study, progress: Progress) -> Result<(), Failure> {
        let mut run = FirstRun {
            study,
            copy: study.session.fork(),
            tables: Vec::new(),
            positions: HashMap::new(),
            requests: Vec::new(),
            rewrites: Vec::new(),
            notes: study.workload.notes.clone(),
        };
        run.copy.recording.plans = true;
        let queries = &study.workload.queries;
        for (query, number) in queries.iter().zip(1..) {
            progress(&format!("Running request {number} of {}: {}", queries.len(), query.name))?;
            run.request(query)?;
        }

        let FirstRun { tables, positions, mut requests, rewrites, notes, .. } = run;
        let mut tables: Vec<(usize, TunedTable)> = tables.into_iter().enumerate().collect();
        let bytes = |tuned: &TunedTable| tuned.rows() as f64 * tuned.row_bytes();
        tables.sort_by(|(_, a), (_, b)| {
            bytes(b).total_cmp(&bytes(a)).then(a.table.id().cmp(&b.table.id()))
        });
        let position = &|id| tables.iter().position(|(found, _)| positions.get(&id) == Some(found));
        requests
            .iter_mut()
            .for_each(|request| request.demands = Demands::of(&request.plans, position));
        let reworded = |(request, rewrite, plans): (_, _, Vec<_>)| Rewording {
            request,
            rewrite,
            demands: Demands::of(&plans, position),
        };
        study.rewrites = rewrites.into_iter().map(reworded).collect();
        study.tables = tables.into_iter().map(|(_, tuned)| tuned).collect();
        (study.requests, study.notes) = (requests, notes);
        Ok(())
    }

    fn request(&mut self, query: &Query) -> Result<(), Failure> {
        let Study { workload, options, is_estimate, .. } = *self.study;
        if let Some(user) = &query.logon {
            self.copy.log_on(user);
        }
        let may_reword = options.allows(Aspect::Rewrites) && workload.can_edit(query);
        let proposed =
            if may_reword { rewrite::propose(&self.copy, &query.sql) } else { Vec::new() };
        let before = (!proposed.is_empty()).then(|| self.copy.fork());
        let is_in_transaction = self.copy.in_transaction();
        let known: Vec<Arc<Table>> =
            self.copy.catalog().tables().filter(|_| query.kind == Kind::Other).cloned().collect();
        let mut outcome = match is_estimate {
            true => explain(&mut self.copy, query.kind, &query.sql),
            false => send(&mut self.copy, query.kind, &query.sql),
        };
        match outcome.error() {
            Some(error) if error.is(Code::Cancelled) => return Err(error.clone().into()),
            Some(error) if is_shortage(error) || query.may_fail => {}
            Some(error) if workload.is_history() => {
                self.notes.push(format!("Left out {}, which now fails: {error}", query.name));
                return Ok(());
            }
            Some(error) => return Err(workload.failure(query, error.clone())),
            None => {}
        }

        let at = self.requests.len();
        if query.kind == Kind::Other {
            self.note_new_tables(&known, at);
        }
        let plans = std::mem::take(&mut outcome.plans);
        let mut query = query.clone();
        if is_call(&query.sql)
            && self.copy.catalog().tables().map(|it| it.id()).eq(known.iter().map(|it| it.id()))
        {
            // It made no table, so later requests can be planned without running it.
            query.kind = Kind::Write;
        }
        let studied =
            Studied { query, outcome, plans, demands: Demands::default(), is_in_transaction };
        if let Some(before) = &before {
            for mut rewrite in proposed {
                match vet(&mut rewrite, &studied, [before, &self.copy], is_estimate) {
                    Ok(plans) => self.rewrites.push((at, rewrite, plans)),
                    Err(note) => self.notes.extend(note.filter(|note| !self.notes.contains(note))),
                }
            }
        }
        self.note_uses(&studied, at);
        self.requests.push(studied);
        Ok(())
    }

    fn note_new_tables(&mut self, known: &[Arc<Table>], request: usize) {
        let tables = self.copy.catalog().tables();
        let new: Vec<_> =
            tables.filter(|it| known.iter().all(|old| old.id() != it.id())).cloned().collect();
        for table in &new {
            let altered = known
                .iter()
                .find(|old| (&old.database, &old.name) == (&table.database, &table.name));
            let position = altered.and_then(|old| self.position(old.id())).unwrap_or_else(|| {
                let mut tuned = TunedTable::new(&self.copy, table);
                tuned.created_by = Some(request);
                tuned.note_rows(&self.copy, table, request);
                self.tables.push(tuned);
                self.tables.len() - 1
            });
            self.positions.insert(table.id(), position);
        }
    }

    /// A table of the set-up joins the study when it is first met.
    fn position(&mut self, id: TableId) -> Option<usize> {
        if !self.positions.contains_key(&id) {
            let session = &self.study.session;
            let table =
                session.catalog().table_by_id(id).filter(|it| it.kind != TableKind::System)?;
            self.positions.insert(id, self.tables.len());
            self.tables.push(TunedTable::new(session, table));
        }
        self.positions.get(&id).copied()
    }

    fn note_uses(&mut self, request: &Studied, at: usize) {
        for planning in &request.plans {
            let analysis = Analysis::of(&planning.request);
            analysis.scans.iter().for_each(|source| _ = self.position(source.scan.table.id()));
            for id in &analysis.written {
                let Some(position) =
                    self.position(*id).filter(|it| self.tables[*it].starts_empty())
                else {
                    continue;
                };
                if self.study.is_estimate {
                    self.assume_inserted(*id, &request.outcome, &analysis);
                }
                if let Some(table) = self.copy.catalog().table_by_id(*id) {
                    self.tables[position].note_rows(&self.copy, table, at);
                }
            }
        }
    }

    /// Where nothing runs, a table is taken to get the estimated rows, with the values of the
    /// columns that they are copied from.
    fn assume_inserted(&mut self, id: TableId, outcome: &Outcome, analysis: &Analysis) {
        let Some(mut table) = self.copy.catalog().table_by_id(id).map(|it| Table::clone(it)) else {
            return;
        };
        let inserts = outcome.steps().filter(|step| step.kind() == StepKind::Insert);
        let notes = inserts.filter_map(|step| step.note());
        let into_table = notes.filter(|note| note.target.as_ref().is_some_and(|it| it.id() == id));
        let added: f64 = into_table.map(|note| note.estimate.rows).sum();
        let rows = table.statistics.rows.unwrap_or(0).saturating_add(added as u64);
        (table.statistics.rows, table.statistics.assumed) = (Some(rows), true);
        for [(target, key), (source, source_key)] in &analysis.links {
            let mut reads = analysis.scans.iter().zip(&analysis.usages);
            let read = reads.find(|(read, _)| *target == id && read.scan.table.id() == *source);
            let Some((read, usage)) = read.filter(|_| table.statistics.histogram(key).is_none())
            else {
                continue;
            };
            let is_fixed = source_key.iter().all(|column| usage.equal.contains(column));
            let copied = read.scan.table.statistics.histogram(source_key);
            let counts =
                copied.map(|it| (it.distinct, it.mode_rows as f64 / it.rows.max(1) as f64));
            if let Some((distinct, top_share)) = if is_fixed { Some((1, 1.0)) } else { counts } {
                let (distinct, mode_rows) =
                    (distinct.min(rows), (top_share * rows as f64).ceil() as u64);
                let columns = key.clone();
                table.statistics.histograms.push(Histogram {
                    columns,
                    rows,
                    distinct,
                    mode_rows,
                    ..Histogram::default()
                });
            }
        }
        self.copy.edit_catalog(|catalog| catalog.put_table(table));
    }
}
