//! Aggregates over frames. Nothing is ever subtracted, so a value that has left a frame leaves no
//! error behind.

use std::ops::Range;

use super::frame::Places;
use crate::exec::operator::aggregate::{
    ExactTotal, FloatTotal, Moments, NumberTotal, beats, counts_column, percentiles,
};
use crate::key::{compare_rows, comparison_key};
use crate::{
    AggregateCall, AggregateFunction, Column, DataType, NO_ROW, Number, Result, WindowCall,
};

pub(super) fn aggregate(
    function: AggregateFunction,
    window: &WindowCall,
    args: &[Column],
    places: &Places,
) -> Result<Column> {
    use AggregateFunction::*;
    let call =
        AggregateCall { function, args: window.args.clone(), distinct: false, ty: window.ty };
    let frames: Vec<Range<usize>> = places.iter().map(|place| place.frame(window.frame)).collect();
    let is_present = |row: usize| args.first().is_none_or(|values| !values.is_null(row));
    match function {
        Count => counts_column(slide(&frames, is_present, |_| 1, |a, b| a + b), call.ty),
        Sum | Avg if call.args[0].ty == DataType::Float => {
            let one = |row| FloatTotal::new(args[0].value(row).as_float().unwrap_or(0.0), 1);
            FloatTotal::finish(&slide(&frames, is_present, one, FloatTotal::plus), &call)
        }
        Sum | Avg if call.args[0].ty.is_number() => {
            let one = |row| {
                NumberTotal::new(
                    Number::of(&args[0].value(row), DataType::Number).unwrap_or_default(),
                    1,
                )
            };
            NumberTotal::finish(&slide(&frames, is_present, one, NumberTotal::plus), &call)
        }
        Sum | Avg => {
            let one = |row| ExactTotal::new(args[0].int(row), 1);
            ExactTotal::finish(&slide(&frames, is_present, one, ExactTotal::plus), &call)
        }
        Min | Max => {
            let keys = comparison_key(&args[0], call.ty);
            let better = |earlier: Option<usize>, later: Option<usize>| match earlier.zip(later) {
                Some((a, b)) if beats(function, compare_rows(&keys, b, &keys, a)) => later,
                _ => earlier.or(later),
            };
            let best = slide(&frames, is_present, Some, better);
            let rows: Vec<u32> =
                best.iter().map(|row| row.map_or(NO_ROW, |row| row as u32)).collect();
            Ok(args[0].take_or_null(&rows))
        }
        PercentileCont(_) | PercentileDisc(_) => {
            let ids = places
                .partitions
                .iter()
                .zip(0..)
                .flat_map(|(rows, id)| rows.clone().map(move |_| id));
            let ids: Vec<u32> = ids.collect();
            Ok(percentiles(&call, &args[0], &ids, places.partitions.len())?.take(&ids))
        }
        _ => Moments::finish(
            &slide(&frames, is_present, |row| Moments::of_row(args, row), Moments::plus),
            &call,
        ),
    }
}

/// Combines the present rows of each frame, in order. Frames only move forward, so they act as a
/// queue: rows join a running total at the back, and leave a stack of suffix totals at the front.
fn slide<T: Copy + Default>(
    frames: &[Range<usize>],
    is_present: impl Fn(usize) -> bool,
    one: impl Fn(usize) -> T,
    plus: impl Fn(T, T) -> T,
) -> Vec<T> {
    let of_row = |row: usize| if is_present(row) { one(row) } else { T::default() };
    // `front[n]` combines the n rows before `back_rows`.
    let (mut front, mut back, mut back_rows) = (vec![T::default()], T::default(), 0..0);
    let total = |frame: &Range<usize>| {
        if frame.start >= back_rows.end {
            (back, back_rows) = (T::default(), frame.start..frame.start);
        } else if frame.start > back_rows.start {
            front.truncate(1);
            for row in (frame.start..back_rows.end).rev() {
                front.push(plus(of_row(row), front[front.len() - 1]));
            }
            (back, back_rows.start) = (T::default(), back_rows.end);
        }
        back = (back_rows.end..frame.end).map(of_row).fold(back, &plus);
        back_rows.end = frame.end;
        plus(front[back_rows.start - frame.start], back)
    };
    frames.iter().map(total).collect()
}
