//! A column of values, shared and immutable.
//!
//! An exact value may sit in any integer width that holds it, and the width may differ from batch
//! to batch, so code that reads a column goes by the variant, never by the SQL type. What lies
//! under a NULL is arbitrary.

use std::borrow::Cow;

use arrow_array::builder::StringViewBuilder;
use arrow_array::types::{ByteViewType, Decimal128Type};
use arrow_array::{
    Array, BinaryViewArray, BooleanArray, Float64Array, GenericByteViewArray, Int32Array,
    Int64Array, PrimitiveArray, StringViewArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::{DictColumn, Value};

/// Arrow has no plain 128-bit integer; the decimal array's own precision and scale are ignored.
pub type Int128Array = PrimitiveArray<Decimal128Type>;

#[derive(Clone, Debug)]
pub enum Column {
    /// That many NULLs, of any type.
    Null(usize),
    Bool(BooleanArray),
    Int32(Int32Array),
    Int64(Int64Array),
    Int128(Int128Array),
    Float(Float64Array),
    Text(StringViewArray),
    /// Text of few distinct values. [`Column::plain`] turns it into `Text`.
    Dict(DictColumn),
    Bytes(BinaryViewArray),
}

/// Runs `$body` with `$values` bound to an exact column's `&[i32]`, `&[i64]` or `&[i128]`.
#[macro_export]
macro_rules! with_exact {
    ($column:expr, $values:ident => $body:expr, _ => $otherwise:expr) => {
        match $column {
            $crate::Column::Int32(array) => {
                let $values: &[i32] = array.values();
                $body
            }
            $crate::Column::Int64(array) => {
                let $values: &[i64] = array.values();
                $body
            }
            $crate::Column::Int128(array) => {
                let $values: &[i128] = array.values();
                $body
            }
            _ => $otherwise,
        }
    };
}

impl Column {
    pub fn from_i32s(values: Vec<i32>, nulls: Option<NullBuffer>) -> Column {
        Column::Int32(Int32Array::new(values.into(), nulls))
    }

    pub fn from_i64s(values: Vec<i64>, nulls: Option<NullBuffer>) -> Column {
        Column::Int64(Int64Array::new(values.into(), nulls))
    }

    /// Narrows to 64 bits if the values allow.
    pub fn from_i128s(values: Vec<i128>, nulls: Option<NullBuffer>) -> Column {
        if values.iter().all(|&value| i64::try_from(value).is_ok()) {
            return Column::from_i64s(values.iter().map(|&value| value as i64).collect(), nulls);
        }
        Column::Int128(Int128Array::new(values.into(), nulls))
    }

    /// As [`Column::from_i128s`], with no wide copy of narrow values.
    fn from_exact(values: impl Iterator<Item = i128> + Clone, nulls: Option<NullBuffer>) -> Column {
        match values.clone().all(|value| i64::try_from(value).is_ok()) {
            true => Column::from_i64s(values.map(|value| value as i64).collect(), nulls),
            false => Column::from_i128s(values.collect(), nulls),
        }
    }

    pub fn from_f64s(values: Vec<f64>, nulls: Option<NullBuffer>) -> Column {
        Column::Float(Float64Array::new(values.into(), nulls))
    }

    pub fn from_bits(values: BooleanBuffer, nulls: Option<NullBuffer>) -> Column {
        Column::Bool(BooleanArray::new(values, nulls))
    }

    pub fn from_texts<S: AsRef<str>>(texts: impl IntoIterator<Item = Option<S>>) -> Column {
        let texts = texts.into_iter();
        let rows = texts.size_hint().0;
        let mut builder = text_builder(rows);
        texts.for_each(|text| builder.append_option(text));
        Column::Text(builder.finish())
    }

    /// As [`Column::from_texts`], but a dictionary if the texts repeat.
    pub fn encoded(texts: &[Option<&str>]) -> Column {
        let nulls = texts.contains(&None).then(|| texts.iter().map(Option::is_some).collect());
        DictColumn::encode(texts.iter().copied(), nulls)
            .map_or_else(|| Column::from_texts(texts.iter().copied()), Column::Dict)
    }

    /// The values are all of one variant, NULLs aside.
    pub fn from_values<'a, I>(values: I) -> Column
    where
        I: IntoIterator<Item = &'a Value>,
        I::IntoIter: Clone,
    {
        let values = values.into_iter();
        match values.clone().find(|value| !value.is_null()) {
            None | Some(Value::Null) => Column::Null(values.count()),
            Some(Value::Bool(_)) => Column::Bool(values.map(Value::as_bool).collect()),
            Some(Value::Int(_)) => {
                let valid = || values.clone().map(|value| !value.is_null()).collect();
                let nulls = values.clone().any(Value::is_null).then(valid);
                Column::from_exact(values.map(|value| value.as_int().unwrap_or(0)), nulls)
            }
            Some(Value::Float(_)) => Column::Float(values.map(Value::as_float).collect()),
            Some(Value::Text(_)) => Column::from_texts(values.map(Value::as_text)),
            Some(Value::Bytes(_)) => Column::Bytes(values.map(Value::as_bytes).collect()),
        }
    }

    pub fn repeat(value: &Value, rows: usize) -> Column {
        match value {
            Value::Null => Column::Null(rows),
            Value::Bool(true) => Column::from_bits(BooleanBuffer::new_set(rows), None),
            Value::Bool(false) => Column::from_bits(BooleanBuffer::new_unset(rows), None),
            Value::Int(value) => match i64::try_from(*value) {
                Ok(narrow) => Column::from_i64s(vec![narrow; rows], None),
                Err(_) => Column::from_i128s(vec![*value; rows], None),
            },
            Value::Float(value) => Column::from_f64s(vec![*value; rows], None),
            Value::Text(_) | Value::Bytes(_) if rows == 1 => Column::from_values([value]),
            Value::Text(_) | Value::Bytes(_) => Column::from_values([value]).take(&vec![0; rows]),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Column::Null(rows) => *rows,
            Column::Bool(array) => array.len(),
            Column::Int32(array) => array.len(),
            Column::Int64(array) => array.len(),
            Column::Int128(array) => array.len(),
            Column::Float(array) => array.len(),
            Column::Text(array) => array.len(),
            Column::Dict(dict) => dict.codes().len(),
            Column::Bytes(array) => array.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The stored validity bits. `Column::Null` has none.
    #[inline]
    fn validity(&self) -> Option<&NullBuffer> {
        match self {
            Column::Null(_) => None,
            Column::Bool(array) => array.nulls(),
            Column::Int32(array) => array.nulls(),
            Column::Int64(array) => array.nulls(),
            Column::Int128(array) => array.nulls(),
            Column::Float(array) => array.nulls(),
            Column::Text(array) => array.nulls(),
            Column::Dict(dict) => dict.nulls(),
            Column::Bytes(array) => array.nulls(),
        }
    }

    /// Which rows are NULL, or `None` if none is.
    pub fn nulls(&self) -> Option<NullBuffer> {
        match self {
            Column::Null(rows @ 1..) => Some(NullBuffer::new_null(*rows)),
            _ => self.validity().filter(|nulls| nulls.null_count() > 0).cloned(),
        }
    }

    pub fn null_count(&self) -> usize {
        match self {
            Column::Null(rows) => *rows,
            _ => self.validity().map_or(0, NullBuffer::null_count),
        }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        matches!(self, Column::Null(_)) || self.validity().is_some_and(|nulls| nulls.is_null(row))
    }

    pub fn value(&self, row: usize) -> Value {
        match self {
            Column::Null(_) => Value::Null,
            _ if self.is_null(row) => Value::Null,
            Column::Bool(array) => Value::Bool(array.value(row)),
            Column::Int32(_) | Column::Int64(_) | Column::Int128(_) => Value::Int(self.int(row)),
            Column::Float(array) => Value::Float(array.value(row)),
            Column::Text(_) | Column::Dict(_) => self.text(row).into(),
            Column::Bytes(array) => Value::Bytes(array.value(row).to_vec()),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        (0..self.len()).map(|row| self.value(row))
    }

    /// A row of an exact column, ignoring NULLs; 0 in any other column.
    #[inline]
    pub fn int(&self, row: usize) -> i128 {
        match self {
            Column::Int32(array) => array.values()[row].into(),
            Column::Int64(array) => array.values()[row].into(),
            Column::Int128(array) => array.values()[row],
            _ => 0,
        }
    }

    /// A row of a text column, ignoring NULLs; empty in any other column.
    #[inline]
    pub fn text(&self, row: usize) -> &str {
        match self {
            Column::Text(array) => array.value(row),
            Column::Dict(dict) => dict.text(row),
            _ => "",
        }
    }

    /// The values of an exact column of at most 64 bits, ignoring NULLs.
    pub fn to_i64s(&self) -> Option<Cow<'_, [i64]>> {
        match self {
            Column::Null(rows) => Some(vec![0; *rows].into()),
            Column::Int32(array) => {
                Some(array.values().iter().map(|&value| value.into()).collect())
            }
            Column::Int64(array) => Some(Cow::Borrowed(array.values())),
            _ => None,
        }
    }

    /// The values of an exact column, ignoring NULLs.
    pub fn to_i128s(&self) -> Cow<'_, [i128]> {
        match self {
            Column::Int32(array) => array.values().iter().map(|&value| value.into()).collect(),
            Column::Int64(array) => array.values().iter().map(|&value| value.into()).collect(),
            Column::Int128(array) => Cow::Borrowed(array.values()),
            _ => vec![0; self.len()].into(),
        }
    }

    /// The rows at which a condition is true, rather than false or NULL.
    pub fn true_rows(&self) -> BooleanBuffer {
        match self {
            Column::Bool(array) => match array.nulls() {
                Some(nulls) => array.values() & nulls.inner(),
                None => array.values().clone(),
            },
            _ => BooleanBuffer::new_unset(self.len()),
        }
    }

    /// The same values, never as a `Dict`.
    pub fn plain(&self) -> Column {
        match self {
            Column::Dict(dict) => dict.expand(&Column::Text(dict.values().clone())),
            _ => self.clone(),
        }
    }

    /// The same values as the narrowest integers, or as a dictionary if they are text of few
    /// distinct values. Copies nothing if that changes nothing.
    pub fn narrowed(&self) -> Column {
        self.narrower(self.nulls()).unwrap_or_else(|| self.clone())
    }

    fn narrower(&self, nulls: Option<NullBuffer>) -> Option<Column> {
        match self {
            Column::Int64(array) => {
                let values = array.values();
                let lost = |bits, &value: &i64| bits | (value.wrapping_add(1 << 31) >> 32);
                let narrow = || values.iter().map(|&value| value as i32).collect();
                (values.iter().fold(0, lost) == 0).then(|| Column::from_i32s(narrow(), nulls))
            }
            Column::Int128(array) => {
                let values = array.values();
                let narrow = || values.iter().map(|&value| value as i64).collect();
                let fits = values.iter().all(|&value| i64::try_from(value).is_ok());
                fits.then(|| Column::from_i64s(narrow(), nulls).narrowed())
            }
            Column::Text(array) => DictColumn::encode(array.iter(), nulls).map(Column::Dict),
            _ => None,
        }
    }

    /// The same values in the least memory, for keeping: [narrowed](Self::narrowed), and with no
    /// hold on the buffers of a larger column.
    pub fn compact(&self) -> Column {
        let rows = self.len();
        if self.null_count() == rows {
            return Column::Null(rows);
        }
        let nulls = self.nulls().map(|nulls| NullBuffer::new(copy_bits(nulls.inner())));
        if let Some(narrower) = self.narrower(nulls.clone()) {
            return narrower;
        }
        match self {
            Column::Null(_) => self.clone(),
            Column::Bool(array) => Column::from_bits(copy_bits(array.values()), nulls),
            Column::Int32(array) => Column::from_i32s(array.values().to_vec(), nulls),
            Column::Int64(array) => Column::from_i64s(array.values().to_vec(), nulls),
            Column::Int128(array) => {
                Column::Int128(Int128Array::new(array.values().to_vec().into(), nulls))
            }
            Column::Float(array) => Column::from_f64s(array.values().to_vec(), nulls),
            Column::Text(array) => Column::Text(array.gc()),
            Column::Dict(dict) => {
                Column::Dict(dict.with_codes(dict.codes().to_vec().into(), nulls))
            }
            Column::Bytes(array) => Column::Bytes(array.gc()),
        }
    }

    /// The real bytes that these rows take, leaving out any other rows that share their buffers.
    pub fn memory_bytes(&self) -> usize {
        fn view_bytes<T: ByteViewType>(array: &GenericByteViewArray<T>) -> usize {
            16 * array.len() + array.total_buffer_bytes_used()
        }
        let rows = self.len();
        let values = match self {
            Column::Null(_) => 0,
            Column::Bool(_) => rows.div_ceil(8),
            Column::Int32(_) => 4 * rows,
            Column::Int64(_) | Column::Float(_) => 8 * rows,
            Column::Int128(_) => 16 * rows,
            Column::Text(array) => view_bytes(array),
            Column::Dict(dict) => rows + view_bytes(dict.values()),
            Column::Bytes(array) => view_bytes(array),
        };
        values + self.validity().map_or(0, |_| rows.div_ceil(8))
    }
}

/// A builder whose first block suits the row count, so that a few rows do not hold kilobytes.
pub(crate) fn text_builder(rows: usize) -> StringViewBuilder {
    let builder = StringViewBuilder::with_capacity(rows);
    if (1..64).contains(&rows) { builder.with_fixed_block_size(64 * rows as u32) } else { builder }
}

fn copy_bits(bits: &BooleanBuffer) -> BooleanBuffer {
    BooleanBuffer::from_bits(bits.values(), bits.offset(), bits.len())
}

/// Physical equality of the values, whatever their width or encoding.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.values().eq(other.values())
    }
}

impl FromIterator<Value> for Column {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Column::from_values(&values.into_iter().collect::<Vec<_>>())
    }
}
