//! Scaling and rounding of unscaled decimals, and their nearest FLOAT.

use arrow_buffer::i256;

use crate::{Code, Result};

/// What becomes of the digits that a division drops.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    TowardZero,
    HalfEven,
    HalfAwayFromZero,
    Floor,
    Ceiling,
}

/// `exponent` is at most 38.
pub fn power_of_ten(exponent: u8) -> i128 {
    const POWERS: [i128; 39] = {
        let mut powers = [1; 39];
        let mut index = 1;
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[usize::from(exponent)]
}

impl Rounding {
    /// What to add to a truncated quotient that left a remainder. `half` holds that remainder
    /// against half the divisor.
    fn adjustment(self, negative: bool, half: std::cmp::Ordering, odd: bool) -> i128 {
        let away = match self {
            Rounding::TowardZero => false,
            Rounding::HalfEven => half.is_gt() || (half.is_eq() && odd),
            Rounding::HalfAwayFromZero => half.is_ge(),
            Rounding::Floor => negative,
            Rounding::Ceiling => !negative,
        };
        if negative { -i128::from(away) } else { away.into() }
    }
}

pub fn divide(dividend: i128, divisor: i128, rounding: Rounding) -> Result<i128> {
    if divisor == 0 {
        return Err(Code::DivisionByZero.into());
    }
    let quotient = dividend.checked_div(divisor).ok_or(Code::NumericOverflow)?;
    let remainder = (dividend - quotient * divisor).unsigned_abs();
    if remainder == 0 {
        return Ok(quotient);
    }
    let half = remainder.cmp(&(divisor.unsigned_abs() - remainder));
    Ok(quotient + rounding.adjustment((dividend < 0) != (divisor < 0), half, quotient & 1 == 1))
}

/// `a × b × 10^shift ÷ divisor`, with ties to even, exact however wide the product is.
pub fn multiply_divide(a: i128, b: i128, shift: i32, divisor: i128) -> Result<i128> {
    let (up, down) = (shift.max(0).unsigned_abs(), shift.min(0).unsigned_abs());
    let narrow = |value: i128, exponent: u32| value.checked_mul(10_i128.checked_pow(exponent)?);
    if let (Some(dividend), Some(divisor)) =
        (a.checked_mul(b).and_then(|p| narrow(p, up)), narrow(divisor, down))
    {
        return divide(dividend, divisor, Rounding::HalfEven);
    }
    if divisor == 0 {
        return Err(Code::DivisionByZero.into());
    }
    let wide =
        |value: i256, exponent: u32| value.checked_mul(i256::from_i128(10).checked_pow(exponent)?);
    let quotient = || {
        let dividend = wide(i256::from_i128(a).checked_mul(i256::from_i128(b))?, up)?;
        let divisor = wide(i256::from_i128(divisor), down)?;
        let quotient = dividend.checked_div(divisor)?.to_i128()?;
        let remainder = dividend.checked_rem(divisor)?.wrapping_abs();
        let half = remainder.cmp(&divisor.wrapping_abs().wrapping_sub(remainder));
        let negative = dividend.is_negative() != divisor.is_negative();
        quotient.checked_add(Rounding::HalfEven.adjustment(negative, half, quotient & 1 == 1))
    };
    Ok(quotient().ok_or(Code::NumericOverflow)?)
}

/// The same number at another scale.
pub fn rescale(unscaled: i128, from: u8, to: u8, rounding: Rounding) -> Result<i128> {
    match to.checked_sub(from) {
        Some(more) => Ok(unscaled.checked_mul(power_of_ten(more)).ok_or(Code::NumericOverflow)?),
        None => divide(unscaled, power_of_ten(from - to), rounding),
    }
}

/// The nearest FLOAT, with ties to even.
#[inline]
pub fn to_float(unscaled: i128, scale: u8) -> f64 {
    // A FLOAT holds these exactly, so dividing one by the other rounds only once.
    const EXACT_INTEGERS: u128 = 1 << f64::MANTISSA_DIGITS;
    const EXACT_POWERS: u8 = 22;
    let float =
        |value: i128| i64::try_from(value).map_or_else(|_| value as f64, |value| value as f64);
    match scale {
        0 => float(unscaled),
        1..=EXACT_POWERS if unscaled.unsigned_abs() <= EXACT_INTEGERS => {
            float(unscaled) / float(power_of_ten(scale))
        }
        _ => format!("{unscaled}e-{scale}").parse().unwrap_or_default(),
    }
}
