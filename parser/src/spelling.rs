//! The spellings that the grammar accepts and Teradata does not, where the syntax tree does not
//! show them.

use crate::Span;

/// A place in a request that is written in another dialect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreign {
    pub spelling: Spelling,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Keywords or symbols, such as `IF EXISTS` or `!=`: in upper case, parted by single blanks.
    Phrase(String),
    /// One of Teradata's reserved words, as a name with no quotes.
    ReservedWord,
    /// LIMIT or FETCH. No count is `LIMIT ALL`, and an empty one is the single row of `FETCH FIRST
    /// ROW`.
    Limit {
        count: Option<Span>,
        with_ties: bool,
    },
    Offset {
        skipped: Span,
    },
    /// `operand::data_type`.
    Cast {
        operand: Span,
        data_type: Span,
    },
    /// An interval literal with no quotes, or with its unit inside them.
    Interval {
        text: String,
        fields: String,
    },
    /// `TRIM(text, characters)`.
    TrimArguments,
    /// VALUES in the place of a SELECT.
    ValuesQuery,
    /// The rows of an INSERT after the first.
    FurtherRows,
    /// `SET (a, b) = (1, 2)`.
    RowAssignment,
    /// `SET t.a = 1`.
    QualifiedAssignment {
        column: Span,
    },
    /// `UPDATE t SET ... FROM s`.
    FromAfterSet,
    Truncate {
        table: Span,
    },
    /// `CREATE INDEX name ON table (columns)`.
    IndexOnTable {
        table: Span,
        columns: Span,
    },
    /// `DROP INDEX name`, with no table.
    IndexWithoutTable,
    /// The objects of a DROP after the first.
    FurtherObjects,
    /// The query of CREATE TABLE AS, with no parentheses.
    BareTableQuery,
    /// CREATE TABLE AS with neither WITH DATA nor WITH NO DATA.
    NoDataClause,
    /// `ALTER TABLE from RENAME TO to`.
    RenameInAlter {
        from: Span,
        to: Span,
    },
    /// `ALTER COLUMN column ...`.
    AlterColumn {
        column: Span,
    },
}
