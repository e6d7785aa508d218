//! Charts over plain figures. They know nothing of requests.

mod axis;
mod bars;
mod layers;
mod lines;
mod plan;

pub use axis::Axis;
pub(super) use axis::exact;
pub use bars::BarChart;
pub use lines::{LineChart, Series};
pub use plan::{Edge, Node, PlanDiagram};

/// The class that colours a series. After eight the colours repeat, in another style of line.
fn series_class(position: usize) -> String {
    format!("s{} d{}", position % 8, position / 8 % 3)
}
