//! Changes which revisions are in force, between two decisions.

use heddle_sdk::{Millis, QueueId};

use super::{Policy, Post, Prepared, Revision, SetupError, Source};
use crate::{Decision, Scheduler};

#[derive(Default)]
pub struct Swap {
    remove: Vec<u64>,
    add: Vec<(Revision, Box<dyn Policy>)>,
    prepared: Prepared,
}

/// What a swap has put out of use. Dropping it takes time, so do that on another thread.
pub struct Discarded {
    pub policies: Vec<(u64, Box<dyn Policy>)>,
    _keys: Prepared,
}

impl Swap {
    /// Numbers in `remove` that are not in force are ignored.
    pub fn new(remove: Vec<u64>, add: Vec<(Revision, Box<dyn Policy>)>) -> Self {
        Self { remove, add, prepared: Prepared::default() }
    }

    /// Without this, each line is keyed afresh when it is next read.
    pub fn with_keys(self, prepared: Prepared) -> Self {
        Self { prepared, ..self }
    }
}

impl Scheduler {
    /// All or nothing. The other policies keep their instances, their keys and their counts of faults.
    pub fn swap(&mut self, Swap { remove, add, mut prepared }: Swap) -> Result<Discarded, SetupError> {
        let config = &*self.state.config;
        let next =
            self.policies.posts.swapped(config, &remove, add.iter().map(|(revision, policy)| (revision, &**policy)))?;
        if next.have_rounds(config) {
            self.policies.load_built_in(Source::CAPACITY)?;
        }
        let numbers: Vec<_> = remove.iter().copied().chain(add.iter().map(|(revision, _)| revision.number)).collect();
        let is_swapped = |post: &&Post| post.source.revision().is_some_and(|number| numbers.contains(&number));
        let changed: Vec<_> = self.policies.posts.iter().chain(next.iter()).filter(is_swapped).cloned().collect();
        let half_lives: Vec<_> = add.iter().filter_map(|(_, policy)| policy.needs().half_life).collect();

        self.policies.posts = next;
        let unload = |number| Some((number, self.policies.remove(&Source::Revision(number))?));
        let policies = remove.into_iter().filter_map(unload).collect();
        add.into_iter().for_each(|(revision, policy)| self.policies.add(Source::Revision(revision.number), policy));
        changed.iter().for_each(|post| self.choose_orderings_under(post.scope));
        self.adopt_keys(&mut prepared);
        changed.iter().filter(|post| post.has_a_say_in_rounds()).for_each(|post| self.withdraw_verdicts(post));
        if half_lives.into_iter().filter(|&half_life| self.state.history.keep(half_life)).count() > 0 {
            self.state.recount_history();
        }
        self.state.changes += 1;
        Ok(Discarded { policies, _keys: prepared })
    }

    /// Keeps past usage for the half-lives that the policies in force name, and for those in `also`, and forgets the
    /// rest. A swap forgets none, since the policy that it removes may come back.
    pub fn keep_history(&mut self, also: &[Millis]) {
        let named = self.policies.all().filter_map(|policy| policy.needs().half_life);
        self.state.keep_history(&named.chain(also.iter().copied()).collect::<Vec<_>>());
    }

    fn choose_orderings_under(&mut self, top: QueueId) {
        let (config, policies) = (self.state.config.clone(), &self.policies);
        let nearest = policies.posts.orderers(&config);
        for id in self.state.subtree(top) {
            let queue = &mut self.state.queues[id.index()];
            let chosen = nearest(id).map_or(queue.ordering.built_in, |post| policies.id_of(&post.source));
            if std::mem::replace(&mut queue.ordering.chosen, chosen) != chosen {
                queue.ordering_name = policies.name(chosen).into();
                let apps = queue.leaf.iter_mut().map(|leaf| &mut leaf.ranking);
                let children = queue.books.iter_mut().flat_map(|books| &mut books.children);
                apps.chain(children).for_each(|ranking| ranking.stand_in_until = 0);
            }
        }
    }

    /// A warning needs no undoing, since it kills only if a later round names its container again. What was condemned
    /// would die without being chosen again, and held room would stay held until a round that may never come.
    fn withdraw_verdicts(&mut self, post: &Post) {
        let state = &mut self.state;
        let has_rounds = self.policies.posts.have_rounds(&state.config);
        // A tenant's swap does not undo what the cluster's policy chose.
        let by_tenant = |revision: Option<u64>| {
            revision.is_some_and(|number| {
                let source = Source::Revision(number);
                source == post.source || self.policies.posts.find(&source).is_some_and(|post| post.confined)
            })
        };
        let withdrawn = state.condemned.iter().filter(|((app, _), cause)| {
            state.is_within(state.apps[*app].queue, post.scope) && (!post.confined || by_tenant(cause.policy.revision))
        });
        for container in withdrawn.map(|((_, container), _)| *container).collect::<Vec<_>>() {
            state.apply(Decision::Pardon(container));
        }
        if !post.confined && !state.holds.is_empty() {
            state.apply(Decision::Hold(Vec::new()));
        }
        if !has_rounds {
            for container in state.marked(|_| true) {
                state.apply(Decision::Reprieve(container));
            }
        }
    }
}
