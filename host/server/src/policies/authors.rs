//! Which policy made a decision.

use std::fmt;
use std::sync::Arc;

use heddle_core::{Grant, Identity};
use heddle_sdk::AppId;
use serde::{Deserialize, Serialize};

use super::{Finding, RevisionName};
use crate::Decision;
use crate::engine::Engine;
use crate::ledger::{AppName, Ledger, is_within};

/// What a tenant is told in place of the reason that the cluster's policy gave.
pub(crate) const UNREAD: &str = "the cluster takes this room back";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    pub name: String,
    pub version: String,
    pub digest: String,
    /// `None` for one of the config's own policies.
    pub revision: Option<u64>,
}

impl From<&Identity> for Author {
    fn from(identity: &Identity) -> Self {
        let Identity { name, version, digest, revision } = identity.clone();
        Self { name, version, digest, revision }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.revision {
            Some(number) => write!(out, "{} ({} {})", RevisionName(number), self.name, self.version),
            None => write!(out, "{} {}", self.name, self.version),
        }
    }
}

/// Why a container is preempted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub policy: Author,
    /// The policy's own words. Unless it is a tenant's, they may name any queue.
    pub reason: String,
    pub beneficiary: Option<u32>,
}

impl Cause {
    pub fn of(cause: &heddle_core::Cause) -> Arc<Self> {
        let beneficiary = cause.beneficiary.map(|app| app.0);
        Arc::new(Self { policy: Author::from(&*cause.policy), reason: cause.reason.clone(), beneficiary })
    }

    pub fn for_scheduler(&self) -> Arc<heddle_core::Cause> {
        let Author { name, version, digest, revision } = self.policy.clone();
        let policy = Arc::new(Identity { name, version, digest, revision });
        Arc::new(heddle_core::Cause { policy, reason: self.reason.clone(), beneficiary: self.beneficiary.map(AppId) })
    }

    /// For whoever may see `victim`. If that is a tenant, this names nothing outside its subtree.
    pub fn in_words(&self, ledger: &Ledger, victim: AppId) -> String {
        let tenant = ledger.app(victim).and_then(|app| ledger.tenants.holder_of(&app.queue));
        let is_seen = |app: &AppId| {
            tenant.is_none_or(|(_, it)| ledger.app(*app).is_some_and(|app| is_within(&app.queue, &it.queue)))
        };
        let heir = self.beneficiary.map(AppId).filter(is_seen).map(|app| format!(" for {}", AppName(app)));
        let may_read = tenant.is_none_or(|(name, _)| ledger.policies.is_owned_by(self.policy.revision, name));
        let reason = if may_read { &self.reason } else { UNREAD };
        format!("chosen by {}{}: {reason}", self.policy, heir.unwrap_or_default())
    }
}

/// The policies whose order put a container first, from its leaf upwards, each once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Orderers(Vec<Stamp>);

/// The first 64 bits of a digest, and a revision. Every grant carries these, so they are kept short.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Stamp(u64, Option<u64>);

impl Stamp {
    fn new(digest: &str, revision: Option<u64>) -> Self {
        let leading = digest.strip_prefix("sha256:").and_then(|hex| u64::from_str_radix(hex.get(..16)?, 16).ok());
        Self(leading.unwrap_or_default(), revision)
    }

    fn is_of(self, author: &Author) -> bool {
        self == Self::new(&author.digest, author.revision)
    }
}

impl Orderers {
    pub fn of(engine: &mut Engine, grant: &Grant) -> Self {
        let (scheduler, known) = (&engine.scheduler, &engine.ledger.policies.built_in);
        let (mut stamps, mut unknown) = (Vec::new(), Vec::new());
        for policy in
            scheduler.queue_of(grant.app).into_iter().flat_map(|leaf| scheduler.orderers(leaf, grant.partition))
        {
            let stamp = Stamp::new(&policy.digest, policy.revision);
            if !stamps.contains(&stamp) {
                stamps.push(stamp);
                if policy.revision.is_none() && !known.iter().any(|author| author.digest == policy.digest) {
                    unknown.push(Author::from(&**policy));
                }
            }
        }
        unknown.into_iter().for_each(|author| engine.decide(Decision::Policy(Finding::BuiltIn(author))));
        Self(stamps)
    }

    /// Of a revision that has been removed since, only its number and the start of its digest are known.
    pub fn authors(&self, ledger: &Ledger) -> Vec<Author> {
        let registry = &ledger.policies;
        let author = |stamp @ Stamp(leading, revision)| {
            let stored = revision.and_then(|number| registry.get(number)).map(|revision| &revision.author);
            stored.into_iter().chain(&registry.built_in).find(|author| stamp.is_of(author)).cloned().unwrap_or(Author {
                name: "removed".into(),
                version: String::new(),
                digest: format!("sha256:{leading:016x}"),
                revision,
            })
        };
        self.0.iter().copied().map(author).collect()
    }
}
