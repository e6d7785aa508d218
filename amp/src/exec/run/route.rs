//! Decides which AMP each row of a redistribution goes to, and orders a spool for a merge join.

use arrow_buffer::NullBuffer;

use super::task::{Hasher, Task, as_task};
use crate::bynet::{Arrivals, Broadcast};
use crate::cluster::{Cluster, Env, Spread, pair_up};
use crate::exec::operator::sort_by_row_hash;
use crate::step::{Redistribution, SpoolWrite};
use crate::storage::spool::Share;
use crate::{AmpId, Batch, BucketMap, Column, Expr, Result, RowLayout};

pub struct Router<'a> {
    map: &'a BucketMap,
    rule: &'a Redistribution,
    hasher: Hasher<'a>,
    /// Where the rows that stay are.
    here: AmpId,
}

pub struct Routed {
    pub rows: Batch,
    pub to: Vec<AmpId>,
    /// The rows that go to every AMP instead.
    pub duplicated: Option<Batch>,
}

impl<'a> Router<'a> {
    pub fn new(task: &Task<'a>, rule: &'a Redistribution, here: AmpId) -> Self {
        Self { map: task.env.map, rule, hasher: Hasher::new(task, &rule.keys), here }
    }

    pub fn route(&mut self, rows: Batch) -> Result<Routed> {
        let Redistribution { nulls_stay, stay, duplicate, .. } = self.rule;
        let keys = self.hasher.keys(&rows)?;
        let hashes = self.hasher.hash_keys(&keys);
        let mut to: Vec<AmpId> = hashes.iter().map(|&hash| self.map.amp_of(hash)).collect();
        let nullable = keys.columns.iter().filter(|_| *nulls_stay).filter_map(Column::nulls);
        let complete = nullable.reduce(|all, next| NullBuffer::new(all.inner() & next.inner()));
        if let Some(complete) = &complete {
            (!complete.inner()).set_indices().for_each(|row| to[row] = self.here);
        }
        if stay.is_empty() && duplicate.is_empty() {
            return Ok(Routed { rows, to, duplicated: None });
        }
        let (mut single, mut everywhere) = (Vec::new(), Vec::new());
        for (row, hash) in hashes.iter().enumerate() {
            if complete.as_ref().is_some_and(|keys| keys.is_null(row)) || stay.contains(hash) {
                to[row] = self.here;
            } else if duplicate.contains(hash) {
                everywhere.push(row as u32);
                continue;
            }
            single.push(row as u32);
        }
        if everywhere.is_empty() {
            return Ok(Routed { rows, to, duplicated: None });
        }
        let to = single.iter().map(|&row| to[row as usize]).collect();
        Ok(Routed { rows: rows.take(&single), to, duplicated: Some(rows.take(&everywhere)) })
    }
}

/// Sorts a share by the row hash of `keys`, if there are any.
pub fn sort_share(task: &Task, share: &mut Share, keys: &[Expr]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    task.hold(share.bytes());
    share.reorder(task.env.into(), |rows| {
        let (sorted, _, work) = sort_by_row_hash(rows, &Hasher::new(task, keys).hashes(rows)?);
        task.charge(work);
        Ok(sorted)
    })
}

/// Makes the share of a spool of each AMP in `scope` from the rows that reached it, and the share
/// that they all have. That is sorted once, and every AMP is charged.
pub fn take_in(
    cluster: &mut Cluster,
    env: Env,
    scope: Spread<()>,
    (arrivals, broadcast): (Arrivals, Broadcast),
    layout: &RowLayout,
    write: &SpoolWrite,
) -> Result<(Spread<Share>, Share)> {
    let mut duplicated = broadcast.into_share();
    let arrivals: Spread<Batch> = pair_up(arrivals.into_shares(), scope)
        .map(|(amp, rows, _)| (amp, rows.unwrap_or_default()))
        .collect();
    let (phase, keys) = (cluster.next_phase(), &write.sort_by_hash_of);
    let once = Task::new(env, phase, None);
    // Many senders' few rows are quicker to read as one batch.
    duplicated.reorder(env.into(), |rows| Ok(rows.clone()))?;
    sort_share(&once, &mut duplicated, keys)?;
    let shared_work = once.take_tally();
    let rows = arrivals.iter().map(|(_, rows)| rows.rows as u64).sum();
    let shares = cluster.phase(env, arrivals, rows, |amp, rows| {
        as_task(amp, env, phase, |_, task| {
            task.share(&shared_work);
            let mut share = Share::default();
            share.push(env.into(), layout, rows)?;
            sort_share(task, &mut share, keys).map(|()| share)
        })
    })?;
    Ok((shares, duplicated))
}
