//! The sizes past which input is refused, and the memory and the CPU that there are.

use std::io::{self, Read};
use std::sync::LazyLock;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// The most numbers in a vector.
pub const MAX_DIM: usize = 65_536;
/// Of any file but a corpus, whose lines may have any length.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// In a row of a delimited file.
pub const MAX_FIELDS: usize = 10_000;
/// In a file. Ids have 32 bits, and a row may bring two names and two examples.
pub const MAX_ROWS: usize = 2_000_000_000;
/// Of node and ancestor. A chain of n nodes has n²/2, so a small file can ask for a great many.
pub const MAX_PAIRS: usize = 200_000_000;
pub const MAX_CONFIG_BYTES: usize = 1 << 20;
pub const MAX_KEYS: usize = 1000;
/// The parts of a dotted key.
pub const MAX_KEY_DEPTH: usize = 16;
/// Of the elements of RDF/XML.
pub const MAX_NESTING: usize = 1000;

/// A reader looks at the memory after this many bytes.
const WATCHED_BYTES: usize = 16 << 20;

/// The bytes that this process may use: those of the machine, of its container or job, or under `ulimit`.
pub fn memory() -> u64 {
    static MEMORY: LazyLock<u64> = LazyLock::new(|| {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything())).ok();
        // A container limits the root group, and Slurm and systemd the group of the process.
        let groups = [
            system.as_ref().and_then(System::cgroup_limits),
            of_this_process(sysinfo::Process::cgroup_limits).flatten(),
        ];
        let groups = groups.into_iter().flatten().map(|limits| limits.total_memory);
        #[cfg(unix)]
        // Code, stacks and the allocator's reserves take address space too.
        let caps =
            [rlimit::Resource::AS, rlimit::Resource::DATA].map(|cap| cap.get_soft().map_or(0, |bytes| bytes / 2));
        #[cfg(not(unix))]
        let caps = [];
        caps.into_iter()
            .chain(groups)
            .chain(system.as_ref().map(System::total_memory))
            .filter(|&bytes| bytes > 0)
            .min()
            .unwrap_or(u64::MAX)
    });
    *MEMORY
}

/// The name of this machine's CPU.
pub fn processor() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing())).ok();
    let brand = system.and_then(|system| Some(system.cpus().first()?.brand().trim().to_owned()));
    brand.filter(|brand| !brand.is_empty()).unwrap_or_else(|| std::env::consts::ARCH.into())
}

pub fn bytes(count: u64) -> String {
    match count as f64 {
        count if count < 1e9 => format!("{:.0} MB", (count / 1e6).ceil()),
        count => format!("{:.1} GB", count / 1e9),
    }
}

/// Fails when what has been read fills half the memory: sorting it takes as much again. How much a
/// file will take cannot be told beforehand, since that depends on how often its names recur.
pub(crate) struct Watched<R> {
    inner: R,
    unwatched: usize,
}

impl<R> Watched<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, unwatched: 0 }
    }
}

fn of_this_process<T>(read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let mut system = System::new().ok()?;
    let process = sysinfo::get_current_pid().ok()?;
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, only_memory);
    system.process(process).map(read)
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unwatched >= WATCHED_BYTES {
            self.unwatched = 0;
            if of_this_process(sysinfo::Process::memory).is_some_and(|used| used > memory() / 2) {
                let all = bytes(memory());
                return Err(io::Error::other(format!(
                    "it is too large for {all} of memory; use a part of it, or a larger machine"
                )));
            }
        }
        self.inner.read(buffer).inspect(|length| self.unwatched += length)
    }
}
