//! What a leaf is owed and waits for, and whether preemption could supply it.

use std::collections::BTreeMap;

use heddle_core::{Role, Scheduler};
use heddle_sdk::{App, Container, Node, NodeId, PartitionId, Queue, QueueId, Resources, Share};

pub(super) struct Claims<'a> {
    scheduler: &'a Scheduler,
    queues: &'a [Queue],
    leaf: QueueId,
    partition: PartitionId,
    sizes: Vec<Resources>,
    /// Over the partition's nodes.
    idle: Resources,
}

impl<'a> Claims<'a> {
    /// The requests that are next for the leaf's apps, want more than they have reserved, and fit within their users'
    /// limits and the leaf's guarantee. `None` if there are none.
    pub fn of(leaf: &Queue, partition: PartitionId, queues: &'a [Queue], scheduler: &'a Scheduler) -> Option<Self> {
        let (cluster, calculator) = (scheduler.cluster(), scheduler.config().calculator);
        let share = Some(&leaf.shares[partition.index()]).filter(|share| !share.demand.is_zero())?;
        let users = cluster.users(leaf.id, partition);
        let claim = |app: App| {
            let user = users.iter().find(|user| app.active && user.id == app.user)?;
            let next = cluster.requests(app.id).into_iter().next()?;
            let room = (user.limit - user.used).each_min(share.guarantee - share.used);
            (next.partition == partition && next.count > next.reserved && calculator.fits(next.size, room))
                .then_some(next.size)
        };
        let sizes: Vec<_> = cluster.apps(leaf.id, partition).into_iter().filter_map(claim).collect();
        let idle = || cluster.nodes(partition).iter().map(|node| node.free).sum();
        (!sizes.is_empty()).then(|| Self { scheduler, queues, leaf: leaf.id, partition, sizes, idle: idle() })
    }

    /// Whether the partition's idle room would hold one of them, if it were all on one node.
    pub fn fit_idle_room(&self) -> bool {
        self.sizes.iter().any(|&size| self.scheduler.config().calculator.has_room(self.idle, size))
    }

    /// A node on which unprotected tasks of queues beyond the dead zone would make room for one of them.
    pub fn remedy(&self) -> Option<NodeId> {
        let nodes = self.scheduler.cluster().nodes(self.partition);
        let tasks = self.killable_tasks(&nodes);
        let would_make_room = |node: &&Node| {
            let mut given = BTreeMap::<QueueId, Resources>::new();
            for task in tasks.iter().filter(|task| task.node == node.id) {
                let given = given.entry(task.queue).or_default();
                if self.owes(task.queue, *given) {
                    *given += task.size;
                }
            }
            let room = node.free + given.values().copied().sum();
            !given.is_empty() && self.sizes.iter().any(|&size| self.scheduler.config().calculator.has_room(room, size))
        };
        nodes.iter().find(would_make_room).map(|node| node.id)
    }

    fn killable_tasks(&self, nodes: &[Node]) -> Vec<Container> {
        // The host spares a container that is larger than the operator lets one round take.
        let (cluster, cap) = (self.scheduler.cluster(), self.scheduler.round().cap);
        let mut tasks: Vec<_> = nodes.iter().flat_map(|node| cluster.containers_on(node.id)).collect();
        tasks.retain(|task| task.is_preemptable() && !task.is_master() && task.queue != self.leaf);
        tasks.retain(|task| self.scheduler.config().calculator.fits(task.size, cap));
        tasks.retain(|task| self.owes(task.queue, Resources::ZERO));
        for protection in self.scheduler.policies().filter(|policy| policy.fills(Role::Protection)) {
            if !tasks.is_empty() {
                let mut verdicts = protection.protects(&tasks, cluster).unwrap_or_default().into_iter();
                tasks.retain(|_| verdicts.next() == Some(false));
            }
        }
        tasks
    }

    /// Whether `donor` is still beyond the dead zone without `given`, and the room is owed all the way across the tree:
    /// up to their common ancestor, each queue above it is too, and each above the leaf is below its guarantee.
    /// A common ancestor that is below its own guarantee in what is scarce is itself owed, by queues outside it.
    fn owes(&self, donor: QueueId, given: Resources) -> bool {
        let (config, scale) = (self.scheduler.config(), self.scheduler.cluster().overview().scale());
        let (giving, taking) = (self.lineage(donor), self.lineage(self.leaf));
        let common = giving.iter().rev().zip(taking.iter().rev()).take_while(|(one, other)| one.0 == other.0).count();
        let (margin, mut giving) = (1.0 + config.preemption.dead_zone, giving[..giving.len() - common].iter());
        let (_, ancestor) = taking[taking.len() - common];
        let is_short_of = |kind| self.sizes.iter().any(|size| size[kind] > self.idle[kind]);
        let is_full = |kind| is_short_of(kind) && ancestor.used[kind] >= ancestor.guarantee[kind];
        let is_contended = common == 1 || (0..config.calculator.counted()).any(is_full);
        is_contended
            && giving
                .all(|(_, share)| scale.exceeds(share.used - share.reserved - given, share.guarantee.scaled(margin)))
            && taking[..taking.len() - common].iter().all(|(_, share)| scale.exceeds(share.guarantee, share.used))
    }

    fn lineage(&self, leaf: QueueId) -> Vec<(QueueId, &Share)> {
        let find = |id: QueueId| self.queues.iter().find(|queue| queue.id == id);
        let lineage = std::iter::successors(find(leaf), |queue| find(queue.parent?));
        lineage.map(|queue| (queue.id, &queue.shares[self.partition.index()])).collect()
    }
}
