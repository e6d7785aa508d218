//! The real memory that the process may have, so that a request is refused before the system would
//! kill it.
//!
//! The figures come from Linux's `/proc` and `/sys`. Elsewhere there are none, and nothing is
//! refused here.

use std::cell::Cell;
use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;

use crate::{Code, Error, Result, Value};

/// The process's size is read again after so many more bytes.
const CHECK_BYTES: u64 = 8 << 20;
/// The rest is for stacks, code and the allocator's slack.
const USABLE_SHARE: f64 = 0.75;
/// What one expression may make for one batch. A batch of the longest VARCHARs is half of it.
const MAX_STRING_COLUMN_BYTES: u64 = 1 << 30;

static CEILING_BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
    let figure = |file, label| number_after(&read_to_string(file).ok()?, label);
    let limits =
        ["Max address space", "Max data size"].map(|label| figure("/proc/self/limits", label));
    let installed = figure("/proc/meminfo", "MemTotal:").map(|kib| kib << 10);
    limits.into_iter().chain([installed, control_group_bytes()]).flatten().min()
});

thread_local! {
    static UNCHECKED_BYTES: Cell<u64> = const { Cell::new(0) };
}

/// Notes that rows which now take `held` bytes have grown by `added`. Fails unless there is room
/// for two more copies of them, which a sort or a write may make before it next asks.
pub fn claim(added: u64, held: u64) -> Result<()> {
    let unchecked = UNCHECKED_BYTES.get().saturating_add(added);
    UNCHECKED_BYTES.set(if unchecked < CHECK_BYTES { unchecked } else { 0 });
    if unchecked >= CHECK_BYTES
        && let Some(ceiling) = *CEILING_BYTES
        && let Some(resident) = resident_bytes()
        && resident as f64 + 2.0 * held as f64 > USABLE_SHARE * ceiling as f64
    {
        let message = format!(
            "The request would not fit in the {} MB of real memory that this process may have, of \
             which {} MB are in \
             use. Look for a missing join condition, or a recursion that does not end.",
            ceiling >> 20,
            resident >> 20
        );
        return Err(Error::new(Code::OutOfMemory, message));
    }
    Ok(())
}

/// The strings that an expression has made for one batch.
#[derive(Default)]
pub struct Strings {
    bytes: u64,
    claimed: u64,
}

impl Strings {
    #[inline]
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes as u64;
        if self.bytes - self.claimed < CHECK_BYTES / 8 { Ok(()) } else { self.claim() }
    }

    #[inline]
    pub fn keep(&mut self, value: Value) -> Result<Value> {
        self.add(value.as_text().map(str::len).or(value.as_bytes().map(<[u8]>::len)).unwrap_or(0))?;
        Ok(value)
    }

    fn claim(&mut self) -> Result<()> {
        if self.bytes > MAX_STRING_COLUMN_BYTES {
            let message = "An expression makes more than 1 GiB of strings for one batch of rows.";
            return Err(Error::new(Code::OutOfMemory, message));
        }
        claim(self.bytes - std::mem::replace(&mut self.claimed, self.bytes), self.bytes)
    }
}

fn resident_bytes() -> Option<u64> {
    number_after(&read_to_string("/proc/self/status").ok()?, "VmRSS:").map(|kib| kib << 10)
}

/// The least limit of the process's control group and those above it, as in a container.
fn control_group_bytes() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let cgroup = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let files = Path::new(cgroup).ancestors().map(|group| group.join("memory.max"));
    let files = files.chain(["memory/memory.limit_in_bytes".into()]);
    files
        .filter_map(|file| {
            number_after(&read_to_string(Path::new("/sys/fs/cgroup").join(file)).ok()?, "")
        })
        .min()
}

/// `None` also for `unlimited` and `max`.
fn number_after(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
