//! A cluster in memory, for a policy's unit tests. It schedules nothing: it holds what a test puts in, and keeps the
//! sums. For several partitions, nested queues or the host's own checks, write a scenario.
//!
//! ```
//! use heddle_sdk::{testing::TestCluster, *};
//!
//! let mut cluster = TestCluster::new(Resources::new(8192, 8)).at(60_000);
//! let batch = cluster.add_queue("batch", 0.25);
//! let nightly = cluster.add_app(batch).id;
//! cluster.start(nightly, Resources::new(4096, 1)).started = 15_000;
//! cluster.ask(nightly, Resources::new(1024, 1), 3);
//!
//! let share = cluster.queue(batch).unwrap().shares[0];
//! assert_eq!((share.used_of_guarantee, share.demand), (2.0, Resources::new(3072, 3)));
//! assert_eq!(cluster.containers_of(nightly)[0].unsaved_work(cluster.now()), 45_000);
//! assert_eq!(cluster.nodes(PartitionId::DEFAULT)[0].free, Resources::new(4096, 7));
//! ```

use std::cell::RefCell;
use std::collections::HashMap;

use crate::*;

/// One partition, with leaf queues directly under the root. Each builder returns what it added, for the test to adjust.
pub struct TestCluster {
    pub now: Millis,
    /// Hadoop's timers, but a round takes a queue's whole excess.
    pub rules: Rules,
    /// How many leading resource types count: 1, for memory alone, unless you change it.
    pub counted_types: u32,
    pub tags: HashMap<AppId, Vec<String>>,
    pub past_usage: HashMap<Subject, f64>,
    pub finished_tasks: HashMap<(AppId, u32), RunTimes>,
    /// What the policy has logged.
    pub log: RefCell<Vec<String>>,
    nodes: Vec<Resources>,
    /// Paths and capacities.
    queues: Vec<(String, f32)>,
    apps: Vec<App>,
    containers: Vec<Container>,
    requests: Vec<(AppId, Request)>,
}

impl TestCluster {
    /// With one node, at time 0.
    pub fn new(node: Resources) -> Self {
        let timers = Rules { interval: 3000, wait_before_kill: 15_000, ..Rules::default() };
        Self {
            now: 0,
            rules: Rules { dead_zone: 0.1, termination_factor: 1.0, ..timers },
            counted_types: 1,
            tags: HashMap::new(),
            past_usage: HashMap::new(),
            finished_tasks: HashMap::new(),
            log: RefCell::default(),
            nodes: vec![node],
            queues: vec![("root".into(), 1.0)],
            apps: Vec::new(),
            containers: Vec::new(),
            requests: Vec::new(),
        }
    }

    pub fn at(self, now: Millis) -> Self {
        Self { now, ..self }
    }

    pub fn add_node(&mut self, size: Resources) -> NodeId {
        self.nodes.push(size);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// `capacity` is its guarantee, as a fraction of the cluster.
    pub fn add_queue(&mut self, name: &str, capacity: f32) -> QueueId {
        self.queues.push((format!("root.{name}"), capacity));
        QueueId(self.queues.len() as u32 - 1)
    }

    /// A leaf serves its apps in the order in which they were added.
    pub fn add_app(&mut self, queue: QueueId) -> &mut App {
        self.apps.push_mut(App { id: AppId(self.apps.len() as u32), queue, active: true, ..App::default() })
    }

    /// A task that has run since time 0, on the first node with room. Panics if there is none.
    pub fn start(&mut self, app: AppId, size: Resources) -> &mut Container {
        let node = self.nodes(PartitionId::DEFAULT).into_iter().find(|node| size.is_within(node.free));
        let (id, queue) = (ContainerId(self.containers.len() as u64), self.apps[app.index()].queue);
        let node = node.expect("no node has room for the container").id;
        self.containers.push_mut(Container { id, app, queue, node, size, request: Some(0), ..Container::default() })
    }

    /// Tasks that have waited since time 0.
    pub fn ask(&mut self, app: AppId, size: Resources, count: u32) -> &mut Request {
        let id = Some(self.requests(app).len() as u32);
        &mut self.requests.push_mut((app, Request { id, size, count, ..Request::default() })).1
    }

    /// For the whole tree, with no cap.
    pub fn round(&self) -> Round {
        let queues = (0..self.queues.len() as u32).filter_map(|id| self.queue(QueueId(id))).collect();
        Round { queues, cap: self.total(), owed: Vec::new() }
    }

    fn total(&self) -> Resources {
        self.nodes.iter().copied().sum()
    }

    fn containers_where(&self, wanted: impl Fn(&Container) -> bool) -> Vec<Container> {
        self.containers.iter().copied().filter(wanted).collect()
    }

    fn all_apps(&self) -> impl Iterator<Item = App> {
        self.apps.iter().map(|app| {
            let (reserved, used): (Vec<_>, _) = self.containers_of(app.id).into_iter().partition(is_reserved);
            let pending = self.requests(app.id).iter().map(|request| request.size.times(request.count.into())).sum();
            App { used: size_of_all(&used), reserved: size_of_all(&reserved), pending, ..*app }
        })
    }
}

/// Every container that a plan evicts, in its order.
pub fn victims(plan: &Plan) -> Vec<ContainerId> {
    plan.evictions.iter().flat_map(|eviction| eviction.containers.clone()).collect()
}

fn is_reserved(container: &Container) -> bool {
    container.state == ContainerState::Reserved
}

fn size_of_all(containers: &[Container]) -> Resources {
    containers.iter().map(|container| container.size).sum()
}

impl Cluster for TestCluster {
    fn now(&self) -> Millis {
        self.now
    }

