//! What happens in a simulation. An `app` here is an index into the workload's apps.

use heddle_core::{Cause, FaultRecord, Scheduler};
use heddle_sdk::{AppId, Millis, NodeId, QueueId, Resources};
use heddle_workload::Workload;

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Accept {
        app: usize,
        queue: QueueId,
    },
    Reject {
        app: usize,
        reason: &'a str,
    },
    Allocate(&'a Run),
    /// `run` has its new size.
    Resize {
        run: &'a Run,
        from: Resources,
    },
    Reserve {
        app: usize,
        node: NodeId,
    },
    /// Every task that the app could ask for at first has now started once.
    Started {
        app: usize,
        waited: Millis,
    },
    /// Only a container's first warning.
    Warn {
        run: &'a Run,
        cause: &'a Cause,
        wait: Millis,
    },
    /// Under `observe_only`, where the first warning would have been.
    Observe {
        run: &'a Run,
        cause: &'a Cause,
    },
    /// `lost` is the time since its start or its last checkpoint.
    Preempt {
        run: &'a Run,
        cause: &'a Cause,
        lost: Millis,
    },
    /// It ended with its app's attempt.
    Lose {
        run: &'a Run,
        lost: Millis,
    },
    Complete(&'a Run),
    Finish {
        app: usize,
    },
    Fail {
        app: usize,
        reason: &'a str,
    },
    Expire {
        app: usize,
    },
    Fault(&'a FaultRecord),
}

/// A container. Each `Allocate` is followed by one `Preempt`, `Lose` or `Complete`, unless the simulation ends first.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// From 1, in order of allocation.
    pub number: u64,
    pub app: usize,
    /// An index into the app's `tasks`; `None` for its master.
    pub group: Option<u32>,
    pub queue: QueueId,
    pub node: NodeId,
    pub size: Resources,
    pub started: Millis,
}

/// The simulation at the moment of an event.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub now: Millis,
    pub workload: &'a Workload,
    pub scheduler: &'a Scheduler,
    /// For each [`AppId`], the index into the workload's apps.
    pub apps: &'a [usize],
}

impl<'a> Scene<'a> {
    pub fn app_name(&self, app: usize) -> &'a str {
        &self.workload.apps[app].name
    }

    pub fn name_of(&self, id: AppId) -> &'a str {
        self.app_name(self.apps[id.index()])
    }

    pub fn queue_path(&self, queue: QueueId) -> &'a str {
        &self.scheduler.config().queues[queue.index()].path
    }
}

pub trait Observer {
    fn event(&mut self, event: &Event, scene: &Scene);

    /// At the end of every tick that is not skipped.
    fn tick(&mut self, _scene: &Scene) {}

    /// Ends the simulation after this tick.
    fn has_seen_enough(&self) -> bool {
        false
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    #[inline]
    fn event(&mut self, event: &Event, scene: &Scene) {
        self.0.event(event, scene);
        self.1.event(event, scene);
    }

    fn tick(&mut self, scene: &Scene) {
        self.0.tick(scene);
        self.1.tick(scene);
    }

    fn has_seen_enough(&self) -> bool {
        self.0.has_seen_enough() || self.1.has_seen_enough()
    }
}

impl<O: Observer> Observer for Option<O> {
    #[inline]
    fn event(&mut self, event: &Event, scene: &Scene) {
        self.iter_mut().for_each(|observer| observer.event(event, scene));
    }

    fn tick(&mut self, scene: &Scene) {
        self.iter_mut().for_each(|observer| observer.tick(scene));
    }

    fn has_seen_enough(&self) -> bool {
        self.as_ref().is_some_and(O::has_seen_enough)
    }
}
