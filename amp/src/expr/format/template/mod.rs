//! The number templates of TO_CHAR and TO_NUMBER.

mod digits;
mod picture;
mod symbols;

pub use digits::Digits;
use picture::Picture;
pub use symbols::Symbols;

use super::spelling::{from_roman, roman};

/// Longer than any number's digits and their separators.
const MAX_TEMPLATE_BYTES: usize = 400;
/// `TM` turns to scientific notation past this many characters.
const MAX_FIXED_WIDTH: usize = 64;
/// The length of MMMDCCCLXXXVIII, the longest Roman numeral.
const ROMAN_WIDTH: usize = 15;

#[derive(Clone, Debug)]
pub struct NumberTemplate {
    notation: Notation,
    /// `FM`: no padding.
    is_compact: bool,
}

#[derive(Clone, Debug)]
enum Notation {
    Decimal(Picture),
    /// `X`, with the digits that leading zeros fill.
    Hexadecimal {
        places: usize,
        least_digits: usize,
        is_lower_case: bool,
    },
    /// `RN`.
    Roman {
        is_lower_case: bool,
    },
    /// `TM`, `TM9` and `TME`: the significant digits alone.
    Shortest {
        point: char,
        is_scientific: bool,
    },
}

impl NumberTemplate {
    /// What TO_CHAR and TO_NUMBER follow when they are given no template.
    pub const SHORTEST: NumberTemplate = NumberTemplate {
        notation: Notation::Shortest { point: '.', is_scientific: false },
        is_compact: true,
    };

    pub fn parse(template: &str, symbols: &Symbols) -> Option<NumberTemplate> {
        if template.len() > MAX_TEMPLATE_BYTES {
            return None;
        }
        let mut written = template;
        let is_compact = super::phrase::take(&mut written, "FM").is_some();
        let elements = written.to_ascii_uppercase();
        let is_lower_case = written.trim_start_matches('0').starts_with(char::is_lowercase);
        let notation = match elements.as_str() {
            "TM" | "TM9" | "TME" if !is_compact => {
                Notation::Shortest { point: symbols.point, is_scientific: elements == "TME" }
            }
            "RN" => Notation::Roman { is_lower_case },
            _ if elements.ends_with('X')
                && elements.trim_start_matches('0').bytes().all(|x| x == b'X') =>
            {
                let least_digits = if elements.starts_with('0') { elements.len() } else { 1 };
                Notation::Hexadecimal { places: elements.len(), least_digits, is_lower_case }
            }
            _ => Notation::Decimal(Picture::parse(&elements, symbols)?),
        };
        Some(NumberTemplate { notation, is_compact })
    }

    /// The number's text, right-aligned. One that does not fit is all `#`. `None` for a negative
    /// one in hexadecimal.
    pub fn write(&self, number: Digits) -> Option<String> {
        let cased = |text: String, is_lower_case: bool| {
            if is_lower_case { text.to_lowercase() } else { text }
        };
        let (text, width) = match self.notation {
            Notation::Decimal(ref picture) => {
                (picture.write(number, self.is_compact), picture.width())
            }
            Notation::Hexadecimal { .. } if number.is_negative() => return None,
            Notation::Hexadecimal { places, least_digits, is_lower_case } => {
                let nibbles = number.rounded(0).hexadecimal();
                let digits: String = nibbles.iter().map(|nibble| format!("{nibble:X}")).collect();
                let text = cased(format!("{digits:0>least_digits$}"), is_lower_case);
                ((text.len() <= places).then_some(text), places + 1)
            }
            Notation::Roman { is_lower_case } => {
                let whole = number.rounded(0);
                let value = whole.whole().parse().ok().filter(|_| !whole.is_negative());
                (value.and_then(roman).map(|text| cased(text, is_lower_case)), ROMAN_WIDTH)
            }
            Notation::Shortest { point, is_scientific } => {
                (Some(shortest(number, point, is_scientific)), 0)
            }
        };
        Some(match text {
            None => "#".repeat(width),
            Some(text) if self.is_compact => text,
            Some(text) => format!("{text:>width$}"),
        })
    }

    /// `None` if the text departs from the template. Blanks around it do not count.
    pub fn read(&self, text: &str) -> Option<Digits> {
        let text = text.trim_matches(' ');
        match self.notation {
            Notation::Decimal(ref picture) => picture.read(text),
            Notation::Hexadecimal { places, .. } => {
                let nibbles = text.chars().map(|digit| Some(digit.to_digit(16)? as u8));
                let nibbles: Vec<u8> = nibbles.collect::<Option<_>>()?;
                (1..=places).contains(&nibbles.len()).then(|| Digits::from_hexadecimal(&nibbles))
            }
            Notation::Roman { .. } => Digits::parse(&from_roman(text)?.to_string()),
            Notation::Shortest { point: '.', .. } => Digits::parse(text),
            Notation::Shortest { point, .. } => {
                Digits::parse(&text.replace(point, ".")).filter(|_| !text.contains('.'))
            }
        }
    }
}

fn shortest(number: Digits, point: char, is_scientific: bool) -> String {
    let fixed = |number: &Digits| {
        let sign = if number.is_negative() { "-" } else { "" };
        match number.fraction() {
            fraction if fraction.is_empty() => format!("{sign}{:0>1}", number.whole()),
            fraction => format!("{sign}{}{point}{fraction}", number.whole()),
        }
    };
    let text = fixed(&number);
    if !is_scientific && text.chars().count() <= MAX_FIXED_WIDTH {
        return text;
    }
    let exponent = if number.is_zero() { 0 } else { number.magnitude() - 1 };
    format!("{}E{exponent:+03}", fixed(&number.shifted(-exponent)))
}
