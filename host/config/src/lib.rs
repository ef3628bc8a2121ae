//! Hadoop's configuration files, read into checked and typed settings.
//!
//! [`Properties`] gathers keys from files and flags. [`Config::new`] checks them as a ResourceManager would.
//! [`Config::entitlements`] turns capacities into amounts, and [`Config::place`] finds an application its queue.

mod audit;
pub mod catalog;
mod cluster;
mod config;
mod diagnostic;
mod entitlement;
mod files;
pub mod limits;
mod monitors;
mod placement;
pub mod plug_in;
mod properties;
mod queue;
mod reader;
mod refresh;
mod variables;

pub use cluster::{Allocation, Labels};
pub use config::Config;
pub use diagnostic::{Diagnostic, Origin, Refusal};
pub use entitlement::{Entitlement, Entitlements, Share};
pub use monitors::{Preemption, Upkeep};
pub use placement::{Placement, Rejection, Submission};
pub use properties::{CONF_FILES, Properties};
pub use queue::{Ordering, Queue};

/// The prefix of the Capacity Scheduler's own keys.
pub const SCHEDULER: &str = "yarn.scheduler.capacity.";
/// The prefix of the keys for preemption.
pub const PREEMPTION: &str = "yarn.resourcemanager.monitor.capacity.preemption.";
