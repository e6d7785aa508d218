//! Reading: a cursor names stretches of a subtable, and pays for each block when it reaches it.
//!
//! Opening a cursor is free and gives no rows. A cursor reads a block once, however many of its
//! keys or pages lie there. It does not borrow the disk, but the subtable must not change while it
//! is in use.

use std::collections::VecDeque;
use std::ops::{Bound, Range, RangeInclusive};

use super::chunk::{Piece, Selection};
use super::columnar::Paid;
use super::keys::Key;
use super::subtable::{Position, Subtable};
use super::{Disk, Inspected, Keys, Reread, RowId, Shape};
use crate::key::{compare_rows, value_key};
use crate::{Batch, Column, Field, Result, RowHash, Value};

/// The partitions to read, ascending and disjoint. `None` means all; so does any list, if the
/// subtable has no partitioning.
pub type Partitions<'a> = Option<&'a [RangeInclusive<u64>]>;

#[derive(Debug, Default)]
pub struct Cursor {
    /// In the order of their starts.
    stretches: VecDeque<Stretch>,
    /// The hash columns of the keys sought, which tell their rows from synonyms.
    wanted: Vec<Column>,
    /// The blocks before this one are paid for, or will not be reached.
    unpaid: usize,
    /// In place of `unpaid`, if the table is column-partitioned.
    pub(super) paid: Paid,
    /// It passes over whole partitions, rather than seeking some of their rows.
    pub(super) is_scan: bool,
}

#[derive(Debug)]
struct Stretch {
    /// Empty for a missing key, which still reads the block that would hold it.
    rows: Range<Position>,
    /// The row of `wanted` that it is for.
    key: usize,
}

impl Cursor {
    fn over(stretches: impl IntoIterator<Item = Range<Position>>) -> Self {
        let stretches = stretches.into_iter().map(|rows| Stretch { rows, key: 0 }).collect();
        Self { stretches, ..Self::default() }
    }

    pub fn is_done(&self) -> bool {
        self.stretches.is_empty()
    }

    /// Carries on the scan of a cursor over an earlier partition, so that a block which holds rows
    /// of both is read once.
    pub fn following(self, earlier: &Cursor) -> Self {
        Self { unpaid: earlier.unpaid, paid: earlier.paid.clone(), ..self }
    }

    /// For each key that it seeks, the id of its first row or of a neighbour.
    pub(super) fn sought_places(&self, subtable: &Subtable) -> Vec<RowId> {
        let sought = self.stretches.iter().filter(|_| !self.wanted.is_empty());
        let place = |at| subtable.key(at).or_else(|| subtable.key_before(at));
        sought.filter_map(|stretch| place(stretch.rows.start)).map(Key::id).collect()
    }
}

impl Disk {
    /// Every row of these partitions.
    pub fn scan(&self, shape: &Shape, partitions: Partitions) -> Result<Cursor> {
        self.note_scan(shape, partitions);
        let subtable = self.subtable(shape)?;
        Ok(Cursor {
            is_scan: true,
            ..Cursor::over(partition_stretches(subtable, shape, partitions))
        })
    }

    /// Those of these partitions that hold rows. A subtable with no partitioning has partition 0.
    pub fn partitions(&self, shape: &Shape, partitions: Partitions) -> Result<Vec<u64>> {
        let subtable = self.subtable(shape)?;
        let mut found = Vec::new();
        for Range { mut start, end } in partition_stretches(subtable, shape, partitions) {
            while let Some((partition, _)) =
                subtable.key(start).filter(|_| start < end).map(Key::row_key)
            {
                found.push(partition);
                start = subtable.search(|key| key.row_key().0 <= partition);
            }
        }
        Ok(found)
    }

