//! A large cluster's books outgrow the processor's cache, and a search would wait for them one line after another.
//! These ask for what it will probably read next, while a policy or a limit is being worked out. They change nothing.

use heddle_sdk::{AppId, PartitionId, QueueId};

use super::{Mode, State};

/// With fewer apps the books stay in the cache, and asking would only cost time.
const FEWEST_APPS: u32 = 500;

#[inline(always)]
fn prefetch<T>(_value: &T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it is only a hint.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_value).cast::<i8>().wrapping_add(offset)) }
    }
}

impl State {
    /// Whoever was served last is about to get a new key, and often gives way to the second in line.
    #[inline(always)]
    pub fn expect_next_child(&self, parent: QueueId, partition: PartitionId, mode: Mode) {
        if self.apps.count() < FEWEST_APPS {
            return;
        }
        let Some(second) = self.books(parent, partition).children[mode as usize].in_line(1) else { return };
        let queue = &self.queues[second.id as usize];
        if let Some(leaf) = &queue.leaf {
            prefetch(&queue.books[partition.index()]);
            prefetch(&**leaf);
        }
    }

    #[inline(always)]
    pub fn expect_next_app(&self, leaf: QueueId, partition: PartitionId) {
        if self.apps.count() < FEWEST_APPS {
            return;
        }
        let leaf = self.leaf(leaf);
        prefetch(&leaf.members.pools[partition.index()]);
        for rank in (0..=usize::from(leaf.ranking.needs.usage)).filter_map(|place| leaf.ranking.in_line(place)) {
            self.apps.get(AppId(rank.id)).into_iter().for_each(prefetch);
        }
    }

    #[inline(always)]
    pub fn expect_attempt(&self, leaf: QueueId) {
        if self.apps.count() < FEWEST_APPS {
            return;
        }
        let leaf = self.leaf(leaf);
        let Some(app) = leaf.ranking.in_line(0).and_then(|rank| self.apps.get(AppId(rank.id))) else { return };
        prefetch(&leaf.members[app.member]);
        app.open_asks.first().into_iter().for_each(prefetch);
        app.asks.last().into_iter().for_each(prefetch);
    }
}
