//! The end of a write step: its rows are counted, and those that later steps need are spooled.

use super::Request;
use crate::cluster::Spread;
use crate::exec::write::Written;
use crate::step::{Action, SpoolId, Write};
use crate::storage::spool::{Addition, Share};
use crate::{Batch, Error, Field, Result, RowLayout};

impl Request<'_, '_> {
    pub(super) fn finish_write(&mut self, written: Written) -> Result<()> {
        let Action::Write(write) = &self.steps[self.env.step.0].action else {
            return Err(Error::internal("a step that is no write has changed rows"));
        };
        let Written { count, generated_key, old_rows, new_rows } = written;
        let report = self.accounting.report(self.env.step);
        report.rows += count;
        report.generated_key = generated_key.or(report.generated_key);
        *self.rows_changed.get_or_insert(0) += if write.is_upkeep { 0 } else { count };
        let Some(capture) = &write.capture else { return Ok(()) };
        let has_rows = |(_, rows): &&(_, Batch)| !rows.is_empty();
        let Some(&(first_amp, _)) = old_rows.iter().chain(&new_rows).find(has_rows) else {
            self.skipped_steps = capture.readers;
            return Ok(());
        };
        for (spool, mut rows) in [(capture.old_rows, old_rows), (capture.new_rows, new_rows)] {
            let Some(spool) = spool else { continue };
            rows.retain(|(_, rows)| !rows.is_empty());
            if rows.is_empty() {
                // The steps that read it need an AMP to run on.
                rows.push((first_amp, Batch::default()));
            }
            self.spool_rows(spool, write, &capture.fields, rows)?;
        }
        Ok(())
    }

    fn spool_rows(
        &mut self,
        spool: SpoolId,
        write: &Write,
        fields: &[Field],
        placed: Spread<Batch>,
    ) -> Result<()> {
        let table = &self.env.stored(write.table)?.layout;
        let types: Vec<_> = fields.iter().map(|field| table.field_type(*field)).collect();
        let layout = RowLayout::of_types(types.iter().copied());
        let mut shares = Vec::new();
        for (amp, rows) in placed {
            let mut share = Share::default();
            if !rows.is_empty() {
                let position = |field: &Field| match field {
                    Field::Column(column) => Ok(*column),
                    Field::RowId => Ok(table.columns.len()),
                    Field::Partition => Err(Error::internal("a write keeps no partition numbers")),
                };
                let positions = fields.iter().map(position).collect::<Result<Vec<_>>>()?;
                share.push(self.env.into(), &layout, rows.project(&positions))?;
            }
            shares.push((amp, share));
        }
        self.write_spool(spool, Addition { types, shares, duplicated: Share::default() })
    }
}
