//! Which revisions are in force. Each queue has a stack of promotions, and one counts unless a later one displaces it.

use heddle_core::Role;
use heddle_sdk::Millis;
use serde::{Deserialize, Serialize};

use super::{Registry, Revision};

/// How many displaced promotions a queue remembers.
const ROLLBACK_DEPTH: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Promotion {
    pub revision: u64,
    /// Its place among the promotions of all queues.
    pub serial: u64,
    pub time: Millis,
    pub guard: Guard,
}

/// Whether the host rolls a revision back for doing harm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Guard {
    #[default]
    Usual,
    /// A queue may starve for this long.
    Patient(Millis),
    Off,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Promote {
        revision: u64,
        guard: Guard,
    },
    /// With a `reason`, it has misbehaved, and no later rollback brings it back.
    RollBack {
        revision: u64,
        reason: Option<String>,
    },
}

impl Step {
    pub fn revision(&self) -> u64 {
        let (Self::Promote { revision, .. } | Self::RollBack { revision, .. }) = self;
        *revision
    }
}

/// What a step changes in the scheduler.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Delta {
    pub remove: Vec<u64>,
    pub add: Vec<heddle_core::Revision>,
}

impl Revision {
    /// Protections add up, so one gives way only to its owner's next revision of the same name.
    fn displaces(&self, other: &Self) -> bool {
        let is_shared = |role| role != Role::Protection && self.fills(role) && other.fills(role);
        Role::ALL.into_iter().any(is_shared) || (self.author.name == other.author.name && self.owner == other.owner)
    }
}

impl Registry {
    pub fn in_force(&self) -> impl Iterator<Item = &Revision> {
        self.standing().filter_map(|promotion| self.get(promotion.revision))
    }

    /// The promotions that count.
    pub(super) fn standing(&self) -> impl Iterator<Item = &Promotion> {
        self.promotions.values().flat_map(|stack| self.standing_in(stack))
    }

    /// `None` unless it is in force.
    pub(super) fn promotion_of(&self, number: u64) -> Option<&Promotion> {
        self.standing_in(self.stack_of(number)).find(|promotion| promotion.revision == number)
    }

    /// Whether it is in force, or rollbacks could bring it back.
    pub(super) fn was_promoted(&self, number: u64) -> bool {
        self.stack_of(number).iter().any(|promotion| promotion.revision == number)
    }

    pub(super) fn delta(&self, step: &Step) -> Delta {
        let (before, after) = (self.numbers_in(self.stack_of(step.revision())), self.numbers_in(&self.after(step, 0)));
        let added = after.iter().filter(|number| !before.contains(number)).filter_map(|number| self.get(*number));
        Delta {
            add: added.map(Revision::for_scheduler).collect(),
            remove: before.into_iter().filter(|number| !after.contains(number)).collect(),
        }
    }

    pub(super) fn take(&mut self, step: &Step, now: Millis) {
        let mut stack = self.after(step, now);
        let displaced = stack.len() - self.standing_in(&stack).count();
        for _ in ROLLBACK_DEPTH..displaced {
            let oldest = (0..stack.len()).find(|&place| self.is_displaced(&stack, place));
            if let Some(place) = oldest {
                stack.remove(place);
            }
        }
        self.promoted += 1;
        self.set_stack(step.revision(), stack);
        // One that a rollback brings back may have been a shadow meanwhile.
        self.numbers_in(self.stack_of(step.revision())).into_iter().for_each(|number| self.end_shadow(number));
    }

    /// Brings no other revision into force.
    pub(super) fn forget_promotions(&mut self, number: u64) {
        let mut stack = self.stack_of(number).to_vec();
        let standing: Vec<_> = self.standing_in(&stack).copied().collect();
        stack.retain(|promotion| promotion.revision != number);
        let risen = |stack: &[Promotion]| self.standing_in(stack).find(|it| !standing.contains(it)).copied();
        while let Some(risen) = risen(&stack) {
            stack.retain(|promotion| *promotion != risen);
        }
        self.set_stack(number, stack);
    }

