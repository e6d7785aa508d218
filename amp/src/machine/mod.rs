//! The machine as the Parsing Engine sees it: give it steps, and get rows and counts back.

mod committed;
mod execution;
mod records;
mod sessions;
mod tables;
#[cfg(test)]
mod tests;
mod topology;

use std::any::Any;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use committed::SubtableImages;
pub use execution::Execution;
pub use records::ShareRecord;

use crate::cluster::{Cluster, Env, Matrix, RunOptions, StepReport, Tables};
use crate::exec::run::{self, Finished};
use crate::step::{Step, StepId};
use crate::storage::MemoryBudget;
use crate::{BucketMap, Code, Error, RequestContext, Result};

pub struct Machine {
    cluster: Cluster,
    map: BucketMap,
    tables: Tables,
    memory: MemoryBudget,
    /// The session whose turn it is. The first one finds the machine as it was made or forked.
    session: Option<u32>,
    /// The others that have an open transaction or temporary rows.
    waiting: BTreeMap<u32, sessions::Waiting>,
    /// Why a rollback stopped half-way, if one has.
    failed_rollback: Option<Error>,
}

impl Machine {
    pub const MAX_AMPS: usize = 4096;

    /// Starts no thread until a step is large enough to need one.
    pub fn new(amps: usize, threads: usize) -> Result<Self> {
        Self::check_amp_count(amps)?;
        let (cluster, map) = (Cluster::new(amps, threads), BucketMap::new(amps));
        Ok(Self::with(cluster, map, Tables::default()))
    }

    /// An independent copy, in which any open transaction counts as committed and the caches are
    /// cold. It shares the rows and the threads, so it costs only the lists of blocks.
    pub fn fork(&self) -> Self {
        Self::with(self.cluster.fork(), self.map.clone(), self.tables.clone())
    }

    fn with(cluster: Cluster, map: BucketMap, tables: Tables) -> Self {
        let memory = MemoryBudget::default();
        Self {
            cluster,
            map,
            tables,
            memory,
            session: None,
            waiting: BTreeMap::new(),
            failed_rollback: None,
        }
    }

    fn check_amp_count(amps: usize) -> Result<()> {
        if !(1..=Self::MAX_AMPS).contains(&amps) {
            let message = format!("A system has from 1 to 4,096 AMPs, not {amps}.");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        Ok(())
    }

    pub fn amps(&self) -> usize {
        self.map.amps()
    }

    pub fn threads(&self) -> usize {
        self.cluster.workers.threads()
    }

    pub fn bucket_map(&self) -> &BucketMap {
        &self.map
    }

    /// Fails once a rollback has, since the rows can then be neither trusted nor saved.
    pub fn check_sound(&self) -> Result<()> {
        let Some(cause) = &self.failed_rollback else { return Ok(()) };
        Err(Error::internal(format_args!("a rollback failed, so the system has stopped ({cause})")))
    }

    /// Runs one request's steps.
    pub fn run(&mut self, steps: &[Step], options: &RunOptions) -> Execution {
        self.execute(steps.len(), options, |cluster, env, reports| {
            run::request(cluster, env, steps, reports)
        })
    }

    /// Runs metered work of so many steps. Meters that `work` leaves unread are charged to the last
    /// step that began. A panic, on any thread, fails the request and no more. Failed work is
    /// rolled back.
    fn execute(
        &mut self,
        steps: usize,
        options: &RunOptions,
        work: impl FnOnce(&mut Cluster, Env, &mut [StepReport]) -> Result<Finished>,
    ) -> Execution {
        let Self { cluster, map, tables, memory, failed_rollback, .. } = self;
        let matrices: Vec<_> =
            (0..steps).filter(|_| options.matrix).map(|_| Matrix::new(map.amps())).collect();
        let request =
            &RequestContext::new(options.seed, options.request, options.clock_us, map.clone());
        let env =
            Env { options, map, tables, request, memory, matrices: &matrices, step: StepId(0) };
        let mut reports = vec![StepReport::default(); steps];
        cluster.begin_request(options);
        let savepoint = cluster.journal.savepoint();
        let finished = catch_unwind(AssertUnwindSafe(|| work(cluster, env, &mut reports)))
            .unwrap_or_else(|panic| Err(fault(&*panic)));
        if finished.is_err() {
            let undone = catch_unwind(AssertUnwindSafe(|| cluster.roll_back_to(env, savepoint)));
            let failure = undone.unwrap_or_else(|panic| Err(fault(&*panic))).err();
            *failed_rollback = failed_rollback.take().or(failure);
        }
        let last_begun = reports.iter().rposition(|report| report.loops > 0).unwrap_or(0);
        cluster.read_meters(
            options,
            reports.get_mut(last_begun).unwrap_or(&mut StepReport::default()),
        );
        for (report, matrix) in reports.iter_mut().zip(matrices) {
            report.matrix = Some(matrix.finish());
        }
        let activity_count = finished.as_ref().map_or(0, |finished| finished.activity_count);
        let warnings = request.warnings().iter().cloned().collect();
        let mut execution = Execution::new(
            finished.map(|finished| finished.answer),
            activity_count,
            reports,
            warnings,
            map.amps(),
        );
        execution.footprint = std::mem::take(&mut cluster.footprint);
        execution
    }
}

fn fault(panic: &(dyn Any + Send)) -> Error {
    let text = panic
        .downcast_ref::<&str>()
        .copied()
        .or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    Error::internal(text.unwrap_or("a worker failed"))
}
