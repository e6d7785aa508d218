//! Numbers the rows of one batch without hashing, where its keys have few combinations.

use super::table::Numbered;
use crate::{Column, NO_ROW};

/// Below this, the rows are as quickly hashed.
const MIN_ROWS: usize = if cfg!(test) { 4 } else { 64 };

/// `None` unless each key has dictionary codes or a short range, and together they can take no more
/// values than there are rows.
pub fn number_by_codes(keys: &[Column], rows: usize) -> Option<Numbered> {
    // One integer already indexes an array.
    if rows < MIN_ROWS || matches!(keys, [] | [Column::Int32(_)]) {
        return None;
    }
    let (mut combinations, mut ranges) = (1_usize, Vec::new());
    if !keys.iter().all(|key| matches!(key, Column::Dict(_) | Column::Int32(_) | Column::Null(_))) {
        return None;
    }
    for key in keys {
        let (low, values) = range(key, rows)?;
        let codes = values + usize::from(key.null_count() > 0);
        combinations = combinations.checked_mul(codes).filter(|&all| all <= rows)?;
        ranges.push((low, codes as u32));
    }
    let mut combined = vec![0; rows];
    for (key, (low, codes)) in keys.iter().zip(ranges) {
        append_codes(&mut combined, key, low, codes);
    }
    let (mut ids, mut first_rows) = (vec![NO_ROW; combinations], Vec::new());
    for (code, row) in combined.iter_mut().zip(0..) {
        let id = &mut ids[*code as usize];
        if *id == NO_ROW {
            *id = first_rows.len() as u32;
            first_rows.push(row);
        }
        *code = *id;
    }
    Some(Numbered { ids: combined, first_rows })
}

/// The lowest value, and how many there can be. What lies under a NULL counts too.
fn range(key: &Column, most: usize) -> Option<(i32, usize)> {
    let of = |values: &[i32]| {
        let widen = |(low, high): (i32, i32), &value: &i32| (low.min(value), high.max(value));
        let (low, high) = values.iter().fold((i32::MAX, i32::MIN), widen);
        Some((low, high.abs_diff(low) as usize + 1)).filter(|&(_, values)| values <= most)
    };
    match key {
        Column::Dict(dict) => Some((0, dict.values().views().len())),
        // The first rows mostly show that a range is too long.
        Column::Int32(array) => of(&array.values()[..MIN_ROWS]).and_then(|_| of(array.values())),
        _ => Some((0, 0)),
    }
}

/// Gives each row's number a further digit, in base `codes`. The last code is NULL's.
fn append_codes(combined: &mut [u32], key: &Column, low: i32, codes: u32) {
    match key {
        Column::Dict(dict) => {
            let rows = combined.iter_mut().zip(dict.codes());
            rows.for_each(|(all, &code)| *all = *all * codes + u32::from(code));
        }
        Column::Int32(array) => {
            let rows = combined.iter_mut().zip(array.values());
            rows.for_each(|(all, &value)| *all = *all * codes + value.wrapping_sub(low) as u32);
        }
        _ => return,
    }
    if let Some(nulls) = key.nulls() {
        for row in (!nulls.inner()).set_indices() {
            combined[row] += codes - 1 - combined[row] % codes;
        }
    }
}
