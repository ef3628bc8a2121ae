//! The classes of Heddle's plug-in for a ResourceManager. A config that names them means what it would with Hadoop's own.

pub const PREEMPTION: &str = "heddle.yarn.Preemption";
pub const OBSERVER: &str = "heddle.yarn.Observer";

/// Each of Hadoop's orders, and the class that falls back on it.
const ORDERS: [(&str, &str); 4] = [
    ("fifo", "heddle.yarn.FifoApps"),
    ("fair", "heddle.yarn.FairApps"),
    ("utilization", "heddle.yarn.UtilizationQueues"),
    ("priority-utilization", "heddle.yarn.PriorityUtilizationQueues"),
];

pub fn class_for(order: &str) -> Option<&'static str> {
    ORDERS.iter().find(|(name, _)| *name == order).map(|(_, class)| *class)
}

/// The value of an `ordering-policy` key, without the plug-in.
pub fn own_order(value: &str) -> &str {
    ORDERS.iter().find(|(_, class)| *class == value).map_or(value, |(name, _)| name)
}
