//! The scheduler as a deterministic state machine, with no I/O, clock, async or Wasm of its own.
//!
//! A driver, such as the simulator, tells a [`Scheduler`] the time and what has happened. The scheduler reads its state,
//! asks its [`Policy`]s, and changes the state by applying [`Decision`]s, which the driver then collects.

mod admission;
mod allocate;
mod apply;
mod decision;
mod explain;
mod follow;
mod forward;
mod input;
mod invariants;
mod live;
mod nodes;
mod policy;
mod preempt;
mod quiet;
mod resize;
mod restore;
mod scheduler;
mod state;
mod upkeep;
mod view;

pub use admission::Admitted;
pub use decision::{Cause, Decision, Grant};
pub use explain::*;
pub use follow::{LeadersShare, LeadersShares, Line, Progress};
pub use heddle_sdk::FIRST_GROWTH_ID;
pub use input::{AppSpec, InvalidRequest, NodeError, NodeSpec, Rejection, RequestSpec};
pub use policy::*;
pub use preempt::*;
pub use restore::{PastApp, PastContainer, PastRequest, PastWarning};
pub use scheduler::{MAX_NODES, MAX_PARTITIONS, Scheduler};
pub use state::{Fading, slot as container_slot};
