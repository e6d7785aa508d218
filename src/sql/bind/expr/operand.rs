//! What the binders of all kinds of expression pass to each other.

use std::sync::Arc;

use parser::ast;

use crate::sql::plan::{ColumnId, Scalar};

pub(super) type Operands = amp::Operands<ColumnId>;

/// A value, with what its column or its attribute phrases say about it.
pub(in crate::sql::bind) struct Operand {
    pub scalar: Scalar,
    pub name: Option<Arc<str>>,
    pub title: Option<Arc<str>>,
    pub format: Option<Arc<str>>,
    pub nullable: bool,
}

impl Operand {
    pub fn of(scalar: Scalar) -> Self {
        let nullable = scalar.as_constant().is_none_or(amp::Value::is_null);
        Self { scalar, name: None, title: None, format: None, nullable }
    }
}

/// The values of `(a, b)`, or the one value of anything else.
pub(in crate::sql::bind) fn row_of(expr: &ast::Expr) -> &[ast::Expr] {
    match &expr.kind {
        ast::ExprKind::Row(values) => values,
        _ => std::slice::from_ref(expr),
    }
}

pub(super) fn negated_if(negated: bool, condition: Scalar) -> Scalar {
    if negated { condition.negated() } else { condition }
}
