//! A preemption round: ask each scope's policy for a plan, check it, and then warn, wait and kill.

mod check;
mod guarded;
mod scopes;
mod timers;

use heddle_sdk::{Millis, PartitionId, Queue, QueueId, Round};

use crate::Scheduler;
use crate::policy::{PolicyId, Role};
use crate::state::{Mode, State};
use check::Verdict;
use guarded::Guarded;

#[derive(Default)]
pub(crate) struct Rounds {
    /// The state's count of changes after a round that could only repeat itself.
    settled_at: Option<u64>,
    /// When the order of apps that it saw may next change by itself.
    key_expiry: Option<Millis>,
}

impl State {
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
        self.policies.built_in_preemption.map(|_| self.state.config.preemption.interval_ms)
    }

    /// From when a round could do anything. One that did nothing and did not depend on the time is not worth repeating
    /// until something changes or a key expires.
    pub fn round_useful_from(&self) -> Option<Millis> {
        self.policies.built_in_preemption?;
        if self.rounds.settled_at == Some(self.state.changes) { self.rounds.key_expiry } else { Some(self.state.now) }
    }

    /// The input of the outermost preemption policy if a round were run now, with the idle queues too.
    pub fn round(&self) -> Round {
        self.outermost_round(self.state.describe_queues(self.state.subtree(QueueId::ROOT)))
    }

    fn outermost_round(&self, queues: Vec<Queue>) -> Round {
        let cap = self.state.scale.total.scaled(self.state.config.preemption.cluster_share_per_round.into());
        Round { queues, cap, owed: Vec::new() }
    }

    pub fn run_round(&mut self) {
        let Some(built_in) = self.policies.built_in_preemption else { return };
        self.prepare_round();
        let (before, size) = (self.state.changes, self.state.size());
        let (cluster, mut faults) = (Guarded::new(&self.state, &self.policies), Vec::new());
        let whole = self.outermost_round(self.state.busy_queues(QueueId::ROOT));

        let mut verdict = Verdict::default();
        let scopes = self.preemption_scopes(built_in);
        for &(scope, id) in &scopes {
            let inner;
            let round = if scope == QueueId::ROOT {
                &whole
            } else {
                inner = verdict.round_for(scope, whole.cap, &self.state);
                &inner
            };
            let policy = self.policies.get(id);
            match policy
                .plan(round, &cluster, size)
                .and_then(|plan| check::check(plan, round, policy.identity(), &cluster))
            {
                Ok(answer) => verdict.refine(answer, round, &self.state),
                Err(fault) => faults.push((id, Role::Preemption, fault)),
            }
        }
        let (read_time, protection_faults) = cluster.finish();
        // Without every protection's verdict, no kill is known to be allowed.
        let skipped = !protection_faults.is_empty() || faults.iter().any(|(id, ..)| *id == scopes[0].1);
        let faulted = !faults.is_empty() || skipped;
        for (id, role, fault) in faults.into_iter().chain(protection_faults) {
            self.policies.record_fault(id, role, fault, self.state.now);
        }
        self.carry_out(if skipped { Verdict::default() } else { verdict });

        let could_differ = read_time || faulted || !self.state.marks.is_empty();
        self.rounds.settled_at = (!could_differ).then_some(before);
    }

    /// Outermost first. The built-in policy takes the whole tree if no other does.
    fn preemption_scopes(&self, built_in: PolicyId) -> Vec<(QueueId, PolicyId)> {
        let mut scopes: Vec<_> =
            self.policies.scopes(Role::Preemption).filter(|(_, id)| !self.policies.is_retired(*id)).collect();
        if scopes.first().is_none_or(|(scope, _)| *scope != QueueId::ROOT) && !self.policies.is_retired(built_in) {
            scopes.insert(0, (QueueId::ROOT, built_in));
        }
        scopes
    }

    /// Brings orders and user limits up to date, so that policies only read.
    fn prepare_round(&mut self) {
        self.rounds.key_expiry = None;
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
