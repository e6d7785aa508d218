//! A column's definition: its type, and the attributes that follow it.

use amp::{CaseRule, Charset, DataType, Identity};
use parser::ast::{self, ColumnDefault, ColumnOptions, Compress};

use super::builder::TableBuilder;
use super::{check_name, invalid};
use crate::error::{Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Column, Generated, Sql};

/// A macro's parameter or a USING field, which is defined as a column is.
pub fn parameter(
    binder: &bind::Context,
    definition: &ast::ColumnDef,
    source: &str,
) -> Result<Column> {
    let mut column = declare(binder, definition)?;
    describe(binder, &mut column, &definition.options, source)
        .map_err(|error| error.at(definition.span))?;
    Ok(column)
}

fn declare(binder: &bind::Context, definition: &ast::ColumnDef) -> Result<Column> {
    check_name(&definition.name)?;
    let ty = bind::data_type(binder, definition.data_type, &definition.options.attributes);
    Ok(Column::new(definition.name.as_str(), ty.map_err(|error| error.at(definition.span))?))
}

impl TableBuilder {
    pub fn add_column(
        &mut self,
        binder: &bind::Context,
        definition: &ast::ColumnDef,
        source: &str,
    ) -> Result<()> {
        let mut column = declare(binder, definition)?;
        column.format = binder.settings.dateform.format().filter(|_| column.ty == DataType::Date);
        let position = self.push_column(column).map_err(|e| e.at(definition.name.span))?;
        self.set_attributes(binder, position, &definition.options, source)
            .map_err(|e| e.at(definition.span))
    }

    /// Whatever the change leaves out stays as it is.
    pub fn change_column(
        &mut self,
        binder: &bind::Context,
        position: usize,
        change: &ast::ColumnChange,
        source: &str,
    ) -> Result<()> {
        let column = &mut self.table.columns[position];
        if change.data_type.is_some() || change.options.attributes.format.is_some() {
            spell_out_constants(binder, column)?;
        }
        if let Some(data_type) = change.data_type {
            let ty = bind::data_type(binder, data_type, &change.options.attributes)?;
            if cuts_values(column.ty, ty) {
                let (name, old) = (&column.name, column.ty);
                let message = format!(
                    "Column {name} cannot change from {old} to {ty}, which would cut its values."
                );
                return Err(invalid(message).at(change.name.span));
            }
            if ty == DataType::Date && column.ty != ty && column.format.is_none() {
                column.format = binder.settings.dateform.format();
            }
            column.ty = match (column.ty.text(), data_type) {
                (Some(old), ast::DataType::Text) => ty.with_case(old.case),
                (Some(old), _) => ty.with_case(old.case).with_charset(old.charset),
                (None, _) => column.ty.charset().map_or(ty, |charset| ty.with_charset(charset)),
            };
        }
        self.set_attributes(binder, position, &change.options, source)
            .and_then(|()| check_changed(binder, &self.table.columns[position], change))
            .map_err(|error| error.at(change.name.span))
    }

    fn set_attributes(
        &mut self,
        binder: &bind::Context,
        position: usize,
        options: &ColumnOptions,
        source: &str,
    ) -> Result<()> {
        let column = &mut self.table.columns[position];
        describe(binder, column, options, source)?;
        if let Some(identity) = options.identity {
            self.layout.columns[position].identity = Some(make_identity(binder, column, identity)?);
        }
        Ok(())
    }
}

fn describe(
    binder: &bind::Context,
    column: &mut Column,
    options: &ColumnOptions,
    source: &str,
) -> Result<()> {
    let attributes = &options.attributes;
    if !column.ty.is_text()
        && ((attributes.character_set.is_some() && !column.ty.is_json())
            || attributes.case_specific.is_some()
            || attributes.uppercase)
    {
        return Err(invalid(format!(
            "Column {} is not text, so it has no character set or case.",
            column.name
        )));
    }
    match attributes.character_set {
        Some(ast::CharacterSet::Latin) => column.ty = column.ty.with_charset(Charset::Latin),
        Some(ast::CharacterSet::Unicode) => column.ty = column.ty.with_charset(Charset::Unicode),
        None => {}
    }
    if let Some(specific) = attributes.case_specific {
        column.ty =
            column.ty.with_case(if specific { CaseRule::Specific } else { CaseRule::NotSpecific });
    }
    column.uppercase |= attributes.uppercase;
    column.format = attributes.format.as_deref().map(Into::into).or(column.format.take());
    column.title = attributes.title.as_deref().map(Into::into).or(column.title.take());
    column.nullable = options.not_null.map_or(column.nullable, |not_null| !not_null);
    match &options.default {
        Some(ColumnDefault::Value(expr)) => {
            // One that could never be stored is refused at once, rather than at the first INSERT.
            if !binder.is_restoring {
                value_in(binder, column, expr)?;
            }
            column.default = Some(Sql::of(expr, source));
        }
        Some(ColumnDefault::OfType) => column.default = Some(default_of_type(column.ty)?),
        Some(ColumnDefault::None) => column.default = None,
        None => {}
    }
    match &options.compress {
        Some(Compress::Values(list)) => {
            column.compress = Some(list.iter().map(|e| Sql::of(e, source)).collect())
        }
        Some(Compress::None) => column.compress = None,
        None => {}
    }
    column.options.extend(options.inert.iter().cloned());
    Ok(())
}

