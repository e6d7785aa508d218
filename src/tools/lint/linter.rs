//! A copy of the system, on which the rules count rows and try their fixes, and the findings so
//! far.

use std::collections::HashMap;
use std::sync::Arc;

use amp::{AggregateCall, AggregateFunction, DataType, Field, IndexId, TableId};

use super::finding::{Finding, Fix, Kind};
use super::query::Query;
use super::spread::Spread;
use crate::engine::outcome::{Response, StatementKind};
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::render::output::text::counted;
use crate::sql::catalog::Table;
use crate::sql::plan::{Body, Columns, Plan, Request, Rows, Scalar, Scan};
use crate::tools::limits::unless_refused;
use crate::tools::workload::FilteredScan;

/// With fewer rows, a table is a block or so on each AMP, and no design costs much more than
/// another.
pub const LEAST_ROWS: u64 = 1000;
/// A history may repeat one query with thousands of constants. So many of them are enough to judge
/// by.
const MAX_LOOKS: usize = 8;

pub struct Linter {
    pub session: Session,
    pub findings: Vec<Finding>,
    /// Indexes that a query would use but for an expression.
    pub hidden_indexes: Vec<(TableId, IndexId)>,
    spreads: HashMap<(TableId, Vec<Field>), Spread>,
    looks: HashMap<(Kind, String), usize>,
}

impl Linter {
    pub fn of(session: &Session) -> Self {
        let mut session = session.lenient_fork();
        // The user's spool limit is for the user's queries.
        if let Ok(mut user) = session.catalog().database(session.catalog().user()).cloned() {
            user.spool_bytes = None;
            session.edit_catalog(|catalog| catalog.put_database(user));
        }
        let (spreads, looks) = (HashMap::new(), HashMap::new());
        Self { session, findings: Vec::new(), hidden_indexes: Vec::new(), spreads, looks }
    }

    pub fn amps(&self) -> usize {
        self.session.system.amps()
    }

    /// Whether a subject is still to be judged. Each has one finding of a kind, however many
    /// queries show it.
    pub fn is_open(&mut self, kind: Kind, subject: &str) -> bool {
        let looks = self.looks.entry((kind, subject.to_owned())).or_default();
        *looks += 1;
        *looks <= MAX_LOOKS
            && !self.findings.iter().any(|found| found.kind == kind && found.subject == subject)
    }

    fn held_rows(&self, table: &Table) -> u64 {
        self.session.subtable_size(table.id(), None).rows
    }

    /// Whether the table has only statistics, and no rows.
    pub fn is_assumed(&self, table: &Table) -> bool {
        table.statistics.assumed && self.held_rows(table) == 0
    }

    pub fn rows(&self, table: &Table) -> u64 {
        if self.is_assumed(table) {
            table.statistics.rows.unwrap_or(0)
        } else {
            self.held_rows(table)
        }
    }

    /// An empty table with no statistics is not small: nothing is known of its size.
    pub fn is_small(&self, table: &Table) -> bool {
        (1..LEAST_ROWS).contains(&self.rows(table))
    }

    /// As in `20,000 rows`.
    pub fn size(&self, table: &Table) -> String {
        match self.rows(table) {
            0 => "no rows yet".to_owned(),
            rows => counted(rows, "row"),
        }
    }

    /// How all of a table's rows fall on some columns. `None` if it has no rows, and no statistics
    /// on them.
    pub fn spread(&mut self, table: &Arc<Table>, columns: &[usize]) -> Result<Option<Spread>> {
        if !self.is_assumed(table) {
            return self
                .count_fields(table, columns.iter().copied().map(Field::Column).collect())
                .map(Some);
        }
        let of = |columns: &[usize]| table.statistics.histogram(columns).map(Spread::of_histogram);
        let each: Option<Vec<Spread>> = columns.iter().map(|column| of(&[*column])).collect();
        Ok(of(columns).or_else(|| each?.into_iter().reduce(Spread::combined)))
    }

    pub fn count_fields(&mut self, table: &Arc<Table>, fields: Vec<Field>) -> Result<Spread> {
        let known = (table.id(), fields);
        if let Some(spread) = self.spreads.get(&known) {
            return Ok(spread.clone());
        }
        let mut columns = Columns::default();
        let add = |field: &Field| {
            (columns.add(None, "key".into(), table.layout.field_type(*field)), *field)
        };
        let scan = Scan::new(Arc::clone(table), &table.name, known.1.iter().map(add).collect());
        let keys: Vec<Scalar> = scan.columns.iter().map(|(id, _)| columns.scalar(*id)).collect();
        let spread = self.count(&FilteredScan { scan, conditions: Vec::new() }, columns, &keys)?;
        self.spreads.insert(known, spread.clone());
        Ok(spread)
    }

    /// How the rows that pass a query's conditions fall on some of its expressions. `None` if the
    /// table has no rows, or if an expression fails on one, which the query may have kept from it
    /// by a join.
    pub fn count_in(
        &mut self,
        query: &Query,
        source: &FilteredScan,
        keys: &[Scalar],
    ) -> Result<Option<Spread>> {
        if self.held_rows(&source.scan.table) == 0 {
            return Ok(None);
        }
        unless_refused(self.count(source, query.program.columns.clone(), keys))
    }

    fn count(
        &mut self,
        source: &FilteredScan,
        mut columns: Columns,
        keys: &[Scalar],
    ) -> Result<Spread> {
        let ty = DataType::BigInt;
        let count = AggregateCall {
            function: AggregateFunction::Count,
            args: Vec::new(),
            distinct: false,
            ty,
        };
        let plan = Plan::Aggregate {
            input: Box::new(Plan::Scan(source.scan.clone()).filter(source.conditions.clone())),
            groups: keys
                .iter()
                .map(|key| (columns.add(None, "key".into(), key.ty), key.clone()))
                .collect(),
            calls: vec![(columns.add(None, "rows".into(), ty), count)],
        };
        let body = Body::Query(Rows { columns: plan.columns(), plan });
        let mut spread = Spread::default();
        let outcome = self.session.perform(".LINT", |dispatcher| {
            spread = Spread::of_groups(
                &dispatcher.run(Request { columns, shared: Vec::new(), body })?.batches,
            );
            Ok(Response::done(StatementKind::Select, spread.distinct))
        });
        outcome.into_result().map(|_| spread).map_err(Error::unplaced)
    }

    /// Whether a request succeeds on a copy of the system.
    pub fn can_run(&self, request: &str) -> Result<bool> {
        Ok(unless_refused(self.session.fork().execute(request).into_result())?.is_some())
    }

    /// The first of these fixes after which the query's plan is free of a fault.
    pub fn first_cure(
        &mut self,
        query: &Query,
        fixes: Vec<Fix>,
        mut has_fault: impl FnMut(&mut Self, &Query) -> Result<bool>,
    ) -> Result<Option<Fix>> {
        for fix in fixes {
            if let Some(planned) = unless_refused(query.planned_on(self.session.fork(), &fix.sql))?
                && !has_fault(self, &planned)?
            {
                return Ok(Some(fix));
            }
        }
        Ok(None)
    }
}
