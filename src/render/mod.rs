//! Outcomes as tables, CSV, JSON and pages.

pub mod output;
pub mod report;
