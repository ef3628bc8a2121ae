//! Agents' streams and their leases: what each node is told, and what is made of its reports.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Instant;

use heddle_api::v1::{self, order::Of};
use rustc_hash::FxHashMap;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use super::Host;
use crate::engine::Engine;
use crate::ledger::{ContainerKey, NodeFacts, NodeName, Presence};
use crate::settings::lease_and_margin;
use crate::{Decision, Entry, Input, Refusal, orders};

/// Tells a node's present stream from its earlier ones.
pub type LinkId = u64;

#[derive(Clone)]
pub struct Link {
    pub orders: UnboundedSender<Vec<Of>>,
    pub hang_up: CancellationToken,
}

#[derive(Default)]
pub struct Links {
    open: HashMap<NodeName, (LinkId, Link)>,
    opened: LinkId,
    /// To be sent once the batch is on disk.
    orders: FxHashMap<NodeName, Vec<Of>>,
    /// When each silent node's tasks are certainly dead, both ways round.
    expiries: BTreeSet<(Instant, NodeName)>,
    expiry_of: HashMap<NodeName, Instant>,
}

impl Links {
    /// The last host may have renewed a lease at its last moment, so every one is counted afresh.
    pub fn after_start(engine: &Engine) -> Self {
        let mut links = Self::default();
        for (name, node) in engine.ledger.nodes.iter().filter(|(_, node)| node.presence != Presence::Lost) {
            links.await_expiry(name, node.facts.lease.max(engine.settings.lease));
        }
        links
    }

    fn await_expiry(&mut self, name: &NodeName, lease: u64) {
        self.cancel_expiry(name);
        let expiry = Instant::now() + lease_and_margin(lease);
        self.expiries.insert((expiry, name.clone()));
        self.expiry_of.insert(name.clone(), expiry);
    }

    fn cancel_expiry(&mut self, name: &NodeName) {
        if let Some(expiry) = self.expiry_of.remove(name) {
            self.expiries.remove(&(expiry, name.clone()));
        }
    }

    fn order(&mut self, node: &NodeName, orders: impl IntoIterator<Item = Of>) {
        if self.open.contains_key(node) {
            self.orders.entry(node.clone()).or_default().extend(orders);
        }
    }

    fn is_present(&self, node: &NodeName, id: LinkId) -> bool {
        self.open.get(node).is_some_and(|(present, _)| *present == id)
    }
}

impl Host {
    /// `reports` are of all the containers that the agent knows.
    pub fn admit_node(
        &mut self,
        name: &NodeName,
        mut facts: NodeFacts,
        reports: Vec<v1::ContainerReport>,
        link: Link,
    ) -> Result<LinkId, Refusal> {
        let earlier = self.engine.ledger.nodes.get(name).filter(|node| !node.containers.is_empty());
        facts.lease = earlier.map_or(0, |node| node.facts.lease).max(facts.lease);
        self.take(Input::NodeJoined { node: name.clone(), facts })?;
        self.links.cancel_expiry(name);
        self.links.orders.remove(name);
        self.links.opened += 1;
        let id = self.links.opened;
        self.links.open.insert(name.clone(), (id, link)).into_iter().for_each(|(_, old)| old.hang_up.cancel());

        let known: HashSet<ContainerKey> = reports.iter().filter_map(|report| report.container.parse().ok()).collect();
        self.hear(name, id, reports);
        let ledger = &self.engine.ledger;
        for &key in &ledger.nodes[name].containers {
            self.links.order(name, orders::still_open(ledger, key, known.contains(&key)));
        }
        Ok(id)
    }

    pub fn hear(&mut self, node: &NodeName, id: LinkId, reports: Vec<v1::ContainerReport>) {
        if !self.links.is_present(node, id) {
            return;
        }
        for v1::ContainerReport { container: name, version, resize_error, exit } in reports {
            let key = name.parse::<ContainerKey>().ok();
            let held = key.and_then(|key| Some((key, self.engine.ledger.container(key)?)));
            let held = held.filter(|(_, container)| container.node == *node && container.end.is_none());
            let name = v1::ContainerName { container: name };
            match (held, exit) {
                (Some((container, _)), Some(exit)) => {
                    self.take(Input::Exited { container, exit: orders::exit(exit) }).ok();
                    self.links.order(node, [Of::Forget(name)]);
                }
                (Some((container, held)), None) if held.due_size().is_some() && held.version() == version => {
                    self.take(Input::ResizeReported { container, error: orders::shortened(&resize_error) }).ok();
                }
                (Some(_), None) => {}
                (None, Some(_)) => self.links.order(node, [Of::Forget(name)]),
                (None, None) => self.links.order(node, [Of::Stop(name)]),
            }
        }
    }

    /// The stream has ended, and renews the node's lease no more.
    pub fn unlink(&mut self, name: &NodeName, id: LinkId) {
        if self.links.is_present(name, id) {
            self.links.open.remove(name);
            if self.take(Input::NodeFellSilent(name.clone())).is_ok() {
                self.links.await_expiry(name, self.engine.ledger.nodes[name].facts.lease);
            }
        }
    }

    pub fn is_linked(&self, node: &str) -> bool {
        self.links.open.contains_key(node)
    }

    /// It follows all the orders that have been given so far.
    pub fn order(&mut self, node: &NodeName, order: Of) {
        self.links.order(node, [order]);
    }

    /// Gives up on the nodes whose leases are over, and says when the next one is.
    pub(super) fn expire_leases(&mut self) -> Option<Instant> {
        while let Some((_, name)) = self.links.expiries.first().filter(|(at, _)| *at <= Instant::now()).cloned() {
            self.links.cancel_expiry(&name);
            if self.engine.ledger.nodes.contains_key(&name) {
                self.take(Input::NodeLost(name)).ok();
            }
        }
        self.links.expiries.first().map(|(expiry, _)| *expiry)
    }

    pub(super) fn give_orders(&mut self, entry: &Entry) {
        if matches!(entry.input, Input::Reloaded(_)) && !entry.refused {
            let (nodes, welcome) = (self.links.open.keys().cloned().collect::<Vec<_>>(), orders::welcome(&self.engine));
            nodes.iter().for_each(|node| self.links.order(node, [welcome.clone()]));
        }
        let ledger = &self.engine.ledger;
        let mut order = |key: ContainerKey, order: fn(_, _) -> Option<Of>| {
            if let Some(container) = ledger.container(key).filter(|it| it.launched && it.end.is_none()) {
                self.links.order(&container.node, order(ledger, key));
            }
        };
        if let Some(launched) = entry.input.container().filter(|_| !entry.refused) {
            order(launched, orders::start);
        }
        for decision in &entry.decisions {
            match decision {
                Decision::Granted { container, .. } => order(*container, orders::start),
                Decision::Warned { container, .. } => order(*container, orders::warn),
                Decision::Stopped { container, .. } => order(*container, orders::stop),
                Decision::ResizeDue(container) => order(*container, orders::set_size),
                _ => {}
            }
        }
    }

    pub(super) fn send_orders(&mut self) {
        let Links { open, orders, .. } = &mut self.links;
        let with_link = |(node, orders)| Some((open.get(&node)?.1.orders.clone(), orders));
        let parcels: Vec<_> = orders.drain().filter_map(with_link).collect();
        if !parcels.is_empty() {
            self.once_durable(|| parcels.into_iter().for_each(|(link, orders)| drop(link.send(orders))));
        }
    }
}
