//! The report of a run: its requests, pictures of the costliest, and the spread of its tables.

mod bins;
mod heat;
mod matrix;
mod record;
mod recorder;
mod request;
mod spread;
mod timeline;
mod waits;

use amp::Counters;

pub use recorder::{Recorder, Sent};
pub use spread::Spread;

use super::{Page, Table};
use crate::render::output::text::{counted, duration, grouped, size};
use record::RequestRecord;

/// What the requests' sections may take. The lists and the tables' figures are capped well below 1
/// MB.
const PICTURE_BYTES: usize = 3_500_000;

impl Recorder {
    /// `last` is the latest request, which is drawn whatever it cost.
    pub fn page(&self, title: &str, amps: usize, last: Option<Sent>, tables: &[Spread]) -> Page {
        let last = last
            .filter(|_| self.requests > 0)
            .and_then(|last| RequestRecord::new(self.requests, last));
        let drawn = within_budget(last.iter().chain(self.costliest()));

        let mut page = Page::new(title);
        let system = [("AMPs", grouped(amps as u64)), ("Requests", grouped(self.requests))];
        page.facts(system.into_iter().chain(cost_facts(&self.total)));
        if self.failures > 0 {
            page.warning(format!("{} failed.", counted(self.failures, "request")));
        }
        page.section("Requests");
        self.list(&mut page, &drawn);
        // The changes before a query are mostly its set-up, so their figures make way for it.
        let last_query = drawn.iter().rposition(|record| record.is_query).unwrap_or(0);
        for (position, record) in drawn.iter().enumerate() {
            page.section(format!("Request {}", record.headline.number));
            request::describe(&mut page, record, !record.is_query && position < last_query);
        }
        self.turns.describe(&mut page);
        spread::describe(&mut page, tables);
        page
    }

    fn list(&self, page: &mut Page, drawn: &[&RequestRecord]) {
        if self.requests == 0 {
            page.paragraph("No request has run.");
            return;
        }
        let later = drawn
            .iter()
            .map(|record| &record.headline)
            .filter(|headline| headline.number > self.first.len() as u64);
        let headlines: Vec<_> = self.first.iter().chain(later).collect();
        let mut text =
            "The costliest requests and the last are drawn below; their numbers are links."
                .to_owned();
        if let left_out @ 1.. = self.requests - headlines.len() as u64 {
            text += &format!(
                " The list leaves out {}, which the totals include.",
                counted(left_out, "later request")
            );
        }
        let mut table = Table::new([
            "Request",
            "Line",
            "SQL",
            "Result",
            "Block reads",
            "Block writes",
            "Messages",
            "Simulated time",
        ]);
        for headline in headlines {
            // The list is itself the first section.
            let link = drawn
                .iter()
                .position(|record| record.headline.number == headline.number)
                .map(|at| at + 2);
            let cost = &headline.counters;
            let what = [
                headline.number.to_string(),
                headline.line.to_string(),
                headline.opening.clone(),
                headline.result.clone(),
            ];
            let counts = [cost.block_reads, cost.block_writes, cost.messages].map(grouped);
            table.linked_row(
                link,
                what.into_iter().chain(counts).chain([duration(cost.simulated_us)]),
            );
        }
        page.paragraph(text).table(table);
    }
}

impl Sent<'_> {
    /// This request alone.
    pub fn page(self) -> Page {
        let mut page = Page::new("");
        match RequestRecord::new(1, self) {
            Some(record) => request::describe(&mut page, &record, false),
            None => _ = page.preformatted(self.sql).paragraph("The request had no steps."),
        }
        page
    }
}

/// As many of the requests as the budget holds, in the order in which they ran.
fn within_budget<'a>(
    by_priority: impl Iterator<Item = &'a RequestRecord>,
) -> Vec<&'a RequestRecord> {
    let (mut chosen, mut left): (Vec<&RequestRecord>, _) = (Vec::new(), PICTURE_BYTES);
    for record in by_priority {
        if chosen.iter().any(|other| other.headline.number == record.headline.number) {
            continue;
        }
        let mut trial = Page::new("");
        request::describe(&mut trial, record, true);
        if let Some(rest) = left.checked_sub(trial.to_string().len()) {
            left = rest;
            chosen.push(record);
        }
    }
    chosen.sort_by_key(|record| record.headline.number);
    chosen
}

fn cost_facts(cost: &Counters) -> [(&'static str, String); 6] {
    [
        ("Simulated time", duration(cost.simulated_us)),
        ("Block reads", grouped(cost.block_reads)),
        ("Block writes", grouped(cost.block_writes)),
        ("Messages", grouped(cost.messages)),
        ("Rows moved", grouped(cost.rows_moved)),
        ("Peak spool", size(cost.spool_bytes)),
    ]
}
