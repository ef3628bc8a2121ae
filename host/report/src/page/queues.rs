//! A card for each queue, with a strip for each run.

use serde::Serialize;

use super::chart::{Across, Steps, Up};
use super::{Cell, cells, end_of, last_end};
use crate::measures::Unit;
use crate::usage::MOST_BUCKETS;
use crate::words::{count, percent};
use crate::{MEASURES, Played, Subject, queues_side_by_side};

/// These two keep the page to a few megabytes. The busiest queues are drawn first, and in the most detail.
const MOST_STRIPS: usize = 3000;
const STRIPS_IN_FULL_DETAIL: usize = 200;
const BUCKETS_IN_LESS_DETAIL: usize = 64;

const SHOWN: [&str; 4] = ["wait_p95_seconds", "guarantee_met", "kills", "lost_gib_hours"];

#[derive(Serialize)]
pub struct Queues {
    cards: Vec<Card>,
    left_out: usize,
}

#[derive(Serialize)]
struct Card {
    path: String,
    about: String,
    across: Across,
    up: Up,
    strips: Vec<Strip>,
    /// What the cards can be sorted by, largest first: each the worst of any run.
    wait: f64,
    unmet: f64,
    kills: f64,
}

#[derive(Serialize)]
struct Strip {
    run: usize,
    cells: Vec<Cell>,
    used: String,
    /// Use, and on top of it what was due and not held.
    owed: String,
    guarantee: String,
    /// The buckets in which something was killed.
    kills: Vec<usize>,
}

pub fn queues(runs: &[Played]) -> Queues {
    let mut queues = queues_side_by_side(runs);
    let work = |queue: &[Option<Subject>]| worst(queue, |it| Some(it.track.total.used));
    queues.sort_by(|_, one, _, other| work(other).total_cmp(&work(one)));
    let buckets =
        |rank: usize| if rank * runs.len() < STRIPS_IN_FULL_DETAIL { MOST_BUCKETS } else { BUCKETS_IN_LESS_DETAIL };
    let drawn = queues.iter().take(MOST_STRIPS / runs.len().max(1)).enumerate();
    let cards: Vec<_> = drawn.map(|(rank, (path, queue))| card(path, queue, runs, buckets(rank))).collect();
    Queues { left_out: queues.len() - cards.len(), cards }
}

fn worst(queue: &[Option<Subject>], of: impl Fn(&Subject) -> Option<f64>) -> f64 {
    queue.iter().flatten().filter_map(of).fold(0.0, f64::max)
}

fn card(path: &str, queue: &[Option<Subject>], runs: &[Played], buckets: usize) -> Card {
    let across = Across::time(last_end(runs), buckets, queue.iter().flatten().map(|it| it.track));
    let measure = |(run, subject): (usize, &Option<Subject>)| {
        let series = across.series(subject.as_ref()?.track, end_of(&runs[run]));
        let shapes: [Steps; 3] = [
            series.means(|sums| sums.used),
            series.means(|sums| sums.used + sums.due - sums.met),
            series.means(|sums| sums.guarantee),
        ];
        Some((run, shapes, (0..).zip(&series.buckets).filter(|(_, sums)| sums.kills > 0.0).map(|(at, _)| at).collect()))
    };
    let measured: Vec<_> = queue.iter().enumerate().filter_map(measure).collect();
    let up = Up::over(measured.iter().flat_map(|(_, shapes, _)| shapes), Unit::Share);
    let strip = |(run, shapes, kills): (usize, [Steps; 3], _)| {
        let [used, owed, guarantee] = shapes.map(|steps| up.path(&steps));
        let shown = MEASURES.iter().filter(|measure| SHOWN.contains(&measure.key));
        Some(Strip {
            run,
            cells: cells(shown, queue[0].as_ref().filter(|_| run > 0), &queue[run]?),
            used,
            owed,
            guarantee,
            kills,
        })
    };
    let mut guarantees: Vec<_> = queue.iter().flatten().map(|it| percent(it.figures.guaranteed_share)).collect();
    if guarantees.iter().all(|guarantee| *guarantee == guarantees[0]) {
        guarantees.truncate(1);
    }
    let apps = count(worst(queue, |it| Some(it.figures.apps as f64)) as u64, "app");
    Card {
        path: path.into(),
        about: format!("{apps}, guaranteed {}", guarantees.join(" / ")),
        strips: measured.into_iter().filter_map(strip).collect(),
        across,
        up,
        wait: worst(queue, |it| it.figures.wait_p95_seconds),
        unmet: worst(queue, |it| Some(1.0 - it.track.total.guarantee_met()?)),
        kills: worst(queue, |it| Some(it.figures.kills as f64)),
    }
}
