//! Refusals of queries: what may stand where, and which columns need names.

use std::collections::HashSet;

use parser::ast::{
    Expr, ExprKind, JoinCondition, Literal, OrderItem, Query, QueryBody, Select, SelectItem,
    TableRef,
};

use super::Pass;
use super::parts::{Position, expressions};
use crate::sql::strict::refusals;

impl Position {
    fn words(self) -> &'static str {
        match self {
            Self::Outermost => "a query",
            Self::Source => "the query of an INSERT or a CREATE TABLE",
            Self::View => "a view",
            Self::CommonTable => "a WITH query",
            Self::DerivedTable => "a derived table",
            Self::Subquery => "a subquery",
            Self::SetOperand => "one SELECT of a set operation",
        }
    }
}

impl Pass<'_> {
    pub(super) fn query(&mut self, query: &Query, position: Position) {
        let tables = query.with.iter().flat_map(|with| &with.tables);
        tables
            .clone()
            .filter(|table| table.columns.is_empty())
            .for_each(|table| self.named_columns(&table.query));
        if let Some(first) = tables.clone().next()
            && matches!(position, Position::CommonTable | Position::Subquery)
        {
            self.refuse(refusals::inner_with(position.words()), first.name.span);
        }

        let Some(first_key) = query.order_by.first() else { return };
        match &query.body {
            QueryBody::Select(select) if let Some(top) = &select.top => {
                if sorts_by_window(select, &query.order_by) {
                    self.refuse(
                        refusals::top_beside("a window function in ORDER BY"),
                        top.count.span,
                    );
                }
            }
            // The TOP that takes the place of a LIMIT will allow the ORDER BY.
            _ if position == Position::Outermost || query.limit.is_some() => {}
            _ => self.refuse(refusals::inner_order_by(position.words()), first_key.expr.span),
        }
    }

    pub(super) fn select(&mut self, select: &Select, position: Position) {
        if position == Position::SetOperand && !reads_a_table(select) {
            self.refuse(refusals::set_operand_without_table(), select.span);
        }
        let Some(top) = &select.top else { return };
        let span = top.count.span;
        if let Some(count) = self.text(span).strip_prefix('(') {
            self.refuse(refusals::top_in_parentheses(count.trim_end_matches(')')), span);
        }
        let clauses = [
            ("DISTINCT", select.distinct),
            ("QUALIFY", select.qualify.is_some()),
            ("SAMPLE", select.sample.is_some()),
        ];
        for (clause, _) in clauses.into_iter().filter(|(_, is_present)| *is_present) {
            self.refuse(refusals::top_beside(clause), span);
        }
        if matches!(position, Position::Subquery | Position::SetOperand) {
            self.refuse(refusals::inner_top(position.words()), span);
        }
    }

    pub(super) fn table(&mut self, table: &TableRef) {
        match table {
            TableRef::Derived { query, alias } => {
                if alias.is_none() {
                    self.refuse(refusals::unnamed_derived_table(), query.span);
                }
                if alias.as_ref().is_none_or(|alias| alias.columns.is_empty()) {
                    self.named_columns(query);
                }
            }
            TableRef::Join(join) => match &join.condition {
                JoinCondition::Using(columns) if let Some(column) = columns.first() => {
                    self.refuse(refusals::join_using(column), column.span);
                }
                JoinCondition::Natural => {
                    self.refuse(refusals::join_using("column"), join.right.span())
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// For a query whose first select list is all that names its columns.
    pub(super) fn named_columns(&mut self, query: &Query) {
        let mut body = &query.body;
        let select = loop {
            body = match body {
                QueryBody::Select(select) => break select,
                QueryBody::Values(_) => return,
                QueryBody::Nested(inner) => &inner.body,
                QueryBody::SetOperations { first, .. } => first,
            };
        };
        for item in &select.items {
            if let SelectItem::Expr { expr, alias: None } = item
                && !has_name(expr)
            {
                self.refuse(refusals::unnamed_column(self.text(expr.span)), expr.span);
            }
        }
    }
}

/// A column keeps its name through a conversion.
fn has_name(mut expr: &Expr) -> bool {
    while let ExprKind::Cast(cast) = &expr.kind {
        expr = &cast.operand;
    }
    matches!(expr.kind, ExprKind::Column(_)) || is_series(expr)
}

fn is_series(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call(call) if call.name.is("GENERATE_SERIES"))
}

/// A qualified column brings in its table without a FROM.
fn reads_a_table(select: &Select) -> bool {
    let names_table = |expr: &Expr| {
        expressions(expr).any(|part| {
            is_series(part)
                || matches!(&part.kind, ExprKind::Column(column) if column.table.is_some())
        })
    };
    let item_names_table = |item: &SelectItem| match item {
        SelectItem::Wildcard { .. } => true,
        SelectItem::Expr { expr, .. } => names_table(expr),
    };
    !select.from.is_empty()
        || select.items.iter().any(item_names_table)
        || select.filter.iter().any(names_table)
}

/// Whether a key holds a window function, or stands for a select item that does.
fn sorts_by_window(select: &Select, keys: &[OrderItem]) -> bool {
    let has_window = |expr: &Expr| {
        expressions(expr)
            .any(|part| matches!(&part.kind, ExprKind::Call(call) if call.over.is_some()))
    };
    let (mut ordinals, mut aliases) = (HashSet::new(), HashSet::new());
    let mut is_counted = true;
    for (ordinal, item) in (1_i64..).zip(&select.items) {
        match item {
            SelectItem::Wildcard { .. } => is_counted = false,
            SelectItem::Expr { expr, alias } if has_window(expr) => {
                ordinals.extend(is_counted.then_some(ordinal));
                aliases.extend(alias);
            }
            SelectItem::Expr { .. } => {}
        }
    }
    keys.iter().any(|key| match &key.expr.kind {
        ExprKind::Literal(Literal::Integer(ordinal)) => ordinals.contains(ordinal),
        ExprKind::Column(column) => column.table.is_none() && aliases.contains(&column.name),
        _ => has_window(&key.expr),
    })
}
