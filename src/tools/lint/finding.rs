//! A finding, and how a list of them is shown: as paragraphs, or as rows.

use amp::{DataType, TableId, Value};

use crate::engine::outcome::Listing;
use crate::numbers::seconds;
use crate::render::output::text::{duration, paragraph};

const HOUR_US: f64 = 3.6e9;

/// In the order in which findings of equal cost are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    ProductJoin,
    LargeSelfJoin,
    RangeJoin,
    NotInOverNulls,
    RowByRow,
    SkewedPrimaryIndex,
    SetTableCollisions,
    MismatchedTypes,
    HiddenIndex,
    SkewedRedistribution,
    SkewedWindow,
    LargeBuildSide,
    UniqueNupi,
    MissingStatistics,
    StaleStatistics,
    UnusedIndex,
    Refused,
    AnsweredDifferently,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    /// The table, index or columns that it is about.
    pub subject: String,
    pub tables: Vec<TableId>,
    /// Where the dearest request that shows it starts, in its script.
    pub line: Option<usize>,
    /// The estimated time of the steps that it concerns, over all their runs.
    pub cost_us: Option<f64>,
    pub evidence: String,
    /// The evidence rests on statistics or on the optimizer's estimates, and was not counted in the
    /// rows.
    pub estimated: bool,
    /// What only the user can know, and must answer with yes before the fix is right.
    pub question: Option<String>,
    pub fix: Fix,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub advice: String,
    /// Requests that carry the advice out, each ending in a semicolon. None if the query has to
    /// change.
    pub sql: Vec<String>,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ProductJoin => "product join",
            Self::LargeSelfJoin => "large self-join",
            Self::RangeJoin => "range join",
            Self::NotInOverNulls => "NOT IN over NULLs",
            Self::RowByRow => "row by row",
            Self::SkewedWindow => "skewed window",
            Self::SkewedPrimaryIndex => "skewed primary index",
            Self::SetTableCollisions => "SET table collisions",
            Self::MismatchedTypes => "mismatched types",
            Self::HiddenIndex => "hidden index",
            Self::SkewedRedistribution => "skewed redistribution",
            Self::LargeBuildSide => "large build side",
            Self::UniqueNupi => "unique NUPI",
            Self::MissingStatistics => "missing statistics",
            Self::StaleStatistics => "stale statistics",
            Self::UnusedIndex => "unused index",
            Self::Refused => "Teradata refuses",
            Self::AnsweredDifferently => "Teradata differs",
        }
    }
}

impl Finding {
    /// As in `line 12, ~3.2 s`.
    pub fn place_and_cost(&self) -> Option<String> {
        // A departure's subject names its line.
        let line =
            self.line.filter(|_| self.kind < Kind::Refused).map(|line| format!("line {line}"));
        let cost = self.cost_us.map(|cost| {
            format!("~{}", if cost < HOUR_US { duration(cost) } else { seconds(cost) })
        });
        line.into_iter().chain(cost).reduce(|line, cost| format!("{line}, {cost}"))
    }
}

impl Fix {
    pub(super) fn by_hand(advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), sql: Vec::new() }
    }

    pub(super) fn by_request(advice: impl Into<String>, request: String) -> Self {
        Self { advice: advice.into(), sql: vec![request] }
    }

    /// Both, in turn.
    pub(super) fn then(&self, next: &Self) -> Self {
        Self {
            advice: format!("{} {}", self.advice, next.advice),
            sql: [&self.sql[..], &next.sql].concat(),
        }
    }
}

/// Numbered paragraphs. The SQL is never wrapped, so that it can be copied.
pub fn text(findings: &[Finding]) -> String {
    let labelled = |label: &str, text: &str| paragraph(&format!("{label}: {text}"), 3, 3) + "\n";
    let mut text = String::new();
    for (number, finding) in (1..).zip(findings) {
        let place = finding.place_and_cost().map(|place| format!(" [{place}]")).unwrap_or_default();
        text += &format!("{number}. {}: {}{place}\n", finding.kind.name(), finding.subject);
        text += &labelled(
            if finding.estimated { "Evidence (estimated)" } else { "Evidence" },
            &finding.evidence,
        );
        text.extend(finding.question.iter().map(|question| labelled("Question", question)));
        text += &labelled(
            if finding.question.is_some() { "Fix, if so" } else { "Fix" },
            &finding.fix.advice,
        );
        text.extend(
            finding.fix.sql.iter().map(|request| textwrap::indent(request, "     ") + "\n"),
        );
        text.push('\n');
    }
    text
}

/// A row for each finding.
pub fn listing(findings: &[Finding]) -> Listing {
    let texts = |names: &'static [&str]| names.iter().map(|name| (*name, DataType::TEXT));
    let columns = texts(&["finding", "subject", "evidence"])
        .chain([("estimated", DataType::Boolean)])
        .chain(texts(&["question", "fix", "fix_sql"]))
        .chain([("line", DataType::BigInt), ("cost_us", DataType::Float)]);
    let row = |finding: &Finding| -> Vec<Value> {
        let sql = Some(finding.fix.sql.join("\n")).filter(|sql| !sql.is_empty());
        vec![
            finding.kind.name().into(),
            finding.subject.as_str().into(),
            finding.evidence.as_str().into(),
            finding.estimated.into(),
            finding.question.as_deref().into(),
            finding.fix.advice.as_str().into(),
            sql.into(),
            finding.line.map(|line| line as u64).into(),
            finding.cost_us.map(f64::round).into(),
        ]
    };
    let columns = columns.map(|(name, ty)| (name.to_owned(), ty)).collect();
    Listing { columns, rows: findings.iter().map(row).collect() }
}
