//! An inner join on an [`Inequality`] whose pairs only go to an aggregate, as with a correlated
//! MAX.
//!
//! The pairs are counted and measured, but never made. The groups come from one side and the
//! aggregated values from the other. With the value rows in the order of their keys and bounds, a
//! group row matches the first so many of its key, so its partial result is a running total.

use std::ops::Range;

use super::inequality::Inequality;
use super::joined_row::JoinedRow;
use super::probe::Probe;
use crate::exec::operator::aggregate::{Prefixes, has_running_state};
use crate::exec::operator::keys::evaluate_all;
use crate::step::{Pairing, Side};
use crate::{AggregateCall, Batch, Column, EvalContext, Expr, Result, RowHash, RowLayout};

/// What is wanted of the pairs. Every expression is over the joined row.
pub struct Summarizer<'a> {
    inequality: Inequality<'a>,
    group_side: Side,
    /// The columns that each pair would have in spool.
    spooled: Vec<Expr>,
    groups: Vec<Expr>,
    calls: Vec<AggregateCall>,
}

pub struct PairSummary {
    /// The partial result of each group row that has a match, in the order of their first pairs.
    pub partials: Batch,
    pub pairs: u64,
    /// The pairs' size on paper.
    pub bytes: u64,
}

/// Rows of one side whose key the other side has, with the id of each one's key.
struct Keyed {
    rows: Batch,
    ids: Vec<u32>,
}

/// The streamed rows that have found their key so far.
#[derive(Default)]
pub struct FoundRows {
    pieces: Vec<Batch>,
    ids: Vec<u32>,
}

impl<'a> Summarizer<'a> {
    /// For an inner join. `None` if its pairs must be made.
    pub fn new(
        pairing: &'a Pairing,
        joined: JoinedRow,
        spooled: Vec<Expr>,
        groups: Vec<Expr>,
        calls: Vec<AggregateCall>,
    ) -> Option<Self> {
        let inequality = Inequality::of(pairing, joined)?;
        let sides = [Side::Left, Side::Right];
        let arguments = || calls.iter().flat_map(|call| &call.args);
        let group_side = sides.into_iter().find(|&side| {
            groups.iter().all(|group| joined.is_of_side(group, side))
                && arguments().all(|argument| joined.is_of_side(argument, side.other()))
        })?;
        let is_of_one_side = |expr: &Expr| sides.iter().any(|&side| joined.is_of_side(expr, side));
        let applies = spooled.iter().all(is_of_one_side)
            && calls.iter().all(has_running_state)
            && !spooled.iter().chain(&groups).chain(arguments()).any(Expr::has_effects);
        applies.then_some(Self { inequality, group_side, spooled, groups, calls })
    }

    fn summarize(
        &self,
        (group, value): (Keyed, Keyed),
        streams_values: bool,
        context: &mut EvalContext,
    ) -> Result<PairSummary> {
        let (mut matched, mut prefixes) = self.match_rows(&group, &value, context)?;
        if streams_values {
            // Pairs come in the streamed order, and then in the order of the build rows.
            let first_partners = prefixes.fold(|position| prefixes.ranks[position], u32::min);
            let mut order: Vec<usize> = (0..matched.len()).collect();
            order.sort_by_key(|&at| (first_partners[at], matched[at]));
            matched = order.iter().map(|&at| matched[at]).collect();
            prefixes.ranges = order.iter().map(|&at| prefixes.ranges[at].clone()).collect();
        }
        let joined = self.inequality.joined;
        let group_rows = joined.widen(self.group_side, &group.rows.take(&matched));
        let value_rows = joined.widen(self.group_side.other(), &value.rows.take(&prefixes.ranks));
        let bytes = self.measure(&group_rows, &value_rows, &prefixes, context)?;
        let mut columns = evaluate_all(&self.groups, &group_rows, context)?;
        for call in &self.calls {
            columns
                .extend(prefixes.states(call, &evaluate_all(&call.args, &value_rows, context)?)?);
        }
        let pairs = prefixes.ranges.iter().map(|range| range.len() as u64).sum();
        Ok(PairSummary { partials: Batch::new(columns, matched.len()), pairs, bytes })
    }

