//! `x NOT IN (SELECT y ...)` as NOT EXISTS.
//!
//! NOT IN is true if the list is empty, or if `x` is not NULL, no `y` is NULL and no `y` equals
//! `x`. NOT EXISTS tests only the last of these, so the others are spelled out or assumed.

use parser::ast::{CompareOp, Expr, ExprKind, Quantifier, Query, SelectItem, ValueSet};

use super::scope::{Named, Scope};
use super::{Rewrite, is_unrepeatable, plain_select, terms};
use crate::sql::strict::parts::{Part, Position};
use crate::tools::advise::assumption::Assumption;
use crate::tools::workload::Edit;

/// The subquery, in pieces that take further conditions.
struct List {
    tables: String,
    filter: Option<String>,
    values: Vec<Operand>,
}

struct Operand {
    sql: String,
    may_be_null: bool,
    /// `None` if it is known to be NULL in places.
    never_null: Option<Assumption>,
}

pub fn propose(scope: &Scope, term: &Expr, siblings: &[Expr]) -> Vec<Rewrite> {
    let Some((tested, list)) = read(scope, term, siblings) else { return Vec::new() };
    let equalities = list.values.iter().zip(&tested).map(|(y, x)| format!("{} = {}", y.sql, x.sql));
    let no_match = list.has_no(&equalities.collect::<Vec<_>>());
    let rewrite = |text: String, assumption| Rewrite {
        description: "NOT IN as NOT EXISTS".to_owned(),
        edits: vec![Edit::new(term.span, text)],
        assumption,
    };
    let mut rewrites = Vec::new();
    let mut nullable: Vec<&Operand> = list.values.iter().filter(|y| y.may_be_null).collect();
    let (mut text, mut assumptions) = (no_match.clone(), Vec::new());
    if let ([x], [y]) = (&tested[..], &list.values[..]) {
        let mut whole = no_match.clone();
        if y.may_be_null {
            whole += &format!("\n  AND {}", list.has_no(&[format!("{} IS NULL", y.sql)]));
        }
        if x.may_be_null {
            whole += &format!("\n  AND ({} IS NOT NULL OR {})", x.sql, list.has_no(&[]));
            text = format!("{} IS NOT NULL AND {no_match}", x.sql);
            assumptions.push(list.never_empty());
        }
        if whole != no_match {
            rewrites.push(rewrite(whole, None));
        }
    } else {
        nullable.extend(tested.iter().filter(|x| x.may_be_null));
    }
    if let Some(more) =
        nullable.iter().map(|each| each.never_null.clone()).collect::<Option<Vec<_>>>()
    {
        assumptions.extend(more);
        rewrites.push(rewrite(text, Assumption::all(assumptions)));
    }
    rewrites
}

fn read(scope: &Scope, term: &Expr, siblings: &[Expr]) -> Option<(Vec<Operand>, List)> {
    let (test, wanted) = match &term.kind {
        ExprKind::Not(inner) => (&**inner, (CompareOp::Eq, Quantifier::Any)),
        _ => (term, (CompareOp::NotEq, Quantifier::All)),
    };
    let ExprKind::Quantified { operand, op, quantifier, set: ValueSet::Query(query) } = &test.kind
    else {
        return None;
    };
    let is_repeatable = !is_unrepeatable(Part::Query(query, Position::Subquery))
        && !is_unrepeatable(Part::Value(operand));
    if (*op, *quantifier) != wanted || !is_repeatable {
        return None;
    }
    let values = match &operand.kind {
        ExprKind::Row(values) => &values[..],
        _ => std::slice::from_ref(&**operand),
    };
    let tested = |value: &Expr| match scope.column(value) {
        Some(column) => Some(Operand::of_column(scope, column, siblings)),
        None => Some(Operand {
            sql: format!("({})", scope.qualified(value)?),
            may_be_null: true,
            never_null: None,
        }),
    };
    let list =
        List::opened(scope, query).unwrap_or_else(|| List::derived(scope, query, values.len()));
    Some((values.iter().map(tested).collect::<Option<_>>()?, list))
}

impl Operand {
    fn of_column(scope: &Scope, column: Named, conditions: &[Expr]) -> Self {
        let excludes_null = |condition: &Expr| match &condition.kind {
            ExprKind::IsNull { operand, negated: true } => {
                scope.column(operand).is_some_and(|tested| tested.place == column.place)
            }
            _ => false,
        };
        Self {
            sql: column.sql(),
            may_be_null: column.may_be_null() && !conditions.iter().any(excludes_null),
            never_null: column.assume_not_null(),
        }
    }
}

impl List {
    /// A SELECT of plain columns, whose tables do not hide the outer ones.
    fn opened(outer: &Scope, query: &Query) -> Option<Self> {
        let (context, select) = (outer.context, plain_select(query)?);
        let inner = Scope::new(context, None, &select.from).filter(|inner| !inner.hides(outer))?;
        let conditions = select.filter.as_ref().map_or(&[][..], terms);
        let value = |item: &SelectItem| match item {
            SelectItem::Expr { expr, alias: None } => {
                Some(Operand::of_column(&inner, inner.column(expr)?, conditions))
            }
            _ => None,
        };
        Some(Self {
            tables: context.tables_of(select)?.0.text(context.sql).to_owned(),
            filter: select.filter.as_ref().map(|filter| match filter.kind {
                ExprKind::Or(_) => format!("({})", context.text(filter)),
                _ => context.text(filter).to_owned(),
            }),
            values: select.items.iter().map(value).collect::<Option<_>>()?,
        })
    }

    fn derived(scope: &Scope, query: &Query, width: usize) -> Self {
        let name = scope.free_name("listed");
        let columns: Vec<String> = (1..=width).map(|number| format!("{name}_{number}")).collect();
        let tables =
            format!("({}) AS {name} ({})", query.span.text(scope.context.sql), columns.join(", "));
        let value = |column: &String| Operand {
            sql: format!("{name}.{column}"),
            may_be_null: true,
            never_null: Some(Assumption {
                question: "Does the list after NOT IN never hold a NULL?".to_owned(),
                checks: vec![format!("SELECT COUNT(*) FROM {tables} WHERE {column} IS NULL")],
            }),
        };
        Self { values: columns.iter().map(value).collect(), filter: None, tables }
    }

    fn rows(&self, conditions: &[String]) -> String {
        let all: Vec<&str> = self.filter.iter().chain(conditions).map(String::as_str).collect();
        let word = if all.is_empty() { "" } else { " WHERE " };
        format!("FROM {}{word}{}", self.tables, all.join(" AND "))
    }

    fn has_no(&self, conditions: &[String]) -> String {
        format!("NOT EXISTS (SELECT 1 {})", self.rows(conditions))
    }

    fn never_empty(&self) -> Assumption {
        let listed = crate::render::output::text::abridged(&self.tables, 40);
        Assumption {
            question: format!("Does the list from {listed} always have a row?"),
            checks: vec![format!(
                "SELECT CASE COUNT(*) WHEN 0 THEN 1 ELSE 0 END {}",
                self.rows(&[])
            )],
        }
    }
}
