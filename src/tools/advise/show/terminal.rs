//! Advice on standard output, in each format.

use amp::{DataType, Value};

use super::Sheet;
use crate::engine::outcome::Listing;
use crate::render::output::text::paragraph;
use crate::render::output::{Format, Grid, Printer, styles};
use crate::tools::advise::advice::Advice;
use crate::tools::advise::rating::Figures;

impl Advice {
    /// As CSV, the requests' figures go to standard output, and the text to standard error.
    pub fn print(&self, printer: &mut Printer) {
        match printer.options.format {
            Format::Json => printer.json_lines([self]),
            Format::Csv => {
                printer.listing(self.listing());
                self.say(printer);
            }
            Format::Table => self.say(printer),
        }
    }

    fn say(&self, printer: &mut Printer) {
        let mut section = |heading: &str, text: String| {
            if !text.is_empty() {
                printer.say_styled(styles::HEADING, heading);
                printer.say(&format!("{}\n\n", text.trim_end()));
            }
        };
        section("Advice", [self.verdict(), self.proof(), self.warnings()].concat().join("\n"));
        if !self.changes.is_empty() {
            section(
                "Changes, each against the advised design without it",
                grid(self.change_sheet()),
            );
            section(
                "Script, which --emit writes with its checks and its way back",
                self.statements.clone(),
            );
            section(
                "Requests, as --emit-workload writes them",
                self.edits().map(|(place, sql)| format!("-- {place}\n{sql}")).collect(),
            );
            section("Tables", grid(self.table_sheet()));
        }
        section("Workload", grid(self.query_sheet()));
        if self.fit.is_worth_showing() {
            let remarks: Vec<_> =
                [self.fit.basis()].into_iter().chain(self.fit.guesses()).collect();
            let grids = self.fit.sheets(!self.changes.is_empty()).map(grid);
            let parts: Vec<_> = [remarks.join("\n") + "\n"].into_iter().chain(grids).collect();
            section("Will it fit?", parts.join("\n"));
        }
        section(
            "Questions",
            self.questions()
                .map(|(text, sql)| {
                    format!("{}\n{}\n", paragraph(&text, 0, 0), textwrap::indent(&sql, "  "))
                })
                .collect(),
        );
        section("Findings on the tables as they stand", crate::tools::lint::text(&self.findings));
        section("Notes", self.notes.join("\n"));
    }

    fn listing(&self) -> Listing {
        let labels = ["request", "design", "basis"].map(|name| (name, DataType::TEXT));
        let figures = [
            "weight",
            "block_reads",
            "block_writes",
            "messages",
            "rows_moved",
            "spool_bytes",
            "simulated_us",
            "skew",
            "error",
        ];
        let columns = labels.into_iter().chain(figures.map(|name| (name, DataType::Float)));
        let row = |name: &str, weight: f64, design: &str, figures: &Figures| {
            let labels = [name, design, if self.estimated { "estimated" } else { "measured" }]
                .map(|text| Value::Text(text.to_owned()));
            let numbers = [
                weight,
                figures.block_reads,
                figures.block_writes,
                figures.messages,
                figures.rows_moved,
                figures.spool_bytes,
                figures.simulated_us,
            ];
            let optional = [figures.skew, figures.failure.map(f64::from)]
                .map(|figure| figure.map_or(Value::Null, Value::Float));
            labels.into_iter().chain(numbers.map(Value::Float)).chain(optional).collect()
        };
        let rows = self.queries.iter().flat_map(|query| {
            [("before", &query.before), ("after", &query.after)]
                .map(|(design, figures)| row(&query.name, query.weight, design, figures))
        });
        Listing {
            columns: columns.map(|(name, ty)| (name.to_owned(), ty)).collect(),
            rows: rows.collect(),
        }
    }
}

fn grid(Sheet { labels, figures, rows }: Sheet) -> String {
    let mut grid = Grid::of(labels, figures);
    rows.into_iter().for_each(|row| grid.row(row));
    grid.to_string()
}
