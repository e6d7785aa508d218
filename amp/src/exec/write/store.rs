//! Storing: each AMP sorts what reached it for one subtable, keeps out duplicates, and changes its
//! blocks.

use super::duplicates::Uniqueness;
use super::sorted::Sorted;
use super::{Placed, Writer};
use crate::cluster::{Amp, Spread};
use crate::storage::{ChangeId, Chunk, Delta, Keys, Role, Shape};
use crate::{Batch, Result};

/// One AMP's placed rows for one subtable, in any order.
pub struct Edit {
    pub removed: Vec<Batch>,
    pub added: Vec<Batch>,
}

/// What an AMP did to a subtable.
pub struct Stored {
    /// Placed.
    pub removed: Batch,
    pub delta: Delta,
}

impl Stored {
    /// Placed.
    pub fn added(&self) -> Batch {
        Placed::join(self.delta.added.rows().clone(), self.delta.added.ids())
    }
}

impl Writer<'_, '_> {
    /// Changes a subtable and its fallback copy.
    pub(super) fn store(
        &mut self,
        shape: &Shape,
        edits: Spread<Edit>,
        rule: Uniqueness,
    ) -> Result<Spread<Stored>> {
        let stored = self.store_own(shape, edits, rule)?;
        self.mirror(shape, &stored)?;
        Ok(stored)
    }

    pub(super) fn store_own(
        &mut self,
        shape: &Shape,
        mut edits: Spread<Edit>,
        rule: Uniqueness,
    ) -> Result<Spread<Stored>> {
        let rows_of = |edit: &Edit| {
            edit.removed.iter().chain(&edit.added).map(|batch| batch.rows as u64).sum::<u64>()
        };
        edits.retain(|(_, edit)| rows_of(edit) > 0);
        self.involved.extend(edits.iter().map(|(amp, _)| *amp));
        let (env, rows) = (self.env, edits.iter().map(|(_, edit)| rows_of(edit)).sum());
        self.cluster.change_disks(env, edits, rows, |amp, edit, change| {
            env.check_cancelled()?;
            store_here(amp, shape, edit, rule, change)
        })
    }
}

fn store_here(
    amp: &mut Amp,
    shape: &Shape,
    edit: Edit,
    rule: Uniqueness,
    change: ChangeId,
) -> Result<Stored> {
    let (removed, mut added) = (Sorted::new(shape, edit.removed), Sorted::new(shape, edit.added));
    amp.meter().sort(added.ids.len() as u64);
    rule.enforce(&mut amp.disk, shape, &removed, &mut added)?;
    if !shape.is_index() {
        amp.disk.number(shape, &mut added.ids)?;
    }
    let delta = Delta {
        removed: Keys::of_rows(shape, &removed.ids, &removed.rows),
        added: Chunk::new(shape, added.rows, &added.ids),
        version: change,
    };
    amp.disk.apply(shape, Role::Own, &delta)?;
    Ok(Stored { removed: Placed::join(removed.rows, removed.ids), delta })
}
