//! What the journal holds about policies, and what each entry does to the registry.

use serde::{Deserialize, Serialize};

use super::promotions::Step;
use super::registry::Rollback;
use super::rounds::Absent;
use super::tally::Tally;
use super::{Author, FaultNote, Registry, Revision, RevisionName};
use crate::ledger::{Ledger, Misfit};
use crate::tenants::{self, Mode};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Pushed(Box<Revision>),
    Approved(u64),
    Removed {
        revision: u64,
        queue: String,
    },

    ShadowBegan(u64),
    ShadowEnded(u64),
    /// What a shadow made of one round.
    Compared {
        revision: u64,
        tally: Box<Tally>,
        faults: Vec<FaultNote>,
    },

    /// The state is frozen, for the step's policies to work out their keys on.
    Preparing(Step),
    Swapped(Step),

    RoundBegan,
    RoundEnded(Absent),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Finding {
    Faulted(Box<FaultNote>),
    /// It should be in force and cannot be, so it is rolled back.
    Withdrawn {
        revision: u64,
        reason: String,
    },
    /// One of the config's own policies has ordered a grant for the first time.
    BuiltIn(Author),
}

impl Change {
    /// Whether it can change which revisions are stored, shadows or in force.
    pub(super) fn alters_use(&self) -> bool {
        !matches!(
            self,
            Self::Approved(_) | Self::Compared { .. } | Self::Preparing(_) | Self::RoundBegan | Self::RoundEnded(_)
        )
    }

    /// The queue that it concerns, and what was done, once it is recorded. `None` for the host's routine.
    pub fn describe(&self, ledger: &Ledger) -> Option<(String, String)> {
        let (number, verb, reason) = match self {
            Self::Pushed(revision) => (revision.number(), "pushed", None),
            Self::Approved(number) => (*number, "approved", None),
            Self::ShadowBegan(number) => (*number, "began to shadow", None),
            Self::ShadowEnded(number) => (*number, "stopped shadowing", None),
            Self::Swapped(Step::Promote { revision, .. }) => (*revision, "promoted", None),
            Self::Swapped(Step::RollBack { revision, reason }) => (*revision, "rolled back", reason.as_ref()),
            Self::Removed { revision, queue } => {
                return Some((queue.clone(), format!("removed {}", RevisionName(*revision))));
            }
            Self::Compared { .. } | Self::Preparing(_) | Self::RoundBegan | Self::RoundEnded(_) => return None,
        };
        let Revision { author, queue, .. } = ledger.policies.get(number)?;
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        Some((queue.clone(), format!("{verb} {author} on {queue}{reason}")))
    }
}

pub fn record(ledger: &mut Ledger, change: &Change, by: Option<&str>) -> Misfit {
    let (registry, now) = (&mut ledger.policies, ledger.now);
    match change {
        Change::Pushed(revision) => registry.add(Revision { pushed: now, ..Revision::clone(revision) }),
        Change::Approved(number) => registry.revisions.get_mut(number)?.approved_by = by.map(String::from),
        Change::Removed { revision, .. } => registry.remove(*revision),
        Change::ShadowBegan(number) => registry.begin_shadow(*number, now)?,
        Change::ShadowEnded(number) => registry.end_shadow(*number),
        Change::Swapped(step) => record_step(registry, step, by, now)?,
        Change::Compared { revision, tally, faults } => {
            let revision = registry.revisions.get_mut(revision)?;
            faults.iter().for_each(|fault| revision.faults.note(fault));
            return revision.tally.as_mut().map(|sum| sum.add(tally));
        }
        Change::Preparing(_) | Change::RoundBegan | Change::RoundEnded(_) => return Some(()),
    }
    forget_unread_usage(ledger);
    Some(())
}

fn record_step(registry: &mut Registry, step: &Step, by: Option<&str>, now: u64) -> Misfit {
    registry.revisions.get_mut(&step.revision())?.rollback = match step {
        Step::Promote { .. } => None,
        Step::RollBack { reason, .. } => {
            let reason = reason.clone().unwrap_or_else(|| format!("{} asked for it", by.unwrap_or("the host")));
            Some(Rollback { time: now, by: by.map(String::from), reason })
        }
    };
    registry.take(step, now);
    Some(())
}

pub fn record_finding(ledger: &mut Ledger, finding: &Finding) -> Misfit {
    let registry = &mut ledger.policies;
    match finding {
        Finding::Faulted(fault) => match fault.policy.revision {
            Some(number) => registry.revisions.get_mut(&number)?.faults.note(fault),
            None => registry.built_in_faults.note(fault),
        },
        Finding::Withdrawn { revision, reason } => {
            let step = Step::RollBack { revision: *revision, reason: Some(reason.clone()) };
            record_step(registry, &step, None, ledger.now)?;
        }
        Finding::BuiltIn(author) => registry.built_in.push(author.clone()),
    }
    Some(())
}

/// A tenant that is removed leaves nothing for a namesake to find, and one that may only shadow has nothing in force.
pub fn record_tenant(ledger: &mut Ledger, change: &tenants::Change) {
    let (registry, now) = (&mut ledger.policies, ledger.now);
    let owned = |registry: &Registry, name| registry.owned_by(name).map(Revision::number).collect::<Vec<_>>();
    match change {
        tenants::Change::Removed(name) => owned(registry, name).into_iter().for_each(|number| registry.remove(number)),
        tenants::Change::Limited { name, mode: Mode::ShadowOnly, .. } => {
            for number in owned(registry, name) {
                let was_in_force = registry.promotion_of(number).is_some();
                registry.forget_promotions(number);
                if let Some(revision) = registry.revisions.get_mut(&number).filter(|_| was_in_force) {
                    let reason = format!("{name} may now only shadow");
                    revision.rollback = Some(Rollback { time: now, by: None, reason });
                }
            }
        }
        _ => return,
    }
    forget_unread_usage(ledger);
}

fn forget_unread_usage(ledger: &mut Ledger) {
    let read = ledger.policies.half_lives();
    ledger.usage.retain(|half_life| read.contains(&half_life));
}
