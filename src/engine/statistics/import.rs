//! Statistics that are given rather than collected: `COLLECT STATISTICS ... VALUES (...)` and `...
//! FROM table`.
//!
//! Teradata's releases list different figures in VALUES, so each is found by the comment that
//! labels it, and those with other labels are passed over.

use std::cmp::Reverse;

use amp::key::value_key;
use amp::temporal::CivilDate;
use amp::{DataType, Value, parse_value};
use parser::ast::{CollectStatistics, Literal, ObjectName, StatisticsTarget, StatisticsValue};

use super::collect::max_intervals;
use super::column_group::ColumnGroup;
use super::export::TIMESTAMP;
use super::{now_us, put_histogram, selection, store};
use crate::engine::dispatch::Dispatcher;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::statistics::{Histogram, Interval};
use crate::sql::catalog::{Statistics, Table};

/// How the labels of the two lists begin, as in `Biased: Value, Frequency` or
/// `BiasedValAndFreq[1]`.
const BIASED: &str = "Biased";
const INTERVAL: &str = "Interval";

/// Returns how many statistics it stored.
pub fn from_values(
    dispatcher: &mut Dispatcher,
    table: &Table,
    statement: &CollectStatistics,
    values: &[StatisticsValue],
) -> Result<u64> {
    let mut statistics = table.statistics.clone();
    let is_empty = dispatcher.row_count(table) == 0;
    let now_us = now_us(dispatcher);
    match &statement.targets[..] {
        [] if statement.summary => {
            read_summary(&mut statistics, Figures(values), dispatcher.sizes().amps(), now_us)?
        }
        [target] if !statement.summary => {
            let group = ColumnGroup::resolve(table, target)?;
            let form = Form::of(table, &group, target);
            let mut histogram = read_histogram(Figures(values), &form, group, now_us)?;
            histogram.max_intervals = max_intervals(&statement.options)?;
            let supersedes =
                histogram.time_us > statistics.time_us || statistics.rows.unwrap_or(0) == 0;
            if supersedes {
                (statistics.rows, statistics.time_us) = (Some(histogram.rows), histogram.time_us);
            }
            put_histogram(&mut statistics, histogram);
        }
        _ => {
            return Err(Error::syntax(
                "VALUES gives either the SUMMARY, or the statistics of one COLUMN or INDEX",
            ));
        }
    }
    store(dispatcher, table, Statistics { assumed: is_empty, ..statistics });
    Ok(1)
}

/// Columns are matched by name, and must have the same types.
pub fn from_table(
    dispatcher: &mut Dispatcher,
    table: &Table,
    statement: &CollectStatistics,
    source: &ObjectName,
) -> Result<u64> {
    let source = dispatcher.catalog.table_named(source)?;
    let copied = selection(dispatcher, source, &statement.targets, false)?;
    let position_here = |position: &usize| {
        let column = &source.columns[*position];
        let here = table.find_column(&column.name)?;
        if table.columns[here].ty != column.ty {
            let message =
                format!("Column {} has another type in {}.", column.name, source.qualified_name());
            return Err(Error::new(Code::TypeMismatch, message));
        }
        Ok(here)
    };
    let assumed = dispatcher.row_count(table) == 0;
    let average_here =
        |(column, bytes): (&usize, &f64)| Some((position_here(column).ok()?, *bytes));
    let average_bytes = copied.average_bytes.iter().filter_map(average_here).collect();
    let histograms = table.statistics.histograms.clone();
    let mut statistics = Statistics { assumed, average_bytes, histograms, ..copied };
    let mut count = 1;
    for histogram in copied.histograms.into_iter().filter(|_| !statement.summary) {
        let columns = histogram.columns.iter().map(position_here).collect::<Result<_>>()?;
        put_histogram(&mut statistics, Histogram { columns, ..histogram });
        count += 1;
    }
    store(dispatcher, table, statistics);
    Ok(count)
}

