//! Numeric FORMAT phrases, which compile to a row of slots.

use super::phrase::expand;
use crate::decimal::{Rounding, rescale};
use crate::expr::convert::print::decimal_text;
use crate::{DataType, Number, Result, Value, parse_value};

/// Longer than any number's digits and their separators.
const MAX_SLOTS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Slot {
    Digit,
    /// A digit, or a blank in place of a leading zero.
    Suppressed,
    /// Room for a floating sign or currency symbol.
    Reserved,
    /// A comma, or a blank before the first digit.
    Group,
    Point,
    /// A point that is not shown.
    ImpliedPoint,
    Sign(Sign),
    Literal(char),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sign {
    IfNegative,
    Always,
}

#[derive(Clone, Debug, Default)]
pub struct NumberFormat {
    slots: Vec<Slot>,
    /// What stands directly before the first digit.
    floating_sign: Option<Sign>,
    floating_currency: bool,
    exponent: Option<Box<NumberFormat>>,
}

impl NumberFormat {
    pub fn from_phrase(phrase: &str, ty: DataType) -> Option<NumberFormat> {
        let picture = expand(phrase, ty).filter(|picture| picture.len() <= MAX_SLOTS)?;
        let picture = picture.strip_prefix(&['G']).map(grouped).unwrap_or(picture);
        let mut parts = picture.splitn(2, |&character| character == 'E');
        let mut format = Self::from_picture(parts.next()?)?;
        if let Some(exponent) = parts.next() {
            format.exponent = Some(Box::new(Self::from_picture(exponent)?));
        }
        Some(format)
    }

    fn from_picture(picture: &[char]) -> Option<NumberFormat> {
        let mut format = NumberFormat::default();
        let first_digit =
            picture.iter().position(|c| "9Z.DV".contains(*c)).unwrap_or(picture.len());
        for (index, &character) in picture.iter().enumerate() {
            let sign = if character == '+' { Sign::Always } else { Sign::IfNegative };
            let floats = index < first_digit
                && picture[..first_digit].iter().filter(|&&c| c == character).count() > 1;
            let is_first = !picture[..index].contains(&character);
            format.slots.push(match character {
                '$' | '+' | '-' if floats => {
                    format.floating_currency |= character == '$';
                    format.floating_sign =
                        format.floating_sign.or((character != '$').then_some(sign));
                    if is_first { Slot::Reserved } else { Slot::Suppressed }
                }
                '+' | '-' if index < first_digit || index + 1 == picture.len() => Slot::Sign(sign),
                '9' => Slot::Digit,
                'Z' => Slot::Suppressed,
                ',' => Slot::Group,
                '.' | 'D' if !format.slots.iter().any(Slot::is_point) => Slot::Point,
                'V' if !format.slots.iter().any(Slot::is_point) => Slot::ImpliedPoint,
                'B' => Slot::Literal(' '),
                '$' | '-' | '/' | ':' | '%' | '£' | '¥' | '€' => Slot::Literal(character),
                _ => return None,
            });
        }
        format.slots.iter().any(Slot::is_digit).then_some(format)
    }

    /// The digit slots before and after the point.
    fn places(&self) -> (usize, usize) {
        let point = self.slots.iter().position(Slot::is_point).unwrap_or(self.slots.len());
        let count = |slots: &[Slot]| slots.iter().filter(|slot| slot.is_digit()).count();
        (count(&self.slots[..point]), count(&self.slots[point..]))
    }

    pub fn write(&self, value: &Value, ty: DataType) -> String {
        let (whole, fraction) = self.places();
        let Some(exponent_format) = &self.exponent else {
            return self.fill(&self.rounded(value, ty, fraction));
        };
        let float = value.as_float().unwrap_or_else(|| value.to_text(ty).parse().unwrap_or(0.0));
        let scientific = format!("{float:.*e}", whole + fraction - 1);
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
        let mut digits = mantissa.replace('.', "");
        digits.insert(digits.len() - fraction, '.');
        let exponent =
            if float == 0.0 { 0 } else { exponent.parse().unwrap_or(0) + 1 - whole as i32 };
        format!("{}E{}", self.fill(&digits), exponent_format.fill(&exponent.to_string()))
    }

    fn rounded(&self, value: &Value, ty: DataType, places: usize) -> String {
        let scale = ty.scale().unwrap_or(0);
        let kept = usize::from(scale).min(places) as u8;
        match value {
            Value::Int(unscaled) => {
                decimal_text(rescale(*unscaled, scale, kept, Rounding::HalfEven).unwrap_or(0), kept)
            }
            Value::Bytes(number) => Number::decode(number)
                .rounded(places as i32, Rounding::HalfAwayFromZero)
                .to_string(),
            _ => format!("{:.places$}", value.as_float().unwrap_or(0.0)),
        }
    }

    /// Lays out a plain decimal numeral that has no more fractional digits than there are slots.
    fn fill(&self, numeral: &str) -> String {
        let is_zero = !numeral.contains(|digit| ('1'..='9').contains(&digit));
        let negative = numeral.starts_with('-') && !is_zero;
        let (whole, fraction) = numeral.split_once('.').unwrap_or((numeral, ""));
        let whole = whole.trim_start_matches(['-', '0']);
        let (whole_places, fraction_places) = self.places();
        let width = self.slots.iter().filter(|&&slot| slot != Slot::ImpliedPoint).count();
        if whole.len() > whole_places {
            return "*".repeat(width);
        }
        if is_zero && !self.slots.contains(&Slot::Digit) {
            return " ".repeat(width);
        }
        let digits = format!("{whole:0>whole_places$}{fraction:0<fraction_places$}");
        let mut digits = digits.chars();
        let (mut text, mut started) = (String::new(), false);
        for slot in &self.slots {
            let digit = if slot.is_digit() { digits.next().unwrap_or('0') } else { '0' };
            if !started && (digit != '0' || *slot == Slot::Digit || slot.is_point()) {
                started = true;
                self.push_floating(&mut text, negative);
            }
            text.push(match *slot {
                Slot::Digit | Slot::Suppressed if started => digit,
                Slot::Group if started => ',',
                Slot::Point => '.',
                Slot::ImpliedPoint => continue,
                Slot::Sign(sign) => sign.symbol(negative).unwrap_or(' '),
                Slot::Literal(character) => character,
                _ => ' ',
            });
        }
        text
    }

    /// Puts the floating symbols over the blanks that end `text`.
    fn push_floating(&self, text: &mut String, negative: bool) {
        let sign = self.floating_sign.and_then(|sign| sign.symbol(negative));
        let symbols: String =
            sign.into_iter().chain(self.floating_currency.then_some('$')).collect();
        let blanks =
            text.bytes().rev().take(symbols.len()).take_while(|&byte| byte == b' ').count();
        text.truncate(text.len() - blanks);
        text.push_str(&symbols);
    }

    pub fn read(&self, text: &str, ty: DataType) -> Result<Value> {
        let text = text.trim();
        let is_decoration = |at: usize, character: char| match character {
            '-' if at == 0 || at + 1 == text.len() => false,
            _ => {
                matches!(character, '$' | ',' | ' ')
                    || self.slots.contains(&Slot::Literal(character))
            }
        };
        let mut numeral: String =
            text.char_indices().filter(|&(at, c)| !is_decoration(at, c)).map(|(_, c)| c).collect();
        if self.slots.contains(&Slot::ImpliedPoint) && !numeral.contains('.') && !numeral.is_empty()
        {
            numeral += &format!("e-{}", self.places().1);
        }
        parse_value(&numeral, ty)
    }
}

impl Slot {
    fn is_digit(&self) -> bool {
        matches!(self, Slot::Digit | Slot::Suppressed)
    }

    fn is_point(&self) -> bool {
        matches!(self, Slot::Point | Slot::ImpliedPoint)
    }
}

impl Sign {
    fn symbol(self, negative: bool) -> Option<char> {
        if negative { Some('-') } else { (self == Sign::Always).then_some('+') }
    }
}

/// The picture with a comma between each three of its whole places, as a leading G asks.
fn grouped(picture: &[char]) -> Vec<char> {
    let point = picture.iter().position(|c| ".DV".contains(*c)).unwrap_or(picture.len());
    let first_digit = usize::from(!matches!(picture.first(), Some('9' | 'Z')));
    let mut result = picture.to_vec();
    for index in (first_digit + 1..point).rev().skip(2).step_by(3) {
        result.insert(index, ',');
    }
    result
}
