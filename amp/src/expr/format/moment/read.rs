//! A date or time from the text of a picture.

use super::Field::{self, *};
use super::{Element, JULIAN_EPOCH, MomentFormat, Unit};
use crate::expr::convert::parse::{Scanner, invalid_moment, not_a};
use crate::expr::format::phrase::take;
use crate::expr::format::spelling::{from_roman, ordinal_suffix};
use crate::expr::kernel::datetime::{MONTHS, Moment, WEEKDAYS};
use crate::temporal::{CivilDate, MICROS_PER_SECOND};
use crate::{DataType, Result, Value};

impl MomentFormat {
    fn fields(&self) -> impl Iterator<Item = Field> {
        self.elements.iter().map(|element| element.field)
    }

    fn units(&self) -> impl Iterator<Item = Unit> {
        self.fields().filter_map(Field::unit)
    }

    /// Whether every element says something of one moment, and none says what another does.
    pub fn can_be_read(&self) -> bool {
        use Unit::*;
        let count = |is_counted: fn(&Unit) -> bool| self.units().filter(is_counted).count();
        let is_spelled = |field| matches!(field, Words { .. } | SpokenYear);
        let has_meridiem = self.fields().any(|field| matches!(field, Meridiem { .. }));
        let parts: [fn(&Unit) -> bool; 6] = [
            |unit| matches!(unit, Year | RoundedYear | ShortYear(_) | YearEnding(_)),
            |unit| *unit == Month,
            |unit| *unit == Day,
            |unit| matches!(unit, Hour | HalfDayHour),
            |unit| *unit == Minute,
            |unit| *unit == Second,
        ];
        !self.fields().any(is_spelled)
            && count(|unit| {
                matches!(unit, Century | IsoYear(_) | Quarter | IsoWeek | WeekOfYear | WeekOfMonth)
            }) == 0
            && parts.into_iter().all(|part| count(part) <= 1)
            && !(has_meridiem && count(|unit| *unit == Hour) > 0)
    }

    /// Whether reading takes the year or the month from today's date.
    pub fn needs_today(&self) -> bool {
        use Unit::*;
        let has_year =
            self.units().any(|unit| matches!(unit, Year | RoundedYear | ShortYear(_) | JulianDay));
        !has_year || !self.units().any(|unit| matches!(unit, Month | DayOfYear | JulianDay))
    }

    /// What the picture leaves out is taken from the first of `today`'s month, at midnight.
    pub fn read(&self, text: &str, ty: DataType, today: CivilDate) -> Result<Value> {
        // As in Teradata, a year of four digits may stand for one of two.
        let with_century = |field| match field {
            Number(Unit::ShortYear(_), _) => Number(Unit::Year, 4),
            other => other,
        };
        let moment = self
            .read_as(text, today, |field| field)
            .or_else(|| self.read_as(text, today, with_century));
        moment.ok_or_else(|| not_a(text, ty, invalid_moment(ty)))?.to_value(ty)
    }

    fn read_as(
        &self,
        text: &str,
        today: CivilDate,
        taken_as: impl Fn(Field) -> Field,
    ) -> Option<Moment> {
        let mut scanner = Scanner(text.trim());
        let mut parts = Parts::default();
        // The text may stop before the fraction or zone; under a template, before the time too.
        let is_optional = |element: &Element| match element.field {
            _ if element.is_exact => false,
            Literal(_) | Offset | Fraction(_) => true,
            field => self.is_template && !field.is_of_date(),
        };
        let required = self.elements.iter().rposition(|element| !is_optional(element));
        for (index, &element) in self.elements.iter().enumerate() {
            if scanner.0.is_empty() && Some(index) > required {
                break;
            }
            let element = Element { field: taken_as(element.field), ..element };
            self.read_element(element, &mut scanner, &mut parts, today)?;
        }
        scanner.0.is_empty().then(|| parts.moment(today))?
    }

