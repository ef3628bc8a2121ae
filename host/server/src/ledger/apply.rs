//! What each input and each decision does to the ledger.

use heddle_sdk::{AppId, Millis, Resources};

use super::*;
use crate::{Decision, Entry, Input};

impl Ledger {
    /// Brings the ledger to where it was after `entry` was first made.
    pub fn recall(&mut self, entry: &Entry) -> Misfit {
        self.advance_to(entry.time);
        if !entry.refused {
            self.take(&entry.input, entry.by.as_deref())?;
        }
        entry.decisions.iter().try_for_each(|decision| self.apply(decision))
    }

    pub(crate) fn advance_to(&mut self, now: Millis) {
        self.now = self.now.max(now);
        self.forget_the_old();
    }

    pub(crate) fn take(&mut self, input: &Input, by: Option<&str>) -> Misfit {
        let now = self.now;
        match input {
            Input::Started(settings) => {
                let connected = self.nodes.values_mut().filter(|node| node.presence == Presence::Connected);
                connected.for_each(|node| node.presence = Presence::Silent);
                self.settings.clone_from(settings);
            }
            Input::Reloaded(settings) => self.settings.clone_from(settings),

            Input::NodeJoined { node, facts } => {
                self.nodes.entry(node.clone()).or_default();
                self.change_node(node, |node| (node.facts, node.presence) = (facts.clone(), Presence::Connected))?
            }
            Input::NodeFellSilent(node) => self.change_node(node, |node| node.presence = Presence::Silent)?,
            Input::NodeLost(node) => self.change_node(node, |node| node.presence = Presence::Lost)?,
            Input::NodeDrained { node, draining } => self.change_node(node, |node| node.draining = *draining)?,
            Input::NodeRemoved(node) => self.total -= counted_size(&self.nodes.remove(node)?),

            Input::Submitted(submission) => drop(self.add_app((**submission).clone(), now)),
            Input::Launched { container, command } => self.change_container(*container, |container| {
                (container.launched, container.command) = (true, Some(command.clone()));
            })?,
            Input::Checkpointed(container) => self.change_container(*container, |it| it.checkpoint = Some(now))?,

            Input::UserAdded { name, user } => {
                self.users.insert(name.clone(), user.clone());
                self.users_added += 1;
            }
            Input::UserRemoved(name) => drop(self.users.remove(name)),

            Input::Policy(change) => policies::record(self, change, by)?,
            Input::Tenant(change) => tenants::record(self, change)?,
            Input::Mirror(observation) => mirror::record(self, observation)?,
            // These change the ledger only by the decisions that follow.
            Input::Rebuilt
            | Input::Offer
            | Input::Heartbeat
            | Input::Asked { .. }
            | Input::Finished { .. }
            | Input::Moved { .. }
            | Input::Prioritized { .. }
            | Input::Released { .. }
            | Input::ResizeAsked(_)
            | Input::ResizeReported { .. }
            | Input::Exited { .. } => {}
        }
        tenants::audit(self, input, by);
        Some(())
    }

