//! The cluster during a round. Protections are asked about a container when a policy first looks at it, so a round that
//! looks at none costs them nothing.

use std::cell::{Cell, RefCell};

use heddle_sdk::*;
use rustc_hash::FxHashMap;

use crate::Fault;
use crate::policy::{Policies, PolicyId, Role};
use crate::state::State;

pub(super) struct Guarded<'a> {
    pub state: &'a State,
    policies: &'a Policies,
    protections: Vec<(QueueId, PolicyId)>,
    verdicts: RefCell<FxHashMap<ContainerId, bool>>,
    /// Set while a protection is running: it sees containers without other protections' verdicts.
    asking: Cell<bool>,
    read_time: Cell<bool>,
    faults: RefCell<Vec<(PolicyId, Role, Fault)>>,
}

impl<'a> Guarded<'a> {
    pub fn new(state: &'a State, policies: &'a Policies) -> Self {
        Self {
            state,
            policies,
            protections: policies.scopes(Role::Protection).filter(|(_, id)| !policies.is_retired(*id)).collect(),
            verdicts: RefCell::default(),
            asking: Cell::new(false),
            read_time: Cell::new(false),
            faults: RefCell::default(),
        }
    }

    /// Whether any answer depended on the time, and the protections' faults.
    pub fn finish(self) -> (bool, Vec<(PolicyId, Role, Fault)>) {
        (self.read_time.get(), self.faults.into_inner())
    }

    fn guard(&self, containers: &mut [Container]) {
        if containers.iter().any(|container| container.last_checkpoint.is_some()) {
            self.read_time.set(true);
        }
        if self.protections.is_empty() || self.asking.replace(true) {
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
        for &(scope, id) in &self.protections {
            let asked: Vec<_> = unjudged
                .iter()
                .filter(|it| !verdicts[&it.id] && self.state.is_within(it.queue, scope))
                .copied()
                .collect();
            verdicts.extend(asked.iter().map(|container| container.id).zip(self.ask(id, &asked)));
        }
        containers.iter_mut().for_each(|container| container.protected |= verdicts.get(&container.id) == Some(&true));
        self.asking.set(false);
    }

    fn ask(&self, id: PolicyId, containers: &[Container]) -> Vec<bool> {
        if !containers.is_empty() && self.faults.borrow().is_empty() {
            let fault = match self.policies.get(id).protects(containers, self) {
                Ok(verdicts) if verdicts.len() == containers.len() => return verdicts,
                Ok(verdicts) => {
                    Fault::Refused(format!("{} verdicts for {} containers", verdicts.len(), containers.len()))
                }
                Err(fault) => fault,
            };
            self.faults.borrow_mut().push((id, Role::Protection, fault));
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
