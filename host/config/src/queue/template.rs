//! Parents that create their children on demand, and the templates that those children are read from.

use std::collections::BTreeSet;

use super::capacity::{keys_for, labels_of};
use super::{Birth, Capacities, Draft, Queue};
use crate::placement::AccessList;
use crate::reader::{Keys, count};
use crate::{Config, SCHEDULER};

pub(crate) const MANAGED_TEMPLATE: &str = "leaf-queue-template";
const GUARANTEED_OR_ZERO: &str = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.queuemanagement.\
                                  GuaranteedOrZeroCapacityOverTimePolicy";

#[derive(Clone, Debug)]
pub(crate) enum Creation {
    Off,
    /// `auto-create-child-queue`: leaves, each with the template's guarantee or none.
    Managed(Box<Template>),
    /// `auto-queue-creation-v2`: leaves and parents.
    Flexible {
        max_children: u32,
        depth: i32,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Template {
    pub capacities: Capacities,
    pub max_children: u32,
    pub fails_when_full: bool,
}

impl Creation {
    pub fn is_flexible(&self) -> bool {
        matches!(self, Self::Flexible { .. })
    }

    pub fn template(&self) -> Option<&Template> {
        if let Self::Managed(template) = self { Some(template) } else { None }
    }
}

/// The `auto-queue-creation-v2` template for a child of `parent`. The one for its kind beats the common one. Within
/// each, the parent's own beats those under wildcards, such as `root.a.*` and then `root.*.*` for `root.a.b`.
pub(crate) fn flexible_template<'a>(config: &Config, all: &Keys<'a>, parent: &str, is_leaf: bool) -> Keys<'a> {
    let creation = |path: &str| all.under(SCHEDULER).of(path).of("auto-queue-creation-v2");
    let depth = creation(parent).integer("maximum-queue-depth").unwrap_or(config.defaults.creation_depth);
    let mut parts: Vec<_> = parent.split('.').collect();
    let mut paths = creation(parent);
    for at in (1..parts.len()).rev().take(count(depth) as usize) {
        parts[at] = "*";
        paths = paths.or(creation(&parts.join(".")));
    }
    paths.of(if is_leaf { "leaf-template" } else { "parent-template" }).or(paths.of("template"))
}

impl Config {
    pub(super) fn read_creation(&self, draft: &Draft, queue: &Queue) -> Creation {
        if draft.birth == Birth::Configured && draft.keys.is_on("auto-create-child-queue.enabled") {
            return Creation::Managed(Box::new(self.read_managed_template(draft, queue)));
        }
        let keys = draft.keys.under("auto-queue-creation-v2.");
        if draft.birth == Birth::Configured && !keys.is_on("enabled") {
            return Creation::Off;
        }
        let max_children = keys.report.excusing("it is ignored", || keys.integer("max-queues")).map_or(1000, count);
        Creation::Flexible {
            max_children,
            depth: keys.integer("maximum-queue-depth").unwrap_or(self.defaults.creation_depth),
        }
    }

    fn read_managed_template(&self, parent: &Draft, queue: &Queue) -> Template {
        let (options, keys) = (parent.keys.of("auto-create-child-queue"), parent.keys.of(MANAGED_TEMPLATE));
        if let Some(policy) = options.get("management-policy").filter(|policy| policy.text() != GUARANTEED_OR_ZERO) {
            policy.expected::<()>(GUARANTEED_OR_ZERO);
        }
        let draft = Draft { keys: &keys, own: &keys, parent: Some(0), is_leaf: true, birth: Birth::Managed, ..*parent };
        let read = |label| {
            let capacity = self.read_capacity(&draft, label, 0.0);
            let blamed = keys_for(&keys, label).all().next().map(|(_, value)| value);
            if !queue.can_access(label) || (queue.labels.is_none() && queue.capacities.get(label).is_none()) {
                draft.blame(blamed, &format!("{} has no capacity for the label {label}", queue.path));
            } else if !capacity.amounts.is_zero() && !self.is_absolute(queue) {
                let cause = format!("is absolute, so the capacity of {} must be too", queue.path);
                draft.blame(keys_for(&keys, label).peek("capacity"), &cause);
            } else if self.is_legacy
                && self.is_absolute(queue)
                && !capacity.is_absolute
                && let Some(value) = keys_for(&keys, label).peek("capacity").or(options.peek("enabled"))
            {
                value.misread("Hadoop gives these leaves nothing: make the template absolute, like its parent");
            }
            capacity
        };
        Template {
            capacities: Capacities { by_label: labels_of(&keys).into_iter().map(read).collect(), are_sound: true },
            max_children: keys.report.excusing("it is ignored", || options.integer("max-queues")).map_or(1000, count),
            fails_when_full: options.is_on("fail-on-exceeding-parent-capacity"),
        }
    }

    /// A created queue has capacities for the labels in its parent's own common template, if that names any.
    pub(super) fn labels_from_template<'a>(&self, draft: &Draft<'a>, parent: usize) -> Option<BTreeSet<&'a str>> {
        let template = match draft.birth {
            Birth::Configured | Birth::Unreserved => return None,
            Birth::Managed => MANAGED_TEMPLATE,
            Birth::Flexible { .. } => "auto-queue-creation-v2.template",
        };
        let labels = labels_of(&draft.all.under(SCHEDULER).of(&self.queues[parent].path).of(template));
        (labels.len() > 1).then_some(labels)
    }

    /// Reads the child that `parent` would create under this name.
    pub(crate) fn read_created(&self, all: &Keys, parent: usize, name: &str, is_leaf: bool) -> Queue {
        let (path, is_managed) = (&self.queues[parent].path, self.queues[parent].creation.template().is_some());
        let parents = all.under(SCHEDULER).of(path);
        let own = parents.of(name);
        let template =
            if is_managed { parents.of(MANAGED_TEMPLATE) } else { flexible_template(self, all, path, is_leaf) };
        let (keys, birth) = if is_managed {
            (template.clone().or(own.clone()), Birth::Managed)
        } else {
            let keys = own.clone().or(template.clone());
            let may_expire = keys.flag("auto-queue-creation-v2.queue-auto-removal.enable").unwrap_or(true);
            (keys, Birth::Flexible { may_expire })
        };
        let draft = Draft { all, keys: &keys, own: &own, parent: Some(parent), name, is_leaf, birth, listed: None };
        let mut queue = Queue { access: AccessList::of_queue(&template, false), ..self.read_queue(&draft) };
        if self.emulate_hadoop {
            // Hadoop consults a template's access lists only for the app that creates the queue.
            (queue.access, queue.priority_grants) = Default::default();
        }
        queue
    }

    /// Hadoop finds a fault in a template only when it creates a queue. This finds it at once.
    pub(super) fn try_templates(&self, all: &Keys, parent: usize) {
        let kinds: &[bool] = match self.queues[parent].creation {
            Creation::Off => &[],
            Creation::Managed(_) => &[true],
            Creation::Flexible { .. } => &[true, false],
        };
        for &is_leaf in kinds {
            all.report.excusing("no queue can be created", || self.read_created(all, parent, "NAME", is_leaf));
        }
    }
}
