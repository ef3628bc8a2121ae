//! What the host keeps about tenants only while it runs.

use std::collections::HashMap;

use heddle_sdk::Millis;

use super::Change;
use crate::host::Host;
use crate::{Entry, Input, Refusal};

const HOUR: Millis = 3_600_000;

#[derive(Default)]
pub struct Live {
    /// Each tenant's recent bytes, as of a time. They drain at its hourly quota.
    uploads: HashMap<String, (u64, Millis)>,
}

impl Host {
    /// Counts `bytes` against the quota of `user`, if that is a tenant. What is refused is not counted.
    pub fn charge_upload(&mut self, user: &str, bytes: u64) -> Result<(), Refusal> {
        let Some(limit) = self.engine.ledger.tenants.get(user).map(|it| it.limits.upload_bytes) else { return Ok(()) };
        let now = self.clock.now();
        let total = self.tenants.uploaded(user, limit, now).saturating_add(bytes);
        if total > limit {
            return Err(Refusal::Exhausted(format!("that would pass your quota of {limit} uploaded bytes an hour")));
        }
        self.tenants.uploads.insert(user.into(), (total, now));
        Ok(())
    }
}

impl Live {
    pub(super) fn uploaded(&self, tenant: &str, hourly: u64, now: Millis) -> u64 {
        let (bytes, since) = self.uploads.get(tenant).copied().unwrap_or_default();
        let drained = u128::from(hourly) * u128::from(now.saturating_sub(since)) / u128::from(HOUR);
        bytes.saturating_sub(drained.try_into().unwrap_or(u64::MAX))
    }
}

pub fn after_entry(host: &mut Host, entry: &Entry) {
    if let (Input::Tenant(Change::Removed(name)), false) = (&entry.input, entry.refused) {
        host.tenants.uploads.remove(name);
    }
}
