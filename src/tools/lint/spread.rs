//! How rows fall on the values of a key: counted from groups, or estimated from a histogram.

use amp::{Batch, Value};

use crate::sql::catalog::statistics::Histogram;

#[derive(Clone, Debug, Default)]
pub struct Spread {
    pub rows: u64,
    /// NULL counts as a value, as it does to a hash and to a unique index.
    pub distinct: u64,
    /// The rows with a NULL in the key.
    pub nulls: u64,
    /// The most frequent value with no NULL.
    pub mode: Frequent,
    /// The most frequent with one.
    pub null_mode: Frequent,
    /// The pairs of rows that share a value.
    pub pairs: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Frequent {
    /// Assumed statistics do not name it.
    pub value: Option<Vec<Value>>,
    pub rows: u64,
}

impl Spread {
    /// Each row holds a value of the key, and then its number of rows.
    pub fn of_groups(batches: &[Batch]) -> Self {
        let mut spread = Self::default();
        for batch in batches {
            let Some((counts, keys)) = batch.columns.split_last() else { continue };
            for group in 0..batch.rows {
                let rows = counts.value(group).as_int().unwrap_or(0) as u64;
                let value = || keys.iter().map(|key| key.value(group));
                let has_null = value().any(|part| part.is_null());
                spread.rows += rows;
                spread.distinct += 1;
                spread.nulls += if has_null { rows } else { 0 };
                spread.pairs += pairs(rows as f64);
                let mode = if has_null { &mut spread.null_mode } else { &mut spread.mode };
                if rows > mode.rows {
                    *mode = Frequent { value: Some(value().collect()), rows };
                }
            }
        }
        spread
    }

    /// The values other than NULL and the mode are taken to have equal numbers of rows.
    pub fn of_histogram(histogram: &Histogram) -> Self {
        let Histogram { rows, nulls, all_nulls, distinct, mode_rows, .. } = *histogram;
        let others = distinct.saturating_sub(1).max(1) as f64;
        let other_rows = rows.saturating_sub(nulls).saturating_sub(mode_rows) as f64;
        let mode = histogram.frequent.first().filter(|(_, rows)| *rows == mode_rows);
        Self {
            rows,
            distinct: distinct + u64::from(nulls > 0),
            nulls,
            mode: Frequent { value: mode.map(|(value, _)| value.clone()), rows: mode_rows },
            null_mode: Frequent {
                value: Some(vec![Value::Null; histogram.columns.len()]),
                rows: all_nulls,
            },
            pairs: pairs(all_nulls as f64)
                + pairs(mode_rows as f64)
                + others * pairs(other_rows / others),
        }
    }

    /// Of two columns together, if they are independent.
    pub fn combined(self, other: Self) -> Self {
        let all = self.rows.max(1) as f64;
        let rows = (self.most().rows as f64 * other.most().rows as f64 / all).ceil() as u64;
        Self {
            rows: self.rows,
            distinct: self.distinct.saturating_mul(other.distinct).min(self.rows),
            nulls: self.nulls.max(other.nulls),
            mode: Frequent { value: None, rows },
            null_mode: Frequent::default(),
            pairs: self.pairs * other.pairs / pairs(all).max(1.0),
        }
    }

    /// The most frequent value, NULL or not.
    pub fn most(&self) -> &Frequent {
        if self.null_mode.rows > self.mode.rows { &self.null_mode } else { &self.mode }
    }

    pub fn is_unique(&self) -> bool {
        self.distinct == self.rows
    }
}

impl Frequent {
    pub fn words(&self, types: impl IntoIterator<Item = amp::DataType>) -> String {
        self.value
            .as_ref()
            .map_or_else(|| "one value".to_owned(), |value| super::names::values(value, types))
    }
}

fn pairs(rows: f64) -> f64 {
    (rows * (rows - 1.0) / 2.0).max(0.0)
}
