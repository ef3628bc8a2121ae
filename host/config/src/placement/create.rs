//! Creates the queue that an application is bound for, and any parents that it lacks.

use heddle_resource::Resources;

use super::{AccessList, Rejection, Submission};
use crate::limits::{QUEUE_DEPTH, QUEUES};
use crate::queue::{Birth, Creation, MANAGED_TEMPLATE, Mode, flexible_template};
use crate::reader::{Keys, Report};
use crate::{Config, Queue};

impl Config {
    /// Without a submission the queue existed before, so nobody's access and no limit on siblings is checked.
    pub(super) fn create(
        &mut self,
        name: &str,
        submission: Option<&Submission>,
        partitions: &[(&str, Resources)],
    ) -> Result<usize, Rejection> {
        let parts: Vec<_> = name.split('.').map(str::trim).take(QUEUE_DEPTH + 2).collect();
        let start = self.find_queue(parts[0]).filter(|_| !parts.contains(&""));
        let mut queue =
            start.ok_or_else(|| self.missing(if self.names.is_ambiguous(parts[0]) { parts[0] } else { name }))?;
        let mut lacking = &parts[1..];
        while let [next, rest @ ..] = lacking
            && let Some(child) = self.names.by_path(&format!("{}.{next}", self.queues[queue].path))
        {
            (queue, lacking) = (child, rest);
        }
        if lacking.is_empty() {
            return submission.map_or(Ok(()), |submission| self.check_access(submission, queue, &[])).map(|()| queue);
        }
        let refuse = |cause| Rejection::CannotCreate { queue: name.into(), cause };
        match self.queues[queue].creation {
            Creation::Off => return Err(Rejection::UnknownQueue(name.into())),
            _ => self.check_depth(queue, lacking).map_err(refuse)?,
        }
        if let Some(submission) = submission.filter(|_| self.admission.checks_access) {
            self.check_access(submission, queue, &self.planned_access(queue, lacking))?;
        }
        let is_new = submission.is_some();
        for (at, name) in (1..).zip(lacking) {
            self.check_room(queue, is_new).map_err(refuse)?;
            let mut child = self.read_child(queue, name, at == lacking.len()).map_err(refuse)?;
            self.grant_at_creation(queue, &mut child, is_new, partitions).map_err(refuse)?;
            queue = self.add_queue(child);
        }
        Ok(queue)
    }

    fn check_depth(&self, parent: usize, lacking: &[&str]) -> Result<(), String> {
        let created = self.lineage(parent).take_while(|queue| queue.birth != Birth::Configured).count();
        let configured = self.lineage(parent).nth(created).unwrap_or(&self.queues[0]);
        let allowed = match configured.creation {
            Creation::Flexible { depth, .. } => depth.try_into().unwrap_or(0),
            _ => 1,
        };
        if created + lacking.len() > allowed {
            Err(format!("{} allows {allowed} level(s) of created queues", configured.path))
        } else if self.lineage(parent).count() + lacking.len() > QUEUE_DEPTH + 1 {
            Err(format!("queues nest at most {QUEUE_DEPTH} deep"))
        } else if lacking.iter().any(|name| name.contains(char::is_control)) {
            Err("its name holds a control character".into())
        } else {
            Ok(())
        }
    }

    /// The access lists that the queues would have. They are checked first, so that a stranger creates nothing.
    fn planned_access(&self, parent: usize, lacking: &[&str]) -> Vec<(String, [AccessList; 2])> {
        let report = Report::default();
        let (all, mut path) = (Keys::new(&self.settings, &report), self.queues[parent].path.clone());
        let plan = |(at, name): (usize, &&str)| {
            let template = match self.queues[parent].creation {
                Creation::Managed(_) => all.under(crate::SCHEDULER).of(&path).of(MANAGED_TEMPLATE),
                _ => flexible_template(self, &all, &path, at == lacking.len()),
            };
            path = format!("{path}.{name}");
            (path.clone(), AccessList::of_queue(&template, false))
        };
        (1..).zip(lacking).map(plan).collect()
    }

    fn check_room(&self, parent: usize, is_new: bool) -> Result<(), String> {
        let parent = &self.queues[parent];
        let most = match &parent.creation {
            Creation::Off => 0,
            Creation::Managed(template) => template.max_children,
            Creation::Flexible { max_children, .. } => *max_children,
        };
        let needs_weights = self.is_legacy && parent.creation.is_flexible() && !parent.children.is_empty();
        let children = parent.children.iter().map(|&child| &self.queues[child]);
        let has_created = children.clone().next_back().is_some_and(|last| last.birth != Birth::Configured);
        if is_new && parent.children.len() >= most as usize {
            Err(format!("{} already has {most} children, its max-queues", parent.path))
        } else if self.names.count() >= QUEUES {
            Err(format!("there are already {QUEUES} queues"))
        } else if needs_weights && !has_created && Mode::of(children, parent).0 != Mode::Weight {
            Err(format!("the capacities of the children of {} are not weights", parent.path))
        } else {
            Ok(())
        }
    }

    fn read_child(&self, parent: usize, name: &str, is_leaf: bool) -> Result<Queue, String> {
        let report = Report::default();
        report.emulate_hadoop.set(self.emulate_hadoop);
        let child = self.read_created(&Keys::new(&self.settings, &report), parent, name, is_leaf);
        report.finish().0.first().map_or(Ok(child), |fault| Err(fault.to_string()))
    }
}
