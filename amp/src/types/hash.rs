//! The row hash. It is fixed for ever: saved systems and published counts depend on it.
//!
//! Each value is reduced to a residue modulo the prime 2³² − 5, the residues of a row's columns
//! are combined, and the two halves of the result are swapped. That gives Teradata's published
//! hashes of small integers; for everything else Teradata's function is not public.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::key::{bytes_key, fold_char, trim_blanks};
use super::temporal::{CivilDate, unpack_zoned};
use super::{Column, DataType, Number, Value};

const PRIME: u64 = 4_294_967_291;
const MULTIPLIER: u64 = 0x9E37_79B6;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct RowHash(pub u32);

/// The top 20 bits of a row hash: the unit that the hash map gives to an AMP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bucket(pub u32);

impl Bucket {
    pub const BITS: u32 = 20;
    pub const COUNT: u32 = 1 << Self::BITS;
}

impl RowHash {
    #[inline]
    pub fn bucket(self) -> Bucket {
        Bucket(self.0 >> (32 - Bucket::BITS))
    }
}

impl fmt::Display for RowHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08X}", self.0)
    }
}

/// The hash of each row. Column order does not matter, and NULL, zero and blank text add nothing.
pub fn row_hashes(columns: &[(&Column, DataType)], rows: usize) -> Vec<RowHash> {
    let mut each = columns.iter().map(|&(column, ty)| residues(column, ty));
    let mut combined = each.next().unwrap_or_else(|| vec![0; rows]);
    for next in each {
        for (a, b) in combined.iter_mut().zip(next) {
            *a = (((u64::from(*a) + 1) * (u64::from(b) + 1) - 1) % PRIME) as u32;
        }
    }
    combined.into_iter().map(|residue| RowHash(residue.rotate_left(16))).collect()
}

/// [`row_hashes`] for one row.
pub fn row_hash_of_values(values: &[(&Value, DataType)]) -> RowHash {
    let columns: Vec<Column> = values.iter().map(|(value, _)| Column::repeat(value, 1)).collect();
    let typed: Vec<_> = columns.iter().zip(values).map(|(column, &(_, ty))| (column, ty)).collect();
    row_hashes(&typed, 1)[0]
}

fn residues(column: &Column, ty: DataType) -> Vec<u32> {
    fn each<T: Copy>(values: &[T], residue: impl Fn(T) -> u32) -> Vec<u32> {
        values.iter().map(|&value| residue(value)).collect()
    }
    let of_date = |days: i64| of_integer(CivilDate::from_days(days).to_integer());
    let mut residues = match column {
        Column::Null(rows) => return vec![0; *rows],
        Column::Int32(array) if ty == DataType::Date => {
            each(array.values(), |days| of_date(days.into()))
        }
        _ if ty == DataType::Date => each(&column.to_i128s(), |days| of_date(days as i64)),
        _ if ty.is_zoned() => each(&column.to_i128s(), |value| of_integer(unpack_zoned(value).0)),
        Column::Bool(array) => array.values().iter().map(|flag| of_integer(flag.into())).collect(),
        Column::Int32(array) => each(array.values(), of_i32),
        Column::Int64(array) => each(array.values(), of_integer),
        Column::Int128(array) => {
            each(array.values(), |value| of_integer((value % PRIME as i128) as i64))
        }
        Column::Float(array) => {
            each(array.values(), |value| of_integer((value + 0.0).to_bits() as i64))
        }
        Column::Text(array) => (0..column.len()).map(|row| of_text(array.value(row))).collect(),
        Column::Dict(dict) if dict.codes().len() < dict.values().views().len() => {
            (0..column.len()).map(|row| of_text(dict.text(row))).collect()
        }
        Column::Dict(dict) => {
            let per_value: Vec<u32> = dict.values().iter().flatten().map(of_text).collect();
            each(dict.codes(), |code| per_value[usize::from(code)])
        }
        Column::Bytes(array) if ty.is_number() => {
            array.bytes_iter().map(|bytes| of_number(Number::decode(bytes))).collect()
        }
        Column::Bytes(array) => {
            array.bytes_iter().map(|bytes| of_bytes(bytes_key(bytes, ty), |b| b)).collect()
        }
    };
    if let Some(nulls) = column.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| residues[row] = 0);
    }
    residues
}

#[inline]
fn of_integer(value: i64) -> u32 {
    let reduced = if value as u64 <= PRIME { value } else { value.rem_euclid(PRIME as i64) };
    (reduced as u64 * MULTIPLIER % PRIME) as u32
}

/// Equal to [`of_integer`]. It multiplies only 32-bit numbers and does not branch, so it
/// vectorizes.
#[inline]
fn of_i32(value: i32) -> u32 {
    const SHORTFALL: u64 = (1 << 32) - PRIME;
    const RATIO: u64 = (MULTIPLIER << 32) / PRIME;
    let reduced = u64::from(value as u32 - if value < 0 { SHORTFALL as u32 } else { 0 });
    // The quotient is right, or too low by one.
    let rest = reduced * MULTIPLIER - ((reduced * RATIO) >> 32) * PRIME;
    (rest + SHORTFALL * ((rest + SHORTFALL) >> 32)) as u32
}

