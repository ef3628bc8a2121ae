//! Decayed usage. The host keeps it so that it outlives any one policy.

use heddle_sdk::{Millis, Subject};
use rustc_hash::FxHashMap;

/// Costs nothing until a policy names a half-life.
#[derive(Clone, Default)]
pub struct History(Vec<(Millis, FxHashMap<Subject, Fading>)>);

/// A mean that moves toward the present share.
#[derive(Clone, Copy, Default)]
struct Fading {
    mean: f64,
    at: Millis,
    share: f64,
}

impl Fading {
    fn mean_at(&self, now: Millis, half_life: Millis) -> f64 {
        if now == self.at {
            return self.mean;
        }
        let kept = libm::exp2(-((now - self.at) as f64) / half_life as f64);
        self.mean * kept + self.share * (1.0 - kept)
    }
}

impl History {
    pub fn keep(&mut self, half_life: Millis) {
        if self.0.iter().all(|(known, _)| *known != half_life) {
            self.0.push((half_life, FxHashMap::default()));
        }
    }

    #[inline]
    pub fn is_kept(&self) -> bool {
        !self.0.is_empty()
    }

    /// From `now` on, the subject holds `change` more of the cluster.
    pub fn record(&mut self, subject: Subject, now: Millis, change: f64) {
        for (half_life, subjects) in &mut self.0 {
            let fading = subjects.entry(subject).or_default();
            // Adding and taking away the same shares leaves rounding dust, which must not outlast the real past.
            let share = Some(fading.share + change).filter(|&share| share > 1e-12).unwrap_or(0.0);
            *fading = Fading { mean: fading.mean_at(now, *half_life), at: now, share };
        }
    }

    pub fn forget(&mut self, subject: Subject) {
        for (_, subjects) in &mut self.0 {
            subjects.remove(&subject);
        }
    }

    pub fn mean(&self, subject: Subject, half_life: Millis, now: Millis) -> f64 {
        let subjects = self.0.iter().find(|(known, _)| *known == half_life).map(|(_, subjects)| subjects);
        subjects.and_then(|subjects| subjects.get(&subject)).map_or(0.0, |fading| fading.mean_at(now, half_life))
    }
}

#[cfg(test)]
mod tests {
    use heddle_sdk::UserId;

    use super::*;

    #[test]
    fn usage_rises_and_fades_by_half_in_each_half_life() {
        let (mut history, user) = (History::default(), Subject::User(UserId(0)));
        history.keep(1000);
        history.record(user, 0, 0.8);
        assert_eq!(history.mean(user, 1000, 1000), 0.4);
        history.record(user, 1000, -0.8);
        assert_eq!(history.mean(user, 1000, 3000), 0.1);
    }
}
