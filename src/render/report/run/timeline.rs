//! The timeline: what each AMP does while simulated time passes.

use super::bins::Bins;
use super::record::Actual;
use crate::render::output::text::duration;
use crate::render::report::drawing::{Drawing, FULL_WIDTH, Point, Rect, text_width};
use crate::render::report::{Axis, Page};

const MAX_LANES: usize = 32;
const LANES_HEIGHT: f64 = 192.0;
const ENGINE_HEIGHT: f64 = 18.0;

pub fn describe(page: &mut Page, steps: &[(usize, &Actual)], amps: usize) {
    let bins = Bins::new(amps, MAX_LANES);
    let caption = format!(
        "A step ends when its slowest AMP does, so the space after a bar is time spent waiting. \
         The Parsing Engine's (PE) share of a step is drawn after the AMPs'.{}",
        bins.remark("lane", "the slowest")
    );
    page.figure("Timeline", caption, draw(steps, bins));
}

fn draw(steps: &[(usize, &Actual)], bins: Bins) -> Drawing {
    let pitch = (LANES_HEIGHT / bins.count() as f64).min(ENGINE_HEIGHT);
    let lanes_height = pitch * bins.count() as f64;
    let plot = Rect {
        x: 72.0,
        y: 22.0,
        width: FULL_WIDTH - 90.0,
        height: lanes_height + ENGINE_HEIGHT + 4.0,
    };
    let mut drawing = Drawing::new(FULL_WIDTH, plot.bottom() + 46.0);
    let total_us: f64 = steps.iter().map(|(_, step)| step.counters.simulated_us).sum();
    let (unit, unit_us) = match total_us {
        ..2e3 => ("us", 1.0),
        ..2e6 => ("ms", 1e3),
        _ => ("s", 1e6),
    };
    let scale = Axis::linear(format!("Simulated time ({unit})"))
        .fit([total_us / unit_us])
        .ending_at(total_us / unit_us);
    let x = |time_us: f64| scale.x(plot, time_us / unit_us);
    scale.draw_below(&mut drawing, plot);
    for (offset, amp) in bins.ticks(lanes_height, 16.0) {
        drawing.text("muted end", Point(plot.x - 8.0, plot.y + offset), &format!("AMP {amp}"));
    }
    let engine_y = plot.bottom() - ENGINE_HEIGHT;
    drawing.text("muted end", Point(plot.x - 8.0, engine_y + 8.0), "PE");

    let mut start_us = 0.0;
    for (number, step) in steps {
        let (left, right) = (x(start_us), x(start_us + step.counters.simulated_us));
        let length = |time_us: f64| (x(start_us + time_us) - left).max(0.5);
        let (slowest, slowest_us) = step.slowest().unwrap_or_default();
        for (lane, time_us) in
            bins.maxima(&step.amp_us).enumerate().filter(|(_, time_us)| *time_us > 0.0)
        {
            let is_slowest = lane == slowest / bins.amps_per_bin;
            let at = Point(left, plot.y + lane as f64 * pitch);
            let bar = drawing.rect(
                if is_slowest { "bar hot" } else { "bar h3" },
                at,
                length(time_us),
                pitch * 0.8,
            );
            if is_slowest {
                bar.tip(&format!("Step {number}, AMP {slowest}: {}", duration(time_us)));
            }
        }
        if step.parsing_engine_us > 0.0 {
            let at = Point(x(start_us + slowest_us), engine_y);
            let bar =
                drawing.rect("bar s4", at, length(step.parsing_engine_us), ENGINE_HEIGHT - 3.0);
            bar.tip(&format!(
                "Step {number}, Parsing Engine: {}",
                duration(step.parsing_engine_us)
            ));
        }
        drawing.line("boundary", [Point(left, 2.0), Point(left, plot.bottom())]);
        let (who, time_us) = if step.parsing_engine_us >= slowest_us {
            ("the PE".to_owned(), step.parsing_engine_us)
        } else {
            (format!("AMP {slowest}"), slowest_us)
        };
        let mut titles = [
            format!("step {number}: {who} takes {}", duration(time_us)),
            format!("step {number}"),
            number.to_string(),
        ]
        .into_iter();
        if let Some(title) = titles.find(|title| text_width(title) + 5.0 <= right - left) {
            drawing.text("", Point(left + 4.0, 10.0), &title);
        }
        start_us += step.counters.simulated_us;
    }
    let keys = [("hot", "the step's slowest AMP"), ("h3", "other AMPs"), ("s4", "Parsing Engine")];
    drawing.legend(plot.x, keys.map(|(class, name)| (class.to_owned(), name)));
    drawing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(amp_us: [f64; 2], parsing_engine_us: f64) -> Actual {
        let mut step =
            Actual { amp_us: amp_us.into(), parsing_engine_us, amps: 2, ..Actual::default() };
        step.counters.simulated_us = amp_us[0].max(amp_us[1]) + parsing_engine_us;
        step
    }

    #[test]
    fn a_step_starts_when_the_slowest_amp_and_the_parsing_engine_are_done() {
        // 990 us in all, on a plot of 990 pixels.
        let (first, second) = (step([100.0, 400.0], 90.0), step([500.0, 0.0], 0.0));
        let drawing = draw(&[(1, &first), (2, &second)], Bins::new(2, MAX_LANES));
        let spans = |class| {
            drawing
                .rects(class)
                .iter()
                .map(|bar| ((bar.x - 72.0).round(), bar.width.round()))
                .collect::<Vec<_>>()
        };
        assert_eq!(spans("bar"), [(0.0, 100.0), (0.0, 400.0), (400.0, 90.0), (490.0, 500.0)]);
        assert_eq!(spans("hot")[..2], [(0.0, 400.0), (490.0, 500.0)]);
    }
}
