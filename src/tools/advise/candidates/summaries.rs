//! Join indexes that hold a request's joins or its totals, ready made.
//!
//! Each is drawn from a part of a plan that only joins and filters tables, so it serves requests
//! that reach those tables through views too. It leaves the filters out and keeps their columns, so
//! that it serves other values as well.

use std::collections::BTreeSet;
use std::sync::Arc;

use amp::step::JoinKind;
use amp::{
    AggregateCall, AggregateFunction, ArithmeticOp, CompareOp, DataType, ExprKind, Function,
};
use parser::quote_identifier as quoted;

use super::keys::is_fit;
use crate::engine::session::Session;
use crate::sql::catalog::{Table, TableKind, qualified, same_name};
use crate::sql::plan::{Body, ColumnId, Plan, Request, Rows, Scalar};
use crate::tools::advise::design::{Change, Design};
use crate::tools::advise::redesign::{Reversible, stored_join_index};
use crate::tools::advise::study::{Studied, Study};
use crate::tools::sql_text::table_sql;
use crate::tools::workload::{Analysis, Stored};

const MAX_SUMMARIES: usize = 24;
const MAX_TABLES: usize = 4;
/// An aggregate is worth keeping if it has at most this share of its largest table's rows.
const MOST_GROUPS: f64 = 0.2;
const ROW_HEADER_BYTES: f64 = 14.0;
const TOTAL_BYTES: f64 = 8.0;

pub struct Summary {
    /// By position in the study, the largest first.
    pub tables: Vec<usize>,
    pub name: String,
    pub kind: SummaryKind,
    pub description: String,
    pub columns: Vec<String>,
    pub index: Reversible,
    /// If it is not built on rows. Negative for one that is dropped.
    estimated_bytes: f64,
    /// How many times as large it is in production.
    pub scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SummaryKind {
    Joined,
    Aggregate,
    /// One that is there already. To make this change is to drop it.
    Dropped,
}

impl Study<'_> {
    pub fn summary_bytes(&self, design: &Design, copy: &Session) -> Vec<(usize, f64)> {
        let bytes = |at: usize| {
            let summary = &self.summaries[at];
            let built = copy
                .catalog()
                .get(Some(&self.tables[summary.tables[0]].table.database), &summary.name);
            match built
                .and_then(|it| it.as_table())
                .filter(|it| copy.subtable_size(it.id(), None).rows > 0)
            {
                Some(table) => copy.table_bytes_per_amp(table).iter().sum::<u64>() as f64,
                None => summary.estimated_bytes,
            }
        };
        let chosen = design
            .changes()
            .filter_map(|change| if let Change::Summary(at) = change { Some(*at) } else { None });
        chosen.map(|at| (at, bytes(at))).collect()
    }
}

/// Those of the dearest requests come first.
pub fn propose(study: &Study) -> Vec<Summary> {
    let mut requests: Vec<_> = study.requests.iter().collect();
    let cost = |request: &&Studied| {
        let steps = request.outcome.programs().flat_map(|program| &program.notes);
        request.query.weight * steps.map(|note| note.estimate.cost.time_us).sum::<f64>()
    };
    requests.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
    let (mut summaries, mut seen): (Vec<Summary>, _) = (Vec::new(), BTreeSet::new());
    for planning in requests.into_iter().flat_map(|request| &request.plans) {
        let mut request = planning.request.clone();
        let mut pending: Vec<Plan> = request.rows_mut().map(|rows| rows.plan.clone()).collect();
        while let Some(plan) = pending.pop().filter(|_| summaries.len() < MAX_SUMMARIES) {
            let is_region = is_region(&plan);
            let found = match &plan {
                Plan::Aggregate { input, groups, calls } if self::is_region(input) => {
                    Region::new(study, &request, input).and_then(|it| it.totals(groups, calls))
                }
                _ if is_region => {
                    Region::new(study, &request, &plan).and_then(|it| it.joined(&plan))
                }
                _ => None,
            };
            if let Some(definition) =
                found.filter(|it| seen.insert((it.query.clone(), it.primary.clone())))
            {
                summaries.push(definition.named(study, &summaries));
            }
            pending.extend(plan.inputs().into_iter().filter(|_| !is_region).cloned());
        }
    }
    summaries.extend(drops(study));
    summaries
}

