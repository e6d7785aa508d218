//! Type names, and the attribute phrases that go with them.

use super::Parser;
use crate::ast::{Attributes, CharacterSet, DataType};
use crate::error::Parsed;
use crate::{Feature, Spelling, SyntaxError};

const LONG_LENGTH: u32 = 64_000;

impl Parser<'_> {
    pub fn data_type(&mut self) -> Parsed<DataType> {
        self.optional_data_type()?.ok_or_else(|| self.expected("a data type"))
    }

    pub fn optional_data_type(&mut self) -> Parsed<Option<DataType>> {
        if self.at("CHARACTER SET") {
            return Ok(None);
        }
        self.refuse(&[("PERIOD FOR", Feature::Temporal)])?;
        if let Some(feature) = unsupported_type(self.peek()) {
            return Err(self.unsupported(feature));
        }
        let start = self.position;
        let word = self.take(self.peek());
        let data_type = match word {
            "BOOLEAN" | "BOOL" => DataType::Boolean,
            "BYTEINT" => DataType::ByteInt,
            "SMALLINT" | "INT2" => DataType::SmallInt,
            "INTEGER" | "INT" | "INT4" => DataType::Integer,
            "BIGINT" | "INT8" => DataType::BigInt,
            "DECIMAL" | "DEC" | "NUMERIC" => {
                let (precision, scale) = self.precision_and_scale()?;
                DataType::Decimal { precision, scale }
            }
            "NUMBER" => self.number_type()?,
            "FLOAT" => self.optional_size().map(|_| DataType::Float)?,
            "REAL" | "FLOAT4" | "FLOAT8" => DataType::Float,
            "DOUBLE" => self.expect("PRECISION").map(|()| DataType::Float)?,
            "CHAR" | "CHARACTER" if self.eat("VARYING") => self.varchar()?,
            "CHAR" | "CHARACTER" if self.eat("LARGE OBJECT") => {
                DataType::Clob(self.large_object_size()?)
            }
            "CHAR" | "CHARACTER" => DataType::Char(self.optional_size()?.unwrap_or(1)),
            "VARCHAR" => self.varchar()?,
            "LONG" if self.eat("VARBYTE") => DataType::VarByte(LONG_LENGTH),
            "LONG" if self.at("VARGRAPHIC") => return Err(self.unsupported(Feature::CharacterSet)),
            "LONG" => self.expect("VARCHAR").map(|()| DataType::VarChar(LONG_LENGTH))?,
            "TEXT" => DataType::Text,
            "CLOB" => DataType::Clob(self.large_object_size()?),
            "BYTE" if self.eat("VARYING") => DataType::VarByte(self.parenthesised(Self::unsigned)?),
            "BYTE" => DataType::Byte(self.optional_size()?.unwrap_or(1)),
            "VARBYTE" => DataType::VarByte(self.parenthesised(Self::unsigned)?),
            "BLOB" | "BYTEA" => DataType::Blob(self.large_object_size()?),
            "BINARY" if self.eat("LARGE OBJECT") => DataType::Blob(self.large_object_size()?),
            "UUID" => DataType::Uuid,
            "PERIOD" => DataType::Period(self.parenthesised(Self::period_element)?),
            "JSON" => DataType::Json(self.large_object_size()?),
            "DATE" => DataType::Date,
            "TIME" | "TIMETZ" => {
                DataType::Time { precision: self.optional_size()?, with_zone: self.has_zone(word) }
            }
            "TIMESTAMP" | "TIMESTAMPTZ" => DataType::Timestamp {
                precision: self.optional_size()?,
                with_zone: self.has_zone(word),
            },
            "INTERVAL" => DataType::Interval(
                self.at_interval_field().then(|| self.interval_qualifier()).transpose()?,
            ),
            _ => {
                self.position -= 1;
                return Ok(None);
            }
        };
        let is_foreign = matches!(
            data_type,
            DataType::Boolean | DataType::Text | DataType::Uuid | DataType::Interval(None)
        );
        if is_foreign {
            self.note_phrase(start);
        } else if matches!(
            word,
            "INT2" | "INT4" | "INT8" | "FLOAT4" | "FLOAT8" | "BYTEA" | "TIMETZ" | "TIMESTAMPTZ"
        ) {
            self.note(Spelling::Phrase(word.to_owned()), self.token_at(start).span());
        }
        self.refuse(&[("[", Feature::Array), ("ARRAY", Feature::Array)])?;
        Ok(Some(data_type))
    }

    pub fn has_zone(&mut self, type_name: &str) -> bool {
        self.note_if_next("WITHOUT TIME ZONE");
        let written = self.eat_choice(&[("WITH TIME ZONE", true), ("WITHOUT TIME ZONE", false)]);
        written.unwrap_or(type_name.ends_with("TZ"))
    }

    fn varchar(&mut self) -> Parsed<DataType> {
        Ok(self.optional_size()?.map_or(DataType::Text, DataType::VarChar))
    }

    fn number_type(&mut self) -> Parsed<DataType> {
        let (precision, scale) = if self.eat("( *") {
            let scale = self.after(",", Self::unsigned)?;
            self.expect(")")?;
            (None, scale)
        } else {
            self.precision_and_scale()?
        };
        Ok(DataType::Number { precision, scale })
    }

    pub fn optional_size(&mut self) -> Parsed<Option<u32>> {
        self.at_size().then(|| self.parenthesised(Self::unsigned)).transpose()
    }

    /// Whether a `(` comes next that does not open an attribute phrase, as in `x::DATE (FORMAT
    /// 'y4')`.
    fn at_size(&self) -> bool {
        self.at("(") && !self.at_conversion()
    }

    pub fn precision_and_scale(&mut self) -> Parsed<(Option<u32>, Option<u32>)> {
        if !self.at_size() {
            return Ok((None, None));
        }
        self.parenthesised(|parser| {
            Ok((Some(parser.unsigned()?), parser.after(",", Self::unsigned)?))
        })
    }

    fn large_object_size(&mut self) -> Parsed<Option<u64>> {
        let size = |parser: &mut Self| {
            let count: u64 = parser.unsigned()?;
            let unit = parser.eat_choice(&[("K", 1 << 10), ("M", 1 << 20), ("G", 1 << 30)]);
            Ok(count.saturating_mul(unit.unwrap_or(1)))
        };
        self.at_size().then(|| self.parenthesised(size)).transpose()
    }

    /// Reads one attribute into `attributes`, if one comes next.
    pub fn attribute(&mut self, attributes: &mut Attributes) -> Parsed<bool> {
        if self.eat("CHARACTER SET") {
            attributes.character_set = Some(self.character_set()?);
        } else if self.eat_any(&["CASESPECIFIC", "CS"]) {
            attributes.case_specific = Some(true);
        } else if self.eat_any(&["NOT CASESPECIFIC", "NOT CS"]) {
            attributes.case_specific = Some(false);
        } else if self.eat_any(&["UPPERCASE", "UC"]) {
            attributes.uppercase = true;
        } else if self.eat("FORMAT") {
            attributes.format = Some(self.string()?);
        } else if self.eat("TITLE") {
            attributes.title = Some(self.string()?);
        } else if self.eat("NAMED") {
            attributes.named = Some(self.name()?);
        } else if !self.ignore(&["INLINE LENGTH <number>"]) {
            self.refuse(&[
                ("COLLATE", Feature::Collation),
                ("STORAGE FORMAT", Feature::Json),
                ("AUTO COLUMN", Feature::Json),
            ])?;
            return Ok(false);
        }
        Ok(true)
    }

    pub fn character_set(&mut self) -> Parsed<CharacterSet> {
        match self.peek() {
            "LATIN" => Ok(self.take(CharacterSet::Latin)),
            "UNICODE" => Ok(self.take(CharacterSet::Unicode)),
            "GRAPHIC" | "KANJISJIS" | "KANJI1" => Err(self.unsupported(Feature::CharacterSet)),
            _ => Err(self.expected("LATIN or UNICODE")),
        }
    }

    /// A type, attributes or both, in any order, with or without commas between them.
    pub fn conversion(&mut self) -> Parsed<(Option<DataType>, Attributes)> {
        let (mut data_type, mut attributes) = (None, Attributes::default());
        let mut needs_more = true;
        loop {
            let start = self.span();
            if !self.attribute(&mut attributes)? {
                match self.optional_data_type()? {
                    Some(_) if data_type.is_some() => {
                        return Err(SyntaxError::syntax(
                            self.since(start),
                            "a conversion has only one data type",
                        ));
                    }
                    Some(written) => data_type = Some(written),
                    None if needs_more => return Err(self.expected("a data type")),
                    None => return Ok((data_type, attributes)),
                }
            }
            needs_more = self.eat(",");
        }
    }

    /// Whether what comes next may be Teradata's `(INTEGER)` or `(FORMAT '99')`.
    pub fn at_conversion(&self) -> bool {
        self.at("(") && crate::keywords::opens_conversion(self.ahead(1).text)
    }
}

fn unsupported_type(word: &str) -> Option<Feature> {
    Some(match word {
        "JSONB" | "DATASET" => Feature::Json,
        "XML" | "XMLTYPE" => Feature::Xml,
        "ARRAY" | "VARRAY" => Feature::Array,
        "ST_GEOMETRY" | "MBR" | "MBB" => Feature::Geospatial,
        "SYSUDTLIB" => Feature::UserType,
        "GRAPHIC" | "VARGRAPHIC" => Feature::CharacterSet,
        _ => return None,
    })
}
