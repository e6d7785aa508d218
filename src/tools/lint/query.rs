//! A statement of the workload with its steps, and the questions that the rules ask of those.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use amp::TableId;
use amp::step::{Action, Destination, Input, Join, JoinMethod, Source, TableRead};
use parser::ast::{SessionStatement, Statement, StatementKind};

use crate::engine::outcome::{Planning, RoutinePlace};
use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::render::output::text::abridged;
use crate::sql::optimize::{Program, StepNote};
use crate::sql::plan::{self, ColumnId, Plan, Scalar};
use crate::sql::settings::Settings;
use crate::tools::workload::{Analysis, FilteredScan, Stored};

const LABEL_CHARACTERS: usize = 70;

/// A request of the workload.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub sql: &'a str,
    /// Where it starts in its script.
    pub line: Option<usize>,
    /// How often it runs.
    pub weight: f64,
}

impl<'a> Request<'a> {
    pub fn once(sql: &'a str, line: Option<usize>) -> Self {
        Self { sql, line, weight: 1.0 }
    }
}

/// One statement, with what it takes to plan it again.
pub struct Query {
    request: Arc<str>,
    /// Among the plans of its request.
    position: usize,
    pub line: Option<usize>,
    /// Present if the request is a CALL.
    pub place: Option<RoutinePlace>,
    weight: f64,
    database: String,
    /// With the request's `Set` hints applied.
    pub settings: Settings,
    /// What the optimizer was given, shared plans first.
    plans: Vec<Plan>,
    /// Before it was rewritten.
    pub bound: plan::Request,
    pub program: Program,
    pub analysis: Analysis,
}

/// A step that joins two inputs.
pub struct JoinStep<'a> {
    pub position: usize,
    pub join: &'a Join,
    pub note: &'a StepNote,
    /// The estimated rows of each input.
    pub rows: [f64; 2],
}

impl JoinStep<'_> {
    /// How many pairs it compares, if it is a product join with no equality to hash.
    pub fn product_pairs(&self) -> Option<f64> {
        let is_product = matches!(self.join.method, JoinMethod::Product { .. });
        (is_product && self.join.pairing.keys.is_empty())
            .then(|| self.rows[0].round() * self.rows[1].round())
    }
}

/// The statements that have a plan, and the errors of the requests that should have had one.
pub fn plan(mut session: Session, workload: &[Request]) -> Result<(Vec<Query>, Vec<Error>)> {
    let (mut queries, mut failures) = (Vec::<Query>::new(), Vec::new());
    // Where the statements of each request stand among the queries.
    let mut seen: HashMap<&str, Range<usize>> = HashMap::new();
    for &Request { sql: request, line, weight } in workload {
        if let Some(earlier) = seen.get(request) {
            queries[earlier.clone()].iter_mut().for_each(|query| query.weight += weight);
            continue;
        }
        let first = queries.len();
        let planned = match parser::parse_request(request) {
            Ok(parsed)
                if !parsed.statements.is_empty()
                    && parsed.statements.iter().all(sets_up_session) =>
            {
                seen.clear();
                session.execute(request).into_result().map(|_| Vec::new())
            }
            _ => plan_request(&mut session, &Arc::from(request)),
        };
        match planned {
            Ok(planned) => {
                queries.extend(planned.into_iter().map(|query| Query { line, weight, ..query }))
            }
            Err(error) if error.is(Code::Cancelled) => return Err(error),
            Err(error) => failures.push(error),
        }
        seen.insert(request, first..queries.len());
    }
    Ok((queries, failures))
}

fn sets_up_session(statement: &Statement) -> bool {
    use SessionStatement::{Database, Reset, Set};
    matches!(statement.kind, StatementKind::Session(Database(_) | Set { .. } | Reset(_)))
}

