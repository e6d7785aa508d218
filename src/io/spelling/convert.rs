//! Reads one column's fields as its type. Usual values take a short way, with no allocation.
//!
//! Nothing is cut to fit, as a cast would cut it: not a text's end, a number's fraction nor a
//! date's time.

use amp::arrow::NullBuffer;
use amp::{Column, DataType, Format, TextKind, TextType, Value, parse_value};
use arrow_array::builder::{NullBufferBuilder, StringViewBuilder};

use super::date::{Clock, Moment, ORDERS, iso_date};
use super::number::{Marks, Numeral, simple_number};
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
    let format = column.format.as_ref().and_then(|phrase| Format::new(phrase, column.ty).ok());
    let mut reader = Reader { column, spelling, format, faults };
    let mark = spelling.marks.decimal_mark();
    match (column.ty, column.ty.scale().zip(column.ty.range())) {
        (DataType::Text(ty), _) => reader.texts(fields, ty),
        (DataType::Date, _) => {
            let (days, nulls) =
                reader.values(fields, |text| iso_date(text).map(|days| days as i32), exact);
            Column::from_i32s(days, nulls)
        }
        (DataType::Float, _) => {
            let simple = |text: &str| {
                text.parse().ok().filter(|x: &f64| mark == Some(b'.') && x.is_finite())
            };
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
                Column::from_i64s(values, nulls)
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

fn exact<T: TryFrom<i128>>(value: &Value) -> Option<T> {
    value.as_int()?.try_into().ok()
}

struct Reader<'a> {
    column: &'a catalog::Column,
    spelling: Spelling,
    format: Option<Format>,
    faults: &'a mut Faults,
}

impl Reader<'_> {
    fn texts<'a>(
        &mut self,
        fields: impl ExactSizeIterator<Item = Option<Written<'a>>>,
        ty: TextType,
    ) -> Column {
        let mut texts = StringViewBuilder::with_capacity(fields.len());
        for (row, field) in fields.enumerate() {
            match field.map(|field| field.text) {
                None => texts.append_null(),
                Some(text) if text.len() <= ty.length as usize && text.is_ascii() => {
                    texts.append_value(if ty.kind == TextKind::Char {
                        text.trim_end_matches(' ')
                    } else {
                        text
                    });
                }
                Some(text) => match amp::fit_text(text, ty, amp::Truncation::Refuse) {
                    Ok(text) => texts.append_value(text),
                    Err(error) => {
                        self.fail(row, text, unfit(error.code, self.column.ty));
                        texts.append_null();
                    }
                },
            }
        }
        Column::Text(texts.finish())
    }

    #[inline]
    fn values<'a, T: Default>(
        &mut self,
        fields: impl ExactSizeIterator<Item = Option<Written<'a>>>,
        simple: impl Fn(&str) -> Option<T>,
        held: impl Fn(&Value) -> Option<T>,
    ) -> (Vec<T>, Option<NullBuffer>) {
        let mut values = Vec::with_capacity(fields.len());
        let mut nulls = NullBufferBuilder::new(fields.len());
        for (row, field) in fields.enumerate() {
            let value = field.and_then(|field| {
                simple(field.text).or_else(|| held(&self.unusual(row, field.typed()?)?))
            });
            nulls.append(value.is_some());
            values.push(value.unwrap_or_default());
        }
        (values, nulls.finish())
    }

    #[inline(never)]
    fn unusual(&mut self, row: usize, text: &str) -> Option<Value> {
        let ty = self.column.ty;
        let formatted = || self.format.as_ref()?.read(text).ok();
        let value = match ty {
            // The column's FORMAT gives the order of a date's fields, unless the user has.
            DataType::Date | DataType::Timestamp { .. } => {
                match (!self.spelling.short_years).then(formatted) {
                    Some(Some(value)) => Ok(value),
                    _ => self.moment(text),
                }
            }
            DataType::Time { .. } => {
                cast(&Clock::read(text).map_or(text.into(), |time| time.to_string()), ty)
            }
            // A FORMAT's currency sign is read, but its marks must not settle what 1,234 means.
            _ if ty.is_numeric() => {
                self.number(text).or_else(|fault| match super::is_value(text) {
                    true => Err(fault),
                    false => formatted().ok_or(fault),
                })
            }
            _ => cast(text, ty),
        };
        value.map_err(|fault| self.fail(row, text, fault)).ok()
    }

    fn number(&self, text: &str) -> Reading {
        let ty = self.column.ty;
        let numeral = match self.spelling.marks {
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
        match numeral {
            Some(numeral) if numeral.is_whole() || !ty.is_integer() => cast(&numeral.plain(), ty),
            _ => Err(unfit(Code::BadCharacterInColumn, ty)),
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
        match day_first.or(month_first) {
            None => cast(text, ty),
            Some(moment) if moment.has_short_year && !self.spelling.short_years => Err(ambiguous(
                "Its year has only two digits.",
                "Add DATES DMY, DATES MDY or DATES YMD, which read such years as 1969 to 2068.",
            )),
            Some(Moment { clock: Some(clock), .. })
                if ty == DataType::Date && !clock.is_midnight() =>
            {
                Err(Error::new(Code::InvalidDateForColumn, "A DATE cannot hold the time of day.")
                    .into())
            }
            Some(moment) => cast(&moment.to_string(), ty),
        }
    }

    fn fail(&mut self, row: usize, text: &str, fault: Fault) {
        self.faults.entry(row).or_insert_with(|| fault.of_value(self.column, Some(text)));
    }
}

fn cast(text: &str, ty: DataType) -> Reading {
    parse_value(text, ty).map_err(|error| unfit(error.code, ty))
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
