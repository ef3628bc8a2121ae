//! The cluster during a round. Protections are asked about a container when a policy first looks at it, so a round that
//! looks at none costs them nothing.

use std::cell::{Cell, RefCell};

use heddle_sdk::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Fault;
use crate::policy::{Instances, Post, Role, Source};
use crate::state::State;

pub(super) struct Guarded<'a> {
    pub state: &'a State,
    instances: &'a dyn Instances,
    protections: Vec<&'a Post>,
    verdicts: RefCell<FxHashMap<ContainerId, bool>>,
    /// Set while a protection is running: it sees containers without other protections' verdicts.
    asking: Cell<bool>,
    read_time: Cell<bool>,
    faults: RefCell<Vec<(Source, Role, Fault)>>,
}

impl<'a> Guarded<'a> {
    pub fn new(state: &'a State, instances: &'a dyn Instances, posts: &'a [Post]) -> Self {
        Self {
            state,
            instances,
            protections: posts.iter().filter(|post| post.fills(Role::Protection)).collect(),
            verdicts: RefCell::default(),
            asking: Cell::new(false),
            read_time: Cell::new(false),
            faults: RefCell::default(),
        }
    }

    /// With the containers that protections other than these have spoken for.
    pub fn protecting(self, protected: &FxHashSet<ContainerId>) -> Self {
        Self { verdicts: RefCell::new(protected.iter().map(|&id| (id, true)).collect()), ..self }
    }

    pub fn has_protections(&self) -> bool {
        !self.protections.is_empty()
    }

    /// Whether any answer depended on the time, and the protections' faults.
    pub fn finish(self) -> (bool, Vec<(Source, Role, Fault)>) {
        (self.read_time.get(), self.faults.into_inner())
    }

    fn guard(&self, containers: &mut [Container]) {
        if containers.iter().any(|container| container.last_checkpoint.is_some()) {
            self.read_time.set(true);
        }
        if (!self.has_protections() && self.verdicts.borrow().is_empty()) || self.asking.replace(true) {
            return;
        }
        let mut verdicts = self.verdicts.borrow_mut();
        let running =
            |container: &&Container| matches!(container.state, ContainerState::Running | ContainerState::Killable);
        let unjudged: Vec<_> = containers
            .iter()
            .filter(running)
            .filter(|it| !it.protected && !verdicts.contains_key(&it.id))
            .copied()
            .collect();
        verdicts.extend(unjudged.iter().map(|container| (container.id, false)));
        for post in &self.protections {
            let asked: Vec<_> = unjudged
                .iter()
                .filter(|it| !verdicts[&it.id] && self.state.is_within(it.queue, post.scope))
                .copied()
                .collect();
            verdicts.extend(asked.iter().map(|container| container.id).zip(self.ask(post, &asked)));
        }
        containers.iter_mut().for_each(|container| container.protected |= verdicts.get(&container.id) == Some(&true));
        self.asking.set(false);
    }

    fn ask(&self, post: &Post, containers: &[Container]) -> Vec<bool> {
        if !containers.is_empty() && self.faults.borrow().is_empty() {
            let protects = |cluster: &dyn Cluster| self.instances.instance(&post.source)?.protects(containers, cluster);
            let fault = match self.state.shown(self, post.horizon(), protects) {
                Ok(verdicts) if verdicts.len() == containers.len() => return verdicts,
                Ok(verdicts) => {
                    Fault::Refused(format!("{} verdicts for {} containers", verdicts.len(), containers.len()))
                }
                Err(fault) => fault,
            };
            self.faults.borrow_mut().push((post.source.clone(), Role::Protection, fault));
        }
        vec![true; containers.len()]
    }

    pub fn guarded(&self, mut containers: Vec<Container>) -> Vec<Container> {
        self.guard(&mut containers);
        containers
    }
}

impl Cluster for Guarded<'_> {
    crate::forward_cluster!(state);

    fn now(&self) -> Millis {
        self.read_time.set(true);
        self.state.now
    }

    fn past_usage(&self, subject: Subject, half_life: Millis) -> f64 {
        self.read_time.set(true);
        self.state.past_usage(subject, half_life)
    }

    fn containers_of(&self, app: AppId) -> Vec<Container> {
        self.guarded(self.state.containers_of(app))
    }

    fn containers_on(&self, node: NodeId) -> Vec<Container> {
        self.guarded(self.state.containers_on(node))
    }

    fn container(&self, id: ContainerId) -> Option<Container> {
        let mut container = [self.state.container(id)?];
        self.guard(&mut container);
        Some(container[0])
    }
}