fn value_in(binder: &bind::Context, column: &Column, expr: &ast::Expr) -> Result<amp::Value> {
    bind::defined_constant(binder, expr, &Column { nullable: true, ..column.clone() })
}

/// Quoted text is read by the column's type and FORMAT. Before either changes, each DEFAULT and
/// COMPRESS value so written becomes a literal of the value that it has now.
fn spell_out_constants(binder: &bind::Context, column: &mut Column) -> Result<()> {
    let old = column.clone();
    let constants = column.default.iter_mut().chain(column.compress.iter_mut().flatten());
    for constant in constants.filter(|_| !old.ty.is_text()) {
        if let ast::ExprKind::Literal(ast::Literal::String(_)) = constant.ast.kind
            && let Ok(value) = value_in(&binder.lenient(), &old, &constant.ast)
        {
            let text = value.to_sql(old.ty);
            *constant = Sql { ast: parser::parse_expression(&text)?, text };
        }
    }
    Ok(())
}

/// What a column keeps from before must suit its new type.
fn check_changed(
    binder: &bind::Context,
    column: &Column,
    change: &ast::ColumnChange,
) -> Result<()> {
    if change.data_type.is_none() {
        return Ok(());
    }
    if column.identity.is_some() && !holds_whole_numbers(column.ty) {
        return Err(not_whole(column));
    }
    match &column.default {
        Some(default) if value_in(&binder.lenient(), column, &default.ast).is_err() => {
            let Column { name, ty, .. } = column;
            Err(invalid(format!(
                "The DEFAULT of column {name}, {}, does not fit {ty}.",
                default.text
            ))
            .with_hint("Give it another, or NO DEFAULT, in the same statement."))
        }
        _ => Ok(()),
    }
}

fn holds_whole_numbers(ty: DataType) -> bool {
    ty.fixed_point().range().is_some() && ty.fixed_point().scale() == Some(0)
}

fn not_whole(column: &Column) -> Error {
    invalid(format!("Identity column {} must hold whole numbers.", column.name))
}

/// `WITH DEFAULT`.
pub fn default_of_type(ty: DataType) -> Result<Sql<ast::Expr>> {
    let text = match ty {
        _ if ty.is_numeric() => "0",
        _ if ty.is_bytes() => "''XB",
        DataType::Text(_) => "''",
        DataType::Date => "CURRENT_DATE",
        DataType::Time { .. } => "CURRENT_TIME",
        DataType::Timestamp { .. } => "CURRENT_TIMESTAMP",
        _ => return Err(Error::unsupported(format!("WITH DEFAULT on a column of type {ty}"))),
    };
    Ok(Sql { text: text.to_owned(), ast: parser::parse_expression(text)? })
}

/// Whether a conversion may lose part of a value with no error. One that overflows fails instead.
fn cuts_values(from: DataType, to: DataType) -> bool {
    use DataType::{Byte, Date, Float, Text, Time, Timestamp, VarByte};
    match (from, to) {
        (Text(from), Text(to)) => to.length < from.length,
        (_, Text(to)) => to.length < from.format_width(),
        (Byte(from) | VarByte(from), Byte(to) | VarByte(to)) => to < from,
        (DataType::Period(from), DataType::Period(to)) => cuts_values(from.element(), to.element()),
        (Timestamp { .. }, Date | Time { .. }) => true,
        (_, Timestamp { zoned: false, .. } | Time { zoned: false, .. }) if from.is_zoned() => true,
        (
            Timestamp { precision: from, .. } | Time { precision: from, .. },
            Timestamp { precision: to, .. } | Time { precision: to, .. },
        ) => to < from,
        (Float, _) => to.scale().is_some(),
        _ => from.scale().zip(to.scale()).is_some_and(|(from, to)| to < from),
    }
}

fn make_identity(
    binder: &bind::Context,
    column: &mut Column,
    written: ast::Identity,
) -> Result<Identity> {
    let (least, greatest) = match column.ty.fixed_point().range() {
        _ if binder.is_restoring => (i128::MIN, i128::MAX),
        Some(range) if holds_whole_numbers(column.ty) => range,
        _ => return Err(not_whole(column)),
    };
    let fitting = |number: Option<i128>| {
        let number = number.unwrap_or(1);
        i64::try_from(number).ok().filter(|_| (least..=greatest).contains(&number))
    };
    let (Some(start), Some(increment @ (..=-1 | 1..))) =
        (fitting(written.start), fitting(written.increment))
    else {
        return Err(invalid(
            "An identity's start and increment must fit its type, and the increment cannot be 0.",
        ));
    };
    column.identity = Some(if written.always { Generated::Always } else { Generated::ByDefault });
    Ok(Identity { start, increment, min: written.min, max: written.max, cycle: written.cycle })
}