    fn read_element(
        &self,
        element: Element,
        text: &mut Scanner,
        parts: &mut Parts,
        today: CivilDate,
    ) -> Option<()> {
        let is_lenient = self.is_template && !element.is_exact;
        if is_lenient && !matches!(element.field, Literal(_)) {
            text.0 = text.0.trim_start();
        }
        match element.field {
            Number(Unit::Month, _) if is_lenient && text.0.starts_with(char::is_alphabetic) => {
                parts.month = Some(take_name(text, &MONTHS)? + 1);
            }
            Number(unit, width) | Ordinal(unit, width) => {
                let least = if is_lenient || element.is_compact { 1 } else { width };
                let (number, length) = text.digits(least, width)?;
                if matches!(element.field, Ordinal(..)) {
                    take(&mut text.0, ordinal_suffix(number))?;
                }
                let unit = if unit == Unit::RoundedYear && length <= 2 {
                    Unit::ShortYear(1950)
                } else {
                    unit
                };
                parts.set(unit, number, today)?;
            }
            GroupedYear => {
                let (thousands, _) = text.digits(1, 1)?;
                text.eat(&[',']).then_some(())?;
                parts.year = Some(thousands * 1000 + text.digits(3, 3)?.0);
            }
            MonthName(_) => parts.month = Some(take_name(text, &MONTHS)? + 1),
            RomanMonth => {
                let rest = text.0.trim_start_matches(['I', 'V', 'X', 'i', 'v', 'x']);
                parts.month = Some(from_roman(&text.0[..text.0.len() - rest.len()])?);
                text.0 = rest;
            }
            // A FORMAT phrase skips the weekday, and a template holds it against the date.
            WeekdayName(_) => {
                parts.weekday = Some(take_name(text, &WEEKDAYS)?).filter(|_| self.is_template)
            }
            Meridiem { .. } => {
                parts.afternoon = Some(take_word(text, &["AM", "PM", "A.M.", "P.M."])? % 2 == 1)
            }
            // No date is before the era.
            Era { .. } => _ = take_word(text, &["AD", "A.D."])?,
            EraSign => _ = text.eat(&['+', ' ']),
            Fraction(_) if !text.0.starts_with(|next: char| next.is_ascii_digit()) => {}
            Fraction(_) => parts.micros = text.fraction()?.0,
            Offset => parts.set_offset(text.offset()?),
            OffsetHours if text.eat(&['Z']) => {}
            OffsetHours => {
                parts.is_west = text.0.starts_with('-');
                text.eat(&['-', '+']);
                parts.offset_minutes += 60 * text.digits(1, 2).filter(|&(hours, _)| hours < 15)?.0;
            }
            OffsetMinutes => {
                parts.offset_minutes += text.digits(1, 2).filter(|&(minutes, _)| minutes < 60)?.0
            }
            Literal(character) if is_lenient && !character.is_alphanumeric() => {
                let is_separator =
                    |next: char| !next.is_alphanumeric() && !matches!(next, '+' | '-');
                if !text.eat(&[character]) && (character == ' ' || !text.eat(&['-'])) {
                    text.0 = text.0.trim_start_matches(is_separator);
                }
                text.0 = text.0.trim_start();
            }
            Literal(character) if self.is_template => {
                _ = take(&mut text.0, character.encode_utf8(&mut [0; 4]))?
            }
            // As in Teradata, any separator stands for any other.
            Literal(character) => {
                text.eat(&[character, '-', '/', '.', ' ', ':', ',']).then_some(())?
            }
            Words { .. } | SpokenYear => return None,
        }
        Some(())
    }
}

/// The position of the first of the words that starts the text.
fn take_word(text: &mut Scanner, words: &[&str]) -> Option<i64> {
    words.iter().position(|word| take(&mut text.0, word).is_some()).map(|position| position as i64)
}

/// The position of a name, written whole or as its first three letters.
fn take_name(text: &mut Scanner, names: &[&str]) -> Option<i64> {
    take_word(text, names).or_else(|| {
        names
            .iter()
            .position(|name| take(&mut text.0, &name[..3]).is_some())
            .map(|position| position as i64)
    })
}

