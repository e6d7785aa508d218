//! The statements that make, show and drop a table's statistics.
//!
//! Collecting reads the table through an ordinary query, and is counted like one. Statistics can
//! also be given as text, so that an empty table is planned for as if it held billions of rows.

mod assume;
mod collect;
mod column_group;
mod export;
mod histogram;
mod import;
mod listing;

use amp::temporal::MICROS_PER_SECOND;
use parser::ast::{self, StatisticsStatement};

pub use assume::{Assumption, Figures, assume};
pub use collect::{describe_generated, distinct_values};
pub use listing::column_names;

use crate::engine::dispatch::Dispatcher;
use crate::engine::outcome::{Response, StatementKind};
use crate::error::{Code, Error, Result};
use crate::sql::catalog::statistics::Histogram;
use crate::sql::catalog::{Statistics, Table};
use column_group::ColumnGroup;

pub fn execute(dispatcher: &mut Dispatcher, statement: &StatisticsStatement) -> Result<Response> {
    let table = |dispatcher: &Dispatcher, name| dispatcher.catalog.table_named(name).cloned();
    let collected = |count| Response::done(StatementKind::CollectStatistics, count);
    match statement {
        StatisticsStatement::Collect(collect)
            if let Ok((base, _)) = dispatcher.catalog.join_index_named(&collect.table) =>
        {
            let base = base.qualified_name();
            dispatcher.notify(format!(
                "Nothing was collected: a join index uses the statistics of its table, {base}."
            ));
            Ok(collected(0))
        }
        StatisticsStatement::Collect(collect) => {
            let table = table(dispatcher, &collect.table)?;
            table.check_writable()?;
            let count = match (&collect.values, &collect.copy_from) {
                (Some(values), _) => import::from_values(dispatcher, &table, collect, values)?,
                (_, Some(source)) => import::from_table(dispatcher, &table, collect, source)?,
                _ => collect::collect(dispatcher, &table, collect)?,
            };
            Ok(collected(count))
        }
        StatisticsStatement::Analyze(tables) => collect::analyze(dispatcher, tables).map(collected),
        StatisticsStatement::Drop(drop) => {
            let table = table(dispatcher, &drop.table)?;
            table.check_writable()?;
            drop_statistics(dispatcher, &table, &drop.targets)
        }
        StatisticsStatement::Show(show) => {
            let table = table(dispatcher, &show.table)?;
            let shown = selection(dispatcher, &table, &show.targets, show.current)?;
            Ok(Response::text(
                StatementKind::Show,
                export::show(&table, &shown, show, dispatcher.sizes().amps()),
            ))
        }
        StatisticsStatement::Help(help) => {
            let table = table(dispatcher, &help.table)?;
            let shown = selection(dispatcher, &table, &help.targets, help.current)?;
            Ok(Response::listing(
                StatementKind::Help,
                listing::help(&table, &shown, help.targets.is_empty()),
            ))
        }
    }
}

/// The table's row count stays unless all its statistics go.
fn drop_statistics(
    dispatcher: &mut Dispatcher,
    table: &Table,
    targets: &[ast::StatisticsTarget],
) -> Result<Response> {
    let dropped = selection(dispatcher, table, targets, false)?.histograms;
    let mut statistics =
        if targets.is_empty() { Statistics::default() } else { table.statistics.clone() };
    statistics.histograms.retain(|histogram| !dropped.contains(histogram));
    store(dispatcher, table, statistics);
    Ok(Response::done(
        StatementKind::DropStatistics,
        dropped.len() as u64 + u64::from(targets.is_empty()),
    ))
}

/// The statistics that the targets name, or all. `current` scales them to the rows that the table
/// has now.
fn selection(
    dispatcher: &Dispatcher,
    table: &Table,
    targets: &[ast::StatisticsTarget],
    current: bool,
) -> Result<Statistics> {
    let mut statistics = table.statistics.clone();
    if statistics.rows.is_none() {
        return Err(no_statistics(table));
    }
    if !targets.is_empty() {
        let find = |target| ColumnGroup::resolve(table, target)?.histogram_in(table).cloned();
        statistics.histograms = targets.iter().map(find).collect::<Result<_>>()?;
    }
    if current {
        let rows = dispatcher.row_count(table);
        if rows > 0 || !statistics.assumed {
            statistics.rows = Some(rows);
            statistics.histograms.iter_mut().for_each(|old| histogram::extrapolate(old, rows));
        }
    }
    Ok(statistics)
}

fn no_statistics(table: &Table) -> Error {
    let name = table.qualified_name();
    Error::new(Code::NoStatistics, format!("There are no statistics defined for the table {name}."))
        .with_hint(format!("Name the columns, as in COLLECT STATISTICS COLUMN (...) ON {name}."))
}

/// To the second, which is all that exported text keeps.
fn now_us(dispatcher: &Dispatcher) -> i64 {
    dispatcher.statement.now - dispatcher.statement.now.rem_euclid(MICROS_PER_SECOND)
}

/// Adds a histogram, or puts it in the place of the one on the same columns.
fn put_histogram(statistics: &mut Statistics, histogram: Histogram) {
    let is_replaced =
        |old: &&mut Histogram| old.is_on(&histogram.columns, histogram.with_partition);
    match statistics.histograms.iter_mut().find(is_replaced) {
        Some(old) => *old = Histogram { name: histogram.name.or(old.name.take()), ..histogram },
        None => statistics.histograms.push(histogram),
    }
}

fn store(dispatcher: &mut Dispatcher, table: &Table, statistics: Statistics) {
    let statistics = Statistics { source: None, ..statistics };
    dispatcher.catalog.put_table(Table { statistics, ..table.clone() });
}
