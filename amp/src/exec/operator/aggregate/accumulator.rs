//! The running state of one aggregate call, for all groups.

use super::Membership;
use super::extreme::Extremes;
use super::moments::Moments;
use super::percentile::percentiles;
use super::strings::joined_strings;
use super::total::{ExactTotal, FloatTotal, NumberTotal, counts_column};
use crate::{AggregateCall, AggregateFunction, Batch, Column, DataType, Error, Result};

pub(super) enum Accumulator {
    Count(Vec<i64>),
    Exact(Vec<ExactTotal>),
    Float(Vec<FloatTotal>),
    Number(Vec<NumberTotal>),
    Extreme(Extremes),
    Moments(Vec<Moments>),
    /// The arguments of every row, and its group.
    Kept {
        parts: Vec<Batch>,
        ids: Vec<u32>,
    },
}

/// The columns in which a partial result travels.
pub(super) fn state_types(call: &AggregateCall) -> Vec<DataType> {
    use AggregateFunction::*;
    let total = || match call.args[0].ty {
        DataType::Float => DataType::Float,
        ty if ty.is_number() => DataType::Number,
        ty if ty.is_integer() && ty != DataType::BigInt => DataType::BigInt,
        ty => DataType::decimal(DataType::MAX_PRECISION, ty.scale().unwrap_or(0)),
    };
    match call.function {
        Count => vec![DataType::BigInt],
        Sum => vec![total()],
        Avg => vec![total(), DataType::BigInt],
        Min | Max | PercentileCont(_) | PercentileDisc(_) | StringAgg(_) => vec![call.ty],
        statistic => vec![DataType::Float; Moments::state_width(statistic)],
    }
}

impl Accumulator {
    pub fn new(call: &AggregateCall) -> Self {
        use AggregateFunction::*;
        match call.function {
            Count => Accumulator::Count(Vec::new()),
            Sum | Avg if call.args[0].ty == DataType::Float => Accumulator::Float(Vec::new()),
            Sum | Avg if call.args[0].ty.is_number() => Accumulator::Number(Vec::new()),
            Sum | Avg => Accumulator::Exact(Vec::new()),
            Min | Max => Accumulator::Extreme(Extremes::new(call.ty)),
            PercentileCont(_) | PercentileDisc(_) | StringAgg(_) => {
                Accumulator::Kept { parts: Vec::new(), ids: Vec::new() }
            }
            _ => Accumulator::Moments(Vec::new()),
        }
    }

    pub fn grow(&mut self, groups: usize) {
        match self {
            Accumulator::Count(counts) => counts.resize(groups, 0),
            Accumulator::Exact(totals) => totals.resize(groups, ExactTotal::default()),
            Accumulator::Float(totals) => totals.resize(groups, FloatTotal::default()),
            Accumulator::Number(totals) => totals.resize(groups, NumberTotal::default()),
            Accumulator::Extreme(extremes) => extremes.grow(groups),
            Accumulator::Moments(moments) => moments.resize(groups, Moments::default()),
            Accumulator::Kept { .. } => {}
        }
    }

    pub fn values_held(&self) -> usize {
        if let Accumulator::Kept { ids, .. } = self { ids.len() } else { 0 }
    }

    pub fn add(&mut self, call: &AggregateCall, members: &Membership, args: &[Column]) {
        match self {
            Accumulator::Count(counts) => {
                match (args.first().filter(|arg| arg.null_count() > 0), &members.lists) {
                    (Some(values), _) => {
                        members.for_each_present(values, |group, _| counts[group] += 1)
                    }
                    (None, Some(lists)) => {
                        counts
                            .iter_mut()
                            .zip(lists)
                            .for_each(|(count, rows)| *count += rows.len() as i64);
                    }
                    (None, None) => members.ids.iter().for_each(|&id| counts[id as usize] += 1),
                }
            }
            Accumulator::Exact(totals) => ExactTotal::add_all(totals, members, &args[0], None),
            Accumulator::Float(totals) => FloatTotal::add_all(totals, members, &args[0], None),
            Accumulator::Number(totals) => NumberTotal::add_all(totals, members, &args[0], None),
            Accumulator::Extreme(extremes) => extremes.add(call, members, &args[0]),
            Accumulator::Moments(all) => Moments::add_all(all, members, args, call.function),
            Accumulator::Kept { parts, ids } => {
                let varying = if call.function.is_percentile() { &args[..1] } else { args };
                parts.push(Batch::new(varying.to_vec(), members.ids.len()));
                ids.extend_from_slice(&members.ids);
            }
        }
    }

    /// Takes in partial results.
    pub fn merge(&mut self, call: &AggregateCall, members: &Membership, state: &[Column]) {
        match self {
            Accumulator::Count(counts) => {
                members.for_each_present(&state[0], |group, row| {
                    counts[group] += state[0].int(row) as i64
                });
            }
            Accumulator::Exact(totals) => {
                ExactTotal::add_all(totals, members, &state[0], state.get(1))
            }
            Accumulator::Float(totals) => {
                FloatTotal::add_all(totals, members, &state[0], state.get(1))
            }
            Accumulator::Number(totals) => {
                NumberTotal::add_all(totals, members, &state[0], state.get(1))
            }
            Accumulator::Moments(moments) => members.for_each_present(&state[0], |group, row| {
                moments[group] = moments[group].plus(Moments::from_state(state, row));
            }),
            Accumulator::Extreme(_) | Accumulator::Kept { .. } => self.add(call, members, state),
        }
    }

    pub fn into_state(self, call: &AggregateCall) -> Result<Vec<Column>> {
        let keeps_count = call.function == AggregateFunction::Avg;
        Ok(match self {
            Accumulator::Count(counts) => vec![Column::from_i64s(counts, None)],
            Accumulator::Exact(totals) => ExactTotal::state(&totals, keeps_count)?,
            Accumulator::Float(totals) => FloatTotal::state(&totals, keeps_count),
            Accumulator::Number(totals) => NumberTotal::state(&totals, keeps_count)?,
            Accumulator::Extreme(extremes) => vec![extremes.finish()],
            Accumulator::Moments(moments) => Moments::state(&moments, call.function),
            Accumulator::Kept { ids, .. } if ids.is_empty() => vec![Column::Null(0)],
            Accumulator::Kept { .. } => {
                return Err(Error::internal("an aggregate of sorted values has no partial result"));
            }
        })
    }

    pub fn finish(self, call: &AggregateCall, groups: usize) -> Result<Column> {
        match self {
            Accumulator::Count(counts) => counts_column(counts, call.ty),
            Accumulator::Exact(totals) => ExactTotal::finish(&totals, call),
            Accumulator::Float(totals) => FloatTotal::finish(&totals, call),
            Accumulator::Number(totals) => NumberTotal::finish(&totals, call),
            Accumulator::Extreme(extremes) => Ok(extremes.finish()),
            Accumulator::Moments(moments) => Moments::finish(&moments, call),
            Accumulator::Kept { parts, ids } => {
                let mut args = Batch::concat(&parts).columns;
                args.resize(call.args.len(), Column::Null(ids.len()));
                match call.function {
                    AggregateFunction::StringAgg(orders) => {
                        joined_strings(call, &orders, &args, &ids, groups)
                    }
                    _ => percentiles(call, &args[0], &ids, groups),
                }
            }
        }
    }
}
