//! The one table of aggregate and window functions, for lookup, help and the reference.

use super::AggregateFunction::{self, *};
use super::WindowFunction::{self, *};
use crate::SortOrder;

#[derive(Clone, Copy, Debug)]
pub struct CallDoc {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub signature: &'static str,
    pub doc: &'static str,
    /// Every aggregate is also a window function.
    pub function: WindowFunction,
}

macro_rules! call_table {
    ($($name:literal $aliases:expr => $function:expr, $arguments:literal, $doc:literal;)*) => {
        pub const CALLS: &[CallDoc] = &[$(CallDoc {
            name: $name,
            aliases: &$aliases,
            signature: concat!($name, $arguments),
            doc: $doc,
            function: $function,
        }),*];
    };
}

call_table! {
    "COUNT" [] => Aggregate(Count), "([DISTINCT] value | *)",
        "The number of rows, or of values that are not NULL.";
    "SUM" [] => Aggregate(Sum), "([DISTINCT] value)", "The total of numbers or intervals.";
    "AVG" ["AVERAGE", "AVE"] => Aggregate(Avg), "([DISTINCT] value)",
        "The mean: a FLOAT for numbers, else a date or an interval.";
    "MIN" ["MINIMUM", "BOOL_AND"] => Aggregate(Min), "(value)",
        "The least value. FALSE is less than TRUE.";
    "MAX" ["MAXIMUM", "BOOL_OR"] => Aggregate(Max), "(value)", "The greatest value.";
    "VAR_POP" [] => Aggregate(VarPop), "([DISTINCT] x)", "The population variance.";
    "VAR_SAMP" ["VARIANCE"] => Aggregate(VarSamp), "([DISTINCT] x)", "The sample variance.";
    "STDDEV_POP" [] => Aggregate(StddevPop), "([DISTINCT] x)", "The population standard deviation.";
    "STDDEV_SAMP" ["STDDEV"] => Aggregate(StddevSamp),
        "([DISTINCT] x)",
        "The sample standard deviation.";
    "SKEW" [] => Aggregate(Skew), "([DISTINCT] x)", "The sample skewness, from three values up.";
    "KURTOSIS" [] => Aggregate(Kurtosis), "([DISTINCT] x)",
        "The sample excess kurtosis, from four values up.";
    "CORR" [] => Aggregate(Corr), "(y, x)", "Pearson's correlation of the pairs that have no NULL.";
    "COVAR_POP" [] => Aggregate(CovarPop), "(y, x)", "The population covariance.";
    "COVAR_SAMP" [] => Aggregate(CovarSamp), "(y, x)", "The sample covariance.";
    "REGR_SLOPE" [] => Aggregate(RegrSlope), "(y, x)", "The slope of the least-squares line.";
    "REGR_INTERCEPT" [] => Aggregate(RegrIntercept), "(y, x)",
        "Where the least-squares line meets the y axis.";
    "REGR_COUNT" [] => Aggregate(RegrCount), "(y, x)", "The number of pairs that have no NULL.";
    "REGR_R2" [] => Aggregate(RegrR2), "(y, x)",
        "The share of y's variance that the least-squares line explains.";
    "REGR_AVGX" [] => Aggregate(RegrAvgX), "(y, x)", "The mean of x over the pairs.";
    "REGR_AVGY" [] => Aggregate(RegrAvgY), "(y, x)", "The mean of y over the pairs.";
    "REGR_SXX" [] => Aggregate(RegrSxx), "(y, x)", "The sum of x's squared deviations.";
    "REGR_SXY" [] => Aggregate(RegrSxy), "(y, x)",
        "The sum of the products of x's and y's deviations.";
    "REGR_SYY" [] => Aggregate(RegrSyy), "(y, x)", "The sum of y's squared deviations.";
    "PERCENTILE_CONT" [] => Aggregate(PercentileCont(SortOrder::ASCENDING)),
        "(fraction) WITHIN GROUP (ORDER BY value)",
        "The value at that fraction of the order, interpolated.";
    "PERCENTILE_DISC" [] => Aggregate(PercentileDisc(SortOrder::ASCENDING)),
        "(fraction) WITHIN GROUP (ORDER BY value)",
        "The first value at or past that fraction of the order.";
    "MEDIAN" [] => Aggregate(PercentileCont(SortOrder::ASCENDING)),
        "(value)",
        "The middle value, or the mean of the middle two.";
    "STRING_AGG" ["LISTAGG"] => Aggregate(AggregateFunction::STRING_AGG),
        "([DISTINCT] text [, separator] [ORDER BY ...])",
        "The values as one TEXT, in the order of up to 8 keys.";
    "XMLAGG" [] => Aggregate(AggregateFunction::STRING_AGG),
        "(text [ORDER BY ...])",
        "STRING_AGG with a blank as the separator.";
    "ROW_NUMBER" [] => RowNumber, "() OVER (...)", "The row's position in its partition, from 1.";
    "RANK" [] => Rank, "() OVER (...)", "The position of the first row that ties with this one.";
    "DENSE_RANK" [] => DenseRank, "() OVER (...)", "The rank, with no gaps after ties.";
    "PERCENT_RANK" [] => PercentRank, "() OVER (...)", "(rank - 1) / (rows - 1).";
    "CUME_DIST" [] => CumeDist, "() OVER (...)",
        "The share of rows that come before this one or tie with it.";
    "NTILE" [] => Ntile, "(n) OVER (...)", "Which of n nearly equal runs holds the row, from 1.";
    "LAG" [] => Lag, "(value [, offset [, default]]) OVER (...)", "The value so many rows earlier.";
    "LEAD" [] => Lead, "(value [, offset [, default]]) OVER (...)", "The value so many rows later.";
    "FIRST_VALUE" [] => FirstValue, "(value) OVER (...)", "The value in the frame's first row.";
    "LAST_VALUE" [] => LastValue, "(value) OVER (...)", "The value in the frame's last row.";
    "NTH_VALUE" [] => NthValue, "(value, n) OVER (...)", "The value in the frame's nth row.";
}

impl WindowFunction {
    /// Finds a window or aggregate function by its name or an alias, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let is_name = |known: &&str| known.eq_ignore_ascii_case(name);
        let call =
            CALLS.iter().find(|call| is_name(&call.name) || call.aliases.iter().any(is_name))?;
        Some(call.function)
    }

    pub fn name(self) -> &'static str {
        self.doc().map_or("", |call| call.name)
    }

    pub(super) fn doc(self) -> Option<&'static CallDoc> {
        let listed = match self {
            Aggregate(PercentileCont(_)) => Aggregate(PercentileCont(SortOrder::ASCENDING)),
            Aggregate(PercentileDisc(_)) => Aggregate(PercentileDisc(SortOrder::ASCENDING)),
            Aggregate(StringAgg(_)) => Aggregate(AggregateFunction::STRING_AGG),
            other => other,
        };
        CALLS.iter().find(|call| call.function == listed)
    }
}

impl AggregateFunction {
    /// A percentile comes in ascending order.
    pub fn named(name: &str) -> Option<Self> {
        if let Aggregate(function) = WindowFunction::named(name)? { Some(function) } else { None }
    }

    pub fn name(self) -> &'static str {
        Aggregate(self).name()
    }
}
