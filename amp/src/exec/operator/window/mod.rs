//! Window functions. After one sort, every function takes time linear in the rows, whatever its
//! frame.

mod frame;
mod navigate;
mod sliding;
#[cfg(test)]
mod tests;

use frame::{Place, Places};
use navigate::positive;

use super::Work;
use super::keys::{evaluate_all, evaluate_key};
use super::sort::{sort_columns, sort_order, sort_work};
use crate::step::SortKey;
use crate::{
    Batch, Column, EvalContext, Expr, Result, SortOrder, Value, WindowCall, WindowFunction,
};

/// The rows in the order of partition and sort keys, with a further column for each call.
pub fn window(
    rows: &Batch,
    partition: &[Expr],
    order: &[SortKey],
    calls: &[WindowCall],
    context: &mut EvalContext,
) -> Result<(Batch, Work)> {
    let partition_key = |expr| Ok((evaluate_key(expr, rows, context)?, SortOrder::ASCENDING));
    let mut keys: Vec<(Column, SortOrder)> =
        partition.iter().map(partition_key).collect::<Result<_>>()?;
    keys.extend(sort_columns(order, rows, context)?);
    let sorted = sort_order(&keys, rows.rows, rows.rows);
    let mut work = sort_work(rows.rows, if keys.is_empty() { 1 } else { rows.rows });
    work += Work::new(rows.rows * calls.len(), 0);

    let keys: Vec<Column> = keys.iter().map(|(key, _)| key.take(&sorted)).collect();
    let (partition_keys, order_keys) = keys.split_at(partition.len());
    let places = Places::new(partition_keys, order_keys, rows.rows);
    let mut rows = rows.take(&sorted);
    for call in calls {
        let args = evaluate_all(&call.args, &rows, context)?;
        rows.columns.push(compute(call, &args, &places)?);
    }
    Ok((rows, work))
}

fn compute(call: &WindowCall, args: &[Column], places: &Places) -> Result<Column> {
    use WindowFunction::*;
    let numbers = |number: fn(Place) -> usize| {
        Column::from_i64s(places.iter().map(|place| number(place) as i64).collect(), None)
    };
    let shares = |share: fn(Place) -> (usize, usize)| {
        let shares =
            places.iter().map(share).map(|(part, whole)| part as f64 / whole.max(1) as f64);
        Column::from_f64s(shares.collect(), None)
    };
    Ok(match call.function {
        RowNumber => numbers(|place| place.row - place.partition.start + 1),
        Rank => numbers(|place| place.peers.start - place.partition.start + 1),
        DenseRank => numbers(|place| place.dense_rank),
        PercentRank => {
            shares(|place| (place.peers.start - place.partition.start, place.partition.len() - 1))
        }
        CumeDist => {
            shares(|place| (place.peers.end - place.partition.start, place.partition.len()))
        }
        Ntile => places
            .iter()
            .map(|place| tile(&place, &args[0]).map(Value::from))
            .collect::<Result<_>>()?,
        Lag | Lead => navigate::shifted(call, args, places),
        FirstValue | LastValue | NthValue => navigate::within_frame(call, args, places)?,
        Aggregate(function) => sliding::aggregate(function, call, args, places)?,
    })
}

/// When the rows do not divide evenly, the first tiles have one more.
fn tile(place: &Place, tiles: &Column) -> Result<Option<u64>> {
    let tile = |tiles: usize| {
        let (position, rows) = (place.row - place.partition.start, place.partition.len());
        let (size, larger) = (rows / tiles, rows % tiles);
        1 + if position < larger * (size + 1) {
            position / (size + 1)
        } else {
            (position - larger) / size
        } as u64
    };
    Ok(positive(WindowFunction::Ntile, tiles, place.row)?.map(tile))
}
