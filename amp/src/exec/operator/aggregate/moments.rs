//! Variance, skewness, kurtosis, covariance and regression.
//!
//! The state is means and sums of deviations from them, combined by the pairwise formulas of Chan
//! and Pébay. Unlike raw sums of powers, these keep their digits when the values lie far from zero.

use super::Membership;
use super::total::{counts_column, floats_column};
use crate::{AggregateCall, AggregateFunction, Column, Result};

/// A function of one argument has it as both `x` and `y`.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    count: f64,
    mean_x: f64,
    xx: f64,
    mean_y: f64,
    yy: f64,
    xy: f64,
    xxx: f64,
    xxxx: f64,
}

fn float_at(column: &Column, row: usize) -> Option<f64> {
    match column {
        Column::Float(array) if !column.is_null(row) => Some(array.value(row)),
        _ => None,
    }
}

impl Moments {
    /// The arguments are `x`, or `y` and `x`. A row with a NULL counts for nothing.
    pub fn of_row(args: &[Column], row: usize) -> Self {
        let at = |arg: Option<&Column>| float_at(arg?, row);
        match (at(args.first()), at(args.last())) {
            (Some(mean_y), Some(mean_x)) => {
                Moments { count: 1.0, mean_x, mean_y, ..Moments::default() }
            }
            _ => Moments::default(),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if self.count == 0.0 { other } else { self };
        }
        let count = self.count + other.count;
        let (a, b) = (self.count / count, other.count / count);
        let (dx, dy, weight) =
            (other.mean_x - self.mean_x, other.mean_y - self.mean_y, self.count * b);
        let third = dx.powi(3) * weight * (a - b) + 3.0 * dx * (a * other.xx - b * self.xx);
        let fourth = dx.powi(4) * weight * (a * a - a * b + b * b)
            + 6.0 * dx * dx * (a * a * other.xx + b * b * self.xx)
            + 4.0 * dx * (a * other.xxx - b * self.xxx);
        Moments {
            count,
            mean_x: self.mean_x + dx * b,
            xx: self.xx + other.xx + dx * dx * weight,
            mean_y: self.mean_y + dy * b,
            yy: self.yy + other.yy + dy * dy * weight,
            xy: self.xy + other.xy + dx * dy * weight,
            xxx: self.xxx + other.xxx + third,
            xxxx: self.xxxx + other.xxxx + fourth,
        }
    }

    /// Adds a row to each one's group.
    pub(super) fn add_all(
        groups: &mut [Self],
        members: &Membership,
        args: &[Column],
        function: AggregateFunction,
    ) {
        match (args, Self::state_width(function)) {
            ([values @ Column::Float(array)], 3) => {
                members.for_each_present(values, |group, row| {
                    groups[group].add_to_variance(array.value(row));
                })
            }
            _ => members.for_each_present(&args[0], |group, row| {
                groups[group] = groups[group].plus(Self::of_row(args, row));
            }),
        }
    }

    /// As [`plus`](Self::plus) of one row, for the fields that a variance needs.
    #[inline]
    fn add_to_variance(&mut self, x: f64) {
        let (share, dx) = (1.0 / (self.count + 1.0), x - self.mean_x);
        if self.count > 0.0 {
            self.xx += dx * dx * (self.count * share);
        }
        self.mean_x += dx * share;
        self.count += 1.0;
    }

    /// How many of the leading fields the function needs.
    pub(super) fn state_width(function: AggregateFunction) -> usize {
        use AggregateFunction::*;
        match function {
            VarPop | VarSamp | StddevPop | StddevSamp => 3,
            Skew | Kurtosis => 8,
            _ => 6,
        }
    }

    pub(super) fn state(groups: &[Self], function: AggregateFunction) -> Vec<Column> {
        let fields = |m: &Self| [m.count, m.mean_x, m.xx, m.mean_y, m.yy, m.xy, m.xxx, m.xxxx];
        let column = |field: usize| {
            Column::from_f64s(groups.iter().map(|m| fields(m)[field]).collect(), None)
        };
        (0..Self::state_width(function)).map(column).collect()
    }

    pub(super) fn from_state(state: &[Column], row: usize) -> Self {
        let [count, mean_x, xx, mean_y, yy, xy, xxx, xxxx] = std::array::from_fn(|field| {
            state.get(field).and_then(|column| float_at(column, row)).unwrap_or(0.0)
        });
        Moments { count, mean_x, xx, mean_y, yy, xy, xxx, xxxx }
    }

    pub fn finish(groups: &[Self], call: &AggregateCall) -> Result<Column> {
        match call.function {
            AggregateFunction::RegrCount => {
                counts_column(groups.iter().map(|m| m.count as i64).collect(), call.ty)
            }
            function => floats_column(groups.iter().map(|moments| moments.statistic(function))),
        }
    }

    /// `None` where the statistic is undefined.
    fn statistic(&self, function: AggregateFunction) -> Option<f64> {
        use AggregateFunction::*;
        let Moments { count: n, mean_x, xx, mean_y, yy, xy, xxx, xxxx } = *self;
        let (variance, x_varies) = (xx / (n - 1.0), xx != 0.0);
        Some(match function {
            _ if n == 0.0 => return None,
            VarPop => xx / n,
            StddevPop => (xx / n).sqrt(),
            VarSamp if n > 1.0 => variance,
            StddevSamp if n > 1.0 => variance.sqrt(),
            Skew if n > 2.0 && x_varies => {
                n / ((n - 1.0) * (n - 2.0)) * xxx / (variance * variance.sqrt())
            }
            Kurtosis if n > 3.0 && x_varies => {
                let scaled = n * (n + 1.0) / (n - 1.0) * xxxx / (variance * variance);
                (scaled - 3.0 * (n - 1.0) * (n - 1.0)) / ((n - 2.0) * (n - 3.0))
            }
            CovarPop => xy / n,
            CovarSamp if n > 1.0 => xy / (n - 1.0),
            Corr if x_varies && yy != 0.0 => (xy / xx * (xx / yy).sqrt()).clamp(-1.0, 1.0),
            RegrSlope if x_varies => xy / xx,
            RegrIntercept if x_varies => mean_y - xy / xx * mean_x,
            RegrR2 if x_varies && yy == 0.0 => 1.0,
            RegrR2 if x_varies => (xy / xx * (xy / yy)).clamp(0.0, 1.0),
            RegrAvgX => mean_x,
            RegrAvgY => mean_y,
            RegrSxx => xx,
            RegrSxy => xy,
            RegrSyy => yy,
            _ => return None,
        })
    }
}
