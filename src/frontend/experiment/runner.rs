//! Runs trials in parallel.
//!
//! Each set-up runs once, and every query on a copy of it, so no query sees another's writes or
//! cache. Work is taken depth first, so about as many set-ups are in memory as there are threads.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use encoding_rs::Encoding;

use super::design::Trial;
use super::document::mistake;
use super::measurement::Measurement;
use super::template::Script;
use crate::engine::outcome::Outcome;
use crate::engine::saved::locked;
use crate::engine::session::{Session, System};
use crate::error::{Error, Result};
use crate::frontend::STACK_BYTES;
use crate::frontend::script::Shell;
use crate::render::output::Failure;
use crate::render::output::text::counted;

/// Trials that share their first `depth` stages, and the session that those left.
struct Job<'a> {
    trials: Vec<&'a Trial>,
    depth: usize,
    base: Option<Arc<Mutex<Session>>>,
}

struct Queue<'a> {
    ready: Vec<Job<'a>>,
    running: usize,
    /// The first failure to keep a measurement, which ends the run.
    error: Option<Error>,
}

struct Runner<'a> {
    queue: Mutex<Queue<'a>>,
    changed: Condvar,
    threads_per_system: usize,
    encoding: &'static Encoding,
    keep: &'a (dyn Fn(&Trial, &Measurement) -> Result<()> + Sync),
}

/// Hands each measurement to `keep` as it is made.
pub fn run(
    trials: &[&Trial],
    threads: usize,
    encoding: &'static Encoding,
    keep: &(dyn Fn(&Trial, &Measurement) -> Result<()> + Sync),
) -> Result<()> {
    let ready = jobs(trials, 0, None);
    let threads_per_system = (threads / ready.len().max(1)).max(1);
    let queue = Mutex::new(Queue { ready, running: 0, error: None });
    let runner = Runner { queue, changed: Condvar::new(), threads_per_system, encoding, keep };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(trials.len()) {
            // If a thread cannot start, the others do its share.
            let _ = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || runner.work());
        }
        runner.work();
    });
    locked(&runner.queue).error.take().map_or(Ok(()), Err)
}

/// The trials in groups that share the stage at `depth`; past the last stage, each is alone.
pub fn grouped<'a>(trials: &[&'a Trial], depth: usize) -> Vec<Vec<&'a Trial>> {
    let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
    for trial in trials {
        let key = trial.stages.get(depth).map_or(trial.key, |stage| stage.key);
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(*trial);
    }
    groups
}

/// Last first, since the queue is a stack.
fn jobs<'a>(trials: &[&'a Trial], depth: usize, base: Option<Session>) -> Vec<Job<'a>> {
    let base = base.map(|session| Arc::new(Mutex::new(session)));
    grouped(trials, depth)
        .into_iter()
        .rev()
        .map(|trials| Job { trials, depth, base: base.clone() })
        .collect()
}

impl<'a> Runner<'a> {
    fn work(&self) {
        while let Some(job) = self.take() {
            let done = catch_unwind(AssertUnwindSafe(|| self.perform(job)))
                .unwrap_or_else(|_| Err(Error::internal("a point of the experiment failed")));
            let mut queue = locked(&self.queue);
            queue.running -= 1;
            match done {
                Ok(next) => queue.ready.extend(next),
                Err(error) => _ = queue.error.get_or_insert(error),
            }
            self.changed.notify_all();
        }
    }

    fn take(&self) -> Option<Job<'a>> {
        let must_wait = |queue: &mut Queue| queue.ready.is_empty() && queue.running > 0;
        let mut queue = self
            .changed
            .wait_while(locked(&self.queue), must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        let job = queue.ready.pop().filter(|_| queue.error.is_none())?;
        queue.running += 1;
        Some(job)
    }

    /// Returns the jobs that were waiting for this one.
    fn perform(&self, Job { trials, depth, base }: Job<'a>) -> Result<Vec<Job<'a>>> {
        let trial = trials[0];
        let mut session = match base {
            Some(base) => locked(&base).fork(),
            None => System::new(trial.config.clone().threads(self.threads_per_system))?.session(),
        };
        let Some(stage) = trial.stages.get(depth) else {
            return (self.keep)(trial, &self.measure(trial, session)?).map(|()| Vec::new());
        };
        match self.run_scripts(&mut session, &stage.scripts, false) {
            Ok(_) => Ok(jobs(&trials, depth + 1, Some(session))),
            Err(failure) => {
                let measurement = Measurement::failed(&failure, true);
                trials
                    .iter()
                    .try_for_each(|trial| (self.keep)(trial, &measurement))
                    .map(|()| Vec::new())
            }
        }
    }

    fn measure(&self, trial: &Trial, mut session: Session) -> Result<Measurement> {
        for (name, value) in &trial.settings {
            session.settings.set(name, value)?;
            session.initial_settings.set(name, value)?;
        }
        let amps = session.system.amps();
        let mut measurement =
            match self.run_scripts(&mut session, std::slice::from_ref(&trial.script), true) {
                Ok(outcomes) if outcomes.is_empty() => {
                    let error =
                        mistake("The query made no request, so there is nothing to measure.");
                    Measurement::failed(&trial.script.failure(error), false)
                }
                Ok(outcomes) => Measurement::of(&outcomes),
                Err(failure) => Measurement::failed(&failure, false),
            };
        // `.OPEN` and `.RECONFIG` can do this, and a sweep over AMPs would then be flat for no
        // visible reason.
        if amps != trial.amps {
            let left = counted(amps as u64, "AMP");
            measurement.warnings.push(format!(
                "The set-up left a system of {left}, which the column amps does not show."
            ));
        }
        Ok(measurement)
    }

    fn run_scripts(
        &self,
        session: &mut Session,
        scripts: &[Arc<Script>],
        keeps_requests: bool,
    ) -> Result<Vec<Outcome>, Failure> {
        let mut outcomes = Vec::new();
        for script in scripts {
            let mut shell = Shell::quiet(session);
            (shell.encoding, shell.keeps_requests) = (self.encoding, keeps_requests);
            shell.run_script(&script.source);
            let status = shell.finish();
            if let Some(failure) = shell.status.first_failure.take() {
                return Err(script.locate(failure));
            }
            if status != 0 {
                return Err(
                    script.failure(mistake(format!("The script ended with status {status}.")))
                );
            }
            outcomes.extend(shell.requests.drain(..).map(|request| request.outcome));
        }
        Ok(outcomes)
    }
}
