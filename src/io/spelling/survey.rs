//! What a column's values have in common: the spelling that they settle, and the type that holds
//! them all.

use amp::{CaseRule, Charset, DataType, TextKind, TextType};

use super::date::{Clock, Moment, ORDERS, iso_date};
use super::number::{FLOAT_DIGITS, Marks, Numeral};
use super::{Spelling, Written};

/// Past this many decimals, numbers that a FLOAT can hold were written from one.
const MOST_DECIMALS: usize = 10;
/// From this length, a number with a plus sign is a telephone's.
const TELEPHONE_LENGTH: usize = 9;
const MIN_VARCHAR: u32 = 32;
const MAX_VARCHAR_BYTES: u32 = 64_000;

/// Each reading counts the values that it fits.
#[derive(Clone, Default)]
pub struct Survey {
    values: u64,
    booleans: u64,
    by_point: Numbers,
    by_comma: Numbers,
    has_comma: bool,
    /// By each of [`ORDERS`], unless the user gave the order.
    moments: [Moments; 2],
    times: Moments,
    text: TextExtent,
    /// The line and text of the first value that is neither a number nor a date.
    pub first_word: Option<(u64, String)>,
    /// Likewise the first that can be read as one, but may be meant as text, as a JSON string is.
    /// Its column stays text, unless the user says how to read numbers or dates.
    pub first_lookalike: Option<(u64, String)>,
}

#[derive(Clone, Copy, Default)]
struct Numbers {
    count: u64,
    whole_digits: usize,
    decimals: usize,
    significant_digits: usize,
    /// Of the whole parts, saturating.
    greatest: u64,
    has_exponent: bool,
    /// Some value, such as 007, would not survive as a number.
    has_code: bool,
}

#[derive(Clone, Copy, Default)]
struct Moments {
    count: u64,
    has_clock: bool,
    has_zone: bool,
    fraction_digits: usize,
}

/// What a text column must hold.
#[derive(Clone, Copy, Default)]
pub struct TextExtent {
    characters: usize,
    is_unicode: bool,
}

