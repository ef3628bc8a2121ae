//! How a container or an app came to its end, in words.

use heddle_api::v1;
use heddle_core::Fate;

use super::sight::{Grounds, Sight, preemption};
use crate::engine::Engine;
use crate::ledger::{Container, ContainerKey, Ending, Exit, Ledger, Outcome, Stop};

/// What has befallen a container.
#[derive(Clone, Debug, PartialEq)]
pub enum Lot {
    Evicted(Fate, Grounds),
    Other(String),
}

impl Lot {
    /// With its time on the clock. `None` while it runs undisturbed.
    pub fn of(engine: &Engine, key: ContainerKey, container: &Container) -> Option<(u64, Self)> {
        let ledger = &engine.ledger;
        let evicted = |fate, cause| Self::Evicted(fate, Grounds::of(ledger, cause));
        let (time, lot) = match (&container.end, container.stop.as_deref(), &container.warning) {
            (Some((time, exit)), ..) => (*time, Self::of_ended(ledger, container, exit)),
            (None, Some(Stop::Preempted(cause)), _) => (ledger.now, evicted(Fate::Killed, cause)),
            (None, Some(Stop::Killed(reason)), _) => (ledger.now, Self::Other(sentence("It is being stopped", reason))),
            (None, None, warning) => {
                let (warning, id) = (warning.as_ref()?, engine.ids.container(key)?);
                let fate = engine.scheduler.explain_container(id, &Default::default())?.fate;
                (ledger.now, evicted(fate, &warning.cause))
            }
        };
        Some((ledger.on_the_clock(time), lot))
    }

    pub fn of_ended(ledger: &Ledger, container: &Container, exit: &Exit) -> Self {
        let reason = match (exit.ending, container.stop.as_deref(), container.cause()) {
            (Ending::Preempted, _, Some(cause)) => return Self::Evicted(Fate::Killed, Grounds::of(ledger, cause)),
            (Ending::Killed, Some(Stop::Killed(reason)), _) => reason,
            _ => &exit.reason,
        };
        let exited = format!("It exited with code {}", exit.code.unwrap_or_default());
        let fact = match exit.ending {
            Ending::Exited => &exited,
            Ending::OutOfMemory => "It was killed for passing its memory limit",
            Ending::Preempted => "It was preempted by the ResourceManager itself",
            Ending::Killed => "It was stopped",
            Ending::TimeLimit => "It was killed at its time limit",
            Ending::Lost => "It was lost with its node",
            Ending::NotStarted => "It could not be started",
        };
        Self::Other(sentence(fact, reason))
    }

    pub fn tell(&self, sight: &Sight) -> (String, Option<v1::Preemption>) {
        match self {
            Self::Evicted(fate, grounds) => {
                let eviction = sight.eviction(grounds, *fate);
                (eviction.to_string(), Some(preemption(eviction)))
            }
            Self::Other(text) => (text.clone(), None),
        }
    }
}

fn sentence(fact: &str, reason: &str) -> String {
    if reason.is_empty() { format!("{fact}.") } else { format!("{fact}: {}.", reason.trim_end_matches('.')) }
}

pub fn end_of_app(outcome: &Outcome) -> String {
    match outcome {
        Outcome { killed: true, reason, .. } => sentence("It was killed", reason),
        Outcome { exit_code: 0, reason, .. } => sentence("It finished", reason),
        Outcome { exit_code, reason, .. } => sentence(&format!("It failed with exit code {exit_code}"), reason),
    }
}
