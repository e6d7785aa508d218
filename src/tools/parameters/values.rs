//! Picks a parameter's value: one of usual frequency for an equality, and for a range one that
//! leaves a tenth of the rows.

use std::sync::Arc;

use amp::{DataType, TableId, Value};
use parser::quote_identifier;

use super::uses::{Named, Role, Target, Use};
use crate::engine::session::Session;
use crate::io::quoted_name;
use crate::sql::catalog::statistics::Histogram;
use crate::sql::catalog::{Table, same_name};
use crate::sql::plan::Body;
use crate::tools::sql_text::table_sql;
use crate::tools::workload::Analysis;

/// The share of the rows that a range is to hold.
const RANGE_SHARE: f64 = 0.1;
/// How far apart, as a share of the rows, the values of a list lie.
const LIST_STEP: f64 = 0.13;
const ROW_COUNT: &str = "10";

pub struct Picker<'a> {
    /// A copy, on which statistics may be collected.
    session: Session,
    objects: Vec<Named<'a>>,
    /// The equalities that have values already, which some row should satisfy together.
    equalities: Vec<(TableId, usize, String)>,
}

impl<'a> Picker<'a> {
    pub fn new(session: &Session, objects: Vec<Named<'a>>) -> Self {
        let mut session = session.fork();
        session.recording.plans = true;
        Self { session, objects, equalities: Vec::new() }
    }

    /// `all` are the request's parameters.
    pub fn literal(&mut self, parameter: &Use, all: &[Use]) -> String {
        let namesake = parameter.name.map(|name| Target::Named(None, name));
        let mut targets = parameter.target.iter().chain(&namesake);
        let Some((table, column)) = targets.find_map(|target| self.stored_column(target)) else {
            return made_up_alone(parameter);
        };
        let has =
            |role| all.iter().any(|other| other.target == parameter.target && other.role == role);
        let margin = (1.0 - RANGE_SHARE) / 2.0;
        let place = match parameter.role {
            Role::Low if has(Role::High) => margin,
            Role::High if has(Role::Low) => 1.0 - margin,
            Role::Low => 1.0 - RANGE_SHARE,
            Role::High => RANGE_SHARE,
            Role::Equal(position) => (0.5 + position as f64 * LIST_STEP).fract(),
            Role::Inserted | Role::Count => 0.5,
        };
        let (ty, histogram) = (table.columns[column].ty, self.histogram(&table, column));
        let is_key = table.keys().any(|key| key.unique && key.columns().any(|part| part == column));
        let value = histogram.as_ref().and_then(|histogram| match parameter.role {
            Role::Inserted if is_key => beyond(histogram, ty),
            Role::Low | Role::High => at_place(histogram, place),
            _ => usual_value(histogram, place),
        });
        let literal = value.map_or_else(|| made_up(ty, parameter.role), |value| value.to_sql(ty));
        match parameter.role {
            Role::Equal(0) => self.agreeing(&table, column, literal),
            _ => literal,
        }
    }

    /// The plan of a query for the column tells which stored column it is, even through views.
    fn stored_column(&mut self, target: &Target) -> Option<(Arc<Table>, usize)> {
        let queries: Vec<(String, usize)> = match target {
            Target::Inserted(table, position) => {
                vec![(format!("* FROM {}", quoted_name(table)), *position)]
            }
            Target::Named(qualifier, name) => {
                let is_meant = |object: &Named| {
                    let mut names = object.alias.into_iter().chain([object.name]);
                    qualifier.is_some_and(|qualifier| names.any(|name| same_name(name, qualifier)))
                };
                let (meant, others): (Vec<_>, Vec<_>) =
                    self.objects.iter().partition(|object| is_meant(object));
                let query =
                    |object: &Named| (format!("{} FROM {}", quote_identifier(name), object.sql), 0);
                meant.into_iter().chain(others).map(query).collect()
            }
        };
        queries.into_iter().find_map(|(query, position)| {
            let outcome = self.session.execute(&format!("EXPLAIN SELECT {query}"));
            let request = &outcome.plans.first()?.request;
            let Body::Query(rows) = &request.body else { return None };
            let analysis = Analysis::of(request);
            let traced = analysis.traced(&request.columns.scalar(*rows.columns.get(position)?));
            let stored = analysis.stored_under_casts(&traced)?;
            Some((stored.table().clone(), stored.column))
        })
    }

    fn histogram(&mut self, table: &Table, column: usize) -> Option<Histogram> {
        if let Some(known) =
            table.statistics.histogram(&[column]).filter(|known| !known.min.is_empty())
        {
            return Some(known.clone());
        }
        let name = quote_identifier(&table.columns[column].name);
        let collect = format!("COLLECT STATISTICS COLUMN ({name}) ON {}", table_sql(table));
        drop(self.session.execute(&collect));
        self.session.catalog().table_by_id(table.id())?.statistics.histogram(&[column]).cloned()
    }

