//! The cluster's part of a round: how much each subtree gives back, and who unless a tenant says otherwise.

use std::sync::Arc;

use heddle_sdk::{QueueId, Round};

use super::check::{Verdict, check};
use super::guarded::Guarded;
use super::scopes::round_for;
use super::{Answer, Brief, Frozen};
use crate::policy::{Instances, Post, Posts};
use crate::state::State;
use crate::{Fault, Planner, Role, Source};

/// What planning reads: the live scheduler, or a frozen copy.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub state: &'a State,
    pub posts: &'a Posts,
    pub overdue: &'a [QueueId],
}

/// A round that is planned and not yet concluded. It is complete as it is; tenants' answers only amend it.
#[derive(Default)]
pub struct RoundPlan {
    pub(super) verdict: Verdict,
    pub(super) briefs: Vec<Arc<Brief>>,
    pub(super) answers: Vec<Answer>,
    pub(super) notes: Notes,
    /// The state's count of changes when it was planned.
    pub(super) changes: u64,
}

/// What the host must know of a plan besides its verdict.
#[derive(Default)]
pub(super) struct Notes {
    /// The policies that had a say. If others have it by the time the round concludes, the plan is void.
    pub authors: Vec<Source>,
    pub faults: Vec<(Source, Role, Fault)>,
    pub read_time: bool,
}

impl Notes {
    pub fn by(posts: &[Post]) -> Self {
        Self { authors: posts.iter().map(|post| post.source.clone()).collect(), ..Self::default() }
    }

    /// Returns whether every protection answered. Without that, no kill is known to be allowed.
    pub fn close(&mut self, cluster: Guarded) -> bool {
        let (read_time, faults) = cluster.finish();
        let answered = faults.is_empty();
        self.read_time = read_time;
        self.faults.extend(faults);
        answered
    }
}

impl RoundPlan {
    /// One for each tenant that has a say in this round. See [`Planner::answer`].
    pub fn briefs(&self) -> &[Arc<Brief>] {
        &self.briefs
    }

    /// An answer follows from the cluster alone, so the same policies would give it again. Tenants are always asked.
    pub(super) fn would_repeat(&self, moment: &Moment) -> bool {
        self.changes == moment.state.changes
            && !self.notes.read_time
            && self.notes.faults.is_empty()
            && moment.tenants_posts().is_empty()
            && self.notes.authors == Notes::by(&moment.clusters_posts()).authors
    }

    /// The order in which answers come makes no difference.
    pub fn accept(&mut self, answer: Answer) {
        self.answers.insert(self.answers.partition_point(|other| other.top < answer.top), answer);
    }
}

impl Planner {
    /// The second step of a round. [`Scheduler::conclude_round`](crate::Scheduler::conclude_round) is the third.
    pub fn plan(&mut self, frozen: &Frozen) -> RoundPlan {
        self.plan_at(frozen.moment())
    }

    pub(super) fn plan_at(&mut self, moment: Moment) -> RoundPlan {
        moment.clusters_posts().iter().for_each(|post| self.load(&post.source));
        moment.plan(self)
    }

    /// For a moment that differs from `live`'s only in tenants' policies, which leave the cluster's plan as it is.
    pub(super) fn brief_afresh(&mut self, moment: Moment, live: &RoundPlan) -> RoundPlan {
        let (state, mut posts) = (moment.state, moment.clusters_posts());
        posts.retain(|post| post.fills(Role::Protection));
        posts.iter().for_each(|post| self.load(&post.source));
        let (cluster, cap) = (Guarded::new(state, self, &posts), state.outermost_round(Vec::new()).cap);
        let briefs = moment.briefs(&live.verdict, cap, &cluster);
        RoundPlan { verdict: live.verdict.clone(), briefs, ..RoundPlan::default() }
    }
}

impl Moment<'_> {
    /// Outermost first. The built-in policy takes the whole tree if no other does.
    pub fn clusters_posts(&self) -> Vec<Post> {
        let mut posts: Vec<_> =
            self.posts.serving().filter(|post| post.has_a_say_in_rounds() && !post.confined).cloned().collect();
        let is_taken = posts.iter().any(|post| post.scope == QueueId::ROOT && post.fills(Role::Preemption));
        if self.posts.cluster_preempts(&self.state.config)
            && !is_taken
            && !self.posts.retired.contains(&Source::CAPACITY)
        {
            posts.insert(0, Post::capacity(QueueId::ROOT, false));
        }
        posts
    }

    pub fn plan(&self, instances: &dyn Instances) -> RoundPlan {
        let (state, posts) = (self.state, self.clusters_posts());
        let (cluster, size) = (Guarded::new(state, instances, &posts), state.size());
        let whole = state.outermost_round(state.busy_queues(QueueId::ROOT));
        let (mut verdict, mut notes, mut outermost_answered) = (Verdict::default(), Notes::by(&posts), true);
        for (depth, post) in posts.iter().filter(|post| post.fills(Role::Preemption)).enumerate() {
            let inner;
            let round = if post.scope == QueueId::ROOT {
                &whole
            } else {
                inner = round_for(post.scope, &verdict.victims, &verdict.held_nodes(), whole.cap, state);
                &inner
            };
            match consult(post, instances, round, &cluster, size) {
                Ok(answer) => verdict.refine(answer, round, state),
                Err(fault) => {
                    outermost_answered &= depth > 0;
                    notes.faults.push((post.source.clone(), Role::Preemption, fault));
                }
            }
        }
        let briefs = self.briefs(&verdict, whole.cap, &cluster);
        let stands = notes.close(cluster) && outermost_answered;
        let (verdict, briefs) = if stands { (verdict, briefs) } else { Default::default() };
        RoundPlan { verdict, briefs, answers: Vec::new(), notes, changes: state.changes }
    }
}

pub(super) fn consult(
    post: &Post,
    instances: &dyn Instances,
    round: &Round,
    cluster: &Guarded,
    size: u64,
) -> Result<Verdict, Fault> {
    let policy = instances.instance(&post.source)?;
    let plan = cluster.state.shown(cluster, post.horizon(), |cluster| policy.plan(round, cluster, size))?;
    check(plan, round, (post, &post.source.identify(policy)), cluster)
}
