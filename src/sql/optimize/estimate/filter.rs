//! The share of rows that pass conditions.
//!
//! Shares that statistics or an index give are multiplied. Of those that only a rule of thumb
//! gives, the first counts in full and each further one as 0.75, as in Teradata.

use std::ops::Bound;

use amp::{CompareOp, ExprKind, Function, Value};

use super::Confidence;
use super::Estimator;
use super::cardinality::{CardinalityEstimate, ColumnEstimate};
use super::period::CalendarFilter;
use crate::sql::optimize::constraint::{Constraint, compare_alike, constraints, sole_column};
use crate::sql::plan::{ColumnId, Scalar};

const EQUALITY: f64 = 0.1;
const FURTHER_VALUE: f64 = 0.01;
const CLOSED_RANGE: f64 = 0.2;
const OPEN_RANGE: f64 = 1.0 / 3.0;
const OTHER_CONDITION: f64 = 0.5;
const FURTHER_CONDITION: f64 = 0.75;

#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub share: f64,
    pub confidence: Confidence,
}

impl Share {
    fn guessed(share: f64) -> Self {
        Self { share, confidence: Confidence::No }
    }

    fn negated(self) -> Self {
        Self { share: 1.0 - self.share, ..self }
    }

    fn of_all(parts: &[Share]) -> Self {
        let (guesses, known): (Vec<Share>, Vec<Share>) =
            parts.iter().partition(|part| part.confidence == Confidence::No);
        let mut guesses: Vec<f64> = guesses.iter().map(|guess| guess.share).collect();
        guesses.sort_by(f64::total_cmp);
        let weighed = |(rank, share): (usize, f64)| {
            if rank + known.len() == 0 { share } else { share.max(FURTHER_CONDITION) }
        };
        let guessed: f64 = guesses.into_iter().enumerate().map(weighed).product();
        let ceiling = if parts.len() > 1 { Confidence::Low } else { Confidence::High };
        Self {
            share: guessed * known.iter().map(|part| part.share).product::<f64>(),
            confidence: parts.iter().map(|part| part.confidence).fold(ceiling, Confidence::min),
        }
    }
}

impl Estimator {
    pub fn filter(
        &self,
        input: &CardinalityEstimate,
        conditions: &[Scalar],
    ) -> CardinalityEstimate {
        let constraints = constraints(conditions);
        let Share { share, confidence } = self.share_given(input, conditions, &constraints);
        let calendar = CalendarFilter::find(input, &constraints);
        let correction = calendar.as_ref().map_or(1.0, |calendar| calendar.correction);
        let mut output = input.resized(input.rows * (share * correction).min(1.0));
        if let Some(calendar) = calendar.or_else(|| CalendarFilter::around(input, conditions)) {
            calendar.mark(input, &mut output);
        }
        output.confidence = input.confidence.min(confidence);
        for constraint in &constraints {
            let Some(column) = output.columns.get_mut(&constraint.column) else { continue };
            let kept_share = constraint_share(column, constraint).share;
            let listed = constraint.values.as_ref().map(|values| values.len() as f64);
            column.domain =
                listed.unwrap_or(column.domain * kept_share).min(column.domain).max(1.0);
            column.distinct = column.distinct.min(column.domain);
            column.top_share = (column.top_share / kept_share.max(f64::MIN_POSITIVE))
                .min(1.0)
                .max(1.0 / column.domain);
            column.confidence = column.confidence.max(if listed.is_some() {
                Confidence::Low
            } else {
                Confidence::No
            });
            (column.null_share, column.narrowed) = (0.0, true);
        }
        for condition in conditions {
            if let ExprKind::Compare { op: CompareOp::Eq, left, right } = &condition.kind {
                output.equate(left, right);
            }
        }
        output
    }

    /// The share of the rows whose columns meet these constraints.
    pub fn constrained_share(
        &self,
        input: &CardinalityEstimate,
        constraints: &[Constraint<ColumnId>],
    ) -> f64 {
        self.share_given(input, &[], constraints).share
    }

    pub(super) fn share(&self, input: &CardinalityEstimate, conditions: &[Scalar]) -> Share {
        self.share_given(input, conditions, &constraints(conditions))
    }

