//! Partial GROUP BY: groups one part of an aggregate's input early, and finishes the groups later.
//!
//! ```sql
//! SELECT d.g, SUM(f.x), SUM(d.y), COUNT(*) FROM f JOIN d ON f.k = d.k GROUP BY d.g   -- is
//! SELECT d.g, SUM(p.s), SUM(d.y * p.n), SUM(p.n)
//! FROM (SELECT k, SUM(x) AS s, COUNT(*) AS n FROM f GROUP BY k) p JOIN d ON p.k = d.k GROUP BY d.g
//! ```
//!
//! The part is grouped on every column of it that is read later, so the rows of one group would all
//! have fared alike. Partial results have wide types, so only a finished one can overflow. Whether
//! it pays is for the optimizer to say.

use amp::step::JoinKind;
use amp::{AggregateCall, AggregateFunction, ArithmeticOp, DataType, Expr};

use super::context::column_for;
use super::distinct::zero_if_null;
use super::early_values::{digits, never_fails, to_widest, widened};
use crate::sql::catalog::statistics::is_large_object;
use crate::sql::plan::{
    ColumnId, ColumnSet, Columns, Join, Plan, Scalar, deeper, is_risky, reads_any, reads_only,
};

/// Wider values leave too little room in a DECIMAL for the partial sums of many rows.
const MAX_SUMMED_DIGITS: u32 = 32;

pub(super) type Call = AggregateCall<ColumnId>;

/// Rows that may be grouped before the rest of an aggregate's input is joined to them.
#[derive(Clone)]
pub struct Part<'a> {
    pub plan: &'a Plan,
    /// The way down to it, by positions among each operator's inputs.
    path: Vec<usize>,
    /// An outer join may put NULLs in its place.
    is_padded: bool,
    /// Those of the joins and filters above it.
    conditions: Vec<&'a Scalar>,
}

impl<'a> Part<'a> {
    pub fn whole(plan: &'a Plan) -> Self {
        Self { plan, path: Vec::new(), is_padded: false, conditions: Vec::new() }
    }

    /// The inputs of a tree of joins, and the joins within it, that have no partial results yet.
    pub fn all_within(plan: &'a Plan, columns: &Columns) -> Vec<Self> {
        let mut parts = Vec::new();
        Self::whole(plan).add_inputs(&mut parts);
        parts.retain(|part| !part.plan.columns().into_iter().any(|id| columns.is_partial(id)));
        parts
    }

    fn add_inputs(&self, parts: &mut Vec<Self>) {
        let padding: &[bool] = match self.plan {
            Plan::Filter { input, .. } if matches!(**input, Plan::Join(_)) => &[false],
            Plan::Join(join) => match join.kind {
                JoinKind::Inner => &[false, false],
                JoinKind::Left => &[false, true],
                JoinKind::Full => &[true, true],
                JoinKind::Semi | JoinKind::Anti | JoinKind::Mark | JoinKind::Single => &[false],
            },
            _ => &[],
        };
        for (position, (plan, is_padded)) in self.plan.inputs().into_iter().zip(padding).enumerate()
        {
            let mut part = Self { plan, is_padded: self.is_padded || *is_padded, ..self.clone() };
            part.path.push(position);
            part.conditions.extend(self.plan.expressions());
            deeper(|| part.add_inputs(parts));
            parts.extend(matches!(self.plan, Plan::Join(_)).then_some(part));
        }
    }
}

/// The same inner joins, where the last is to a filtered table, with that done straight after the
/// input that it filters. The two can then be grouped together.
pub fn with_filter_joined_first(plan: &Plan) -> Option<Plan> {
    let is_movable = |join: &Join| {
        let is_fixed = |condition: &Scalar| condition.has_effects() || is_risky(condition);
        join.kind == JoinKind::Inner && !join.conditions.iter().any(is_fixed)
    };
    let Plan::Join(last) = plan else { return None };
    let (Plan::Join(first), Plan::Filter { .. }) = (&last.left, &last.right) else { return None };
    if !is_movable(last) || !is_movable(first) {
        return None;
    }
    let is_linked = |side: &Plan| {
        let columns = side.column_set();
        last.conditions.iter().any(|condition| reads_any(condition, &columns))
    };
    let mut joined = first.clone();
    let filtered = match (is_linked(&first.left), is_linked(&first.right)) {
        (true, false) => &mut joined.left,
        (false, true) => &mut joined.right,
        _ => return None,
    };
    *filtered = filtered.take().join(JoinKind::Inner, last.right.clone(), last.conditions.clone());
    Some(Plan::Join(joined))
}

/// An aggregate in two stages.
#[derive(Default)]
pub struct Stages {
    pub partial_groups: Vec<(ColumnId, Scalar)>,
    pub(super) partial_calls: Vec<(ColumnId, Call)>,
    pub(super) groups: Vec<(ColumnId, Scalar)>,
    pub(super) calls: Vec<(ColumnId, Call)>,
    /// The results that are computed from finished calls.
    pub(super) results: Vec<(ColumnId, Scalar)>,
    /// The columns of the aggregate that was split.
    pub(super) emitted: Vec<ColumnId>,
}

