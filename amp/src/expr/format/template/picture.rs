//! Number templates that have a place for each digit, such as `$9,990.00MI` and `9.9EEEE`.

use super::{Digits, Symbols};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// A digit, or a blank in place of a leading zero.
    Nine,
    /// A digit, even if it is a zero that leads or trails.
    Zero,
    Group(char),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Sign {
    /// A minus or a blank, in front.
    #[default]
    Plain,
    /// `S` first.
    Leading,
    /// `S` last.
    Trailing,
    /// `MI`.
    TrailingMinus,
    /// `PR`.
    Brackets,
}

impl Sign {
    /// What stands before and after the number.
    fn symbols(self, negative: bool) -> (&'static str, &'static str) {
        match (self, negative) {
            (Sign::Plain | Sign::Leading, true) => ("-", ""),
            (Sign::Plain, false) => (" ", ""),
            (Sign::Leading, false) => ("+", ""),
            (Sign::Trailing | Sign::TrailingMinus, true) => ("", "-"),
            (Sign::Trailing, false) => ("", "+"),
            (Sign::TrailingMinus, false) => ("", " "),
            (Sign::Brackets, true) => ("<", ">"),
            (Sign::Brackets, false) => (" ", " "),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Picture {
    sign: Sign,
    leading_currency: String,
    trailing_currency: String,
    whole: Vec<Place>,
    point: Option<char>,
    fraction: Vec<Place>,
    /// How many of the whole places follow a `V`.
    implied_places: usize,
    /// `B`: zero is written as blanks.
    blanks_zero: bool,
    /// `EEEE`.
    is_scientific: bool,
}

impl Picture {
    /// `template` is in upper case, and has no `FM`.
    pub fn parse(template: &str, symbols: &Symbols) -> Option<Picture> {
        let signs = [
            (template.strip_prefix('S'), Sign::Leading),
            (template.strip_suffix('S'), Sign::Trailing),
            (template.strip_suffix("MI"), Sign::TrailingMinus),
            (template.strip_suffix("PR"), Sign::Brackets),
        ];
        let signed = signs.into_iter().find_map(|(rest, sign)| Some((rest?, sign)));
        let (unsigned, sign) = signed.unwrap_or((template, Sign::Plain));
        let mantissa = unsigned.strip_suffix("EEEE");
        let mut picture = Picture { sign, is_scientific: mantissa.is_some(), ..Picture::default() };

        let (mut has_currency, mut has_implied_point) = (false, false);
        let mut elements = mantissa.unwrap_or(unsigned).chars().peekable();
        while let Some(element) = elements.next() {
            let is_first = picture.whole.is_empty() && picture.point.is_none();
            let is_past_point = picture.point.is_some() || has_implied_point;
            match element {
                '9' | '0' => {
                    let places = if picture.point.is_some() {
                        &mut picture.fraction
                    } else {
                        &mut picture.whole
                    };
                    places.push(if element == '0' { Place::Zero } else { Place::Nine });
                    picture.implied_places += usize::from(has_implied_point);
                }
                ',' if !is_first && !is_past_point => picture.whole.push(Place::Group(',')),
                'G' if !is_first && !is_past_point => {
                    picture.whole.push(Place::Group(symbols.group))
                }
                '.' if !is_past_point => picture.point = Some('.'),
                'D' if !is_past_point => picture.point = Some(symbols.point),
                'V' if !is_past_point && !picture.is_scientific => has_implied_point = true,
                'B' if !picture.blanks_zero => picture.blanks_zero = true,
                // Wherever the dollar sign stands, it is written in front.
                '$' if !has_currency => {
                    (picture.leading_currency, has_currency) = ("$".into(), true)
                }
                'L' | 'U' | 'C' if !has_currency && (is_first || elements.peek().is_none()) => {
                    let symbol = match element {
                        'L' => &symbols.currency,
                        'U' => &symbols.dual_currency,
                        _ => &symbols.iso_currency,
                    };
                    let side = if is_first {
                        &mut picture.leading_currency
                    } else {
                        &mut picture.trailing_currency
                    };
                    (*side, has_currency) = (symbol.clone(), true);
                }
                _ => return None,
            }
        }
        let needed_places =
            picture.whole_digits() + if picture.is_scientific { 0 } else { picture.fraction.len() };
        (needed_places > 0).then_some(picture)
    }

    fn whole_digits(&self) -> usize {
        self.whole.iter().filter(|place| !matches!(place, Place::Group(_))).count()
    }

    /// The whole digits that are written even if they are leading zeros: those from the first `0`
    /// on.
    fn least_whole_digits(&self) -> usize {
        let from_zero = self.whole.iter().skip_while(|&&place| place != Place::Zero);
        from_zero.filter(|place| !matches!(place, Place::Group(_))).count()
    }

    /// The characters that a number takes, with an exponent of two digits.
    pub fn width(&self) -> usize {
        let (before, after) = self.sign.symbols(true);
        let currency = self.leading_currency.chars().chain(self.trailing_currency.chars()).count();
        let places = self.whole.len() + usize::from(self.point.is_some()) + self.fraction.len();
        before.len()
            + after.len()
            + currency
            + places
            + if self.is_scientific { "E+00".len() } else { 0 }
    }

    /// The number with no blanks for its unused places, or `None` if it does not fit. If
    /// `is_compact`, it also has no trailing zeros that stand for a `9`, and no blank for a sign.
    pub fn write(&self, number: Digits, is_compact: bool) -> Option<String> {
        let (number, exponent) = self.scaled(number);
        if number.magnitude() > self.whole_digits() as i64 {
            return None;
        }
        if self.blanks_zero && number.is_zero() {
            return Some(String::new());
        }
        let last_zero = self.fraction.iter().rposition(|&place| place == Place::Zero);
        let least_places =
            if is_compact { last_zero.map_or(0, |last| last + 1) } else { self.fraction.len() };
        let fraction = format!("{:0<least_places$}", number.fraction());
        let needs_a_digit = fraction.is_empty() || self.is_scientific;
        let least_digits = self.least_whole_digits().max(usize::from(needs_a_digit));
        let whole = self.grouped(&format!("{:0>least_digits$}", number.whole()));

        let (before, after) = self.sign.symbols(number.is_negative());
        let (before, after) =
            if is_compact { (before.trim(), after.trim()) } else { (before, after) };
        let point = self.point.map(String::from).unwrap_or_default();
        let exponent = exponent.map(|exponent| format!("E{exponent:+03}")).unwrap_or_default();
        let (leading, trailing) = (&self.leading_currency, &self.trailing_currency);
        Some(format!("{before}{leading}{whole}{point}{fraction}{exponent}{trailing}{after}"))
    }

    /// The digits to be shown, and in scientific notation their exponent.
    fn scaled(&self, number: Digits) -> (Digits, Option<i64>) {
        if !self.is_scientific {
            return (number.shifted(self.implied_places as i64).rounded(self.fraction.len()), None);
        }
        if number.is_zero() {
            return (number, Some(0));
        }
        let exponent = number.magnitude() - 1;
        let mantissa = number.shifted(-exponent).rounded(self.fraction.len());
        // Rounding may have made 10 of 9.99.
        let carry = mantissa.magnitude() - 1;
        (mantissa.shifted(-carry), Some(exponent + carry))
    }

    /// Whole digits with the separators that fall among or after them.
    fn grouped(&self, digits: &str) -> String {
        let mut unplaced = digits.chars().rev().peekable();
        let mut backwards = Vec::new();
        for place in self.whole.iter().rev() {
            match place {
                Place::Group(separator) => backwards.extend(unplaced.peek().map(|_| *separator)),
                _ => backwards.extend(unplaced.next()),
            }
        }
        backwards.into_iter().chain(unplaced).rev().collect()
    }

    /// `None` if the text departs from the picture. It may leave out digits that stand for a
    /// leading `9`, and the end of the fraction.
    pub fn read(&self, text: &str) -> Option<Digits> {
        if self.blanks_zero && text.is_empty() {
            return Some(Digits::default());
        }
        let unsigned = |negative: bool| {
            let (before, after) = self.sign.symbols(negative);
            text.strip_prefix(before.trim())?.strip_suffix(after.trim())
        };
        let (sign, text) =
            unsigned(true).map(|text| ("-", text)).or_else(|| Some(("", unsigned(false)?)))?;
        let text = text.strip_prefix(self.leading_currency.trim_start())?;
        let text = text.strip_suffix(&self.trailing_currency).or_else(|| {
            // Blanks at the end of the text are gone already.
            text.strip_suffix(self.trailing_currency.trim_end())
        })?;
        let (mantissa, exponent) =
            if self.is_scientific { text.rsplit_once(['E', 'e'])? } else { (text, "0") };
        let parted = self.point.and_then(|point| mantissa.rsplit_once(point));
        let (written_whole, fraction) = parted.unwrap_or((mantissa, ""));

        let whole: String = written_whole.chars().filter(char::is_ascii_digit).collect();
        let fits = (self.least_whole_digits()..=self.whole_digits()).contains(&whole.len())
            && self.grouped(&whole) == written_whole
            && fraction.len() <= self.fraction.len();
        let number =
            Digits::parse(&format!("{sign}{whole}.{fraction}e{exponent}")).filter(|_| fits)?;
        Some(number.shifted(-(self.implied_places as i64)))
    }
}
