//! What is believed about the rows of one operator: how many there are, and how each column's
//! values fall.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use amp::{DataType, Expr, Field, TableId, Value};

use super::Confidence;
use super::period::Period;
use super::table::{Sampled, guessed_distinct};
use crate::sql::catalog::statistics::Histogram;
use crate::sql::optimize::constraint::{sole_column, values_at};
use crate::sql::optimize::cost::{bins_hit, fullest_bin};
use crate::sql::plan::{ColumnId, ColumnSet, Columns, Scalar};

/// The bytes of a spool row before its columns.
const ROW_OVERHEAD_BYTES: f64 = 14.0;
/// The guess at a value of varying length that no table describes.
const VARYING_BYTES: f64 = 32.0;
/// Keeps products of row counts finite in a join of many tables.
const MAX_ROWS: f64 = 1e30;

/// Columns that an operator drops may stay listed, so that a distribution can still name them.
#[derive(Clone, Debug)]
pub struct CardinalityEstimate {
    /// Never under 1, as in Teradata.
    pub rows: f64,
    pub confidence: Confidence,
    pub(super) columns: BTreeMap<ColumnId, ColumnEstimate>,
}

#[derive(Clone, Debug)]
pub(super) struct ColumnEstimate {
    /// The distinct values from which the rows are drawn. Conditions on other columns leave it
    /// alone.
    pub domain: f64,
    /// The distinct values among the rows.
    pub distinct: f64,
    pub null_share: f64,
    /// The share of the rows that have the most frequent value.
    pub top_share: f64,
    pub bytes: f64,
    /// Columns of one class are equal in every row, and hash alike.
    pub class: ColumnId,
    pub confidence: Confidence,
    pub origin: Option<Origin>,
    /// A condition on the column itself has made its frequent values uncertain.
    pub narrowed: bool,
    /// Its values are among the keys of these rows of a table.
    pub subset: Option<Rc<Subset>>,
    /// It names the days of a calendar, of which conditions keep only these.
    pub period: Option<Rc<Period>>,
}

/// The rows of a table that pass some conditions. A query may ask for the same ones twice, as a
/// subquery and its outer query do, and the second time they rule out nothing more.
#[derive(Debug, PartialEq)]
pub struct Subset {
    pub table: TableId,
    pub conditions: Vec<Expr<Field>>,
    pub share: f64,
}

/// The stored column whose values a column holds.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub table: Rc<Sampled>,
    pub column: usize,
}

impl ColumnEstimate {
    pub fn computed(id: ColumnId, ty: DataType, distinct: f64, confidence: Confidence) -> Self {
        let varying = || {
            ty.text().map_or(VARYING_BYTES, |text| f64::from(text.length).min(VARYING_BYTES)) + 2.0
        };
        Self {
            domain: distinct,
            distinct,
            null_share: 0.0,
            top_share: 1.0 / distinct,
            bytes: ty.fixed_bytes().map_or_else(varying, f64::from),
            class: id,
            confidence,
            origin: None,
            narrowed: false,
            subset: None,
            period: None,
        }
    }

    pub fn histogram(&self) -> Option<&Histogram> {
        let origin = self.origin.as_ref()?;
        origin.table.histogram(origin.column)
    }

    /// What an expression over this column gives for the values that its histogram names, each with
    /// the rows that it stands for. `None` if too few are known.
    pub fn outcomes(&self, expr: &Scalar) -> Option<Vec<(Value, f64)>> {
        let histogram = self.histogram()?;
        let frequent = histogram.frequent.iter().map(|(value, rows)| (value, *rows as f64));
        let intervals = histogram.intervals.iter().flat_map(|interval| {
            [
                (&interval.mode, interval.mode_rows as f64),
                (&interval.max, interval.other_rows as f64),
            ]
        });
        let named = frequent.chain(intervals).map(|(value, rows)| Some((value.first()?, rows)));
        let (values, rows): (Vec<&Value>, Vec<f64>) = named.collect::<Option<_>>()?;
        let outcomes = values_at(expr, &values).filter(|outcomes| !outcomes.is_empty())?;
        Some(outcomes.values().zip(rows).collect())
    }
}

impl CardinalityEstimate {
    /// Rows of which only the number is known. Each column is taken to be unique.
    pub fn of_rows(
        rows: f64,
        confidence: Confidence,
        columns: impl IntoIterator<Item = (ColumnId, DataType)>,
    ) -> Self {
        let rows = rows.clamp(1.0, MAX_ROWS);
        let unique = |(id, ty)| {
            (id, ColumnEstimate::computed(id, ty, rows, confidence.min(Confidence::Low)))
        };
        Self { rows, confidence, columns: columns.into_iter().map(unique).collect() }
    }

