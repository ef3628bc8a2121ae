//! The geometry of charts: axes, and SVG paths whose `x` counts buckets and whose `y` runs from 0 to 1000.

use std::fmt::Write;

use heddle_sdk::Millis;
use serde::Serialize;

use crate::measures::Unit;
use crate::timeline::{Sums, Timeline};
use crate::usage::{Track, wait_bin};

const HEIGHT: f64 = 1000.0;
const MOST_TICKS: u64 = 6;
const TIME_UNITS: [(u64, &str); 4] = [(86_400, "d"), (3600, "h"), (60, "m"), (1, "s")];

#[derive(Clone, Serialize)]
pub struct Tick {
    /// In percent of the axis.
    at: f64,
    label: String,
}

impl Tick {
    fn new(fraction: f64, label: String) -> Self {
        Self { at: (fraction * 1000.0).round() / 10.0, label }
    }
}

#[derive(Clone, Serialize)]
pub struct Across {
    pub buckets: f64,
    /// In milliseconds; zero on the logarithmic axis of waits.
    pub width: Millis,
    ticks: Vec<Tick>,
}

impl Across {
    /// From 0 to `end`, in at most `most` buckets, and none finer than the tracks have.
    pub fn time<'a>(end: Millis, most: usize, tracks: impl Iterator<Item = &'a Track>) -> Self {
        let finest = tracks.filter_map(|track| track.timeline.as_ref()).map(Timeline::width);
        let (width, seconds) = (finest.fold(Timeline::width_for(end, most), Millis::max), (end / 1000).max(1));
        let within_a_day = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200];
        let days = || round_up(seconds as f64 / 86_400.0 / MOST_TICKS as f64).max(1.0) as u64 * 86_400;
        let step = within_a_day.into_iter().find(|step| seconds / step < MOST_TICKS).unwrap_or_else(days);
        let (unit, letter) = time_unit(step);
        let end = end.max(1000) as f64;
        let tick = |time: u64| Tick::new(time as f64 * 1000.0 / end, format!("{}{letter}", time / unit));
        Self { buckets: end / width as f64, width, ticks: (0..=seconds / step).map(|n| tick(n * step)).collect() }
    }

    pub fn waits(bins: usize) -> Self {
        let tick = |seconds: u64| {
            let (unit, letter) = time_unit(seconds);
            Tick::new(wait_bin(seconds as f64) / bins as f64, format!("{}{letter}", seconds / unit))
        };
        let ticks = [1, 10, 60, 600, 3600, 21_600, 86_400, 864_000, 8_640_000].map(tick);
        Self { buckets: bins as f64, width: 0, ticks: ticks.into_iter().filter(|tick| tick.at <= 100.0).collect() }
    }

    /// A track's buckets up to `end`, where its run ended.
    pub fn series(&self, track: &Track, end: Millis) -> Series {
        let mut buckets = track.timeline.as_ref().map_or(Vec::new(), |timeline| timeline.merged(self.width));
        let count = end.div_ceil(self.width).max(1) as usize;
        // What happens at the very end can open a bucket with no time in it.
        let beyond = buckets.split_off(count.min(buckets.len()));
        buckets.resize(count, Sums::default());
        beyond.iter().for_each(|sums| buckets[count - 1].add(sums, 1.0));
        Series { buckets, width: self.width, end }
    }
}

fn time_unit(seconds: u64) -> (u64, &'static str) {
    TIME_UNITS.into_iter().find(|(unit, _)| seconds >= *unit).unwrap_or(TIME_UNITS[3])
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|step| step * power).find(|&step| step >= value * 0.999_999).unwrap_or(10.0 * power)
}

pub struct Series {
    pub buckets: Vec<Sums>,
    width: Millis,
    end: Millis,
}

impl Series {
    pub fn means(&self, of: impl Fn(&Sums) -> f64) -> Steps {
        let span = |index: u64| (self.end - index * self.width).clamp(1, self.width) as f64;
        self.steps(self.buckets.iter().zip(0..).map(|(sums, index)| of(sums) / span(index)).collect())
    }

    pub fn running_total(&self, of: impl Fn(&Sums) -> f64) -> Steps {
        self.steps(running_total(self.buckets.iter().map(of)))
    }

    pub fn steps(&self, values: Vec<f64>) -> Steps {
        Steps { values, end: self.end as f64 / self.width as f64 }
    }
}

pub fn running_total(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let add = |total: &mut f64, value| {
        *total += value;
        Some(*total)
    };
    values.scan(0.0, add).collect()
}

/// A value for each bucket. The last bucket stops at `end`.
pub struct Steps {
    pub values: Vec<f64>,
    pub end: f64,
}

#[derive(Serialize)]
pub struct Up {
    top: f64,
    unit: Unit,
    ticks: Vec<Tick>,
}

impl Up {
    /// From zero to a round figure that no value passes.
    pub fn over<'a>(all: impl IntoIterator<Item = &'a Steps>, unit: Unit) -> Self {
        let highest = all.into_iter().flat_map(|steps| &steps.values).copied().fold(0.0, f64::max);
        let least_step = if unit == Unit::Count { 1.0 } else { 1e-5 };
        let highest = if highest > 0.0 { highest } else { 1.0 };
        let step = round_up((highest / 5.0).max(least_step));
        let steps = (highest / step - 1e-6).ceil().max(1.0);
        let tick = |index: u32| {
            let (factor, suffix) = if unit == Unit::Share { (100.0, "%") } else { (1.0, "") };
            let decimals = (-(step * factor).log10() - 1e-6).ceil().max(0.0) as usize;
            Tick::new(f64::from(index) / steps, format!("{:.decimals$}{suffix}", f64::from(index) * step * factor))
        };
        Self { top: steps * step, unit, ticks: (0..=steps as u32).map(tick).collect() }
    }

    /// `M0 y`, then `H x` and `V y` by turns. Equal neighbours share a step, so quiet time costs nothing.
    pub fn path(&self, steps: &Steps) -> String {
        let mut heights = steps.values.iter().map(|value| (value / self.top * HEIGHT).round() as i64);
        let mut last = heights.next().unwrap_or(0);
        let mut path = format!("M0 {last}");
        for (x, y) in (1..).zip(heights) {
            if std::mem::replace(&mut last, y) != y {
                _ = write!(path, "H{x}V{y}");
            }
        }
        path + &format!("H{:.2}", steps.end)
    }
}
