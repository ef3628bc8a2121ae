//! In mirror mode, apps and containers start and end with no decision of ours. Their events come from what has changed.

use std::collections::BTreeSet;

use heddle_sdk::{AppId, Millis};

use super::event::Event;
use super::notes;
use crate::ledger::{ContainerKey, Ledger};
use crate::mirror::Observation;

/// What has started and has not been seen to end.
#[derive(Default)]
pub struct Followed {
    apps: BTreeSet<AppId>,
    containers: BTreeSet<ContainerKey>,
    /// When the last observation was taken. One that repeats an earlier end tells nothing new.
    since: Millis,
    had_missing: bool,
}

impl Followed {
    pub fn after_start(ledger: &Ledger) -> Self {
        if !ledger.mirror.is_on() {
            return Self::default();
        }
        let containers = ledger.nodes.values().flat_map(|node| node.containers.iter().copied()).collect();
        Self { apps: ledger.live_apps().map(|(id, _)| id).collect(), containers, since: ledger.now, had_missing: false }
    }

    pub(super) fn compare(&mut self, ledger: &Ledger, observation: &Observation, events: &mut Vec<Event>) {
        let (update, mirror, since) = (&observation.update, &ledger.mirror, self.since);
        let mut apps: BTreeSet<_> = update.apps.iter().filter_map(|app| mirror.app_named(&app.id)).map(AppId).collect();
        let mut keys: BTreeSet<_> = update.containers.iter().filter_map(|it| mirror.container_named(&it.id)).collect();
        if observation.is_whole {
            apps.extend(&self.apps);
        }
        // Those that were missing may have been given up on.
        if std::mem::replace(&mut self.had_missing, mirror.has_missing()) && !self.had_missing {
            keys.extend(&self.containers);
        }
        let is_news = |end: Option<Millis>| !observation.is_whole || end.is_none_or(|time| time > since);
        for (id, app) in apps.iter().filter_map(|&id| Some((id, ledger.app(id)?))) {
            if is_news(app.end.as_ref().map(|end| end.0)) && self.apps.insert(id) {
                events.extend(notes::submitted(ledger, id));
            }
            // Its end ends containers that the update does not list.
            if app.end.is_some() {
                let [first, last] = [0, u32::MAX].map(|number| ContainerKey { app: id, number });
                keys.extend(self.containers.range(first..=last));
            }
        }
        for (key, container) in keys.into_iter().filter_map(|key| Some((key, ledger.container(key)?))) {
            if is_news(container.end.as_ref().map(|end| end.0)) && self.containers.insert(key) {
                events.extend(notes::started(ledger, key));
            }
            events.extend(notes::ended(ledger, key).filter(|_| self.containers.remove(&key)));
        }
        events.extend(apps.into_iter().filter_map(|id| notes::app_ended(ledger, id).filter(|_| self.apps.remove(&id))));
        self.since = ledger.now;
    }
}
