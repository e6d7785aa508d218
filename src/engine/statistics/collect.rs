//! COLLECT STATISTICS and ANALYZE. Each histogram costs one query:
//! `SELECT columns, COUNT(*) FROM table [SAMPLE f] GROUP BY columns ORDER BY columns`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use amp::step::{SampleSize, Sampling};
use amp::{AggregateCall, AggregateFunction, Batch, DataType, SortOrder};
use parser::ast::{AnalyzeTable, CollectStatistics, StatisticsOptions, StatisticsSample};

use super::column_group::ColumnGroup;
use super::{histogram, no_statistics, now_us, put_histogram, store};
use crate::engine::dispatch::Dispatcher;
use crate::error::{Error, Result};
use crate::sql::catalog::statistics::Histogram;
use crate::sql::catalog::statistics::is_large_object;
use crate::sql::catalog::{Statistics, Table};
use crate::sql::plan::{Body, Columns, Plan, Request, Rows, Scan, SortKey};

const INTERVAL_LIMITS: RangeInclusive<u32> = 10..=500;
/// A sample whose size is left to the system takes this share of the rows, but no fewer than so
/// many.
const SYSTEM_SAMPLE_PERCENT: f64 = 2.0;
const SYSTEM_SAMPLE_MIN_ROWS: f64 = 10_000.0;

/// Returns how many statistics it stored, the table's row count being one.
pub fn collect(
    dispatcher: &mut Dispatcher,
    table: &Arc<Table>,
    statement: &CollectStatistics,
) -> Result<u64> {
    let groups = match &statement.targets[..] {
        _ if statement.summary => Vec::new(),
        [] if table.statistics.rows.is_none() => {
            return Err(no_statistics(table).at(statement.table.span()));
        }
        [] => table.statistics.histograms.iter().map(ColumnGroup::of).collect(),
        targets => targets
            .iter()
            .map(|target| ColumnGroup::resolve(table, target))
            .collect::<Result<_>>()?,
    };
    let length = statement.options.max_value_length.map(|_| "MAXVALUELENGTH");
    for option in statement.options.inert.iter().map(String::as_str).chain(length) {
        dispatcher.notify(format!(
            "{option} has no effect: statistics are always collected, on whole values."
        ));
    }
    collect_groups(dispatcher, table, groups, &statement.options)
}

/// Each column gets a histogram of its own.
pub fn analyze(dispatcher: &mut Dispatcher, tables: &[AnalyzeTable]) -> Result<u64> {
    let catalog = &dispatcher.catalog;
    let mut work = Vec::new();
    for AnalyzeTable { table, columns } in tables {
        work.push((catalog.table_named(table)?.id(), &columns[..]));
    }
    if tables.is_empty() {
        work.extend(
            catalog
                .database(catalog.default_database())?
                .tables()
                .map(|table| (table.id(), &[][..])),
        );
    }
    let mut count = 0;
    for (id, names) in work {
        let Some(table) = dispatcher.catalog.table_by_id(id).cloned() else { continue };
        table.check_writable()?;
        let groups = if names.is_empty() {
            (0..table.columns.len())
                .filter(|at| !is_large_object(table.columns[*at].ty))
                .map(ColumnGroup::column)
                .collect()
        } else {
            names
                .chunks(1)
                .map(|name| ColumnGroup::of_columns(&table, name))
                .collect::<Result<_>>()?
        };
        count += collect_groups(dispatcher, &table, groups, &StatisticsOptions::default())?;
    }
    Ok(count)
}

/// Collects, on all of a table's generated rows, the same statistics as those that they were made
/// from.
pub fn describe_generated(
    dispatcher: &mut Dispatcher,
    table: &Table,
    source: &Statistics,
) -> Result<Arc<Table>> {
    let described = Arc::new(Table { statistics: source.clone(), ..table.clone() });
    let options =
        StatisticsOptions { sample: Some(StatisticsSample::None), ..StatisticsOptions::default() };
    let groups = source.histograms.iter().map(ColumnGroup::of).collect();
    let statistics = gather(dispatcher, &described, groups, &options)?;
    let statistics = Statistics { source: Some(Arc::new(source.clone())), ..statistics };
    Ok(dispatcher.catalog.put_table(Table { statistics, ..table.clone() }))
}

/// The combinations of these columns that the table holds.
pub fn distinct_values(
    dispatcher: &mut Dispatcher,
    table: &Arc<Table>,
    columns: &[usize],
) -> Result<Batch> {
    let group = ColumnGroup { columns: columns.to_vec(), ..ColumnGroup::default() };
    let mut values = count_values(dispatcher, table, &group, None)?;
    values.columns.pop();
    Ok(values)
}

pub fn max_intervals(options: &StatisticsOptions) -> Result<Option<usize>> {
    match options.max_intervals {
        Some(limit) if !INTERVAL_LIMITS.contains(&limit) => {
            let (least, most) = INTERVAL_LIMITS.into_inner();
            Err(Error::syntax(format!("MAXINTERVALS must be from {least} to {most}")))
        }
        limit => Ok(limit.map(|limit| limit as usize)),
    }
}