    fn share_given(
        &self,
        input: &CardinalityEstimate,
        conditions: &[Scalar],
        constraints: &[Constraint<ColumnId>],
    ) -> Share {
        let mut open: Vec<(&ColumnEstimate, &Constraint<ColumnId>)> = constraints
            .iter()
            .filter_map(|constraint| Some((input.columns.get(&constraint.column)?, constraint)))
            .collect();
        let mut parts: Vec<Share> = std::iter::from_fn(|| take_column_group(&mut open)).collect();
        for (column, constraint) in open {
            let is_unique = |origin: &&super::Origin| {
                origin.table.is_unique(|position| position == origin.column)
            };
            if constraint.values.is_none() || column.origin.as_ref().filter(is_unique).is_none() {
                self.note_missing(column.origin.as_ref());
            }
            parts.push(constraint_share(column, constraint));
        }
        let mut understood = vec![false; conditions.len()];
        for position in constraints.iter().flat_map(|constraint| &constraint.conditions) {
            understood.get_mut(*position).into_iter().for_each(|understood| *understood = true);
        }
        let others = conditions.iter().zip(understood).filter(|(_, understood)| !understood);
        parts.extend(others.map(|(condition, _)| self.condition_share(input, condition)));
        Share::of_all(&parts)
    }

    /// For a condition that is not a constraint on a bare column.
    fn condition_share(&self, input: &CardinalityEstimate, condition: &Scalar) -> Share {
        let of = |term: &Scalar| {
            crate::sql::plan::deeper(|| self.share(input, std::slice::from_ref(term)))
        };
        let column = sole_column(condition).and_then(|id| input.columns.get(&id));
        self.note_missing(column.and_then(|column| column.origin.as_ref()));
        match &condition.kind {
            ExprKind::Constant(value) => Share {
                share: f64::from(u8::from(*value == Value::Bool(true))),
                confidence: Confidence::High,
            },
            ExprKind::And(terms) => crate::sql::plan::deeper(|| self.share(input, terms)),
            ExprKind::Or(terms) => {
                let parts: Vec<Share> = terms.iter().map(of).collect();
                let confidence =
                    parts.iter().map(|part| part.confidence).fold(Confidence::Low, Confidence::min);
                if parts.iter().all(|part| part.confidence == Confidence::No) {
                    return Share::guessed(
                        parts.iter().map(|part| part.share).sum::<f64>().min(1.0),
                    );
                }
                Share {
                    share: 1.0 - parts.iter().map(|part| 1.0 - part.share).product::<f64>(),
                    confidence,
                }
            }
            ExprKind::Not(inner) => of(inner).negated(),
            // NOT IN asks whether a comparison is not false, which few are but the true ones.
            ExprKind::Compare { op: CompareOp::IsDistinctFrom, left, right }
                if matches!(right.kind, ExprKind::Constant(Value::Bool(false))) =>
            {
                of(left)
            }
            ExprKind::Compare { op: CompareOp::NotEq | CompareOp::IsDistinctFrom, .. } => {
                of(&condition.clone().negated()).negated()
            }
            ExprKind::IsNull(tested) => match column.filter(|_| tested.as_column().is_some()) {
                Some(column) if column.histogram().is_some() || column.null_share > 0.0 => {
                    Share { share: column.null_share, confidence: column.confidence }
                }
                _ => Share::guessed(EQUALITY),
            },
            _ => column
                .and_then(|column| tried_share(column, condition))
                .unwrap_or_else(|| rule_of_thumb(input, condition)),
        }
    }
}

/// Takes out the equalities on a group of columns that statistics or an index describe together.
fn take_column_group(open: &mut Vec<(&ColumnEstimate, &Constraint<ColumnId>)>) -> Option<Share> {
    if open.len() < 2 {
        return None;
    }
    let tables: Vec<_> =
        open.iter().filter_map(|(column, _)| Some(column.origin.as_ref()?.table.clone())).collect();
    tables
        .iter()
        .find_map(|table| {
            let place_of = |wanted: usize| {
                open.iter().position(|(column, constraint)| {
                    let is_wanted = |origin: &super::Origin| {
                        std::rc::Rc::ptr_eq(&origin.table, table) && origin.column == wanted
                    };
                    constraint.single_value().is_some()
                        && column.origin.as_ref().is_some_and(is_wanted)
                })
            };
            let (columns, places) = table.column_groups().into_iter().find_map(|columns| {
                Some((
                    columns,
                    columns.iter().map(|column| place_of(*column)).collect::<Option<Vec<_>>>()?,
                ))
            })?;
            let (distinct, confidence) = table.distinct(columns)?;
            let value: Vec<Value> =
                places.iter().filter_map(|place| open[*place].1.single_value().cloned()).collect();
            let histogram = table
                .table
                .statistics
                .histogram(columns)
                .filter(|histogram| histogram.columns == columns);
            let share =
                histogram.map_or(1.0 / distinct, |histogram| histogram.equal_fraction(&value));
            Some((places, Share { share, confidence }))
        })
        .map(|(places, share)| {
            let mut place = 0..;
            open.retain(|_| place.next().is_some_and(|place| !places.contains(&place)));
            share
        })
}

