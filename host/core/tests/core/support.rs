use heddle_capacity::{Capacity, Fair, Fifo, PriorityUtilization, Utilization};
use heddle_config::{Config, Properties, SCHEDULER};
use heddle_core::{AppSpec, Assignment, Decision, Grant, Native, NodeSpec, Policy, RequestSpec, Scheduler};
use heddle_sdk::{AppId, ContainerId, PartitionId, QueueId, Resources};

/// Two equal leaves that any one user may fill.
const USUAL: &str = "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
    root.queues=a,b; root.a.capacity=50; root.b.capacity=50; user-limit-factor=-1; maximum-am-resource-percent=1
    yarn.scheduler.maximum-allocation-mb=65536; yarn.scheduler.maximum-allocation-vcores=64
    yarn.cluster.max-application-priority=10";

/// Victims die in the round after their warning.
pub const PREEMPTING: &str = "yarn.resourcemanager.scheduler.monitor.enable=true
    yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=1000
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round=1
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor=1";

/// So many GiB, and as many vcores.
pub fn units(count: i64) -> Resources {
    Resources::new(1024 * count, count)
}

/// `key=value` settings on top of the usual ones, separated by `;` or lines. Most keys are the scheduler's.
pub fn scheduler(settings: &str, nodes: &[i64]) -> Scheduler {
    scheduler_under(Vec::new(), settings, nodes)
}

pub fn scheduler_under(policies: Vec<Assignment>, settings: &str, nodes: &[i64]) -> Scheduler {
    let mut properties = Properties::default();
    let lines = USUAL.split([';', '\n']).chain(settings.split([';', '\n']));
    for (key, value) in lines.filter_map(|line| line.trim().split_once('=')) {
        properties.set(&format!("{}{key}", if key.starts_with("yarn.") { "" } else { SCHEDULER }), value, "test");
    }
    let mut scheduler = Scheduler::new(Config::new(&properties).unwrap(), Box::new(built_in), policies).unwrap();
    scheduler.add_nodes(nodes.iter().map(|&size| node(size))).unwrap();
    scheduler
}

pub fn node(size: i64) -> NodeSpec<'static> {
    NodeSpec { size: units(size), rack: "/rack", label: None, exclusive: true }
}

fn built_in(name: &str, settings: &[(String, String)]) -> Result<Box<dyn Policy>, String> {
    fn load<P: heddle_sdk::Policy + 'static>(settings: &[(String, String)]) -> Box<dyn Policy> {
        Box::new(Native::<P>::load(settings, "d1").unwrap())
    }
    Ok(match name {
        "capacity" => load::<Capacity>(settings),
        "fair" => load::<Fair>(settings),
        "fifo" => load::<Fifo>(settings),
        "utilization" => load::<Utilization>(settings),
        _ => load::<PriorityUtilization>(settings),
    })
}

pub fn spec(queue: &str) -> AppSpec<'_> {
    AppSpec { queue, user: "ann", account: "ann", ..AppSpec::default() }
}

pub fn tasks(count: u32, size: i64) -> RequestSpec<'static> {
    RequestSpec { count, size: units(size), ..RequestSpec::default() }
}

pub trait Drive {
    fn launch(&mut self, queue: &str, count: u32, size: i64) -> AppId;
    /// Places what waits, checks the invariants, and gives the decisions since the last call.
    fn settle(&mut self) -> Vec<Decision>;
    fn queue(&self, name: &str) -> QueueId;
    fn used_by(&self, queue: &str) -> Resources;
    /// A round, two seconds on.
    fn next_round(&mut self) -> Vec<Decision>;

    fn grants(&mut self) -> Vec<Grant> {
        let grant = |decision| if let Decision::Allocate(grant) = decision { Some(grant) } else { None };
        self.settle().into_iter().filter_map(grant).collect()
    }

    fn nodes_granted(&mut self) -> Vec<u32> {
        self.grants().iter().map(|grant| grant.node.0).collect()
    }

    fn start(&mut self, queue: &str, count: u32, size: i64) -> Vec<ContainerId> {
        self.launch(queue, count, size);
        self.grants().iter().map(|grant| grant.container).collect()
    }
}

impl Drive for Scheduler {
    fn launch(&mut self, queue: &str, count: u32, size: i64) -> AppId {
        let app = self.submit(&spec(queue)).unwrap();
        self.ask(app, &tasks(count, size)).unwrap();
        app
    }

    #[track_caller]
    fn settle(&mut self) -> Vec<Decision> {
        self.place_waiting();
        assert_eq!(self.check_invariants(), Ok(()));
        let mut decisions = Vec::new();
        self.take_decisions(&mut decisions);
        decisions
    }

    fn queue(&self, name: &str) -> QueueId {
        QueueId(self.config().find_queue(name).unwrap() as u32)
    }

    fn used_by(&self, queue: &str) -> Resources {
        self.cluster().queue(self.queue(queue)).unwrap().shares[PartitionId::DEFAULT.index()].used
    }

    fn next_round(&mut self) -> Vec<Decision> {
        self.advance_to(self.cluster().now() + 2000);
        self.run_round();
        self.settle()
    }
}