fn collect_groups(
    dispatcher: &mut Dispatcher,
    table: &Arc<Table>,
    groups: Vec<ColumnGroup>,
    options: &StatisticsOptions,
) -> Result<u64> {
    if table.statistics.assumed && dispatcher.row_count(table) == 0 {
        let name = table.qualified_name();
        dispatcher.warn(format!(
            "{name} holds no rows, so nothing was collected and its assumed statistics stay. DROP \
             STATISTICS ON {name} removes them."
        ));
        return Ok(0);
    }
    let count = groups.len() as u64 + 1;
    let statistics = gather(dispatcher, table, groups, options)?;
    store(dispatcher, table, statistics);
    Ok(count)
}

/// The table's statistics, with a new summary and new histograms of the column groups.
fn gather(
    dispatcher: &mut Dispatcher,
    table: &Arc<Table>,
    groups: Vec<ColumnGroup>,
    options: &StatisticsOptions,
) -> Result<Statistics> {
    let max_intervals = max_intervals(options)?;
    if groups.is_empty() {
        count_values(dispatcher, table, &ColumnGroup::default(), None)?;
    }
    let mut statistics = table.statistics.clone();
    for group in groups {
        // Options that are not given again stay as they were.
        let earlier = group.histogram_in(table).ok();
        let sample_percent = match options.sample {
            Some(sample) => sample_percent(sample, dispatcher.row_count(table))?,
            None => earlier.and_then(|earlier| earlier.sample_percent),
        };
        let counts = count_values(dispatcher, table, &group, sample_percent)?;
        let types = group.types(table);
        let mut histogram = Histogram {
            rows: dispatcher.row_count(table),
            sample_percent,
            max_intervals: max_intervals.or(earlier.and_then(|earlier| earlier.max_intervals)),
            time_us: now_us(dispatcher),
            ..group.into_histogram()
        };
        histogram::fill(&mut histogram, &counts, &types);
        put_histogram(&mut statistics, histogram);
    }
    let size = dispatcher.sizes().subtable(table.id(), None);
    statistics.rows = Some(size.rows);
    statistics.row_bytes = (size.rows > 0).then(|| size.whole_row_bytes as f64 / size.rows as f64);
    statistics.rows_per_block =
        (size.rows > 0).then(|| size.rows as f64 / size.blocks.max(1) as f64);
    statistics.average_bytes.clear();
    statistics.assumed = false;
    statistics.time_us = now_us(dispatcher);
    Ok(statistics)
}

/// `None` reads every row.
fn sample_percent(sample: StatisticsSample, rows: u64) -> Result<Option<f64>> {
    let percent = match sample {
        StatisticsSample::None => 100.0,
        StatisticsSample::System => (100.0 * SYSTEM_SAMPLE_MIN_ROWS / rows as f64)
            .ceil()
            .clamp(SYSTEM_SAMPLE_PERCENT, 100.0),
        StatisticsSample::Percent(percent) if percent > 0.0 && percent <= 100.0 => percent,
        StatisticsSample::Percent(_) => {
            return Err(Error::syntax("a SAMPLE is more than 0 and at most 100 PERCENT"));
        }
    };
    Ok((percent < 100.0).then_some(percent))
}

/// The group's distinct values in ascending order, each with its number of rows in a last column.
fn count_values(
    dispatcher: &mut Dispatcher,
    table: &Arc<Table>,
    group: &ColumnGroup,
    sample_percent: Option<f64>,
) -> Result<Batch> {
    let mut columns = Columns::default();
    let mut add = |(field, name, ty): (_, &str, _)| {
        (columns.add(Some(table.name.as_str().into()), name.into(), ty), field)
    };
    let fields: Vec<_> = group.parts(table).into_iter().map(&mut add).collect();
    let groups: Vec<_> = fields.iter().map(|(id, _)| (*id, columns.scalar(*id))).collect();
    let keys: Vec<_> = groups
        .iter()
        .map(|(_, expr)| SortKey { expr: expr.clone(), order: SortOrder::ASCENDING })
        .collect();

    let mut plan = Plan::Scan(Scan::new(table.clone(), &table.name, fields));
    if let Some(percent) = sample_percent {
        let sampling = Sampling {
            sizes: vec![SampleSize::Fraction(percent / 100.0)],
            with_replacement: false,
        };
        let sample_id = columns.add(None, "SAMPLEID".into(), DataType::Integer);
        plan = Plan::Sample { input: Box::new(plan), sampling, sample_id };
    }
    let ty = DataType::BigInt;
    let count =
        AggregateCall { function: AggregateFunction::Count, args: Vec::new(), distinct: false, ty };
    plan = Plan::Aggregate {
        input: Box::new(plan),
        groups,
        calls: vec![(columns.add(None, "rows".into(), ty), count)],
    };
    if !keys.is_empty() {
        plan = Plan::Sort { input: Box::new(plan), keys };
    }
    let wanted = plan.columns();
    let width = wanted.len();
    let batches = dispatcher
        .run(Request {
            columns,
            shared: Vec::new(),
            body: Body::Query(Rows { plan, columns: wanted }),
        })?
        .batches;
    Ok(if batches.is_empty() { Batch::empty(width) } else { Batch::concat(&batches) })
}
