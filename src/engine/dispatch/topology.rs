//! Work on the machine itself: an AMP failing and coming back, and a change in the number of AMPs.

use amp::{AmpId, RunOptions};

use super::Dispatcher;
use crate::engine::outcome::{StepKind, Work};
use crate::error::{Code, Error, Result};
use crate::sql::catalog::SYS_CALENDAR;

impl Dispatcher<'_> {
    pub fn amp_down(&mut self, amp: usize) -> Result<()> {
        let amp = self.amp(amp)?;
        Ok(self.runtime.machine.amp_down(amp)?)
    }

    /// Returns the rows that its recovery copied.
    pub fn amp_up(&mut self, amp: usize) -> Result<u64> {
        let amp = self.amp(amp)?;
        let execution = self.runtime.machine.amp_up(amp, &self.options)?;
        Ok(self
            .record(
                Work::Unplanned(StepKind::Build, format!("Recover AMP {}", amp.index())),
                execution,
            )?
            .activity_count)
    }

    /// Returns the base rows that moved.
    pub fn reconfigure(&mut self, amps: usize) -> Result<u64> {
        self.drop_built_in_rows()?;
        let execution = self.runtime.machine.reconfigure(amps, &self.options)?;
        self.outcome.system_amps = self.outcome.system_amps.max(self.runtime.machine.amps());
        Ok(self
            .record(
                Work::Unplanned(StepKind::Build, format!("Reconfigure to {amps} AMPs")),
                execution,
            )?
            .activity_count)
    }

    /// The calendar is filled for free when it is next read, so no request pays to move it.
    fn drop_built_in_rows(&mut self) -> Result<()> {
        let machine = &mut self.runtime.machine;
        let before = machine.savepoint();
        for table in self.catalog.database(SYS_CALENDAR)?.tables() {
            if machine.subtable_size(table.id(), None).is_ok() {
                machine.drop_table(table.id(), &RunOptions::default()).answer?;
            }
        }
        machine.keep_since(before);
        Ok(())
    }

    fn amp(&self, number: usize) -> Result<AmpId> {
        let last = self.runtime.machine.amps() - 1;
        if number > last {
            return Err(Error::new(
                Code::BadSetting,
                format!("There is no AMP {number}. They are numbered from 0 to {last}."),
            ));
        }
        Ok(AmpId::new(number))
    }
}
