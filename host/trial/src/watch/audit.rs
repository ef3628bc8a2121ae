//! Asks a policy some of its questions again, to see whether its answers follow from the cluster and its declared needs.

use std::cell::Cell;
use std::sync::Arc;

use heddle_core::{Fault, Identity, Policy, Role};
use heddle_sdk::{AppFacts, Cluster, Container, Key, Needs, Plan, QueueFacts, Round, UserFacts};

use super::later::Later;
use super::{Misbehaviour, Notes};

pub(crate) struct Audited {
    policy: Box<dyn Policy>,
    start_afresh: Box<dyn Fn() -> Option<Box<dyn Policy>> + Send>,
    notes: Notes,
    /// For each [`Question`], how many answers there have been.
    answers: [Cell<u64>; 6],
}

/// Each is counted apart, so that the rare ones are audited too.
#[derive(Clone, Copy)]
enum Question {
    QueueKey,
    AppKey,
    UserKey,
    Verdicts,
    EmptyPlan,
    Plan,
}

impl Question {
    fn role(self) -> Role {
        match self {
            Self::QueueKey => Role::QueueOrder,
            Self::AppKey | Self::UserKey => Role::AppOrder,
            Self::Verdicts => Role::Protection,
            Self::EmptyPlan | Self::Plan => Role::Preemption,
        }
    }
}

impl Audited {
    pub fn new(
        policy: Box<dyn Policy>,
        start_afresh: impl Fn() -> Option<Box<dyn Policy>> + Send + 'static,
        notes: Notes,
    ) -> Self {
        Self { policy, start_afresh: Box::new(start_afresh), notes, answers: Default::default() }
    }

    /// Audits grow rarer as a run goes on, and a fresh instance, which may have an interpreter to start, rarer still.
    /// Returns whether this answer was audited and stood.
    fn audit<T: PartialEq>(
        &self,
        question: Question,
        answer: &T,
        ask: impl Fn(&dyn Policy) -> Result<T, Fault>,
    ) -> bool {
        let count = &self.answers[question as usize];
        count.set(count.get() + 1);
        if !count.get().is_power_of_two() {
            return false;
        }
        let differs = |policy: &dyn Policy| ask(policy).is_ok_and(|again| again != *answer);
        let how = if differs(&*self.policy) {
            "when it was asked the same question twice"
        } else if count.get().ilog2() % 2 == 1 && (self.start_afresh)().is_some_and(|fresh| differs(&*fresh)) {
            "from a fresh instance than from one that had answered before"
        } else {
            return true;
        };
        self.note(Misbehaviour::VaryingAnswer, question, &format!("gave another answer {how}"));
        false
    }

    /// `changed` are the same facts after changes that the host would not report, unless the named need is declared.
    fn key<F>(
        &self,
        question: Question,
        facts: &F,
        cluster: &dyn Cluster,
        ask: impl Fn(&dyn Policy, &F, &dyn Cluster) -> Result<Key, Fault>,
        changed: impl FnOnce(Needs) -> Vec<(&'static str, bool, F)>,
    ) -> Result<Key, Fault> {
        let key = ask(&*self.policy, facts, cluster)?;
        // The host refuses NaN, which would also differ from itself.
        if key.parts.iter().any(|part| part.is_nan()) || !self.audit(question, &key, |it| ask(it, facts, cluster)) {
            return Ok(key);
        }
        let moves =
            |facts: &F, cluster: &dyn Cluster| ask(&*self.policy, facts, cluster).is_ok_and(|it| it.parts != key.parts);
        // A key that expires has chosen to be a little out of date.
        if key.expires.is_none() {
            if moves(facts, &Later(cluster)) {
                self.note(Misbehaviour::StaleKey, question, "gave a key that changes with time, but never expires");
            }
            for (need, ..) in
                changed(self.needs()).iter().filter(|(_, declared, facts)| !declared && moves(facts, cluster))
            {
                self.note(
                    Misbehaviour::StaleKey,
                    question,
                    &format!("gave a key that depends on {need}, which its needs omit"),
                );
            }
        }
        Ok(key)
    }

    fn note(&self, misbehaviour: Misbehaviour, question: Question, deed: &str) {
        self.notes.add(misbehaviour, format!("{} as {} {deed}", self.identity().name, question.role()));
    }
}

impl Policy for Audited {
    fn identity(&self) -> &Arc<Identity> {
        self.policy.identity()
    }

    fn fills(&self, role: Role) -> bool {
        self.policy.fills(role)
    }

    fn needs(&self) -> Needs {
        self.policy.needs()
    }

    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        let (used_of_guarantee, used_of_partition) = (queue.used_of_guarantee * 2.0, queue.used_of_partition * 2.0);
        let changed = |needs: Needs| {
            vec![
                ("usage", needs.usage, QueueFacts { used_of_guarantee, used_of_partition, ..*queue }),
                ("totals", needs.totals, QueueFacts { capacity: queue.capacity / 2.0, ..*queue }),
            ]
        };
        self.key(Question::QueueKey, queue, cluster, |policy, facts, cluster| policy.queue_key(facts, cluster), changed)
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        let (used_memory, dominant_share) = (app.used_memory * 2, app.dominant_share * 2.0);
        let changed = |needs: Needs| {
            vec![
                ("usage", needs.usage, AppFacts { used_memory, dominant_share, ..*app }),
                ("demand", needs.demand, AppFacts { pending_memory: app.pending_memory * 2, ..*app }),
            ]
        };
        self.key(Question::AppKey, app, cluster, |policy, facts, cluster| policy.app_key(facts, cluster), changed)
    }

    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        let (used_memory, dominant_share) = (user.used_memory * 2, user.dominant_share * 2.0);
        let changed = |needs: Needs| vec![("usage", needs.usage, UserFacts { used_memory, dominant_share, ..*user })];
        self.key(Question::UserKey, user, cluster, |policy, facts, cluster| policy.user_key(facts, cluster), changed)
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        let verdicts = self.policy.protects(containers, cluster)?;
        self.audit(Question::Verdicts, &verdicts, |policy| policy.protects(containers, cluster));
        Ok(verdicts)
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, size: u64) -> Result<Plan, Fault> {
        let plan = self.policy.plan(round, cluster, size)?;
        let question = if plan == Plan::default() { Question::EmptyPlan } else { Question::Plan };
        self.audit(question, &plan, |policy| policy.plan(round, cluster, size));
        Ok(plan)
    }

    fn take_log(&self) -> Vec<String> {
        self.policy.take_log()
    }
}
