//! Merge, hash and product joins: each AMP holds its rows of one input, and streams the other past
//! them.
//!
//! What is held of a duplicated spool is built once, and charged to every AMP. If it is
//! streamed instead, it may be indexed once, for each AMP's held rows to search.

use super::input::{Part, Reader};
use super::pair_summary::summarized_spool;
use super::partitions::{NamedPartitions, Windows, table_read};
use super::rounds::{KeptInput, fits_in_memory, has_effects, is_limited, is_repeatable};
use super::{AmpStep, Product, Shares};
use crate::cluster::{Amp, Env, pair_up};
use crate::exec::access::HashesSought;
use crate::exec::operator::{
    BuildSide, Emit, FoundRows, JoinedRow, PairSummary, Probe, Summarizer, is_searchable,
    sort_by_row_hash,
};
use crate::exec::run::row_ops::RowOps;
use crate::exec::run::task::{Hasher, Tally, Task};
use crate::step::{Input, Join, JoinKind, JoinMethod, Pairing, PartitionUse, Side, SpoolId};
use crate::storage::spool::{Addition, Prepared, Share};
use crate::storage::{Reservation, RowBuffer};
use crate::{Batch, Error, Result, RowHash, RowLayout};

/// About what a build row takes in a hash table, besides its columns.
const REAL_INDEX_BYTES: u64 = 24;
/// A product join looks at its limit after about so many pairs.
const PAIRS_AT_A_TIME: usize = 1 << 22;
/// With fewer rows than this in either input, an index of the streamed one would not pay.
const FEWEST_INDEXED_ROWS: u64 = 32;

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
    partitions: Option<&'a PartitionUse>,
    build: Operand<'a>,
    streamed: Operand<'a>,
    kept: Option<&'a KeptInput>,
    /// What was built of a duplicated spool, with the work of building it.
    shared: Option<Prepared<'a, (Built, Tally)>>,
    /// What was built of a duplicated spool that is streamed. Nothing is charged for that.
    shared_streamed: Option<Prepared<'a, Built>>,
    amps: usize,
    is_limited: bool,
}

pub(super) struct Built {
    build: BuildSide,
    /// In a merge join, the build rows' hashes, in order.
    reach: Vec<RowHash>,
    /// The streamed table's partitions that the build rows name, if no others are read.
    named: Option<NamedPartitions>,
    _memory: (RowBuffer, Reservation),
}

