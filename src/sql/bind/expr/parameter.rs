//! Parameters: `:name`, whose type is declared, and `?`, which takes one from where it stands.
//!
//! A `?` is bound as the literal of its value, and so gets that literal's conversions and plan.
//! Text also carries decimals, dates and times. Comparisons, casts and assignments read any text as
//! the type that they need; the other places that need no text ask for it here.

use amp::{DataType, Value};
use parser::ast;

use super::Operand;
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::Block;
use crate::sql::bind::context::{Parameter, find_variable, named_parameter};
use crate::sql::bind::scope::Scope;
use crate::sql::plan::Scalar;

impl Binder<'_> {
    pub(super) fn named_parameter(&mut self, name: &ast::Ident) -> Result<Operand> {
        let parameters = self.context.parameters;
        let position = named_parameter(parameters, name).ok_or_else(|| {
            let message = format!("Column/Parameter ':{name}' does not exist.");
            let names = parameters.iter().filter_map(|parameter| match &parameter.variable {
                Some(variable) => Some(&*variable.column.name),
                None => parameter.name.as_deref(),
            });
            Error::new(Code::NoSuchColumnOrParameter, message).suggesting(name.as_str(), names)
        })?;
        self.parameter_at(position)
    }

    /// The variable that a name with no colon stands for, unless a table in view has its qualifier.
    pub(super) fn variable(
        &mut self,
        name: &ast::ColumnName,
        block: &Block,
    ) -> Result<Option<Operand>> {
        let table = name.table.as_deref();
        let qualifier = table.map(|table| table.name.as_str());
        let is_of_table = |table: &ast::ObjectName| {
            let mut relations = block.outwards().flat_map(|around| &around.scope.relations);
            table.database.is_some() || relations.any(|relation| relation.is_called(table))
        };
        find_variable(self.context.parameters, qualifier, name.name.as_str())
            .filter(|_| !table.is_some_and(is_of_table))
            .map(|position| self.parameter_at(position))
            .transpose()
    }

    fn parameter_at(&mut self, position: usize) -> Result<Operand> {
        self.use_parameter(position)?;
        let parameter = &self.context.parameters[position];
        let Some(column) = parameter.variable.as_ref().map(|variable| &variable.column) else {
            return Ok(Operand::of(self.parameter_value(parameter)));
        };
        let scalar = match &mut self.variable_columns {
            Some(read) => {
                let id = self.columns.add(None, column.name.clone(), column.ty);
                read.push((id, position));
                self.read(id)
            }
            None => self.parameter_value(parameter),
        };
        Ok(Operand {
            name: Some(column.name.clone()),
            format: column.format.clone(),
            ..Operand::of(scalar)
        })
    }

    pub(super) fn marker(&self, position: usize) -> Result<Scalar> {
        self.use_parameter(position)?;
        let parameter = self.context.parameters.get(position).ok_or(Code::ParameterCount)?;
        match (parameter.name.as_deref(), &parameter.variable) {
            // As in a literal, a time with no zone is on the session's clock.
            (None, None) => Ok(self.parameter_value(parameter).at_wall_clock()),
            (Some(Parameter::COMPUTED), _) => Ok(self.parameter_value(parameter)),
            _ => Err(Code::ParameterCount.into()),
        }
    }

    /// A definition is kept as text, and outlives the values of its request.
    fn use_parameter(&self, position: usize) -> Result<()> {
        if self.in_definition {
            let rule = "a variable or a parameter cannot stand in the definition of a table";
            return Err(Error::syntax(rule));
        }
        self.context.objects.note_parameter(position);
        Ok(())
    }

    fn parameter_value(&self, parameter: &Parameter) -> Scalar {
        match (&parameter.value, parameter.ty) {
            (value, Some(ty)) => Scalar::constant(value.clone(), ty),
            (Value::Null, None) => Scalar::null(DataType::Null),
            (Value::Bool(value), None) => Scalar::boolean(*value),
            (Value::Int(value), None) => Scalar::integer(*value as i64),
            (Value::Float(value), None) => Scalar::constant(*value, DataType::Float),
            (Value::Text(text), None) => self.text(text),
            (Value::Bytes(bytes), None) => Scalar::bytes_literal(bytes.clone()),
        }
    }

    /// Refuses each `?` whose text would be cut to the type of the value that it is compared with,
    /// and so would equal values that it does not.
    pub(super) fn check_compared_markers<'a>(
        &self,
        written: &[ast::Expr],
        others: impl IntoIterator<Item = &'a Scalar>,
    ) -> Result<()> {
        for (expr, other) in written.iter().zip(others) {
            self.note_place(expr, other.ty);
            if let ast::ExprKind::Marker(position) = expr.kind
                && let Some(parameter) = self.context.parameters.get(position)
                && let Some(text) = parameter.value.as_text()
                && let Some(part) = part_lost(text.trim(), other.ty)
            {
                let message = format!("'{text}' has {part}, which a {} cannot hold.", other.ty);
                let error = Error::new(Code::TypeMismatch, message).at(expr.span);
                return Err(error.with_hint("To compare without it, CAST the parameter."));
            }
        }
        Ok(())
    }

    /// If it is a `?`, tells what type its place has.
    pub(in crate::sql::bind) fn note_place(&self, written: &ast::Expr, ty: DataType) {
        if let ast::ExprKind::Marker(position) = written.kind
            && ty != DataType::Null
        {
            self.context.objects.note_marker(position, ty);
        }
    }

    /// The same for the operands of a cast or of arithmetic, whose result has this type.
    pub(super) fn note_places_within(&self, written: &ast::Expr, ty: DataType) {
        match &written.kind {
            ast::ExprKind::Cast(cast) => self.note_place(&cast.operand, ty),
            ast::ExprKind::Binary { left, right, .. } if ty.is_numeric() => {
                self.note_place(left, ty);
                self.note_place(right, ty);
            }
            _ => {}
        }
    }

    /// A value in a place that takes numbers, dates or the like, but no text.
    pub(super) fn quantity(&mut self, expr: &ast::Expr, block: &Block) -> Result<Scalar> {
        Ok(as_quantity(expr, self.scalar(expr, block)?))
    }

    /// A [quantity](Self::quantity) that must be known before the plan, such as a count of rows.
    pub(in crate::sql::bind) fn constant_quantity(
        &mut self,
        expr: &ast::Expr,
    ) -> Result<(Value, DataType)> {
        self.note_place(expr, DataType::BigInt);
        let scalar = as_quantity(expr, self.standalone(expr, &Scope::default())?.scalar);
        Ok((self.evaluate(&scalar).map_err(|error| error.at(expr.span))?, scalar.ty))
    }
}

