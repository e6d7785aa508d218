//! The budget of real memory, which ends a runaway request before the operating system would.
//!
//! Nothing here is a counter: simulated memory is on the meters.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Batch, Code, Error, Result, host};

/// The real bytes that intermediate rows hold.
#[derive(Clone, Debug, Default)]
pub struct MemoryBudget(Arc<AtomicU64>);

/// A budget, and how much of it a request may hold.
#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    pub budget: &'a MemoryBudget,
    pub limit_bytes: u64,
}

/// A share of the budget, given back when dropped.
#[derive(Debug, Default)]
pub struct Reservation {
    budget: Option<MemoryBudget>,
    bytes: u64,
}

impl Reservation {
    pub fn grow<'a>(&mut self, memory: impl Into<Allowance<'a>>, bytes: u64) -> Result<()> {
        let Allowance { budget, limit_bytes: limit } = memory.into();
        let budget = self.budget.get_or_insert_with(|| budget.clone());
        self.bytes += bytes;
        let held = budget.0.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if held > limit {
            let message = format!(
                "The request's intermediate rows need more than {} MB of real memory. \
                 Look for a missing join condition, or a recursion that does not end.",
                limit >> 20
            );
            return Err(Error::new(Code::OutOfMemory, message));
        }
        host::claim(bytes, held)
    }

    pub fn grow_to<'a>(&mut self, memory: impl Into<Allowance<'a>>, bytes: u64) -> Result<()> {
        if bytes > self.bytes { self.grow(memory, bytes - self.bytes) } else { Ok(()) }
    }

    /// Allows for the rows, for an index entry for each, and for the batch's own allocations.
    pub fn cover<'a>(&mut self, memory: impl Into<Allowance<'a>>, rows: &Batch) -> Result<()> {
        self.grow(
            memory,
            (rows.memory_bytes() + 4 * rows.rows + 256 * (rows.columns.len() + 1)) as u64,
        )
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(budget) = &self.budget {
            budget.0.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}

/// Batches that are kept for later, within the budget.
#[derive(Debug, Default)]
pub struct RowBuffer {
    batches: Vec<Batch>,
    rows: usize,
    reservation: Reservation,
}

impl RowBuffer {
    pub fn of<'a>(memory: impl Into<Allowance<'a>>, rows: Batch) -> Result<Self> {
        let mut buffer = Self::default();
        buffer.push(memory, rows)?;
        Ok(buffer)
    }

    pub fn push<'a>(&mut self, memory: impl Into<Allowance<'a>>, rows: Batch) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.reservation.cover(memory, &rows)?;
        self.rows += rows.rows;
        if self.rows >= u32::MAX as usize {
            let message = "One AMP cannot hold 4,294,967,295 intermediate rows or more.";
            return Err(Error::new(Code::LimitExceeded, message));
        }
        self.batches.push(rows);
        Ok(())
    }

    pub fn append<'a>(&mut self, memory: impl Into<Allowance<'a>>, more: RowBuffer) -> Result<()> {
        if self.rows == 0 {
            *self = more;
            return Ok(());
        }
        let memory: Allowance = memory.into();
        more.into_batches().into_iter().try_for_each(|rows| self.push(memory, rows))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    pub fn into_batches(self) -> Vec<Batch> {
        self.batches
    }

    /// All the rows as one batch of `width` columns. They stay in the budget while the buffer
    /// lives.
    pub fn concat<'a>(&mut self, memory: impl Into<Allowance<'a>>, width: usize) -> Result<Batch> {
        if self.batches.len() > 1 {
            let mut copy = Reservation::default();
            copy.grow(memory, self.reservation.bytes)?;
            self.batches = vec![Batch::concat(&self.batches)];
        }
        Ok(self.batches.first().cloned().unwrap_or_else(|| Batch::empty(width)))
    }
}
