//! What an agent has set up on its machine: its folder, its cgroup and its settings.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use heddle_api::Target;
use heddle_api::v1::{ContainerReport, Hello, Welcome};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::process::Command;

use crate::archive::Archive;
use crate::cgroup::{Cap, Cgroup, Parent, Version};
use crate::folder::{Folder, TaskFolder};
use crate::machine::Machine;
use crate::settings::Settings;
use crate::supervisor::Account;
use crate::{Error, Options, clock};

pub struct Site {
    pub options: Options,
    pub folder: Folder,
    pub machine: Machine,
    pub settings: Settings,
    pub boot_id: String,
    /// The limit that tasks get. The agent raises its own.
    pub open_files: u64,
    /// If so, the cgroup stays when the agent goes.
    pub has_tasks: bool,
    /// Or why there is none.
    parent: Result<Parent, String>,
    archive: Arc<Mutex<Archive>>,
    /// Each is logged once, however often the host repeats its settings.
    logged_faults: HashSet<String>,
}

impl Site {
    pub fn open(options: Options) -> Result<Self, Error> {
        let mut settings = Settings::default();
        if let Some(fault) = settings.apply(&options.settings).into_iter().next() {
            return Err(fault);
        }
        let machine = Machine::measure(options.size.as_deref(), Cgroup::find(options.cgroup.as_deref()).ok().as_ref())?;
        let (open_files, most) = getrlimit(Resource::RLIMIT_NOFILE).map_err(io::Error::from)?;
        let _ = setrlimit(Resource::RLIMIT_NOFILE, most, most);
        let (boot_id, mut folder) = (clock::boot_id()?, Folder::open(&options.folder)?);

        let name = format!("heddle-{}", folder.memory.identity);
        let parent = match Parent::create(options.cgroup.as_deref(), &name) {
            Err(cause) if !options.allow_unenforced => return Err(Error::CannotEnforce(cause.to_string())),
            parent => parent.map_err(|cause| cause.to_string()),
        };
        let current = parent.as_ref().ok().map(|parent| parent.cgroup.clone());
        if let Some(new) = current.filter(|current| !folder.memory.cgroups.contains(current)) {
            folder.memory.cgroups.retain(Cgroup::exists);
            folder.memory.cgroups.push(new);
            folder.save().unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        let (has_tasks, archive, logged_faults) = Default::default();
        Ok(Self { options, folder, machine, settings, boot_id, open_files, has_tasks, parent, archive, logged_faults })
    }

    pub fn cgroup(&self) -> Option<&Cgroup> {
        self.parent.as_ref().ok().map(|parent| &parent.cgroup)
    }

    pub fn enforcement(&self) -> Result<&'static str, &str> {
        Ok(match self.parent.as_ref().map_err(String::as_str)?.cgroup.version {
            Version::V1 => "cgroup v1",
            Version::V2 => "cgroup v2",
        })
    }

    pub fn supervisor(&self) -> Command {
        // The very binary that is running, even once an upgrade has replaced its file.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("heddle").args(&self.options.supervisor);
        command
    }

    pub fn hello(&self, containers: Vec<ContainerReport>) -> Hello {
        Hello {
            name: self.options.name.clone(),
            identity: self.folder.memory.identity.clone(),
            size: self.machine.size.clone(),
            rack: self.options.rack.clone(),
            label: self.options.label.clone(),
            enforcement: self.enforcement().unwrap_or_default().into(),
            only_account: Account::only().map(|account| account.name).unwrap_or_default(),
            containers,
            cluster: self.folder.memory.cluster.clone(),
        }
    }

    /// What goes wrong here is no reason to leave tasks without a lease, so it is only logged.
    pub fn welcome(&mut self, welcome: &Welcome) {
        let mut pairs = welcome.settings.clone();
        pairs.extend(self.options.settings.clone());
        self.settings = Settings::default();
        let mut faults = self.settings.apply(&pairs);
        if let Some(cgroup) = self.cgroup() {
            let cap = Cap::of_node(&self.machine, &self.settings).map_err(io::Error::other);
            faults.extend(cap.and_then(|cap| cgroup.set_cap(cap)).err().map(Error::from));
        }
        if self.folder.memory.cluster != welcome.cluster {
            // The new cluster will use the old one's names again.
            self.archive().clear();
            self.folder.memory.cluster = welcome.cluster.clone();
            faults.extend(self.folder.save().err().map(Error::from));
        }
        if let Target::Network { token, .. } | Target::Socket { token: Some(token), .. } = &self.options.target {
            faults.extend(self.folder.remember(token).err().map(Error::from));
        }
        let new = faults.iter().map(Error::to_string).filter(|fault| self.logged_faults.insert(fault.clone()));
        new.for_each(|fault| tracing::warn!("{fault}"));
    }

    pub fn archive(&self) -> MutexGuard<'_, Archive> {
        self.archive.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Archives a task's folder, and removes the output that is past its bounds.
    pub fn tidy(&self, retired: Option<TaskFolder>) {
        let (archive, bound, retention) =
            (self.archive.clone(), self.settings.kept_output_mb << 20, self.settings.retention);
        tokio::task::spawn_blocking(move || {
            let mut archive = archive.lock().unwrap_or_else(PoisonError::into_inner);
            retired.into_iter().for_each(|folder| archive.add(folder));
            archive.trim(bound, retention);
        });
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if !self.has_tasks {
            self.folder.memory.cgroups.iter().for_each(Cgroup::remove_if_empty);
            self.parent.iter().for_each(Parent::remove);
        }
    }
}
