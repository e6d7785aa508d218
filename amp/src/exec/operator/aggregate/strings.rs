//! STRING_AGG and XMLAGG, which sort the values of each group and join them.

use crate::exec::operator::sort::sort_order;
use crate::key::comparison_key;
use crate::{AggregateCall, Code, Column, Error, Result, SortOrder, Value};

const MAX_RESULT_BYTES: usize = 1 << 26;

/// The result for each group. `ids` gives the group of each row of `args`.
pub fn joined_strings(
    call: &AggregateCall,
    orders: &[SortOrder],
    args: &[Column],
    ids: &[u32],
    groups: usize,
) -> Result<Column> {
    let [texts, separators, keys @ ..] = args else {
        return Err(Error::internal("STRING_AGG has no separator"));
    };
    let key = |((values, arg), order): ((&Column, &crate::Expr), &SortOrder)| {
        (comparison_key(values, arg.ty), *order)
    };
    let keys: Vec<_> = keys.iter().zip(&call.args[2..]).zip(orders).map(key).collect();
    let rows = if keys.is_empty() {
        (0..ids.len() as u32).collect()
    } else {
        sort_order(&keys, ids.len(), ids.len())
    };
    let mut results: Vec<Option<String>> = vec![None; groups];
    for row in rows.into_iter().map(|row| row as usize).filter(|&row| !texts.is_null(row)) {
        let result = &mut results[ids[row] as usize];
        if let Some(earlier) = result.as_mut().filter(|_| !separators.is_null(row)) {
            earlier.push_str(separators.text(row));
        }
        let result = result.get_or_insert_default();
        result.push_str(texts.text(row));
        if result.len() > MAX_RESULT_BYTES {
            let message = format!("STRING_AGG's result is longer than {MAX_RESULT_BYTES} bytes.");
            return Err(Error::new(Code::LimitExceeded, message));
        }
    }
    Ok(results.into_iter().map(Value::from).collect())
}
