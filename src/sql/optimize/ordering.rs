//! Sorts and limits. Each AMP sorts and cuts its own rows, and the Parsing Engine merges and cuts
//! again.

use std::rc::Rc;

use super::choices::Choices;
use super::cost::{Cost, Flow};
use super::node::{Fetch, Node, Op, Place, Shape, Stage};
use super::planner::{Planner, RequiredProperties};
use crate::error::Result;
use crate::sql::plan::{Plan, SortKey};

impl Planner<'_> {
    pub fn sort(
        &mut self,
        input: &Plan,
        keys: &[SortKey],
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let mut keys = keys.to_vec();
        // The merge in the Parsing Engine compares the keys again, so they travel with the rows.
        let named = self.name_expressions(keys.iter_mut().map(|key| &mut key.expr), |key| {
            key.as_column().is_none()
        });
        let with_keys = required.and(keys.iter().map(|key| &key.expr));
        let below = RequiredProperties {
            order: &keys,
            keep: None,
            ..with_keys.and(named.iter().map(|(_, expr)| expr))
        };
        let input = self.plan(input, &below)?;
        let input = self.compute(input, named, &with_keys)?;
        Ok(input.map(|input| self.sorted(input, &keys, required.keep)))
    }

    pub fn sorted(&self, input: &Rc<Node>, keys: &[SortKey], keep: Option<u64>) -> Rc<Node> {
        if input.is_ordered_by(keys) {
            return input.clone();
        }
        let input = if input.shape.place == Place::TwoAmps {
            &self.gather(input, Fetch::Whole)
        } else {
            input
        };
        let flow = self.flow(input);
        let held = Flow {
            busiest: keep.map_or(flow.busiest, |keep| flow.busiest.min(keep as f64)),
            ..flow
        };
        let cost = self.start(input)
            + self.model.sort(held)
            + self.model.compare(flow.busiest - held.busiest);
        let shape = Shape { order: keys.to_vec(), ..input.shape.unordered(Stage::Running) };
        Rc::new(input.then(Op::Sort { input: input.clone(), keep }, shape, cost))
    }

    pub fn limit(
        &mut self,
        input: &Plan,
        skip: u64,
        keep: Option<u64>,
        required: &RequiredProperties,
    ) -> Result<Choices> {
        let needed = keep.map(|keep| keep.saturating_add(skip));
        let below =
            RequiredProperties { is_limited: keep.is_some(), keep: needed, ..required.whole() };
        let input = self.plan(input, &below)?;
        Ok(input.map(|input| match input.shape.place {
            Place::OneAmp | Place::ParsingEngine => self.cut(input, skip, keep, 1.0),
            place => {
                let on_amps = if needed.is_some() {
                    &self.cut(input, 0, needed, self.amps_of(place))
                } else {
                    input
                };
                self.cut(&self.gather(on_amps, Fetch::Whole), skip, keep, 1.0)
            }
        }))
    }

    /// A limit that each of `sites` applies to its own rows.
    fn cut(&self, input: &Rc<Node>, skip: u64, keep: Option<u64>, sites: f64) -> Rc<Node> {
        let rows = input.cardinality.rows;
        let needed = keep.map_or(rows, |keep| rows.min(keep.saturating_add(skip) as f64 * sites));
        let shape = Shape { stage: Stage::Running, hash_ordered: false, ..input.shape.clone() };
        let op = Op::Limit { input: input.clone(), skip, keep };
        let cardinality = Rc::new(input.cardinality.resized(needed - skip as f64));
        let mut node = input
            .then_streaming(op, shape, self.start(input))
            .yielding(&cardinality, input.row_bytes);
        let time_us = node.startup_us + (node.total.time_us - node.startup_us) * needed / rows;
        node.total = Cost {
            time_us,
            ..node.total.times(time_us / node.total.time_us.max(f64::MIN_POSITIVE))
        };
        Rc::new(node)
    }
}
