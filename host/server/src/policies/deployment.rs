//! The engine's side: keeps the scheduler's policies in step with the registry.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use heddle_config::{Config, Properties};
use heddle_core::{Discarded, Planner, Role, RoundPlan, Scheduler, Swap};
use heddle_lab::Catalog;
use heddle_sdk::Millis;

use super::desk::Desk;
use super::loader::{Loader, Recipe, Shelf};
use super::promotions::{Delta, Step};
use super::rounds::{Absent, Sitting, TenantsDesks};
use super::store::Store;
use super::swaps::{self, Preparation};
use super::{Change, FaultNote, Finding, Reading, Revision, rules};
use crate::engine::Engine;
use crate::settings::properties_of;
use crate::{Decision, Refusal};

pub struct Deployment {
    pub(super) shelf: Arc<Shelf>,
    pub(super) loader: Loader,
    pub(super) cluster: Arc<Desk<Planner>>,
    tenants: Arc<TenantsDesks>,
    /// What the scheduler has.
    installed: BTreeSet<u64>,
    half_lives: BTreeSet<Millis>,
    /// By the revision that each step is about.
    pub(super) preparing: BTreeMap<u64, Preparation>,
    pub(super) sitting: Option<Sitting>,
    /// The sitting's plan if another thread has made it, and the last round's once that has ended.
    pub(super) plan: Option<Arc<RoundPlan>>,
    /// What the last input has put out of use, for another thread to drop.
    pub(super) discarded: Option<Discarded>,
    pub(super) removed: Vec<Arc<Recipe>>,
}

impl Deployment {
    pub fn new(catalog: Arc<Catalog>, home: &Path) -> Self {
        Self::afresh(Arc::new(Shelf::new(Store::new(catalog, home))), Properties::confined())
    }

    /// With no instance and no tank left from before, so that a replay can begin here.
    fn afresh(shelf: Arc<Shelf>, properties: Properties) -> Self {
        let loader = Loader::new(shelf.clone(), properties);
        Self {
            cluster: Desk::new(loader.planner()),
            tenants: Arc::default(),
            installed: BTreeSet::new(),
            half_lives: BTreeSet::new(),
            preparing: BTreeMap::new(),
            sitting: None,
            plan: None,
            discarded: None,
            removed: Vec::new(),
            shelf,
            loader,
        }
    }

    /// With the config's own policies. The revisions follow in [`after_rebuild`], once their queues exist.
    pub fn scheduler(&self, config: Config, properties: &Properties) -> Result<Scheduler, Refusal> {
        let loader = Loader::new(self.shelf.clone(), properties.clone());
        Scheduler::new(config, Box::new(move |name, own| loader.built_in(name, own)), Vec::new())
            .map_err(Refusal::invalid)
    }

    pub fn meters(&self) -> Vec<Reading> {
        self.shelf.readings()
    }
}

pub fn after_rebuild(engine: &mut Engine, old: Option<Scheduler>) {
    // Tenants' memory must be free before their policies start again.
    drop(old);
    engine.policies = Deployment::afresh(engine.policies.shelf.clone(), properties_of(&engine.ledger.settings));
    follow_registry(engine);
}

pub fn decide(engine: &mut Engine, change: &Change, accept: impl FnOnce(&mut Engine)) -> Result<(), Refusal> {
    rules::check(&engine.ledger, change)?;
    match change {
        Change::Preparing(step) => {
            let preparation = Preparation::new(engine, step);
            engine.policies.preparing.insert(step.revision(), preparation);
        }
        Change::Swapped(step) => match swap(engine, step) {
            Err(refusal) if matches!(step, Step::Promote { .. }) => return Err(refusal),
            // A rollback goes ahead, and past whatever cannot be brought back.
            _ => {}
        },
        Change::RoundBegan => {
            let (frozen, tenants) = (Arc::new(engine.scheduler.begin_round()), engine.policies.tenants.clone());
            (engine.policies.sitting, engine.policies.plan) = (Some(Sitting { frozen, tenants }), None);
        }
        Change::RoundEnded(absent) => end_round(engine, absent),
        _ => {}
    }
    accept(engine);
    if change.alters_use() {
        follow_registry(engine);
    }
    Ok(())
}

fn swap(engine: &mut Engine, step: &Step) -> Result<(), Refusal> {
    let (delta, loader) = (engine.ledger.policies.delta(step), &engine.policies.loader);
    let swap = match engine.policies.preparing.remove(&step.revision()).filter(|it| it.delta == delta) {
        Some(preparation) => preparation.finish(loader)?,
        None => swaps::load(loader, &delta)?,
    };
    install(engine, &delta, swap)
}

