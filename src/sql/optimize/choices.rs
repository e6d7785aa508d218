//! The plans worth keeping for one operator: the best of each shape.

use std::rc::Rc;

use super::node::{Distribution, Node, Place, Stage};
use crate::error::{Error, Result};

/// Times this close count as equal.
const TIE: f64 = 0.01;

#[derive(Clone, Default)]
pub struct Choices(Vec<Rc<Node>>);

impl Choices {
    /// Of two equal plans, the one offered first stays.
    pub fn offer(&mut self, node: Rc<Node>) {
        let alternatives = || self.0.iter().filter(|kept| same_shape(kept, &node));
        if alternatives().any(|kept| !is_better(&node, kept) && !starts_much_sooner(&node, kept)) {
            return;
        }
        let is_beaten = |kept: &&mut Rc<Node>| {
            same_shape(kept, &node) && is_better(&node, kept) && !starts_much_sooner(kept, &node)
        };
        match self.0.iter_mut().find(is_beaten) {
            Some(kept) => *kept = node,
            None => self.0.push(node),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rc<Node>> {
        self.0.iter()
    }

    pub fn map(&self, change: impl FnMut(&Rc<Node>) -> Rc<Node>) -> Self {
        self.iter().map(change).collect()
    }

    pub fn retain(&mut self, keep: impl FnMut(&Rc<Node>) -> bool) {
        self.0.retain(keep);
    }

    pub fn best(&self) -> Result<Rc<Node>> {
        best(self.iter().cloned())
    }
}

impl FromIterator<Rc<Node>> for Choices {
    fn from_iter<I: IntoIterator<Item = Rc<Node>>>(nodes: I) -> Self {
        let mut choices = Self::default();
        nodes.into_iter().for_each(|node| choices.offer(node));
        choices
    }
}

impl From<Node> for Choices {
    fn from(node: Node) -> Self {
        Self(vec![Rc::new(node)])
    }
}

pub fn best(nodes: impl IntoIterator<Item = Rc<Node>>) -> Result<Rc<Node>> {
    let better = |kept: Rc<Node>, next: Rc<Node>| if is_better(&next, &kept) { next } else { kept };
    nodes
        .into_iter()
        .reduce(better)
        .ok_or_else(|| Error::from(amp::Error::internal("the optimizer found no plan")))
}

/// The lower penalty wins, then less time, and in a tie fewer block accesses.
fn is_better(a: &Node, b: &Node) -> bool {
    if a.penalty != b.penalty {
        return a.penalty < b.penalty;
    }
    if (a.total.time_us - b.total.time_us).abs() > TIE * a.total.time_us.min(b.total.time_us) {
        return a.total.time_us < b.total.time_us;
    }
    a.total.blocks() < b.total.blocks() * (1.0 - 1e-9)
}

/// Under a limit, a dearer plan in the Parsing Engine can win by giving its first rows early.
fn starts_much_sooner(a: &Node, b: &Node) -> bool {
    a.shape.place == Place::ParsingEngine
        && a.penalty <= b.penalty
        && 2.0 * a.startup_us < b.startup_us
}

fn same_shape(a: &Node, b: &Node) -> bool {
    let (shape, other) = (&a.shape, &b.shape);
    let same_columns = match (shape.distribution.columns(), other.distribution.columns()) {
        (Some(ours), Some(other)) => {
            ours.len() == other.len()
                && ours
                    .iter()
                    .all(|ours| other.iter().any(|other| a.cardinality.same(*ours, *other)))
        }
        (ours, other) => ours == other,
    };
    let keeps_nulls = |distribution: &Distribution| matches!(distribution, Distribution::Hashed(_));
    shape.place == other.place
        && (shape.stage == Stage::Running) == (other.stage == Stage::Running)
        && same_columns
        && keeps_nulls(&shape.distribution) == keeps_nulls(&other.distribution)
        && (shape.hash_ordered, shape.one_row) == (other.hash_ordered, other.one_row)
        && shape.order == other.order
}
