//! What may be done with a revision as things stand. Who may do it is the service's concern.

use std::collections::BTreeSet;

use super::promotions::{Guard, Step};
use super::{Change, Registry, Revision, RevisionName};
use crate::Refusal;
use crate::ledger::{Ledger, is_within};
use crate::tenants::Mode;

/// Each half-life costs the scheduling thread something whenever any container starts or ends.
const TENANTS_HALF_LIVES: usize = 3;

pub fn check(ledger: &Ledger, change: &Change) -> Result<(), Refusal> {
    let registry = &ledger.policies;
    let require = |holds: bool, number: u64, otherwise: &str| {
        let author = &registry.find(number)?.author;
        if holds { Ok(()) } else { Err(Refusal::Conflict(format!("{author} {otherwise}"))) }
    };
    let is_live = |number| registry.promotion_of(number).is_some();
    match *change {
        Change::Pushed(ref revision) => check_push(ledger, revision),
        Change::Approved(number) => {
            require(registry.find(number)?.owner.is_some(), number, "is no tenant's, and needs no approval")
        }
        Change::Removed { revision, .. } => require(!is_live(revision), revision, "is live: roll it back first"),
        Change::ShadowBegan(number) => {
            require(!is_live(number), number, "is live, so it has nothing to shadow")?;
            check_place(registry, registry.find(number)?)
        }
        Change::ShadowEnded(number) | Change::Compared { revision: number, .. } => {
            require(registry.shadows.contains(&number), number, "is not a shadow")
        }
        Change::Preparing(ref step) | Change::Swapped(ref step) => match *step {
            Step::Promote { revision, .. } => check_promotion(ledger, registry.find(revision)?),
            Step::RollBack { revision, .. } => require(is_live(revision), revision, "is not live"),
        },
        Change::RoundBegan | Change::RoundEnded(_) => Ok(()),
    }
}

fn check_push(ledger: &Ledger, revision: &Revision) -> Result<(), Refusal> {
    let Some(name) = &revision.owner else { return Ok(()) };
    let tenant = ledger.tenants.find(name)?;
    if !is_within(&revision.queue, &tenant.queue) {
        return Err(Refusal::no_such("queue", &revision.queue));
    }
    check_room(ledger, name, revision.bytes)?;
    let half_lives: BTreeSet<_> =
        ledger.policies.owned_by(name).chain([revision]).filter_map(|it| it.half_life).collect();
    if half_lives.len() > TENANTS_HALF_LIVES {
        return Err(Refusal::Exhausted(format!(
            "a tenant's revisions may read past usage at {TENANTS_HALF_LIVES} different half-lives: \
             use one of those, or `heddle policy remove` the revisions that name one"
        )));
    }
    Ok(())
}

/// Whether a user may store one more revision of this size.
pub fn check_room(ledger: &Ledger, user: &str, bytes: u64) -> Result<(), Refusal> {
    let Some(tenant) = ledger.tenants.get(user) else { return Ok(()) };
    let (revisions, stored) = ledger.policies.stored_by(user);
    tenant.limits.check_stored(revisions + 1, stored + bytes)
}

fn check_promotion(ledger: &Ledger, revision: &Revision) -> Result<(), Refusal> {
    let Some(name) = &revision.owner else { return Ok(()) };
    let id = RevisionName(revision.number());
    match ledger.tenants.find(name)?.mode {
        Mode::ShadowOnly => Err(Refusal::Denied(format!("{name} may only shadow its policies"))),
        Mode::Approval if revision.approved_by.is_none() => Err(Refusal::Denied(format!(
            "{id} needs approval first: an administrator gives it with `heddle policy approve {id}`"
        ))),
        _ => check_place(&ledger.policies, revision),
    }
}

/// A tenant's revision never stands in for an administrator's. Even as a shadow, it would learn what that one does.
pub fn check_place(registry: &Registry, revision: &Revision) -> Result<(), Refusal> {
    let Some(name) = &revision.owner else { return Ok(()) };
    let displaced = registry.delta(&Step::Promote { revision: revision.number(), guard: Guard::Off }).remove;
    if displaced.into_iter().all(|other| registry.is_owned_by(Some(other), name)) {
        return Ok(());
    }
    let Revision { author, queue, .. } = revision;
    Err(Refusal::Denied(format!("an administrator's policy has one of the roles of {author} on {queue}, and keeps it")))
}
