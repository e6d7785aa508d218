//! A task: one AMP's, or the Parsing Engine's, part in one phase of a step.
//!
//! Operators tally their work here while the disk is lent to a scan, and the tally goes to the
//! meter when the task ends.

use std::cell::{Cell, RefCell};

use crate::cluster::{Amp, Env, PhaseNumber, Port};
pub use crate::exec::access::PIECE_ROWS;
use crate::exec::operator::Work;
use crate::meter::Prices;
use crate::{AmpId, Batch, EvalContext, Expr, Result, RowHash, evaluate, row_hashes};

pub fn pieces(rows: &Batch) -> impl Iterator<Item = Batch> + '_ {
    let piece = |start: usize| match rows.rows <= PIECE_ROWS {
        true => rows.clone(),
        false => rows.slice(start, PIECE_ROWS.min(rows.rows - start)),
    };
    (0..rows.rows).step_by(PIECE_ROWS).map(piece)
}

/// The work that a task did.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    work: Work,
    /// The size on paper of each hash table and sort buffer.
    held_bytes: Vec<u64>,
}

pub struct Task<'a> {
    pub env: Env<'a>,
    amp: Option<AmpId>,
    phase: PhaseNumber,
    operators: Cell<u32>,
    tally: RefCell<Tally>,
    satisfied: Cell<bool>,
    /// How many rows a scan takes next.
    piece_rows: Cell<usize>,
}

impl<'a> Task<'a> {
    /// With no AMP, a task of the Parsing Engine, or work that is done once for all AMPs.
    pub fn new(env: Env<'a>, phase: PhaseNumber, amp: Option<AmpId>) -> Self {
        Self {
            env,
            amp,
            phase,
            operators: Cell::new(0),
            tally: RefCell::default(),
            satisfied: Cell::new(false),
            piece_rows: Cell::new(PIECE_ROWS),
        }
    }

    /// A task with a tally of its own, for work that is done once and charged again and again.
    pub fn aside(&self) -> Self {
        Self::new(self.env, self.phase, self.amp)
    }

    /// A context for one operator, with a random stream of its own.
    pub fn context(&self) -> EvalContext {
        self.operators.update(|operators| operators + 1);
        self.env.context(self.phase, self.operators.get(), self.amp)
    }

    pub fn charge(&self, work: Work) {
        self.tally.borrow_mut().work += work;
    }

    /// Notes a hash table or a sort buffer.
    pub fn hold(&self, bytes: u64) {
        if bytes > 0 {
            self.tally.borrow_mut().held_bytes.push(bytes);
        }
    }

    pub fn take_tally(&self) -> Tally {
        self.tally.take()
    }

    /// Charges this task for work that was done once for all AMPs.
    pub fn share(&self, tally: &Tally) {
        self.charge(tally.work);
        tally.held_bytes.iter().for_each(|&bytes| self.hold(bytes));
    }

    /// Says that a limit needs so many rows, so that a scan starts with no more.
    pub fn expect(&self, rows: u64) {
        self.piece_rows.set(rows.clamp(1, PIECE_ROWS as u64) as usize);
    }

    /// Each is twice the last, in case a filter passes few rows.
    pub fn next_piece_rows(&self) -> usize {
        self.piece_rows.replace((2 * self.piece_rows.get()).min(PIECE_ROWS))
    }

    /// Says that a limit has all its rows.
    pub fn satisfy(&self) {
        self.satisfied.set(true);
    }

    /// Asked by a source before each piece.
    pub fn wants_more(&self) -> Result<bool> {
        self.env.check_cancelled()?;
        Ok(!self.satisfied.get())
    }

    /// Moves the tally to the meter. What outgrows work memory holds no more than that, and spills.
    pub fn settle(&self, port: &mut Port) {
        let (Tally { work, held_bytes }, options) = (self.take_tally(), self.env.options);
        port.meter.handle_rows(work.rows);
        port.meter.compare(work.comparisons);
        let limit = if options.spill { options.work_memory_bytes } else { u64::MAX };
        port.meter.hold_memory(held_bytes.iter().map(|&bytes| bytes.min(limit)).sum());
        for bytes in held_bytes.into_iter().filter(|&bytes| bytes > limit) {
            port.meter.spill(bytes, limit, options.block_bytes);
            let passes = Prices::spill_passes(bytes as f64, limit, options.block_bytes);
            port.notes.spill_passes = port.notes.spill_passes.max(passes);
        }
    }
}

/// Runs a job as a task on the AMP, which is charged even if the job fails.
pub fn as_task<'a, U>(
    amp: &mut Amp,
    env: Env<'a>,
    phase: PhaseNumber,
    job: impl FnOnce(&mut Amp, &Task<'a>) -> Result<U>,
) -> Result<U> {
    let task = Task::new(env, phase, Some(amp.id));
    let result = job(amp, &task);
    task.settle(&mut amp.port());
    result
}

/// The row hash of some expressions.
pub struct Hasher<'a> {
    keys: Vec<&'a Expr>,
    context: EvalContext,
}

impl<'a> Hasher<'a> {
    pub fn new(task: &Task, keys: impl IntoIterator<Item = &'a Expr>) -> Self {
        Self { keys: keys.into_iter().collect(), context: task.context() }
    }

    pub fn keys(&mut self, rows: &Batch) -> Result<Batch> {
        let columns = self.keys.iter().map(|key| evaluate(key, rows, &mut self.context));
        Ok(Batch::new(columns.collect::<Result<_>>()?, rows.rows))
    }

    pub fn hash_keys(&self, keys: &Batch) -> Vec<RowHash> {
        let typed: Vec<_> = keys.columns.iter().zip(self.keys.iter().map(|key| key.ty)).collect();
        row_hashes(&typed, keys.rows)
    }

    pub fn hashes(&mut self, rows: &Batch) -> Result<Vec<RowHash>> {
        let keys = self.keys(rows)?;
        Ok(self.hash_keys(&keys))
    }
}