    fn overview(&self) -> Overview {
        Overview {
            resource_types: vec![heddle_resource::MEMORY.into(), heddle_resource::VCORES.into()],
            counted_types: self.counted_types,
            total: self.total(),
            minimum_allocation: Resources::new(1024, 1),
            partitions: vec![Partition { total: self.total(), ..Partition::default() }],
        }
    }

    fn rules(&self) -> Rules {
        self.rules
    }

    fn queue(&self, id: QueueId) -> Option<Queue> {
        let ((path, capacity), is_leaf) = (self.queues.get(id.index())?.clone(), id != QueueId::ROOT);
        let mut share = Share { capacity, maximum_capacity: 1.0, maximum: self.total(), ..Share::default() };
        share.guarantee = share.maximum.map(|amount| (amount as f32 * capacity) as i64);
        for app in self.all_apps().filter(|app| !is_leaf || app.queue == id) {
            share.used += app.used + app.reserved;
            share.reserved += app.reserved;
            share.demand += app.pending;
            share.unreserved_demand += (app.pending - app.reserved).at_least_zero();
        }
        share.used_of_guarantee = self.overview().scale().divide(share.used, share.guarantee);
        let (parent, shares) = (is_leaf.then_some(QueueId::ROOT), vec![share]);
        let ordering = if is_leaf { "fifo" } else { "utilization" }.into();
        Some(Queue { id, path, parent, is_leaf, ordering, preemptable: true, shares, ..Queue::default() })
    }

    fn apps(&self, leaf: QueueId, _: PartitionId) -> Vec<App> {
        self.all_apps().filter(|app| app.queue == leaf).collect()
    }

    fn app(&self, id: AppId, _: PartitionId) -> Option<App> {
        self.all_apps().find(|app| app.id == id)
    }

    fn tags(&self, app: AppId) -> Vec<String> {
        self.tags.get(&app).cloned().unwrap_or_default()
    }

    fn requests(&self, app: AppId) -> Vec<Request> {
        self.requests.iter().filter(|(owner, _)| *owner == app).map(|(_, request)| request.clone()).collect()
    }

    fn finished_tasks(&self, app: AppId, request: u32) -> RunTimes {
        self.finished_tasks.get(&(app, request)).copied().unwrap_or_default()
    }

    /// Users have no limit short of the whole cluster.
    fn users(&self, leaf: QueueId, partition: PartitionId) -> Vec<User> {
        let (mut used, limit) = (std::collections::BTreeMap::<_, Resources>::new(), self.total());
        self.apps(leaf, partition).iter().for_each(|app| *used.entry(app.user).or_default() += app.used + app.reserved);
        used.into_iter().map(|(id, used)| User { id, used, limit, contended_limit: limit }).collect()
    }

    fn user_name(&self, id: UserId) -> String {
        format!("user{}", id.0)
    }

    fn containers_of(&self, app: AppId) -> Vec<Container> {
        self.containers_where(|container| container.app == app)
    }

    fn containers_on(&self, node: NodeId) -> Vec<Container> {
        self.containers_where(|container| container.node == node && !is_reserved(container))
    }

    fn container(&self, id: ContainerId) -> Option<Container> {
        self.containers.get(id.index()).copied()
    }

    fn nodes(&self, partition: PartitionId) -> Vec<Node> {
        let node = |(&total, id)| {
            let reservation = self.containers_where(|container| container.node == id && is_reserved(container)).pop();
            let free = total - size_of_all(&self.containers_on(id));
            Node { id, partition, total, free, reservation, ..Node::default() }
        };
        self.nodes.iter().zip((0..).map(NodeId)).map(node).collect()
    }

    fn reserved_nodes(&self) -> Vec<Node> {
        self.nodes(PartitionId::DEFAULT).into_iter().filter(|node| node.reservation.is_some()).collect()
    }

    fn past_usage(&self, subject: Subject, _: Millis) -> f64 {
        self.past_usage.get(&subject).copied().unwrap_or_default()
    }

    fn log(&self, line: &str) {
        self.log.borrow_mut().push(line.into());
    }
}
