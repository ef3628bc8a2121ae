//! The scheduling thread's side: when rounds begin, and when a revision has faulted too often.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use heddle_core::{Frozen, RoundPlan, Scheduler};
use heddle_sdk::Millis;

use super::desk::{Urgency, spawn};
use super::examine::Panel;
use super::promotions::Step;
use super::rounds::{Absent, Sitting};
use super::{Change, FaultNote, Finding, swaps};
use crate::{Decision, Entry, Host, Input};

/// So many faults within so long roll a revision back.
const STRIKES: usize = 3;
const STRIKES_WITHIN: Millis = 600_000;
/// How often shadows and guards look at a cluster that has no rounds of its own.
const LOOKING_INTERVAL: Millis = 1000;

#[derive(Default)]
pub struct Live {
    last_round: Millis,
    panel: Arc<Panel>,
    /// The registry has changed since the panel was chosen.
    is_panel_stale: bool,
    rolling_back: BTreeSet<u64>,
}

pub fn after_entry(host: &mut Host, entry: &Entry) {
    match &entry.input {
        _ if entry.refused => {}
        Input::Started(_) | Input::Reloaded(_) | Input::Rebuilt => {
            if matches!(entry.input, Input::Started(_))
                && let Err(error) = host.engine.policies.shelf.store.open()
            {
                tracing::error!("the folder of stored policies cannot be used: {error}");
            }
            host.policies.panel = Arc::default();
            tidy_up(host, true);
        }
        Input::Policy(change) if change.alters_use() => tidy_up(host, false),
        Input::Tenant(_) => tidy_up(host, false),
        _ => {}
    }
    for decision in &entry.decisions {
        if let Decision::Policy(Finding::Faulted(fault)) = decision
            && fault.is_defect()
        {
            count_strikes(host, fault);
        }
    }
}

/// A revision's files go only once its removal is on disk.
fn tidy_up(host: &mut Host, always_sweep: bool) {
    host.policies.is_panel_stale = true;
    let (removed, shelf) = (std::mem::take(&mut host.engine.policies.removed), host.engine.policies.shelf.clone());
    if always_sweep || !removed.is_empty() {
        host.once_durable(move || {
            drop(removed);
            shelf.store.sweep();
        });
    }
}

fn count_strikes(host: &mut Host, fault: &FaultNote) {
    let registry = &host.engine.ledger.policies;
    let Some(number) = fault.policy.revision else { return };
    let Some((revision, promotion)) = registry.get(number).zip(registry.promotion_of(number)) else { return };
    let since = promotion.time.max(fault.time.saturating_sub(STRIKES_WITHIN));
    let strikes = revision.faults.recent.iter().filter(|it| it.is_defect() && it.time >= since).count();
    if strikes >= STRIKES || fault.retired {
        roll_back(
            host,
            number,
            format!("it faulted again and again; the last time, its {} {}", fault.role, fault.message),
        );
    }
}

pub(super) fn roll_back(host: &mut Host, revision: u64, reason: String) {
    if !host.policies.rolling_back.insert(revision) {
        return;
    }
    let handle = host.shared.handle.clone();
    let job = move || {
        // It is refused only if someone else has got there first.
        swaps::carry_out(&handle, None, move |_| Ok(Step::RollBack { revision, reason: Some(reason) })).ok();
        handle.post(move |host| _ = host.policies.rolling_back.remove(&revision));
    };
    if !spawn(Urgency::Cluster, job) {
        host.policies.rolling_back.remove(&revision);
    }
}

/// Begins a round if one is due and could matter, and says how long until the next is due.
pub fn on_timer(host: &mut Host) -> Option<Duration> {
    if host.mirror.is_on() {
        return None;
    }
    let (now, panel) = (host.clock.now(), panel(host));
    let scheduler = &host.engine.scheduler;
    let looking = (!panel.is_empty()).then(|| LOOKING_INTERVAL.min(scheduler.config().preemption.interval_ms));
    let interval = scheduler.round_interval().or(looking)?.max(1);
    let due = host.policies.last_round.saturating_add(interval);
    if now < due {
        return Some(Duration::from_millis(due - now));
    }
    host.policies.last_round = now;
    if round_matters(scheduler, &panel, now) && !host.engine.policies.cluster.is_busy() {
        plan_elsewhere(host, panel);
    }
    Some(Duration::from_millis(interval))
}

fn round_matters(scheduler: &Scheduler, panel: &Panel, now: Millis) -> bool {
    scheduler.round_useful_from().is_some_and(|from| from <= now) || panel.wants_a_look(scheduler)
}

fn plan_elsewhere(host: &mut Host, panel: Arc<Panel>) {
    let (Some(sitting), handle) = (begin_round(host), host.shared.handle.clone()) else { return };
    host.engine.policies.cluster.start(Urgency::Cluster, move |planner| {
        let (plan, absent) = sitting.plan(planner);
        let (plan, frozen) = (Arc::new(plan), sitting.frozen.clone());
        let planned = plan.clone();
        if handle.call(move |host| end_round(host, &frozen, planned, absent)) == Some(true) {
            panel.examine(&sitting.frozen, &plan, &handle);
        }
    });
}

/// A whole round at once, for a mirrored cluster, whose leader waits for the answer.
pub fn run_round(host: &mut Host) -> Vec<Decision> {
    let (now, panel) = (host.clock.now(), panel(host));
    let matters = round_matters(&host.engine.scheduler, &panel, now);
    let Some(sitting) = matters.then(|| begin_round(host)).flatten() else { return Vec::new() };
    let (plan, absent) = sitting.plan(&mut host.engine.policies.cluster.tools());
    let (plan, handle) = (Arc::new(plan), host.shared.handle.clone());
    host.engine.policies.plan = Some(plan.clone());
    let decisions = host.take(Input::Policy(Change::RoundEnded(absent))).unwrap_or_default();
    if !panel.is_empty() {
        spawn(Urgency::Cluster, move || panel.examine(&sitting.frozen, &plan, &handle));
    }
    decisions
}

fn begin_round(host: &mut Host) -> Option<Sitting> {
    host.take(Input::Policy(Change::RoundBegan)).ok()?;
    host.engine.policies.sitting.clone()
}

/// False if the scheduler has been built afresh since the round began.
fn end_round(host: &mut Host, frozen: &Arc<Frozen>, plan: Arc<RoundPlan>, absent: Absent) -> bool {
    let deployment = &mut host.engine.policies;
    let is_current = deployment.sitting.as_ref().is_some_and(|sitting| Arc::ptr_eq(&sitting.frozen, frozen));
    if is_current {
        deployment.plan = Some(plan);
        host.take(Input::Policy(Change::RoundEnded(absent))).ok();
    }
    is_current
}

fn panel(host: &mut Host) -> Arc<Panel> {
    if std::mem::take(&mut host.policies.is_panel_stale) {
        host.policies.panel = Arc::new(host.policies.panel.renewed(&host.engine));
    }
    host.policies.panel.clone()
}
