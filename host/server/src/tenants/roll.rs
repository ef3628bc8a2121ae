//! The tenants, as the ledger holds them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use heddle_config::Config;
use heddle_sandbox::Quota;
use heddle_sdk::Millis;
use serde::{Deserialize, Serialize};

use super::{AuditLog, Limits};
use crate::Refusal;
use crate::engine::Engine;
use crate::ledger::{Ledger, Misfit, Role, RunAs, User, is_within};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tenants {
    by_name: BTreeMap<String, Tenant>,
    pub audit: AuditLog,
}

/// Each is also one of the ledger's users, under the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tenant {
    /// The top of its subtree. No two tenants' overlap.
    pub queue: String,
    pub mode: Mode,
    pub limits: Limits,
    pub added: Millis,
    #[serde(skip)]
    meter: Meter,
}

/// What it takes for a tenant's policy to decide anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Free,
    Approval,
    ShadowOnly,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Added { name: String, queue: String, mode: Mode, limits: Limits, run_as: RunAs, token_hash: String },
    Limited { name: String, mode: Mode, limits: Limits },
    Rotated { name: String, token_hash: String },
    Removed(String),
}

/// What the tenant's instances have used since the host started. It is no part of the record.
#[derive(Clone, Default)]
struct Meter(OnceLock<Quota>);

impl PartialEq for Meter {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Meter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("..")
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["free", "approval", "shadow-only"][*self as usize])
    }
}

impl Tenant {
    /// Each scheduler, and each shadow, takes a [`fork`](Quota::fork) of this.
    pub fn quota(&self) -> &Quota {
        self.meter.0.get_or_init(|| Quota::new(self.limits.allowance()))
    }
}

impl Tenants {
    pub fn get(&self, name: &str) -> Option<&Tenant> {
        self.by_name.get(name)
    }

    pub fn find(&self, name: &str) -> Result<&Tenant, Refusal> {
        self.get(name).ok_or_else(|| Refusal::no_such("tenant", name))
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &Tenant)> {
        self.by_name.iter().map(|(name, tenant)| (name.as_str(), tenant))
    }

    /// The one whose subtree holds the queue at `path`.
    pub fn holder_of(&self, path: &str) -> Option<(&str, &Tenant)> {
        self.all().find(|(_, tenant)| is_within(path, &tenant.queue))
    }
}

pub fn decide(engine: &mut Engine, change: &Change, accept: impl FnOnce(&mut Engine)) -> Result<(), Refusal> {
    match change {
        Change::Added { name, queue, .. } => check_newcomer(&engine.ledger, name, queue)?,
        Change::Limited { name, .. } | Change::Rotated { name, .. } | Change::Removed(name) => {
            engine.ledger.tenants.find(name)?;
        }
    }
    accept(engine);
    crate::policies::follow_registry(engine);
    Ok(())
}

fn check_newcomer(ledger: &Ledger, name: &str, queue: &str) -> Result<(), Refusal> {
    if ledger.users.contains_key(name) {
        return Err(Refusal::Exists(format!("there is already a user or a tenant named {name}")));
    }
    let overlaps = |other: &str| is_within(queue, other) || is_within(other, queue);
    match ledger.tenants.all().find(|(_, other)| overlaps(&other.queue)) {
        Some((other, Tenant { queue: held, .. })) => {
            Err(Refusal::Conflict(format!("{queue} overlaps {held}, which belongs to the tenant {other}")))
        }
        None => Ok(()),
    }
}

pub fn record(ledger: &mut Ledger, change: &Change) -> Misfit {
    let tenants = &mut ledger.tenants.by_name;
    match change.clone() {
        Change::Added { name, queue, mode, limits, run_as, token_hash } => {
            let user = User { role: Role::Tenant(queue.clone()), run_as, groups: Vec::new(), token_hash };
            tenants.insert(name.clone(), Tenant { queue, mode, limits, added: ledger.now, meter: Meter::default() });
            ledger.users.insert(name, user);
            ledger.users_added += 1;
        }
        Change::Limited { name, mode, limits } => {
            let tenant = tenants.get_mut(&name)?;
            (tenant.mode, tenant.limits) = (mode, limits);
            tenant.quota().set(limits.allowance());
        }
        Change::Rotated { name, token_hash } => ledger.users.get_mut(&name)?.token_hash = token_hash,
        Change::Removed(name) => {
            tenants.remove(&name)?;
            ledger.users.remove(&name);
        }
    }
    crate::policies::record_tenant(ledger, change);
    Some(())
}

/// A config must keep each tenant's queue.
pub fn check_config(ledger: &Ledger, config: &Config) -> Result<(), Refusal> {
    match ledger.tenants.all().find(|(_, tenant)| config.find_queue(&tenant.queue).is_none()) {
        Some((name, Tenant { queue, .. })) => Err(Refusal::Conflict(format!(
            "the config has no queue {queue}, which belongs to the tenant {name}: keep it, or remove the tenant first"
        ))),
        None => Ok(()),
    }
}
