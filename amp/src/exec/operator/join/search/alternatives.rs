//! Reads a residual as an OR of ANDs of tests that an index can answer.
//!
//! Every pair that passes the residual passes all the tests of some alternative. The converse need
//! not hold: whatever is not understood is left out, which only lets more pairs through.

use std::sync::Arc;

use super::bound::Bound;
use super::sum::{Sum, without_exact_casts};
use crate::exec::operator::JoinedRow;
use crate::step::Side;
use crate::{
    Batch, CompareOp, DataType, EvalContext, Expr, ExprKind, Function, PeriodEdge, Value, select,
};

/// A larger conjunct is left out.
const MOST_NODES: usize = 2000;
/// Limits the time and the stack that reading one residual takes.
const MOST_STEPS: usize = 400;

#[derive(PartialEq)]
pub(super) enum Test {
    /// A condition on one side alone.
    Filter { side: Side, condition: Expr },
    /// The left row's bound against the right row's, by an equality or an ordering.
    Compare { op: CompareOp, bounds: [Bound; 2] },
}

pub(super) type Alternative = Vec<Arc<Test>>;
type Alternatives = Vec<Alternative>;

/// At most `most` alternatives. `None` if they would let every pair through.
pub(super) fn alternatives(
    residual: &Expr,
    joined: JoinedRow,
    most: usize,
) -> Option<Alternatives> {
    if residual.has_effects() {
        return None;
    }
    let mut reader = Reader { joined, most, steps_left: MOST_STEPS };
    let is_small = |conjunct: &&Expr| conjunct.nodes().nth(MOST_NODES).is_none();
    let conjuncts = residual.conjuncts().into_iter().filter(is_small);
    Some(reader.all(conjuncts, Reader::when_true)).filter(|all| !all.iter().any(Vec::is_empty))
}

fn every_pair() -> Alternatives {
    vec![Vec::new()]
}

fn only(test: Test) -> Alternatives {
    vec![vec![Arc::new(test)]]
}

struct Reader {
    joined: JoinedRow,
    most: usize,
    steps_left: usize,
}

impl Reader {
    /// An AND. A part that would make too many alternatives is left out.
    fn all<T>(
        &mut self,
        parts: impl IntoIterator<Item = T>,
        mut read: impl FnMut(&mut Self, T) -> Alternatives,
    ) -> Alternatives {
        let mut parts: Vec<_> = parts.into_iter().map(|part| read(self, part)).collect();
        parts.sort_by_key(Vec::len);
        let mut product = every_pair();
        for part in parts {
            if product.len() * part.len() <= self.most {
                let extended = |tests: &Alternative| -> Alternatives {
                    part.iter().map(|more| [&tests[..], more].concat()).collect()
                };
                product = product.iter().flat_map(extended).collect();
            }
        }
        product
    }

    /// An OR. An alternative that has all the tests of another adds no pair.
    fn any<T>(
        &mut self,
        parts: impl IntoIterator<Item = T>,
        mut read: impl FnMut(&mut Self, T) -> Alternatives,
    ) -> Alternatives {
        let covers = |wide: &Alternative, narrow: &Alternative| {
            wide.iter().all(|test| narrow.contains(test))
        };
        let mut union = Alternatives::new();
        for part in parts {
            for tests in read(self, part) {
                if !union.iter().any(|known| covers(known, &tests)) {
                    union.retain(|known| !covers(&tests, known));
                    union.push(tests);
                }
            }
            if union.len() > self.most {
                return every_pair();
            }
        }
        union
    }

    fn side_of(&self, expr: &Expr) -> Option<Side> {
        [Side::Left, Side::Right].into_iter().find(|&side| self.joined.is_of_side(expr, side))
    }

