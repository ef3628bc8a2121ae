//! Why a queue gets no more, or is being preempted.

use std::fmt;

use heddle_sdk::{AppId, PartitionId, QueueId, Resources};
use indexmap::IndexMap;

use super::{EvictionExplanation, Explainer, Fate, Obstacle, Viewer, counted};
use crate::state::Mode;
use crate::{Cause, Scheduler};

/// So many different reasons for warnings are shown.
const MOST_LOSSES: usize = 5;

/// It prints as one sentence to a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueueExplanation {
    pub queue: String,
    /// For the unlabelled nodes, and each label that it has a guarantee of, holds or wants.
    pub standings: Vec<QueueStanding>,
    pub is_stopped: bool,
    /// The name of the app that it would serve next, or else activate next, and what is in that app's way.
    pub next: Option<(String, Obstacle)>,
    /// Its containers that are warned or condemned, by reason, the most numerous first.
    pub losses: Vec<Loss>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueueStanding {
    pub label: String,
    pub used: String,
    pub guarantee: String,
    pub maximum: String,
    pub pending: Option<String>,
    pub is_borrowing: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub containers: u32,
    pub total: String,
    /// Of the oldest of them.
    pub why: EvictionExplanation,
}

impl Scheduler {
    /// `None` if there is no such queue in the viewer's subtree.
    pub fn explain_queue(&self, queue: QueueId, viewer: &Viewer) -> Option<QueueExplanation> {
        let (state, explainer) = (&self.state, self.explainer(viewer));
        let config = state.config.queues.get(queue.index()).filter(|_| explainer.sees(queue))?;
        let obstacle = |app| Some(((viewer.app_name)(app), explainer.app(app)?.obstacles.into_iter().next()?));
        Some(QueueExplanation {
            queue: config.path.clone(),
            standings: state.partition_ids().filter_map(|partition| explainer.standing(queue, partition)).collect(),
            is_stopped: config.is_stopped,
            next: explainer.next_app(queue).and_then(obstacle),
            losses: explainer.losses(queue),
        })
    }
}

impl Explainer<'_> {
    fn standing(&self, queue: QueueId, partition: PartitionId) -> Option<QueueStanding> {
        let books = self.state.books(queue, partition);
        let matters =
            partition == PartitionId::DEFAULT || !(books.share.guarantee + books.used + books.pending).is_zero();
        matters.then(|| QueueStanding {
            label: self.state.partitions[partition.index()].name.clone(),
            used: self.show(books.used),
            guarantee: self.show(books.share.guarantee),
            maximum: self.show(books.share.maximum),
            pending: books.is_waiting.then(|| self.show(books.pending)),
            is_borrowing: !self.state.calculator().fits(books.used, books.share.guarantee),
        })
    }

    fn next_app(&self, queue: QueueId) -> Option<AppId> {
        let held = &self.state.queues[queue.index()];
        let Some(leaf) = &held.leaf else {
            let first = held.books.iter().find_map(|books| books.children[Mode::Own as usize].waiting().min());
            return self.next_app(QueueId(first?.id));
        };
        let at_gates = leaf.pending.first().map(|(_, app)| *app).or(leaf.parked.first().map(|(_, app)| *app));
        leaf.ranking.waiting().min().map(|rank| AppId(rank.id)).or(at_gates)
    }

    fn losses(&self, queue: QueueId) -> Vec<Loss> {
        let state = self.state;
        let mut by_reason = IndexMap::<_, (u32, Resources, Fate, &Cause)>::new();
        for (id, cause, wait) in self.doomed().filter(|(id, ..)| state.is_within(state.containers[*id].queue, queue)) {
            let fate = wait.map_or(Fate::Condemned, |wait| Fate::Warned { wait });
            let same = (&cause.policy.digest, &cause.reason, cause.beneficiary, wait.is_some());
            let (count, total, ..) = by_reason.entry(same).or_insert((0, Resources::ZERO, fate, cause));
            (*count, *total) = (*count + 1, *total + state.containers.size(&state.containers[id]));
        }
        by_reason.sort_by(|_, one, _, other| other.0.cmp(&one.0));
        let loss = |(containers, total, fate, cause)| Loss {
            containers,
            total: self.show(total),
            why: self.eviction(fate, cause),
        };
        by_reason.into_values().take(MOST_LOSSES).map(loss).collect()
    }
}

impl fmt::Display for QueueExplanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<_> = self.standings.iter().map(QueueStanding::to_string).collect();
        lines.extend(self.is_stopped.then(|| "It is stopped, so it accepts no new apps.".into()));
        match &self.next {
            Some((app, Obstacle { waits, blocker })) => {
                lines.push(format!("Its next app, {app}, waits {waits}: {blocker}."));
                lines.push(format!("That app can run {}.", blocker.remedy()));
            }
            None => lines.push("Nothing waits in it.".into()),
        }
        lines.extend(self.losses.iter().map(Loss::to_string));
        out.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for QueueStanding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { label, used, guarantee, maximum, pending, is_borrowing } = self;
        let it = if label.is_empty() { "It".into() } else { format!("On nodes with the label {label} it") };
        let against = if *is_borrowing { "above" } else { "within" };
        write!(out, "{it} holds {used}, {against} its guarantee of {guarantee}; its maximum is {maximum}.")?;
        pending.iter().try_for_each(|pending| write!(out, " Its apps ask for {pending} more."))
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fate = if self.why.fate == Fate::Condemned { "condemned" } else { "warned" };
        write!(
            out,
            "It has {}, holding {}, {fate} {}.",
            counted(self.containers, "container"),
            self.total,
            self.why.grounds()
        )
    }
}
