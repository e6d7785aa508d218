//! Holds a query's rows against the answer that is published for scale 1.

use crate::engine::outcome::Outcome;

/// The published answers are rounded to the cent.
const CENT: f64 = 0.0101;
/// The benchmark allows a ratio to be 1% off, and its own answer to query 17 is off by 3 cents in
/// 348,406.
const RATIO: f64 = 1e-6;

/// Says how the first wrong row differs.
pub fn check_answer(number: usize, outcome: &Outcome) -> Result<(), String> {
    let published =
        tpchgen::q_and_a::answers_sf1::answer(number as i32).ok_or("no answer is published")?;
    let published: Vec<&str> =
        published.lines().filter(|line| !line.trim().is_empty()).skip(1).collect();
    let mut rows: Vec<Vec<String>> =
        outcome.rows().map(|row| row.iter().map(ToString::to_string).collect()).collect();
    if rows.len() != published.len() {
        return Err(format!("{} rows, where {} are published", rows.len(), published.len()));
    }
    if number == 11 {
        // The generator's copy of this answer has lost the last two digits of each part's key.
        rows.iter_mut()
            .filter_map(|row| row.first_mut())
            .for_each(|key| key.truncate(key.len().saturating_sub(2)));
    }
    let is_ratio = rows.len() == 1 && rows[0].len() == 1;
    for (position, (row, expected)) in rows.iter().zip(published).enumerate() {
        let expected: Vec<&str> = expected.split('|').map(str::trim).collect();
        if row.len() != expected.len()
            || !row
                .iter()
                .zip(&expected)
                .all(|(actual, theirs)| agree(actual.trim(), theirs, is_ratio))
        {
            return Err(format!(
                "row {} is {row:?}, where {expected:?} is published",
                position + 1
            ));
        }
    }
    Ok(())
}

fn agree(actual: &str, published: &str, is_ratio: bool) -> bool {
    match (actual.parse::<f64>(), published.parse::<f64>()) {
        (Ok(actual), Ok(published)) => {
            (actual - published).abs() <= if is_ratio { CENT.max(RATIO * published) } else { CENT }
        }
        _ => actual == published,
    }
}
