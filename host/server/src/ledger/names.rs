//! How apps, containers and nodes are named.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use heddle_sdk::AppId;
use serde::{Deserialize, Serialize};

use crate::Refusal;

pub type NodeName = Arc<str>;

/// `app-12`. Policies see the same number.
#[derive(Clone, Copy, Debug)]
pub struct AppName(pub AppId);

/// `app-12.3`: an app's containers are numbered from 1, in the order in which they are granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "(u32, u32)", into = "(u32, u32)")]
pub struct ContainerKey {
    pub app: AppId,
    pub number: u32,
}

impl fmt::Display for AppName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "app-{}", self.0.0)
    }
}

impl fmt::Display for ContainerKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", AppName(self.app), self.number)
    }
}

impl FromStr for AppName {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let number = text.trim().strip_prefix("app-").and_then(|number| number.parse().ok());
        let malformed = || Refusal::Invalid(format!("{text:.80?} is not an app's id, such as app-12"));
        number.map(|number| Self(AppId(number))).ok_or_else(malformed)
    }
}

impl FromStr for ContainerKey {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let parse = |(app, number): (&str, &str)| {
            Some(Self { app: app.parse::<AppName>().ok()?.0, number: number.parse().ok()? })
        };
        let malformed = || Refusal::Invalid(format!("{text:.80?} is not a container's id, such as app-12.3"));
        text.trim().split_once('.').and_then(parse).ok_or_else(malformed)
    }
}

impl From<(u32, u32)> for ContainerKey {
    fn from((app, number): (u32, u32)) -> Self {
        Self { app: AppId(app), number }
    }
}

impl From<ContainerKey> for (u32, u32) {
    fn from(key: ContainerKey) -> Self {
        (key.app.0, key.number)
    }
}

/// Stores an [`AppId`] as its number. The SDK, which policies compile in, does without serde.
pub mod app_id {
    use serde::{Deserializer, Serializer};

    use super::*;

    pub fn serialize<S: Serializer>(id: &AppId, out: S) -> Result<S::Ok, S::Error> {
        id.0.serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<AppId, D::Error> {
        u32::deserialize(input).map(AppId)
    }
}

/// Whether the queue at `path` is `top` or lies under it.
pub fn is_within(path: &str, top: &str) -> bool {
    path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A queue's path, its parent's, and so on up to root.
pub fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('.')?.0))
}
