//! Replaces a file whole or not at all. The new content is written beside it, and then renamed, so
//! a failure or a kill leaves the old file as it was.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A file that is being written to take another's place. Dropping it leaves no trace.
pub struct Replacement {
    aside: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// The file at `path` may be missing. A link is written through, not replaced.
    pub fn begin(path: &Path) -> io::Result<Self> {
        if names_descriptor(path) {
            return Err(io::Error::other("it is an open stream, which cannot be replaced"));
        }
        let target = real_path(path)?;
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        check_writable(&target)?;
        // Unlike a temporary file's, its permissions are those of any new file, or of the old one.
        let create = |aside: &Path| {
            let file = File::options().read(true).write(true).create_new(true).open(aside)?;
            if let Some(existing) = &existing {
                file.set_permissions(existing.permissions())?;
            }
            Ok(file)
        };
        let aside = tempfile::Builder::new().prefix(".ampsim-").make_in(folder_of(&target), create);
        // The name of the temporary file, which the error has, would only confuse.
        Ok(Self { aside: aside.map_err(|error| error.kind())?, target })
    }

    pub fn file(&self) -> &File {
        self.aside.as_file()
    }

    /// Puts the file in its place. Once this returns, the change survives a loss of power.
    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.aside.persist(&self.target)?;
        // Windows cannot open a folder, nor can anyone who may write it but not list it.
        match File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all()) {
            Err(error) if is_sync_unavailable(&error) => Ok(()),
            synced => synced,
        }
    }
}

/// Replaces the file with what `write` writes.
pub fn replace_file(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let replacement = Replacement::begin(path)?;
    write(replacement.file())?;
    replacement.commit()
}

/// A rename asks only the folder's permission, so the file's is checked here. Read-only holds for
/// an administrator too.
pub fn check_writable(path: &Path) -> io::Result<()> {
    let Some(existing) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        return Ok(());
    };
    if existing.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    File::options().append(true).open(path).map(drop)
}

/// Whether it is a name such as `/dev/stdout`. That may lead to a regular file, but one that the
/// shell has open and may be adding to.
pub fn names_descriptor(path: &Path) -> bool {
    const NAMES: [&str; 5] =
        ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    NAMES.iter().any(|name| path.starts_with(name))
}

/// The one name by which a file is known, whether or not it exists yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let target = link_target(path)?;
    let in_real_folder = || Some(folder_of(&target).canonicalize().ok()?.join(target.file_name()?));
    Ok(target.canonicalize().ok().or_else(in_real_folder).unwrap_or(target))
}

fn is_sync_unavailable(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported)
}

/// Where the links lead, even if no file is there yet.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&target) else { return Ok(target) };
        target = folder_of(&target).join(next);
    }
    Err(io::Error::other("its links form a circle"))
}

fn folder_of(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}
