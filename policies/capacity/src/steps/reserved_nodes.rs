//! Clears a node so that the reservation on it can start, at the cost of queues that hold more than their ideal.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heddle_sdk::*;

use crate::{Aim, Draft, Ideal, Tree};

/// The nodes that are cheapest to clear go first. A node is cleared completely or not at all.
pub fn clear_reserved_nodes(draft: &mut Draft) {
    clear(draft, |draft| draft.cluster.reserved_nodes());
}

/// The same for the nodes on which a container waits to grow, which room anywhere else would not help.
pub fn make_room_to_grow(draft: &mut Draft) {
    let mut nodes = unreserved_growths(draft);
    if draft.round.queues[Tree::TOP].shares.iter().any(|share| !share.reserved.is_zero()) {
        let is_for_growth = |node: &Node| node.reservation.is_some_and(|reservation| reservation.is_growth());
        nodes.extend(draft.cluster.reserved_nodes().into_iter().filter(is_for_growth));
    }
    if !nodes.is_empty() {
        clear(draft, |_| nodes);
    }
}

/// Nothing can be reserved in a full cluster. These are the nodes as they would be with the growths' reservations.
fn unreserved_growths(draft: &Draft) -> Vec<Node> {
    let (cluster, mut found) = (draft.cluster, Vec::new());
    for partition in draft.overview.partition_ids() {
        // Such a growth is demand that is neither reserved nor counted as unreserved.
        let has_any = |share: &Share| !(share.demand - share.unreserved_demand).is_within(share.reserved);
        let leaves = draft.tree.leaves().filter(|(place, _)| has_any(draft.tree.share(*place, partition)));
        let apps = leaves.flat_map(|(_, leaf)| cluster.apps(leaf.id, partition)).filter(|app| !app.pending.is_zero());
        let mut wanted = BTreeMap::new();
        for app in apps {
            for growth in cluster.requests(app.id).iter().filter(|it| it.is_growth() && it.reserved == 0) {
                let reservation = Container { app: app.id, partition, size: growth.size, ..Container::default() };
                growth.preferred_nodes.iter().for_each(|&node| _ = wanted.entry(node).or_insert(reservation));
            }
        }
        if !wanted.is_empty() {
            let vacant = cluster.nodes(partition).into_iter().filter(|node| node.reservation.is_none());
            found.extend(vacant.filter_map(|node| Some(Node { reservation: Some(*wanted.get(&node.id)?), ..node })));
        }
    }
    found
}

fn clear(draft: &mut Draft, nodes: impl FnOnce(&Draft) -> Vec<Node>) {
    let mut targets = Ideal::new(draft, Aim { for_reservations: true, beyond_guarantees: false }).targets;
    if !targets.iter().flatten().any(|target| draft.scale.is_positive(*target)) {
        return;
    }
    let blocked = nodes(draft).into_iter().filter_map(|node| Blocked::new(draft, node));
    let mut by_cost: Vec<_> = blocked.filter_map(|node| Some((node.cost(draft, &targets)?, node))).collect();
    by_cost.sort_by(|(one, _), (other, _)| one.total_cmp(other));
    for (_, node) in by_cost {
        node.clear(draft, &mut targets[node.reservation.partition.index()]);
    }
}

/// A node whose reservation does not fit yet.
struct Blocked {
    reservation: Container,
    room: Resources,
    /// With their queues' places; those of the newest apps first.
    tasks: Vec<(usize, Container)>,
}

impl Blocked {
    fn new(draft: &Draft, node: Node) -> Option<Self> {
        let room = node.free + node.killable;
        let reservation =
            node.reservation.filter(|reservation| !draft.scale.calculator.fits(reservation.size, room))?;
        let mut tasks = draft.cluster.containers_on(node.id);
        tasks.retain(|task| task.state != ContainerState::Killable && !task.is_master() && !task.protected);
        tasks.sort_by_key(|task| Reverse((task.app, task.id)));
        draft.reorder(&mut tasks);
        let tasks = tasks.into_iter().filter_map(|task| Some((draft.tree.place(task.queue)?, task))).collect();
        Some(Self { reservation, room, tasks })
    }

    /// The tasks whose end would make room, out of those that `allow` accepts; and whether they are enough.
    fn in_the_way(
        &self,
        scale: Scale,
        mut allow: impl FnMut(usize, Resources) -> bool,
    ) -> (Vec<(usize, Container)>, bool) {
        let (mut room, mut found) = (self.room, Vec::new());
        for &(place, task) in self.tasks.iter().filter(|(place, task)| allow(*place, task.size)) {
            room += task.size;
            found.push((place, task));
            if scale.calculator.fits(self.reservation.size, room) {
                return (found, true);
            }
        }
        (found, false)
    }

    /// How much would be killed, as a multiple of the reservation.
    fn cost(&self, draft: &Draft, targets: &[Vec<Resources>]) -> Option<f32> {
        let (calculator, targets) = (draft.scale.calculator, &targets[self.reservation.partition.index()]);
        let affordable = |place: usize, size| calculator.fits(size, targets[place].each_min(draft.budget));
        let (tasks, enough) = self.in_the_way(draft.scale, affordable);
        let killed = tasks.iter().filter(|(_, task)| !draft.is_chosen(task)).map(|(_, task)| task.size).sum();
        enough.then(|| calculator.ratio(killed, self.reservation.size))
    }

    fn clear(&self, draft: &mut Draft, targets: &mut [Resources]) {
        let scale = draft.scale;
        let (mut tasks, enough) = self.in_the_way(scale, |place, size| {
            let affordable = scale.calculator.fits(size, targets[place].each_min(draft.budget));
            if affordable {
                targets[place] -= size;
                draft.budget -= size;
            }
            affordable
        });
        tasks.retain(|(_, task)| !draft.is_chosen(task));
        for (place, task) in &tasks {
            // A failed attempt is refunded to the queues but not to the budget, as in Hadoop.
            if enough { draft.choose(task) } else { targets[*place] += task.size }
        }
        if let Some(eviction) =
            draft.explain(|| "its queue is over its share, and its node is reserved for another app".into())
        {
            eviction.beneficiary = Some(self.reservation.app);
        }
    }
}
