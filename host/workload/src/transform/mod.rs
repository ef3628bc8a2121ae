//! Fits a trace to an experiment: more load, other queues, or a queue tree of its own.

mod map;
mod tree;
mod work;

pub use map::{Rule, map_queues, spread_over_queues};
pub use tree::{MAX_MADE_QUEUES, make_queue_tree};
pub use work::By;

use crate::time::from_seconds;
use crate::{Error, Fault, Workload};

/// Divides submit times by `factor`, and so multiplies the load by it. Durations and `until` stay.
pub fn compress_time(workload: &mut Workload, factor: f64) -> Result<(), Error> {
    if !(factor.is_finite() && factor > 0.0) {
        return Err(refusal(format_args!("time cannot be compressed by {factor}: give a factor above 0, such as 1.5")));
    }
    let last = workload.apps.iter().map(|app| app.submit).max().unwrap_or(0);
    if from_seconds(last as f64 / factor / 1000.0).is_none() {
        return Err(refusal(format_args!("a factor of {factor} stretches the workload past the limit of 1000 years")));
    }
    workload.apps.iter_mut().for_each(|app| app.submit = (app.submit as f64 / factor).round() as u64);
    Ok(())
}

fn refusal(cause: impl ToString) -> Error {
    Error::Transform(Fault::new(cause))
}
