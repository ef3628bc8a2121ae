//! Instances of the policies for a thread other than the scheduler's.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Fault, Identity, Policy, Posts, Revision, SetupError, Source};
use crate::Frozen;

pub type Loader = Box<dyn FnMut(&Source) -> Result<Box<dyn Policy>, String> + Send>;

pub trait Instances {
    fn instance(&self, source: &Source) -> Result<&dyn Policy, Fault>;
}

/// Works on [`Frozen`] copies of the state. It loads each policy when it first needs it, so it need not hear of swaps.
pub struct Planner {
    loader: Loader,
    loaded: FxHashMap<Source, Result<Box<dyn Policy>, String>>,
}

impl Planner {
    pub fn new(loader: Loader) -> Self {
        Self { loader, loaded: FxHashMap::default() }
    }

    /// Drops the instances of the revisions that are neither in force in `frozen` nor in `also`.
    pub fn tidy(&mut self, frozen: &Frozen, also: &[Revision]) {
        let is_wanted = |source: &Source| match source {
            Source::Revision(number) => {
                frozen.posts.find(source).is_some() || also.iter().any(|revision| revision.number == *number)
            }
            Source::BuiltIn { .. } | Source::Assigned(_) => true,
        };
        self.loaded.retain(|source, _| is_wanted(source));
    }

    /// One that did not load is tried again, and is a fault when it is called.
    pub(crate) fn load(&mut self, source: &Source) {
        if !self.loaded.get(source).is_some_and(Result::is_ok) {
            self.loaded.insert(source.clone(), (self.loader)(source));
        }
    }

    pub(crate) fn posts_after(
        &mut self,
        frozen: &Frozen,
        remove: &[u64],
        add: &[Revision],
    ) -> Result<Posts, SetupError> {
        add.iter().for_each(|revision| self.load(&Source::Revision(revision.number)));
        let instances = add.iter().map(|revision| match &self.loaded[&Source::Revision(revision.number)] {
            Ok(policy) => Ok((revision, &**policy)),
            Err(cause) => Err(SetupError::Revision { number: revision.number, cause: cause.clone() }),
        });
        frozen.posts.swapped(&frozen.state.config, remove, instances.collect::<Result<Vec<_>, _>>()?)
    }
}

impl Instances for Planner {
    fn instance(&self, source: &Source) -> Result<&dyn Policy, Fault> {
        match self.loaded.get(source) {
            Some(Ok(policy)) => Ok(&**policy),
            Some(Err(cause)) => Err(Fault::Trap(cause.clone())),
            None => Err(Fault::Trap("it is not loaded".into())),
        }
    }
}

impl Source {
    pub(crate) fn identify(&self, policy: &dyn Policy) -> Arc<Identity> {
        match self.revision() {
            None => policy.identity().clone(),
            revision => Arc::new(Identity { revision, ..Identity::clone(policy.identity()) }),
        }
    }
}
