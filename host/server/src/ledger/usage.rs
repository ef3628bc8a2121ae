//! Decayed usage, kept by name so that it outlives both policies and the scheduler's own books.

use std::collections::BTreeMap;

use heddle_core::Fading;
use heddle_sdk::{AppId, Calculator, Millis, Resources};
use serde::{Deserialize, Serialize};

use super::{App, Size};

/// By half-life. It costs nothing until a policy names one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage(BTreeMap<Millis, BTreeMap<Holder, Past>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Holder {
    Queue(String),
    User(String),
    /// A user within one leaf.
    Member {
        queue: String,
        user: String,
    },
    App(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Past {
    held: Size,
    mean: f64,
    at: Millis,
    share: f64,
}

impl Past {
    fn mean_at(&self, now: Millis, half_life: Millis) -> f64 {
        Fading { mean: self.mean, at: self.at, share: self.share }.mean_at(now, half_life)
    }
}

impl Usage {
    pub fn is_kept(&self, half_life: Millis) -> bool {
        self.0.contains_key(&half_life)
    }

    pub fn half_lives(&self) -> impl Iterator<Item = Millis> {
        self.0.keys().copied()
    }

    /// Each holder's mean share of the cluster.
    pub fn means(&self, half_life: Millis, now: Millis) -> impl Iterator<Item = (&Holder, f64)> {
        let holders = self.0.get(&half_life).into_iter().flatten();
        holders.map(move |(holder, past)| (holder, past.mean_at(now, half_life)))
    }

    /// Drops the half-lives that no policy reads any more.
    pub fn retain(&mut self, is_read: impl Fn(Millis) -> bool) {
        self.0.retain(|half_life, _| is_read(*half_life));
    }

    pub(super) fn keep(&mut self, half_life: Millis, apps: &BTreeMap<u32, App>, total: Resources, now: Millis) {
        let mut new = Self([(half_life, BTreeMap::new())].into());
        apps.iter()
            .filter(|(_, app)| app.live > 0)
            .for_each(|(id, app)| new.charge(AppId(*id), app, app.used.0, total, now));
        new.0.append(&mut self.0);
        *self = new;
    }

    pub(super) fn charge(&mut self, id: AppId, app: &App, change: Resources, total: Resources, now: Millis) {
        if self.0.is_empty() || change.is_zero() {
            return;
        }
        let (scale, user) = (Calculator::dominant(total.0.len()).against(total), &app.submission.user);
        let lineage = std::iter::successors(Some(&*app.queue), |path| Some(path.rsplit_once('.')?.0));
        let mut holders: Vec<_> = lineage.map(|path| Holder::Queue(path.into())).collect();
        holders.extend([Holder::User(user.clone()), Holder::Member { queue: app.queue.clone(), user: user.clone() }]);
        holders.extend(app.end.is_none().then_some(Holder::App(id.0)));
        for (half_life, pasts) in &mut self.0 {
            for holder in &holders {
                let past = pasts.entry(holder.clone()).or_default();
                let held = past.held.0 + change;
                *past =
                    Past { held: Size(held), mean: past.mean_at(now, *half_life), at: now, share: scale.share(held) };
            }
        }
    }

    pub(super) fn forget(&mut self, app: AppId) {
        for pasts in self.0.values_mut() {
            pasts.remove(&Holder::App(app.0));
        }
    }

    pub(super) fn sizes(&mut self) -> impl Iterator<Item = &mut Size> {
        self.0.values_mut().flat_map(BTreeMap::values_mut).map(|past| &mut past.held)
    }
}
