//! The core's explanations of the present, and the ledger's of the past, in the words of `simulate --explain`.

use std::collections::BTreeSet;
use std::sync::Arc;

use heddle_api::v1::{self, Chapter, Explanation};
use heddle_core::{Obstacle, Place};
use heddle_sdk::{AppId, Millis, QueueId};

use super::lot::{Lot, end_of_app};
use super::reader::{Containers, Reader, Visitor};
use super::sight::{Owner, Sight};
use super::{counted, seconds};
use crate::access::Caller;
use crate::engine::Engine;
use crate::ledger::*;
use crate::{Refusal, Shared, show};

/// The latest so many are told of an app's containers.
const CHAPTERS: usize = 20;
const CONTAINERS_NAMED: usize = 5;
/// Containers that meet the same fate share a chapter, though their nodes do not report in the same instant.
const TOGETHER: Millis = 1000;

enum Subject {
    App(AppId),
    Container(ContainerKey),
    Queue(String),
}

pub async fn explain(shared: &Arc<Shared>, caller: Arc<Caller>, typed: String) -> Result<Explanation, Refusal> {
    let (reader, sight) = Reader::of(shared, &caller, "").await?;
    let (typed, asker) = (typed.trim().to_owned(), caller.clone());
    let name = typed.clone();
    let subject = match reader.turn(move |host| identify(&host.engine, &asker, &typed)).await {
        Err(Refusal::NotFound(_)) => {
            let unknown = Refusal::no_such("app, container or queue", format!("{name:?} in {}", sight.top));
            Subject::App(reader.walk(&sight.top, Latest { name, app: None }).await?.app.ok_or(unknown)?)
        }
        subject => subject?,
    };
    let mut mishaps = Vec::new();
    if let Subject::App(AppId(number)) = subject {
        let Mishaps(found) = reader.walk_between(&sight.top, (number, number), Mishaps(Vec::new())).await?;
        mishaps = tokio::task::block_in_place(|| gather(found, &sight));
    }
    let explain = reader.turn(move |host| {
        let teller = Teller { now: host.clock.now(), engine: &host.engine, caller: &caller, sight: &sight };
        match subject {
            Subject::App(id) => teller.app(id, mishaps),
            Subject::Container(key) => teller.container(key),
            Subject::Queue(path) => teller.queue(path),
        }
    });
    explain.await
}

fn identify(engine: &Engine, caller: &Caller, typed: &str) -> Result<Subject, Refusal> {
    let ledger = &engine.ledger;
    if let Some(key) = typed.parse().ok().or_else(|| ledger.mirror.container_named(typed)) {
        return caller.container(ledger, key).map(|_| Subject::Container(key));
    }
    let app = typed.parse().ok().map(|AppName(id)| id).or_else(|| ledger.mirror.app_named(typed).map(AppId));
    match app.filter(|&id| caller.app(ledger, id).is_ok()) {
        Some(id) => Ok(Subject::App(id)),
        None => caller.queue(engine, typed).map(Subject::Queue),
    }
}

struct Latest {
    name: String,
    app: Option<AppId>,
}

impl Visitor for Latest {
    fn app(&mut self, _: &Engine, id: AppId, app: &App) -> Containers {
        self.app = (app.submission.name == self.name).then_some(id).or(self.app);
        Containers::Skip
    }
}

/// Of one app's containers: all but those that ran to a good end, or were stopped on purpose.
struct Mishaps(Vec<(u64, ContainerKey, Lot)>);

impl Visitor for Mishaps {
    fn app(&mut self, _: &Engine, _: AppId, _: &App) -> Containers {
        Containers::Visit
    }

    fn container(&mut self, engine: &Engine, key: ContainerKey, _: &App, container: &Container) {
        let is_good = |exit: &Exit| exit.ending == Ending::Exited && exit.code == Some(0);
        let is_intended = matches!(container.stop.as_deref(), Some(Stop::Killed(_)));
        if !is_intended && !container.end.as_ref().is_some_and(|(_, exit)| is_good(exit)) {
            self.0.extend(Lot::of(engine, key, container).map(|(time, lot)| (time, key, lot)));
        }
    }
}

fn gather(mut mishaps: Vec<(u64, ContainerKey, Lot)>, sight: &Sight) -> Vec<Chapter> {
    mishaps.sort_by_key(|(time, key, _)| (*time, *key));
    let runs = mishaps.chunk_by(|one, next| one.2 == next.2 && next.0 - one.0 <= TOGETHER);
    let chapter = |run: &[(u64, ContainerKey, Lot)]| {
        let (text, preemption) = run[0].2.tell(sight);
        let keys: BTreeSet<_> = run.iter().map(|(_, key, _)| key).collect();
        let containers = keys.into_iter().take(CONTAINERS_NAMED).map(ContainerKey::to_string).collect();
        Chapter { time: run[0].0, text, count: run.len() as u32, containers, preemption }
    };
    let mut chapters: Vec<_> = runs.rev().take(CHAPTERS).map(chapter).collect();
    chapters.reverse();
    chapters
}