fn install(engine: &mut Engine, delta: &Delta, swap: Swap) -> Result<(), Refusal> {
    let deployment = &mut engine.policies;
    deployment.discarded = Some(engine.scheduler.swap(swap).map_err(|error| Refusal::Conflict(error.to_string()))?);
    deployment.installed.retain(|number| !delta.remove.contains(number));
    deployment.installed.extend(delta.add.iter().map(|revision| revision.number));
    Ok(())
}

fn end_round(engine: &mut Engine, absent: &Absent) {
    let Deployment { sitting, plan, cluster, .. } = &mut engine.policies;
    if let Some(sitting) = sitting.take() {
        let plan = plan.get_or_insert_with(|| Arc::new(sitting.plan_here(&mut cluster.tools(), absent)));
        engine.scheduler.conclude_round(plan);
    }
    let late = |revision: &Revision| {
        let top = &engine.ledger.tenants.get(revision.owner.as_ref()?)?.queue;
        let role = [Role::Preemption, Role::Protection].into_iter().find(|&role| revision.fills(role))?;
        absent.late.contains(top).then(|| FaultNote::late(engine.ledger.now, revision.author.clone(), role))
    };
    for fault in engine.ledger.policies.in_force().filter_map(late).collect::<Vec<_>>() {
        engine.decide(Decision::Policy(Finding::Faulted(Box::new(fault))));
    }
}

/// Whatever has happened to the registry, the scheduler then has the revisions that are in force. One that cannot be
/// loaded is rolled back, so that no policy keeps a host from starting.
pub fn follow_registry(engine: &mut Engine) {
    engine.policies.removed = engine.policies.shelf.restock(&engine.ledger);
    while let Some(delta) = next_difference(engine) {
        let installed = swaps::load(&engine.policies.loader, &delta).and_then(|swap| install(engine, &delta, swap));
        match (installed, delta.add.first()) {
            (Ok(()), _) => {}
            (Err(refusal), Some(added)) => {
                let finding = Finding::Withdrawn { revision: added.number, reason: refusal.to_string() };
                engine.decide(Decision::Policy(finding));
            }
            (Err(refusal), None) => return tracing::error!("policies could not be taken out of force: {refusal}"),
        }
    }
    let (ledger, deployment) = (&engine.ledger, &mut engine.policies);
    deployment.loader.forget_former_tenants(ledger);
    deployment.preparing.retain(|number, _| ledger.policies.get(*number).is_some());
    let tops =
        ledger.policies.in_force().filter_map(|revision| Some(&ledger.tenants.get(revision.owner.as_ref()?)?.queue));
    let desk = |top| deployment.tenants.get(top).cloned().unwrap_or_else(|| Desk::new(deployment.loader.planner()));
    deployment.tenants = Arc::new(tops.map(|top| (top.clone(), desk(top))).collect());
    keep_usage(engine);
}

/// Those that preempt come first: while there are no rounds, a swap lifts every warning.
fn next_difference(engine: &Engine) -> Option<Delta> {
    let (registry, installed) = (&engine.ledger.policies, &engine.policies.installed);
    let wanted: BTreeSet<_> = registry.in_force().map(Revision::number).collect();
    let missing = wanted.difference(installed).filter_map(|number| registry.get(*number));
    let add = missing.min_by_key(|revision| !revision.fills(Role::Preemption)).map(Revision::for_scheduler);
    let delta = Delta { remove: installed.difference(&wanted).copied().collect(), add: add.into_iter().collect() };
    (delta != Delta::default()).then_some(delta)
}

/// Shadows read past usage too, and a revision that a rollback brings back should find its own.
fn keep_usage(engine: &mut Engine) {
    let read = engine.ledger.policies.half_lives();
    if read != engine.policies.half_lives {
        for &half_life in &read {
            if !engine.ledger.usage.is_kept(half_life) {
                engine.decide(Decision::UsageKept(half_life));
            }
        }
        engine.scheduler.keep_history(&read.iter().copied().collect::<Vec<_>>());
        engine.policies.half_lives = read;
    }
}

/// Records what has gone wrong in the scheduler's calls since this was last called.
pub fn note_faults(engine: &mut Engine) {
    let mut faults: Vec<_> = engine.scheduler.take_faults().into_iter().map(FaultNote::from).collect();
    faults.dedup_by(|later, earlier| !later.is_defect() && later == earlier);
    faults.retain(|fault| fault.policy.revision.is_none_or(|number| engine.ledger.policies.get(number).is_some()));
    faults.into_iter().for_each(|fault| engine.decide(Decision::Policy(Finding::Faulted(Box::new(fault)))));
}
