//! The revisions, as the ledger holds them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use heddle_core::Role;
use heddle_sdk::Millis;
use serde::{Deserialize, Serialize};

use super::Author;
use super::promotions::Promotion;
use super::tally::{Faults, Tally};
use crate::access::Caller;
use crate::{Refusal, Settings};

/// Of the administrators' revisions that are not in use, the oldest beyond this many are removed.
const SPARE_REVISIONS: usize = 100;
/// For each tenant, and for the administrators together. One more ends the oldest.
const SHADOWS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Registry {
    pub(super) revisions: BTreeMap<u64, Revision>,
    /// No number is given twice.
    pub(super) pushed: u64,
    /// By queue, oldest first.
    pub(super) promotions: BTreeMap<String, Vec<Promotion>>,
    pub(super) promoted: u64,
    /// Oldest first.
    pub(super) shadows: Vec<u64>,
    /// The config's own policies that have ordered a grant, under this binary or an earlier one.
    pub(super) built_in: Vec<Author>,
    pub(super) built_in_faults: Faults,
}

/// A policy's code and settings, for one subtree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub author: Author,
    pub bytes: u64,
    pub queue: String,
    pub settings: Settings,
    /// By their names in the WIT.
    pub roles: Vec<String>,
    /// Of the past usage that it reads.
    pub half_life: Option<Millis>,
    /// The tenant to whose subtree and quota it is confined.
    pub owner: Option<String>,
    pub pushed: Millis,
    pub pushed_by: String,
    pub approved_by: Option<String>,
    pub faults: Faults,
    /// From when it was last a shadow.
    pub tally: Option<Tally>,
    /// Since it was last promoted.
    pub rollback: Option<Rollback>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rollback {
    pub time: Millis,
    /// `None` if the host did it by itself.
    pub by: Option<String>,
    pub reason: String,
}

/// `rev-12`.
#[derive(Clone, Copy, Debug)]
pub struct RevisionName(pub u64);

impl fmt::Display for RevisionName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "rev-{}", self.0)
    }
}

impl FromStr for RevisionName {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let malformed =
            |_| Refusal::Invalid(format!("{:?} is not a revision's id, such as rev-12", format!("{text:.80}")));
        text.trim().strip_prefix("rev-").unwrap_or(text.trim()).parse().map(Self).map_err(malformed)
    }
}

impl Revision {
    pub fn number(&self) -> u64 {
        self.author.revision.unwrap_or_default()
    }

    pub fn fills(&self, role: Role) -> bool {
        self.roles.iter().any(|name| name == role.name())
    }

    /// A tenant sees only its own: the cluster's may speak of other queues.
    pub fn is_seen_by(&self, caller: &Caller) -> bool {
        caller.subtree().is_none() || self.owner.as_ref() == Some(&caller.name)
    }

    pub(super) fn for_scheduler(&self) -> heddle_core::Revision {
        heddle_core::Revision { number: self.number(), queue: self.queue.clone(), confined: self.owner.is_some() }
    }
}

impl Registry {
    pub fn get(&self, number: u64) -> Option<&Revision> {
        self.revisions.get(&number)
    }

    pub fn find(&self, number: u64) -> Result<&Revision, Refusal> {
        self.get(number).ok_or_else(|| no_such_revision(number))
    }

    /// Another's is refused in the same words as one that does not exist.
    pub fn seen_by(&self, caller: &Caller, number: u64) -> Result<&Revision, Refusal> {
        self.get(number).filter(|revision| revision.is_seen_by(caller)).ok_or_else(|| no_such_revision(number))
    }

    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Revision> {
        self.revisions.values()
    }

    pub fn is_owned_by(&self, revision: Option<u64>, tenant: &str) -> bool {
        revision.and_then(|number| self.get(number)?.owner.as_deref()) == Some(tenant)
    }

    pub(super) fn owned_by(&self, tenant: &str) -> impl Iterator<Item = &Revision> {
        self.all().filter(move |revision| revision.owner.as_deref() == Some(tenant))
    }

    /// How many revisions, and their bytes.
    pub fn stored_by(&self, tenant: &str) -> (u64, u64) {
        self.owned_by(tenant).fold((0, 0), |(count, bytes), revision| (count + 1, bytes + revision.bytes))
    }

    /// Those that are in force, that a rollback could bring back, or that are shadows.
    pub(super) fn in_use(&self) -> impl Iterator<Item = u64> {
        self.promotions.values().flatten().map(|promotion| promotion.revision).chain(self.shadows.iter().copied())
    }

    pub(super) fn half_lives(&self) -> BTreeSet<Millis> {
        self.in_use().filter_map(|number| self.get(number)?.half_life).collect()
    }

    pub(super) fn add(&mut self, revision: Revision) {
        self.pushed = revision.number();
        self.revisions.insert(self.pushed, revision);
        let in_use: BTreeSet<_> = self.in_use().collect();
        let spare = self.all().rev().filter(|it| it.owner.is_none() && !in_use.contains(&it.number()));
        for number in spare.skip(SPARE_REVISIONS).map(Revision::number).collect::<Vec<_>>() {
            self.revisions.remove(&number);
        }
    }

    pub(super) fn remove(&mut self, number: u64) {
        self.forget_promotions(number);
        self.end_shadow(number);
        self.revisions.remove(&number);
    }

    pub(super) fn begin_shadow(&mut self, number: u64, now: Millis) -> Option<()> {
        self.revisions.get_mut(&number)?.tally = Some(Tally { since: now, ..Tally::default() });
        self.end_shadow(number);
        self.shadows.push(number);
        let owner = |number: &u64| self.get(*number).map(|revision| &revision.owner);
        if let Some(&oldest) = self.shadows.iter().rev().filter(|other| owner(other) == owner(&number)).nth(SHADOWS) {
            self.end_shadow(oldest);
        }
        Some(())
    }

    pub(super) fn end_shadow(&mut self, number: u64) {
        self.shadows.retain(|other| *other != number);
    }
}

fn no_such_revision(number: u64) -> Refusal {
    Refusal::no_such("revision", RevisionName(number))
}
