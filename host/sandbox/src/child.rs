//! Child processes for work on strangers' bytes. The parent starts one bare, and it confines itself before it reads.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setpriority_process, setrlimit};

/// A child yields to scheduling, and so may wait for a processor several times as long as it uses one.
const PATIENCE: u32 = 6;

#[derive(Clone, Copy, Debug)]
pub struct Caps {
    /// Of processor time, over all threads.
    pub seconds: u64,
    pub memory_bytes: u64,
}

/// Why a child did not end by itself.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Overrun {
    #[error("took more than its limit of {0} s of processor time")]
    Processor(u64),
    #[error("did not end within {} s", .0.as_secs())]
    Time(Duration),
    #[error("needed more than its limit of {} MiB of memory", .0 >> 20)]
    Memory(u64),
    #[error("wrote more than its limit of {} MiB", .0 >> 20)]
    Output(u64),
    #[error("ended with {0}")]
    Crash(ExitStatus),
}

/// The running binary, even after an upgrade has replaced its file.
pub fn this_program() -> PathBuf {
    let running = Path::new("/proc/self/exe");
    if running.exists() { running.into() } else { std::env::current_exe().unwrap_or_default() }
}

/// Keeps a child, and the threads that it starts from now on, off one of our processors. However low its priority, the
/// kernel would let it finish its turn there while scheduling waits.
#[cfg(target_os = "linux")]
pub fn spare_a_processor(child: u32) {
    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};

    let child = nix::unistd::Pid::from_raw(child as i32);
    let Ok(mut processors) = sched_getaffinity(child) else { return };
    let first = (0..CpuSet::count()).find(|&number| processors.is_set(number) == Ok(true));
    // The kernel refuses to take away the only one.
    _ = processors.unset(first.unwrap_or(0)).and_then(|()| sched_setaffinity(child, &processors));
}

#[cfg(not(target_os = "linux"))]
pub fn spare_a_processor(_: u32) {}

impl Caps {
    /// `program SUBCOMMAND SECONDS BYTES`, with an empty environment.
    pub fn command(self, program: &Path, subcommand: &str) -> Command {
        let mut command = Command::new(program);
        command.arg0("heddle").arg(subcommand).args([self.seconds, self.memory_bytes].map(|cap| cap.to_string()));
        command.env_clear().current_dir("/");
        command
    }

    /// When the parent stops waiting.
    pub fn deadline(self) -> Duration {
        Duration::from_secs(self.seconds.clamp(10, u32::MAX.into())) * PATIENCE
    }

    /// Binds this process for good. Call it before it opens a file, or starts a thread: each inherits the priority.
    pub fn confine(self, niceness: i32) -> io::Result<()> {
        // Both fail only where the process is more modest already, or the system has no such thing.
        _ = setpriority_process(None, niceness);
        _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        // The soft limit's signal names the cause. The hard limit's could be anyone's.
        lower(Resource::Cpu, self.seconds, self.seconds.saturating_add(2))?;
        // Unlike the address space, this leaves out the gigabytes that Wasm memories only reserve.
        lower(Resource::Data, self.memory_bytes, self.memory_bytes)?;
        lower(Resource::Core, 0, 0)?;
        close_inherited();
        // Only the standard three stay open, and no further file or socket can be.
        lower(Resource::Nofile, 0, 0)
    }

    /// Rust aborts when it is refused memory.
    pub fn overrun(self, status: ExitStatus) -> Option<Overrun> {
        Some(match Signal::from_named_raw(status.signal()?) {
            Some(Signal::XCPU) => Overrun::Processor(self.seconds),
            Some(Signal::ABORT) => Overrun::Memory(self.memory_bytes),
            _ => Overrun::Crash(status),
        })
    }
}

/// Whatever started the host may have left it descriptors that pass to every child.
fn close_inherited() {
    let listed = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let numbers: Vec<i32> = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // The listing's own has gone by now.
    for number in numbers.into_iter().filter(|&it| it > 2 && Path::new(&format!("/dev/fd/{it}")).exists()) {
        // SAFETY: this process has opened nothing itself, so nothing in it owns the descriptor.
        unsafe { rustix::io::close(number) };
    }
}

fn lower(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let most = getrlimit(resource).maximum.unwrap_or(u64::MAX);
    Ok(setrlimit(resource, Rlimit { current: Some(soft.min(most)), maximum: Some(hard.min(most)) })?)
}
