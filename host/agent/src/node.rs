//! The containers on this node, and what the host's orders do to them.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use heddle_api::v1::container::Ending;
use heddle_api::v1::{ContainerReport, SetSize, Start, start};
use nix::sys::signal::Signal;
use tokio::process::Command;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use crate::cgroup::Limits;
use crate::clock::Millis;
use crate::delivery::Source;
use crate::folder::{TaskFolder, random_name};
use crate::link::{Event, Followers, Link};
use crate::orphans::Orphan;
use crate::protocol::{Exit, Instruction, RunAs, Status, Task};
use crate::site::Site;

/// How long joining waits to hear from the supervisors of adopted tasks. What they say later is reported then.
const ADOPTION: Duration = Duration::from_secs(2);

pub struct Node {
    pub site: Site,
    /// None until the host has welcomed this agent.
    pub lease_end: watch::Sender<Option<Millis>>,
    containers: BTreeMap<String, Container>,
    links: JoinSet<()>,
    events: (mpsc::UnboundedSender<Event>, mpsc::UnboundedReceiver<Event>),
}

struct Container {
    /// None if it was refused, or once it is forgotten.
    instructions: Option<mpsc::UnboundedSender<Instruction>>,
    status: watch::Receiver<Status>,
    followers: watch::Sender<Followers>,
    gpus: Vec<String>,
    is_forgotten: bool,
}

impl Container {
    fn has_ended(&self) -> bool {
        self.status.borrow().exit.is_some()
    }
}

impl Node {
    pub async fn new(site: Site, orphans: Vec<Orphan>) -> Self {
        let (lease_end, events) = (watch::Sender::new(None), mpsc::unbounded_channel());
        let mut node = Self { site, lease_end, containers: BTreeMap::new(), links: JoinSet::new(), events };
        for Orphan { container, folder, task } in orphans {
            node.link(container, folder, task, None);
        }
        let heard = async {
            for container in node.containers.values_mut() {
                let _ = container.status.changed().await;
            }
        };
        let _ = tokio::time::timeout(ADOPTION, heard).await;
        node
    }

    fn link(&mut self, container: String, folder: TaskFolder, task: Option<Task>, supervisor: Option<Command>) {
        let (version, gpus) = task.as_ref().map(|task| (task.version, task.gpus.clone())).unwrap_or_default();
        let (instruct, instructions) = mpsc::unbounded_channel();
        let (publish, status) = watch::channel(Status { version, ..Status::default() });
        let (follow, followers) = watch::channel(Followers::new());
        let held = Container { instructions: Some(instruct), status, followers: follow, gpus, is_forgotten: false };
        self.containers.insert(container.clone(), held);
        let (lease_end, events) = (self.lease_end.subscribe(), self.events.0.clone());
        let link = Link { container, folder, task, instructions, lease_end, followers, status: publish, events };
        self.links.spawn(link.run(supervisor));
    }

    pub fn reports(&self) -> Vec<ContainerReport> {
        self.containers.keys().filter_map(|container| self.report(container)).collect()
    }

    fn report(&self, container: &str) -> Option<ContainerReport> {
        Some(self.containers.get(container).filter(|held| !held.is_forgotten)?.status.borrow().report(container))
    }

    /// Waits for something that the host should hear.
    pub async fn next_report(&mut self) -> ContainerReport {
        loop {
            match self.events.1.recv().await.expect("the node holds a sender") {
                Event::Changed(container) => match self.report(&container) {
                    Some(report) => return report,
                    None => continue,
                },
                Event::Retired(container, folder) => {
                    self.containers.remove(&container);
                    self.site.tidy(Some(folder));
                    while self.links.try_join_next().is_some() {}
                }
            }
        }
    }

    fn announce(&self, container: String) {
        let _ = self.events.0.send(Event::Changed(container));
    }

    /// For a container that has no supervisor and never will.
    fn end_at_once(&mut self, container: String, exit: Exit) {
        let (status, followers) = (watch::channel(Status::ended(exit)).1, watch::Sender::default());
        let held = Container { instructions: None, status, followers, gpus: Vec::new(), is_forgotten: false };
        self.containers.insert(container.clone(), held);
        self.announce(container);
    }

    pub fn start(&mut self, order: Start) {
        let container = order.container.clone();
        if self.containers.contains_key(&container) {
            return;
        }
        match self.plan(order) {
            Ok((folder, task)) => self.link(container, folder, Some(task), Some(self.site.supervisor())),
            Err(cause) => self.end_at_once(container, Exit::not_started(cause)),
        }
    }

