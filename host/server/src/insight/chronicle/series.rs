//! A queue's shares over time, at several scales. Only changes are stored, so an idle queue costs next to nothing.

use std::collections::VecDeque;

/// In seconds. With [`POINTS`], they span 2 minutes, 20 minutes, 4 hours and a day.
pub const STEPS: [u64; 4] = [1, 10, 120, 720];
pub const POINTS: u64 = 120;

type Point = [f32; 3];

#[derive(Default)]
pub struct Series([Scale; STEPS.len()]);

#[derive(Default)]
struct Scale {
    /// Each mean holds from its step until the next one's.
    means: VecDeque<(u64, Point)>,
    /// The step that is being filled, and how many samples its mean is of.
    open: (u64, Point, u32),
}

impl Series {
    pub(super) fn add(&mut self, second: u64, sample: Point) {
        self.0.iter_mut().zip(STEPS).for_each(|(scale, step)| scale.add(second / step, sample));
    }

    /// One for each step, from the first in the window that was sampled. The last is still being filled.
    pub fn points(&self, scale: usize) -> Vec<Point> {
        let Scale { means, open: (last, mean, samples) } = &self.0[scale];
        let first = means.front().map_or(*last, |(step, _)| *step).max(last.saturating_sub(POINTS - 1));
        let at = |step| means[means.partition_point(|(from, _)| *from <= step) - 1].1;
        (first..*last).map(at).chain((*samples > 0).then_some(*mean)).collect()
    }
}

impl Scale {
    fn add(&mut self, step: u64, sample: Point) {
        let (open, mean, samples) = &mut self.open;
        if step > *open {
            if *samples > 0 && self.means.back().is_none_or(|(_, last)| last != mean) {
                self.means.push_back((*open, *mean));
            }
            while self.means.get(1).is_some_and(|(from, _)| from + POINTS <= step) {
                self.means.pop_front();
            }
            (*open, *mean, *samples) = (step, sample, 0);
        }
        *samples += 1;
        mean.iter_mut().zip(sample).for_each(|(mean, sample)| *mean += (sample - *mean) / *samples as f32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(series: &Series, scale: usize) -> Vec<f32> {
        series.points(scale).iter().map(|point| point[1]).collect()
    }

    #[test]
    fn a_step_is_the_mean_of_its_samples_and_a_gap_repeats_the_last() {
        let mut series = Series::default();
        for (second, share) in [(1000, 0.0), (1001, 1.0), (1003, 0.5), (1030, 0.25)] {
            series.add(second, [0.0, share, 0.0]);
        }
        assert_eq!(used(&series, 0)[..5], [0.0, 1.0, 1.0, 0.5, 0.5]);
        assert_eq!(used(&series, 1), [0.5, 0.5, 0.5, 0.25]);
    }

    #[test]
    fn it_keeps_one_window_however_long_it_runs() {
        let (mut busy, mut idle) = (Series::default(), Series::default());
        for second in 0..200_000 {
            busy.add(second, [0.0, second as f32, 0.0]);
            idle.add(second, [0.1, 0.0, 0.0]);
        }
        assert_eq!(used(&busy, 0), (199_880..200_000).map(|second| second as f32).collect::<Vec<_>>());
        assert!(busy.0.iter().all(|scale| scale.means.len() as u64 <= POINTS + 1));
        assert!(idle.0.iter().all(|scale| scale.means.len() == 1));
        assert_eq!(idle.points(3).len() as u64, POINTS);
    }
}
