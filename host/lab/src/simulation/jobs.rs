//! A workload's app while it is in the scheduler.

use heddle_core::{RequestSpec, Scheduler};
use heddle_resource::{Amounts, ResourceError};
use heddle_sdk::{ContainerId, Millis, NodeId, QueueId, Resources};
use heddle_workload::{App, TaskGroup, Workload};
use indexmap::IndexSet;

#[derive(Debug, thiserror::Error)]
pub enum WorkloadError {
    #[error("there are no nodes: give --nodes and --node-size, or --nodes-from, or list them in the workload")]
    NoNodes,
    #[error("app {app:?}: {cause}")]
    Size { app: String, cause: ResourceError },
    #[error("app {app:?} prefers the host {host:?}, but the nodes are n1 to n{nodes}")]
    Host { app: String, host: String, nodes: usize },
}

/// Finds what only the config and the nodes can show to be wrong, before any of the workload is played.
pub(super) fn check(workload: &Workload, scheduler: &Scheduler) -> Result<(), WorkloadError> {
    let nodes = scheduler.node_count();
    if nodes == 0 {
        return Err(WorkloadError::NoNodes);
    }
    for app in &workload.apps {
        let resized = app.tasks.iter().flat_map(|group| &group.resizes).map(|resize| &resize.resources);
        for size in app.master.iter().chain(app.tasks.iter().map(|group| &group.resources)).chain(resized) {
            scheduler
                .config()
                .resource_types
                .resolve(size)
                .map_err(|cause| WorkloadError::Size { app: app.name.clone(), cause })?;
        }
        if let Some(host) =
            app.tasks.iter().flat_map(|group| &group.hosts).find(|host| node(host).is_none_or(|id| id.index() >= nodes))
        {
            return Err(WorkloadError::Host { app: app.name.clone(), host: host.clone(), nodes });
        }
    }
    Ok(())
}

fn node(host: &str) -> Option<NodeId> {
    host.strip_prefix('n')?.parse::<u32>().ok()?.checked_sub(1).map(NodeId)
}

/// `amounts` has passed [`check`].
pub(super) fn size(amounts: &Amounts, scheduler: &Scheduler) -> Resources {
    scheduler.config().resource_types.resolve(amounts).unwrap_or_default()
}

pub(super) struct Job {
    /// Into the workload's apps.
    pub index: usize,
    pub queue: QueueId,
    pub master: Option<ContainerId>,
    pub master_size: Resources,
    /// When this attempt's master was first heard from.
    pub began: Option<Millis>,
    /// It has finished or failed, and only waits for its master container to end.
    pub leaving: bool,
    /// The latest tick for which it has been woken by news.
    pub woken_for: Option<Millis>,
    pub groups: Vec<Group>,
    /// The sizes that its tasks have been resized to.
    pub resized: IndexSet<Resources>,
    /// The groups of later stages, the next last.
    later: Vec<u32>,
    /// How many groups of this stage are unfinished.
    open_groups: usize,
    /// Groups of this stage to be asked for.
    pub to_ask: Vec<u32>,
    /// Groups with tasks that have finished since the master was last heard from.
    news: Vec<u32>,
    /// How many tasks of the groups that can start first never have.
    pub unstarted: u64,
}

#[derive(Clone, Default)]
pub(super) struct Group {
    /// After rounding.
    pub size: Resources,
    finished: u32,
    unheard: u32,
    pub running: u32,
    /// How many of its tasks have never started.
    pub fresh: u32,
    /// These three repeat the workload, which would cost each allocation two more cache misses.
    pub duration: Millis,
    pub has_resizes: bool,
    /// It is among those that can start first.
    pub is_first: bool,
    /// For each preempted task, the work that its checkpoints saved. The last starts first, as the scheduler assumes.
    pub saved: Vec<Millis>,
}

impl Job {
    pub fn new(index: usize, app: &App, queue: QueueId) -> Self {
        let wanted = app.tasks.iter().filter(|group| group.count > 0);
        let first = wanted.map(|group| (group.stage, group.delay)).min().unwrap_or_default();
        let group = |tasks: &TaskGroup| Group {
            fresh: tasks.count,
            duration: tasks.duration,
            has_resizes: !tasks.resizes.is_empty(),
            is_first: (tasks.stage, tasks.delay) == first,
            ..Group::default()
        };
        let groups: Vec<_> = app.tasks.iter().map(group).collect();
        let mut job = Self {
            index,
            queue,
            master: None,
            master_size: Resources::ZERO,
            began: None,
            leaving: false,
            woken_for: None,
            resized: IndexSet::new(),
            later: Vec::new(),
            open_groups: 0,
            to_ask: Vec::new(),
            news: Vec::new(),
            unstarted: groups.iter().filter(|group| group.is_first).map(|group| u64::from(group.fresh)).sum(),
            groups,
        };
        job.begin_attempt(app);
        job
    }

    /// A new master knows only of the tasks that the last one had heard to be finished.
    pub fn begin_attempt(&mut self, app: &App) {
        (self.master, self.began, self.open_groups) = (None, None, 0);
        self.news.clear();
        self.to_ask.clear();
        self.groups.iter_mut().for_each(|group| group.unheard = 0);
        self.later = (0..app.tasks.len() as u32)
            .filter(|&index| self.groups[index as usize].finished < app.tasks[index as usize].count)
            .collect();
        self.later.sort_by_key(|&index| std::cmp::Reverse((app.tasks[index as usize].stage, index)));
    }

    #[inline]
    pub fn task_finished(&mut self, index: u32) {
        let group = &mut self.groups[index as usize];
        group.running -= 1;
        group.unheard += 1;
        if group.unheard == 1 {
            self.news.push(index);
        }
    }

    pub fn ask_again(&mut self, index: u32) {
        if !self.to_ask.contains(&index) {
            self.to_ask.push(index);
        }
    }

    /// Hears what has finished, and opens the next stage if this one is done. False once there is nothing left.
    pub fn catch_up(&mut self, app: &App) -> bool {
        for index in self.news.drain(..).map(|index| index as usize) {
            let group = &mut self.groups[index];
            group.finished += std::mem::take(&mut group.unheard);
            self.open_groups -= usize::from(group.finished == app.tasks[index].count);
        }
        if let (0, Some(&next)) = (self.open_groups, self.later.last()) {
            while let Some(index) =
                self.later.pop_if(|index| app.tasks[*index as usize].stage == app.tasks[next as usize].stage)
            {
                self.to_ask.push(index);
                self.open_groups += 1;
            }
        }
        self.open_groups > 0
    }

    /// Calls `send` with the request for all that a group lacks.
    pub fn with_request<T>(
        &self,
        index: u32,
        tasks: &TaskGroup,
        size: Resources,
        send: impl FnOnce(&RequestSpec) -> T,
    ) -> T {
        let group = &self.groups[index as usize];
        send(&RequestSpec {
            id: index,
            priority: tasks.priority,
            size,
            count: tasks.count - group.finished - group.running,
            label: tasks.label.as_deref(),
            preferred_nodes: &tasks.hosts.iter().filter_map(|host| node(host)).collect::<Vec<_>>(),
            time_limit: tasks.time_limit,
            checkpoint_interval: tasks.checkpoint_interval,
        })
    }
}
