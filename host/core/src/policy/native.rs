use std::sync::Arc;

use heddle_sdk::{AppFacts, Cluster, Container, Key, Needs, Plan, QueueFacts, Round, SettingError, UserFacts};

use super::{Fault, Identity, Policy, Role};

/// A policy compiled into the host, with no sandbox: for measuring what the sandbox costs, and for tests.
pub struct Native<P> {
    policy: P,
    identity: Arc<Identity>,
}

impl<P: heddle_sdk::Policy> Native<P> {
    /// `digest` is that of the component built from the same source.
    pub fn load(settings: &[(String, String)], digest: &str) -> Result<Self, SettingError> {
        let description = P::describe();
        let identity = Identity::new(description.name, description.version, digest);
        Ok(Self { policy: P::load(settings)?, identity: Arc::new(identity) })
    }
}

impl<P: heddle_sdk::Policy> Policy for Native<P> {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn fills(&self, role: Role) -> bool {
        let roles = self.policy.roles();
        match role {
            Role::QueueOrder => roles.queue_order.is_some(),
            Role::AppOrder => roles.app_order.is_some(),
            Role::Protection => roles.protection.is_some(),
            Role::Preemption => roles.preemption.is_some(),
        }
    }

    fn needs(&self) -> Needs {
        self.policy.roles().needs()
    }

    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        Ok(self.policy.roles().queue_order.map(|order| order.queue_key(queue, cluster)).unwrap_or_default())
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        Ok(self.policy.roles().app_order.map(|order| order.app_key(app, cluster)).unwrap_or_default())
    }

    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        Ok(self.policy.roles().app_order.map(|order| order.user_key(user, cluster)).unwrap_or_default())
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        let protection = self.policy.roles().protection;
        Ok(containers.iter().map(|container| protection.is_some_and(|it| it.protects(container, cluster))).collect())
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, _size: u64) -> Result<Plan, Fault> {
        Ok(self.policy.roles().preemption.map(|preemption| preemption.plan(round, cluster)).unwrap_or_default())
    }
}
