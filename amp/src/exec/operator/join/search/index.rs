//! The index of the build rows for one alternative.
//!
//! A hash table groups the rows by their key and their bounds in the equalities. Each inequality
//! ranks the rows so that those that pass for a streamed row are the ranks below some limit. A
//! [`Forest`] then finds the rows of a group that are below every limit.

use super::alternatives::{Alternative, Test};
use super::forest::{Candidates, Forest};
use crate::exec::operator::join::row_lists::RowLists;
use crate::exec::operator::keys::KeyTable;
use crate::key::compare_rows;
use crate::step::Side;
use crate::{Batch, Column, CompareOp, EvalContext, NO_ROW, Result, select};

/// About what a row takes in the table of groups and in the forest, besides its bounds.
const ROW_BYTES: usize = 32;
/// About what each bound takes besides its value: a word of the key, or a rank and an integer.
const BOUND_BYTES: usize = 12;

/// The bounds of those rows of one side that could pass an alternative.
pub(super) struct SideValues {
    rows: Vec<u32>,
    equated: Vec<Column>,
    /// Each with its operator, which has this side on its left.
    ordered: Vec<(CompareOp, Column)>,
}

impl SideValues {
    /// `key_ids` are those of the join's keys, unless all are the same.
    pub fn of(
        tests: &Alternative,
        side: Side,
        all: &Batch,
        key_ids: Option<&[u32]>,
        context: &mut EvalContext,
    ) -> Result<Self> {
        let (mut batch, mut rows) = (all.clone(), (0..all.rows as u32).collect::<Vec<_>>());
        // Filters come first, since one may guard a bound against failing.
        for test in tests {
            if let Test::Filter { side: filtered, condition } = &**test
                && *filtered == side
            {
                let passing = select(condition, &batch, context)?;
                (batch, rows) = (batch.take(&passing), pick(&rows, &passing));
            }
        }
        let mut values = Self { rows, equated: Vec::new(), ordered: Vec::new() };
        if let Some(ids) = key_ids {
            let ids = values.rows.iter().map(|&row| ids[row as usize] as i32);
            values.equated.push(Column::from_i32s(ids.collect(), None));
        }
        let mut with_nulls = Vec::new();
        for test in tests {
            let Test::Compare { op, bounds } = &**test else { continue };
            let column = bounds[side as usize].evaluate(&batch, context)?;
            if !op.is_null_safe() && column.null_count() > 0 {
                with_nulls.push(column.clone());
            }
            match (op, side) {
                (CompareOp::Eq | CompareOp::IsNotDistinctFrom, _) => values.equated.push(column),
                (_, Side::Left) => values.ordered.push((*op, column)),
                (_, Side::Right) => values.ordered.push((op.flipped(), column)),
            }
        }
        values.drop_nulls_of(&with_nulls);
        Ok(values)
    }

