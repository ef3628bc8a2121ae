//! What only the whole workload can show to be wrong.

use std::collections::HashMap;

use crate::limits::MAX_NODES;
use crate::{Fault, TaskGroup, Workload};

impl Workload {
    /// [`read`](crate::read) has done this. Do it again after giving a workload other nodes, which `hosts` may name.
    pub fn check(&self) -> Result<(), Fault> {
        self.check_nodes()?;
        let node_count = self.node_count();
        let mut first_named = HashMap::with_capacity(self.apps.len());
        for (index, app) in self.apps.iter().enumerate() {
            let name = app.name.as_str();
            if name.trim().is_empty() {
                return Err(Fault::at(format_args!("apps[{index}]"), "the app's name is empty"));
            }
            if let Some(first) = first_named.insert(name, index) {
                let cause = format_args!("the name {name:?} is already that of apps[{first}]");
                return Err(Fault::at(format_args!("apps[{index}]"), cause));
            }
            for (group, tasks) in app.tasks.iter().enumerate() {
                check_tasks(tasks, node_count).map_err(|cause| {
                    Fault::at(format_args!("apps[{index}].tasks[{group}]"), format_args!("in app {name:?}, {cause}"))
                })?;
            }
        }
        Ok(())
    }

    fn check_nodes(&self) -> Result<(), Fault> {
        let count = self.node_count();
        if count > MAX_NODES {
            return Err(Fault::at("nodes", format_args!("{count} nodes are more than the limit of {MAX_NODES}")));
        }
        let mut exclusive = HashMap::new();
        for (index, group) in self.nodes.iter().enumerate() {
            if let Some(label) = &group.label
                && *exclusive.entry(label).or_insert(group.exclusive) != group.exclusive
            {
                let cause = format_args!("the label {label:?} is exclusive on some nodes and not on others");
                return Err(Fault::at(format_args!("nodes[{index}]"), cause));
            }
        }
        Ok(())
    }
}

/// With no nodes yet, any `n1`, `n2`, ... may come to exist.
fn check_tasks(tasks: &TaskGroup, node_count: u64) -> Result<(), String> {
    if tasks.checkpoint_interval == Some(0) {
        return Err("checkpoint_interval is 0: leave it out for a task that takes no checkpoints".into());
    }
    if !tasks.resizes.is_sorted_by(|one, next| one.after < next.after) {
        return Err("each of the resizes must come later than the one before".into());
    } else if tasks.resizes.last().is_some_and(|last| last.after >= tasks.duration) {
        return Err("a resize comes only once the task's duration is over".into());
    }
    let last = if node_count == 0 { MAX_NODES } else { node_count };
    let number = |host: &str| host.strip_prefix('n').filter(|digits| !digits.starts_with(['0', '+']))?.parse().ok();
    match tasks.hosts.iter().find(|host| number(host).is_none_or(|number: u64| number > last)) {
        Some(host) if node_count == 0 => Err(format!("the host {host:?} is no node: nodes are named n1, n2, ...")),
        Some(host) => Err(format!("the host {host:?} is no node: the nodes are n1 to n{last}")),
        None => Ok(()),
    }
}
