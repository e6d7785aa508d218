//! From the text of a FORMAT phrase or a template to its elements.

use super::Field::{self, *};
use super::{Element, Length, Letters, MomentFormat, Unit};
use crate::DataType;
use crate::expr::format::phrase::take;

const MERIDIEM: Field = Meridiem { has_points: false };

const SHARED_TOKENS: &[(&str, Field)] = &[
    ("YYYY", Number(Unit::Year, 4)),
    ("MM", Number(Unit::Month, 2)),
    ("DDD", Number(Unit::DayOfYear, 3)),
    ("DD", Number(Unit::Day, 2)),
    ("MI", Number(Unit::Minute, 2)),
    ("SSSSS", Number(Unit::SecondOfDay, 5)),
    ("SS", Number(Unit::Second, 2)),
];

const PHRASE_TOKENS: &[(&str, Field)] = &[
    ("Y4", Number(Unit::Year, 4)),
    ("YY", Number(Unit::ShortYear(1900), 2)),
    ("MMMM", MonthName(Length::Full)),
    ("M4", MonthName(Length::Full)),
    ("MMM", MonthName(Length::ThreeLetters)),
    ("M3", MonthName(Length::ThreeLetters)),
    ("D3", Number(Unit::DayOfYear, 3)),
    ("EEEE", WeekdayName(Length::Full)),
    ("E4", WeekdayName(Length::Full)),
    ("EEE", WeekdayName(Length::ThreeLetters)),
    ("E3", WeekdayName(Length::ThreeLetters)),
    ("HH", Number(Unit::Hour, 2)),
    ("T", MERIDIEM),
    ("Z", Offset),
    ("B", Literal(' ')),
    ("D", Literal('.')),
];

const TEMPLATE_TOKENS: &[(&str, Field)] = &[
    ("CC", Number(Unit::Century, 2)),
    ("AD", Era { has_points: false }),
    ("BC", Era { has_points: false }),
    ("A.D.", Era { has_points: true }),
    ("B.C.", Era { has_points: true }),
    ("YEAR", SpokenYear),
    ("Y,YYY", GroupedYear),
    ("YYY", Number(Unit::YearEnding(1000), 3)),
    ("Y", Number(Unit::YearEnding(10), 1)),
    ("RRRR", Number(Unit::RoundedYear, 4)),
    ("YY", Number(Unit::ShortYear(2000), 2)),
    ("RR", Number(Unit::ShortYear(1950), 2)),
    ("IYYY", Number(Unit::IsoYear(10_000), 4)),
    ("IYY", Number(Unit::IsoYear(1000), 3)),
    ("IY", Number(Unit::IsoYear(100), 2)),
    ("I", Number(Unit::IsoYear(10), 1)),
    ("RM", RomanMonth),
    ("Q", Number(Unit::Quarter, 1)),
    ("MONTH", MonthName(Length::Padded)),
    ("MON", MonthName(Length::ThreeLetters)),
    ("IW", Number(Unit::IsoWeek, 2)),
    ("WW", Number(Unit::WeekOfYear, 2)),
    ("W", Number(Unit::WeekOfMonth, 1)),
    ("DAY", WeekdayName(Length::Padded)),
    ("DY", WeekdayName(Length::ThreeLetters)),
    ("D", Number(Unit::Weekday, 1)),
    ("J", Number(Unit::JulianDay, 7)),
    ("HH24", Number(Unit::Hour, 2)),
    ("HH12", Number(Unit::HalfDayHour, 2)),
    ("HH", Number(Unit::HalfDayHour, 2)),
    ("FF1", Fraction(1)),
    ("FF2", Fraction(2)),
    ("FF3", Fraction(3)),
    ("FF4", Fraction(4)),
    ("FF5", Fraction(5)),
    ("FF6", Fraction(6)),
    ("FF7", Fraction(7)),
    ("FF8", Fraction(8)),
    ("FF9", Fraction(9)),
    ("X", Literal('.')),
    ("AM", MERIDIEM),
    ("PM", MERIDIEM),
    ("A.M.", Meridiem { has_points: true }),
    ("P.M.", Meridiem { has_points: true }),
    ("TZR", Offset),
    ("TZH", OffsetHours),
    ("TZM", OffsetMinutes),
];

/// Elements that stand for a whole template.
const ABBREVIATIONS: &[(&str, &str)] =
    &[("DL", "FMDay, Month FMDD, YYYY"), ("DS", "FMMM/DD/YYYY"), ("TS", "HH:MI:SS AM")];

/// Elements that an `S` in front gives a sign.
const SIGNED: &[&str] = &["SYYYY", "SYEAR", "SCC"];

/// The longest token that starts `text`.
fn take_field<'a>(text: &mut &'a str, tokens: &[(&str, Field)]) -> Option<(Field, &'a str)> {
    let starts = |(token, _): &&(&str, Field)| take(&mut { *text }, token).is_some();
    let (token, field) =
        SHARED_TOKENS.iter().chain(tokens).filter(starts).max_by_key(|(token, _)| token.len())?;
    Some((*field, take(text, token)?))
}

