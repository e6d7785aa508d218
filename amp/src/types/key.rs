//! Comparison keys: forms of values whose physical equality and order are SQL's.
//!
//! Joins, grouping, sorting and uniqueness take keys once, then know nothing of types. A key is
//! still a value of its type, with the same row hash.

use std::borrow::Cow;
use std::cmp::Ordering;

use arrow_array::{Array, StringViewArray};
use serde::{Deserialize, Serialize};

use super::column::text_builder;
use super::temporal::{pack_zoned, unpack_zoned};
use super::{CaseRule, Column, DataType, Value};

/// The bytes of a period that come before its zones' offsets.
pub(crate) const PERIOD_KEY_BYTES: usize = 16;

/// The direction of one sort key. The default is Teradata's: ascending, with NULL lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortOrder {
    pub descending: bool,
    pub nulls_first: bool,
}

impl SortOrder {
    pub const ASCENDING: SortOrder = SortOrder { descending: false, nulls_first: true };
    pub const DESCENDING: SortOrder = SortOrder { descending: true, nulls_first: false };

    pub fn reversed(self) -> SortOrder {
        SortOrder { descending: !self.descending, nulls_first: !self.nulls_first }
    }

    /// Orders a row of one key column against a row of another.
    #[inline]
    pub fn compare(self, a: &Column, a_row: usize, b: &Column, b_row: usize) -> Ordering {
        let (ordering, reverse) = match (a.is_null(a_row), b.is_null(b_row)) {
            (false, false) => (compare_present(a, a_row, b, b_row), self.descending),
            (a_null, b_null) => (b_null.cmp(&a_null), !self.nulls_first),
        };
        if reverse { ordering.reverse() } else { ordering }
    }
}

impl Default for SortOrder {
    fn default() -> Self {
        SortOrder::ASCENDING
    }
}

/// Orders a row of one key column against a row of another, with NULL lowest and equal to itself.
#[inline]
pub fn compare_rows(a: &Column, a_row: usize, b: &Column, b_row: usize) -> Ordering {
    SortOrder::ASCENDING.compare(a, a_row, b, b_row)
}

#[inline]
fn compare_present(a: &Column, a_row: usize, b: &Column, b_row: usize) -> Ordering {
    match (a, b) {
        (Column::Int32(a), Column::Int32(b)) => a.values()[a_row].cmp(&b.values()[b_row]),
        (Column::Int64(a), Column::Int64(b)) => a.values()[a_row].cmp(&b.values()[b_row]),
        (Column::Float(a), Column::Float(b)) => a.values()[a_row].total_cmp(&b.values()[b_row]),
        (Column::Bool(a), Column::Bool(b)) => a.value(a_row).cmp(&b.value(b_row)),
        (Column::Text(a), Column::Text(b)) => compare_text_views(a, a_row, b, b_row),
        (Column::Bytes(a), Column::Bytes(b)) => a.value(a_row).cmp(b.value(b_row)),
        (Column::Dict(a), Column::Dict(b))
            if std::ptr::eq(a, b) && a.codes()[a_row] == b.codes()[b_row] =>
        {
            Ordering::Equal
        }
        (Column::Text(_) | Column::Dict(_), _) => compare_texts(a.text(a_row), b.text(b_row)),
        _ => a.int(a_row).cmp(&b.int(b_row)),
    }
}

/// Whether an Arrow view holds its whole string, so that equal strings have equal views.
#[inline]
pub fn is_inline(view: u128) -> bool {
    view as u32 <= 12
}

/// Orders text as if the shorter were padded with blanks, so that `'a'` follows `'a\t'`. Where only
/// the pad differs, which it does not between keys, the shorter comes first.
#[inline]
pub fn compare_texts(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let shared = a.len().min(b.len());
    let against_pad = |rest: &[u8]| {
        rest.iter().find(|&&byte| byte != b' ').map_or(Ordering::Equal, |byte| byte.cmp(&b' '))
    };
    a[..shared].cmp(&b[..shared]).then_with(|| {
        let by_rest = against_pad(&a[shared..]).then(against_pad(&b[shared..]).reverse());
        by_rest.then(a.len().cmp(&b.len()))
    })
}

#[inline]
fn compare_text_views(
    a: &StringViewArray,
    a_row: usize,
    b: &StringViewArray,
    b_row: usize,
) -> Ordering {
    let (a_view, b_view) = (a.views()[a_row], b.views()[b_row]);
    if a_view == b_view && std::ptr::eq(a, b) {
        return Ordering::Equal;
    }
    if is_inline(a_view) && is_inline(b_view) {
        return padded_inline_key(a_view).cmp(&padded_inline_key(b_view));
    }
    compare_texts(a.value(a_row), b.value(b_row))
}

/// A short text's twelve bytes, filled up with blanks, then its length.
#[inline]
fn padded_inline_key(view: u128) -> u128 {
    const BLANKS: u128 = 0x2020_2020_2020_2020_2020_2020;
    let length = view as u32;
    let pad = (BLANKS << (8 * length)) & BLANKS;
    ((view >> 32) | pad).swap_bytes() | u128::from(length)
}