pub(super) fn constraint_share(
    column: &ColumnEstimate,
    constraint: &Constraint<ColumnId>,
) -> Share {
    let keyed_alike = |origin: &super::Origin| {
        compare_alike(origin.table.table.columns[origin.column].ty, constraint.compared_as)
    };
    let histogram = column.histogram().filter(|_| column.origin.as_ref().is_some_and(keyed_alike));
    let known = |share: f64| Share { share: share.min(1.0), confidence: column.confidence };
    let (low, high) = (constraint.range.0.as_ref(), constraint.range.1.as_ref());
    match (&constraint.values, histogram) {
        (Some(values), Some(histogram)) if !column.narrowed => known(
            values.iter().map(|value| histogram.equal_fraction(std::slice::from_ref(value))).sum(),
        ),
        (Some(values), _) if column.confidence > Confidence::No => {
            known(values.len() as f64 / column.domain)
        }
        (Some(values), _) if values.len() <= 2 => Share::guessed(values.len() as f64 * EQUALITY),
        (Some(values), _) => {
            Share::guessed((2.0 * EQUALITY + FURTHER_VALUE * values.len() as f64).min(1.0))
        }
        (None, Some(histogram)) if histogram.min.is_empty() && histogram.distinct > 0 => {
            Share::guessed(histogram.range_fraction(low, high))
        }
        (None, Some(histogram)) => known(histogram.range_fraction(low, high)),
        (None, None) if low == Bound::Unbounded || high == Bound::Unbounded => {
            Share::guessed(OPEN_RANGE)
        }
        (None, None) => Share::guessed(CLOSED_RANGE),
    }
}

/// Tries a condition on one column, such as a LIKE, on the values that its histogram names.
fn tried_share(column: &ColumnEstimate, condition: &Scalar) -> Option<Share> {
    let outcomes = column.outcomes(condition)?;
    let passed: f64 = outcomes
        .iter()
        .filter(|(outcome, _)| *outcome == Value::Bool(true))
        .map(|(_, rows)| rows)
        .sum();
    let tried: f64 = outcomes.iter().map(|(_, rows)| rows).sum();
    // That none of a sample passes says only that few do.
    let floor =
        if column.histogram()?.intervals.is_empty() { 0.0 } else { 0.5 / outcomes.len() as f64 };
    Some(Share {
        share: (passed / tried.max(1.0)).max(floor) * (1.0 - column.null_share),
        confidence: Confidence::Low,
    })
}

fn rule_of_thumb(input: &CardinalityEstimate, condition: &Scalar) -> Share {
    match &condition.kind {
        ExprKind::Compare { op: CompareOp::Eq | CompareOp::IsNotDistinctFrom, left, right } => {
            let sides =
                [left, right].map(|side| side.as_column().and_then(|id| input.columns.get(id)));
            let known =
                sides.into_iter().flatten().filter(|column| column.confidence > Confidence::No);
            match known.map(|column| column.domain).reduce(f64::max) {
                Some(domain) => Share { share: 1.0 / domain, confidence: Confidence::Low },
                None => Share::guessed(EQUALITY),
            }
        }
        ExprKind::Compare { left, right, .. } if left.is_constant() || right.is_constant() => {
            Share::guessed(OPEN_RANGE)
        }
        ExprKind::InList { .. } => Share::guessed(CLOSED_RANGE),
        ExprKind::Call { function: Function::Like { .. }, .. } => Share::guessed(EQUALITY),
        _ => Share::guessed(OTHER_CONDITION),
    }
}
