//! How each table's rows lie over the AMPs.

use std::cmp::Reverse;

use amp::meter::skew_factor;

use super::bins::{Bins, highest};
use crate::render::output::text::{counted, grouped, size};
use crate::render::report::chart::exact;
use crate::render::report::drawing::{Drawing, HALF_WIDTH, Point, Rect};
use crate::render::report::{Axis, Page, Table};

const MAX_LISTED: usize = 200;
const MAX_DRAWN: usize = 24;
const MAX_BARS: usize = 64;
const PLOT: Rect = Rect { x: 66.0, y: 8.0, width: HALF_WIDTH - 66.0, height: 110.0 };

pub struct Spread {
    pub name: String,
    pub primary_index: String,
    pub bytes: u64,
    pub rows_per_amp: Vec<u64>,
}

pub(super) fn describe(page: &mut Page, tables: &[Spread]) {
    if tables.is_empty() {
        return;
    }
    let mut tables: Vec<&Spread> = tables.iter().collect();
    tables.sort_by_cached_key(|table| Reverse(table.rows()));
    let mut text =
        "Where the rows lie at the end, largest table first. Skew is 100 × (1 − average ÷ most): \
         0% is even."
            .to_owned();
    if tables.len() > MAX_LISTED {
        text += &format!(" Of {}, {MAX_LISTED} are listed.", counted(tables.len() as u64, "table"));
    }
    if tables.get(MAX_DRAWN).is_some_and(|table| table.rows() > 0) {
        text += &format!(" The largest {MAX_DRAWN} are drawn.");
    }
    let mut list = Table::new([
        "Table",
        "Primary index",
        "Rows",
        "Size",
        "Most on an AMP",
        "Empty AMPs",
        "Skew",
    ]);
    tables.iter().take(MAX_LISTED).for_each(|table| list.row(table.cells()));
    page.section("Tables").paragraph(text).table(list);
    tables.iter().take(MAX_DRAWN).for_each(|table| table.describe(page));
}

impl Spread {
    /// This table alone.
    pub fn page(&self, title: &str) -> Page {
        let mut page = Page::new(title);
        match self.rows() {
            0 => _ = page.paragraph("The table is empty."),
            _ => self.describe(&mut page),
        }
        page
    }

    fn rows(&self) -> u64 {
        self.rows_per_amp.iter().sum()
    }

    fn figures(&self) -> Vec<f64> {
        self.rows_per_amp.iter().map(|rows| *rows as f64).collect()
    }

    fn cells(&self) -> [String; 7] {
        [
            self.name.clone(),
            self.primary_index.clone(),
            grouped(self.rows()),
            size(self.bytes),
            grouped(self.rows_per_amp.iter().copied().max().unwrap_or(0)),
            grouped(self.rows_per_amp.iter().filter(|rows| **rows == 0).count() as u64),
            format!("{:.1}%", skew_factor(self.figures())),
        ]
    }

    fn describe(&self, page: &mut Page) {
        let rows = self.figures();
        let Some((fullest, most)) = highest(&rows) else { return };
        let (bins, average) =
            (Bins::new(rows.len(), MAX_BARS), self.rows() as f64 / rows.len() as f64);
        let caption = format!(
            "AMP {fullest} has the most: {}. The dashed line is the average, {}.{}",
            counted(most as u64, "row"),
            exact(average),
            bins.remark("bar", "the fullest")
        );

        let mut drawing = Drawing::new(HALF_WIDTH, PLOT.bottom() + 38.0);
        let scale = Axis::linear("Rows").fit([most]);
        scale.draw_beside(&mut drawing, PLOT);
        bins.draw_below(&mut drawing, PLOT, "AMP");
        let pitch = PLOT.width / bins.count() as f64;
        for (bin, held) in bins.maxima(&rows).enumerate().filter(|(_, held)| *held > 0.0) {
            let height = (scale.share(held) * PLOT.height).max(1.0);
            let at = Point(PLOT.x + (bin as f64 + 0.1) * pitch, PLOT.bottom() - height);
            let class =
                if held > 2.0 * average && held > average + 10.0 { "bar hot" } else { "bar s0" };
            drawing.rect(class, at, pitch * 0.8, height).tip(&format!(
                "{}: {}",
                bins.name(bin),
                exact(held)
            ));
        }
        let y = scale.y(PLOT, average);
        drawing.line("average", [Point(PLOT.x, y), Point(PLOT.right(), y)]);
        page.figure(&self.name, caption, drawing);
    }
}
