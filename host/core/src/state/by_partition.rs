use heddle_sdk::{PartitionId, Resources};

/// Values by partition, for those who use only a few: reading one that was never written gives the default.
#[derive(Clone, Default)]
pub struct ByPartition<T> {
    unlabelled: T,
    labelled: Vec<(PartitionId, T)>,
}

impl<T: Copy + Default> ByPartition<T> {
    #[inline]
    pub fn get(&self, partition: PartitionId) -> T {
        if partition == PartitionId::DEFAULT {
            return self.unlabelled;
        }
        self.labelled.iter().find(|(id, _)| *id == partition).map(|(_, value)| *value).unwrap_or_default()
    }

    #[inline]
    pub fn get_mut(&mut self, partition: PartitionId) -> &mut T {
        if partition == PartitionId::DEFAULT {
            return &mut self.unlabelled;
        }
        let index = self.labelled.iter().position(|(id, _)| *id == partition).unwrap_or_else(|| {
            self.labelled.push((partition, T::default()));
            self.labelled.len() - 1
        });
        &mut self.labelled[index].1
    }

    #[inline]
    pub fn total(&self, amount: impl Fn(&T) -> Resources) -> Resources {
        self.labelled.iter().fold(amount(&self.unlabelled), |sum, (_, value)| sum + amount(value))
    }
}
