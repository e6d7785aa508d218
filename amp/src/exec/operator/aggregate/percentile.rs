//! PERCENTILE_CONT, PERCENTILE_DISC and MEDIAN, which sort all the values of each group.

use super::total::{fit_temporal, floats_column};
use crate::exec::operator::sort::sort_order;
use crate::key::comparison_key;
use crate::{AggregateCall, AggregateFunction, Column, Error, NO_ROW, Result, SortOrder, Value};

/// The result for each group. `ids` gives the group of each value.
pub fn percentiles(
    call: &AggregateCall,
    values: &Column,
    ids: &[u32],
    groups: usize,
) -> Result<Column> {
    use AggregateFunction::*;
    let fraction = call.args.get(1).and_then(|fraction| fraction.as_constant()?.as_float());
    let (PercentileCont(order) | PercentileDisc(order), Some(fraction)) = (call.function, fraction)
    else {
        return Err(Error::internal("a percentile has no constant fraction"));
    };
    let group_key = Column::from_i64s(ids.iter().map(|&id| id.into()).collect(), None);
    let keys = [(group_key, SortOrder::ASCENDING), (comparison_key(values, call.ty), order)];
    let mut sorted = sort_order(&keys, ids.len(), ids.len());
    sorted.retain(|&row| !values.is_null(row as usize));
    let mut lists: Vec<&[u32]> = vec![&[]; groups];
    for rows in sorted.chunk_by(|&a, &b| ids[a as usize] == ids[b as usize]) {
        lists[ids[rows[0] as usize] as usize] = rows;
    }

    if let PercentileDisc(_) = call.function {
        let picks: Vec<u32> = lists.iter().map(|rows| first_at_or_past(rows, fraction)).collect();
        return Ok(values.take_or_null(&picks));
    }
    let points = lists.iter().map(|rows| neighbours(rows, fraction));
    if let Column::Float(array) = values {
        let between =
            |(low, high, share): (usize, usize, f64)| match (array.value(low), array.value(high)) {
                (low, high) if low == high => low,
                (low, high) => low * (1.0 - share) + high * share,
            };
        return floats_column(points.map(|point| point.map(between)));
    }
    let between =
        |(low, high, share): (usize, usize, f64)| match (values.int(low), values.int(high)) {
            (low, high) if call.ty.is_numeric() => nearest_between(low, high, share),
            (low, high) => low + ((high - low) as f64 * share).floor() as i128,
        };
    fit_temporal(points.map(|point| Value::from(point.map(between))).collect(), call.ty)
}

/// The whole number nearest to that share of the way. The distance may be too great for an `i128`.
fn nearest_between(from: i128, to: i128, share: f64) -> i128 {
    let distance = from.abs_diff(to);
    let step = ((distance as f64 * share).round() as u128).min(distance);
    if from <= to { from.saturating_add_unsigned(step) } else { from.saturating_sub_unsigned(step) }
}

fn first_at_or_past(rows: &[u32], fraction: f64) -> u32 {
    // Dividing rounds as the fraction's own literal did, where multiplying would make 0.07 × 100
    // exceed 7.
    let reaches = |&index: &usize| (index + 1) as f64 / rows.len() as f64 >= fraction;
    let near = ((fraction * rows.len() as f64) as usize).saturating_sub(1);
    (near..rows.len()).find(reaches).map_or(NO_ROW, |index| rows[index])
}

/// The rows on either side of that fraction of the list, and how far it lies from the first to the
/// second.
fn neighbours(rows: &[u32], fraction: f64) -> Option<(usize, usize, f64)> {
    let position = fraction * rows.len().checked_sub(1)? as f64;
    let (low, high) = (rows.get(position as usize)?, rows.get(position.ceil() as usize)?);
    Some((*low as usize, *high as usize, position.fract()))
}
