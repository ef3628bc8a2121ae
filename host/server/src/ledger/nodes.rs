use std::collections::BTreeSet;

use heddle_sdk::{Millis, Resources};
use serde::{Deserialize, Serialize};

use super::{ContainerKey, Size};

/// What an agent says of its node when it joins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeFacts {
    pub identity: String,
    pub size: Size,
    pub rack: String,
    pub label: String,
    /// Only requests with its label may use it.
    pub exclusive: bool,
    pub enforcement: String,
    pub only_account: Option<String>,
    /// The longest lease that any of its containers may be running under.
    pub lease: Millis,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub facts: NodeFacts,
    pub presence: Presence,
    pub draining: bool,
    /// Those that have not ended, and the room that they hold.
    #[serde(skip)]
    pub containers: BTreeSet<ContainerKey>,
    #[serde(skip)]
    pub used: Resources,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    #[default]
    Connected,
    /// Its containers are presumed to run.
    Silent,
    /// Its lease has run out, so they do not.
    Lost,
}

impl Node {
    pub fn takes_work(&self) -> bool {
        self.presence == Presence::Connected && !self.draining
    }

    /// What it adds to the cluster, of which queues have their shares.
    pub fn capacity(&self) -> Resources {
        if self.draining || self.presence == Presence::Lost { self.used } else { self.facts.size.0 }
    }
}
