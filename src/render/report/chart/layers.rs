//! Lays out a graph in rows, each node just above the first that reads it.
//!
//! An edge that skips a row gets a narrow slot in it, so that it passes between the nodes.

use crate::render::report::drawing::{FULL_WIDTH, HALF_WIDTH};

const GAP: f64 = 24.0;
const MARGIN: f64 = 2.0;
const PASSAGE_WIDTH: f64 = 20.0;
const NARROWEST_NODE: f64 = 220.0;
const WIDEST_NODE: f64 = 400.0;

pub(super) struct Layers {
    /// The nodes, then the passages.
    pub slots: Vec<Slot>,
    /// The slots of each row, from the top.
    pub rows: Vec<Vec<usize>>,
    /// The slots that each edge visits, with both its ends.
    pub routes: Vec<Vec<usize>>,

    pub width: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub x: f64,
    pub width: f64,
}

impl Layers {
    /// Nodes with no width of their own share what room there is. Every edge leads to a later node.
    pub fn new(fixed_widths: &[Option<f64>], edges: &[(usize, usize)]) -> Self {
        let nodes = fixed_widths.len();
        let mut heights = vec![0; nodes];
        for node in (0..nodes).rev() {
            let above_readers =
                edges.iter().filter(|edge| edge.0 == node).map(|edge| heights[edge.1] + 1);
            heights[node] = above_readers.max().unwrap_or(0);
        }
        let mut route = |&(from, to): &(usize, usize)| {
            let first = heights.len();
            heights.extend((heights[to] + 1..heights[from]).rev());
            [from].into_iter().chain(first..heights.len()).chain([to]).collect()
        };
        let routes: Vec<Vec<usize>> = edges.iter().map(&mut route).collect();
        let mut rows = vec![Vec::new(); heights.iter().max().map_or(0, |top| top + 1)];
        heights.iter().enumerate().for_each(|(slot, height)| rows[*height].push(slot));
        rows.reverse();

        let fixed_width =
            |slot: usize| fixed_widths.get(slot).copied().unwrap_or(Some(PASSAGE_WIDTH));
        let node_width = rows
            .iter()
            .map(|row| widest_node(row.iter().map(|slot| fixed_width(*slot)).collect()))
            .fold(WIDEST_NODE, f64::min);
        let slot = |at| Slot { x: 0.0, width: fixed_width(at).unwrap_or(node_width) };
        let slots: Vec<Slot> = (0..heights.len()).map(slot).collect();
        let needed =
            |row: &Vec<usize>| row.iter().map(|at| slots[*at].width + GAP).sum::<f64>() - GAP;
        let needed = rows.iter().map(needed).fold(0.0, f64::max) + 2.0 * MARGIN;
        let width = needed.max(if needed > HALF_WIDTH { FULL_WIDTH } else { HALF_WIDTH });
        let mut layers = Self { slots, rows, routes, width };
        layers.place();
        layers
    }

    fn place(&mut self) {
        let mut readers = vec![Vec::new(); self.slots.len()];
        self.routes
            .iter()
            .flat_map(|route| route.windows(2))
            .for_each(|hop| readers[hop[0]].push(hop[1]));
        for row in self.rows.iter().rev() {
            let wish = |slot: &usize| {
                let centres =
                    readers[*slot].iter().map(|at| self.slots[*at].x + self.slots[*at].width / 2.0);
                let count = centres.len();
                (
                    *slot,
                    if count == 0 { self.width / 2.0 } else { centres.sum::<f64>() / count as f64 },
                )
            };
            let mut wishes: Vec<(usize, f64)> = row.iter().map(wish).collect();
            wishes.sort_by(|a, b| a.1.total_cmp(&b.1));
            pack(&mut self.slots, &wishes, self.width);
        }
        // A plan that leans to one side is centred as a whole.
        let left = self.slots.iter().map(|slot| slot.x).fold(self.width, f64::min);
        let right = self.slots.iter().map(|slot| slot.x + slot.width).fold(0.0, f64::max);
        self.slots.iter_mut().for_each(|slot| slot.x += (self.width - right - left) / 2.0);
    }
}

/// The width at which a row's nodes fill the page.
fn widest_node(fixed_widths: Vec<Option<f64>>) -> f64 {
    let taken = fixed_widths.iter().flatten().sum::<f64>() + (fixed_widths.len() - 1) as f64 * GAP;
    let sharers = fixed_widths.iter().filter(|width| width.is_none()).count().max(1);
    ((FULL_WIDTH - 2.0 * MARGIN - taken) / sharers as f64).floor().max(NARROWEST_NODE)
}

/// Sets the slots side by side, as near as they can be to the centres that they wish for.
fn pack(slots: &mut [Slot], wishes: &[(usize, f64)], width: f64) {
    let mut edge = MARGIN;
    let mut strain = 0.0;
    for (at, centre) in wishes {
        let slot = &mut slots[*at];
        slot.x = edge.max(centre - slot.width / 2.0);
        strain += slot.x + slot.width / 2.0 - centre;
        edge = slot.x + slot.width + GAP;
    }
    // Crowding has pushed slots only to the right, so the row moves back by the average push.
    edge = MARGIN;
    for (at, _) in wishes {
        let slot = &mut slots[*at];
        slot.x = edge.max(slot.x - strain / wishes.len() as f64);
        edge = slot.x + slot.width + GAP;
    }
    edge = width - MARGIN;
    for (at, _) in wishes.iter().rev() {
        let slot = &mut slots[*at];
        slot.x = slot.x.min(edge - slot.width);
        edge = slot.x - GAP;
    }
}
