//! One exchange with the plug-in: its update, perhaps a round, and the answer.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use heddle_core::Line;
use heddle_sdk::{Millis, QueueId};
use serde::{Deserialize, Serialize};

use super::{Advice, Observation, Update};
use crate::engine::Engine;
use crate::host::{Clock, Host};
use crate::ledger::{AppName, Ledger, NodeName};
use crate::{Decision, Input, Refusal, Settings, policies};

#[derive(Default)]
pub struct Live {
    is_on: bool,
    connections: u64,
    /// Known once a connection's first update has been taken.
    lag: Option<Millis>,
    /// As the plug-in has them, by queue and label.
    orders: HashMap<(String, String), Vec<Arc<str>>>,
    /// The plug-in's own, as it last reported them.
    pub counters: BTreeMap<String, u64>,
}

impl Live {
    pub fn new(ledger: &Ledger) -> Self {
        Self { is_on: ledger.mirror.is_on(), ..Self::default() }
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn is_connected(&self) -> bool {
        self.lag.is_some()
    }
}

/// Which one it is. Only the latest is heard.
#[derive(Clone, Copy)]
pub struct Connection(u64);

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The plug-in logs this, and goes on without us.
    pub refusal: Option<String>,
    pub actions: Vec<Action>,
    /// Those that have changed.
    pub orders: Vec<Order>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub verb: Verb,
    pub container: Arc<str>,
    pub node: Option<NodeName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verb {
    Warn,
    Kill,
    Unreserve,
    Move,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub queue: String,
    pub label: String,
    /// Ids of apps or paths of queues. `None` brings back Hadoop's own order.
    pub line: Option<Vec<Arc<str>>>,
}

impl Connection {
    pub fn open(host: &mut Host) -> Self {
        Self(host.mirror.connections).close(host);
        host.mirror.connections += 1;
        Self(host.mirror.connections)
    }

    pub fn close(self, host: &mut Host) {
        if self.0 == host.mirror.connections {
            (host.mirror.lag, host.mirror.orders) = Default::default();
            host.clock = Clock::new(&host.engine.ledger);
        }
    }

    /// `settings` take the place of the update's own. After a refusal the connection is of no more use.
    pub fn exchange(self, host: &mut Host, settings: Option<Settings>, mut update: Update) -> Result<Answer, Refusal> {
        if self.0 != host.mirror.connections {
            return Err(Refusal::Conflict("another ResourceManager has connected since".into()));
        } else if let Some(trouble) = host.disk_trouble() {
            return Err(Refusal::Exhausted(trouble));
        }
        let is_whole = !host.mirror.is_connected();
        let lag = *host.mirror.lag.get_or_insert(host.engine.ledger.now.saturating_sub(update.now));
        // Waits are measured on the clock of whoever gave the warnings.
        host.clock.set(update.now.saturating_add(lag).max(host.engine.ledger.now));
        if let Some(settings) = settings.filter(|settings| *settings != host.engine.ledger.settings) {
            host.take(Input::Reloaded(settings))?;
        }
        host.mirror.counters = std::mem::take(&mut update.counters);
        let is_round = update.round;
        // An idle cluster writes nothing.
        let is_due = host.engine.scheduler.has_lines() || host.engine.ledger.mirror.gives_up_at(host.clock.now());
        if is_whole || is_due || !update.is_empty() {
            host.take(Input::Mirror(Box::new(Observation { is_whole, lag, update })))?;
        }
        let mut actions = Vec::new();
        if is_round {
            check_complete(&host.engine)?;
            for decision in policies::run_round(host) {
                report(&host.engine.ledger, &decision);
                actions.extend(action(&host.engine, &decision));
            }
        }
        Ok(Answer { refusal: None, actions, orders: host.mirror.new_orders(&host.engine) })
    }
}

impl Live {
    fn new_orders(&mut self, engine: &Engine) -> Vec<Order> {
        let lines = engine.scheduler.lines();
        let path = |queue: QueueId| engine.scheduler.config().queues[queue.index()].path.clone();
        let name = |app: heddle_sdk::AppId| engine.ledger.mirror.app_names.name(app.0).cloned();
        let named = lines.into_iter().map(|line| match line {
            Line::Apps { leaf, apps } => ((path(leaf), String::new()), apps.into_iter().filter_map(name).collect()),
            Line::Children { parent, label, children } => {
                ((path(parent), label), children.into_iter().map(|child| path(child).into()).collect())
            }
        });
        let before = std::mem::replace(&mut self.orders, named.collect());
        let changed = self.orders.iter().filter(|(siblings, line)| before.get(*siblings) != Some(*line));
        let dropped = before.keys().filter(|siblings| !self.orders.contains_key(*siblings));
        let all = changed.map(|(siblings, line)| (siblings, Some(line.clone()))).chain(dropped.map(|it| (it, None)));
        all.map(|((queue, label), line)| Order { queue: queue.clone(), label: label.clone(), line }).collect()
    }
}

/// No policy may choose victims in a cluster that it sees only a part of.
fn check_complete(engine: &Engine) -> Result<(), Refusal> {
    let Engine { ledger, scheduler, ids, .. } = engine;
    let mut apps = ledger.mirror.attempts.keys().map(|app| heddle_sdk::AppId(*app));
    if let Some(id) = apps.find(|id| scheduler.queue_of(*id).is_none()) {
        let queue = ledger.app(id).map_or("", |app| &app.queue);
        return Err(Refusal::Conflict(format!("{} is in {queue}, which the settings do not make a leaf", AppName(id))));
    }
    let missing = ledger.mirror.nodes.iter().find(|name| ids.node(name).is_none());
    missing.map_or(Ok(()), |name| Err(Refusal::Conflict(format!("the node {name} could not be added"))))
}

fn report(ledger: &Ledger, decision: &Decision) {
    if let Decision::Observed { container, cause } = decision
        && let Some(name) = ledger.mirror.container_names.name(*container)
    {
        tracing::info!("would preempt {}: {:?}", name.escape_debug(), cause.in_words(ledger, container.app));
    }
}

fn action(engine: &Engine, decision: &Decision) -> Option<Action> {
    let (verb, container, node) = match decision {
        Decision::Warned { container, .. } => (Verb::Warn, container, None),
        Decision::Advised(Advice::Kill { container, .. }) => (Verb::Kill, container, None),
        Decision::Advised(Advice::Unreserve(reservation)) => (Verb::Unreserve, reservation, None),
        Decision::Advised(Advice::Move { reservation, to }) => (Verb::Move, reservation, Some(to.clone())),
        _ => return None,
    };
    Some(Action { verb, container: engine.ledger.mirror.container_names.name(*container)?.clone(), node })
}
