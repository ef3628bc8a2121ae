//! The cgroup that holds all of one agent's tasks.

use std::io::{self, ErrorKind};
use std::path::Path;

use nix::unistd::{AccessFlags, Pid, access, geteuid};

use super::{Cgroup, Version, members, read, subtree, write};
use crate::error::At;

const CONTROLLERS: [&str; 3] = ["cpu", "memory", "pids"];
/// In v2, a cgroup that hands controllers down may hold no process, so the agent and its supervisors live in this child.
/// A service manager may start the agent there.
const LEAF: &str = "heddle-agent";

pub struct Parent {
    pub cgroup: Cgroup,
    /// What this agent has switched on in the cgroup above.
    enabled: Vec<&'static str>,
    has_moved: bool,
}

impl Parent {
    /// Beneath the cgroup with the `given` path, or else the one that the agent was started in.
    pub fn create(given: Option<&Path>, name: &str) -> io::Result<Self> {
        let mut base = Cgroup::find(given)?;
        if given.is_none() && base.version == Version::V2 && base.cpu.ends_with(LEAF) {
            base = base.parent();
        }
        let mut parent = Self { cgroup: base.child(name), enabled: Vec::new(), has_moved: false };
        let Err(error) = parent.prepare(&base) else { return Ok(parent) };
        parent.remove();
        if given.is_some() || base.version == Version::V1 {
            return Err(error);
        }
        let user = if geteuid().is_root() { "" } else { " --user" };
        Err(io::Error::other(format!("{error}; `systemd-run{user} --scope -p Delegate=yes` gives a command a cgroup")))
    }

    fn prepare(&mut self, base: &Cgroup) -> io::Result<()> {
        self.cgroup.make_folders()?;
        self.cgroup.folders().into_iter().try_for_each(|folder| access(folder, AccessFlags::W_OK).at(folder))?;
        if base.version == Version::V1 {
            return Ok(());
        }
        let lacking = |file| {
            let listed = read(&base.cpu.join(file))?;
            io::Result::Ok(Vec::from_iter(
                CONTROLLERS.into_iter().filter(|name| !listed.split(' ').any(|on| on == *name)),
            ))
        };
        if let [name, ..] = lacking("cgroup.controllers")?[..] {
            return Err(io::Error::other(format!("the {name} controller is not delegated to {}", base.cpu.display())));
        }
        let needed = lacking("cgroup.subtree_control")?;
        match switch(base, '+', &needed) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => {
                self.step_aside(base)?;
                switch(base, '+', &needed)?;
            }
            outcome => outcome?,
        }
        self.enabled = needed;
        switch(&self.cgroup, '+', &CONTROLLERS)?;
        // Moving a process takes the right to write to the cgroup that is above both ends of the move.
        let own = Cgroup::find(None)?;
        let common = own.cpu.ancestors().find(|folder| base.cpu.starts_with(folder)).unwrap_or(&base.cpu);
        let file = common.join("cgroup.procs");
        access(&file, AccessFlags::W_OK).at(&file)
    }

    fn step_aside(&mut self, base: &Cgroup) -> io::Result<()> {
        if members(&base.cpu) != [Pid::this()] {
            return Err(io::Error::other(format!("the cgroup {} holds other processes", base.cpu.display())));
        }
        self.has_moved = true;
        base.child(LEAF).make_folders()?;
        base.child(LEAF).enter()
    }

    /// Puts back what [`create`](Self::create) changed, unless another cgroup has come to rely on it.
    pub fn remove(&self) {
        self.cgroup.remove_if_empty();
        let (base, leaf) = (self.cgroup.parent(), self.cgroup.parent().child(LEAF));
        let has_changed = self.has_moved || !self.enabled.is_empty();
        if has_changed && subtree(&base.cpu).iter().all(|folder| [&base.cpu, &leaf.cpu].contains(&folder)) {
            let _ = switch(&base, '-', &self.enabled);
            if self.has_moved {
                // Supervisors whose tasks have ended may still be on their way out.
                members(&leaf.cpu).iter().for_each(|own| drop(write(&base.cpu.join("cgroup.procs"), &own.to_string())));
                leaf.remove_if_empty();
            }
        }
    }
}

fn switch(cgroup: &Cgroup, sign: char, controllers: &[&str]) -> io::Result<()> {
    let changes: String = controllers.iter().map(|name| format!("{sign}{name} ")).collect();
    if changes.is_empty() { Ok(()) } else { write(&cgroup.cpu.join("cgroup.subtree_control"), &changes) }
}
