//! What a row must satisfy by itself: the table's CHECKs, and that it falls in some partition.

use std::ops::Bound;

use amp::{
    Batch, Column, DataType, EvalContext, Expr, ExprKind, Function, RequestContext, Value, evaluate,
};

use super::axis::carried;
use crate::sql::catalog::Table;
use crate::sql::optimize::constraints;

/// How many places of a made-up text of fixed length vary.
const STEM_DIGITS: usize = 4;

pub struct Rule {
    /// As in `the partitioning`.
    pub label: String,
    /// The table's columns that it reads, ascending.
    pub columns: Vec<usize>,
    /// Over a batch of just those columns. A row passes unless it is false.
    condition: Expr,
}

/// One rule for each part of a CHECK, and for each level of partitioning.
pub fn rules_of(table: &Table) -> Vec<Rule> {
    let checks = table.checks.iter().flat_map(|check| {
        let label = format!("CHECK ({})", check.condition.text);
        check
            .check
            .condition
            .conjuncts()
            .into_iter()
            .map(move |part| Rule::new(label.clone(), part))
    });
    let levels = table.layout.primary.partitioning.iter();
    let levels = levels.map(|level| {
        Rule::new("the partitioning".to_owned(), &level.number.clone().null_test().negated())
    });
    checks.chain(levels).filter(|rule| !rule.columns.is_empty()).collect()
}

impl Rule {
    fn new(label: String, condition: &Expr) -> Self {
        let mut columns: Vec<usize> = condition.columns().copied().collect();
        columns.sort_unstable();
        columns.dedup();
        let condition =
            condition.map_columns(|column| columns.partition_point(|other| other < column));
        Self { label, columns, condition }
    }

    /// Which rows of its columns pass. One on which it cannot be evaluated does not.
    pub fn verdicts(&self, rows: &Batch, context: &mut EvalContext) -> Vec<bool> {
        match evaluate(&self.condition, rows, context) {
            Ok(verdicts) => {
                verdicts.values().map(|verdict| verdict != Value::Bool(false)).collect()
            }
            Err(_) if rows.rows <= 1 => vec![false; rows.rows],
            Err(_) => {
                let half = rows.rows / 2;
                let halves = [rows.slice(0, half), rows.slice(half, rows.rows - half)];
                halves.iter().flat_map(|half| self.verdicts(half, context)).collect()
            }
        }
    }
}

/// What the rules on one column alone allow.
pub struct Allowed<'a> {
    ty: DataType,
    rules: Vec<&'a Rule>,
    request: &'a RequestContext,
}

impl<'a> Allowed<'a> {
    pub fn new(
        table: &Table,
        column: usize,
        rules: &'a [Rule],
        request: &'a RequestContext,
    ) -> Self {
        let rules = rules.iter().filter(|rule| rule.columns == [column]).collect();
        Self { ty: table.columns[column].ty, rules, request }
    }

    pub fn retain(&self, values: &mut Vec<Value>) {
        for rule in &self.rules {
            let rows = Batch::new(vec![Column::from_values(values.iter())], values.len());
            let mut verdicts =
                rule.verdicts(&rows, &mut self.request.for_step(0, None)).into_iter();
            values.retain(|_| verdicts.next() == Some(true));
        }
    }

    pub fn allows(&self, value: &Value) -> bool {
        let mut values = vec![value.clone()];
        self.retain(&mut values);
        !values.is_empty()
    }

    /// The least and greatest value, as far as comparisons and RANGE_N tell.
    pub fn bounds(&self) -> (Option<Value>, Option<Value>) {
        let end = |bound: &Bound<Value>| match bound {
            Bound::Included(value) | Bound::Excluded(value) => Some(value.clone()),
            Bound::Unbounded => None,
        };
        let compared = constraints(self.rules.iter().map(|rule| &rule.condition));
        let mut ends: Vec<_> =
            compared.iter().map(|found| (end(&found.range.0), end(&found.range.1))).collect();
        for node in self.nodes() {
            if let ExprKind::Call { function: Function::RangeN(ranges), args } = &node.kind
                && let Some(tested) = args.first().filter(|tested| is_column_or_its_cast(tested))
                && let Some((first, last)) = ranges.ranges().first().zip(ranges.ranges().last())
            {
                let in_column_type = |value: Option<Value>| carried(&value?, tested.ty, self.ty);
                ends.push((in_column_type(first.start.clone()), in_column_type(end(&last.end))));
            }
        }
        let (lows, highs): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
        (lows.into_iter().flatten().max(), highs.into_iter().flatten().min())
    }

    /// The constants that the rules mention, which are where allowed values are likely to be.
    pub fn landmarks(&self) -> Vec<Value> {
        let mentioned = self.nodes().flat_map(|node| match &node.kind {
            ExprKind::Constant(value) => vec![(value, node.ty)],
            ExprKind::InList { values, .. } => {
                values.keys().iter().map(|key| (key, values.ty())).collect()
            }
            _ => Vec::new(),
        });
        let mentioned: Vec<_> = mentioned.filter(|(value, _)| !value.is_null()).collect();
        let (low, high) = self.bounds();
        let named = mentioned.iter().filter_map(|(value, ty)| carried(value, *ty, self.ty));
        let lengths = mentioned
            .iter()
            .filter(|(_, ty)| ty.is_integer())
            .filter_map(|(value, _)| value.as_int());
        named.chain(low).chain(high).chain(lengths.flat_map(|length| self.stems(length))).collect()
    }

    /// A number in a rule on text may be its length. These reach it when they are numbered.
    fn stems(&self, length: i128) -> impl Iterator<Item = Value> {
        let most = self.ty.text().map_or(0, |text| text.length as usize);
        let length = usize::try_from(length).ok().filter(|length| *length <= most).unwrap_or(0);
        (1..=STEM_DIGITS)
            .filter(move |digits| *digits < length)
            .map(move |digits| Value::from("0".repeat(length - digits)))
    }

    fn nodes(&self) -> impl Iterator<Item = &'a Expr> {
        self.rules.iter().flat_map(|rule| rule.condition.nodes())
    }
}

fn is_column_or_its_cast(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Cast { expr, .. } => expr.as_column().is_some(),
        _ => expr.as_column().is_some(),
    }
}
