//! What one caller may see of facts that have left the scheduling thread.

use std::sync::Arc;

use heddle_api::v1;
use heddle_core::{Beneficiary, EvictionExplanation, Fate, Identity};
use heddle_sdk::{AppId, Millis};

use crate::Refusal;
use crate::access::Caller;
use crate::engine::Engine;
use crate::ledger::{AppName, Ledger, is_within};
use crate::policies::{Cause, RevisionName, UNREAD};

/// A tenant, told from an earlier one of the same name by when it was added.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner(String, Millis);

impl Owner {
    pub fn named(ledger: &Ledger, name: &str) -> Option<Self> {
        ledger.tenants.get(name).map(|tenant| Self(name.into(), tenant.added))
    }

    pub fn of(ledger: &Ledger, revision: Option<u64>) -> Option<Self> {
        Self::named(ledger, ledger.policies.get(revision?)?.owner.as_ref()?)
    }
}

#[derive(Clone)]
pub struct Sight {
    /// The subtree that was asked about.
    pub top: String,
    /// With its whole subtree.
    tenant: Option<(Owner, String)>,
}

/// A cause, with what it takes to show it later to anybody.
#[derive(Clone, Debug, PartialEq)]
pub struct Grounds {
    pub cause: Arc<Cause>,
    pub owner: Option<Owner>,
    beneficiarys_queue: Option<String>,
}

impl Grounds {
    pub fn of(ledger: &Ledger, cause: &Arc<Cause>) -> Self {
        let beneficiary = cause.beneficiary.and_then(|app| ledger.app(AppId(app)));
        let owner = Owner::of(ledger, cause.policy.revision);
        Self { cause: cause.clone(), owner, beneficiarys_queue: beneficiary.map(|app| app.queue.clone()) }
    }
}

impl Sight {
    pub fn whole() -> Self {
        Self { top: "root".into(), tenant: None }
    }

    pub fn of(engine: &Engine, caller: &Caller, typed: &str) -> Result<Self, Refusal> {
        let top = if typed.trim().is_empty() { caller.top().into() } else { caller.queue(engine, typed)? };
        let removed = || Refusal::Unauthenticated("the tenant has been removed".into());
        let tenant = |top: &str| Owner::named(&engine.ledger, &caller.name).map(|owner| (owner, top.into()));
        Ok(Self { top, tenant: caller.subtree().map(|top| tenant(top).ok_or_else(removed)).transpose()? })
    }

    pub fn is_tenants(&self) -> bool {
        self.tenant.is_some()
    }

    pub fn covers(&self, queue: &str) -> bool {
        is_within(queue, &self.top)
    }

    /// Whether it may read what a policy says, and what it costs.
    pub fn reads(&self, owner: Option<&Owner>) -> bool {
        self.tenant.as_ref().is_none_or(|(tenant, _)| owner == Some(tenant))
    }

    /// Whether it may know a policy's name. An app that was moved here has met another tenant's.
    pub fn knows(&self, owner: Option<&Owner>) -> bool {
        owner.is_none() || self.reads(owner)
    }

    pub fn eviction(&self, grounds: &Grounds, fate: Fate) -> EvictionExplanation {
        let (cause, owner) = (grounds.cause.for_scheduler(), grounds.owner.as_ref());
        let named = cause.beneficiary.zip(grounds.beneficiarys_queue.clone());
        let stranger = || Arc::new(Identity::new("of another", "tenant", "withheld"));
        let whole = EvictionExplanation {
            fate,
            policy: if self.knows(owner) { cause.policy.clone() } else { stranger() },
            beneficiary: named
                .map_or(Beneficiary::Unnamed, |(id, queue)| Beneficiary::App { name: AppName(id).to_string(), queue }),
            reason: Some(cause.reason.clone()),
        };
        let Some((_, top)) = &self.tenant else { return whole };
        let seen = whole.seen_from(top, self.reads(owner));
        EvictionExplanation { reason: seen.reason.or(Some(UNREAD.into())), ..seen }
    }
}

pub fn preemption(EvictionExplanation { policy, beneficiary, reason, .. }: EvictionExplanation) -> v1::Preemption {
    v1::Preemption {
        policy: policy.name.clone(),
        version: policy.version.clone(),
        digest: policy.digest.clone(),
        revision: revision_label(policy.revision),
        beneficiary: if let Beneficiary::App { name, .. } = beneficiary { name } else { String::new() },
        reason: reason.unwrap_or_default(),
    }
}

/// Empty for one of the config's own policies.
pub fn revision_label(revision: Option<u64>) -> String {
    revision.map_or(String::new(), |number| RevisionName(number).to_string())
}
