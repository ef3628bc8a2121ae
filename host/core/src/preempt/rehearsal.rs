//! What other policies would have done at the same moment. Nothing here is applied.

use std::sync::Arc;

use heddle_sdk::{Container, QueueId};
use rustc_hash::FxHashSet;

use super::check::Victim;
use super::plan::Moment;
use super::{Frozen, RoundPlan};
use crate::policy::{Instances, Post};
use crate::{Cause, FaultRecord, Planner, Reordering, Revision, SetupError, Source};

/// How a swap would have changed one round, within the subtrees that it touches.
#[derive(Default)]
pub struct Rehearsal {
    /// Victims of the live policies that it would have named too.
    pub agreed: Vec<Choice>,
    pub would_kill: Vec<Choice>,
    pub would_spare: Vec<Choice>,
    /// Whether the cluster would take room back at all.
    pub preempts: bool,
    /// How many lines of two or more were compared, and those that it would have ordered differently.
    pub lines: usize,
    pub reordered: Vec<Reordering>,
    /// Of the policies that it adds.
    pub faults: Vec<FaultRecord>,
}

#[derive(Clone)]
pub struct Choice {
    pub container: Container,
    pub cause: Arc<Cause>,
}

impl Planner {
    /// `live` is what the policies in force planned for `frozen`. The cluster's policies are compared before tenants
    /// have their say, and a tenant's after.
    pub fn rehearse(
        &mut self,
        frozen: &Frozen,
        live: &RoundPlan,
        remove: &[u64],
        add: &[Revision],
    ) -> Result<Rehearsal, SetupError> {
        let (state, posts) = (&frozen.state, self.posts_after(frozen, remove, add)?);
        let changed: Vec<_> = frozen.posts.changed_in(&posts).collect();
        let (mut rehearsal, mut faults) = (Rehearsal::default(), Vec::new());
        rehearsal.preempts = posts.cluster_preempts(&state.config);
        (rehearsal.lines, rehearsal.reordered) = self.compare_lines(frozen, &posts, &mut faults);

        if changed.iter().any(|post| post.has_a_say_in_rounds()) {
            let by_tenant = changed.iter().all(|post| post.confined);
            let overlaps =
                |top: QueueId, post: &Post| state.is_within(post.scope, top) || state.is_within(top, post.scope);
            let moment = Moment { posts: &posts, ..frozen.moment() };
            let mut plan = if by_tenant { self.brief_afresh(moment, live) } else { self.plan_at(moment) };
            for brief in plan.briefs().to_vec() {
                if by_tenant && changed.iter().any(|post| overlaps(brief.top(), post)) {
                    plan.accept(self.answer(frozen, &brief));
                }
            }
            let victims = |plan: &RoundPlan| {
                let answers: Vec<_> = plan.answers.iter().filter(|_| by_tenant).collect();
                let mut victims = plan.amended(&answers, state).victims;
                victims
                    .retain(|victim| !by_tenant || changed.iter().any(|post| overlaps(victim.container.queue, post)));
                victims
            };
            rehearsal.compare(victims(live), victims(&plan));
            faults.extend(plan.answers.into_iter().flat_map(|answer| answer.notes.faults).chain(plan.notes.faults));
        }
        let is_added = |source: &Source| add.iter().any(|revision| Some(revision.number) == source.revision());
        for (source, role, fault) in faults.into_iter().filter(|(source, ..)| is_added(source)) {
            if let Ok(policy) = self.instance(&source).map(|policy| source.identify(policy)) {
                rehearsal.faults.push(FaultRecord { time: state.now, policy, role, fault, retired: false });
            }
        }
        Ok(rehearsal)
    }
}

impl RoundPlan {
    /// With the answers that tenants have given.
    pub fn victims(&self, frozen: &Frozen) -> Vec<Container> {
        let verdict = self.amended(&self.answers.iter().collect::<Vec<_>>(), &frozen.state);
        verdict.victims.into_iter().map(|victim| victim.container).collect()
    }
}

impl Rehearsal {
    fn compare(&mut self, live: Vec<Victim>, rehearsed: Vec<Victim>) {
        let ids = |victims: &[Victim]| victims.iter().map(|victim| victim.container.id).collect::<FxHashSet<_>>();
        let (live_ids, rehearsed_ids) = (ids(&live), ids(&rehearsed));
        let choice = |Victim { container, cause, .. }| Choice { container, cause };
        (self.agreed, self.would_spare) =
            live.into_iter().map(choice).partition(|it| rehearsed_ids.contains(&it.container.id));
        self.would_kill = rehearsed.into_iter().map(choice).filter(|it| !live_ids.contains(&it.container.id)).collect();
    }
}