/// Of those that the workload's writes keep up.
fn drops(study: &Study) -> Vec<Summary> {
    let catalog = study.session.catalog();
    let dropped = |index: &Arc<Table>| {
        let ids: Vec<_> = index.join_index.as_ref()?.table_ids().collect();
        let tables: Vec<usize> = (0..study.tables.len())
            .filter(|at| ids.contains(&study.tables[*at].table.id()))
            .collect();
        let Reversible { create, drop, .. } = stored_join_index(catalog, index);
        tables.iter().any(|at| study.is_written(*at)).then(|| Summary {
            tables,
            name: index.name.clone(),
            kind: SummaryKind::Dropped,
            description: format!("drop the join index {}", index.name),
            columns: Vec::new(),
            index: Reversible::new(drop, create, "SELECT 1".to_owned()),
            estimated_bytes: -(study.session.table_bytes_per_amp(index).iter().sum::<u64>() as f64),
            scale: 1.0,
        })
    };
    catalog.tables().filter_map(dropped).collect()
}

fn is_region(plan: &Plan) -> bool {
    plan.nodes().all(|node| match node {
        Plan::Join(join) => join.kind == JoinKind::Inner,
        _ => matches!(node, Plan::Scan(_) | Plan::Filter { .. } | Plan::Project { .. }),
    })
}

/// A column, by its table's position in the study and its own in the table.
type Column = (usize, usize);

/// Tables that inner joins connect.
struct Region<'a> {
    study: &'a Study<'a>,
    analysis: Analysis,
    tables: Vec<usize>,
    equalities: BTreeSet<[Column; 2]>,
    /// The columns of all other conditions.
    tested: BTreeSet<Column>,
}

struct Definition {
    tables: Vec<usize>,
    query: String,
    primary: Vec<String>,
    description: String,
    is_aggregate: bool,
    /// Here, and in production.
    rows: [f64; 2],
    row_bytes: f64,
}

impl<'a> Region<'a> {
    fn new(study: &'a Study, request: &Request, plan: &Plan) -> Option<Self> {
        let body = Body::Query(Rows { plan: plan.clone(), columns: Vec::new() });
        let analysis = Analysis::of(&Request { body, ..request.clone() });
        let mut region = Self {
            study,
            analysis,
            tables: Vec::new(),
            equalities: BTreeSet::new(),
            tested: BTreeSet::new(),
        };
        let scans = plan
            .nodes()
            .filter_map(|node| if let Plan::Scan(scan) = node { Some(scan) } else { None });
        for scan in scans {
            let at = study.tables.iter().position(|tuned| tuned.table.id() == scan.table.id())?;
            let is_lasting =
                study.tables[at].created_by.is_none() && scan.table.kind == TableKind::Permanent;
            let is_new = region
                .tables
                .iter()
                .all(|other| !same_name(&study.tables[*other].table.name, &scan.table.name));
            region.tables.push((is_lasting && is_new).then_some(at)?);
        }
        region.tables.sort_unstable();
        for node in plan.nodes() {
            match node {
                Plan::Filter { conditions, .. } => region.add(conditions)?,
                Plan::Join(join) => region.add(&join.conditions)?,
                _ => {}
            }
        }
        let is_joined =
            |table: &usize| region.equalities.iter().flatten().any(|(at, _)| at == table);
        let is_whole = region.tables.len() == 1 || region.tables.iter().all(is_joined);
        (is_whole && region.tables.len() <= MAX_TABLES).then_some(region)
    }

    fn add(&mut self, conditions: &[Scalar]) -> Option<()> {
        for condition in conditions.iter().map(|it| self.analysis.traced(it)).collect::<Vec<_>>() {
            if let ExprKind::Compare { op: CompareOp::Eq, left, right } = &condition.kind
                && let [Some(a), Some(b)] =
                    [left, right].map(|side| self.place(self.analysis.stored_under_casts(side)?))
                && a.0 != b.0
            {
                self.equalities.insert([a.min(b), a.max(b)]);
            } else {
                self.tested.extend(self.columns_of(&condition)?);
            }
        }
        Some(())
    }

    fn place(&self, stored: Stored) -> Option<Column> {
        let at =
            self.study.tables.iter().position(|tuned| tuned.table.id() == stored.table().id())?;
        let table = &self.study.tables[at];
        (table.can_index(&[stored.column]) && table.table.identity_column() != Some(stored.column))
            .then_some((at, stored.column))
    }

    fn columns_of(&self, expr: &Scalar) -> Option<Vec<Column>> {
        self.analysis
            .traced(expr)
            .columns()
            .map(|id| self.place(self.analysis.stored(*id)?))
            .collect()
    }