    fn drop_nulls_of(&mut self, columns: &[Column]) {
        if columns.is_empty() {
            return;
        }
        let is_known = |&at: &u32| !columns.iter().any(|column| column.is_null(at as usize));
        let known: Vec<u32> = (0..self.rows.len() as u32).filter(is_known).collect();
        self.rows = pick(&self.rows, &known);
        for column in self.equated.iter_mut().chain(self.ordered.iter_mut().map(|pair| &mut pair.1))
        {
            *column = column.take(&known);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// About the real memory of an index of these values.
    pub fn index_bytes(&self) -> u64 {
        let bounds = self.equated.iter().chain(self.ordered.iter().map(|(_, bounds)| bounds));
        let bytes = |bounds: &Column| bounds.memory_bytes() + BOUND_BYTES * bounds.len();
        (ROW_BYTES * self.rows.len() + bounds.map(bytes).sum::<usize>()) as u64
    }
}

fn pick(rows: &[u32], places: &[u32]) -> Vec<u32> {
    places.iter().map(|&at| rows[at as usize]).collect()
}

pub(super) struct Index {
    groups: KeyTable,
    rankings: Vec<Ranking>,
    forest: Forest,
}

impl Index {
    /// The values' rows are positions in the build side's lists.
    pub fn new(values: SideValues) -> Self {
        let (groups, ids) = KeyTable::build(&values.equated, values.rows.len());
        let ranked = values.ordered.iter().map(|(op, bounds)| Ranking::new(*op, bounds));
        let (rankings, ranks): (Vec<_>, Vec<_>) = ranked.unzip();
        let forest = Forest::new(&RowLists::by_id(&ids, groups.len()), &values.rows, &ranks);
        Self { groups, rankings, forest }
    }

    /// For streamed rows, of which there are `rows` in all. `None` if none has a group.
    pub fn queries(&self, values: &SideValues, rows: usize) -> Option<Queries<'_>> {
        let found = self.groups.find(&values.equated, values.rows.len());
        if found.rows.is_empty() {
            return None;
        }
        let (width, grouped) = (self.rankings.len(), pick(&values.rows, &found.rows));
        let (mut groups, mut limits) = (vec![NO_ROW; rows], vec![0; rows * width]);
        grouped.iter().zip(&found.ids).for_each(|(&row, &id)| groups[row as usize] = id);
        for (at, (ranking, (_, bounds))) in self.rankings.iter().zip(&values.ordered).enumerate() {
            for (&row, limit) in grouped.iter().zip(ranking.limits(&bounds.take(&found.rows))) {
                limits[row as usize * width + at] = limit;
            }
        }
        Some(Queries { index: self, groups, limits })
    }
}

/// What each streamed row asks of an index.
pub(super) struct Queries<'a> {
    index: &'a Index,
    /// `NO_ROW` for a row that has no candidate here.
    groups: Vec<u32>,
    /// For each row, one for each inequality.
    limits: Vec<u32>,
}

impl Queries<'_> {
    pub fn collect(&self, row: usize, candidates: &mut Candidates) {
        let (group, width) = (self.groups[row], self.index.rankings.len());
        if group != NO_ROW {
            self.index.forest.collect(group, &self.limits[row * width..][..width], candidates);
        }
    }
}

/// The build rows' bounds in one inequality, from the one that passes most often.
struct Ranking {
    op: CompareOp,
    bounds: Column,
    /// The same, if they fit, since integers are much quicker to search.
    integers: Option<Vec<i64>>,
}

impl Ranking {
    /// Also gives each row's rank.
    fn new(op: CompareOp, bounds: &Column) -> (Self, Vec<u32>) {
        let mut order: Vec<u32> = (0..bounds.len() as u32).collect();
        match bounds.to_i64s() {
            Some(integers) => order.sort_unstable_by_key(|&row| integers[row as usize]),
            None => {
                order.sort_unstable_by(|&a, &b| {
                    compare_rows(bounds, a as usize, bounds, b as usize)
                });
            }
        }
        if matches!(op, CompareOp::Gt | CompareOp::GtEq) {
            order.reverse();
        }
        let mut ranks = vec![0; order.len()];
        (0..).zip(&order).for_each(|(rank, &row)| ranks[row as usize] = rank);
        let bounds = bounds.take(&order);
        let integers = bounds.to_i64s().map(Vec::from);
        (Self { op, bounds, integers }, ranks)
    }

    /// How many ranks pass against each of the streamed rows' bounds.
    fn limits(&self, streamed: &Column) -> Vec<u32> {
        if let (Some(ranked), Some(streamed)) = (&self.integers, streamed.to_i64s()) {
            let limit = |other: &i64| match self.op {
                CompareOp::Lt => ranked.partition_point(|bound| bound < other),
                CompareOp::LtEq => ranked.partition_point(|bound| bound <= other),
                CompareOp::Gt => ranked.partition_point(|bound| bound > other),
                _ => ranked.partition_point(|bound| bound >= other),
            };
            return streamed.iter().map(|other| limit(other) as u32).collect();
        }
        let limit = |row: usize| {
            let (mut passing, mut end) = (0, self.bounds.len());
            while passing < end {
                let middle = passing.midpoint(end);
                match self.op.holds(compare_rows(&self.bounds, middle, streamed, row)) {
                    true => passing = middle + 1,
                    false => end = middle,
                }
            }
            passing as u32
        };
        (0..streamed.len()).map(limit).collect()
    }
}
