//! The nodes' side: containers start, run for their time, and are reported to have ended.

use heddle_core::{Cause, Decision, Grant, container_slot};
use heddle_sdk::{AppId, ContainerId, Millis, NodeId};

use super::Simulation;
use super::jobs::{Group, Job};
use crate::{Event, Observer, Run};

const READ_AHEAD: usize = 64;

/// A container on a node. It is small, since there may be millions; the rest is in its job.
#[derive(Clone, Copy, Default)]
pub(super) struct Started {
    /// Zero once its end has been told.
    pub id: ContainerId,
    /// Zero for one that was granted to a leaving app, and so never launched.
    number: u64,
    started: Millis,
    /// The work that earlier runs of its task had saved.
    pub saved: Millis,
    pub app: AppId,
    node: NodeId,
    pub group: Option<u32>,
    /// Its size's place among its job's resized ones, from 1. Zero for the size that it was granted.
    pub resized: u32,
}

/// A node reports its containers in order of allocation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Due {
    node: NodeId,
    number: u64,
    id: ContainerId,
}

impl Started {
    #[inline]
    pub fn run(&self, job: &Job) -> Run {
        let size = match self.resized {
            0 => self.group.map_or(job.master_size, |group| job.groups[group as usize].size),
            place => job.resized[place as usize - 1],
        };
        Run {
            number: self.number,
            app: job.index,
            group: self.group,
            queue: job.queue,
            node: self.node,
            size,
            started: self.started,
        }
    }
}

