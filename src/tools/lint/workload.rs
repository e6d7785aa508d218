//! A workload as plans, and the questions that the rules ask of one.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use amp::step::{Action, Destination, Input, JoinMethod, Source, TableRead};
use amp::{ExprKind, Field};
use parser::ast::{HintKind, SessionStatement, Statement, StatementKind};

use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::render::output::text::abridged;
use crate::sql::catalog::Table;
use crate::sql::optimize::Program;
use crate::sql::plan::{ColumnId, Equality, Plan, Scalar, Scan};
use crate::sql::settings::Settings;

/// How many computed columns deep an expression is traced. Each level can multiply its size.
const TRACED_LEVELS: usize = 3;
const LABEL_CHARACTERS: usize = 70;

/// One statement, with what it takes to plan it again.
pub struct Query {
    request: Arc<str>,
    /// Among the plans of its request.
    position: usize,
    database: String,
    /// With the request's `Set` hints applied.
    pub settings: Arc<Settings>,
    pub program: Program,
    pub scans: Vec<FilteredScan>,
}

/// A table as a statement reads it, with the conditions that concern it alone.
#[derive(Clone)]
pub struct FilteredScan {
    pub scan: Scan,
    pub conditions: Vec<Scalar>,
}

/// A column of a table, as a statement reads it.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub source: &'a FilteredScan,
    pub column: usize,
}

