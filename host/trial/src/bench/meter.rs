use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use heddle_core::{Fault, Identity, Policy, Role};
use heddle_sandbox::{Loaded, Usage};
use heddle_sdk::{AppFacts, Cluster, Container, Key, Needs, Plan, QueueFacts, Round, UserFacts};

/// Notes what each of a sandboxed policy's calls used.
pub(super) struct Metered {
    pub policy: Loaded,
    pub calls: Arc<Mutex<Vec<Call>>>,
}

pub(super) struct Call {
    pub role: Role,
    pub time: Duration,
    pub usage: Usage,
    pub fault: Option<Fault>,
}

impl Metered {
    fn measure<T>(&self, role: Role, call: impl FnOnce(&Loaded) -> Result<T, Fault>) -> Result<T, Fault> {
        let began = Instant::now();
        let answer = call(&self.policy);
        let call =
            Call { role, time: began.elapsed(), usage: self.policy.last_call(), fault: answer.as_ref().err().cloned() };
        self.calls.lock().unwrap_or_else(PoisonError::into_inner).push(call);
        answer
    }
}

impl Policy for Metered {
    fn identity(&self) -> &Arc<Identity> {
        self.policy.identity()
    }

    fn fills(&self, role: Role) -> bool {
        self.policy.fills(role)
    }

    fn needs(&self) -> Needs {
        self.policy.needs()
    }

    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.measure(Role::QueueOrder, |policy| policy.queue_key(queue, cluster))
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.measure(Role::AppOrder, |policy| policy.app_key(app, cluster))
    }

    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.measure(Role::AppOrder, |policy| policy.user_key(user, cluster))
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        self.measure(Role::Protection, |policy| policy.protects(containers, cluster))
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, size: u64) -> Result<Plan, Fault> {
        self.measure(Role::Preemption, |policy| policy.plan(round, cluster, size))
    }
}
