//! The state as policies see it.

use heddle_sdk::*;
use rustc_hash::FxHashMap;

use crate::state::{self, Mode, Roster, State, WIDE};

impl Cluster for State {
    fn now(&self) -> Millis {
        self.now
    }

    fn overview(&self) -> Overview {
        let partition =
            |own: &state::Partition| Partition { name: own.name.clone(), total: own.total, shared: own.shared };
        Overview {
            resource_types: self.config.resource_types.names().map(String::from).collect(),
            counted_types: self.calculator().counted() as u32,
            total: self.scale.total,
            minimum_allocation: self.config.minimum_allocation,
            partitions: self.partitions.iter().map(partition).collect(),
        }
    }

    fn rules(&self) -> Rules {
        let preemption = &self.config.preemption;
        Rules {
            interval: preemption.interval_ms,
            wait_before_kill: preemption.wait_before_kill_ms,
            dead_zone: preemption.dead_zone,
            termination_factor: preemption.termination_factor,
            conservative_drf: preemption.conservative_drf,
            for_reservations: preemption.for_reservations,
            count_reserved_demand: preemption.count_reserved_demand,
            balance_wait: preemption.balance_wait_ms,
            priority_delay: preemption.priority_delay_ms,
            move_reservations: preemption.move_reservations,
            within_queue_threshold: preemption.within_queue_threshold,
            within_queue_limit: preemption.within_queue_limit,
            within_queue_priority_first: preemption.within_queue_priority_first,
            within_queue_conservative_drf: preemption.within_queue_conservative_drf,
            emulate_hadoop: self.config.emulate_hadoop,
        }
    }

    fn queue(&self, id: QueueId) -> Option<Queue> {
        self.queues.get(id.index())?;
        self.busy_queues(id).into_iter().next()
    }

    fn apps(&self, leaf: QueueId, partition: PartitionId) -> Vec<App> {
        let Some(leaf) = self.queues.get(leaf.index()).and_then(|queue| queue.leaf.as_ref()) else { return Vec::new() };
        let mut active: Vec<_> = leaf.ranking.ranks().collect();
        active.sort_unstable();
        let pending = leaf.pending.iter().map(|(_, id)| *id).filter(|&id| !self.apps[id].is_active());
        let ids = active.into_iter().map(|rank| AppId(rank.id)).chain(pending);
        ids.filter_map(|id| self.app(id, partition)).collect()
    }

    fn app(&self, id: AppId, partition: PartitionId) -> Option<App> {
        let app = self.apps.get(id)?;
        let holdings = app.holdings.get(partition);
        Some(App {
            id,
            queue: app.queue,
            user: app.user,
            priority: app.priority,
            submitted: app.submitted,
            deadline: app.deadline,
            active: app.is_active(),
            needs_master: app.needs_master,
            master: if app.master.0 == partition { app.master.1 } else { Resources::ZERO },
            used: holdings.used,
            reserved: holdings.reserved,
            pending: holdings.pending,
        })
    }

    fn tags(&self, app: AppId) -> Vec<String> {
        self.apps.get(app).map_or(Vec::new(), |app| app.tags.to_vec())
    }

    fn requests(&self, app: AppId) -> Vec<Request> {
        let request = |ask: &state::Ask| Request {
            id: ask.id,
            priority: ask.priority,
            partition: ask.partition,
            size: ask.size,
            count: ask.count,
            reserved: ask.reservations.len() as u32,
            since: ask.since,
            preferred_nodes: ask.nodes.clone(),
        };
        self.apps
            .get(app)
            .map_or(Vec::new(), |app| app.open_asks.iter().map(|&index| request(&app.asks[index])).collect())
    }

    fn finished_tasks(&self, app: AppId, request: u32) -> RunTimes {
        let finished = self
            .apps
            .get(app)
            .and_then(|app| Some(app.asks[app.ask_index(Some(request))?].finished))
            .unwrap_or_default();
        RunTimes {
            count: finished.count,
            mean: finished.total / u64::from(finished.count.max(1)),
            longest: finished.longest,
        }
    }

