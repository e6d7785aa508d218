//! What the reader must know in order to judge the advice.

use super::candidates::SummaryKind;
use super::design::{Alteration, Change, Design};
use super::judge::{Basis, Judge};
use super::study::Study;
use crate::error::Result;
use crate::render::output::text::{counted, duration, printable, size};
use crate::tools::sql_text::{collect_statistics, column_list};
use crate::tools::workload::{Kind, key_of};

/// A design beyond the budget is mentioned if it takes at most this share of the advised one's
/// time.
const MUCH_FASTER: f64 = 0.8;
/// A SET table is mentioned if a value of its primary index is in so many rows.
const MANY_ROWS: u64 = 100;

pub fn notes(study: &Study, design: &Design, judge: &mut Judge) -> Result<Vec<String>> {
    let mut notes = study.notes.clone();
    (0..study.tables.len()).for_each(|at| on_table(study, design, at, &mut notes));
    for (at, reason) in &judge.estimator.builder.irreplaceable {
        notes.push(format!(
            "No other layout of {} was tried, since a copy cannot take its place: {reason}",
            study.table_name(&study.tables[*at].table)
        ));
    }
    if study.is_estimate
        && study.requests.iter().any(|request| request.query.kind == Kind::Statistics)
    {
        notes.push(
            "The workload's statements on statistics were left out, since the tables hold no rows."
                .to_owned(),
        );
    }
    if study.requests.iter().any(|request| request.query.logon.is_some()) {
        notes.push(
            "A password of .LOGON is masked in the file that --emit-workload writes.".to_owned(),
        );
    }
    if study.summaries.iter().any(|summary| !study.can_price_upkeep(summary.tables[0])) {
        notes.push(
            "Join indexes that join or aggregate, and column partitioning, were not tried \
            on tables with neither rows nor writes. Add your loads to the workload to have them \
            weighed."
                .to_owned(),
        );
    }
    let advised_us = judge.rate(design, Basis::Estimate)?.map(|rating| rating.time_us(study));
    if let (Some((time_us, bytes)), Some(advised_us)) = (judge.best_over_budget, advised_us)
        && time_us < MUCH_FASTER * advised_us
    {
        notes.push(format!(
            "A design that adds ~{} is over the budget for space. It is estimated at ~{}, against \
             ~{}; --space allows it.",
            size(bytes as u64),
            duration(time_us),
            duration(advised_us)
        ));
    }
    Ok(notes)
}

fn on_table(study: &Study, design: &Design, at: usize, notes: &mut Vec<String>) {
    let tuned = &study.tables[at];
    let (table, name) = (&tuned.table, printable(&study.table_name(&tuned.table)).into_owned());
    if tuned.is_merged_into {
        notes.push(format!(
            "{name} keeps its primary index and partitioning, since a MERGE or an \
            upsert outside this run must name them."
        ));
    }
    if let Some(request) = tuned.created_by {
        let histogram = tuned.known.histogram(&tuned.primary());
        let most = histogram.map_or(0, |it| it.mode_rows.max(it.all_nulls));
        if table.layout.is_set && tuned.unique_keys().next().is_none() && most >= MANY_ROWS {
            notes.push(format!(
                "{name}, created on line {}, is a SET table, and one value of its primary index {} \
                 is in {}. Each of those is compared with all before it.",
                study.requests[request].query.line,
                column_list(table, &tuned.primary()),
                counted(most, "row")
            ));
        }
        return;
    }
    if tuned.starts_empty() && !study.is_written(at) {
        notes.push(format!(
            "{name} has neither rows nor statistics, so it counts as empty. Load it, or see .HELP \
             ASSUME."
        ));
    }
    if table.identity_column().is_some() {
        notes.push(format!(
            "{name} keeps its primary index and partitioning, since a copy would \
            number its identity column anew."
        ));
    }
    let has = |test: fn(&Alteration) -> bool| design.alterations(at).any(test);
    if has(|it| matches!(it, Alteration::Nusi(_))) && !study.is_written(at) {
        notes.push(format!(
            "The workload never writes to {name}, so only space counts against its new NUSI."
        ));
    }
    let is_summarized = study.summaries.iter().enumerate().any(|(position, summary)| {
        let is_new = summary.kind != SummaryKind::Dropped && summary.tables.contains(&at);
        is_new && design.changes().any(|change| *change == Change::Summary(position))
    });
    if is_summarized || has(|it| matches!(it, Alteration::JoinIndex { .. })) {
        let load = match study.is_written(at) {
            true => String::new(),
            false => format!(
                " The workload never writes to it, so the index is charged for a load of {:.0}% \
                 of its rows.",
                100.0 * super::estimate::LOAD_SHARE
            ),
        };
        notes.push(format!(
            "With a join index, {name} cannot be loaded by FastLoad or MultiLoad.{load}"
        ));
    }
    let compresses_text = study
        .compressions(design, at)
        .iter()
        .any(|it| table.columns[it.column].ty.is_text() && !it.values.is_empty());
    if compresses_text && (!tuned.holds_rows() || table.statistics.source.is_some()) {
        notes.push(format!(
            "COMPRESS matches letter case exactly, and statistics do not. Check \
            the spelling of the values listed for {name}."
        ));
    }
    on_statistics(study, design, at, &name, notes);
}

fn on_statistics(study: &Study, design: &Design, at: usize, name: &str, notes: &mut Vec<String>) {
    let (tuned, primary) = (&study.tables[at], design.primary(at, study));
    let table = &tuned.table;
    let is_guess = tuned.known.histogram(&primary).is_none() && !tuned.is_declared_unique(&primary);
    if tuned.is_assumed() && is_guess && !primary.is_empty() {
        notes.push(format!(
            "{name} has no statistics on {}, so its skew under that primary index is a guess.",
            column_list(table, &primary)
        ));
    }
    let tested = study.reads_of(at).flat_map(|(_, read)| read.equal.union(&read.ranged).copied());
    let made_up = key_of(tested.filter(|column| tuned.is_made_up(*column)));
    if !made_up.is_empty() {
        notes.push(format!(
            "{name} was generated with made-up values for {}, so conditions on them may find none \
             of the rows that they find in production. Import statistics with values before you \
             trust these figures.",
            column_list(table, &made_up)
        ));
    }
    let wanted = study.missing_statistics(at);
    if let Some(collect) =
        collect_statistics(table, &wanted).filter(|_| study.is_estimate && !tuned.starts_empty())
    {
        notes.push(match tuned.holds_rows() {
            true => format!("The estimates take this as done: {collect};"),
            false => format!(
                "The estimates would be surer with the real system's figures from: {collect};"
            ),
        });
    }
}
