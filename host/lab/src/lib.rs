//! The scheduler under virtual time.
//!
//! A [`Setup`] and a [`Catalog`] of policies give a scheduler. [`simulate`] plays a workload on it and tells
//! [`Observer`]s, such as an [`EventLog`] or a [`Tally`], what happens.

mod catalog;
mod event;
mod event_log;
pub mod files;
mod setup;
mod simulation;
mod story;
mod summary;

pub use catalog::{Catalog, CatalogError, PolicyChoice};
pub use event::{Event, Observer, Run, Scene};
pub use event_log::{EventLog, Named};
pub use setup::{Setup, SetupError};
pub use simulation::{Ending, Outcome, Pace, WorkloadError, simulate};
pub use story::{Chapter, Story};
pub use summary::{AppReason, FaultSummary, QueueSummary, Summary, Tally};
