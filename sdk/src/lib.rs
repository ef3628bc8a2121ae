//! Write a Heddle policy: declare it with [`policy!`], and implement the trait of each role that it fills.
//!
//! ```
//! use heddle_sdk::*;
//!
//! policy! {
//!     /// Spares containers that have only just started.
//!     "warm-up" => pub struct WarmUp: Protection {
//!         /// How long a container is left alone.
//!         period: Period = Period::seconds(30),
//!     }
//! }
//!
//! impl Protection for WarmUp {
//!     fn protects(&self, container: &Container, cluster: &dyn Cluster) -> bool {
//!         cluster.now() < container.started + self.period.millis()
//!     }
//! }
//! ```
//!
//! The types mirror the contract in `wit/`, which documents every field. The same code runs natively under `cargo test`.

mod cluster;
mod declare;
mod facts;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod guest;
mod ids;
mod key;
mod plan;
mod roles;
mod settings;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
#[doc(hidden)]
pub mod wire;

pub use cluster::Cluster;
pub use facts::*;
pub use heddle_resource::{Calculator, MAX_TYPES, Resources, Scale};
pub use ids::*;
pub use key::*;
pub use plan::*;
pub use roles::*;
pub use settings::*;
