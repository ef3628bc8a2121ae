//! Live resize. Growth waits for room like any request, and room is given up only once the node has confirmed.

use heddle_sdk::Resources;

use super::Engine;
use crate::ledger::{ContainerKey, Size, TASKS_REQUEST, Wish};
use crate::{Decision, Refusal, ResizeWish};

impl ResizeWish {
    fn applied_to(&self, Size(mut size): Size) -> Size {
        (size[0], size[1]) = (self.memory.unwrap_or(size[0]), self.vcores.unwrap_or(size[1]));
        Size(size)
    }
}

impl Engine {
    /// All the containers are resized, or none.
    pub(super) fn resize(&mut self, wish: &ResizeWish, accept: impl FnOnce(&mut Self)) -> Result<(), Refusal> {
        let app = self.live_app(wish.app)?;
        let running = app.live_containers().filter(|(_, container)| container.is_running()).map(|(number, _)| number);
        let numbers: Vec<_> = wish.container.map_or_else(|| running.collect(), |number| vec![number]);
        let keys = numbers.into_iter().map(|number| ContainerKey { app: wish.app, number });
        let targets: Vec<_> = keys.map(|key| Ok((key, self.target_of(key, wish)?))).collect::<Result<_, Refusal>>()?;
        let later_tasks = app.submission.tasks.as_ref().filter(|_| wish.container.is_none());
        let later_tasks = later_tasks.and(app.requests.get(&TASKS_REQUEST)).map(|request| &request.wish);
        let later_tasks = later_tasks.map(|tasks| Wish { size: wish.applied_to(tasks.size), ..tasks.clone() });
        let later_tasks = later_tasks.map(|tasks| self.rounded(wish.app, TASKS_REQUEST, &tasks)).transpose()?;

        accept(self);
        later_tasks.into_iter().for_each(|tasks| self.request(wish.app, TASKS_REQUEST, tasks));
        targets.into_iter().for_each(|(key, target)| self.begin_resize(key, target));
        Ok(())
    }

    fn target_of(&self, key: ContainerKey, wish: &ResizeWish) -> Result<Resources, Refusal> {
        let (id, container) = self.running_container(key)?;
        if let Some(stale) = wish.version.filter(|&version| version != container.version()) {
            return Err(Refusal::Conflict(format!("{key} is at version {}, not {stale}", container.version())));
        }
        if container.due_size().is_some() {
            return Err(Refusal::Conflict(format!("{key} is being resized: its node has yet to confirm")));
        }
        let target = self.scheduler.check_resize(id, wish.applied_to(container.size).0);
        target.map_err(|fault| Refusal::Invalid(format!("{key} {fault}")))
    }

    /// It takes the place of a growth that is still waiting for room.
    fn begin_resize(&mut self, key: ContainerKey, target: Resources) {
        let Ok((id, container)) = self.running_container(key) else { return };
        if container.resizing_to().unwrap_or(container.size.0) != target {
            self.scheduler.cancel_growth(id);
            self.decide(Decision::ResizeAccepted { container: key, size: Size(target) });
            self.seek_room(key);
        }
    }

    /// For a resize that is accepted and not yet due.
    pub(super) fn seek_room(&mut self, key: ContainerKey) {
        let Ok((id, container)) = self.running_container(key) else { return };
        let (size, Some(target)) = (container.size.0, container.resizing_to()) else { return };
        if target.is_within(size) {
            self.resize_is_due(key);
        } else if let Err(fault) = self.scheduler.grow(id, target.each_max(size)) {
            self.decide(Decision::ResizeSettled { container: key, error: format!("it {fault}") });
        }
    }

    pub(super) fn resize_is_due(&mut self, key: ContainerKey) {
        self.decide(Decision::ResizeDue(key));
        if self.ledger.container(key).is_some_and(|container| !container.launched) {
            self.settle_resize(key, "");
        }
    }

    pub(super) fn settle_resize(&mut self, key: ContainerKey, error: &str) {
        // One that is stopping keeps what it has booked until it ends.
        let Some((id, _)) = self.running_container(key).ok().filter(|(_, it)| it.due_size().is_some()) else { return };
        self.decide(Decision::ResizeSettled { container: key, error: error.into() });
        let container = &self.ledger.apps[&key.app.0].containers[&key.number];
        let node = container.node.clone();
        self.scheduler.set_container_size(id, container.size.0);
        self.update_node(&node);
    }
}
