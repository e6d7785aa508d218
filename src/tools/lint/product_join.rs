//! A product join that looks like a slip: no condition links its inputs, or an OR has swallowed the
//! one that does.
//!
//! A CROSS JOIN, a join to one row and a join on an inequality say what they mean, and pass.

use amp::ExprKind;
use amp::step::JoinKind;

use super::finding::{Finding, Fix, Kind};
use super::linter::Linter;
use super::query::{JoinStep, Query, table_names};
use crate::numbers::{counted, grouped};
use crate::sql::optimize::Remark;
use crate::sql::plan::{Equality, Scalar};
use crate::tools::workload::{FilteredScan, Stored};

const LEAST_PAIRS: f64 = 10_000.0;

pub fn check(linter: &mut Linter, query: &Query) {
    for step in query.joins() {
        let JoinStep { position, join, note, rows: [left_rows, right_rows] } = step;
        let Some(pairs) = step.product_pairs() else { continue };
        let is_star = note.remarks.iter().any(|remark| matches!(remark, Remark::StarProduct));
        if is_star || left_rows.min(right_rows) < 2.0 || pairs < LEAST_PAIRS {
            continue;
        }
        let sides = [0, 1].map(|input| query.scans_behind(position, input, |_| true));
        let is_meant = sides.iter().any(Vec::is_empty)
            || sides.iter().all(|side| side.iter().any(|source| source.scan.is_cross_joined));
        let (cause, advice) = if note.conditions.iter().any(has_equality_under_or) {
            (
                "their equality stands under an OR",
                "If the equality should always hold, put parentheses around the OR. If not, write \
                 a join for each side of the OR, and a UNION."
                    .to_owned(),
            )
        } else if note.conditions.is_empty() && join.pairing.kind == JoinKind::Inner && !is_meant {
            let guess = likely_condition(&sides)
                .map(|guess| format!(", perhaps {guess}"))
                .unwrap_or_default();
            (
                "no condition links them",
                format!(
                    "Add the join condition{guess}. If every pair is wanted, write CROSS JOIN."
                ),
            )
        } else {
            continue;
        };
        let [left_names, right_names] = [&sides[0], &sides[1]].map(|side| table_names(side));
        let subject = format!("{left_names} with {right_names}");
        if linter.is_open(Kind::ProductJoin, &subject) {
            linter.findings.push(Finding {
                kind: Kind::ProductJoin,
                line: None,
                cost_us: Some(query.cost_around(position)),
                subject,
                tables: sides.iter().flatten().map(|source| source.scan.table.id()).collect(),
                evidence: format!(
                    "{} pairs {} of {left_names} with {} of {right_names}, since {cause}: \
                     {} pairs.",
                    query.label(),
                    counted(left_rows, "row"),
                    grouped(right_rows),
                    grouped(pairs)
                ),
                estimated: true,
                question: None,
                fix: Fix::by_hand(advice),
            });
        }
    }
}

/// `a.x = b.x OR a.x IS NULL`, which NOT IN also makes, is how NULLs are matched on purpose.
fn has_equality_under_or(condition: &Scalar) -> bool {
    let ExprKind::Or(terms) = &condition.kind else { return false };
    let links = |term: &Scalar| {
        Equality::both_ways(term).next().is_some_and(|equality| {
            equality.local.columns().next().is_some() && equality.other.columns().next().is_some()
        })
    };
    let terms = || terms.iter().flat_map(Scalar::conjuncts);
    terms().any(links) && !terms().any(|term| matches!(term.kind, ExprKind::IsNull(_)))
}

/// A foreign key between the two sides, or else a column that has the name of the other side's
/// primary index.
fn likely_condition([left, right]: &[Vec<&FilteredScan>; 2]) -> Option<String> {
    let pairs = || {
        left.iter()
            .flat_map(|left| right.iter().flat_map(move |right| [(*left, *right), (*right, *left)]))
    };
    let equate = |child, columns: &[usize], parent, other: &[usize]| {
        let name = |source, column: &usize| Stored { source, column: *column }.name();
        let terms: Vec<_> = columns
            .iter()
            .zip(other)
            .map(|(column, other)| format!("{} = {}", name(child, column), name(parent, other)))
            .collect();
        terms.join(" AND ")
    };
    let declared = pairs().find_map(|(child, parent)| {
        let key = child
            .scan
            .table
            .foreign_keys
            .iter()
            .find(|key| key.parent == parent.scan.table.id())?;
        Some(equate(child, &key.columns, parent, &key.parent_columns))
    });
    declared.or_else(|| {
        pairs().find_map(|(child, parent)| {
            let (table, key) = (&child.scan.table, &parent.scan.table.layout.primary.hash_columns);
            let namesake =
                |column: &usize| table.column_position(&parent.scan.table.columns[*column].name);
            let columns: Vec<usize> = key.iter().map(namesake).collect::<Option<_>>()?;
            // Two tables that each have an `id` are seldom joined on it.
            (!columns.is_empty() && !table.layout.primary.is_on(&columns))
                .then(|| equate(child, &columns, parent, key))
        })
    })
}
