//! What the advisor found, as plain data: the changes, what each is worth, and the figures before
//! and after.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::candidates::uniqueness;
use super::design::{Alteration, Aspect, Change, Design};
use super::key::{Key, collect_statistics, key_of, list};
use super::proof::{Answer, prove};
use super::rating::{Figures, Judge, Rating};
use super::study::Study;
use super::{LEAST_GAIN, Progress};
use crate::engine::outcome::{Cell, Column, Response, StatementKind};
use crate::error::{Error, Result};
use crate::render::output::text::printable;
use crate::sql::catalog::Table;
use crate::tools::lint::{self, Finding};
use crate::tools::workload::Kind;

/// A request is worse if it takes this much longer.
const WORSE: f64 = 1.02;
/// So many questions are measured, at most.
const MAX_QUESTIONS: usize = 5;

#[derive(Debug, Serialize)]
pub struct Advice {
    /// Every figure is the optimizer's estimate, and nothing was run.
    pub estimated: bool,
    pub amps: usize,
    pub designs_estimated: usize,
    pub designs_measured: usize,
    pub changes: Vec<Advised>,
    /// Changes the tables to the advised design. With no change, it holds only a comment.
    pub script: String,
    /// What running it took.
    pub script_us: Option<f64>,
    pub before: Figures,
    pub after: Figures,
    pub queries: Vec<Compared>,
    pub tables: Vec<Stored>,
    pub questions: Vec<Question>,
    /// About the tables as they stand.
    #[serde(serialize_with = "as_objects")]
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

/// With the fields that `.LINT` gives them.
fn as_objects<S: serde::Serializer>(
    findings: &[Finding],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let listed = Response::listing(StatementKind::Select, lint::listing(findings));
    let object = |row: Vec<Cell>| {
        listed.columns().iter().map(Column::name).zip(row).collect::<BTreeMap<_, _>>()
    };
    serializer.collect_seq(listed.rows().map(object))
}

/// A change, set against the advised design without it. Times are weighted.
#[derive(Debug, Serialize)]
pub struct Advised {
    pub table: String,
    pub kind: &'static str,
    pub columns: Vec<String>,
    pub description: String,
    /// `None` if the workload cannot run without it.
    pub reads_saved_us: Option<f64>,
    pub writes_added_us: Option<f64>,
    pub bytes_added: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Compared {
    pub name: String,
    pub sql: String,
    pub weight: f64,
    pub before: Figures,
    pub after: Figures,
    pub worse: bool,
    pub answer: Answer,
}

#[derive(Debug, Serialize)]
pub struct Stored {
    pub name: String,
    pub bytes_before: f64,
    pub bytes_after: f64,
    pub skew_before: f64,
    pub skew_after: f64,
}

/// Are these columns always unique? Nothing but the present values says so.
#[derive(Debug, Serialize)]
pub struct Question {
    pub table: String,
    pub columns: Vec<String>,
    /// The index that would say so.
    pub index: String,
    /// Beyond the advised design.
    pub saved_us: f64,
    /// To run after the advised script.
    pub sql: String,
}

impl Advice {
    pub(super) fn new(
        study: &Study,
        design: &Design,
        judge: &mut dyn Judge,
        in_transaction: bool,
        progress: Progress,
    ) -> Result<Self> {
        let mut rate = |design: &Design| {
            judge.rate(design)?.ok_or_else(|| Error::internal("a chosen design has no rating"))
        };
        let (before, found) = (rate(&Design::default())?, rate(design)?);
        let script = script(study, design, in_transaction);
        let proof = (!study.is_estimate && !design.is_empty())
            .then(|| prove(study, &script, progress))
            .transpose()?;
        let after = proof.as_ref().map_or(&found, |proof| &proof.rating);

        let compared = study.requests.iter().enumerate().map(|(at, request)| {
            let (before, after, query) = (before.requests[at], after.requests[at], &request.query);
            Compared {
                name: query.name.clone(),
                sql: query.sql.clone(),
                weight: query.weight,
                worse: before.failure.is_none() && after.simulated_us > WORSE * before.simulated_us,
                answer: proof.as_ref().map_or(Answer::NotCompared, |proof| proof.answers[at]),
                before,
                after,
            }
        });
        let stored = (0..study.tables.len()).map(|at| Stored {
            name: table_name(study, &study.tables[at].table),
            bytes_before: before.tables[at].bytes,
            bytes_after: after.tables[at].bytes,
            skew_before: before.tables[at].skew(),
            skew_after: after.tables[at].skew(),
        });
        let advised = |change| {
            Ok(advised(study, design, change, &found, judge.rate(&design.without(change))?))
        };
        Ok(Self {
            estimated: study.is_estimate,
            amps: study.session.system.amps(),
            designs_estimated: 0,
            designs_measured: 0,
            changes: design.changes().map(advised).collect::<Result<_>>()?,
            script,
            script_us: proof.as_ref().map(|proof| proof.script_us),
            before: before.total(study),
            after: after.total(study),
            queries: compared.collect(),
            tables: stored.collect(),
            questions: Vec::new(),
            findings: Vec::new(),
            notes: notes(study, design),
        })
    }