    /// The size of a spool row that holds those of the wanted columns that are here.
    pub fn row_bytes(&self, wanted: &ColumnSet) -> f64 {
        let bytes = |(id, column): (&ColumnId, &ColumnEstimate)| {
            wanted.contains(id).then_some(column.bytes)
        };
        ROW_OVERHEAD_BYTES + self.columns.iter().filter_map(bytes).sum::<f64>()
    }

    pub fn has(&self, id: ColumnId) -> bool {
        self.columns.contains_key(&id)
    }

    /// Whether the two columns are equal in every row, and hash alike.
    pub fn same(&self, a: ColumnId, b: ColumnId) -> bool {
        a == b || self.class(a) == self.class(b)
    }

    pub fn is_column(&self, expr: &Scalar, id: ColumnId) -> bool {
        expr.as_column().is_some_and(|column| self.same(*column, id))
    }

    /// Notes on a table's unique columns which of its rows these are.
    pub fn mark_subset(&mut self, subset: impl Fn() -> Subset) {
        let is_unique = |origin: &Origin| origin.table.is_unique(|column| column == origin.column);
        let keys = self
            .columns
            .values_mut()
            .filter(|column| !column.narrowed && column.origin.as_ref().is_some_and(is_unique));
        keys.for_each(|key| key.subset = Some(Rc::new(subset())));
    }

    /// The same rows, more or fewer of them, picked with no regard to their values.
    pub fn resized(&self, rows: f64) -> Self {
        let mut resized = self.clone();
        resized.resize(rows);
        resized
    }

    /// With more columns, computed from these.
    pub fn extended<'a>(&self, added: impl IntoIterator<Item = (ColumnId, &'a Scalar)>) -> Self {
        let mut extended = self.clone();
        extended.columns.extend(added.into_iter().map(|(id, expr)| (id, self.describe(id, expr))));
        extended
    }

    /// With more columns, of which nothing is known.
    pub fn with_unknown(&self, added: impl IntoIterator<Item = (ColumnId, DataType)>) -> Self {
        let mut extended = self.clone();
        extended.columns.extend(Self::of_rows(self.rows, Confidence::No, added).columns);
        extended
    }

    /// The same rows, with only these columns, each under its new id.
    pub fn renamed(&self, pairs: impl IntoIterator<Item = (ColumnId, ColumnId)>) -> Self {
        let rename = |(new, old)| {
            Some((new, ColumnEstimate { class: new, ..self.columns.get(&old)?.clone() }))
        };
        Self { columns: pairs.into_iter().filter_map(rename).collect(), ..*self }
    }

    /// The rows of both, which have the same columns.
    pub fn appended(mut self, other: &Self) -> Self {
        let our_share = self.rows / (self.rows + other.rows);
        let blend = |ours: f64, theirs: f64| ours * our_share + theirs * (1.0 - our_share);
        for (ours, theirs) in self.columns.values_mut().zip(other.columns.values()) {
            ours.domain += theirs.domain;
            ours.distinct += theirs.distinct;
            ours.null_share = blend(ours.null_share, theirs.null_share);
            ours.top_share = blend(ours.top_share, theirs.top_share);
            ours.bytes = blend(ours.bytes, theirs.bytes);
            ours.confidence = ours.confidence.min(theirs.confidence).min(Confidence::Low);
            (ours.origin, ours.subset, ours.period) = (None, None, None);
        }
        Self {
            rows: self.rows + other.rows,
            confidence: self.confidence.min(other.confidence),
            ..self
        }
    }

    /// The share of the rows on the busiest AMP, once they lie by the hash of `keys`.
    pub fn busiest_share(&self, keys: &[Scalar], amps: f64, nulls_stay: bool) -> f64 {
        let mut top_share: f64 = 1.0;
        let mut distinct = 1.0;
        for key in keys {
            let column = self.key_estimate(key);
            let null_share = if nulls_stay { 0.0 } else { column.null_share };
            top_share *= column.top_share.max(null_share);
            distinct *=
                if column.confidence == Confidence::No { self.rows } else { column.distinct };
        }
        let distinct = distinct.clamp(1.0, self.rows);
        (top_share + (1.0 - top_share) / amps).max(fullest_bin(amps, distinct) / distinct)
    }

    pub(super) fn resize(&mut self, rows: f64) {
        let rows = rows.clamp(1.0, MAX_ROWS);
        let kept = rows / self.rows;
        for column in self.columns.values_mut().filter(|_| kept < 1.0) {
            // A value survives unless every one of its rows goes.
            let lost = libm::pow(1.0 - kept, (self.rows / column.distinct).max(1.0));
            column.distinct = (column.distinct * (1.0 - lost)).clamp(1.0, rows);
        }
        self.rows = rows;
    }

    pub(super) fn class(&self, id: ColumnId) -> ColumnId {
        self.columns.get(&id).map_or(id, |column| column.class)
    }

    /// Notes that two bare columns are equal in every row.
    pub(super) fn equate(&mut self, a: &Scalar, b: &Scalar) {
        if let (Some(kept), Some(merged), true) =
            (a.as_column(), b.as_column(), a.ty.hashes_like(b.ty))
        {
            let (kept, merged) = (self.class(*kept), self.class(*merged));
            self.columns
                .values_mut()
                .filter(|column| column.class == merged)
                .for_each(|column| column.class = kept);
        }
    }

    /// The estimate for a key or a group. Its class means nothing.
    pub(super) fn key_estimate(&self, expr: &Scalar) -> ColumnEstimate {
        self.describe(expr.columns().next().copied().unwrap_or_default(), expr)
    }

    fn describe(&self, id: ColumnId, expr: &Scalar) -> ColumnEstimate {
        if let Some(column) = expr.as_column().and_then(|column| self.columns.get(column)) {
            return column.clone();
        }
        if expr.is_volatile() {
            return ColumnEstimate::computed(id, expr.ty, self.rows, Confidence::No);
        }
        let sources: ColumnSet = expr.columns().copied().collect();
        let sources = || sources.iter().filter_map(|id| self.columns.get(id));
        let domain = sources().map(|column| column.domain).product::<f64>().min(MAX_ROWS);
        let confidence = sources().map(|column| column.confidence.min(Confidence::Low)).min();
        let distinct = sources().map(|column| column.distinct).product::<f64>().min(self.rows);
        let few = sole_column(expr)
            .and_then(|id| self.columns.get(&id))
            .and_then(|column| few_outcomes(column, expr));
        ColumnEstimate {
            domain: few.unwrap_or(domain),
            null_share: sources().map(|column| column.null_share).fold(0.0, f64::max),
            ..ColumnEstimate::computed(
                id,
                expr.ty,
                few.map_or(distinct, |few| bins_hit(few, distinct)),
                confidence.unwrap_or(Confidence::High),
            )
        }
    }
}

