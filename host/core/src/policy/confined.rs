//! The cluster as a tenant's policy sees it: its own subtree, and the rest only as totals.
//!
//! An id from outside gets the answer of one that names nothing. No method is forwarded by a macro, so that a new one
//! does not compile until someone has decided what a tenant may learn from it.

use heddle_sdk::*;

use crate::state::State;

struct Confined<'a> {
    state: &'a State,
    whole: &'a dyn Cluster,
    top: QueueId,
}

impl State {
    /// Calls a policy with as much of `whole` as lies within its `horizon`.
    #[inline(always)]
    pub(crate) fn shown<T>(
        &self,
        whole: &dyn Cluster,
        horizon: Option<QueueId>,
        call: impl FnOnce(&dyn Cluster) -> T,
    ) -> T {
        match horizon {
            None => call(whole),
            Some(top) => call(&Confined { state: self, whole, top }),
        }
    }
}

/// Of the queues above its top, a tenant knows only that there is a root.
pub fn hide_parent(top: &mut Queue) {
    top.parent = top.parent.map(|_| QueueId::ROOT);
}

impl Confined<'_> {
    fn has_queue(&self, id: QueueId) -> bool {
        id.index() < self.state.queues.len() && self.state.is_within(id, self.top)
    }

    fn has_app(&self, id: AppId) -> bool {
        self.state.apps.get(id).is_some_and(|app| self.has_queue(app.queue))
    }

    fn leaves(&self) -> impl Iterator<Item = QueueId> {
        self.state.subtree(self.top).into_iter().filter(|queue| self.state.queues[queue.index()].leaf.is_some())
    }

    fn has_user(&self, id: UserId) -> bool {
        self.leaves().any(|leaf| self.state.leaf(leaf).members.find(id).is_some())
    }

    fn without_foreign_reservation(&self, node: Node) -> Node {
        Node { reservation: node.reservation.filter(|reservation| self.has_queue(reservation.queue)), ..node }
    }
}

fn only_if<T: Default>(visible: bool, read: impl FnOnce() -> T) -> T {
    if visible { read() } else { T::default() }
}

impl Cluster for Confined<'_> {
    fn now(&self) -> Millis {
        self.whole.now()
    }

    fn overview(&self) -> Overview {
        self.whole.overview()
    }

    fn rules(&self) -> Rules {
        self.whole.rules()
    }

    fn queue(&self, id: QueueId) -> Option<Queue> {
        let mut queue = only_if(self.has_queue(id), || self.whole.queue(id))?;
        if id == self.top {
            hide_parent(&mut queue);
        }
        Some(queue)
    }

    fn apps(&self, leaf: QueueId, partition: PartitionId) -> Vec<App> {
        only_if(self.has_queue(leaf), || self.whole.apps(leaf, partition))
    }

    fn app(&self, id: AppId, partition: PartitionId) -> Option<App> {
        only_if(self.has_app(id), || self.whole.app(id, partition))
    }

    fn tags(&self, app: AppId) -> Vec<String> {
        only_if(self.has_app(app), || self.whole.tags(app))
    }

    fn requests(&self, app: AppId) -> Vec<Request> {
        only_if(self.has_app(app), || self.whole.requests(app))
    }

    fn finished_tasks(&self, app: AppId, request: u32) -> RunTimes {
        only_if(self.has_app(app), || self.whole.finished_tasks(app, request))
    }

    fn users(&self, leaf: QueueId, partition: PartitionId) -> Vec<User> {
        only_if(self.has_queue(leaf), || self.whole.users(leaf, partition))
    }

    fn user_name(&self, id: UserId) -> String {
        only_if(self.has_user(id), || self.whole.user_name(id))
    }

    fn containers_of(&self, app: AppId) -> Vec<Container> {
        only_if(self.has_app(app), || self.whole.containers_of(app))
    }

    fn containers_on(&self, node: NodeId) -> Vec<Container> {
        self.whole.containers_on(node).into_iter().filter(|container| self.has_queue(container.queue)).collect()
    }

    fn container(&self, id: ContainerId) -> Option<Container> {
        let is_own = self.state.containers.get(id).is_some_and(|container| self.has_queue(container.queue));
        only_if(is_own, || self.whole.container(id))
    }

    fn nodes(&self, partition: PartitionId) -> Vec<Node> {
        self.whole.nodes(partition).into_iter().map(|node| self.without_foreign_reservation(node)).collect()
    }

    fn reserved_nodes(&self) -> Vec<Node> {
        let nodes = self.whole.reserved_nodes().into_iter().map(|node| self.without_foreign_reservation(node));
        nodes.filter(|node| node.reservation.is_some()).collect()
    }

    /// A user's is what that user has held in this subtree.
    fn past_usage(&self, subject: Subject, half_life: Millis) -> f64 {
        match subject {
            Subject::Queue(id) => only_if(self.has_queue(id), || self.whole.past_usage(subject, half_life)),
            Subject::App(id) => only_if(self.has_app(id), || self.whole.past_usage(subject, half_life)),
            Subject::User(id) => {
                let now = self.whole.now();
                self.leaves().map(|leaf| self.state.history.mean_of_member(leaf, id, half_life, now)).sum()
            }
        }
    }

    fn log(&self, line: &str) {
        self.whole.log(line);
    }
}
