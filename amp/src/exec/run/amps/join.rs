//! Merge, hash and product joins: each AMP holds its rows of one input, and streams the other past
//! them.
//!
//! What is held of a duplicated spool is built once, and charged to every AMP.

use super::input::{Part, Reader};
use super::{AmpStep, Product, Shares};
use crate::cluster::{Amp, pair_up};
use crate::exec::operator::{BuildSide, Emit, Probe, sort_by_row_hash};
use crate::exec::run::task::{Hasher, Task};
use crate::step::{Input, Join, JoinKind, JoinMethod, Pairing, Side};
use crate::storage::{Reservation, RowBuffer};
use crate::{Error, Result, RowHash, RowLayout};

/// About what a build row takes in a hash table, besides its columns.
const REAL_INDEX_BYTES: u64 = 24;
const PAIRS_AT_A_TIME: usize = 1 << 22;

#[derive(Clone, Copy)]
enum Method {
    Merge { hashed_keys: usize },
    Hash,
    Product,
}

/// One input of the join.
struct Operand<'a> {
    side: Side,
    reader: Reader<'a>,
    rows: u64,
}

struct LocalJoin<'a> {
    pairing: &'a Pairing,
    method: Method,
    build: Operand<'a>,
    streamed: Operand<'a>,
}

struct Built {
    build: BuildSide,
    /// In a merge join, the build rows' hashes, in order.
    reach: Vec<RowHash>,
    _memory: (RowBuffer, Reservation),
}

impl<'a> AmpStep<'a, '_> {
    pub(super) fn join(&mut self, join: &'a Join) -> Result<Product> {
        match &join.method {
            JoinMethod::Nested(lookup) => self.nested_join(join, lookup),
            JoinMethod::Batched { .. } => {
                Err(Error::internal("a batched join runs in the Parsing Engine"))
            }
            JoinMethod::Merge { right, hashed_keys }
            | JoinMethod::RowkeyMerge { right, hashed_keys } => {
                self.local_join(join, right, Method::Merge { hashed_keys: *hashed_keys }, None)
            }
            JoinMethod::Hash { right, build } => {
                self.local_join(join, right, Method::Hash, Some(*build))
            }
            JoinMethod::Product { right, held: build } => {
                self.local_join(join, right, Method::Product, Some(*build))
            }
        }
    }

    fn local_join(
        &mut self,
        join: &'a Join,
        right: &'a Input,
        method: Method,
        build: Option<Side>,
    ) -> Result<Product> {
        let pairing = &join.pairing;
        let (left_reader, left_parts) = self.open(&join.left)?;
        let (right_reader, right_parts) = self.open(right)?;
        let left = Operand { side: Side::Left, reader: left_reader, rows: left_parts.rows };
        let right = Operand { side: Side::Right, reader: right_reader, rows: right_parts.rows };
        let rows = match method {
            Method::Product => left.rows.max(1).saturating_mul(right.rows.max(1)),
            Method::Merge { .. } | Method::Hash => left.rows.saturating_add(right.rows),
        };
        let (build, streamed, build_parts, streamed_parts) =
            match build.unwrap_or_else(|| side_to_build(pairing.kind, &left, &right)) {
                Side::Left => (left, right, left_parts, right_parts),
                Side::Right => (right, left, right_parts, left_parts),
            };
        let join = LocalJoin { pairing, method, build, streamed };
        let once = Task::new(self.env, self.cluster.next_phase(), None);
        let shared = join
            .build
            .reader
            .prepare(&once, |rows| Ok((join.build(&once, rows)?, once.take_tally())))?;
        let items =
            pair_up(build_parts.items, streamed_parts.items).map(|(amp, build, streamed)| {
                (amp, (build.unwrap_or_default(), streamed.unwrap_or_default()))
            });
        self.output(
            Shares { items: items.collect(), rows },
            |amp, task, (build, streamed), emit| match &shared {
                Some(prepared) => {
                    let (built, tally) = prepared.read(task.env.into(), amp.id, &mut amp.disk);
                    task.share(tally);
                    join.probe(amp, task, built, streamed, emit)
                }
                None => {
                    let built = join.build(task, join.build.reader.collect(amp, task, build)?)?;
                    join.probe(amp, task, &built, streamed, emit)
                }
            },
        )
    }
}

