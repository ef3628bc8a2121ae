//! Which changes a running cluster can take, by the rules of Hadoop's `refreshQueues`.

use crate::queue::Birth;
use crate::{Config, Diagnostic, Queue, Refusal, SCHEDULER};

impl Config {
    /// Whether `new` may take this config's place, whatever apps there are. Unlike Hadoop, it lets a queue be removed
    /// without being stopped first: the caller refuses that while the queue has apps.
    pub fn check_refresh(&self, new: &Self) -> Result<(), Refusal> {
        let fault = |key: String, cause: &str| Diagnostic { origin: None, key: Some(key), cause: cause.into() };
        let fixed = "cannot change while the cluster runs";
        if self.resource_types != new.resource_types {
            return Err(fault("yarn.resource-types".into(), fixed).into());
        }
        let calculator =
            (self.calculator != new.calculator).then(|| fault(format!("{SCHEDULER}resource-calculator"), fixed));
        let configured = self.queues.iter().filter(|queue| queue.birth == Birth::Configured);
        let queues = configured.filter_map(|old| {
            let (key, cause) = old.forbids_becoming(&new.queues[new.names.by_path(&old.path)?])?;
            Some(fault(format!("{SCHEDULER}{}.{key}", old.path), cause))
        });
        let faults: Vec<_> = calculator.into_iter().chain(queues).collect();
        if faults.is_empty() { Ok(()) } else { Err(Refusal(faults)) }
    }
}

impl Queue {
    /// The key to blame, and why.
    fn forbids_becoming(&self, new: &Self) -> Option<(&'static str, &'static str)> {
        let is_managed = |queue: &Self| queue.creation.template().is_some();
        if !self.is_leaf && is_managed(self) != is_managed(new) {
            Some(("auto-create-child-queue.enabled", "cannot change for a parent queue while the cluster runs"))
        } else if self.is_leaf && !new.is_leaf && !self.is_stopped && !new.is_stopped {
            Some(("state", "a leaf must be STOPPED to become a parent"))
        } else if self.is_leaf && new.is_leaf && !self.maximum_allocation.is_within(new.maximum_allocation) {
            Some(("maximum-allocation", "cannot be lowered while the cluster runs"))
        } else {
            None
        }
    }
}
