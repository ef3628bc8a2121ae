//! Amounts of memory, vcores and custom resources: one type, one parser, and the Capacity Scheduler's two ways of
//! comparing them. The host and policies share this crate, so they always agree on the arithmetic.

mod calculator;
mod quantity;
mod resources;
mod types;

pub use calculator::{Calculator, Scale};
pub use quantity::{MAX_AMOUNT, Quantity, Unit};
pub use resources::{MAX_TYPES, Resources};
pub use types::{Amounts, MEMORY, ResourceError, ResourceTypes, VCORES};
