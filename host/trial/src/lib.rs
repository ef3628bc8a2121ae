//! Testing and judging policies.
//!
//! A [`Lineup`] holds the policies under test. A [`Scenario`] checks them against what its author expects.

mod keys;
mod lineup;
mod scenario;
mod watch;

pub use lineup::{Entrant, Lineup};
pub use scenario::{Failure, Scenario, ScenarioError, Verdict, find_scenarios};
pub use watch::{Misbehaviour, Rates, Sighting};
