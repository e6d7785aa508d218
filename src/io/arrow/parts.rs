//! Makes a load's rows of Arrow's arrays. A value that its column's type does not plainly hold is
//! read as its text would be.

use amp::{Batch, CastOptions, Column, DataType, NO_ROW, Value};
use arrow_array::ArrayRef;
use arrow_schema::{DataType as Arrow, Field};

use super::arrays;
use crate::error::{Code, Error, Result};
use crate::io::csv::CsvWriter;
use crate::io::options::Options;
use crate::io::part::{Fault, Faults, Part, Wanted};
use crate::io::spelling::{Marks, Spelling, Written, is_as_stored, read_column, too_many_digits};
use crate::sql::catalog;

pub struct Converter<'a> {
    options: &'a Options,
    /// For each field, the type that holds its values, or `None` if it is ignored.
    pub types: Vec<Option<DataType>>,
}

impl<'a> Converter<'a> {
    /// Each field comes with whether it holds UUIDs. `path` and `format` are for messages.
    pub fn new<'f>(
        path: &str,
        format: &str,
        options: &'a Options,
        fields: impl Iterator<Item = (&'f Field, bool)>,
    ) -> Result<Self> {
        let ty = |(field, is_uuid): (&Field, _)| match arrays::sql_type(field.data_type(), is_uuid)
        {
            _ if options.ignores(field.name()) => Ok(None),
            // Its numbers mean something else, as a pandas period's do.
            Some(ty) if ty.is_numeric() && field.extension_type_name().is_some() => {
                Err(unsupported(path, format, field))
            }
            None => Err(unsupported(path, format, field)),
            ty => Ok(ty),
        };
        Ok(Self { options, types: fields.map(ty).collect::<Result<_>>()? })
    }

    /// There is an array for each wanted field. One of times may come with the same times in
    /// nanoseconds.
    pub fn part(
        &self,
        arrays: &[(&ArrayRef, Option<&ArrayRef>)],
        wanted: &[Wanted],
        lines: Vec<u64>,
    ) -> Part {
        let mut faults = Faults::new();
        let types: Vec<DataType> =
            wanted.iter().filter_map(|target| self.types[target.field]).collect();
        let (mut stored, mut converted) = (Vec::new(), Vec::new());
        for ((&(array, nanos), target), &ty) in arrays.iter().zip(wanted).zip(&types) {
            let column = arrays::column(array, ty, target.column.ty);
            let column = in_range(column.narrowed(), ty, &target.column, &mut faults);
            if !self.options.rounds {
                for row in arrays::rows_with_nanoseconds(array, nanos.unwrap_or(array)) {
                    let value = column.value(row).to_text(ty);
                    let fault =
                        || too_many_digits(target.column.ty).of_value(&target.column, Some(&value));
                    faults.entry(row).or_insert_with(fault);
                }
            }
            converted.push(self.convert(&column, ty, &target.column, &mut faults));
            stored.push(column);
        }
        let (stored, batch) = (Batch::new(stored, lines.len()), Batch::new(converted, lines.len()));
        let part = Part { batch, lines, bad_rows: Vec::new(), remarks: Default::default() };
        part.set_apart(faults, |_, row| CsvWriter::default().record(&stored, row, &types))
    }

    fn convert(
        &self,
        column: &Column,
        from: DataType,
        to: &catalog::Column,
        faults: &mut Faults,
    ) -> Column {
        if from.is_text() && to.ty.text().is_some_and(|ty| is_as_stored(column, ty)) {
            return column.clone();
        }
        let is_plain = (from == to.ty && !from.is_bytes()) || keeps_all_digits(from, to.ty);
        if is_plain && let Ok(cast) = amp::cast_column(column, from, to.ty, &CastOptions::default())
        {
            return cast;
        }
        let text = |value: Value| (!value.is_null()).then(|| value.to_text(from));
        let texts = if from.is_text() {
            column.clone()
        } else {
            Column::from_texts(column.values().map(text))
        };
        let fields = (0..texts.len()).map(|row| {
            (!texts.is_null(row)).then(|| Written { text: texts.text(row), quoted: true })
        });
        let given = self.options.spelling();
        let marks = if from.is_text() { given.marks } else { Marks::Plain };
        read_column(fields, to, Spelling { marks, ..given }, faults)
    }
}

/// Whether a cast gives each number or timestamp as it is, or else fails.
fn keeps_all_digits(from: DataType, to: DataType) -> bool {
    if let (DataType::Timestamp { precision, zoned }, DataType::Timestamp { precision: kept, .. }) =
        (from, to)
    {
        return kept >= precision && zoned == to.is_zoned();
    }
    let Some((precision, scale)) = from.digits() else { return false };
    match to {
        DataType::Float => u32::from(precision) <= f64::DIGITS,
        DataType::Number => true,
        _ => to.fixed_point().scale().is_some_and(|kept| kept >= scale),
    }
}

/// With a NULL and a fault in place of each value that is out of its type's range.
fn in_range(column: Column, ty: DataType, to: &catalog::Column, faults: &mut Faults) -> Column {
    let outside = arrays::rows_out_of_range(&column, ty);
    if outside.is_empty() {
        return column;
    }
    let mut rows: Vec<u32> = (0..column.len() as u32).collect();
    for row in outside {
        let value = column
            .value(row)
            .as_float()
            .map_or_else(|| column.int(row).to_string(), |float| float.to_string());
        let error = Error::new(Code::NumericOverflow, format!("It is out of the range of {ty}."));
        faults.entry(row).or_insert_with(|| Fault::from(error).of_value(to, Some(&value)));
        rows[row] = NO_ROW;
    }
    column.take_or_null(&rows)
}

fn unsupported(path: &str, format: &str, field: &Field) -> Error {
    let kind = match field.data_type() {
        Arrow::List(_) | Arrow::LargeList(_) | Arrow::FixedSizeList(..) => "LIST".to_owned(),
        Arrow::Struct(_) => "STRUCT".to_owned(),
        Arrow::Map(..) => "MAP".to_owned(),
        Arrow::Interval(_) => "INTERVAL".to_owned(),
        other => field.extension_type_name().map_or_else(|| other.to_string(), str::to_owned),
    };
    let name = field.name();
    Error::unsupported(format!("{path}, column {name}: {format}'s type {kind}")).with_hint(format!(
        "To leave the column out, add IGNORE ({}).",
        parser::quote_identifier(name)
    ))
}
