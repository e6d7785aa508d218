//! NUMBER: a decimal with a floating point, of 38 significant digits.
//!
//! A column holds it as a short byte string whose order is the numbers' order and which is the same
//! for equal numbers, so joins, sorts and indexes treat it as they treat any bytes.

use std::fmt;

use arrow_buffer::i256;

use super::decimal::{Rounding, divide, power_of_ten, to_float};
use super::{DataType, Value};
use crate::{Code, Result};

const DIGITS: i32 = DataType::MAX_PRECISION as i32;
/// The powers of ten that a stored number's first digit can have. A smaller number is zero.
const LEAST_MAGNITUDE: i32 = -130;
const GREATEST_MAGNITUDE: i32 = 125;
/// Products and quotients are worked out to this many digits, which 256 bits hold.
const WORKING_DIGITS: i32 = 2 * DIGITS;

/// The first byte of the stored form.
const NEGATIVE: u8 = 1;
const ZERO: u8 = 2;
const POSITIVE: u8 = 3;
/// Ends a negative number, so that it follows the longer ones that begin with its digits.
const NEGATIVE_END: u8 = u8::MAX;

/// `digits × 10^exponent`. The digits never end in a zero, so equal numbers have equal fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Number {
    digits: i128,
    exponent: i32,
}

impl Number {
    /// Rounds to 38 digits, with ties away from zero.
    pub fn new(mut digits: i128, mut exponent: i32) -> Self {
        if digits == 0 {
            return Self::default();
        }
        if digit_count(digits) > DIGITS {
            digits = digits / 10 + digits % 10 / 5;
            exponent = exponent.saturating_add(1);
        }
        while digits % 10 == 0 {
            digits /= 10;
            exponent = exponent.saturating_add(1);
        }
        Self { digits, exponent }
    }

    /// The value of a DECIMAL or an integer.
    pub fn from_unscaled(unscaled: i128, scale: u8) -> Self {
        Self::new(unscaled, -i32::from(scale))
    }

    /// As [`Number::new`], for a result that has been cut towards zero after more than 38 digits,
    /// or is exact.
    fn from_wide(digits: i256, exponent: i32) -> Self {
        if let Some(digits) = digits.to_i128() {
            return Self::new(digits, exponent);
        }
        let beyond_38 = digits.wrapping_div(wide_power(DIGITS)).as_i128();
        let excess = digit_count(beyond_38);
        let with_next_digit = digits.wrapping_div(wide_power(excess - 1));
        let ten = i256::from_i128(10);
        let kept = with_next_digit.wrapping_div(ten).as_i128();
        let next_digit = with_next_digit.wrapping_rem(ten).as_i128();
        Self::new(kept + next_digit / 5, exponent + excess)
    }

    pub fn digits(self) -> i128 {
        self.digits
    }

    pub fn exponent(self) -> i32 {
        self.exponent
    }

    /// The power of ten of the first digit.
    fn magnitude(self) -> i32 {
        self.exponent.saturating_add(digit_count(self.digits) - 1)
    }

    pub fn negated(self) -> Self {
        Self { digits: -self.digits, ..self }
    }

