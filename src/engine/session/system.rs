//! A simulated system, and how a new one is configured.

use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use amp::Machine;

use super::Session;
use crate::engine::dictionary::calendar;
use crate::engine::dispatch::Runtime;
use crate::engine::locks::Locks;
use crate::engine::query_log::QueryLog;
use crate::engine::saved::{Access, Store};
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Catalog, TableKind};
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
    user: Option<String>,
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

    /// Whom [`System::session_with`] logs on as, if the system has such a user. Otherwise, and by
    /// default, it is the user `ampsim`.
    pub fn user(self, name: impl Into<String>) -> Self {
        Self { user: Some(name.into()), ..self }
    }

    fn settings_and_profile(&self) -> Result<(Settings, &'static Profile)> {
        let usual_profile = if self.strict { "teradata" } else { "default" };
        let profile = Profile::named(self.profile.as_deref().unwrap_or(usual_profile))?;
        let mut settings = profile.settings()?;
        settings.strict = self.strict;
        for (name, value) in &self.settings {
            settings.set(name, value)?;
        }
        Ok((settings, profile))
    }
}

/// A machine of AMPs, with its catalog, its tables and its query log.
///
/// This is a cheap handle: its clones are the same system, and any thread may log on to it.
/// Sessions take turns, a request at a time.
#[derive(Clone)]
pub struct System(Arc<Shared>);

struct Shared {
    /// What each session starts with.
    settings: Settings,
    seed: u64,
    state: Mutex<SystemState>,
}

/// What a request has to itself while it runs.
pub(crate) struct SystemState {
    pub runtime: Runtime,
    /// As last committed.
    pub catalog: Catalog,
    pub sessions: u32,
    pub requests: u64,
    /// The file that commits go to.
    pub store: Option<Arc<Store>>,
    /// With no such file: something was committed since the system was made, opened or saved.
    pub has_unsaved_changes: bool,
    /// How long the hash map's history was at the last commit.
    pub(super) committed_history: usize,
}

impl SystemState {
    pub fn new(machine: Machine, catalog: Catalog) -> Self {
        Self {
            committed_history: machine.bucket_map().history().len(),
            runtime: Runtime {
                machine,
                locks: Locks::default(),
                log: QueryLog::default(),
                plans_run: 0,
            },
            catalog,
            sessions: 0,
            requests: 0,
            store: None,
            has_unsaved_changes: false,
        }
    }

    /// An independent copy with an empty query log. See [`Machine::fork`].
    pub fn fork(&self) -> Self {
        let mut fork = Self::new(self.runtime.machine.fork(), self.catalog.clone());
        fork.runtime.plans_run = self.runtime.plans_run;
        Self { sessions: self.sessions, requests: self.requests, ..fork }
    }
}

fn built_in_catalog(block_bytes: u32) -> Catalog {
    let mut catalog = Catalog::default();
    calendar::define(&mut catalog, block_bytes);
    catalog
}

impl System {
    /// A system with no tables. Fails if the configuration names something unknown or out of range.
    pub fn new(config: Config) -> Result<Self, Error> {
        let (settings, profile) = config.settings_and_profile()?;
        let threads = config
            .threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        let machine = Machine::new(config.amps.unwrap_or(profile.amps), threads)?;
        let catalog = built_in_catalog(settings.block_bytes);
        Ok(Self::with(settings, config.seed, SystemState::new(machine, catalog)))
    }

    /// The system that is saved in a file, or a new one if there is no such file. Each commit goes
    /// to the file, which no other process can open until the system and its sessions are dropped.
    /// Fails if the configuration names another number of AMPs than the file has.
    pub fn open(path: impl AsRef<Path>, config: Config) -> Result<Self, Error> {
        Self::open_for(path.as_ref(), Access::ReadWrite, config)
    }

    /// As [`open`](Self::open), but changes to anything that the file keeps are refused, and other
    /// readers may open it too.
    pub fn open_read_only(path: impl AsRef<Path>, config: Config) -> Result<Self, Error> {
        Self::open_for(path.as_ref(), Access::ReadOnly, config)
    }

    fn open_for(path: &Path, access: Access, config: Config) -> Result<Self> {
        let amps = config.amps;
        let system = Store::open(path, access, Self::new(config)?)?;
        system.check_amps(amps, &path.display())?;
        Ok(system)
    }

