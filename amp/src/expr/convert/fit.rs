//! Fitting a value into its type's range or length.

use crate::decimal::power_of_ten;
use crate::expr::kernel::datetime::truncate_interval;
use crate::key::trim_blanks;
use crate::temporal::{MAX_DAYS, MICROS_PER_DAY, MIN_DAYS};
use crate::{Charset, Code, DataType, IntervalType, Result, TextKind, TextType, Truncation, Value};

pub fn fit_exact(unscaled: i128, ty: DataType) -> Result<Value> {
    match ty.range() {
        Some((min, max)) if (min..=max).contains(&unscaled) => Ok(Value::Int(unscaled)),
        _ => Err(Code::NumericOverflow.into()),
    }
}

pub fn fit_interval(value: i128, interval: IntervalType) -> Result<Value> {
    let calendar =
        if interval.is_months() { 12 * 10_000 } else { (MAX_DAYS - MIN_DAYS) * MICROS_PER_DAY };
    let limit = (power_of_ten(interval.precision.min(9)) * i128::from(interval.start.unit()))
        .min(calendar.into());
    if value.unsigned_abs() >= limit.unsigned_abs() {
        return Err(Code::IntervalOverflow.into());
    }
    Ok(truncate_interval(value, interval).into())
}

/// The text as a value of the type holds it.
pub fn fit_text(text: &str, to: TextType, truncation: Truncation) -> Result<&str> {
    let cut = if text.len() <= to.length as usize {
        None
    } else {
        text.char_indices().nth(to.length as usize)
    };
    let (kept, lost) = text.split_at(cut.map_or(text.len(), |(at, _)| at));
    if truncation == Truncation::Refuse && !trim_blanks(lost).is_empty() {
        return Err(Code::RightTruncation.into());
    }
    if to.charset == Charset::Latin && !kept.is_ascii() && !kept.chars().all(is_latin) {
        return Err(Code::Untranslatable.into());
    }
    Ok(if to.kind == TextKind::Char { trim_blanks(kept) } else { kept })
}

/// Teradata's LATIN has the characters of both ISO 8859-1 and ISO 8859-15.
pub fn is_latin(character: char) -> bool {
    latin_code(character).is_some()
}

/// The character's code in LATIN. Those beyond ISO 8859-1 have their places in Windows-1252.
pub fn latin_code(character: char) -> Option<u32> {
    Some(match character {
        '\0'..='\u{FF}' => character.into(),
        '€' => 0x80,
        'Š' => 0x8A,
        'Œ' => 0x8C,
        'Ž' => 0x8E,
        'š' => 0x9A,
        'œ' => 0x9C,
        'ž' => 0x9E,
        'Ÿ' => 0x9F,
        _ => return None,
    })
}

pub fn fit_bytes(bytes: &[u8], to: DataType, truncation: Truncation) -> Result<Value> {
    let (DataType::Byte(length) | DataType::VarByte(length) | DataType::Blob(length)) = to else {
        return Err(Code::ByteConversion.into());
    };
    let (kept, lost) = bytes.split_at(bytes.len().min(length as usize));
    if truncation == Truncation::Refuse && lost.iter().any(|&byte| byte != 0) {
        return Err(Code::RightTruncation.into());
    }
    let mut kept = kept.to_vec();
    if matches!(to, DataType::Byte(_)) {
        kept.resize(length as usize, 0);
    }
    Ok(kept.into())
}
