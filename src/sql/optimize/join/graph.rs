//! A tree of joins, flattened into inputs and conditions so that it can be put in another order.
//!
//! The right input of an outer, inclusion or exclusion join is a *dependent* leaf. It joins only by
//! its own conditions, as the right input, to any set that has the leaves which those name. That is
//! sound because `(a JOIN b) LEFT JOIN c ON f(a, c)` equals `(a LEFT JOIN c ON f(a, c)) JOIN b`.

use std::collections::BTreeMap;

use amp::step::{JoinKey, JoinKind};
use amp::{Code, CompareOp, Expr, ExprKind};

use crate::error::{Error, Result};
use crate::sql::optimize::constraint::compare_alike;
use crate::sql::optimize::node::JoinSpec;
use crate::sql::plan::{ColumnId, ColumnSet, Join, Plan, Scalar, deeper, is_risky};

/// A set of leaves, one bit each.
pub type Leaves = u128;

pub struct Graph<'a> {
    pub leaves: Vec<Leaf<'a>>,
    /// For each leaf, those that it is worth joining to.
    pub neighbours: Vec<Leaves>,
    /// What must hold of the joined rows, apart from the equalities that `classes` stand for.
    conditions: Vec<Condition>,
    classes: Vec<Class>,
    owners: BTreeMap<ColumnId, Leaves>,
}

pub struct Leaf<'a> {
    pub plan: &'a Plan,
    /// Further conditions that concern this leaf alone.
    pub conditions: Vec<Scalar>,
    pub dependent: Option<Dependent<'a>>,
}

pub struct Dependent<'a> {
    pub join: &'a Join,
    /// The leaves that must be joined first.
    pub needs: Leaves,
}

struct Condition {
    expr: Scalar,
    leaves: Leaves,
    /// It may fail on, or draw a random number for, rows that its join drops.
    stays_put: bool,
}

/// Columns that equalities tie together. Any two of their leaves can be joined on them.
struct Class {
    members: Vec<(Scalar, Leaves)>,
    /// The equalities as written, as positions in `members`.
    written: Vec<(usize, usize)>,
    leaves: Leaves,
}

pub fn each(set: Leaves) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(set), |set| Some(set & set.wrapping_sub(1)));
    rest.take_while(|set| *set != 0).map(|set| set.trailing_zeros() as usize)
}

pub fn is_within(part: Leaves, whole: Leaves) -> bool {
    part & !whole == 0
}

impl<'a> Graph<'a> {
    pub fn flatten(plan: &'a Plan) -> Result<Self> {
        let mut graph = Self {
            leaves: Vec::new(),
            neighbours: Vec::new(),
            conditions: Vec::new(),
            classes: Vec::new(),
            owners: BTreeMap::new(),
        };
        match plan {
            Plan::Join(join) if join.kind == JoinKind::Full => {
                let left = graph.add_leaf(&join.left)?;
                graph.add_dependent(join, left)?
            }
            _ => graph.add(plan)?,
        };
        graph.find_classes();
        graph.find_neighbours();
        Ok(graph)
    }

    fn add(&mut self, plan: &'a Plan) -> Result<Leaves> {
        let (leaves, conditions) = match plan {
            Plan::Join(join) if join.kind == JoinKind::Inner => {
                (self.add_input(&join.left)? | self.add_input(&join.right)?, &join.conditions)
            }
            Plan::Join(join) if join.kind != JoinKind::Full => {
                let left = self.add_input(&join.left)?;
                return Ok(left | self.add_dependent(join, left)?);
            }
            Plan::Filter { input, conditions } if matches!(**input, Plan::Join(_)) => {
                (self.add_input(input)?, conditions)
            }
            _ => return self.add_leaf(plan),
        };
        for expr in conditions {
            let named = self.leaves_of(expr);
            // The rewrites leave a risky filter above a join only if that guards it.
            let stays_put =
                expr.is_volatile() || (matches!(plan, Plan::Filter { .. }) && is_risky(expr));
            let leaves = if named == 0 || stays_put { leaves } else { named };
            self.conditions.push(Condition { expr: expr.clone(), leaves, stays_put });
        }
        Ok(leaves)
    }

    /// A join with a random condition stays whole. Any other join before it would repeat its rows,
    /// and each repeat would have a draw of its own.
    fn add_input(&mut self, plan: &'a Plan) -> Result<Leaves> {
        let is_random = matches!(plan, Plan::Join(_) | Plan::Filter { .. })
            && plan.expressions().into_iter().any(Expr::is_volatile);
        if is_random { self.add_leaf(plan) } else { deeper(|| self.add(plan)) }
    }

    fn add_leaf(&mut self, plan: &'a Plan) -> Result<Leaves> {
        let Some(leaf) = (1 as Leaves).checked_shl(self.leaves.len() as u32) else {
            let message =
                format!("A join can have at most {} tables and subqueries.", Leaves::BITS);
            return Err(Error::new(Code::LimitExceeded, message));
        };
        self.owners.extend(plan.columns().into_iter().map(|column| (column, leaf)));
        self.leaves.push(Leaf { plan, conditions: Vec::new(), dependent: None });
        Ok(leaf)
    }

