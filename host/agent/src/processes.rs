//! Finds a task's processes where no cgroup lists them.

use std::collections::HashMap;
use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

struct Process {
    id: Pid,
    parent: Pid,
    session: Pid,
    is_zombie: bool,
}

fn all() -> impl Iterator<Item = Process> {
    let read = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        // The process's name, in brackets, may hold any bytes.
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let fields: Vec<_> =
            str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace().collect();
        let pid = |index: usize| fields.get(index)?.parse().ok().map(Pid::from_raw);
        Some(Process { id, parent: pid(1)?, session: pid(3)?, is_zombie: fields[0] == "Z" })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read)
}

pub fn descendants() -> Vec<Pid> {
    let mut children = HashMap::<_, Vec<_>>::new();
    all().for_each(|process| children.entry(process.parent).or_default().push(process.id));
    let (mut found, mut parents) = (Vec::new(), vec![Pid::this()]);
    while let Some(parent) = parents.pop() {
        let own = children.remove(&parent).unwrap_or_default();
        found.extend(&own);
        parents.extend(own);
    }
    found
}

pub fn in_session(session: Pid) -> Vec<Pid> {
    all().filter(|process| process.session == session && !process.is_zombie).map(|process| process.id).collect()
}

pub fn signal(processes: &[Pid], signal: Signal) {
    for &process in processes {
        // It may have ended since it was listed.
        let _ = kill(process, signal);
    }
}
