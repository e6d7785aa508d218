//! The changes of a MERGE. Its updates or deletes and its inserts go into each block together.

use ahash::AHashSet;

use super::duplicates::Uniqueness;
use super::indexes::is_affected;
use super::store::Stored;
use super::{Origin, Placed, Writer, Written, claim_room, edits, rows_in};
use crate::cluster::{Cluster, Env, Spread, pair_up};
use crate::step::{DuplicateRows, Merge, Write};
use crate::storage::RowId;
use crate::{Batch, Result};

pub struct Merged {
    pub written: Written,
    /// How many of its rows are new.
    pub inserted: u64,
}

/// `rows` has each AMP's rows of the matched clause, and those that are to be inserted.
pub fn merge(
    cluster: &mut Cluster,
    env: Env,
    write: &Write,
    merge: &Merge,
    rows: Spread<(Vec<Batch>, Vec<Batch>)>,
) -> Result<Merged> {
    let mut writer = Writer::new(cluster, env, write.table)?;
    writer.answered.extend(rows.iter().map(|(amp, _)| *amp));
    let table = writer.table;
    let (matched, unmatched): (Spread<_>, Spread<_>) =
        rows.into_iter().map(|(amp, (matched, new))| ((amp, matched), (amp, new))).unzip();
    let inserted = rows_in(&unmatched);
    let unmatched = Origin::Amps(unmatched);
    claim_room(&table.layout, &unmatched)?;
    claim_room(&table.layout, &Origin::Amps(matched.clone()))?;

    let updated = merge.matched.as_ref().and_then(|clause| clause.updated.as_deref());
    let (removed, replacements) = writer.changes_of_located(write, matched, updated)?;
    let added = pair_up(replacements, writer.place_new(write, unmatched)?)
        .map(|(amp, replaced, new)| (amp, replaced.into_iter().chain(new).flatten().collect()))
        .collect();
    let matched = rows_in(&removed);
    let rule = Uniqueness::of_base(&table.layout, DuplicateRows::Reject);
    let stored = writer.store(&table.base, edits(removed, added), rule)?;
    writer.keep_up_indexes(&stored, updated)?;
    if let Some(updated) = updated.filter(|_| inserted > 0) {
        writer.index_inserted_rows(&stored, updated)?;
    }
    writer.check_references(&stored, &write.parents, &write.children)?;
    let generated_key = writer.generated_key;
    writer.finish();
    let written = Written { generated_key, ..Written::of(write, matched + inserted, &stored) };
    Ok(Merged { written, inserted })
}

impl Writer<'_, '_> {
    /// Gives the new rows to the indexes that the update left alone.
    fn index_inserted_rows(&mut self, stored: &Spread<Stored>, updated: &[usize]) -> Result<()> {
        let (table, mut changes) = (self.table, None);
        for (index, shape) in table.layout.indexes.iter().zip(&table.indexes) {
            if !is_affected(&table.layout, index, updated) {
                let changes = changes.get_or_insert_with(|| {
                    let inserted = |stored| (Batch::default(), inserted_rows(stored));
                    stored.iter().map(|(amp, stored)| (*amp, inserted(stored))).collect()
                });
                let stored = self.change_index(index, shape, changes)?;
                self.mirror(shape, &stored)?;
            }
        }
        Ok(())
    }
}

/// The placed rows that replace no other. An update that leaves an index alone keeps its rows' ids.
fn inserted_rows(stored: &Stored) -> Batch {
    let replaced: AHashSet<RowId> = Placed::split(stored.removed.clone()).1.into_iter().collect();
    let ids = (0..).zip(stored.delta.added.ids());
    let new: Vec<u32> = ids.filter(|(_, id)| !replaced.contains(id)).map(|(row, _)| row).collect();
    stored.added().take(&new)
}
