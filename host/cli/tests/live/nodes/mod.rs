//! Real agents and their tasks. What needs root is in `tests/cgroups` and `tests/partition`.

mod joining;
mod supervising;
mod tasks;

use std::fs::File;

use crate::running::{FOUR, UNTIL_GO};
use crate::support::*;

/// The flags of an agent that has no cgroup, on any machine.
const UNENFORCED: &[&str] = &["--cgroup", "/no/such/cgroup"];

/// For the start of a script. Every process that the script starts inherits the lock.
const HOLD_LOCK: &str = "exec 9> lock; flock 9";

fn listening(settings: &[&str]) -> Host {
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    Host::serve(&["--listen", "127.0.0.1:0"].into_iter().chain(settings).collect::<Vec<_>>())
}

/// Whether any process is left of a script that began with [`HOLD_LOCK`].
fn is_alive(host: &Host) -> bool {
    File::open(host.path("lock")).unwrap().try_lock().is_err()
}

#[track_caller]
fn wait_for_line(host: &Host, file: &str) -> String {
    wait_for(&format!("a line in `{file}`"), || host.read(file).strip_suffix('\n').map(String::from))
}
