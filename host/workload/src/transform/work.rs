use std::str::FromStr;

use indexmap::IndexMap;

use super::refusal;
use crate::size::Size;
use crate::{App, Error, Workload};

/// What apps are sorted into queues by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    /// The queue that the trace names.
    Queue,
    User,
    Group,
}

impl FromStr for By {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "queue" => Ok(Self::Queue),
            "user" => Ok(Self::User),
            "group" => Ok(Self::Group),
            _ => Err(refusal(format_args!("{text:?} is not one of queue, user and group"))),
        }
    }
}

impl By {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue",
            Self::User => "user",
            Self::Group => "group",
        }
    }

    /// An app belongs to its first group, or to `none`. The queues `root.a` and `a` are the same.
    pub(super) fn key(self, app: &App) -> &str {
        match self {
            Self::Queue => without_root(&app.queue),
            Self::User => &app.user,
            Self::Group => app.groups.first().map_or("none", String::as_str),
        }
    }
}

pub(super) fn without_root(queue: &str) -> &str {
    queue.strip_prefix("root.").unwrap_or(queue)
}

#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// The mean of the shares of all memory-seconds and of all vcore-seconds.
    pub work: f64,
    pub apps: u64,
}

/// Each key's load, largest first, and in order of appearance on a tie.
pub(super) fn loads(workload: &Workload, by: By) -> IndexMap<String, Load> {
    let (mut used, mut all) = (IndexMap::<&str, ([f64; 2], u64)>::new(), [0.0; 2]);
    for app in &workload.apps {
        let (own, apps) = used.entry(by.key(app)).or_default();
        *apps += 1;
        for tasks in &app.tasks {
            // A task takes at least the minimum allocation, for at least a tick.
            let size = Size::of(&tasks.resources).each_max(Size::MINIMUM);
            let time = f64::from(tasks.count) * tasks.duration.max(1000) as f64;
            for (index, amount) in [size.memory_mib, size.vcores].into_iter().enumerate() {
                own[index] += amount as f64 * time;
                all[index] += amount as f64 * time;
            }
        }
    }
    let work = |own: [f64; 2]| (own[0] / all[0].max(1.0) + own[1] / all[1].max(1.0)) / 2.0;
    let mut loads: IndexMap<_, _> =
        used.into_iter().map(|(key, (own, apps))| (key.into(), Load { work: work(own), apps })).collect();
    loads.sort_by(|_, left, _, right| right.work.total_cmp(&left.work));
    loads
}