    /// Adds a question for each key whose uniqueness would pay, were it declared.
    pub(super) fn ask(
        &mut self,
        study: &Study,
        design: &Design,
        aspects: &[Aspect],
        estimator: &mut dyn Judge,
        measurer: &mut dyn Judge,
    ) -> Result<()> {
        let (present_score, mut hopes) = (estimator.score(study, design)?, Vec::new());
        for ways in uniqueness(study, design, aspects) {
            let mut scored = Vec::new();
            for changes in ways {
                scored.push((
                    estimator.score(study, &design.with(&changes, &study.tables))?,
                    changes,
                ));
            }
            hopes.extend(
                scored
                    .into_iter()
                    .filter(|(score, _)| *score < present_score)
                    .min_by(|a, b| a.0.total_cmp(&b.0)),
            );
        }
        hopes.sort_by(|a, b| a.0.total_cmp(&b.0));

        let judge: &mut dyn Judge = if study.is_estimate { estimator } else { measurer };
        for (_, changes) in hopes.into_iter().take(MAX_QUESTIONS) {
            let declared = design.with(&changes, &study.tables);
            let (Some(without), Some(with)) = (judge.rate(design)?, judge.rate(&declared)?) else {
                continue;
            };
            let (unique, saved_us) = (&changes[0], without.time_us(study) - with.time_us(study));
            if saved_us > LEAST_GAIN * without.time_us(study) {
                let table = &study.tables[unique.table].table;
                self.questions.push(Question {
                    table: table_name(study, table),
                    columns: column_names(table, &unique.alteration),
                    index: study.describe(&declared, unique),
                    saved_us,
                    sql: terminated(study.declaration(&declared, unique.table)),
                });
            }
        }
        Ok(())
    }
}

fn advised(
    study: &Study,
    design: &Design,
    change: &Change,
    with: &Rating,
    without: Option<Rating>,
) -> Advised {
    let without =
        without.filter(|rating| rating.requests.iter().all(|figures| figures.failure.is_none()));
    let added_us = |without: &Rating, of_reads: bool| -> f64 {
        let requests = study
            .requests
            .iter()
            .enumerate()
            .filter(|(_, request)| request.demands.written.is_empty() == of_reads);
        let added = requests.map(|(at, request)| {
            request.query.weight
                * (with.requests[at].simulated_us - without.requests[at].simulated_us)
        });
        added.fold(0.0, |sum, added| sum + added)
    };
    let table = &study.tables[change.table].table;
    Advised {
        table: table_name(study, table),
        kind: match change.alteration {
            Alteration::DropIndex(_) => "drop_index",
            Alteration::Primary(_) => "primary_index",
            Alteration::Partition(_) => "partitioning",
            Alteration::Unique(_) => "unique_index",
            Alteration::Nusi(_) => "nusi",
            Alteration::JoinIndex { .. } => "join_index",
            Alteration::Collect(_) => "statistics",
        },
        columns: column_names(table, &change.alteration),
        description: study.describe(design, change),
        reads_saved_us: without.as_ref().map(|without| 0.0 - added_us(without, true)),
        writes_added_us: without.as_ref().map(|without| added_us(without, false)),
        bytes_added: without.as_ref().map(|without| with.bytes() - without.bytes()),
    }
}

fn column_names(table: &Table, alteration: &Alteration) -> Vec<String> {
    use Alteration::*;
    let key = match alteration {
        Primary(key) | Unique(key) | Nusi(key) | JoinIndex { key, .. } | Collect(key) => {
            key.clone()
        }
        Partition(partitioning) => partitioning.iter().map(|level| level.column).collect(),
        DropIndex(position) => table.layout.indexes[*position].key.hash_columns.clone(),
    };
    key.into_iter().map(|column| table.columns[column].name.to_string()).collect()
}

fn table_name(study: &Study, table: &Table) -> String {
    if table.database == study.session.catalog().default_database() {
        table.name.clone()
    } else {
        table.qualified_name()
    }
}

fn terminated(statements: Vec<String>) -> String {
    statements.into_iter().map(|statement| statement + ";\n").collect()
}

fn script(study: &Study, design: &Design, in_transaction: bool) -> String {
    if design.is_empty() {
        return "-- ampsim advises no change.\n".to_owned();
    }
    let basis = if study.is_estimate { "from estimates" } else { "as measured" };
    let commit = (in_transaction && study.is_ansi()).then(|| "COMMIT".to_owned());
    let statements = terminated(commit.into_iter().chain(study.statements(design)).collect());
    format!(
        "-- The design that ampsim advises, {basis}. Run it after the set-up; the tables keep \
         their rows.\n{statements}"
    )
}

/// What the reader must know in order to judge the advice.
fn notes(study: &Study, design: &Design) -> Vec<String> {
    let mut notes = study.notes.clone();
    let missing: Vec<_> = study.missing_statistics().collect();
    for (at, tuned) in study.tables.iter().enumerate() {
        let (table, name) =
            (&tuned.table, printable(&table_name(study, &tuned.table)).into_owned());
        let is_written = study.requests.iter().any(|request| request.demands.written.contains(&at));
        if !tuned.holds_rows() && !tuned.is_assumed() && !is_written {
            notes.push(format!(
                "{name} has neither rows nor statistics, so it counts as empty. Load it, or see \
                 .HELP ASSUME."
            ));
        }
        let adds_index = design.alterations(at).any(|alteration| {
            matches!(alteration, Alteration::Nusi(_) | Alteration::JoinIndex { .. })
        });
        if adds_index && !is_written {
            notes.push(format!(
                "The workload never writes to {name}, so only space counts against its new indexes."
            ));
        }
        let primary = design.primary(at, &study.tables);
        let is_guess =
            tuned.known.histogram(&primary).is_none() && !tuned.is_declared_unique(&primary);
        if tuned.is_assumed() && is_guess && !primary.is_empty() {
            notes.push(format!(
                "{name} has no statistics on {}, so its skew under that primary index is a guess.",
                list(table, &primary)
            ));
        }
        let tested =
            study.reads_of(at).flat_map(|(_, read)| read.equal.union(&read.ranged).copied());
        let made_up = key_of(tested.filter(|column| tuned.is_made_up(*column)));
        if !made_up.is_empty() {
            notes.push(format!(
                "{name} was generated with made-up values for {}, so conditions on them may find \
                 none of the rows \
                 that they find in production. Import statistics with values before you trust \
                 these figures.",
                list(table, &made_up)
            ));
        }
        let of_table = missing.iter().filter(|missing| missing.table.id() == table.id());
        let wanted: BTreeSet<Key> =
            of_table.map(|missing| key_of(missing.columns.iter().copied())).collect();
        if let Some(collect) = collect_statistics(table, &wanted).filter(|_| study.is_estimate) {
            notes.push(if tuned.holds_rows() {
                format!("The estimates take this as done: {collect};")
            } else {
                format!(
                    "The estimates would be surer with the real system's figures from: {collect};"
                )
            });
        }
    }
    let others = study.requests.iter().filter(|request| request.query.kind == Kind::Statistics);
    if study.is_estimate && others.count() > 0 {
        notes.push(
            "The workload's statements on statistics were left out, since the tables hold no rows."
                .to_owned(),
        );
    }
    notes
}
