use heddle_config::{Config, Diagnostic};
use heddle_sdk::{AppId, Cluster, ContainerId, ContainerState, Millis, NodeId, PartitionId, QueueId, Resources};

use crate::live::Live;
use crate::policy::Policies;
use crate::preempt::Rounds;
use crate::quiet::Quiet;
use crate::state::State;
use crate::upkeep::Upkeep;
use crate::{Assignment, BuiltIns, Decision, FaultRecord, NodeError, NodeSpec, Policy, SetupError};

pub const MAX_NODES: usize = 1_000_000;
/// Every queue keeps books for every partition.
pub const MAX_PARTITIONS: usize = 256;

pub struct Scheduler {
    pub(crate) state: State,
    pub(crate) policies: Policies,
    pub(crate) rounds: Rounds,
    pub(crate) quiet: Quiet,
    pub(crate) upkeep: Upkeep,
    pub(crate) live: Live,
    /// Restored apps that have still to pass the gates.
    pub(crate) restored: Vec<AppId>,
}

impl Scheduler {
    /// `assignments` take the place of the config's own policies in their subtrees.
    pub fn new(config: Config, built_ins: BuiltIns, assignments: Vec<Assignment>) -> Result<Self, SetupError> {
        let policies = Policies::new(&config, built_ins, assignments)?;
        let mut state = State::new(config);
        policies
            .all()
            .filter_map(|policy| policy.needs().half_life)
            .for_each(|half_life| _ = state.history.keep(half_life));
        let upkeep = Upkeep::new(&state.config);
        let mut scheduler = Self {
            state,
            policies,
            rounds: Rounds::default(),
            quiet: Quiet::default(),
            upkeep,
            live: Live::default(),
            restored: Vec::new(),
        };
        scheduler.adopt_new_queues();
        Ok(scheduler)
    }

    /// Time never goes back.
    pub fn advance_to(&mut self, now: Millis) {
        self.state.now = self.state.now.max(now);
    }

