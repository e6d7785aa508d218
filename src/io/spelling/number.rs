//! Numbers with a decimal point or a decimal comma, and with their thousands marked or not.

/// So many digits tell any two FLOATs apart.
pub const FLOAT_DIGITS: usize = 17;

/// What the points and commas of a column's numbers mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Marks {
    /// A decimal point, and no commas.
    #[default]
    Plain,
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
    /// Either, so a number that reads both ways is ambiguous.
    Unsettled,
}

impl Marks {
    pub fn named(mark: &str) -> Option<Self> {
        match mark.to_ascii_uppercase().as_str() {
            "." | "POINT" => Some(Self::Point),
            "," | "COMMA" => Some(Self::Comma),
            _ => None,
        }
    }

    pub fn decimal_mark(self) -> Option<u8> {
        match self {
            Self::Plain | Self::Point => Some(b'.'),
            Self::Comma => Some(b','),
            Self::Unsettled => None,
        }
    }
}

/// The unscaled value of the usual kind of number: at most 18 digits, with no more decimals than
/// `scale`.
#[inline]
pub fn simple_number(text: &str, decimal_mark: Option<u8>, scale: u8) -> Option<i64> {
    let (negative, digits) = match text.as_bytes() {
        [b'-', digits @ ..] => (true, digits),
        digits => (false, digits),
    };
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let (mut value, mut decimals) = (0_i64, None);
    for (position, &byte) in digits.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => value = value * 10 + i64::from(digit),
            _ if Some(byte) == decimal_mark && decimals.is_none() && digits.len() > 1 => {
                decimals = Some((digits.len() - position - 1) as u8);
            }
            _ => return None,
        }
    }
    let value = match scale.checked_sub(decimals.unwrap_or(0))? {
        0 => value,
        missing => value.checked_mul(10_i64.checked_pow(missing.into())?)?,
    };
    Some(if negative { -value } else { value })
}

/// The value of the usual kind of float, which has no more digits than a FLOAT keeps.
#[inline]
pub fn simple_float(text: &str) -> Option<f64> {
    let digits = text.trim_start_matches(['-', '0', '.']);
    let float: f64 = text.parse().ok()?;
    let is_short = digits.len() <= FLOAT_DIGITS + usize::from(digits.contains('.'));
    (is_short && float.abs() < 1e15 && (float.is_normal() || digits.is_empty())).then_some(float)
}

/// A number's digits from the first that is not zero to the last, without its exponent.
pub fn significant_digits(number: &str) -> String {
    let mantissa =
        number.split(['e', 'E']).find(|part| part.contains(|c: char| c.is_ascii_digit()));
    let digits: String =
        mantissa.unwrap_or_default().chars().filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').to_owned()
}

/// A number, in its written parts.
pub struct Numeral<'a> {
    negative: bool,
    /// With the marks between its thousands.
    pub whole: &'a str,
    pub fraction: &'a str,
    pub exponent: Option<i32>,
}

impl<'a> Numeral<'a> {
    pub fn read(text: &'a str, marks: Marks) -> Option<Self> {
        let in_brackets = || text.strip_prefix('(')?.strip_suffix(')');
        let unsigned = text
            .strip_prefix(['-', '\u{2212}'])
            .or_else(|| text.strip_suffix('-'))
            .or_else(in_brackets);
        let negative = unsigned.is_some();
        let text = unsigned.or_else(|| text.strip_prefix('+')).unwrap_or(text);
        let split = |text: &'a str, at: Option<usize>| at.map(|at| (&text[..at], &text[at + 1..]));
        let (mantissa, exponent) =
            match split(text, text.bytes().position(|byte| byte | 0x20 == b'e')) {
                Some((mantissa, exponent)) => (mantissa, Some(exponent.parse().ok()?)),
                None => (text, None),
            };
        let mark = mantissa.bytes().position(|byte| Some(byte) == marks.decimal_mark());
        let (whole, fraction) = split(mantissa, mark).unwrap_or((mantissa, ""));
        let is_number = whole.len() + fraction.len() > 0
            && is_digits(fraction)
            && (is_digits(whole) || (marks != Marks::Plain && is_grouped(whole)));
        is_number.then_some(Self { negative, whole, fraction, exponent })
    }

    pub fn whole_digits(&self) -> impl Iterator<Item = char> {
        self.whole.bytes().filter(u8::is_ascii_digit).map(char::from)
    }

    pub fn is_whole(&self) -> bool {
        let digits = self.whole_digits().chain(self.fraction.chars());
        let before_point =
            self.whole_digits().count() as i64 + i64::from(self.exponent.unwrap_or(0));
        digits.skip(before_point.max(0) as usize).all(|digit| digit == '0')
    }

    /// Whether a FLOAT gives the number back. The last of 17 digits may differ, unless it is a
    /// unit.
    pub fn fits_float(&self) -> bool {
        let plain = self.plain();
        let (digits, Ok(float)) = (significant_digits(&plain), plain.parse::<f64>()) else {
            return false;
        };
        let Some(decimals) = digits.len().checked_sub(1) else { return true };
        let is_inexact = self.exponent.is_some() || !self.is_whole();
        let comes_back =
            || significant_digits(&format!("{float:.0$e}", decimals.min(800))) == digits;
        float != 0.0
            && float.is_finite()
            && ((is_inexact && digits.len() <= FLOAT_DIGITS) || comes_back())
    }

    /// As SQL writes it.
    pub fn plain(&self) -> String {
        let (sign, whole) =
            (if self.negative { "-" } else { "" }, self.whole_digits().collect::<String>());
        format!("{sign}0{whole}.{}0e{}", self.fraction, self.exponent.unwrap_or(0))
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Digits in thousands, or in India's lakhs, with one kind of mark between them.
fn is_grouped(whole: &str) -> bool {
    let mark =
        whole.chars().find(|c| !c.is_ascii_digit()).filter(|&c| ",. '’\u{A0}\u{202F}".contains(c));
    let Some(mark) = mark else { return false };
    let mut groups = whole.split(mark);
    let (first, last) = (groups.next().unwrap_or_default(), groups.next_back().unwrap_or_default());
    let all_have = |digits: usize| groups.clone().all(|group| group.len() == digits);
    whole.split(mark).all(is_digits)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all_have(3) || (mark == ',' && all_have(2)))
}
