//! A queue below its guarantee may clear the nodes that it has reserved of containers from queues of lower priority,
//! whatever those queues' own guarantees.

use std::collections::{BTreeMap, BTreeSet};

use heddle_sdk::*;

use crate::Draft;

/// Serves reservations that are at least `delay` old.
pub fn favour_priority(draft: &mut Draft, delay: Millis) {
    let tree = &draft.tree;
    let outranks_any =
        |queue| tree.place(queue).is_some_and(|one| tree.leaves().any(|(other, _)| tree.outranks(one, other)));
    let mut reservations: Vec<_> = draft.cluster.reserved_nodes().iter().filter_map(|node| node.reservation).collect();
    reservations.retain(|reservation| outranks_any(reservation.queue));
    if reservations.is_empty() {
        return;
    }
    let now = draft.cluster.now();
    let nodes = draft.overview.partition_ids().flat_map(|partition| draft.cluster.nodes(partition));
    let mut nodes: BTreeMap<NodeId, Node> = nodes.map(|node| (node.id, node)).collect();
    let mut promised: BTreeMap<(QueueId, PartitionId), Resources> = BTreeMap::new();
    let mut spoken_for = BTreeSet::new();

    for reservation in by_rank_then_age(draft, reservations) {
        let Some(place) = draft.tree.place(reservation.queue) else { continue };
        let (queue, share) = (&draft.tree.queues[place], draft.tree.share(place, reservation.partition));
        let promised = promised.entry((queue.id, reservation.partition)).or_default();
        let starved = draft.scale.exceeds(share.guarantee, share.used - share.reserved + *promised);
        if !starved || now.saturating_sub(reservation.started) < delay {
            continue;
        }
        let clearable =
            |node: &Node| if spoken_for.contains(&node.id) { None } else { in_the_way(draft, node, &reservation) };
        if let Some(victims) = clearable(&nodes[&reservation.node]) {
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
            let mut vacant =
                nodes.values().filter(|node| node.partition == reservation.partition && node.reservation.is_none());
            let Some(to) = vacant.find(|node| clearable(node).is_some()).map(|node| node.id) else { continue };
            spoken_for.insert(to);
            nodes.entry(reservation.node).and_modify(|node| node.reservation = None);
            draft.plan.moves.push(ReservationMove { reservation: reservation.id, to });
        }
    }
}

/// The further victims that would make room on `node` for `reservation`, if that can be done.
fn in_the_way(draft: &Draft, node: &Node, reservation: &Container) -> Option<Vec<Container>> {
    let containers = by_rank_then_age(draft, draft.cluster.containers_on(node.id));
    let (chosen, others): (Vec<&Container>, Vec<_>) =
        containers.iter().partition(|container| draft.is_chosen(container));
    let mut room = node.free + chosen.iter().map(|container| container.size).sum();
    let (mut budget, mut victims) = (draft.budget, Vec::new());
    let mut others = others
        .into_iter()
        .filter(|other| outranks(draft, reservation, other) && !other.is_master() && !other.protected);
    while !draft.scale.calculator.fits(reservation.size, room) {
        let victim = others.find(|other| !draft.scale.exceeds(other.size, budget))?;
        budget -= victim.size;
        room += victim.size;
        victims.push(*victim);
    }
    Some(victims)
}

fn outranks(draft: &Draft, one: &Container, other: &Container) -> bool {
    let places = draft.tree.place(one.queue).zip(draft.tree.place(other.queue));
    places.is_some_and(|(one, other)| draft.tree.outranks(one, other))
}

/// Rank between queues is only a partial order, which a library sort may reject; insertion does not mind.
fn by_rank_then_age(draft: &Draft, containers: Vec<Container>) -> Vec<Container> {
    let mut sorted: Vec<Container> = Vec::with_capacity(containers.len());
    for container in containers {
        let goes_before = |placed: &Container| {
            outranks(draft, &container, placed)
                || (!outranks(draft, placed, &container) && container.started < placed.started)
        };
        sorted.insert(sorted.partition_point(|placed| !goes_before(placed)), container);
    }
    sorted
}
