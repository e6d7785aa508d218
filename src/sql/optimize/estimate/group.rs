//! The distinct values of several keys together: the rows of a GROUP BY, and the divisor of a join.

use std::rc::Rc;

use amp::DataType;

use super::Confidence;
use super::Estimator;
use super::cardinality::{CardinalityEstimate, ColumnEstimate, Origin};
use crate::sql::plan::{ColumnId, Scalar};

impl Estimator {
    pub fn aggregate(
        &self,
        input: &CardinalityEstimate,
        groups: &[(ColumnId, Scalar)],
        calls: impl IntoIterator<Item = (ColumnId, DataType)>,
    ) -> CardinalityEstimate {
        let keys: Vec<&Scalar> = groups.iter().map(|(_, key)| key).collect();
        let mut output = input.extended(groups.iter().map(|(id, key)| (*id, key)));
        output.rows = self.distinct(input, &keys);
        output.confidence = if groups.is_empty() { Confidence::High } else { input.confidence };
        for (id, _) in groups {
            let Some(column) = output.columns.get_mut(id) else { continue };
            self.note_missing(column.origin.as_ref());
            output.confidence = output.confidence.min(column.confidence);
            column.distinct = column.distinct.min(output.rows);
            column.top_share = 1.0 / column.distinct;
            column.null_share = column.null_share.min(column.top_share);
            column.narrowed = true;
        }
        if groups.len() > 1 {
            output.confidence = output.confidence.min(Confidence::Low);
        }
        output.with_unknown(calls)
    }

    /// The distinct values of the keys among the rows.
    pub fn distinct(&self, input: &CardinalityEstimate, keys: &[&Scalar]) -> f64 {
        combined(input, keys, |column| column.distinct).min(input.rows)
    }
}

/// The product of a figure over the keys, where the keys from one table can be no more than that
/// table has.
pub(super) fn combined(
    input: &CardinalityEstimate,
    keys: &[&Scalar],
    figure: fn(&ColumnEstimate) -> f64,
) -> f64 {
    if let [key] = keys {
        return figure(&input.key_estimate(key));
    }
    let mut open: Vec<(&Scalar, ColumnEstimate)> = Vec::new();
    for key in keys {
        if !open
            .iter()
            .any(|(known, _)| key.as_column().is_some_and(|id| input.is_column(known, *id)))
        {
            open.push((key, input.key_estimate(key)));
        }
    }
    let mut product = 1.0;
    while let Some((first, cardinality)) = open.first() {
        // Of the tables that have the first key, the one that has most of the others too.
        let shared = origins(input, first).map(|origin| {
            let column_there =
                |key| origins(input, key).find(|found| Rc::ptr_eq(&found.table, &origin.table));
            let columns: Vec<Option<usize>> =
                open.iter().map(|(key, _)| Some(column_there(key)?.column)).collect();
            (origin, columns)
        });
        let Some((origin, columns)) =
            shared.max_by_key(|(_, columns)| columns.iter().flatten().count())
        else {
            product *= figure(cardinality);
            open.remove(0);
            continue;
        };
        let mut is_there = columns.iter().map(Option::is_some);
        let apart: f64 = open
            .extract_if(.., |_| is_there.next() == Some(true))
            .map(|(_, key)| figure(&key))
            .product();
        let columns: Vec<usize> = columns.into_iter().flatten().collect();
        let together = origin
            .table
            .distinct(&columns)
            .map_or(origin.table.base.rows, |(distinct, _)| distinct);
        product *= apart.min(together).max(1.0);
    }
    product
}

/// The stored columns that a key is known to equal.
fn origins<'a>(
    input: &'a CardinalityEstimate,
    key: &Scalar,
) -> impl Iterator<Item = &'a Origin> + use<'a> {
    let class = key.as_column().map(|id| input.class(*id));
    input
        .columns
        .values()
        .filter(move |column| Some(column.class) == class)
        .filter_map(|column| column.origin.as_ref())
}
