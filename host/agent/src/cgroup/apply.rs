//! Writes limits to a cgroup: all of them, or none.

use std::io;
use std::path::PathBuf;

use super::limits::Memory;
use super::{Cap, Cgroup, Limits, Version, number, read, sum, write};

type Write = (PathBuf, String);

impl Cgroup {
    pub fn create(&self, limits: &Limits) -> io::Result<()> {
        self.make_folders()?;
        let mut writes = vec![(self.pids.join("pids.max"), limits.processes.to_string())];
        if limits.memory.is_some() {
            // Each version has only some of these, and swap may not be accounted at all.
            let extras = [("memory.swappiness", limits.swappiness), ("memory.swap.max", 0), ("memory.oom.group", 1)];
            let extras = extras.map(|(file, value)| (self.memory.join(file), value.to_string()));
            writes.extend(extras.into_iter().filter(|(path, _)| path.exists()));
        }
        write_all(writes)?;
        self.resize(limits)
    }

    pub fn resize(&self, limits: &Limits) -> io::Result<()> {
        let mut writes = vec![match self.version {
            Version::V1 => (self.cpu.join("cpu.shares"), limits.shares.to_string()),
            Version::V2 => (self.cpu.join("cpu.weight"), limits.weight.to_string()),
        }];
        writes.extend(self.cap_writes(limits.cap));
        // Last, since memory that the task has taken could not be taken back if a later write failed.
        if let Some(memory) = limits.memory {
            let shrinks = number(&self.memory.join(self.hard_limit_file())).map_or(true, |old| memory.hard < old);
            if shrinks {
                self.make_room(memory.hard)?;
            }
            writes.extend(self.memory_writes(memory, shrinks));
        }
        write_all(writes)
    }

    pub fn set_cap(&self, cap: Option<Cap>) -> io::Result<()> {
        write_all(self.cap_writes(cap))
    }

    fn cap_writes(&self, cap: Option<Cap>) -> Vec<Write> {
        const QUOTA: &str = "cpu.cfs_quota_us";
        let values = match (self.version, cap) {
            (Version::V1, None) => vec![(QUOTA, "-1".into())],
            // The old quota in the new period may be more than a parent allows.
            (Version::V1, Some(Cap { quota, period })) => {
                vec![(QUOTA, "-1".into()), ("cpu.cfs_period_us", period.to_string()), (QUOTA, quota.to_string())]
            }
            (Version::V2, None) => vec![("cpu.max", "max 100000".into())],
            (Version::V2, Some(Cap { quota, period })) => vec![("cpu.max", format!("{quota} {period}"))],
        };
        let writes = values.into_iter().map(|(file, value)| (self.cpu.join(file), value));
        // A kernel without caps has none to lift.
        writes.filter(|(path, _)| cap.is_some() || path.exists()).collect()
    }

    fn memory_writes(&self, Memory { hard, soft }: Memory, shrinks: bool) -> Vec<Write> {
        let soft_file = if self.version == Version::V1 { "memory.soft_limit_in_bytes" } else { "memory.low" };
        let mut writes = vec![(self.memory.join(soft_file), soft), (self.memory.join(self.hard_limit_file()), hard)];
        // In v1 the limit on memory and swap together may never be below the one on memory.
        let with_swap = self.memory.join("memory.memsw.limit_in_bytes");
        if with_swap.exists() {
            writes.insert(if shrinks { 2 } else { 1 }, (with_swap, hard));
        }
        writes.into_iter().map(|(path, bytes)| (path, bytes.to_string())).collect()
    }

    /// Fails unless the task would live under `limit`.
    fn make_room(&self, limit: u64) -> io::Result<()> {
        let (usage, cache): (_, &[_]) = match self.version {
            Version::V1 => ("memory.usage_in_bytes", &["total_active_file", "total_inactive_file"]),
            Version::V2 => ("memory.current", &["active_file", "inactive_file", "slab_reclaimable"]),
        };
        let check = |unwritten: &[&str]| {
            let (usage, counts) = (number(&self.memory.join(usage))?, read(&self.memory.join("memory.stat"))?);
            let in_use = usage.saturating_sub(sum(&counts, cache).saturating_sub(sum(&counts, unwritten)));
            if in_use > limit {
                let (in_use, limit) = (in_use.div_ceil(1 << 20), limit >> 20);
                return Err(io::Error::other(format!(
                    "it is using {in_use}Mi of memory, which is more than {limit}Mi"
                )));
            }
            Ok(usage)
        };
        // Where v1 cannot reclaim enough it refuses the limit, but v2 kills. Its `memory.high` only reclaims.
        if check(&[])? > limit && self.version == Version::V2 {
            let high = self.memory.join("memory.high");
            write(&high, &limit.to_string())?;
            write(&high, "max")?;
            check(&["file_dirty", "file_writeback"])?;
        }
        Ok(())
    }
}

/// Undoing in reverse passes only through states that the kernel has already accepted.
fn write_all(writes: Vec<Write>) -> io::Result<()> {
    let mut undo = Vec::new();
    let outcome = writes.into_iter().try_for_each(|(path, new)| {
        let old = read(&path)?;
        if old != new {
            write(&path, &new)?;
            undo.push((path, old));
        }
        Ok(())
    });
    outcome.map_err(|error: io::Error| {
        let stuck = undo.iter().rev().filter_map(|(path, old)| write(path, old).err());
        stuck.fold(error, |error, stuck| io::Error::other(format!("{error}; could not restore {stuck}")))
    })
}