/// The statements that have a plan, and the errors of the requests that should have had one.
pub fn plan(mut session: Session, workload: &[&str]) -> Result<(Vec<Query>, Vec<Error>)> {
    let (mut queries, mut failures, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for request in workload {
        if !seen.insert(*request) {
            continue;
        }
        let planned = match parser::parse_request(request) {
            Ok(parsed)
                if !parsed.statements.is_empty()
                    && parsed.statements.iter().all(sets_up_session) =>
            {
                seen.clear();
                session.execute(request).into_result().map(|_| Vec::new())
            }
            _ => plan_request(&mut session, &Arc::from(*request)),
        };
        match planned {
            Ok(planned) => queries.extend(planned),
            Err(error) if error.is(Code::Cancelled) => return Err(error),
            Err(error) => failures.push(error),
        }
    }
    Ok((queries, failures))
}

fn sets_up_session(statement: &Statement) -> bool {
    use SessionStatement::{Database, Reset, Set};
    matches!(statement.kind, StatementKind::Session(Database(_) | Set { .. } | Reset(_)))
}

fn plan_request(session: &mut Session, request: &Arc<str>) -> Result<Vec<Query>> {
    let programs = session.plan(request)?;
    let mut settings = session.settings.clone();
    for hint in parser::parse_request(request)?.hints {
        if let HintKind::Set { name, value } = hint.kind {
            // The plan ignored a hint that cannot be followed, too.
            drop(settings.set(name.as_str(), &value));
        }
    }
    let settings = Arc::new(settings);
    let query = |(position, program): (usize, Program)| Query {
        request: Arc::clone(request),
        position,
        database: session.catalog().default_database().to_owned(),
        settings: Arc::clone(&settings),
        scans: filtered_scans(&program),
        program,
    };
    Ok(programs.into_iter().enumerate().map(query).collect())
}

fn filtered_scans(program: &Program) -> Vec<FilteredScan> {
    let (mut scans, mut filter) = (Vec::new(), &[][..]);
    // An operator's only input is the next to be visited.
    for node in program.logical.iter().flat_map(Plan::nodes) {
        if let Plan::Scan(scan) = node {
            scans.push(FilteredScan { scan: scan.clone(), conditions: filter.to_vec() });
        }
        filter = if let Plan::Filter { conditions, .. } = node { conditions } else { &[] };
    }
    scans
}

impl Query {
    /// The start of its text, in quotes.
    pub fn label(&self) -> String {
        let words: Vec<&str> = self.request.split_whitespace().take(LABEL_CHARACTERS).collect();
        format!("\"{}\"", abridged(words.join(" ").trim_end_matches(';'), LABEL_CHARACTERS))
    }

    /// Its plan on another system, after these requests.
    pub fn planned_on(&self, mut session: Session, requests: &[String]) -> Result<Self> {
        session.settings = Settings::clone(&self.settings);
        session.edit_catalog(|catalog| catalog.set_default_database(&self.database))?;
        for request in requests {
            drop(session.execute(request).into_result()?);
        }
        let planned = plan_request(&mut session, &self.request)?.into_iter().nth(self.position);
        planned.ok_or_else(|| Error::internal("a statement lost its plan"))
    }

    pub fn reads(&self, table: &Table) -> bool {
        self.scans.iter().any(|source| source.scan.table.id() == table.id())
    }

    pub fn touches(&self, table: &Table) -> bool {
        let mut targets = self.program.notes.iter().flat_map(|note| &note.target);
        self.reads(table) || targets.any(|target| target.id() == table.id())
    }

    pub fn operators(&self) -> impl Iterator<Item = &Plan> {
        self.program.logical.iter().flat_map(Plan::nodes)
    }

    /// Each equality of each join, both ways round.
    pub fn equalities(&self) -> impl Iterator<Item = Equality<'_>> {
        let conditions = self.operators().flat_map(|node| match node {
            Plan::Join(join) => &join.conditions[..],
            _ => &[],
        });
        conditions.flat_map(Equality::both_ways)
    }

    pub fn stored(&self, id: ColumnId) -> Option<Stored<'_>> {
        self.scans.iter().find_map(|source| {
            source.scan.columns.iter().find_map(|(own, field)| match field {
                Field::Column(column) if *own == id => Some(Stored { source, column: *column }),
                _ => None,
            })
        })
    }

    /// The column that an expression is, but for conversions.
    pub fn stored_under_casts(&self, mut expr: &Scalar) -> Option<Stored<'_>> {
        while let ExprKind::Cast { expr: inner, .. } = &expr.kind {
            expr = inner;
        }
        self.stored(*expr.as_column()?)
    }

    /// The expression with the definitions of computed columns in their places.
    pub fn traced(&self, expr: &Scalar) -> Scalar {
        let definition = |id: ColumnId| {
            self.operators().find_map(|node| match node {
                Plan::Project { columns, .. } => {
                    columns.iter().find(|(own, expr)| *own == id && expr.as_column() != Some(&id))
                }
                _ => None,
            })
        };
        (0..TRACED_LEVELS).fold(expr.clone(), |expr, _| {
            expr.substitute(|id, ty| {
                definition(*id).map_or(Scalar::column(*id, ty), |(_, expr)| expr.clone())
            })
        })
    }

    /// The expression as SQL.
    pub fn words(&self, expr: &Scalar) -> String {
        let name = |id: &ColumnId| {
            self.stored(*id).map_or_else(|| self.program.columns.label(*id), Stored::name)
        };
        expr.display_with(&name)
    }

    /// Every read of a table, lookups included.
    pub fn table_reads(&self) -> impl Iterator<Item = &TableRead> {
        self.program.steps.iter().flat_map(|step| {
            let inputs = step.action.inputs().filter_map(|input| match &input.source {
                Source::Table(read) => Some(read),
                _ => None,
            });
            inputs.chain(looked_up(&step.action))
        })
    }

    /// The scans whose rows flow into one input of a step, by way of steps whose action is
    /// `passed`.
    pub fn scans_behind(
        &self,
        step: usize,
        input: usize,
        passed: fn(&Action) -> bool,
    ) -> Vec<&FilteredScan> {
        let (mut scans, mut visited, mut open) = (Vec::new(), BTreeSet::new(), vec![(step, input)]);
        while let Some((step, input)) = open.pop() {
            let note = self.program.notes[step].inputs.get(input);
            if let Some((table, name)) = note.and_then(|note| note.table.as_ref()) {
                scans.extend(self.scans.iter().find(|source| {
                    source.scan.table.id() == table.id() && source.scan.names.contains(name)
                }));
            }
            let Some(input) = self.program.steps[step].action.inputs().nth(input) else { continue };
            for earlier in self.producers(step, input) {
                if passed(&self.program.steps[earlier].action) && visited.insert(earlier) {
                    open.extend(
                        (0..self.program.notes[earlier].inputs.len())
                            .rev()
                            .map(|input| (earlier, input)),
                    );
                }
            }
        }
        scans
    }

    /// The earlier steps that write what an input of a step reads.
    pub fn producers(&self, step: usize, input: &Input) -> Vec<usize> {
        let writes =
            |earlier: &usize| match (&input.source, &self.program.steps[*earlier].destination) {
                (Source::Spool(read), Destination::Spool(write)) => read.spool == write.spool,
                (Source::Stream(id), _) => id.0 == *earlier,
                _ => false,
            };
        (0..step).filter(writes).collect()
    }
}

fn looked_up(action: &Action) -> Option<&TableRead> {
    let Action::Join(join) = action else { return None };
    match &join.method {
        JoinMethod::Nested(lookup) | JoinMethod::Batched { lookup, .. } => Some(&lookup.read),
        _ => None,
    }
}

impl FilteredScan {
    /// What the statement calls the table.
    pub fn name(&self) -> &str {
        self.scan.names.first().unwrap_or(&self.scan.table.name)
    }
}

impl<'a> Stored<'a> {
    pub fn table(self) -> &'a Arc<Table> {
        &self.source.scan.table
    }

    pub fn ty(self) -> amp::DataType {
        self.table().columns[self.column].ty
    }

    /// As the statement would write it.
    pub fn name(self) -> String {
        crate::sql::catalog::qualified(self.source.name(), &self.table().columns[self.column].name)
    }
}

/// As in `orders and item`.
pub fn table_names(scans: &[&FilteredScan]) -> String {
    let names: Vec<&str> = scans.iter().map(|source| source.scan.table.name.as_str()).collect();
    if names.is_empty() { "computed rows".to_owned() } else { names.join(" and ") }
}
