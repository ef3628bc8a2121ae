//! Within one leaf, apps of higher priority and users below their limit take room from the others.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use heddle_sdk::*;

use crate::{Draft, Ideal, Owed};

/// Every busy leaf that wants more hands out what it holds afresh, in order of merit. Apps that would then hold less
/// give the difference to those that would hold more.
pub fn honour_users_and_priorities(draft: &mut Draft, ideal: &Ideal) {
    let (mut leaves, by_queue) = (Vec::new(), OnceCell::new());
    for partition in draft.overview.partition_ids() {
        for &place in &ideal.wanting[partition.index()] {
            let (queue, share) = (&draft.tree.queues[place], draft.tree.share(place, partition));
            let busy = share.used_of_guarantee >= draft.rules.within_queue_threshold;
            if queue.is_leaf && queue.preempt_within && !queue.fair_share_within && busy {
                let victims = &by_queue.get_or_init(|| victims_by_queue(draft))[place];
                leaves.extend(Leaf::weigh(draft, queue, partition, ideal.targets[partition.index()][place], victims));
            }
        }
    }
    for leaf in leaves {
        leaf.choose_victims(draft);
    }
}

/// By place.
fn victims_by_queue(draft: &Draft) -> Vec<Vec<Container>> {
    let mut victims = vec![Vec::new(); draft.tree.queues.len()];
    for victim in &draft.victims {
        draft.tree.place(victim.queue).into_iter().for_each(|place| victims[place].push(*victim));
    }
    victims
}

struct Leaf<'a> {
    queue: &'a Queue,
    partition: PartitionId,
    scale: Scale,
    limits_first: bool,
    /// The most deserving first.
    apps: Vec<Standing>,
    users: BTreeMap<UserId, Account>,
}

#[derive(Default)]
struct Standing {
    app: App,
    /// Its master, once it has one.
    master: Resources,
    /// Its containers that are victims already.
    leaving: Resources,
    ideal: Resources,
    lacks: Resources,
    could_give: Resources,
    gives: Resources,
}

/// A user's books, all without masters.
#[derive(Default)]
struct Account {
    masters: Resources,
    used: Resources,
    limit: Resources,
    leaving: Resources,
    handed_out: Resources,
    brought_to_limit: bool,
}

impl<'a> Leaf<'a> {
    /// `target` is what the leaf already gives up to other queues, and `victims` are its own so far.
    fn weigh(
        draft: &Draft,
        queue: &'a Queue,
        partition: PartitionId,
        target: Resources,
        victims: &[Container],
    ) -> Option<Self> {
        let apps = Some(draft.cluster.apps(queue.id, partition)).filter(|apps| apps.len() > 1)?;
        let account =
            |user: User| (user.id, Account { used: user.used, limit: user.contended_limit, ..Account::default() });
        let mut users: BTreeMap<_, _> = draft.cluster.users(queue.id, partition).into_iter().map(account).collect();
        for app in apps.iter().filter(|app| app.active) {
            let user = users.entry(app.user).or_default();
            user.masters += app.master;
            user.used -= app.master;
            user.limit -= app.master;
        }
        let standing = |app: App| Standing {
            master: if app.needs_master { Resources::ZERO } else { app.master },
            app,
            ..Standing::default()
        };
        let (scale, limits_first) = (draft.scale, !draft.rules.within_queue_priority_first);
        let mut leaf =
            Self { queue, partition, scale, limits_first, apps: apps.into_iter().map(standing).collect(), users };

        let share = &queue.shares[partition.index()];
        let allowance = share.guarantee.scaled(draft.rules.within_queue_limit.into());
        let allowance = if scale.exceeds(allowance, target) { allowance - target } else { Resources::ZERO };
        leaf.sort_by_merit();
        leaf.hand_out(draft, victims, share.used - target - leaf.users.values().map(|user| user.masters).sum());
        leaf.find_donors(scale.smaller(allowance, draft.budget), draft.overview.minimum_allocation);
        leaf.match_donors();
        leaf.credit_victims(draft, victims);
        Some(leaf)
    }

    fn sort_by_merit(&mut self) {
        if self.queue.ordering != "fair" || !self.limits_first {
            return self.apps.sort_by_key(|standing| (Reverse(standing.app.priority), standing.app.id));
        }
        // Lighter users first, and each user's apps in the queue's own order. Users who hold the same take turns by age.
        self.apps.sort_by_key(|standing| !standing.app.used.is_zero());
        let mut newest_so_far: BTreeMap<UserId, AppId> = BTreeMap::new();
        let turn = |standing: Standing| {
            let newest = newest_so_far.entry(standing.app.user).or_default();
            *newest = standing.app.id.max(*newest);
            (self.users[&standing.app.user].used, *newest, standing)
        };
        let mut keyed: Vec<_> = std::mem::take(&mut self.apps).into_iter().map(turn).collect();
        keyed.sort_by(|one, other| self.scale.compare(one.0, other.0).then(one.1.cmp(&other.1)));
        self.apps = keyed.into_iter().map(|(_, _, standing)| standing).collect();
    }

