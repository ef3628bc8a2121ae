use std::ffi::CString;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use nix::unistd::{Group, getgrouplist};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::Refusal;
use crate::ledger::{Role, RunAs, User, is_within};

/// As long as Hadoop keeps them.
const GROUPS_ARE_GOOD_FOR: Duration = Duration::from_secs(300);
/// For each user who is neither an administrator nor an agent.
const MAX_CONNECTIONS: usize = 1024;
/// So many seconds' worth of calls may come at once.
const BURST: NonZeroU32 = NonZeroU32::new(5).unwrap();

/// Someone who has authenticated.
pub struct Caller {
    pub name: String,
    pub role: Role,
    pub run_as: RunAs,
    /// Cancelled when their token stops being good.
    pub revoked: CancellationToken,
    given_groups: Vec<String>,
    all_groups: Mutex<Option<(Instant, Vec<String>)>>,
    calls: Option<(DefaultDirectRateLimiter, NonZeroU32)>,
    connections: Arc<Semaphore>,
}

impl Caller {
    pub(super) fn new(name: &str, user: &User, calls_per_second: NonZeroU32, revoked: CancellationToken) -> Self {
        let is_limited = !matches!(user.role, Role::Administrator | Role::Agent);
        let quota = Quota::per_second(calls_per_second).allow_burst(calls_per_second.saturating_mul(BURST));
        Self {
            name: name.into(),
            role: user.role.clone(),
            run_as: user.run_as.clone(),
            revoked,
            given_groups: user.groups.clone(),
            all_groups: Mutex::default(),
            calls: is_limited.then(|| (RateLimiter::direct(quota), calls_per_second)),
            connections: Arc::new(Semaphore::new(if is_limited { MAX_CONNECTIONS } else { Semaphore::MAX_PERMITS })),
        }
    }

    /// Who made a request, and what it says.
    pub fn of<T>(request: tonic::Request<T>) -> (Arc<Self>, T) {
        let (_, mut extensions, message) = request.into_parts();
        (extensions.remove().expect("the gate lets no call through without its caller"), message)
    }

    pub fn is_administrator(&self) -> bool {
        self.role == Role::Administrator
    }

    /// The path of the queue that a tenant is confined to.
    pub fn subtree(&self) -> Option<&str> {
        match &self.role {
            Role::Tenant(top) => Some(top),
            _ => None,
        }
    }

    pub fn top(&self) -> &str {
        self.subtree().unwrap_or("root")
    }

    pub fn sees(&self, queue: &str) -> bool {
        self.subtree().is_none_or(|top| is_within(queue, top))
    }

    /// Their account's, primary first, and those that they were given. Never call this on the scheduling thread.
    pub(crate) fn groups(&self) -> Vec<String> {
        let known = || self.all_groups.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, groups)) = known().as_ref().filter(|(read, _)| read.elapsed() < GROUPS_ARE_GOOD_FOR) {
            return groups.clone();
        }
        let mut groups = tokio::task::block_in_place(|| groups_of(self.run_as.account())).unwrap_or_default();
        groups.extend_from_slice(&self.given_groups);
        known().insert((Instant::now(), groups)).1.clone()
    }

    pub(crate) fn count_call(&self) -> Result<(), Refusal> {
        let Some((limiter, rate)) = &self.calls else { return Ok(()) };
        limiter.check().map_err(|_| Refusal::Exhausted(format!("{} makes over {rate} calls a second", self.name)))
    }

    pub(crate) fn count_connection(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        let crowded = |_| Refusal::Exhausted(format!("{} has {MAX_CONNECTIONS} connections open", self.name));
        self.connections.clone().try_acquire_owned().map_err(crowded)
    }
}

fn groups_of(account: &str) -> Option<Vec<String>> {
    let primary = nix::unistd::User::from_name(account).ok()??.gid;
    let mut ids = getgrouplist(&CString::new(account).ok()?, primary).ok()?;
    ids.sort_by_key(|id| *id != primary);
    Some(ids.into_iter().filter_map(|id| Some(Group::from_gid(id).ok()??.name)).collect())
}