impl<O: Observer> Simulation<'_, O> {
    pub(super) fn hear_nodes(&mut self) {
        let mut due = self.calendar.remove(&self.world.now).unwrap_or_default();
        due.sort();
        let (mut done, nodes) = (0, self.world.scheduler.node_count() as u32);
        let mut gone = Vec::new();
        self.world.scheduler.begin_heartbeats();
        while self.next_node.0 < nodes {
            let node = match due.get(done) {
                _ if self.world.scheduler.wants_offers() || self.pace == super::Pace::EveryTick => self.next_node,
                Some(next) => next.node,
                None => break,
            };
            self.next_node = NodeId(node.0 + 1);
            while let Some(ended) = due.get(done).filter(|next| next.node == node) {
                if done % READ_AHEAD == 0 {
                    self.read_ahead(&due[done..due.len().min(done + READ_AHEAD)]);
                }
                done += 1;
                gone.extend(self.end(ended.id));
            }
            self.world.scheduler.offer(node);
            self.follow_decisions();
            gone.drain(..).for_each(|app| self.remove(app));
        }
        self.next_node = NodeId(nodes);
    }

    /// Containers end in another order than they lie in memory. Reading many at once lets their cache misses overlap.
    fn read_ahead(&self, due: &[Due]) {
        self.world.scheduler.expect_ends(due.iter().map(|due| due.id));
        std::hint::black_box(due.iter().filter(|due| self.runs[container_slot(due.id)].id == due.id).count());
    }

    /// Returns the container's app if it was the master.
    #[inline]
    fn end(&mut self, id: ContainerId) -> Option<AppId> {
        self.world.scheduler.container_ended(id);
        let started = self.take(id)?;
        let job = self.jobs[started.app.index()].as_mut()?;
        self.world.emit(Event::Complete(&started.run(job)));
        self.last_progress = self.world.now;
        let Some(group) = started.group else { return Some(started.app) };
        job.task_finished(group);
        self.wake(started.app);
        None
    }

    #[inline]
    fn take(&mut self, id: ContainerId) -> Option<Started> {
        let started = self.runs.get_mut(container_slot(id)).filter(|started| started.id == id)?;
        started.id = ContainerId::default();
        Some(*started)
    }

    #[inline]
    pub(super) fn schedule_end(&mut self, id: ContainerId, tick: Millis) {
        if self.world.workload.until.is_some_and(|until| tick > until) {
            return;
        }
        let Started { node, number, .. } = self.runs[container_slot(id)];
        self.calendar.entry(tick).or_default().push(Due { node, number, id });
    }

    #[inline]
    pub(super) fn follow_decisions(&mut self) {
        if self.world.scheduler.has_decisions() {
            self.follow_each();
        }
    }

    fn follow_each(&mut self) {
        let (mut decisions, mut ended) = (std::mem::take(&mut self.decisions), Vec::new());
        self.world.scheduler.take_decisions(&mut decisions);
        for decision in &decisions {
            match decision {
                Decision::Allocate(grant) => self.start(grant),
                Decision::Grow { container, size } => self.note_size(*container, *size),
                Decision::Reserve(grant) => {
                    let job = self.jobs[grant.app.index()].as_ref().filter(|job| !job.leaving);
                    job.into_iter()
                        .for_each(|job| self.world.emit(Event::Reserve { app: job.index, node: grant.node }));
                }
                Decision::Warn { container, cause, wait, first: true, .. } => {
                    self.tell_of(*container, |run, world| world.emit(Event::Warn { run, cause, wait: *wait }))
                }
                Decision::Observe { container, cause, .. } => {
                    self.tell_of(*container, |run, world| world.emit(Event::Observe { run, cause }))
                }
                Decision::Kill { container, cause, .. } => self.interrupt(*container, Some(cause)),
                Decision::Stop(container) => self.interrupt(*container, None),
                Decision::Restart(app) => match &mut self.jobs[app.index()] {
                    Some(job) if !job.leaving => job.begin_attempt(&self.world.workload.apps[job.index]),
                    _ => ended.push(*app),
                },
                Decision::Expire(app) => {
                    self.world.emit(Event::Expire { app: self.world.apps[app.index()] });
                    self.last_progress = self.world.now;
                    ended.push(*app);
                }
                _ => {}
            }
        }
        self.decisions = decisions;
        ended.into_iter().for_each(|app| self.remove(app));
    }

    fn tell_of(&mut self, id: ContainerId, tell: impl FnOnce(&Run, &mut super::World<O>)) {
        let started = &self.runs[container_slot(id)];
        if let Some(job) = &self.jobs[started.app.index()] {
            tell(&started.run(job), &mut self.world);
        }
    }

    #[inline]
    fn start(&mut self, grant: &Grant) {
        let (Some(job), now) = (self.jobs[grant.app.index()].as_mut(), self.world.now) else { return };
        let (slot, app) = (container_slot(grant.container), &self.world.workload.apps[job.index]);
        let mut started = Started {
            id: grant.container,
            number: 0,
            started: now,
            saved: 0,
            app: grant.app,
            node: grant.node,
            group: grant.request,
            resized: 0,
        };
        if self.runs.len() <= slot {
            self.runs.resize(slot + 1, Started::default());
        }
        if job.leaving {
            return self.runs[slot] = started;
        }
        self.allocations += 1;
        started.number = self.allocations;
        let Some(index) = grant.request else {
            (job.master, job.master_size, self.runs[slot]) = (Some(grant.container), grant.size, started);
            self.world.emit(Event::Allocate(&started.run(job)));
            return self.wake(grant.app);
        };

        let group = &mut job.groups[index as usize];
        let retry = group.saved.pop();
        let is_new = retry.is_none() && group.fresh > 0;
        (group.size, group.running, group.fresh) = (grant.size, group.running + 1, group.fresh - u32::from(is_new));
        let Group { duration, has_resizes, is_first, .. } = *group;
        started.saved = retry.unwrap_or(0);
        self.runs[slot] = started;
        self.world.emit(Event::Allocate(&started.run(job)));
        if is_new {
            self.last_progress = now;
            if is_first {
                job.unstarted -= 1;
                if job.unstarted == 0 {
                    self.world.emit(Event::Started {
                        app: job.index,
                        waited: (now - app.submit).saturating_sub(app.tasks[index as usize].delay),
                    });
                }
            }
        }
        self.schedule_end(grant.container, now + (duration - started.saved).max(1).next_multiple_of(self.tick));
        if has_resizes {
            self.plan_resizes(grant.container, &app.tasks[index as usize].resizes);
        }
        self.wake(grant.app);
    }

    /// A container is killed for `cause`, or else stopped with its app's attempt.
    fn interrupt(&mut self, id: ContainerId, cause: Option<&Cause>) {
        let (Some(started), now) = (self.take(id), self.world.now) else { return };
        // A node learns of the kill at its next heartbeat, and has stopped the container by the one after. The room of
        // one that it has not yet reported as launched is free at once.
        let next_heartbeat = if started.node >= self.next_node { now } else { now + self.tick };
        if started.number != 0 && started.started + self.tick < next_heartbeat {
            self.schedule_end(id, next_heartbeat + self.tick);
        } else {
            self.world.scheduler.container_ended(id);
        }
        let Some(job) = self.jobs[started.app.index()].as_mut().filter(|_| started.number != 0) else { return };
        let mut lost = now - started.started;
        if let Some(index) = started.group {
            let (tasks, group) =
                (&self.world.workload.apps[job.index].tasks[index as usize], &mut job.groups[index as usize]);
            let kept = tasks
                .checkpoint_interval
                .filter(|&interval| interval > 0)
                .map_or(0, |interval| lost / interval * interval);
            lost -= kept;
            group.running -= 1;
            group.saved.push((started.saved + kept).min(tasks.duration));
            job.ask_again(index);
            self.last_progress = if kept > 0 { now } else { self.last_progress };
        }
        let run = &started.run(job);
        self.world.emit(cause.map_or(Event::Lose { run, lost }, |cause| Event::Preempt { run, cause, lost }));
        self.last_kill = cause.map(|_| now).or(self.last_kill);
        self.wake(started.app);
    }
}
