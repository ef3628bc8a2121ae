//! Changing the size of a running container. A growth is a request for the difference, which only its node can serve.

use heddle_sdk::{ContainerId, ContainerState, FIRST_GROWTH_ID, NodeId, QueueId, Resources};

use crate::admission::Standing;
use crate::state::{Ask, Container, Growth, State};
use crate::{Decision, InvalidRequest, Scheduler};

impl Scheduler {
    /// The size, after rounding, that a container would have if it were resized to `target`.
    pub fn check_resize(&self, id: ContainerId, target: Resources) -> Result<Resources, InvalidRequest> {
        let state = &self.state;
        let container = state.running(id).ok_or(InvalidRequest::NotRunning)?;
        let (size, node) = (state.containers.size(container), &state.nodes[container.node.index()]);
        // Shrinking is always allowed, whatever has become of the limits.
        let standing = if target.is_within(size) { Standing::Restored } else { Standing::New };
        let target = state.checked_size(container.queue, target, QueueId::ROOT, standing)?;
        if state.calculator().fits(target, node.total.each_max(size)) {
            return Ok(target);
        }
        let types = &state.config.resource_types;
        Err(InvalidRequest::LargerThanNode { size: types.show(target), node: types.show(node.total) })
    }

    /// Asks for what a container lacks of `target`, in place of any earlier growth. [`Decision::Grow`] answers, at once
    /// if it lacks nothing. No resource falls until [`set_container_size`](Self::set_container_size).
    pub fn grow(&mut self, id: ContainerId, target: Resources) -> Result<(), InvalidRequest> {
        let target = self.check_resize(id, target)?;
        self.state.drop_growth(id);
        self.state.ask_to_grow(id, target);
        Ok(())
    }

    pub fn cancel_growth(&mut self, id: ContainerId) {
        self.state.drop_growth(id);
    }

    /// Books what the node has confirmed: a shrink, or the undoing of a growth. No resource rises.
    pub fn set_container_size(&mut self, id: ContainerId, size: Resources) {
        let state = &mut self.state;
        let Some(held) = state.running(id).map(|container| state.containers.size(container)) else { return };
        let growth = state.drop_growth(id);
        state.resize(id, size.at_least_zero().each_min(held));
        growth.into_iter().for_each(|growth| state.ask_to_grow(id, growth.target));
    }
}

impl State {
    /// The container, unless it is only reserved or is stopping.
    pub fn running(&self, id: ContainerId) -> Option<&Container> {
        let is_running =
            |container: &&Container| matches!(container.state, ContainerState::Running | ContainerState::Killable);
        self.containers.get(id).filter(is_running)
    }

    #[inline]
    pub fn has_growth_on(&self, node: NodeId) -> bool {
        !self.growths.is_empty() && self.growths_on(node).next().is_some()
    }

    /// Of the oldest container first.
    pub fn growths_on(&self, node: NodeId) -> impl Iterator<Item = (ContainerId, &Growth)> {
        let on_node = self.growths.range((node, ContainerId(0))..=(node, ContainerId(u64::MAX)));
        on_node.map(|((_, container), growth)| (*container, growth))
    }

    fn ask_to_grow(&mut self, id: ContainerId, target: Resources) {
        let container = self.containers[id];
        let held = self.containers.size(&container);
        let size = (target - held).at_least_zero();
        if size.is_zero() {
            return self.apply(Decision::Grow { container: id, size: held });
        }
        let app = &mut self.apps[container.app];
        let ask = app.spare_asks.pop().unwrap_or_else(|| app.ensure_ask(Some(FIRST_GROWTH_ID + app.asks.len() as u32)));
        let Ask { partition, priority, .. } = app.asks[container.ask as usize];
        app.asks[ask] = Ask {
            id: app.asks[ask].id,
            grows: Some(id),
            size,
            size_index: self.containers.intern(size),
            partition,
            priority,
            nodes: vec![container.node],
            ..Ask::default()
        };
        self.growths.insert((container.node, id), Growth { ask, target });
        self.set_outstanding(container.app, ask, 1);
        self.outdate_app(container.app, |needs| needs.demand);
    }

    pub fn drop_growth(&mut self, id: ContainerId) -> Option<Growth> {
        let &Container { app, node, .. } = self.containers.get(id)?;
        let growth = self.growths.remove(&(node, id))?;
        self.withdraw_ask(app, growth.ask);
        self.outdate_app(app, |needs| needs.demand);
        self.apps[app].asks[growth.ask].grows = None;
        self.apps[app].spare_asks.push(growth.ask);
        Some(growth)
    }

    /// Unlike a new container, a growth does not start in the room of victims that are still stopping.
    pub fn grow_if_free(&mut self, id: ContainerId, by: Resources) -> bool {
        let container = self.containers[id];
        let is_free = self.calculator().has_room(self.nodes[container.node.index()].free, by);
        if is_free {
            self.drop_growth(id);
            self.apply(Decision::Grow { container: id, size: self.containers.size(&container) + by });
        }
        is_free
    }

    pub fn resize(&mut self, id: ContainerId, size: Resources) {
        let container = self.containers[id];
        let (change, node) = (size - self.containers.size(&container), &mut self.nodes[container.node.index()]);
        let partition = node.partition;
        node.free -= change;
        if container.condemned {
            node.killable += change;
            self.charge_killable(id, change);
        }
        self.apps[container.app].holdings.get_mut(partition).used += change;
        // Decayed usage adds up whole containers' shares, and the share of a difference is not the difference of shares.
        self.charge(container.app, partition, change - size);
        self.charge(container.app, partition, size);
        self.containers[id].size = self.containers.intern(size);
        self.touch(container.node);
    }
}
