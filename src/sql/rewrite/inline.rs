//! Puts the definitions of columns in the place of their names, so that an expression can cross a
//! projection.

use amp::Expr;

use super::simplify::simplify_again;
use crate::sql::plan::{ColumnId, Scalar};

/// How many nodes an expression may gain. Nested views that each use a column twice would double it
/// each time.
const MAX_GROWTH: usize = 256;

/// `None` if that would copy a volatile expression, or a very large one.
pub fn inline(expr: &Scalar, definitions: &[(ColumnId, Scalar)]) -> Option<Scalar> {
    let definition =
        |column: &ColumnId| definitions.iter().find(|(id, _)| id == column).map(|(_, expr)| expr);
    let mut growth = 0;
    let mut has_constant = false;
    for used in expr.columns().filter_map(definition).filter(|used| used.as_column().is_none()) {
        if used.is_volatile() {
            return None;
        }
        growth += used.nodes().count();
        has_constant |= used.is_constant();
    }
    if growth > MAX_GROWTH && expr.as_column().is_none() {
        return None;
    }
    let mut inlined = expr.substitute(|column, ty| match definition(column) {
        Some(used) => Expr {
            kind: used.kind.clone(),
            ty: if used.as_column().is_some() { ty } else { used.ty },
        },
        None => Expr::column(*column, ty),
    });
    if has_constant || (growth > 0 && inlined.ty == amp::DataType::Boolean) {
        simplify_again(&mut inlined);
    }
    Some(inlined)
}

/// All of the expressions, or none.
pub fn inline_all<'a>(
    exprs: impl IntoIterator<Item = &'a Scalar>,
    definitions: &[(ColumnId, Scalar)],
) -> Option<Vec<Scalar>> {
    exprs.into_iter().map(|expr| inline(expr, definitions)).collect()
}