/// How many values a function of a column takes, if its histogram's values fall into far fewer.
fn few_outcomes(column: &ColumnEstimate, expr: &Scalar) -> Option<f64> {
    // Arithmetic seldom folds values together, and is too common to try on every histogram.
    if expr.ty.fixed_point().scale().is_some_and(|scale| scale > 0) || expr.ty == DataType::Float {
        return None;
    }
    let mut outcomes: Vec<Value> =
        column.outcomes(expr)?.into_iter().map(|(value, _)| value).collect();
    let tried = outcomes.len();
    outcomes.sort_unstable();
    outcomes.dedup();
    let share_seen = column.domain / column.histogram()?.distinct.max(1) as f64;
    (outcomes.len() * 4 <= tried).then(|| (outcomes.len() as f64 * share_seen.min(1.0)).ceil())
}

impl Sampled {
    /// The estimate for a scan that reads these fields.
    pub fn cardinality(
        self: &Rc<Self>,
        fields: &[(ColumnId, Field)],
        columns: &Columns,
    ) -> CardinalityEstimate {
        let rows = self.base.rows.max(1.0);
        let widths = LazyCell::new(|| self.widths());
        let describe = |&(id, field): &(ColumnId, Field)| {
            let ty = columns.ty(id);
            let Field::Column(column) = field else {
                return (id, ColumnEstimate::computed(id, ty, rows, Confidence::No));
            };
            let built_in = self.built_in_histogram(column);
            let known = built_in.map(|histogram| (histogram.distinct as f64, Confidence::Low));
            let mut cardinality = match known.or_else(|| self.distinct(&[column])) {
                Some((distinct, confidence)) => {
                    ColumnEstimate::computed(id, ty, distinct, confidence)
                }
                None => ColumnEstimate {
                    distinct: guessed_distinct(rows),
                    ..ColumnEstimate::computed(id, ty, rows, Confidence::No)
                },
            };
            if let Some(histogram) = self.histogram(column) {
                cardinality.null_share = histogram.null_fraction();
                cardinality.top_share = histogram.mode_rows as f64 / histogram.rows.max(1) as f64;
            }
            if ty.fixed_bytes().is_none() {
                cardinality.bytes = 2.0 + widths.uncompressed_bytes(column);
            }
            (
                id,
                ColumnEstimate {
                    origin: Some(Origin { table: self.clone(), column }),
                    ..cardinality
                },
            )
        };
        CardinalityEstimate {
            rows,
            confidence: self.confidence(),
            columns: fields.iter().map(describe).collect(),
        }
    }
}
