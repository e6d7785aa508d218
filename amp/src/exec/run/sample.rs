//! SAMPLE: shares each sample among the AMPs in proportion to their rows, and picks the rows.

use rand::RngExt;
use rand::seq::index;

use super::task::{PIECE_ROWS, Task};
use crate::exec::operator::{Emit, Work};
use crate::step::{Sample, SampleSize, Sampling};
use crate::storage::RowBuffer;
use crate::{Batch, Column, Result};

/// For each holder of so many rows, how many it gives to each sample.
pub fn quotas(task: &Task, sampling: &Sampling, rows: &[u64]) -> Vec<Vec<u64>> {
    let mut context = task.context();
    let all_rows: u64 = rows.iter().sum();
    let mut left = rows.to_vec();
    let mut quotas = vec![Vec::new(); rows.len()];
    for size in &sampling.sizes {
        let available: u64 = left.iter().sum();
        if available == 0 {
            break;
        }
        let asked = match *size {
            SampleSize::Rows(rows) => rows,
            SampleSize::Fraction(fraction) => (fraction * all_rows as f64).round() as u64,
        };
        let wanted = if sampling.with_replacement { asked } else { asked.min(available) };
        // The remainder carries from holder to holder. Its random start gives every row an equal
        // chance.
        let mut carry = u128::from(context.random().random_range(0..available));
        for (left, quotas) in left.iter_mut().zip(&mut quotas) {
            carry += u128::from(*left) * u128::from(wanted);
            let quota = (carry / u128::from(available)) as u64;
            carry %= u128::from(available);
            quotas.push(quota);
            *left -= if sampling.with_replacement { 0 } else { quota };
        }
    }
    quotas
}

pub fn pick(
    task: &Task,
    step: &Sample,
    mut input: RowBuffer,
    quotas: &[u64],
    emit: &mut Emit,
) -> Result<()> {
    let rows = input.concat(task.env, step.input.types.len())?;
    let mut context = task.context();
    let random = context.random();
    let distinct_picks =
        if step.sampling.with_replacement { 0 } else { quotas.iter().sum::<u64>() as usize };
    let mut unused = index::sample(random, rows.rows, distinct_picks).into_iter();
    for (number, mut quota) in (1..).zip(quotas.iter().copied()) {
        while quota > 0 && task.wants_more()? {
            let count = quota.min(PIECE_ROWS as u64);
            let picks: Vec<u32> = match step.sampling.with_replacement {
                true => (0..count).map(|_| random.random_range(0..rows.rows as u32)).collect(),
                false => unused.by_ref().take(count as usize).map(|row| row as u32).collect(),
            };
            let mut picked = rows.take(&picks);
            picked.columns.push(Column::from_i32s(vec![number; picks.len()], None));
            task.charge(Work { rows: count, comparisons: 0 });
            emit(Batch::new(picked.columns, picks.len()))?;
            quota -= count;
        }
    }
    Ok(())
}
