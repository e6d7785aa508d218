//! Reads one column's fields as its type. Usual values take a short way, with no allocation.
//!
//! Nothing is cut to fit, as a cast would cut it: not a text's end, a number's decimals, a
//! second's fraction nor a date's time.

use amp::arrow::NullBuffer;
use amp::key::trim_blanks;
use amp::{Column, DataType, Format, TextKind, TextType, Value, parse_value};
use arrow_array::builder::BooleanBufferBuilder;

use super::date::{Clock, Moment, ORDERS, iso_date};
use super::number::{Marks, Numeral, significant_digits, simple_float, simple_number};
use super::{Spelling, Written};
use crate::error::{Code, Error};
use crate::io::part::{Fault, Faults};
use crate::sql::catalog;

type Reading<T = Value> = Result<T, Fault>;

/// A field that cannot be read gives a NULL, and a fault for its row.
pub fn read_column<'a>(
    fields: impl ExactSizeIterator<Item = Option<Written<'a>>>,
    column: &catalog::Column,
    spelling: Spelling,
    faults: &mut Faults,
) -> Column {
    let format = |ty| Format::new(column.format.as_ref()?, ty).ok();
    let finest_format = match column.ty {
        DataType::Timestamp { zoned, .. } => format(DataType::Timestamp { precision: 6, zoned }),
        _ => None,
    };
    let mut reader = Reader { column, spelling, format: format(column.ty), finest_format, faults };
    let mark = spelling.marks.decimal_mark();
    match (column.ty, column.ty.scale().zip(column.ty.range())) {
        (DataType::Text(ty), _) => reader.texts(fields, ty),
        (DataType::Date, _) => {
            let (days, nulls) =
                reader.values(fields, |text| iso_date(text).map(|days| days as i32), exact);
            Column::from_i32s(days, nulls)
        }
        (DataType::Float, _) => {
            let simple = |text: &str| simple_float(text).filter(|_| mark == Some(b'.'));
            let (floats, nulls) = reader.values(fields, simple, Value::as_float);
            Column::from_f64s(floats, nulls)
        }
        (_, Some((scale, (min, max)))) => {
            let simple = |text: &str| {
                simple_number(text, mark, scale)
                    .filter(|&value| (min..=max).contains(&value.into()))
            };
            if i32::try_from(max).is_ok() {
                let (values, nulls) =
                    reader.values(fields, |text| Some(simple(text)? as i32), exact);
                Column::from_i32s(values, nulls)
            } else if i64::try_from(max).is_ok() {
                let (values, nulls) = reader.values(fields, simple, exact);
                Column::from_i64s(values, nulls).narrowed()
            } else {
                let (values, nulls) =
                    reader.values(fields, |text| Some(simple(text)?.into()), exact);
                Column::from_i128s(values, nulls)
            }
        }
        (ty, None) => {
            let no_bytes = |text: &str| {
                (text.is_empty() && ty.is_bytes()).then(|| parse_value(text, ty).ok())?
            };
            Column::from_values(&reader.values(fields, no_bytes, |value| Some(value.clone())).0)
        }
    }
}

/// Whether [`read_column`] would plainly give each of these texts as it is.
pub fn is_as_stored(column: &Column, ty: TextType) -> bool {
    let texts = match column {
        Column::Text(texts) => texts,
        Column::Dict(dict) => dict.values(),
        _ => return false,
    };
    texts
        .iter()
        .flatten()
        .all(|text| plainly_fitted(text, ty).is_some_and(|kept| kept.len() == text.len()))
}

/// The text as the type stores it, if it is short and ASCII.
#[inline]
fn plainly_fitted(text: &str, ty: TextType) -> Option<&str> {
    let fits = text.len() <= ty.length as usize && text.is_ascii();
    fits.then(|| if ty.kind == TextKind::Char { trim_blanks(text) } else { text })
}

fn exact<T: TryFrom<i128>>(value: &Value) -> Option<T> {
    value.as_int()?.try_into().ok()
}

struct Reader<'a> {
    column: &'a catalog::Column,
    spelling: Spelling,
    format: Option<Format>,
    /// The same, for a timestamp that keeps every digit of its seconds.
    finest_format: Option<Format>,
    faults: &'a mut Faults,
}

