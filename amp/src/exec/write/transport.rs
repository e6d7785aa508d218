//! Carrying a write's rows to the AMPs that own them, and reporting the step's completion.

use std::collections::BTreeMap;

use super::{Writer, rows_in};
use crate::bynet::{self, Cargo};
use crate::cluster::Spread;
use crate::storage::RowId;
use crate::{AmpId, Batch, BucketMap, Column, Result};

/// The AMP that owns each row id.
pub fn owners<'a>(map: &'a BucketMap, ids: &'a Column) -> impl Iterator<Item = AmpId> + 'a {
    (0..ids.len()).map(|row| map.amp_of(RowId::unpack(ids.int(row)).hash))
}

impl Writer<'_, '_> {
    /// From AMP to AMP. `id_column` says which column holds the row ids.
    pub(super) fn move_to_owners(
        &mut self,
        cargo: Cargo,
        mut shares: Spread<Vec<Batch>>,
        id_column: fn(&Batch) -> usize,
    ) -> Result<Spread<Vec<Batch>>> {
        let env = self.env;
        shares.iter_mut().for_each(|(_, batches)| batches.retain(|batch| !batch.is_empty()));
        shares.retain(|(_, batches)| !batches.is_empty());
        let is_home = |(amp, batches): &(AmpId, Vec<Batch>)| {
            batches
                .iter()
                .all(|batch| owners(env.map, &batch.columns[id_column(batch)]).all(|to| to == *amp))
        };
        if shares.iter().all(is_home) {
            return Ok(shares);
        }
        let rows = rows_in(&shares);
        let exchanged =
            bynet::exchange(self.cluster, env, cargo, shares, rows, |_, batches, outbox| {
                batches.into_iter().try_for_each(|batch| {
                    let to: Vec<AmpId> =
                        owners(env.map, &batch.columns[id_column(&batch)]).collect();
                    outbox.post(batch, &to)
                })
            })?;
        Ok(exchanged
            .arrivals
            .into_shares()
            .into_iter()
            .map(|(amp, rows)| (amp, vec![rows]))
            .collect())
    }

    /// From the Parsing Engine, a page at a time. It waits for each AMP to acknowledge its part of
    /// a page.
    pub(super) fn flush_to_owners(
        &mut self,
        cargo: Cargo,
        rows: &Batch,
        id_column: fn(&Batch) -> usize,
    ) -> Spread<Vec<Batch>> {
        let (env, page_rows) = (self.env, self.env.options.fetch_rows.max(1));
        let to: Vec<AmpId> = owners(env.map, &rows.columns[id_column(rows)]).collect();
        let mut arrivals: BTreeMap<AmpId, Vec<Batch>> = BTreeMap::new();
        for (page, to) in to.chunks(page_rows).enumerate() {
            let pe = self.cluster.pe();
            pe.meter.request_writes(1);
            pe.meter.wait(1);
            let page = rows.slice(page * page_rows, to.len());
            for (amp, share) in bynet::scatter(self.cluster, env, cargo, &page, to).into_shares() {
                bynet::complete(&mut self.cluster.amp(env, amp).port(), env);
                arrivals.entry(amp).or_default().push(share);
            }
        }
        self.answered.extend(arrivals.keys());
        arrivals.into_iter().collect()
    }

    /// An AMP that only received rows from another tells the Parsing Engine when it has written
    /// them.
    pub(super) fn finish(mut self) {
        self.involved.sort_unstable();
        self.involved.dedup();
        for amp in self.involved.into_iter().filter(|amp| self.answered.binary_search(amp).is_err())
        {
            bynet::complete(&mut self.cluster.amp(self.env, amp).port(), self.env);
        }
    }
}
