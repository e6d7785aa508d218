//! The table of what Teradata refuses for its meaning, though every word of it is Teradata's.

super::rules! {
    unnamed_derived_table() [SyntaxExpected]
        "A derived table needs a name."
        "Write AS and a name after its closing parenthesis.";
}