    fn when_true(&mut self, condition: &Expr) -> Alternatives {
        let Some(steps_left) = self.steps_left.checked_sub(1) else { return every_pair() };
        self.steps_left = steps_left;
        if let Some(is_true) = constant_truth(condition) {
            return if is_true { every_pair() } else { Vec::new() };
        }
        if let Some(side) = self.side_of(condition) {
            return only(Test::Filter { side, condition: condition.clone() });
        }
        match &condition.kind {
            ExprKind::And(terms) => self.all(terms, Self::when_true),
            ExprKind::Or(terms) => match as_null_safe_equality(terms) {
                Some(equality) => self.when_true(&equality),
                None => self.any(terms, Self::when_true),
            },
            ExprKind::Compare { op, left, right } => self.comparison(*op, left, right),
            ExprKind::Case { .. } => self.case(condition, Expr::clone),
            ExprKind::Call { function: Function::Coalesce, args } => {
                self.any(args, Self::when_true)
            }
            ExprKind::IsNull(tested) => match &tested.kind {
                ExprKind::Call { function: Function::Coalesce, args } => {
                    self.all(args, |reader, arg| reader.when_true(&arg.clone().null_test()))
                }
                _ => every_pair(),
            },
            ExprKind::Not(negated) => match &negated.kind {
                ExprKind::IsNull(tested) => match as_call(tested) {
                    Some(("P_INTERSECT" | "LDIFF" | "RDIFF", [a, b])) => {
                        self.periods("OVERLAPS", a, b)
                    }
                    _ => every_pair(),
                },
                _ => every_pair(),
            },
            _ => match as_call(condition) {
                Some((name, [a, b])) => self.periods(name, a, b),
                _ => every_pair(),
            },
        }
    }

    /// As NOT IN and ALL test their rows.
    fn when_not_false(&mut self, condition: &Expr) -> Alternatives {
        let not_false =
            |term: &Expr| compare(CompareOp::IsDistinctFrom, term, &Expr::boolean(false));
        self.when_true(&match &condition.kind {
            ExprKind::And(terms) => Expr::and(terms.iter().map(not_false)),
            ExprKind::Or(terms) => Expr::or(terms.iter().map(not_false)),
            ExprKind::Compare { left, right, .. } => {
                let is_null = |operand: &Expr| operand.clone().null_test();
                Expr::or([condition.clone(), is_null(left), is_null(right)])
            }
            _ => return every_pair(),
        })
    }

    /// A condition on the result of a CASE.
    fn case(&mut self, case: &Expr, test: impl Fn(&Expr) -> Expr) -> Alternatives {
        let ExprKind::Case { branches, otherwise } = &case.kind else { return every_pair() };
        let taken = branches.iter().map(|(when, then)| Expr::and([when.clone(), test(then)]));
        self.when_true(&Expr::or(taken.chain([test(otherwise)])))
    }

    fn comparison(&mut self, op: CompareOp, a: &Expr, b: &Expr) -> Alternatives {
        if op == CompareOp::IsDistinctFrom && b.as_constant() == Some(&Value::Bool(false)) {
            return self.when_not_false(a);
        }
        let compare_as = a.ty.compared_with(b.ty);
        let bound = |expr: &Expr| Bound::Value { expr: expr.clone(), compare_as };
        match (self.side_of(a), self.side_of(b)) {
            _ if matches!(op, CompareOp::NotEq | CompareOp::IsDistinctFrom) => every_pair(),
            (Some(side), Some(_)) => compared_from(side, op, [bound(a), bound(b)]),
            (None, _) => self.mixed_comparison(op, a, b),
            (Some(_), None) => self.mixed_comparison(op.flipped(), b, a),
        }
    }

    /// A comparison whose first operand reads both sides.
    fn mixed_comparison(&mut self, op: CompareOp, mixed: &Expr, other: &Expr) -> Alternatives {
        use CompareOp::{Eq, Gt, GtEq, Lt, LtEq};
        let is_below = matches!(op, Lt | LtEq);
        let against_other = |operand: &Expr| compare(op, operand, other);
        // Text may compare by another rule of case in a part than in the whole.
        let has_one_order = !mixed.ty.is_text();
        match (op, as_call(mixed)) {
            _ if has_one_order && matches!(mixed.kind, ExprKind::Case { .. }) => {
                self.case(mixed, against_other)
            }
            (Eq, _) => self.when_true(&Expr::and([LtEq, GtEq].map(|op| compare(op, mixed, other)))),
            (Lt | LtEq | Gt | GtEq, Some((name @ ("GREATEST" | "LEAST"), args)))
                if has_one_order
                    && args.iter().all(|arg| arg.ty.compares_directly_with(mixed.ty)) =>
            {
                let each = args.iter().map(against_other);
                let needs_all = is_below == (name == "GREATEST");
                self.when_true(&if needs_all { Expr::and(each) } else { Expr::or(each) })
            }
            (Lt | LtEq | Gt | GtEq, _) => self.sums(is_below, mixed, other),
            _ => every_pair(),
        }
    }

