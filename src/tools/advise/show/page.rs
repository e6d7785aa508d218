//! Advice as an HTML page.

use super::Sheet;
use crate::render::output::text::size;
use crate::render::report::{Axis, BarChart, Page, Table};
use crate::tools::advise::advice::{Advice, Compared, WAY_BACK};
use crate::tools::advise::rating::Figures;

/// The chart shows the dearest requests, up to so many.
const CHARTED_REQUESTS: usize = 40;

impl Advice {
    pub fn page(&self) -> Page {
        let mut page = Page::new(if self.estimated {
            "Design advice, from estimates"
        } else {
            "Design advice"
        });
        let added: f64 =
            self.tables.iter().map(|table| table.bytes_after - table.bytes_before).sum();
        let time = |total: &Figures| self.cells(total).pop().unwrap_or_default();
        page.facts([
            ("time before", time(&self.before)),
            ("time after", time(&self.after)),
            ("changes", self.changes.len().to_string()),
            (
                if added < 0.0 { "space freed" } else { "space added" },
                self.marked(size(added.abs() as u64)),
            ),
        ]);
        for text in self.verdict().into_iter().chain(self.proof()) {
            page.paragraph(text);
        }
        for text in self.warnings() {
            page.warning(text);
        }
        if !self.changes.is_empty() {
            page.section("Changes").paragraph("Each is set against the advised design without it.");
            page.table(table(self.change_sheet())).table(table(self.table_sheet()));
        }
        if self.deployment.is_some() {
            page.section("Script")
                .preformatted(self.script.split(WAY_BACK).next().unwrap_or_default());
            page.folded("The way back", |page| _ = page.preformatted(&self.undo));
        }
        if self.edits().next().is_some() {
            page.section("Requests, as advised");
        }
        for (place, sql) in self.edits() {
            page.paragraph(place).preformatted(sql);
        }
        page.section("Workload");
        page.figure(
            "Time of each request",
            "One run, before its weight is applied.",
            self.chart().draw(),
        );
        page.table(table(self.query_sheet())).folded("The requests", |page| {
            for query in &self.queries {
                page.paragraph(&query.name).preformatted(&query.sql);
            }
        });
        if self.fit.is_worth_showing() {
            page.section("Will it fit?").paragraph(self.fit.basis());
            self.fit.guesses().for_each(|guess| _ = page.paragraph(guess));
            for sheet in self.fit.sheets(!self.changes.is_empty()) {
                page.table(table(sheet));
            }
        }
        if !self.questions.is_empty() {
            page.section("Questions");
        }
        for (text, sql) in self.questions() {
            page.paragraph(text);
            if !sql.is_empty() {
                page.preformatted(sql);
            }
        }
        if !self.findings.is_empty() {
            page.section("Findings on the tables as they stand")
                .preformatted(crate::tools::lint::text(&self.findings));
        }
        if !self.notes.is_empty() {
            page.section("Notes");
        }
        for note in &self.notes {
            page.paragraph(note);
        }
        page
    }

    fn chart(&self) -> BarChart {
        let mut queries: Vec<&Compared> = self.queries.iter().filter(|it| it.does_work()).collect();
        queries.sort_by(|a, b| {
            (b.weight * b.before.simulated_us).total_cmp(&(a.weight * a.before.simulated_us))
        });
        let milliseconds = |figures: Figures| {
            if figures.failure.is_some() { f64::NAN } else { figures.simulated_us / 1e3 }
        };
        let group = |query: &Compared| {
            (query.short_name(), [query.before, query.after].map(milliseconds).to_vec())
        };
        BarChart {
            axis: Axis::linear(if self.estimated { "estimated ms" } else { "simulated ms" }),
            series: vec!["before".to_owned(), "after".to_owned()],
            groups: queries.into_iter().take(CHARTED_REQUESTS).map(group).collect(),
        }
    }
}

fn table(Sheet { labels, figures, rows }: Sheet) -> Table {
    let mut table = Table::new(labels.iter().chain(figures));
    rows.into_iter().for_each(|row| table.row(row));
    table
}
