//! Dates and times in their common spellings: 2025-04-03, 3/4/2025, 03.04.2025, 3 Apr 2025, April
//! 3, 2025 2:30 PM.

use std::fmt;

use amp::temporal::CivilDate;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// A year of two digits is from 1969 to 2068, as in POSIX.
const FIRST_SHORT_YEAR: i64 = 1969;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

/// The readings of a date that ends in its year.
pub const ORDERS: [DateOrder; 2] = [DateOrder::Dmy, DateOrder::Mdy];

impl DateOrder {
    pub fn named(word: &str) -> Option<Self> {
        match word.to_ascii_uppercase().as_str() {
            "DMY" => Some(Self::Dmy),
            "MDY" => Some(Self::Mdy),
            "YMD" => Some(Self::Ymd),
            _ => None,
        }
    }
}

/// The days since 1970 of a date written YYYY-MM-DD.
#[inline]
pub fn iso_date(text: &str) -> Option<i64> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text.as_bytes() else { return None };
    let digits = [y0, y1, y2, y3, m0, m1, d0, d1].map(|byte| byte.wrapping_sub(b'0'));
    let pair = |at: usize| i64::from(digits[at]) * 10 + i64::from(digits[at + 1]);
    digits.iter().all(|&digit| digit < 10).then_some(())?;
    Some(CivilDate::new(pair(0) * 100 + pair(2), pair(4), pair(6))?.days())
}

/// A date, with its time of day if one is written. It displays in ISO's form.
#[derive(PartialEq)]
pub struct Moment<'a> {
    date: CivilDate,
    pub has_short_year: bool,
    pub clock: Option<Clock<'a>>,
}

impl<'a> Moment<'a> {
    /// `order` matters only where the text leaves it open.
    pub fn read(text: &'a str, order: DateOrder) -> Option<Self> {
        let mut rest = text;
        let mut first = word(&mut rest)?;
        if named(&WEEKDAYS, first).is_some() {
            gap(&mut rest);
            first = word(&mut rest)?;
        }
        let (first_gap, second) = (gap(&mut rest), word(&mut rest)?);
        let (second_gap, third) = (gap(&mut rest), word(&mut rest)?);
        let is_numeric = named(&MONTHS, first).or(named(&MONTHS, second)).is_none();
        let (year, month, day) = match order {
            _ if named(&MONTHS, first).is_some() => (third, first, second),
            _ if first.len() == 4 && third.len() <= 2 && number(first).is_some() => {
                (first, second, third)
            }
            DateOrder::Ymd if third.len() <= 2 => (first, second, third),
            DateOrder::Mdy if is_numeric => (third, first, second),
            DateOrder::Ymd if is_numeric => return None,
            _ => (third, second, first),
        };
        let has_short_year = year.len() == 2;
        // 1.2.10 is a version, and 1 2 2010 three numbers.
        let is_version = has_short_year && first_gap != "/" && day.len() + month.len() < 4;
        if is_numeric
            && (first_gap != second_gap || !first_gap.starts_with(['-', '/', '.']) || is_version)
        {
            return None;
        }
        let year = match year.len() {
            2 => FIRST_SHORT_YEAR + (number(year)? - FIRST_SHORT_YEAR).rem_euclid(100),
            4 => number(year)?,
            _ => return None,
        };
        let date = CivilDate::new(
            year,
            named(&MONTHS, month).or_else(|| number(month))?,
            day_number(day)?,
        )?;
        let clock = match rest {
            "" => None,
            _ => Some(Clock::read(rest.strip_prefix(['T', ' ', ','])?.trim_start())?),
        };
        Some(Self { date, has_short_year, clock })
    }
}

impl fmt::Display for Moment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.date.year, self.date.month, self.date.day)?;
        self.clock.iter().try_for_each(|clock| write!(f, " {clock}"))
    }
}

/// A time of day. Only its hour is checked: the rest is left to the cast of its ISO form, which it
/// displays.
#[derive(PartialEq)]
pub struct Clock<'a> {
    hour: i64,
    /// The minutes, and any seconds.
    minutes: &'a str,
    pub zone: &'a str,
}

impl<'a> Clock<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let (hour, rest) = text.split_once(':').filter(|(hour, _)| hour.len() <= 2)?;
        let length =
            rest.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b':' | b'.')).count();
        let (hour, minutes, rest) = (number(hour)?, &rest[..length], rest[length..].trim_start());
        let half_day = rest.get(..2).and_then(|half| {
            ["AM", "PM"]
                .iter()
                .position(|name| name.eq_ignore_ascii_case(half))
                .filter(|_| hour <= 12)
        });
        let (hour, zone) = match half_day {
            Some(half) => (hour % 12 + 12 * half as i64, rest[2..].trim_start()),
            None => (hour, rest),
        };
        let zone = if matches!(zone, "UTC" | "GMT") { "Z" } else { zone };
        (length >= 2).then_some(Self { hour, minutes, zone })
    }

    pub fn fraction_digits(&self) -> usize {
        self.minutes.split_once('.').map_or(0, |(_, fraction)| fraction.len())
    }

    pub fn is_midnight(&self) -> bool {
        self.hour == 0 && self.minutes.bytes().all(|byte| b"0:.".contains(&byte))
    }
}

impl fmt::Display for Clock<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{}{}", self.hour, self.minutes, self.zone)
    }
}

/// Consumes a run of letters, or of digits with any ending such as that of 3rd.
fn word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let length = match rest.bytes().take_while(u8::is_ascii_digit).count() {
        0 => rest.bytes().take_while(u8::is_ascii_alphabetic).count(),
        digits if matches!(rest.get(digits..digits + 2), Some("st" | "nd" | "rd" | "th")) => {
            digits + 2
        }
        digits => digits,
    };
    let word;
    (word, *rest) = rest.split_at(length);
    (length > 0).then_some(word)
}

fn gap<'a>(rest: &mut &'a str) -> &'a str {
    let gap;
    (gap, *rest) =
        rest.split_at(rest.bytes().take(2).take_while(|byte| b"-/., ".contains(byte)).count());
    gap
}

/// The position, from 1, of the name that the word spells or shortens.
fn named(names: &[&str], word: &str) -> Option<i64> {
    let is_meant =
        |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| names.iter().position(is_meant))?.map(|position| position as i64 + 1)
}

fn number(digits: &str) -> Option<i64> {
    (digits.len() <= 4 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().ok())?
}

fn day_number(day: &str) -> Option<i64> {
    number(day.trim_end_matches(char::is_alphabetic))
}