impl Reader<'_> {
    fn texts<'a>(
        &mut self,
        fields: impl ExactSizeIterator<Item = Option<Written<'a>>>,
        ty: TextType,
    ) -> Column {
        let fitted = |(row, field): (usize, Option<Written<'a>>)| {
            let text = field?.text;
            plainly_fitted(text, ty).or_else(|| self.unusual_text(row, text, ty))
        };
        Column::encoded(&fields.enumerate().map(fitted).collect::<Vec<_>>())
    }

    #[inline(never)]
    fn unusual_text<'a>(&mut self, row: usize, text: &'a str, ty: TextType) -> Option<&'a str> {
        let fitted = amp::fit_text(text, ty, amp::Truncation::Refuse);
        fitted.map_err(|error| self.fail(row, text, unfit(error.code, self.column.ty))).ok()
    }

    #[inline]
    fn values<'a, T: Default>(
        &mut self,
        fields: impl ExactSizeIterator<Item = Option<Written<'a>>>,
        simple: impl Fn(&str) -> Option<T>,
        held: impl Fn(&Value) -> Option<T>,
    ) -> (Vec<T>, Option<NullBuffer>) {
        let mut null_rows = Vec::new();
        let read = |(row, field): (usize, Option<Written>)| {
            let value = field.and_then(|field| {
                simple(field.text)
                    .or_else(|| held(&self.unusual(row, field.typed()?, field.quoted)?))
            });
            value.unwrap_or_else(|| {
                null_rows.push(row);
                T::default()
            })
        };
        let values: Vec<T> = fields.enumerate().map(read).collect();
        let nulls = (!null_rows.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(values.len());
            valid.append_n(values.len(), true);
            null_rows.iter().for_each(|&row| valid.set_bit(row, false));
            NullBuffer::new(valid.finish())
        });
        (values, nulls)
    }

    #[inline(never)]
    fn unusual(&mut self, row: usize, text: &str, quoted: bool) -> Option<Value> {
        let ty = self.column.ty;
        let formatted = || self.format.as_ref()?.read(text).ok();
        let value = match ty {
            // The column's FORMAT gives the order of a date's fields, unless the user has.
            DataType::Date | DataType::Timestamp { .. } => {
                match (!self.spelling.short_years).then(formatted) {
                    Some(Some(value)) => {
                        let finest =
                            self.finest_format.as_ref().and_then(|all| all.read(text).ok());
                        self.unless_rounded(finest.is_some_and(|finest| finest != value), value)
                    }
                    _ => self.moment(text),
                }
            }
            DataType::Time { .. } => {
                cast(&Clock::read(text).map_or(text.into(), |time| time.to_string()), ty)
            }
            // A FORMAT's currency sign is read, but its marks must not settle what 1,234 means.
            _ if ty.is_numeric() => {
                self.number(text, quoted).or_else(|fault| match super::is_value(text) {
                    true => Err(fault),
                    false => self.with_all_digits(text, formatted().ok_or(fault)?),
                })
            }
            _ => cast(text, ty),
        };
        let value = value.and_then(|value| self.unless_rounded(drops_seconds(text, ty), value));
        value.map_err(|fault| self.fail(row, text, fault)).ok()
    }

    /// Rounding always leaves a number with fewer significant digits.
    fn with_all_digits(&self, text: &str, value: Value) -> Reading {
        let kept = significant_digits(&value.to_text(self.column.ty));
        self.unless_rounded(kept.len() < significant_digits(text).len(), value)
    }

    fn unless_rounded(&self, is_rounded: bool, value: Value) -> Reading {
        if !is_rounded || self.spelling.rounds {
            return Ok(value);
        }
        Err(too_many_digits(self.column.ty))
    }

    fn number(&self, text: &str, quoted: bool) -> Reading {
        let ty = self.column.ty;
        let numeral = match self.spelling.marks {
            _ if self.spelling.quotes_mark_text && !quoted => Numeral::read(text, Marks::Plain),
            Marks::Unsettled => {
                match (Numeral::read(text, Marks::Point), Numeral::read(text, Marks::Comma)) {
                    (Some(_), Some(_)) if text.contains(['.', ',']) => {
                        return Err(ambiguous(
                            "Its mark may be the decimal mark, or may part the thousands.",
                            "Name the decimal mark: add DECIMAL '.' or DECIMAL ','.",
                        ));
                    }
                    (by_point, by_comma) => by_point.or(by_comma),
                }
            }
            marks => Numeral::read(text, marks),
        };
        let numeral = numeral.ok_or_else(|| unfit(Code::BadCharacterInColumn, ty))?;
        let plain = numeral.plain();
        match ty {
            DataType::Float => self.unless_rounded(!numeral.fits_float(), cast(&plain, ty)?),
            _ if numeral.is_whole() && !ty.is_number() => cast(&plain, ty),
            // A cast to an integer would drop the fraction.
            _ if ty.is_integer() => {
                let whole = DataType::decimal(DataType::MAX_PRECISION, 0);
                let rounded = self.unless_rounded(true, cast(&plain, whole)?)?;
                cast(&rounded.to_text(whole), ty)
            }
            _ => self.with_all_digits(&plain, cast(&plain, ty)?),
        }
    }

    fn moment(&self, text: &str) -> Reading {
        let ty = self.column.ty;
        let [day_first, month_first] =
            ORDERS.map(|order| Moment::read(text, self.spelling.dates.unwrap_or(order)));
        if day_first.is_some() && month_first.is_some() && day_first != month_first {
            return Err(ambiguous(
                "The day or the month may come first.",
                "Add DATES DMY or DATES MDY.",
            ));
        }
        let time_of_day =
            || Error::new(Code::InvalidDateForColumn, "A DATE cannot hold the time of day.").into();
        match day_first.or(month_first) {
            None => {
                let value = cast(text, ty)?;
                match text.split_once([' ', 'T']).and_then(|(_, clock)| Clock::read(clock)) {
                    Some(clock) if ty == DataType::Date && !clock.is_midnight() => {
                        Err(time_of_day())
                    }
                    _ => Ok(value),
                }
            }
            Some(moment) if moment.has_short_year && !self.spelling.short_years => Err(ambiguous(
                "Its year has only two digits.",
                "Add DATES DMY, DATES MDY or DATES YMD, which read such years as 1969 to 2068.",
            )),
            Some(Moment { clock: Some(clock), .. })
                if ty == DataType::Date && !clock.is_midnight() =>
            {
                Err(time_of_day())
            }
            Some(moment) => cast(&moment.to_string(), ty),
        }
    }

    fn fail(&mut self, row: usize, text: &str, mut fault: Fault) {
        if text == "?" {
            fault.error = fault.error.with_hint("If ? stands for NULL, add NULL '?'.");
        }
        self.faults.entry(row).or_insert_with(|| fault.of_value(self.column, Some(text)));
    }
}

