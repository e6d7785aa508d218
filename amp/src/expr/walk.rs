//! Walks over expressions, and the properties that rewrites ask about.

use super::{Expr, ExprKind, Function};
use crate::{DataType, Value};

/// Runs one level of a recursive walk, on more stack if little is left.
pub(super) fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 * 1024, 2 * 1024 * 1024, level)
}

impl<C> Expr<C> {
    /// The operands, in order of evaluation.
    pub fn children(&self) -> Vec<&Expr<C>> {
        match &self.kind {
            ExprKind::Column(_) | ExprKind::Constant(_) => Vec::new(),
            ExprKind::Cast { expr, .. }
            | ExprKind::Not(expr)
            | ExprKind::IsNull(expr)
            | ExprKind::InList { expr, .. } => vec![expr],
            ExprKind::Compare { left, right, .. } => vec![left, right],
            ExprKind::And(args) | ExprKind::Or(args) | ExprKind::Call { args, .. } => {
                args.iter().collect()
            }
            ExprKind::Case { branches, otherwise } => branches
                .iter()
                .flat_map(|(when, then)| [when, then])
                .chain([&**otherwise])
                .collect(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr<C>> {
        match &mut self.kind {
            ExprKind::Column(_) | ExprKind::Constant(_) => Vec::new(),
            ExprKind::Cast { expr, .. }
            | ExprKind::Not(expr)
            | ExprKind::IsNull(expr)
            | ExprKind::InList { expr, .. } => vec![expr],
            ExprKind::Compare { left, right, .. } => vec![left, right],
            ExprKind::And(args) | ExprKind::Or(args) | ExprKind::Call { args, .. } => {
                args.iter_mut().collect()
            }
            ExprKind::Case { branches, otherwise } => branches
                .iter_mut()
                .flat_map(|(when, then)| [when, then])
                .chain([&mut **otherwise])
                .collect(),
        }
    }

    /// This expression and all below it, parents first, left to right.
    pub fn nodes(&self) -> impl Iterator<Item = &Expr<C>> {
        let mut first = Some(self);
        let mut pending = Vec::new();
        std::iter::from_fn(move || {
            let node = first.take().or_else(|| pending.pop())?;
            pending.extend(node.children().into_iter().rev());
            Some(node)
        })
    }

    /// Every column reference, repeats included.
    pub fn columns(&self) -> impl Iterator<Item = &C> {
        self.nodes().filter_map(Expr::as_column)
    }

    /// The same expression with its columns named another way.
    pub fn map_columns<D>(&self, mut rename: impl FnMut(&C) -> D) -> Expr<D> {
        self.substitute(|column, ty| Expr::column(rename(column), ty))
    }

    /// As [`map_columns`](Self::map_columns), where a column may have no other name.
    pub fn try_map_columns<D, E>(
        &self,
        mut rename: impl FnMut(&C) -> Result<D, E>,
    ) -> Result<Expr<D>, E> {
        self.try_substitute(&mut |column, ty| Ok(Expr::column(rename(column)?, ty)))
    }

    /// Puts an expression in the place of each column, which is given with its type.
    pub fn substitute<D>(&self, mut replace: impl FnMut(&C, DataType) -> Expr<D>) -> Expr<D> {
        let Ok(expr) =
            self.try_substitute::<D, std::convert::Infallible>(&mut |c, ty| Ok(replace(c, ty)));
        expr
    }

    fn try_substitute<D, E>(
        &self,
        replace: &mut impl FnMut(&C, DataType) -> Result<Expr<D>, E>,
    ) -> Result<Expr<D>, E> {
        if let ExprKind::Column(column) = &self.kind {
            return replace(column, self.ty);
        }
        let mut map = |expr: &Expr<C>| deeper(|| expr.try_substitute(replace));
        let kind = match &self.kind {
            ExprKind::Column(_) => unreachable!("handled above"),
            ExprKind::Constant(value) => ExprKind::Constant(value.clone()),
            ExprKind::Cast { expr, options } => {
                ExprKind::Cast { expr: map(expr)?.into(), options: options.clone() }
            }
            ExprKind::Compare { op, left, right } => {
                ExprKind::Compare { op: *op, left: map(left)?.into(), right: map(right)?.into() }
            }
            ExprKind::And(terms) => ExprKind::And(terms.iter().map(map).collect::<Result<_, E>>()?),
            ExprKind::Or(terms) => ExprKind::Or(terms.iter().map(map).collect::<Result<_, E>>()?),
            ExprKind::Not(expr) => ExprKind::Not(map(expr)?.into()),
            ExprKind::IsNull(expr) => ExprKind::IsNull(map(expr)?.into()),
            ExprKind::InList { expr, values } => {
                ExprKind::InList { expr: map(expr)?.into(), values: values.clone() }
            }
            ExprKind::Case { branches, otherwise } => {
                let branch = |(when, then): &(Expr<C>, Expr<C>)| Ok((map(when)?, map(then)?));
                let branches = branches.iter().map(branch).collect::<Result<_, E>>()?;
                ExprKind::Case { branches, otherwise: map(otherwise)?.into() }
            }
            ExprKind::Call { function, args } => {
                let args = args.iter().map(map).collect::<Result<_, E>>()?;
                ExprKind::Call { function: function.clone(), args }
            }
        };
        Ok(Expr::new(kind, self.ty))
    }

    /// Rewrites every node, children first.
    pub fn transform(mut self, rewrite: &mut impl FnMut(Expr<C>) -> Expr<C>) -> Expr<C> {
        for child in self.children_mut() {
            let taken = std::mem::replace(child, Expr::null(DataType::Null));
            *child = deeper(|| taken.transform(rewrite));
        }
        rewrite(self)
    }

    /// The terms that must all be true for the condition to be; none for TRUE.
    pub fn conjuncts(&self) -> Vec<&Expr<C>> {
        match &self.kind {
            ExprKind::And(terms) => terms.iter().flat_map(Expr::conjuncts).collect(),
            ExprKind::Constant(Value::Bool(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn into_conjuncts(self) -> Vec<Expr<C>> {
        match self.kind {
            ExprKind::And(terms) => terms.into_iter().flat_map(Expr::into_conjuncts).collect(),
            ExprKind::Constant(Value::Bool(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    fn calls(&self, test: impl Fn(&Function) -> bool) -> bool {
        self.nodes()
            .any(|node| matches!(&node.kind, ExprKind::Call { function, .. } if test(function)))
    }

    /// Whether two evaluations on one row may differ, so that it must not be copied or moved.
    pub fn is_volatile(&self) -> bool {
        self.calls(Function::is_volatile)
    }

    /// Whether it matters on which rows, and how often, it is evaluated: it is volatile, or raises
    /// an alert.
    pub fn has_effects(&self) -> bool {
        self.calls(|function| function.is_volatile() || matches!(function, Function::Alert(_)))
    }

    /// Whether it has one value for all the rows of a request.
    pub fn is_constant(&self) -> bool {
        self.columns().next().is_none() && !self.is_volatile()
    }

    /// Whether some row could make it fail. In doubt, true.
    pub fn can_fail(&self) -> bool {
        self.nodes().any(|node| match &node.kind {
            ExprKind::Cast { expr, options } => {
                !options.null_on_error
                    && !options.saturate
                    && (options.format.is_some() || !node.ty.holds_all_of(expr.ty))
            }
            ExprKind::Call { function, .. } => function.can_fail(),
            _ => false,
        })
    }

    /// Whether its result can differ for column values that are equal, such as `'a'` and `'A '`, or
    /// one instant in two time zones. In doubt, true.
    pub fn tells_equal_values_apart(&self) -> bool {
        let has_spellings =
            |node: &&Expr<C>| node.as_column().is_some() && node.ty.has_equal_spellings();
        let by_its_rule = |tested: &Expr<C>, other: DataType| {
            let case = |ty: DataType| ty.text().map(|text| text.case);
            usize::from(has_spellings(&tested) && case(tested.ty) >= case(other))
        };
        let reads_as_key = |node: &Expr<C>| match &node.kind {
            ExprKind::Compare { left, right, .. } => {
                by_its_rule(left, right.ty) + by_its_rule(right, left.ty)
            }
            ExprKind::InList { expr, values } => by_its_rule(expr, values.ty()),
            ExprKind::IsNull(tested) => by_its_rule(tested, tested.ty),
            // The date is that in the session's zone.
            ExprKind::Cast { expr, .. } if node.ty == DataType::Date && expr.ty.is_zoned() => {
                by_its_rule(expr, expr.ty)
            }
            ExprKind::Call { function: Function::RangeN(_), args } => {
                args.iter().map(|tested| by_its_rule(tested, tested.ty)).sum()
            }
            _ => 0,
        };
        self.nodes().filter(has_spellings).count() > self.nodes().map(reads_as_key).sum()
    }

    /// Whether it is NULL whenever all the columns that `is_null` picks are. In doubt, false.
    pub fn is_null_when(&self, is_null: &impl Fn(&C) -> bool) -> bool {
        let null = |expr: &Expr<C>| deeper(|| expr.is_null_when(is_null));
        match &self.kind {
            ExprKind::Column(column) => is_null(column),
            ExprKind::Constant(value) => value.is_null(),
            ExprKind::Cast { expr, .. } | ExprKind::Not(expr) | ExprKind::InList { expr, .. } => {
                null(expr)
            }
            ExprKind::Compare { op, left, right } => {
                !op.is_null_safe() && (null(left) || null(right))
            }
            ExprKind::And(args) | ExprKind::Or(args) => args.iter().all(null),
            ExprKind::IsNull(_) => false,
            ExprKind::Case { branches, otherwise } => {
                null(otherwise) && branches.iter().all(|(_, then)| null(then))
            }
            ExprKind::Call { function: Function::Coalesce, args } => args.iter().all(null),
            ExprKind::Call { function, args } => function.is_strict() && args.iter().any(null),
        }
    }

    /// Whether the condition cannot be true when all the columns that `is_null` picks are NULL,
    /// as an outer join's unmatched rows are. In doubt, false.
    pub fn rejects_nulls(&self, is_null: &impl Fn(&C) -> bool) -> bool {
        let rejects = |term: &Expr<C>| deeper(|| term.rejects_nulls(is_null));
        match &self.kind {
            ExprKind::And(terms) => terms.iter().any(rejects),
            ExprKind::Or(terms) => terms.iter().all(rejects),
            ExprKind::Not(inner) => match &inner.kind {
                ExprKind::IsNull(tested) => tested.is_null_when(is_null),
                _ => inner.is_null_when(is_null),
            },
            ExprKind::Constant(value) => *value != Value::Bool(true),
            _ => self.is_null_when(is_null),
        }
    }
}
