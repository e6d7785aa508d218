//! The measurements made so far, on disk: a file of JSON lines for each shard, appended to as work
//! ends.
//!
//! A line that a kill cut short is not JSON, and one from an older experiment has a key that no
//! trial has. Both are passed over.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::measurement::Measurement;
use crate::engine::saved::locked;
use crate::error::{Code, Error, Result};

const FOLDER: &str = "journal";
const EXTENSION: &str = "jsonl";

pub type Measurements = HashMap<u64, Measurement>;

pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
}

#[derive(Serialize, Deserialize)]
struct Record<M> {
    key: u64,
    measurement: M,
}

impl Journal {
    pub fn open(out: &Path, name: &str) -> Result<Self> {
        let path = out.join(FOLDER).join(name).with_extension(EXTENSION);
        let open = || {
            fs::create_dir_all(out.join(FOLDER))?;
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            // Ends a half-written line, which would otherwise take the next one with it.
            let mut last = [b'\n'];
            if file.seek(SeekFrom::End(-1)).is_ok() {
                file.read_exact(&mut last)?;
            }
            if last != [b'\n'] {
                file.write_all(b"\n")?;
            }
            Ok(Mutex::new(file))
        };
        Ok(Self { file: open().map_err(|cause| cannot("write", &path, cause))?, path })
    }

    pub fn append(&self, key: u64, measurement: &Measurement) -> Result<()> {
        let mut line = serde_json::to_vec(&Record { key, measurement }).map_err(Error::internal)?;
        line.push(b'\n');
        locked(&self.file).write_all(&line).map_err(|cause| cannot("write", &self.path, cause))
    }
}

/// What the journals of these output folders hold. A success wins over a failure, which may have
/// had a cause that has passed.
pub fn read<'a>(outs: impl IntoIterator<Item = &'a Path>) -> Result<Measurements> {
    let mut journals = Vec::new();
    for folder in outs.into_iter().map(|out| out.join(FOLDER)) {
        let list = || -> io::Result<Vec<_>> {
            fs::read_dir(&folder)?
                .map(|entry| {
                    entry.and_then(|entry| Ok((entry.metadata()?.modified().ok(), entry.path())))
                })
                .collect()
        };
        match list() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            listed => journals.extend(listed.map_err(|cause| cannot("read", &folder, cause))?),
        }
    }
    journals.sort();
    let mut measurements = Measurements::new();
    for (_, path) in journals
        .iter()
        .filter(|(_, path)| path.extension().is_some_and(|extension| extension == EXTENSION))
    {
        read_file(path, &mut measurements).map_err(|cause| cannot("read", path, cause))?;
    }
    Ok(measurements)
}

fn read_file(path: &Path, measurements: &mut Measurements) -> io::Result<()> {
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        if let Ok(Record { key, measurement }) = serde_json::from_slice(&line?)
            && measurements.get(&key).is_none_or(|known| known.fault.is_some())
        {
            measurements.insert(key, measurement);
        }
    }
    Ok(())
}

pub fn cannot(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::new(Code::File, format!("Cannot {verb} {}: {cause}.", path.display()))
}
