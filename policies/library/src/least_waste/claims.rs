//! The requests that starved queues wait with.

use std::collections::{BTreeMap, BTreeSet};

use heddle_sdk::*;

use super::ledger::Ledger;
use super::market::Market;

/// One starved leaf's requests, in the order in which it serves them.
pub struct Claims {
    pub leaf: usize,
    pub requests: Vec<(App, Request)>,
    pub users: BTreeMap<UserId, User>,
}

/// The leaf that has waited longest goes first. That order lasts from round to round, so each keeps its victims.
pub fn gather(ledger: &Ledger, cluster: &dyn Cluster) -> Vec<Claims> {
    let partition = ledger.partition;
    let claims_of = |(leaf, queue): (usize, &Queue)| {
        let apps = cluster.apps(queue.id, partition).into_iter().filter(|app| app.active && !app.pending.is_zero());
        let requests = apps.flat_map(|app| cluster.requests(app.id).into_iter().map(move |request| (app, request)));
        Claims {
            leaf,
            requests: requests.filter(|(_, request)| request.partition == partition).collect(),
            users: cluster.users(queue.id, partition).into_iter().map(|user| (user.id, user)).collect(),
        }
    };
    let mut claims: Vec<_> = ledger.starved_leaves().map(claims_of).collect();
    claims.sort_by_cached_key(|claims| claims.requests.iter().map(|(_, request)| request.since).min());
    claims
}

/// Whether room could be made for even one container, at any price.
pub fn any_could_be_met(claims: &[Claims], market: &mut Market, scale: Scale) -> bool {
    let mut tried = BTreeSet::new();
    claims.iter().any(|Claims { leaf, requests, users }| {
        requests.iter().any(|(app, request)| {
            let (size, user) = (request.size, users.get(&app.user).copied().unwrap_or_default());
            market.ledger.is_owed(*leaf, size)
                && !scale.exceeds(user.used - traded(request, 0), user.limit)
                && tried.insert((market.ledger.tree.parent(*leaf), size))
                && market.could_fit(size, &market.ledger.reach(*leaf, size))
        })
    })
}

/// The reservation that makes way when the request starts a container, after `placed` others.
pub fn traded(request: &Request, placed: u32) -> Resources {
    if placed < request.reserved { request.size } else { Resources::ZERO }
}
