//! Charts of the whole cluster, with a line for each run.

use serde::Serialize;

use super::chart::{Across, Series, Steps, Up, running_total};
use super::{end_of, last_end};
use crate::Played;
use crate::measures::Unit;
use crate::usage::{MOST_BUCKETS, jain};

#[derive(Serialize)]
pub struct Chart {
    id: &'static str,
    across: Across,
    up: Up,
    /// A path for each run.
    lines: Vec<String>,
    is_empty: bool,
}

impl Chart {
    fn new(id: &'static str, across: &Across, unit: Unit, all: Vec<Steps>) -> Self {
        let up = Up::over(&all, unit);
        let is_empty = all.iter().flat_map(|steps| &steps.values).all(|&value| value == 0.0);
        Self { id, across: across.clone(), lines: all.iter().map(|steps| up.path(steps)).collect(), up, is_empty }
    }
}

pub fn charts(runs: &[Played]) -> Vec<Chart> {
    let time = Across::time(last_end(runs), MOST_BUCKETS, runs.iter().map(|run| &run.usage.cluster));
    let series: Vec<_> = runs.iter().map(|run| time.series(&run.usage.cluster, end_of(run))).collect();
    let over_time =
        |id, unit, steps: fn(&Series) -> Steps| Chart::new(id, &time, unit, series.iter().map(steps).collect());
    vec![
        over_time("used", Unit::Share, |series| series.means(|sums| sums.used)),
        over_time("waiting", Unit::Share, |series| series.means(|sums| sums.waiting)),
        waits(runs),
        fairness(runs),
        over_time("kills", Unit::Count, |series| series.running_total(|sums| sums.kills)),
        over_time("lost", Unit::GibHours, |series| series.running_total(|sums| sums.lost_gib_hours)),
    ]
}

fn waits(runs: &[Played]) -> Chart {
    // Far enough to show a minute, and the longest wait's step.
    let bins = runs.iter().map(|run| run.usage.waits.len() + 1).fold(25, usize::max);
    let started = |run: &Played| {
        let share = |bin| run.usage.waits.get(bin).map_or(0.0, |&apps| apps as f64 / run.summary.total.apps as f64);
        Steps { values: running_total((0..bins).map(share)), end: bins as f64 }
    };
    Chart::new("waits", &Across::waits(bins), Unit::Share, runs.iter().map(started).collect())
}

fn fairness(runs: &[Played]) -> Chart {
    let time = Across::time(last_end(runs), MOST_BUCKETS, runs.iter().flat_map(|run| run.usage.queues.values()));
    let index = |run: &Played| {
        let queues: Vec<_> = run.usage.queues.values().map(|queue| time.series(queue, end_of(run))).collect();
        let at = |bucket: usize| {
            jain(queues.iter().filter_map(|queue| queue.buckets[bucket].guarantee_met())).unwrap_or(1.0)
        };
        let nothing = Steps { values: Vec::new(), end: 0.0 };
        queues.first().map_or(nothing, |first| first.steps((0..first.buckets.len()).map(at).collect()))
    };
    Chart::new("fairness", &time, Unit::Index, runs.iter().map(index).collect())
}
