//! HTML reports: one file, with no script, that asks nothing of the network.
//!
//! A [`Page`] is a list of blocks, and a chart is a drawing, a list of shapes. Only the templates
//! write markup, and they escape every text, so no caller can turn a name into an element.

mod chart;
mod drawing;
mod page;
mod run;

pub use chart::{Axis, BarChart, Edge, LineChart, Node, PlanDiagram, Series};
pub use page::{Page, Table};
pub use run::{Recorder, Sent, Spread};
