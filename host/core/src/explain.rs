//! Why an app is not getting its next container.

use heddle_sdk::{AppId, Resources};

use crate::Scheduler;
use crate::state::{App, Mode, Stage, State};

/// The first thing in an app's way. Amounts are ready to show.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Blocker {
    #[error("its user already runs the limit of {limit} parallel apps")]
    UserParallelApps { limit: u32 },
    #[error("{queue} already runs its limit of {limit} parallel apps")]
    QueueParallelApps { queue: String, limit: u32 },
    #[error("masters in {queue} hold {held} of the {limit} allowed them, and its own needs {needs}")]
    QueueMasters { queue: String, held: String, limit: String, needs: String },
    #[error("its user's masters in {queue} hold {held} of the {limit} allowed them, and its own needs {needs}")]
    UserMasters { queue: String, held: String, limit: String, needs: String },
    #[error("no node {} is large enough for {size}", if label.is_empty() { "without a label".into() } else { format!("with the label {label}") })]
    NoNodeFits { size: String, label: String },
    #[error("{queue} holds {used}, and {size} more would pass its maximum of {maximum}")]
    Maximum { queue: String, used: String, size: String, maximum: String },
    #[error("its user holds {used} in {queue}, which is over the user limit of {limit}")]
    UserLimit { queue: String, used: String, limit: String },
    #[error("no node has {size} free")]
    NoRoom { size: String },
    #[error("the room for {size} is reserved, or kept for a request that is ahead in line")]
    BehindOthers { size: String },
}

impl Scheduler {
    /// `None` if the app has ended, or is active and waits for nothing.
    pub fn blocker(&self, id: AppId) -> Option<Blocker> {
        let (state, app) = (&self.state, self.state.apps.get(id)?);
        match app.stage {
            Stage::Parked => Some(state.parallel_blocker(app)),
            Stage::Pending => Some(state.master_blocker(app)),
            Stage::Active | Stage::Withdrawn => state.request_blocker(app),
        }
    }
}

impl State {
    fn show(&self, amount: Resources) -> String {
        let shown = self.config.resource_types.show(amount);
        if self.calculator().is_dominant() { shown } else { shown.split(',').next().unwrap_or_default().into() }
    }

    fn parallel_blocker(&self, app: &App) -> Blocker {
        match self
            .lineage(app.queue)
            .find(|&queue| self.parallel_room(queue) == 0)
            .map(|queue| &self.config.queues[queue.index()])
        {
            Some(queue) => Blocker::QueueParallelApps { queue: queue.path.clone(), limit: queue.max_parallel_apps },
            None => Blocker::UserParallelApps { limit: self.accounts[app.user.index()].max_parallel_apps },
        }
    }

    fn master_blocker(&self, app: &App) -> Blocker {
        let ((partition, master), members) = (app.master, &self.leaf(app.queue).members);
        let (queue, needs) = (self.config.queues[app.queue.index()].path.clone(), self.show(master));
        let (held, limit) = (members.pools[partition.index()].masters, self.master_limit(app.queue, partition));
        if !self.calculator().fits(held + master, limit) {
            return Blocker::QueueMasters { queue, held: self.show(held), limit: self.show(limit), needs };
        }
        let (held, limit) = (
            members[app.member].books.get(partition).masters,
            self.user_master_limit(app.queue, app.member, partition),
        );
        Blocker::UserMasters { queue, held: self.show(held), limit: self.show(limit), needs }
    }

    fn request_blocker(&self, app: &App) -> Option<Blocker> {
        let ask = &app.asks[*app.open_asks.first()?];
        let (size, partition, calculator) = (self.show(ask.size), ask.partition, self.calculator());
        let mut nodes = self
            .nodes
            .iter()
            .filter(|node| node.partition == partition && calculator.fits(ask.size, node.total))
            .peekable();
        if nodes.peek().is_none() {
            return Some(Blocker::NoNodeFits { size, label: self.partitions[partition.index()].name.clone() });
        }
        let path = |queue: heddle_sdk::QueueId| self.config.queues[queue.index()].path.clone();
        for (queue, books) in self.lineage(app.queue).map(|queue| (queue, self.books(queue, partition))) {
            let binds = books.share.maximum != self.partitions[partition.index()].total;
            if binds && !calculator.fits(books.used + ask.size, books.share.maximum) {
                return Some(Blocker::Maximum {
                    queue: path(queue),
                    used: self.show(books.used),
                    size,
                    maximum: self.show(books.share.maximum),
                });
            }
        }
        let used = self.leaf(app.queue).members[app.member].books.get(partition).used;
        let limit = self.user_limit(app.queue, app.member, partition, Mode::Own);
        Some(if self.scale.exceeds(used, limit) {
            Blocker::UserLimit { queue: path(app.queue), used: self.show(used), limit: self.show(limit) }
        } else if nodes.any(|node| calculator.has_room(node.free, ask.size)) {
            Blocker::BehindOthers { size }
        } else {
            Blocker::NoRoom { size }
        })
    }
}
