//! The figures that are compared. The table, the CSV, the JSON and the page all show these.

use heddle_lab::{QueueSummary, Summary};
use indexmap::IndexMap;
use serde::Serialize;

use crate::usage::Track;
use crate::words::{duration, percent};
use crate::{Parting, Usage};

/// One contender's run.
pub struct Played {
    pub name: String,
    pub summary: Summary,
    pub usage: Usage,
    /// From the first contender's run.
    pub parting: Option<Parting>,
}

/// A whole run, or one queue in it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub figures: &'a QueueSummary,
    pub(crate) track: &'a Track,
    whole: Option<&'a Played>,
}

impl Played {
    pub fn total(&self) -> Subject<'_> {
        Subject { figures: &self.summary.total, track: &self.usage.cluster, whole: Some(self) }
    }

    /// The leaves that had apps.
    pub fn queues(&self) -> impl Iterator<Item = Subject<'_>> {
        let subject = |figures| Some(Subject { figures, whole: None, track: self.track_of(figures)? });
        self.summary.queues.iter().filter_map(subject)
    }

    fn track_of(&self, figures: &QueueSummary) -> Option<&Track> {
        self.usage.queues.get(&figures.queue)
    }
}

/// By path, the queue in each run that gave it apps.
pub fn queues_side_by_side(runs: &[Played]) -> IndexMap<&str, Vec<Option<Subject<'_>>>> {
    let mut queues = IndexMap::new();
    for (index, run) in runs.iter().enumerate() {
        for queue in run.queues() {
            queues.entry(queue.figures.queue.as_str()).or_insert_with(|| vec![None; runs.len()])[index] = Some(queue);
        }
    }
    queues
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Unit {
    Count,
    Seconds,
    GibHours,
    Share,
    Index,
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Count => format!("{value:.0}"),
            Self::Seconds => duration(value),
            Self::GibHours => format!("{value:.1} GiB-h"),
            Self::Share => percent(value),
            Self::Index => format!("{value:.3}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Better {
    Higher,
    Lower,
    Neither,
}

pub struct Measure {
    /// In CSV and JSON.
    pub key: &'static str,
    pub label: &'static str,
    /// False for those that only a whole run has.
    pub is_by_queue: bool,
    pub(crate) unit: Unit,
    better: Better,
    read: fn(&Subject) -> Option<f64>,
}

pub const MEASURES: [Measure; 11] = {
    use {Better::*, Unit::*};
    type Read = fn(&Subject) -> Option<f64>;
    const fn of_queue(key: &'static str, label: &'static str, unit: Unit, better: Better, read: Read) -> Measure {
        Measure { key, label, is_by_queue: true, unit, better, read }
    }
    const fn of_run(key: &'static str, label: &'static str, unit: Unit, better: Better, read: Read) -> Measure {
        Measure { is_by_queue: false, ..of_queue(key, label, unit, better, read) }
    }
    [
        of_queue("finished", "finished", Count, Higher, |it| Some(it.figures.finished as f64)),
        of_run("simulated_seconds", "took", Seconds, Neither, |it| Some(it.whole?.summary.simulated_seconds)),
        of_queue("wait_median_seconds", "wait median", Seconds, Lower, |it| it.figures.wait_median_seconds),
        of_queue("wait_mean_seconds", "wait mean", Seconds, Lower, |it| it.figures.wait_mean_seconds),
        of_queue("wait_p95_seconds", "wait p95", Seconds, Lower, |it| it.figures.wait_p95_seconds),
        of_queue("kills", "kills", Count, Lower, |it| Some(it.figures.kills as f64)),
        of_queue("lost_gib_hours", "work lost", GibHours, Lower, |it| Some(it.figures.lost_gib_hours)),
        // Work that is done twice raises it too.
        of_queue("used_share", "used", Share, Neither, |it| Some(it.figures.used_share)),
        of_queue("guarantee_met", "guarantee met", Share, Higher, |it| it.track.total.guarantee_met()),
        of_run("fairness", "fairness", Index, Higher, |it| it.whole?.usage.fairness()),
        of_run("fault_count", "faults", Count, Lower, |it| {
            Some(it.whole?.summary.faults.iter().map(|fault| fault.count).sum::<u64>() as f64)
        }),
    ]
};

#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    pub text: String,
    /// `None` where neither direction is better, or nothing changed.
    pub is_better: Option<bool>,
}

impl Measure {
    pub fn of(&self, subject: &Subject) -> Option<f64> {
        (self.read)(subject)
    }

    pub fn show(&self, subject: &Subject) -> String {
        self.of(subject).map_or("-".into(), |value| self.unit.show(value))
    }

    /// In percent of the first's value where that means something, and otherwise as a difference.
    pub fn change(&self, first: &Subject, other: &Subject) -> Option<Change> {
        Some(self.change_between(self.of(first)?, self.of(other)?))
    }

    fn change_between(&self, first: f64, other: f64) -> Change {
        if self.unit.show(first) == self.unit.show(other) {
            return Change { text: "=".into(), is_better: None };
        }
        let (rose, size) = (other > first, (other - first).abs());
        let amount = match self.unit {
            Unit::Share => format!("{:.1} pt", size * 100.0),
            unit if unit == Unit::Index || first == 0.0 || size < first / 1000.0 || size > first * 10.0 => {
                unit.show(size)
            }
            _ => percent(size / first),
        };
        let is_better = (self.better != Better::Neither).then_some(rose == (self.better == Better::Higher));
        Change { text: format!("{}{amount}", if rose { '+' } else { '-' }), is_better }
    }
}