impl Survey {
    pub fn add(&mut self, written: Written, line: u64, given: Spelling) {
        self.text.add(written.text);
        let Some(text) = written.typed() else { return };
        self.values += 1;
        let is_string = given.quotes_mark_text && written.quoted;
        if iso_date(text).is_some() {
            self.moments.iter_mut().for_each(|moments| moments.count += 1);
        } else if given.quotes_mark_text
            && !written.quoted
            && let Some(numeral) = Numeral::read(text, Marks::Plain)
        {
            let numbers = Numbers::of(&numeral, text);
            self.by_point.merge(numbers);
            self.by_comma.merge(numbers);
        } else if self.add_number(text) {
            if (is_string || has_unusual_sign(text)) && given.marks == Marks::Plain {
                self.first_lookalike.get_or_insert_with(|| (line, text.to_owned()));
            }
        } else if self.add_moment(text, given) {
            if is_string && !is_plainly_a_moment(text) && given.dates.is_none() {
                self.first_lookalike.get_or_insert_with(|| (line, text.to_owned()));
            }
        } else {
            let is_boolean = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text));
            self.booleans += u64::from(is_boolean && !is_string);
            self.first_word.get_or_insert_with(|| (line, text.to_owned()));
        }
    }

    fn add_number(&mut self, text: &str) -> bool {
        if text.starts_with(char::is_alphabetic) {
            return false;
        }
        if let Some(numbers) = Numbers::of_plain(text) {
            self.by_point.merge(numbers);
            if numbers.decimals == 0 {
                self.by_comma.merge(numbers);
            }
            return true;
        }
        let (by_point, by_comma) =
            (Numeral::read(text, Marks::Point), Numeral::read(text, Marks::Comma));
        by_point.iter().for_each(|numeral| self.by_point.merge(Numbers::of(numeral, text)));
        by_comma.iter().for_each(|numeral| self.by_comma.merge(Numbers::of(numeral, text)));
        self.has_comma |= by_comma.is_some() && text.contains(',');
        by_point.or(by_comma).is_some()
    }

    fn add_moment(&mut self, text: &str, given: Spelling) -> bool {
        if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return false;
        }
        if let Some(clock) = Clock::read(text) {
            return self.times.add(Some(&clock));
        }
        let mut fits = false;
        for (moments, order) in self.moments.iter_mut().zip(ORDERS) {
            if let Some(moment) = Moment::read(text, given.dates.unwrap_or(order)) {
                fits |= moments.add(moment.clock.as_ref());
            }
        }
        fits
    }

    /// Adds the survey of the rows that follow, whose lines count from `line`.
    pub fn merge(&mut self, later: Self, line: u64) {
        self.values += later.values;
        self.booleans += later.booleans;
        self.by_point.merge(later.by_point);
        self.by_comma.merge(later.by_comma);
        self.has_comma |= later.has_comma;
        self.moments
            .iter_mut()
            .zip(later.moments)
            .for_each(|(earlier, later)| earlier.merge(later));
        self.times.merge(later.times);
        self.text.characters = self.text.characters.max(later.text.characters);
        self.text.is_unicode |= later.text.is_unicode;
        let placed = |(at, text)| (line + at, text);
        self.first_word = self.first_word.take().or(later.first_word.map(placed));
        self.first_lookalike = self.first_lookalike.take().or(later.first_lookalike.map(placed));
    }

    pub fn data_type(&self, spelling: Spelling) -> DataType {
        let numbers = if spelling.marks == Marks::Comma { self.by_comma } else { self.by_point };
        // Points alone, as in 192.168.100.200, make no number.
        let are_numbers = numbers.count == self.values
            && (self.has_comma || self.by_point.count == self.values || numbers.whole_digits <= 9);
        let moments = self.moments.iter().find(|moments| moments.count == self.values);
        let ty = match moments {
            _ if self.values == 0 || self.first_lookalike.is_some() => None,
            _ if self.booleans == self.values => Some(DataType::Boolean),
            _ if are_numbers => numbers.data_type(),
            _ if self.times.count == self.values => Some(DataType::Time {
                precision: self.times.precision(),
                zoned: self.times.has_zone,
            }),
            Some(moments) if moments.has_clock => Some(DataType::Timestamp {
                precision: moments.precision(),
                zoned: moments.has_zone,
            }),
            moments => moments.map(|_| DataType::Date),
        };
        ty.unwrap_or_else(|| self.text.data_type())
    }

    pub fn is_empty(&self) -> bool {
        self.values == 0
    }

    /// Whether most values are numbers or dates, so that the others may be mistakes.
    pub fn is_mostly_typed(&self) -> bool {
        let counts = [
            self.by_point.count,
            self.by_comma.count,
            self.moments[0].count,
            self.moments[1].count,
        ];
        !self.by_point.has_code && counts.iter().any(|count| 2 * count > self.values)
    }

    fn has_decimal_points(&self) -> bool {
        self.by_point.count > self.by_comma.count && 2 * self.by_point.count > self.values
    }

    /// As in 1.234.567.
    fn has_grouping_points(&self) -> bool {
        self.by_comma.count == self.values
            && self.by_point.count < self.values
            && self.by_comma.whole_digits <= 9
    }

    fn has_decimal_commas(&self) -> bool {
        self.has_comma
            && self.by_comma.count > self.by_point.count
            && 2 * self.by_comma.count > self.values
    }
}

/// Each column's spelling: what the user gave, or else the reading that fits more of its values.
pub fn settle(surveys: &[Survey], given: Spelling, points_may_group: bool) -> Vec<Spelling> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let any = |has: fn(&Survey) -> bool| surveys.iter().any(has);
    let doubts_points = any(Survey::has_decimal_commas)
        || ((points_may_group || any(Survey::has_grouping_points))
            && !any(Survey::has_decimal_points));
    let spelling = |survey: &Survey| {
        let marks = match survey.by_point.count.cmp(&survey.by_comma.count) {
            _ if given.marks != Marks::Plain => given.marks,
            Less => Marks::Comma,
            Equal if survey.has_comma || doubts_points => Marks::Unsettled,
            Equal | Greater => Marks::Point,
        };
        let dates = match survey.moments[0].count.cmp(&survey.moments[1].count) {
            Greater => Some(ORDERS[0]),
            Less => Some(ORDERS[1]),
            Equal => given.dates,
        };
        Spelling { marks, dates, ..given }
    };
    surveys.iter().map(spelling).collect()
}

/// It has a whole year or a whole time of day, as a version such as 1.10.24 has not.
fn is_plainly_a_moment(text: &str) -> bool {
    text.split(|character: char| !character.is_ascii_digit()).any(|digits| digits.len() == 4)
        || matches!(text.as_bytes(), [_, _, b':', _, _, b':', ..])
}

/// As in `(12)` and `12-`, which accounts have for -12.
fn has_unusual_sign(number: &str) -> bool {
    number.ends_with([')', '-'])
}