    /// One partition's rows in the blocks whose range of hashes holds one of `hashes`, which
    /// ascend.
    pub fn scan_reached(
        &self,
        shape: &Shape,
        partition: u64,
        hashes: &[RowHash],
    ) -> Result<Cursor> {
        let subtable = self.subtable(shape)?;
        let mut reached = Vec::new();
        for Range { mut start, end } in
            partition_stretches(subtable, shape, Some(&[partition..=partition]))
        {
            while start < end {
                let stop = end.min(subtable.start_of(start.block + 1));
                if let Some((first, last)) = subtable.key(start).zip(subtable.key_before(stop)) {
                    let next = hashes.partition_point(|&hash| hash < first.id().hash);
                    if hashes.get(next).is_some_and(|&hash| hash <= last.id().hash) {
                        reached.push(start..stop);
                    }
                }
                start = stop;
            }
        }
        Ok(Cursor::over(reached))
    }

    /// The rows of each key, which gives all the hash columns and then any leading ordering
    /// columns. `range` is the lowest and the highest value of the next ordering column. Each key
    /// probes each of the partitions that holds rows.
    pub fn seek(
        &self,
        shape: &Shape,
        keys: &Batch,
        range: (Bound<&Value>, Bound<&Value>),
        partitions: Partitions,
    ) -> Result<Cursor> {
        self.note_seek(shape, partitions, keys);
        let subtable = self.subtable(shape)?;
        if subtable.blocks.is_empty() {
            return Ok(Cursor::default());
        }
        let (wanted, order) = keys.columns.split_at(shape.hash_columns.len());
        let ids: Vec<_> = shape
            .hash_keys(keys)
            .into_iter()
            .map(|hash| RowId { hash, ..RowId::default() })
            .collect();
        let probes = Keys::prefixes(shape, &ids, order);
        let limits = Limits::new(shape, order.len(), range);
        let partitions =
            if shape.partitioned { &self.partitions(shape, partitions)? } else { &[0][..] };
        let mut stretches = Vec::with_capacity(ids.len());
        for &partition in partitions {
            for (key, id) in ids.iter().enumerate() {
                let place = |stored: Key| {
                    let by_hash = stored.row_key().cmp(&(partition, id.hash));
                    by_hash
                        .then_with(|| stored.compare_within_hash(probes.key(key), shape))
                        .then_with(|| {
                            limits.as_ref().map_or(std::cmp::Ordering::Equal, |l| l.place(stored))
                        })
                };
                let rows = subtable
                    .stretch(|stored| place(stored).is_lt(), |stored| place(stored).is_le());
                stretches.push(Stretch { rows, key });
            }
        }
        // A missing key's block may be the one before, so it comes before a present key at the same
        // place.
        stretches.sort_by_key(|stretch| (stretch.rows.start, stretch.rows.end));
        Ok(Cursor { stretches: stretches.into(), wanted: wanted.to_vec(), ..Cursor::default() })
    }

    /// The base rows that these [locators](crate::TableLayout::locator) name, in the locators'
    /// order.
    pub fn fetch(&mut self, shape: &Shape, locators: &Batch, fields: &[Field]) -> Result<Batch> {
        if shape.columns.is_some() {
            return self.page_at(shape, locators, &mut Cursor::default())?.into_fields(fields);
        }
        let (selection, blocks) = self.locate(shape, locators)?;
        self.open(shape, blocks, Reread::Always);
        self.meter.read_rows(selection.rows as u64);
        selection.fields(shape, fields)
    }

    /// Also gives the rows' blocks, which the caller must pay for.
    pub(super) fn locate(
        &self,
        shape: &Shape,
        locators: &Batch,
    ) -> Result<(Selection, Vec<usize>)> {
        let keys = Keys::of_locators(shape, locators);
        self.note_keys(shape, &keys, false);
        let subtable = self.subtable(shape)?;
        let (mut selection, mut blocks) = (Selection::default(), Vec::with_capacity(locators.rows));
        for sought in (0..keys.len()).map(|row| keys.key(row)) {
            let at = subtable.search(|key| key.compare(sought, shape).is_lt());
            if !subtable.key(at).is_some_and(|key| key.compare(sought, shape).is_eq()) {
                return Err(super::missing_row(shape));
            }
            let (piece, row) = at.slot;
            selection.push(&subtable.blocks[at.block].pieces[piece].chunk, row..row + 1);
            blocks.push(at.block);
        }
        blocks.sort_unstable();
        blocks.dedup();
        Ok((selection, blocks))
    }

