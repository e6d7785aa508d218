//! Statements about statistics.

use super::{Ident, Literal, ObjectName};
use crate::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct CollectStatistics {
    pub table: ObjectName,
    /// `COLLECT SUMMARY STATISTICS`.
    pub summary: bool,
    pub options: StatisticsOptions,
    /// Empty means those collected before.
    pub targets: Vec<StatisticsTarget>,
    /// `FROM table`: copy that table's statistics.
    pub copy_from: Option<ObjectName>,
    /// `VALUES (...)`: take these figures instead of reading rows.
    pub values: Option<Vec<StatisticsValue>>,
}

/// The USING clause.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatisticsOptions {
    pub sample: Option<StatisticsSample>,
    pub max_intervals: Option<u32>,
    pub max_value_length: Option<u32>,
    /// Options with no effect here, such as `THRESHOLD 10 PERCENT`.
    pub inert: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatisticsSample {
    /// `SAMPLE` or `SYSTEM SAMPLE`.
    System,
    Percent(f64),
    /// `NO SAMPLE`.
    None,
}

/// `COLUMN (a, b) [AS name]`, `INDEX (a, b)` or `INDEX name`.
#[derive(Clone, Debug, PartialEq)]
pub enum StatisticsTarget {
    /// `PARTITION` arrives as a column of that name. `COLUMN x` may also name statistics by their
    /// `AS` name.
    Columns {
        columns: Vec<Ident>,
        name: Option<Ident>,
    },
    Index(Ident),
}

/// One literal of `VALUES (...)`.
#[derive(Clone, Debug, PartialEq)]
pub struct StatisticsValue {
    /// The comments between the previous literal and this one, less their stars and outer blanks.
    pub labels: Vec<String>,
    pub value: Literal,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DropStatistics {
    pub table: ObjectName,
    /// Empty means all.
    pub targets: Vec<StatisticsTarget>,
}

/// `SHOW [SUMMARY] [CURRENT] STATISTICS [VALUES] [targets] ON table`.
#[derive(Clone, Debug, PartialEq)]
pub struct ShowStatistics {
    pub table: ObjectName,
    pub summary: bool,
    pub current: bool,
    pub values: bool,
    /// Empty means all.
    pub targets: Vec<StatisticsTarget>,
}

/// `HELP [CURRENT] STATISTICS [ON] table [targets]`.
#[derive(Clone, Debug, PartialEq)]
pub struct HelpStatistics {
    pub table: ObjectName,
    pub current: bool,
    /// Empty means all.
    pub targets: Vec<StatisticsTarget>,
}

/// A table of PostgreSQL's `ANALYZE t (a, b), u`.
#[derive(Clone, Debug, PartialEq)]
pub struct AnalyzeTable {
    pub table: ObjectName,
    /// Empty means every column.
    pub columns: Vec<Ident>,
}
