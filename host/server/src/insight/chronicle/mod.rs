//! What has happened since the host started: the latest events, their counts, and each queue's use over time.
//!
//! It is kept in memory only, and all of it is bounded. Events are left in an inbox once they are on disk, so neither
//! the scheduler nor the journal ever waits for a reader.

mod counts;
mod event;
mod mirror;
mod notes;
mod series;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use heddle_resource::ResourceTypes;
use heddle_sdk::AppId;
use tokio::sync::watch;
use tokio::time::{MissedTickBehavior, interval, sleep};

pub use counts::{Counts, PREEMPTED, PolicyRecord, Totals, WAIT_BOUNDS};
pub use event::Event;
pub use mirror::Followed;
pub use notes::note;
pub use series::{POINTS, STEPS};

use super::census::Census;
use super::reader::{Containers, Reader, Visitor};
use crate::engine::Engine;
use crate::host::wall_clock;
use crate::ledger::{App, Container, ContainerKey};
use crate::lock::lock;
use crate::settings::MOST_EVENTS;
use crate::{Refusal, Shared};

/// One round of offers can make more events than are retained, and followers get this long to read of them.
const GRACE: Duration = Duration::from_secs(5);
const EVENTS_AT_A_TIME: usize = 2000;
/// Followers are woken at most this often.
const BREATH: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Chronicle {
    inbox: Mutex<Vec<Vec<Event>>>,
    news: watch::Sender<()>,
    book: Mutex<Book>,
}

pub struct Book {
    pub types: ResourceTypes,
    pub counts: Counts,
    events: VecDeque<Arc<Event>>,
    /// The number before the first event's. Numbers begin at the time in microseconds, so they rise through a restart.
    dropped: u64,
    began: u64,
}

impl Default for Book {
    fn default() -> Self {
        let began = wall_clock() * 1000;
        Self { types: Default::default(), counts: Default::default(), events: VecDeque::new(), dropped: began, began }
    }
}

/// Events that follow one another.
pub struct Page {
    /// Some before these are no longer kept.
    pub follows_gap: bool,
    pub events: Vec<Arc<Event>>,
    pub until: u64,
    pub types: ResourceTypes,
}

impl Chronicle {
    fn post(&self, events: Vec<Event>) {
        lock(&self.inbox).push(events);
        self.news.send_replace(());
    }

    /// With all that has been posted so far.
    pub fn book(&self) -> MutexGuard<'_, Book> {
        let mut book = lock(&self.book);
        let posted = std::mem::take(&mut *lock(&self.inbox));
        posted.into_iter().flatten().for_each(|event| book.add(event));
        book
    }

    /// Waits until there is an event after the one with this number.
    pub async fn next_page(&self, after: u64) -> Page {
        let mut news = self.news.subscribe();
        loop {
            let page = self.book().page(after);
            if page.follows_gap || !page.events.is_empty() {
                return page;
            }
            news.changed().await.ok();
            sleep(BREATH).await;
        }
    }
}

impl Book {
    fn add(&mut self, event: Event) {
        let event = Arc::new(event);
        self.counts.add(&event, &self.types);
        self.events.push_back(event);
        self.drop_oldest(|_| true, MOST_EVENTS);
    }

    fn drop_oldest(&mut self, may_go: impl Fn(&Event) -> bool, down_to: usize) {
        while self.events.len() > down_to && may_go(&self.events[0]) {
            self.events.pop_front();
            self.dropped += 1;
        }
    }

    fn age(&mut self, census: Census, revisions: &[u64], retained: usize) {
        self.drop_oldest(|event| event.time + GRACE.as_millis() as u64 <= census.now, retained);
        self.events.shrink_to(2 * self.events.len());
        self.counts.age(&census, revisions);
        self.types = census.types;
    }

    pub fn latest(&self) -> u64 {
        self.dropped + self.events.len() as u64
    }

    /// The number after which come the `last` so many of the events that are `wanted`, or else all that are kept.
    pub fn before(&self, last: Option<u32>, wanted: impl Fn(&Event) -> bool) -> u64 {
        let mut places = self.events.iter().enumerate().rev().filter(|(_, event)| wanted(event));
        let earlier = last.and_then(|last| places.nth(last as usize));
        self.dropped + earlier.map_or(0, |(place, _)| place as u64 + 1)
    }

    pub fn page(&self, after: u64) -> Page {
        // A number that is not one of ours is from before a restart.
        let after = if (self.began..=self.latest()).contains(&after) { after } else { self.began };
        let skipped = after.saturating_sub(self.dropped) as usize;
        let events: Vec<_> = self.events.range(skipped..).take(EVENTS_AT_A_TIME).cloned().collect();
        let until = self.dropped + (skipped + events.len()) as u64;
        Page { follows_gap: after < self.dropped, events, until, types: self.types.clone() }
    }
}

/// Takes a census every second.
pub async fn keep(shared: Arc<Shared>) {
    let (reader, mut seconds) = (Reader::new(&shared, ""), interval(Duration::from_secs(1)));
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let sample = async {
        loop {
            seconds.tick().await;
            let taken = reader.turn(|host| {
                let revisions: Vec<_> = host.engine.ledger.policies.all().map(|it| it.number()).collect();
                Ok((Census::take(host, "root"), revisions, host.engine.settings.retained_events))
            });
            if let Ok((census, revisions, retained)) = taken.await {
                shared.insight.chronicle.book().age(census, &revisions, retained);
            }
        }
    };
    _ = tokio::join!(recall_kills(&reader), sample);
}

/// The kills from before the host started, which the ledger still holds.
struct Kills {
    before: u64,
    found: Vec<Event>,
}

impl Visitor for Kills {
    fn app(&mut self, _: &Engine, _: AppId, _: &App) -> Containers {
        Containers::Visit
    }

    fn container(&mut self, engine: &Engine, key: ContainerKey, _: &App, container: &Container) {
        if container.end.as_ref().is_some_and(|(time, exit)| *time < self.before && counts::is_mishap(exit.ending)) {
            self.found.extend(notes::ended(&engine.ledger, key));
        }
    }
}

async fn recall_kills(reader: &Reader) -> Result<(), Refusal> {
    let before = reader.turn(|host| Ok(host.started)).await?;
    let Kills { mut found, .. } = reader.walk("root", Kills { before, found: Vec::new() }).await?;
    found.sort_by_key(|event| event.time);
    let mut book = reader.shared.insight.chronicle.book();
    found.into_iter().rev().for_each(|event| book.counts.recall_kill(event));
    Ok(())
}
