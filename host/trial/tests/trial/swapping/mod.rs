//! Swaps, rounds on a frozen copy, and tenants' policies, on a scheduler that is driven by hand.

mod confinement;
mod frozen;
mod rig;
mod scripted;
mod swaps;
