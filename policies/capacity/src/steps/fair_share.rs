//! Equal shares between the apps of one `fair` leaf (YARN-10559).
//!
//! Room moves one request at a time, from a richer app to a poorer one, and only if the donor is still at least as rich
//! afterwards. So every move makes the queue more even, and none can call for its own reversal.

use std::collections::BTreeMap;

use heddle_sdk::*;

use crate::Draft;

/// Users share a leaf by their limits, and each user's apps share that equally. What one does not want goes to the others.
pub fn share_fairly(draft: &mut Draft) {
    for (_, queue) in draft.tree.leaves().filter(|(_, queue)| queue.fair_share_within) {
        // A leaf that is losing room to other queues is evened out once that has settled.
        if draft.victims.iter().any(|victim| victim.queue == queue.id) {
            continue;
        }
        for partition in draft.overview.partition_ids() {
            if queue.shares[partition.index()].used_of_guarantee >= draft.rules.within_queue_threshold {
                Leaf::new(draft, queue, partition).even_out(draft);
            }
        }
    }
}

struct Leaf<'a> {
    queue: &'a Queue,
    partition: PartitionId,
    scale: Scale,
    allowance: Resources,
    /// `used` follows the moves planned so far, here and in `users`.
    apps: Vec<App>,
    users: BTreeMap<UserId, User>,
    /// What each donor could still give, first victim last.
    tasks: BTreeMap<AppId, Vec<Container>>,
}

impl<'a> Leaf<'a> {
    fn new(draft: &Draft, queue: &'a Queue, partition: PartitionId) -> Self {
        let share = &queue.shares[partition.index()];
        Self {
            queue,
            partition,
            scale: draft.scale,
            allowance: draft.scale.larger(share.guarantee, share.used).scaled(draft.rules.within_queue_limit.into()),
            apps: draft.cluster.apps(queue.id, partition).into_iter().filter(|app| app.active).collect(),
            users: draft.cluster.users(queue.id, partition).into_iter().map(|user| (user.id, user)).collect(),
            tasks: BTreeMap::new(),
        }
    }

    fn even_out(mut self, draft: &mut Draft) {
        let mut waiting: Vec<(usize, Option<Vec<Request>>)> =
            (0..self.apps.len()).filter(|&app| !self.apps[app].pending.is_zero()).map(|app| (app, None)).collect();
        while self.scale.calculator.fits(draft.overview.minimum_allocation, self.allowance.each_min(draft.budget)) {
            let by_wealth =
                |one: &usize, other: &usize| self.wealth(waiting[*one].0).partial_cmp(&self.wealth(waiting[*other].0));
            let Some(poorest) = (0..waiting.len()).min_by(|one, other| by_wealth(one, other).unwrap_or(one.cmp(other)))
            else {
                break;
            };
            let (taker, requests) = &mut waiting[poorest];
            let requests = requests.get_or_insert_with(|| draft.cluster.requests(self.apps[*taker].id));
            let next = requests.iter_mut().find(|request| request.partition == self.partition && request.count > 0);
            match next.filter(|request| self.make_room(draft, *taker, request)) {
                Some(request) => request.count -= 1,
                None => drop(waiting.remove(poorest)),
            }
        }
    }

    /// How much of its limit the app's user holds, then how much the app does.
    fn wealth(&self, app: usize) -> (f32, f64) {
        let app = &self.apps[app];
        (self.of_limit(app.user, Resources::ZERO), self.scale.share(app.used))
    }

    fn of_limit(&self, user: UserId, change: Resources) -> f32 {
        let user = &self.users[&user];
        self.scale.divide(user.used + change, user.contended_limit.each_max(Resources::new(1, 0)))
    }

    /// Whether `donor` may give up `given` so that `taker` gets `taken`.
    fn is_fair(&self, donor: &App, given: Resources, taker: &App, taken: Resources) -> bool {
        if donor.user == taker.user {
            return donor.id != taker.id && !self.scale.exceeds(taker.used + taken, donor.used - given);
        }
        let user = &self.users[&taker.user];
        let may_grow = !self.scale.exceeds(user.used, self.scale.larger(user.limit, user.contended_limit));
        may_grow && self.of_limit(donor.user, Resources::ZERO - given) >= self.of_limit(taker.user, taken).max(1.0)
    }

    /// Kills for one container of `request`, in the richest app that can spare it, and holds the room.
    fn make_room(&mut self, draft: &mut Draft, taker: usize, request: &Request) -> bool {
        let mut donors: Vec<_> = (0..self.apps.len()).collect();
        donors.retain(|&donor| self.is_fair(&self.apps[donor], request.size, &self.apps[taker], request.size));
        donors.sort_by(|&one, &other| self.wealth(other).partial_cmp(&self.wealth(one)).unwrap_or(one.cmp(&other)));
        let Some((donor, victims)) =
            donors.into_iter().find_map(|donor| Some((donor, self.victims(draft, donor, taker, request)?)))
        else {
            return false;
        };

        let freed: Resources = victims.iter().map(|victim| victim.size).sum();
        self.allowance -= freed;
        draft.budget -= freed;
        for (app, change) in [(donor, Resources::ZERO - freed), (taker, request.size)] {
            self.apps[app].used += change;
            self.users.entry(self.apps[app].user).or_default().used += change;
        }
        victims.iter().for_each(|victim| draft.choose(victim));
        self.tasks
            .entry(self.apps[donor].id)
            .or_default()
            .retain(|task| victims.iter().all(|victim| victim.id != task.id));
        let app = self.apps[taker].id;
        draft.plan.holds.push(Hold { node: victims[0].node, app, request: request.id, count: 1 });
        if let Some(eviction) = draft.explain(|| format!("its app holds more than a fair share of {}", self.queue.path))
        {
            eviction.beneficiary = Some(app);
        }
        true
    }

    /// Tasks of `donor` on one node that together make room for `request`.
    fn victims(&mut self, draft: &Draft, donor: usize, taker: usize, request: &Request) -> Option<Vec<Container>> {
        let (donor, taker, calculator) = (&self.apps[donor], &self.apps[taker], self.scale.calculator);
        self.tasks.entry(donor.id).or_insert_with(|| {
            let mut tasks = draft.containers_to_give(donor.id);
            tasks.retain(|task| task.is_preemptable() && !task.is_master() && task.partition == self.partition);
            draft.reorder(&mut tasks);
            // Choosing the warned ones again lets their wait run out.
            tasks.sort_by_key(|task| task.warned.is_none());
            tasks.reverse();
            tasks
        });
        let mut by_node: BTreeMap<NodeId, Vec<Container>> = BTreeMap::new();
        for task in self.tasks[&donor.id].iter().rev() {
            let victims = by_node.entry(task.node).or_default();
            let freed = task.size + victims.iter().map(|victim| victim.size).sum();
            if calculator.fits(freed, self.allowance.each_min(draft.budget))
                && self.is_fair(donor, freed, taker, request.size)
            {
                victims.push(*task);
                if calculator.fits(request.size, freed) {
                    return by_node.remove(&task.node);
                }
            }
        }
        None
    }
}
