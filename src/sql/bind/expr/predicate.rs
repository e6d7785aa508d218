//! Comparisons of values and of rows, BETWEEN, IN, ANY and ALL, LIKE and OVERLAPS.

use amp::{ArithmeticOp, CaseRule, CompareOp, DataType};
use parser::ast;

use super::{Operand, Operands, negated_if, row_of};
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::Block;
use crate::sql::plan::Scalar;

pub(super) fn compare_op(op: ast::CompareOp) -> CompareOp {
    match op {
        ast::CompareOp::Eq => CompareOp::Eq,
        ast::CompareOp::NotEq => CompareOp::NotEq,
        ast::CompareOp::Lt => CompareOp::Lt,
        ast::CompareOp::LtEq => CompareOp::LtEq,
        ast::CompareOp::Gt => CompareOp::Gt,
        ast::CompareOp::GtEq => CompareOp::GtEq,
    }
}

impl Binder<'_> {
    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        left: &ast::Expr,
        right: &ast::Expr,
        block: &Block,
    ) -> Result<Scalar> {
        let written = [row_of(left), row_of(right)];
        match (&left.kind, &right.kind) {
            (ast::ExprKind::Subquery(_), ast::ExprKind::Row(_)) => {
                self.comparison(op.flipped(), right, left, block)
            }
            (ast::ExprKind::Row(values), ast::ExprKind::Subquery(query)) => {
                let (left, right) =
                    (self.scalars(values, block)?, self.row_subquery(query, values.len(), block)?);
                self.check_compared_markers(values, &right)?;
                self.compare_rows(op, &left, &right)
            }
            (ast::ExprKind::Row(_), _) | (_, ast::ExprKind::Row(_)) => {
                let (left, right) =
                    (self.scalars(row_of(left), block)?, self.scalars(row_of(right), block)?);
                self.check_compared_markers(written[0], &right)?;
                self.check_compared_markers(written[1], &left)?;
                self.compare_rows(op, &left, &right)
            }
            _ => {
                let (left, right) = (self.operand(left, block)?, self.operand(right, block)?);
                self.check_compared_markers(written[0], [&right.scalar])?;
                self.check_compared_markers(written[1], [&left.scalar])?;
                if left.scalar.ty.is_text() {
                    return Ok(Scalar::compare(op, left.facing(&right)?, right.scalar)?);
                }
                let right = right.facing(&left)?;
                Ok(Scalar::compare(op, left.scalar, right)?)
            }
        }
    }

    /// A value that is to be compared with one that is bound already.
    pub(super) fn compared_with(
        &mut self,
        expr: &ast::Expr,
        (written, tested): (&ast::Expr, &Operand),
        block: &Block,
    ) -> Result<Scalar> {
        let value = self.operand(expr, block)?;
        self.check_compared_markers(row_of(expr), [&tested.scalar])?;
        self.check_compared_markers(row_of(written), [&value.scalar])?;
        value.facing(tested)
    }

    fn compare_copies(&mut self, op: CompareOp, left: &Scalar, right: &Scalar) -> Result<Scalar> {
        Ok(Scalar::compare(op, self.copy(left)?, self.copy(right)?)?)
    }

    fn compare_rows(&mut self, op: CompareOp, left: &[Scalar], right: &[Scalar]) -> Result<Scalar> {
        let mut operands = Operands::default();
        let [left, right] = [left, right]
            .map(|row| row.iter().map(|value| operands.share(value.clone())).collect::<Vec<_>>());
        Ok(operands.around(self.compare_shared_rows(op, &left, &right)?))
    }

    /// Rows are ordered by the first pair of values that differ.
    fn compare_shared_rows(
        &mut self,
        op: CompareOp,
        left: &[Scalar],
        right: &[Scalar],
    ) -> Result<Scalar> {
        if left.len() != right.len() {
            let message = format!(
                "A list of {} values cannot be compared with one of {}.",
                left.len(),
                right.len()
            );
            return Err(Error::new(Code::SelectListLengths, message));
        }
        let mut pairwise = |op, count: usize| -> Result<Vec<Scalar>> {
            left.iter().zip(right).take(count).map(|(a, b)| self.compare_copies(op, a, b)).collect()
        };
        let strict = match op {
            CompareOp::Eq | CompareOp::IsNotDistinctFrom => {
                return Ok(Scalar::and(pairwise(op, left.len())?));
            }
            CompareOp::NotEq | CompareOp::IsDistinctFrom => {
                return Ok(Scalar::or(pairwise(op, left.len())?));
            }
            CompareOp::Lt | CompareOp::LtEq => CompareOp::Lt,
            CompareOp::Gt | CompareOp::GtEq => CompareOp::Gt,
        };
        let mut ways = Vec::new();
        for (at, (a, b)) in left.iter().zip(right).enumerate() {
            let mut terms = Vec::new();
            for (a, b) in left.iter().zip(right).take(at) {
                terms.push(self.compare_copies(CompareOp::Eq, a, b)?);
            }
            terms.push(self.compare_copies(
                if at + 1 == left.len() { op } else { strict },
                a,
                b,
            )?);
            ways.push(Scalar::and(terms));
        }
        Ok(Scalar::or(ways))
    }

    pub(super) fn between(
        &mut self,
        operand: &ast::Expr,
        ends: [&ast::Expr; 2],
        negated: bool,
        block: &Block,
    ) -> Result<Scalar> {
        let tested = self.operand(operand, block)?;
        let low = self.compared_with(ends[0], (operand, &tested), block)?;
        let high = self.compared_with(ends[1], (operand, &tested), block)?;
        let mut operands = Operands::default();
        let value = operands.share(tested.scalar);
        let low = Scalar::compare(CompareOp::GtEq, self.copy(&value)?, low)?;
        let high = Scalar::compare(CompareOp::LtEq, value, high)?;
        let test = if negated {
            Scalar::or([low.negated(), high.negated()])
        } else {
            Scalar::and([low, high])
        };
        Ok(operands.around(test))
    }

    pub(super) fn in_list(
        &mut self,
        operand: &ast::Expr,
        list: &[ast::Expr],
        block: &Block,
    ) -> Result<Scalar> {
        let mut operands = Operands::default();
        if matches!(operand.kind, ast::ExprKind::Row(_)) {
            let values = self.scalars(row_of(operand), block)?;
            let row: Vec<_> = values.into_iter().map(|value| operands.share(value)).collect();
            let any = self.any_of_list(&row, list, block, |binder, item| {
                binder.check_compared_markers(row_of(operand), item)?;
                binder.compare_rows(CompareOp::Eq, &row, item)
            })?;
            return Ok(operands.around(any));
        }
        let tested = self.operand(operand, block)?;
        let items = list.iter().map(|item| self.compared_with(item, (operand, &tested), block));
        let items = items.collect::<Result<Vec<_>>>()?;
        let computed = items.iter().filter(|item| item.as_constant().is_none()).count();
        let value = operands.share(tested.scalar);
        self.count_nodes(value.nodes().count().saturating_mul(computed + 1))?;
        Ok(operands.around(Scalar::in_list(value, items)?))
    }

    pub(super) fn quantified(
        &mut self,
        operand: &ast::Expr,
        op: CompareOp,
        quantifier: ast::Quantifier,
        set: &ast::ValueSet,
        whole: &ast::Expr,
        block: &Block,
    ) -> Result<Scalar> {
        // ALL holds unless the opposite holds for some value.
        let all = quantifier == ast::Quantifier::All;
        let op = if all { op.negated() } else { op };
        let any = self.any_of(row_of(operand), set, whole, block, |binder, row, item| {
            binder.compare_rows(op, row, item)
        })?;
        Ok(negated_if(all, any))
    }

    /// Whether `test` holds between the tested values and some row of the set.
    fn any_of(
        &mut self,
        tested: &[ast::Expr],
        set: &ast::ValueSet,
        whole: &ast::Expr,
        block: &Block,
        mut test: impl FnMut(&mut Self, &[Scalar], &[Scalar]) -> Result<Scalar>,
    ) -> Result<Scalar> {
        let mut operands = Operands::default();
        let bind = |value| match set {
            ast::ValueSet::List(_) => self.shared(value, &mut operands, block),
            ast::ValueSet::Query(_) => self.computed_once(value, block),
        };
        let values: Vec<_> = tested.iter().map(bind).collect::<Result<_>>()?;
        let test = |binder: &mut Self, row: &[Scalar]| {
            binder.check_compared_markers(tested, row)?;
            test(binder, &values, row)
        };
        Ok(operands.around(match set {
            ast::ValueSet::List(list) => self.any_of_list(&values, list, block, test)?,
            ast::ValueSet::Query(query) => self.any_of_query(query, whole, block, test)?,
        }))
    }

    fn any_of_list(
        &mut self,
        tested: &[Scalar],
        list: &[ast::Expr],
        block: &Block,
        mut test: impl FnMut(&mut Self, &[Scalar]) -> Result<Scalar>,
    ) -> Result<Scalar> {
        let mut terms = Vec::with_capacity(list.len());
        for item in list {
            let values = self.scalars(row_of(item), block)?;
            self.check_compared_markers(row_of(item), tested)?;
            terms.push(test(self, &values).map_err(|error| error.at(item.span))?);
        }
        Ok(Scalar::or(terms))
    }

    pub(super) fn like(
        &mut self,
        like: &ast::Like,
        whole: &ast::Expr,
        block: &Block,
    ) -> Result<Scalar> {
        let escape = like.escape.as_ref().map(|escape| self.scalar(escape, block)).transpose()?;
        let matches = |binder: &mut Self, text: &Scalar, pattern: &Scalar| -> Result<Scalar> {
            let mut side = |side: &Scalar| -> Result<Scalar> {
                let ty = if like.ignore_case {
                    side.ty.with_case(CaseRule::NotSpecific)
                } else {
                    side.ty
                };
                Ok(binder.copy(side)?.convert(ty)?)
            };
            Ok(negated_if(like.negated, Scalar::like(side(text)?, side(pattern)?, escape.clone())?))
        };
        match &like.pattern {
            ast::LikePattern::One(pattern) => {
                let (text, pattern) =
                    (self.scalar(&like.operand, block)?, self.scalar(pattern, block)?);
                matches(self, &text, &pattern)
            }
            ast::LikePattern::Quantified(quantifier, set) => {
                let all = *quantifier == ast::Quantifier::All;
                let tested = std::slice::from_ref(&like.operand);
                let any =
                    self.any_of(tested, set, whole, block, |binder, texts, patterns| {
                        match (texts, patterns) {
                            ([text], [pattern]) => {
                                Ok(negated_if(all, matches(binder, text, pattern)?))
                            }
                            _ => Err(Error::syntax("LIKE takes one pattern at a time")),
                        }
                    })?;
                Ok(negated_if(all, any))
            }
        }
    }

    /// The standard's rule: periods overlap if they start together, or if one starts inside the
    /// other.
    pub(super) fn overlaps(
        &mut self,
        left: &[ast::Expr; 2],
        right: &[ast::Expr; 2],
        block: &Block,
    ) -> Result<Scalar> {
        let mut operands = Operands::default();
        let [start_a, end_a] = self.period(left, &mut operands, block)?;
        let [start_b, end_b] = self.period(right, &mut operands, block)?;
        let mut starts_inside = |[start, end]: [&Scalar; 2],
                                 [other_start, other_end]: [&Scalar; 2]|
         -> Result<Scalar> {
            let before_end = [
                self.compare_copies(CompareOp::Lt, start, other_end)?,
                self.compare_copies(CompareOp::Lt, end, other_end)?,
            ];
            Ok(Scalar::and([
                self.compare_copies(CompareOp::Gt, start, other_start)?,
                Scalar::or(before_end),
            ]))
        };
        let (a, b) = ([&start_a, &end_a], [&start_b, &end_b]);
        let inside = [starts_inside(a, b)?, starts_inside(b, a)?];
        let ends_known = [
            self.compare_copies(CompareOp::Eq, &end_a, &end_b)?,
            self.compare_copies(CompareOp::NotEq, &end_a, &end_b)?,
        ];
        let together = Scalar::and([
            self.compare_copies(CompareOp::Eq, &start_a, &start_b)?,
            Scalar::or(ends_known),
        ]);
        Ok(operands.around(Scalar::or(inside.into_iter().chain([together]))))
    }

    /// The earlier end first, and a NULL last. The second value may be an interval from the first.
    fn period(
        &mut self,
        [first, second]: &[ast::Expr; 2],
        operands: &mut Operands,
        block: &Block,
    ) -> Result<[Scalar; 2]> {
        let first = operands.share(self.quantity(first, block)?);
        let mut second = operands.share(self.quantity(second, block)?);
        if matches!(second.ty, DataType::Interval(_)) {
            second = Scalar::arithmetic(ArithmeticOp::Add, self.copy(&first)?, second)?;
        }
        let reversed = Scalar::or([
            self.copy(&first)?.null_test(),
            self.compare_copies(CompareOp::Lt, &second, &first)?,
        ]);
        let start = Scalar::case(
            vec![(self.copy(&reversed)?, self.copy(&second)?)],
            Some(self.copy(&first)?),
        )?;
        Ok([start, Scalar::case(vec![(reversed, first)], Some(second))?])
    }
}
