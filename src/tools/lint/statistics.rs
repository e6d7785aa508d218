//! Statistics that a choice of plan needed and did not have, and those that the table has outgrown.

use std::sync::Arc;

use amp::step::Source;
use parser::quote_identifier;

use super::finding::{Finding, Fix, Kind};
use super::linter::{LEAST_ROWS, Linter};
use super::names;
use super::query::Query;
use super::spread::Spread;
use crate::error::Result;
use crate::render::output::text::{counted, grouped};
use crate::sql::catalog::Table;
use crate::sql::plan::Plan;
use crate::tools::sql_text::{column_list, table_sql};

/// A value with over so many times the average rows makes an estimate from the average wrong.
const UNEVEN: u64 = 3;

pub fn check(linter: &mut Linter, table: &Arc<Table>, readers: &[&Query]) -> Result<()> {
    check_stale(linter, table);
    if linter.rows(table) < LEAST_ROWS {
        return Ok(());
    }
    let (mut wanted, mut askers): (Vec<Vec<usize>>, Vec<&Query>) = Default::default();
    for query in readers.iter().filter(|query| has_choices(query, table)) {
        let mut missing = Vec::new();
        for lacked in &query.program.missing_statistics {
            if lacked.table.id() == table.id()
                && !lacked.stale
                && !is_known(linter, table, &lacked.columns)?
            {
                missing.push(lacked.columns.clone());
            }
        }
        askers.extend((!missing.is_empty()).then_some(*query));
        wanted.extend(missing);
    }
    wanted.sort();
    wanted.dedup();
    let Some(first) = askers.first() else { return Ok(()) };

    let mut facts = Vec::new();
    for columns in &wanted {
        let name = column_list(table, columns);
        facts.push(match linter.spread(table, columns)? {
            Some(spread) => format!(
                "{name}, which has {}, with up to {} each",
                counted(spread.distinct, "value"),
                counted(spread.most().rows, "row")
            ),
            None => name,
        });
    }
    let estimated = linter.is_assumed(table);
    let fix = if estimated {
        let column = wanted
            .iter()
            .flatten()
            .next()
            .map(|column| quote_identifier(&table.columns[*column].name));
        Fix::by_hand(format!(
            "Import them, or give each as in .ASSUME {} COLUMN {} DISTINCT n.",
            table_sql(table),
            column.unwrap_or_default()
        ))
    } else {
        Fix::by_request("Collect them.", names::collect_statistics(table, &wanted))
    };
    let others = match askers.len() as u64 - 1 {
        0 => String::new(),
        others => format!(" and {}", counted(others, "other statement")),
    };
    let evidence = format!(
        "To plan {}{others}, the optimizer has to guess how {} fall on {}.",
        first.label(),
        linter.size(table),
        facts.join("; ")
    );
    let (kind, subject, tables) = (Kind::MissingStatistics, table_sql(table), vec![table.id()]);
    linter.findings.push(Finding {
        kind,
        line: first.line,
        cost_us: None,
        subject,
        tables,
        evidence,
        estimated,
        question: None,
        fix,
    });
    Ok(())
}

/// An index tells how many values there are, which is all that an equality needs if they are about
/// as frequent.
fn is_known(linter: &mut Linter, table: &Arc<Table>, columns: &[usize]) -> Result<bool> {
    let indexes = || table.keys().filter(|key| key.is_on(columns));
    if indexes().any(|key| key.unique) {
        return Ok(true);
    }
    let is_even = |spread: Spread| {
        spread.most().rows <= UNEVEN * spread.rows.div_ceil(spread.distinct.max(1))
    };
    Ok(indexes().next().is_some()
        && !linter.is_assumed(table)
        && linter.spread(table, columns)?.is_some_and(is_even))
}

/// With one way to its rows, and no scan to join or group, a statement gets one plan whatever is
/// estimated.
fn has_choices(query: &Query, table: &Table) -> bool {
    let is_costed = |node: &Plan| match node {
        Plan::Join(_) => true,
        Plan::Aggregate { groups, .. } => !groups.is_empty(),
        _ => false,
    };
    let mut inputs = query.program.steps.iter().flat_map(|step| step.action.inputs());
    let scans =
        inputs.any(|input| matches!(&input.source, Source::Table(read) if read.seek.is_none()));
    table.layout.indexes.iter().any(|index| !index.key.unique)
        || (scans && query.operators().any(is_costed))
}

fn check_stale(linter: &mut Linter, table: &Table) {
    let rows = linter.rows(table);
    let stale: Vec<_> =
        table.statistics.histograms.iter().filter(|histogram| histogram.is_stale(rows)).collect();
    let Some(oldest) = stale.iter().max_by_key(|histogram| histogram.rows.abs_diff(rows)) else {
        return;
    };
    if linter.is_assumed(table) || rows.max(oldest.rows) < LEAST_ROWS {
        return;
    }
    let described: Vec<String> = (stale.iter())
        .map(|histogram| {
            if histogram.columns.is_empty() {
                "(PARTITION)".into()
            } else {
                column_list(table, &histogram.columns)
            }
        })
        .collect();
    linter.findings.push(Finding {
        kind: Kind::StaleStatistics,
        line: None,
        cost_us: None,
        subject: table_sql(table),
        tables: vec![table.id()],
        evidence: format!(
            "The statistics on {} describe {}, and the table now has {}.",
            described.join(", "),
            counted(oldest.rows, "row"),
            grouped(rows)
        ),
        estimated: false,
        question: None,
        fix: Fix::by_request(
            "Collect them again.",
            format!("COLLECT STATISTICS ON {};", table_sql(table)),
        ),
    });
}