    fn users(&self, leaf: QueueId, partition: PartitionId) -> Vec<User> {
        let members = self.queues.get(leaf.index()).and_then(|queue| queue.leaf.as_ref()).map(|leaf| &leaf.members);
        let Some(members) = members.filter(|_| partition.index() < self.partitions.len()) else { return Vec::new() };
        let users = members.iter().map(|(slot, member)| User {
            id: member.user,
            used: member.books.get(partition).used,
            limit: self.user_limit::<WIDE>(leaf, slot, partition, Mode::Own),
            contended_limit: self.contended_user_limit(leaf, slot, partition),
        });
        users.collect()
    }

    fn user_name(&self, id: UserId) -> String {
        self.name_of(id).into()
    }

    fn containers_of(&self, app: AppId) -> Vec<Container> {
        self.apps.get(app).map_or(Vec::new(), |app| self.oldest_first(&app.containers))
    }

    fn containers_on(&self, node: NodeId) -> Vec<Container> {
        self.nodes.get(node.index()).map_or(Vec::new(), |node| self.oldest_first(&node.containers))
    }

    fn container(&self, id: ContainerId) -> Option<Container> {
        self.containers.get(id).map(|own| self.describe_container(own))
    }

    fn nodes(&self, partition: PartitionId) -> Vec<Node> {
        let ids = (0..self.nodes.len() as u32).map(NodeId);
        ids.filter(|id| self.nodes[id.index()].partition == partition).map(|id| self.node(id)).collect()
    }

    fn reserved_nodes(&self) -> Vec<Node> {
        self.reserved_nodes.iter().map(|&id| self.node(id)).collect()
    }

    fn past_usage(&self, subject: Subject, half_life: Millis) -> f64 {
        self.history.mean(subject, half_life, self.now)
    }

    /// The sandbox keeps its guests' logs; a native policy has none.
    fn log(&self, _line: &str) {}
}

impl State {
    #[inline(always)]
    pub fn describe_container(&self, own: &state::Container) -> Container {
        let id = own.id;
        let (ask, partition) = (
            self.apps.get(own.app).and_then(|app| app.asks.get(own.ask as usize)),
            // Looking at the node is a cache miss.
            if self.partitions.len() == 1 { PartitionId::DEFAULT } else { self.nodes[own.node.index()].partition },
        );
        let interval = ask.and_then(|ask| ask.checkpoint_interval).filter(|_| own.state != ContainerState::Reserved);
        let saved = interval.map(|interval| (self.now - own.started) / interval * interval);
        Container {
            id,
            app: own.app,
            queue: own.queue,
            node: own.node,
            partition,
            size: self.containers.size(own),
            state: own.state,
            request: ask.map_or(Some(0), |ask| ask.id),
            request_priority: ask.map_or(0, |ask| ask.priority),
            borrowed: ask.is_some_and(|ask| ask.partition != partition),
            // Hadoop's preemption by queue priority ignores `disable_preemption`.
            protected: !self.config.emulate_hadoop && !self.config.queues[own.queue.index()].preemptable,
            started: own.started,
            warned: own.maybe_marked.then(|| self.marks.get(&id)).flatten().map(|mark| mark.given),
            last_checkpoint: saved.map(|saved| own.started + saved).max(self.checkpoints.get(&id).copied()),
            time_limit: ask.and_then(|ask| ask.time_limit),
            times_preempted: own.times_preempted,
        }
    }

    fn oldest_first(&self, roster: &Roster) -> Vec<Container> {
        // Fetching them all first lets their cache misses overlap.
        let own: Vec<_> = roster.oldest_first().into_iter().map(|id| self.containers[id]).collect();
        own.iter().map(|own| self.describe_container(own)).collect()
    }

    fn node(&self, id: NodeId) -> Node {
        let state::Node { partition, total, free, killable, reservation, is_open, .. } = self.nodes[id.index()];
        let (free, killable) =
            if is_open { (free, killable) } else { (free.each_min(Resources::ZERO), Resources::ZERO) };
        Node { id, partition, total, free, killable, reservation: reservation.and_then(|id| self.container(id)) }
    }

    /// [`Round::queues`]. Leaving out those without apps keeps a round's cost in step with the work in the cluster.
    /// Preemption by priority ranks a queue against idle ones too.
    pub fn busy_queues(&self, top: QueueId) -> Vec<Queue> {
        let all = self.config.preemption.priority_delay_ms.is_some();
        self.describe_queues(self.subtree_where(top, |queue| all || queue.apps > 0))
    }

