//! A queue below its guarantee may clear the nodes that it has reserved of containers from queues of lower priority,
//! whatever those queues' own guarantees.

use std::collections::{BTreeMap, BTreeSet};

use heddle_sdk::*;

use crate::{Draft, Tree};

/// Serves reservations that are at least `delay` old.
pub fn favour_priority(draft: &mut Draft, delay: Millis) {
    let mut reservations: Vec<_> = draft.cluster.reserved_nodes().iter().filter_map(|node| node.reservation).collect();
    let mut ranks = Ranks::default();
    reservations.retain(|reservation| ranks.of(&draft.tree, reservation.queue).is_some());
    if reservations.is_empty() {
        return;
    }
    let now = draft.cluster.now();
    let nodes = draft.overview.partition_ids().flat_map(|partition| draft.cluster.nodes(partition));
    let mut nodes: BTreeMap<NodeId, Node> = nodes.map(|node| (node.id, node)).collect();
    let mut promised: BTreeMap<(QueueId, PartitionId), Resources> = BTreeMap::new();
    let (mut spoken_for, mut searches) = (BTreeSet::new(), BTreeMap::<_, Search>::new());

    for reservation in by_rank_then_age(draft, reservations) {
        let Some(place) = draft.tree.place(reservation.queue) else { continue };
        let (queue, share) = (&draft.tree.queues[place], draft.tree.share(place, reservation.partition));
        let promised = promised.entry((queue.id, reservation.partition)).or_default();
        let starved = draft.scale.exceeds(share.guarantee, share.used - share.reserved + *promised);
        if !starved || now.saturating_sub(reservation.started) < delay {
            continue;
        }
        let clearable = |node: &NodeId| match spoken_for.contains(node) {
            true => Err(Obstacle::Node),
            false => in_the_way(draft, &nodes[node], &reservation),
        };
        if let Ok(victims) = clearable(&reservation.node) {
            spoken_for.insert(reservation.node);
            *promised += reservation.size;
            for victim in &victims {
                draft.budget -= victim.size;
                draft.choose(victim);
            }
            if let Some(eviction) =
                draft.explain(|| format!("{} has a higher priority and waits for its guarantee", queue.path))
            {
                eviction.beneficiary = Some(reservation.app);
            }
        } else if draft.rules.move_reservations && !reservation.borrowed && !reservation.protected {
            let is_vacant = |node: &&Node| node.partition == reservation.partition && node.reservation.is_none();
            let search = searches.entry((reservation.partition, ranks.of(&draft.tree, queue.id), reservation.size));
            let search = search.or_insert_with(|| Search::new(nodes.values().filter(is_vacant).map(|node| node.id)));
            let Some(to) = search.first(draft.budget, clearable) else { continue };
            spoken_for.insert(to);
            nodes.entry(reservation.node).and_modify(|node| node.reservation = None);
            let here = searches.iter_mut().filter(|((partition, ..), _)| *partition == reservation.partition);
            here.for_each(|(_, search)| _ = search.untried.insert(reservation.node));
            draft.plan.moves.push(ReservationMove { reservation: reservation.id, to });
        }
    }
}

/// Numbers queues, so that two have the same number if they outrank the same leaves.
#[derive(Default)]
struct Ranks {
    known: BTreeMap<QueueId, Option<usize>>,
    numbers: BTreeMap<Vec<bool>, usize>,
}

impl Ranks {
    /// `None` for a queue that outranks nobody.
    fn of(&mut self, tree: &Tree, queue: QueueId) -> Option<usize> {
        *self.known.entry(queue).or_insert_with(|| {
            let (place, next) = (tree.place(queue)?, self.numbers.len());
            let outranked: Vec<_> = tree.leaves().map(|(other, _)| tree.outranks(place, other)).collect();
            outranked.contains(&true).then(|| *self.numbers.entry(outranked).or_insert(next))
        })
    }
}

/// The vacant nodes that reservations of one rank and size might still move to. Without this, each of them would look
/// into every node.
struct Search {
    untried: BTreeSet<NodeId>,
    /// Those that cost more than `budget`.
    too_dear: Vec<NodeId>,
    budget: Resources,
}

impl Search {
    fn new(vacant: impl Iterator<Item = NodeId>) -> Self {
        Self { untried: vacant.collect(), too_dear: Vec::new(), budget: Resources::ZERO }
    }

    fn first<T>(&mut self, budget: Resources, clear: impl Fn(&NodeId) -> Result<T, Obstacle>) -> Option<NodeId> {
        if std::mem::replace(&mut self.budget, budget) != budget {
            self.untried.extend(self.too_dear.drain(..));
        }
        loop {
            let node = self.untried.pop_first()?;
            match clear(&node) {
                Ok(_) => return Some(node),
                Err(Obstacle::Budget) => self.too_dear.push(node),
                Err(Obstacle::Node) => {}
            }
        }
    }
}

enum Obstacle {
    /// Too little on it may be taken, for the rest of the round.
    Node,
    Budget,
}

/// The further victims that would make room on `node` for `reservation`, if that can be done.
fn in_the_way(draft: &Draft, node: &Node, reservation: &Container) -> Result<Vec<Container>, Obstacle> {
    let containers = draft.cluster.containers_on(node.id);
    let mut room = node.free + containers.iter().filter(|it| draft.is_chosen(it)).map(|it| it.size).sum();
    let may_go =
        |it: &&Container| !draft.is_chosen(it) && outranks(draft, reservation, it) && !it.is_master() && !it.protected;
    if !draft.scale.calculator.fits(reservation.size, room + containers.iter().filter(may_go).map(|it| it.size).sum()) {
        return Err(Obstacle::Node);
    }
    let (containers, mut budget, mut victims) = (by_rank_then_age(draft, containers), draft.budget, Vec::new());
    let mut others = containers.iter().filter(may_go);
    while !draft.scale.calculator.fits(reservation.size, room) {
        let victim = others.find(|other| !draft.scale.exceeds(other.size, budget)).ok_or(Obstacle::Budget)?;
        budget -= victim.size;
        room += victim.size;
        victims.push(*victim);
    }
    Ok(victims)
}

fn outranks(draft: &Draft, one: &Container, other: &Container) -> bool {
    let places = draft.tree.place(one.queue).zip(draft.tree.place(other.queue));
    places.is_some_and(|(one, other)| draft.tree.outranks(one, other))
}

/// Rank between queues is only a partial order, which a library sort may reject; insertion does not mind.
fn by_rank_then_age(draft: &Draft, containers: Vec<Container>) -> Vec<Container> {
    let mut sorted: Vec<&Container> = Vec::with_capacity(containers.len());
    for container in &containers {
        let goes_before = |placed: &Container| {
            outranks(draft, container, placed)
                || (!outranks(draft, placed, container) && container.started < placed.started)
        };
        sorted.insert(sorted.partition_point(|placed| !goes_before(placed)), container);
    }
    sorted.into_iter().copied().collect()
}
