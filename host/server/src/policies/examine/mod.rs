//! After each round, other threads rehearse it with other policies: each shadow in place of what is live, and in place
//! of each live revision, what a rollback would bring.

mod guard;
mod kills;
mod shadow;
mod starvation;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heddle_core::{Frozen, Planner, Rehearsal, RoundPlan, Scheduler, SetupError};
use heddle_sdk::{Millis, QueueId};

use super::desk::{Desk, Urgency};
use super::promotions::{Delta, Guard, Step};
use super::rules;
use crate::engine::Engine;
use crate::host::Handle;

#[derive(Default)]
pub struct Panel(Vec<Arc<Member>>);

struct Member {
    task: Task,
    desk: Arc<Desk<Tools>>,
    skipped: AtomicU64,
}

/// A member keeps its instances and its memory for as long as this stays the same.
#[derive(Clone, PartialEq)]
struct Task {
    revision: u64,
    delta: Delta,
    duty: Duty,
}

#[derive(Clone, PartialEq)]
enum Duty {
    Shadow { since: Millis },
    Guard { serial: u64, terms: guard::Terms },
}

struct Tools {
    planner: Planner,
    watch: guard::Watch,
}

/// One round, as one member sees it.
struct Hearing<'a> {
    frozen: &'a Arc<Frozen>,
    live: &'a RoundPlan,
    delta: &'a Delta,
    planner: &'a mut Planner,
}

impl Hearing<'_> {
    fn rehearse(&mut self) -> Result<Rehearsal, SetupError> {
        self.planner.tidy(self.frozen, &self.delta.add);
        self.planner.rehearse(self.frozen, self.live, &self.delta.remove, &self.delta.add)
    }
}

fn path(frozen: &Frozen, queue: QueueId) -> &str {
    &frozen.config().queues[queue.index()].path
}

impl Panel {
    pub fn renewed(&self, engine: &Engine) -> Self {
        let registry = &engine.ledger.policies;
        let shadows = registry.shadows.iter().filter_map(|&revision| {
            let stored = registry.get(revision).filter(|stored| rules::check_place(registry, stored).is_ok())?;
            let duty = Duty::Shadow { since: stored.tally.as_ref()?.since };
            Some(Task { revision, delta: registry.delta(&Step::Promote { revision, guard: Guard::Off }), duty })
        });
        let guards = registry.standing().filter(|promotion| promotion.guard != Guard::Off).filter_map(|promotion| {
            let (revision, stored) = (promotion.revision, registry.get(promotion.revision)?);
            let duty = Duty::Guard { serial: promotion.serial, terms: guard::Terms::new(stored, promotion.guard) };
            let delta = registry.delta(&Step::RollBack { revision, reason: Some(String::new()) });
            Some(Task { revision, delta, duty })
        });
        let member = |task: Task| {
            self.0.iter().find(|member| member.task == task).cloned().unwrap_or_else(|| {
                let tools = Tools { planner: engine.policies.loader.apart().planner(), watch: Default::default() };
                Arc::new(Member { task, desk: Desk::new(tools), skipped: AtomicU64::new(0) })
            })
        };
        Self(shadows.chain(guards).map(member).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a round is worth having for the panel's sake, even if the live policies would do nothing in it.
    pub fn wants_a_look(&self, scheduler: &Scheduler) -> bool {
        let has_shadow = self.0.iter().any(|member| matches!(member.task.duty, Duty::Shadow { .. }));
        let is_in_use = || {
            scheduler.cluster().queue(QueueId::ROOT).is_some_and(|root| root.shares.iter().any(|it| !it.used.is_zero()))
        };
        (!self.is_empty() && scheduler.wants_offers()) || (has_shadow && is_in_use())
    }

    /// Waits for nobody. A member that is still busy misses this round.
    pub fn examine(&self, frozen: &Arc<Frozen>, live: &Arc<RoundPlan>, handle: &Handle) {
        if self.is_empty() {
            return;
        }
        let scene = Arc::new(guard::Scene::new(frozen, live));
        for member in &self.0 {
            if let Duty::Guard { terms, .. } = &member.task.duty
                && !member.desk.is_busy()
                && member.desk.tools().watch.can_rest(&scene, frozen, terms)
            {
                continue;
            }
            let (own, frozen, live, scene, handle) =
                (member.clone(), frozen.clone(), live.clone(), scene.clone(), handle.clone());
            let job = move |Tools { planner, watch }: &mut Tools| {
                let Task { revision, delta, duty } = &own.task;
                let hearing = Hearing { frozen: &frozen, live: &live, delta, planner };
                match duty {
                    Duty::Shadow { since } => {
                        shadow::compare(hearing, (*revision, *since), own.skipped.swap(0, Relaxed), &handle)
                    }
                    Duty::Guard { serial, terms } => {
                        if let Some(reason) = watch.judge(hearing, &scene, terms) {
                            guard::condemn((*revision, *serial), reason, &handle);
                        }
                    }
                }
            };
            if !member.desk.start(Urgency::Shadow, job) {
                member.skipped.fetch_add(1, Relaxed);
            }
        }
    }
}
