//! A grouped bar chart. The bars lie on their sides, so that long names stay readable.

use super::axis::{Axis, exact};
use super::series_class;
use crate::render::output::text::counted;
use crate::render::report::drawing::{Drawing, FULL_WIDTH, HALF_WIDTH, Point, Rect, text_width};

const MAX_GROUPS: usize = 60;
const BAR_HEIGHT: f64 = 14.0;
const GROUP_GAP: f64 = 10.0;
/// Longer names take a figure of the page's full width.
const SHORT_NAME_WIDTH: f64 = 150.0;
const LONG_NAME_WIDTH: f64 = 420.0;

#[derive(Clone, Debug)]
pub struct BarChart {
    pub axis: Axis,
    /// The names of the bars in a group, such as `before` and `after`.
    pub series: Vec<String>,
    /// Each has a name, and a value for each series. NaN draws no bar.
    pub groups: Vec<(String, Vec<f64>)>,
}

impl BarChart {
    pub fn draw(&self) -> Drawing {
        let groups = &self.groups[..self.groups.len().min(MAX_GROUPS)];
        let values = || groups.iter().flat_map(|(_, values)| values.iter().copied());
        // A bar's length means something only if it starts at zero, on a log axis too.
        let scale =
            self.axis.fit(values().chain([0.0]).chain(self.axis.logarithmic.then_some(1.0)));
        let names = groups
            .iter()
            .map(|(name, _)| text_width(name))
            .fold(0.0, f64::max)
            .min(LONG_NAME_WIDTH);
        let figures = values().map(|value| text_width(&exact(value))).fold(16.0, f64::max);
        let width = if names > SHORT_NAME_WIDTH { FULL_WIDTH } else { HALF_WIDTH };
        let pitch = self.series.len().max(1) as f64 * BAR_HEIGHT + GROUP_GAP;
        let plot_width = (width - names - figures - 20.0).max(100.0);
        let plot = Rect {
            x: names + 12.0,
            y: 0.0,
            width: plot_width,
            height: groups.len() as f64 * pitch,
        };

        let mut drawing = Drawing::new(width, plot.bottom() + 48.0);
        scale.draw_below(&mut drawing, plot);
        let origin = scale.x(plot, 0.0);
        for (row, (name, values)) in groups.iter().enumerate() {
            let top = row as f64 * pitch;
            drawing.label("end", Point(names, top + pitch / 2.0), name, names);
            for (position, value) in
                values.iter().enumerate().filter(|(_, value)| value.is_finite())
            {
                let (end, y) =
                    (scale.x(plot, *value), top + GROUP_GAP / 2.0 + position as f64 * BAR_HEIGHT);
                let class = format!("bar {}", series_class(position));
                drawing.rect(
                    &class,
                    Point(origin.min(end), y),
                    (end - origin).abs().max(1.0),
                    BAR_HEIGHT - 2.0,
                );
                drawing.text("small halo", Point(origin.max(end) + 5.0, y + 6.0), &exact(*value));
            }
        }
        let more = format!(
            "{} not drawn",
            counted((self.groups.len() - groups.len()) as u64, "more group")
        );
        let series =
            self.series.iter().enumerate().map(|(at, name)| (series_class(at), name.as_str()));
        let left_out =
            (self.groups.len() > groups.len()).then(|| ("blank".to_owned(), more.as_str()));
        drawing.legend(plot.x, series.filter(|(_, name)| !name.is_empty()).chain(left_out));
        drawing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_start_together_and_are_as_long_as_their_values() {
        let groups = vec![("q1".into(), vec![80.0, 20.0]), ("q2".into(), vec![f64::NAN, 40.0])];
        let series = vec!["before".into(), "after".into()];
        let bars = BarChart { axis: Axis::linear("ms"), series, groups }.draw().rects("bar");
        let lengths: Vec<f64> =
            bars.iter().map(|bar| (bar.width / bars[0].width * 80.0).round()).collect();
        assert_eq!(lengths, [80.0, 20.0, 40.0]);
        assert!(bars.windows(2).all(|pair| pair[0].x == pair[1].x && pair[0].bottom() < pair[1].y));
    }
}
