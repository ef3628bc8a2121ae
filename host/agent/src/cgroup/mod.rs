//! Control groups, in both versions.

mod apply;
mod limits;
mod mounts;
mod parent;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use limits::{Cap, Limits};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
pub use parent::Parent;
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::processes;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Version {
    V1,
    V2,
}

/// The folder for each controller. In v2 they are all the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cgroup {
    pub version: Version,
    cpu: PathBuf,
    memory: PathBuf,
    pids: PathBuf,
}

impl Cgroup {
    fn map(&self, change: impl Fn(&Path) -> PathBuf) -> Self {
        Self { version: self.version, cpu: change(&self.cpu), memory: change(&self.memory), pids: change(&self.pids) }
    }

    pub fn child(&self, name: &str) -> Self {
        self.map(|folder| folder.join(name))
    }

    pub fn parent(&self) -> Self {
        self.map(|folder| folder.parent().unwrap_or(folder).into())
    }

    fn folders(&self) -> Vec<&Path> {
        let mut folders = vec![&*self.cpu, &*self.memory, &*self.pids];
        folders.sort();
        folders.dedup();
        folders
    }

    pub fn exists(&self) -> bool {
        self.folders().into_iter().all(Path::is_dir)
    }

    fn make_folders(&self) -> io::Result<()> {
        self.folders().into_iter().filter(|folder| !folder.is_dir()).try_for_each(|new| fs::create_dir(new).at(new))
    }

    /// For starting a process inside it, which only v2 can.
    pub fn descriptor(&self) -> Option<File> {
        (self.version == Version::V2).then(|| File::open(&self.cpu).ok())?
    }

    /// Moves the calling process in. In v1 it must have one thread: moving just that one needs no lock over all the
    /// machine's processes, for which the kernel waits many milliseconds.
    pub fn enter(&self) -> io::Result<()> {
        let file = if self.version == Version::V1 { "tasks" } else { "cgroup.procs" };
        self.folders().into_iter().try_for_each(|folder| write(&folder.join(file), "0"))
    }

    /// With those in cgroups that the task has made beneath it.
    pub fn processes(&self) -> Vec<Pid> {
        subtree(&self.pids).iter().flat_map(|folder| members(folder)).collect()
    }

    pub fn kill(&self) {
        // Either way, no process gets away by forking.
        if write(&self.pids.join("cgroup.kill"), "1").is_err() {
            let _ = write(&self.pids.join("pids.max"), "0");
            processes::signal(&self.processes(), Signal::SIGKILL);
        }
    }

    pub fn had_oom_kill(&self) -> bool {
        let file = if self.version == Version::V1 { "memory.oom_control" } else { "memory.events" };
        read(&self.memory.join(file)).is_ok_and(|counts| sum(&counts, &["oom_kill"]) > 0)
    }

    /// Leaves one that has cgroups or processes in it.
    pub fn remove_if_empty(&self) {
        self.folders().into_iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }

    /// With the cgroups beneath it.
    pub fn remove(&self) {
        self.folders().into_iter().flat_map(subtree).for_each(|folder| drop(fs::remove_dir(folder)));
    }

    /// The lowest limit from here up, in bytes.
    pub fn memory_ceiling(&self) -> Option<u64> {
        self.memory.ancestors().filter_map(|folder| number(&folder.join(self.hard_limit_file())).ok()).min()
    }

    /// The lowest cap from here up, in CPUs.
    pub fn cpu_ceiling(&self) -> Option<f32> {
        let cap = |folder: &Path| {
            let text = |file| read(&folder.join(file)).ok();
            let (quota, period) = match self.version {
                Version::V1 => (text("cpu.cfs_quota_us")?, text("cpu.cfs_period_us")?),
                Version::V2 => text("cpu.max")?.split_once(' ').map(|(quota, period)| (quota.into(), period.into()))?,
            };
            Some(quota.parse::<u64>().ok()? as f32 / period.parse::<f32>().ok()?)
        };
        self.cpu.ancestors().filter_map(cap).reduce(f32::min)
    }

    fn hard_limit_file(&self) -> &'static str {
        if self.version == Version::V1 { "memory.limit_in_bytes" } else { "memory.max" }
    }
}

/// Children come before their parents.
fn subtree(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let children = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    children.flat_map(|child| subtree(&child.path())).chain([folder.into()]).collect()
}

fn members(folder: &Path) -> Vec<Pid> {
    let list = read(&folder.join("cgroup.procs")).unwrap_or_default();
    // A process in another namespace is listed as 0, which to `kill` means our own group.
    list.lines().filter_map(|line| line.parse().ok()).filter(|&id| id > 0).map(Pid::from_raw).collect()
}

fn read(path: &Path) -> io::Result<String> {
    Ok(fs::read_to_string(path).at(path)?.trim().into())
}

fn number(path: &Path) -> io::Result<u64> {
    read(path)?.parse().map_err(io::Error::other).at(path)
}

fn write(path: &Path, value: &str) -> io::Result<()> {
    let file = File::options().write(true).truncate(true).open(path);
    file.and_then(|mut file| file.write_all(value.as_bytes())).at(path)
}

/// Adds up the named counts in lines of `NAME COUNT`.
fn sum(counts: &str, names: &[&str]) -> u64 {
    let wanted = counts.lines().filter_map(|line| line.split_once(' ')).filter(|(name, _)| names.contains(name));
    wanted.filter_map(|(_, count)| count.parse::<u64>().ok()).sum()
}
