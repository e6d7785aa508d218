//! A plan as a diagram: rows flow down, along edges as thick as their weight.

use std::ops::Range;

use super::layers::{Layers, Slot};
use crate::render::output::text::{self, counted, printable};
use crate::render::report::drawing::{Drawing, Form, Point, Px, Rect, fitted, text_width};

const MAX_NODES: usize = 120;
const MAX_DETAIL_LINES: usize = 3;
const LINE_HEIGHT: f64 = 16.0;
const HEADING_HEIGHT: f64 = 30.0;
const WIDEST_TABLE: f64 = 280.0;
/// Bold letters are wider by this factor.
const BOLD: f64 = 1.1;
const PADDING: f64 = 10.0;
const LAYER_GAP: f64 = 40.0;
const THICKNESS: Range<f64> = 1.5..28.0;

#[derive(Clone, Debug, Default)]
pub struct PlanDiagram {
    /// In the order in which they run.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// A few words, such as `3 MERGE join`.
    pub label: String,
    /// Wrapped to a few lines; all of it shows under the pointer.
    pub detail: String,
    /// Beside the label, such as `1,200 rows`.
    pub rows: String,
    /// What is wrong here, in a few words. It colours the node.
    pub flag: Option<String>,
    /// A table rather than a step.
    pub is_table: bool,
}

/// Its ends are positions in the nodes. One that does not lead to a later node is not drawn.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub weight: f64,
    pub label: String,
    /// The rows cross the BYNET, which colours the edge.
    pub moves: bool,
}

impl PlanDiagram {
    pub fn draw(&self) -> Drawing {
        let nodes = &self.nodes[..self.nodes.len().min(MAX_NODES)];
        let edges: Vec<&Edge> =
            self.edges.iter().filter(|edge| edge.from < edge.to && edge.to < nodes.len()).collect();
        let fixed_widths: Vec<_> = nodes.iter().map(Node::fixed_width).collect();
        let layers = Layers::new(
            &fixed_widths,
            &edges.iter().map(|edge| (edge.from, edge.to)).collect::<Vec<_>>(),
        );
        let details: Vec<_> = nodes
            .iter()
            .zip(&layers.slots)
            .map(|(node, slot)| node.detail_lines(slot.width))
            .collect();

        let mut boxes = vec![Rect::default(); layers.slots.len()];
        let mut y = 2.0;
        for row in &layers.rows {
            let lines = |slot: &usize| {
                Some(details.get(*slot)?.len() + usize::from(nodes[*slot].flag.is_some()))
            };
            let needed =
                |slot: &usize| HEADING_HEIGHT + lines(slot).unwrap_or(0) as f64 * LINE_HEIGHT;
            let height = row.iter().map(needed).fold(0.0, f64::max);
            for slot in row {
                let Slot { x, width } = layers.slots[*slot];
                let is_pill = fixed_widths.get(*slot).is_some_and(Option::is_some);
                let rise = if is_pill { height - needed(slot) } else { 0.0 };
                boxes[*slot] = Rect { x, y: y + rise, width, height: height - rise };
            }
            y += height + LAYER_GAP;
        }

        let mut drawing = Drawing::new(layers.width, (y - LAYER_GAP).max(0.0) + 10.0);
        draw_edges(&mut drawing, &edges, &layers.routes, &boxes);
        for ((node, detail), frame) in nodes.iter().zip(&details).zip(&boxes) {
            node.draw(&mut drawing, *frame, detail);
        }
        let more =
            format!("{} not drawn", counted((self.nodes.len() - nodes.len()) as u64, "more node"));
        let keys = [
            (edges.iter().any(|edge| !edge.moves), "stays", "rows that stay where they are"),
            (edges.iter().any(|edge| edge.moves), "moves", "rows that cross the BYNET"),
            (self.nodes.len() > nodes.len(), "blank", &more),
        ];
        drawing.legend(
            2.0,
            keys.into_iter().filter(|key| key.0).map(|(_, class, name)| (class.to_owned(), name)),
        );
        drawing
    }
}

impl Node {
    /// A table takes only the room that it needs, if its name and a line of detail need little.
    fn fixed_width(&self) -> Option<f64> {
        let heading = text_width(&self.label) * BOLD + text_width(&self.rows);
        let width = heading.max(text_width(&self.detail)) + 4.0 * PADDING;
        (self.is_table && self.flag.is_none() && width <= WIDEST_TABLE).then(|| width.max(120.0))
    }

    fn detail_lines(&self, width: f64) -> Vec<String> {
        let room = width - 2.0 * PADDING;
        let detail = printable(&self.detail);
        let share_that_fits = room / text_width(&detail).max(1.0);
        let lines =
            textwrap::wrap(&detail, (share_that_fits * text::width(&detail) as f64) as usize + 1);
        let line = |at: usize| match at + 1 {
            MAX_DETAIL_LINES => fitted(&lines[at..].join(" "), room),
            _ => lines[at].to_string(),
        };
        (0..lines.len().min(MAX_DETAIL_LINES)).map(line).filter(|line| !line.is_empty()).collect()
    }

    fn draw(&self, drawing: &mut Drawing, frame: Rect, detail: &[String]) {
        let class = match self {
            Self { flag: Some(_), .. } => "node flagged",
            Self { is_table: true, .. } => "node stored",
            _ => "node",
        };
        drawing.add(class, Form::Rect(frame)).tip(if self.detail.is_empty() {
            &self.label
        } else {
            &self.detail
        });
        let (left, room) = (frame.x + PADDING, frame.width - 2.0 * PADDING);
        let line = |number: usize| frame.y + 15.0 + number as f64 * LINE_HEIGHT;
        let rows = text_width(&self.rows).min(room * 0.65);
        drawing.label("strong", Point(left, line(0)), &self.label, (room - rows) / BOLD);
        drawing.label("end", Point(left + room, line(0)), &self.rows, rows);
        for (at, text) in detail.iter().enumerate() {
            drawing.text("muted inert", Point(left, line(at + 1)), text);
        }
        if let Some(flag) = &self.flag {
            drawing.label("alarm", Point(left, line(detail.len() + 1)), flag, room);
        }
    }
}