    fn declared(&self, (at, column): Column) -> &'a crate::sql::catalog::Column {
        &self.study.tables[at].table.columns[column]
    }

    fn sql(&self, column: Column) -> String {
        format!(
            "{}.{}",
            quoted(&self.study.tables[column.0].table.name),
            quoted(&self.declared(column).name)
        )
    }

    /// Its name in the index, which has its table's if another column has the same.
    fn name(&self, column: Column, all: &BTreeSet<Column>) -> String {
        let name = &self.declared(column).name;
        match all
            .iter()
            .any(|other| *other < column && same_name(&self.declared(*other).name, name))
        {
            true => format!("{}_{name}", self.study.tables[column.0].table.name),
            false => name.to_string(),
        }
    }

    fn query(&self, columns: &BTreeSet<Column>, totals: &[String]) -> String {
        let item = |column: &Column| match self.name(*column, columns) {
            name if *name == *self.declared(*column).name => self.sql(*column),
            name => format!("{} AS {}", self.sql(*column), quoted(&name)),
        };
        let items: Vec<String> = columns.iter().map(item).chain(totals.iter().cloned()).collect();
        let tables: Vec<String> =
            self.tables.iter().map(|at| table_sql(&self.study.tables[*at].table)).collect();
        let mut query = format!("SELECT {}\nFROM {}", items.join(", "), tables.join(", "));
        for (number, [a, b]) in self.equalities.iter().enumerate() {
            query += &format!(
                "\n{} {} = {}",
                if number == 0 { "WHERE" } else { "  AND" },
                self.sql(*a),
                self.sql(*b)
            );
        }
        query
    }

    /// Of the largest table, here and in production.
    fn rows(&self) -> [f64; 2] {
        let largest = |scaled: bool| {
            let tables = self.tables.iter().map(|at| &self.study.tables[*at]);
            tables
                .map(|it| it.rows() as f64 * if scaled { it.scale() } else { 1.0 })
                .fold(0.0, f64::max)
        };
        [false, true].map(largest)
    }

    fn row_bytes(&self, columns: &BTreeSet<Column>) -> f64 {
        let bytes = |(at, column): &Column| {
            let tuned = &self.study.tables[*at];
            crate::sql::optimize::Widths::new(&tuned.table, &tuned.known, Some(tuned.row_bytes()))
                .uncompressed_bytes(*column)
        };
        ROW_HEADER_BYTES + columns.iter().map(bytes).sum::<f64>()
    }

    /// The columns that the request gives one value.
    fn is_sought(&self, (at, column): Column) -> bool {
        let mut reads = self.analysis.scans.iter().zip(&self.analysis.usages);
        reads.any(|(read, usage)| {
            read.scan.table.id() == self.study.tables[at].table.id()
                && usage.equal.contains(&column)
        })
    }

    /// The join, hashed on a column that the request seeks, or else as its largest table is.
    fn joined(&self, plan: &Plan) -> Option<Definition> {
        let mut columns = self.tested.clone();
        let joins: Vec<Column> = self.equalities.iter().flatten().copied().collect();
        for id in plan.columns() {
            columns.extend(self.columns_of(&Scalar::column(id, DataType::Null))?);
        }
        let is_fit = |column: &&Column| is_fit(self.study, column.0, &vec![column.1]);
        let sought = columns.iter().filter(is_fit).find(|column| self.is_sought(**column));
        let first = self.study.tables[self.tables[0]]
            .primary()
            .into_iter()
            .map(|column| (self.tables[0], column));
        let key = match sought {
            Some(column) => vec![*column],
            None if first.len() > 0
                && super::keys::spreads(
                    self.study,
                    self.tables[0],
                    &self.study.tables[self.tables[0]].primary(),
                ) =>
            {
                first.collect()
            }
            None => vec![*joins.iter().find(is_fit)?],
        };
        columns.extend(&key);
        let primary: Vec<String> = key.iter().map(|column| self.name(*column, &columns)).collect();
        let partners: Vec<&str> =
            self.tables[1..].iter().map(|at| self.study.tables[*at].table.name.as_str()).collect();
        (!partners.is_empty()).then(|| Definition {
            tables: self.tables.clone(),
            query: self.query(&columns, &[]),
            description: format!(
                "join index with {}, by ({})",
                partners.join(", "),
                primary.join(", ")
            ),
            primary,
            is_aggregate: false,
            rows: self.rows(),
            row_bytes: self.row_bytes(&columns),
        })
    }

    /// Hashed on all its grouping columns, so that each row has a hash of its own.
    fn totals(
        &self,
        groups: &[(ColumnId, Scalar)],
        calls: &[(ColumnId, AggregateCall<ColumnId>)],
    ) -> Option<Definition> {
        let mut columns = self.tested.clone();
        for (_, group) in groups {
            columns.extend(self.columns_of(group)?);
        }
        let mut totals = BTreeSet::new();
        for (_, call) in calls {
            let Some(argument) = call.args.first().map(|it| self.analysis.traced(it)) else {
                continue;
            };
            let functions: &[&str] = match call.function {
                _ if call.distinct => return None,
                AggregateFunction::Count => &["COUNT"],
                AggregateFunction::Sum => &["SUM"],
                AggregateFunction::Avg => &["SUM", "COUNT"],
                AggregateFunction::Min => &["MIN"],
                AggregateFunction::Max => &["MAX"],
                _ => return None,
            };
            // Sums of FLOAT that are kept up to date drift from those that are added afresh.
            let value = self.arithmetic(&argument).filter(|_| argument.ty != DataType::Float)?;
            totals.extend(functions.iter().map(|function| format!("{function}({value})")));
        }
        let named =
            totals.iter().zip(1..).map(|(total, number)| format!("{total} AS total_{number}"));
        let totals: Vec<String> = named.chain(["COUNT(*) AS row_count".to_owned()]).collect();
        let distinct = |(at, column): &Column| {
            Some(self.study.tables[*at].histogram(&[*column])?.distinct.max(1) as f64)
        };
        let groups: f64 = columns.iter().map(distinct).product::<Option<f64>>()?;
        let keys: Vec<String> = columns.iter().map(|column| self.sql(*column)).collect();
        let names: Vec<String> =
            columns.iter().map(|column| self.name(*column, &columns)).collect();
        (!columns.is_empty() && groups <= MOST_GROUPS * self.rows()[1]).then(|| Definition {
            tables: self.tables.clone(),
            query: format!("{}\nGROUP BY {}", self.query(&columns, &totals), keys.join(", ")),
            description: format!("aggregate join index by ({})", names.join(", ")),
            primary: names,
            is_aggregate: true,
            rows: self.rows().map(|rows| rows.min(groups)),
            row_bytes: self.row_bytes(&columns) + TOTAL_BYTES * totals.len() as f64,
        })
    }

    /// Columns and numbers, added, subtracted and multiplied. The binder puts back the conversions.
    fn arithmetic(&self, expr: &Scalar) -> Option<String> {
        match &expr.kind {
            ExprKind::Column(id) => Some(self.sql(self.place(self.analysis.stored(*id)?)?)),
            ExprKind::Constant(value) if expr.ty.is_numeric() => Some(value.to_sql(expr.ty)),
            ExprKind::Cast { expr, .. } => self.arithmetic(expr),
            ExprKind::Call { function: Function::Arithmetic(op), args } => {
                let sign = match op {
                    ArithmeticOp::Add => " + ",
                    ArithmeticOp::Subtract => " - ",
                    ArithmeticOp::Multiply => " * ",
                    _ => return None,
                };
                let operands =
                    args.iter().map(|it| self.arithmetic(it)).collect::<Option<Vec<_>>>()?;
                Some(format!("({})", operands.join(sign)))
            }
            _ => None,
        }
    }
}

impl Definition {
    fn named(self, study: &Study, earlier: &[Summary]) -> Summary {
        let table = &study.tables[self.tables[0]].table;
        let stem =
            format!("{}_{}", table.name, if self.is_aggregate { "totals" } else { "joined" });
        let name = study.free_name(&table.database, &format!("{stem}_{}", earlier.len() + 1));
        let full_name = qualified(&table.database, &name);
        let key: Vec<_> = self.primary.iter().map(|name| quoted(name)).collect();
        let copies = if table.layout.fallback { 2.0 } else { 1.0 };
        Summary {
            index: Reversible {
                create: format!(
                    "CREATE JOIN INDEX {full_name} AS\n{}\nPRIMARY INDEX ({})",
                    self.query,
                    key.join(", ")
                ),
                drop: format!("DROP JOIN INDEX {full_name}"),
                like: self.query,
                after: Vec::new(),
            },
            tables: self.tables,
            name,
            kind: if self.is_aggregate { SummaryKind::Aggregate } else { SummaryKind::Joined },
            description: self.description,
            columns: self.primary,
            estimated_bytes: copies * self.rows[0] * self.row_bytes,
            scale: self.rows[1] / self.rows[0].max(1.0),
        }
    }
}
