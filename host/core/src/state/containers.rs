use std::ops::{Index, IndexMut};

use heddle_sdk::{AppId, ContainerId, ContainerState, Millis, NodeId, QueueId, Resources};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// An id is a serial number above a slot, so ids sort by age, and finding a container is one index.
const SLOT_BITS: u32 = 27;

/// Kept small: a large cluster has millions.
#[derive(Clone, Copy, Default)]
pub struct Container {
    pub id: ContainerId,
    pub started: Millis,
    pub app: AppId,
    pub queue: QueueId,
    pub node: NodeId,
    /// An index into the app's asks.
    pub ask: u32,
    /// An index into the sizes in use.
    pub size: u32,
    /// Where it stands in its app's roster and in its node's.
    pub app_slot: u32,
    pub node_slot: u32,
    pub times_preempted: u32,
    pub state: ContainerState,
    /// Counted in its node's killable room, which lasts while it is stopping.
    pub condemned: bool,
    pub ever_warned: bool,
    /// False spares a look among the marks.
    pub maybe_marked: bool,
    pub was_reserved: bool,
}

#[derive(Clone, Default)]
pub struct Containers {
    slots: Vec<Option<Container>>,
    vacant: Vec<u32>,
    serial: u64,
    sizes: IndexSet<Resources, FxBuildHasher>,
}

impl Containers {
    /// The id that the next new container will have.
    #[inline]
    pub fn next_id(&self) -> ContainerId {
        let slot = self.vacant.last().map_or(self.slots.len() as u64, |&slot| slot.into());
        ContainerId((self.serial + 1) << SLOT_BITS | slot)
    }

    #[inline]
    pub fn insert(&mut self, container: Container) {
        debug_assert_eq!(container.id, self.next_id());
        self.serial += 1;
        match self.vacant.pop() {
            Some(slot) => self.slots[slot as usize] = Some(container),
            None => self.slots.push(Some(container)),
        }
    }

    #[inline]
    pub fn remove(&mut self, id: ContainerId) {
        self.slots[slot(id)] = None;
        self.vacant.push(slot(id) as u32);
    }

    #[inline]
    pub fn get(&self, id: ContainerId) -> Option<&Container> {
        self.slots.get(slot(id))?.as_ref().filter(|container| container.id == id)
    }

    pub fn count(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Container> {
        self.slots.iter().flatten()
    }

    pub fn intern(&mut self, size: Resources) -> u32 {
        self.sizes.insert_full(size).0 as u32
    }

    #[inline]
    pub fn size(&self, container: &Container) -> Resources {
        self.sizes[container.size as usize]
    }
}

/// A small number that no two containers have at once, for keeping facts about them in a vector.
#[inline]
pub fn slot(id: ContainerId) -> usize {
    (id.0 & ((1 << SLOT_BITS) - 1)) as usize
}

impl Index<ContainerId> for Containers {
    type Output = Container;

    #[inline]
    fn index(&self, id: ContainerId) -> &Container {
        self.slots[slot(id)].as_ref().expect("the books name only containers that exist")
    }
}

impl IndexMut<ContainerId> for Containers {
    #[inline]
    fn index_mut(&mut self, id: ContainerId) -> &mut Container {
        self.slots[slot(id)].as_mut().expect("the books name only containers that exist")
    }
}
