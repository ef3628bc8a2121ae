//! The four things that a policy can decide. An answer must follow from the settings and the cluster alone: the host may
//! replace an instance with a fresh one between calls.

use crate::*;

/// Which of a parent's children is offered a node first.
pub trait QueueOrder {
    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Key;

    /// Narrow this to be asked less often.
    fn needs(&self) -> Needs {
        Needs::EVERYTHING
    }
}

/// Which of a leaf's apps is offered a node first. Preemption reads the same order.
pub trait AppOrder {
    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Key;

    /// Outranks the app's key. It is asked for only when [`Needs::by_user`] is set.
    fn user_key(&self, _user: &UserFacts, _cluster: &dyn Cluster) -> Key {
        Key::default()
    }

    /// Narrow this to be asked less often.
    fn needs(&self) -> Needs {
        Needs::EVERYTHING
    }
}

/// Which containers no preemption policy may name. Protections add up, and a verdict lasts for one round.
pub trait Protection {
    fn protects(&self, container: &Container, cluster: &dyn Cluster) -> bool;

    /// Only [`Needs::half_life`] matters to this role.
    fn needs(&self) -> Needs {
        Needs::NOTHING
    }
}

/// Who gives up room, and for whom. Called once a round.
pub trait Preemption {
    fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan;

    /// Only [`Needs::half_life`] matters to this role.
    fn needs(&self) -> Needs {
        Needs::NOTHING
    }
}

/// A policy's name, settings and roles. [`policy!`](crate::policy) implements it.
pub trait Policy: Send {
    fn describe() -> Description
    where
        Self: Sized;

    /// The defaults, changed by `settings`.
    fn load(settings: &[(String, String)]) -> Result<Self, SettingError>
    where
        Self: Sized;

    fn roles(&self) -> Roles<'_>;
}

/// The roles that a policy fills.
#[derive(Clone, Copy, Default)]
pub struct Roles<'a> {
    pub queue_order: Option<&'a dyn QueueOrder>,
    pub app_order: Option<&'a dyn AppOrder>,
    pub protection: Option<&'a dyn Protection>,
    pub preemption: Option<&'a dyn Preemption>,
}

impl Roles<'_> {
    pub fn needs(&self) -> Needs {
        let each = [
            self.queue_order.map(QueueOrder::needs),
            self.app_order.map(AppOrder::needs),
            self.protection.map(Protection::needs),
            self.preemption.map(Preemption::needs),
        ];
        each.into_iter().flatten().fold(Needs::NOTHING, Needs::and)
    }
}