    pub fn abs(self) -> Self {
        Self { digits: self.digits.abs(), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        let (large, small) =
            if self.magnitude() < other.magnitude() { (other, self) } else { (self, other) };
        match (large.digits, small.digits) {
            (0, _) => return small,
            (_, 0) => return large,
            _ => {}
        }
        let finest_exponent = large.magnitude() - (WORKING_DIGITS - 2);
        let exponent = large.exponent.min(small.exponent).max(finest_exponent);
        // What is cut from the small one must bring the sum nearer to zero, or a tie could round
        // the wrong way.
        let rounding = if large.digits > 0 { Rounding::Floor } else { Rounding::Ceiling };
        let small = small.rounded(-exponent, rounding);
        Self::from_wide(large.wide_at(exponent).wrapping_add(small.wide_at(exponent)), exponent)
    }

    pub fn times(self, other: Self) -> Self {
        let product = i256::from_i128(self.digits).wrapping_mul(i256::from_i128(other.digits));
        Self::from_wide(product, self.exponent + other.exponent)
    }

    pub fn divided_by(self, divisor: Self) -> Result<Self> {
        if divisor.digits == 0 {
            return Err(Code::DivisionByZero.into());
        }
        let exponent = self.magnitude() - (WORKING_DIGITS - 1);
        let (dividend, by) = (self.wide_at(exponent), i256::from_i128(divisor.digits));
        let (quotient, exponent) = (dividend.wrapping_div(by), exponent - divisor.exponent);
        if quotient.wrapping_abs() >= wide_power(DIGITS) {
            return Ok(Self::from_wide(quotient, exponent));
        }
        // Rounding needs a 39th digit.
        let ten = i256::from_i128(10);
        let next_digit = dividend.wrapping_rem(by).wrapping_mul(ten).wrapping_div(by);
        Ok(Self::from_wide(quotient.wrapping_mul(ten).wrapping_add(next_digit), exponent - 1))
    }

    /// The exact remainder, with the sign of this number.
    pub fn remainder(self, divisor: Self) -> Result<Self> {
        if divisor.digits == 0 {
            return Err(Code::DivisionByZero.into());
        }
        if self.magnitude() < divisor.magnitude() {
            return Ok(self);
        }
        let exponent = self.exponent.min(divisor.exponent);
        let by = divisor.wide_at(exponent);
        let mut remainder = i256::from_i128(self.digits).wrapping_rem(by);
        for _ in exponent..self.exponent {
            remainder = remainder.wrapping_mul(i256::from_i128(10)).wrapping_rem(by);
        }
        Ok(Self::from_wide(remainder, exponent))
    }

    /// Keeps so many digits after the point; fewer than none rounds to tens, hundreds and so on.
    pub fn rounded(self, places: i32, rounding: Rounding) -> Self {
        let dropped = (-places).saturating_sub(self.exponent);
        let kept = match u8::try_from(dropped) {
            _ if dropped <= 0 => return self,
            Ok(dropped @ ..=DataType::MAX_PRECISION) => {
                divide(self.digits, power_of_ten(dropped), rounding)
            }
            // Less than a tenth of the last place, where only the sign matters.
            _ => divide(self.digits.signum(), 10, rounding),
        };
        Self::new(kept.unwrap_or(0), -places)
    }

    /// As a DECIMAL of that scale holds it, unless that takes more than 128 bits.
    pub fn to_unscaled(self, scale: u8, rounding: Rounding) -> Option<i128> {
        let rounded = self.rounded(scale.into(), rounding);
        let zeros = u32::try_from(rounded.exponent.saturating_add(scale.into())).ok()?;
        rounded.digits.checked_mul(10_i128.checked_pow(zeros)?)
    }

    /// The nearest FLOAT.
    pub fn to_float(self) -> f64 {
        match u8::try_from(-self.exponent) {
            Ok(scale @ ..=DataType::MAX_PRECISION) => to_float(self.digits, scale),
            _ => format!("{}e{}", self.digits, self.exponent).parse().unwrap_or_default(),
        }
    }

    /// The stored value, rounded to the scale that the type declares, if any.
    pub fn to_value(self, ty: DataType) -> Result<Value> {
        let (number, greatest_magnitude) = match ty {
            DataType::ExactNumber { precision, scale } => {
                let whole_digits =
                    precision.map(|precision| i32::from(precision) - i32::from(scale));
                let greatest = whole_digits.map_or(GREATEST_MAGNITUDE, |digits| digits - 1);
                (self.rounded(scale.into(), Rounding::HalfAwayFromZero), greatest)
            }
            _ => (self, GREATEST_MAGNITUDE),
        };
        if number.digits == 0 || number.magnitude() < LEAST_MAGNITUDE {
            return Ok(Value::Bytes(vec![ZERO]));
        }
        if number.magnitude() > greatest_magnitude {
            return Err(Code::NumericOverflow.into());
        }
        Ok(Value::Bytes(number.encode()))
    }

    /// The sign, the magnitude, then the digits in pairs. No pair is a zero byte, which keys would
    /// drop.
    fn encode(self) -> Vec<u8> {
        let count = digit_count(self.digits);
        let mut bytes = vec![POSITIVE; 2 + (count as usize).div_ceil(2)];
        bytes[1] = (self.magnitude() - LEAST_MAGNITUDE) as u8;
        let mut rest = self.digits.unsigned_abs() * if count % 2 == 1 { 10 } else { 1 };
        for pair in bytes[2..].iter_mut().rev() {
            *pair = (rest % 100) as u8 + 1;
            rest /= 100;
        }
        if self.digits < 0 {
            bytes.iter_mut().for_each(|byte| *byte = !*byte);
            bytes[0] = NEGATIVE;
            bytes.push(NEGATIVE_END);
        }
        bytes
    }

    /// Reads the stored form. Bytes that are none, such as those under a NULL, give some number.
    pub fn decode(bytes: &[u8]) -> Self {
        let (sign, flip, magnitude, pairs) = match bytes {
            [POSITIVE, magnitude, pairs @ ..] => (1, 0, magnitude, pairs),
            [NEGATIVE, magnitude, pairs @ .., NEGATIVE_END] => (-1, u8::MAX, magnitude, pairs),
            _ => return Self::default(),
        };
        let pairs = &pairs[..pairs.len().min(DIGITS as usize / 2)];
        let add_pair = |digits: i128, pair: &u8| {
            digits * 100 + i128::from((pair ^ flip).wrapping_sub(1) % 100)
        };
        let magnitude = i32::from(magnitude ^ flip) + LEAST_MAGNITUDE;
        Self::new(sign * pairs.iter().fold(0, add_pair), magnitude + 1 - 2 * pairs.len() as i32)
    }

    /// A value of any exact numeric type.
    pub fn of(value: &Value, ty: DataType) -> Option<Self> {
        match value {
            Value::Bytes(bytes) if ty.is_number() => Some(Self::decode(bytes)),
            Value::Int(unscaled) => Some(Self::from_unscaled(*unscaled, ty.scale()?)),
            _ => None,
        }
    }

    /// The digits in units of `10^exponent`, which is no more than the number's own.
    fn wide_at(self, exponent: i32) -> i256 {
        i256::from_i128(self.digits).wrapping_mul(wide_power(self.exponent - exponent))
    }

    /// As in `-1.5E+100`.
    pub fn scientific(self) -> String {
        let mantissa = Self { exponent: self.exponent - self.magnitude(), ..self };
        format!("{mantissa}E{:+}", self.magnitude())
    }
}

/// Plain digits with no exponent, and no zeros after the fraction.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(places @ 1..) = usize::try_from(-self.exponent) else {
            return write!(
                f,
                "{}{}",
                self.digits,
                "0".repeat(self.exponent.unsigned_abs() as usize)
            );
        };
        let digits = format!("{:01$}", self.digits.unsigned_abs(), places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        write!(f, "{}{whole}.{fraction}", if self.digits < 0 { "-" } else { "" })
    }
}

