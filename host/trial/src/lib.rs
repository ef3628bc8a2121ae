//! Testing and judging policies.
//!
//! A [`Lineup`] holds the policies under test. A [`Scenario`] checks them against what its author expects, and a
//! [`Hunt`] looks for what no policy should do, on one [`random_cluster`] after another. A [`Bench`] measures
//! what their calls cost.

mod bench;
mod hunt;
mod lineup;
mod random;
mod scenario;
mod watch;

pub use bench::{Bench, BenchError, Cost};
pub use hunt::{Finding, Hunt, HuntError, Report};
pub use lineup::{Entrant, Lineup};
pub use random::{Features, random_cluster};
pub use scenario::{Failure, Scenario, ScenarioError, Verdict, find_scenarios};
pub use watch::{Misbehaviour, Rates, Sighting};
