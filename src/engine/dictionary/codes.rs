//! Teradata's codes for the kinds of objects, types and indexes, which HELP and the DBC views
//! share.

use amp::{Charset, DataType, IntervalField, KeyLayout, PeriodType, TextKind};

use crate::sql::catalog::{Column, Generated, IndexKind, KeyConstraint, Object, Table};

pub fn object_kind(object: &Object) -> &'static str {
    match object {
        Object::Table(table) if table.join_index.is_some() => "I",
        Object::Table(table)
            if table.layout.primary.hash_columns.is_empty() && !table.is_partitioned() =>
        {
            "O"
        }
        Object::Table(_) => "T",
        Object::View(_) => "V",
        Object::Macro(_) => "M",
        Object::Routine(routine) => match routine.create.body {
            parser::ast::RoutineBody::Procedure(_) => "P",
            parser::ast::RoutineBody::Function(_) => "F",
            parser::ast::RoutineBody::Trigger(_) => "G",
        },
    }
}

pub fn protection(fallback: bool) -> &'static str {
    if fallback { "F" } else { "N" }
}

/// BOOLEAN and UUID, which Teradata lacks, have codes of ampsim's own.
pub fn type_code(ty: DataType) -> &'static str {
    use IntervalField::*;
    match ty {
        DataType::Boolean => "BL",
        DataType::Uuid => "UU",
        DataType::ByteInt => "I1",
        DataType::SmallInt => "I2",
        DataType::Integer | DataType::Null => "I",
        DataType::BigInt => "I8",
        DataType::Decimal { .. } => "D",
        DataType::Number | DataType::ExactNumber { .. } => "N",
        DataType::Float => "F",
        DataType::Text(text) => match text.kind {
            TextKind::Char => "CF",
            TextKind::Varchar | TextKind::Unbounded => "CV",
            TextKind::Clob => "CO",
        },
        DataType::Byte(_) => "BF",
        DataType::VarByte(_) => "BV",
        DataType::Blob(_) => "BO",
        DataType::Json { .. } => "JN",
        DataType::Period(PeriodType::Date) => "PD",
        DataType::Period(PeriodType::Time { zoned: false, .. }) => "PT",
        DataType::Period(PeriodType::Time { zoned: true, .. }) => "PZ",
        DataType::Period(PeriodType::Timestamp { zoned: false, .. }) => "PS",
        DataType::Period(PeriodType::Timestamp { zoned: true, .. }) => "PM",
        DataType::Date => "DA",
        DataType::Time { zoned: false, .. } => "AT",
        DataType::Time { zoned: true, .. } => "TZ",
        DataType::Timestamp { zoned: false, .. } => "TS",
        DataType::Timestamp { zoned: true, .. } => "SZ",
        DataType::Interval(interval) => match (interval.start, interval.end) {
            (Year, Year) => "YR",
            (Year, _) => "YM",
            (Month, _) => "MO",
            (Day, Day) => "DY",
            (Day, Hour) => "DH",
            (Day, Minute) => "DM",
            (Day, _) => "DS",
            (Hour, Hour) => "HR",
            (Hour, Minute) => "HM",
            (Hour, _) => "HS",
            (Minute, Minute) => "MI",
            (Minute, _) => "MS",
            (Second, _) => "SC",
        },
    }
}

/// The most bytes that a value takes. TEXT has no limit.
pub fn max_bytes(ty: DataType) -> Option<u64> {
    match ty {
        DataType::Text(text) if text.kind == TextKind::Unbounded => None,
        DataType::Text(amp::TextType { length, charset, .. })
        | DataType::Json { length, charset } => {
            Some(u64::from(length) * u64::from(charset.bytes_per_character()))
        }
        DataType::VarByte(length) | DataType::Blob(length) => Some(length.into()),
        DataType::Number | DataType::ExactNumber { .. } => Some(18),
        _ => ty.fixed_bytes().map(u64::from),
    }
}

pub fn total_digits(ty: DataType) -> Option<u32> {
    match ty {
        DataType::Decimal { precision, .. }
        | DataType::ExactNumber { precision: Some(precision), .. } => Some(precision.into()),
        DataType::Interval(interval) => Some(interval.precision.into()),
        _ => None,
    }
}

pub fn fractional_digits(ty: DataType) -> Option<u32> {
    match ty {
        DataType::Decimal { scale, .. } | DataType::ExactNumber { scale, .. } => Some(scale.into()),
        DataType::Time { precision, .. } | DataType::Timestamp { precision, .. } => {
            Some(precision.into())
        }
        DataType::Interval(interval) => Some(interval.fraction.into()),
        DataType::Period(period) => fractional_digits(period.element()),
        _ => None,
    }
}

pub fn char_type(ty: DataType) -> Option<u32> {
    ty.charset().map(|charset| if charset == Charset::Latin { 1 } else { 2 })
}

pub fn case_flag(column: &Column) -> Option<&'static str> {
    column.ty.text().map(|text| match (column.uppercase, text.case == amp::CaseRule::Specific) {
        (true, true) => "B",
        (true, false) => "U",
        (false, true) => "C",
        (false, false) => "N",
    })
}

pub fn identity_code(column: &Column) -> Option<&'static str> {
    column.identity.map(|generated| if generated == Generated::Always { "GA" } else { "GD" })
}

/// The primary index or another, as the dictionary lists it.
#[derive(Clone, Copy)]
pub struct ListedIndex<'a> {
    /// `None` for the primary index.
    pub id: Option<amp::IndexId>,
    pub code: &'static str,
    pub name: Option<&'a str>,
    pub key: &'a KeyLayout,
}

impl ListedIndex<'_> {
    pub fn number(&self) -> u32 {
        self.id.map_or(1, |id| id.0)
    }
}

pub fn indexes(table: &Table) -> impl Iterator<Item = ListedIndex<'_>> {
    let primary = ListedIndex {
        id: None,
        code: match table.primary_constraint {
            _ if table.has_amp_index() => "A",
            _ if table.is_partitioned() => "Q",
            Some(KeyConstraint::PrimaryKey) => "K",
            _ => "P",
        },
        name: table.primary_name.as_deref(),
        key: &table.layout.primary,
    };
    let others =
        table.indexes.iter().zip(&table.layout.indexes).map(|(index, layout)| ListedIndex {
            id: Some(index.id),
            code: match (index.constraint, index.kind, index.ordering) {
                (Some(KeyConstraint::PrimaryKey), ..) => "K",
                (Some(KeyConstraint::Unique), ..) => "U",
                (None, IndexKind::Join, _) => "J",
                (None, _, Some(("VALUES", _))) => "V",
                _ => "S",
            },
            name: index.name.as_deref(),
            key: &layout.key,
        });
    Some(primary).filter(|primary| !primary.key.hash_columns.is_empty()).into_iter().chain(others)
}
