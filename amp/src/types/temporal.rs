//! Calendar arithmetic on the physical forms of dates and times.
//!
//! The conversions are branch-light integer formulas, since they run once a row in EXTRACT and in
//! the row hash of a DATE.

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

/// 0001-01-01 and 9999-12-31, as days since 1970.
pub const MIN_DAYS: i64 = -719_162;
pub const MAX_DAYS: i64 = 2_932_896;

const DAYS_PER_400_YEARS: u32 = 146_097;
/// From 0000-03-01 to 1970-01-01. Years that start in March end with their leap day.
const EPOCH_SHIFT: i32 = 719_468;

/// A day of the proleptic Gregorian calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CivilDate {
    pub year: i32,
    pub month: i32,
    pub day: i32,
}

impl CivilDate {
    /// `None` unless the day exists, in the years 1 to 9999.
    #[inline]
    pub fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        let date = CivilDate { year: year.try_into().ok()?, month: month.try_into().ok()?, day: 1 };
        let exists = (1..=9999).contains(&year)
            && (1..=12).contains(&month)
            && (1..=date.days_in_month().into()).contains(&day);
        exists.then_some(CivilDate { day: day as i32, ..date })
    }

    /// Days outside the years 1 to 9999 are clamped to them.
    #[inline]
    pub fn from_days(days: i64) -> Self {
        let quarter_days = 4 * (days.clamp(MIN_DAYS, MAX_DAYS) as i32 + EPOCH_SHIFT) as u32 + 3;
        let century = quarter_days / DAYS_PER_400_YEARS;
        let in_century = (quarter_days % DAYS_PER_400_YEARS) | 3;
        let day_of_year = in_century % 1461 / 4;
        let months_since_march = (5 * day_of_year + 2) / 153;
        let next_year = u32::from(months_since_march >= 10);
        CivilDate {
            year: (100 * century + in_century / 1461 + next_year) as i32,
            month: (months_since_march + 3 - 12 * next_year) as i32,
            day: (day_of_year - (153 * months_since_march + 2) / 5 + 1) as i32,
        }
    }

    /// Days since 1970-01-01.
    #[inline]
    pub fn days(self) -> i64 {
        let year = self.year - i32::from(self.month <= 2);
        let day_of_year = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        (365 * year + year / 4 - year / 100 + year / 400 + day_of_year - EPOCH_SHIFT).into()
    }

    #[inline]
    pub fn days_in_month(self) -> i32 {
        match self.month {
            2 => {
                28 + i32::from(self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0))
            }
            // The odd months are the long ones up to July, and the even ones after it.
            month => 30 + ((month + month / 8) & 1),
        }
    }

    /// Teradata's integer form: 2024-01-01 is 1240101.
    #[inline]
    pub fn to_integer(self) -> i64 {
        ((self.year - 1900) * 10_000 + self.month * 100 + self.day).into()
    }

    pub fn from_integer(integer: i64) -> Option<Self> {
        let month_and_day = integer.rem_euclid(10_000);
        Self::new(integer.div_euclid(10_000) + 1900, month_and_day / 100, month_and_day % 100)
    }
}

const OFFSET_BITS: u32 = 11;
const OFFSET_BIAS: i128 = 1 << (OFFSET_BITS - 1);

/// A zoned value: its UTC microseconds, above the zone's offset in minutes east of UTC.
#[inline]
pub fn pack_zoned(utc_micros: i64, offset_minutes: i64) -> i128 {
    (i128::from(utc_micros) << OFFSET_BITS) + i128::from(offset_minutes) + OFFSET_BIAS
}

/// The UTC microseconds and the offset in minutes.
#[inline]
pub fn unpack_zoned(packed: i128) -> (i64, i64) {
    ((packed >> OFFSET_BITS) as i64, ((packed & ((1 << OFFSET_BITS) - 1)) - OFFSET_BIAS) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_agree_with_jiff() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for days in (MIN_DAYS..MAX_DAYS).step_by(367).chain(10_900..11_100).chain([MAX_DAYS]) {
            let expected = epoch + jiff::Span::new().days(days);
            let date = CivilDate::from_days(days);
            let parts = (expected.year().into(), expected.month().into(), expected.day().into());
            assert_eq!(Some(date), CivilDate::new(parts.0, parts.1, parts.2));
            assert_eq!(date.days(), days);
            assert_eq!(CivilDate::from_integer(date.to_integer()), Some(date));
        }
    }

    #[test]
    fn zoned_values_order_by_instant() {
        assert_eq!(unpack_zoned(pack_zoned(-5, -779)), (-5, -779));
        assert!(pack_zoned(7, 840) < pack_zoned(8, -779));
    }
}
