//! Turns inputs into decisions. It has no clock and no I/O, so the same inputs give the same decisions again.

mod apps;
mod containers;
mod ids;
mod nodes;
mod rebuild;
mod resize;

use heddle_core::Scheduler;
use heddle_sdk::Millis;

pub use ids::Ids;
pub use rebuild::Built;
pub(crate) use rebuild::restore_request;

use crate::ledger::Ledger;
use crate::settings::HostSettings;
use crate::{Decision, Entry, Input, Refusal, mirror, policies, tenants};

pub struct Engine {
    pub ledger: Ledger,
    /// Built from the ledger, and kept in step with it.
    pub scheduler: Scheduler,
    pub ids: Ids,
    pub settings: HostSettings,
    pub policies: policies::Deployment,
    /// Those of the input in hand.
    decisions: Vec<Decision>,
}

impl Engine {
    /// Takes `opening`, which must be an input that builds a scheduler: `Started`, `Reloaded` or `Rebuilt`.
    pub fn open(
        mut ledger: Ledger,
        policies: policies::Deployment,
        now: Millis,
        opening: Input,
    ) -> Result<(Self, Entry), Refusal> {
        ledger.advance_to(now);
        let built = Built::new(&ledger, &policies, rebuild::settings_after(&opening, &ledger))?;
        let Built { scheduler, ids, settings } = built;
        let mut engine = Self { ledger, scheduler, ids, settings, policies, decisions: Vec::new() };
        engine.accept(&opening, None);
        engine.settle_in(None);
        engine.follow_scheduler();
        let entry = engine.entry(None, opening, false);
        Ok((engine, entry))
    }

    /// Either way the entry belongs in the journal.
    pub fn take(&mut self, now: Millis, by: Option<String>, input: Input) -> (Entry, Result<(), Refusal>) {
        self.ledger.advance_to(now);
        self.scheduler.advance_to(now);
        let outcome = self.dispatch(&input, by.as_deref());
        self.follow_scheduler();
        (self.entry(by, input, outcome.is_err()), outcome)
    }

    fn entry(&mut self, by: Option<String>, input: Input, refused: bool) -> Entry {
        Entry { time: self.ledger.now, by, input, decisions: std::mem::take(&mut self.decisions), refused }
    }

    /// Each arm refuses before it changes anything, then accepts the input, and then decides.
    fn dispatch(&mut self, input: &Input, by: Option<&str>) -> Result<(), Refusal> {
        let accept = |engine: &mut Self| engine.accept(input, by);
        match input {
            Input::Started(_) | Input::Reloaded(_) | Input::Rebuilt => self.rebuild(input, accept)?,
            Input::Offer => self.scheduler.place_waiting(),
            Input::Heartbeat => self.scheduler.heartbeat(),

            Input::NodeJoined { node, facts } => self.join(node, facts, accept)?,
            Input::NodeFellSilent(node) | Input::NodeLost(node) | Input::NodeDrained { node, .. } => {
                self.node(node)?;
                accept(self);
                self.update_node(node);
            }
            Input::NodeRemoved(node) => self.remove_node(node, accept)?,

            Input::Submitted(submission) => self.submit(submission, accept)?,
            Input::Asked { app, request, wish } => {
                self.ask(*app, *request, wish)?;
                accept(self);
            }
            Input::Finished { app, outcome } => {
                self.live_app(*app)?;
                accept(self);
                self.end_app(*app, outcome.clone());
            }
            Input::Moved { app, queue } => self.move_app(*app, queue, accept)?,
            Input::Prioritized { app, priority } => self.prioritize(*app, *priority, accept)?,

            Input::Launched { container, .. } => {
                self.running_container(*container)?;
                accept(self);
            }
            Input::Checkpointed(container) => {
                self.scheduler.note_checkpoint(self.running_container(*container)?.0);
                accept(self);
            }
            Input::Released { container, reason } => {
                self.running_container(*container)?;
                accept(self);
                self.release(*container, reason);
            }
            Input::ResizeAsked(wish) => self.resize(wish, accept)?,
            Input::ResizeReported { container, error } => self.settle_resize(*container, error),
            Input::Exited { container, exit } => self.exited(*container, exit),

            Input::UserAdded { .. } | Input::UserRemoved(_) => accept(self),
            Input::Policy(change) => policies::decide(self, change, accept)?,
            Input::Tenant(change) => tenants::decide(self, change, accept)?,
            Input::Mirror(observation) => mirror::decide(self, observation, accept)?,
        }
        Ok(())
    }

    fn accept(&mut self, input: &Input, by: Option<&str>) {
        self.ledger.take(input, by).expect("an input is checked against the ledger before it is accepted");
    }

    /// The only way in which the engine changes the ledger, besides accepting an input.
    pub(crate) fn decide(&mut self, decision: Decision) {
        self.ledger.apply(&decision).expect("decisions name only what the ledger holds");
        self.decisions.push(decision);
    }

    /// Records what the scheduler has decided, and whatever follows from that.
    pub(crate) fn follow_scheduler(&mut self) {
        let mut decided = Vec::new();
        while self.scheduler.has_decisions() {
            self.scheduler.take_decisions(&mut decided);
            for decision in decided.drain(..) {
                self.follow(decision);
            }
        }
        policies::note_faults(self);
    }
}
