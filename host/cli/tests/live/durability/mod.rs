//! What survives `kill -9`, a damaged journal and a full disk.

mod full_disk;
mod journal;
mod random_kills;
mod released;
mod restart;

use serde_json::Value;

use crate::running::{FOUR, UNTIL_GO};
use crate::support::*;

/// One field of every app that the host lists.
fn listed(host: &Host, field: &str) -> Vec<Value> {
    host.heddle(&["apps", "--json"]).json()["apps"].as_array().unwrap().iter().map(|app| app[field].clone()).collect()
}
