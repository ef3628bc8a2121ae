//! The registry in the API's terms.

use std::collections::BTreeSet;

use heddle_api::v1::revision::State;
use heddle_api::v1::{self, disagreement};

use crate::access::Caller;
use crate::ledger::Ledger;
use crate::policies::promotions::Guard;
use crate::policies::tally::{Difference, Disagreement, Faults, Tally};
use crate::policies::{FaultNote, Revision, RevisionName};
use crate::tenants::Mode;
use crate::{Host, Refusal};

/// All that `caller` may see.
pub fn status(host: &Host, caller: &Caller) -> v1::PolicyStatus {
    status_of(host, caller, None)
}

pub(super) fn status_of(host: &Host, caller: &Caller, only: Option<u64>) -> v1::PolicyStatus {
    let (ledger, config) = (&host.engine.ledger, host.engine.scheduler.config());
    let wanted =
        ledger.policies.all().filter(|it| it.is_seen_by(caller) && only.is_none_or(|only| only == it.number()));
    let revisions: Vec<_> = wanted.map(|revision| show(ledger, revision)).collect();
    let ids = |state| revisions.iter().filter(|it| it.state() == state).map(|it| it.id.clone()).collect();
    let orderings = config.queues.iter().filter(|queue| caller.sees(&queue.path)).map(|queue| queue.ordering.policy);
    let defaults: BTreeSet<_> = orderings.chain(config.preemption.enabled.then_some("capacity")).collect();
    let own_faults = caller.subtree().is_none().then(|| faults(ledger, &ledger.policies.built_in_faults));
    v1::PolicyStatus {
        live: ids(State::Live),
        shadows: ids(State::Shadow),
        defaults: defaults.into_iter().map(String::from).collect(),
        faults_of_defaults: own_faults.unwrap_or_default(),
        revisions,
    }
}

pub(super) fn show_numbered(ledger: &Ledger, number: u64) -> Result<v1::Revision, Refusal> {
    Ok(show(ledger, ledger.policies.find(number)?))
}

fn show(ledger: &Ledger, revision: &Revision) -> v1::Revision {
    let (registry, number) = (&ledger.policies, revision.number());
    let promotion = registry.promotion_of(number);
    let state = match promotion {
        Some(_) => State::Live,
        None if registry.shadows.contains(&number) => State::Shadow,
        None if revision.rollback.is_some() => State::RolledBack,
        None if registry.was_promoted(number) => State::Standby,
        None => State::Stored,
    };
    let mode = revision.owner.as_ref().and_then(|name| ledger.tenants.get(name)).map(|tenant| tenant.mode);
    v1::Revision {
        id: RevisionName(number).to_string(),
        state: state.into(),
        name: revision.author.name.clone(),
        version: revision.author.version.clone(),
        digest: revision.author.digest.clone(),
        bytes: revision.bytes,
        queue: revision.queue.clone(),
        roles: revision.roles.clone(),
        settings: revision.settings.iter().cloned().collect(),
        tenant: revision.owner.clone().unwrap_or_default(),
        pushed: ledger.on_the_clock(revision.pushed),
        pushed_by: revision.pushed_by.clone(),
        needs_approval: mode == Some(Mode::Approval) && revision.approved_by.is_none() && promotion.is_none(),
        approved_by: revision.approved_by.clone().unwrap_or_default(),
        promoted: promotion.map(|promotion| ledger.on_the_clock(promotion.time)),
        guarded: promotion.is_some_and(|promotion| promotion.guard != Guard::Off),
        rollback: revision.rollback.as_ref().filter(|_| promotion.is_none()).map(|rollback| v1::Rollback {
            time: ledger.on_the_clock(rollback.time),
            by: rollback.by.clone().unwrap_or_default(),
            reason: rollback.reason.clone(),
        }),
        faults: revision.faults.count,
        recent_faults: faults(ledger, &revision.faults),
        shadow: revision.tally.as_ref().map(|tally| report(ledger, tally)),
    }
}

fn faults(ledger: &Ledger, faults: &Faults) -> Vec<v1::PolicyFault> {
    let show = |FaultNote { time, policy, role, kind, message, .. }| v1::PolicyFault {
        time: ledger.on_the_clock(time),
        policy: policy.name,
        role,
        kind,
        message,
    };
    faults.recent.iter().cloned().map(show).collect()
}

fn report(ledger: &Ledger, tally: &Tally) -> v1::ShadowReport {
    let show = |Disagreement { kind, queue, subject, reason, time, rounds }| {
        let kind = match kind {
            Difference::Kill => disagreement::Kind::WouldKill,
            Difference::Spare => disagreement::Kind::WouldSpare,
            Difference::Reorder => disagreement::Kind::WouldServeSooner,
        };
        v1::Disagreement { kind: kind.into(), queue, subject, reason, time: ledger.on_the_clock(time), rounds }
    };
    v1::ShadowReport {
        since: ledger.on_the_clock(tally.since),
        rounds: tally.rounds,
        rounds_disagreed: tally.rounds_disagreed,
        rounds_skipped: tally.rounds_skipped,
        agreed: tally.agreed,
        would_kill: tally.would_kill,
        would_spare: tally.would_spare,
        lines: tally.lines,
        lines_reordered: tally.lines_reordered,
        disagreements: tally.recent.iter().cloned().map(show).collect(),
    }
}