impl Numbers {
    /// The short way, for digits with at most a point that cannot part thousands.
    fn of_plain(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_plain = whole.starts_with(|c: char| c.is_ascii_digit())
            && !text.ends_with('.')
            && fraction.len() != 3
            && fraction.bytes().all(|byte| byte.is_ascii_digit());
        let greatest = whole.parse().ok().filter(|_| is_plain)?;
        Some(Self {
            count: 1,
            whole_digits: whole.len(),
            decimals: fraction.len(),
            significant_digits: match greatest {
                0 => fraction.trim_start_matches('0').len(),
                _ => whole.len() + fraction.len(),
            },
            greatest,
            has_exponent: false,
            has_code: whole.len() > 1 && whole.starts_with('0'),
        })
    }

    fn of(numeral: &Numeral, text: &str) -> Self {
        let whole_digits = numeral.whole_digits().count();
        let digits = numeral.whole_digits().chain(numeral.fraction.chars());
        let append =
            |value: u64, digit: char| value.saturating_mul(10).saturating_add(digit as u64 - 48);
        Self {
            count: 1,
            whole_digits,
            decimals: numeral.fraction.len(),
            significant_digits: match digits.skip_while(|&digit| digit == '0').count() {
                // Some programs write a FLOAT with more digits than tell it apart.
                count
                    if count > FLOAT_DIGITS
                        && numeral.exponent.is_some()
                        && numeral.fits_float() =>
                {
                    FLOAT_DIGITS
                }
                count => count,
            },
            greatest: numeral
                .whole_digits()
                .fold(0, append)
                .saturating_sub(text.starts_with('-').into()),
            has_exponent: numeral.exponent.is_some(),
            has_code: (whole_digits > 1 && numeral.whole.starts_with('0'))
                || (text.starts_with('+')
                    && whole_digits >= TELEPHONE_LENGTH
                    && numeral.fraction.is_empty())
                || (numeral.exponent.is_some() && !numeral.fits_float()),
        }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.decimals = self.decimals.max(other.decimals);
        self.significant_digits = self.significant_digits.max(other.significant_digits);
        self.greatest = self.greatest.max(other.greatest);
        self.has_exponent |= other.has_exponent;
        self.has_code |= other.has_code;
    }

    /// `None` if only text keeps the values.
    fn data_type(self) -> Option<DataType> {
        let keeps_whole_parts = self.greatest <= 1 << f64::MANTISSA_DIGITS;
        let fits_float = self.significant_digits <= FLOAT_DIGITS && keeps_whole_parts;
        Some(match (self.whole_digits + self.decimals, self.decimals) {
            _ if self.has_code || (self.has_exponent && !fits_float) => return None,
            _ if self.has_exponent || (self.decimals > MOST_DECIMALS && fits_float) => {
                DataType::Float
            }
            (_, 0) if i32::try_from(self.greatest).is_ok() => DataType::Integer,
            (_, 0) if i64::try_from(self.greatest).is_ok() => DataType::BigInt,
            (..=18, scale) => DataType::decimal(18, scale as u8),
            (..=38, scale) => DataType::decimal(38, scale as u8),
            _ => return None,
        })
    }
}

impl Moments {
    /// Whether the time of day exists.
    fn add(&mut self, clock: Option<&Clock>) -> bool {
        let time = DataType::Time { precision: 6, zoned: true };
        let exists = clock.is_none_or(|clock| amp::parse_value(&clock.to_string(), time).is_ok());
        if exists {
            self.merge(Self {
                count: 1,
                has_clock: clock.is_some(),
                has_zone: clock.is_some_and(|clock| !clock.zone.is_empty()),
                fraction_digits: clock.map_or(0, Clock::fraction_digits),
            });
        }
        exists
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.has_clock |= other.has_clock;
        self.has_zone |= other.has_zone;
        self.fraction_digits = self.fraction_digits.max(other.fraction_digits);
    }

    fn precision(self) -> u8 {
        if self.fraction_digits == 0 { 0 } else { 6 }
    }
}

impl TextExtent {
    pub fn add(&mut self, text: &str) {
        if text.is_ascii() {
            self.characters = self.characters.max(text.len());
        } else {
            self.characters = self.characters.max(text.chars().count());
            self.is_unicode |= !text.chars().all(amp::is_latin);
        }
    }

    /// A VARCHAR with room to spare, which costs a row nothing.
    pub fn data_type(self) -> DataType {
        let charset = if self.is_unicode { Charset::Unicode } else { Charset::Latin };
        let most = MAX_VARCHAR_BYTES / charset.bytes_per_character();
        match u32::try_from(self.characters) {
            Ok(length) if length <= most => DataType::Text(TextType {
                kind: TextKind::Varchar,
                length: length.next_power_of_two().clamp(MIN_VARCHAR, most),
                charset,
                case: CaseRule::NotSpecific,
            }),
            _ => DataType::TEXT,
        }
    }
}
