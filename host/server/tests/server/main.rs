//! The engine and the journal, with no threads, sockets or clock.

mod random;
mod rig;