    pub(crate) fn check_amps(
        &self,
        wanted: Option<usize>,
        name: &dyn std::fmt::Display,
    ) -> Result<()> {
        let Some(wanted) = wanted.filter(|wanted| *wanted != self.amps()) else { return Ok(()) };
        let message = format!("{name} is a system of {} AMPs, not {wanted}.", self.amps());
        Err(Error::new(Code::BadSetting, message)
            .with_hint("Leave the number out, and change it with .RECONFIG."))
    }

    fn with(settings: Settings, seed: u64, state: SystemState) -> Self {
        Self(Arc::new(Shared { settings, seed, state: Mutex::new(state) }))
    }

    /// What a new system with these settings has on that machine.
    pub(crate) fn blank_state(&self, machine: Machine) -> SystemState {
        SystemState::new(machine, built_in_catalog(self.0.settings.block_bytes))
    }

    /// Another system, with the settings and the seed of this one.
    pub(crate) fn like(&self, state: SystemState) -> Self {
        Self::with(self.0.settings.clone(), self.0.seed, state)
    }

    /// The number of AMPs.
    pub fn amps(&self) -> usize {
        self.lock().runtime.machine.amps()
    }

    /// Logs on, with the configuration's settings. Dropping the session logs it off.
    pub fn session(&self) -> Session {
        Session::new(self.clone())
    }

    /// Logs on with the user, profile, strictness and settings of another configuration. Its seed
    /// and threads are passed over, and it must not name another number of AMPs.
    pub fn session_with(&self, config: &Config) -> Result<Session, Error> {
        self.check_amps(config.amps, &"This")?;
        let (settings, _) = config.settings_and_profile()?;
        let mut session = self.session();
        (session.initial_settings, session.settings) = (settings.clone(), settings);
        match &config.user {
            Some(user) => session.become_user(user),
            None => session.settings = session.logon_settings(),
        }
        // What the program asks for wins over the user's defaults.
        for (name, value) in &config.settings {
            session.settings.set(name, value)?;
        }
        Ok(session)
    }

    pub(crate) fn threads(&self) -> usize {
        self.lock().runtime.machine.threads()
    }

    /// The names of the sessions that this one waits for.
    pub(crate) fn awaited_by(&self, session: u32) -> Vec<Arc<str>> {
        let locks = &self.lock().runtime.locks;
        locks.awaited(session).into_iter().map(|other| locks.name_of(other)).collect()
    }

    /// Those whose wait is over, in the order in which they are to go on.
    pub(crate) fn woken_sessions(&self) -> Vec<u32> {
        self.lock().runtime.locks.woken().collect()
    }

    pub(crate) fn store(&self) -> Option<Arc<Store>> {
        self.lock().store.clone()
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(super) fn seed(&self) -> u64 {
        self.0.seed
    }

    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Waits for the request that is running, if any. A request that panics is rolled back before
    /// it lets go, so the state is sound whatever became of the last holder.
    pub(crate) fn lock(&self) -> MutexGuard<'_, SystemState> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As [`System::lock`], with the session's transaction and temporary rows on the machine.
    pub(super) fn take_turn(&self, session: u32) -> MutexGuard<'_, SystemState> {
        let mut state = self.lock();
        let SystemState { runtime, catalog, .. } = &mut *state;
        runtime.machine.switch_to(session, || {
            let is_temporary = |kind| matches!(kind, TableKind::GlobalTemporary(_));
            catalog
                .tables()
                .filter(|table| is_temporary(table.kind))
                .map(|table| table.id())
                .collect()
        });
        state
    }
}

/// A request's hold on the system, which it gives up while it waits for a lock.
pub(super) struct Turn<'a> {
    system: &'a System,
    session: u32,
    /// Absent only within [`Turn::release_during`].
    state: Option<MutexGuard<'a, SystemState>>,
}

impl<'a> Turn<'a> {
    pub fn take(system: &'a System, session: u32) -> Self {
        Self { system, session, state: Some(system.take_turn(session)) }
    }

    pub fn release_during(&mut self, pause: impl FnOnce()) {
        self.state = None;
        pause();
        self.state = Some(self.system.take_turn(self.session));
    }
}

impl Deref for Turn<'_> {
    type Target = SystemState;

    fn deref(&self) -> &SystemState {
        self.state.as_ref().expect("the turn is held")
    }
}

impl DerefMut for Turn<'_> {
    fn deref_mut(&mut self) -> &mut SystemState {
        self.state.as_mut().expect("the turn is held")
    }
}

impl std::fmt::Debug for System {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("System")
            .field("amps", &self.amps())
            .field("seed", &self.seed())
            .finish_non_exhaustive()
    }
}
