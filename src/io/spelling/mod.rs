//! Values as people spell them in files: how a column of text is read, and which type fits it.

mod convert;
mod date;
mod number;
mod survey;

pub use convert::{is_as_stored, read_column, too_many_digits};
pub use date::DateOrder;
pub use number::{Marks, significant_digits};
pub use survey::{Survey, TextExtent, settle};

/// A field that is not NULL.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub text: &'a str,
    pub quoted: bool,
}

impl<'a> Written<'a> {
    /// What a column of numbers or dates sees. There, an empty string and a bare `NULL` are NULL
    /// too.
    #[inline]
    fn typed(self) -> Option<&'a str> {
        let text = self.text.trim_ascii();
        (!text.is_empty() && (self.quoted || !text.eq_ignore_ascii_case("NULL"))).then_some(text)
    }
}

/// How a column's numbers and dates are to be read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spelling {
    pub marks: Marks,
    pub dates: Option<DateOrder>,
    /// Whether a year may have two digits, which only the user can say.
    pub short_years: bool,
    /// Digits that the column has no room for may be dropped.
    pub rounds: bool,
    /// As in JSON: a quoted value is a string, and a bare number has a decimal point.
    pub quotes_mark_text: bool,
}

/// Whether the text is a number or a date, rather than a column's name.
pub fn is_value(text: &str) -> bool {
    [Marks::Point, Marks::Comma].iter().any(|&marks| number::Numeral::read(text, marks).is_some())
        || date::ORDERS.iter().any(|&order| date::Moment::read(text, order).is_some())
}

/// Whether a column's values suggest that points part the file's thousands: it has dates such as
/// 13.04.2025, or it has both 987 and 12.500, which no program would write with a decimal point.
pub fn suggests_grouping_points<'a>(mut values: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_dotted_date = |text: &str| {
        text.split('.').nth(2).is_some() && date::Moment::read(text, DateOrder::Dmy).is_some()
    };
    let is_whole = |text: &str| text != "0" && text.parse::<i16>().is_ok();
    let is_grouped = |text: &str| {
        text.ends_with('0')
            && text.contains('.')
            && number::Numeral::read(text, Marks::Comma).is_some()
    };
    values.clone().any(is_dotted_date) || (values.clone().any(is_whole) && values.any(is_grouped))
}
