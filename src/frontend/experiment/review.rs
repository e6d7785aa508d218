//! What the results come to: failed queries, warnings and verdicts, for the terminal and for the
//! report.

use std::collections::{HashMap, HashSet};

use super::Experiment;
use super::expectation::Verdict;
use super::measurement::Fault;
use super::results::{Results, Row};
use crate::error::{Code, Error};
use crate::render::output::text::{counted, grouped};
use crate::render::output::{Align, Grid, Printer, styles};
use crate::render::report::{Page, Table};

/// Of each kind, the most failures, warnings or breaches that are listed.
const MAX_LISTED: usize = 10;
const MAX_TERMINAL_ROWS: usize = 60;

pub struct Review<'a> {
    experiment: &'a Experiment,
    results: &'a Results<'a>,
    is_complete: bool,
    verdicts: Vec<Verdict<'a>>,
    /// The failures that no expectation allows for, each with where it happened.
    faults: Vec<(&'a Fault, String)>,
    warnings: Vec<String>,
}

impl<'a> Review<'a> {
    pub fn new(experiment: &'a Experiment, results: &'a Results<'a>) -> Self {
        let expectations = &experiment.expectations;
        let foreseen = expectations
            .iter()
            .flat_map(|expectation| expectation.trials_that_may_fail())
            .filter_map(|(trial, variant)| {
                let row = results.row(trial)?;
                variant
                    .map_or(Some(row), |variant| results.beside(row, variant))
                    .map(|row| (row.trial.point, &row.trial.query))
            });
        let foreseen: HashSet<_> = foreseen.collect();
        let faults = results.rows().filter_map(|row| {
            let fault = row.measurement.fault.as_ref()?;
            let is_news =
                fault.in_setup || !foreseen.contains(&(row.trial.point, &row.trial.query));
            is_news.then_some((fault.shown.as_str(), fault, row))
        });
        let warnings = results.rows().flat_map(|row| {
            row.measurement.warnings.iter().map(move |warning| (warning.as_str(), warning, row))
        });
        Self {
            experiment,
            results,
            is_complete: results.rows().count() == results.design.trials.len(),
            verdicts: expectations.iter().map(|expectation| expectation.judge(results)).collect(),
            faults: once_each(faults),
            warnings: once_each(warnings)
                .into_iter()
                .map(|(text, rows)| format!("{text} In {rows}."))
                .collect(),
        }
    }

    pub fn is_failure(&self) -> bool {
        !self.faults.is_empty() || self.unmet().next().is_some()
    }

