//! The scheduler's own instances of its policies, and how often each has faulted.

use std::sync::Arc;

use heddle_config::Config;
use heddle_sdk::{Millis, QueueId};
use rustc_hash::FxHashMap;

use super::{Assignment, Fault, FaultRecord, Identity, Instances, Policy, Post, Posts, Role, SetupError, Source};

/// An occasional fault is forgiven; one that recurs would cost its whole budget again and again.
pub const FAULTS_BEFORE_RETIREMENT: u32 = 10;

/// Loads one of the policies that a Hadoop config can name, or `capacity`, with settings.
pub type BuiltIns = Box<dyn FnMut(&str, &[(String, String)]) -> Result<Box<dyn Policy>, String> + Send>;

/// Slots are used again after a swap. The serial number tells a slot's holders apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PolicyId {
    slot: u32,
    serial: u32,
}

/// What orders one queue's children or apps. `None` leaves them in the config's order, or in order of submission.
#[derive(Clone, Copy)]
pub struct Ordering {
    pub chosen: Option<PolicyId>,
    /// The config's own, which stands in after a fault.
    pub built_in: Option<PolicyId>,
}

pub struct Loaded {
    pub policy: Box<dyn Policy>,
    pub identity: Arc<Identity>,
    pub horizon: Option<QueueId>,
    source: Source,
    faults: u32,
}

pub struct Policies {
    pub posts: Posts,
    slots: Vec<Option<Loaded>>,
    serial: u32,
    /// `None` for a built-in policy that did not load.
    ids: FxHashMap<Source, Option<PolicyId>>,
    built_ins: BuiltIns,
    pub faults: Vec<FaultRecord>,
}

impl Policies {
    pub fn new(config: &Config, built_ins: BuiltIns, assignments: Vec<Assignment>) -> Result<Self, SetupError> {
        let (posts, slots, ids, faults) = Default::default();
        let mut policies = Self { posts, slots, serial: 0, ids, built_ins, faults };
        for (place, Assignment { queue, policy }) in assignments.into_iter().enumerate() {
            policies.posts.assign(config, (Source::Assigned(place), &queue, false), &*policy)?;
            policies.add(Source::Assigned(place), policy);
        }
        if policies.posts.have_rounds(config) {
            policies.load_built_in(Source::CAPACITY)?;
        }
        for queue in (0..config.queues.len() as u32).map(QueueId) {
            policies.load_built_in(Source::ordering_of(config, queue))?;
        }
        Ok(policies)
    }

    /// Its post, if it has one, is among `posts` already.
    pub fn add(&mut self, source: Source, policy: Box<dyn Policy>) {
        let slot = self.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.serial = self.serial.wrapping_add(1);
        self.ids.insert(source.clone(), Some(PolicyId { slot: slot as u32, serial: self.serial }));
        let (identity, horizon) = (source.identify(&*policy), self.posts.find(&source).and_then(Post::horizon));
        self.slots[slot] = Some(Loaded { policy, identity, horizon, source, faults: 0 });
    }

    pub fn remove(&mut self, source: &Source) -> Option<Box<dyn Policy>> {
        let id = self.ids.remove(source)??;
        self.slots[id.slot as usize].take().map(|loaded| loaded.policy)
    }

    pub fn load_built_in(&mut self, source: Source) -> Result<(), SetupError> {
        if let (Source::BuiltIn { name, settings }, false) = (&source, self.ids.contains_key(&source)) {
            let policy = (self.built_ins)(name, settings);
            let policy = policy.map_err(|cause| SetupError::BuiltIn { name: (*name).into(), cause })?;
            self.add(source, policy);
        }
        Ok(())
    }

    pub fn ordering_for(&mut self, config: &Config, index: usize) -> Ordering {
        let queue = QueueId(index as u32);
        let own = Source::ordering_of(config, queue);
        if self.load_built_in(own.clone()).is_err() {
            self.ids.insert(own.clone(), None);
        }
        let (built_in, nearest) = (self.id_of(&own), self.posts.orderers(config)(queue));
        Ordering { chosen: nearest.map_or(built_in, |post| self.id_of(&post.source)), built_in }
    }

    pub fn id_of(&self, source: &Source) -> Option<PolicyId> {
        self.ids.get(source).copied().flatten()
    }

    #[inline]
    pub fn get(&self, id: PolicyId) -> &Loaded {
        self.slots[id.slot as usize].as_ref().expect("queues name only policies that are loaded")
    }

    pub fn name(&self, id: Option<PolicyId>) -> &str {
        id.map_or("", |id| &self.get(id).identity.name)
    }

    pub fn all(&self) -> impl Iterator<Item = &dyn Policy> {
        self.slots.iter().flatten().map(|loaded| &*loaded.policy)
    }

    #[inline]
    pub fn is_retired(&self, id: PolicyId) -> bool {
        self.get(id).faults >= FAULTS_BEFORE_RETIREMENT
    }

    /// Running out of quota is no defect of the policy's, and passes by itself.
    pub fn record_fault(&mut self, id: PolicyId, role: Role, fault: Fault, time: Millis) {
        let Some(loaded) = &mut self.slots[id.slot as usize] else { return };
        loaded.faults += u32::from(fault != Fault::OverQuota);
        let retired = loaded.faults >= FAULTS_BEFORE_RETIREMENT;
        if retired && !self.posts.retired.contains(&loaded.source) {
            self.posts.retired.push(loaded.source.clone());
        }
        self.faults.push(FaultRecord { time, policy: loaded.identity.clone(), role, fault, retired });
    }
}

impl Instances for Policies {
    fn instance(&self, source: &Source) -> Result<&dyn Policy, Fault> {
        let id = self.id_of(source).ok_or_else(|| Fault::Trap("it is not loaded".into()))?;
        Ok(&*self.get(id).policy)
    }
}
