//! The events that are choices of the scheduler, in a form that can be compared between runs.

use std::hash::BuildHasher;

use heddle_core::Cause;
use heddle_lab::{Event, Run, Scene};
use heddle_sdk::{Millis, NodeId, Resources};
use rustc_hash::FxBuildHasher;

/// Without its reason, since two policies may word the same decision differently.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Decision {
    pub at: Millis,
    pub app: usize,
    act: Act,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Act {
    /// With a hash of the queue's path, since ids differ between configs.
    Accept(u64),
    Reject,
    Allocate {
        group: Option<u32>,
        node: NodeId,
        size: Resources,
    },
    Reserve(NodeId),
    Warn(u64),
    Observe(u64),
    Kill(u64),
    Fail,
    Expire,
}

impl Decision {
    #[inline]
    pub fn of(event: &Event, scene: &Scene) -> Option<Self> {
        let (app, act) = match *event {
            Event::Accept { app, queue } => (app, Act::Accept(FxBuildHasher.hash_one(scene.queue_path(queue)))),
            Event::Reject { app, .. } => (app, Act::Reject),
            Event::Allocate(&Run { app, group, node, size, .. }) => (app, Act::Allocate { group, node, size }),
            Event::Reserve { app, node } => (app, Act::Reserve(node)),
            Event::Warn { run, .. } => (run.app, Act::Warn(run.number)),
            Event::Observe { run, .. } => (run.app, Act::Observe(run.number)),
            Event::Preempt { run, .. } => (run.app, Act::Kill(run.number)),
            Event::Fail { app, .. } => (app, Act::Fail),
            Event::Expire { app } => (app, Act::Expire),
            _ => return None,
        };
        Some(Self { at: scene.now, app, act })
    }

    pub fn victim(&self) -> Option<u64> {
        match self.act {
            Act::Warn(container) | Act::Observe(container) | Act::Kill(container) => Some(container),
            _ => None,
        }
    }
}

/// Puts each round's victims in order of age, so that the same victims in another order are the same decisions.
#[derive(Default)]
pub struct InOrder<T> {
    pub victims: Vec<(Decision, T)>,
}

impl<T> InOrder<T> {
    #[inline]
    pub fn push(&mut self, decision: Decision, extra: T, mut take: impl FnMut(Decision, T)) {
        if decision.victim().is_some() {
            return self.victims.push((decision, extra));
        }
        self.flush(&mut take);
        take(decision, extra);
    }

    #[inline]
    pub fn flush(&mut self, mut take: impl FnMut(Decision, T)) {
        if !self.victims.is_empty() {
            self.victims.sort_by_key(|(decision, _)| decision.victim());
            self.victims.drain(..).for_each(|(decision, extra)| take(decision, extra));
        }
    }
}

pub fn describe(event: &Event, app: &str, scene: &Scene) -> String {
    let name = |node: NodeId| format!("n{}", node.0 + 1);
    let victim = |verb: &str, run: &Run, cause: &Cause| {
        let (queue, node) = (scene.queue_path(run.queue), name(run.node));
        format!("{verb} container {} of {app} ({queue}) on {node}: {}", run.number, cause.reason)
    };
    match *event {
        Event::Accept { queue, .. } => format!("put {app} in {}", scene.queue_path(queue)),
        Event::Reject { reason, .. } => format!("rejected {app}: {reason}"),
        Event::Allocate(run) => {
            let what = run.group.map_or("the master".into(), |group| format!("a task of group {group}"));
            let size = scene.scheduler.config().resource_types.show(run.size);
            format!("started {what} of {app} ({}) on {} with {size}", scene.queue_path(run.queue), name(run.node))
        }
        Event::Reserve { node, .. } => format!("reserved {} for {app}", name(node)),
        Event::Warn { run, cause, .. } => victim("warned", run, cause),
        Event::Observe { run, cause } => victim("would have warned", run, cause),
        Event::Preempt { run, cause, .. } => victim("killed", run, cause),
        Event::Fail { reason, .. } => format!("failed {app}: {reason}"),
        _ => format!("ended {app}, whose lifetime was over"),
    }
}
