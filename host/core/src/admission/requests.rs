//! Checks and rounds what apps ask for.

use heddle_sdk::{AppId, PartitionId, QueueId, Resources};

use crate::state::{Ask, State};
use crate::{Decision, InvalidRequest, RequestSpec, Scheduler};

/// Demand is summed in 64 bits, with room to add what is in use.
const MAX_PENDING: i64 = 1 << 60;

impl Scheduler {
    /// Where the request would be served and its size after rounding, without making it.
    pub fn check_request(&self, id: AppId, spec: &RequestSpec) -> Result<(PartitionId, Resources), InvalidRequest> {
        let state = &self.state;
        let app = state.apps.get(id).ok_or(InvalidRequest::AppEnded)?;
        let partition = state.partition_for(app.queue, spec.label.or(app.label.as_deref()), app.label.as_deref())?;
        state.check_size(app.queue, spec.size)?;
        let size = state.calculator().normalize(
            spec.size,
            state.config.minimum_allocation,
            state.largest_allocation(QueueId::ROOT),
        );
        let room = state.books(QueueId::ROOT, partition).pending.map(|pending| MAX_PENDING - pending);
        if size.times(spec.count.into()).is_within(room) { Ok((partition, size)) } else { Err(InvalidRequest::TooMuch) }
    }

    pub fn ask(&mut self, id: AppId, spec: &RequestSpec) -> Result<(), InvalidRequest> {
        let (partition, size) = self.check_request(id, spec)?;
        let state = &mut self.state;
        let rack = |node: &heddle_sdk::NodeId| {
            state.nodes.get(node.index()).map(|node| node.rack).ok_or(InvalidRequest::UnknownNode)
        };
        let racks = sorted_set(spec.preferred_nodes.iter().map(rack).collect::<Result<_, _>>()?);

        let app = &mut state.apps[id];
        let index = *app.ask_indexes.entry(Some(spec.id)).or_insert(app.asks.len());
        app.asks.resize_with(app.asks.len().max(index + 1), Ask::default);
        let earlier = &app.asks[index];
        if (earlier.size, earlier.partition, earlier.priority) != (size, partition, spec.priority) {
            earlier
                .reservations
                .clone()
                .into_iter()
                .for_each(|reservation| state.apply(Decision::Unreserve(reservation)));
            state.set_outstanding(id, index, 0);
        }
        let ask = &mut state.apps[id].asks[index];
        (ask.id, ask.priority, ask.partition) = (Some(spec.id), spec.priority, partition);
        (ask.size, ask.size_index) = (size, state.containers.intern(size));
        (ask.nodes, ask.racks) = (sorted_set(spec.preferred_nodes.to_vec()), racks);
        (ask.time_limit, ask.checkpoint_interval) =
            (spec.time_limit, spec.checkpoint_interval.filter(|&interval| interval > 0));
        state.set_outstanding(id, index, spec.count);
        state.outdate_app(id, |needs| needs.demand);
        if state.config.emulate_hadoop {
            state.slip_past_activation(id);
        }
        Ok(())
    }
}

fn sorted_set<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

impl State {
    /// In a `fair` leaf with size-based weight, Hadoop sorts any app that asks into the order, active or not.
    fn slip_past_activation(&mut self, id: AppId) {
        let (app, leaf) = (&self.apps[id], self.apps[id].queue);
        let ordering = &self.config.queues[leaf.index()].ordering;
        if app.seat.is_none() && ordering.settings.iter().any(|(name, _)| name == "size-based-weight") {
            self.leaf_mut(leaf).counted_twice += 1;
            self.give_seat(id);
        }
    }

    pub(super) fn master_ask(
        &mut self,
        queue: QueueId,
        size: Resources,
        app_label: Option<&str>,
    ) -> Result<Ask, InvalidRequest> {
        let partition =
            self.partition_for(queue, self.config.labels.master_default.as_deref().or(app_label), app_label)?;
        self.check_size(queue, size)?;
        let size = self.calculator().normalize(size, self.config.minimum_allocation, self.largest_allocation(queue));
        Ok(Ask { size, size_index: self.containers.intern(size), partition, ..Ask::default() })
    }

    fn largest_allocation(&self, queue: QueueId) -> Resources {
        let cluster = self.config.maximum_allocation;
        let own = if queue == QueueId::ROOT { cluster } else { self.config.queues[queue.index()].maximum_allocation };
        own.each_min(if self.nodes.is_empty() { cluster } else { cluster.each_min(self.largest_node) })
    }

    fn check_size(&self, queue: QueueId, size: Resources) -> Result<(), InvalidRequest> {
        let (maximum, types) = (self.largest_allocation(queue), &self.config.resource_types);
        if size.is_within(maximum) {
            return Ok(());
        }
        Err(InvalidRequest::TooLarge { size: types.show(size), maximum: types.show(maximum) })
    }

    fn partition_for(
        &self,
        queue: QueueId,
        label: Option<&str>,
        app_label: Option<&str>,
    ) -> Result<PartitionId, InvalidRequest> {
        let (labels, queue) = (&self.config.labels, &self.config.queues[queue.index()]);
        // An enforced partition serves only the apps that were submitted to it, and serves all of their requests.
        let is_enforced = |label: Option<&str>| labels.enforced.iter().any(|enforced| Some(enforced.as_str()) == label);
        let label = if is_enforced(app_label) || is_enforced(label) { app_label } else { label };
        if let Some(label) = label.filter(|label| !label.is_empty() && !labels.enabled) {
            return Err(InvalidRequest::LabelsDisabled(label.into()));
        }
        let label = label.or(queue.default_label.as_deref()).unwrap_or("").trim();
        if !queue.can_access(label) {
            return Err(InvalidRequest::NoAccess { label: label.into(), queue: queue.path.clone() });
        }
        self.find_partition(label).ok_or_else(|| InvalidRequest::UnknownLabel(label.into()))
    }
}
