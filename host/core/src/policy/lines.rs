//! Puts a frozen copy's lines in the order of the policies that a swap would bring.

use heddle_sdk::{AppId, QueueId};

use super::ordering::{AppsOf, Children, Keyer, Siblings};
use super::{Fault, Instances, Planner, Post, Posts, Role, Source};
use crate::Frozen;
use crate::state::{Mode, State};

/// The first place at which two policies order a line differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reordering {
    /// Whose apps or children stand in the line.
    pub queue: QueueId,
    /// From zero.
    pub place: usize,
    pub live: Seated,
    pub rehearsed: Seated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seated {
    App(AppId),
    Queue(QueueId),
}

/// The policy that orders one queue's line, and the subtree to which it is confined.
#[derive(PartialEq)]
pub(super) struct Orderer {
    pub source: Source,
    horizon: Option<QueueId>,
}

/// The queues with apps whose ordering a swap changes, each with its policy before and after.
pub(super) fn reordered_queues(frozen: &Frozen, next: &Posts) -> Vec<(QueueId, [Orderer; 2])> {
    let config = &*frozen.state.config;
    let (before, after) = (frozen.posts.orderers(config), next.orderers(config));
    let orderer = |queue, post: Option<&Post>| Orderer {
        source: post.map_or_else(|| Source::ordering_of(config, queue), |post| post.source.clone()),
        horizon: post.and_then(Post::horizon),
    };
    let busy = frozen.state.subtree_where(QueueId::ROOT, |queue| queue.apps > 0).into_iter();
    let pairs = busy.map(|queue| (queue, [orderer(queue, before(queue)), orderer(queue, after(queue))]));
    pairs.filter(|(_, [before, after])| before != after).collect()
}

impl Planner {
    pub(super) fn key_afresh(&mut self, siblings: impl Siblings, by: &Orderer, state: &mut State) -> Result<(), Fault> {
        self.load(&by.source);
        siblings.key_afresh(Keyer { policy: self.instance(&by.source)?, horizon: by.horizon }, state)
    }

    /// How many lines were compared, and those that differ. It stops at the first fault.
    pub(crate) fn compare_lines(
        &mut self,
        frozen: &Frozen,
        next: &Posts,
        faults: &mut Vec<(Source, Role, Fault)>,
    ) -> (usize, Vec<Reordering>) {
        let queues = reordered_queues(frozen, next);
        if queues.is_empty() {
            return Default::default();
        }
        let (state, mut outcomes) = (&mut frozen.state.clone(), Vec::new());
        let compared = queues.iter().try_for_each(|(queue, orderers)| {
            if state.queues[queue.index()].leaf.is_some() {
                return self.compare(AppsOf(*queue), orderers, state, &mut outcomes);
            }
            let mut lines = state.partition_ids().map(|partition| Children(*queue, partition, Mode::Own));
            lines.try_for_each(|children| self.compare(children, orderers, state, &mut outcomes))
        });
        faults.extend(compared.err());
        (outcomes.len(), outcomes.into_iter().flatten().collect())
    }

    fn compare<S: Siblings>(
        &mut self,
        siblings: S,
        [before, after]: &[Orderer; 2],
        state: &mut State,
        outcomes: &mut Vec<Option<Reordering>>,
    ) -> Result<(), (Source, Role, Fault)> {
        let mut line_by = |orderer: &Orderer| {
            self.key_afresh(siblings, orderer, state).map_err(|fault| (orderer.source.clone(), S::ROLE, fault))?;
            let ranking = siblings.ranking(state);
            Ok((0..).map_while(|place| ranking.in_line(place)).map(|rank| rank.id).collect::<Vec<_>>())
        };
        let (live, rehearsed) = (line_by(before)?, line_by(after)?);
        let seated = |id| if S::ROLE == Role::AppOrder { Seated::App(AppId(id)) } else { Seated::Queue(QueueId(id)) };
        if live.len() > 1 {
            outcomes.push(live.iter().zip(&rehearsed).position(|(one, other)| one != other).map(|place| Reordering {
                queue: siblings.owner(),
                place,
                live: seated(live[place]),
                rehearsed: seated(rehearsed[place]),
            }));
        }
        Ok(())
    }
}
