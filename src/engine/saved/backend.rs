//! The part of the file after its header, as redb's storage.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use redb::{BackendError, StorageBackend};

use super::header::HEADER_BYTES;

use super::locked;

const PAGE_BYTES: u64 = 4096;

#[derive(Debug)]
pub struct Body(Mutex<File>);

impl Body {
    pub fn of(file: File) -> Self {
        Self(Mutex::new(file))
    }

    fn at(&self, offset: u64) -> io::Result<MutexGuard<'_, File>> {
        let mut file = locked(&self.0);
        file.seek(SeekFrom::Start(HEADER_BYTES.saturating_add(offset)))?;
        Ok(file)
    }
}

impl StorageBackend for Body {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(locked(&self.0).metadata()?.len().saturating_sub(HEADER_BYTES))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        Ok(self.at(offset)?.read_exact(out)?)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        Ok(locked(&self.0).set_len(HEADER_BYTES + len)?)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(locked(&self.0).sync_data()?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        Ok(self.at(offset)?.write_all(data)?)
    }
}

/// A body that is only read. redb writes whenever it opens a database, and more if it has to
/// recover from a crash; those writes stay in memory here.
#[derive(Debug)]
pub struct Unchanged {
    body: Body,
    writes: Mutex<Writes>,
}

#[derive(Debug)]
struct Writes {
    len: u64,
    /// How much of the body has not been cut off.
    body_len: u64,
    pages: BTreeMap<u64, Vec<u8>>,
}

impl Unchanged {
    pub fn of(file: File) -> io::Result<Self> {
        let len = file.metadata()?.len().saturating_sub(HEADER_BYTES);
        let writes = Writes { len, body_len: len, pages: BTreeMap::new() };
        Ok(Self { body: Body::of(file), writes: Mutex::new(writes) })
    }

    /// What lies past the body's end is zeros.
    fn read_body(&self, body_len: u64, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let present = body_len.saturating_sub(offset).min(out.len() as u64);
        let (present, absent) = out.split_at_mut(present as usize);
        absent.fill(0);
        self.body.read(offset, present)
    }
}

/// Where a page and so many bytes at an offset overlap: within the page, and within the bytes.
fn overlap(page: u64, offset: u64, bytes: usize) -> (Range<usize>, Range<usize>) {
    let page_start = page * PAGE_BYTES;
    let (start, end) =
        (page_start.max(offset), (page_start + PAGE_BYTES).min(offset + bytes as u64));
    let within = |origin: u64| (start - origin) as usize..(end - origin) as usize;
    (within(page_start), within(offset))
}

fn pages_of(offset: u64, bytes: usize) -> Range<u64> {
    offset / PAGE_BYTES..(offset + bytes as u64).div_ceil(PAGE_BYTES)
}

impl StorageBackend for Unchanged {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(locked(&self.writes).len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let writes = locked(&self.writes);
        if offset.saturating_add(out.len() as u64) > writes.len {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        self.read_body(writes.body_len, offset, out)?;
        for (&page, bytes) in writes.pages.range(pages_of(offset, out.len())) {
            let (in_page, in_out) = overlap(page, offset, out.len());
            out[in_out].copy_from_slice(&bytes[in_page]);
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut writes = locked(&self.writes);
        (writes.len, writes.body_len) = (len, writes.body_len.min(len));
        writes.pages.split_off(&len.div_ceil(PAGE_BYTES));
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let Writes { body_len, pages, .. } = &mut *locked(&self.writes);
        for page in pages_of(offset, data.len()) {
            let bytes = match pages.entry(page) {
                Entry::Occupied(written) => written.into_mut(),
                Entry::Vacant(unwritten) => {
                    let mut bytes = vec![0; PAGE_BYTES as usize];
                    self.read_body(*body_len, page * PAGE_BYTES, &mut bytes)?;
                    unwritten.insert(bytes)
                }
            };
            let (in_page, in_data) = overlap(page, offset, data.len());
            bytes[in_page].copy_from_slice(&data[in_data]);
        }
        Ok(())
    }
}
