//! Turns pairs of row numbers into columns, gathering only those that are asked for.

use crate::step::{Pairing, Side};
use crate::{Batch, Column, EvalContext, NO_ROW, Result, select};

/// Row numbers in the two inputs. `NO_ROW` stands for a row of NULLs.
#[derive(Default)]
pub(super) struct Pairs {
    pub streamed: Vec<u32>,
    pub build: Vec<u32>,
}

impl Pairs {
    pub fn of_streamed(streamed: Vec<u32>) -> Pairs {
        Pairs { build: vec![NO_ROW; streamed.len()], streamed }
    }

    pub fn of_build(build: Vec<u32>) -> Pairs {
        Pairs { streamed: vec![NO_ROW; build.len()], build }
    }

    pub fn len(&self) -> usize {
        self.build.len()
    }

    #[inline]
    pub fn push(&mut self, streamed: u32, build: u32) {
        self.streamed.push(streamed);
        self.build.push(build);
    }

    pub fn append(&mut self, mut other: Pairs) {
        if self.build.is_empty() {
            *self = other;
        } else {
            self.streamed.append(&mut other.streamed);
            self.build.append(&mut other.build);
        }
    }
}

/// The two inputs, seen as the left columns followed by the right columns.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub pairing: &'a Pairing,
    pub streamed: &'a Batch,
    pub build: &'a Batch,
    pub build_side: Side,
    pub check_cancelled: &'a dyn Fn() -> Result<()>,
}

impl Inputs<'_> {
    /// The pairs for which the residual is true.
    pub fn passing(self, pairs: Pairs, context: &mut EvalContext) -> Result<Pairs> {
        let Some(residual) = &self.pairing.residual else { return Ok(pairs) };
        (self.check_cancelled)()?;
        let mut wanted: Vec<usize> = residual.columns().copied().collect();
        wanted.sort_unstable();
        wanted.dedup();
        let mut columns =
            vec![Column::Null(pairs.len()); self.streamed.columns.len() + self.build.columns.len()];
        for (&position, column) in wanted.iter().zip(self.gather(&wanted, &pairs)) {
            columns[position] = column;
        }
        let passing = select(residual, &Batch::new(columns, pairs.len()), context)?;
        let pick = |rows: &[u32]| passing.iter().map(|&pair| rows[pair as usize]).collect();
        Ok(Pairs { streamed: pick(&pairs.streamed), build: pick(&pairs.build) })
    }

    pub fn output(self, pairs: &Pairs) -> Batch {
        Batch::new(self.gather(&self.pairing.output, pairs), pairs.len())
    }

    fn gather(self, positions: &[usize], pairs: &Pairs) -> Vec<Column> {
        let (streamed, build) =
            (Picks::new(self.streamed, &pairs.streamed), Picks::new(self.build, &pairs.build));
        let (left, right) =
            if self.build_side == Side::Left { (build, streamed) } else { (streamed, build) };
        let column = |&position: &usize| match position.checked_sub(left.batch.columns.len()) {
            None => left.column(position),
            Some(position) => right.column(position),
        };
        positions.iter().map(column).collect()
    }
}

struct Picks<'a> {
    batch: &'a Batch,
    /// `None` picks every row once, in order.
    rows: Option<&'a [u32]>,
}

impl<'a> Picks<'a> {
    fn new(batch: &'a Batch, rows: &'a [u32]) -> Self {
        let is_whole = rows.len() == batch.rows
            && rows.iter().zip(0..).all(|(&row, position)| row == position);
        Picks { batch, rows: (!is_whole).then_some(rows) }
    }

    fn column(&self, position: usize) -> Column {
        let column = &self.batch.columns[position];
        self.rows.map_or_else(|| column.clone(), |rows| column.take_or_null(rows))
    }
}
