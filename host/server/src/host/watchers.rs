//! Streams that follow an app.

use std::collections::{BTreeMap, BTreeSet};

use heddle_api::v1::{self, change::Of};
use heddle_sdk::{AppId, Millis};
use tokio::sync::mpsc::{self, Receiver, Sender};

use super::Host;
use crate::engine::Engine;
use crate::ledger::{ContainerKey, Ledger};
use crate::{Decision, Entry, show};

/// A watcher that falls this many batches behind is dropped. It misses nothing by calling again.
const MAX_BEHIND: usize = 4096;

#[derive(Default)]
pub struct Watchers {
    streams: BTreeMap<AppId, Vec<Sender<Vec<v1::Change>>>>,
    /// The watched apps that the batch has changed, with those of their containers that it has.
    changed: BTreeMap<AppId, BTreeSet<u32>>,
    news: Vec<(Sender<Vec<v1::Change>>, Vec<v1::Change>)>,
    /// When each framework's app was last known to be watched.
    pub(super) masters: BTreeMap<AppId, Millis>,
}

impl Watchers {
    pub fn after_start(ledger: &Ledger) -> Self {
        let frameworks = ledger.live_apps().filter(|(_, app)| app.submission.tasks.is_none());
        Self { masters: frameworks.map(|(id, _)| (id, ledger.now)).collect(), ..Self::default() }
    }

    pub fn note(&mut self, entry: &Entry, engine: &Engine) {
        let launched = entry.input.container().map(|key| (Some(key.app), Some(key)));
        for (app, container) in entry.decisions.iter().map(|it| (it.app(), it.container())).chain(launched) {
            if let Some(app) = app.filter(|app| self.streams.contains_key(app)) {
                self.changed.entry(app).or_default().extend(container.map(|key| key.number));
            }
        }
        for decision in &entry.decisions {
            match decision {
                Decision::Placed { app, .. } if engine.live_app(*app).is_ok_and(|it| it.submission.tasks.is_none()) => {
                    self.masters.entry(*app).or_insert(entry.time);
                }
                Decision::AppEnded { app, .. } => drop(self.masters.remove(app)),
                _ => {}
            }
        }
        // The next entry may make the ledger forget what has just ended.
        if engine.ledger.is_about_to_forget() {
            self.gather(engine);
        }
    }

    fn gather(&mut self, engine: &Engine) {
        for (id, containers) in std::mem::take(&mut self.changed) {
            let changes = changes(engine, id, containers);
            let streams = self.streams.entry(id).or_default();
            streams.retain(|stream| !stream.is_closed() && stream.capacity() > MAX_BEHIND / 2);
            self.news.extend(streams.iter().map(|stream| (stream.clone(), changes.clone())));
            if streams.is_empty() || engine.ledger.app(id).is_none_or(|app| app.is_over()) {
                self.streams.remove(&id);
            }
        }
    }

    /// Forgets the streams whose readers have gone, and notes which masters are still there.
    pub fn take_roll(&mut self, now: Millis) {
        self.streams.retain(|id, streams| {
            self.masters.get_mut(id).into_iter().for_each(|seen| *seen = now);
            streams.retain(|stream| !stream.is_closed());
            !streams.is_empty()
        });
    }
}

/// The app comes last, so that a reader who sees its end has seen all else.
fn changes(engine: &Engine, app: AppId, containers: impl IntoIterator<Item = u32>) -> Vec<v1::Change> {
    let containers = containers.into_iter().filter_map(|number| show::container(engine, ContainerKey { app, number }));
    containers
        .map(Of::Container)
        .chain(show::app(engine, app).map(Of::App))
        .map(|of| v1::Change { of: Some(of) })
        .collect()
}

impl Host {
    /// Begins with the app and its containers as they are. It closes once the app is over, or its reader too far behind.
    pub fn watch(&mut self, id: AppId) -> Receiver<Vec<v1::Change>> {
        let (stream, changed) = mpsc::channel(MAX_BEHIND);
        if let Some(app) = self.engine.ledger.app(id) {
            self.watchers.news.push((stream.clone(), changes(&self.engine, id, app.containers.keys().copied())));
            if !app.is_over() {
                self.watchers.streams.entry(id).or_default().push(stream);
            }
        }
        changed
    }

    pub(super) fn tell_watchers(&mut self) {
        self.watchers.gather(&self.engine);
        let news = std::mem::take(&mut self.watchers.news);
        if !news.is_empty() {
            self.once_durable(|| news.into_iter().for_each(|(stream, changes)| drop(stream.try_send(changes))));
        }
    }
}
