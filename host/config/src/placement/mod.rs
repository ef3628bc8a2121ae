//! From a submission to a queue, in a ResourceManager's order: mapping rules, priority, access, creation, state.

mod access;
mod create;
mod mapping;
mod priority;
mod rules;
mod upkeep;

use heddle_resource::Resources;

pub(crate) use access::AccessList;
pub(crate) use priority::PriorityGrant;

use crate::queue::{Birth, Lifetimes};
use crate::reader::Keys;
use crate::{Config, SCHEDULER};

pub struct Submission<'a> {
    pub name: &'a str,
    pub queue: &'a str,
    pub user: &'a str,
    /// The first is the primary group.
    pub groups: &'a [String],
    pub priority: Option<i32>,
    pub tags: &'a [String],
    /// The lifetime that the app asks for.
    pub lifetime_ms: Option<u64>,
}

impl<'a> Submission<'a> {
    /// For the checks that ask only who submits.
    fn by(user: &'a str, groups: &'a [String]) -> Self {
        Self { name: "", queue: "", user, groups, priority: None, tags: &[], lifetime_ms: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// A running leaf to which the user may submit.
    pub queue: usize,
    pub priority: i32,
    pub lifetime_ms: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("there is no queue {0:?}")]
    UnknownQueue(String),
    #[error("several queues are named {0:?}: give the full path")]
    AmbiguousQueue(String),
    #[error("{0:?} is a parent queue: apps run only in leaves")]
    NotALeaf(String),
    #[error("the queue {0:?} is stopped")]
    Stopped(String),
    #[error("mapping rule {number} rejects it{}", cause.as_ref().map_or(String::new(), |cause| format!(": {cause}")))]
    ByRule { number: usize, cause: Option<Box<Rejection>> },
    #[error("{user:?} may not submit to {queue:?}")]
    NoAccess { user: String, queue: String },
    #[error("{user:?} may not use priority {priority} in {queue:?}")]
    PriorityDenied { user: String, queue: String, priority: i32 },
    #[error("acl_application_max_priority gives {user:?} no default priority in {queue:?}: ask for a priority")]
    NoDefaultPriority { user: String, queue: String },
    #[error("{0:?} comes from auto-create-child-queue, so only a mapping rule can put apps in it")]
    NeedsMapping(String),
    #[error("the queue {queue:?} cannot be created: {cause}")]
    CannotCreate { queue: String, cause: String },
}

/// The settings for placement that belong to no one queue.
#[derive(Clone, Debug, Default)]
pub(crate) struct Admission {
    checks_access: bool,
    rules: Vec<rules::Rule>,
    /// The rules also apply to apps that name a queue other than `default`.
    rules_override: bool,
    priorities: priority::Priorities,
}

impl Admission {
    pub fn read(config: &Config, all: &Keys, is_confined: bool) -> Self {
        Self {
            checks_access: all.is_on("yarn.acl.enable"),
            rules: rules::read(config, all, is_confined),
            rules_override: all.under(SCHEDULER).is_on("queue-mappings-override.enable"),
            priorities: priority::Priorities::read(all),
        }
    }
}

/// What is settled about a submission before any queue is created.
struct Route {
    mapped: Option<String>,
    existing: Option<usize>,
    priority: Option<i32>,
}

impl Config {
    /// Mapping rules, queue creation, access lists, state, priority and lifetime. Counting apps is the core's.
    /// Queues may have been appended even when it fails, where Hadoop would have created them.
    pub fn place(&mut self, submission: &Submission, partitions: &[(&str, Resources)]) -> Result<Placement, Rejection> {
        let route = self.route(submission)?;
        let queue = match route.existing {
            Some(queue) => self.check_access(submission, queue, &[]).map(|()| queue)?,
            None => self.create(route.mapped.as_deref().unwrap_or(submission.queue), Some(submission), partitions)?,
        };
        self.admit(submission, &route, queue)
    }

    /// As [`place`](Self::place), but `None` where that might create a queue.
    pub fn place_in_existing(&self, submission: &Submission) -> Result<Option<Placement>, Rejection> {
        let route = self.route(submission)?;
        let Some(queue) = route.existing else { return Ok(None) };
        self.check_access(submission, queue, &[])?;
        self.admit(submission, &route, queue).map(Some)
    }

