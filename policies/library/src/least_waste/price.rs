//! What it costs to kill a container, and how long that is worth waiting to avoid. Amounts are times: so much work lost
//! for each unit of resource.

use std::collections::BTreeMap;

use heddle_sdk::*;

/// A second of warning that is still to run counts as this many of lost work. It is above the rate at which a victim
/// ages, so a warned one gets ever cheaper, and is swapped only for a much better one.
const URGENCY: Millis = 2;
/// A master is the last resort: its app must start again, and nobody can tell how much that loses.
const MASTER_LOSS: Millis = Period::days(365).millis();
/// Fewer finished tasks than this say little about the others.
const ENOUGH_FINISHED: u32 = 3;
/// Waiting will hardly find victims that lose less than this, since a warning takes time too.
const TRIFLING_LOSS: Millis = Period::seconds(45).millis();
/// From this loss up, a request waits for all of its patience.
const GRAVE_LOSS: Millis = Period::seconds(450).millis();

/// How long a request waits before it accepts victims that would lose this much.
pub fn delay_for(loss: f64, patience: Period) -> Millis {
    let gravity = (loss - TRIFLING_LOSS as f64) / (GRAVE_LOSS - TRIFLING_LOSS) as f64;
    (patience.millis() as f64 * gravity.clamp(0.0, 1.0)) as Millis
}

pub struct Pricing<'a> {
    cluster: &'a dyn Cluster,
    now: Millis,
    wait: Millis,
    run_times: BTreeMap<(AppId, u32), Option<Millis>>,
}

impl<'a> Pricing<'a> {
    pub fn new(cluster: &'a dyn Cluster) -> Self {
        Self { cluster, now: cluster.now(), wait: cluster.rules().wait_before_kill, run_times: BTreeMap::new() }
    }

    /// The work that a kill would destroy. A container that should end during its warning loses none. That makes it the
    /// first to be warned, so a false time limit harms only the app that declares it.
    pub fn loss(&mut self, container: &Container) -> Millis {
        let warned = container.warned.unwrap_or(self.now);
        if container.is_master() {
            MASTER_LOSS + container.unsaved_work(self.now)
        } else if self.expected_end(container).is_some_and(|end| warned < end && end <= warned + self.wait) {
            0
        } else {
            container.unsaved_work(self.now)
        }
    }

    /// For the time until the container could be killed.
    pub fn surcharge(&self, container: &Container) -> Millis {
        URGENCY * container.warned.map_or(self.wait, |warned| (warned + self.wait).saturating_sub(self.now))
    }

    /// By its time limit, or by how long its request's tasks take if they all take about as long.
    fn expected_end(&mut self, container: &Container) -> Option<Millis> {
        let request = container.request?;
        let usual = *self.run_times.entry((container.app, request)).or_insert_with(|| {
            let RunTimes { count, mean, longest } = self.cluster.finished_tasks(container.app, request);
            (count >= ENOUGH_FINISHED && longest <= mean + self.wait).then_some(longest)
        });
        Some(container.started.saturating_add(usual.into_iter().chain(container.time_limit).min()?))
    }
}