    fn after(&self, step: &Step, now: Millis) -> Vec<Promotion> {
        let mut stack = self.stack_of(step.revision()).to_vec();
        match *step {
            Step::Promote { revision, guard } => {
                stack.retain(|earlier| Some(earlier) != self.promotion_of(revision));
                stack.push(Promotion { revision, serial: self.promoted, time: now, guard })
            }
            Step::RollBack { revision, reason: Some(_) } => stack.retain(|it| it.revision != revision),
            Step::RollBack { revision, reason: None } => {
                while let Some(&undone) = { self.standing_in(&stack).find(|it| it.revision == revision) } {
                    stack.retain(|promotion| *promotion != undone);
                }
            }
        }
        stack
    }

    fn stack_of(&self, number: u64) -> &[Promotion] {
        self.get(number).and_then(|revision| self.promotions.get(&revision.queue)).map_or(&[], Vec::as_slice)
    }

    fn set_stack(&mut self, number: u64, stack: Vec<Promotion>) {
        let Some(queue) = self.get(number).map(|revision| revision.queue.clone()) else { return };
        if stack.is_empty() {
            self.promotions.remove(&queue);
        } else {
            self.promotions.insert(queue, stack);
        }
    }

    fn numbers_in(&self, stack: &[Promotion]) -> Vec<u64> {
        self.standing_in(stack).map(|promotion| promotion.revision).collect()
    }

    fn standing_in<'a>(&self, stack: &'a [Promotion]) -> impl Iterator<Item = &'a Promotion> {
        (0..stack.len()).filter(|&place| !self.is_displaced(stack, place)).map(|place| &stack[place])
    }

    fn is_displaced(&self, stack: &[Promotion], place: usize) -> bool {
        let mut revisions = stack[place..].iter().filter_map(|promotion| self.get(promotion.revision));
        revisions.next().is_none_or(|earlier| revisions.any(|later| later.displaces(earlier)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::policies::Author;

    /// Revision `n` has the roles whose bits are set in `n`, and one of three names.
    fn registry() -> Registry {
        let revision = |number: u64| Revision {
            author: Author { name: (number % 3).to_string(), revision: Some(number), ..Author::default() },
            roles: Role::ALL.iter().filter(|role| number >> **role as u64 & 1 == 1).map(Role::to_string).collect(),
            ..Revision::default()
        };
        Registry { revisions: (1..16).map(|number| (number, revision(number))).collect(), ..Registry::default() }
    }

    fn live(registry: &Registry) -> Vec<u64> {
        registry.in_force().map(Revision::number).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn steps_change_only_what_they_should(steps in prop::collection::vec((1..16u64, 0..5), 1..60)) {
            let mut registry = registry();
            for (revision, action) in steps {
                let before = live(&registry);
                match (before.contains(&revision), action) {
                    (true, 0..3) => {
                        registry.take(&Step::RollBack { revision, reason: (action == 0).then(String::new) }, 0);
                        prop_assert!(!live(&registry).contains(&revision));
                    }
                    (false, 0) => {
                        registry.forget_promotions(revision);
                        prop_assert_eq!(live(&registry), before);
                    }
                    (was_live, _) => {
                        let step = Step::Promote { revision, guard: Guard::Usual };
                        let (delta, mut undone) = (registry.delta(&step), registry.clone());
                        registry.take(&step, 0);
                        let kept = before.iter().copied().filter(|it| *it != revision && !delta.remove.contains(it));
                        prop_assert_eq!(live(&registry), kept.chain([revision]).collect::<Vec<_>>());
                        undone.take(&step, 0);
                        undone.take(&Step::RollBack { revision, reason: None }, 0);
                        prop_assert!(was_live || live(&undone) == before, "{:?} is not {before:?}", live(&undone));
                    }
                }
                for role in [Role::QueueOrder, Role::AppOrder, Role::Preemption] {
                    prop_assert!(registry.in_force().filter(|revision| revision.fills(role)).count() <= 1);
                }
                prop_assert!(registry.in_use().count() <= ROLLBACK_DEPTH + 3);
            }
        }
    }
}
