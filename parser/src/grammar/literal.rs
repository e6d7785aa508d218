//! Literals: numbers, strings in their several spellings, bytes, dates and times.

use std::str::FromStr;

use super::Parser;
use crate::ast::Literal;
use crate::error::Parsed;
use crate::keywords::is_reserved_upper;
use crate::lexer::{Lexeme, unquote};
use crate::{Feature, SyntaxError};

const MAX_DECIMAL_DIGITS: usize = 38;

impl Parser<'_> {
    /// The literal that comes next, if one does. A number may have a sign.
    pub fn literal(&mut self) -> Parsed<Option<Literal>> {
        let next = self.ahead(1).kind;
        Ok(Some(match (self.kind(), self.peek()) {
            (Lexeme::Number, _) => self.number(false)?,
            (Lexeme::Symbol, sign @ ("-" | "+")) if next == Lexeme::Number => {
                self.advance();
                self.number(sign == "-")?
            }
            (Lexeme::String, _) => self.string_literal()?,
            (Lexeme::Word, "NULL") => self.take(Literal::Null),
            (Lexeme::Word, word @ ("TRUE" | "FALSE")) => {
                self.note_next();
                self.take(Literal::Boolean(word == "TRUE"))
            }
            (Lexeme::Word, "INTERVAL") if self.at_interval_literal() => self.interval_literal()?,
            (Lexeme::Word, _) if next == Lexeme::String => return self.prefixed_string(),
            (Lexeme::Word, "U") if self.at("U &") => self.unicode_string()?,
            (Lexeme::Word, "TIMESTAMP")
                if matches!(self.ahead(1).text, "WITH" | "WITHOUT")
                    && self.ahead(2).text == "TIME" =>
            {
                self.advance();
                self.eat_foreign("WITH|WITHOUT TIME ZONE");
                Literal::Timestamp(self.string()?)
            }
            _ => return Ok(None),
        }))
    }

    fn number(&mut self, negative: bool) -> Parsed<Literal> {
        let text = self.peek();
        let span = self.advance();
        if self.kind() == Lexeme::Word && self.is_adjacent() && !is_reserved_upper(self.peek()) {
            let message =
                "a number runs into a name; a name that starts with a digit needs double quotes";
            return Err(SyntaxError::syntax(span.to(self.span()), message));
        }
        if let Ok(value) = text.parse::<i64>() {
            return Ok(Literal::Integer(if negative { -value } else { value }));
        }
        if let Some(literal) = exact_number(text, negative) {
            return Ok(literal);
        }
        let literal = if text.contains('E') { Literal::Float } else { Literal::LongNumber };
        match text.parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(literal(if negative { -value } else { value })),
            _ => Err(SyntaxError::syntax(span, "this number is too large for a FLOAT")),
        }
    }

    /// A number token as a `T`, such as a size or a count.
    pub fn unsigned<T: FromStr>(&mut self) -> Parsed<T> {
        match self.peek().parse() {
            Ok(value) if self.kind() == Lexeme::Number => Ok(self.take(value)),
            _ if self.kind() == Lexeme::Number => {
                Err(self.expected("a whole number of a size that fits here"))
            }
            _ => Err(self.expected("a number")),
        }
    }

    pub fn signed_integer(&mut self) -> Parsed<i128> {
        let negative = self.eat_choice(&[("-", true), ("+", false)]) == Some(true);
        let value: i128 = self.unsigned()?;
        Ok(if negative { -value } else { value })
    }

    /// A quoted string. As in Teradata, strings with nothing between them are one.
    pub fn string(&mut self) -> Parsed<String> {
        if self.kind() != Lexeme::String {
            return Err(self.expected("a string in single quotes"));
        }
        let mut text = unquote(self.advance().text(self.source));
        while self.kind() == Lexeme::String {
            text += &unquote(self.advance().text(self.source));
        }
        Ok(text)
    }

    /// A string, or hexadecimal digits with a suffix that says what they stand for.
    fn string_literal(&mut self) -> Parsed<Literal> {
        let start = self.span();
        let text = self.string()?;
        let suffix = if self.is_adjacent() { self.peek() } else { "" };
        let literal = match suffix {
            "XB" | "XBF" | "XBV" => hex_bytes(&text).map(Literal::Bytes),
            "XC" | "XCF" | "XCV" => hex_bytes(&text)
                .map(|bytes| Literal::String(bytes.into_iter().map(char::from).collect())),
            "X" | "XI" | "XI4" => hex_integer(&text, 32),
            "XI1" => hex_integer(&text, 8),
            "XI2" => hex_integer(&text, 16),
            "XI8" => hex_integer(&text, 64),
            _ => return Ok(Literal::String(text)),
        };
        self.advance();
        literal.ok_or_else(|| {
            SyntaxError::syntax(self.since(start), "this is not a valid hexadecimal literal")
        })
    }

    /// A string after a word that gives its type or spelling.
    fn prefixed_string(&mut self) -> Parsed<Option<Literal>> {
        let start = self.span();
        let touches = start.end == self.ahead(1).span().start;
        let read: fn(String) -> Option<Literal> = match self.peek() {
            "DATE" => |text| Some(Literal::Date(text)),
            "TIME" => |text| Some(Literal::Time(text)),
            "TIMESTAMP" | "TIMESTAMPTZ" => |text| Some(Literal::Timestamp(text)),
            "X" if touches => |text| hex_bytes(&text).map(Literal::Bytes),
            "E" if touches => |text| backslash_escapes(&text).map(Literal::String),
            "_UNICODE" if self.ahead(2).text.starts_with("XC") => {
                |text| hex_utf16(&text).map(Literal::String)
            }
            "N" if touches => |text| Some(Literal::String(text)),
            "_LATIN" | "_UNICODE" => {
                self.advance();
                return self.string_literal().map(Some);
            }
            "_GRAPHIC" | "_KANJISJIS" | "_KANJI1" => {
                return Err(self.unsupported(Feature::CharacterSet));
            }
            "PERIOD" => |text| Some(Literal::Period(text)),
            _ => return Ok(None),
        };
        if matches!(self.peek(), "E" | "TIMESTAMPTZ") {
            self.note_next();
        }
        let has_suffix = self.peek() == "_UNICODE";
        self.advance();
        let literal = read(self.string()?);
        if has_suffix {
            self.advance();
        }
        literal
            .map(Some)
            .ok_or_else(|| SyntaxError::syntax(self.since(start), "this literal is malformed"))
    }

    /// `U&'#00E9' [UESCAPE '#']`.
    fn unicode_string(&mut self) -> Parsed<Literal> {
        let start = self.span();
        self.expect("U &")?;
        let text = self.string()?;
        let escape = self
            .after("UESCAPE", Self::string)?
            .and_then(|text| text.chars().next())
            .unwrap_or('\\');
        unicode_escapes(&text, escape).map(Literal::String).ok_or_else(|| {
            SyntaxError::syntax(self.since(start), "this string has a malformed Unicode escape")
        })
    }
}

