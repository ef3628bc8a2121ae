//! What the host did, and why: explanations, exports, events, metrics and the web page's data.
//!
//! The scheduling thread only copies facts: a few for each decision (`note`), and a bounded slice of the ledger for
//! each turn of a `Reader`. Counting, wording and encoding happen on other threads.

mod census;
mod chronicle;
mod explain;
mod export;
mod log;
mod lot;
mod metrics;
mod overview;
mod reader;
mod service;
mod sight;

use std::convert::Infallible;
use std::sync::Arc;

use tokio::task::JoinSet;

pub(crate) use chronicle::{Followed, note};
pub(crate) use export::history_file;
pub use log::{EVENT_FIELDS, in_a_line};
pub(crate) use service::{RULES, routes};

use crate::Shared;

/// What all calls share.
#[derive(Default)]
pub(crate) struct Insight {
    chronicle: chronicle::Chronicle,
    paces: reader::Paces,
}

/// Keeps the chronicle and writes the log, until it is dropped.
pub(crate) async fn keep(shared: &Arc<Shared>) -> Infallible {
    let mut tasks = JoinSet::new();
    tasks.spawn(chronicle::keep(shared.clone()));
    tasks.spawn(log::keep(shared.clone()));
    std::future::pending().await
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn seconds(millis: u64) -> f64 {
    millis as f64 / 1000.0
}
