//! The Capacity Scheduler's policies: four [orderings](ordering), and [`Capacity`] preemption.
//!
//! The [`steps`] of preemption are public, so that a policy can keep most of them and replace one. To keep Hadoop's
//! shares and change only who is killed, call [`plan_by`].

mod draft;
mod ideal;
pub mod ordering;
pub mod steps;
mod tree;

use heddle_sdk::{Cluster, Container, Key, Plan, Preemption, Round, declare};

pub use draft::{Draft, Owed};
pub use ideal::{Aim, Ideal};
pub use ordering::{Fair, Fifo, PriorityUtilization, Utilization};
pub use tree::Tree;

declare! {
    /// Hadoop's proportional preemption, set by Hadoop's own keys.
    "capacity" => pub struct Capacity: Preemption {}
}

impl Preemption for Capacity {
    fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan {
        every_step(Draft::new(round, cluster))
    }
}

/// [`Capacity`]'s plan, except that a queue or an app gives up the containers with the smallest keys first.
/// Masters still go last.
pub fn plan_by(round: &Round, cluster: &dyn Cluster, victim_key: impl Fn(&Container) -> Key) -> Plan {
    every_step(Draft::new(round, cluster).with_victim_key(&victim_key))
}

/// The steps share one budget, so the earlier ones have first call on it. Of Hadoop's, only `restore_guarantees` is
/// on by default.
fn every_step(mut draft: Draft) -> Plan {
    let rules = draft.rules;
    if let Some(delay) = rules.priority_delay {
        steps::favour_priority(&mut draft, delay);
    }
    if rules.for_reservations {
        steps::clear_reserved_nodes(&mut draft);
    } else {
        steps::make_room_to_grow(&mut draft);
    }
    let mut ideal = steps::restore_guarantees(&mut draft);
    if let Some(wait) = rules.balance_wait {
        ideal = steps::balance_borrowers(&mut draft, wait).after(ideal);
    }
    steps::pay_debts(&mut draft);
    steps::honour_users_and_priorities(&mut draft, &ideal);
    steps::share_fairly(&mut draft);
    draft.finish()
}