    /// A value that some row has together with those given to the table's other columns.
    fn agreeing(&mut self, table: &Table, column: usize, literal: String) -> String {
        let name = |column: usize| quote_identifier(&table.columns[column].name);
        let others =
            self.equalities.iter().filter(|(id, other, _)| *id == table.id() && *other != column);
        let conditions: Vec<_> =
            others.map(|(_, other, literal)| format!("{} = {literal}", name(*other))).collect();
        let mut found = None;
        if !conditions.is_empty() {
            let (conditions, table_name) = (conditions.join(" AND "), table_sql(table));
            let query =
                format!("SELECT MAX({}) FROM {table_name} WHERE {conditions}", name(column));
            let outcome = self.session.execute(&query);
            let batch = outcome
                .answer()
                .and_then(|answer| answer.batches.iter().find(|batch| batch.rows > 0));
            found = batch.map(|batch| batch.columns[0].value(0)).filter(|value| !value.is_null());
        }
        let literal = found.map_or(literal, |value| value.to_sql(table.columns[column].ty));
        self.equalities.push((table.id(), column, literal.clone()));
        literal
    }
}

/// The values that a histogram names, ascending, each with the rows that it stands for.
fn steps(histogram: &Histogram) -> Vec<(&Value, u64)> {
    let frequent = histogram.frequent.iter().map(|(value, rows)| (&value[0], *rows));
    let intervals = histogram.intervals.iter();
    let ends =
        intervals.map(|interval| (&interval.max[0], interval.mode_rows + interval.other_rows));
    let mut steps: Vec<_> = frequent.chain(ends).collect();
    steps.sort();
    steps
}

/// The value below which this share of the rows lies.
fn at_place(histogram: &Histogram, share: f64) -> Option<Value> {
    let steps = steps(histogram);
    let is_complete = !histogram.intervals.is_empty() || steps.len() as u64 >= histogram.distinct;
    if !is_complete && let Some(between) = between_ends(histogram, share) {
        return Some(between);
    }
    let mut rows_left = share * steps.iter().map(|(_, rows)| *rows as f64).sum::<f64>();
    let reached = steps.iter().find(|(_, rows)| {
        rows_left -= *rows as f64;
        rows_left <= 0.0
    });
    reached.map(|(value, _)| *value).or(histogram.min.first()).cloned()
}

/// A frequent value would give another plan than most runs get, so each value counts once.
fn usual_value(histogram: &Histogram, place: f64) -> Option<Value> {
    let mut values: Vec<&Value> =
        histogram.intervals.iter().map(|interval| &interval.max[0]).collect();
    if values.is_empty() {
        let mut frequent: Vec<_> = histogram.frequent.iter().collect();
        frequent.sort_by_key(|(value, rows)| (*rows, value));
        values = frequent.into_iter().map(|(value, _)| &value[0]).collect();
        if (values.len() as u64) < histogram.distinct
            && let Some(between) = between_ends(histogram, place)
        {
            return Some(between);
        }
    }
    let position = (place * values.len().saturating_sub(1) as f64) as usize;
    values.get(position).copied().or(histogram.min.first()).cloned()
}

fn between_ends(histogram: &Histogram, share: f64) -> Option<Value> {
    match (histogram.min.first()?, histogram.max.first()?) {
        (Value::Int(min), Value::Int(max)) => {
            Some(Value::Int(min + (max.checked_sub(*min)? as f64 * share) as i128))
        }
        (Value::Float(min), Value::Float(max)) => Some(Value::Float(min + (max - min) * share)),
        _ => None,
    }
}

/// A key that no row has yet.
fn beyond(histogram: &Histogram, ty: DataType) -> Option<Value> {
    match histogram.max.first()? {
        Value::Int(max) if ty.is_exact() || ty == DataType::Date => Some(Value::Int(max + 1)),
        Value::Text(_) => Some("~".into()),
        _ => None,
    }
}

/// Among the first values that `.GENERATE` makes up.
fn made_up(ty: DataType, role: Role) -> String {
    let number = match role {
        Role::Equal(position) => 1 + position % 9,
        Role::High => 9,
        _ => 1,
    };
    match ty {
        DataType::Date => format!("DATE '2020-01-0{number}'"),
        DataType::Timestamp { .. } => format!("TIMESTAMP '2020-01-0{number} 00:00:00'"),
        DataType::Time { .. } => format!("TIME '0{number}:00:00'"),
        DataType::Boolean => "TRUE".to_owned(),
        ty if ty.is_bytes() => format!("'0{number}'XB"),
        ty if ty.is_text() => format!("'{number}'"),
        _ => number.to_string(),
    }
}

/// For a parameter that stands for no stored column.
fn made_up_alone(parameter: &Use) -> String {
    let declared = parameter.declared.unwrap_or_default().to_ascii_uppercase();
    let timestamp = DataType::Timestamp { precision: 0, zoned: false };
    let types = [("CHAR", DataType::TEXT), ("TIMESTAMP", timestamp), ("DATE", DataType::Date)];
    let ty = types.into_iter().find(|(word, _)| declared.contains(word)).map(|(_, ty)| ty);
    match parameter.role {
        Role::Count => ROW_COUNT.to_owned(),
        role => made_up(ty.unwrap_or(DataType::Integer), role),
    }
}
