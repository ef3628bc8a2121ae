//! One frozen moment of a cluster. It is rebuilt in a real scheduler, so that a policy sees real facts.

mod play;
mod rebuild;

use std::sync::Arc;

use heddle_core::Scheduler;
use heddle_lab::Observer;
use heddle_resource::Amounts;
use heddle_sdk::Millis;
use heddle_workload::{App, Fault, TaskGroup, Workload, amounts, time};
use serde::Deserialize;

use super::{fault, names};
use play::Stage;

/// Each is placed one by one.
const MAX_RUNNING: u64 = 2_000_000;

pub(crate) struct Moment(Vec<FrozenApp>);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an app: a map with `name`, and `running` or `waiting`")]
pub(crate) struct FrozenApp {
    pub name: String,
    pub queue: Option<Arc<str>>,
    pub user: Option<Arc<str>>,
    pub priority: Option<i32>,
    pub label: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default, with = "amounts::optional")]
    pub master: Option<Arc<Amounts>>,
    pub master_node: Option<String>,
    #[serde(default, with = "time::optional")]
    pub age: Option<Millis>,
    #[serde(default, with = "time::optional")]
    pub deadline: Option<Millis>,
    pub running: Option<Vec<Group>>,
    #[serde(default)]
    pub waiting: Vec<Group>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a group of containers, such as {count: 4, age: 10m}")]
pub(crate) struct Group {
    pub name: Option<String>,
    pub count: Option<u32>,
    #[serde(with = "amounts::optional")]
    pub resources: Option<Arc<Amounts>>,
    #[serde(with = "time")]
    pub age: Millis,
    pub node: Option<String>,
    pub priority: Option<i32>,
    pub label: Option<String>,
    #[serde(with = "time::optional")]
    pub checkpoint_interval: Option<Millis>,
    #[serde(with = "time::optional")]
    pub time_limit: Option<Millis>,
    pub times_preempted: u32,
}

impl FrozenApp {
    /// The running ones come first. A group's place here is the id of its request.
    fn groups(&self) -> impl Iterator<Item = &Group> {
        self.running.iter().flatten().chain(&self.waiting)
    }

    fn running_groups(&self) -> usize {
        self.running.as_ref().map_or(0, Vec::len)
    }

    fn age(&self) -> Millis {
        self.age.or(self.groups().map(|group| group.age).max()).unwrap_or(0)
    }

    /// Where a group, or else the master, stands in the file.
    fn place(&self, index: usize, group: Option<usize>) -> String {
        match group.map(|group| (group, group.checked_sub(self.running_groups()))) {
            None => format!("apps[{index}].master"),
            Some((group, None)) => format!("apps[{index}].running[{group}]"),
            Some((_, Some(group))) => format!("apps[{index}].waiting[{group}]"),
        }
    }

    fn check(&self, index: usize) -> Result<(), Fault> {
        for (place, group) in self.groups().enumerate() {
            let refuse = |cause| Err(fault(self.place(index, Some(place)), cause));
            if group.age > self.age() {
                return refuse("it is older than its app");
            } else if group.name.as_deref() == Some(names::MASTER) {
                return refuse("`master` stands for the app's master: give the group another name");
            } else if group.count.is_some_and(|count| u64::from(count) > MAX_RUNNING) {
                return refuse("a group has at most 2,000,000 containers");
            }
        }
        Ok(())
    }
}

impl Group {
    fn tasks(&self) -> TaskGroup {
        let plain = TaskGroup::new(self.count.unwrap_or(1), self.resources.clone().unwrap_or_default(), 0);
        TaskGroup {
            priority: self.priority.unwrap_or(plain.priority),
            label: self.label.clone(),
            checkpoint_interval: self.checkpoint_interval,
            time_limit: self.time_limit,
            ..plain
        }
    }
}

impl Moment {
    pub fn new(apps: Vec<FrozenApp>) -> Result<Self, Fault> {
        apps.iter().enumerate().try_for_each(|(index, app)| app.check(index))?;
        let running = apps.iter().flat_map(|app| app.running.iter().flatten());
        if running.map(|group| u64::from(group.count.unwrap_or(1))).sum::<u64>() > MAX_RUNNING {
            return Err(fault("apps", "a moment has at most 2,000,000 running containers"));
        }
        Ok(Self(apps))
    }

    /// Its apps as a workload has them, which is how observers know them.
    pub fn apps(&self) -> Vec<App> {
        let thaw = |app: &FrozenApp| {
            let plain = App::new(&app.name, app.groups().map(Group::tasks).collect());
            App {
                queue: app.queue.clone().unwrap_or(plain.queue),
                user: app.user.clone().unwrap_or(plain.user),
                priority: app.priority,
                label: app.label.clone(),
                master: app.master.clone(),
                tags: app.tags.clone(),
                deadline: app.deadline,
                ..plain
            }
        };
        self.0.iter().map(thaw).collect()
    }

    pub fn group_name(&self, app: usize, group: usize) -> Option<&str> {
        self.0[app].groups().nth(group)?.name.as_deref()
    }

    /// Rebuilds the moment, runs the clock on from it, and returns for how long. `workload` has its [`apps`](Self::apps).
    pub fn play(
        &self,
        workload: &Workload,
        scheduler: &mut Scheduler,
        observer: &mut impl Observer,
    ) -> Result<Millis, Fault> {
        let mut stage = Stage::new(workload, scheduler, observer);
        stage.rebuild(&self.0)?;
        stage.run()
    }
}
