//! The requests that starved queues wait with.

use std::collections::BTreeMap;

use heddle_capacity::Draft;
use heddle_sdk::*;

use super::ledger::Ledger;
use super::market::Market;
use super::shortlist::Shortlists;

/// How many apps that cannot be helped are passed over in one leaf. It keeps a round short however long the backlog.
const MOST_PASSED_OVER: usize = 200;

/// One starved leaf's waiting apps, in the order in which it serves them.
pub struct Claims {
    pub leaf: usize,
    partition: PartitionId,
    apps: Vec<App>,
    users: BTreeMap<UserId, User>,
}

/// The leaf with the oldest waiting app goes first. That order lasts from round to round, so each keeps its victims.
pub fn gather(ledger: &Ledger, cluster: &dyn Cluster) -> Vec<Claims> {
    let partition = ledger.partition;
    let claims_of = |(leaf, queue): (usize, &Queue)| {
        let mut apps = cluster.apps(queue.id, partition);
        apps.retain(|app| app.active && !app.pending.is_zero());
        let users = cluster.users(queue.id, partition).into_iter().map(|user| (user.id, user)).collect();
        Claims { leaf, partition, apps, users }
    };
    let mut claims: Vec<_> = ledger.starved_leaves().map(claims_of).collect();
    claims.sort_by_cached_key(|claims| claims.apps.iter().map(|app| app.id).min());
    claims
}

impl Claims {
    /// Shows the requests in turn to `serve`, which says whether it found room for any of one's containers.
    pub fn walk(
        &mut self,
        cluster: &dyn Cluster,
        scale: Scale,
        mut serve: impl FnMut(AppId, &Request, &mut User) -> bool,
    ) {
        let mut passed_over = 0;
        for app in &self.apps {
            let user = self.users.entry(app.user).or_default();
            if passed_over < MOST_PASSED_OVER && !scale.exceeds(user.used - app.reserved, user.limit) {
                let requests =
                    cluster.requests(app.id).into_iter().filter(|it| it.partition == self.partition && !it.is_growth());
                passed_over += usize::from(requests.filter(|request| serve(app.id, request, user)).count() == 0);
            }
        }
    }
}

/// Whether room could be made for even one container, at any price.
pub fn any_could_be_met(claims: &mut [Claims], market: &mut Market, draft: &Draft) -> bool {
    let (mut shortlists, mut found) = (Shortlists::default(), false);
    claims.iter_mut().any(|claims| {
        let leaf = claims.leaf;
        claims.walk(draft.cluster, draft.scale, |_, request, user| {
            found = found
                || (market.ledger.is_owed(leaf, request.size)
                    && !draft.scale.exceeds(user.used - traded(request, 0), user.limit)
                    && (market.ledger.reaches(leaf, request.size))
                        .any(|reach| shortlists.cheapest(market, request.size, 1, &reach).is_some()));
            false
        });
        found
    })
}

/// The reservation that makes way when the request starts a container, after `placed` others.
pub fn traded(request: &Request, placed: u32) -> Resources {
    if placed < request.reserved { request.size } else { Resources::ZERO }
}