pub(crate) fn exact_number(text: &str, negative: bool) -> Option<Literal> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let whole = whole.trim_start_matches('0');
    if text.contains('E') || whole.len() + fraction.len() > MAX_DECIMAL_DIGITS {
        return None;
    }
    let digits = whole.bytes().chain(fraction.bytes());
    let magnitude = digits.fold(0, |value, digit| value * 10 + i128::from(digit - b'0'));
    let unscaled = if negative { -magnitude } else { magnitude };
    Some(match i64::try_from(unscaled) {
        Ok(value) if !text.contains('.') => Literal::Integer(value),
        _ => Literal::Decimal { unscaled, scale: fraction.len() as u8 },
    })
}

fn hex_value(digits: &str) -> Option<u64> {
    digits
        .bytes()
        .all(|digit| digit.is_ascii_hexdigit())
        .then(|| u64::from_str_radix(digits, 16).ok())?
}

/// An odd last digit is the high half of its byte.
fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let nibble = |digit: &u8| char::from(*digit).to_digit(16).map(|value| value as u8);
    let byte =
        |pair: &[u8]| Some(nibble(pair.first()?)? << 4 | pair.get(1).map_or(Some(0), nibble)?);
    text.as_bytes().chunks(2).map(byte).collect()
}

fn hex_utf16(text: &str) -> Option<String> {
    let bytes = hex_bytes(text)?;
    let units = bytes.chunks(2).map(|pair| pair.try_into().ok().map(u16::from_be_bytes));
    String::from_utf16(&units.collect::<Option<Vec<_>>>()?).ok()
}

/// A two's complement integer of `bits` bits.
fn hex_integer(text: &str, bits: u32) -> Option<Literal> {
    let value = hex_value(text)?;
    let unused = u64::BITS - bits;
    let signed =
        (value.leading_zeros() >= unused).then(|| (value << unused).cast_signed() >> unused)?;
    Some(Literal::Hexadecimal { value: signed, bits })
}

fn code_point(text: &str, digits: usize) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(digits)?;
    Some((char::from_u32(hex_value(digits)? as u32)?, rest))
}

/// Replaces each `escape` and what follows it, as `decode` reads that.
fn unescape(
    mut text: &str,
    escape: char,
    decode: impl Fn(&str) -> Option<(char, &str)>,
) -> Option<String> {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once(escape) {
        let (character, rest) =
            after.strip_prefix(escape).map(|rest| (escape, rest)).or_else(|| decode(after))?;
        plain += before;
        plain.push(character);
        text = rest;
    }
    Some(plain + text)
}

fn unicode_escapes(text: &str, escape: char) -> Option<String> {
    unescape(text, escape, |after| {
        after.strip_prefix('+').map_or(code_point(after, 4), |long| code_point(long, 6))
    })
}

fn backslash_escapes(text: &str) -> Option<String> {
    unescape(text, '\\', |after| match after.split_at_checked(1)? {
        ("n", rest) => Some(('\n', rest)),
        ("r", rest) => Some(('\r', rest)),
        ("t", rest) => Some(('\t', rest)),
        ("x", rest) => code_point(rest, 2),
        ("u", rest) => code_point(rest, 4),
        ("U", rest) => code_point(rest, 8),
        _ => None,
    })
}
