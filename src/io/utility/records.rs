//! Cuts a utility's data file into records, and each record into its fields' values.

use amp::temporal::CivilDate;
use amp::{DataType, TextKind, Value};
use encoding_rs::Encoding;

use super::errors::Fault;
use crate::error::{Code, Error, Result};
use crate::io::{Records, bad_data};
use crate::sql::catalog::Column;

/// Stands for a delimiter that is longer than one byte.
const UNIT_SEPARATOR: &str = "\u{1f}";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum RecordFormat {
    /// A 2-byte length, the fields and a line feed.
    #[default]
    FastLoad,
    /// The same without the line feed.
    Binary,
    /// Fixed fields and a line end.
    Text,
    /// The fields alone.
    Unformatted,
    Vartext {
        delimiter: String,
        quote: Option<u8>,
    },
}

pub struct Record {
    /// From 1, in its file.
    pub number: u64,
    pub bytes: Vec<u8>,
    pub values: Result<Vec<Value>, Fault>,
}

pub struct Reader<'a> {
    pub path: &'a str,
    pub format: &'a RecordFormat,
    pub encoding: &'static Encoding,
    /// Each record starts with a bit for each field, which is set for NULL.
    pub has_indicators: bool,
    /// Each with its first byte, from 1, unless it follows the field before.
    pub fields: &'a [(Column, Option<usize>)],
}

