//! Forgets what ended long ago, so that the ledger stays bounded.

use std::collections::BTreeSet;

use heddle_sdk::{AppId, Millis};
use serde::{Deserialize, Serialize};

use super::{ContainerKey, Ledger};

/// What has ended is kept for so long, and only the latest so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    pub age: Millis,
    pub apps: usize,
    pub containers: usize,
}

/// What is over, by the time at which it ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub apps: BTreeSet<(Millis, AppId)>,
    pub containers: BTreeSet<(Millis, ContainerKey)>,
}

impl Ledger {
    pub(super) fn note_if_over(&mut self, id: AppId) {
        let app = self.app(id).filter(|app| app.is_over());
        self.history.apps.extend(app.and_then(|app| app.end.as_ref()).map(|(ended, _)| (*ended, id)));
    }

    /// When the passing of time will next make something too old to keep.
    pub fn next_forgetting(&self) -> Option<Millis> {
        let History { apps, containers } = &self.history;
        let oldest = apps.first().map(|(time, _)| *time).into_iter().chain(containers.first().map(|(time, _)| *time));
        Some(oldest.min()?.saturating_add(self.retention.age))
    }

    /// Whether the next entry will make room by forgetting the oldest.
    pub fn is_about_to_forget(&self) -> bool {
        self.history.apps.len() > self.retention.apps || self.history.containers.len() > self.retention.containers
    }

    pub(super) fn forget_the_old(&mut self) {
        let Retention { age, apps, containers } = self.retention;
        while let Some(key) = pop_stale(&mut self.history.containers, containers, age, self.now) {
            self.apps.get_mut(&key.app.0).and_then(|app| app.containers.remove(&key.number));
        }
        while let Some(id) = pop_stale(&mut self.history.apps, apps, age, self.now) {
            let Some(app) = self.apps.remove(&id.0) else { continue };
            for (number, container) in app.containers {
                let ended = container.end.map_or(0, |(ended, _)| ended);
                self.history.containers.remove(&(ended, ContainerKey { app: id, number }));
            }
            self.retry_keys.remove(&(app.submission.user, app.submission.retry_key));
        }
    }
}

fn pop_stale<T: Ord>(ended: &mut BTreeSet<(Millis, T)>, most: usize, age: Millis, now: Millis) -> Option<T> {
    let is_stale = ended.len() > most || ended.first()?.0.saturating_add(age) <= now;
    is_stale.then(|| ended.pop_first()).flatten().map(|(_, item)| item)
}
