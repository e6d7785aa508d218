//! A spinner for work that takes long. One thread watches all work, so that quick work costs only a
//! lock.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::text::abridged;
use crate::engine::saved::locked;

const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);
const MESSAGE_CHARACTERS: usize = 60;

pub struct Progress(Arc<Mutex<Option<Work>>>);

struct Work {
    what: String,
    started: Instant,
    spinner: Option<ProgressBar>,
}

impl Progress {
    pub fn watch() -> Self {
        let progress = Self(Arc::default());
        let watched = Arc::downgrade(&progress.0);
        // Without the thread, the work goes on with no spinner.
        let _ = std::thread::Builder::new().spawn(move || {
            while let Some(progress) = watched.upgrade().map(Self) {
                progress.work().iter_mut().for_each(Work::draw);
                std::thread::sleep(TICK);
            }
        });
        progress
    }

    /// Work that follows other work with no stop between keeps its clock.
    pub fn start(&self, what: &str) {
        let mut work = self.work();
        let fresh = || Work { what: String::new(), started: Instant::now(), spinner: None };
        work.get_or_insert_with(fresh).what = abridged(what, MESSAGE_CHARACTERS);
    }

    pub fn stop(&self) {
        if let Some(spinner) = self.work().take().and_then(|work| work.spinner) {
            spinner.finish_and_clear();
        }
    }

    fn work(&self) -> MutexGuard<'_, Option<Work>> {
        locked(&self.0)
    }
}

impl Work {
    fn draw(&mut self) {
        let elapsed = self.started.elapsed();
        if elapsed >= DELAY {
            let new = || ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner());
            let spinner = self.spinner.get_or_insert_with(new);
            spinner.set_message(format!("{:.1} s  {}", elapsed.as_secs_f64(), self.what));
            spinner.tick();
        }
    }
}