    /// Each app in turn gets what it holds and waits for, as far as its user's limit and the `pool` reach.
    fn hand_out(&mut self, draft: &Draft, victims: &[Container], mut pool: Resources) {
        let (scale, conservative) = (self.scale, draft.rules.within_queue_conservative_drf);
        let mut leaving: BTreeMap<AppId, Resources> = BTreeMap::new();
        let asked_for = |victim: &Container| if victim.borrowed { PartitionId::DEFAULT } else { victim.partition };
        for victim in victims.iter().filter(|victim| asked_for(victim) == self.partition) {
            *leaving.entry(victim.app).or_default() += victim.size;
        }
        for standing in &mut self.apps {
            if !scale.is_positive(pool) || (conservative && !scale.calculator.all_positive(pool)) {
                break;
            }
            let user = self.users.entry(standing.app.user).or_default();
            standing.leaving = leaving.get(&standing.app.id).copied().unwrap_or_default();
            user.leaving += standing.leaving;
            if scale.exceeds(user.limit, user.handed_out) {
                let keeps = standing.app.used - standing.master - standing.leaving;
                standing.ideal =
                    scale.smaller(pool, scale.smaller(keeps + standing.app.pending, user.limit - user.handed_out));
                if scale.exceeds(standing.ideal, keeps) {
                    standing.lacks = standing.ideal - keeps;
                }
                user.handed_out += standing.ideal;
                pool = floored(pool - standing.ideal);
            }
        }
    }

    /// The least deserving apps offer what they hold above their ideal, until the `allowance` is used up.
    fn find_donors(&mut self, mut allowance: Resources, minimum_allocation: Resources) {
        let scale = self.scale;
        let margin = if self.limits_first { minimum_allocation } else { Resources::ZERO };
        for standing in self.apps.iter_mut().rev() {
            if scale.is_positive(allowance) && scale.is_positive(standing.app.used) {
                let above = standing.app.used - standing.ideal;
                let spare = [standing.leaving, standing.master, margin]
                    .into_iter()
                    .fold(above, |left, kept| floored(left - kept));
                standing.could_give = scale.smaller(scale.larger(spare, Resources::ZERO), allowance);
                allowance = floored(allowance - standing.could_give);
            }
        }
    }

    /// An app takes from its own user's apps of lower priority, and from users who are over their limit.
    fn match_donors(&mut self) {
        let scale = self.scale;
        let mut donors: Vec<_> =
            (0..self.apps.len()).rev().filter(|&index| scale.is_positive(self.apps[index].could_give)).collect();
        for taker in 0..self.apps.len() {
            let Standing { app, mut lacks, .. } = self.apps[taker];
            if !scale.is_positive(lacks) {
                continue;
            }
            donors.retain(|&donor| scale.exceeds(self.apps[donor].could_give, self.apps[donor].gives));
            for &donor in &donors {
                if lacks.is_zero() {
                    break;
                }
                let spare = self.spare_for(&app, donor);
                if scale.is_positive(spare) {
                    let given = scale.smaller(lacks, spare);
                    lacks -= given;
                    self.apps[donor].gives += given;
                }
            }
        }
    }

    fn spare_for(&mut self, taker: &App, donor: usize) -> Resources {
        let donor = &self.apps[donor];
        let spare = donor.could_give - donor.gives;
        let user = self.users.entry(donor.app.user).or_default();
        if donor.app.user == taker.user {
            return if donor.app.priority < taker.priority { spare } else { Resources::ZERO };
        }
        if !self.scale.exceeds(user.used, user.limit) {
            return if self.limits_first { Resources::ZERO } else { spare };
        }
        // Between equal priorities, a user is brought down to the limit and no further.
        let over = if user.brought_to_limit { Resources::ZERO } else { user.used - user.leaving - user.limit };
        if donor.app.priority == taker.priority && self.scale.exceeds(spare, over) {
            user.brought_to_limit = true;
            return over;
        }
        spare
    }

    /// Hadoop credits each of the leaf's earlier victims to every donor that gives more than it.
    fn credit_victims(&mut self, draft: &Draft, victims: &[Container]) {
        let scale = self.scale.calculator.against(draft.overview.partitions[self.partition.index()].total);
        for victim in victims.iter().filter(|victim| victim.partition == self.partition) {
            for standing in self.apps.iter_mut().filter(|standing| scale.exceeds(standing.gives, victim.size)) {
                standing.gives -= victim.size;
            }
        }
    }

    fn choose_victims(mut self, draft: &mut Draft) {
        let total = self.apps.iter().map(|standing| standing.gives).sum();
        let mut owed = Owed::new([(self.partition, total)], draft.rules.within_queue_conservative_drf);
        for donor in self.apps.iter().rev().filter(|standing| !standing.gives.is_zero()) {
            let user = self.users.entry(donor.app.user).or_default();
            let mut tasks = if owed.is_paid() { break } else { draft.containers_to_give(donor.app.id) };
            tasks.retain(|task| {
                task.is_preemptable() && !task.is_master() && task.partition == self.partition && !draft.is_chosen(task)
            });
            draft.reorder(&mut tasks);
            for task in &tasks {
                if self.limits_first
                    && !self.scale.exceeds(user.used - task.size + user.masters, user.limit + user.masters)
                {
                    break;
                }
                if draft.choose_toward(&mut owed, task) {
                    user.used -= task.size;
                }
            }
        }
        draft.explain(|| {
            format!("an app in {} has a higher priority, or a user further below the limit", self.queue.path)
        });
    }
}

/// Hadoop floors only memory and vcores here.
fn floored(mut amount: Resources) -> Resources {
    (amount[0], amount[1]) = (amount[0].max(0), amount[1].max(0));
    amount
}
