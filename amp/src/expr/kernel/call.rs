//! What a kernel is given: a call's arguments as columns, or one row of them.

use super::columns::any_null;
use super::datetime::Moment;
use crate::decimal::to_float;
use crate::host::Strings;
use crate::types::text_builder;
use crate::{CaseRule, Code, Column, DataType, Error, Expr, Number, Result, Value};

/// The longest string that a function may make, whatever its type allows.
const MAX_STRING_BYTES: usize = 1 << 26;

/// A call on a batch. A column of one row stands for that value in every row; none is a `Dict`.
pub struct Call<'a> {
    pub columns: &'a [Column],
    pub args: &'a [Expr],
    pub ty: DataType,
    pub rows: usize,
}

impl Call<'_> {
    /// Text arguments match case-specifically if any of them is.
    pub fn case_rule(&self) -> CaseRule {
        let rules = self.args.iter().filter_map(|arg| arg.ty.text()).map(|text| text.case);
        rules.max().unwrap_or(CaseRule::NotSpecific)
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        Row { call: self, index }
    }

    /// Runs a function of one row on each. If `strict`, a NULL argument gives NULL without a call.
    pub fn each_row(
        &self,
        strict: bool,
        mut function: impl FnMut(&Row) -> Result<Value>,
    ) -> Result<Column> {
        let nulls = any_null(self.columns, self.rows).filter(|_| strict);
        let mut strings = Strings::default();
        let result = |index: usize| match &nulls {
            Some(nulls) if nulls.is_null(index) => Ok(Value::Null),
            _ => function(&self.row(index)).and_then(|value| strings.keep(self.checked(value)?)),
        };
        (0..self.rows).map(result).collect()
    }

    /// [`each_row`](Self::each_row) for a strict function with an exact result.
    pub fn each_int(&self, function: impl Fn(&Row) -> Result<i128>) -> Result<Column> {
        let nulls = any_null(self.columns, self.rows);
        let result = |index: usize| match &nulls {
            Some(nulls) if nulls.is_null(index) => Ok(0),
            _ => function(&self.row(index)),
        };
        let values = (0..self.rows).map(result).collect::<Result<_>>()?;
        Ok(Column::from_i128s(values, nulls))
    }

    /// [`each_row`](Self::each_row) for a strict function whose result is part of an argument.
    pub fn each_slice<'s>(
        &'s self,
        function: impl Fn(&Row<'s>) -> Result<&'s str>,
    ) -> Result<Column> {
        let nulls = any_null(self.columns, self.rows);
        let (mut texts, mut strings) = (text_builder(self.rows), Strings::default());
        for index in 0..self.rows {
            match &nulls {
                Some(nulls) if nulls.is_null(index) => texts.append_null(),
                _ => {
                    let text = function(&self.row(index))?;
                    strings.add(text.len())?;
                    texts.append_value(text);
                }
            }
        }
        Ok(Column::Text(texts.finish()))
    }

    /// [`each_row`](Self::each_row) for a strict function that writes its result to an empty
    /// buffer.
    pub fn each_text(&self, function: impl Fn(&Row, &mut String)) -> Result<Column> {
        let nulls = any_null(self.columns, self.rows);
        let (mut texts, mut buffer) = (text_builder(self.rows), String::new());
        let mut strings = Strings::default();
        for index in 0..self.rows {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(index)) {
                texts.append_null();
                continue;
            }
            buffer.clear();
            function(&self.row(index), &mut buffer);
            if buffer.len() > MAX_STRING_BYTES {
                self.check_length(buffer.len())?;
            }
            strings.add(buffer.len())?;
            texts.append_value(&buffer);
        }
        Ok(Column::Text(texts.finish()))
    }

    /// Refuses a result that its type cannot hold.
    fn checked(&self, value: Value) -> Result<Value> {
        match (&value, self.ty.range()) {
            (Value::Float(float), _) if !float.is_finite() => Err(Code::NumericOverflow.into()),
            (Value::Int(int), Some((min, max))) if !(min..=max).contains(int) => {
                Err(Code::NumericOverflow.into())
            }
            (Value::Text(text), _) if self.check_length(text.len()).is_err() => {
                self.check_length(text.chars().count()).map(|()| value)
            }
            _ => Ok(value),
        }
    }

    /// Refuses a text result of that many characters, if it would be too long.
    pub fn check_length(&self, characters: usize) -> Result<()> {
        let limit = (self.ty.format_width() as usize).min(MAX_STRING_BYTES);
        if characters > limit {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("A string result is longer than {limit} characters."),
            ));
        }
        Ok(())
    }
}

