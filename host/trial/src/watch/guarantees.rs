//! Whether a queue is left below its guarantee although preemption could help it.

use std::collections::BTreeMap;

use heddle_core::{Role, Scheduler};
use heddle_sdk::*;

use super::{Misbehaviour, Notes};

/// How long a policy may leave a queue without any gain, on top of the wait before a kill.
const PATIENCE: Millis = 600_000;
/// How often a shortfall's remedy is looked for, since that asks the protections.
const RECHECK: Millis = 30_000;

#[derive(Default)]
pub(super) struct Guarantees {
    pub shortfall: Millis,
    pub busy: Millis,
    last_look: Millis,
    busy_leaves: u64,
    short: BTreeMap<(QueueId, PartitionId), Shortfall>,
}

struct Shortfall {
    /// The most that the queue has held since it fell short.
    best: Resources,
    checked: Option<Millis>,
    /// Since when there has been a remedy, and no gain.
    neglected: Option<Millis>,
}

impl Guarantees {
    pub fn look(&mut self, scheduler: &Scheduler, queues: &[Queue], now: Millis, notes: &Notes) {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.last_look, now));
        self.shortfall += elapsed * self.short.len() as u64;
        self.busy += elapsed * std::mem::take(&mut self.busy_leaves);

        let (cluster, mut earlier) = (scheduler.cluster(), std::mem::take(&mut self.short));
        let overview = cluster.overview();
        let is_enforced = scheduler.round_interval().is_some() && !scheduler.config().preemption.observe_only;
        for partition in overview.partition_ids() {
            let view = View { scheduler, queues, partition, scale: overview.scale() };
            for leaf in queues.iter().filter(|queue| queue.is_leaf) {
                let share = view.share(leaf);
                self.busy_leaves += u64::from(!(share.used + share.demand).is_zero());
                let claims = view.claims(leaf);
                if claims.is_empty() {
                    continue;
                }
                let held = share.used - share.reserved;
                let known = earlier.remove(&(leaf.id, partition)).filter(|known| !view.scale.exceeds(held, known.best));
                let mut short = known.unwrap_or(Shortfall { best: held, checked: None, neglected: None });
                if is_enforced && short.checked.is_none_or(|checked| now >= checked + RECHECK) {
                    let remedy = view.remedy(leaf, &claims);
                    (short.checked, short.neglected) = (Some(now), remedy.map(|_| short.neglected.unwrap_or(now)));
                    let waited = now - short.neglected.unwrap_or(now);
                    if let Some(node) = remedy.filter(|_| waited >= PATIENCE + cluster.rules().wait_before_kill) {
                        let detail = format!("{} had waited below its guarantee for {}s", leaf.path, waited / 1000);
                        let remedy = format!("though killing borrowers on n{} would have made room", node.0 + 1);
                        notes.add(Misbehaviour::MissedGuarantee, format!("{detail}, {remedy}"));
                    }
                }
                self.short.insert((leaf.id, partition), short);
            }
        }
    }
}

/// One partition.
struct View<'a> {
    scheduler: &'a Scheduler,
    queues: &'a [Queue],
    partition: PartitionId,
    scale: Scale,
}

impl View<'_> {
    fn share<'q>(&self, queue: &'q Queue) -> &'q Share {
        &queue.shares[self.partition.index()]
    }

    fn lineage(&self, leaf: QueueId) -> impl Iterator<Item = &Queue> {
        let find = |id: QueueId| self.queues.iter().find(|queue| queue.id == id);
        std::iter::successors(find(leaf), move |queue| find(queue.parent?))
    }

    /// The sizes of the requests that are next for the leaf's apps, have no reservation, and fit within their users'
    /// limits and the leaf's guarantee.
    fn claims(&self, leaf: &Queue) -> Vec<Resources> {
        let (cluster, share, calculator) = (self.scheduler.cluster(), self.share(leaf), self.scale.calculator);
        if share.demand.is_zero() {
            return Vec::new();
        }
        let users = cluster.users(leaf.id, self.partition);
        let claim = |app: App| {
            let user = users.iter().find(|user| app.active && user.id == app.user)?;
            let next =
                *cluster.requests(app.id).first().map(|it| (it.partition, it.size, it.count > it.reserved)).as_ref()?;
            let (partition, size, is_unreserved) = next;
            let fits =
                calculator.fits(user.used + size, user.limit) && calculator.fits(share.used + size, share.guarantee);
            (partition == self.partition && is_unreserved && fits).then_some(size)
        };
        cluster.apps(leaf.id, self.partition).into_iter().filter_map(claim).collect()
    }

    /// A node on which unprotected tasks of queues beyond the dead zone would make room for one of the claims.
    fn remedy(&self, leaf: &Queue, claims: &[Resources]) -> Option<NodeId> {
        let (cluster, calculator) = (self.scheduler.cluster(), self.scale.calculator);
        let dead_zone = 1.0 + cluster.rules().dead_zone;
        let is_beyond = |queue: &Queue, given: Resources| {
            self.scale.exceeds(self.share(queue).used - given, self.share(queue).guarantee.scaled(dead_zone))
        };
        let nodes = cluster.nodes(self.partition);
        let mut tasks: Vec<_> = nodes.iter().flat_map(|node| cluster.containers_on(node.id)).collect();
        tasks.retain(|task| task.is_preemptable() && !task.is_master() && task.queue != leaf.id);
        tasks.retain(|task| self.lineage(task.queue).next().is_some_and(|queue| is_beyond(queue, Resources::ZERO)));
        for protection in self
            .scheduler
            .policies()
            .filter(|policy| policy.fills(Role::Protection) && !tasks.is_empty())
            .collect::<Vec<_>>()
        {
            let mut verdicts = protection.protects(&tasks, cluster).unwrap_or_default().into_iter();
            tasks.retain(|_| verdicts.next() == Some(false));
        }

        let would_make_room = |node: &&Node| {
            let (mut room, mut given) = (node.free, BTreeMap::<QueueId, Resources>::new());
            for task in tasks.iter().filter(|task| task.node == node.id) {
                let given = given.entry(task.queue).or_default();
                if self.lineage(task.queue).next().is_some_and(|queue| is_beyond(queue, *given)) {
                    *given += task.size;
                    room += task.size;
                }
            }
            !given.is_empty() && claims.iter().any(|&size| calculator.has_room(room, size))
        };
        nodes.iter().find(would_make_room).map(|node| node.id)
    }
}
