//! Hadoop's keys that scenarios abbreviate and random clusters set.

pub const SCHEDULER: &str = "yarn.scheduler.capacity.";
pub const PREEMPTION: &str = "yarn.resourcemanager.monitor.capacity.preemption.";
pub const MONITOR: &str = "yarn.resourcemanager.scheduler.monitor.enable";
