//! An application's priority: defaults, the cluster's ceiling, who may use which, and mappings by workflow.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{AccessList, Rejection, Submission};
use crate::reader::{Keys, Value, split};
use crate::{Config, SCHEDULER};

/// One `[user=... group=... max_priority=... default_priority=...]` of `acl_application_max_priority`.
#[derive(Clone, Debug)]
pub(crate) struct PriorityGrant {
    holders: AccessList,
    maximum: i32,
    default: Option<i32>,
}

impl PriorityGrant {
    pub fn read(value: Value) -> Vec<Self> {
        let entries = value.text().split(']').filter_map(|part| Some(part.split_once('[')?.1.trim()));
        let read = |entry| {
            let form = "[user=NAMES group=NAMES max_priority=N default_priority=N]";
            Self::parse(entry, value).or_else(|| value.expected(&format!("a list of {form}")))
        };
        entries.filter(|entry| !entry.is_empty()).filter_map(read).collect()
    }

    fn parse(entry: &str, value: Value) -> Option<Self> {
        let (mut holders, mut maximum, mut default) = (Vec::new(), None, None);
        for (key, text) in entry.split(' ').filter_map(|pair| pair.split_once('=')).filter(|(_, text)| !text.is_empty())
        {
            match key.trim().to_ascii_lowercase().as_str() {
                "group" if holders.is_empty() => {
                    value.misread("Hadoop takes a group= that comes first for a list of users: put user= before it");
                    holders.push(text.trim());
                }
                "user" | "group" => holders.push(text.trim()),
                "max_priority" => maximum = Some(text.parse().ok()?),
                "default_priority" => default = Some(text.parse::<i32>().ok()?.max(0)),
                _ => return None,
            }
        }
        holders.truncate(2);
        let holders = (!holders.is_empty()).then(|| AccessList::parse(&holders.join(" ")))?;
        Some(Self { holders, maximum: maximum?, default })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Priorities {
    ceiling: i32,
    workflow_tag: String,
    /// By queue path, then by workflow. Empty unless the mappings are enabled.
    workflows: HashMap<String, HashMap<String, i32>>,
}

impl Priorities {
    pub fn read(all: &Keys) -> Self {
        let mut workflows = HashMap::<_, HashMap<_, _>>::new();
        let is_enabled = all.under(SCHEDULER).is_on("workflow-priority-mappings-override.enable");
        if let Some(list) = all.under(SCHEDULER).get("workflow-priority-mappings") {
            for mapping in list.items() {
                match split(mapping, &[':']).collect::<Vec<_>>()[..] {
                    [workflow, queue, priority] if let Ok(priority) = priority.parse() => {
                        workflows.entry(queue.into()).or_default().insert(workflow.to_lowercase(), priority);
                    }
                    _ => list.fault(format!("{mapping:?} is not WORKFLOW:QUEUE:PRIORITY")),
                }
            }
        }
        Self {
            ceiling: all.integer("yarn.cluster.max-application-priority").unwrap_or(0),
            workflow_tag: all.get("yarn.workflow-id.tag-prefix").map_or("workflowid:", Value::text).into(),
            workflows: if is_enabled { workflows } else { HashMap::new() },
        }
    }
}

impl Config {
    /// The priority asked for, or else the default, cut to the cluster's ceiling.
    pub(super) fn permitted_priority(
        &self,
        submission: &Submission,
        asked: Option<i32>,
        queue: Option<usize>,
    ) -> Result<i32, Rejection> {
        let ceiling = self.admission.priorities.ceiling;
        let Some(queue) = queue.map(|queue| &self.queues[queue]) else { return Ok(asked.unwrap_or(0).min(ceiling)) };
        if !self.admission.checks_access || queue.priority_grants.is_empty() {
            return Ok(asked.unwrap_or(queue.default_app_priority).min(ceiling));
        }
        let (user, path) = (submission.user.into(), queue.path.clone());
        let mut held = queue.priority_grants.iter().filter(|grant| grant.holders.admits(submission));
        // The lowest grant gives the default, and the last of equal ones.
        let priority = match (asked, held.clone().max_by_key(|grant| Reverse(grant.maximum.min(ceiling)))) {
            (Some(asked), _) => asked,
            (None, None) => queue.default_app_priority,
            (None, Some(PriorityGrant { default: Some(default), .. })) => *default,
            (None, Some(_)) => return Err(Rejection::NoDefaultPriority { user, queue: path }),
        };
        let priority = priority.min(ceiling);
        let is_held = held.any(|grant| priority <= grant.maximum);
        if is_held { Ok(priority) } else { Err(Rejection::PriorityDenied { user, queue: path, priority }) }
    }

    /// The mapping on the nearest queue, short of root, for the workflow that the app's tags name.
    pub(super) fn workflow_priority(&self, submission: &Submission, queue: usize) -> Option<i32> {
        let Priorities { workflow_tag, workflows, .. } = &self.admission.priorities;
        if workflows.is_empty() {
            return None;
        }
        let named = |tag: &String| Some(tag.trim().to_lowercase().strip_prefix(workflow_tag)?.to_owned());
        let workflow = submission.tags.iter().rev().find_map(named)?;
        let mut queues = self.lineage(queue).filter(|queue| queue.parent.is_some());
        queues.find_map(|queue| workflows.get(&queue.path)?.get(&workflow).copied())
    }
}
