use heddle_sdk::{PartitionId, Queue, QueueId, Round, Share};

/// A round's queues, linked. A queue is named by its *place*: its index in [`Round::queues`].
pub struct Tree<'a> {
    pub queues: &'a [Queue],
    children: Vec<Vec<usize>>,
    places: Vec<Option<usize>>,
    parents: Vec<Option<usize>>,
    priorities: Vec<i32>,
}

impl<'a> Tree<'a> {
    /// The place of the queue at the top of the round's scope.
    pub const TOP: usize = 0;

    pub fn new(round: &'a Round) -> Self {
        let queues = &round.queues[..];
        let ids = queues.iter().map(|queue| queue.id.index() + 1).max().unwrap_or(0);
        let (children, places) = (vec![Vec::new(); queues.len()], vec![None; ids]);
        let mut tree = Self { queues, children, places, parents: Vec::new(), priorities: Vec::new() };
        for (place, queue) in queues.iter().enumerate() {
            tree.places[queue.id.index()] = Some(place);
            let parent = queue.parent.and_then(|parent| tree.place(parent));
            let counts = parent.is_some_and(|parent| queues[parent].ordering == "priority-utilization");
            tree.parents.push(parent);
            tree.priorities.push(if counts { queue.priority } else { 0 });
            if let Some(parent) = parent {
                tree.children[parent].push(place);
            }
        }
        tree
    }

    /// `None` for a queue outside the scope.
    pub fn place(&self, queue: QueueId) -> Option<usize> {
        *self.places.get(queue.index())?
    }

    pub fn parent(&self, place: usize) -> Option<usize> {
        self.parents[place]
    }

    pub fn children(&self, place: usize) -> &[usize] {
        &self.children[place]
    }

    /// In the config's order.
    pub fn leaves(&self) -> impl Iterator<Item = (usize, &'a Queue)> + use<'a> {
        self.queues.iter().enumerate().filter(|(_, queue)| queue.is_leaf)
    }

    pub fn share(&self, place: usize, partition: PartitionId) -> &'a Share {
        &self.queues[place].shares[partition.index()]
    }

    /// A queue's priority counts only under a parent that orders by it.
    pub fn priority(&self, place: usize) -> i32 {
        self.priorities[place]
    }

    /// Whether `one` has the higher priority where the two queues' lines of descent part.
    pub fn outranks(&self, mut one: usize, mut other: usize) -> bool {
        // Parents come before children, so the later place is never the common ancestor.
        while self.parent(one) != self.parent(other) {
            let deeper = if self.parent(one) > self.parent(other) { &mut one } else { &mut other };
            *deeper = self.parent(*deeper).unwrap_or(Self::TOP);
        }
        self.priority(one) > self.priority(other)
    }
}
