//! An UPDATE that is joined to another table, or takes its values from correlated subqueries, as a
//! MERGE.
//!
//! Both fail if two source rows meet one target row. MERGE has rules of its own on the target's
//! primary index, and a wording that breaks them is dropped when it is first run.

use parser::ast::{CompareOp, Expr, ExprKind, Quantifier, Query, SelectItem, Update, ValueSet};
use parser::{Span, quote_identifier as quoted};

use super::scope::{Scope, column_names};
use super::{Rewrite, arguments_of, has_subquery, is_unrepeatable, plain_select, terms};
use crate::sql::strict::parts::{Part, expressions};
use crate::tools::advise::assumption::Assumption;
use crate::tools::workload::Edit;

const AGGREGATES: [&str; 5] = ["SUM", "MIN", "MAX", "AVG", "COUNT"];

struct Merge {
    source: String,
    on: Vec<String>,
    values: Vec<String>,
    assumption: Option<Assumption>,
}

pub fn propose(scope: &Scope, update: &Update, span: Span) -> Option<Rewrite> {
    let context = scope.context;
    let mut values = update.assignments.iter().map(|each| &each.value).chain(&update.filter);
    if values.any(|value| is_unrepeatable(Part::Value(value))) {
        return None;
    }
    let Merge { source, on, values, assumption } = match &scope.sources[..] {
        [_] => correlated(scope, update)?,
        [_, source] if scope.join_conditions.is_empty() => Merge {
            source: source.text.clone(),
            on: vec![
                context.text(update.filter.as_ref().filter(|on| !has_subquery(on))?).to_owned(),
            ],
            values: update
                .assignments
                .iter()
                .map(|each| context.text(&each.value).to_owned())
                .collect(),
            assumption: None,
        },
        _ => return None,
    };
    let columns = update.assignments.iter().map(|each| quoted(each.column.as_str()));
    let set: Vec<String> =
        columns.zip(values).map(|(column, value)| format!("{column} = {value}")).collect();
    let text = format!(
        "MERGE INTO {} USING {source}\nON {}\nWHEN MATCHED THEN UPDATE SET {}",
        scope.sources[0].text,
        on.join(" AND "),
        set.join(", ")
    );
    Some(Rewrite {
        description: "UPDATE as MERGE".to_owned(),
        edits: vec![Edit::new(span, text)],
        assumption,
    })
}

/// A subquery on one table, with every name qualified.
struct Lookup<'a> {
    outer: &'a Scope<'a>,
    inner: Scope<'a>,
    items: &'a [SelectItem],
    conditions: &'a [Expr],
}

impl<'a> Lookup<'a> {
    fn read(outer: &'a Scope<'a>, query: &'a Query) -> Option<Self> {
        let select = plain_select(query).filter(|select| !select.distinct)?;
        let inner = Scope::new(outer.context, None, &select.from)?;
        let items = &select.items[..];
        let conditions = select.filter.as_ref().map_or(&[][..], terms);
        let is_one_table = matches!(&inner.sources[..], [source] if source.columns.is_some());
        (is_one_table && !inner.hides(outer)).then_some(Self { outer, inner, items, conditions })
    }

    fn only_item(&self) -> Option<&'a Expr> {
        if let [SelectItem::Expr { expr, .. }] = self.items { Some(expr) } else { None }
    }

    fn qualified(&self, expr: &Expr) -> Option<String> {
        let edit = |name: &Expr| {
            let column = self.inner.column(name).or_else(|| self.outer.column(name))?;
            Some(Edit::new(name.span, column.sql()))
        };
        let edits = column_names(expr).map(edit).collect::<Option<Vec<_>>>()?;
        let text = self.outer.context.edited(expr.span, &edits);
        (!has_subquery(expr))
            .then(|| if matches!(expr.kind, ExprKind::Or(_)) { format!("({text})") } else { text })
    }

    /// Its table and its conditions, in a form that two lookups of the same rows share.
    fn rows(&self, more: Option<String>) -> Option<(String, Vec<String>)> {
        let condition = |term: &Expr| match &term.kind {
            ExprKind::Compare { op: CompareOp::Eq, left, right } => {
                Some(equality(self.qualified(left)?, self.qualified(right)?))
            }
            _ => self.qualified(term),
        };
        let mut conditions = self.conditions.iter().map(condition).collect::<Option<Vec<_>>>()?;
        conditions.extend(more);
        conditions.sort();
        conditions.dedup();
        Some((self.inner.sources[0].text.clone(), conditions))
    }

    fn is_local(&self, expr: &Expr) -> bool {
        column_names(expr).all(|name| self.inner.column(name).is_some())
    }

    /// Any other call might be an aggregate too.
    fn has_call(&self) -> bool {
        let is_call = |expr: &Expr| matches!(expr.kind, ExprKind::Call(_));
        self.items.iter().any(|item| match item {
            SelectItem::Expr { expr, .. } => expressions(expr).any(is_call),
            SelectItem::Wildcard { .. } => false,
        })
    }

    /// The source grouped by the columns that the target is matched on, and the conditions that
    /// match it.
    fn grouped(&self, name: &str, aggregates: &[String]) -> Option<(String, Vec<String>)> {
        let (mut keys, mut on, mut local) = (Vec::new(), Vec::new(), Vec::new());
        for term in self.conditions {
            if self.is_local(term) {
                local.push(self.qualified(term)?);
                continue;
            }
            let ExprKind::Compare { op: CompareOp::Eq, left, right } = &term.kind else {
                return None;
            };
            let (key, sought) = if self.is_local(left) { (left, right) } else { (right, left) };
            let key = self.inner.column(key)?;
            let sought = self.outer.column(sought).filter(|_| !self.is_local(sought))?;
            // Rows that one value matches must fall in one group.
            (key.ty() == sought.ty() || key.ty().is_integer() && sought.ty().is_integer())
                .then_some(())?;
            keys.push(key.sql());
            on.push(format!("{} = {name}.key_{}", sought.sql(), keys.len()));
        }
        let numbered = |stem: &str, items: &[String]| -> Vec<String> {
            items
                .iter()
                .zip(1..)
                .map(|(item, number)| format!("{item} AS {stem}_{number}"))
                .collect()
        };
        let items = [numbered("key", &keys), numbered("value", aggregates)].concat().join(", ");
        let filter = if local.is_empty() {
            String::new()
        } else {
            format!(" WHERE {}", local.join(" AND "))
        };
        let table = &self.inner.sources[0].text;
        Some((
            format!("(SELECT {items} FROM {table}{filter} GROUP BY {}) AS {name}", keys.join(", ")),
            on,
        ))
    }
}

