//! Which policy fills which role where, and how often each has faulted.

use std::collections::HashMap;

use heddle_config::Config;
use heddle_sdk::{Millis, QueueId};

use super::{Fault, FaultRecord, Policy, Role};

/// An occasional fault is forgiven; one that recurs would cost its whole budget again and again.
pub const FAULTS_BEFORE_RETIREMENT: u32 = 10;

/// Loads one of the policies that a Hadoop config can name, or `capacity`, with settings.
pub type BuiltIns = Box<dyn FnMut(&str, &[(String, String)]) -> Result<Box<dyn Policy>, String> + Send>;

/// A policy for a subtree, in every role that it fills. Protections add up; in the other roles the nearest wins.
pub struct Assignment {
    /// A queue's path or short name.
    pub queue: String,
    pub policy: Box<dyn Policy>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SetupError {
    #[error("the policy {policy:?} is given to the queue {queue:?}, but no one queue has that name")]
    UnknownQueue { policy: String, queue: String },
    #[error("{first:?} and {second:?} both fill the role {role} in {queue}: keep one")]
    Conflict { role: Role, queue: String, first: String, second: String },
    #[error("{policy:?} orders queues, but {queue} has no queues under it")]
    NothingToOrder { policy: String, queue: String },
    #[error("the built-in policy {name} did not load: {cause}")]
    BuiltIn { name: String, cause: String },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PolicyId(usize);

/// What orders one queue's children or apps. `None` leaves them in the config's order, or in order of submission.
#[derive(Clone, Copy)]
pub struct Ordering {
    pub chosen: Option<PolicyId>,
    /// The config's own, which stands in after a fault.
    pub built_in: Option<PolicyId>,
}

struct Loaded {
    policy: Box<dyn Policy>,
    faults: u32,
}

pub struct Policies {
    loaded: Vec<Loaded>,
    built_ins: BuiltIns,
    built_in_ids: HashMap<heddle_config::Ordering, Option<PolicyId>>,
    /// Outer scopes come before those inside them.
    assigned: Vec<(QueueId, PolicyId)>,
    /// `capacity`, when preemption is on.
    pub built_in_preemption: Option<PolicyId>,
    pub faults: Vec<FaultRecord>,
}

impl Policies {
    pub fn new(config: &Config, built_ins: BuiltIns, assignments: Vec<Assignment>) -> Result<Self, SetupError> {
        let mut policies = Self {
            loaded: Vec::new(),
            built_ins,
            built_in_ids: HashMap::new(),
            assigned: Vec::new(),
            built_in_preemption: None,
            faults: Vec::new(),
        };
        for assignment in assignments {
            policies.assign(config, assignment)?;
        }
        policies.assigned.sort_by_key(|(scope, _)| config.queues[scope.index()].path.len());
        if config.preemption.enabled || policies.scopes(Role::Preemption).next().is_some() {
            policies.built_in_preemption = Some(policies.load_built_in("capacity", &[])?);
        }
        for queue in &config.queues {
            if !policies.built_in_ids.contains_key(&queue.ordering) {
                let id = policies.load_built_in(queue.ordering.policy, &queue.ordering.settings)?;
                policies.built_in_ids.insert(queue.ordering.clone(), Some(id));
            }
        }
        Ok(policies)
    }

    fn assign(&mut self, config: &Config, Assignment { queue, policy }: Assignment) -> Result<(), SetupError> {
        let name = policy.identity().name.clone();
        let Some(index) = config.find_queue(&queue) else {
            return Err(SetupError::UnknownQueue { policy: name, queue });
        };
        let (scope, queue) = (QueueId(index as u32), config.queues[index].path.clone());
        if config.queues[index].is_leaf && !Role::ALL[1..].iter().any(|&role| policy.fills(role)) {
            return Err(SetupError::NothingToOrder { policy: name, queue });
        }
        for role in Role::ALL.into_iter().filter(|&role| role != Role::Protection && policy.fills(role)) {
            if let Some((_, first)) = self.scopes(role).find(|(other, _)| *other == scope) {
                return Err(SetupError::Conflict { role, queue, first: self.name(Some(first)).into(), second: name });
            }
        }
        let id = self.add(policy);
        self.assigned.push((scope, id));
        Ok(())
    }

    fn add(&mut self, policy: Box<dyn Policy>) -> PolicyId {
        self.loaded.push(Loaded { policy, faults: 0 });
        PolicyId(self.loaded.len() - 1)
    }

    fn load_built_in(&mut self, name: &str, settings: &[(String, String)]) -> Result<PolicyId, SetupError> {
        let policy =
            (self.built_ins)(name, settings).map_err(|cause| SetupError::BuiltIn { name: name.into(), cause })?;
        Ok(self.add(policy))
    }

    pub fn ordering_for(&mut self, config: &Config, index: usize) -> Ordering {
        let queue = &config.queues[index];
        if !self.built_in_ids.contains_key(&queue.ordering) {
            let id = self.load_built_in(queue.ordering.policy, &queue.ordering.settings).ok();
            self.built_in_ids.insert(queue.ordering.clone(), id);
        }
        let built_in = self.built_in_ids[&queue.ordering];
        let role = if queue.is_leaf { Role::AppOrder } else { Role::QueueOrder };
        let mut lineage = std::iter::successors(Some(index), |&index| config.queues[index].parent);
        let nearest = lineage.find_map(|index| self.scopes(role).find(|(scope, _)| scope.index() == index));
        Ordering { chosen: nearest.map(|(_, id)| id).or(built_in), built_in }
    }

    /// The assigned policies that fill `role`, outermost first.
    pub fn scopes(&self, role: Role) -> impl Iterator<Item = (QueueId, PolicyId)> {
        self.assigned.iter().copied().filter(move |(_, id)| self.get(*id).fills(role))
    }

    #[inline]
    pub fn get(&self, id: PolicyId) -> &dyn Policy {
        &*self.loaded[id.0].policy
    }

    pub fn name(&self, id: Option<PolicyId>) -> &str {
        id.map_or("", |id| &self.get(id).identity().name)
    }

    pub fn all(&self) -> impl Iterator<Item = &dyn Policy> {
        self.loaded.iter().map(|loaded| &*loaded.policy)
    }

    #[inline]
    pub fn is_retired(&self, id: PolicyId) -> bool {
        self.loaded[id.0].faults >= FAULTS_BEFORE_RETIREMENT
    }

    pub fn record_fault(&mut self, id: PolicyId, role: Role, fault: Fault, time: Millis) {
        self.loaded[id.0].faults += 1;
        let (policy, retired) = (self.get(id).identity().clone(), self.is_retired(id));
        self.faults.push(FaultRecord { time, policy, role, fault, retired });
    }
}
