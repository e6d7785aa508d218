//! Interval qualifiers and literals, in the standard spelling and in PostgreSQL's.

use super::Parser;
use crate::ast::{IntervalField, IntervalQualifier, Literal};
use crate::error::Parsed;
use crate::lexer::Lexeme;
use crate::{Feature, Span, Spelling, SyntaxError};

const MICROS_PER_SECOND: i128 = 1_000_000;
const MICROS_PER_MINUTE: i128 = 60 * MICROS_PER_SECOND;
const MICROS_PER_HOUR: i128 = 60 * MICROS_PER_MINUTE;
const MICROS_PER_DAY: i128 = 24 * MICROS_PER_HOUR;

fn field_named(word: &str) -> Option<IntervalField> {
    Some(match word {
        "YEAR" => IntervalField::Year,
        "MONTH" => IntervalField::Month,
        "DAY" => IntervalField::Day,
        "HOUR" => IntervalField::Hour,
        "MINUTE" => IntervalField::Minute,
        "SECOND" => IntervalField::Second,
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn at_interval_field(&self) -> bool {
        field_named(self.peek()).is_some()
    }

    fn interval_field(&mut self) -> Parsed<IntervalField> {
        let field = field_named(self.peek())
            .ok_or_else(|| self.expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND"))?;
        Ok(self.take(field))
    }

    pub fn interval_qualifier(&mut self) -> Parsed<IntervalQualifier> {
        let span = self.span();
        let start = self.interval_field()?;
        let (precision, fraction) = self.precision_and_scale()?;
        if fraction.is_some() && start != IntervalField::Second {
            return Err(SyntaxError::syntax(
                self.since(span),
                "only SECOND has a fractional precision",
            ));
        }
        let Some(end) = self.after("TO", Self::interval_field)? else {
            return Ok(IntervalQualifier { start, end: start, precision, fraction });
        };
        if start >= end || (start <= IntervalField::Month) != (end <= IntervalField::Month) {
            let message = "an interval runs from YEAR to MONTH, or from DAY, HOUR or MINUTE to a \
                smaller field";
            return Err(SyntaxError::syntax(self.since(span), message));
        }
        let fraction = if end == IntervalField::Second { self.optional_size()? } else { None };
        Ok(IntervalQualifier { start, end, precision, fraction })
    }

    pub fn at_interval_literal(&self) -> bool {
        let signed = usize::from(matches!(self.ahead(1).text, "-" | "+"));
        match self.ahead(1 + signed).kind {
            Lexeme::String => true,
            Lexeme::Number => field_named(self.ahead(2 + signed).text).is_some(),
            _ => false,
        }
    }

    pub fn interval_literal(&mut self) -> Parsed<Literal> {
        let start = self.advance();
        let negative = self.eat_choice(&[("-", true), ("+", false)]) == Some(true);
        let is_quoted = self.kind() != Lexeme::Number;
        let text = if is_quoted { self.string()? } else { self.take(self.peek()).to_owned() };
        let is_standard = is_quoted && self.at_interval_field();
        let (text, qualifier) = if self.at_interval_field() {
            (text, self.interval_qualifier()?)
        } else {
            worded_interval(&text, self.since(start), self.is_stored)?
        };
        let text = match text.trim().strip_prefix('-') {
            _ if !negative => text,
            Some(magnitude) => magnitude.to_owned(),
            None => format!("-{}", text.trim().trim_start_matches('+')),
        };
        if !is_standard {
            let spelling =
                Spelling::Interval { text: text.clone(), fields: field_names(qualifier) };
            self.note(spelling, self.since(start));
        }
        Ok(Literal::Interval { text, qualifier })
    }
}

/// As in `DAY TO SECOND`.
fn field_names(IntervalQualifier { start, end, .. }: IntervalQualifier) -> String {
    let names = if start == end { format!("{start:?}") } else { format!("{start:?} TO {end:?}") };
    names.to_ascii_uppercase()
}

/// PostgreSQL's `1 day 2 hours` as the text and qualifier of a standard literal.
pub(super) fn worded_interval(
    text: &str,
    span: Span,
    is_stored: bool,
) -> Parsed<(String, IntervalQualifier)> {
    let malformed =
        || SyntaxError::syntax(span, "expected an interval such as '3' DAY or '3 days'");
    let parts = interval_parts(text, is_stored).ok_or_else(malformed)?;
    let smallest = parts.iter().map(|(field, _)| *field).max().ok_or_else(malformed)?;
    let in_months = smallest <= IntervalField::Month;
    if parts.iter().any(|(field, _)| (*field <= IntervalField::Month) != in_months) {
        return Err(SyntaxError::unsupported(span, Feature::MixedInterval));
    }
    let total: i128 = parts.iter().map(|(_, amount)| amount).sum();
    let (sign, size) = (if total < 0 { "-" } else { "" }, total.abs());
    let qualifier = |start, end| IntervalQualifier { start, end, precision: None, fraction: None };
    Ok(if parts.len() == 1 && total % field_size(smallest) == 0 {
        ((total / field_size(smallest)).to_string(), qualifier(smallest, smallest))
    } else if in_months {
        (
            format!("{sign}{}-{:02}", size / 12, size % 12),
            qualifier(IntervalField::Year, IntervalField::Month),
        )
    } else {
        let (days, hours) = (size / MICROS_PER_DAY, size / MICROS_PER_HOUR % 24);
        let (minutes, seconds) = (size / MICROS_PER_MINUTE % 60, size / MICROS_PER_SECOND % 60);
        let text = format!(
            "{sign}{days} {hours:02}:{minutes:02}:{seconds:02}.{:06}",
            size % MICROS_PER_SECOND
        );
        (text, qualifier(IntervalField::Day, IntervalField::Second))
    })
}

/// In months or in microseconds.
fn field_size(field: IntervalField) -> i128 {
    match field {
        IntervalField::Year => 12,
        IntervalField::Month => 1,
        IntervalField::Day => MICROS_PER_DAY,
        IntervalField::Hour => MICROS_PER_HOUR,
        IntervalField::Minute => MICROS_PER_MINUTE,
        IntervalField::Second => MICROS_PER_SECOND,
    }
}

/// Each amount in the text, in months or microseconds, with the field in which it was written.
fn interval_parts(text: &str, rounds_months: bool) -> Option<Vec<(IntervalField, i128)>> {
    const LARGEST_AMOUNT: f64 = 1e18;
    let amount = |number: &str, size: i128| {
        let amount = number.parse::<f64>().ok()? * size as f64;
        (amount.abs() < LARGEST_AMOUNT).then_some(amount.round() as i128)
    };
    let mut parts = Vec::new();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        if word.contains(':') {
            let (sign, clock) = word.strip_prefix('-').map_or((1, word), |clock| (-1, clock));
            let fields = [IntervalField::Hour, IntervalField::Minute, IntervalField::Second];
            for (field, number) in fields.into_iter().zip(clock.splitn(3, ':')) {
                parts.push((field, sign * amount(number, field_size(field))?));
            }
            continue;
        }
        let (number, unit) = match word.find(char::is_alphabetic) {
            Some(index) => word.split_at(index),
            None => (word, words.next()?),
        };
        let (field, size) = unit_named(&unit.to_ascii_uppercase())?;
        let is_in_months = matches!(field, IntervalField::Year | IntervalField::Month);
        if is_in_months
            && !rounds_months
            && (number.parse::<f64>().ok()? * size as f64).fract() != 0.0
        {
            return None;
        }
        parts.push((field, amount(number, size)?));
    }
    Some(parts)
}

fn unit_named(unit: &str) -> Option<(IntervalField, i128)> {
    let field = match unit {
        "W" | "WEEK" | "WEEKS" => return Some((IntervalField::Day, 7 * MICROS_PER_DAY)),
        "MS" | "MILLISECOND" | "MILLISECONDS" => return Some((IntervalField::Second, 1_000)),
        "US" | "MICROSECOND" | "MICROSECONDS" => return Some((IntervalField::Second, 1)),
        "Y" => IntervalField::Year,
        "MON" | "MONS" => IntervalField::Month,
        "D" => IntervalField::Day,
        "H" => IntervalField::Hour,
        "M" | "MIN" | "MINS" => IntervalField::Minute,
        "S" | "SEC" | "SECS" => IntervalField::Second,
        _ => field_named(unit.strip_suffix('S').unwrap_or(unit))?,
    };
    Some((field, field_size(field)))
}