/// Folds case for NOT CASESPECIFIC, and drops trailing pad, zone offsets and the sign of zero.
/// Copies nothing if that changes nothing.
pub fn comparison_key(column: &Column, ty: DataType) -> Column {
    let case = ty.text().map_or(CaseRule::Specific, |text| text.case);
    let changed = match column {
        Column::Text(array) => text_keys(array, case),
        Column::Dict(dict) => text_keys(dict.values(), case).map(|keys| dict.map_values(&keys)),
        Column::Bytes(array) if ty.period().is_some() && ty.has_equal_spellings() => {
            Some(Column::Bytes(array.iter().map(|bytes| Some(bytes_key(bytes?, ty))).collect()))
        }
        Column::Bytes(array) if array.bytes_iter().any(|bytes| bytes.last() == Some(&0)) => {
            Some(Column::Bytes(array.iter().map(|bytes| bytes.map(trim_zeros)).collect()))
        }
        Column::Float(array)
            if array.values().iter().any(|value| value.to_bits() == (-0.0_f64).to_bits()) =>
        {
            Some(Column::Float(array.unary(|value| value + 0.0)))
        }
        Column::Int32(_) | Column::Int64(_) | Column::Int128(_) if ty.is_zoned() => {
            Some(Column::from_i128s(
                column.to_i128s().iter().map(|&value| in_utc(value)).collect(),
                column.nulls(),
            ))
        }
        _ => None,
    };
    changed.unwrap_or_else(|| column.clone())
}

/// [`comparison_key`] for one value.
pub fn value_key(value: &Value, ty: DataType) -> Value {
    match value {
        Value::Text(text) => Value::Text(
            text_key(text, ty.text().map_or(CaseRule::Specific, |text| text.case)).into_owned(),
        ),
        Value::Bytes(bytes) => Value::Bytes(bytes_key(bytes, ty).to_vec()),
        Value::Float(value) => Value::Float(value + 0.0),
        Value::Int(value) if ty.is_zoned() => Value::Int(in_utc(*value)),
        _ => value.clone(),
    }
}

fn in_utc(zoned: i128) -> i128 {
    pack_zoned(unpack_zoned(zoned).0, 0)
}

/// `None` if every text is its own key.
fn text_keys(array: &StringViewArray, case: CaseRule) -> Option<Column> {
    let changes = |bytes: &[u8]| {
        bytes.last() == Some(&b' ') || (case == CaseRule::NotSpecific && may_have_lowercase(bytes))
    };
    if !array.bytes_iter().any(changes) {
        return None;
    }
    let mut keys = text_builder(array.len());
    let mut folded = String::new();
    for text in array {
        keys.append_option(text.map(trim_blanks).map(|text| match case {
            CaseRule::Specific => text,
            CaseRule::NotSpecific => fold_into(text, &mut folded),
        }));
    }
    Some(Column::Text(keys.finish()))
}

fn text_key(text: &str, case: CaseRule) -> Cow<'_, str> {
    match case {
        CaseRule::Specific => trim_blanks(text).into(),
        CaseRule::NotSpecific => trim_blanks(text).chars().map(fold_char).collect(),
    }
}

fn may_have_lowercase(bytes: &[u8]) -> bool {
    bytes.iter().any(|&byte| byte >= b'a')
}

#[inline]
pub fn trim_blanks(text: &str) -> &str {
    let kept = text.bytes().rposition(|byte| byte != b' ').map_or(0, |last| last + 1);
    &text[..kept]
}

pub(super) fn bytes_key(bytes: &[u8], ty: DataType) -> &[u8] {
    let counted = if ty.period().is_some() { PERIOD_KEY_BYTES } else { usize::MAX };
    trim_zeros(&bytes[..bytes.len().min(counted)])
}

pub(super) fn trim_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

/// Upper case, one character for one, so that folding keeps positions.
#[inline]
pub fn fold_char(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

/// Folds `text` into a reused buffer.
#[inline]
pub fn fold_into<'a>(text: &str, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    if text.is_ascii() {
        buffer.push_str(text);
        buffer.make_ascii_uppercase();
    } else {
        buffer.extend(text.chars().map(fold_char));
    }
    buffer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_keys_ignore_trailing_blanks_and_by_rule_case() {
        let texts = |texts: [&str; 4]| Column::from_texts(texts.repeat(8).into_iter().map(Some));
        let plain = texts(["é ", "É", " a", "a  "]);
        let specific = DataType::varchar(9).with_case(CaseRule::Specific);
        for column in [plain.compact(), plain] {
            assert_eq!(comparison_key(&column, DataType::varchar(9)), texts(["É", "É", " A", "A"]));
            assert_eq!(comparison_key(&column, specific), texts(["é", "É", " a", "a"]));
        }
    }

    #[test]
    fn the_shorter_text_compares_as_if_padded() {
        let long = "abcdefghijklmnop";
        let ascending =
            ["\t", "", "ab\t", "ab \t", "ab", "ab  x", "ab!", &format!("{long}\n"), long];
        let column = Column::from_texts(ascending.map(Some));
        for (a, b) in (0..ascending.len()).flat_map(|a| (0..ascending.len()).map(move |b| (a, b))) {
            assert_eq!(compare_rows(&column, a, &column, b), a.cmp(&b), "rows {a} and {b}");
            assert_eq!(column.value(a).cmp(&column.value(b)), a.cmp(&b), "values {a} and {b}");
        }
    }

    #[test]
    fn nulls_sort_where_the_order_says() {
        let column = Column::from_values(&[Value::Null, 1.into(), 2.into()]);
        let sorted = |order: SortOrder| {
            let mut rows = [1, 0, 2];
            rows.sort_by(|&a, &b| order.compare(&column, a, &column.compact(), b));
            rows
        };
        assert_eq!(sorted(SortOrder::ASCENDING), [0, 1, 2]);
        assert_eq!(sorted(SortOrder::DESCENDING), [2, 1, 0]);
        assert_eq!(sorted(SortOrder { descending: true, nulls_first: true }), [0, 2, 1]);
    }
}
