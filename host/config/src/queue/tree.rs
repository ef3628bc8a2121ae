//! Walks `queues` keys down from root.

use std::collections::HashSet;

use super::capacity::BY_LABEL;
use super::{Birth, Draft};
use crate::limits::{QUEUE_DEPTH, QUEUES};
use crate::reader::{Keys, Value};
use crate::{Config, Queue, SCHEDULER};

impl Config {
    pub(crate) fn read_tree(&mut self, all: &Keys) {
        check_node_sorting(all, &all.under(SCHEDULER));
        self.read_subtree(all, &all.under(SCHEDULER).of("root"), None, "root", None);
    }

    pub(crate) fn add_queue(&mut self, queue: Queue) -> usize {
        let index = self.queues.len();
        if let Some(parent) = queue.parent {
            self.queues[parent].children.push(index);
        }
        self.names.add(&queue.path, index);
        self.queues.push(queue);
        index
    }

    /// `listed` is the key that names this queue. Returns false once the tree is too large to go on with.
    fn read_subtree(
        &mut self,
        all: &Keys,
        keys: &Keys,
        parent: Option<usize>,
        name: &str,
        listed: Option<Value>,
    ) -> bool {
        let list = keys.get("queues").filter(|list| list.text().split(',').any(|name| !name.is_empty()));
        let creates = keys.is_on("auto-create-child-queue.enabled") | keys.is_on("auto-queue-creation-v2.enabled");
        let is_childless = list.is_none() && !creates;
        let mut draft = Draft { all, keys, own: keys, parent, name, is_leaf: false, birth: Birth::Configured, listed };
        let reservable = draft.reservable();
        draft.is_leaf = is_childless && parent.is_some() && reservable.is_none();
        let index = self.add_queue(self.read_queue(&draft));
        self.try_templates(all, index);
        check_node_sorting(all, keys);

        match (list, reservable) {
            (Some(list), _) if !self.read_children(all, keys, index, list) => return false,
            (_, Some(value)) if !is_childless || parent.is_none() => value.fault("only a leaf can be reservable"),
            (None, Some(_)) => {
                let (name, birth) = (format!("{name}-default"), Birth::Unreserved);
                self.add_queue(self.read_queue(&Draft {
                    parent: Some(index),
                    name: &name,
                    is_leaf: true,
                    birth,
                    ..draft
                }));
            }
            (None, None) if is_childless && parent.is_none() => {
                let is_stray = |key: &str| {
                    key.ends_with(".capacity") && !key.starts_with("default.") && !key.starts_with(BY_LABEL)
                };
                if let Some((_, value)) = keys.all().find(|(key, _)| is_stray(key)) {
                    value.fault(format!("no queues are listed: name them in {SCHEDULER}root.queues"));
                }
                self.read_subtree(all, &keys.of("default"), Some(index), "default", None);
                self.check_children(index, keys, keys.peek("default.capacity"));
            }
            _ => {}
        }
        true
    }

    fn read_children(&mut self, all: &Keys, keys: &Keys, parent: usize, list: Value) -> bool {
        if self.lineage(parent).count() > QUEUE_DEPTH {
            list.fault(format!("queues nest more than {QUEUE_DEPTH} deep"));
            return false;
        }
        let mut seen = HashSet::new();
        for name in list.text().split(',').filter(|name| !name.is_empty()).map(str::trim_ascii) {
            if self.queues.len() == QUEUES {
                list.fault(format!("there are more than {QUEUES} queues"));
                return false;
            } else if name.is_empty() {
                list.misread("Hadoop makes a queue with no name from a blank item: remove the blank");
            } else if !seen.insert(name) {
                list.misread(format!("Hadoop makes two queues from {name:?}, and can reach only one: list it once"));
            } else if name.contains(char::is_control) {
                list.misread(format!("Hadoop makes one queue of {name:?}: separate names with commas"));
            }
            if !self.read_subtree(all, &keys.of(name), Some(parent), name, Some(list)) {
                return false;
            }
        }
        self.check_children(parent, keys, Some(list));
        true
    }
}

/// Multi-node placement is not supported, but Hadoop refuses a policy for it that has no class.
fn check_node_sorting(all: &Keys, keys: &Keys) {
    if let Some(value) = keys.peek("multi-node-sorting.policy").filter(|value| !value.text().is_empty()) {
        let class = format!("{SCHEDULER}multi-node-sorting.policy.{}.class", value.trimmed());
        if all.peek(&class).is_none() {
            value.fault(format!("names a policy that has no class: set {class}"));
        }
    }
}
