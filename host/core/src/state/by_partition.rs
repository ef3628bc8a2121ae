use heddle_sdk::{PartitionId, Resources};

/// Values by partition, for those who use only a few.
#[derive(Clone, Default)]
pub struct ByPartition<T> {
    unlabelled: T,
    labelled: Vec<(PartitionId, T)>,
}

pub trait Entry: Copy + 'static {
    /// What a partition that was never written holds.
    const NOTHING: &Self;
}

impl<T: Entry> ByPartition<T> {
    #[inline(always)]
    pub fn get(&self, partition: PartitionId) -> &T {
        if partition == PartitionId::DEFAULT { &self.unlabelled } else { self.labelled(partition) }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, partition: PartitionId) -> &mut T {
        if partition == PartitionId::DEFAULT { &mut self.unlabelled } else { self.labelled_mut(partition) }
    }

    #[inline(never)]
    fn labelled(&self, partition: PartitionId) -> &T {
        self.labelled.iter().find(|(id, _)| *id == partition).map_or(T::NOTHING, |(_, value)| value)
    }

    #[inline(never)]
    fn labelled_mut(&mut self, partition: PartitionId) -> &mut T {
        let index = self.labelled.iter().position(|(id, _)| *id == partition).unwrap_or_else(|| {
            self.labelled.push((partition, *T::NOTHING));
            self.labelled.len() - 1
        });
        &mut self.labelled[index].1
    }

    #[inline(always)]
    pub fn total(&self, amount: impl Fn(&T) -> Resources) -> Resources {
        self.labelled.iter().fold(amount(&self.unlabelled), |sum, (_, value)| sum + amount(value))
    }
}
