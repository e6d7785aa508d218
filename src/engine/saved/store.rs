//! The file of a saved system, locked against other processes and replaced all at once.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use super::frame::{Fault, read_header};
use super::open::read_system;
use super::save::write_system;
use crate::engine::session::{Session, System};
use crate::error::{Code, Error, Result};

#[derive(Debug)]
pub struct Store {
    /// With links followed, so that a rename replaces the file and not a link to it.
    path: PathBuf,
    /// A file beside it, since each save replaces the file itself. The lock ends when this is
    /// closed.
    _lock: File,
}

impl Store {
    /// Takes the file for this process alone. It need not exist, but must be a saved system if it
    /// does.
    pub fn lock(path: &Path) -> Result<Self> {
        let path = fs::canonicalize(path)
            .or_else(|_| std::path::absolute(path))
            .map_err(|error| failed("open", path, error))?;
        match File::open(&path) {
            Ok(mut file) => {
                read_header(&mut file).map(drop).map_err(|fault| refusal(&path, fault))?
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(failed("open", &path, error)),
        }
        let lock =
            File::options().create(true).append(true).open(path.with_added_extension("lock"));
        let lock = lock.map_err(|error| failed("lock", &path, error))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::new(
                Code::File,
                format!("{} is in use by another ampsim.", path.display()),
            )),
            Err(TryLockError::Error(error)) => Err(failed("lock", &path, error)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads a file, which needs no lock, since a save never changes one in place. The settings,
    /// seed and threads are those of `like`.
    pub fn read(path: &Path, like: &System) -> Result<System> {
        let file = File::open(path).map_err(|error| failed("open", path, error))?;
        read_system(&mut BufReader::new(file), like).map_err(|fault| refusal(path, fault))
    }

    /// Whatever happens, the file holds either the system as it was last saved or as it is now.
    pub fn save(&self, session: &Session) -> Result<()> {
        if session.in_transaction() {
            return Err(Error::new(Code::File, "A system cannot be saved in a transaction.")
                .with_hint("End it first."));
        }
        if session.system.lock().runtime.machine.bucket_map().any_down() {
            return Err(Error::new(
                Code::AmpDown,
                "A system cannot be saved while an AMP is down.",
            )
            .with_hint("Bring it back with .AMP UP."));
        }
        let aside = self.path.with_added_extension("saving");
        self.replace(&aside, &session.system).map_err(|error| {
            // The failure to report is the write's.
            let _ = fs::remove_file(&aside);
            failed("save", &self.path, error)
        })
    }

    fn replace(&self, aside: &Path, system: &System) -> io::Result<()> {
        // A process that was killed while saving leaves one behind.
        let _ = fs::remove_file(aside);
        let mut out = BufWriter::new(File::create_new(aside)?);
        if let Ok(old) = fs::metadata(&self.path) {
            out.get_ref().set_permissions(old.permissions())?;
        }
        write_system(&mut out, system)?;
        out.into_inner()?.sync_all()?;
        fs::rename(aside, &self.path)?;
        match self.path.parent() {
            Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
            _ => Ok(()),
        }
    }
}

fn failed(verb: &str, path: &Path, error: io::Error) -> Error {
    Error::new(Code::File, format!("Cannot {verb} {}: {error}.", path.display()))
}

fn refusal(path: &Path, fault: Fault) -> Error {
    let reason = match fault {
        Fault::Foreign => "is not a saved ampsim system".to_owned(),
        Fault::Newer(version) => {
            format!("has format version {version}, which needs a newer ampsim")
        }
        Fault::Damaged(detail) => format!("is damaged: {detail}"),
        Fault::Unreadable(error) => return failed("read", path, error),
    };
    Error::new(Code::File, format!("{} {reason}. It has not been changed.", path.display()))
}
