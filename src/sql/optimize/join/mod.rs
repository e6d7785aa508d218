//! Joins: their order, and each one's method and geography.
//!
//! `graph` flattens a tree of joins, `search` decides which sets of tables to try together, and
//! `contest` weighs the ways to join two sets, which `on_amps` and `lookup` propose.

mod contest;
mod graph;
mod group;
mod hints;
mod lookup;
mod on_amps;
mod search;
mod skew;

use super::choices::Choices;
use super::planner::{Planner, Want};
use crate::error::Result;
use crate::sql::plan::Plan;
use graph::Graph;
use hints::JoinHints;
use search::Search;

impl Planner<'_> {
    /// Plans a join, or a filter over one, together with the joins directly under it.
    pub fn join(&mut self, plan: &Plan, want: &Want) -> Result<Choices> {
        let graph = Graph::flatten(plan)?;
        let hints = JoinHints::resolve(self, &graph);
        let leaves = (0..graph.leaves.len())
            .map(|leaf| self.leaf_group(&graph, leaf, want))
            .collect::<Result<_>>()?;
        Search { planner: self, graph: &graph, hints: &hints, want }.run(leaves)
    }
}
