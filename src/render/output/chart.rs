//! Bar charts of one figure for each AMP, in a screenful at any number of AMPs.

use anstyle::Style;

use super::grid::{Align, Grid};
use super::text::grouped;

const MAX_BARS: usize = 32;
const BAR_WIDTH: u64 = 40;

/// Past [`MAX_BARS`] AMPs, a bar stands for a range of them and shows the highest, so that no hot
/// AMP is averaged away.
pub fn per_amp(heading: &str, figures: &[u64]) -> Grid {
    let highest = figures.iter().copied().max().unwrap_or(0);
    if figures.len() <= MAX_BARS {
        let mut grid =
            Grid::new([("AMP", Align::Right), (heading, Align::Right), ("", Align::Left)]);
        grid.dashes = false;
        for (amp, figure) in figures.iter().enumerate() {
            grid.row([amp.to_string(), grouped(*figure), bar(*figure, highest)]);
        }
        return grid;
    }
    let figure_columns = ["AMPs", "least", "average", "most"].map(|name| (name, Align::Right));
    let bars = format!("most {heading} on one AMP");
    let mut grid = Grid::new(figure_columns.into_iter().chain([(bars.as_str(), Align::Left)]));
    grid.dashes = false;
    let amps_per_bar = figures.len().div_ceil(MAX_BARS);
    for (position, range) in figures.chunks(amps_per_bar).enumerate() {
        let (least, most) =
            range.iter().fold((u64::MAX, 0), |(least, most), n| (least.min(*n), most.max(*n)));
        let average = (range.iter().sum::<u64>() as f64 / range.len() as f64).round() as u64;
        let first = position * amps_per_bar;
        let amps = format!("{first}-{}", first + range.len() - 1);
        grid.row([amps, grouped(least), grouped(average), grouped(most), bar(most, highest)]);
    }
    grid
}

/// The text with the bars, which end their lines, in a style.
pub(super) fn coloured(text: &str, style: Style) -> String {
    let line = |line: &str| {
        let start = line.trim_end_matches(|character| ('█'..='▏').contains(&character));
        match &line[start.len()..] {
            "" => line.to_owned(),
            bar => format!("{start}{style}{bar}{style:#}"),
        }
    };
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// In eighths of a character. Anything above zero shows.
fn bar(figure: u64, highest: u64) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths =
        (u128::from(figure) * u128::from(BAR_WIDTH * 8)).div_ceil(highest.max(1).into()) as usize;
    "█".repeat(eighths / 8) + PARTS[eighths % 8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_hot_amp_in_4096_has_the_only_full_bar() {
        let mut rows = vec![10; 4096];
        rows[200] = 400;
        let chart = per_amp("rows", &rows).to_string();
        assert_eq!(chart.lines().count(), 1 + MAX_BARS);
        let full: Vec<_> = chart.lines().filter(|line| line.contains("██")).collect();
        assert_eq!(full.len(), 1);
        assert_eq!(
            full[0].split_whitespace().collect::<Vec<_>>(),
            ["128-255", "10", "13", "400", &"█".repeat(40)]
        );
    }
}