fn cast(text: &str, ty: DataType) -> Reading {
    parse_value(text, ty).map_err(|error| unfit(error.code, ty))
}

/// Whether the text has more decimals in its seconds than the type keeps.
fn drops_seconds(text: &str, ty: DataType) -> bool {
    let (kept, clock) = match ty {
        // The date may have points too.
        DataType::Time { precision, .. } | DataType::Timestamp { precision, .. } => {
            (precision, text.split_once(':').map_or("", |(_, clock)| clock))
        }
        DataType::Interval(interval) => (interval.fraction, text),
        DataType::Period(period) => {
            return text.split(',').any(|bound| drops_seconds(bound, period.element()));
        }
        _ => return false,
    };
    let fraction = clock.split_once('.').map_or("", |(_, fraction)| fraction);
    fraction.bytes().take_while(u8::is_ascii_digit).skip(kept.into()).any(|digit| digit != b'0')
}

pub fn too_many_digits(ty: DataType) -> Fault {
    Error::new(Code::BadCharacterInColumn, format!("It has digits that {ty} does not keep."))
        .with_hint("To load it without them, add ROUND.")
        .into()
}

fn unfit(code: Code, ty: DataType) -> Fault {
    match code {
        Code::RightTruncation => Error::new(code, format!("It is too long for {ty}.")),
        Code::NumericOverflow => Error::new(code, format!("It is too large for {ty}.")),
        Code::Untranslatable => Error::new(code, "It has a character that LATIN lacks.")
            .with_hint("Define the column with CHARACTER SET UNICODE."),
        _ => Error::new(code, format!("It cannot be read as {ty}.")),
    }
    .into()
}

fn ambiguous(why: &str, hint: &str) -> Fault {
    let error = Error::new(Code::BadData, format!("The value is ambiguous. {why}")).with_hint(hint);
    Fault { is_ambiguous: true, ..error.into() }
}
