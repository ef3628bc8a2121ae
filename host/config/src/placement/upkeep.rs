//! The life of created queues: which managed leaves hold a guarantee, and when a flexible queue may go.

use heddle_resource::Resources;

use crate::queue::Birth;
use crate::{Config, Queue};

/// Hadoop's allowance for rounding when it adds up absolute capacities.
const SLACK: f32 = 0.0001;

impl Config {
    /// Gives a new managed leaf its template's guarantee in each partition where its parent has that much to spare.
    pub(super) fn grant_at_creation(
        &self,
        parent: usize,
        leaf: &mut Queue,
        is_new: bool,
        partitions: &[(&str, Resources)],
    ) -> Result<(), String> {
        let Some(template) = self.queues[parent].creation.template() else { return Ok(()) };
        for capacity in &mut leaf.capacities.by_label {
            let division = self.divide(&capacity.label, partitions);
            let (each, held) = (division.template_capacity(parent), division.shares[parent].absolute_capacity);
            let siblings = &self.queues[parent].children;
            let taken: f32 = siblings.iter().map(|&sibling| division.shares[sibling].absolute_capacity).sum();
            let may_fail = is_new && template.fails_when_full;
            if may_fail && capacity.label.is_empty() && !siblings.is_empty() && each + taken > held {
                return Err(format!("all of the guarantee of {} is taken", self.queues[parent].path));
            }
            let granted: f32 = self.managed_leaves(parent, &capacity.label, true).map(|_| each).sum();
            if self.is_legacy && self.is_absolute(&self.queues[parent]) && !capacity.is_absolute {
                // Hadoop measures the template's maximum against the parent's written one, and 0 / 0 leaves no room.
                let is_unbounded = self.maximum_amounts(&self.queues[parent], &capacity.label).is_zero();
                capacity.maximum_fraction = if is_unbounded { 0.0 } else { 1.0 };
            }
            capacity.is_granted = !self.is_legacy || (each > 0.0 && held - granted + SLACK >= each);
        }
        Ok(())
    }

    /// Moves legacy auto-created leaves' guarantees from idle leaves to waiting ones. `oldest_app` gives a leaf's
    /// oldest app's number, if it has any. Returns whether entitlements changed.
    pub fn reassign_guarantees(
        &mut self,
        oldest_app: &dyn Fn(usize) -> Option<u32>,
        partitions: &[(&str, Resources)],
    ) -> bool {
        let mut changes = Vec::new();
        // With capacity vectors, the leaves take guarantees in order of creation, whether or not they are idle.
        for (parent, queue) in
            self.queues.iter().enumerate().filter(|(_, queue)| self.is_legacy && !queue.children.is_empty())
        {
            for capacity in queue.creation.template().iter().flat_map(|template| &template.capacities.by_label) {
                let label = capacity.label.as_str();
                let (busy, idle): (Vec<_>, Vec<_>) =
                    self.managed_leaves(parent, label, true).partition(|&(leaf, _)| oldest_app(leaf).is_some());
                let waiting = self.managed_leaves(parent, label, false);
                let mut waiting: Vec<_> = waiting.filter_map(|place| Some((oldest_app(place.0)?, place))).collect();
                changes.extend(idle);
                if !waiting.is_empty() {
                    let division = self.divide(label, partitions);
                    let (each, held) = (division.template_capacity(parent), division.shares[parent].absolute_capacity);
                    let room = if each > 0.0 { (held - each * busy.len() as f32 + SLACK) / each } else { 0.0 };
                    waiting.sort_unstable();
                    changes.extend(waiting.into_iter().take(room as usize).map(|(_, place)| place));
                }
            }
        }
        for &(leaf, label) in &changes {
            self.queues[leaf].capacities.by_label[label].is_granted ^= true;
        }
        !changes.is_empty()
    }

    /// The leaves that hold a guarantee for `label`, or those that do not: each one's index, and the label's in it.
    fn managed_leaves(&self, parent: usize, label: &str, is_granted: bool) -> impl Iterator<Item = (usize, usize)> {
        self.queues[parent].children.iter().filter_map(move |&leaf| {
            let Queue { birth, capacities, .. } = &self.queues[leaf];
            let at = capacities.position(label).filter(|_| *birth == Birth::Managed)?;
            (capacities.by_label[at].is_granted == is_granted).then_some((leaf, at))
        })
    }

    /// Whether the queue was auto-created, is childless, and may be removed once idle.
    pub fn may_expire(&self, queue: usize) -> bool {
        let Queue { birth, children, path, .. } = &self.queues[queue];
        *birth == Birth::Flexible { may_expire: true } && children.is_empty() && self.names.by_path(path) == Some(queue)
    }

    /// Unlinks a queue that [`may_expire`](Self::may_expire) from its parent's `children`. Its index stays, with zero
    /// shares, and is not used again.
    pub fn remove_queue(&mut self, queue: usize) {
        if let Some(parent) = self.queues[queue].parent.filter(|_| self.may_expire(queue)) {
            self.names.remove(&self.queues[queue].path);
            self.queues[parent].children.retain(|&child| child != queue);
        }
    }
}
