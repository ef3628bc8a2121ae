//! Finds the next node with room for a size without visiting those that have none.

use heddle_sdk::{Calculator, NodeId, Resources};

/// One partition's nodes, in order of arrival.
#[derive(Default)]
pub(super) struct Rooms {
    pub nodes: Vec<NodeId>,
    /// A complete binary tree, from index 1. A leaf is a node's room; a branch, the most of each resource below it.
    tree: Vec<Resources>,
}

impl Rooms {
    fn width(&self) -> usize {
        self.tree.len() / 2
    }

    /// Returns its place. It has no room yet.
    pub fn add(&mut self, node: NodeId) -> usize {
        self.nodes.push(node);
        if self.nodes.len() > self.width() {
            let leaves = self.tree.split_off(self.width());
            self.tree = vec![Resources::ZERO; 2 * self.nodes.len().next_power_of_two()];
            leaves.into_iter().enumerate().for_each(|(place, room)| self.set(place, room));
        }
        self.nodes.len() - 1
    }

    pub fn set(&mut self, place: usize, room: Resources) {
        let (mut at, mut most) = (self.width() + place, room);
        while at > 0 && std::mem::replace(&mut self.tree[at], most) != most {
            most = most.each_max(self.tree[at ^ 1]);
            at /= 2;
        }
    }

    /// How many places after `from`, going round, the first node with room for `size` is.
    pub fn distance(&self, from: usize, size: Resources, calculator: Calculator) -> Option<usize> {
        let has_room = |room: &Resources| calculator.has_room(*room, size);
        let first_from = |from| self.first(1, 0..self.width(), from, &has_room);
        first_from(from).map(|place| place - from).or_else(|| Some(first_from(0)? + self.nodes.len() - from))
    }

    fn first(
        &self,
        at: usize,
        places: std::ops::Range<usize>,
        from: usize,
        has_room: &impl Fn(&Resources) -> bool,
    ) -> Option<usize> {
        if places.end <= from || places.start >= self.nodes.len() || !has_room(&self.tree[at]) {
            return None;
        }
        if places.len() == 1 {
            return Some(places.start);
        }
        let middle = places.start.midpoint(places.end);
        self.first(2 * at, places.start..middle, from, has_room)
            .or_else(|| self.first(2 * at + 1, middle..places.end, from, has_room))
    }
}
