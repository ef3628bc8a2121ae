//! Builds a scheduler from the ledger: at the start, on a reload, and at every snapshot.
//!
//! A running host therefore takes the same path as a recovering one all the time, and a replay can begin at any snapshot.

use std::collections::BTreeSet;

use heddle_config::Config;
use heddle_core::{AppSpec, InvalidRequest, NodeSpec, PastApp, PastContainer, PastRequest, PastWarning, Scheduler};
use heddle_sdk::{AppId, NodeId, QueueId, Resources, RunTimes, Subject};

use super::nodes::describe_access;
use super::{Engine, Ids};
use crate::ledger::*;
use crate::settings::{HostSettings, properties_of};
use crate::{Decision, Input, Refusal, Settings, mirror, policies};

pub struct Built {
    pub scheduler: Scheduler,
    pub ids: Ids,
    pub settings: HostSettings,
}

pub(super) fn settings_after<'a>(input: &'a Input, ledger: &'a Ledger) -> &'a Settings {
    match input {
        Input::Started(settings) | Input::Reloaded(settings) => settings,
        _ => &ledger.settings,
    }
}

impl Engine {
    pub(crate) fn rebuild(&mut self, input: &Input, accept: impl FnOnce(&mut Self)) -> Result<(), Refusal> {
        let built = match input {
            Input::Reloaded(settings) => self.try_reload(settings)?,
            _ => Built::new(&self.ledger, &self.policies, settings_after(input, &self.ledger))?,
        };
        let old = std::mem::replace(&mut self.scheduler, built.scheduler);
        (self.ids, self.settings) = (built.ids, built.settings);
        accept(self);
        self.settle_in(Some(old));
        Ok(())
    }

    /// What the host would run on after a reload. It changes nothing.
    pub fn try_reload(&self, settings: &Settings) -> Result<Built, Refusal> {
        let built = Built::new(&self.ledger, &self.policies, settings)?;
        if !self.ledger.mirror.is_on() {
            self.scheduler.config().check_refresh(built.scheduler.config()).map_err(Refusal::invalid)?;
        }
        Ok(built)
    }

    /// What is left to do once the ledger has accepted the new scheduler's config.
    pub(super) fn settle_in(&mut self, old: Option<Scheduler>) {
        let resource_types = self.scheduler.config().resource_types.names().map(String::from).collect();
        self.decide(Decision::Configured { resource_types, retention: self.settings.retention });
        // All are silent after a start, which the ledger has only now been told of.
        for (name, node) in &self.ledger.nodes {
            self.ids.node(name).into_iter().for_each(|id| describe_access(&mut self.scheduler, id, node));
        }
        policies::after_rebuild(self, old);
        self.recall_usage();
        self.scheduler.finish_restoring();

        let containers = self.ledger.nodes.values().flat_map(|node| node.containers.iter().copied());
        let is_waiting = |it: &Container| it.resizing_to().is_some() && it.due_size().is_none();
        let growing: BTreeSet<_> =
            containers.filter(|&key| self.ledger.container(key).is_some_and(is_waiting)).collect();
        growing.into_iter().for_each(|key| self.seek_room(key));
    }

    /// Gives the scheduler the ledger's decayed usage, and has the ledger keep what its policies read.
    pub(crate) fn recall_usage(&mut self) {
        let read: BTreeSet<_> = self.scheduler.policies().filter_map(|policy| policy.needs().half_life).collect();
        for half_life in read {
            if !self.ledger.usage.is_kept(half_life) {
                self.decide(Decision::UsageKept(half_life));
            }
        }
        for half_life in self.ledger.usage.half_lives() {
            self.scheduler.keep_usage(half_life);
            for (holder, mean) in self.ledger.usage.means(half_life, self.ledger.now) {
                recall_mean(&mut self.scheduler, holder, half_life, mean);
            }
        }
    }
}

fn recall_mean(scheduler: &mut Scheduler, holder: &Holder, half_life: u64, mean: f64) -> Option<()> {
    let queue = |scheduler: &Scheduler, path| Some(QueueId(scheduler.config().find_queue(path)? as u32));
    let subject = match holder {
        Holder::Queue(path) => Subject::Queue(queue(scheduler, path)?),
        Holder::User(name) => Subject::User(scheduler.user_id(name)),
        Holder::App(number) => Subject::App(AppId(*number)),
        Holder::Member { queue: path, user } => {
            let (leaf, user) = (queue(scheduler, path)?, scheduler.user_id(user));
            scheduler.recall_member_usage(leaf, user, half_life, mean);
            return Some(());
        }
    };
    scheduler.recall_usage(subject, half_life, mean);
    Some(())
}

