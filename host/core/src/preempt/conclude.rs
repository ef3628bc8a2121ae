//! The last step of a round, on a state that may have moved on since it was planned.

use std::borrow::Cow;
use std::sync::Arc;

use heddle_sdk::{ContainerId, ContainerState, Hold, ReservationMove};
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{Verdict, Victim};
use super::plan::{Moment, Notes};
use super::tenants::frees_room;
use super::{Answer, RoundPlan};
use crate::state::{Container, State};
use crate::{Cause, Scheduler};

impl Scheduler {
    /// Warns and kills as planned, as far as that still makes sense. A policy that has been swapped out since has no
    /// say, and neither has one that planned without a protection that has been swapped in.
    pub fn conclude_round(&mut self, plan: &RoundPlan) {
        let moment = Moment { state: &self.state, posts: &self.policies.posts, overdue: &[] };
        if plan.notes.authors != Notes::by(&moment.clusters_posts()).authors {
            return;
        }
        let tenants = moment.tenants_posts();
        let is_current = |answer: &&Answer| {
            tenants.get(&answer.top).is_some_and(|posts| Notes::by(posts).authors == answer.notes.authors)
        };
        let answers: Vec<_> = plan.answers.iter().filter(is_current).collect();
        let verdict = match answers.is_empty() && plan.changes == self.state.changes {
            true => Cow::Borrowed(&plan.verdict),
            false => Cow::Owned(self.state.still_valid(plan.amended(&answers, &self.state))),
        };

        let mut could_differ = answers.len() < plan.briefs.len();
        for notes in [&plan.notes].into_iter().chain(answers.iter().map(|answer| &answer.notes)) {
            could_differ |= notes.read_time || !notes.faults.is_empty();
            for (source, role, fault) in &notes.faults {
                if let Some(id) = self.policies.id_of(source) {
                    self.policies.record_fault(id, *role, fault.clone(), self.state.now);
                }
            }
        }
        self.carry_out(&verdict);
        self.settle_accounts(&plan.verdict.victims, &verdict.victims);
        self.rounds.settled_at = (!could_differ && self.state.marks.is_empty()).then_some(plan.changes);
    }
}

impl RoundPlan {
    /// The cluster's victims keep their places in the list, so that an answer that changes nothing changes no order.
    pub(super) fn amended(&self, answers: &[&Answer], state: &State) -> Verdict {
        let mut verdict = self.verdict.clone();
        if answers.is_empty() {
            return verdict;
        }
        let (tops, chosen): (FxHashSet<_>, _) =
            (answers.iter().map(|answer| answer.top).collect(), answers.iter().flat_map(|answer| &answer.victims));
        let mut unplaced: FxHashMap<_, _> = chosen.clone().map(|victim| (victim.container.id, victim)).collect();
        verdict.victims.retain_mut(|victim| {
            let tenants_own = unplaced.remove(&victim.container.id);
            if !frees_room(victim) || !state.lineage(victim.container.queue).any(|queue| tops.contains(&queue)) {
                return true;
            }
            tenants_own.map(|own| victim.clone_from(own)).is_some()
        });
        verdict.victims.extend(chosen.filter(|victim| unplaced.contains_key(&victim.container.id)).cloned());
        verdict.drops.extend(answers.iter().flat_map(|answer| &answer.drops));
        verdict
    }
}

impl State {
    fn still_valid(&self, mut verdict: Verdict) -> Verdict {
        verdict.victims.retain(|victim| self.is_as_it_was(victim));
        for Victim { cause, .. } in &mut verdict.victims {
            if cause.beneficiary.is_some_and(|app| self.apps.get(app).is_none()) {
                *cause = Arc::new(Cause { beneficiary: None, ..Cause::clone(cause) });
            }
        }
        verdict.drops.retain(|&id| self.reservation(id).is_some());
        verdict.moves.retain(|&change| self.can_still_move(change));
        verdict.holds.retain(|hold| self.is_still_wanted(hold));
        verdict
    }

    fn is_as_it_was(&self, Victim { container: then, .. }: &Victim) -> bool {
        self.containers
            .get(then.id)
            .is_some_and(|now| (now.state, now.queue, now.node) == (then.state, then.queue, then.node))
    }

    fn reservation(&self, id: ContainerId) -> Option<&Container> {
        self.containers.get(id).filter(|container| container.state == ContainerState::Reserved)
    }

    fn can_still_move(&self, ReservationMove { reservation, to }: ReservationMove) -> bool {
        self.reservation(reservation).is_some_and(|it| self.may_serve(it.app, it.ask as usize, to))
    }

    fn is_still_wanted(&self, hold: &Hold) -> bool {
        let Some(app) = self.apps.get(hold.app) else { return false };
        app.ask_index(hold.request)
            .is_some_and(|ask| app.asks[ask].count > 0 && self.may_serve(hold.app, ask, hold.node))
    }
}
