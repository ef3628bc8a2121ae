//! Why an app waits.

use std::cmp::Reverse;
use std::fmt;

use heddle_sdk::{AppId, ContainerId, Millis, PartitionId, QueueId, Resources};

use super::{Blocker, Explainer, Viewer, counted, when};
use crate::state::{App, Ask, Mode, Ranking, Stage};
use crate::{Cause, Scheduler};

/// It prints as one sentence to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AppExplanation {
    /// For its next container, and then for its first growth. Empty if it waits for nothing.
    pub obstacles: Vec<Obstacle>,
    /// In its leaf, and then its queues' among their siblings, where there is a line.
    pub places: Vec<Place>,
    /// What preemption will do, if it waits for room.
    pub outlook: Option<Outlook>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// What the app waits for, such as `for 2 containers of memory=1Gi`.
    pub waits: String,
    pub blocker: Blocker,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// `None` for the app itself.
    pub queue: Option<String>,
    pub within: String,
    /// From 1.
    pub place: u32,
    pub waiting: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// `by_name` is false where the policy named no app, and the room goes to whoever is below a guarantee.
    Warned {
        containers: u32,
        total: String,
        first_in: Millis,
        by_name: bool,
    },
    BelowGuarantee {
        queue: String,
        used: String,
        guarantee: String,
        preempts: bool,
    },
    AtGuarantee {
        queue: String,
        used: String,
        guarantee: String,
    },
}

impl Scheduler {
    /// `None` if the app has ended, or is outside the viewer's subtree.
    pub fn explain_app(&self, id: AppId, viewer: &Viewer) -> Option<AppExplanation> {
        self.explainer(viewer).app(id)
    }

    /// The first thing in an app's way. `None` if it has ended, or waits for nothing.
    pub fn blocker(&self, id: AppId) -> Option<Blocker> {
        self.blockers([id], &Viewer::default()).pop()?
    }

    /// The same for many apps, at little more than the cost of one.
    pub fn blockers(&self, ids: impl IntoIterator<Item = AppId>, viewer: &Viewer) -> Vec<Option<Blocker>> {
        let explainer = self.explainer(viewer);
        let blocker = |id| {
            let app = self.state.apps.get(id).filter(|app| explainer.sees(app.queue))?;
            match app.stage {
                Stage::Parked | Stage::Pending => Some(explainer.obstacles(id, app, false).pop()?.blocker),
                _ => Some(explainer.request_blocker(id, Explainer::next_asks(app).next()?, false)),
            }
        };
        ids.into_iter().map(blocker).collect()
    }
}

