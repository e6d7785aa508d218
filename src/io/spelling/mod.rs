//! Values as people spell them in files: how a column of text is read, and which type fits it.

mod convert;
mod date;
mod number;
mod survey;

pub use convert::read_column;
pub use date::DateOrder;
pub use number::Marks;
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
}

/// Whether the text is a number or a date, rather than a column's name.
pub fn is_value(text: &str) -> bool {
    [Marks::Point, Marks::Comma].iter().any(|&marks| number::Numeral::read(text, marks).is_some())
        || date::ORDERS.iter().any(|&order| date::Moment::read(text, order).is_some())
}
