//! Axes: the range that holds some values, its round ticks, and where a value falls.

use crate::numbers::grouped;
use crate::render::report::drawing::{Drawing, Form, Point, Rect, fitted, text_width};

#[derive(Clone, Debug)]
pub struct Axis {
    /// With its unit, as in `Simulated time (ms)`.
    pub label: String,
    pub logarithmic: bool,
}

/// An axis fitted to its values.
#[derive(Debug)]
pub struct Scale {
    label: String,
    /// On a logarithmic scale, the exponent at which zero is drawn.
    floor: Option<f64>,
    low: f64,
    high: f64,
    pub ticks: Vec<f64>,
}

impl Axis {
    /// It always includes zero.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), logarithmic: false }
    }

    /// Zero is drawn a decade below the rest. Negative values make it linear.
    pub fn log(label: impl Into<String>) -> Self {
        Self { label: label.into(), logarithmic: true }
    }

    pub fn fit(&self, values: impl IntoIterator<Item = f64>) -> Scale {
        let values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
        let least = values.iter().copied().fold(0.0, f64::min);
        let most = values.iter().copied().fold(0.0, f64::max);
        if self.logarithmic && least >= 0.0 && most > 0.0 {
            let least = values.iter().copied().filter(|value| *value > 0.0).fold(most, f64::min);
            return Scale::logarithmic(&self.label, least, most, values.contains(&0.0));
        }
        let span = if most > least { most - least } else { 1.0 };
        let mut step = round_step(span / 5.0);
        if values.iter().all(|value| value.fract() == 0.0) {
            step = step.max(1.0);
        }
        let (first, last) = ((least / step).floor(), ((least + span) / step).ceil());
        let ticks = (0..=((last - first) as usize).min(12))
            .map(|tick| (first + tick as f64) * step)
            .collect();
        Scale {
            label: self.label.clone(),
            floor: None,
            low: first * step,
            high: last * step,
            ticks,
        }
    }
}

impl Scale {
    fn logarithmic(label: &str, least: f64, most: f64, has_zero: bool) -> Self {
        let first = least.log10().floor();
        let high = most.log10().ceil().max(first + 1.0);
        let decades = (high - first) as usize;
        let powers = (0..=decades)
            .step_by(decades.div_ceil(7))
            .map(|decade| 10f64.powf(first + decade as f64));
        let ticks = has_zero.then_some(0.0).into_iter().chain(powers).collect();
        let low = if has_zero { first - 1.0 } else { first };
        Self { label: format!("{label}, log scale"), floor: Some(low), low, high, ticks }
    }

    /// Ends the scale at these values and ticks each, as suits the points of a sweep. They are
    /// ascending.
    pub fn tick_at(&mut self, values: Vec<f64>) {
        if let [first, .., last] = values[..] {
            let (low, high) = (self.position(first), self.position(last));
            let margin = (high - low) * 0.04;
            (self.low, self.high) = (low - margin, high + margin);
        }
        self.ticks = values;
    }

    /// Ends the scale at a value that need not be round.
    pub fn ending_at(mut self, end: f64) -> Self {
        if self.position(end) > self.low {
            self.high = self.position(end);
            self.ticks.retain(|tick| *tick <= end);
        }
        self
    }

    /// From 0 at the scale's start to 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        (self.position(value) - self.low) / (self.high - self.low)
    }

    fn position(&self, value: f64) -> f64 {
        self.floor.map_or(value, |floor| value.log10().max(floor))
    }

    pub(in crate::render::report) fn x(&self, plot: Rect, value: f64) -> f64 {
        plot.x + self.share(value) * plot.width
    }

    pub(in crate::render::report) fn y(&self, plot: Rect, value: f64) -> f64 {
        plot.bottom() - self.share(value) * plot.height
    }

    /// Takes 44 pixels below the plot. A tick whose text would touch the one before is passed over.
    pub(in crate::render::report) fn draw_below(&self, drawing: &mut Drawing, plot: Rect) {
        let mut free_from = f64::NEG_INFINITY;
        for tick in &self.ticks {
            let (x, text) = (self.x(plot, *tick), short(*tick));
            let half = text_width(&text) / 2.0 + 3.0;
            if x - half >= free_from {
                drawing.line("grid", [Point(x, plot.y), Point(x, plot.bottom() + 4.0)]);
                drawing.text("muted middle", Point(x, plot.bottom() + 14.0), &text);
                free_from = x + half;
            }
        }
        drawing.label(
            "middle",
            Point(plot.x + plot.width / 2.0, plot.bottom() + 34.0),
            &self.label,
            plot.width,
        );
    }

    /// Takes 64 pixels to the left of the plot.
    pub(in crate::render::report) fn draw_beside(&self, drawing: &mut Drawing, plot: Rect) {
        for tick in &self.ticks {
            let y = self.y(plot, *tick);
            drawing.line("grid", [Point(plot.x - 4.0, y), Point(plot.right(), y)]);
            drawing.text("muted end", Point(plot.x - 8.0, y), &short(*tick));
        }
        let middle = Point(plot.x - 52.0, plot.y + plot.height / 2.0);
        drawing.add("middle", Form::UprightText(middle, fitted(&self.label, plot.height + 40.0)));
    }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `rough`.
fn round_step(rough: f64) -> f64 {
    let power = 10f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|step| *step >= rough)
        .unwrap_or(10.0 * power)
}

/// As in `0.25`, `4,096` or `1.5M`.
pub fn short(value: f64) -> String {
    if value < 0.0 {
        return format!("-{}", short(-value));
    }
    match [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(unit, _)| value >= *unit)
    {
        _ if value >= 1e15 => format!("{value:.1e}"),
        Some((unit, letter)) if value >= 1e4 => format!("{}{letter}", exact(value / unit)),
        _ => exact(value),
    }
}

/// To the unit, or to three digits if that is finer.
pub fn exact(value: f64) -> String {
    match value {
        0.0 => "0".to_owned(),
        ..0.0 => format!("-{}", exact(-value)),
        ..1e-5 => format!("{value:.1e}"),
        100.0.. => grouped(value),
        _ => {
            let decimals = (2.0 - value.log10().floor()) as usize;
            format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linear_axis_runs_from_zero_to_a_round_number() {
        let scale = Axis::linear("rows").fit([12.0, 87.0, f64::NAN]);
        assert_eq!(scale.ticks, [0.0, 20.0, 40.0, 60.0, 80.0, 100.0]);
        assert_eq!(scale.share(25.0), 0.25);
        assert_eq!(Axis::linear("rows").fit([]).ticks, [0.0, 1.0]);
        assert_eq!(Axis::log("rows").fit([-3.0, 2.0]).ticks, [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0]);
    }

    #[test]
    fn a_log_axis_gives_each_decade_and_zero_equal_room() {
        let scale = Axis::log("rows").fit([0.0, 3.0, 900.0]);
        assert_eq!(scale.ticks, [0.0, 1.0, 10.0, 100.0, 1000.0]);
        assert_eq!([0.0, 1.0, 10.0, 1000.0].map(|value| scale.share(value)), [0.0, 0.25, 0.5, 1.0]);
    }

    #[test]
    fn numbers_are_short() {
        let texts = [0.0, 0.30000000000000004, 10.0, 4096.0, 20_000.0, -1_500_000.0].map(short);
        assert_eq!(texts, ["0", "0.3", "10", "4,096", "20k", "-1.5M"]);
    }
}