fn digit_count(digits: i128) -> i32 {
    digits.unsigned_abs().checked_ilog10().map_or(1, |log| log as i32 + 1)
}

fn wide_power(exponent: i32) -> i256 {
    let narrow = |exponent: i32| i256::from_i128(power_of_ten(exponent.clamp(0, DIGITS) as u8));
    if exponent <= DIGITS {
        narrow(exponent)
    } else {
        narrow(DIGITS).wrapping_mul(narrow(exponent - DIGITS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NINES: i128 = 10_i128.pow(38) - 1;

    fn ascending() -> Vec<Number> {
        let positive = [
            (1, -130),
            (25, -25),
            (1, -1),
            (1, 0),
            (101, -2),
            (11, -1),
            (99, -1),
            (1, 1),
            (NINES, 0),
            (NINES, 88),
        ];
        let positive = positive.map(|(digits, exponent)| Number::new(digits, exponent));
        let negative = positive.iter().rev().map(|number| number.negated());
        negative.chain([Number::default()]).chain(positive).collect()
    }

    #[test]
    fn the_stored_form_reads_back_and_sorts_as_the_numbers_do() {
        let stored: Vec<Value> =
            ascending().iter().map(|number| number.to_value(DataType::Number).unwrap()).collect();
        assert!(stored.is_sorted_by(|a, b| a < b));
        let read: Vec<Number> =
            stored.iter().filter_map(|value| Number::of(value, DataType::Number)).collect();
        assert_eq!(read, ascending());
        assert!(stored.iter().all(|value| value.as_bytes().unwrap().last() != Some(&0)));
    }

    #[test]
    fn results_are_rounded_once_to_38_digits() {
        let number = Number::new;
        let two_thirds = format!("0.{}7", "6".repeat(37));
        assert_eq!(number(2, 0).divided_by(number(3, 0)).unwrap().to_string(), two_thirds);
        // 1 / (10^38 - 1) is 1.00…001e-38, whose second 1 is the 39th digit.
        assert_eq!(number(1, 0).divided_by(number(NINES, 0)).unwrap(), number(1, -38));
        // (10^38 - 1)² is 10^76 - 2 × 10^38 + 1.
        assert_eq!(number(NINES, 0).times(number(-NINES, 0)), number(1 - NINES, 38));
        assert_eq!(number(NINES, 0).plus(number(5, -1)), number(1, 38));
        assert_eq!(number(NINES, 0).plus(number(49, -2)), number(NINES, 0));
        assert_eq!(number(1, 100).plus(number(-1, -100)), number(1, 100));
        assert_eq!(number(1, 0).plus(number(-1, -38)), number(NINES, -38));
        // Just over half a unit of the last place is taken away, by a digit that lies past the
        // 76th.
        assert_eq!(
            number(NINES, 0).plus(number(-5 * 10_i128.pow(37) - 1, -38)),
            number(NINES - 1, 0)
        );
    }

    #[test]
    fn arithmetic_agrees_with_integers_at_any_exponent() {
        for (a, b) in [(7, 2), (-7, 2), (1000, -8), (0, 5), (3, 400), (-125, -125)] {
            for exponent in [-100, -3, 0, 60] {
                let scaled = |digits| Number::new(digits, exponent);
                assert_eq!(scaled(a).plus(scaled(b)), scaled(a + b));
                assert_eq!(scaled(a).times(Number::new(b, 0)), scaled(a * b));
                assert_eq!(scaled(a * b).divided_by(scaled(b)).unwrap(), Number::new(a, 0));
                assert_eq!(scaled(a).remainder(scaled(b)).unwrap(), scaled(a % b));
            }
        }
        // 10^6 is 1 modulo 7, and 100 is 4 modulo 6.
        assert_eq!(
            Number::new(1, 100).remainder(Number::new(7, 0)).unwrap(),
            Number::new(10_000 % 7, 0)
        );
    }

    #[test]
    fn a_type_limits_what_is_stored() {
        let stored = |number: Number, ty| number.to_value(ty).map(|value| value.to_text(ty)).ok();
        let price = DataType::ExactNumber { precision: Some(4), scale: 2 };
        assert_eq!(stored(Number::new(-1125, -3), price).as_deref(), Some("-1.13"));
        assert_eq!(stored(Number::new(99_995, -3), price), None);
        assert_eq!(stored(Number::new(1, 126), DataType::Number), None);
        assert_eq!(stored(Number::new(9, -131), DataType::Number).as_deref(), Some("0"));
    }
}