impl Explainer<'_> {
    pub(super) fn app(&self, id: AppId) -> Option<AppExplanation> {
        let app = self.state.apps.get(id).filter(|app| self.sees(app.queue))?;
        let partition = Self::next_asks(app).next().map(|ask| ask.partition);
        let (places, is_first) = self.places(id, app, partition);
        let obstacles = self.obstacles(id, app, is_first);
        let for_room = obstacles.iter().any(|obstacle| obstacle.blocker.is_for_room());
        let outlook = partition.filter(|_| for_room).map(|partition| self.outlook(id, app.queue, partition));
        Some(AppExplanation { obstacles, places, outlook })
    }

    fn next_asks(app: &App) -> impl Iterator<Item = &Ask> {
        let (growths, plain) = app.open_asks.split_at(app.first_plain_ask());
        plain.first().into_iter().chain(growths.first()).map(|&ask| &app.asks[ask])
    }

    fn obstacles(&self, id: AppId, app: &App, is_first: bool) -> Vec<Obstacle> {
        let at_gate = |blocker| vec![Obstacle { waits: "to be activated".into(), blocker }];
        let obstacle = |ask: &Ask| {
            let waits = match (ask.grows, ask.id) {
                (Some(_), _) => format!("to grow a container by {}", self.show(ask.size)),
                (None, None) => format!("for its master of {}", self.show(ask.size)),
                (None, Some(_)) => format!("for {} of {}", counted(ask.count, "container"), self.show(ask.size)),
            };
            Obstacle { waits, blocker: self.request_blocker(id, ask, is_first) }
        };
        match app.stage {
            Stage::Parked => at_gate(self.parallel_blocker(app)),
            Stage::Pending => at_gate(self.master_blocker(app)),
            Stage::Active | Stage::Withdrawn => Self::next_asks(app).map(obstacle).collect(),
        }
    }

    /// The places that the viewer may see, and whether the app is first in every line.
    fn places(&self, id: AppId, app: &App, partition: Option<PartitionId>) -> (Vec<Place>, bool) {
        let (state, leaf) = (self.state, self.state.leaf(app.queue));
        let own = match (app.stage, app.seat) {
            (Stage::Parked, _) => (leaf.parked.range(..(app.attempt_began, id)).count(), leaf.parked.len()),
            (Stage::Pending, _) => (leaf.pending.range(..(Reverse(app.priority), id)).count(), leaf.pending.len()),
            (_, Some(seat)) if partition.is_some() => standing(&leaf.ranking, seat),
            _ => return (Vec::new(), false),
        };
        let mut lines = vec![(None, app.queue, own)];
        if let Some(partition) = partition.filter(|_| app.is_active()) {
            lines.extend(state.lineage(app.queue).zip(state.lineage(app.queue).skip(1)).map(|(queue, parent)| {
                let siblings = &state.books(parent, partition).children[Mode::Own as usize];
                (Some(queue), parent, standing(siblings, state.queues[queue.index()].seat))
            }));
        }
        let is_first = lines.iter().all(|(.., (ahead, _))| *ahead == 0);
        let shown = lines
            .into_iter()
            .filter(|(queue, within, (_, waiting))| self.sees(*within) && (queue.is_none() || *waiting > 1));
        let places = shown.map(|(queue, within, (ahead, waiting))| Place {
            queue: queue.map(|queue| self.path(queue)),
            within: self.path(within),
            place: ahead as u32 + 1,
            waiting: waiting as u32,
        });
        (places.collect(), is_first)
    }

    fn outlook(&self, id: AppId, leaf: QueueId, partition: PartitionId) -> Outlook {
        let (state, books) = (self.state, self.state.books(leaf, partition));
        let is_below = state.scale.exceeds(books.share.guarantee, books.used);
        let warned = |is_meant: &dyn Fn(ContainerId, &Cause) -> bool, by_name| {
            let meant = self.doomed().filter(|(container, cause, _)| is_meant(*container, cause));
            let (containers, total, first_in) =
                meant.fold((0, Resources::ZERO, Millis::MAX), |(count, total, first), (container, _, wait)| {
                    (
                        count + 1,
                        total + state.containers.size(&state.containers[container]),
                        first.min(wait.unwrap_or(0)),
                    )
                });
            (containers > 0).then(|| Outlook::Warned { containers, total: self.show(total), first_in, by_name })
        };
        let is_for_anyone = |container: ContainerId, cause: &Cause| {
            let held = &state.containers[container];
            cause.beneficiary.is_none() && held.queue != leaf && state.nodes[held.node.index()].partition == partition
        };
        let (queue, used, guarantee) = (self.path(leaf), self.show(books.used), self.show(books.share.guarantee));
        match warned(&|_, cause| cause.beneficiary == Some(id), true) {
            Some(for_it) => for_it,
            None if !is_below => Outlook::AtGuarantee { queue, used, guarantee },
            None => warned(&is_for_anyone, false).unwrap_or(Outlook::BelowGuarantee {
                queue,
                used,
                guarantee,
                preempts: self.preempts,
            }),
        }
    }
}

/// How many who wait are ahead of a seat, and how many wait in all.
fn standing(ranking: &Ranking, seat: u32) -> (usize, usize) {
    let own = ranking.rank(seat);
    (ranking.waiting().filter(|other| *other < own).count(), ranking.waiting().count())
}

impl fmt::Display for AppExplanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<_> = self.obstacles.iter().map(Obstacle::to_string).collect();
        if lines.is_empty() {
            return out.write_str("It waits for nothing.");
        }
        lines.extend(self.places.iter().map(Place::to_string));
        lines.extend(self.outlook.iter().map(Outlook::to_string));
        lines.push(format!("It can run {}.", self.obstacles[0].blocker.remedy()));
        out.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "It waits {}: {}.", self.waits, self.blocker)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (who, kind) = self.queue.as_deref().map_or(("It", "app"), |queue| (queue, "queue"));
        write!(out, "{who} is number {} of {} waiting in {}.", self.place, counted(self.waiting, kind), self.within)
    }
}

impl fmt::Display for Outlook {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Warned { containers, total, first_in, by_name } => {
                let whom = if *by_name { "it" } else { "queues below their guarantee, as its own is" };
                let (containers, first) = (counted(*containers, "container"), when(*first_in));
                write!(out, "Preemption has warned {containers}, holding {total}, for {whom}. A kill may come {first}.")
            }
            Self::BelowGuarantee { queue, used, guarantee, preempts } => {
                let so = if *preempts { "so preemption may make room" } else { "but preemption is off" };
                write!(out, "{queue} holds {used}, less than its guarantee of {guarantee}, {so}.")
            }
            Self::AtGuarantee { queue, used, guarantee } => {
                write!(out, "{queue} holds {used}, which covers its guarantee of {guarantee}: more would be borrowed.")
            }
        }
    }
}
