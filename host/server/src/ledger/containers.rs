//! A container's life in the ledger: granted, perhaps warned or resized, stopped, ended.

use std::sync::Arc;

use heddle_sdk::{Millis, Resources};
use serde::{Deserialize, Serialize};

use super::{Command, ContainerKey, Ledger, Misfit, NodeName, Outcome, Size, Task};
use crate::policies::{Cause, Orderers};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Container {
    pub request: u32,
    pub task: Task,
    pub node: NodeName,
    /// As its node last confirmed.
    pub size: Size,
    /// Since when its request had been waiting.
    #[serde(default)]
    pub asked: Millis,
    pub started: Millis,
    pub ordered_by: Orderers,
    /// False while a framework has launched nothing in it.
    pub launched: bool,
    /// A framework's, until the container ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Arc<Command>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Millis>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resizes: Option<Box<Resizes>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<Warning>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<Box<Stop>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<(Millis, Exit)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resizes {
    /// How many have been accepted.
    pub version: u32,
    /// The size of the one that is under way.
    pub target: Option<Size>,
    /// Its room is booked, and the node has been told.
    pub is_due: bool,
    /// Why the last one was undone, if it was.
    pub error: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub given: Millis,
    pub wait: Millis,
    pub cause: Arc<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stop {
    Preempted(Arc<Cause>),
    /// Released, or stopped with its app, for this reason.
    Killed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    /// `None` if no command ran, or its node was lost.
    pub code: Option<i32>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ending {
    Exited,
    OutOfMemory,
    Preempted,
    Killed,
    TimeLimit,
    Lost,
    NotStarted,
}

impl Ending {
    /// Through no fault of the task's, which is therefore run again.
    pub fn is_interruption(self) -> bool {
        matches!(self, Self::Preempted | Self::Lost)
    }
}

impl Container {
    pub fn version(&self) -> u32 {
        self.resizes.as_ref().map_or(0, |resizes| resizes.version)
    }

    pub fn resizing_to(&self) -> Option<Resources> {
        Some(self.resizes.as_ref()?.target?.0)
    }

    /// The size that its node has been told to give it, and has not confirmed.
    pub fn due_size(&self) -> Option<Resources> {
        self.resizing_to().filter(|_| self.resizes.as_ref().is_some_and(|resizes| resizes.is_due))
    }

    /// The room that it holds. During a resize that is enough for either outcome.
    pub fn booked(&self) -> Resources {
        self.due_size().map_or(self.size.0, |target| target.each_max(self.size.0))
    }

    /// Neither stopping nor ended.
    pub fn is_running(&self) -> bool {
        self.stop.is_none() && self.end.is_none()
    }

    /// Why it was preempted, or is warned.
    pub fn cause(&self) -> Option<&Arc<Cause>> {
        match self.stop.as_deref() {
            Some(Stop::Preempted(cause)) => Some(cause),
            _ => self.warning.as_ref().map(|warning| &warning.cause),
        }
    }
}

impl Ledger {
    pub(super) fn grant(&mut self, key: ContainerKey, request: u32, node: &NodeName, by: &Orderers) -> Misfit {
        let (name, _) = self.nodes.get_key_value(node)?;
        let app = self.apps.get_mut(&key.app.0)?;
        let asked = app.requests.get_mut(&request)?;
        let container = Container {
            request,
            task: asked.take_task(),
            node: name.clone(),
            size: asked.wish.size,
            asked: asked.since,
            started: self.now,
            ordered_by: by.clone(),
            launched: app.submission.tasks.is_some(),
            command: None,
            checkpoint: None,
            resizes: None,
            warning: None,
            stop: None,
            end: None,
        };
        self.add_container(key, container)
    }

    pub(crate) fn add_container(&mut self, key: ContainerKey, container: Container) -> Misfit {
        let (app, size) = (self.apps.get_mut(&key.app.0)?, container.booked());
        self.nodes.get_mut(&container.node)?.containers.insert(key);
        app.started.get_or_insert(container.started);
        (app.granted, app.live) = (app.granted.max(key.number), app.live + 1);
        app.containers.insert(key.number, container);
        self.book(key, size)
    }

    /// Keeps the books in step with whatever `change` does to the room that the container holds.
    pub(crate) fn change_container(&mut self, key: ContainerKey, change: impl FnOnce(&mut Container)) -> Misfit {
        let container = self.apps.get_mut(&key.app.0)?.containers.get_mut(&key.number)?;
        let before = container.booked();
        change(container);
        let growth = container.booked() - before;
        if growth.is_zero() { Some(()) } else { self.book(key, growth) }
    }

    fn book(&mut self, key: ContainerKey, change: Resources) -> Misfit {
        let app = self.apps.get_mut(&key.app.0)?;
        app.hold(change);
        self.nodes.get_mut(&app.containers.get(&key.number)?.node)?.used += change;
        self.usage.charge(key.app, app, change, self.total, self.now);
        Some(())
    }

    pub(crate) fn end_container(&mut self, key: ContainerKey, exit: &Exit, now: Millis) -> Misfit {
        self.book(key, Resources::ZERO - self.container(key).filter(|it| it.end.is_none())?.booked())?;
        let app = self.apps.get_mut(&key.app.0)?;
        let container = app.containers.get_mut(&key.number)?;
        self.nodes.get_mut(&container.node)?.containers.remove(&key);
        (container.end, container.command) = (Some((now, exit.clone())), None);
        container.resizes.iter_mut().for_each(|resizes| resizes.target = None);
        app.live -= 1;

        let (request, mut task) = (app.requests.get_mut(&container.request)?, container.task);
        if exit.ending == Ending::Preempted {
            (app.preempted, task.times_preempted) = (app.preempted + 1, task.times_preempted + 1);
        }
        if exit.ending.is_interruption() {
            request.retries.push(task);
            if app.submission.tasks.is_some() && app.end.is_none() {
                request.wait_from(now);
                request.wish.count += 1;
            }
        } else if exit.ending == Ending::Exited && exit.code == Some(0) {
            let ((count, total, longest), ran) = (request.finished, now - container.started);
            request.finished = (count.saturating_add(1), total.saturating_add(ran), longest.max(ran));
            app.succeeded += 1;
        } else if container.stop.is_none() {
            let exit_code = exit.code.filter(|&code| code != 0).unwrap_or(1);
            app.first_failure.get_or_insert_with(|| Outcome::ended(exit_code, &exit.reason));
            app.failed += 1;
        }
        self.history.containers.insert((now, key));
        self.note_if_over(key.app);
        Some(())
    }
}