/// A `?` that holds text becomes the number, date, time or interval that the text spells.
pub(super) fn as_quantity(written: &ast::Expr, value: Scalar) -> Scalar {
    let spelled = marker_text(written, &value).map(str::trim).and_then(|text| {
        let day = if text.contains(':') { Scalar::timestamp_literal } else { Scalar::date_literal };
        Scalar::number_literal(text)
            .or_else(|_| day(text))
            .or_else(|_| Scalar::time_literal(text))
            .or_else(|_| Scalar::interval_literal(text, None))
            .ok()
    });
    spelled.unwrap_or(value)
}

/// Values that must share a type, such as the results of a CASE. Each `?` that holds text follows
/// the others, unless one of them is text too.
pub(super) fn type_markers_alike<'a>(
    values: impl IntoIterator<Item = (&'a ast::Expr, &'a mut Scalar)>,
) {
    let (markers, others): (Vec<_>, Vec<_>) =
        values.into_iter().partition(|(written, value)| marker_text(written, value).is_some());
    let types = || others.iter().map(|(_, value)| value.ty).filter(|ty| *ty != DataType::Null);
    let Some(shared) = types().next().filter(|_| !types().any(|ty| ty.is_text())) else { return };
    for (written, value) in markers {
        let typed = match (shared, marker_text(written, value)) {
            (DataType::Interval(interval), Some(text)) => {
                Scalar::interval_literal(text, Some((interval.start, interval.end))).ok()
            }
            _ => Some(as_quantity(written, value.clone())),
        };
        if let Some(typed) = typed.filter(|typed| amp::common_type(shared, typed.ty).is_ok()) {
            *value = typed;
        }
    }
}

/// What the text would lose in being read as that type.
fn part_lost(text: &str, ty: DataType) -> Option<&'static str> {
    const FRACTION_DIGITS: usize = 6;
    let has_significant_digit = |digits: &str| digits.contains(|c| matches!(c, '1'..='9'));
    let is_timestamp = || Scalar::timestamp_literal(text).is_ok();
    match ty {
        DataType::Date if is_timestamp() => {
            let time_of_day = text.split([' ', 'T', '+']).nth(1)?.split('-').next()?;
            has_significant_digit(time_of_day).then_some("a time of day")
        }
        DataType::Time { .. } | DataType::Timestamp { .. } | DataType::Interval(_) => {
            let fraction = text.rsplit_once('.')?.1.split(|c: char| !c.is_ascii_digit()).next()?;
            has_significant_digit(fraction.get(FRACTION_DIGITS..)?)
                .then_some("a part of a microsecond")
        }
        _ => None,
    }
}

fn marker_text<'v>(written: &ast::Expr, value: &'v Scalar) -> Option<&'v str> {
    let is_marker = matches!(written.kind, ast::ExprKind::Marker(_));
    value.as_constant().filter(|_| is_marker)?.as_text()
}