fn fraction_digits(ty: DataType) -> usize {
    match ty {
        DataType::Time { precision, .. } | DataType::Timestamp { precision, .. } => {
            precision.into()
        }
        _ => 0,
    }
}

impl MomentFormat {
    pub fn from_phrase(phrase: &str, ty: DataType) -> Option<MomentFormat> {
        let precision = fraction_digits(ty);
        let mut rest = phrase.trim();
        let mut fields = Vec::new();
        while let Some(next) = rest.chars().next() {
            if take(&mut rest, "S(").is_some() {
                let (count, after) = rest.split_once(')')?;
                let digits =
                    if count.eq_ignore_ascii_case("F") { precision } else { count.parse().ok()? };
                fields.pop_if(|last| digits == 0 && *last == Literal('.'));
                fields.extend(
                    Some(Fraction(Some(digits).filter(|&digits| digits <= 6)?))
                        .filter(|_| digits > 0),
                );
                rest = after;
            } else if let Some((field, _)) = take_field(&mut rest, PHRASE_TOKENS) {
                fields.push(field);
            } else {
                fields.push(Literal(Some(next).filter(|&next| " /,.:-'hms".contains(next))?));
                rest = &rest[1..];
            }
        }
        if fields.contains(&MERIDIEM) {
            let hours = fields.iter_mut().filter(|field| **field == Number(Unit::Hour, 2));
            hours.for_each(|hour| *hour = Number(Unit::HalfDayHour, 2));
        }
        let fits = |field: &Field| match ty {
            _ if matches!(field, Literal(_)) => true,
            DataType::Date => field.is_of_date(),
            DataType::Time { .. } => !field.is_of_date(),
            _ => true,
        };
        let element = |&field: &Field| Element {
            field,
            letters: Letters::Capitalized,
            is_compact: false,
            is_exact: false,
        };
        let elements = fields.iter().map(element).collect();
        (!fields.is_empty() && fields.iter().all(fits))
            .then_some(MomentFormat { elements, is_template: false })
    }

    /// A template for values of the type.
    pub fn from_template(mut rest: &str, ty: DataType) -> Option<MomentFormat> {
        let mut elements = Vec::new();
        // Each FM or FX switches its mode on or off for the elements that follow.
        let (mut is_compact, mut is_exact) = (false, false);
        while let Some(next) = rest.chars().next() {
            let element = move |field, letters| Element { field, letters, is_compact, is_exact };
            if take(&mut rest, "FM").is_some() {
                is_compact = !is_compact;
            } else if take(&mut rest, "FX").is_some() {
                is_exact = !is_exact;
            } else if let Some(quoted) = rest.strip_prefix('"') {
                let (text, after) = quoted.split_once('"')?;
                elements.extend(
                    text.chars().map(|character| element(Literal(character), Letters::Upper)),
                );
                rest = after;
            } else if let Some((_, meaning)) =
                ABBREVIATIONS.iter().find(|(name, _)| take(&mut rest, name).is_some())
            {
                elements.extend(Self::from_template(meaning, ty)?.elements);
            } else if SIGNED.iter().any(|name| take(&mut { rest }, name).is_some()) {
                elements.push(element(EraSign, Letters::Upper));
                rest = &rest[1..];
            } else if let Some((field, written)) = take_field(&mut rest, TEMPLATE_TOKENS) {
                elements.push(element(with_suffix(field, &mut rest), Letters::of(written)));
            } else if take(&mut rest, "FF").is_some() {
                elements.push(element(Fraction(fraction_digits(ty)), Letters::Upper));
            } else if next.is_alphanumeric() {
                return None;
            } else {
                elements.push(element(Literal(next), Letters::Upper));
                rest = &rest[next.len_utf8()..];
            }
        }
        Some(MomentFormat { elements, is_template: true })
    }
}

/// Takes the `SP`, `TH` or both that may follow a number.
fn with_suffix(field: Field, rest: &mut &str) -> Field {
    let Number(unit, width) = field else { return field };
    let mut has = |suffix: &str| take(rest, suffix).is_some();
    if has("SPTH") || has("THSP") {
        Words { unit, is_ordinal: true }
    } else if has("SP") {
        Words { unit, is_ordinal: false }
    } else if has("TH") {
        Ordinal(unit, width)
    } else {
        field
    }
}

impl Letters {
    /// A name is written in the case of its element's first two letters.
    fn of(element: &str) -> Letters {
        let mut letters = element.chars().filter(char::is_ascii_alphabetic);
        match (letters.next(), letters.next()) {
            (Some('a'..='z'), _) => Letters::Lower,
            (_, Some('a'..='z')) => Letters::Capitalized,
            _ => Letters::Upper,
        }
    }
}
