//! Step accounting: which step's report the meters are charged to.

use crate::cluster::{Cluster, RunOptions, StepReport};
use crate::step::StepId;

pub struct StepAccounting<'r> {
    options: &'r RunOptions,
    reports: &'r mut [StepReport],
    open: StepId,
}

impl<'r> StepAccounting<'r> {
    pub fn new(options: &'r RunOptions, reports: &'r mut [StepReport]) -> Self {
        Self { options, reports, open: StepId(0) }
    }

    pub fn report(&mut self, step: StepId) -> &mut StepReport {
        &mut self.reports[step.0]
    }

    /// The step before it must have been closed.
    pub fn begin(&mut self, step: StepId) {
        self.open = step;
        self.report(step).loops += 1;
    }

    /// Charges the work so far to the open step.
    pub fn close(&mut self, cluster: &mut Cluster) {
        if let Some(report) = self.reports.get_mut(self.open.0) {
            cluster.read_meters(self.options, report);
        }
    }

    /// Charges the work from here on to `step`, and returns the step that was open.
    pub fn turn_to(&mut self, cluster: &mut Cluster, step: StepId) -> StepId {
        if step != self.open {
            self.close(cluster);
        }
        std::mem::replace(&mut self.open, step)
    }
}
