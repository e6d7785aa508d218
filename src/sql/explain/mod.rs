//! EXPLAIN: words the steps of a program in Teradata's numbered English.
//!
//! Between the lock steps and END TRANSACTION, which cost nothing here, each paragraph is one step
//! that the machine runs.

mod actuals;
mod join;
mod listing;
mod locks;
mod parallel;
mod source;
mod split;
mod step;
mod why;

use amp::StepReport;
use amp::step::StepId;

pub use listing::{explain_all, step_label};

use crate::sql::catalog::qualified;
use crate::sql::optimize::Program;
use step::Wording;

const LINE_WIDTH: usize = 78;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Give estimated sizes and times.
    pub costs: bool,
    /// List the ways that lost each join.
    pub why: bool,
    /// End with the statistics that would help.
    pub helpstats: bool,
}

/// With `actuals`, each step is followed by what it was expected to cost and what it did.
pub fn explain(program: &Program, options: Options, actuals: Option<&[StepReport]>) -> String {
    explain_all(&[(program, actuals)], options)
}

/// One line for a step, for tables and diagrams.
pub fn summary(program: &Program, step: StepId) -> String {
    Wording::new(program, step).summary()
}

fn recommendations(program: &Program) -> Vec<String> {
    let statements = program.missing_statistics.iter().map(|missing| {
        let table = &missing.table;
        let columns: Vec<_> = missing
            .columns
            .iter()
            .map(|column| parser::quote_identifier(&table.columns[*column].name))
            .collect();
        let name = qualified(&table.database, &table.name);
        let note = if missing.stale { " -- stale" } else { "" };
        format!("     COLLECT STATISTICS COLUMN ({}) ON {name};{note}", columns.join(", "))
    });
    let mut lines: Vec<String> = statements.collect();
    if !lines.is_empty() {
        lines.insert(0, "     BEGIN RECOMMENDED STATS ->".into());
        lines.push("     <- END RECOMMENDED STATS".into());
    }
    lines
}

fn paragraph(label: &str, text: &str) -> String {
    let indent = " ".repeat(label.len());
    let layout =
        textwrap::Options::new(LINE_WIDTH).initial_indent(label).subsequent_indent(&indent);
    textwrap::fill(
        text,
        layout.word_splitter(textwrap::WordSplitter::NoHyphenation).break_words(false),
    )
}
