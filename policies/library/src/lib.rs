//! Policies that go beyond the Capacity Scheduler's. Each is a file in `components/`, apart from [`LeastWaste`].

mod least_waste;

pub use least_waste::LeastWaste;
