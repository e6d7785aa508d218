//! A table joined to itself on a key that many rows share, which pairs each of them with all the
//! others.

use super::finding::{Finding, Fix, Kind};
use super::linter::{LEAST_ROWS, Linter};
use super::names;
use super::query::{JoinStep, Query};
use crate::error::Result;
use crate::numbers::{counted, grouped};
use crate::sql::plan::Equality;
use crate::tools::sql_text::column_list;
use crate::tools::workload::Stored;

/// The least pairs for each row of the larger input, and in all.
const LEAST_FAN_OUT: f64 = 20.0;
const LEAST_PAIRS: f64 = 100_000.0;

pub fn check(linter: &mut Linter, query: &Query) -> Result<()> {
    for JoinStep { position, join, rows: inputs, .. } in query.joins() {
        let Some(keys) = shared_key(query, position).filter(|_| join.pairing.kind.emits_right())
        else {
            continue;
        };
        let (table, columns) = (keys[0].table(), Vec::from_iter(keys.iter().map(|key| key.column)));
        let (subject, rows) = (names::key(table, &columns), linter.rows(table) as f64);
        if rows < LEAST_ROWS as f64 || !linter.is_open(Kind::LargeSelfJoin, &subject) {
            continue;
        }
        let Some(spread) = linter.spread(table, &columns)? else { continue };
        // A lookup has no estimate of its own, and reaches the whole table.
        let [left_share, right_share] =
            inputs.map(|input| if input > 0.0 { (input / rows).min(1.0) } else { 1.0 });
        let null_pairs = (spread.null_mode.rows as f64).powi(2);
        let pairs = (2.0 * spread.pairs + rows - null_pairs) * left_share * right_share;
        let input_rows = rows * left_share.max(right_share);
        if pairs < LEAST_PAIRS.max(LEAST_FAN_OUT * input_rows) {
            continue;
        }
        let mode = match spread.mode.value {
            Some(_) => spread.mode.words(keys.iter().map(|key| key.ty())),
            None => "The most frequent value".to_owned(),
        };
        let evidence = format!(
            "{} pairs each row of {} with every row that has its {}: {} pairs from {}. {mode} \
             is in {}.",
            query.label(),
            table.name,
            column_list(table, &columns),
            grouped(pairs.round()),
            counted(input_rows, "row"),
            counted(spread.mode.rows as f64, "row"),
        );
        linter.findings.push(Finding {
            kind: Kind::LargeSelfJoin,
            subject,
            tables: vec![table.id()],
            evidence,
            estimated: linter.is_assumed(table) || left_share * right_share < 1.0,
            question: None,
            line: None,
            cost_us: Some(query.cost_around(position)),
            fix: Fix::by_hand(
                "Read the table once, with GROUP BY on that key or a window such as LAG or SUM \
                 OVER. If pairs are needed, first leave out a value that stands for \"unknown\".",
            ),
        });
    }
    Ok(())
}

/// The join's key, if each of its equalities is of one column with itself.
fn shared_key(query: &Query, step: usize) -> Option<Vec<Stored<'_>>> {
    let conditions = query.program.notes[step].conditions.iter();
    let equalities = conditions.filter_map(|condition| Equality::both_ways(condition).next());
    let shared = |equality: Equality| {
        let stored = |side| query.analysis.stored_under_casts(&query.analysis.traced(side));
        let (ours, theirs) = (stored(equality.local)?, stored(equality.other)?);
        (ours.table().id() == theirs.table().id() && ours.column == theirs.column).then_some(ours)
    };
    let keys: Vec<Stored> = equalities.map(shared).collect::<Option<_>>()?;
    let table = keys.first()?.table().id();
    keys.iter().all(|key| key.table().id() == table).then_some(keys)
}