fn plan_request(session: &mut Session, request: &Arc<str>) -> Result<Vec<Query>> {
    let planned = session.plan(request)?;
    let query = |(position, (mut planning, program)): (usize, (Planning, Program))| Query {
        request: Arc::clone(request),
        position,
        line: None,
        place: planning.place,
        weight: 1.0,
        bound: Arc::unwrap_or_clone(planning.bound),
        database: session.catalog().default_database().to_owned(),
        analysis: Analysis::of(&planning.request),
        plans: planning.request.rows_mut().map(|rows| rows.plan.take()).collect(),
        settings: planning.settings,
        program,
    };
    Ok(planned.into_iter().enumerate().map(query).collect())
}

impl Query {
    /// The start of its text, in quotes.
    pub fn label(&self) -> String {
        let place = self.place.as_ref();
        let text = place.map_or(&*self.request, |place| place.span.text(&place.routine.source));
        let words: Vec<&str> = text.split_whitespace().take(LABEL_CHARACTERS).collect();
        let start = abridged(words.join(" ").trim_end_matches(';'), LABEL_CHARACTERS);
        place.map_or_else(|| format!("\"{start}\""), |place| format!("\"{start}\" ({place})"))
    }

    /// Its plan on another system, after these requests.
    pub fn planned_on(&self, mut session: Session, requests: &[String]) -> Result<Self> {
        session.edit_catalog(|catalog| catalog.set_default_database(&self.database))?;
        session.settings = self.settings.clone();
        for request in requests {
            drop(session.execute(request).into_result()?);
        }
        let planned = plan_request(&mut session, &self.request)?.into_iter().nth(self.position);
        planned.ok_or_else(|| Error::internal("a statement lost its plan"))
    }

    /// The estimated time of some of its steps, over all its runs.
    pub fn cost_of(&self, includes: impl Fn(usize, &StepNote) -> bool) -> f64 {
        let notes = self.program.notes.iter().enumerate();
        let included = notes.filter(|(step, note)| includes(*step, note));
        self.weight * included.fold(0.0, |sum, (_, note)| sum + note.estimate.cost.time_us)
    }

    /// Of a step, and of those that read what it writes.
    pub fn cost_around(&self, step: usize) -> f64 {
        self.cost_of(|other, _| other == step || self.reads_from(other, step))
    }

    /// Of the steps that read or write one of these tables.
    pub fn cost_on(&self, tables: &[TableId]) -> f64 {
        self.cost_of(|_, note| {
            let read = note.inputs.iter().filter_map(|input| Some(&input.table.as_ref()?.0));
            read.chain(&note.target).any(|table| tables.contains(&table.id()))
        })
    }

    pub fn reads_from(&self, reader: usize, writer: usize) -> bool {
        let mut inputs = self.program.steps[reader].action.inputs();
        reader > writer && inputs.any(|input| self.producers(reader, input).contains(&writer))
    }

    pub fn joins(&self) -> impl Iterator<Item = JoinStep<'_>> {
        let steps = self.program.steps.iter().zip(&self.program.notes).enumerate();
        steps.filter_map(|(position, (step, note))| match (&step.action, &note.inputs[..]) {
            (Action::Join(join), [left, right]) => {
                Some(JoinStep { position, join, note, rows: [left.rows, right.rows] })
            }
            _ => None,
        })
    }

    pub fn operators(&self) -> impl Iterator<Item = &Plan> {
        self.plans.iter().flat_map(Plan::nodes)
    }

    /// The expression as SQL.
    pub fn words(&self, expr: &Scalar) -> String {
        let name = |id: &ColumnId| {
            self.analysis.stored(*id).map_or_else(|| self.program.columns.label(*id), Stored::name)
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
                scans.extend(self.analysis.scans.iter().find(|source| {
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
        JoinMethod::Nested(lookup)
        | JoinMethod::RowId { lookup, .. }
        | JoinMethod::Batched { lookup, .. } => Some(&lookup.read),
        _ => None,
    }
}

/// As in `orders and item`.
pub fn table_names(scans: &[&FilteredScan]) -> String {
    let names: Vec<&str> = scans.iter().map(|source| source.scan.table.name.as_str()).collect();
    if names.is_empty() { "computed rows".to_owned() } else { names.join(" and ") }
}
