//! The clock of leases and time limits. Every process on the machine shares it, and it runs during suspension.

use std::time::Duration;
use std::{fs, io};

use nix::time::ClockId;

/// Milliseconds since boot.
pub type Millis = u64;

pub fn now() -> Millis {
    Duration::from(ClockId::CLOCK_BOOTTIME.now().expect("Linux has this clock")).as_millis() as Millis
}

/// Differs after every restart of the machine.
pub fn boot_id() -> io::Result<String> {
    fs::read_to_string("/proc/sys/kernel/random/boot_id")
}