    fn plan(&self, order: Start) -> Result<(TaskFolder, Task), String> {
        let Site { machine, settings, .. } = &self.site;
        let folder = self.site.folder.task(&order.container).ok_or("that cannot name a container")?;
        if folder.0.exists() {
            return Err("a container of this name has already run on this node".into());
        }
        let (mut command, size) = (order.command.unwrap_or_default(), order.size.unwrap_or_default());
        let mut set = |name: &str, value: String| command.environment.insert(format!("HEDDLE_{name}"), value);
        set("APP", order.container.split('.').take(1).collect());
        set("CONTAINER", order.container.clone());
        set("TASK", order.task.to_string());
        order.tasks.and_then(|count| set("TASKS", count.to_string()));
        let cgroup = match self.site.cgroup() {
            Some(parent) => Some((parent.child(&order.container), Limits::new(size, machine, settings)?)),
            None => None,
        };
        let task = Task {
            run_as: match order.run_as.ok_or("the order names no account")? {
                start::RunAs::Account(name) => RunAs::Account(name),
                start::RunAs::AnonymousId(id) => RunAs::Anonymous(id),
            },
            warning_signal: signal_number(&command.warning_signal)?,
            arguments: command.arguments,
            environment: command.environment,
            directory: command.directory,
            or_scratch: command.or_scratch,
            scratch: settings.scratch.join(format!("heddle-{}-{}", order.container, random_name())),
            gpus: self.free_gpus(size.gpus as usize)?,
            cgroup,
            open_files: self.site.open_files,
            version: order.version,
            time_limit_ms: order.time_limit_ms,
            kill_delay_ms: settings.kill_delay_ms,
            output_bytes: settings.task_output_mb << 20,
            boot_id: self.site.boot_id.clone(),
            lease_end: self.lease_end.borrow().unwrap_or_default(),
        };
        Ok((folder, task))
    }

    fn free_gpus(&self, wanted: usize) -> Result<Vec<String>, String> {
        if wanted == 0 {
            return Ok(Vec::new());
        }
        let running = self.containers.values().filter(|held| !held.has_ended());
        let taken: HashSet<_> = running.flat_map(|held| &held.gpus).collect();
        let free = Vec::from_iter(self.site.machine.gpus.iter().filter(|gpu| !taken.contains(gpu)).cloned());
        let shortage = || format!("it needs {wanted} GPUs, and this node has {} free", free.len());
        free.get(..wanted).map(Vec::from).ok_or_else(shortage)
    }

    pub fn instruct(&self, container: &str, instruction: Instruction) {
        if let Some(instructions) = self.containers.get(container).and_then(|held| held.instructions.as_ref()) {
            let _ = instructions.send(instruction);
        }
    }

    pub fn stop(&mut self, container: String) {
        match self.containers.get(&container) {
            None => self.end_at_once(container, Exit::new(Ending::Killed, Exit::SIGTERM, "it had not started")),
            Some(held) if held.has_ended() => self.announce(container),
            Some(_) => self.instruct(&container, Instruction::Stop),
        }
    }

    pub fn resize(&self, SetSize { container, size, version }: SetSize) {
        let Some(held) = self.containers.get(&container) else { return };
        if held.has_ended() || version <= held.status.borrow().version {
            return self.announce(container);
        }
        let limits = Limits::new(size.unwrap_or_default(), &self.site.machine, &self.site.settings);
        self.instruct(&container, Instruction::Resize { version, limits });
    }

    pub fn forget(&mut self, container: &str) {
        let Some(held) = self.containers.get_mut(container).filter(|held| held.has_ended() && !held.is_forgotten)
        else {
            return;
        };
        held.is_forgotten = true;
        // One with a link stays until its output is complete.
        if held.instructions.take().is_none() {
            self.containers.remove(container);
        }
    }

    pub fn output(&self, container: &str) -> Option<Source> {
        let live = self.containers.get(container).map(|held| (held.status.clone(), held.followers.clone()));
        Some(Source { folder: self.site.folder.task(container)?, live })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.site.has_tasks = !self.containers.values().all(Container::has_ended);
    }
}

/// Takes "USR1", "SIGUSR1" or "usr1".
fn signal_number(name: &str) -> Result<Option<i32>, String> {
    let upper = name.to_ascii_uppercase();
    match format!("SIG{}", upper.strip_prefix("SIG").unwrap_or(&upper)).parse::<Signal>() {
        Ok(signal) => Ok(Some(signal as i32)),
        Err(_) if name.is_empty() => Ok(None),
        Err(_) => Err(format!("there is no signal {name:?}")),
    }
}
