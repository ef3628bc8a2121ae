//! The apps' side: submitting, asking for tasks stage by stage, and leaving.

use heddle_core::{AppSpec, InvalidRequest};
use heddle_sdk::{AppId, Millis};

use super::Simulation;
use super::jobs::{self, Job};
use crate::{Event, Observer};

impl<O: Observer> Simulation<'_, O> {
    /// `tick` is the first at or after the submission.
    pub(super) fn submit(&mut self, index: usize, tick: Millis) {
        let (app, scheduler) = (&self.world.workload.apps[index], &mut *self.world.scheduler);
        self.last_progress = tick;
        let submitted = scheduler.submit(&AppSpec {
            name: &app.name,
            queue: &app.queue,
            user: &app.user,
            groups: self.groups.get(&*app.user).copied().unwrap_or_default(),
            account: &app.user,
            priority: app.priority,
            label: app.label.as_deref(),
            master: app.master.as_deref().map(|size| jobs::size(size, scheduler)),
            tags: &app.tags,
            deadline: app.deadline,
            lifetime: app.lifetime,
        });
        match submitted {
            Ok(id) => {
                let queue = scheduler.queue_of(id).unwrap_or_default();
                self.world.apps.push(index);
                self.jobs.push(Some(Box::new(Job::new(index, app, queue))));
                self.live_jobs += 1;
                self.wake_ups.extend(app.master.is_none().then_some((tick, id)));
                self.world.emit(Event::Accept { app: index, queue });
            }
            Err(rejection) => self.world.emit(Event::Reject { app: index, reason: &rejection.to_string() }),
        }
    }

    /// Those with something to hear or to ask, in order of submission.
    pub(super) fn hear_masters(&mut self) {
        while let Some(&(_, id)) = self.wake_ups.first().filter(|(time, _)| *time <= self.world.now) {
            self.wake_ups.pop_first();
            self.hear_master(id);
            self.follow_decisions();
        }
    }

    fn hear_master(&mut self, id: AppId) {
        let Some(job) = self.jobs[id.index()].as_mut().filter(|job| !job.leaving) else { return };
        let (index, app) = (job.index, &self.world.workload.apps[job.index]);
        if app.master.is_some() && job.master.is_none() {
            return;
        }
        self.world.scheduler.heard_from(id);
        if !job.catch_up(app) {
            self.world.emit(Event::Finish { app: index });
            self.leave(id);
        } else if let Err(invalid) = self.ask(id) {
            self.fail(id, &format!("a task {invalid}"));
        }
    }

    pub(super) fn fail(&mut self, id: AppId, reason: &str) {
        self.world.emit(Event::Fail { app: self.world.apps[id.index()], reason });
        self.leave(id);
    }

    /// If one request is invalid, none is made.
    fn ask(&mut self, id: AppId) -> Result<(), InvalidRequest> {
        let (Some(job), now, scheduler) = (self.jobs[id.index()].as_mut(), self.world.now, &mut *self.world.scheduler)
        else {
            return Ok(());
        };
        let (tasks, began) = (&self.world.workload.apps[job.index].tasks, *job.began.get_or_insert(now));
        let due_at = |index: u32| began + tasks[index as usize].delay;
        let due: Vec<_> = job.to_ask.extract_if(.., |index| due_at(*index) <= now).collect();
        self.wake_ups.extend(job.to_ask.iter().map(|&index| (due_at(index).next_multiple_of(self.tick), id)).min());

        let due: Vec<_> = due.into_iter().map(|index| (index, &tasks[index as usize])).collect();
        for &(index, group) in &due {
            job.with_request(index, group, jobs::size(&group.resources, scheduler), |request| {
                scheduler.check_request(id, request)
            })?;
        }
        for &(index, group) in &due {
            job.with_request(index, group, jobs::size(&group.resources, scheduler), |request| {
                scheduler.ask(id, request)
            })?;
        }
        scheduler.heard_from(id);
        Ok(())
    }

    /// An app with a master container stays in the scheduler until its node reports the end of that, in this same tick.
    fn leave(&mut self, id: AppId) {
        let Some(job) = &mut self.jobs[id.index()] else { return };
        job.leaving = true;
        self.last_progress = self.world.now;
        match job.master {
            Some(master) => self.schedule_end(master, self.world.now),
            None => self.remove(id),
        }
    }

    pub(super) fn remove(&mut self, id: AppId) {
        self.world.scheduler.end_app(id);
        self.follow_decisions();
        self.live_jobs -= usize::from(self.jobs[id.index()].take().is_some());
    }

    /// The master hears of it in the next tick.
    #[inline]
    pub(super) fn wake(&mut self, id: AppId) {
        let tick = self.world.now + self.tick;
        if self.jobs[id.index()].as_mut().is_some_and(|job| job.woken_for.replace(tick) != Some(tick)) {
            self.wake_ups.insert((tick, id));
        }
    }
}
