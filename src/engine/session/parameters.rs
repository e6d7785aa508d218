//! Makes parameters of the values that come with a request, for its `?` markers or USING fields.

use amp::{DataType, Value};
use parser::Span;

use crate::engine::outcome::{Cell, TypeKind};
use crate::error::{Code, Error, Result};
use crate::sql::bind::Parameter;
use crate::sql::catalog::Column;
use crate::sql::plan::Scalar;

pub(super) fn for_markers(markers: &[Span], values: &[Cell]) -> Result<Vec<Parameter>> {
    check_count(markers, values.len())?;
    let parameter =
        |(marker, cell): (&Span, &Cell)| for_marker(cell).map_err(|error| error.at(*marker));
    markers.iter().zip(values).map(parameter).collect()
}

pub(super) fn check_count(markers: &[Span], values: usize) -> Result<()> {
    if markers.len() == values {
        return Ok(());
    }
    let message = format!(
        "The number of ? markers in the request is {}, but the number of values is {values}.",
        markers.len()
    );
    let mut error = Error::new(Code::ParameterCount, message);
    if values == 0 {
        error = error.with_hint(
            "A program gives them with Session::execute_with. A script has USING and macros.",
        );
    }
    Err(match markers.get(values) {
        Some(first_without_value) => error.at(*first_without_value),
        None => error,
    })
}

/// For markers that have not been parsed. `None` if a value is refused.
pub(super) fn unnamed(values: &[Cell]) -> Option<Vec<Parameter>> {
    values.iter().map(|cell| for_marker(cell).ok()).collect()
}

fn for_marker(cell: &Cell) -> Result<Parameter> {
    let (value, ty) = value(cell)?;
    Ok(Parameter { name: None, value, ty, variable: None })
}

pub(super) fn for_fields(fields: &[Column], record: &[Cell]) -> Result<Vec<Parameter>> {
    if record.len() != fields.len() {
        let hint =
            format!("The record has {} fields, and USING names {}.", record.len(), fields.len());
        return Err(Error::from(Code::ParcelLength).with_hint(hint));
    }
    let parameter = |(field, cell): (&Column, &Cell)| {
        // A field is in the client's character set. Only the column that takes it may be LATIN.
        let ty = field.ty.with_charset(amp::Charset::Unicode);
        let value = match cell {
            Cell::Null => Value::Null,
            Cell::Text(text) => amp::parse_value(text, ty)?,
            other => amp::parse_value(&other.to_string(), ty)?,
        };
        Ok(Parameter::declared(&field.name, value, ty))
    };
    fields.iter().zip(record).map(parameter).collect()
}

/// With a type, if the cell has one of its own.
fn value(cell: &Cell) -> Result<(Value, Option<DataType>)> {
    let value = match cell {
        Cell::Typed(kind, text) => {
            let ty = literal_type(*kind, text)?;
            return Ok((amp::parse_value(text, ty)?, Some(ty)));
        }
        Cell::Null => Value::Null,
        Cell::Boolean(value) => Value::Bool(*value),
        Cell::Integer(value) => Value::Int((*value).into()),
        // Adding zero turns -0 into 0, so that the two hash alike.
        Cell::Float(value) if value.is_finite() => Value::Float(value + 0.0),
        Cell::Float(value) => {
            return Err(Error::new(Code::BadData, format!("A FLOAT cannot be {value}.")));
        }
        Cell::Text(text) => text.as_str().into(),
        Cell::Bytes(bytes) => Value::Bytes(bytes.clone()),
    };
    Ok((value, None))
}

fn literal_type(kind: TypeKind, text: &str) -> Result<DataType> {
    use amp::IntervalField::{Day, Month, Second, Year};
    let literal = match kind {
        TypeKind::Boolean => return Ok(DataType::Boolean),
        TypeKind::Integer => return Ok(DataType::BigInt),
        TypeKind::Decimal => return decimal_type(text),
        TypeKind::Float => return Ok(DataType::Float),
        TypeKind::Text => return Ok(DataType::TEXT),
        TypeKind::Bytes => return Ok(DataType::Byte((text.len() / 2) as u32)),
        TypeKind::Uuid => return Ok(DataType::Uuid),
        TypeKind::Date => return Ok(DataType::Date),
        TypeKind::Json => return Ok(DataType::JSON),
        TypeKind::Time => Scalar::time_literal(text),
        TypeKind::Timestamp => Scalar::timestamp_literal(text),
        TypeKind::MonthInterval => Scalar::interval_literal(text, Some((Year, Month))),
        TypeKind::TimeInterval => Scalar::interval_literal(text, Some((Day, Second))),
        TypeKind::Period => Scalar::period_literal(text),
    };
    Ok(literal?.ty)
}

/// The DECIMAL that holds the number as it is written, or else a NUMBER if that loses no digit.
fn decimal_type(text: &str) -> Result<DataType> {
    let most = usize::from(DataType::MAX_PRECISION);
    let unsigned = text.trim().trim_start_matches(['-', '+']);
    let mantissa = unsigned.split(['e', 'E']).next().unwrap_or_default();
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let precision = whole.trim_start_matches('0').len() + fraction.len();
    if precision <= most && mantissa == unsigned {
        return Ok(DataType::decimal(precision.max(1) as u8, fraction.len() as u8));
    }
    if format!("{whole}{fraction}").trim_matches('0').len() > most {
        let message = format!("A number has at most {most} significant digits.");
        return Err(Error::new(Code::NumericOverflow, message).with_hint("Round it first."));
    }
    Ok(DataType::Number)
}
