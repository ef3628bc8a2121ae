//! `heddle.v1.Cluster`.

use heddle_api::v1::{self, cluster_server::Cluster};
use heddle_sdk::Resources;
use tonic::Request;

use super::{Answer, Calls};
use crate::access::Admits::{Administrators, Users};
use crate::access::{Caller, Rule};
use crate::ledger::{Node, Presence};
use crate::{Host, Input, settings, show};

pub const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Cluster/Status", admits: Users },
    Rule { path: "/heddle.v1.Cluster/ListNodes", admits: Users },
    Rule { path: "/heddle.v1.Cluster/ListQueues", admits: Users },
    Rule { path: "/heddle.v1.Cluster/Drain", admits: Administrators },
    Rule { path: "/heddle.v1.Cluster/RemoveNode", admits: Administrators },
    Rule { path: "/heddle.v1.Cluster/Reload", admits: Administrators },
];

#[tonic::async_trait]
impl Cluster for Calls {
    async fn status(&self, request: Request<v1::StatusRequest>) -> Answer<v1::ClusterStatus> {
        self.read(request, |host, caller, _| Ok(status(host, caller))).await
    }

    async fn list_nodes(&self, request: Request<v1::ListNodesRequest>) -> Answer<v1::Nodes> {
        self.read(request, |host, caller, _| {
            let ledger = &host.engine.ledger;
            let mut nodes: Vec<_> = ledger.nodes.iter().map(|(name, node)| show::node(ledger, name, node)).collect();
            if caller.subtree().is_some() {
                nodes.iter_mut().for_each(|node| node.only_account.clear());
            }
            Ok(v1::Nodes { nodes })
        })
        .await
    }

    async fn list_queues(&self, request: Request<v1::ListQueuesRequest>) -> Answer<v1::Queues> {
        self.read(request, |host, caller, _| Ok(v1::Queues { queues: show::queues(&host.engine, caller.top()) })).await
    }

    async fn drain(&self, request: Request<v1::DrainRequest>) -> Answer<v1::Node> {
        self.change(request, |host, caller, _, v1::DrainRequest { node, undo }| {
            host.engine.node(&node)?;
            host.request(&caller.name, Input::NodeDrained { node: node.as_str().into(), draining: !undo })?;
            Ok(show::node(&host.engine.ledger, &node, host.engine.node(&node)?))
        })
        .await
    }

    async fn remove_node(&self, request: Request<v1::NodeName>) -> Answer<v1::Done> {
        self.change(request, |host, caller, _, name| {
            host.engine.node(&name.node)?;
            host.request(&caller.name, Input::NodeRemoved(name.node.into())).map(|_| v1::Done {})
        })
        .await
    }

    async fn reload(&self, request: Request<v1::ReloadRequest>) -> Answer<v1::Reloaded> {
        let (new, warnings) = tokio::task::block_in_place(|| self.shared.options.sources.read())?;
        self.change(request, move |host, caller, _, request| {
            host.check_own_cluster()?;
            let old = host.engine.ledger.settings.clone();
            let changes = if new == old {
                Vec::new()
            } else if request.dry_run {
                let built = host.engine.try_reload(&new)?;
                settings::changes((&old, host.engine.scheduler.config()), (&new, built.scheduler.config()))
            } else {
                let before = host.engine.scheduler.config().clone();
                host.request(&caller.name, Input::Reloaded(new.clone()))?;
                settings::changes((&old, &before), (&new, host.engine.scheduler.config()))
            };
            Ok(v1::Reloaded { changes, warnings })
        })
        .await
    }
}

fn status(host: &Host, caller: &Caller) -> v1::ClusterStatus {
    let ledger = &host.engine.ledger;
    let mut status = v1::ClusterStatus {
        version: env!("CARGO_PKG_VERSION").into(),
        started: ledger.on_the_clock(host.started),
        user: caller.name.clone(),
        nodes: ledger.nodes.values().filter(|node| !node.capacity().is_zero()).count() as u32,
        total: show::amounts(ledger, ledger.nodes.values().map(Node::capacity).sum()),
        warnings: if caller.subtree().is_none() { warnings(host) } else { Vec::new() },
        ..Default::default()
    };
    let mut used = Resources::ZERO;
    for (_, app) in ledger.all_apps().filter(|(_, app)| !app.is_over() && caller.sees(&app.queue)) {
        match show::state_of(app) {
            v1::app::State::Waiting => status.apps_waiting += 1,
            v1::app::State::Running => status.apps_running += 1,
            _ => {}
        }
        (status.containers, used) = (status.containers + app.live, used + app.used.0);
    }
    v1::ClusterStatus { used: show::amounts(ledger, used), ..status }
}

fn warnings(host: &Host) -> Vec<String> {
    let nodes = &host.engine.ledger.nodes;
    let about = |what: &str, holds: fn(&Node) -> bool| {
        let mut names = nodes.iter().filter(|(_, node)| holds(node)).map(|(name, _)| name);
        Some(match (names.next()?, names.count()) {
            (name, 0) => format!("{what}: {name}"),
            (name, more) => format!("{what}: {name} and {more} more"),
        })
    };
    if host.engine.ledger.mirror.is_on() {
        let away = "no ResourceManager is connected: see its log, and `heddle yarn setup`";
        return host.disk_trouble().into_iter().chain((!host.mirror.is_connected()).then(|| away.into())).collect();
    }
    let all = [
        host.disk_trouble(),
        nodes.is_empty().then(|| "no node has joined: run `heddle agent`, or `heddle serve --local`".into()),
        about("silent, and presumed to run its tasks", |node| node.presence == Presence::Silent),
        about("lost", |node| node.presence == Presence::Lost && !node.draining),
        about("limits are not enforced", |node| node.takes_work() && node.facts.enforcement.is_empty()),
    ];
    all.into_iter().flatten().collect()
}
