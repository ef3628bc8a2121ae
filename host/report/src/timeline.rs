//! Sums over time in a bounded number of buckets, for a run whose length is not known in advance.

use heddle_sdk::Millis;

/// Shares of the cluster, times for how many milliseconds they held; and counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    pub used: f64,
    /// Asked for and not yet given.
    pub waiting: f64,
    pub guarantee: f64,
    /// As much of the guarantee as was wanted.
    pub due: f64,
    /// As much of what was due as was held.
    pub met: f64,
    pub kills: f64,
    pub lost_gib_hours: f64,
}

impl Sums {
    #[inline]
    pub fn add(&mut self, other: &Self, times: f64) {
        self.used += other.used * times;
        self.waiting += other.waiting * times;
        self.guarantee += other.guarantee * times;
        self.due += other.due * times;
        self.met += other.met * times;
        self.kills += other.kills * times;
        self.lost_gib_hours += other.lost_gib_hours * times;
    }

    pub fn guarantee_met(&self) -> Option<f64> {
        (self.due > 0.0).then(|| self.met / self.due)
    }
}

/// Buckets start a second wide, and merge in pairs whenever time outgrows them.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    width: Millis,
    most: usize,
    buckets: Vec<Sums>,
}

impl Timeline {
    pub fn new(most: usize) -> Self {
        Self { width: 1000, most, buckets: Vec::new() }
    }

    /// The narrowest buckets, of which at most `most` reach `end`.
    pub fn width_for(end: Millis, most: usize) -> Millis {
        (end / 1000 / most as u64 + 1).next_power_of_two() * 1000
    }

    pub fn width(&self) -> Millis {
        self.width
    }

    /// `level` held from `start` to `end`.
    pub fn hold(&mut self, level: &Sums, mut start: Millis, end: Millis) {
        self.reach(end);
        while start < end {
            let index = start / self.width;
            let stop = end.min((index + 1) * self.width);
            self.buckets[index as usize].add(level, (stop - start) as f64);
            start = stop;
        }
    }

    pub fn at(&mut self, time: Millis) -> &mut Sums {
        self.reach(time);
        &mut self.buckets[(time / self.width) as usize]
    }

    /// `width` comes from [`width_for`](Self::width_for), and is no less than this timeline's.
    pub fn merged(&self, width: Millis) -> Vec<Sums> {
        let sum = |buckets: &[Sums]| {
            let mut sum = Sums::default();
            buckets.iter().for_each(|bucket| sum.add(bucket, 1.0));
            sum
        };
        self.buckets.chunks((width / self.width) as usize).map(sum).collect()
    }

    #[inline]
    fn reach(&mut self, time: Millis) {
        if time >= self.width * self.buckets.len() as u64 {
            let width = Self::width_for(time, self.most);
            if width > self.width {
                (self.buckets, self.width) = (self.merged(width), width);
            }
            self.buckets.resize((time / width) as usize + 1, Sums::default());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn each_bucket_holds_the_time_that_overlaps_it(
            spans in prop::collection::vec((0..100_000_000u64, 0..100_000_000u64), 1..20),
            most in 1..40usize,
        ) {
            let mut timeline = Timeline::new(most);
            for &(start, length) in &spans {
                timeline.hold(&Sums { used: 1.0, ..Sums::default() }, start, start + length);
            }
            let (width, count) = (timeline.width, timeline.buckets.len());
            prop_assert!(count <= most);
            prop_assert!(spans.iter().all(|(start, length)| start + length < width * count as u64));
            for (bucket, from) in timeline.buckets.iter().zip((0..).map(|index| index * width)) {
                let overlap = |&(start, length): &(u64, u64)| (start + length).min(from + width).saturating_sub(start.max(from));
                prop_assert_eq!(bucket.used, spans.iter().map(overlap).sum::<u64>() as f64);
            }
        }
    }
}
