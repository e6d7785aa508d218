//! The heat map: each AMP's time in each step, against the step's average.

use super::bins::Bins;
use super::record::Actual;
use crate::render::output::text::duration;
use crate::render::report::Page;
use crate::render::report::drawing::{Drawing, HALF_WIDTH, Point, Rect};

const MAX_COLUMNS: usize = 64;
/// With more columns than this, tips would weigh more than the picture.
const MAX_TIPPED_COLUMNS: usize = 16;
/// A few steps grow towards this height, which is the matrix's beside them.
const HEIGHT: f64 = 240.0;
/// Each shade with the least multiple of the average that takes it.
const SHADES: [(f64, &str, &str); 5] = [
    (0.0, "h1", "under 0.8"),
    (0.8, "h3", "about 1"),
    (1.25, "warm", "over 1.25"),
    (2.0, "warmer", "over 2"),
    (4.0, "hot", "over 4"),
];

pub fn describe(page: &mut Page, steps: &[(usize, &Actual)], amps: usize) {
    let bins = Bins::new(amps, MAX_COLUMNS);
    let caption = format!(
        "Each AMP's time, as a multiple of the average of the AMPs in that step. An even step is \
         one colour.{}",
        bins.remark("column", "the slowest")
    );
    page.figure("Heat map of AMPs by steps", caption, draw(steps, bins));
}

fn draw(steps: &[(usize, &Actual)], bins: Bins) -> Drawing {
    let row_height = (HEIGHT / steps.len() as f64).floor().clamp(20.0, 40.0);
    let plot = Rect { x: 50.0, y: 18.0, width: 384.0, height: steps.len() as f64 * row_height };
    let mut drawing = Drawing::new(HALF_WIDTH, plot.bottom() + 42.0);
    let pitch = plot.width / bins.count() as f64;
    let is_tipped = bins.count() <= MAX_TIPPED_COLUMNS;
    drawing.text("muted end", Point(HALF_WIDTH, 7.0), "slowest AMP");
    for (row, (number, step)) in steps.iter().enumerate() {
        let y = plot.y + row as f64 * row_height;
        drawing.text(
            "end",
            Point(plot.x - 6.0, y + row_height / 2.0 - 1.0),
            &format!("step {number}"),
        );
        let times: Vec<f64> = bins.maxima(&step.amp_us).collect();
        let average_us = step.average_us();
        let mut column = 0;
        for run in
            times.chunk_by(|a, b| !is_tipped && shade(*a, average_us) == shade(*b, average_us))
        {
            let width = run.len() as f64 * pitch - if is_tipped { 2.0 } else { 0.0 };
            let class = format!("cells {}", shade(run[0], average_us));
            let cell = drawing.rect(
                &class,
                Point(plot.x + column as f64 * pitch, y),
                width,
                row_height - 2.0,
            );
            if run.len() == 1 {
                cell.tip(&format!("{}: {}", bins.name(column), duration(run[0])));
            }
            column += run.len();
        }
        if let Some((_, time_us)) = step.slowest() {
            drawing.text(
                "muted end",
                Point(HALF_WIDTH, y + row_height / 2.0 - 1.0),
                &duration(time_us),
            );
        }
    }
    bins.draw_below(&mut drawing, plot, "AMP");
    let shades = SHADES.iter().map(|(_, class, name)| (class.to_string(), *name));
    drawing.legend(0.0, [("idle".to_owned(), "idle")].into_iter().chain(shades));
    drawing
}

fn shade(time_us: f64, average_us: f64) -> &'static str {
    SHADES.iter().rfind(|(least, ..)| time_us > least * average_us).map_or("idle", |shade| shade.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_amp_in_4096_is_one_hot_column() {
        let mut amp_us = vec![10.0; 4096];
        amp_us[2048] = 50.0;
        let step = Actual { amp_us, amps: 4096, ..Actual::default() };
        let cells = draw(&[(1, &step)], Bins::new(4096, MAX_COLUMNS));
        let spans = |class| {
            cells.rects(class).iter().map(|cell| (cell.x - 50.0, cell.width)).collect::<Vec<_>>()
        };
        // 64 columns of 6 pixels. The legend has a key of each shade, which comes last.
        assert_eq!(spans("cells"), [(0.0, 192.0), (192.0, 6.0), (198.0, 186.0)]);
        assert_eq!(spans("hot")[0], (192.0, 6.0));
    }
}
