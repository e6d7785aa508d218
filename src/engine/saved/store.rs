//! The file that a system's commits go to, locked against other processes.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use amp::Machine;
use redb::Database;

use super::backend::Body;
use super::changes::{Changes, SavedBlocks};
use super::fault::failed;
use super::header::{VERSION, read_header, write_header};
use super::locked;
use super::read::{CACHE_BYTES, read_system};
use super::tables;
use crate::engine::session::{Session, System};
use crate::error::{Code, Error, Result};
use crate::replace::{Replacement, check_writable, real_path};
use crate::sql::catalog::Catalog;

/// A commit of more rows is worth a sync of its own. If the disk is full, it then fails alone.
const MAX_DEFERRED_ROWS: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadWrite,
    /// Changes to anything that the file keeps are refused.
    ReadOnly,
}

pub struct Store {
    /// With links followed.
    path: PathBuf,
    /// On a file beside it, since the file itself may be replaced. `None` if this is read-only.
    lock: Option<File>,
    /// Commits wait in `unsynced` until [`Store::sync`] is called.
    defers_syncs: AtomicBool,
    unsynced: Mutex<Unsynced>,
    blocks: Mutex<SavedBlocks>,
    /// Opened by the first write. Whoever writes holds this from before it takes the changes.
    database: Mutex<Option<Database>>,
}

#[derive(Default)]
struct Unsynced {
    changes: Changes,
    /// Earlier changes are on their way to the disk.
    is_syncing: bool,
    /// The hash map that the file has. `None` if it is missing or of an older format.
    amp_history: Option<Vec<usize>>,
    /// Commits that had succeeded could not be written, so no later one can be.
    failure: Option<Error>,
}

impl Store {
    /// The system in the file, or else `new`, with its commits going to that file. A file that
    /// cannot be written is opened read-only.
    pub fn open(path: &Path, access: Access, new: System) -> Result<System> {
        let is_writable = access == Access::ReadWrite && check_writable(path).is_ok();
        let store = match is_writable.then(|| Self::lock(path)).transpose() {
            Err(Refusal::Denied(_)) if path.exists() => None,
            store => store.map_err(Refusal::into_error)?,
        };
        let (system, store) = match store {
            None => (Self::read(path, &new)?, Self::new(resolved(path)?, None)),
            Some(store) if !store.path.exists() => (new, store),
            Some(store) => {
                let (system, version) = read_file(&store.path, &new)?;
                let state = system.lock();
                let machine = &state.runtime.machine;
                *store.blocks() =
                    SavedBlocks::after(&mut Changes::of_system(machine, &state.catalog)?);
                let history = machine.bucket_map().history().to_vec();
                drop(state);
                locked(&store.unsynced).amp_history = (version == VERSION).then_some(history);
                (system, store)
            }
        };
        system.lock().store = Some(Arc::new(store));
        Ok(system)
    }