    /// `mixed`, a sum or the ABS of one, is at most `other`, or else at least.
    fn sums(&mut self, is_below: bool, mixed: &Expr, other: &Expr) -> Alternatives {
        let sign = if is_below { 1.0 } else { -1.0 };
        let read = |reader: &mut Self, (operand, factor): (&Expr, f64)| {
            let terms = [(sign * factor, operand), (-sign, other)];
            Sum::split(terms, reader.joined).map_or_else(every_pair, |sums| {
                only(Test::Compare { op: CompareOp::LtEq, bounds: sums.map(Bound::Sum) })
            })
        };
        match as_call(without_exact_casts(mixed)) {
            Some(("ABS", [operand])) if is_below => {
                self.all([(operand, 1.0), (operand, -1.0)], read)
            }
            Some(("ABS", [operand])) => self.any([(operand, 1.0), (operand, -1.0)], read),
            _ => read(self, (mixed, 1.0)),
        }
    }

    /// A predicate of periods, as comparisons of `a`'s begin and end with `b`'s.
    fn periods(&mut self, name: &str, a: &Expr, b: &Expr) -> Alternatives {
        use CompareOp::{Eq, Gt, GtEq, Lt, LtEq};
        use PeriodEdge::{Begin, End};
        let (Some(side), Some(_)) = (self.side_of(a), self.side_of(b)) else { return every_pair() };
        let read = |_: &mut Self, (a_edge, op, b_edge)| {
            let instant = |expr: &Expr, edge, other: &Expr| Bound::Instant {
                expr: expr.clone(),
                edge,
                other: other.ty,
            };
            compared_from(side, op, [instant(a, a_edge, b), instant(b, b_edge, a)])
        };
        match name {
            "OVERLAPS" => self.all([(Begin, Lt, End), (End, Gt, Begin)], read),
            "CONTAINS" => self.all([(Begin, LtEq, Begin), (End, GtEq, End)], read),
            "MEETS" => self.any([(End, Eq, Begin), (Begin, Eq, End)], read),
            "PRECEDES" => read(self, (End, LtEq, Begin)),
            "SUCCEEDS" => read(self, (Begin, GtEq, End)),
            "IMMEDIATELY PRECEDES" => read(self, (End, Eq, Begin)),
            "IMMEDIATELY SUCCEEDS" => read(self, (Begin, Eq, End)),
            _ => every_pair(),
        }
    }
}

/// `first op second`, where `first` is of that side and `second` of the other.
fn compared_from(side: Side, op: CompareOp, [first, second]: [Bound; 2]) -> Alternatives {
    only(match side {
        Side::Left => Test::Compare { op, bounds: [first, second] },
        Side::Right => Test::Compare { op: op.flipped(), bounds: [second, first] },
    })
}

fn compare(op: CompareOp, left: &Expr, right: &Expr) -> Expr {
    let (left, right) = (Box::new(left.clone()), Box::new(right.clone()));
    Expr::new(ExprKind::Compare { op, left, right }, DataType::Boolean)
}

/// The name and the arguments of a call of the function table.
fn as_call(expr: &Expr) -> Option<(&'static str, &[Expr])> {
    match &expr.kind {
        ExprKind::Call { function: Function::Scalar(function), args } => {
            Some((function.name(), args))
        }
        _ => None,
    }
}

/// Whether a constant, or a comparison of two, is true.
fn constant_truth(condition: &Expr) -> Option<bool> {
    let is_literal =
        |node: &Expr| matches!(node.kind, ExprKind::Constant(_) | ExprKind::Compare { .. });
    if !condition.nodes().all(is_literal) {
        return None;
    }
    let passing = select(condition, &Batch::new(Vec::new(), 1), &mut EvalContext::default());
    Some(!passing.ok()?.is_empty())
}

/// `a = b OR (a IS NULL AND b IS NULL)` as one test, so that many of them make one alternative.
fn as_null_safe_equality(terms: &[Expr]) -> Option<Expr> {
    let [first, second] = terms else { return None };
    [(first, second), (second, first)].into_iter().find_map(|(equality, nulls)| {
        let ExprKind::Compare { op: CompareOp::Eq, left, right } = &equality.kind else {
            return None;
        };
        let is_tested =
            |operand: &Expr| nulls.conjuncts().iter().any(|term| is_null_test(term, operand));
        (is_tested(left) && is_tested(right))
            .then(|| compare(CompareOp::IsNotDistinctFrom, left, right))
    })
}

/// Whether the condition says that the operand, or what it is converted from, is NULL.
fn is_null_test(condition: &Expr, operand: &Expr) -> bool {
    let ExprKind::IsNull(tested) = &condition.kind else { return false };
    **tested == *operand || matches!(&operand.kind, ExprKind::Cast { expr, .. } if expr == tested)
}
