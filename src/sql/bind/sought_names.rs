//! The names to which a query's conditions limit its text columns, so that a dictionary view need
//! only list the objects that have them.
//!
//! The conditions stay in the plan. So a column may be given more names than can match, and a name
//! stands for all its spellings in other cases and with blanks around it.

use std::collections::BTreeMap;

use amp::step::JoinKind;
use amp::{CompareOp, ExprKind, Function, Value};

use crate::sql::plan::{ColumnId, Plan, Scalar, deeper};

/// The functions of one argument that only change a name's case, or the blanks around it.
const RESPELLINGS: [&str; 5] = ["TRIM", "LTRIM", "RTRIM", "UPPER", "LOWER"];

/// A row adds nothing to the answer unless each of these columns has one of its names.
#[derive(Clone, Default)]
pub(super) struct SoughtNames(BTreeMap<ColumnId, Vec<String>>);

impl SoughtNames {
    pub fn of(&self, column: ColumnId) -> Option<&[String]> {
        self.0.get(&column).map(Vec::as_slice)
    }

    /// Visits each operator that has no input, with the names that are sought of its rows.
    pub fn visit_leaves(&self, plan: &mut Plan, visit: &mut impl FnMut(&mut Plan, &Self)) {
        if plan.inputs().is_empty() {
            return visit(plan, self);
        }
        let of_inputs = match &*plan {
            Plan::Filter { conditions, .. } => vec![self.and(conditions)],
            Plan::Project { columns, .. } => vec![self.before(columns)],
            Plan::Sort { .. } => vec![self.clone()],
            Plan::Subquery(_) => vec![self.clone(); 2],
            Plan::Join(join) => {
                let matching = self.and(&join.conditions);
                let of_side = |keeps_unmatched| if keeps_unmatched { self } else { &matching };
                let keeps = [join.kind.keeps_unmatched_left(), join.kind == JoinKind::Full];
                keeps.map(of_side).into_iter().cloned().collect()
            }
            _ => Vec::new(),
        };
        let mut of_inputs = of_inputs.into_iter();
        for input in plan.inputs_mut() {
            deeper(|| of_inputs.next().unwrap_or_default().visit_leaves(input, visit));
        }
    }

    /// For the rows that must pass these conditions too.
    fn and(&self, conditions: &[Scalar]) -> Self {
        let conjuncts: Vec<&Scalar> = conditions.iter().flat_map(Scalar::conjuncts).collect();
        let mut sought = self.0.clone();
        for (column, names) in conjuncts.iter().filter_map(|condition| listed_names(condition)) {
            if sought.get(&column).is_none_or(|known| names.len() < known.len()) {
                sought.insert(column, names);
            }
        }
        let equal: Vec<_> = conjuncts.into_iter().filter_map(equal_columns).collect();
        let both_ways = || equal.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        while let Some((names, column)) = both_ways()
            .filter(|(_, to)| !sought.contains_key(to))
            .find_map(|(from, to)| Some((sought.get(&from)?.clone(), to)))
        {
            sought.insert(column, names);
        }
        Self(sought)
    }

    /// For the rows that go into a projection.
    fn before(&self, columns: &[(ColumnId, Scalar)]) -> Self {
        let sources = columns
            .iter()
            .filter_map(|(id, expr)| Some((respelled_column(expr)?, self.0.get(id)?.clone())));
        Self(self.0.clone().into_iter().chain(sources).collect())
    }
}

/// The column that a condition limits to some names, and those.
fn listed_names(condition: &Scalar) -> Option<(ColumnId, Vec<String>)> {
    let name = |value: &Value| value.as_text().map(String::from);
    match &condition.kind {
        ExprKind::Compare { op: CompareOp::Eq, left, right } => {
            [(left, right), (right, left)].into_iter().find_map(|(tested, other)| {
                Some((respelled_column(tested)?, vec![name(other.as_constant()?)?]))
            })
        }
        ExprKind::InList { expr, values } => {
            Some((respelled_column(expr)?, values.keys().iter().map(name).collect::<Option<_>>()?))
        }
        ExprKind::Or(terms) => {
            let of_term = |term: &Scalar| -> BTreeMap<_, _> {
                deeper(|| term.conjuncts().into_iter().filter_map(listed_names).collect())
            };
            let mut of_terms: Vec<_> = terms.iter().map(of_term).collect();
            // The last column of a view's key, such as TableName, narrows most.
            let in_all = |column: &&ColumnId| of_terms.iter().all(|term| term.contains_key(column));
            let column = *of_terms.first()?.keys().rfind(in_all)?;
            let names = of_terms.iter_mut().filter_map(|term| term.remove(&column)).flatten();
            Some((column, names.collect()))
        }
        _ => None,
    }
}

fn equal_columns(condition: &Scalar) -> Option<(ColumnId, ColumnId)> {
    let ExprKind::Compare { op: CompareOp::Eq, left, right } = &condition.kind else { return None };
    respelled_column(left).zip(respelled_column(right))
}

/// The text column of which the expression is another spelling.
fn respelled_column(mut expr: &Scalar) -> Option<ColumnId> {
    while expr.ty.is_text() {
        expr = match &expr.kind {
            ExprKind::Column(column) => return Some(*column),
            ExprKind::Cast { expr: source, options }
                if expr.ty.holds_all_of(source.ty) && options.format.is_none() =>
            {
                source
            }
            ExprKind::Call { function: Function::Scalar(function), args }
                if args.len() == 1 && RESPELLINGS.contains(&function.name()) =>
            {
                &args[0]
            }
            _ => return None,
        };
    }
    None
}