impl<'a> AmpStep<'a, '_> {
    pub(super) fn join(&mut self, join: &'a Join) -> Result<Product> {
        match &join.method {
            JoinMethod::Nested(lookup) => self.nested_join(join, lookup),
            JoinMethod::RowId { lookup, distinct } => self.row_id_join(join, lookup, *distinct),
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
        let (pairing, has_effects) = (&join.pairing, has_effects(join));
        let summarized = summarized_spool(self.steps, self.env.step, join, right);
        let (left_reader, left_parts) = self.open(&join.left)?;
        let (right_reader, right_parts) = self.open(right)?;
        let kept = self.kept.filter(|kept| match kept.side {
            Side::Left => fits_in_memory(self.env, &join.left, left_parts.rows),
            Side::Right => fits_in_memory(self.env, right, right_parts.rows),
        });
        let left = Operand { side: Side::Left, reader: left_reader, rows: left_parts.rows };
        let right = Operand { side: Side::Right, reader: right_reader, rows: right_parts.rows };
        let rows = match (method, kept.map(|kept| kept.side)) {
            (_, Some(Side::Left)) => right.rows,
            (_, Some(Side::Right)) => left.rows,
            (Method::Product, None) => left.rows.max(1).saturating_mul(right.rows.max(1)),
            (Method::Merge { .. } | Method::Hash, None) => left.rows.saturating_add(right.rows),
        };
        let partitions = join.partitions.as_ref();
        let build = match partitions {
            Some(PartitionUse::Eliminate { table, .. }) => Some(table.other()),
            _ => build,
        };
        let (build, streamed, build_parts, streamed_parts) =
            match build.unwrap_or_else(|| side_to_build(pairing.kind, &left, &right)) {
                Side::Left => (left, right, left_parts, right_parts),
                Side::Right => (right, left, right_parts, left_parts),
            };
        let mut join = LocalJoin {
            pairing,
            method,
            partitions,
            build,
            streamed,
            kept,
            shared: None,
            shared_streamed: None,
            amps: streamed_parts.items.len(),
            is_limited: is_limited(self.step),
        };
        let once = Task::new(self.env, self.cluster.next_phase(), None);
        if join.kept_as(&join.build).is_none() {
            let build = |rows| Ok((join.build(&join.build, &once, rows)?, once.take_tally()));
            join.shared = join.build.reader.prepare(&once, build)?;
        }
        if summarized.is_none() && !has_effects && join.can_index_streamed(self.env) {
            let build = |rows| join.build(&join.streamed, &once, rows);
            // A failure that matters comes again when the rows are streamed.
            join.shared_streamed = join.streamed.reader.prepare(&once, build).unwrap_or(None);
        }
        let items =
            pair_up(build_parts.items, streamed_parts.items).map(|(amp, build, streamed)| {
                (amp, (build.unwrap_or_default(), streamed.unwrap_or_default()))
            });
        let work = Shares { items: items.collect(), rows };
        if let Some((spool, summarizer)) = summarized {
            return self.spool_summaries(&join, work, spool, &summarizer);
        }
        self.output(work, |amp, task, (build, streamed), emit| {
            join.with_built(amp, task, build, |amp, built| {
                join.probe(amp, task, built, streamed, emit)
            })
        })
    }

    /// Spools a summary of the pairs on each AMP where they may be many, and the pairs elsewhere.
    fn spool_summaries(
        &mut self,
        join: &LocalJoin,
        work: Shares<(Part, Part)>,
        spool: SpoolId,
        summarizer: &Summarizer,
    ) -> Result<Product> {
        let step = self.step;
        let layout = RowLayout::of_types(step.types.iter().copied());
        let shares = self.phase(work, |amp, task, (build, streamed)| {
            let mut projections = RowOps::new(task, &step.then, &[]);
            let share = join.with_built(amp, task, build, |amp, built| {
                if built.build.has_long_lists() {
                    let PairSummary { partials, pairs, bytes } =
                        join.summarize(amp, task, built, streamed, summarizer)?;
                    return Share::of_summary(task.env.into(), partials, pairs as usize, bytes);
                }
                let mut share = Share::default();
                join.probe(amp, task, built, streamed, &mut |rows| {
                    let rows = projections.push(task, rows)?;
                    rows.map_or(Ok(()), |rows| share.push(task.env.into(), &layout, rows))
                })?;
                Ok(share)
            })?;
            amp.port().notes.rows_out += share.rows() as u64;
            Ok(share)
        })?;
        let addition = Addition { types: step.types.clone(), shares, duplicated: Share::default() };
        Ok(Product::Spool(spool, addition))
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
        self.reader.is_table() && !kind.keeps_unmatched(self.side)
    }

    fn hasher(&self, task: &Task, pairing: &'a Pairing, keys: usize) -> Hasher<'a> {
        let keys = pairing.keys.iter().take(keys);
        Hasher::new(
            task,
            keys.map(|key| if self.side == Side::Left { &key.left } else { &key.right }),
        )
    }
}

impl<'a> LocalJoin<'a> {
    fn kept_as(&self, operand: &Operand) -> Option<&'a KeptInput> {
        self.kept.filter(|kept| kept.side == operand.side)
    }

    /// Whether every AMP streams all of the same rows, and a search could rule out their pairs.
    fn can_index_streamed(&self, env: Env) -> bool {
        let (streamed, input) = (&self.streamed, self.streamed.reader.input());
        let rows = streamed.rows / self.amps.max(1) as u64;
        let (build_width, streamed_width) = (self.build.reader.types().len(), input.types.len());
        let joined = JoinedRow::of(self.build.side, build_width, streamed_width);
        let is_read_whole = !matches!(self.method, Method::Merge { .. })
            && !self.is_limited
            && self.partitions.is_none()
            && self.kept.is_none();
        streamed.reader.is_duplicated()
            && is_read_whole
            && rows.min(self.build.rows) >= FEWEST_INDEXED_ROWS
            && !self.pairing.kind.keeps_unmatched(streamed.side)
            && input.ops.iter().all(is_repeatable)
            && fits_in_memory(env, input, rows)
            && self
                .pairing
                .residual
                .as_ref()
                .is_some_and(|residual| is_searchable(residual, joined))
    }

    /// Of the build input and the streamed one, in a sliding-window merge join.
    fn windows(&self, amp: &Amp, task: &Task) -> Result<Option<[Windows; 2]>> {
        let Some(PartitionUse::SlidingWindow { contexts }) = self.partitions else {
            return Ok(None);
        };
        let of = |operand: &Operand| {
            Windows::of(operand.reader.input(), contexts[operand.side as usize], amp, task)
        };
        Ok(Some([of(&self.build)?, of(&self.streamed)?]))
    }

    fn new_probe<'b>(&'b self, built: &'b Built) -> Probe<'b> {
        let probe = Probe::new(&built.build, self.pairing, self.streamed.reader.types());
        let probe = if self.shared.is_some() { probe.one_of(self.amps) } else { probe };
        if built.named.is_some() { probe.by_partitions() } else { probe }
    }

    /// Runs `job` on the AMP's build side, for which it is charged wherever that comes from.
    fn with_built<T>(
        &self,
        amp: &mut Amp,
        task: &Task,
        part: Part,
        job: impl FnOnce(&mut Amp, &Built) -> Result<T>,
    ) -> Result<T> {
        if let Some([_, streamed]) = self.windows(amp, task)? {
            for _ in 1..streamed.count {
                self.build.reader.charge_again(amp, task, part.again()?, None)?;
            }
        }
        let (built, tally) = match (&self.shared, self.kept_as(&self.build)) {
            (Some(prepared), _) => prepared.read(task.env.into(), amp.id, &mut amp.disk),
            (None, Some(kept)) => self.read_kept(kept, &self.build, amp, task, part)?,
            (None, None) => {
                let rows = self.build.reader.collect(amp, task, part)?;
                return job(amp, &self.build(&self.build, task, rows)?);
            }
        };
        task.share(tally);
        job(amp, built)
    }

    /// Pays for reading the operand, but really reads it only the first time.
    fn read_kept(
        &self,
        kept: &'a KeptInput,
        operand: &Operand,
        amp: &mut Amp,
        task: &Task,
        part: Part,
    ) -> Result<&'a (Built, Tally)> {
        if let Some(built) = kept.on(amp.id).get() {
            operand.reader.charge_again(amp, task, part, None)?;
            return Ok(built);
        }
        let (rows, building) = (operand.reader.collect(amp, task, part)?, task.aside());
        let built = self.build(operand, &building, rows)?;
        Ok(kept.on(amp.id).get_or_init(|| (built, building.take_tally())))
    }

    fn build(&self, operand: &Operand, task: &Task, mut buffer: RowBuffer) -> Result<Built> {
        let (types, side, context) = (operand.reader.types(), operand.side, &mut task.context());
        let mut rows = buffer.concat(task.env, types.len())?;
        let mut index = Reservation::default();
        index.grow(task.env, REAL_INDEX_BYTES * rows.rows as u64)?;
        let mut reach = Vec::new();
        let build = if let Method::Merge { hashed_keys } = self.method {
            reach = operand.hasher(task, self.pairing, hashed_keys).hashes(&rows)?;
            // Partitions, and appends to a spool, are each in hash order. Merging them is not
            // charged as a sort.
            if !reach.is_sorted() {
                (rows, reach, _) = sort_by_row_hash(&rows, &reach);
            }
            BuildSide::in_hash_order(self.pairing, side, rows, reach.clone(), context)?
        } else {
            task.hold(RowLayout::of_types(types.iter().copied()).total_bytes(&rows));
            if operand.reader.is_duplicated() {
                rows.prepare_to_repeat(self.streamed.rows);
            }
            match self.method {
                Method::Hash => BuildSide::hashed(self.pairing, side, rows, context)?,
                _ => BuildSide::unindexed(self.pairing, side, rows, context)?,
            }
        };
        task.charge(build.work());
        let named = match self.partitions {
            Some(PartitionUse::Eliminate { tests, .. }) => {
                let read = table_read(self.streamed.reader.input())?;
                Some(NamedPartitions::find(task, read, tests, build.rows(), &reach)?)
            }
            _ => None,
        };
        Ok(Built { build, reach, named, _memory: (buffer, index) })
    }

    fn probe(
        &self,
        amp: &mut Amp,
        task: &Task,
        built: &Built,
        part: Part,
        emit: &mut Emit,
    ) -> Result<()> {
        let check_cancelled = || task.env.check_cancelled();
        let mut probe = self.new_probe(built).stopped_by(&check_cancelled).within(task.env.into());
        let context = &mut task.context();
        if let Some(kept) = self.kept_as(&self.streamed) {
            let (streamed, _) = self.read_kept(kept, &self.streamed, amp, task, part)?;
            probe.push_indexed(&streamed.build, context, emit)?;
        } else if let (Some(prepared), Part::Whole) = (&self.shared_streamed, &part) {
            let streamed = &prepared.read(task.env.into(), amp.id, &mut amp.disk).build;
            if !probe.push_reversed(streamed, self.amps, context, emit)? {
                probe.push(streamed.rows(), context, emit)?;
            }
        } else if matches!(self.method, Method::Product) && self.is_limited {
            let slice_rows = (PAIRS_AT_A_TIME / built.build.rows().rows.max(1)).max(1);
            self.stream(amp, task, built, part, |rows, _| {
                for start in (0..rows.rows).step_by(slice_rows) {
                    if task.wants_more()? {
                        let slice = rows.slice(start, slice_rows.min(rows.rows - start));
                        probe.push(&slice, context, emit)?;
                    }
                }
                Ok(())
            })?;
        } else {
            self.stream(amp, task, built, part, |rows, hashes| {
                probe.merge(rows, hashes.unwrap_or_default(), context, emit)
            })?;
        }
        task.charge(probe.finish(context, emit)?);
        Ok(())
    }

    fn summarize(
        &self,
        amp: &mut Amp,
        task: &Task,
        built: &Built,
        part: Part,
        summarizer: &Summarizer,
    ) -> Result<PairSummary> {
        let mut probe = self.new_probe(built);
        let (mut found, mut memory) = (FoundRows::default(), Reservation::default());
        let context = &mut task.context();
        self.stream(amp, task, built, part, |rows, hashes| {
            memory.cover(task.env, &probe.keep(rows, hashes, &mut found, context)?)
        })?;
        let summary = probe.summarize(summarizer, found, context)?;
        task.charge(probe.finish(context, &mut |_| Ok(()))?);
        Ok(summary)
    }

    /// Reads the streamed rows, in a merge join with their hashes.
    fn stream(
        &self,
        amp: &mut Amp,
        task: &Task,
        built: &Built,
        part: Part,
        mut take: impl FnMut(&Batch, Option<&[RowHash]>) -> Result<()>,
    ) -> Result<()> {
        let reader = &self.streamed.reader;
        let Method::Merge { hashed_keys } = self.method else {
            let emit = &mut |rows| take(&rows, None);
            return match (&built.named, self.method) {
                (None, _) => reader.read(amp, task, part, emit),
                (Some(named), Method::Product) => {
                    named.read_and_compare(reader.input(), amp, task, part, emit)
                }
                (Some(named), _) => named.read(reader.input(), amp, task, part, None, emit),
            };
        };
        let mut hasher = self.streamed.hasher(task, self.pairing, hashed_keys);
        self.stream_reached(amp, task, built, part, &mut |rows| {
            take(&rows, Some(&hasher.hashes(&rows)?))
        })
    }

    /// The streamed rows of a merge join, from the blocks that the build rows' hashes reach.
    fn stream_reached(
        &self,
        amp: &mut Amp,
        task: &Task,
        built: &Built,
        part: Part,
        emit: &mut Emit,
    ) -> Result<()> {
        let (reader, hashes) = (&self.streamed.reader, &built.reach[..]);
        if let Some(named) = &built.named {
            return named.read(reader.input(), amp, task, part, Some(hashes), emit);
        }
        let sought: HashesSought = &|_| hashes;
        let reach = self.streamed.can_skip_blocks(self.pairing.kind).then_some(sought);
        let Some([build, streamed]) = self.windows(amp, task)? else {
            return reader.read_within(amp, task, part, reach, emit);
        };
        for _ in 1..build.count {
            reader.charge_again(amp, task, part.again()?, reach)?;
        }
        amp.meter().hold_memory(build.held_bytes() + streamed.held_bytes());
        task.charge(build.comparisons(hashes.len() as u64, streamed));
        reader.read_within(amp, task, part, reach, &mut |rows| {
            task.charge(streamed.comparisons(rows.rows as u64, build));
            emit(rows)
        })
    }
}
