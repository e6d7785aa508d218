//! A column of a result, and its type as a program sees it.

use std::sync::Arc;

use amp::{DataType, TextKind};

/// A column of a result.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) name: Arc<str>,
    pub(crate) title: Option<Arc<str>>,
    pub(crate) ty: DataType,
    pub(crate) format: Option<Arc<str>>,
    pub(crate) nullable: bool,
}

/// A family of SQL types whose values a program holds alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind {
    /// BOOLEAN.
    Boolean,
    /// BYTEINT, SMALLINT, INTEGER and BIGINT.
    Integer,
    /// DECIMAL and NUMBER.
    Decimal,
    /// FLOAT.
    Float,
    /// CHAR, VARCHAR, CLOB and TEXT.
    Text,
    /// BYTE, VARBYTE and BLOB.
    Bytes,
    /// UUID.
    Uuid,
    /// DATE.
    Date,
    /// TIME, with or without a zone.
    Time,
    /// TIMESTAMP, with or without a zone.
    Timestamp,
    /// An INTERVAL of years or months.
    MonthInterval,
    /// An INTERVAL of days, hours, minutes or seconds.
    TimeInterval,
    /// PERIOD.
    Period,
    /// JSON.
    Json,
}

impl Column {
    /// Its name, or the text of its expression if it has none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The heading for a report: its TITLE, or else its name.
    pub fn title(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.name)
    }

    /// Its type in Teradata's spelling, such as `DECIMAL(15,2)`.
    pub fn type_name(&self) -> String {
        self.ty.to_string()
    }

    /// The family of its type.
    pub fn kind(&self) -> TypeKind {
        use DataType::*;
        match self.ty {
            Boolean => TypeKind::Boolean,
            Null | ByteInt | SmallInt | Integer | BigInt => TypeKind::Integer,
            Decimal { .. } | Number | ExactNumber { .. } => TypeKind::Decimal,
            Float => TypeKind::Float,
            Text(_) => TypeKind::Text,
            Byte(_) | VarByte(_) | Blob(_) => TypeKind::Bytes,
            Uuid => TypeKind::Uuid,
            Date => TypeKind::Date,
            Time { .. } => TypeKind::Time,
            Timestamp { .. } => TypeKind::Timestamp,
            Interval(interval) if interval.is_months() => TypeKind::MonthInterval,
            Interval(_) => TypeKind::TimeInterval,
            Period(_) => TypeKind::Period,
            Json { .. } => TypeKind::Json,
        }
    }

    /// The most characters of a text, or else the bytes that a value takes in a row. `None` if the
    /// type sets no bound.
    pub fn length(&self) -> Option<u32> {
        match self.ty {
            DataType::Text(text) => (text.kind != TextKind::Unbounded).then_some(text.length),
            DataType::VarByte(length) | DataType::Blob(length) | DataType::Json { length, .. } => {
                Some(length)
            }
            other => other.fixed_bytes(),
        }
    }

    /// The digits of an integer, a DECIMAL or a NUMBER that declares them.
    pub fn precision(&self) -> Option<u8> {
        match self.ty {
            DataType::ExactNumber { precision, .. } => precision,
            other => other.digits().map(|(precision, _)| precision),
        }
    }

    /// The digits after the point, of a number or of the seconds of a time.
    pub fn scale(&self) -> Option<u8> {
        match self.ty {
            DataType::ExactNumber { scale, .. } => Some(scale),
            DataType::Time { precision, .. } | DataType::Timestamp { precision, .. } => {
                Some(precision)
            }
            other => other.scale(),
        }
    }

    /// False only if no row can have a NULL here.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }
}
