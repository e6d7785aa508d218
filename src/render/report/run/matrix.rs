//! The message matrix: what each AMP sent to each other, over a whole request.

use amp::cluster::MessageMatrix;

use super::bins::Bins;
use crate::render::output::text::{counted, size};
use crate::render::report::Page;
use crate::render::report::drawing::{Drawing, Form, HALF_WIDTH, Point, Rect};

const MAX_BINS: usize = 48;
/// With more bins than this, tips would weigh more than the picture.
const MAX_TIPPED_BINS: usize = 16;
const SHADES: u64 = 8;
const PLOT: Rect = Rect { x: 84.0, y: 2.0, width: 288.0, height: 288.0 };

/// The cell for a sender's bin and a receiver's is at `sender * bins + receiver`.
pub struct Traffic {
    bins: Bins,
    cells: Vec<Cell>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    messages: u64,
    bytes: u64,
}

impl Traffic {
    /// Adds up the steps' matrices. `None` if no message between AMPs was recorded.
    pub fn new<'a>(amps: usize, matrices: impl Iterator<Item = &'a MessageMatrix>) -> Option<Self> {
        let mut matrices = matrices.peekable();
        let first = matrices.peek()?;
        // A power of two divides the usual systems evenly, where a short last bin would look quiet.
        let merged = first.bins.div_ceil(MAX_BINS).next_power_of_two();
        let bins = Bins { amps, amps_per_bin: first.amps_per_bin * merged };
        let count = bins.count();
        let mut cells = vec![Cell::default(); count * count];
        for matrix in matrices {
            let bin = |fine_bin: usize| {
                (fine_bin * matrix.amps_per_bin / bins.amps_per_bin).min(count - 1)
            };
            for (at, (messages, bytes)) in matrix.messages.iter().zip(&matrix.bytes).enumerate() {
                let cell = &mut cells[bin(at / matrix.bins) * count + bin(at % matrix.bins)];
                cell.messages += messages;
                cell.bytes += bytes;
            }
        }
        cells.iter().any(|cell| cell.messages > 0).then_some(Self { bins, cells })
    }

    pub fn describe(&self, page: &mut Page) {
        let caption = format!(
            "{} went from AMP to AMP, with {}. A strong column is an AMP that receives more than \
             its share.{}",
            counted(self.cells.iter().map(|cell| cell.messages).sum(), "message"),
            size(self.cells.iter().map(|cell| cell.bytes).sum()),
            self.bins.remark("row or column", "their sum")
        );
        page.figure("Messages between AMPs", caption, self.draw());
    }

    fn draw(&self) -> Drawing {
        let mut drawing = Drawing::new(HALF_WIDTH, PLOT.bottom() + 38.0);
        let count = self.bins.count();
        let (pitch, is_tipped) = (PLOT.width / count as f64, count <= MAX_TIPPED_BINS);
        let gap = if is_tipped { 1.0 } else { 0.0 };
        let most = self.cells.iter().map(|cell| cell.bytes).max().unwrap_or(0).max(1);
        let shade = |cell: &Cell| (cell.bytes * SHADES).div_ceil(most).max(cell.messages.min(1));
        for (sender, row) in self.cells.chunks(count).enumerate() {
            let mut receiver = 0;
            for run in row.chunk_by(|a, b| !is_tipped && shade(a) == shade(b)) {
                let at = Point(PLOT.x + receiver as f64 * pitch, PLOT.y + sender as f64 * pitch);
                let cell = drawing.rect(
                    &class(shade(&run[0])),
                    at,
                    run.len() as f64 * pitch - gap,
                    pitch - gap,
                );
                if is_tipped {
                    let (from, to) = (self.bins.name(sender), self.bins.name(receiver));
                    cell.tip(&format!(
                        "{from} to {to}: {}, {}",
                        counted(run[0].messages, "message"),
                        size(run[0].bytes)
                    ));
                }
                receiver += run.len();
            }
        }
        self.bins.draw_below(&mut drawing, PLOT, "Receiving AMP");
        for (offset, amp) in self.bins.ticks(PLOT.height, 18.0) {
            drawing.text("muted end", Point(PLOT.x - 6.0, PLOT.y + offset), &amp);
        }
        drawing.add(
            "middle",
            Form::UprightText(Point(PLOT.x - 44.0, PLOT.height / 2.0), "Sending AMP".into()),
        );
        draw_key(&mut drawing, most);
        drawing
    }
}

fn class(shade: u64) -> String {
    if shade == 0 { "cells idle".to_owned() } else { format!("cells h{shade}") }
}

fn draw_key(drawing: &mut Drawing, most_bytes: u64) {
    let left = PLOT.right() + 20.0;
    drawing.text("muted", Point(left, 10.0), "Up to");
    for shade in 0..=SHADES {
        let y = 24.0 + (SHADES - shade) as f64 * 18.0;
        drawing.rect(&class(shade), Point(left, y), 14.0, 17.0);
        let text =
            if shade == 0 { "nothing".to_owned() } else { size(most_bytes * shade / SHADES) };
        drawing.text("small", Point(left + 20.0, y + 8.0), &text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_and_neighbouring_amps_add_up() {
        let mut matrix = MessageMatrix {
            amps_per_bin: 16,
            bins: 256,
            messages: vec![0; 65_536],
            bytes: vec![0; 65_536],
        };
        // From the bins of AMPs 0 and 16 to that of AMP 4095.
        for cell in [255, 256 + 255] {
            (matrix.messages[cell], matrix.bytes[cell]) = (1, 100);
        }
        let traffic = Traffic::new(4096, [&matrix, &matrix].into_iter()).unwrap();
        assert_eq!(
            (traffic.bins.count(), traffic.cells[31]),
            (32, Cell { messages: 4, bytes: 400 })
        );
        let top_right = Rect { x: PLOT.right() - 9.0, y: PLOT.y, width: 9.0, height: 9.0 };
        assert_eq!(traffic.draw().rects("h8")[0], top_right);
    }
}
