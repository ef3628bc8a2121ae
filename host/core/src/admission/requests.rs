//! Checks and rounds what apps ask for.

use heddle_sdk::{AppId, PartitionId, QueueId, Resources};

use crate::state::{Ask, State};
use crate::{Decision, FIRST_GROWTH_ID, InvalidRequest, RequestSpec, Scheduler};

/// Demand is summed in 64 bits, with room to add what is in use.
const MAX_PENDING: i64 = 1 << 60;

/// Which limits a request must pass.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    New,
    /// It was accepted once, on other nodes or under another config.
    Restored,
}

impl Scheduler {
    /// Where the request would be served and its size after rounding, without making it.
    pub fn check_request(&self, id: AppId, spec: &RequestSpec) -> Result<(PartitionId, Resources), InvalidRequest> {
        self.check_request_as(id, spec, Standing::New)
    }

    pub fn ask(&mut self, id: AppId, spec: &RequestSpec) -> Result<(), InvalidRequest> {
        self.ask_as(id, spec, Standing::New).map(drop)
    }

    fn check_request_as(
        &self,
        id: AppId,
        spec: &RequestSpec,
        standing: Standing,
    ) -> Result<(PartitionId, Resources), InvalidRequest> {
        let state = &self.state;
        let app = state.apps.get(id).ok_or(InvalidRequest::AppEnded)?;
        if spec.id >= FIRST_GROWTH_ID {
            return Err(InvalidRequest::IdTooLarge);
        }
        let partition =
            state.partition_for(app.queue, spec.label.or(app.label.as_deref()), app.label.as_deref(), standing)?;
        let size = state.checked_size(app.queue, spec.size, QueueId::ROOT, standing)?;
        let room = state.books(QueueId::ROOT, partition).pending.map(|pending| MAX_PENDING - pending);
        if size.times(spec.count.into()).is_within(room) { Ok((partition, size)) } else { Err(InvalidRequest::TooMuch) }
    }

    /// Returns where the app keeps the request.
    pub(crate) fn ask_as(
        &mut self,
        id: AppId,
        spec: &RequestSpec,
        standing: Standing,
    ) -> Result<usize, InvalidRequest> {
        let (partition, size) = self.check_request_as(id, spec, standing)?;
        let state = &mut self.state;
        let rack = |node: &heddle_sdk::NodeId| {
            state.nodes.get(node.index()).map(|node| node.rack).ok_or(InvalidRequest::UnknownNode)
        };
        let racks = sorted_set(spec.preferred_nodes.iter().map(rack).collect::<Result<_, _>>()?);

        let app = &mut state.apps[id];
        let index = app.ensure_ask(Some(spec.id));
        let earlier = &app.asks[index];
        if (earlier.size, earlier.partition, earlier.priority) != (size, partition, spec.priority) {
            state.withdraw_ask(id, index);
        }
        let ask = &mut state.apps[id].asks[index];
        (ask.priority, ask.partition) = (spec.priority, partition);
        (ask.size, ask.size_index) = (size, state.containers.intern(size));
        (ask.nodes, ask.racks) = (sorted_set(spec.preferred_nodes.to_vec()), racks);
        (ask.time_limit, ask.checkpoint_interval) =
            (spec.time_limit, spec.checkpoint_interval.filter(|&interval| interval > 0));
        state.set_outstanding(id, index, spec.count);
        state.outdate_app(id, |needs| needs.demand);
        if state.config.emulate_hadoop {
            state.slip_past_activation(id);
        }
        Ok(index)
    }
}

fn sorted_set<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

impl State {
    /// Leaves the ask with no reservation and nothing outstanding.
    pub fn withdraw_ask(&mut self, id: AppId, index: usize) {
        for reservation in self.apps[id].asks[index].reservations.clone() {
            self.apply(Decision::Unreserve(reservation));
        }
        self.set_outstanding(id, index, 0);
    }

    /// In a `fair` leaf with size-based weight, Hadoop sorts any app that asks into the order, active or not.
    fn slip_past_activation(&mut self, id: AppId) {
        let (app, leaf) = (&self.apps[id], self.apps[id].queue);
        let ordering = &self.config.queues[leaf.index()].ordering;
        if app.seat.is_none() && ordering.settings.iter().any(|(name, _)| name == "size-based-weight") {
            self.leaf_mut(leaf).counted_twice += 1;
            self.give_seat(id);
        }
    }

    pub(crate) fn master_ask(
        &mut self,
        queue: QueueId,
        size: Resources,
        app_label: Option<&str>,
        standing: Standing,
    ) -> Result<Ask, InvalidRequest> {
        let partition =
            self.partition_for(queue, self.config.labels.master_default.as_deref().or(app_label), app_label, standing)?;
        let size = self.checked_size(queue, size, queue, standing)?;
        Ok(Ask { size, size_index: self.containers.intern(size), partition, ..Ask::default() })
    }

    fn largest_allocation(&self, queue: QueueId) -> Resources {
        let cluster = self.config.maximum_allocation;
        let own = if queue == QueueId::ROOT { cluster } else { self.config.queues[queue.index()].maximum_allocation };
        own.each_min(if self.largest_node.is_zero() { cluster } else { cluster.each_min(self.largest_node) })
    }

    /// `size` after rounding, which stops at the largest allocation of `capped_by`.
    pub(crate) fn checked_size(
        &self,
        queue: QueueId,
        size: Resources,
        capped_by: QueueId,
        standing: Standing,
    ) -> Result<Resources, InvalidRequest> {
        let (maximum, types) = (self.largest_allocation(queue), &self.config.resource_types);
        if standing == Standing::Restored || size.is_within(maximum) {
            let cap = self.largest_allocation(capped_by).each_max(size);
            return Ok(self.calculator().normalize(size, self.config.minimum_allocation, cap));
        }
        Err(InvalidRequest::TooLarge { size: types.show(size), maximum: types.show(maximum) })
    }

    fn partition_for(
        &self,
        queue: QueueId,
        label: Option<&str>,
        app_label: Option<&str>,
        standing: Standing,
    ) -> Result<PartitionId, InvalidRequest> {
        let (labels, queue) = (&self.config.labels, &self.config.queues[queue.index()]);
        // An enforced partition serves only the apps that were submitted to it, and serves all of their requests.
        let is_enforced = |label: Option<&str>| labels.enforced.iter().any(|enforced| Some(enforced.as_str()) == label);
        let label = if is_enforced(app_label) || is_enforced(label) { app_label } else { label };
        if let Some(label) = label.filter(|label| !label.is_empty() && !labels.enabled) {
            return Err(InvalidRequest::LabelsDisabled(label.into()));
        }
        let label = label.or(queue.default_label.as_deref()).unwrap_or("").trim();
        if standing == Standing::New && !queue.can_access(label) {
            return Err(InvalidRequest::NoAccess { label: label.into(), queue: queue.path.clone() });
        }
        self.find_partition(label).ok_or_else(|| InvalidRequest::UnknownLabel(label.into()))
    }
}
