use std::sync::Arc;

use heddle_sdk::{AppFacts, Cluster, Container, Key, Needs, Plan, QueueFacts, Round, UserFacts};

use super::{Fault, Identity, Policy, Role};

/// A policy that leaves the answers to another, and does something around each call, such as timing it.
pub trait Wrapper: Send {
    fn inner(&self) -> &impl Policy;

    fn around<T>(&self, role: Role, cluster: &dyn Cluster, call: impl FnOnce() -> Result<T, Fault>)
    -> Result<T, Fault>;

    /// The logged lines that it passes on.
    fn take_kept_log(&self) -> Vec<String> {
        Vec::new()
    }
}

impl<W: Wrapper> Policy for W {
    fn identity(&self) -> &Arc<Identity> {
        self.inner().identity()
    }

    fn fills(&self, role: Role) -> bool {
        self.inner().fills(role)
    }

    fn needs(&self) -> Needs {
        self.inner().needs()
    }

    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.around(Role::QueueOrder, cluster, || self.inner().queue_key(queue, cluster))
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.around(Role::AppOrder, cluster, || self.inner().app_key(app, cluster))
    }

    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.around(Role::AppOrder, cluster, || self.inner().user_key(user, cluster))
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        self.around(Role::Protection, cluster, || self.inner().protects(containers, cluster))
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, size: u64) -> Result<Plan, Fault> {
        self.around(Role::Preemption, cluster, || self.inner().plan(round, cluster, size))
    }

    fn take_log(&self) -> Vec<String> {
        self.take_kept_log()
    }
}