impl Field {
    fn unit(self) -> Option<Unit> {
        match self {
            Number(unit, _) | Ordinal(unit, _) | Words { unit, .. } => Some(unit),
            GroupedYear | SpokenYear => Some(Unit::Year),
            MonthName(_) | RomanMonth => Some(Unit::Month),
            _ => None,
        }
    }
}

/// The fields that have been read.
#[derive(Default)]
struct Parts {
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    day_of_year: Option<i64>,
    julian_day: Option<i64>,
    /// From 0 for Sunday.
    weekday: Option<i64>,
    hour: Option<i64>,
    afternoon: Option<bool>,
    minute: Option<i64>,
    second: Option<i64>,
    second_of_day: Option<i64>,
    micros: i64,
    /// The zone's distance from UTC, and its direction.
    offset_minutes: i64,
    is_west: bool,
}

impl Parts {
    fn set(&mut self, unit: Unit, number: i64, today: CivilDate) -> Option<()> {
        let (part, value) = match unit {
            Unit::Year | Unit::RoundedYear => (&mut self.year, number),
            Unit::ShortYear(first) => (&mut self.year, first + (number - first).rem_euclid(100)),
            Unit::YearEnding(modulus) => {
                (&mut self.year, i64::from(today.year) / modulus * modulus + number)
            }
            Unit::Month => (&mut self.month, number),
            Unit::Day => (&mut self.day, number),
            Unit::DayOfYear => (&mut self.day_of_year, number),
            Unit::JulianDay => (&mut self.julian_day, number),
            Unit::Weekday => (&mut self.weekday, number - 1),
            Unit::Hour if number < 24 => (&mut self.hour, number),
            Unit::HalfDayHour if (1..=12).contains(&number) => (&mut self.hour, number),
            Unit::Minute if number < 60 => (&mut self.minute, number),
            Unit::Second if number < 60 => (&mut self.second, number),
            Unit::SecondOfDay if number < 86_400 => (&mut self.second_of_day, number),
            _ => return None,
        };
        *part = Some(value);
        Some(())
    }

    fn set_offset(&mut self, minutes: i64) {
        (self.offset_minutes, self.is_west) = (minutes.abs(), minutes < 0);
    }

    /// `None` if there is no such moment, or the parts disagree.
    fn moment(&self, today: CivilDate) -> Option<Moment> {
        let year = self.year.unwrap_or(today.year.into());
        let days = match (self.julian_day, self.day_of_year) {
            (Some(julian_day), _) => julian_day - JULIAN_EPOCH,
            (_, Some(day)) => Some(CivilDate::new(year, 1, 1)?.days() + day - 1)
                .filter(|&days| i64::from(CivilDate::from_days(days).year) == year)?,
            _ => CivilDate::new(
                year,
                self.month.unwrap_or(today.month.into()),
                self.day.unwrap_or(1),
            )?
            .days(),
        };
        let hour = match (self.hour, self.afternoon) {
            (Some(hour), Some(afternoon)) => Some(hour % 12 + 12 * i64::from(afternoon)),
            (None, Some(true)) if self.second_of_day.is_none() => Some(12),
            (hour, _) => hour,
        };
        let on_the_clock =
            hour.unwrap_or(0) * 3600 + self.minute.unwrap_or(0) * 60 + self.second.unwrap_or(0);
        let seconds = self.second_of_day.unwrap_or(on_the_clock);
        let offset_minutes = if self.is_west { -self.offset_minutes } else { self.offset_minutes };
        let moment = Moment::new(days, seconds * MICROS_PER_SECOND + self.micros, offset_minutes);

        let stated = [
            (self.year, Unit::Year),
            (self.month, Unit::Month),
            (self.day, Unit::Day),
            (self.day_of_year, Unit::DayOfYear),
            (self.weekday.map(|weekday| weekday + 1), Unit::Weekday),
            (hour, Unit::Hour),
            (self.minute, Unit::Minute),
            (self.second, Unit::Second),
        ];
        stated
            .iter()
            .all(|(value, unit)| value.is_none_or(|value| value == unit.of(moment)))
            .then_some(moment)
    }
}
