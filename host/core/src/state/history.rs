//! Decayed usage. The host keeps it so that it outlives any one policy.

use heddle_sdk::{Millis, QueueId, Subject, UserId};
use rustc_hash::FxHashMap;

/// Costs nothing until a policy names a half-life.
#[derive(Clone, Default)]
pub struct History(Vec<(Millis, FxHashMap<Whose, Fading>)>);

/// A subject, and for a user perhaps the one leaf in which usage counts.
type Whose = (Subject, Option<QueueId>);

/// A mean that moves toward the present share.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fading {
    pub mean: f64,
    /// When `mean` was worked out.
    pub at: Millis,
    /// The fraction of the cluster that has been held since then.
    pub share: f64,
}

impl Fading {
    pub fn mean_at(&self, now: Millis, half_life: Millis) -> f64 {
        if now <= self.at {
            return self.mean;
        }
        let kept = libm::exp2(-((now - self.at) as f64) / half_life as f64);
        self.mean * kept + self.share * (1.0 - kept)
    }

    /// From `now` on, `change` more of the cluster is held.
    pub fn add(&mut self, now: Millis, half_life: Millis, change: f64) {
        // Adding and taking away the same shares leaves rounding dust, which must not outlast the real past.
        let share = Some(self.share + change).filter(|&share| share > 1e-12).unwrap_or(0.0);
        *self = Self { mean: self.mean_at(now, half_life), at: now, share };
    }
}

impl History {
    /// Whether the half-life is new.
    pub fn keep(&mut self, half_life: Millis) -> bool {
        let is_new = self.0.iter().all(|(known, _)| *known != half_life);
        self.0.extend(is_new.then(|| (half_life, FxHashMap::default())));
        is_new
    }

    pub fn keep_only(&mut self, half_lives: &[Millis]) {
        self.0.retain(|(known, _)| half_lives.contains(known));
    }

    /// From `now` on nobody holds anything, until it is recorded again.
    pub fn release_all(&mut self, now: Millis) {
        for (half_life, subjects) in &mut self.0 {
            subjects.values_mut().for_each(|fading| fading.add(now, *half_life, -fading.share));
        }
    }

    pub fn recall(&mut self, subject: Whose, half_life: Millis, now: Millis, mean: f64) {
        for (_, subjects) in self.0.iter_mut().filter(|(known, _)| *known == half_life) {
            let fading = subjects.entry(subject).or_default();
            (fading.mean, fading.at) = (mean, now);
        }
    }

    #[inline]
    pub fn is_kept(&self) -> bool {
        !self.0.is_empty()
    }

    /// From `now` on, the subject holds `change` more of the cluster.
    pub fn record(&mut self, subject: Whose, now: Millis, change: f64) {
        for (half_life, subjects) in &mut self.0 {
            subjects.entry(subject).or_default().add(now, *half_life, change);
        }
    }

    pub fn forget(&mut self, subject: Subject) {
        for (_, subjects) in &mut self.0 {
            subjects.remove(&(subject, None));
        }
    }

    pub fn mean(&self, subject: Subject, half_life: Millis, now: Millis) -> f64 {
        self.mean_of((subject, None), half_life, now)
    }

    pub fn mean_of_member(&self, leaf: QueueId, user: UserId, half_life: Millis, now: Millis) -> f64 {
        self.mean_of((Subject::User(user), Some(leaf)), half_life, now)
    }

    fn mean_of(&self, subject: Whose, half_life: Millis, now: Millis) -> f64 {
        let subjects = self.0.iter().find(|(known, _)| *known == half_life).map(|(_, subjects)| subjects);
        subjects.and_then(|subjects| subjects.get(&subject)).map_or(0.0, |fading| fading.mean_at(now, half_life))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usage_rises_and_fades_by_half_in_each_half_life() {
        let (mut history, user) = (History::default(), Subject::User(UserId(0)));
        history.keep(1000);
        history.record((user, None), 0, 0.8);
        assert_eq!(history.mean(user, 1000, 1000), 0.4);
        history.record((user, None), 1000, -0.8);
        assert_eq!(history.mean(user, 1000, 3000), 0.1);
    }
}
