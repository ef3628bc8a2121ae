//! Which policy fills which role where. This is plain data, so another thread can take a copy.

use heddle_config::Config;
use heddle_sdk::QueueId;
use rustc_hash::FxHashMap;

use super::{Policy, Role};

/// A policy for a subtree, in every role that it fills. Protections add up; in the other roles the nearest wins.
pub struct Assignment {
    /// A queue's path or short name.
    pub queue: String,
    pub policy: Box<dyn Policy>,
}

/// An assignment that is made, and may be unmade, while the scheduler runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// Never used twice for different policies, settings or subtrees.
    pub number: u64,
    pub queue: String,
    /// It is a tenant's: it sees only its subtree, and cannot change what that subtree gets or gives back.
    pub confined: bool,
}

/// Enough to load another instance of a policy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// One that a Hadoop config can name, or `capacity`.
    BuiltIn {
        name: &'static str,
        settings: Vec<(String, String)>,
    },
    /// By its place among those that the scheduler was made with.
    Assigned(usize),
    Revision(u64),
}

impl Source {
    pub(crate) const CAPACITY: Self = Self::BuiltIn { name: "capacity", settings: Vec::new() };

    pub(crate) fn ordering_of(config: &Config, queue: QueueId) -> Self {
        let ordering = &config.queues[queue.index()].ordering;
        Self::BuiltIn { name: ordering.policy, settings: ordering.settings.clone() }
    }

    pub fn revision(&self) -> Option<u64> {
        if let Self::Revision(number) = self { Some(*number) } else { None }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SetupError {
    #[error("the policy {policy:?} is given to the queue {queue:?}, but no one queue has that name")]
    UnknownQueue { policy: String, queue: String },
    #[error("{first:?} and {second:?} both fill the role {role} in {queue}: keep one")]
    Conflict { role: Role, queue: String, first: String, second: String },
    #[error("{policy:?} orders queues, but {queue} has no queues under it")]
    NothingToOrder { policy: String, queue: String },
    #[error("the built-in policy {name} did not load: {cause}")]
    BuiltIn { name: String, cause: String },
    #[error("revision {number} did not load: {cause}")]
    Revision { number: u64, cause: String },
    #[error("revision {0} is in force already")]
    InForce(u64),
}

/// One policy's place in the tree.
#[derive(Clone)]
pub struct Post {
    pub source: Source,
    pub scope: QueueId,
    pub confined: bool,
    name: String,
    roles: [bool; 4],
}

impl Post {
    pub fn capacity(scope: QueueId, confined: bool) -> Self {
        let roles = Role::ALL.map(|role| role == Role::Preemption);
        Self { source: Source::CAPACITY, scope, confined, name: "capacity".into(), roles }
    }

    pub fn fills(&self, role: Role) -> bool {
        self.roles[role as usize]
    }

    pub fn has_a_say_in_rounds(&self) -> bool {
        self.fills(Role::Protection) || self.fills(Role::Preemption)
    }

    /// The subtree that is all that it may see, if it is a tenant's.
    pub fn horizon(&self) -> Option<QueueId> {
        self.confined.then_some(self.scope)
    }
}

/// Outer scopes come before those inside them.
#[derive(Clone, Default)]
pub struct Posts {
    posts: Vec<Post>,
    /// Those that have faulted too often to be asked again.
    pub retired: Vec<Source>,
}

impl Posts {
    pub fn assign(
        &mut self,
        config: &Config,
        (source, queue, confined): (Source, &str, bool),
        policy: &dyn Policy,
    ) -> Result<(), SetupError> {
        let name = policy.identity().name.clone();
        let Some(index) = config.find_queue(queue) else {
            return Err(SetupError::UnknownQueue { policy: name, queue: queue.into() });
        };
        let (scope, queue) = (QueueId(index as u32), config.queues[index].path.clone());
        if config.queues[index].is_leaf && !Role::ALL[1..].iter().any(|&role| policy.fills(role)) {
            return Err(SetupError::NothingToOrder { policy: name, queue });
        }
        for role in Role::ALL.into_iter().filter(|&role| role != Role::Protection && policy.fills(role)) {
            if let Some(first) = self.iter().find(|post| post.scope == scope && post.fills(role)) {
                return Err(SetupError::Conflict { role, queue, first: first.name.clone(), second: name });
            }
        }
        let place = self.posts.partition_point(|post| config.queues[post.scope.index()].path.len() <= queue.len());
        self.posts
            .insert(place, Post { source, scope, confined, name, roles: Role::ALL.map(|role| policy.fills(role)) });
        Ok(())
    }

    /// What these would be after a swap.
    pub fn swapped<'a>(
        &self,
        config: &Config,
        remove: &[u64],
        add: impl IntoIterator<Item = (&'a Revision, &'a dyn Policy)>,
    ) -> Result<Self, SetupError> {
        let stays = |source: &Source| source.revision().is_none_or(|number| !remove.contains(&number));
        let mut next = self.clone();
        next.posts.retain(|post| stays(&post.source));
        next.retired.retain(stays);
        for (Revision { number, queue, confined }, policy) in add {
            if next.find(&Source::Revision(*number)).is_some() {
                return Err(SetupError::InForce(*number));
            }
            next.assign(config, (Source::Revision(*number), queue, *confined), policy)?;
        }
        Ok(next)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Post> {
        self.posts.iter()
    }

    pub fn find(&self, source: &Source) -> Option<&Post> {
        self.iter().find(|post| post.source == *source)
    }

    /// The posts that only one of the two has.
    pub fn changed_in<'a>(&'a self, next: &'a Self) -> impl Iterator<Item = &'a Post> {
        let only_in = |one: &'a Self, other: &'a Self| one.iter().filter(|post| other.find(&post.source).is_none());
        only_in(self, next).chain(only_in(next, self))
    }

    pub fn serving(&self) -> impl Iterator<Item = &Post> {
        self.iter().filter(|post| !self.retired.contains(&post.source))
    }

    /// Whether the cluster takes room back. A tenant's policy cannot turn that on for the others.
    pub fn cluster_preempts(&self, config: &Config) -> bool {
        config.preemption.enabled || self.iter().any(|post| post.fills(Role::Preemption) && !post.confined)
    }

    pub fn have_rounds(&self, config: &Config) -> bool {
        config.preemption.enabled || self.iter().any(|post| post.fills(Role::Preemption))
    }

    /// Finds the nearest post that orders a queue's children or apps. `None` leaves that to the config's own policy.
    pub fn orderers<'a>(&'a self, config: &Config) -> impl Fn(QueueId) -> Option<&'a Post> {
        let at = |role| self.iter().filter(move |post| post.fills(role)).map(|post| (post.scope.index(), post));
        let by_scope: [FxHashMap<_, _>; 2] = [Role::QueueOrder, Role::AppOrder].map(|role| at(role).collect());
        move |queue| {
            let posts = &by_scope[usize::from(config.queues[queue.index()].is_leaf)];
            let mut lineage = std::iter::successors(Some(queue.index()), |&index| config.queues[index].parent);
            lineage.find_map(|index| posts.get(&index).copied())
        }
    }
}
