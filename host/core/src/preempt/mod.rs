//! A preemption round: ask each scope's policy for a plan, check it, and then warn, wait and kill.
//!
//! A round has three steps. It begins and concludes on the live state. Planning, in between, only reads, so it can run
//! on a frozen copy in another thread: first the cluster's policies, then each tenant's on its own.

mod arrears;
mod check;
mod conclude;
mod guarded;
mod plan;
mod rehearsal;
mod scopes;
mod substitution;
mod tenants;
mod timers;

use heddle_sdk::{Cluster, Millis, PartitionId, Queue, QueueId, Round};

use crate::Scheduler;
use crate::policy::Posts;
use crate::state::{Mode, State};
use arrears::Arrears;
use plan::Moment;
pub use plan::RoundPlan;
pub use rehearsal::{Choice, Rehearsal};
pub use tenants::{Answer, Brief};

#[derive(Default)]
pub(crate) struct Rounds {
    /// The state's count of changes after a round that could only repeat itself.
    settled_at: Option<u64>,
    /// When the order of apps that it saw may next change by itself.
    key_expiry: Option<Millis>,
    /// While warnings run, rounds go on for their timers. This plan serves them until something changes.
    standing_plan: Option<RoundPlan>,
    arrears: Arrears,
}

/// A copy of the state, and of which policy serves where, for a [`Planner`](crate::Planner).
pub struct Frozen {
    pub(crate) state: State,
    pub(crate) posts: Posts,
    /// The tenants' subtrees that have lost their say for now.
    overdue: Vec<QueueId>,
}

impl Frozen {
    pub fn cluster(&self) -> &dyn Cluster {
        &self.state
    }

    pub fn config(&self) -> &heddle_config::Config {
        &self.state.config
    }

    /// The queues that have apps in or under them, as a preemption policy is given them.
    pub fn busy_queues(&self) -> Vec<Queue> {
        self.state.busy_queues(QueueId::ROOT)
    }

    /// As it would be at a later time, if nothing happened until then.
    pub fn at(&self, time: Millis) -> Self {
        let mut state = self.state.clone();
        state.now = state.now.max(time);
        Self { state, posts: self.posts.clone(), overdue: self.overdue.clone() }
    }

    fn moment(&self) -> Moment<'_> {
        Moment { state: &self.state, posts: &self.posts, overdue: &self.overdue }
    }
}

impl State {
    fn outermost_round(&self, queues: Vec<Queue>) -> Round {
        let cap = self.scale.total.scaled(self.config.preemption.cluster_share_per_round.into());
        Round { queues, cap, owed: Vec::new() }
    }

    /// Whether time alone could reorder some leaf's apps.
    fn has_passing_order(&self) -> bool {
        let mut rankings = self.queues.iter().filter_map(|queue| Some(&queue.leaf.as_ref()?.ranking));
        rankings.any(|ranking| ranking.next_expiry.is_some() || ranking.stand_in_until > self.now)
    }

    /// Whether preemption within the leaf will look at its users' limits. Hadoop keeps a limit that it has looked at
    /// even when users come and go, so the moment of looking shows in later decisions.
    fn weighs_users(&self, leaf: QueueId, partition: PartitionId) -> bool {
        let (fullness, apps) =
            (self.fullness(leaf, partition).0, self.leaf(leaf).ranking.len() + self.leaf(leaf).pending.len());
        let busy = apps > 1 && fullness >= self.config.preemption.within_queue_threshold;
        let wanting = || fullness > 1.0 || self.scale.is_positive(self.demand(leaf, partition).0);
        self.config.queues[leaf.index()].preempt_within && busy && wanting()
    }
}

impl Scheduler {
    /// How long between rounds, if preemption is on.
    pub fn round_interval(&self) -> Option<Millis> {
        self.policies.posts.have_rounds(&self.state.config).then_some(self.state.config.preemption.interval_ms)
    }

    /// From when a round could do anything. One that did nothing and did not depend on the time is not worth repeating
    /// until something changes or a key expires.
    pub fn round_useful_from(&self) -> Option<Millis> {
        self.round_interval()?;
        if self.rounds.settled_at == Some(self.state.changes) { self.rounds.key_expiry } else { Some(self.state.now) }
    }

    /// The input of the outermost preemption policy if a round were run now, with the idle queues too.
    pub fn round(&self) -> Round {
        self.state.outermost_round(self.state.describe_queues(self.state.subtree(QueueId::ROOT)))
    }

    /// All three steps at once, with the scheduler's own instances and no copy.
    pub fn run_round(&mut self) {
        if self.round_interval().is_none() {
            return;
        }
        self.prepare_round();
        let overdue = self.rounds.arrears.overdue(self.state.now);
        let moment = Moment { state: &self.state, posts: &self.policies.posts, overdue: &overdue };
        let standing = self.rounds.standing_plan.take().filter(|plan| plan.would_repeat(&moment));
        let mut plan = standing.unwrap_or_else(|| moment.plan(&self.policies));
        for brief in plan.briefs().to_vec() {
            plan.accept(brief.answer(&self.state, &self.policies));
        }
        self.conclude_round(&plan);
        if plan.changes == self.state.changes && !self.state.has_passing_order() {
            self.rounds.standing_plan = Some(plan);
        }
    }

    /// The first step of a round. See [`Planner::plan`](crate::Planner::plan) for the second.
    pub fn begin_round(&mut self) -> Frozen {
        self.prepare_round();
        self.freeze()
    }

    pub fn freeze(&self) -> Frozen {
        let overdue = self.rounds.arrears.overdue(self.state.now);
        Frozen { state: self.state.clone(), posts: self.policies.posts.clone(), overdue }
    }

    /// Brings orders and user limits up to date, so that policies only read.
    fn prepare_round(&mut self) {
        self.rounds.key_expiry = None;
        self.suspend_orders_in_arrears();
        for leaf in (0..self.state.queues.len() as u32).map(QueueId) {
            if self.state.queues[leaf.index()].leaf.as_ref().is_none_or(|leaf| leaf.ranking.len() == 0) {
                continue;
            }
            // Where keys lag behind started reservations, the moment of asking shows in later decisions. Hadoop asks
            // only in leaves that it may take from.
            let needs = self.state.leaf(leaf).ranking.needs;
            if self.state.config.queues[leaf.index()].preemptable || !needs.usage || needs.started_reservations {
                self.rank_apps(leaf);
            }
            let expiry = self.state.leaf(leaf).ranking.next_expiry.filter(|_| self.wants_offers());
            self.rounds.key_expiry = self.rounds.key_expiry.into_iter().chain(expiry).min();
            for partition in self.state.partition_ids() {
                self.state.remember_user_limit(leaf, partition, Mode::Own);
                if self.state.weighs_users(leaf, partition) {
                    self.state.remember_contended_limit(leaf, partition);
                }
            }
        }
    }
}