/// A summary may hold a record for each past collection, each opening with its time. The latest
/// counts.
fn read_summary(
    statistics: &mut Statistics,
    mut figures: Figures,
    amps: usize,
    now_us: i64,
) -> Result<()> {
    let mut latest = (figures.time_us()?, figures);
    while let Some(record) = figures.onward_to("TimeStamp") {
        let time_us = record.time_us()?;
        if time_us > latest.0 {
            latest = (time_us, record);
        }
        figures = Figures(&record.0[1..]);
    }
    let (time_us, record) = latest;
    statistics.rows = Some(record.required_count("RowCount")?);
    statistics.row_bytes = record.number("AvgRowSize")?.filter(|bytes| *bytes > 0.0);
    let is_of_this_size = record.count("NumOfAMPs")? == amps as u64;
    statistics.rows_per_block =
        record.number("AvgRowsPerBlock")?.filter(|rows| is_of_this_size && *rows > 0.0);
    statistics.time_us = time_us.unwrap_or(now_us);
    Ok(())
}

/// How the text spells one value.
struct Form {
    /// In the order written.
    types: Vec<DataType>,
    /// Where the partition number is written. A histogram keeps it first.
    partition_at: usize,
}

impl Form {
    fn of(table: &Table, group: &ColumnGroup, target: &StatisticsTarget) -> Self {
        let partition_at = match target {
            StatisticsTarget::Columns { columns, .. } if group.with_partition => columns
                .iter()
                .position(|name| table.column_position(name.as_str()).is_none())
                .unwrap_or(0),
            _ => 0,
        };
        let mut types = group.types(table);
        types[..=partition_at].rotate_left(1);
        Self { types, partition_at }
    }
}

fn read_histogram(
    figures: Figures,
    form: &Form,
    group: ColumnGroup,
    now_us: i64,
) -> Result<Histogram> {
    let nulls = figures.count("NumOfNulls")?;
    let mut histogram = Histogram {
        rows: figures.required_count("NumOfRows")?,
        distinct: figures.required_count("NumOfDistinctVals")?,
        nulls,
        all_nulls: if form.types.len() == 1 { nulls } else { figures.count("NumOfAllNulls")? },
        mode_rows: figures.count("HighModeFreq")?,
        sample_percent: figures
            .number("SamplePercent")?
            .filter(|percent| *percent > 0.0 && *percent < 100.0),
        time_us: figures.time_us()?.unwrap_or(now_us),
        ..group.into_histogram()
    };
    let bound =
        |label| figures.onward_to(label).map_or(Ok(Vec::new()), |mut rest| rest.take_value(form));
    let (min, max) = (bound("MinVal")?, bound("MaxVal")?);
    if !min.iter().all(Value::is_null) && !max.iter().all(Value::is_null) {
        (histogram.min, histogram.max) = (min, max);
    }

    let (mut rest, length) = figures.list(BIASED, "NumOfBiasedValues")?;
    for _ in 0..length {
        histogram.frequent.push((rest.take_value(form)?, rest.take_count()?));
    }
    histogram.frequent.retain(|(value, _)| !value.iter().any(Value::is_null));
    histogram.frequent.sort_by_key(|(_, rows)| Reverse(*rows));

    let (mut rest, length) = figures.list(INTERVAL, "NumOfEHIntervals")?;
    for _ in 0..length {
        histogram.intervals.push(Interval {
            max: rest.take_value(form)?,
            mode: rest.take_value(form)?,
            mode_rows: rest.take_count()?,
            low_rows: rest.take_count()?,
            other_values: rest.take_count()?,
            other_rows: rest.take_count()?,
        });
    }
    let is_spelled = |value: &[Value]| !value.iter().all(Value::is_null);
    histogram.intervals.retain(|interval| is_spelled(&interval.max) && is_spelled(&interval.mode));
    // Another system may order text differently.
    histogram.intervals.sort_by(|a, b| a.max.cmp(&b.max));
    if histogram.nulls.max(histogram.mode_rows).max(histogram.distinct) > histogram.rows {
        return Err(malformed(
            "NumOfNulls, HighModeFreq and NumOfDistinctVals cannot exceed NumOfRows",
        ));
    }
    Ok(histogram)
}

/// The literals of VALUES, from some point on.
#[derive(Clone, Copy)]
struct Figures<'a>(&'a [StatisticsValue]);

