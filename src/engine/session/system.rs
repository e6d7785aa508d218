//! A simulated system, and how a new one is configured.

use amp::Machine;

use super::Session;
use crate::engine::dictionary::calendar;
use crate::engine::query_log::QueryLog;
use crate::error::{Error, Result};
use crate::sql::catalog::Catalog;
use crate::sql::settings::{Profile, Settings};

/// The shape of a new [`System`]. The default is 8 AMPs, a thread for each core, and seed 0.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Config {
    amps: Option<usize>,
    threads: Option<usize>,
    seed: u64,
    profile: Option<String>,
    strict: bool,
    settings: Vec<(String, String)>,
}

impl Config {
    /// The number of AMPs, from 1 to 4,096. It wins over the profile's.
    pub fn amps(self, amps: usize) -> Self {
        Self { amps: Some(amps), ..self }
    }

    /// The number of worker threads. It changes no answer and no count.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The seed of every random value.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// A named bundle of settings: `default`, `teradata`, `yugabyte` or `analyticdb`.
    pub fn profile(self, name: impl Into<String>) -> Self {
        Self { profile: Some(name.into()), ..self }
    }

    /// Answer and refuse as Teradata does, with the `teradata` profile unless another is named.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// A setting, as `SET name = value` would give it. It wins over the profile.
    pub fn set(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.push((name.into(), value.into()));
        self
    }
}

/// A machine of AMPs, with its catalog, its tables and its query log. It serves one session at a
/// time.
pub struct System {
    pub(crate) machine: Machine,
    pub(crate) catalog: Catalog,
    pub(crate) log: QueryLog,
    /// What each session starts with, and what RESET returns to.
    pub(crate) settings: Settings,
    pub(crate) seed: u64,
    pub(crate) sessions: u32,
    pub(crate) requests: u64,
    pub(crate) plans_run: u64,
    /// A request has changed something since the system was made, opened or saved.
    pub(crate) has_unsaved_changes: bool,
}

impl System {
    /// A system with no tables. Fails if the configuration names something unknown or out of range.
    pub fn new(config: Config) -> Result<Self, Error> {
        let usual_profile = if config.strict { "teradata" } else { "default" };
        let profile = Profile::named(config.profile.as_deref().unwrap_or(usual_profile))?;
        let mut settings = profile.settings()?;
        settings.strict = config.strict;
        for (name, value) in &config.settings {
            settings.set(name, value)?;
        }
        let threads = config
            .threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let machine = Machine::new(config.amps.unwrap_or(profile.amps), threads)?;
        let mut catalog = Catalog::default();
        calendar::define(&mut catalog, settings.block_bytes);
        let log = QueryLog::default();
        Ok(Self {
            machine,
            catalog,
            log,
            settings,
            seed: config.seed,
            sessions: 0,
            requests: 0,
            plans_run: 0,
            has_unsaved_changes: false,
        })
    }

    /// An independent copy with an empty query log. See [`Machine::fork`].
    pub(crate) fn fork(&self) -> Self {
        Self {
            machine: self.machine.fork(),
            catalog: self.catalog.clone(),
            log: QueryLog::default(),
            settings: self.settings.clone(),
            ..*self
        }
    }

    /// The number of AMPs.
    pub fn amps(&self) -> usize {
        self.machine.amps()
    }

    /// Logs on. [`Session::log_off`] gives the system back.
    pub fn session(self) -> Session {
        Session::new(self)
    }
}

impl std::fmt::Debug for System {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("System")
            .field("amps", &self.amps())
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