impl Reader<'_> {
    /// All but the first `skip`. A VARTEXT file is already UTF-8.
    pub fn read(&self, file: &[u8], skip: u64) -> Result<Vec<Record>> {
        if let RecordFormat::Vartext { delimiter, quote } = self.format {
            return self.delimited(&String::from_utf8_lossy(file), (delimiter, *quote), skip);
        }
        let is_text = *self.format == RecordFormat::Text;
        let mut rest = file.strip_prefix(b"\xEF\xBB\xBF").filter(|_| is_text).unwrap_or(file);
        let (mut records, mut number) = (Vec::new(), 0);
        while !rest.is_empty() {
            number += 1;
            let bytes = self.next_record(&mut rest).ok_or_else(|| {
                bad_data(format!("Record {number} of {} is not in the stated format.", self.path))
                    .with_hint("Delimited text needs VARTEXT, and fixed-width text needs TEXT.")
            })?;
            if number > skip && !(is_text && bytes.is_empty()) {
                records.push(Record { number, bytes: bytes.to_vec(), values: self.values(bytes) });
            }
        }
        Ok(records)
    }

    fn delimited(
        &self,
        text: &str,
        (delimiter, quote): (&str, Option<u8>),
        skip: u64,
    ) -> Result<Vec<Record>> {
        let is_varying = |ty: DataType| ty.text().is_some_and(|text| text.kind != TextKind::Char);
        if let Some((field, _)) = self.fields.iter().find(|(field, _)| !is_varying(field.ty)) {
            return Err(Error::syntax(format!("VARTEXT needs {} to be VARCHAR", field.name)));
        }
        let (text, separator) = match delimiter.as_bytes() {
            [byte] => (text.to_owned(), *byte),
            _ if delimiter.is_empty() || quote.is_some() || text.contains(UNIT_SEPARATOR) => {
                return Err(Error::unsupported(format!(
                    "The delimiter '{delimiter}' in this file"
                )));
            }
            _ => (text.replace(delimiter, UNIT_SEPARATOR), UNIT_SEPARATOR.as_bytes()[0]),
        };
        let record = |read: Result<(u64, Vec<Option<String>>)>| {
            let (number, cells) = read?;
            let written: Vec<&str> =
                cells.iter().map(|cell| cell.as_deref().unwrap_or("")).collect();
            let bytes = written.join(delimiter).into_bytes();
            Ok(Record { number, bytes, values: self.delimited_values(&cells) })
        };
        Records::new(self.path, text, separator, quote, skip).map(record).collect()
    }

    fn delimited_values(&self, cells: &[Option<String>]) -> Result<Vec<Value>, Fault> {
        let wanted = self.fields.len();
        if cells.len() < wanted || cells[wanted..].iter().any(Option::is_some) {
            let message = format!("The record has {} fields, not {wanted}.", cells.len());
            return Err(Error::new(Code::ParcelLength, message).into());
        }
        let value = |((field, _), cell): (&(Column, _), &Option<String>)| {
            let longest = field.ty.text().filter(|text| text.kind != TextKind::Unbounded);
            match (cell, longest) {
                (Some(text), Some(kind)) if text.chars().count() > kind.length as usize => {
                    let message = format!("The value is longer than its field, a {}.", field.ty);
                    Err(Fault::of(field, Error::new(Code::ParcelLength, message)))
                }
                _ => Ok(cell.as_deref().into()),
            }
        };
        self.fields.iter().zip(cells).map(value).collect()
    }

    fn next_record<'f>(&self, rest: &mut &'f [u8]) -> Option<&'f [u8]> {
        match self.format {
            RecordFormat::Text => {
                let end = rest.iter().position(|byte| *byte == b'\n');
                let line = rest.split_off(..end.map_or(rest.len(), |end| end + 1))?;
                let line = line.strip_suffix(b"\n").unwrap_or(line);
                Some(line.strip_suffix(b"\r").unwrap_or(line))
            }
            RecordFormat::Unformatted => {
                let (_, length) = self.cut(rest)?;
                rest.split_off(..length.max(1))
            }
            format => {
                let record = with_length(rest)?;
                let is_ended = *format == RecordFormat::Binary
                    || matches!(rest.split_off_first(), Some(b'\n' | b'\r'));
                is_ended.then_some(record)
            }
        }
    }

    /// Each field's bytes, and how many the record takes.
    fn cut<'f>(&self, record: &'f [u8]) -> Option<(Vec<&'f [u8]>, usize)> {
        let indicators = if self.has_indicators { self.fields.len().div_ceil(8) } else { 0 };
        let body = record.get(indicators..)?;
        let (mut rest, mut pieces, mut end) = (body, Vec::new(), 0);
        for (position, (field, start)) in self.fields.iter().enumerate() {
            if let Some(start) = start {
                rest = body.get(start.checked_sub(1)?..)?;
            }
            // Editors drop the blanks at the end of a line.
            let may_be_short = *self.format == RecordFormat::Text
                && position + 1 == self.fields.len()
                && field.ty.text().is_some();
            pieces.push(match width(field.ty) {
                Some(bytes) if may_be_short => rest.split_off(..bytes.min(rest.len()))?,
                Some(bytes) => rest.split_off(..bytes)?,
                None => with_length(&mut rest)?,
            });
            end = end.max(record.len() - rest.len());
        }
        Some((pieces, end))
    }

    fn values(&self, record: &[u8]) -> Result<Vec<Value>, Fault> {
        let is_placed = self.fields.iter().any(|(_, start)| start.is_some());
        let cut = self.cut(record);
        let (pieces, _) = cut
            .filter(|(_, end)| is_placed || record[*end..].iter().all(|byte| *byte == b' '))
            .ok_or_else(|| {
                let message =
                    format!("The layout does not fit a record of {} bytes.", record.len());
                Error::new(Code::ParcelLength, message)
            })?;
        let value = |(at, (piece, (field, _))): (usize, (&[u8], &(Column, _)))| {
            if self.has_indicators && record[at / 8] & (0x80 >> (at % 8)) != 0 {
                return Ok(Value::Null);
            }
            self.value(piece, field.ty).map_err(|error| Fault::of(field, error))
        };
        pieces.into_iter().zip(self.fields).enumerate().map(value).collect()
    }

    fn value(&self, bytes: &[u8], ty: DataType) -> Result<Value> {
        Ok(match ty {
            DataType::Float => {
                let number = f64::from_bits(signed(bytes) as u64);
                Value::Float(
                    Some(number + 0.0).filter(|n| n.is_finite()).ok_or(Code::NumericOverflow)?,
                )
            }
            DataType::Date if signed(bytes) == 0 => Value::Null,
            DataType::Date => {
                let number = signed(bytes) as i64;
                CivilDate::from_integer(number).ok_or(Code::InvalidDate)?;
                amp::cast_value(
                    &Value::Int(number.into()),
                    DataType::Integer,
                    ty,
                    &Default::default(),
                )?
            }
            // Its bytes hold more digits than its precision allows.
            DataType::Decimal { .. } => {
                let unscaled = signed(bytes);
                let fits = ty.range().is_some_and(|(min, max)| (min..=max).contains(&unscaled));
                Value::Int(fits.then_some(unscaled).ok_or(Code::NumericOverflow)?)
            }
            _ if ty.is_integer() => Value::Int(signed(bytes)),
            _ if ty.is_bytes() => Value::Bytes(bytes.to_vec()),
            _ => {
                let text = self.encoding.decode_without_bom_handling_and_without_replacement(bytes);
                amp::parse_value(&text.ok_or(Code::Untranslatable)?, ty)?
            }
        })
    }
}

/// `None` for a field that starts with its length.
fn width(ty: DataType) -> Option<usize> {
    match ty {
        DataType::Text(text) => (text.kind == TextKind::Char).then_some(text.length as usize),
        DataType::Time { .. } | DataType::Timestamp { .. } => Some(ty.format_width() as usize),
        _ => ty.fixed_bytes().map(|bytes| bytes as usize),
    }
}

fn with_length<'f>(rest: &mut &'f [u8]) -> Option<&'f [u8]> {
    let length = u16::from_le_bytes(rest.split_off(..2)?.try_into().ok()?);
    rest.split_off(..usize::from(length))
}

/// Little-endian, in two's complement.
fn signed(bytes: &[u8]) -> i128 {
    let sign = if bytes.last().is_some_and(|byte| *byte >= 0x80) { -1 } else { 0 };
    bytes.iter().rev().fold(sign, |number, byte| number << 8 | i128::from(*byte))
}
