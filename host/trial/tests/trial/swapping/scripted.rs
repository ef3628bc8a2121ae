//! Policies made of closures.

use std::sync::Arc;

use heddle_core::{Fault, Identity, Policy, Role};
use heddle_sdk::*;

type Call<In, Out> = Option<Arc<dyn Fn(&In, &dyn Cluster) -> Result<Out, Fault> + Send + Sync>>;

#[derive(Clone)]
pub struct Scripted {
    identity: Arc<Identity>,
    pub needs: Needs,
    order: Call<AppFacts, Key>,
    protect: Call<Container, bool>,
    plan: Call<Round, Plan>,
}

impl Scripted {
    fn idle() -> Self {
        let identity = Arc::new(Identity::new("scripted", "1", "digest"));
        Self { identity, needs: Needs::EVERYTHING, order: None, protect: None, plan: None }
    }

    pub fn ordering(key: impl Fn(&AppFacts, &dyn Cluster) -> Key + Send + Sync + 'static) -> Self {
        Self { order: Some(Arc::new(move |app, cluster| Ok(key(app, cluster)))), ..Self::idle() }
    }

    pub fn protection(verdict: impl Fn(&Container) -> Result<bool, Fault> + Send + Sync + 'static) -> Self {
        Self { protect: Some(Arc::new(move |container, _| verdict(container))), ..Self::idle() }
    }

    pub fn preemption(plan: impl Fn(&Round, &dyn Cluster) -> Plan + Send + Sync + 'static) -> Self {
        Self { plan: Some(Arc::new(move |round, cluster| Ok(plan(round, cluster)))), ..Self::idle() }
    }

    /// Names those of `victims` that are still running.
    pub fn evicting(victims: &[ContainerId]) -> Self {
        let victims = victims.to_vec();
        Self::preemption(move |_, cluster| {
            let is_running =
                |id: &ContainerId| cluster.container(*id).is_some_and(|it| it.state == ContainerState::Running);
            evict(victims.iter().copied().filter(is_running))
        })
    }
}

pub fn evict(victims: impl IntoIterator<Item = ContainerId>) -> Plan {
    Plan { evictions: vec![Eviction::new(victims, "scripted")], ..Plan::default() }
}

impl Policy for Scripted {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn fills(&self, role: Role) -> bool {
        [false, self.order.is_some(), self.protect.is_some(), self.plan.is_some()][role as usize]
    }

    fn needs(&self) -> Needs {
        self.needs
    }

    fn queue_key(&self, _: &QueueFacts, _: &dyn Cluster) -> Result<Key, Fault> {
        unreachable!("it orders no queues")
    }

    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Result<Key, Fault> {
        self.order.as_ref().unwrap()(app, cluster)
    }

    fn user_key(&self, user: &UserFacts, _: &dyn Cluster) -> Result<Key, Fault> {
        Ok(Key::new([user.used_memory as f64]))
    }

    fn protects(&self, containers: &[Container], cluster: &dyn Cluster) -> Result<Vec<bool>, Fault> {
        containers.iter().map(|container| self.protect.as_ref().unwrap()(container, cluster)).collect()
    }

    fn plan(&self, round: &Round, cluster: &dyn Cluster, _: u64) -> Result<Plan, Fault> {
        self.plan.as_ref().unwrap()(round, cluster)
    }
}