struct Teller<'a> {
    now: Millis,
    engine: &'a Engine,
    caller: &'a Caller,
    sight: &'a Sight,
}

impl Teller<'_> {
    fn chapter(&self, time: Millis, text: String) -> Chapter {
        Chapter { time: self.engine.ledger.on_the_clock(time), text, ..Chapter::default() }
    }

    fn app(&self, id: AppId, mishaps: Vec<Chapter>) -> Result<Explanation, Refusal> {
        let (engine, app, subject) = (self.engine, self.caller.app(&self.engine.ledger, id)?, AppName(id).to_string());
        let present = self.caller.viewing(engine, |viewer| engine.scheduler.explain_app(id, viewer))?;
        let mut chapters = vec![self.chapter(app.submitted, format!("It was submitted by {}.", app.submission.user))];
        chapters.extend(app.started.map(|time| {
            self.chapter(time, format!("It started, having waited {} s.", seconds(time.saturating_sub(app.submitted))))
        }));
        chapters.extend(mishaps);
        chapters.extend(app.end.as_ref().map(|(time, outcome)| self.chapter(*time, end_of_app(outcome))));
        chapters.extend(present.as_ref().map(|present| self.chapter(self.now, present.to_string())));
        chapters.sort_by_key(|chapter| chapter.time);

        let counts = [
            (app.live, "running"),
            (app.waiting(), "waiting"),
            (app.succeeded, "succeeded"),
            (app.failed, "failed"),
            (app.preempted, "preempted"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        let (state, counts) = (show::state_of(app).as_str_name().to_lowercase(), counts.collect::<Vec<_>>().join(", "));
        let tasks = if counts.is_empty() { counts } else { format!(". Tasks: {counts}") };
        let summary = format!("{subject} ({}) in {}: {state}{tasks}.", app.submission.name, app.queue);
        let wait = present.and_then(|present| {
            let place = present.places.iter().find(|place| place.queue.is_none());
            Some(wait(subject.clone(), present.obstacles.first()?, place))
        });
        Ok(Explanation { subject, summary, chapters, wait })
    }

    fn container(&self, key: ContainerKey) -> Result<Explanation, Refusal> {
        let (engine, ledger) = (self.engine, &self.engine.ledger);
        let (app, container) = (self.caller.app(ledger, key.app)?, self.caller.container(ledger, key)?);
        let (waited, task) = (seconds(container.started.saturating_sub(container.asked)), container.task);
        let mut lines = vec![format!("It started on {}, having waited {waited} s.", container.node)];
        if task.times_preempted > 0 {
            lines.push(format!("Its task had been preempted {}.", counted(task.times_preempted as usize, "time")));
        }
        let orderers = container.ordered_by.authors(ledger).into_iter();
        let known = orderers.filter(|author| self.sight.knows(Owner::of(ledger, author.revision).as_ref()));
        lines.extend(known.map(|author| format!("It was put first by {author} (digest {}).", author.digest)));

        let mut chapters = vec![self.chapter(container.started, lines.join("\n"))];
        chapters.push(match Lot::of(engine, key, container) {
            Some((time, lot)) => {
                let (text, preemption) = lot.tell(self.sight);
                Chapter { time, text, preemption, ..Chapter::default() }
            }
            None => self.chapter(self.now, "It runs, and no policy has chosen it.".into()),
        });
        let size = engine.scheduler.config().resource_types.show(container.size.0);
        let summary = format!("{key}: task {} of {} in {}, with {size}.", task.number, AppName(key.app), app.queue);
        Ok(Explanation { subject: key.to_string(), summary, chapters, wait: None })
    }

    fn queue(&self, path: String) -> Result<Explanation, Refusal> {
        let scheduler = &self.engine.scheduler;
        let queue = scheduler.config().find_queue(&path).map(|index| QueueId(index as u32));
        let present = self.caller.viewing(self.engine, |viewer| scheduler.explain_queue(queue?, viewer))?;
        let present = present.ok_or_else(|| Refusal::no_such("queue", &path))?;
        Ok(Explanation {
            summary: format!("The queue {path}."),
            subject: path,
            chapters: vec![self.chapter(self.now, present.to_string())],
            wait: present.next.map(|(app, obstacle)| wait(app, &obstacle, None)),
        })
    }
}

fn wait(app: String, Obstacle { waits, blocker }: &Obstacle, place: Option<&Place>) -> v1::Wait {
    let (place, line) = place.map_or((0, 0), |place| (place.place, place.waiting));
    v1::Wait { app, waits: waits.clone(), obstacle: blocker.to_string(), remedy: blocker.remedy(), place, line }
}
