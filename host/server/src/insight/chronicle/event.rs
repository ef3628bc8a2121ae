//! One thing that happened. It holds facts, and is put into words only for a reader.

use heddle_api::v1;
use heddle_core::Fate;
use heddle_resource::ResourceTypes;
use heddle_sdk::{AppId, Millis, Resources};
use tracing::Level;

use crate::insight::lot::{Lot, end_of_app};
use crate::insight::seconds;
use crate::insight::sight::{Grounds, Owner, Sight, preemption};
use crate::ledger::{AppName, ContainerKey, Ending, NodeName, Outcome};
use crate::policies::FaultNote;

pub struct Event {
    /// On the clock.
    pub time: u64,
    /// Empty for what concerns the whole cluster.
    pub queue: String,
    pub what: What,
}

pub enum What {
    App(AppId, OfApp),
    Container(ContainerKey, NodeName, OfContainer),
    Cluster { kind: &'static str, node: NodeName, text: String },
    Policy { owner: Option<Owner>, text: String, by_the_host: bool },
    Fault { owner: Option<Owner>, fault: Box<FaultNote>, in_a_shadow: bool },
}

pub enum OfApp {
    Submitted { name: String, user: String },
    Changed { priority: i32 },
    Ended(Outcome),
}

pub enum OfContainer {
    Started {
        size: Resources,
        waited: Millis,
    },
    Warned(Millis, Box<Grounds>),
    Observed(Box<Grounds>),
    Reprieved,
    Resized {
        size: Resources,
        error: String,
    },
    /// Its last `unsaved` milliseconds came after any checkpoint.
    Ended {
        ending: Ending,
        size: Resources,
        unsaved: Millis,
        lot: Box<Lot>,
    },
}

impl Event {
    pub fn app(&self) -> Option<AppId> {
        match self.what {
            What::App(app, _) | What::Container(ContainerKey { app, .. }, ..) => Some(app),
            _ => None,
        }
    }

    pub fn is_seen(&self, sight: &Sight) -> bool {
        let is_in_view = if self.queue.is_empty() { sight.top == "root" } else { sight.covers(&self.queue) };
        match &self.what {
            What::Policy { owner, .. } | What::Fault { owner, .. } => is_in_view && sight.reads(owner.as_ref()),
            _ => is_in_view,
        }
    }

    /// In the log. What can recur in every round, and harms nobody, stays below the default.
    pub fn level(&self) -> Level {
        match &self.what {
            What::Policy { by_the_host: true, .. } | What::Cluster { kind: "node-silent" | "node-lost", .. } => {
                Level::WARN
            }
            What::Fault { fault, in_a_shadow: false, .. } if fault.is_defect() => Level::WARN,
            What::Policy { .. } | What::Cluster { .. } => Level::INFO,
            What::Container(.., OfContainer::Started { .. } | OfContainer::Ended { ending: Ending::Exited, .. }) => {
                Level::TRACE
            }
            What::App(..) | What::Container(..) | What::Fault { .. } => Level::DEBUG,
        }
    }

    pub fn show(&self, sight: &Sight, types: &ResourceTypes) -> v1::Event {
        let mut event = v1::Event { time: self.time, queue: self.queue.clone(), ..v1::Event::default() };
        event.app = self.app().map_or(String::new(), |app| AppName(app).to_string());
        let (kind, text) = match &self.what {
            What::App(_, OfApp::Submitted { name, user }) => ("app-submitted", format!("{user} submitted {name}.")),
            What::App(_, OfApp::Changed { priority }) => {
                ("app-changed", format!("It is now in {}, with priority {priority}.", self.queue))
            }
            What::App(_, OfApp::Ended(outcome)) => ("app-ended", end_of_app(outcome)),
            What::Container(key, node, what) => {
                (event.container, event.node) = (key.to_string(), node.to_string());
                let (kind, (text, preemption)) = what.show(node, sight, types);
                event.preemption = preemption;
                (kind, text)
            }
            What::Cluster { kind, node, text } => {
                event.node = node.to_string();
                (*kind, text.clone())
            }
            What::Policy { text, .. } => ("policy-changed", text.clone()),
            What::Fault { fault, in_a_shadow, .. } => {
                let (FaultNote { policy, role, message, .. }, how) =
                    (&**fault, if *in_a_shadow { " as a shadow" } else { "" });
                ("policy-faulted", format!("{policy} faulted{how}: its {role} {message}"))
            }
        };
        v1::Event { kind: kind.into(), text, ..event }
    }
}

impl OfContainer {
    fn show(
        &self,
        node: &str,
        sight: &Sight,
        types: &ResourceTypes,
    ) -> (&'static str, (String, Option<v1::Preemption>)) {
        let plain = |kind, text| (kind, (text, None));
        match self {
            Self::Started { size, waited } => {
                let (size, waited) = (types.show(*size), seconds(*waited));
                plain("container-started", format!("It started on {node} with {size}, having waited {waited} s."))
            }
            Self::Warned(wait, grounds) => {
                ("container-warned", Lot::Evicted(Fate::Warned { wait: *wait }, Grounds::clone(grounds)).tell(sight))
            }
            Self::Observed(grounds) => {
                let eviction = sight.eviction(grounds, Fate::Killed);
                let text = format!("Under observe_only, it was chosen {}.", eviction.grounds());
                ("container-observed", (text, Some(preemption(eviction))))
            }
            Self::Reprieved => plain("container-reprieved", "Its warning is withdrawn.".into()),
            Self::Resized { size, error } => match error.as_str() {
                "" => plain("container-resized", format!("It now has {}.", types.show(*size))),
                error => plain("container-resized", format!("It keeps {}: {error}.", types.show(*size))),
            },
            Self::Ended { ending: Ending::Preempted, lot, .. } => ("container-preempted", lot.tell(sight)),
            Self::Ended { lot, .. } => ("container-ended", lot.tell(sight)),
        }
    }
}
