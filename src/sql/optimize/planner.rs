//! What the optimizer is given, and what it keeps while it plans one request.

use std::cell::RefCell;
use std::rc::Rc;

use amp::{IndexId, SubtableSize, TableId};
use parser::ast::{Hint, HintKind, HintedMethod, Ident, JoinTree};

use super::cost::{Cost, CostModel, Flow, fullest_bin};
use super::estimate::Estimator;
use super::node::{Distribution, Node, Place, Rows, Stage};
use crate::sql::catalog::Catalog;
use crate::sql::plan::{ColumnSet, Columns, Scalar, SharedId, SortKey};
use crate::sql::settings::Settings;

/// A node has one bit for each hint.
pub const MAX_HINTS: usize = u64::BITS as usize;

pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub settings: &'a Settings,
    pub hints: &'a [Hint],
    pub amps: usize,
    /// The dynamic sample: the size of a table, or of one of its indexes.
    pub size: &'a dyn Fn(TableId, Option<IndexId>) -> SubtableSize,
    /// Keep the ways that lost each join, for EXPLAIN WHY.
    pub record_alternatives: bool,
    /// The statement ends its transaction and every AMP is up, so a DELETE of all rows need not log
    /// them.
    pub deletes_fast: bool,
    pub is_an_amp_down: bool,
    /// The spool numbers that the request's earlier plans have taken.
    pub earlier_spools: u32,
}

impl Context<'_> {
    /// Such hints speak of the joins as they are written.
    pub fn has_join_hints(&self) -> bool {
        self.hints.iter().any(|hint| !matches!(hint.kind, HintKind::Set { .. }))
    }
}

pub struct Planner<'a> {
    pub context: &'a Context<'a>,
    pub settings: &'a Settings,
    pub amps: f64,
    pub columns: Columns,
    pub model: CostModel<'a>,
    pub estimator: Estimator,
    /// The spools that a `Plan::Shared` can read.
    pub shared: Vec<(SharedId, Rows)>,
    /// How many spools of changed rows have been named.
    pub changed_spools: u32,
    /// How many forms of aggregates and joins have been tried beside the written ones.
    pub forms_planned: u32,
    /// The statement changes every row of its one table, and so opens all its blocks anyway.
    pub changes_every_row: bool,
    /// For each hint that names a join of the request, why it may not have been followed.
    pub hint_obstacles: RefCell<Vec<Option<String>>>,
}

/// What the operators above will ask of a plan.
#[derive(Clone, Default)]
pub struct RequiredProperties<'a> {
    pub columns: ColumnSet,
    /// A plan that gives this order saves a sort.
    pub order: &'a [SortKey],
    /// A limit above may stop reading early.
    pub is_limited: bool,
    /// A limit with only projections under it reads just so many rows.
    pub keep: Option<u64>,
}

impl<'a> Planner<'a> {
    pub fn new(context: &'a Context<'a>, columns: Columns) -> Self {
        Self {
            context,
            settings: context.settings,
            amps: context.amps as f64,
            columns,
            model: CostModel::new(context.settings, context.amps),
            estimator: Estimator::default(),
            shared: Vec::new(),
            changed_spools: 0,
            forms_planned: 0,
            changes_every_row: false,
            hint_obstacles: RefCell::new(vec![None; context.hints.len()]),
        }
    }

    pub fn flow(&self, node: &Node) -> Flow {
        let (rows, row_bytes) = (node.cardinality.rows, node.row_bytes);
        if matches!(node.shape.distribution, Distribution::Duplicated) {
            return Flow { rows: rows * self.amps, row_bytes, amps: self.amps, busiest: rows };
        }
        self.spread(rows, row_bytes, node.shape.place, node.shape.busiest_share)
    }

    pub fn spread(&self, rows: f64, row_bytes: f64, place: Place, busiest_share: f64) -> Flow {
        let amps = self.amps_of(place).max(1.0);
        Flow { rows, row_bytes, amps, busiest: fullest_bin(amps, rows).max(rows * busiest_share) }
    }

    pub fn amps_of(&self, place: Place) -> f64 {
        place.amps(self.context.amps) as f64
    }

    /// What it costs to have a step running on this node's rows: nothing, if one already is.
    pub fn start(&self, node: &Rc<Node>) -> Cost {
        match (node.shape.stage, node.shape.place) {
            (Stage::Running, _) | (_, Place::ParsingEngine) => Cost::default(),
            (_, place) => self.model.dispatch(self.amps_of(place)),
        }
    }

    pub fn hint_warnings(&self, broken: u64) -> Vec<String> {
        let obstacles = self.hint_obstacles.borrow();
        let warning = |(position, (hint, obstacle)): (usize, (&Hint, &Option<String>))| {
            let reason = match (&hint.kind, obstacle) {
                (HintKind::Set { .. }, _) => return None,
                (HintKind::Unreadable { reason, .. }, _) => reason,
                _ if position >= MAX_HINTS => "a request can have at most 64 hints",
                (_, None) => {
                    "no join of the request is between those tables (use a table's alias, if it \
                     has one)"
                }
                (_, Some(obstacle)) if broken & (1 << position) != 0 => obstacle,
                _ => return None,
            };
            Some(format!(
                "The hint {} was not followed: {}.",
                hint_text(&hint.kind),
                reason.trim_end_matches('.')
            ))
        };
        self.context.hints.iter().zip(obstacles.iter()).enumerate().filter_map(warning).collect()
    }
}

impl RequiredProperties<'_> {
    /// The columns of these expressions, in no order and all of them.
    pub fn reading<'e>(exprs: impl IntoIterator<Item = &'e Scalar>) -> Self {
        Self::default().and(exprs)
    }

    /// The wanted columns of these rows.
    pub fn emitting(rows: &crate::sql::plan::Rows) -> Self {
        Self { columns: rows.columns.iter().copied().collect(), ..Self::default() }
    }

    /// The same, and the columns of these expressions.
    pub fn and<'e>(&self, exprs: impl IntoIterator<Item = &'e Scalar>) -> Self {
        let mut required = self.clone();
        required.columns.extend(exprs.into_iter().flat_map(|expr| expr.columns().copied()));
        required
    }

    /// For an operator that reads all its input, in any order.
    pub fn whole(&self) -> RequiredProperties<'static> {
        RequiredProperties { columns: self.columns.clone(), ..RequiredProperties::default() }
    }
}

fn hint_text(hint: &HintKind) -> String {
    fn tree_text(tree: &JoinTree) -> String {
        match tree {
            JoinTree::Table(table) => table.to_string(),
            JoinTree::Join { outer, inner } => {
                format!("({} {})", tree_text(outer), tree_text(inner))
            }
        }
    }
    let (name, tables) = match hint {
        HintKind::Leading(tree) => return format!("Leading({})", tree_text(tree)),
        HintKind::Unreadable { text, .. } | HintKind::Set { value: text, .. } => {
            return text.clone();
        }
        HintKind::LeadingOrder(tables) => ("Leading".into(), tables),
        HintKind::Join { method, forbid, tables } => {
            let join = if *method == HintedMethod::NestLoop { "" } else { "Join" };
            (format!("{}{method:?}{join}", if *forbid { "No" } else { "" }), tables)
        }
        HintKind::Rows { tables, .. } => ("Rows".into(), tables),
        HintKind::Duplicate(tables) => ("Duplicate".into(), tables),
        HintKind::Redistribute(tables) => ("Redistribute".into(), tables),
    };
    format!("{name}({})", tables.iter().map(Ident::as_str).collect::<Vec<_>>().join(" "))
}
