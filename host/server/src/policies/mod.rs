//! The host's policies: stored revisions, swaps, rounds, shadows, and rolling back what misbehaves.
//!
//! A swap and a round are each two inputs. The first freezes a copy of the state, another thread works on that, and
//! the second applies the result. A replay has no other thread, and does the same work when it meets the second.

mod authors;
mod change;
mod deployment;
mod desk;
mod examine;
mod live;
mod loader;
mod meter;
mod promotions;
mod registry;
mod rounds;
mod rules;
mod service;
mod store;
mod swaps;
mod tally;

pub(crate) use authors::UNREAD;
pub use authors::{Author, Cause, Orderers};
pub use change::{Change, Finding, record, record_finding, record_tenant};
pub use deployment::{Deployment, after_rebuild, decide, follow_registry, note_faults};
pub use live::{Live, after_entry, on_timer, run_round};
pub use meter::Reading;
pub use registry::{Registry, Revision, RevisionName};
pub use service::status;
pub(crate) use service::{RULES, routes};
pub use store::bytes_file;
pub use tally::FaultNote;