impl<'a> Figures<'a> {
    /// From the first literal whose label opens with this word, or with the name of a list. History
    /// records repeat labels, and come later.
    fn onward_to(self, label: &str) -> Option<Self> {
        let is_it = |comment: &String| {
            comment.split_at_checked(label.len()).is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(label)
                    && ([BIASED, INTERVAL].contains(&label)
                        || !rest.starts_with(char::is_alphabetic))
            })
        };
        self.0
            .iter()
            .position(|value| value.labels.iter().any(is_it))
            .map(|start| Figures(&self.0[start..]))
    }

    fn number(self, label: &str) -> Result<Option<f64>> {
        self.onward_to(label).map(|mut rest| rest.take_number()).transpose()
    }

    /// 0 if it is not given.
    fn count(self, label: &str) -> Result<u64> {
        self.onward_to(label).map_or(Ok(0), |mut rest| rest.take_count())
    }

    fn required_count(self, label: &str) -> Result<u64> {
        self.onward_to(label).ok_or_else(|| missing(label))?.take_count()
    }

    fn time_us(self) -> Result<Option<i64>> {
        let Some(mut rest) = self.onward_to("TimeStamp") else { return Ok(None) };
        Ok(rest.take_part(TIMESTAMP)?.as_int().map(|micros| micros as i64))
    }

    /// The start of a list, and how many entries it has.
    fn list(self, label: &str, length_label: &str) -> Result<(Self, u64)> {
        match (self.onward_to(label), self.onward_to(length_label)) {
            (Some(start), Some(mut length)) => Ok((start, length.take_count()?)),
            (Some(_), None) => Err(missing(length_label)),
            (None, _) if self.count(length_label)? > 0 => Err(missing(label)),
            (None, _) => Ok((self, 0)),
        }
    }

    fn take(&mut self) -> Result<&'a StatisticsValue> {
        let (first, rest) =
            self.0.split_first().ok_or_else(|| malformed("the list ends too soon"))?;
        self.0 = rest;
        Ok(first)
    }

    fn take_number(&mut self) -> Result<f64> {
        let figure = self.take()?;
        let number =
            convert(&figure.value, DataType::Float).ok().and_then(|number| number.as_float());
        number
            .filter(|number| *number >= 0.0)
            .ok_or_else(|| malformed("expected a number of 0 or more").at(figure.span))
    }

    fn take_count(&mut self) -> Result<u64> {
        self.take_number().map(|number| number.round() as u64)
    }

    fn take_part(&mut self, ty: DataType) -> Result<Value> {
        let figure = self.take()?;
        convert(&figure.value, ty)
            .map(|value| value_key(&value, ty))
            .map_err(|error| error.at(figure.span))
    }

    fn take_value(&mut self, form: &Form) -> Result<Vec<Value>> {
        let mut value =
            form.types.iter().map(|ty| self.take_part(*ty)).collect::<Result<Vec<_>>>()?;
        value[..=form.partition_at].rotate_right(1);
        Ok(value)
    }
}

fn convert(literal: &Literal, ty: DataType) -> Result<Value> {
    let text = match literal {
        Literal::Null => return Ok(Value::Null),
        // Capitals can lie outside a column's character set, so text is not checked against its
        // type.
        Literal::String(text) if ty.is_text() => return Ok(text.as_str().into()),
        Literal::Integer(value) if ty == DataType::Date => match CivilDate::from_integer(*value) {
            Some(date) => return Ok(date.days().into()),
            None => value.to_string(),
        },
        Literal::Boolean(value) => value.to_string(),
        Literal::Integer(value) | Literal::Hexadecimal { value, .. } => value.to_string(),
        Literal::Float(value) | Literal::LongNumber(value) => value.to_string(),
        Literal::Decimal { unscaled, scale } => {
            Value::Int(*unscaled).to_text(DataType::decimal(DataType::MAX_PRECISION, *scale))
        }
        Literal::Bytes(bytes) => Value::Bytes(bytes.clone()).to_text(ty),
        Literal::String(text)
        | Literal::Date(text)
        | Literal::Time(text)
        | Literal::Timestamp(text)
        | Literal::Period(text)
        | Literal::Interval { text, .. } => text.clone(),
    };
    Ok(parse_value(&text, ty)?)
}

fn missing(label: &str) -> Error {
    malformed(&format!("no literal is labelled /* {label} */")).with_hint(
        "Keep the comments that SHOW STATISTICS VALUES prints: they say what each figure is.",
    )
}

fn malformed(detail: &str) -> Error {
    Error::new(Code::BadData, format!("The statistics in VALUES cannot be read: {detail}."))
}
