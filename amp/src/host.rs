//! The real memory that the process may have, so that a request is refused before the system would
//! kill it.

use std::cell::Cell;
use std::fmt::Display;

use crate::{Code, Error, Result, Value};

/// The process's size is read again after so many more bytes.
const CHECK_BYTES: u64 = 8 << 20;
/// The rest is for the allocator's slack, and for what is taken between two checks.
const USABLE_SHARE: f64 = 0.75;
/// What one expression may make for one batch. A batch of the longest VARCHARs is half of it.
const MAX_STRING_COLUMN_BYTES: u64 = 1 << 30;

/// A limit on the process's memory.
#[derive(Clone, Copy)]
struct Limit {
    bytes: u64,
    /// The part that rows can never have, such as the address space of code and stacks.
    reserved: u64,
    used: u64,
}

impl Limit {
    fn room(self) -> u64 {
        let usable = USABLE_SHARE * self.bytes.saturating_sub(self.reserved) as f64;
        (usable as u64).saturating_sub(self.used)
    }

    fn tightest() -> Option<Self> {
        system::limits()?.into_iter().min_by_key(|limit| limit.room())
    }
}

thread_local! {
    static UNCHECKED_BYTES: Cell<u64> = const { Cell::new(0) };
}

/// How many more bytes the process may take, if the system says.
pub fn room_bytes() -> Option<u64> {
    Limit::tightest().map(Limit::room)
}

/// Fails unless the process may take so many more bytes. `what` needs them, and starts the message.
/// It asks the system, which takes some microseconds.
pub fn check_room(bytes: u64, what: impl Display) -> Result<()> {
    let Some(limit) = Limit::tightest().filter(|limit| bytes > limit.room()) else { return Ok(()) };
    let message = format!(
        "{what} would not fit in the {} MB of real memory that this process may have: {} MB more \
         are needed, and {} MB can be spared.",
        limit.bytes >> 20,
        bytes.div_ceil(1 << 20),
        limit.room() >> 20
    );
    Err(Error::new(Code::OutOfMemory, message))
}

/// Notes that rows which now take `held` bytes have grown by `added`. Fails unless there is room
/// for two more copies of them, which a sort or a write may make before it next asks.
pub fn claim(added: u64, held: u64) -> Result<()> {
    let unchecked = UNCHECKED_BYTES.get().saturating_add(added);
    UNCHECKED_BYTES.set(if unchecked < CHECK_BYTES { unchecked } else { 0 });
    if unchecked >= CHECK_BYTES
        && let Some(limit) = Limit::tightest()
        && held.saturating_mul(2) >= limit.room()
    {
        let message = format!(
            "The request would not fit in the {} MB of real memory that this process may have, of \
             which {} MB are in \
             use. Look for a missing join condition, or a recursion that does not end.",
            limit.bytes >> 20,
            limit.used >> 20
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

#[cfg(target_os = "linux")]
mod system {
    use std::fs::read_to_string;
    use std::path::Path;
    use std::sync::LazyLock;

    use super::Limit;

    /// That of a worker thread.
    const STACK_BYTES: u64 = 8 << 20;
    /// The allocator takes addresses in large aligned blocks, so it cannot use the last of them.
    const ALLOCATOR_STEP_BYTES: u64 = 64 << 20;

    /// The machine's memory or the control group's share of it, `ulimit -v` and `ulimit -d`.
    static CEILINGS: LazyLock<[Option<u64>; 3]> = LazyLock::new(|| {
        let figure = |file, label| number_after(&read_to_string(file).ok()?, label);
        let installed = figure("/proc/meminfo", "MemTotal:").map(|kib| kib << 10);
        [
            installed.into_iter().chain(control_group_bytes()).min(),
            figure("/proc/self/limits", "Max address space"),
            figure("/proc/self/limits", "Max data size"),
        ]
    });

    pub fn limits() -> Option<Vec<Limit>> {
        let status = read_to_string("/proc/self/status").ok()?;
        let size = |label| number_after(&status, label).map(|kib| kib << 10);
        let resident = size("VmRSS:")?;
        let heap = size("RssAnon:").unwrap_or(resident);
        let stacks = STACK_BYTES * number_after(&status, "Threads:").unwrap_or(1);
        // Code, and the 64 MB that the C library sets aside for each thread, take addresses only.
        let unwritable = size("VmSize:")?.saturating_sub(size("VmData:")?);
        let uses =
            [(0, resident), (unwritable + stacks + ALLOCATOR_STEP_BYTES, heap), (stacks, heap)];
        let limit = |(bytes, (reserved, used)): (Option<u64>, _)| {
            Some(Limit { bytes: bytes?, reserved, used })
        };
        Some(CEILINGS.into_iter().zip(uses).filter_map(limit).collect())
    }

    /// The least limit of the process's control group and those above it, as in a container.
    fn control_group_bytes() -> Option<u64> {
        let groups = read_to_string("/proc/self/cgroup").ok()?;
        let group = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
        let files = Path::new(group).ancestors().map(|group| group.join("memory.max"));
        let files = files.chain(["memory/memory.limit_in_bytes".into()]);
        files
            .filter_map(|file| {
                number_after(&read_to_string(Path::new("/sys/fs/cgroup").join(file)).ok()?, "")
            })
            .min()
    }

    /// `None` also for `unlimited` and `max`.
    fn number_after(text: &str, label: &str) -> Option<u64> {
        text.lines()
            .find_map(|line| line.strip_prefix(label))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    use super::Limit;

    /// The machine's memory is the only one.
    pub fn limits() -> Option<Vec<Limit>> {
        let (mut system, id) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        system.refresh_memory();
        let memory = ProcessRefreshKind::nothing().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory);
        let bytes = Some(system.total_memory()).filter(|&bytes| bytes > 0)?;
        Some(vec![Limit { bytes, reserved: 0, used: system.process(id)?.memory() }])
    }
}