    /// The cursor's next `max_rows` rows, or all that it has left if they are fewer.
    pub fn next(
        &mut self,
        shape: &Shape,
        cursor: &mut Cursor,
        fields: &[Field],
        max_rows: usize,
    ) -> Result<Batch> {
        if shape.columns.is_some() {
            return self.page(shape, cursor, max_rows)?.into_fields(fields);
        }
        self.read_page(shape, cursor, max_rows)?.fields(shape, fields)
    }

    /// Pays for all the rows that the cursor has left, and gives none.
    pub fn skip(&mut self, shape: &Shape, cursor: &mut Cursor) -> Result<()> {
        self.read_page(shape, cursor, usize::MAX).map(drop)
    }

    /// Every row in its stored form, and its id in this subtable.
    pub fn read_all(&mut self, shape: &Shape) -> Result<(Batch, Vec<RowId>)> {
        let all = self.read_page(shape, &mut self.scan(shape, None)?, usize::MAX)?;
        Ok((all.stored(shape), all.ids().collect()))
    }

    /// For a write: the rows under these keys or prefixes, which ascend, each row once. It does not
    /// read again a block that the step has opened, and the rows are not among the step's
    /// `rows_read`.
    pub fn inspect(&mut self, shape: &Shape, keys: &Keys) -> Result<Inspected> {
        self.note_keys(shape, keys, true);
        if shape.columns.is_some() {
            return self.inspect_columns(shape, keys);
        }
        self.advance(shape, &mut self.find(shape, keys)?, usize::MAX, Reread::NotInThisStep)
            .map(Inspected)
    }

    pub(super) fn find(&self, shape: &Shape, keys: &Keys) -> Result<Cursor> {
        let subtable = self.subtable(shape)?;
        let mut found: Vec<Range<Position>> = Vec::new();
        if !subtable.blocks.is_empty() {
            let opens =
                |&row: &usize| row == 0 || keys.key(row).compare(keys.key(row - 1), shape).is_ne();
            for sought in (0..keys.len()).filter(opens).map(|row| keys.key(row)) {
                let place = |key: Key| key.compare(sought, shape);
                found.push(subtable.stretch(|key| place(key).is_lt(), |key| place(key).is_le()));
            }
        }
        found.retain(|rows| !rows.is_empty());
        Ok(Cursor::over(found))
    }

    fn read_page(
        &mut self,
        shape: &Shape,
        cursor: &mut Cursor,
        max_rows: usize,
    ) -> Result<Selection> {
        let page = self.advance(shape, cursor, max_rows, Reread::Always)?;
        self.meter.read_rows(page.rows as u64);
        Ok(page)
    }

    fn advance(
        &mut self,
        shape: &Shape,
        cursor: &mut Cursor,
        max_rows: usize,
        reread: Reread,
    ) -> Result<Selection> {
        let (page, blocks) = self.walk(shape, cursor, max_rows)?;
        self.open(shape, blocks, reread);
        Ok(page)
    }

