//! Judges whether a live revision does harm, by what the policies that it replaced would do in the same rounds.

use heddle_core::{Frozen, RoundPlan};
use heddle_sdk::{Container, Millis, QueueId};

use super::kills::Kills;
use super::starvation::{Hunger, Starvation, hungers};
use super::{Hearing, path};
use crate::host::Handle;
use crate::ledger::is_within;
use crate::policies::Revision;
use crate::policies::live::roll_back;
use crate::policies::promotions::Guard;

/// A queue may starve for as long as it takes to warn and kill this many times over.
const PATIENCE_IN_KILLS: Millis = 10;
const LEAST_PATIENCE: Millis = 5000;
/// A policy that only bides its time, as `minimum-runtime` does, is waited for if it would act within this long.
const LONGEST_BIDING: Millis = 360_000;

/// What every guard wants to know of a round.
pub(super) struct Scene {
    hungers: Vec<Hunger>,
    victims: Vec<Container>,
}

impl Scene {
    pub fn new(frozen: &Frozen, live: &RoundPlan) -> Self {
        Self { hungers: hungers(frozen), victims: live.victims(frozen) }
    }
}

/// What one revision answers for.
#[derive(Clone, PartialEq)]
pub(super) struct Terms {
    guard: Guard,
    /// Its own subtree, so that rightful kills elsewhere hide none of its own.
    kills_in: String,
    /// An administrator's revision can keep room from any queue, and a tenant's only from its own.
    starves_in: String,
}

impl Terms {
    pub fn new(revision: &Revision, guard: Guard) -> Self {
        let starves_in = if revision.owner.is_some() { &revision.queue } else { "root" };
        Self { guard, kills_in: revision.queue.clone(), starves_in: starves_in.into() }
    }
}

#[derive(Default)]
pub(super) struct Watch {
    starvation: Starvation,
    kills: Kills,
}

fn lies_in(frozen: &Frozen, queue: QueueId, top: &str) -> bool {
    is_within(path(frozen, queue), top)
}

impl Watch {
    /// Whether the round can be passed over, as it is where nobody starves and nobody is killed.
    pub fn can_rest(&self, scene: &Scene, frozen: &Frozen, terms: &Terms) -> bool {
        let mut queues = scene.hungers.iter().map(|it| it.leaf).chain(scene.victims.iter().map(|it| it.queue));
        self.starvation.is_idle()
            && self.kills.is_idle()
            && !queues.any(|queue| lies_in(frozen, queue, &terms.starves_in))
    }

    /// The reason to roll the revision back, if there is one.
    pub fn judge(&mut self, mut hearing: Hearing, scene: &Scene, terms: &Terms) -> Option<String> {
        let (frozen, rules) = (hearing.frozen, hearing.frozen.cluster().rules());
        let usual =
            rules.wait_before_kill.saturating_add(rules.interval).saturating_mul(PATIENCE_IN_KILLS).max(LEAST_PATIENCE);
        let patience = if let Guard::Patient(patience) = terms.guard { patience } else { usual };
        let hungers_in = |top| Vec::from_iter(scene.hungers.iter().filter(|it| lies_in(frozen, it.leaf, top)));
        // Policies that fail show nothing about the ones that replaced them.
        let Some(mut former) = hearing.rehearse().ok().filter(|former| former.faults.is_empty()) else {
            *self = Self::default();
            return None;
        };
        let mut is_biding = |since: Millis| {
            let later = frozen.at(since + LONGEST_BIDING);
            let is_early = frozen.cluster().now() < since + LONGEST_BIDING;
            terms.guard == Guard::Usual
                && is_early
                && hearing.planner.plan(&later).victims(&later).len() > scene.victims.len()
        };
        let starved = self.starvation.judge(frozen, &hungers_in(&terms.starves_in), &former, patience);
        let starved = starved.filter(|(since, _)| !is_biding(*since)).map(|(_, reason)| reason);
        for choices in [&mut former.agreed, &mut former.would_kill, &mut former.would_spare] {
            choices.retain(|choice| lies_in(frozen, choice.container.queue, &terms.kills_in));
        }
        starved.or(self.kills.judge(frozen, &hungers_in(&terms.kills_in), &former, usual))
    }
}

/// Does nothing if the promotion with this serial number no longer stands.
pub(super) fn condemn((revision, serial): (u64, u64), reason: String, handle: &Handle) {
    handle.post(move |host| {
        if host.engine.ledger.policies.promotion_of(revision).is_some_and(|promotion| promotion.serial == serial) {
            roll_back(host, revision, reason);
        }
    });
}