fn equality(a: String, b: String) -> String {
    if a <= b { format!("{a} = {b}") } else { format!("{b} = {a}") }
}

/// Every subquery must look up the same rows. Unless WHERE asks for such a row too, the UPDATE
/// gives NULL to the rows that have none, and the MERGE would not.
fn correlated(scope: &Scope, update: &Update) -> Option<Merge> {
    let name = scope.free_name("totals");
    let (mut lookups, mut aggregates, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for assignment in &update.assignments {
        let mut edits = Vec::new();
        for part in expressions(&assignment.value) {
            let text = match &part.kind {
                ExprKind::Column(_) => scope.column(part)?.sql(),
                ExprKind::Subquery(query) => {
                    let lookup = lookups.push_mut(Lookup::read(scope, query)?);
                    let item = lookup.only_item()?;
                    if arguments_of(item, &AGGREGATES).is_some() && lookup.is_local(item) {
                        aggregates.push(lookup.qualified(item)?);
                        format!("{name}.value_{}", aggregates.len())
                    } else {
                        (!lookup.has_call()).then_some(format!("({})", lookup.qualified(item)?))?
                    }
                }
                ExprKind::Exists(_) | ExprKind::Quantified { .. } | ExprKind::Like(_) => {
                    return None;
                }
                _ => continue,
            };
            edits.push(Edit::new(part.span, text));
        }
        values.push(scope.context.edited(assignment.value.span, &edits));
    }
    let first = lookups.first()?;
    let rows = first.rows(None)?;
    let is_alike = lookups.iter().all(|lookup| lookup.rows(None).as_ref() == Some(&rows));
    if !is_alike || ![0, lookups.len()].contains(&aggregates.len()) {
        return None;
    }

    // A lookup that a CASE or a function passes over may have two rows, which would fail a MERGE.
    let may_pass_over = |expr: &Expr| {
        matches!(expr.kind, ExprKind::Case { .. } | ExprKind::Call(_)) && has_subquery(expr)
    };
    let mut parts = update.assignments.iter().flat_map(|assignment| expressions(&assignment.value));
    if aggregates.is_empty() && parts.any(may_pass_over) {
        return None;
    }

    let conditions = update.filter.as_ref().map_or(&[][..], terms);
    let (guards, others): (Vec<&Expr>, Vec<&Expr>) =
        conditions.iter().partition(|term| required_rows(scope, term).as_ref() == Some(&rows));
    let target_condition = |term: &&Expr| Some(format!("({})", scope.qualified(term)?));
    let others = others.iter().map(target_condition).collect::<Option<Vec<_>>>()?;
    let assumption = guards.is_empty().then(|| {
        let (target, source) = (&scope.sources[0], &first.inner.sources[0]);
        let unmatched =
            format!("NOT EXISTS (SELECT 1 FROM {} WHERE {})", rows.0, rows.1.join(" AND "));
        let conditions = [&others[..], &[unmatched]].concat().join(" AND ");
        Assumption {
            question: format!(
                "Does each row of {} that is updated have a match in {}?",
                target.label(),
                source.label()
            ),
            checks: vec![format!("SELECT COUNT(*) FROM {} WHERE {conditions}", target.text)],
        }
    });
    let (source, on) =
        if aggregates.is_empty() { rows } else { first.grouped(&name, &aggregates)? };
    Some(Merge { source, on: [on, others].concat(), values, assumption })
}

/// The rows of which an EXISTS or an IN asks for one.
fn required_rows(scope: &Scope, term: &Expr) -> Option<(String, Vec<String>)> {
    match &term.kind {
        ExprKind::Exists(query) => {
            Lookup::read(scope, query).filter(|lookup| !lookup.has_call())?.rows(None)
        }
        ExprKind::Quantified {
            operand,
            op: CompareOp::Eq,
            quantifier: Quantifier::Any,
            set: ValueSet::Query(query),
        } => {
            let lookup = Lookup::read(scope, query)?;
            let key = lookup.inner.column(lookup.only_item()?)?;
            lookup.rows(Some(equality(key.sql(), scope.column(operand)?.sql())))
        }
        _ => None,
    }
}