    /// Moves the cursor on. Also gives the blocks that it reached, which the caller must pay for.
    pub(super) fn walk(
        &self,
        shape: &Shape,
        cursor: &mut Cursor,
        max_rows: usize,
    ) -> Result<(Selection, Vec<usize>)> {
        let subtable = self.subtable(shape)?;
        let (mut page, mut blocks) = (Selection::default(), Vec::new());
        let Cursor { stretches, wanted, unpaid, .. } = cursor;
        let mut reach = |block: usize| {
            if block >= *unpaid {
                blocks.push(block);
                *unpaid = block + 1;
            }
        };
        while let Some(Stretch { rows, key }) = stretches.front_mut() {
            if Range::is_empty(rows) {
                reach(subtable.home(rows.start));
            }
            while rows.start < rows.end && page.rows < max_rows {
                reach(rows.start.block);
                let Position { block, slot: (index, from) } = rows.start;
                let piece = &subtable.blocks[block].pieces[index];
                let ends_here = (rows.end.block, rows.end.slot.0) == (block, index);
                let stop = if ends_here { rows.end.slot.1 } else { piece.rows.end };
                let to = stop.min(from.saturating_add(max_rows - page.rows));
                select_wanted(shape, piece, from..to, wanted, *key, &mut page);
                rows.start = subtable.after(Position { block, slot: (index, to - 1) });
            }
            if rows.start < rows.end {
                break;
            }
            stretches.pop_front();
        }
        Ok((page, blocks))
    }
}

/// Selects the rows whose hash columns equal the key's, and so leaves out its synonyms.
fn select_wanted(
    shape: &Shape,
    piece: &Piece,
    rows: Range<usize>,
    wanted: &[Column],
    key: usize,
    page: &mut Selection,
) {
    if wanted.is_empty() {
        return page.push(&piece.chunk, rows);
    }
    for row in rows {
        let equal = |(&column, wanted): (&usize, &Column)| {
            let (stored, ty) = (&piece.chunk.rows.columns[column], shape.types[column]);
            compare_rows(stored, row, wanted, key).is_eq()
                || value_key(&stored.value(row), ty) == value_key(&wanted.value(key), ty)
        };
        if shape.hash_columns.iter().zip(wanted).all(equal) {
            page.push(&piece.chunk, row..row + 1);
        }
    }
}

fn partition_stretches(
    subtable: &Subtable,
    shape: &Shape,
    partitions: Partitions,
) -> Vec<Range<Position>> {
    let of_range = |range: &RangeInclusive<u64>| {
        subtable.search(|key| key.row_key().0 < *range.start())
            ..subtable.search(|key| key.row_key().0 <= *range.end())
    };
    let mut stretches = match partitions.filter(|_| shape.partitioned) {
        Some(ranges) => ranges.iter().map(of_range).collect(),
        None => vec![subtable.start_of(0)..subtable.end()],
    };
    stretches.retain(|rows| !rows.is_empty());
    stretches
}

/// A range of one ordering column's values.
struct Limits {
    column: usize,
    order: crate::SortOrder,
    low: Bound<Column>,
    high: Bound<Column>,
}

impl Limits {
    fn new(
        shape: &Shape,
        column: usize,
        (low, high): (Bound<&Value>, Bound<&Value>),
    ) -> Option<Self> {
        let &(stored, order) = shape.declared_order().get(column)?;
        let key = |value: &Value| Column::repeat(&value_key(value, shape.types[stored]), 1);
        let bounded = (low, high) != (Bound::Unbounded, Bound::Unbounded);
        bounded.then(|| Self { column, order, low: low.map(key), high: high.map(key) })
    }

    /// Whether a row lies before, in or after the range, in the subtable's order. NULL is in no
    /// range.
    fn place(&self, stored: Key) -> std::cmp::Ordering {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let column = &stored.keys.order[self.column];
        if column.is_null(stored.row) {
            return if self.order.nulls_first { Less } else { Greater };
        }
        let beyond = |limit: &Bound<Column>, side| match limit {
            Bound::Included(limit) => compare_rows(column, stored.row, limit, 0) == side,
            Bound::Excluded(limit) => compare_rows(column, stored.row, limit, 0) != side.reverse(),
            Bound::Unbounded => false,
        };
        let by_value = if beyond(&self.low, Less) {
            Less
        } else if beyond(&self.high, Greater) {
            Greater
        } else {
            Equal
        };
        if self.order.descending { by_value.reverse() } else { by_value }
    }
}
