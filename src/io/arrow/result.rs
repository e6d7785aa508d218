//! A result as record batches.

use std::sync::Arc;

use amp::temporal::unpack_zoned;
use amp::{Batch, Column, DataType, TextKind, Value};
use arrow_array::types::{ArrowPrimitiveType, Decimal256Type, DurationMicrosecondType};
use arrow_array::{
    ArrayRef, Decimal128Array, Decimal256Array, RecordBatch, RecordBatchIterator,
    RecordBatchReader, TimestampMicrosecondArray,
};
use arrow_schema::{DataType as Arrow, Field, Schema};

use super::export::{array, exact, texts};
use crate::engine::outcome::Response;

/// A reader pays for each batch, so smaller ones than this are worth a copy to join them.
const FEW_ROWS: usize = 2048;
const JOINED_ROWS: usize = 32_768;
/// Keeps a column's text well under the 2 GB that an array can hold.
const MAX_BYTES: usize = 256 << 20;
const WIDE_DIGITS: usize = 76;

/// How a column is given.
#[derive(Clone, Copy)]
enum Form {
    Of(DataType),
    /// A NUMBER with a floating point, at the scale that all its values fit.
    Decimal {
        scale: usize,
        is_wide: bool,
    },
}

impl Response {
    /// The rows past the first `skipped`, as Arrow. A column of numbers or dates shares the
    /// result's memory where the two hold it alike.
    ///
    /// A TIMESTAMP WITH TIME ZONE is given in UTC, an interval of days or less as a duration, and a
    /// NUMBER as the decimal that holds all its values. What Arrow has no type for is text.
    pub fn record_batches(&self, skipped: usize) -> impl RecordBatchReader + Send + use<> {
        let rest = self.batches_from(skipped);
        let batches = resized(rest.map(|(batch, first)| batch.slice(first, batch.rows - first)));
        let form = |(at, column): (usize, &crate::Column)| match column.ty {
            DataType::Number | DataType::ExactNumber { precision: None, .. } => {
                number_form(batches.iter().map(|batch| &batch.columns[at]), column.ty)
            }
            other => Form::Of(other),
        };
        let forms: Vec<Form> = self.columns.iter().enumerate().map(form).collect();
        let field = |(column, form): (&crate::Column, &Form)| {
            Field::new(column.name(), form.array(&Column::Null(0)).data_type().clone(), true)
        };
        let fields: Vec<Field> = self.columns.iter().zip(&forms).map(field).collect();
        let schema = Arc::new(Schema::new(fields));
        let of_batches = Arc::clone(&schema);
        let record_batch = move |batch: Batch| {
            let arrays = forms.iter().zip(&batch.columns).map(|(form, column)| form.array(column));
            RecordBatch::try_new(Arc::clone(&of_batches), arrays.collect())
        };
        RecordBatchIterator::new(batches.into_iter().map(record_batch), schema)
    }
}

fn resized(batches: impl Iterator<Item = Batch>) -> Vec<Batch> {
    let (mut resized, mut small, mut small_rows) = (Vec::new(), Vec::new(), 0);
    let mut batches = batches.peekable();
    while let Some(batch) = batches.next() {
        let is_small = |batch: &Batch| batch.rows < FEW_ROWS;
        let goes_on = is_small(&batch) && batches.peek().is_some_and(is_small);
        small_rows += batch.rows;
        small.push(batch);
        if goes_on && small_rows < JOINED_ROWS {
            continue;
        }
        let joined = if small.len() == 1 { small.remove(0) } else { Batch::concat(&small) };
        add_in_halves(joined, &mut resized);
        (small, small_rows) = (Vec::new(), 0);
    }
    resized
}

fn add_in_halves(batch: Batch, batches: &mut Vec<Batch>) {
    // A dictionary's texts are counted as they will be written out.
    let is_too_large = |column: &Column| column.plain().memory_bytes() > MAX_BYTES;
    if batch.rows < 2 || (batch.rows <= JOINED_ROWS && !batch.columns.iter().any(is_too_large)) {
        return batches.push(batch);
    }
    let half = batch.rows / 2;
    add_in_halves(batch.slice(0, half), batches);
    add_in_halves(batch.slice(half, batch.rows - half), batches);
}

fn number_form<'a>(columns: impl Iterator<Item = &'a Column>, ty: DataType) -> Form {
    let (mut whole_digits, mut scale) = (0, 0);
    for value in columns.flat_map(Column::values).filter(|value| !value.is_null()) {
        let text = value.to_text(DataType::Number);
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        whole_digits = whole_digits.max(whole.trim_start_matches(['-', '0']).len());
        scale = scale.max(fraction.len());
    }
    match whole_digits + scale {
        ..=WIDE_DIGITS => {
            Form::Decimal { scale, is_wide: whole_digits + scale > DataType::MAX_PRECISION.into() }
        }
        _ => Form::Of(ty),
    }
}

impl Form {
    fn array(self, column: &Column) -> ArrayRef {
        match self {
            Self::Decimal { scale, is_wide } => decimals(column, scale, is_wide),
            Self::Of(DataType::Timestamp { zoned: true, .. }) => {
                let utc = column.to_i128s().iter().map(|&held| unpack_zoned(held).0).collect();
                Arc::new(TimestampMicrosecondArray::new(utc, column.nulls()).with_timezone("UTC"))
            }
            Self::Of(DataType::Interval(interval)) if !interval.is_months() => {
                Arc::new(exact::<DurationMicrosecondType>(column))
            }
            // As in the rows, it has its pad.
            Self::Of(ty @ DataType::Text(text)) if text.kind == TextKind::Char => texts(column, ty),
            Self::Of(ty) => array(column, ty),
        }
    }
}

fn decimals(column: &Column, scale: usize, is_wide: bool) -> ArrayRef {
    let unscaled = |value: Value| {
        let text = (!value.is_null()).then(|| value.to_text(DataType::Number))?;
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        Some(format!("{whole}{fraction:0<scale$}"))
    };
    let digits = column.values().map(unscaled);
    if is_wide {
        let read = <Decimal256Type as ArrowPrimitiveType>::Native::from_string;
        let array: Decimal256Array = digits.map(|digits| read(&digits?)).collect();
        return Arc::new(array.with_data_type(Arrow::Decimal256(WIDE_DIGITS as u8, scale as i8)));
    }
    let array: Decimal128Array = digits.map(|digits| digits?.parse().ok()).collect();
    Arc::new(array.with_data_type(Arrow::Decimal128(DataType::MAX_PRECISION, scale as i8)))
}