    /// The leaf of an app that was admitted earlier. One that was auto-created is created again, past any limit.
    pub fn recreate_leaf(&mut self, path: &str, partitions: &[(&str, Resources)]) -> Result<usize, Rejection> {
        let queue = self.create(path, None, partitions)?;
        self.leaf_at(queue)
    }

    /// The running leaf named `name`, if `user` may move an app to it. A move creates no queue.
    pub fn move_target(&self, name: &str, user: &str, groups: &[String]) -> Result<usize, Rejection> {
        let queue = self.find_queue(name).ok_or_else(|| self.missing(name))?;
        self.check_access(&Submission::by(user, groups), queue, &[])?;
        self.running(self.leaf_at(queue)?)
    }

    /// The priority that `user` gets by asking for `priority` in `queue`.
    pub fn grant_priority(&self, queue: usize, priority: i32, user: &str, groups: &[String]) -> Result<i32, Rejection> {
        self.permitted_priority(&Submission::by(user, groups), Some(priority), Some(queue))
    }

    fn route(&self, submission: &Submission) -> Result<Route, Rejection> {
        let mapped = self.apply_rules(submission)?;
        let name = mapped.as_deref().unwrap_or(submission.queue);
        let existing = self.find_queue(name);

        // Hadoop settles the priority before it creates a queue, and by the submitted name if the rules kept that name.
        let kept_name =
            mapped.is_some() && name.rsplit('.').next().is_some_and(|leaf| leaf.eq_ignore_ascii_case(submission.queue));
        let settle = |queue| self.permitted_priority(submission, submission.priority, queue);
        let settled =
            self.emulate_hadoop.then(|| settle(if kept_name { self.find_queue(submission.queue) } else { existing }));
        Ok(Route { priority: settled.transpose()?, mapped, existing })
    }

    fn admit(&self, submission: &Submission, route: &Route, queue: usize) -> Result<Placement, Rejection> {
        let queue = self.leaf_at(queue)?;
        let found = &self.queues[queue];
        if found.birth == Birth::Managed && route.mapped.is_none() {
            return Err(Rejection::NeedsMapping(found.path.clone()));
        }
        self.running(queue)?;
        let permitted = |asked| self.permitted_priority(submission, asked, Some(queue));
        let priority = route.priority.map_or_else(|| permitted(submission.priority), Ok)?;
        let priority =
            self.workflow_priority(submission, queue).map_or(Ok(priority), |mapped| permitted(Some(mapped)))?;
        Ok(Placement { queue, priority, lifetime_ms: found.lifetimes.allow(submission.lifetime_ms) })
    }

    /// The queue itself, or the one leaf under a `reservable` queue.
    pub fn leaf_at(&self, queue: usize) -> Result<usize, Rejection> {
        let unreserved =
            self.queues[queue].children.first().filter(|&&child| self.queues[child].birth == Birth::Unreserved);
        let queue = unreserved.copied().unwrap_or(queue);
        if self.queues[queue].is_leaf { Ok(queue) } else { Err(Rejection::NotALeaf(self.queues[queue].path.clone())) }
    }

    fn running(&self, queue: usize) -> Result<usize, Rejection> {
        let found = &self.queues[queue];
        if found.is_stopped { Err(Rejection::Stopped(found.path.clone())) } else { Ok(queue) }
    }

    fn missing(&self, name: &str) -> Rejection {
        if self.names.is_ambiguous(name) {
            Rejection::AmbiguousQueue(name.into())
        } else {
            Rejection::UnknownQueue(name.into())
        }
    }
}

impl Lifetimes {
    fn allow(self, asked_ms: Option<u64>) -> Option<u64> {
        let limit = |seconds: i64| (seconds > 0).then(|| seconds.unsigned_abs().saturating_mul(1000));
        match asked_ms.filter(|&asked| asked > 0) {
            Some(asked) => Some(limit(self.maximum).map_or(asked, |most| asked.min(most))),
            None => limit(self.default),
        }
    }
}
