//! The input that a join holds in memory, with its rows listed key by key.

use std::sync::OnceLock;

use super::hash_order::HashOrder;
use super::joined_row::JoinedRow;
use super::row_lists::RowLists;
use super::search::Indexes;
use crate::exec::operator::Work;
use crate::exec::operator::keys::KeyTable;
use crate::key::comparison_key;
use crate::step::{JoinKey, Pairing, Side};
use crate::{Batch, Column, EvalContext, Expr, Result, RowHash, evaluate};

/// Up to this many rows of one key are as quickly tried one by one as put in order.
pub(super) const SHORT_LIST_ROWS: usize = 16;

/// Immutable once built, so that any number of AMPs and threads can probe one copy.
pub struct BuildSide {
    pub(super) side: Side,
    pub(super) index: Index,
    pub(super) lists: RowLists,
    rows: Batch,
    has_long_lists: OnceLock<bool>,
    indexes: OnceLock<Option<Indexes>>,
}

pub(super) enum Index {
    Hash(KeyTable),
    /// Reports a comparison for every pair, but finds equal keys as a hash join does.
    Product(KeyTable),
    Merge(HashOrder),
}

impl BuildSide {
    /// For a hash join. Even with no rows, `rows` has all its side's columns.
    pub fn hashed(
        pairing: &Pairing,
        side: Side,
        rows: Batch,
        context: &mut EvalContext,
    ) -> Result<BuildSide> {
        BuildSide::by_key(Index::Hash, pairing, side, rows, context)
    }

    /// For a product join.
    pub fn unindexed(
        pairing: &Pairing,
        side: Side,
        rows: Batch,
        context: &mut EvalContext,
    ) -> Result<BuildSide> {
        BuildSide::by_key(Index::Product, pairing, side, rows, context)
    }

    /// For a merge join. `hashes` ascend, and rows that match have equal ones.
    pub fn in_hash_order(
        pairing: &Pairing,
        side: Side,
        rows: Batch,
        hashes: Vec<RowHash>,
        context: &mut EvalContext,
    ) -> Result<BuildSide> {
        let (order, lists) = HashOrder::new(key_columns(pairing, side, &rows, context)?, hashes);
        Ok(BuildSide::new(side, Index::Merge(order), lists, rows))
    }

    fn by_key(
        index: fn(KeyTable) -> Index,
        pairing: &Pairing,
        side: Side,
        rows: Batch,
        context: &mut EvalContext,
    ) -> Result<BuildSide> {
        let (table, ids) = KeyTable::build(&key_columns(pairing, side, &rows, context)?, rows.rows);
        let lists = RowLists::by_id(&ids, table.len());
        Ok(BuildSide::new(side, index(table), lists, rows))
    }

    fn new(side: Side, index: Index, lists: RowLists, rows: Batch) -> BuildSide {
        let (has_long_lists, indexes) = Default::default();
        BuildSide { side, index, lists, rows, has_long_lists, indexes }
    }

    /// Whether a streamed row may have many rows to try.
    pub fn has_long_lists(&self) -> bool {
        *self.has_long_lists.get_or_init(|| self.lists.longest() > SHORT_LIST_ROWS)
    }

    /// `None` if the residual is not searchable.
    pub(super) fn indexes(&self, residual: &Expr, joined: JoinedRow) -> Option<&Indexes> {
        self.indexes.get_or_init(|| Indexes::new(residual, joined, self.rows.rows)).as_ref()
    }

    pub fn rows(&self) -> &Batch {
        &self.rows
    }

    /// The work of taking the rows in.
    pub fn work(&self) -> Work {
        Work::new(self.rows.rows, 0)
    }
}

pub(super) fn key_columns(
    pairing: &Pairing,
    side: Side,
    rows: &Batch,
    context: &mut EvalContext,
) -> Result<Vec<Column>> {
    let column = |key: &JoinKey| {
        let expr = if side == Side::Left { &key.left } else { &key.right };
        Ok(comparison_key(&evaluate(expr, rows, context)?, key.compare_as))
    };
    pairing.keys.iter().map(column).collect()
}
