//! Date and time pictures. FORMAT phrases and the templates of TO_CHAR and TO_DATE both compile to
//! a row of elements, which is then written or read.

mod compile;
mod read;
mod write;

#[derive(Clone, Debug)]
pub struct MomentFormat {
    elements: Vec<Element>,
    /// A template reads any punctuation for any other, and numbers with no leading zeros.
    is_template: bool,
}

#[derive(Clone, Copy, Debug)]
struct Element {
    field: Field,
    letters: Letters,
    /// Under `FM`: no leading zeros or padding.
    is_compact: bool,
    /// Under `FX`: text must have the same punctuation, and all of a number's digits.
    is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    /// A number with leading zeros to that width.
    Number(Unit, usize),
    /// `TH`: a number and the letters of its ordinal.
    Ordinal(Unit, usize),
    /// `SP` and `SPTH`: a number in words.
    Words {
        unit: Unit,
        is_ordinal: bool,
    },
    /// `YEAR`.
    SpokenYear,
    /// `Y,YYY`.
    GroupedYear,
    /// The `S` of `SYYYY`. No year is before the era, so it is a blank.
    EraSign,
    MonthName(Length),
    RomanMonth,
    WeekdayName(Length),
    /// That many digits of the second's fraction.
    Fraction(usize),
    Meridiem {
        has_points: bool,
    },
    Era {
        has_points: bool,
    },
    Offset,
    OffsetHours,
    OffsetMinutes,
    Literal(char),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    Century,
    Year,
    /// `RRRR`: a year that, when two digits are read, is from 1950 to 2049.
    RoundedYear,
    /// The year's last two digits. When read, they give the first such year from this one on.
    ShortYear(i64),
    /// The year modulo this. When read, the other digits are the current year's.
    YearEnding(i64),
    /// The ISO year modulo this.
    IsoYear(i64),
    Quarter,
    Month,
    IsoWeek,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    Weekday,
    JulianDay,
    Hour,
    HalfDayHour,
    Minute,
    Second,
    SecondOfDay,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Length {
    ThreeLetters,
    Full,
    /// With blanks to the longest name's length.
    Padded,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Letters {
    Upper,
    Capitalized,
    Lower,
}

/// The Julian day number of 1970-01-01.
const JULIAN_EPOCH: i64 = 2_440_588;

impl Field {
    fn is_of_date(self) -> bool {
        use {Field::*, Unit::*};
        match self {
            Number(unit, _) | Ordinal(unit, _) | Words { unit, .. } => {
                !matches!(unit, Hour | HalfDayHour | Minute | Second | SecondOfDay)
            }
            field => matches!(
                field,
                SpokenYear | GroupedYear | MonthName(_) | RomanMonth | WeekdayName(_)
            ),
        }
    }
}
