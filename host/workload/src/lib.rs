//! What a simulation is fed: Heddle's workload format, and the traces that convert to it.

mod model;

pub use model::*;