    fn add_dependent(&mut self, join: &'a Join, left: Leaves) -> Result<Leaves> {
        let leaf = self.add_leaf(&join.right)?;
        self.owners.extend(join.mark.map(|mark| (mark, leaf)));
        let named =
            join.conditions.iter().fold(0, |named, condition| named | self.leaves_of(condition))
                & !leaf;
        // Moved earlier, these could fail on, or draw a random number for, rows that the query
        // drops.
        let stays_put = join.kind == JoinKind::Single
            || join.conditions.iter().any(|it| it.is_volatile() || is_risky(it));
        let needs = match named {
            _ if stays_put => left,
            0 => left & left.wrapping_neg(),
            named => named,
        };
        if let Some(added) = self.leaves.last_mut() {
            added.dependent = Some(Dependent { join, needs });
        }
        Ok(leaf)
    }

    pub fn leaves_of(&self, expr: &Scalar) -> Leaves {
        expr.columns().filter_map(|column| self.owners.get(column)).fold(0, |all, leaf| all | leaf)
    }

    /// The dependent leaf that a set is, if it is nothing else.
    pub fn dependent(&self, set: Leaves) -> Option<&Dependent<'a>> {
        set.is_power_of_two()
            .then(|| self.leaves[set.trailing_zeros() as usize].dependent.as_ref())?
    }

    fn independent(&self) -> Leaves {
        self.leaves
            .iter()
            .enumerate()
            .filter(|(_, leaf)| leaf.dependent.is_none())
            .map(|(leaf, _)| 1 << leaf)
            .sum()
    }

    fn find_classes(&mut self) {
        let independent = self.independent();
        for condition in std::mem::take(&mut self.conditions) {
            let leaves = condition.leaves;
            match &condition.expr.kind {
                _ if !is_within(leaves, independent) => self.conditions.push(condition),
                _ if leaves.is_power_of_two() => {
                    self.leaves[leaves.trailing_zeros() as usize].conditions.push(condition.expr)
                }
                ExprKind::Compare { op: CompareOp::Eq, left, right }
                    if left.as_column().is_some()
                        && right.as_column().is_some()
                        && compare_alike(left.ty, right.ty) =>
                {
                    self.tie(left, right);
                }
                _ => self.conditions.push(condition),
            }
        }
        // A join equates one member from each side, so those of one leaf are equated in that leaf.
        for Class { members, .. } in &self.classes {
            for (position, (member, leaf)) in members.iter().enumerate() {
                if let Some((earlier, _)) =
                    members[..position].iter().find(|(_, earlier_leaf)| earlier_leaf == leaf)
                {
                    self.leaves[leaf.trailing_zeros() as usize]
                        .conditions
                        .push(key(earlier, member, false).condition());
                }
            }
        }
    }

    fn tie(&mut self, left: &Scalar, right: &Scalar) {
        let has = |class: &Class, column: &Scalar| {
            class.members.iter().position(|(member, _)| member == column)
        };
        let mut merged = Class { members: Vec::new(), written: Vec::new(), leaves: 0 };
        for class in
            self.classes.extract_if(.., |class| has(class, left).or(has(class, right)).is_some())
        {
            let offset = merged.members.len();
            merged.written.extend(class.written.iter().map(|(a, b)| (a + offset, b + offset)));
            merged.members.extend(class.members);
            merged.leaves |= class.leaves;
        }
        let [a, b] = [left, right].map(|column| {
            has(&merged, column).unwrap_or_else(|| {
                let leaf = self.leaves_of(column);
                merged.leaves |= leaf;
                merged.members.push((column.clone(), leaf));
                merged.members.len() - 1
            })
        });
        merged.written.push((a, b));
        self.classes.push(merged);
    }

    fn find_neighbours(&mut self) {
        self.neighbours = vec![0; self.leaves.len()];
        let independent = self.independent();
        let mut links: Vec<Leaves> = self.classes.iter().map(|class| class.leaves).collect();
        links.extend(self.conditions.iter().map(|condition| condition.leaves));
        // Leaves that nothing links must meet in a cross product all the same.
        let mut linked = independent & independent.wrapping_neg();
        while linked != independent {
            let grows = |link: &&Leaves| {
                is_within(**link, independent) && **link & linked != 0 && **link & !linked != 0
            };
            let apart = independent & !linked;
            let next = apart & apart.wrapping_neg();
            match links.iter().find(grows) {
                Some(link) => linked |= link,
                None => {
                    links.extend(each(linked).map(|leaf| 1 << leaf | next));
                    linked |= next;
                }
            }
        }
        let dependents = self
            .leaves
            .iter()
            .enumerate()
            .filter_map(|(leaf, member)| Some((leaf, member.dependent.as_ref()?)));
        links.extend(dependents.flat_map(|(leaf, dependent)| {
            each(dependent.needs).map(move |needed| 1 << leaf | 1 << needed)
        }));
        for link in links {
            each(link).for_each(|leaf| self.neighbours[leaf] |= link);
        }
        self.link_constants(independent);
    }

    /// The single rows that a partitioned table is compared with may meet first, so that they
    /// eliminate its partitions together.
    fn link_constants(&mut self, independent: Leaves) {
        for (leaf, member) in self.leaves.iter().enumerate() {
            let Some((scan, _)) = super::group::table_of(member.plan) else { continue };
            if !scan.table.layout.primary.partitioning.is_empty() {
                let is_one_row = |other: &usize| self.leaves[*other].plan.has_at_most_one_row();
                let others = each(self.neighbours[leaf] & independent).filter(is_one_row);
                let constants: Leaves = others.map(|other| 1 << other).sum();
                each(constants).for_each(|constant| self.neighbours[constant] |= constants);
            }
        }
    }

    /// How two sets join, and what the joined rows must then pass. A dependent leaf must be on the
    /// right.
    pub fn between(&self, left: Leaves, right: Leaves) -> (JoinSpec, Vec<Scalar>) {
        let dependent = self.dependent(right);
        let is_new = |needed: Leaves| {
            is_within(needed, left | right)
                && !is_within(needed, left)
                && (dependent.is_some() || !is_within(needed, right))
        };
        let conditions = self.conditions.iter().filter(|condition| is_new(condition.leaves));
        let mut spec =
            JoinSpec { kind: JoinKind::Inner, keys: Vec::new(), residual: Vec::new(), mark: None };
        if let Some(Dependent { join, .. }) = dependent {
            (spec.kind, spec.mark) = (join.kind, join.mark);
            join.conditions
                .iter()
                .for_each(|condition| self.add_condition(&mut spec, condition, left, right));
            return (spec, conditions.map(|condition| condition.expr.clone()).collect());
        }
        spec.keys.extend(self.classes.iter().filter_map(|class| class.key(left, right)));
        for Condition { expr, stays_put, .. } in conditions {
            // A key is computed for every row, even one that the earlier conditions drop.
            if *stays_put && !(spec.keys.is_empty() && spec.residual.is_empty()) {
                spec.residual.push(expr.clone());
            } else {
                self.add_condition(&mut spec, expr, left, right);
            }
        }
        (spec, Vec::new())
    }

    fn add_condition(&self, spec: &mut JoinSpec, condition: &Scalar, left: Leaves, right: Leaves) {
        if let ExprKind::Compare {
            op: op @ (CompareOp::Eq | CompareOp::IsNotDistinctFrom),
            left: a,
            right: b,
        } = &condition.kind
            && !condition.is_volatile()
        {
            let is_of = |expr: &Scalar, side: Leaves| {
                self.leaves_of(expr) != 0 && is_within(self.leaves_of(expr), side)
            };
            if let Some((a, b)) =
                [(a, b), (b, a)].into_iter().find(|(a, b)| is_of(a, left) && is_of(b, right))
            {
                return spec.keys.push(key(a, b, op.is_null_safe()));
            }
        }
        spec.residual.push(condition.clone());
    }

    /// The columns that joins outside this set will read.
    pub fn read_outside(&self, set: Leaves) -> ColumnSet {
        let is_open = |leaves: Leaves| !is_within(leaves, set) || self.dependent(set).is_some();
        let conditions = self
            .conditions
            .iter()
            .filter(|condition| is_open(condition.leaves))
            .map(|condition| &condition.expr);
        let members = self.classes.iter().filter(|class| is_open(class.leaves));
        let members = members
            .filter_map(|class| Some(&class.members.iter().find(|(_, leaf)| leaf & set != 0)?.0));
        let waiting = self.leaves.iter().enumerate().filter(|(leaf, _)| is_open(1 << leaf));
        let waiting = waiting
            .filter_map(|(_, leaf)| leaf.dependent.as_ref())
            .flat_map(|dependent| &dependent.join.conditions);
        conditions.chain(members).chain(waiting).flat_map(Expr::columns).copied().collect()
    }
}

impl Class {
    /// One equality between the two sets: a written one, if there is one.
    fn key(&self, left: Leaves, right: Leaves) -> Option<JoinKey<ColumnId>> {
        if self.leaves & left == 0 || self.leaves & right == 0 {
            return None;
        }
        let is_in = |member: usize, side: Leaves| self.members[member].1 & side != 0;
        let first_in = |side| (0..self.members.len()).find(|member| is_in(*member, side));
        let mut written = self.written.iter().flat_map(|(a, b)| [(*a, *b), (*b, *a)]);
        let (a, b) = written
            .find(|(a, b)| is_in(*a, left) && is_in(*b, right))
            .or_else(|| first_in(left).zip(first_in(right)))?;
        Some(key(&self.members[a].0, &self.members[b].0, false))
    }
}

fn key(left: &Scalar, right: &Scalar, nulls_match: bool) -> JoinKey<ColumnId> {
    JoinKey {
        left: left.clone(),
        right: right.clone(),
        compare_as: amp::Comparison::between(left.ty, right.ty)
            .map_or(left.ty, amp::Comparison::ty),
        nulls_match,
    }
}
