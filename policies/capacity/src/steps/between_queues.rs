//! Queues that hold more than their ideal give the excess back. Nothing here asks whether the freed room fits a request.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heddle_sdk::*;

use crate::{Aim, Draft, Ideal, Owed};

/// Takes room from borrowers for queues that wait below their guarantee.
pub fn restore_guarantees(draft: &mut Draft) -> Ideal {
    let aim = Aim { for_reservations: draft.rules.count_reserved_demand, beyond_guarantees: false };
    collect_excess(draft, aim, None, "holds more than its share, and another queue waits for its guarantee")
}

/// Takes room from borrowers for other queues that would borrow too.
pub fn balance_borrowers(draft: &mut Draft, wait: Millis) -> Ideal {
    let aim = Aim { for_reservations: false, beyond_guarantees: true };
    collect_excess(draft, aim, Some(wait).filter(|&wait| wait > 0), "borrows more than its share of the spare room")
}

fn collect_excess(draft: &mut Draft, aim: Aim, wait: Option<Millis>, reason: &str) -> Ideal {
    let ideal = Ideal::new(draft, aim).less_victims(draft);
    draft.expect_victims(ideal.targets.iter().flatten().copied().sum());
    let mut for_whom = None;
    for (place, leaf) in draft.tree.leaves() {
        let mut owed = Owed::new(ideal.owed_by(place, draft.scale), draft.rules.conservative_drf);
        if owed.is_paid() {
            continue;
        }
        let for_whom = for_whom.get_or_insert_with(|| name_gainers(draft, &ideal));
        take_from_leaf(draft, leaf, &mut owed);
        if let Some(eviction) = draft.explain(|| format!("{} {reason}{for_whom}", leaf.path)) {
            eviction.wait = wait;
        }
    }
    ideal
}

/// The first few leaves that wait, and would hold more under `ideal`, as the end of a reason.
fn name_gainers(draft: &Draft, ideal: &Ideal) -> String {
    const NAMED: usize = 3;
    let gains = |&(place, leaf): &(usize, &Queue)| {
        let mut shares = leaf.shares.iter().zip(&ideal.amounts);
        shares.any(|(share, ideal)| !share.demand.is_zero() && draft.scale.exceeds(ideal[place], share.used))
    };
    let paths: Vec<_> = draft.tree.leaves().filter(gains).map(|(_, leaf)| leaf.path.as_str()).collect();
    match paths.len() {
        0 => String::new(),
        1..=NAMED => format!("; the room is for {}", paths.join(", ")),
        all => format!("; the room is for {} and {} more", paths[..NAMED].join(", "), all - NAMED),
    }
}

/// In an inner scope, pays what the enclosing plan still takes out of the leaves that are furthest over their guarantee.
pub fn pay_debts(draft: &mut Draft) {
    for partition in draft.overview.partition_ids() {
        let owed = draft.round.owed.iter().filter(|debt| debt.partition == partition && debt.node.is_none());
        let paid = draft.victims.iter().filter(|victim| victim.partition == partition);
        let unpaid = owed.map(|debt| debt.amount).sum::<Resources>() - paid.map(|victim| victim.size).sum();
        if !draft.scale.is_positive(unpaid.at_least_zero()) {
            continue;
        }
        let fullness = |leaf: &Queue| leaf.shares[partition.index()].used_of_guarantee;
        let mut leaves: Vec<_> = draft.tree.leaves().map(|(_, leaf)| leaf).filter(|leaf| leaf.preemptable).collect();
        leaves.sort_by(|one, other| fullness(other).total_cmp(&fullness(one)));
        let mut owed = Owed::new([(partition, unpaid)], false);
        for leaf in leaves.into_iter().take_while(|leaf| fullness(leaf) > 1.0) {
            take_from_leaf(draft, leaf, &mut owed);
            draft.explain(|| {
                format!("{} is furthest over its guarantee in a subtree that must give room back", leaf.path)
            });
        }
    }
}

/// Pays `owed` with a leaf's containers: first those borrowing a shared partition, then those of the apps that are
/// served last, and masters only at the end.
pub fn take_from_leaf(draft: &mut Draft, leaf: &Queue, owed: &mut Owed) {
    if owed.is_paid() {
        return;
    }
    let apps = draft.cluster.apps(leaf.id, PartitionId::DEFAULT);
    let last_first = || apps.iter().rev().filter(|app| app.active).map(|app| app.id);
    if owed.partitions().iter().any(|partition| draft.overview.partitions[partition.index()].shared) {
        take_borrowed(draft, last_first(), owed);
    }

    let mut masters = Vec::new();
    if draft.has_victim_key() {
        let mut containers: Vec<_> = last_first().flat_map(|app| draft.containers_to_give(app)).collect();
        draft.reorder(&mut containers);
        take_tasks(draft, containers.iter(), owed, &mut masters);
    } else {
        for app in last_first() {
            if owed.is_paid() {
                break;
            }
            let containers = draft.containers_to_keep(app);
            take_tasks(draft, containers.iter().rev(), owed, &mut masters);
        }
    }
    take_masters(draft, leaf, &masters, owed);
}

fn take_borrowed(draft: &mut Draft, apps: impl Iterator<Item = AppId>, owed: &mut Owed) {
    let mut borrowed: Vec<_> =
        apps.flat_map(|app| draft.cluster.containers_of(app)).filter(|held| held.borrowed).collect();
    borrowed.sort_by_key(|container| Reverse((container.app, container.id)));
    draft.reorder(&mut borrowed);
    for container in &borrowed {
        if container.state == ContainerState::Reserved && !draft.rules.emulate_hadoop {
            // It may be made again at once. If it paid, as in Hadoop, it could pay in every round and free nothing.
            draft.drop_reservation(container);
        } else {
            draft.choose_toward(owed, container);
        }
    }
}

/// Reservations go first, since dropping one loses no work.
fn take_tasks<'a>(
    draft: &mut Draft,
    containers: impl Iterator<Item = &'a Container> + Clone,
    owed: &mut Owed,
    masters: &mut Vec<Container>,
) {
    let mut reservations: Vec<_> =
        containers.clone().filter(|container| container.state == ContainerState::Reserved).collect();
    reservations.sort_by_key(|reservation| reservation.id);
    for reservation in oldest_request_first(&reservations) {
        if !owed.is_paid() && !draft.is_chosen(reservation) && !draft.is_dropped(reservation) {
            draft.choose_toward(owed, reservation);
            draft.drop_reservation(reservation);
        }
    }
    for container in containers.filter(|container| container.state == ContainerState::Running) {
        if owed.is_paid() {
            break;
        } else if !container.is_master() {
            draft.choose_toward(owed, container);
        } else if !draft.is_chosen(container) {
            masters.push(*container);
        }
    }
}

/// Keeps each request's reservations together, in the order given.
fn oldest_request_first<'a>(reservations: &[&'a Container]) -> Vec<&'a Container> {
    let mut firsts = BTreeMap::new();
    let mut grouped = reservations.to_vec();
    grouped.sort_by_cached_key(|it| *firsts.entry((it.app, it.request)).or_insert(it.id));
    grouped
}

/// A queue keeps as many masters as its guarantee allows it.
fn take_masters(draft: &mut Draft, leaf: &Queue, masters: &[Container], owed: &mut Owed) {
    let allowed = leaf.shares[PartitionId::DEFAULT.index()].guarantee.scaled(leaf.master_share.into());
    let mut held: Resources = masters.iter().map(|master| master.size).sum();
    for master in masters {
        if draft.scale.exceeds(held, allowed) && draft.choose_toward(owed, master) {
            held -= master.size;
        }
    }
}