    /// `ids` has every parent before its children.
    pub fn describe_queues(&self, ids: Vec<QueueId>) -> Vec<Queue> {
        let mut queues: Vec<_> = ids.into_iter().map(|id| self.queue_alone(id)).collect();
        let places: FxHashMap<_, _> = queues.iter().enumerate().map(|(place, queue)| (queue.id, place)).collect();
        for place in (1..queues.len()).rev() {
            let (above, [queue, ..]) = queues.split_at_mut(place) else { continue };
            let Some(parent) = queue.parent.map(|parent| &mut above[places[&parent]]) else { continue };
            for (sum, share) in parent.shares.iter_mut().zip(&queue.shares) {
                sum.demand += share.demand;
                sum.unreserved_demand += share.unreserved_demand;
            }
        }
        queues
    }

    /// A parent's demand is still to be summed.
    fn queue_alone(&self, id: QueueId) -> Queue {
        let (config, queue) = (&self.config.queues[id.index()], &self.queues[id.index()]);
        let share = |partition| {
            let books = self.books(id, partition);
            let (demand, unreserved_demand) =
                if config.is_leaf && books.is_waiting { self.demand(id, partition) } else { Default::default() };
            Share {
                guarantee: books.share.guarantee,
                maximum: books.share.maximum,
                used: books.used,
                reserved: books.reserved,
                killable: books.killable,
                demand,
                unreserved_demand,
                capacity: books.share.absolute_capacity,
                maximum_capacity: books.share.absolute_maximum,
                used_of_guarantee: self.fullness(id, partition).0,
            }
        };
        Queue {
            id,
            path: config.path.clone(),
            parent: queue.parent,
            is_leaf: config.is_leaf,
            priority: config.priority,
            ordering: queue.ordering_name.to_string(),
            preemptable: config.preemptable,
            preempt_within: config.preempt_within,
            fair_share_within: config.fair_share_preemption,
            master_share: config.master_share,
            shares: self.partition_ids().map(share).collect(),
        }
    }

    /// The growths that have neither room on their node nor its reservation. Room freed elsewhere would not help them.
    fn stuck_growths(&self, app: &state::App, partition: PartitionId) -> Resources {
        if self.growths.is_empty() {
            return Resources::ZERO;
        }
        let is_stuck = |ask: &&state::Ask| {
            let has_room = |node: &NodeId| self.calculator().has_room(self.nodes[node.index()].free, ask.size);
            ask.partition == partition && ask.reservations.is_empty() && !ask.nodes.iter().any(has_room)
        };
        let growths = app.open_asks.iter().map(|&ask| &app.asks[ask]).take_while(|ask| ask.grows.is_some());
        growths.filter(is_stuck).map(|ask| ask.size).sum()
    }

    /// What a leaf's active apps wait for within their users' limits: with and without what they have reserved.
    pub fn demand(&self, id: QueueId, partition: PartitionId) -> (Resources, Resources) {
        let leaf = self.leaf(id);
        let waiting = leaf.ranking.waiting().map(|rank| &self.apps[AppId(rank.id)]);
        // No kill would help an app that no node takes.
        let mut apps: Vec<_> = waiting.filter(|app| self.partitions[partition.index()].admits(&app.account)).collect();
        apps.sort_unstable_by_key(|app| app.member);
        let mut demand = (Resources::ZERO, Resources::ZERO);
        for own in apps.chunk_by(|one, other| one.member == other.member) {
            let (mut pending, mut unreserved) = (Resources::ZERO, Resources::ZERO);
            for app in own {
                let holdings = app.holdings.get(partition);
                pending += holdings.pending;
                unreserved +=
                    (holdings.pending - holdings.reserved - self.stuck_growths(app, partition)).at_least_zero();
            }
            let used = leaf.members[own[0].member].books.get(partition).used;
            let headroom = (self.user_limit::<WIDE>(id, own[0].member, partition, Mode::Own) - used).at_least_zero();
            demand = (demand.0 + pending.each_min(headroom), demand.1 + unreserved.each_min(headroom));
        }
        demand
    }
}