    /// Nodes are numbered in order of arrival. Add many at once: each call works out every queue's amounts afresh.
    pub fn add_nodes<'a>(&mut self, nodes: impl IntoIterator<Item = NodeSpec<'a>>) -> Result<(), NodeError> {
        let added = nodes.into_iter().try_for_each(|node| self.state.add_node(node));
        self.follow_new_totals();
        added
    }

    /// A node reports that a container is gone: it finished, or it was stopping. Other ids are ignored.
    pub fn container_ended(&mut self, id: ContainerId) {
        self.remove_container(id, true);
    }

    /// As [`container_ended`](Self::container_ended), for one whose run time says nothing of how long its tasks take.
    pub fn container_abandoned(&mut self, id: ContainerId) {
        self.remove_container(id, false);
    }

    /// Reads these containers and does nothing else. Ending them is quicker after that, since their cache misses have
    /// overlapped.
    pub fn expect_ends(&self, ids: impl Iterator<Item = ContainerId>) {
        std::hint::black_box(ids.filter(|&id| self.state.containers.get(id).is_some()).count());
    }

    /// A running container has saved its work just now.
    pub fn note_checkpoint(&mut self, id: ContainerId) {
        if self.state.running(id).is_some() {
            self.state.checkpoints.insert(id, self.state.now);
            self.state.changes += 1;
        }
    }

    #[inline]
    fn remove_container(&mut self, id: ContainerId, has_finished: bool) {
        match self.state.containers.get(id).map(|container| container.state) {
            None | Some(ContainerState::Reserved) => return,
            Some(ContainerState::Stopping) => {}
            Some(_) => {
                if has_finished {
                    self.state.note_run_time(id);
                }
                self.state.stop(id);
            }
        }
        self.state.vacate(id);
    }

    /// Moves the decisions made since the last call into `decisions`, which is emptied first.
    pub fn take_decisions(&mut self, decisions: &mut Vec<Decision>) {
        decisions.clear();
        std::mem::swap(decisions, &mut self.state.decisions);
    }

    pub fn has_decisions(&self) -> bool {
        !self.state.decisions.is_empty()
    }

    pub fn take_faults(&mut self) -> Vec<FaultRecord> {
        std::mem::take(&mut self.policies.faults)
    }

    /// Every policy that is loaded, the built-in ones included.
    pub fn policies(&self) -> impl Iterator<Item = &dyn Policy> {
        self.policies.all()
    }

    /// What policies see, before any protection is asked.
    pub fn cluster(&self) -> &dyn Cluster {
        &self.state
    }

    pub fn config(&self) -> &Config {
        &self.state.config
    }

    /// What is doubtful about the queues' amounts on the present nodes.
    pub fn capacity_warnings(&self) -> &[Diagnostic] {
        &self.state.capacity_warnings
    }

    pub fn node_count(&self) -> usize {
        self.state.nodes.len()
    }

    pub fn queue_of(&self, app: AppId) -> Option<QueueId> {
        self.state.apps.get(app).map(|app| app.queue)
    }

    /// A queue's guarantee and maximum.
    pub fn entitlement(&self, queue: QueueId, partition: PartitionId) -> (Resources, Resources) {
        let share = &self.state.books(queue, partition).share;
        (share.guarantee, share.maximum)
    }

    /// What a queue's subtree holds, reservations included.
    pub fn used(&self, queue: QueueId, partition: PartitionId) -> Resources {
        self.state.books(queue, partition).used
    }

    /// All that the apps in a queue's subtree wait for.
    pub fn pending(&self, queue: QueueId, partition: PartitionId) -> Resources {
        self.state.books(queue, partition).pending
    }

    /// Whether [`offer`](Self::offer) could do anything on any node.
    pub fn wants_offers(&self) -> bool {
        let root = &self.state.queues[QueueId::ROOT.index()];
        !self.state.reserved_nodes.is_empty() || root.books.iter().any(|books| books.is_waiting)
    }

    /// Puts a container of a request that is waiting straight on a node, past every limit but the node's size: for
    /// rebuilding a moment of a cluster. Where there is no room it becomes the node's reservation.
    pub fn place(&mut self, app: AppId, request: Option<u32>, node: NodeId) -> Option<ContainerId> {
        let (held, target) = (self.state.apps.get(app)?, self.state.nodes.get(node.index())?);
        let ask = held.ask_index(request).filter(|&ask| held.asks[ask].count > 0)?;
        let grant = self.state.grant(app, ask, node, None);
        let fits = self.state.calculator().has_room(target.free, grant.size);
        if !fits && target.reservation.is_some() {
            return None;
        }
        if !held.is_active() {
            if held.is_parked() {
                self.state.apply(Decision::Unpark(app));
            }
            self.state.apply(Decision::Activate(app));
        }
        self.state.apply(if fits { Decision::Allocate(grant) } else { Decision::Reserve(grant) });
        Some(grant.container)
    }

    /// For rebuilding a moment of a cluster: the next `tasks` containers of a request have been preempted `times` before.
    pub fn recall_preemptions(&mut self, app: AppId, request: u32, tasks: u32, times: u32) {
        if let Some(ask) = self.state.apps.get(app).and_then(|app| app.ask_index(Some(request))) {
            self.state.apps[app].asks[ask].retries.extend(std::iter::repeat_n(times, tasks as usize));
        }
    }

    /// Builds the books of queues that the config has gained, and gives them their policies.
    pub(crate) fn adopt_new_queues(&mut self) {
        for index in self.state.queues.len()..self.state.config.queues.len() {
            let ordering = self.policies.ordering_for(&self.state.config, index);
            let name = self.policies.name(ordering.chosen).into();
            self.state.add_queue(ordering, name);
        }
    }

    pub(crate) fn follow_new_totals(&mut self) {
        self.state.recount_history();
        self.refresh_entitlements(QueueId::ROOT);
    }

    /// Works out all guarantees and maxima again, and lets the subtree under `top` act on them.
    pub(crate) fn refresh_entitlements(&mut self, top: QueueId) {
        self.state.set_entitlements();
        for leaf in self.state.reset_limits(top, self.state.scale.total) {
            self.activate_apps(leaf);
        }
    }
}
