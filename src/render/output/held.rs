//! Output that waits for the disk.
//!
//! A script's commits share a sync, and none may be reported before it is on disk. So while any
//! commit waits, all that is written waits behind it, in order.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::engine::saved::{Store, locked};

const SYNC_INTERVAL: Duration = Duration::from_millis(100);
const MAX_HELD_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
}

pub struct HeldOutput {
    store: Arc<Store>,
    waiting: Mutex<Waiting>,
    /// Whoever writes to the streams has this, from before it takes what waits.
    turn: Mutex<()>,
}

#[derive(Default)]
struct Waiting {
    texts: Vec<(Stream, Vec<u8>)>,
    bytes: usize,
    /// Why nothing more is shown.
    failure: Option<(io::ErrorKind, String)>,
}

impl Stream {
    pub fn write(self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Output => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            // If standard error fails, there is nowhere left to say so.
            Self::Errors => io::stderr().write_all(bytes).or(Ok(())),
        }
    }
}

impl HeldOutput {
    /// A thread syncs the store for as long as this lives, so a long request delays no earlier one.
    pub fn start(store: Arc<Store>) -> io::Result<Arc<Self>> {
        let held = Arc::new(Self { store, waiting: Mutex::default(), turn: Mutex::default() });
        let watched = Arc::downgrade(&held);
        std::thread::Builder::new().spawn(move || {
            while watched.upgrade().is_some_and(|held| held.release().is_ok()) {
                std::thread::sleep(SYNC_INTERVAL);
            }
        })?;
        held.store.defer_syncs();
        Ok(held)
    }

    pub fn write(&self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let mut waiting = locked(&self.waiting);
        match waiting.texts.last_mut() {
            Some((last, text)) if *last == stream => text.extend_from_slice(bytes),
            _ => waiting.texts.push((stream, bytes.to_vec())),
        }
        waiting.bytes += bytes.len();
        let must_end = waiting.bytes > MAX_HELD_BYTES || waiting.failure.is_some();
        drop(waiting);
        if must_end || self.store.is_synced() { self.release() } else { Ok(()) }
    }

    /// Syncs, and shows what waited. If the sync fails it is dropped, since it tells of commits
    /// that are lost.
    pub fn release(&self) -> io::Result<()> {
        let _turn = locked(&self.turn);
        let mut waiting = locked(&self.waiting);
        let texts = std::mem::take(&mut waiting.texts);
        waiting.bytes = 0;
        if let Some((kind, cause)) = waiting.failure.clone() {
            return Err(io::Error::new(kind, cause));
        }
        drop(waiting);
        let synced = self.store.sync().map_err(|error| io::Error::other(error.message()));
        let shown =
            synced.and_then(|()| texts.iter().try_for_each(|(stream, text)| stream.write(text)));
        shown.inspect_err(|cause| {
            locked(&self.waiting).failure = Some((cause.kind(), cause.to_string()));
        })
    }
}
