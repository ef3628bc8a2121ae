//! Judges whether a live revision does harm, by what the policies that it replaced would do in the same rounds.

use heddle_core::{Frozen, RoundPlan};
use heddle_sdk::{Container, Millis, QueueId};

use super::Hearing;
use super::kills::Kills;
use super::starvation::{Hunger, Starvation, hungers};
use crate::host::Handle;
use crate::ledger::is_within;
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

#[derive(Default)]
pub(super) struct Watch {
    starvation: Starvation,
    kills: Kills,
}

fn lies_in(frozen: &Frozen, queue: QueueId, top: Option<&str>) -> bool {
    top.is_none_or(|top| is_within(&frozen.config().queues[queue.index()].path, top))
}

impl Watch {
    /// Whether the round can be passed over, as it is where nobody starves and nobody is killed.
    pub fn can_rest(&self, scene: &Scene, frozen: &Frozen, within: Option<&str>) -> bool {
        let mut queues = scene.hungers.iter().map(|it| it.leaf).chain(scene.victims.iter().map(|it| it.queue));
        self.starvation.is_idle() && self.kills.is_idle() && !queues.any(|queue| lies_in(frozen, queue, within))
    }

    /// The reason to roll the revision back, if there is one.
    pub fn judge(&mut self, mut hearing: Hearing, scene: &Scene, guard: Guard, within: Option<&str>) -> Option<String> {
        let (frozen, rules) = (hearing.frozen, hearing.frozen.cluster().rules());
        let usual =
            rules.wait_before_kill.saturating_add(rules.interval).saturating_mul(PATIENCE_IN_KILLS).max(LEAST_PATIENCE);
        let patience = if let Guard::Patient(patience) = guard { patience } else { usual };
        let hungers: Vec<_> = scene.hungers.iter().filter(|it| lies_in(frozen, it.leaf, within)).collect();
        // Policies that fail show nothing about the ones that replaced them.
        let Some(former) = hearing.rehearse().ok().filter(|former| former.faults.is_empty()) else {
            *self = Self::default();
            return None;
        };
        let mut is_biding = |since: Millis| {
            let later = frozen.at(since + LONGEST_BIDING);
            let is_early = frozen.cluster().now() < since + LONGEST_BIDING;
            guard == Guard::Usual
                && is_early
                && hearing.planner.plan(&later).victims(&later).len() > scene.victims.len()
        };
        let starved = self.starvation.judge(frozen, &hungers, &former, patience);
        let starved = starved.filter(|(since, _)| !is_biding(*since)).map(|(_, reason)| reason);
        starved.or(self.kills.judge(frozen, &hungers, &former, usual))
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
