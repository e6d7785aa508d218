//! A result in FastLoad's format, as a little-endian client writes it.
//!
//! A record is a 2-byte length, the fields, and a line feed. Text is UTF-8, and CHAR(n) takes n
//! bytes.

use std::io::{self, Write};

use amp::temporal::CivilDate;
use amp::{DataType, TextKind, Value};

use crate::engine::outcome::Response;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    /// NULL is zero, blanks or empty.
    Unmarked,
    /// A record also starts with a bit for each field, highest first, which is set for NULL.
    Marked,
}

pub fn write(out: &mut dyn Write, response: &Response, nulls: Nulls, limit: u64) -> io::Result<()> {
    let indicator_bytes =
        if nulls == Nulls::Marked { response.columns.len().div_ceil(8) } else { 0 };
    let mut record = Vec::new();
    for row in response.first_rows(limit) {
        record.clear();
        record.resize(indicator_bytes, 0);
        for (position, (value, column)) in row.enumerate() {
            if nulls == Nulls::Marked && value.is_null() {
                record[position / 8] |= 0x80 >> (position % 8);
            }
            add_field(&mut record, &value, column.ty)?;
        }
        add_with_length(out, &record)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

fn add_field(record: &mut Vec<u8>, value: &Value, ty: DataType) -> io::Result<()> {
    let text = || if value.is_null() { String::new() } else { value.to_text(ty) };
    match (ty, ty.fixed_bytes().map(|bytes| bytes as usize)) {
        (DataType::Float, _) => record.write_all(&value.as_float().unwrap_or(0.0).to_le_bytes()),
        (DataType::Date, _) => {
            let number =
                value.as_int().map_or(0, |days| CivilDate::from_days(days as i64).to_integer());
            record.write_all(&(number as i32).to_le_bytes())
        }
        (_, Some(bytes)) if ty.is_integer() || matches!(ty, DataType::Decimal { .. }) => {
            record.write_all(&value.as_int().unwrap_or(0).to_le_bytes()[..bytes])
        }
        (DataType::ExactNumber { precision: Some(_), .. }, _) => {
            let decimal = amp::cast_value(value, ty, ty.fixed_point(), &Default::default());
            add_field(record, &decimal.map_err(io::Error::other)?, ty.fixed_point())
        }
        (_, Some(bytes)) if ty.is_bytes() => {
            add_padded(record, value.as_bytes().unwrap_or_default(), bytes, 0)
        }
        (_, None) if ty.is_bytes() => add_with_length(record, value.as_bytes().unwrap_or_default()),
        (DataType::Text(kind), _) if kind.kind == TextKind::Char => {
            add_padded(record, text().trim_end_matches(' ').as_bytes(), kind.length as usize, b' ')
        }
        (DataType::Text(_) | DataType::Json { .. }, _) => {
            add_with_length(record, text().as_bytes())
        }
        (DataType::Time { .. } | DataType::Timestamp { .. }, _) => {
            add_padded(record, text().as_bytes(), ty.format_width() as usize, b' ')
        }
        _ => Err(io::Error::other(format!(
            "the DATA format has no form for {ty}; cast it to VARCHAR"
        ))),
    }
}

fn add_padded(record: &mut Vec<u8>, field: &[u8], bytes: usize, pad: u8) -> io::Result<()> {
    let too_long = || {
        io::Error::other(format!(
            "a value takes more than its field's {bytes} bytes; cast it to VARCHAR"
        ))
    };
    let room = bytes.checked_sub(field.len()).ok_or_else(too_long)?;
    record.extend(field.iter().copied().chain(std::iter::repeat_n(pad, room)));
    Ok(())
}

fn add_with_length(out: &mut (impl Write + ?Sized), bytes: &[u8]) -> io::Result<()> {
    let length = u16::try_from(bytes.len())
        .map_err(|_| io::Error::other("a row takes more than 65,535 bytes"))?;
    out.write_all(&length.to_le_bytes())?;
    out.write_all(bytes)
}