    pub(crate) fn apply(&mut self, decision: &Decision) -> Misfit {
        let now = self.now;
        match decision {
            Decision::Configured { resource_types, retention } => {
                self.retention = *retention;
                self.set_resource_types(resource_types)
            }
            Decision::UsageKept(half_life) => {
                self.usage.keep(*half_life, &self.apps, self.total, now);
                Some(())
            }

            Decision::Placed { app: id, queue, priority, expires } => {
                let app = self.apps.get_mut(&id.0)?;
                self.usage.charge(*id, app, Resources::ZERO - app.used.0, self.total, now);
                (app.queue, app.priority, app.expires) = (queue.clone(), *priority, *expires);
                self.usage.charge(*id, app, app.used.0, self.total, now);
                Some(())
            }
            Decision::Activated(app) => self.apps.get_mut(&app.0).map(|app| app.active = true),
            Decision::Requested { app, request, wish } => {
                self.apps.get_mut(&app.0).map(|app| app.ask(*request, wish, now))
            }
            Decision::AppEnded { app, outcome } => self.end_app(*app, outcome, now),

            Decision::Granted { container, request, node, by } => self.grant(*container, *request, node, by),
            Decision::Warned { container, wait, cause } => self.change_container(*container, |container| {
                container.warning = Some(Warning { given: now, wait: *wait, cause: cause.clone() });
            }),
            Decision::Reprieved(container) => self.change_container(*container, |it| it.warning = None),
            Decision::Stopped { container, why } => self.change_container(*container, |container| {
                (container.stop, container.warning) = (Some(Box::new(why.clone())), None);
            }),
            Decision::Ended { container, exit } => self.end_container(*container, exit, now),

            Decision::ResizeAccepted { container, size } => self.change_container(*container, |container| {
                let resizes = Resizes { version: container.version() + 1, target: Some(*size), ..Resizes::default() };
                container.resizes = Some(Box::new(resizes));
            }),
            Decision::ResizeDue(container) => self.change_container(*container, |container| {
                container.resizes.iter_mut().for_each(|resizes| resizes.is_due = true);
            }),
            Decision::ResizeSettled { container, error } => self.change_container(*container, |container| {
                let resizes = container.resizes.get_or_insert_default();
                container.size = resizes.target.take().filter(|_| error.is_empty()).unwrap_or(container.size);
                (resizes.is_due, resizes.error) = (false, error.clone());
            }),

            Decision::Policy(finding) => policies::record_finding(self, finding),
            Decision::Advised(advice) => mirror::note_advice(self, advice),
            Decision::Reserved { .. } | Decision::Observed { .. } => Some(()),
        }
    }

    pub(crate) fn add_app(&mut self, submission: Submission, submitted: Millis) -> AppId {
        let id = self.next_app();
        self.apps.insert(id.0, App { submission, submitted, ..App::default() });
        self.apps_submitted += 1;
        self.index_app(id);
        id
    }

    pub(crate) fn end_app(&mut self, id: AppId, outcome: &Outcome, time: Millis) -> Misfit {
        let app = self.apps.get_mut(&id.0)?;
        app.end = Some((time, outcome.clone()));
        app.requests.values_mut().for_each(|request| (request.wish.count, request.retries) = (0, Vec::new()));
        app.submission.tasks.iter_mut().for_each(|tasks| tasks.command = Default::default());
        self.usage.forget(id);
        self.note_if_over(id);
        Some(())
    }

    fn change_node(&mut self, name: &NodeName, change: impl FnOnce(&mut Node)) -> Misfit {
        let node = self.nodes.get_mut(name)?;
        self.total -= counted_size(node);
        change(node);
        self.total += counted_size(node);
        Some(())
    }

    /// As it would be under a config with these types.
    pub(crate) fn with_resource_types(&self, names: Vec<String>) -> Self {
        let mut copy = self.clone();
        copy.set_resource_types(&names);
        copy
    }

    /// Amounts follow their types by name. Those of a type that is no longer declared are dropped.
    fn set_resource_types(&mut self, names: &[String]) -> Misfit {
        let old = std::mem::replace(&mut self.resource_types, names.to_vec());
        if old == names {
            return Some(());
        }
        let from: Vec<_> = names.iter().map(|name| old.iter().position(|old| old == name)).collect();
        let mut sizes: Vec<_> = self.nodes.values_mut().map(|node| &mut node.facts.size).collect();
        sizes.extend(self.usage.sizes());
        for app in self.apps.values_mut() {
            sizes.push(&mut app.used);
            sizes.extend(app.submission.tasks.iter_mut().map(|tasks| &mut tasks.wish.size));
            sizes.extend(app.requests.values_mut().map(|request| &mut request.wish.size));
            for container in app.containers.values_mut() {
                sizes.push(&mut container.size);
                sizes.extend(container.resizes.iter_mut().flat_map(|resizes| &mut resizes.target));
            }
        }
        sizes.into_iter().for_each(|size| size.rearrange(&from));
        self.reindex()
    }
}