impl Built {
    pub fn new(ledger: &Ledger, policies: &policies::Deployment, stored: &Settings) -> Result<Self, Refusal> {
        let properties = properties_of(stored);
        let mut config = Config::new(&properties).map_err(Refusal::invalid)?;
        config.preemption.observe_only |= ledger.mirror.is_on() && mirror::observes(stored);
        let rearranged;
        let ledger = if config.resource_types.names().eq(&ledger.resource_types) {
            ledger
        } else {
            rearranged = ledger.with_resource_types(config.resource_types.names().map(String::from).collect());
            &rearranged
        };
        crate::tenants::check_config(ledger, &config)?;
        let mut scheduler = policies.scheduler(config, &properties)?;
        scheduler.advance_to(ledger.now);

        let mut built = Self { scheduler, ids: Ids::default(), settings: HostSettings::read(&properties)? };
        if ledger.mirror.is_on() {
            mirror::restore(&mut built, ledger);
            return Ok(built);
        }
        built.restore_nodes(ledger)?;
        built.restore_apps(ledger)?;
        built.restore_containers(ledger);
        Ok(built)
    }

    /// A label that is asked for keeps its partition, even with no node left in it.
    fn restore_nodes(&mut self, ledger: &Ledger) -> Result<(), Refusal> {
        let requests = ledger.live_apps().flat_map(|(_, app)| app.requests.values());
        let mut vacant: BTreeSet<_> = requests.filter_map(|request| request.wish.label.as_deref()).collect();
        vacant.remove("");
        vacant.retain(|label| ledger.nodes.values().all(|node| node.facts.label != *label));

        // The scheduler refuses to add a node below the minimum, so each gets its true size afterwards.
        let least = self.scheduler.config().minimum_allocation;
        let is_exclusive = |label| !self.settings.shared_labels.contains(label);
        let nodes = ledger.nodes.values().map(|node| node.facts.spec());
        let nodes = nodes.map(|spec| NodeSpec { size: spec.size.each_max(least), ..spec });
        let stand_in = |&label| NodeSpec { size: least, rack: "", label: Some(label), exclusive: is_exclusive(label) };
        self.scheduler.add_nodes(nodes.chain(vacant.iter().map(stand_in)))?;
        let mut sizes: Vec<_> =
            ledger.nodes.iter().map(|(name, node)| (self.ids.add_node(name), node.capacity())).collect();
        for _ in vacant {
            let id = self.ids.add_node(&NodeName::default());
            self.scheduler.set_node_open(id, false);
            sizes.push((id, Resources::ZERO));
        }
        self.scheduler.set_node_sizes(sizes);
        Ok(())
    }

    fn restore_apps(&mut self, ledger: &Ledger) -> Result<(), Refusal> {
        for (id, app) in ledger.live_apps() {
            let unfit = |cause: String| {
                Refusal::Conflict(format!(
                    "{} in {} could not go on under this config: {cause}",
                    AppName(id),
                    app.queue
                ))
            };
            let spec = AppSpec { queue: &app.queue, priority: Some(app.priority), ..app.submission.spec() };
            let past = PastApp { submitted: app.submitted, active: app.active, expires: app.expires };
            self.scheduler.number_apps_from(id);
            self.scheduler.restore_app(id, &spec, past).map_err(|cause| unfit(cause.to_string()))?;
            for (number, request) in &app.requests {
                restore_request(&mut self.scheduler, &self.ids, id, *number, request)
                    .map_err(|cause| unfit(format!("it {cause}")))?;
            }
        }
        self.scheduler.number_apps_from(ledger.next_app());
        Ok(())
    }

    fn restore_containers(&mut self, ledger: &Ledger) {
        let on_nodes = ledger.nodes.values().flat_map(|node| &node.containers);
        let mut live: Vec<_> = on_nodes.filter_map(|&key| Some((key, ledger.container(key)?))).collect();
        live.sort_unstable_by_key(|(key, container)| (container.started, *key));
        for (key, container) in live {
            let Some(node) = self.ids.node(&container.node) else { continue };
            let id = self.scheduler.restore_container(container.past(key.app, node));
            self.ids.add_container(key, id);
        }
    }
}

impl Container {
    pub(crate) fn past(&self, app: AppId, node: NodeId) -> PastContainer {
        let warning = |it: &Warning| PastWarning { given: it.given, wait: it.wait, cause: it.cause.for_scheduler() };
        PastContainer {
            app,
            request: Some(self.request),
            node,
            size: self.booked(),
            started: self.started,
            times_preempted: self.task.times_preempted,
            stopping: !self.is_running(),
            last_checkpoint: self.checkpoint,
            warning: self.warning.as_ref().map(warning),
        }
    }
}

pub(crate) fn restore_request(
    scheduler: &mut Scheduler,
    ids: &Ids,
    app: AppId,
    id: u32,
    request: &Request,
) -> Result<(), InvalidRequest> {
    let (count, total, longest) = request.finished;
    let past = PastRequest {
        since: request.since,
        retries: request.retries.iter().map(|task| task.times_preempted).collect(),
        finished: RunTimes { count, mean: total / u64::from(count.max(1)), longest },
    };
    scheduler.restore_request(app, &request.wish.spec(id, &request.wish.preferred(ids)), past)
}
