//! A number as decimal digits of any length, so that one set of template rules serves every numeric
//! type.

use std::fmt;

/// The number `0.digits × 10^point`. Its digits neither start nor end with a zero, and zero has
/// none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digits {
    negative: bool,
    digits: Vec<u8>,
    point: i64,
}

impl Digits {
    /// Reads an optional sign, digits with an optional point, and an optional exponent. Nothing
    /// else may be there.
    pub fn parse(text: &str) -> Option<Digits> {
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let written = whole.chars().chain(fraction.chars());
        let digits: Vec<u8> =
            written.map(|digit| Some(digit.to_digit(10)? as u8)).collect::<Option<_>>()?;
        let point = whole.len() as i64 + i64::from(exponent);
        (!digits.is_empty())
            .then(|| Digits { negative: mantissa.starts_with('-'), digits, point }.normalized())
    }

    /// The whole number that has these hexadecimal digits.
    pub fn from_hexadecimal(nibbles: &[u8]) -> Digits {
        let digits = rebase(nibbles, 16, 10);
        Digits { negative: false, point: digits.len() as i64, digits }.normalized()
    }

    fn normalized(mut self) -> Digits {
        let Some(first) = self.digits.iter().position(|&digit| digit != 0) else {
            return Digits::default();
        };
        self.digits.drain(..first);
        self.point -= first as i64;
        while self.digits.pop_if(|digit| *digit == 0).is_some() {}
        self
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// How many digits stand before the point; less than 0 if zeros follow the point.
    pub fn magnitude(&self) -> i64 {
        self.point
    }

    /// The number times `10^places`.
    pub fn shifted(self, places: i64) -> Digits {
        Digits { point: self.point + places, ..self }.normalized()
    }

    /// Rounded to that many places after the point, with halves away from zero.
    pub fn rounded(mut self, places: usize) -> Digits {
        let Ok(kept) = usize::try_from(self.point + places as i64) else {
            return Digits::default();
        };
        let rounds_up = self.digits.get(kept).is_some_and(|&digit| digit >= 5);
        self.digits.truncate(kept);
        if rounds_up {
            while self.digits.pop_if(|digit| *digit == 9).is_some() {}
            match self.digits.last_mut() {
                Some(last) => *last += 1,
                None => (self.digits, self.point) = (vec![1], self.point + 1),
            }
        }
        self.normalized()
    }

    /// The digit that counts `10^power`.
    fn digit(&self, power: i64) -> u8 {
        let position = usize::try_from(self.point - 1 - power).ok();
        position.and_then(|position| self.digits.get(position)).copied().unwrap_or(0)
    }

    /// The digits before the point, with no leading zero.
    pub fn whole(&self) -> String {
        self.spell((0..self.point).rev())
    }

    /// The digits after the point, with no trailing zero.
    pub fn fraction(&self) -> String {
        self.spell((self.point - self.digits.len() as i64..0).rev())
    }

    fn spell(&self, powers: impl Iterator<Item = i64>) -> String {
        powers.map(|power| char::from(b'0' + self.digit(power))).collect()
    }

    /// The whole part's hexadecimal digits, with no leading zero.
    pub fn hexadecimal(&self) -> Vec<u8> {
        let whole: Vec<u8> = (0..self.point).rev().map(|power| self.digit(power)).collect();
        rebase(&whole, 10, 16)
    }
}

/// A numeral that [`parse_value`](crate::parse_value) reads.
impl fmt::Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        let mantissa = Digits { point: 0, ..self.clone() };
        write!(f, "{sign}0.{:0<1}e{}", mantissa.fraction(), self.point)
    }
}

/// A whole number's digits in another base, the most significant first.
fn rebase(digits: &[u8], from: u32, to: u32) -> Vec<u8> {
    let mut least_first: Vec<u8> = Vec::new();
    for &digit in digits {
        let mut carry = u32::from(digit);
        for place in &mut least_first {
            carry += u32::from(*place) * from;
            (*place, carry) = ((carry % to) as u8, carry / to);
        }
        while carry > 0 {
            least_first.push((carry % to) as u8);
            carry /= to;
        }
    }
    least_first.reverse();
    least_first
}