    /// A shard may hold none of the rows that an expectation is about.
    fn unmet(&self) -> impl Iterator<Item = &Verdict<'a>> {
        self.verdicts
            .iter()
            .filter(|verdict| !verdict.is_met() && (self.is_complete || verdict.checked > 0))
    }

    pub fn print_overview(&self, printer: &mut Printer) {
        let measures = self.measures();
        let (headings, rows) = self.results.overview(&measures);
        let is_text = |name: &str| {
            !measures.contains(&name)
                && self.results.design.values(name).all(|value| value.as_f64().is_none())
        };
        let align = |name: &str| if is_text(name) { Align::Left } else { Align::Right };
        let mut grid = Grid::new(headings.iter().map(|name| (name.as_str(), align(name))));
        rows.take(MAX_TERMINAL_ROWS).for_each(|cells| grid.row(cells));
        let more = match self.results.design.trials.len().saturating_sub(MAX_TERMINAL_ROWS) {
            0 => String::new(),
            more => format!("... and {}.\n", counted(more as u64, "more row")),
        };
        printer.say(&format!("{grid}{more}\n"));
    }

    pub fn print_problems(&self, printer: &mut Printer) {
        self.warnings.iter().take(MAX_LISTED).for_each(|warning| printer.warn(warning));
        for (fault, rows) in self.faults.iter().take(MAX_LISTED) {
            let text =
                crate::render::output::text::printable_lines(&describe(fault, rows)).into_owned();
            let (headline, detail) = text.split_once('\n').unwrap_or((&text, ""));
            printer.console.diagnose(styles::FAILURE, headline, &format!("{detail}\n\n"));
        }
        for verdict in self.unmet() {
            let error = Error::new(
                Code::Unmet,
                format!("Expected {}. {}.", verdict.expectation.text, outcome(verdict)),
            );
            let failure = self.experiment.document.failure(verdict.expectation.span, error);
            printer.failure_with(&failure, &breaches(verdict));
        }
    }

    /// As in `12 rows; 1 query failed; 2 of 3 expectations met`.
    pub fn tally(&self) -> String {
        let mut parts = vec![counted(self.results.rows().count() as u64, "row")];
        let failed = self.failed_rows();
        parts.extend((failed > 0).then(|| format!("{} failed", grouped(failed))));
        parts.extend(self.expectations_met().map(|met| format!("{met} expectations met")));
        parts.join("; ")
    }

    pub fn page(&self) -> Page {
        let Experiment { document, design, charts, .. } = self.experiment;
        let mut page = Page::new(design.definition.title.as_ref().unwrap_or(&document.source.name));
        design.definition.description.iter().for_each(|text| _ = page.paragraph(text));
        let counts =
            [("Points", design.points.len()), ("Queries", design.definition.queries().len())];
        let mut facts: Vec<_> = counts.map(|(name, count)| (name, grouped(count as u64))).into();
        let varying = design.varying();
        for (label, name) in [("AMPs", "amps"), ("Profile", "profile"), ("Seed", "seed")] {
            let first = design
                .values(name)
                .next()
                .filter(|first| design.values(name).all(|value| value == *first));
            facts.extend(first.map(|value| (label, value.text.clone())));
        }
        facts.extend((!varying.is_empty()).then(|| ("Varied", varying.join(", "))));
        facts
            .extend((self.failed_rows() > 0).then(|| ("Failed rows", grouped(self.failed_rows()))));
        facts.extend(self.expectations_met().map(|met| ("Expectations met", met)));
        page.facts(facts);
        for (fault, rows) in self.faults.iter().take(MAX_LISTED) {
            page.warning(format!("Failure {} in {rows}.", fault.code))
                .preformatted(describe(fault, rows));
        }
        self.warnings.iter().take(MAX_LISTED).for_each(|warning| _ = page.warning(warning));
        for verdict in self.unmet() {
            page.warning(format!("Expected {}. {}.", verdict.expectation.text, outcome(verdict)));
            if verdict.checked > 0 {
                page.preformatted(breaches(verdict).join("\n"));
            }
        }
        charts.draw(&mut page, self.results);
        if !self.verdicts.is_empty() {
            let mut table = Table::new(["Expected", "Line", "Outcome"]);
            for verdict in &self.verdicts {
                let line = document.line(verdict.expectation.span).to_string();
                table.row([verdict.expectation.text.clone(), line, outcome(verdict)]);
            }
            page.section("Expectations").table(table);
        }
        let measures = self.measures();
        let (headings, rows) = self.results.overview(&measures);
        let mut table = Table::new(headings);
        rows.for_each(|cells| table.row(cells));
        page.section("Results")
            .paragraph("results.csv and results.json hold every counter.")
            .table(table);
        page.section("The file")
            .preformatted(parser::script::mask_quoted_passwords(&document.source.text));
        page
    }

    fn measures(&self) -> Vec<&'static str> {
        self.experiment.charts.measures(self.results).iter().map(|measure| measure.name).collect()
    }

    fn failed_rows(&self) -> u64 {
        self.results.rows().filter(|row| row.measurement.fault.is_some()).count() as u64
    }

    fn expectations_met(&self) -> Option<String> {
        let met = self.verdicts.iter().filter(|verdict| verdict.is_met()).count();
        (!self.verdicts.is_empty()).then(|| format!("{met} of {}", self.verdicts.len()))
    }
}

/// The first item with each text, and its rows, as in `lookup at amps=4 and 3 more rows`.
fn once_each<'a, T>(items: impl Iterator<Item = (&'a str, T, Row<'a>)>) -> Vec<(T, String)> {
    let (mut firsts, mut repeats) = (Vec::new(), HashMap::new());
    for (text, item, row) in items {
        repeats.entry(text).and_modify(|count| *count += 1).or_insert_with(|| {
            firsts.push((text, item, row));
            0
        });
    }
    let rows = |(text, item, row): (&str, T, Row)| match repeats[text] {
        0 => (item, row.label()),
        more => (item, format!("{} and {}", row.label(), counted(more, "more row"))),
    };
    firsts.into_iter().map(rows).collect()
}

fn describe(fault: &Fault, rows: &str) -> String {
    format!("{}\n    In {}{rows}.", fault.shown, if fault.in_setup { "the set-up of " } else { "" })
}

fn outcome(verdict: &Verdict) -> String {
    let tests = counted(verdict.checked as u64, "test");
    match (verdict.checked, verdict.breaches.len()) {
        (0, _) => "No row has the figures to test it".to_owned(),
        (_, 0) => format!("Met in {tests}"),
        (_, breaches) => format!("Not met in {} of {tests}", grouped(breaches as u64)),
    }
}

fn breaches(verdict: &Verdict) -> Vec<String> {
    let more = verdict.breaches.len().saturating_sub(MAX_LISTED);
    let more = (more > 0).then(|| format!("... and {} more.", grouped(more as u64)));
    verdict.breaches.iter().take(MAX_LISTED).cloned().chain(more).collect()
}
