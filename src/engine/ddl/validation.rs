//! Tests, by ordinary queries, that a table's rows allow a new constraint or a new type.

use amp::{DataType, IntervalField, IntervalType};
use parser::{ast, quote_identifier as quoted, quote_string};

use super::invalid;
use crate::engine::dictionary::bind_to_run;
use crate::engine::dispatch::Dispatcher;
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{CheckConstraint, Column, ForeignKey, Table, qualified};

/// Fails if a row that the table holds breaks one of these constraints.
pub fn check_rows<'a>(
    dispatcher: &mut Dispatcher,
    table: &Table,
    checks: impl Iterator<Item = &'a CheckConstraint>,
    keys: impl Iterator<Item = &'a ForeignKey>,
) -> Result<()> {
    if dispatcher.row_count(table) == 0 {
        return Ok(());
    }
    let name = qualified(&table.database, &table.name);
    // The optimizer would take the constraints' word for it.
    let count_without_them = |dispatcher: &mut Dispatcher, rows: &str| {
        let trusting = dispatcher.catalog.clone();
        let (checks, foreign_keys) = Default::default();
        dispatcher.catalog.put_table(Table { checks, foreign_keys, ..table.clone() });
        let counted = count(dispatcher, rows);
        *dispatcher.catalog = trusting;
        counted
    };
    for check in checks {
        if let rows @ 1.. =
            count_without_them(dispatcher, &format!("{name} WHERE NOT ({})", check.condition.text))?
        {
            let message =
                format!("Check constraint violation: Check error in field {}.", check.check.label);
            return Err(Error::new(Code::CheckViolation, message)
                .with_hint(format!("Rows that break it: {rows}.")));
        }
    }
    for key in keys {
        let Some(parent) = dispatcher.catalog.table_by_id(key.parent).cloned() else { continue };
        let column = |alias, table: &Table, column: &usize| {
            format!("{alias}.{}", quoted(&table.columns[*column].name))
        };
        let referencing: Vec<String> =
            key.columns.iter().map(|at| column("c", table, at)).collect();
        let equal = referencing
            .iter()
            .zip(&key.parent_columns)
            .map(|(referencing, at)| format!("{} = {referencing}", column("p", &parent, at)));
        let orphans = format!(
            "{name} c WHERE {} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {} p WHERE {})",
            referencing.join(" IS NOT NULL AND "),
            qualified(&parent.database, &parent.name),
            equal.collect::<Vec<_>>().join(" AND "),
        );
        if let rows @ 1.. = count_without_them(dispatcher, &orphans)? {
            let hint = format!("Rows of {} with no parent in {}: {rows}.", table.name, parent.name);
            return Err(Error::from(Code::ForeignKeyViolation).with_hint(hint));
        }
    }
    Ok(())
}

/// Fails if the table's column `old` holds a value that would not be the same in `new`.
pub fn check_conversion(
    dispatcher: &mut Dispatcher,
    table: &Table,
    (old, new): (&Column, &Column),
) -> Result<()> {
    let Some(is_changed) = changed_by_conversion(old, new) else { return Ok(()) };
    if dispatcher.row_count(table) == 0 {
        return Ok(());
    }
    let rows = format!("{} WHERE {is_changed}", qualified(&table.database, &table.name));
    let refusal = format!("Column {} cannot change from {} to {}", old.name, old.ty, new.ty);
    match count(dispatcher, &rows).map_err(|error| error.with_hint(format!("{refusal}.")))? {
        0 => Ok(()),
        rows => Err(invalid(format!("{refusal}, which would cut its values."))
            .with_hint(format!("Rows that it would change: {rows}."))),
    }
}

/// The condition under which a value changes. `None` if the two types alone tell.
fn changed_by_conversion(old: &Column, new: &Column) -> Option<String> {
    let both = |is_of_kind: fn(DataType) -> bool| is_of_kind(old.ty) && is_of_kind(new.ty);
    let is_one_kind =
        both(|ty| ty.digits().is_some()) || both(DataType::is_text) || both(DataType::is_bytes);
    if old.ty == new.ty || is_one_kind || old.ty.is_json() || new.ty.is_json() {
        return None;
    }
    let name = quoted(&old.name);
    let read = |text: &str, ty: DataType, column: &Column| match &column.format {
        Some(format) => format!("CAST({text} AS {ty} FORMAT {})", quote_string(format)),
        None => format!("CAST({text} AS {ty})"),
    };
    if old.ty.is_text() {
        // Text has many spellings of one value, so it is compared as the finest type would hold it.
        let differs_as = |finest: &str| {
            format!("CAST({} AS {finest}) <> TRYCAST({name} AS {finest})", read(&name, new.ty, new))
        };
        let finest = match new.ty {
            DataType::Time { zoned, .. } => DataType::Time { precision: 6, zoned },
            DataType::Timestamp { zoned, .. } => DataType::Timestamp { precision: 6, zoned },
            DataType::Interval(interval) if interval.end == IntervalField::Second => {
                DataType::Interval(IntervalType { fraction: 6, ..interval })
            }
            DataType::Date => return Some(differs_as("TIMESTAMP(6)")),
            DataType::Float => return Some(differs_as("NUMBER")),
            ty if ty.is_numeric() => DataType::Number,
            _ => return None,
        };
        return Some(format!("{} <> {}", read(&name, new.ty, new), read(&name, finest, new)));
    }
    let converted = format!("CAST({name} AS {})", new.ty);
    Some(match new.ty.is_text() {
        true => format!("{} <> {name}", read(&converted, old.ty, old)),
        false => format!("CAST({converted} AS {}) <> {name}", old.ty),
    })
}

fn count(dispatcher: &mut Dispatcher, rows: &str) -> Result<i128> {
    let query = parse_query(&format!("SELECT COUNT(*) FROM {rows}"))?;
    let bound = bind_to_run(dispatcher, |binder| bind::query(&binder.lenient(), &query))
        .map_err(Error::unplaced)?;
    let answer = dispatcher.run(bound.request)?.batches;
    Ok(answer.first().and_then(|batch| batch.row(0).first()?.as_int()).unwrap_or(0))
}

pub fn parse_query(text: &str) -> Result<ast::Query> {
    parser::parse_query(text).map_err(|error| Error::from(error).unplaced())
}
