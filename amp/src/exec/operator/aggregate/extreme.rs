//! MIN and MAX, by the type's rule of comparison. Of values that compare equal, the first seen
//! wins.

use std::cmp::Ordering;

use super::Membership;
use super::total::nulls_unless;
use crate::key::{compare_rows, comparison_key};
use crate::{AggregateCall, AggregateFunction, Column, DataType, NO_ROW, Value};

pub(super) enum Extremes {
    /// For the types that compare as their integers do.
    Exact(Vec<Option<i128>>),
    General {
        /// Each group's comparison key and value.
        best: Vec<(Value, Value)>,
        /// Each group's best row in the batch at hand, so that only that row becomes a `Value`.
        leaders: Vec<u32>,
    },
}

/// Whether a value that compares so with the best one takes its place.
#[inline]
pub fn beats(function: AggregateFunction, ordering: Ordering) -> bool {
    if function == AggregateFunction::Min { ordering.is_lt() } else { ordering.is_gt() }
}

impl Extremes {
    pub fn new(ty: DataType) -> Self {
        if ty.scale().is_some()
            || matches!(ty, DataType::Date | DataType::Timestamp { zoned: false, .. })
        {
            Extremes::Exact(Vec::new())
        } else {
            Extremes::General { best: Vec::new(), leaders: Vec::new() }
        }
    }

    pub fn grow(&mut self, groups: usize) {
        match self {
            Extremes::Exact(best) => best.resize(groups, None),
            Extremes::General { best, leaders } => {
                best.resize(groups, Default::default());
                leaders.resize(groups, NO_ROW);
            }
        }
    }

    pub fn add(&mut self, call: &AggregateCall, members: &Membership, values: &Column) {
        match self {
            Extremes::Exact(best) => members.for_each_present(values, |group, row| {
                let value = values.int(row);
                if best[group].is_none_or(|best| beats(call.function, value.cmp(&best))) {
                    best[group] = Some(value);
                }
            }),
            Extremes::General { best, leaders } => {
                let (keys, mut led_groups) = (comparison_key(values, call.ty), Vec::new());
                members.for_each_present(values, |group, row| {
                    if leaders[group] == NO_ROW {
                        led_groups.push(group);
                    } else if !beats(
                        call.function,
                        compare_rows(&keys, row, &keys, leaders[group] as usize),
                    ) {
                        return;
                    }
                    leaders[group] = row as u32;
                });
                for group in led_groups {
                    let row = std::mem::replace(&mut leaders[group], NO_ROW) as usize;
                    let (key, best_key) = (keys.value(row), &best[group].0);
                    if best_key.is_null() || beats(call.function, key.cmp(best_key)) {
                        best[group] = (key, values.value(row));
                    }
                }
            }
        }
    }

    pub fn finish(self) -> Column {
        match self {
            Extremes::Exact(best) => Column::from_i128s(
                best.iter().map(|best| best.unwrap_or(0)).collect(),
                nulls_unless(best.len(), |group| best[group].is_some()),
            ),
            Extremes::General { best, .. } => {
                Column::from_values(best.iter().map(|(_, value)| value))
            }
        }
    }
}