fn draw_edges(drawing: &mut Drawing, edges: &[&Edge], routes: &[Vec<usize>], boxes: &[Rect]) {
    let centre = |slot: usize| boxes[slot].x + boxes[slot].width / 2.0;
    let heaviest = edges.iter().map(|edge| edge.weight).fold(1.0, f64::max);
    let mut labels: Vec<(&Edge, f64, bool)> = Vec::new();
    for (at, (edge, route)) in edges.iter().zip(routes).enumerate() {
        // The edges into a node each have a berth on it, in the order in which they come, and land
        // in it as straight as they can.
        let approach = |other: usize| (centre(routes[other][routes[other].len() - 2]), other);
        let rivals: Vec<usize> =
            (0..edges.len()).filter(|other| edges[*other].to == edge.to).collect();
        let rank = rivals.iter().filter(|other| approach(**other) < approach(at)).count();
        let target = boxes[edge.to];
        let berth = target.width / rivals.len() as f64;
        let (middle, leeway) =
            (target.x + berth * (rank as f64 + 0.5), (berth / 2.0 - THICKNESS.end).max(0.0));
        let landing = approach(at).0.clamp(middle - leeway, middle + leeway);

        let mut spine = vec![Point(centre(edge.from), boxes[edge.from].bottom())];
        for slot in &route[1..route.len() - 1] {
            spine.extend([boxes[*slot].y, boxes[*slot].bottom()].map(|y| Point(centre(*slot), y)));
        }
        spine.push(Point(landing, target.y));
        let class = if edge.moves { "edge moves" } else { "edge stays" };
        let thickness = thickness(edge.weight, heaviest);
        let band = drawing.add(class, Form::Path(ribbon(&spine, thickness)));
        if !edge.label.is_empty() {
            band.tip(&edge.label);
            if labels.iter().all(|(other, ..)| other.from != edge.from) {
                labels.push((*edge, thickness, spine[1].0 > spine[0].0 + 1.0));
            }
        }
    }
    for (edge, thickness, bends_right) in labels {
        draw_edge_label(drawing, &edge.label, boxes[edge.from], thickness, bends_right);
    }
}

/// Beside the band, on the side from which it bends away, or across it if there is no room.
fn draw_edge_label(
    drawing: &mut Drawing,
    text: &str,
    source: Rect,
    thickness: f64,
    bends_right: bool,
) {
    let offset = thickness / 2.0 + 6.0;
    let (class, shift) = match bends_right {
        _ if offset + text_width(text) * 0.85 > source.width / 2.0 => ("small halo middle", 0.0),
        true => ("small halo end", -offset),
        false => ("small halo", offset),
    };
    let at = Point(source.x + source.width / 2.0 + shift, source.bottom() + 12.0);
    drawing.label(class, at, text, source.width + 20.0);
}

fn thickness(weight: f64, heaviest: f64) -> f64 {
    THICKNESS.start + (THICKNESS.end - THICKNESS.start) * (weight.max(0.0) / heaviest).min(1.0)
}

/// The outline of a band that curves down through the points.
fn ribbon(spine: &[Point], thickness: f64) -> String {
    let side = |points: &mut dyn Iterator<Item = &Point>, shift: f64| {
        let points: Vec<Point> = points.map(|point| Point(point.0 + shift, point.1)).collect();
        let curves = points.windows(2).map(|pair| {
            // The two sides bend at different heights, so that a band that runs across keeps its
            // thickness.
            let slope = (pair[1].0 - pair[0].0) / (pair[1].1 - pair[0].1);
            let bend = Px((pair[0].1 + pair[1].1) / 2.0 - shift * slope.clamp(-1.2, 1.2));
            format!("C{} {bend} {} {bend} {}", Px(pair[0].0), Px(pair[1].0), pair[1])
        });
        points.first().map(Point::to_string).into_iter().chain(curves).collect::<String>()
    };
    format!(
        "M{}L{}Z",
        side(&mut spine.iter(), -thickness / 2.0),
        side(&mut spine.iter().rev(), thickness / 2.0)
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn thickness_grows_in_step_with_weight() {
        assert_eq!(
            [0.0, 50.0, 100.0, f64::NAN].map(|weight| thickness(weight, 100.0)),
            [1.5, 14.75, 28.0, 1.5]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn nodes_lie_apart_within_the_drawing_and_rows_flow_down(
            count in 0..14usize,
            ends in prop::collection::vec((0..15usize, 0..15usize), 0..30),
        ) {
            let edge = |&(from, to): &_| Edge { from, to, ..Edge::default() };
            let edges = ends.iter().map(edge).collect();
            let drawing = PlanDiagram { nodes: vec![Node::default(); count], edges }.draw();
            let boxes = drawing.rects("node");
            prop_assert_eq!(boxes.len(), count);
            for (at, a) in boxes.iter().enumerate() {
                prop_assert!(a.x >= 0.0 && a.right() <= drawing.width);
                prop_assert!(a.bottom() <= drawing.height);
                for b in &boxes[..at] {
                    prop_assert!(a.y != b.y || a.right() < b.x || b.right() < a.x);
                }
            }
            for (from, to) in ends.into_iter().filter(|(from, to)| from < to && *to < count) {
                prop_assert!(boxes[from].bottom() < boxes[to].y);
            }
        }
    }
}
