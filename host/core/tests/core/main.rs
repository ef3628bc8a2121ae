//! The core as a live host drives it. Its decisions under Hadoop's ticks are tested through the simulator.

mod amending;
mod explaining;
mod placing;
mod random;
mod repeating;
mod resizing;
mod restoring;
mod support;