/// A NUMBER counts as its value times 10¹⁸. Modulo a prime that is a whole number, however fine the
/// fraction.
fn of_number(number: Number) -> u32 {
    const TENTH: u64 = (9 * PRIME + 1) / 10;
    const _: () = assert!(TENTH * 10 % PRIME == 1);
    let exponent = number.exponent() + 18;
    let (mut factor, mut power) = (if exponent < 0 { TENTH } else { 10 }, exponent.unsigned_abs());
    let mut residue = number.digits().rem_euclid(PRIME.into()) as u64;
    while power > 0 {
        if power % 2 == 1 {
            residue = residue * factor % PRIME;
        }
        (factor, power) = (factor * factor % PRIME, power / 2);
    }
    of_integer(residue as i64)
}

#[inline]
fn fold_code(residue: u64, code: u64) -> u64 {
    (residue + code) * MULTIPLIER % PRIME
}

fn of_text(text: &str) -> u32 {
    let text = trim_blanks(text);
    if text.is_ascii() {
        return of_bytes(text.as_bytes(), |byte| byte.to_ascii_uppercase());
    }
    text.chars().fold(0, |residue, character| fold_code(residue, fold_char(character).into()))
        as u32
}

/// Equal to [`fold_code`] over each byte, with one reduction for four of them.
#[inline]
fn of_bytes(bytes: &[u8], normalize: impl Fn(u8) -> u8) -> u32 {
    const SQUARE: u64 = MULTIPLIER * MULTIPLIER % PRIME;
    const CUBE: u64 = SQUARE * MULTIPLIER % PRIME;
    const FOURTH: u64 = CUBE * MULTIPLIER % PRIME;
    const _: () = assert!(FOURTH < PRIME - 2048, "the sum below must fit 64 bits");
    let code = |byte: u8| u64::from(normalize(byte));
    let (quads, rest) = bytes.as_chunks::<4>();
    let residue = quads.iter().fold(0, |residue, &[a, b, c, d]| {
        ((residue + code(a)) * FOURTH + code(b) * CUBE + code(c) * SQUARE + code(d) * MULTIPLIER)
            % PRIME
    });
    rest.iter().fold(residue, |residue, &byte| fold_code(residue, code(byte))) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(value: impl Into<Value>, ty: DataType) -> u32 {
        row_hash_of_values(&[(&value.into(), ty)]).0
    }

    #[test]
    fn published_hashes() {
        let published = [0, 0x79B69E37, 0xF3713C6E, 0x6D27DAA6, 0xE6E278DD, 0x609D1715, 0xDA53B54C];
        for (value, expected) in (0..).zip(published) {
            assert_eq!(hash(value, DataType::Integer), expected);
        }
        assert_eq!(hash("3", DataType::TEXT), 0x3FDD850D);
        assert_eq!(RowHash(0x79B69E37).bucket(), Bucket(498_537));
    }

    #[test]
    fn every_kind_of_value_follows_its_formula() {
        let formula =
            |n: i128| ((n.rem_euclid(4_294_967_291) * 0x9E37_79B6) % 4_294_967_291) as u32;
        for value in [-1, 4_294_967_291, i64::MIN.into(), i64::MAX.into(), -(1 << 100)] {
            assert_eq!(hash(value, DataType::decimal(38, 0)), formula(value).rotate_left(16));
        }
        for (text, key) in [("Shared nothing  ", "SHARED NOTHING"), ("été", "ÉTÉ"), (" ", "")] {
            let folded = key.chars().fold(0, |x, c| formula(i128::from(x) + c as i128));
            assert_eq!(hash(text, DataType::TEXT), folded.rotate_left(16));
        }
        for unscaled in [1, -25, 7 * 10_i128.pow(18), 10_i128.pow(38) - 1] {
            let number = Number::new(unscaled, -18).to_value(DataType::Number).unwrap();
            assert_eq!(hash(number, DataType::Number), formula(unscaled).rotate_left(16));
        }
        assert_eq!(hash(19_723, DataType::Date), hash(1_240_101, DataType::Integer));
        assert_eq!(hash(1.0, DataType::Float), formula(0x3FF0 << 48).rotate_left(16));
        let (a, b) = (u64::from(formula(1)), u64::from(formula(2)));
        let pair = [(&Value::Int(2), DataType::Integer), (&Value::Int(1), DataType::Integer)];
        assert_eq!(row_hash_of_values(&pair).0, (((a * b + a + b) % PRIME) as u32).rotate_left(16));
    }

    #[test]
    fn null_is_neutral() {
        let pair = [(&Value::Null, DataType::Date), (&Value::Int(5), DataType::Integer)];
        assert_eq!(row_hash_of_values(&pair).0, hash(5, DataType::BigInt));
    }
}
