//! What a SELECT evaluates after grouping: its select list and sort keys, and how other clauses
//! name the list's items.

use std::sync::Arc;

use amp::SortOrder;
use parser::{Span, ast};

use crate::error::{Code, Error, Result};
use crate::sql::bind::expr::Operand;
use crate::sql::bind::scope::ambiguous;
use crate::sql::plan::Scalar;

/// One column of the select list.
pub(super) struct Item {
    pub name: Arc<str>,
    /// Whether the name is an alias or a column's own, rather than a default title.
    pub is_named: bool,
    pub operand: Operand,
    pub span: Span,
}

impl Item {
    pub fn named(name: impl Into<Arc<str>>, operand: Operand, span: Span) -> Self {
        Self { name: name.into(), is_named: true, operand, span }
    }
}

/// The expressions that are evaluated after grouping.
pub(super) struct Results {
    pub items: Vec<Item>,
    pub having: Option<(Scalar, Span)>,
    pub qualify: Option<(Scalar, Span)>,
    /// What decides a row's stratum in SAMPLE WHEN.
    pub strata: Vec<(Scalar, Span)>,
    /// The arguments of EXPAND ON.
    pub expansion: Vec<(Scalar, Span)>,
    pub keys: Vec<Key>,
}

impl Results {
    pub fn of(items: Vec<Item>) -> Self {
        Self {
            items,
            having: None,
            qualify: None,
            strata: Vec::new(),
            expansion: Vec::new(),
            keys: Vec::new(),
        }
    }

    pub fn scalars_mut(&mut self) -> impl Iterator<Item = (&mut Scalar, Span)> {
        let items = self.items.iter_mut().map(|item| (&mut item.operand.scalar, item.span));
        let conditions = self
            .having
            .iter_mut()
            .chain(&mut self.qualify)
            .chain(&mut self.strata)
            .chain(&mut self.expansion);
        let keys = self.keys.iter_mut().filter_map(Key::scalar_mut);
        items.chain(conditions.map(|(scalar, span)| (scalar, *span))).chain(keys)
    }
}

pub(super) struct Key {
    pub value: KeyValue,
    pub order: SortOrder,
    pub span: Span,
}

pub(super) enum KeyValue {
    /// A position in the select list.
    Item(usize),
    Scalar(Scalar),
}

impl Key {
    fn scalar_mut(&mut self) -> Option<(&mut Scalar, Span)> {
        match &mut self.value {
            KeyValue::Item(_) => None,
            KeyValue::Scalar(scalar) => Some((scalar, self.span)),
        }
    }

    /// Adds the key to the items unless it is one of them.
    pub fn position_among(self, items: &mut Vec<Item>) -> (usize, SortOrder) {
        let at = match self.value {
            KeyValue::Item(at) => at,
            KeyValue::Scalar(scalar) => {
                items.iter().position(|item| item.operand.scalar == scalar).unwrap_or_else(|| {
                    items.push(Item::named("sort key", Operand::of(scalar), self.span));
                    items.len() - 1
                })
            }
        };
        (at, self.order)
    }
}

/// The select item that a whole number counts to, if the expression is one.
pub(super) fn ordinal(expr: &ast::Expr, items: &[Item], code: Code) -> Result<Option<usize>> {
    let ast::ExprKind::Literal(ast::Literal::Integer(number)) = expr.kind else { return Ok(None) };
    match usize::try_from(number) {
        Ok(number) if (1..=items.len()).contains(&number) => Ok(Some(number - 1)),
        _ => {
            let hint = format!("The select list has columns 1 to {}.", items.len());
            Err(Error::from(code).with_hint(hint).at(expr.span))
        }
    }
}

/// The select item that a bare name stands for, if the expression is one.
pub(super) fn named_item(expr: &ast::Expr, items: &[Item]) -> Result<Option<usize>> {
    let ast::ExprKind::Column(ast::ColumnName { table: None, name }) = &expr.kind else {
        return Ok(None);
    };
    let mut named =
        items.iter().enumerate().filter(|(_, item)| item.is_named && name.is(&item.name));
    match named.next() {
        Some((_, first))
            if named.any(|(_, other)| other.operand.scalar != first.operand.scalar) =>
        {
            Err(ambiguous(name))
        }
        found => Ok(found.map(|(at, _)| at)),
    }
}
