//! Empties subtables by letting go of their blocks, with one journal record for each.

use crate::cluster::{Cluster, Env};
use crate::storage::{Role, Shape};
use crate::{AmpId, Result, TableId, bynet};

/// Returns the number of rows deleted. `participants` is as for [`clear`].
pub fn delete_all(
    cluster: &mut Cluster,
    env: Env,
    table: TableId,
    participants: &[AmpId],
) -> Result<u64> {
    let stored = env.stored(table)?;
    cluster.amps.iter().try_for_each(|amp| amp.disk.check_available(&stored.base))?;
    let rows = cluster.totals.size(stored.base.id).rows;
    clear(cluster, env, stored.shapes(), &[Role::Own, Role::Fallback], participants).map(|()| rows)
}

/// It takes the AMPs that have any of the blocks. Those of `participants`, which is in order, have
/// the step already and report its completion themselves.
pub fn clear<'a>(
    cluster: &mut Cluster,
    env: Env,
    shapes: impl Iterator<Item = &'a Shape>,
    roles: &[Role],
    participants: &[AmpId],
) -> Result<()> {
    let shapes = shapes.filter(|shape| cluster.totals.size(shape.id).blocks > 0);
    let subtables: Vec<_> =
        shapes.flat_map(|shape| roles.iter().map(move |role| (shape, *role))).collect();
    let mut amps = if subtables.is_empty() { Vec::new() } else { cluster.every_amp() };
    amps.retain(|(amp, ())| {
        subtables
            .iter()
            .any(|(shape, role)| cluster.amps[amp.index()].disk.size(shape.id, *role).blocks > 0)
    });
    let is_new = |amp: &AmpId| participants.binary_search(amp).is_err();
    bynet::dispatch(cluster, env, amps.iter().map(|(amp, ())| *amp).filter(is_new));
    cluster.change_disks(env, amps, 0, |amp, (), _| {
        // A down AMP's copies of others' rows are out of reach until it recovers.
        let is_down = amp.disk.is_down();
        for (shape, role) in subtables.iter().filter(|(_, role)| !is_down || *role == Role::Own) {
            amp.disk.clear(shape, *role);
        }
        if is_new(&amp.id) {
            bynet::complete(&mut amp.port(), env);
        }
        Ok(())
    })?;
    Ok(())
}
