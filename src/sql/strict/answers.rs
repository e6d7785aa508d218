//! Where Teradata gives another answer than ampsim does by default, or fails rather than convert a
//! value.
//!
//! `bind::teradata` applies these rules to expressions.

use super::{Check, rules};
use crate::error::{Error, Result};

rules! {
    set_column_type(column, first, later)
        "Teradata converts column {column} from {later} to {first}, its type in the first SELECT. \
         Values may be cut, or overflow."
        "CAST that column of the first SELECT to a type that holds all the values.";
    set_column_kind(column, first, later) [SelectListTypes]
        "Corresponding select-list expressions are incompatible: column {column} is {first} in \
         the first SELECT, and {later} here."
        "CAST both to one type. A bare NULL in the first SELECT is an INTEGER.";
    decimal_division(operand)
        "In Teradata {operand} is a DECIMAL, so this division rounds rather than truncates."
        "CAST it to BIGINT.";
    long_literal() [Syntax]
        "a numeric literal has at most 38 digits."
        "Write it with an exponent, as a FLOAT.";
    percentile_type(ty)
        "In Teradata the result has its argument's type, {ty}, and so no further fractional digits."
        "CAST the argument to FLOAT.";
    decode_case()
        "In Teradata DECODE tells upper case from lower."
        "Use CASE, or compare UPPER of both sides.";
    char_to_shorter_varchar(from, to)
        "Teradata drops the pad of a {from} that becomes a {to}."
        "Write TRIM(TRAILING FROM value).";
    blank_char_to_varchar(from, to)
        "Teradata makes a blank {from} an empty {to}."
        "Write TRIM(TRAILING FROM value).";
    fewer_fractional_digits(from, to) [DateTimeOverflow]
        "DateTime field overflow: {from} has more fractional digits than {to}."
        "Cut it as text first, as in CAST(SUBSTR(CAST(value AS CHAR(26)), 1, 19) AS \
         TIMESTAMP(0)), or write CURRENT_TIMESTAMP(0).";
    long_timestamp_text(to) [InvalidTimestamp]
        "Invalid timestamp: the text has more fractional digits than {to}."
        "Cut the text with SUBSTR first.";
    long_time_text(to) [InvalidTime]
        "Invalid time: the text has more fractional digits than {to}."
        "Cut the text with SUBSTR first.";
    long_interval_literal() [Syntax]
        "an interval's leading field has at most four digits."
        "Use a larger unit, or add a number of days to a date.";
    unqualified_difference(later, earlier) [InvalidDateTimeOperation]
        "Invalid operation for DateTime or Interval: {later} - {earlier} needs a qualifier."
        "Write (a - b) DAY(4) TO SECOND, or for times HOUR(2) TO SECOND.";
    time_as_number()
        "In Teradata TIME is the FLOAT hhmmss."
        "Write CURRENT_TIME.";
}

/// The options of a user that change answers, each with the values that `strict` models.
const MODELLED_OPTIONS: [(&str, &[&str]); 2] =
    [("COLLATION", &["ASCII", "HOST"]), ("DEFAULT CHARACTER SET", &["LATIN"])];

impl Check<'_> {
    /// As [`follows`](Self::follows), for a rule that changes too few answers to report each place
    /// where it applies.
    #[must_use]
    pub fn follows_unreported(self) -> bool {
        self.is_strict
    }

    /// Under `strict`, refuses a clause that would be ignored although it changes Teradata's
    /// answers.
    pub fn allow_ignoring(self, clause: &str) -> Result<()> {
        let words = clause.to_ascii_uppercase();
        let asks_for_another = MODELLED_OPTIONS.iter().any(|(option, modelled)| {
            let value = words.strip_prefix(option).map(|rest| rest.trim_matches([' ', '=']));
            value.is_some_and(|value| !modelled.contains(&value))
        });
        if self.is_strict && asks_for_another {
            return Err(Error::unsupported(format_args!("Under strict, a user's {clause}")));
        }
        Ok(())
    }
}