/// A merge join reads one input first, so that it can skip the blocks of a table that this does not
/// reach.
fn side_to_build(kind: JoinKind, left: &Operand, right: &Operand) -> Side {
    let fitness = |operand: &Operand| {
        (
            operand.reader.is_duplicated(),
            !operand.can_skip_blocks(kind),
            std::cmp::Reverse(operand.rows),
        )
    };
    if fitness(left) > fitness(right) { Side::Left } else { Side::Right }
}

impl<'a> Operand<'a> {
    fn can_skip_blocks(&self, kind: JoinKind) -> bool {
        let keeps_unmatched = match self.side {
            Side::Left => kind.keeps_unmatched_left(),
            Side::Right => kind == JoinKind::Full,
        };
        self.reader.is_table() && !keeps_unmatched
    }

    fn hasher(&self, task: &Task, pairing: &'a Pairing, keys: usize) -> Hasher<'a> {
        let keys = pairing.keys.iter().take(keys);
        Hasher::new(
            task,
            keys.map(|key| if self.side == Side::Left { &key.left } else { &key.right }),
        )
    }
}

impl LocalJoin<'_> {
    fn build(&self, task: &Task, mut buffer: RowBuffer) -> Result<Built> {
        let (types, side, context) =
            (self.build.reader.types(), self.build.side, &mut task.context());
        let mut rows = buffer.concat(task.env, types.len())?;
        let mut index = Reservation::default();
        index.grow(task.env, REAL_INDEX_BYTES * rows.rows as u64)?;
        let mut reach = Vec::new();
        let build = if let Method::Merge { hashed_keys } = self.method {
            reach = self.build.hasher(task, self.pairing, hashed_keys).hashes(&rows)?;
            // Partitions, and appends to a spool, are each in hash order. Merging them is not
            // charged as a sort.
            if !reach.is_sorted() {
                (rows, reach, _) = sort_by_row_hash(&rows, &reach);
            }
            BuildSide::in_hash_order(self.pairing, side, rows, reach.clone(), context)?
        } else {
            task.hold(RowLayout::of_types(types.iter().copied()).total_bytes(&rows));
            match self.method {
                Method::Hash => BuildSide::hashed(self.pairing, side, rows, context)?,
                _ => BuildSide::unindexed(self.pairing, side, rows, context)?,
            }
        };
        task.charge(build.work());
        Ok(Built { build, reach, _memory: (buffer, index) })
    }

    fn probe(
        &self,
        amp: &mut Amp,
        task: &Task,
        built: &Built,
        part: Part,
        emit: &mut Emit,
    ) -> Result<()> {
        let (reader, context) = (&self.streamed.reader, &mut task.context());
        let mut probe = Probe::new(&built.build, self.pairing, reader.types());
        match self.method {
            Method::Merge { hashed_keys } => {
                let mut hasher = self.streamed.hasher(task, self.pairing, hashed_keys);
                let reach =
                    self.streamed.can_skip_blocks(self.pairing.kind).then_some(&built.reach[..]);
                reader.read_within(amp, task, part, reach, &mut |rows| {
                    probe.merge(&rows, &hasher.hashes(&rows)?, context, emit)
                })?;
            }
            Method::Hash => {
                reader.read(amp, task, part, &mut |rows| probe.push(&rows, context, emit))?
            }
            Method::Product => {
                // Short slices, so that a limit or a cancellation is noticed soon.
                let slice_rows = (PAIRS_AT_A_TIME / built.build.rows().rows.max(1)).max(1);
                reader.read(amp, task, part, &mut |rows| {
                    for start in (0..rows.rows).step_by(slice_rows) {
                        if task.wants_more()? {
                            probe.push(
                                &rows.slice(start, slice_rows.min(rows.rows - start)),
                                context,
                                emit,
                            )?;
                        }
                    }
                    Ok(())
                })?;
            }
        }
        task.charge(probe.finish(emit)?);
        Ok(())
    }
}
