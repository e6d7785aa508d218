//! Comparisons, IN lists and LIKE.

use std::sync::Arc;

use super::Comparison;
use crate::{Code, CompareOp, DataType, Error, Expr, ExprKind, Function, Result, Value, ValueSet};

impl<C> Expr<C> {
    /// A comparison. Where it can, it converts a constant rather than the other side, so that a
    /// column stays bare and its index usable.
    pub fn compare(op: CompareOp, left: Self, right: Self) -> Result<Self> {
        let right = right.adapted_to(left.ty);
        let left = left.adapted_to(right.ty);
        let comparison = Comparison::between(left.ty, right.ty)?;
        let operand = |side: Self| comparison.operand(side).map(Box::new);
        let kind = ExprKind::Compare { op, left: operand(left)?, right: operand(right)? };
        Ok(Expr::new(kind, DataType::Boolean).settled())
    }

    /// `expr IN (items)`. Constants become one set; each other item becomes an equality.
    pub fn in_list(expr: Self, items: Vec<Self>) -> Result<Self>
    where
        C: Clone,
    {
        // One set for each way in which the items make the operand convert and compare.
        let mut sets: Vec<(Expr<()>, DataType, Vec<Value>)> = Vec::new();
        let mut terms = Vec::new();
        for item in items {
            let Some((operand, ty, value)) = item.as_set_member(expr.ty)? else {
                terms.push(Expr::compare(CompareOp::Eq, expr.clone(), item)?);
                continue;
            };
            match sets.iter_mut().find(|set| set.0 == operand && set.1 == ty) {
                Some((.., values)) => values.push(value),
                None => sets.push((operand, ty, vec![value])),
            }
        }
        for (operand, ty, mut values) in sets.into_iter().rev() {
            let operand = Box::new(operand.substitute(|(), _| expr.clone()).settled());
            let kind = match values.len() {
                1 => ExprKind::Compare {
                    op: CompareOp::Eq,
                    left: operand,
                    right: Expr::constant(values.remove(0), ty).into(),
                },
                _ => {
                    ExprKind::InList { expr: operand, values: Arc::new(ValueSet::new(values, ty)) }
                }
            };
            terms.insert(0, Expr::new(kind, DataType::Boolean).settled());
        }
        Ok(Expr::or(terms))
    }

    /// For a constant that is compared with a value of type `operand`: how that
    /// value converts, the type under which the two compare, and the constant in that type.
    fn as_set_member(&self, operand: DataType) -> Result<Option<(Expr<()>, DataType, Value)>> {
        let Some(value) = self.as_constant() else { return Ok(None) };
        let probe = Expr::compare(
            CompareOp::Eq,
            Expr::column((), operand),
            Expr::constant(value.clone(), self.ty),
        )?;
        let ExprKind::Compare { left, right, .. } = probe.kind else { return Ok(None) };
        let compared_as = Comparison::between(left.ty, right.ty)?.ty();
        let ty = compared_as.text().map_or(left.ty, |text| left.ty.with_case(text.case));
        Ok(right.as_constant().map(|value| (*left, ty, value.clone())))
    }

    /// `text LIKE pattern [ESCAPE escape]`. Unlike `=`, it counts trailing blanks and a CHAR's pad.
    pub fn like(text: Self, pattern: Self, escape: Option<Self>) -> Result<Self> {
        if [text.ty, pattern.ty].iter().any(|ty| !ty.is_text() && *ty != DataType::Null) {
            return Err(Code::LikeNeedsText.into());
        }
        let escape = match escape.as_ref().map(Expr::as_constant) {
            None => None,
            Some(Some(Value::Null)) => return Ok(Expr::null(DataType::Boolean)),
            Some(Some(Value::Text(escape))) if escape.chars().count() == 1 => escape.chars().next(),
            Some(_) => {
                return Err(Error::new(
                    Code::BadArgument,
                    "ESCAPE takes a constant of one character.",
                ));
            }
        };
        let args = vec![text.into_varchar()?, pattern.into_varchar()?];
        Ok(Expr::apply(Function::Like { escape }, args, DataType::Boolean))
    }
}
