//! A set of joined tables in the search, with the plans that are kept for it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::graph::{Graph, Leaves, each};
use crate::error::Result;
use crate::sql::optimize::access::Access;
use crate::sql::optimize::choices::{Choices, best};
use crate::sql::optimize::estimate::CardinalityEstimate;
use crate::sql::optimize::node::{Fetch, Geography, Node, Place};
use crate::sql::optimize::planner::{Planner, RequiredProperties};
use crate::sql::plan::{Plan, Scalar};
use crate::sql::rewrite::inclusions::tests_existence;

pub struct Group {
    /// None for an IN list that stands for a table.
    pub leaves: Leaves,
    pub cardinality: Rc<CardinalityEstimate>,
    pub row_bytes: f64,
    pub choices: Choices,
    /// The plan to start from when the rows are going to move anyway.
    pub mover: Rc<Node>,
    /// Set if it is one table, which a lookup may reach.
    pub access: Option<Access>,
    drivers: OnceCell<Choices>,
}

impl Group {
    pub fn new(
        planner: &Planner,
        leaves: Leaves,
        mut choices: Choices,
        access: Option<Access>,
        required: &RequiredProperties,
    ) -> Result<Self> {
        let cheapest = choices.best()?;
        choices.retain(|node| node.penalty == cheapest.penalty);
        let moved = |node: &Rc<Node>| {
            node.total.time_us
                + planner.model.scatter(planner.flow(node), true).time_us
                + planner.start(node).time_us
        };
        let mover = choices
            .iter()
            .min_by(|a, b| moved(a).total_cmp(&moved(b)))
            .unwrap_or(&cheapest)
            .clone();
        if access.is_none() {
            // A plan that lies better is of no use if it costs more than moving and fetching the
            // cheapest.
            let fetched =
                planner.gather(&planner.spool(&mover, Geography::Duplicate, None), Fetch::Paged);
            let fetched = best([fetched, planner.gather(&planner.stored(&mover), Fetch::Paged)])?;
            let ceiling = moved(&mover) + 2.0 * (fetched.total.time_us - mover.total.time_us);
            let may_stop_early =
                |node: &Node| required.is_limited && node.shape.place == Place::ParsingEngine;
            choices.retain(|node| {
                node.total.time_us <= ceiling || node.shape.one_row || may_stop_early(node)
            });
        }
        let (cardinality, row_bytes) = (cheapest.cardinality.clone(), cheapest.row_bytes);
        Ok(Self {
            leaves,
            cardinality,
            row_bytes,
            choices,
            mover,
            access,
            drivers: OnceCell::new(),
        })
    }

    pub fn has_secondary_index(&self) -> bool {
        self.access.as_ref().is_some_and(|access| access.index_rows.is_some())
    }

    pub fn bytes(&self) -> f64 {
        self.cardinality.rows * self.row_bytes
    }

    /// Its rows in the Parsing Engine, to drive a BNL. Under a limit, sorting them first may pay.
    pub fn drivers(&self, planner: &Planner, required: &RequiredProperties) -> &Choices {
        self.drivers.get_or_init(|| {
            let mut drivers = self.choices.map(|node| planner.gather(node, Fetch::Paged));
            let has_keys = required
                .order
                .iter()
                .flat_map(|key| key.expr.columns())
                .all(|column| self.cardinality.has(*column));
            if required.is_limited && has_keys && !required.order.is_empty() {
                drivers.offer(
                    planner
                        .gather(&planner.sorted(&self.mover, required.order, None), Fetch::Paged),
                );
            }
            drivers
        })
    }

    /// As EXPLAIN WHY calls it.
    pub fn name(&self, graph: &Graph) -> String {
        let names: Vec<&str> =
            each(self.leaves).map(|leaf| leaf_name(graph.leaves[leaf].plan)).collect();
        match names[..] {
            [] => "an IN list".into(),
            [name] => name.to_string(),
            _ => format!("({})", names.join(", ")),
        }
    }
}

fn leaf_name(plan: &Plan) -> &str {
    match (table_of(plan), names_within(plan).first()) {
        (Some((scan, _)), _) => scan.names.first().unwrap_or(&scan.table.name),
        (None, Some(names)) => names.last().map_or("a subquery", String::as_str),
        (None, None) => "a list of values",
    }
}

/// What a hint may call each table that a plan reads.
pub fn names_within(plan: &Plan) -> Vec<&[String]> {
    let (mut names, mut pending) = (Vec::new(), vec![plan]);
    while let Some(plan) = pending.pop() {
        match plan {
            Plan::Scan(scan) => names.push(&scan.names[..]),
            Plan::Shared { names: shared_names, .. } => names.push(&shared_names[..]),
            _ => pending.extend(plan.inputs().into_iter().rev()),
        }
    }
    names
}

/// The table that a plan reads and its conditions, if it does no more than that.
pub fn table_of(plan: &Plan) -> Option<(&crate::sql::plan::Scan, &[Scalar])> {
    match plan {
        Plan::Scan(scan) => Some((scan, &[])),
        Plan::Filter { input, conditions } => {
            if let Plan::Scan(scan) = &**input {
                Some((scan, conditions))
            } else {
                None
            }
        }
        Plan::Project { input, columns }
            if columns.iter().all(|(id, expr)| expr.as_column() == Some(id)) =>
        {
            table_of(input)
        }
        _ => None,
    }
}

impl Planner<'_> {
    pub(super) fn leaf_group(
        &mut self,
        graph: &Graph,
        leaf: usize,
        required: &RequiredProperties,
    ) -> Result<Rc<Group>> {
        let member = &graph.leaves[leaf];
        let mut below = RequiredProperties {
            order: required.order,
            is_limited: required.is_limited,
            ..required.whole()
        };
        below.columns.append(&mut graph.read_outside(1 << leaf));
        let (choices, access) = match table_of(member.plan) {
            Some((scan, conditions)) => {
                let mut access =
                    self.access(scan, [conditions, &member.conditions].concat(), &below);
                access.index_rows = self.index_rows(&access.source);
                (self.read(&access, &below), Some(access))
            }
            None => {
                let read = below.and(&member.conditions);
                let choices = match &member.dependent {
                    Some(dependent) if tests_existence(dependent.join.kind) => {
                        self.plan_ignoring_repeats(member.plan, &read)?
                    }
                    _ => self.plan(member.plan, &read)?,
                };
                (self.filter(&choices, &member.conditions, &below)?, None)
            }
        };
        Ok(Rc::new(Group::new(self, 1 << leaf, choices, access, required)?))
    }
}