impl Stages {
    /// `None` if the answer could differ.
    pub fn new(
        groups: &[(ColumnId, Scalar)],
        calls: &[(ColumnId, Call)],
        part: &Part,
        columns: &mut Columns,
    ) -> Option<Self> {
        Self::with_partials(Vec::new(), groups, calls, part, columns)
    }

    /// With a first stage that computes these results already.
    pub(super) fn with_partials(
        partial_calls: Vec<(ColumnId, Call)>,
        groups: &[(ColumnId, Scalar)],
        calls: &[(ColumnId, Call)],
        part: &Part,
        columns: &mut Columns,
    ) -> Option<Self> {
        let keys = groups.iter().map(|(_, key)| key);
        let args = calls.iter().flat_map(|(_, call)| &call.args);
        if keys.chain(args).chain(part.conditions.iter().copied()).any(Scalar::has_effects) {
            return None;
        }
        let emitted = groups.iter().map(|(id, _)| *id).chain(calls.iter().map(|(id, _)| *id));
        let stages = Self { partial_calls, emitted: emitted.collect(), ..Self::default() };
        let produced = part.plan.column_set();
        let mut splitter = Splitter { part, produced, columns, stages, reads_rows_late: false };
        part.conditions.iter().try_for_each(|condition| splitter.keep_for_later(condition))?;
        groups.iter().try_for_each(|(id, key)| splitter.group(*id, key))?;
        calls.iter().try_for_each(|(id, call)| splitter.call(*id, call))?;
        if splitter.stages.partial_calls.is_empty() {
            // A partial result is what marks the first stage as one.
            splitter.weight();
        }
        // With no groups, the first stage gives a row even for no rows.
        let tolerates_a_row =
            part.path.is_empty() && groups.is_empty() && !splitter.reads_rows_late;
        (tolerates_a_row || !splitter.stages.partial_groups.is_empty()).then_some(splitter.stages)
    }

    /// The first stage, over the part.
    pub fn first(&self, part: &Part) -> Plan {
        Plan::Aggregate {
            input: Box::new(part.plan.clone()),
            groups: self.partial_groups.clone(),
            calls: self.partial_calls.clone(),
        }
    }

    /// The second stage, over the aggregate's input with `first` in the place of the part.
    pub fn finish(self, input: &Plan, part: &Part, first: Plan, columns: &Columns) -> Plan {
        let mut input = Box::new(input.clone());
        *input.below_mut(&part.path) = first;
        Plan::Aggregate { input, groups: self.groups, calls: self.calls }
            .extend(self.results, columns)
    }
}

struct Splitter<'a> {
    part: &'a Part<'a>,
    /// The part's columns.
    produced: ColumnSet,
    columns: &'a mut Columns,
    stages: Stages,
    /// Whether some call still takes its argument from the rows of the second stage.
    reads_rows_late: bool,
}