    /// The group rows that have a match, and the matches of each. A value row that matches nothing
    /// is left out, since an expression must not fail on it.
    fn match_rows(
        &self,
        group: &Keyed,
        value: &Keyed,
        context: &mut EvalContext,
    ) -> Result<(Vec<u32>, Prefixes)> {
        let (inequality, value_side) = (self.inequality, self.group_side.other());
        let group_bounds = inequality.bounds(self.group_side, &group.rows, context)?;
        let value_bounds = inequality.bounds(value_side, &value.rows, context)?;
        let holds = |value_row: u32, group_row: u32| {
            inequality.holds(value_side, (&value_bounds, value_row), (&group_bounds, group_row))
        };
        let value_key = |row: u32| value.ids[row as usize];
        let keys = group.ids.iter().max().map_or(0, |&id| id as usize + 1);
        let mut widest: Vec<Option<u32>> = vec![None; keys];
        for (row, &id) in (0..).zip(&group.ids) {
            let is_wider =
                |best| inequality.order(self.group_side, &group_bounds, row, best).is_lt();
            if widest[id as usize].is_none_or(is_wider) {
                widest[id as usize] = Some(row);
            }
        }
        let has_match =
            |&row: &u32| widest[value_key(row) as usize].is_some_and(|best| holds(row, best));
        let mut ranks: Vec<u32> = (0..value.ids.len() as u32).filter(has_match).collect();
        ranks.sort_unstable_by(|&a, &b| {
            let by_key = value_key(a).cmp(&value_key(b));
            by_key.then_with(|| inequality.order(value_side, &value_bounds, a, b))
        });
        let matches_of = |(row, &id): (u32, &u32)| -> Option<(u32, Range<usize>)> {
            let start = ranks.partition_point(|&other| value_key(other) < id);
            let matches = ranks[start..]
                .partition_point(|&other| value_key(other) == id && holds(other, row));
            (matches > 0).then_some((row, start..start + matches))
        };
        let (matched, ranges) = (0..).zip(&group.ids).filter_map(matches_of).unzip();
        Ok((matched, Prefixes { ranks, ranges }))
    }

    /// The bytes of all pairs in spool. Each is padded to an even length, so the value rows of odd
    /// length are counted apart.
    fn measure(
        &self,
        group_rows: &Batch,
        value_rows: &Batch,
        prefixes: &Prefixes,
        context: &mut EvalContext,
    ) -> Result<u64> {
        let layout = RowLayout::of_types(self.spooled.iter().map(|column| column.ty));
        let mut varying_bytes = |rows: &Batch, is_group_side: bool| -> Result<Vec<u32>> {
            let column =
                |expr: &Expr| match self.inequality.joined.is_of_side(expr, self.group_side)
                    == is_group_side
                {
                    true => crate::evaluate(expr, rows, context),
                    false => Ok(Column::Null(rows.rows)),
                };
            let columns = self.spooled.iter().map(column).collect::<Result<_>>()?;
            Ok(layout.varying_bytes(&Batch::new(columns, rows.rows)))
        };
        let (of_groups, of_values) =
            (varying_bytes(group_rows, true)?, varying_bytes(value_rows, false)?);
        let split = |at: usize| (u64::from(of_values[at] & !1), u64::from(of_values[at] & 1));
        let totals = prefixes.fold(split, |a, b| (a.0 + b.0, a.1 + b.1));
        let mut bytes = 0_u64;
        for ((range, group_bytes), (even_bytes, odd_rows)) in
            prefixes.ranges.iter().zip(of_groups).zip(totals)
        {
            let size = |odd_byte: u32| u64::from(layout.size_with(group_bytes + odd_byte));
            let even_rows = range.len() as u64 - odd_rows;
            bytes = bytes.saturating_add(even_bytes + even_rows * size(0) + odd_rows * size(1));
        }
        Ok(bytes)
    }
}

impl Probe<'_> {
    /// As [`Probe::merge`], but only keeps the rows that have a key, for [`Probe::summarize`].
    /// Returns them.
    pub fn keep(
        &mut self,
        rows: &Batch,
        hashes: Option<&[RowHash]>,
        kept: &mut FoundRows,
        context: &mut EvalContext,
    ) -> Result<Batch> {
        let found = self.find(rows, hashes, context)?;
        self.charge_residual(self.build.lists.total(&found.ids));
        let rows = rows.take(&found.rows);
        kept.pieces.push(rows.clone());
        kept.ids.extend(found.ids);
        Ok(rows)
    }

    pub fn summarize(
        &mut self,
        summarizer: &Summarizer,
        kept: FoundRows,
        context: &mut EvalContext,
    ) -> Result<PairSummary> {
        if kept.ids.is_empty() {
            return Ok(PairSummary { partials: Batch::default(), pairs: 0, bytes: 0 });
        }
        let listed = self.build.lists.rows_of(kept.ids.clone());
        let (rows, ids): (Vec<u32>, _) = listed.into_iter().unzip();
        let build = Keyed { rows: self.build.rows().take(&rows), ids };
        let streamed = Keyed { rows: Batch::concat(&kept.pieces), ids: kept.ids };
        let streams_values = self.build.side == summarizer.group_side;
        let sides = if streams_values { (build, streamed) } else { (streamed, build) };
        let summary = summarizer.summarize(sides, streams_values, context)?;
        self.work.rows += summary.pairs;
        Ok(summary)
    }
}
