//! A tenant's part of a round: who in its subtree is given up.
//!
//! Each tenant is briefed from the cluster's plan alone, so no tenant's answer, fault or delay reaches another. Nodes are
//! shared, so a tenant's holds and moves are left out: they would keep room from others.

use std::collections::BTreeMap;
use std::sync::Arc;

use heddle_sdk::{AppId, Cluster, Container, ContainerId, ContainerState, NodeId, QueueId, Resources};
use rustc_hash::FxHashSet;

use super::Frozen;
use super::check::{Verdict, Victim};
use super::guarded::Guarded;
use super::plan::{Moment, Notes, consult};
use super::scopes::{round_for, total};
use super::substitution::substitute;
use crate::policy::{Instances, Post, Posts, hide_parent};
use crate::state::State;
use crate::{Planner, Role, Source};

/// What the cluster's plan means for one tenant.
pub struct Brief {
    top: QueueId,
    posts: Vec<Post>,
    /// The cluster's victims that others may stand in for.
    victims: Vec<Victim>,
    /// The nodes that are being cleared for someone: a victim there can be replaced only by another there.
    pinned: Arc<FxHashSet<NodeId>>,
    cap: Resources,
    /// By the cluster's protections.
    protected: FxHashSet<ContainerId>,
}

pub struct Answer {
    pub(super) top: QueueId,
    /// In place of the brief's.
    pub(super) victims: Vec<Victim>,
    pub(super) drops: Vec<ContainerId>,
    pub(super) notes: Notes,
}

impl Answer {
    pub fn top(&self) -> QueueId {
        self.top
    }
}

impl Planner {
    pub fn answer(&mut self, frozen: &Frozen, brief: &Brief) -> Answer {
        brief.askers().iter().for_each(|post| self.load(&post.source));
        brief.answer(&frozen.state, self)
    }
}

/// A reservation that is given up frees no room, and a killable container's room is given already.
pub(super) fn frees_room(victim: &Victim) -> bool {
    victim.container.state == ContainerState::Running
}

/// Confined posts by the outermost confined scope that each lies in.
pub(super) fn by_tenant<'a>(posts: &'a Posts, state: &State) -> BTreeMap<QueueId, Vec<&'a Post>> {
    let mut tenants = BTreeMap::<_, Vec<_>>::new();
    for post in posts.serving().filter(|post| post.confined) {
        let top = state.lineage(post.scope).find(|queue| tenants.contains_key(queue)).unwrap_or(post.scope);
        tenants.entry(top).or_default().push(post);
    }
    tenants
}

impl Moment<'_> {
    /// The tenants' posts that have a say in rounds, by the top of each tenant's subtree.
    pub fn tenants_posts(&self) -> BTreeMap<QueueId, Vec<Post>> {
        let with_a_say =
            |posts: Vec<&Post>| posts.into_iter().filter(|post| post.has_a_say_in_rounds()).cloned().collect();
        by_tenant(self.posts, self.state).into_iter().map(|(top, posts)| (top, with_a_say(posts))).collect()
    }

    pub fn briefs(&self, verdict: &Verdict, cap: Resources, cluster: &Guarded) -> Vec<Arc<Brief>> {
        let (state, mut tenants) = (self.state, self.tenants_posts());
        let is_overdue =
            |top| self.overdue.iter().any(|&late| state.is_within(top, late) || state.is_within(late, top));
        tenants.retain(|&top, posts| !posts.is_empty() && state.queues[top.index()].apps > 0 && !is_overdue(top));
        if tenants.is_empty() {
            return Vec::new();
        }
        let mut owed = BTreeMap::<QueueId, Vec<Victim>>::new();
        for victim in verdict.victims.iter().filter(|victim| frees_room(victim)) {
            if let Some(top) = state.lineage(victim.container.queue).find(|queue| tenants.contains_key(queue)) {
                owed.entry(top).or_default().push(victim.clone());
            }
        }
        let (pinned, spare) = (Arc::new(verdict.pinned_nodes(state)), (cap - total(&verdict.victims)).at_least_zero());
        let brief = |(top, posts)| {
            let victims = owed.remove(&top).unwrap_or_default();
            let cap = total(&victims) + state.share_of(spare, top);
            Arc::new(Brief {
                top,
                posts,
                victims,
                pinned: pinned.clone(),
                cap,
                protected: cluster.protected_under(top),
            })
        };
        tenants.into_iter().map(brief).collect()
    }
}

