//! Groups neighbouring AMPs, so that a figure is the same size on any system.

use std::ops::Range;

use crate::render::report::drawing::{Drawing, Point, Rect};

#[derive(Clone, Copy, Debug)]
pub struct Bins {
    pub amps: usize,
    pub amps_per_bin: usize,
}

impl Bins {
    pub fn new(amps: usize, most_bins: usize) -> Self {
        Self { amps, amps_per_bin: amps.div_ceil(most_bins).max(1) }
    }

    pub fn count(self) -> usize {
        self.amps.div_ceil(self.amps_per_bin)
    }

    /// Each bin's highest figure, so that no hot AMP is averaged away.
    pub fn maxima(self, per_amp: &[f64]) -> impl Iterator<Item = f64> {
        per_amp.chunks(self.amps_per_bin).map(|bin| bin.iter().copied().fold(0.0, f64::max))
    }

    /// As in `AMP 3` or `AMPs 32 to 63`.
    pub fn name(self, bin: usize) -> String {
        let Range { start, end } =
            bin * self.amps_per_bin..self.amps.min((bin + 1) * self.amps_per_bin);
        if end - start == 1 {
            format!("AMP {start}")
        } else {
            format!("AMPs {start} to {}", end - 1)
        }
    }

    /// For a caption: what one `mark` stands for, if not one AMP.
    pub fn remark(self, mark: &str, shows: &str) -> String {
        match self.amps_per_bin {
            1 => String::new(),
            amps => format!(" A {mark} stands for {amps} AMPs and shows {shows}."),
        }
    }

    /// Bins to label along `length` pixels, at least `room` apart: where each one's middle is, and
    /// its first AMP.
    pub fn ticks(self, length: f64, room: f64) -> impl Iterator<Item = (f64, String)> {
        let pitch = length / self.count() as f64;
        let stride = ((room / pitch).ceil() as usize).next_power_of_two();
        let tick =
            move |bin: usize| ((bin as f64 + 0.5) * pitch, (bin * self.amps_per_bin).to_string());
        (0..self.count()).step_by(stride).map(tick)
    }

    /// Takes 38 pixels below the plot.
    pub(super) fn draw_below(self, drawing: &mut Drawing, plot: Rect, label: &str) {
        for (offset, amp) in self.ticks(plot.width, if self.amps > 100 { 40.0 } else { 20.0 }) {
            drawing.text("muted middle", Point(plot.x + offset, plot.bottom() + 11.0), &amp);
        }
        drawing.text("middle", Point(plot.x + plot.width / 2.0, plot.bottom() + 29.0), label);
    }
}

/// The first of the highest figures and its position, unless all are zero.
pub fn highest(figures: &[f64]) -> Option<(usize, f64)> {
    figures
        .iter()
        .copied()
        .enumerate()
        .rev()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|found| found.1 > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bin_shows_its_highest_and_the_last_may_be_short() {
        let bins = Bins::new(7, 3);
        assert_eq!(
            bins.maxima(&[1.0, 9.0, 1.0, 2.0, 2.0, 3.0, 4.0]).collect::<Vec<_>>(),
            [9.0, 3.0, 4.0]
        );
        assert_eq!([bins.name(1), bins.name(2)], ["AMPs 3 to 5", "AMP 6"]);
    }
}