/// One row of a call. Arguments are read by position, in the form that their parameter gives them.
pub struct Row<'a> {
    pub call: &'a Call<'a>,
    index: usize,
}

impl<'a> Row<'a> {
    #[inline]
    fn cell(&self, arg: usize) -> (&'a Column, usize) {
        let column = &self.call.columns[arg];
        (column, if column.len() == 1 { 0 } else { self.index })
    }

    pub fn arity(&self) -> usize {
        self.call.columns.len()
    }

    pub fn ty(&self, arg: usize) -> DataType {
        self.call.args[arg].ty
    }

    pub fn result_type(&self) -> DataType {
        self.call.ty
    }

    pub fn is_null(&self, arg: usize) -> bool {
        let (column, row) = self.cell(arg);
        column.is_null(row)
    }

    pub fn value(&self, arg: usize) -> Value {
        let (column, row) = self.cell(arg);
        column.value(row)
    }

    #[inline]
    pub fn exact(&self, arg: usize) -> i128 {
        let (column, row) = self.cell(arg);
        column.int(row)
    }

    #[inline]
    pub fn int(&self, arg: usize) -> i64 {
        self.exact(arg) as i64
    }

    /// An optional argument.
    pub fn int_or(&self, arg: usize, default: i64) -> i64 {
        if arg < self.arity() { self.int(arg) } else { default }
    }

    /// An optional argument that counts from 1.
    pub fn ordinal_or(&self, arg: usize, default: i64) -> Result<usize> {
        let number = self.int_or(arg, default);
        let too_small =
            || bad_argument(format_args!("argument {} must be 1 or more, not {number}", arg + 1));
        number.try_into().ok().filter(|&number| number > 0).ok_or_else(too_small)
    }

    /// Any numeric argument.
    pub fn float(&self, arg: usize) -> f64 {
        match self.cell(arg) {
            (Column::Float(values), row) => values.value(row),
            (Column::Bytes(numbers), row) => Number::decode(numbers.value(row)).to_float(),
            (column, row) => to_float(column.int(row), self.ty(arg).scale().unwrap_or(0)),
        }
    }

    /// An integer, DECIMAL or NUMBER argument.
    pub fn number(&self, arg: usize) -> Number {
        match self.cell(arg) {
            (Column::Bytes(numbers), row) => Number::decode(numbers.value(row)),
            (column, row) => {
                Number::from_unscaled(column.int(row), self.ty(arg).scale().unwrap_or(0))
            }
        }
    }

    /// Empty if the argument is NULL.
    #[inline]
    pub fn text(&self, arg: usize) -> &'a str {
        let (column, row) = self.cell(arg);
        if column.is_null(row) { "" } else { column.text(row) }
    }

    /// An optional argument.
    pub fn text_or(&self, arg: usize, default: &'a str) -> &'a str {
        if arg < self.arity() { self.text(arg) } else { default }
    }

    pub fn bytes(&self, arg: usize) -> &'a [u8] {
        match self.cell(arg) {
            (Column::Bytes(values), row) => values.value(row),
            _ => &[],
        }
    }

    pub fn moment(&self, arg: usize) -> Moment {
        Moment::of(self.exact(arg), self.ty(arg))
    }
}

pub fn bad_argument(detail: impl std::fmt::Display) -> Error {
    Error::new(Code::BadArgument, format!("Bad argument: {detail}."))
}
