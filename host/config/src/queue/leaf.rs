//! The keys that only a leaf has.

use super::{Draft, Queue};
use crate::placement::PriorityGrant;
use crate::reader::{Keys, Value, split};
use crate::{Config, SCHEDULER};

const POLICY_PACKAGE: &str = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.";

impl Config {
    pub(super) fn read_leaf(&self, draft: &Draft, queue: &mut Queue) {
        let keys = draft.keys;
        read_order_of_apps(keys, queue);
        let factor = draft.limit("user-limit-factor", -1.0).unwrap_or(self.defaults.user_limit_factor);
        queue.user_limit_factor = (factor != -1.0).then_some(factor);
        queue.minimum_user_limit_percent =
            keys.decimal("minimum-user-limit-percent").unwrap_or(self.defaults.minimum_user_limit_percent);
        queue.max_apps = keys.integer::<i32>("maximum-applications").and_then(|most| most.try_into().ok());
        queue.default_app_priority = keys.integer("default-application-priority").unwrap_or(0);
        queue.priority_grants = keys.get("acl_application_max_priority").map(PriorityGrant::read).unwrap_or_default();
        queue.fair_share_preemption =
            queue.asks_for_fair_share && queue.preempt_within && queue.ordering.policy == "fair";

        for label in split(queue.default_label.as_deref().unwrap_or_default(), &['&']) {
            if !queue.can_access(label) {
                let cause = format!("{} cannot use {label:?}: add it to accessible-node-labels", queue.path);
                self.blame_nearest(draft, "default-node-label-expression", &cause);
            }
        }
        let users_at_once = 100.0 / queue.minimum_user_limit_percent.min(100.0);
        for (user, weight) in queue.user_weights.iter().filter(|&(_, &weight)| weight < 0.0 || weight > users_at_once) {
            let cause = format!(
                "the weight {weight} is not from 0 to {users_at_once}, which is 100 / minimum-user-limit-percent in {}",
                queue.path
            );
            self.blame_nearest(draft, &format!("user-settings.{user}.weight"), &cause);
        }
    }

    /// Blames the queue's own key, or the one that it inherits.
    fn blame_nearest(&self, draft: &Draft, key: &str, cause: &str) {
        let mut ancestors = draft.parent.into_iter().flat_map(|parent| self.lineage(parent));
        let inherited = || ancestors.find_map(|queue| draft.all.under(SCHEDULER).of(&queue.path).peek(key));
        draft.blame(draft.keys.peek(key).or_else(inherited), cause);
    }
}

fn read_order_of_apps(keys: &Keys, queue: &mut Queue) {
    let Some(value) = keys.get("ordering-policy") else { return };
    match (crate::plug_in::own_order(value.trimmed()), value.text().strip_prefix(POLICY_PACKAGE)) {
        ("fifo" | "fifo-for-pending-apps", _)
        | (_, Some("FifoOrderingPolicy" | "FifoOrderingPolicyForPendingApps")) => {}
        ("fair", _) | (_, Some("FairOrderingPolicy")) => {
            queue.ordering.policy = "fair";
            match keys.get("ordering-policy.fair.enable-size-based-weight").filter(|flag| flag.flag() == Some(true)) {
                Some(flag) if flag.text() != flag.trimmed() => {
                    flag.misread("Hadoop reads this as false: remove the spaces")
                }
                Some(_) => queue.ordering.settings.push(("size-based-weight".into(), "true".into())),
                None => {}
            }
        }
        ("fifo-with-partitions", _) | (_, Some("FifoOrderingPolicyWithExclusivePartitions")) => {
            let partitions = keys.get("ordering-policy.exclusive-enforced-partitions");
            queue.enforced_partitions = partitions.into_iter().flat_map(Value::items).map(Into::into).collect();
        }
        _ => drop(value.expected::<()>("an order for a leaf queue: use fifo, fair or fifo-with-partitions")),
    }
}