impl Verdict {
    fn pinned_nodes(&self, state: &State) -> FxHashSet<NodeId> {
        let clears_a_reservation = |victim: &&Victim| {
            let reservation = state.nodes[victim.container.node.index()].reservation;
            reservation.is_some_and(|id| Some(state.containers[id].app) == victim.cause.beneficiary)
        };
        let cleared = self.victims.iter().filter(clears_a_reservation).map(|victim| victim.container.node);
        cleared.chain(self.held_nodes()).collect()
    }
}

impl Guarded<'_> {
    fn protected_under(&self, top: QueueId) -> FxHashSet<ContainerId> {
        if !self.has_protections() {
            return FxHashSet::default();
        }
        let containers = self.state.apps_under(top).flat_map(|app| self.state.containers_of(app)).collect();
        self.guarded(containers).iter().filter(|container| container.protected).map(|container| container.id).collect()
    }
}

impl State {
    /// The active ones.
    fn apps_under(&self, top: QueueId) -> impl Iterator<Item = AppId> {
        let leaves = self.subtree(top).into_iter().filter_map(|queue| self.queues[queue.index()].leaf.as_ref());
        leaves.flat_map(|leaf| leaf.ranking.ranks().map(|rank| AppId(rank.id)))
    }

    /// How much there is for a tenant's policy to read.
    fn size_under(&self, top: QueueId) -> u64 {
        let apps_and_containers: usize =
            self.apps_under(top).map(|app| 1 + self.apps[app].containers.iter().count()).sum();
        (self.subtree(top).len() * self.partitions.len() + self.nodes.len() + apps_and_containers) as u64
    }

    /// A subtree's part of what is left of the cap, by how much of the cluster it holds. It is enough for one container
    /// of any size, or a small tenant could never preempt.
    fn share_of(&self, spare: Resources, top: QueueId) -> Resources {
        let held = self.queues[top.index()].books.iter().map(|books| books.used).sum();
        spare.scaled(self.scale.share(held)).each_max(self.largest_node).each_min(spare)
    }
}

impl Brief {
    /// The top of the tenant's subtree, or of the part of it that has policies.
    pub fn top(&self) -> QueueId {
        self.top
    }

    /// A tenant that only protects has the built-in policy look for other victims.
    fn askers(&self) -> Vec<Post> {
        let preempts = self.posts.iter().any(|post| post.fills(Role::Preemption));
        let helper = (!preempts && !self.victims.is_empty()).then(|| Post::capacity(self.top, true));
        self.posts.iter().cloned().chain(helper).collect()
    }

    pub(super) fn answer(&self, state: &State, instances: &dyn Instances) -> Answer {
        let (posts, mut notes) = (self.askers(), Notes::by(&self.posts));
        let cluster = Guarded::new(state, instances, &posts).protecting(&self.protected);
        let (mut victims, mut drops, size) = (self.victims.clone(), Vec::new(), state.size_under(self.top));
        for post in posts.iter().filter(|post| post.fills(Role::Preemption)) {
            let is_helper = post.source == Source::CAPACITY;
            let shields_any = || {
                let containers: Vec<Container> = victims.iter().map(|victim| victim.container).collect();
                cluster.guarded(containers).iter().any(|container| container.protected)
            };
            if is_helper && !shields_any() {
                continue;
            }
            let mut round =
                round_for(post.scope, victims.iter().filter(|it| frees_room(it)), &self.pinned, self.cap, state);
            hide_parent(&mut round.queues[0]);
            match consult(post, instances, &round, &cluster, size) {
                Ok(verdict) => {
                    victims = substitute(victims, verdict.victims, &round, &self.pinned, state);
                    drops.extend(verdict.drops);
                }
                // The whole cluster relies on the built-in policy, so no tenant may bring about its retirement.
                Err(_) if is_helper => {}
                Err(fault) => notes.faults.push((post.source.clone(), Role::Preemption, fault)),
            }
        }
        if !notes.close(cluster) {
            (victims, drops) = (self.victims.clone(), Vec::new());
        }
        Answer { top: self.top, victims, drops, notes }
    }
}
