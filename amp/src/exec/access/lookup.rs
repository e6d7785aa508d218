//! The batched lookup, by which the Parsing Engine finds the rows for some keys.
//!
//! A batch is one read request, however many AMPs it reaches. Each of them gets its keys in one
//! load and answers with one; an AMP with no key gets nothing. Every hop passes through the Parsing
//! Engine.

use super::{Access, PIECE_ROWS, ROWS_PER_SEEK};
use crate::bynet::{self, Cargo};
use crate::cluster::{Amp, Cluster, Env};
use crate::storage::RowBuffer;
use crate::{Batch, DataType, EvalContext, Result, RowLayout};

impl Access<'_> {
    /// The rows for `keys`, which have `types`, and perhaps others. `None` if no key can match, in
    /// which case no request is made.
    pub fn look_up(
        &self,
        cluster: &mut Cluster,
        env: Env,
        keys: &Batch,
        types: &[DataType],
    ) -> Result<Option<Batch>> {
        let keys = self.distinct_keys(keys, types)?;
        if keys.is_empty() {
            return Ok(None);
        }
        let mut shares = self.route(env, &keys);
        let key_layout = RowLayout::of_types(self.key_types().take(keys.columns.len()));
        let row_layout = RowLayout::of_types(self.first_hop_types().iter().copied());
        let (phase, pe) = (cluster.next_phase(), cluster.pe());
        pe.meter.request_reads(1);
        pe.meter.wait(1);
        pe.meter.handle_rows(keys.rows as u64);
        for (amp, keys) in &mut shares {
            let packet = Cargo::keys(&key_layout).pack(std::mem::take(keys));
            *keys = bynet::send_to_amp(cluster, env, *amp, packet);
        }
        let replies =
            cluster.phase(env, shares, ROWS_PER_SEEK * keys.rows as u64, |amp, keys| {
                let found =
                    self.look_up_here(env, amp, &keys, env.context(phase, 0, Some(amp.id)))?;
                Ok(bynet::reply(amp, env, Cargo::rows(&row_layout).pack(found)))
            })?;
        let mut found = RowBuffer::default();
        replies.into_iter().try_for_each(|(_, reply)| found.append(env, reply.receive(cluster)))?;
        let found = found.concat(env, self.first_hop_types().len())?;
        if self.leaves_amp() {
            self.fetch_base_rows(cluster, env, found).map(Some)
        } else {
            Ok(Some(found))
        }
    }

    /// One AMP's part in a lookup.
    pub fn look_up_here(
        &self,
        env: Env,
        amp: &mut Amp,
        keys: &Batch,
        context: EvalContext,
    ) -> Result<RowBuffer> {
        let mut found = RowBuffer::default();
        let mut cursor = self.open(amp, Some(keys), None, context)?;
        while !cursor.is_done() {
            env.check_cancelled()?;
            found.push(env, self.next(amp, &mut cursor, PIECE_ROWS)?)?;
        }
        Ok(found)
    }
}
