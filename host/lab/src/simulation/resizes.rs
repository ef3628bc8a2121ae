//! Tasks that change their size as they run. A node confirms a shrink at once; a growth waits for room.

use heddle_core::{InvalidRequest, container_slot};
use heddle_sdk::{ContainerId, Resources};

use super::{Simulation, jobs};
use crate::{Event, Observer};

impl<O: Observer> Simulation<'_, O> {
    /// For a task that has just started. One that resumes from a checkpoint past a step takes that step in the next tick.
    pub(super) fn plan_resizes(&mut self, id: ContainerId, steps: &[heddle_workload::Resize]) {
        let saved = self.runs[container_slot(id)].saved;
        let tick = |after: u64| self.world.now + after.saturating_sub(saved).max(1).next_multiple_of(self.tick);
        self.resizes.extend(steps.iter().enumerate().map(|(step, resize)| (tick(resize.after), id, step)));
    }

    pub(super) fn hear_resizes(&mut self) {
        while let Some(&(_, id, step)) = self.resizes.first().filter(|(time, ..)| *time <= self.world.now) {
            self.resizes.pop_first();
            if let Err(invalid) = self.resize(id, step) {
                self.fail(self.runs[container_slot(id)].app, &format!("a resize {invalid}"));
            }
            self.follow_decisions();
        }
    }

    fn resize(&mut self, id: ContainerId, step: usize) -> Result<(), InvalidRequest> {
        let started = self.runs[container_slot(id)];
        let job = self.jobs[started.app.index()].as_ref().filter(|job| started.id == id && !job.leaving);
        let (Some(job), Some(group), scheduler) = (job, started.group, &mut *self.world.scheduler) else {
            return Ok(());
        };
        let held = started.run(job).size;
        let wish =
            jobs::size(&self.world.workload.apps[job.index].tasks[group as usize].resizes[step].resources, scheduler);
        let target =
            scheduler.check_resize(id, wish.zip_with(held, |wish, held| if wish == 0 { held } else { wish }))?;
        scheduler.cancel_growth(id);
        scheduler.set_container_size(id, target);
        self.note_size(id, target.each_min(held));
        if target.is_within(held) { Ok(()) } else { self.world.scheduler.grow(id, target) }
    }

    pub(super) fn note_size(&mut self, id: ContainerId, size: Resources) {
        let started = &mut self.runs[container_slot(id)];
        let Some(job) = self.jobs[started.app.index()].as_mut().filter(|_| started.id == id) else { return };
        let from = started.run(job).size;
        if size != from {
            started.resized = job.resized.insert_full(size).0 as u32 + 1;
            self.world.emit(Event::Resize { run: &started.run(job), from });
        }
    }
}
