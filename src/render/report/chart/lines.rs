//! A line chart: one line for each series of points.

use super::axis::{Axis, exact};
use super::series_class;
use crate::render::output::text::counted;
use crate::render::report::drawing::{Drawing, Form, HALF_WIDTH, Point, Rect};

const MAX_SERIES: usize = 24;
/// A longer series is a bare line.
const MAX_DOTS: usize = 64;
const MAX_OWN_TICKS: usize = 16;
const PLOT: Rect = Rect { x: 66.0, y: 10.0, width: HALF_WIDTH - 66.0 - 16.0, height: 240.0 };

#[derive(Clone, Debug)]
pub struct LineChart {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    /// Each is (x, y), in any order.
    pub points: Vec<(f64, f64)>,
}

impl LineChart {
    pub fn draw(&self) -> Drawing {
        let shown = &self.series[..self.series.len().min(MAX_SERIES)];
        let lines: Vec<_> = shown.iter().map(Series::ordered).collect();
        let mut xs: Vec<f64> = lines.iter().flatten().map(|point| point.0).collect();
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        let mut x = self.x.fit(xs.iter().copied());
        if xs.len() <= MAX_OWN_TICKS {
            x.tick_at(xs);
        }
        let y = self.y.fit(lines.iter().flatten().map(|point| point.1));

        let mut drawing = Drawing::new(HALF_WIDTH, PLOT.bottom() + 48.0);
        x.draw_below(&mut drawing, PLOT);
        y.draw_beside(&mut drawing, PLOT);
        let place = |point: &(f64, f64)| Point(x.x(PLOT, point.0), y.y(PLOT, point.1));
        for (position, (series, points)) in shown.iter().zip(&lines).enumerate() {
            let class = series_class(position);
            if points.len() > 1 {
                drawing.line(&format!("line {class}"), points.iter().map(place)).tip(&series.name);
            }
            for point in points.iter().filter(|_| points.len() <= MAX_DOTS) {
                let tip = format!("{} at {}: {}", series.name, exact(point.0), exact(point.1));
                drawing.add(&format!("dot {class}"), Form::Dot(place(point))).tip(&tip);
            }
        }
        let more =
            format!("{} not drawn", counted((self.series.len() - shown.len()) as u64, "more line"));
        let names =
            shown.iter().enumerate().map(|(at, series)| (series_class(at), series.name.as_str()));
        let left_out =
            (self.series.len() > shown.len()).then(|| ("blank".to_owned(), more.as_str()));
        drawing.legend(PLOT.x, names.filter(|(_, name)| !name.is_empty()).chain(left_out));
        drawing
    }
}

impl Series {
    fn ordered(&self) -> Vec<(f64, f64)> {
        let mut points = self.points.clone();
        points.retain(|(x, y)| x.is_finite() && y.is_finite());
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doublings_lie_evenly_on_a_log_axis() {
        let points = vec![(4.0, 0.0), (1.0, 100.0), (2.0, 50.0), (8.0, f64::NAN)];
        let series = vec![Series { name: "scan".into(), points }];
        let drawing = LineChart { x: Axis::log("AMPs"), y: Axis::linear("ms"), series }.draw();
        let dot = |form: &Form| if let Form::Dot(point) = form { Some(*point) } else { None };
        let dots: Vec<Point> = drawing.shapes.iter().filter_map(|shape| dot(&shape.form)).collect();
        let heights: Vec<f64> = dots.iter().map(|dot| dot.1).collect();
        assert_eq!(heights, [PLOT.y, PLOT.y + PLOT.height / 2.0, PLOT.bottom()]);
        assert!(PLOT.x < dots[0].0 && dots[2].0 < PLOT.right());
        assert!((dots[0].0 + dots[2].0 - 2.0 * dots[1].0).abs() < 1e-9);
    }
}