impl Splitter<'_> {
    fn group(&mut self, id: ColumnId, key: &Scalar) -> Option<()> {
        let is_computed = key.as_column().is_none() && reads_any(key, &self.produced);
        let key = if is_computed && self.can_compute_early(key) {
            let early = column_for(key, self.columns);
            self.stages.partial_groups.push((early, key.clone()));
            self.columns.scalar(early)
        } else {
            self.keep_for_later(key).map(|()| key.clone())?
        };
        self.stages.groups.push((id, key));
        Some(())
    }

    fn call(&mut self, mut id: ColumnId, call: &Call) -> Option<()> {
        use AggregateFunction::{Avg, Count, Max, Min, Sum};
        let finishing = match (call.function, &call.args[..]) {
            (Min | Max, [value]) if self.can_compute_early(value) => {
                over(call.function, self.partial(call.clone()), call.ty)
            }
            // Repeated rows make no difference to these.
            (function, args) if call.distinct || matches!(function, Min | Max) => {
                self.reads_rows_late = true;
                args.iter().try_for_each(|arg| self.keep_for_later(arg)).map(|()| call.clone())?
            }
            (Count, args) => {
                let counts = self.counts(args.first())?;
                self.stages.results.push(zero_if_null(&mut id, self.columns));
                over(Sum, counts, call.ty)
            }
            (Sum, [value]) => over(Sum, self.sums(value)?, call.ty),
            (Avg, [value]) if call.ty == DataType::Float => return self.average(id, value),
            _ => return None,
        };
        self.stages.calls.push((id, finishing));
        Some(())
    }

    fn average(&mut self, id: ColumnId, value: &Scalar) -> Option<()> {
        // A NUMBER's quotient rounds to the same FLOAT as AVG's.
        let divided_as = if value.ty == DataType::Float { value.ty } else { DataType::Number };
        let [sum, count] = [self.sums(value)?, self.counts(Some(value))?].map(|values| {
            let ty = sum_type(values.ty)?;
            let total = self.columns.add(None, "total".into(), ty);
            self.stages.calls.push((total, over(AggregateFunction::Sum, values, ty)));
            self.columns.scalar(total).convert(divided_as).ok()
        });
        let mean = Expr::arithmetic(ArithmeticOp::Divide, sum?, count?).ok()?;
        self.stages.results.push((id, mean.convert(DataType::Float).ok()?));
        Some(())
    }

    /// What each row of the second stage adds to the COUNT of a value, or of rows.
    fn counts(&mut self, value: Option<&Scalar>) -> Option<Scalar> {
        let Some(value) = value else { return Some(self.weight()) };
        if let Some(early) = self.early_number(value) {
            return Some(self.partial(over(AggregateFunction::Count, early, DataType::BigInt)));
        }
        self.keep_for_later(value)?;
        self.reads_rows_late = true;
        Expr::case(vec![(value.clone().null_test().negated(), self.weight())], None).ok()
    }

    /// What each row of the second stage adds to the SUM of a value.
    fn sums(&mut self, value: &Scalar) -> Option<Scalar> {
        let ty = sum_type(value.ty)?;
        if digits(value).is_some_and(|digits| digits > MAX_SUMMED_DIGITS) {
            return None;
        }
        if let Some(early) = self.early_number(value) {
            let ty = sum_type(early.ty)?;
            return Some(self.partial(over(AggregateFunction::Sum, early, ty)));
        }
        self.keep_for_later(value)?;
        self.reads_rows_late = true;
        Expr::arithmetic(ArithmeticOp::Multiply, value.clone().convert(ty).ok()?, self.weight())
            .ok()
    }

    /// The value as the first stage can compute it, if it can.
    fn early_number(&mut self, value: &Scalar) -> Option<Scalar> {
        if self.can_compute_early(value) {
            return Some(value.clone());
        }
        let mut checks = Vec::new();
        let wide = widened(value, &mut checks).filter(|_| self.belongs_to_part(value))?;
        for (checked, ty) in checks {
            for function in [AggregateFunction::Min, AggregateFunction::Max] {
                // Nothing reads this result: it only fails, if a row that was joined overflows.
                let extreme = self.partial(over(function, checked.clone(), checked.ty));
                let check = over(function, extreme.convert(ty).ok()?, ty);
                self.stages.calls.push((self.columns.add(None, "range".into(), ty), check));
            }
        }
        to_widest(wide)
    }

    fn can_compute_early(&self, expr: &Scalar) -> bool {
        self.belongs_to_part(expr) && (self.part.path.is_empty() || never_fails(expr))
    }

    /// Whether the part alone gives its value, and a padded row would have given it none.
    fn belongs_to_part(&self, expr: &Scalar) -> bool {
        reads_only(expr, &self.produced) && (!self.part.is_padded || expr.is_null_when(&|_| true))
    }

    /// How many rows each row of the second stage stands for.
    fn weight(&mut self) -> Scalar {
        let (function, ty) = (AggregateFunction::Count, DataType::BigInt);
        let count = self.partial(Call { function, args: Vec::new(), distinct: false, ty });
        if !self.part.is_padded {
            return count;
        }
        let args = vec![count, Expr::constant(1, ty)];
        Expr::new(amp::ExprKind::Call { function: amp::Function::Coalesce, args }, ty)
    }

    fn partial(&mut self, call: Call) -> Scalar {
        let calls = &mut self.stages.partial_calls;
        let known = calls.iter().find(|(_, known)| *known == call).map(|(id, _)| *id);
        let id = known.unwrap_or_else(|| {
            let id = self.columns.add_partial(call.ty);
            calls.push((id, call));
            id
        });
        self.columns.scalar(id)
    }

    /// Groups the part on the columns that an expression reads of it. `None` if the expression
    /// could tell the rows of one group apart, such as `'a'` from `'A '`.
    fn keep_for_later(&mut self, expr: &Scalar) -> Option<()> {
        let of_part = expr.substitute(|id, ty| match self.produced.contains(id) {
            true => Expr::column(*id, ty),
            false => Expr::null(ty),
        });
        if expr.as_column().is_none() && of_part.tells_equal_values_apart() {
            return None;
        }
        for node in of_part.nodes() {
            let Some(&id) = node.as_column() else { continue };
            let key = self.columns.scalar(id);
            let is_retyped = key.ty != node.ty && key.ty.has_equal_spellings();
            if is_retyped || is_large_object(key.ty) {
                return None;
            }
            if self.stages.partial_groups.iter().all(|(known, _)| *known != id) {
                self.stages.partial_groups.push((id, key));
            }
        }
        Some(())
    }
}

fn over(function: AggregateFunction, value: Scalar, ty: DataType) -> Call {
    Call { function, args: vec![value], distinct: false, ty }
}

/// A type that holds the sum of very many values. `None` for an interval, which has none.
fn sum_type(value: DataType) -> Option<DataType> {
    match value {
        DataType::ByteInt | DataType::SmallInt | DataType::Integer => Some(DataType::BigInt),
        DataType::Float => Some(value),
        _ if value.is_number() => Some(DataType::Number),
        _ => value.digits().map(|(_, scale)| DataType::decimal(DataType::MAX_PRECISION, scale)),
    }
}