    /// A copy of the system in the file, which then has no more to do with it. Any number of
    /// processes may read at once, but none while another has the file open to write.
    pub fn read(path: &Path, like: &System) -> Result<System> {
        let path = resolved(path)?;
        // Where no lock file is or can be made, no ampsim writes.
        let lock = lock_file(&path, path.exists()).or_else(|_| File::open(lock_path(&path))).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock_shared) {
            return Err(in_use(&path));
        }
        Ok(read_file(&path, like)?.0)
    }

    /// Writes the session's whole system to a file.
    pub fn save_copy(session: &Session, path: &Path, may_replace: bool) -> Result<()> {
        let store = Self::lock(path).map_err(Refusal::into_error)?;
        if store.path.exists() && !may_replace {
            let message = format!("{} holds another system.", path.display());
            return Err(Error::new(Code::File, message)
                .with_hint("Choose another name, or add REPLACE after it."));
        }
        session.with_committed_state(|state| {
            store.write_whole(&state.runtime.machine, &state.catalog, state.runtime.plans_run)?;
            state.has_unsaved_changes = false;
            Ok(())
        })
    }

    /// Brings the file level with the session's system, which is the one that it was opened with.
    pub fn save(&self, session: &Session) -> Result<()> {
        session.with_committed_state(|state| {
            let (machine, catalog) = (&state.runtime.machine, || state.catalog.clone());
            self.commit(Changes::default(), machine, catalog, state.runtime.plans_run)?;
            self.sync()
        })
    }

    pub fn blocks(&self) -> MutexGuard<'_, SavedBlocks> {
        locked(&self.blocks)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Lets consecutive commits share one sync. The caller must not report a commit until it has
    /// called [`Store::sync`].
    pub fn defer_syncs(&self) {
        self.defers_syncs.store(true, Ordering::Relaxed);
    }

    pub fn is_read_only(&self) -> bool {
        self.lock.is_none()
    }

    /// Whether every commit so far is on disk.
    pub fn is_synced(&self) -> bool {
        let unsynced = locked(&self.unsynced);
        unsynced.changes.is_empty() && !unsynced.is_syncing && unsynced.failure.is_none()
    }

    /// Whether the file lacks more than the commits that wait for a sync: it is missing, or of an
    /// older format, or the number of AMPs has changed.
    fn needs_rewriting(&self, machine: &Machine) -> bool {
        locked(&self.unsynced).amp_history.as_deref() != Some(machine.bucket_map().history())
    }

    /// Stores a transaction's changes, which lead to this machine and catalog.
    pub fn commit(
        &self,
        changes: Changes,
        machine: &Machine,
        catalog: impl FnOnce() -> Catalog,
        plans_run: u64,
    ) -> Result<()> {
        if self.is_read_only() {
            return Err(Error::new(
                Code::File,
                format!("{} is open read-only.", self.path.display()),
            )
            .with_hint("Volatile tables can still be made and changed."));
        }
        if self.needs_rewriting(machine) {
            return self.write_whole(machine, &catalog(), plans_run);
        }
        let mut changes = changes.leading_to(machine, plans_run);
        let blocks = SavedBlocks::after(&mut changes);
        if !self.defers_syncs.load(Ordering::Relaxed) || changes.rows > MAX_DEFERRED_ROWS {
            self.sync()?;
            self.write(&mut locked(&self.database), &changes)?;
        } else {
            let mut unsynced = locked(&self.unsynced);
            unsynced.failure.clone().map_or(Ok(()), Err)?;
            unsynced.changes.add_later(changes);
        }
        self.blocks().add_later(blocks);
        Ok(())
    }

    /// Once this returns, every commit so far is on disk. It may run beside a request.
    pub fn sync(&self) -> Result<()> {
        let mut database = locked(&self.database);
        let mut unsynced = locked(&self.unsynced);
        unsynced.failure.clone().map_or(Ok(()), Err)?;
        if unsynced.changes.is_empty() {
            return Ok(());
        }
        let changes = std::mem::take(&mut unsynced.changes);
        unsynced.is_syncing = true;
        drop(unsynced);
        let written = self.write(&mut database, &changes);
        let mut unsynced = locked(&self.unsynced);
        (unsynced.is_syncing, unsynced.failure) = (false, written.clone().err());
        written
    }

    /// Syncs, and marks the file as closed in good order, which makes it quicker to open.
    pub fn close(&self) -> Result<()> {
        self.sync()?;
        drop(locked(&self.database).take());
        Ok(())
    }

    fn new(path: PathBuf, lock: Option<File>) -> Self {
        let (defers_syncs, unsynced, blocks, database) = Default::default();
        Self { path, lock, defers_syncs, unsynced, blocks, database }
    }

    /// Takes the file for this process alone. It need not exist, but must be a saved system if it
    /// does.
    fn lock(path: &Path) -> Result<Self, Refusal> {
        let path = resolved(path)?;
        match File::open(&path) {
            Ok(mut file) => drop(read_header(&mut file).map_err(|fault| fault.of_file(&path))?),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(failed("open", &path, error).into()),
        }
        let lock = lock_file(&path, true).map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                Refusal::Denied(failed("lock", &path, error))
            }
            _ => failed("lock", &path, error).into(),
        })?;
        match lock.try_lock() {
            Ok(()) => Ok(Self::new(path, Some(lock))),
            Err(TryLockError::WouldBlock) => Err(in_use(&path).into()),
            Err(TryLockError::Error(error)) => Err(failed("lock", &path, error).into()),
        }
    }

    fn write(&self, database: &mut Option<Database>, changes: &Changes) -> Result<()> {
        let mut write = || {
            // After a failed write redb must be opened again, so it is put back only on success.
            let open = match database.take() {
                Some(open) => open,
                None => open_body(File::options().read(true).write(true).open(&self.path)?)?,
            };
            tables::write(&open, changes)?;
            *database = Some(open);
            Ok(())
        };
        write().map_err(|error| self.cannot_save(error))
    }

    /// Whatever happens, the file holds either all that it did or all of this system.
    fn write_whole(&self, machine: &Machine, catalog: &Catalog, plans_run: u64) -> Result<()> {
        self.close()?;
        let mut all = Changes::of_system(machine, catalog)?.leading_to(machine, plans_run);
        let write = || {
            let replacement = Replacement::begin(&self.path)?;
            write_header(replacement.file())?;
            let database = open_body(replacement.file().try_clone()?)?;
            tables::write(&database, &all)?;
            database.close()?;
            Ok(replacement.commit()?)
        };
        write().map_err(|error| self.cannot_save(error))?;
        *self.blocks() = SavedBlocks::after(&mut all);
        locked(&self.unsynced).amp_history = Some(all.amp_history);
        Ok(())
    }

    fn cannot_save(&self, error: redb::Error) -> Error {
        match error {
            redb::Error::Io(cause) => failed("save", &self.path, cause),
            other => failed("save", &self.path, other),
        }
    }
}

impl Drop for Store {
    /// A child process shares the lock from its fork on, so closing the file would not release it.
    fn drop(&mut self) {
        drop(locked(&self.database).take());
        self.lock.iter().for_each(|lock| _ = lock.unlock());
    }
}

/// Why a file could not be locked for writing.
enum Refusal {
    /// This user may not write there.
    Denied(Error),
    Other(Error),
}

impl Refusal {
    fn into_error(self) -> Error {
        let (Self::Denied(error) | Self::Other(error)) = self;
        error
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

fn open_body(file: File) -> Result<Database, redb::Error> {
    Ok(redb::Builder::new().set_cache_size(CACHE_BYTES).create_with_backend(Body::of(file))?)
}

fn read_file(path: &Path, like: &System) -> Result<(System, u32)> {
    let file = File::open(path).map_err(|error| failed("open", path, error))?;
    read_system(file, like).map_err(|fault| fault.of_file(path))
}

/// The [`real_path`] of a saved system.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    real_path(path).map_err(|error| failed("open", path, error))
}

fn lock_path(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}

fn lock_file(path: &Path, create: bool) -> io::Result<File> {
    File::options().create(create).read(true).append(true).open(lock_path(path))
}

fn in_use(path: &Path) -> Error {
    Error::new(Code::File, format!("{} is in use by another ampsim.", path.display()))
}
