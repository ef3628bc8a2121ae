//! Why a container was warned or killed.

use std::fmt;
use std::sync::Arc;

use heddle_sdk::{ContainerId, Millis};

use super::{Explainer, Viewer, when};
use crate::{Cause, Identity, Scheduler};

/// The scheduler knows of those that still run. For one that has gone, a driver fills this in from its own records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvictionExplanation {
    pub fate: Fate,
    pub policy: Arc<Identity>,
    pub beneficiary: Beneficiary,
    /// The policy's own words, unless the viewer may not read them.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is killed if it is chosen again after this much longer.
    Warned {
        wait: Millis,
    },
    /// Under lazy preemption: it is killed when its room is wanted.
    Condemned,
    Killed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Beneficiary {
    /// The policy named no app.
    Unnamed,
    App {
        name: String,
        queue: String,
    },
    /// An app that the viewer may not see.
    Outside,
}

impl EvictionExplanation {
    /// For a viewer who is confined to the subtree at `path`, and who perhaps may not read this policy's reasons.
    pub fn seen_from(mut self, path: &str, may_read: bool) -> Self {
        let is_within =
            |queue: &str| queue.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        if matches!(&self.beneficiary, Beneficiary::App { queue, .. } if !is_within(queue)) {
            self.beneficiary = Beneficiary::Outside;
        }
        Self { reason: self.reason.filter(|_| may_read), ..self }
    }

    /// By which policy, for whom and why.
    pub fn grounds(&self) -> String {
        let Identity { name, version, digest, revision } = &*self.policy;
        let revision = revision.map_or(String::new(), |revision| format!("revision rev-{revision}, "));
        let whom = match &self.beneficiary {
            Beneficiary::Unnamed => String::new(),
            Beneficiary::App { name, queue } => format!(" for {name} in {queue}"),
            Beneficiary::Outside => " for an app outside your queues".into(),
        };
        let reason = self.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
        format!("by the policy {name} {version} ({revision}digest {digest}){whom}{reason}")
    }
}

impl fmt::Display for EvictionExplanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grounds = self.grounds();
        match self.fate {
            Fate::Warned { wait } => {
                write!(out, "It was warned {grounds}.\nIf chosen again, it is killed {}.", when(wait))
            }
            Fate::Condemned => write!(out, "It was condemned {grounds}.\nIt is killed when its room is wanted."),
            Fate::Killed => write!(out, "It was killed {grounds}."),
        }
    }
}

impl Scheduler {
    /// `None` unless the container is warned or condemned, and in the viewer's subtree.
    pub fn explain_container(&self, id: ContainerId, viewer: &Viewer) -> Option<EvictionExplanation> {
        let (state, explainer) = (&self.state, self.explainer(viewer));
        let container = state.running(id).filter(|container| explainer.sees(container.queue))?;
        match state.condemned.get(&(container.app, id)) {
            Some(cause) => Some(explainer.eviction(Fate::Condemned, cause)),
            None => state
                .marks
                .get(&id)
                .map(|mark| explainer.eviction(Fate::Warned { wait: mark.left(state.now) }, &mark.cause)),
        }
    }

    /// For the cause of a decision that has just been made, while its beneficiary is still known.
    pub fn explain_cause(&self, fate: Fate, cause: &Cause, viewer: &Viewer) -> EvictionExplanation {
        self.explainer(viewer).eviction(fate, cause)
    }
}

impl Explainer<'_> {
    /// The running containers that are warned, with what is left of their wait, and those that are condemned.
    pub(super) fn doomed(&self) -> impl Iterator<Item = (ContainerId, &Cause, Option<Millis>)> {
        let state = self.state;
        let ids = state.marked(|_| true).into_iter().filter(|id| state.running(*id).is_some_and(|it| !it.condemned));
        let warned = ids.map(|id| (id, &*state.marks[&id].cause, Some(state.marks[&id].left(state.now))));
        warned.chain(state.condemned.iter().map(|((_, id), cause)| (*id, &**cause, None)))
    }

    pub(super) fn eviction(&self, fate: Fate, cause: &Cause) -> EvictionExplanation {
        let named = cause.beneficiary.and_then(|id| Some((id, self.state.apps.get(id)?.queue)));
        let beneficiary = named.map_or(Beneficiary::Unnamed, |(id, queue)| Beneficiary::App {
            name: (self.viewer.app_name)(id),
            queue: self.path(queue),
        });
        let whole =
            EvictionExplanation { fate, policy: cause.policy.clone(), beneficiary, reason: Some(cause.reason.clone()) };
        match self.viewer.within {
            Some(top) => whole.seen_from(&self.path(top), (self.viewer.may_read)(&cause.policy)),
            None => whole,
        }
    }
}
