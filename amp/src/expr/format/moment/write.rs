//! A date or time as the text of a picture.

use super::Field::*;
use super::{Element, JULIAN_EPOCH, Length, Letters, MomentFormat, Unit};
use crate::expr::convert::print::offset_text;
use crate::expr::format::spelling::{cardinal, ordinal, ordinal_suffix, roman, spoken_year};
use crate::expr::kernel::datetime::{MONTHS, Moment, WEEKDAYS};
use crate::temporal::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};

impl MomentFormat {
    pub fn write(&self, moment: Moment) -> String {
        self.elements.iter().map(|element| element.write(moment)).collect()
    }
}

impl Element {
    fn write(self, moment: Moment) -> String {
        let padding = |width: usize| if self.is_compact { 0 } else { width };
        let digits = |unit: Unit, width: usize| format!("{:01$}", unit.of(moment), padding(width));
        let name = |name: &str, length: Length| match length {
            Length::ThreeLetters => self.cased(&name[..3]),
            Length::Full => self.cased(name),
            Length::Padded => format!("{:1$}", self.cased(name), padding("September".len())),
        };
        // An abbreviation is never capitalized like a word.
        let capitals = |text: &str| {
            if self.letters == Letters::Lower { text.to_lowercase() } else { text.to_owned() }
        };
        let indicator = |text: &str, has_points: bool| {
            if has_points { capitals(text) } else { capitals(&text.replace('.', "")) }
        };
        let year = Unit::Year.of(moment);
        match self.field {
            Number(unit, width) => digits(unit, width),
            Ordinal(unit, width) => {
                digits(unit, width) + &self.cased(ordinal_suffix(unit.of(moment)))
            }
            Words { unit, is_ordinal: true } => self.cased(&ordinal(unit.of(moment))),
            Words { unit, is_ordinal: false } => self.cased(&cardinal(unit.of(moment))),
            SpokenYear => self.cased(&spoken_year(year)),
            GroupedYear => format!("{},{:03}", year / 1000, year % 1000),
            EraSign => " ".repeat(padding(1)),
            MonthName(length) => name(MONTHS[moment.date().month as usize - 1], length),
            RomanMonth => {
                let numeral = roman(Unit::Month.of(moment)).unwrap_or_default();
                format!("{:1$}", capitals(&numeral), padding("VIII".len()))
            }
            WeekdayName(length) => name(WEEKDAYS[moment.weekday() as usize], length),
            Fraction(digits) => {
                format!("{:06}000", moment.time() % MICROS_PER_SECOND)[..digits].into()
            }
            Meridiem { has_points } => indicator(
                if moment.time() < 12 * MICROS_PER_HOUR { "A.M." } else { "P.M." },
                has_points,
            ),
            Era { has_points } => indicator("A.D.", has_points),
            Offset => offset_text(moment.offset_minutes),
            OffsetHours => offset_text(moment.offset_minutes)[..3].into(),
            OffsetMinutes => offset_text(moment.offset_minutes)[4..].into(),
            Literal(character) => character.into(),
        }
    }

    fn cased(self, capitalized: &str) -> String {
        match self.letters {
            Letters::Upper => capitalized.to_uppercase(),
            Letters::Capitalized => capitalized.into(),
            Letters::Lower => capitalized.to_lowercase(),
        }
    }
}

impl Unit {
    pub(super) fn of(self, moment: Moment) -> i64 {
        let (date, time) = (moment.date(), moment.time());
        match self {
            Unit::Century => ((date.year + 99) / 100).into(),
            Unit::Year | Unit::RoundedYear => date.year.into(),
            Unit::ShortYear(_) => (date.year % 100).into(),
            Unit::YearEnding(modulus) => i64::from(date.year) % modulus,
            Unit::IsoYear(modulus) => i64::from(moment.iso_thursday().date().year) % modulus,
            Unit::Quarter => ((date.month + 2) / 3).into(),
            Unit::Month => date.month.into(),
            Unit::IsoWeek => (moment.iso_thursday().day_of_year() + 6) / 7,
            Unit::WeekOfYear => (moment.day_of_year() + 6) / 7,
            Unit::WeekOfMonth => ((date.day + 6) / 7).into(),
            Unit::DayOfYear => moment.day_of_year(),
            Unit::Day => date.day.into(),
            Unit::Weekday => moment.weekday() + 1,
            Unit::JulianDay => moment.days() + JULIAN_EPOCH,
            Unit::Hour => time / MICROS_PER_HOUR,
            Unit::HalfDayHour => (time / MICROS_PER_HOUR + 11) % 12 + 1,
            Unit::Minute => time / MICROS_PER_MINUTE % 60,
            Unit::Second => time / MICROS_PER_SECOND % 60,
            Unit::SecondOfDay => time / MICROS_PER_SECOND,
        }
    }
}
