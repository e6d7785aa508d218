//! Random levels of partitioning, each with a place for every value.

use super::dice::{Dice, list};
use super::schema::{Column, Kind};

pub fn level(dice: &Dice, column @ Column { name, kind, .. }: &Column) -> Option<String> {
    let ranges = match kind {
        Kind::Integer if dice.chance(70) => whole_ranges(dice),
        Kind::Integer | Kind::Number => return Some(cases(dice, column)),
        Kind::Date => "DATE '2024-01-01' AND DATE '2024-03-31' EACH INTERVAL '1' MONTH".into(),
        Kind::CaseBlind => "'a', 'b' AND 'bz'".into(),
        Kind::CaseSpecific => return None,
    };
    let rest = dice.pick(&["NO RANGE, UNKNOWN", "NO RANGE OR UNKNOWN"]);
    Some(format!("RANGE_N({name} BETWEEN {ranges}, {rest})"))
}

fn whole_ranges(dice: &Dice) -> String {
    match dice.roll(0..=4) {
        0 => "*, -1, 2 AND 3, 6 AND *".into(),
        1 => "-2 AND 1 EACH 2, 3 AND 12 EACH 3".into(),
        _ => format!("0 AND {} EACH {}", dice.roll(4..=20), dice.roll(1..=4)),
    }
}

/// The conditions may overlap, and their constants need not be of the column's type.
fn cases(dice: &Dice, Column { name, .. }: &Column) -> String {
    let constant = || Kind::Number.constant(dice, 8);
    let condition = |_| match dice.roll(0..=5) {
        0 => format!("{name} BETWEEN {} AND {}", constant(), constant()),
        1 => format!("{name} IN ({}, {})", constant(), constant()),
        _ => format!("{name} {} {}", dice.pick(&["<", "<", "<=", "=", ">"]), constant()),
    };
    let conditions = list(0..dice.roll(1..=4), condition);
    format!("CASE_N({conditions}, {})", dice.pick(&["NO CASE, UNKNOWN", "NO CASE OR UNKNOWN"]))
}
