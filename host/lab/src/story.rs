//! One app's explanations over a simulation: the same answers as a live host gives.

use std::mem::{Discriminant, discriminant};

use heddle_core::{Blocker, Cause, Fate, Scheduler, Viewer};
use heddle_sdk::{AppId, Millis};
use serde::Serialize;

use crate::{Event, Observer, Run, Scene};

pub struct Story {
    /// An index into the workload's apps.
    app: usize,
    /// The story ends here, and tells why the app waits only then.
    at: Option<Millis>,
    id: Option<AppId>,
    /// By [`AppId`].
    names: Vec<String>,
    has_ended: bool,
    waited_for: Option<Discriminant<Blocker>>,
    chapters: Vec<Chapter>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Chapter {
    /// In seconds.
    pub t: f64,
    /// The containers that it is about, by their numbers in the event log. Without any, it is about the app.
    pub containers: Vec<u64>,
    /// One sentence to a line.
    pub text: String,
}

impl Story {
    pub fn new(app: usize, at: Option<Millis>) -> Self {
        Self { app, at, id: None, names: Vec::new(), has_ended: false, waited_for: None, chapters: Vec::new() }
    }

    pub fn finish(mut self, end: Millis, scheduler: &mut Scheduler) -> Vec<Chapter> {
        let end = self.at.unwrap_or(end);
        scheduler.advance_to(end);
        scheduler.refresh_order();
        let present = self.id.and_then(|id| self.view(|viewer| scheduler.explain_app(id, viewer)));
        if !self.has_ended {
            self.tell(end, present.map_or("It has not been submitted yet.".into(), |present| present.to_string()));
        }
        self.chapters
    }

    fn view<T>(&self, look: impl FnOnce(&Viewer) -> T) -> T {
        look(&Viewer { app_name: &|id| self.names[id.index()].clone(), ..Viewer::default() })
    }

    fn tell(&mut self, now: Millis, text: String) {
        self.chapters.push(Chapter { t: now as f64 / 1000.0, containers: Vec::new(), text });
    }

    fn end(&mut self, now: Millis, text: String) {
        self.has_ended = true;
        self.tell(now, text);
    }

    /// Containers that meet the same fate at the same time share a chapter.
    fn tell_of(&mut self, run: &Run, fate: Fate, cause: &Cause, scene: &Scene) {
        let text = self.view(|viewer| scene.scheduler.explain_cause(fate, cause, viewer)).to_string();
        if !self.chapters.last().is_some_and(|last| last.t == scene.now as f64 / 1000.0 && last.text == text) {
            self.tell(scene.now, text);
        }
        self.chapters.last_mut().into_iter().for_each(|last| last.containers.push(run.number));
    }
}

impl Observer for Story {
    fn event(&mut self, event: &Event, scene: &Scene) {
        let (own, now) = (self.app, scene.now);
        match *event {
            Event::Accept { app, queue } => {
                self.names.push(scene.app_name(app).into());
                if app == own {
                    self.id = Some(AppId(self.names.len() as u32 - 1));
                    self.tell(now, format!("It was accepted in {}.", scene.queue_path(queue)));
                }
            }
            Event::Reject { app, reason } if app == own => self.end(now, format!("It was rejected: {reason}.")),
            Event::Fail { app, reason } if app == own => self.end(now, format!("It failed: {reason}.")),
            Event::Expire { app } if app == own => self.end(now, "Its lifetime was over.".into()),
            Event::Finish { app } if app == own => self.end(now, "It finished.".into()),
            Event::Warn { run, cause, wait } if run.app == own => {
                self.tell_of(run, Fate::Warned { wait }, cause, scene)
            }
            Event::Preempt { run, cause, .. } if run.app == own => self.tell_of(run, Fate::Killed, cause, scene),
            _ => {}
        }
    }

    fn tick(&mut self, scene: &Scene) {
        let id = self.id.filter(|_| self.at.is_none() && !self.has_ended);
        let Some(present) = id.and_then(|id| self.view(|viewer| scene.scheduler.explain_app(id, viewer))) else {
            return;
        };
        let blocker = present.obstacles.first().map(|obstacle| &obstacle.blocker);
        let is_passing = matches!(blocker, Some(Blocker::NextOffer { .. }));
        if !is_passing && std::mem::replace(&mut self.waited_for, blocker.map(discriminant)) != self.waited_for {
            self.tell(scene.now, present.to_string());
        }
    }

    fn has_seen_enough(&self) -> bool {
        self.has_ended
    }
}
