//! The worker threads. They are started by the first piece of work that is large enough to share.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam::queue::SegQueue;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Below this many rows, handing work to other threads costs more than it saves.
const PARALLEL_ROWS: u64 = 8192;
/// Enough lanes to even out the threads' shares, and few enough to partition rows among in cache.
const MIN_LANES: usize = 32;
const STACK_BYTES: usize = 8 << 20;
/// A thread that has run out of work stays awake this long. The next phase usually starts sooner,
/// and waking a thread would delay it.
const LINGER: Duration = Duration::from_micros(500);

/// A clone shares the threads.
#[derive(Clone, Debug)]
pub struct Workers {
    threads: usize,
    /// One fewer than `threads`. `None` if they could not be started, in which case the caller does
    /// the work.
    pool: Arc<OnceLock<Option<ThreadPool>>>,
    /// How often work has been handed to the pool.
    rounds: Arc<AtomicUsize>,
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), pool: Arc::default(), rounds: Arc::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Into how many lanes to split work on about so many rows.
    pub fn lanes(&self, rows: u64) -> usize {
        if rows < PARALLEL_ROWS { 1 } else { MIN_LANES.max(self.threads.saturating_mul(4)) }
    }

    /// As [`Workers::map`], but on the calling thread alone if the work is on few rows.
    pub fn map_rows<T: Send, U: Send>(
        &self,
        rows: u64,
        items: Vec<T>,
        job: impl Fn(T) -> U + Sync,
    ) -> Vec<U> {
        if rows < PARALLEL_ROWS {
            items.into_iter().map(job).collect()
        } else {
            self.map(items, job)
        }
    }

    /// The results come in the order of the items. A panic in a job reaches the caller.
    pub fn map<T: Send, U: Send>(&self, items: Vec<T>, job: impl Fn(T) -> U + Sync) -> Vec<U> {
        let helpers = self.threads.min(items.len()).saturating_sub(1);
        let Some(pool) = (helpers > 0).then(|| self.pool()).flatten() else {
            return items.into_iter().map(job).collect();
        };
        let (waiting, done) = (SegQueue::new(), SegQueue::new());
        items.into_iter().enumerate().for_each(|item| waiting.push(item));
        let work = || {
            while let Some((position, item)) = waiting.pop() {
                done.push((position, job(item)));
            }
        };
        // The caller works too, so a short phase need not wait for a sleeping thread to start it.
        let busy_helpers = AtomicUsize::new(helpers);
        let help = || {
            work();
            let (rounds, this_round) =
                (Arc::clone(&self.rounds), self.rounds.load(Ordering::Relaxed));
            pool.spawn(move || linger_while(|| rounds.load(Ordering::Relaxed) == this_round));
            busy_helpers.fetch_sub(1, Ordering::Relaxed);
        };
        pool.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| help()));
            self.rounds.fetch_add(1, Ordering::Relaxed);
            work();
            linger_while(|| busy_helpers.load(Ordering::Relaxed) > 0);
        });
        let mut done: Vec<(usize, U)> = done.into_iter().collect();
        done.sort_unstable_by_key(|(position, _)| *position);
        done.into_iter().map(|(_, result)| result).collect()
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder =
                ThreadPoolBuilder::new().num_threads(self.threads - 1).stack_size(STACK_BYTES);
            builder.thread_name(|index| format!("ampsim-worker-{index}")).build().ok()
        };
        self.pool.get_or_init(start).as_ref()
    }
}

/// Any other thread that wants the core gets it meanwhile.
fn linger_while(is_idle: impl Fn() -> bool) {
    let start = Instant::now();
    while is_idle() && start.elapsed() < LINGER {
        std::thread::yield_now();
    }
}
