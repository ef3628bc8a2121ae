//! What a simulation is fed: Heddle's workload format, and the traces that convert to it.
//!
//! [`read`] recognises a file by its content and returns a [`Trace`]: a [`Workload`], with what the reader assumed and
//! left out. Times are milliseconds here, and seconds in files.

mod check;
mod document;
mod error;
mod fields;
mod input;
pub mod limits;
mod list;
mod model;
mod recognise;
mod size;
pub mod time;
mod trace;
mod traces;
pub mod transform;

pub use document::{from_text, write_json};
pub use error::{Error, Fault};
pub use fields::{Version, amounts, settings};
pub use model::{App, DEFAULT_QUEUE, DEFAULT_RACK, DEFAULT_USER, NodeGroup, Resize, Settings, TaskGroup, Workload};
pub use trace::{Trace, read, read_from};
