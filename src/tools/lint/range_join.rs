//! A join on a range alone. With no equality to hash, it compares every pair of rows.

use amp::{CompareOp, ExprKind};

use super::finding::{Finding, Fix, Kind};
use super::linter::Linter;
use super::query::{JoinStep, Query, table_names};
use crate::numbers::{counted, grouped};
use crate::render::output::text::abridged;
use crate::sql::plan::Scalar;

const LEAST_PAIRS: f64 = 1_000_000.0;
/// A few bands cost no more than a CASE would.
const LEAST_INPUT_ROWS: f64 = 50.0;

pub fn check(linter: &mut Linter, query: &Query) {
    for step in query.joins() {
        let JoinStep { position, note, rows: [left_rows, right_rows], .. } = step;
        let Some(pairs) = step.product_pairs() else { continue };
        let ranges = note.conditions.iter().filter(|condition| is_ordering(condition));
        let ranges: Vec<String> = ranges.map(|condition| query.words(condition)).collect();
        if ranges.is_empty() || left_rows.min(right_rows) < LEAST_INPUT_ROWS || pairs < LEAST_PAIRS
        {
            continue;
        }
        let sides = [0, 1].map(|input| query.scans_behind(position, input, |_| true));
        let [left_names, right_names] = [&sides[0], &sides[1]].map(|side| table_names(side));
        let subject = format!("{left_names} with {right_names}");
        if !linter.is_open(Kind::RangeJoin, &subject) {
            continue;
        }
        let advice = if left_names == right_names {
            "A running total or a rank needs no join: use a window, such as SUM OVER (ORDER \
             BY ...)."
        } else {
            "Sum the larger input by the compared column before the join. Or give both sides a \
             bucket, such as the day, and join on that too."
        };
        linter.findings.push(Finding {
            kind: Kind::RangeJoin,
            subject,
            tables: sides.iter().flatten().map(|source| source.scan.table.id()).collect(),
            evidence: format!(
                "{} compares each of {} of {left_names} with {} of {right_names}, since {} has no \
                 equality to hash: {} comparisons.",
                query.label(),
                counted(left_rows, "row"),
                grouped(right_rows),
                abridged(&ranges.join(" AND "), 120),
                grouped(pairs)
            ),
            estimated: true,
            question: None,
            line: None,
            cost_us: Some(query.cost_around(position)),
            fix: Fix::by_hand(advice),
        });
    }
}

fn is_ordering(condition: &Scalar) -> bool {
    use CompareOp::{Gt, GtEq, Lt, LtEq};
    matches!(condition.kind, ExprKind::Compare { op: Lt | LtEq | Gt | GtEq, .. })
}
