//! Literals, each of the narrowest type that holds it.

use amp::DataType;
use parser::ast;

use super::types::interval_field;
use crate::sql::bind::binder::Binder;
use crate::sql::plan::Scalar;

impl Binder<'_> {
    pub(super) fn literal(&self, literal: &ast::Literal) -> amp::Result<Scalar> {
        Ok(match literal {
            ast::Literal::Null => Scalar::null(DataType::Null),
            ast::Literal::Boolean(value) => Scalar::boolean(*value),
            ast::Literal::Integer(value) => Scalar::integer(*value),
            // Saved rows were placed by definitions in which it had the narrowest type.
            ast::Literal::Hexadecimal { value, .. } if self.in_definition => {
                Scalar::integer(*value)
            }
            ast::Literal::Hexadecimal { value, bits } => {
                let ty = match bits {
                    8 => DataType::ByteInt,
                    16 => DataType::SmallInt,
                    32 => DataType::Integer,
                    _ => DataType::BigInt,
                };
                Scalar::constant(*value, ty)
            }
            ast::Literal::Decimal { unscaled, scale } => {
                let digits =
                    unscaled.unsigned_abs().checked_ilog10().map_or(1, |log| log as u8 + 1);
                Scalar::constant(*unscaled, DataType::decimal(digits.max(*scale), *scale))
            }
            ast::Literal::Float(value) | ast::Literal::LongNumber(value) => {
                Scalar::constant(*value, DataType::Float)
            }
            ast::Literal::String(text) => self.text(text),
            ast::Literal::Bytes(bytes) => Scalar::bytes_literal(bytes.clone()),
            ast::Literal::Date(text) => Scalar::date_literal(text)?,
            ast::Literal::Time(text) => Scalar::time_literal(text)?,
            ast::Literal::Timestamp(text) => Scalar::timestamp_literal(text)?,
            ast::Literal::Period(text) => Scalar::period_literal(text)?,
            ast::Literal::Interval { text, qualifier } => Scalar::interval_literal(
                text,
                Some((interval_field(qualifier.start), interval_field(qualifier.end))),
            )?,
        })
    }

    pub(in crate::sql::bind) fn text(&self, text: &str) -> Scalar {
        let settings = self.context.settings;
        let literal = Scalar::text_literal(text, settings.transaction_mode);
        Scalar { ty: literal.ty.with_case(settings.default_case()), ..literal }
    }
}
